//! Any number of waves shares a tile of any sides, and an MMA's sides may end inside an instruction.

use super::{Framed, Grid, count, on, parameters, remarks};
use crate::Outcome;
use wavesmith::Target::{Gfx942, Gfx950, Gfx1100, Gfx1201};
use wavesmith::prelude::*;

#[kernel(workgroup = WAVES * WAVE_SIZE)]
fn statistics<const WAVES: u32 = 4, const N: u32 = 2880>(x: &Matrix<f32>, y: &mut Matrix<f32>) {
    let t = x.load::<1, N>(0, 0) - 9.0;
    y.store(0, 0, t - t.row_max() + t.row_sum());
}

#[test]
fn a_row_with_an_odd_factor_is_shared_by_every_lane() -> Outcome {
    for (waves, n) in [(4, 2880), (3, 4096), (12, 1001)] {
        // The matrix goes on beyond the tile, and all of the tile is negative, so any padding would show.
        let x = Grid::random(1, n + 300, 1);
        let t = || (0..n).map(|col| x.at(0, col) - 9.0);
        let shift = t().sum::<f64>() - t().fold(f64::MIN, f64::max) - 9.0;
        let expected = Grid::new(1, x.cols, |_, col| if col < n { x.at(0, col) + shift } else { 0.0 });
        on(
            &[Gfx942, Gfx1201],
            &statistics::kernel(),
            &parameters([("WAVES", waves), ("N", n)]),
            |device, compiled| {
                let share = n.div_ceil(waves * compiled.target().wave_size());
                assert!(
                    compiled.stats().vgprs <= 24 + 2 * share,
                    "{n} on {waves} waves: {}",
                    compiled.stats()
                );
                let mut y = device.zeros_matrix(1, x.cols)?;
                statistics::launch_with(device, compiled, 1, &x.upload(device)?, &mut y)?;
                expected.assert_is(&y);
                Ok(())
            },
        )?;
    }
    Ok(())
}

#[kernel(workgroup = WAVES * WAVE_SIZE)]
fn product<const WAVES: u32 = 4, const M: u32 = 64, const N: u32 = 64, const K: u32 = 72>(
    a: &Matrix<f16>,
    b: &Matrix<f16>,
    c: &mut Matrix<f32>,
) {
    let mut s = lds_tile::<f16, N, K>();
    s.copy_from(b, 0, 0);
    // Padding that was loaded as zero is now infinite.
    let t = a.load::<M, K>(0, 0);
    c.store(0, 0, mma(t / (t * t), s.load().t(), Tile::zeros()));
}

#[test]
fn an_mma_of_any_shape_is_exact_on_any_number_of_waves() -> Outcome {
    for [waves, m, n, k] in [[4, 64, 64, 72], [3, 96, 32, 40], [6, 50, 70, 9], [5, 1, 100, 24]] {
        let (a, b) = (Grid::random(m, k, 1).map(|x| if x < 0.0 { -1.0 } else { 1.0 }), Grid::random(n, k, 2));
        let options = parameters([("WAVES", waves), ("M", m), ("N", n), ("K", k)]);
        on(&[Gfx950, Gfx1100], &product::kernel(), &options, |device, compiled| {
            let mut c = Framed::odd(device, &Grid::new(m, n, |_, _| 0.5))?;
            product::launch_with(
                device,
                compiled,
                1,
                &a.upload(device)?,
                &b.upload(device)?,
                &mut c.view_mut(),
            )?;
            c.assert_is(&a.times(&b));
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn waves_of_any_number_repeat_no_matrix_instruction() -> Outcome {
    for [waves, m, n] in [[3, 96, 64], [6, 96, 64], [12, 192, 64], [9, 48, 48], [4, 96, 96]] {
        let options = parameters([("WAVES", waves), ("M", m), ("N", n), ("K", 16)]);
        let compiled = product::kernel().compile_with(Gfx1201, &options)?;
        assert_eq!(count(&compiled, "v_wmma") as u32 * waves, m / 16 * (n / 16), "{waves} waves");
        assert_eq!(remarks(&compiled), "");
    }
    Ok(())
}
