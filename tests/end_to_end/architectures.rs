//! What sets one target apart from its neighbours, and the names that they go by.

use crate::Outcome;
use crate::kernels::gemm_f16::gemm_f16;
use crate::listing::starting;
use wavesmith::prelude::*;

#[kernel(workgroup = 64, targets(MI100, GFX1030, "Radeon RX 7600; amdgcn-amd-amdhsa--gfx1151"))]
fn gather(sums: &mut [f32], olds: &mut [f32]) {
    let i = global_id().x;
    olds[i] = sums.atomic_add(i % 4, 1.0);
}

#[kernel(workgroup = 64)]
fn tally(sums: &mut [f32]) {
    sums.atomic_add(0, 1.0);
}

/// Every lane contends for one of three sums, of which one is a NaN, or for a fourth that is out of range.
#[test]
fn floats_are_added_atomically_with_or_without_an_instruction() -> Outcome {
    for &target in Target::ALL {
        let device = Device::emulator(target);
        let (mut sums, mut olds) = (device.upload(&[0.0, 0.5, f32::NAN])?, device.upload(&[-1.0; 192])?);
        gather::launch(&device, 3, &mut sums, &mut olds)?;
        let (sums, olds) = (sums.download()?, olds.download()?);
        assert!(sums[..2] == [48.0, 48.5] && sums[2].is_nan(), "{target}: {sums:?}");
        let mut first: Vec<f32> = olds.iter().copied().step_by(4).collect();
        first.sort_by(f32::total_cmp);
        assert!(first.into_iter().eq((0..48u8).map(f32::from)), "{target}: {olds:?}");
        assert!(olds.chunks(4).all(|four| four[2].is_nan() && four[3] == 0.0), "{target}: {olds:?}");

        let loops =
            |kernel: Kernel| kernel.compile(target).map(|compiled| compiled.assembly().contains("cmpswap"));
        assert_eq!(loops(gather::kernel())?, matches!(target, Target::Gfx908 | Target::Gfx1030), "{target}");
        assert_eq!(loops(tally::kernel())?, target == Target::Gfx1030, "{target}");
    }
    Ok(())
}

#[kernel(workgroup = 64)]
fn asking(y: &mut [u32]) {
    y[0] = if target::has(mma_f16) { 1 } else { 0 };
    y[1] = if target::is(MI100, StrixHalo) { 1 } else { 0 };
}

#[test]
fn a_kernel_can_ask_for_a_product_or_for_matrix_instructions() -> Outcome {
    for (target, expected) in [(Target::Gfx908, [1, 1]), (Target::Gfx1030, [0, 0]), (Target::Gfx1151, [1, 1])]
    {
        let device = Device::emulator(target);
        let mut y = device.upload(&[9; 2])?;
        asking::launch(&device, 1, &mut y)?;
        assert_eq!(y.download()?, expected, "{target}");
    }
    Ok(())
}

#[test]
fn a_product_on_gfx1030_is_refused_with_the_targets_that_have_one() {
    let error = gemm_f16::kernel().compile(Target::Gfx1030).unwrap_err();
    let (said, others) = error.messages()[0].text().split_once("; these targets have one: ").unwrap();
    assert_eq!(said, "gfx1030 has no matrix instruction for `f16` times `f16` into `f32`");
    let expected = Target::ALL.iter().copied().filter(|&target| target != Target::Gfx1030);
    assert_eq!(Target::parse_list(others).unwrap(), expected.collect::<Vec<_>>());
}

#[kernel]
fn scaled(x: &[f32], y: &mut [f32], a: f32, b: f32) {
    y[local_id().x] = x[local_id().x].fast_exp2() * (a + b);
}

#[test]
fn rdna_3_5_adds_uniform_floats_in_the_scalar_unit_and_need_not_wait_for_a_transcendental() -> Outcome {
    for (target, is_later) in
        [(Target::Gfx1101, false), (Target::Gfx1102, false), (Target::Gfx1150, true), (Target::Gfx1151, true)]
    {
        let compiled = scaled::kernel().compile(target)?;
        let has = |name| !starting(&compiled, name).is_empty();
        assert_eq!(
            (has("s_add_f32"), has("s_waitcnt_depctr")),
            (is_later, !is_later),
            "{}",
            compiled.assembly()
        );
    }
    Ok(())
}

#[test]
fn gfx1250_strict_is_gfx1250() {
    assert_eq!("amdgcn-amd-amdhsa--gfx1250-strict:xnack-".parse(), Ok(Target::Gfx1250));
    let list = Target::parse_list("gfx1250-strict;gfx942 gfx1250");
    assert_eq!(list, Ok(vec![Target::Gfx1250, Target::Gfx942]));
}

#[test]
fn gfx1250_takes_one_group_fewer_along_y_and_z_than_rdna_4() -> Outcome {
    for (target, most) in [(Target::Gfx1201, 65536), (Target::Gfx1250, 65535)] {
        let device = Device::emulator(target);
        let mut sums = device.zeros(1)?;
        tally::launch(&device, (0, most, most), &mut sums)?;
        for groups in [(1, most + 1, 1), (1, 1, most + 1)] {
            let error = tally::launch(&device, groups, &mut sums).unwrap_err();
            assert_eq!(error.kind(), wavesmith::ErrorKind::Usage, "{error}");
            assert!(error.to_string().contains(&format!("{target} has at most {most} groups")), "{error}");
        }
    }
    Ok(())
}

#[test]
fn rdna_hands_out_lds_in_kibibytes() {
    use wavesmith_runtime::object::{Registers, occupancy};
    // Groups of four waves, so that each adds one wave to a SIMD. 128 KiB holds 13 of 9.5 KiB, but 12 of 10 KiB.
    for target in [Target::Gfx1030, Target::Gfx1100, Target::Gfx1151, Target::Gfx1201] {
        let waves = |bytes| occupancy(target, Registers { vgprs: 8, agprs: 0, sgprs: 8 }, bytes, 128);
        assert_eq!([9216, 9217, 10240].map(waves), [14, 12, 12], "{target}");
    }
}

/// Holds `N` values in scalar registers at once.
#[kernel(workgroup = 64)]
fn crowded<const N: u32>(y: &mut [u32], first: u32) {
    let (mut values, mut sum) = ([0u32; N], 0u32);
    #[unroll]
    for k in 0..N {
        values[k] = unsafe { instruction!(s_add_u32(first, k)) };
    }
    schedule_barrier();
    #[unroll]
    for k in 0..N {
        sum = unsafe { instruction!(s_add_u32(sum, values[k])) };
    }
    y[0] = sum;
}

#[test]
fn a_kernel_gets_the_scalar_registers_that_the_manual_promises() -> Outcome {
    use Target::*;
    for (target, limit) in [(Gfx942, 102), (Gfx1030, 106), (Gfx1100, 106), (Gfx1201, 106), (Gfx1250, 102)] {
        let compile = |count: u32| crowded::kernel().compile_with(target, &Options::new().param("N", count));
        // The slice takes four, and one is kept spare. With any more values, some must be evicted.
        for (count, evicts) in [(limit - 5, false), (limit + 1, true)] {
            let (compiled, device) = (compile(count)?, Device::emulator(target));
            let mut y = device.zeros(1)?;
            crowded::launch_with(&device, &compiled, 1, &mut y, 1)?;
            assert_eq!(y.download()?[0], count * (count + 1) / 2, "{target}");
            assert_eq!(compiled.assembly().contains("to save registers"), evicts, "{target}");
            assert!(compiled.stats().sgprs == limit - 1 || evicts && compiled.stats().sgprs <= limit);
        }
    }
    Ok(())
}
