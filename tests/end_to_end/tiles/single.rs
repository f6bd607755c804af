//! Single elements of matrices and LDS tiles, at positions that each lane gives for itself.

use super::{Framed, Grid, count, on};
use crate::Outcome;
use wavesmith::Target::{Gfx942, Gfx950, Gfx1201};
use wavesmith::prelude::*;

#[test]
fn an_element_outside_a_matrix_is_zero_and_is_not_stored() -> Outcome {
    #[kernel(workgroup = 100)]
    fn k(a: &Matrix<f64>, sixes: &Matrix<f6e2m3>, fours: &Matrix<f4e2m1>, c: &mut Matrix<f16>) {
        let (row, col) = (local_id().x / 10, local_id().x % 10);
        let inner = a.view(1, 2, 3, 4);
        c[row][col] += (a[row - 1][col + 3] + 8.0 * inner[row][col]) as f16;
        c[row][col] += sixes[row][col] as f16 - fours[row][col + 1] as f16;
    }
    let [a, sixes, fours, before] = [1, 2, 3, 4].map(|seed| Grid::random(6, 7 + seed % 3, seed));
    let expected = Grid::new(6, 8, |row, col| {
        let inner = if row < 3 && col < 4 { a.at(row + 1, col + 2) } else { 0.0 };
        before.at(row, col) + a.at(row.wrapping_sub(1), col + 3) + 8.0 * inner + sixes.at(row, col)
            - fours.at(row, col + 1)
    });
    on(&[Gfx942, Gfx1201], &k::kernel(), &Options::new(), |device, compiled| {
        let (a, mut c) = (Framed::<f64>::odd(device, &a)?, Framed::<f16>::odd(device, &before)?);
        k::launch_with(
            device,
            compiled,
            1,
            &a.view(),
            &sixes.upload(device)?,
            &fours.upload(device)?,
            &mut c.view_mut(),
        )?;
        c.assert_is(&expected);
        Ok(())
    })
}

#[test]
fn elements_of_an_lds_tile_follow_its_swizzle_and_get_barriers() -> Outcome {
    #[kernel(workgroup = 256)]
    fn k(#[aligned(16)] a: &Matrix<f16>, c: &mut Matrix<f32>, seen: &mut [f16]) {
        let (mut s, mut turned) = (lds_tile::<f16, 32, 64>(), lds_tile::<f16, 64, 32>());
        s.copy_async(a, 0, 0);
        // Lanes leave this loop at different times, and its last row is outside both tiles.
        for i in (local_id().x..33 * 64).step_by(256) {
            turned[i % 64][i / 64] = s[i / 64][i % 64];
        }
        c.store(0, 0, mma(s.load(), turned.load(), Tile::zeros()));
        let i = local_id().x;
        s[i / 16][i % 16] += 1.0;
        if i >= 200 {
            return;
        }
        seen[i] = s.subtile::<8, 8>(1, 1)[i % 9][i / 25];
    }
    let a = Grid::random(32, 64, 1);
    let expected =
        (0..200).map(|i| f16::from_f64(if i % 9 < 8 { a.at(8 + i % 9, 8 + i / 25) + 1.0 } else { 0.0 }));
    on(&[Gfx950, Gfx1201], &k::kernel(), &Options::new(), |device, compiled| {
        let (mut c, mut seen) = (device.zeros_matrix(32, 32)?, device.zeros(200)?);
        k::launch_with(device, compiled, 1, &a.upload(device)?, &mut c, &mut seen)?;
        a.times(&a).assert_is(&c);
        assert_eq!(seen.download()?, Vec::from_iter(expected.clone()));
        assert_eq!(count(compiled, "s_barrier") - count(compiled, "s_barrier_wait"), 3);
        Ok(())
    })
}

#[test]
fn elements_and_tiles_of_one_matrix_are_in_program_order() -> Outcome {
    #[kernel(workgroup = 256)]
    fn k(a: &Matrix<f32>, c: &mut Matrix<f32>) {
        c.store(0, 0, a.load::<16, 16>(0, 0));
        let (row, col) = (local_id().x % 16, local_id().x / 16);
        c[row][col] *= 2.0;
        c.store(16, 0, c.load::<16, 16>(0, 0));
    }
    let a = Grid::numbered(16, 16);
    on(&[Gfx942], &k::kernel(), &Options::new(), |device, compiled| {
        let mut c = device.zeros_matrix(32, 16)?;
        k::launch_with(device, compiled, 1, &a.upload(device)?, &mut c)?;
        Grid::new(32, 16, |row, col| 2.0 * a.at(row % 16, col)).assert_is(&c);
        Ok(())
    })
}
