//! Shuffles in fixed patterns, and gathers by 64-bit addresses.

use super::count;
use crate::Outcome;
use crate::tiles::Grid;
use wavesmith::prelude::*;

macro_rules! patterns {
    ($lane:ident: $($source:expr),* $(,)?) => {
        /// The lanes of `absent` take no part, if the shuffles are `DIVERGENT`.
        #[kernel(workgroup = 128)]
        pub fn patterns<const DIVERGENT: bool = false>(x: &[u32], y: &mut [[u32; 12]], absent: u64) {
            let ($lane, own) = (lane_id(), x[local_id().x]);
            if !DIVERGENT || absent >> $lane & 1 == 0 {
                y[local_id().x] = [$(shuffle(own, $source)),*];
            }
        }

        fn sources($lane: u32) -> [u32; 12] {
            [$($source),*]
        }
    };
}

patterns!(lane:
    lane,
    lane ^ 1,
    lane ^ 4,
    lane ^ 7,
    lane ^ 8,
    lane ^ 16,
    lane ^ 21,
    lane / 4 * 4 + 2,
    lane / 16 * 16 + (lane + 3) % 16,
    lane / 16 * 16 + 5,
    (lane & !7) | 6,
    lane | 9,
);

#[test]
fn fixed_shuffles_need_no_address_and_read_zero_from_inactive_lanes() -> Outcome {
    let x: Vec<u32> = (1..=128).collect();
    for &target in Target::ALL {
        for (is_divergent, absent) in [(false, 0), (true, 0x8123_0456_a0c1_1326_u64)] {
            let (device, size) = (Device::emulator(target), target.wave_size());
            let compiled =
                patterns::kernel().compile_with(target, &Options::new().param("DIVERGENT", is_divergent))?;
            let mut y = device.zeros(128)?;
            patterns::launch_with(&device, &compiled, 1, &device.upload(&x)?, &mut y, absent)?;
            let is_active = |lane: u32| absent >> lane & 1 == 0;
            let expected = (0..128).map(|item| {
                let (first, lane) = (item / size * size, item % size);
                sources(lane)
                    .map(|source| if is_active(lane) && is_active(source) { first + source + 1 } else { 0 })
            });
            assert_eq!(y.download()?, expected.collect::<Vec<_>>(), "{target}");
            assert_eq!(count(&compiled, "ds_bpermute"), 0, "{}", compiled.assembly());
            assert!(size == 64 || count(&compiled, "ds_") == 0, "{}", compiled.assembly());
        }
    }
    Ok(())
}

#[test]
fn a_shuffle_within_a_row_is_part_of_its_user() -> Outcome {
    #[kernel(workgroup = 64)]
    fn quad_sums(x: &mut [f32]) {
        let mut sum = x[local_id().x];
        sum += shuffle(sum, lane_id() ^ 1);
        sum += shuffle(sum, lane_id() ^ 2);
        x[local_id().x] = sum;
    }
    for target in crate::targets::kinds() {
        let (device, compiled) = (Device::emulator(target), quad_sums::kernel().compile(target)?);
        let mut x = device.upload(&(0..64u8).map(f32::from).collect::<Vec<_>>())?;
        quad_sums::launch_with(&device, &compiled, 1, &mut x)?;
        assert!(x.download()?.into_iter().eq((0..64u8).map(|i| f32::from(i / 4 * 16 + 6))), "{target}");
        assert_eq!(
            [count(&compiled, "v_add_f32_dpp"), count(&compiled, "v_mov_b32_dpp")],
            [2, 0],
            "{target}"
        );
    }
    Ok(())
}

#[kernel(workgroup = 128)]
pub fn far_rows(a: &Matrix<f16>, rows: &Matrix<u32>, c: &mut Matrix<f16>, col: u32) {
    c.store(0, 0, a.load_rows::<32, 64>(rows.load::<32, 1>(0, 0), col));
}

#[test]
fn rows_are_gathered_from_a_matrix_of_many_gigabytes() -> Outcome {
    let grid = Grid::numbered(24, 80);
    for target in crate::targets::kinds() {
        let (device, compiled) = (Device::emulator(target), far_rows::kernel().compile(target)?);
        assert!(count(&compiled, "global_load") > 0);
        let mut a = device.zeros_matrix_strided::<f16>(24, 80, (1 << 28) + 3)?;
        a.view_mut(.., ..)?.upload(&grid.elements())?;
        // All inside; one wave with a row outside; and columns past each edge, by whole vectors and not.
        let places = [(23, 9), (24, 16), (u32::MAX, 0), (24, 40), (0, 80), (0, 17), (0, u32::MAX)];
        for (stray, col) in places {
            let rows: Vec<u32> = (0..32).map(|i| if i == 2 { stray } else { i * 7 % 24 }).collect();
            let mut c = device.zeros_matrix(32, 64)?;
            far_rows::launch_with(
                &device,
                &compiled,
                1,
                &a,
                &device.upload_matrix(&rows, 32, 1)?,
                &mut c,
                col,
            )?;
            let at = |row: u32, col: u32| if row < 24 && col < 80 { grid.at(row, col) } else { 0.0 };
            Grid::new(32, 64, |i, j| at(rows[i as usize], col.wrapping_add(j))).assert_is(&c);
        }
    }
    Ok(())
}

#[test]
fn an_index_is_added_to_a_pointer_by_one_instruction() -> Outcome {
    #[kernel(workgroup = 64)]
    unsafe fn look_up(table: *mut u32, x: &mut [u32]) {
        unsafe { x[local_id().x] = *table.add(x[local_id().x]) };
    }
    for target in crate::targets::kinds() {
        let (device, compiled) = (Device::emulator(target), look_up::kernel().compile(target)?);
        let (mut table, indexes) = (device.upload(&[5, 6, 7])?, (0..64).map(|i| i % 3).collect::<Vec<u32>>());
        let mut x = device.upload(&indexes)?;
        // Safety: every index is in the table.
        unsafe { look_up::launch_with(&device, &compiled, 1, &mut table, &mut x)? };
        assert!(x.download()?.into_iter().eq(indexes.iter().map(|index| index + 5)), "{target}");
        assert_eq!(
            [count(&compiled, "v_mad_"), count(&compiled, "v_add")],
            [1, 0],
            "{}",
            compiled.assembly()
        );
    }
    Ok(())
}

#[test]
fn a_constant_that_a_shuffle_leaves_in_place_can_be_read_by_halves() -> Outcome {
    #[kernel(workgroup = 64)]
    fn halves(y: &mut [[f32; 2]]) {
        let [low, high] = bit_cast::<[f16; 2]>(shuffle(0xc100_3e00u32, lane_id()));
        y[local_id().x] = [low as f32, high as f32];
    }
    for target in crate::targets::kinds() {
        let device = Device::emulator(target);
        let mut y = device.zeros(64)?;
        halves::launch(&device, 1, &mut y)?;
        assert_eq!(y.download()?, [[1.5, -2.5]; 64], "{target}");
    }
    Ok(())
}
