//! Element-wise work on a tile that fills the registers goes piece by piece.

use super::{Framed, Grid, on, parameters};
use crate::Outcome;
use wavesmith::Target::{Gfx950, Gfx1201};
use wavesmith::prelude::*;

#[kernel(workgroup = 256)]
fn gemm<const M: u32 = 256, const ATOMIC: u32 = 0>(
    a: &Matrix<f16>,
    b: &Matrix<f16>,
    bias: &Matrix<f32>,
    c: &mut Matrix<f32>,
    halves: &mut Matrix<f16>,
) {
    let x = mma(a.load::<M, 16>(0, 0), b.load::<256, 16>(0, 0).t(), Tile::<f32, M, 256>::zeros());
    let y = x * 2.0 + bias.load::<1, 256>(0, 0);
    if ATOMIC == 1 {
        c.atomic_add(0, 0, y);
    } else {
        c.store(0, 0, y + c.load(0, 0));
    }
    halves.store(0, 0, y.cast());
}

#[test]
fn an_accumulator_that_fills_the_registers_takes_a_residual_as_large() -> Outcome {
    for (target, m, atomic) in [(Gfx950, 256, 0), (Gfx950, 256, 1), (Gfx1201, 160, 0)] {
        let (a, b, bias) = (Grid::random(m - 3, 16, 1), Grid::random(250, 16, 2), Grid::random(1, 250, 3));
        let (x, before) = (a.times(&b), Grid::random(m - 3, 250, 4));
        let y = Grid::new(m - 3, 250, |row, col| 2.0 * x.at(row, col) + bias.at(0, col));
        on(&[target], &gemm::kernel(), &parameters([("M", m), ("ATOMIC", atomic)]), |device, compiled| {
            let (mut c, mut halves) = (Framed::odd(device, &before)?, device.zeros_matrix(m - 3, 250)?);
            let (a, b, bias) = (a.upload(device)?, b.upload(device)?, bias.upload(device)?);
            gemm::launch_with(device, compiled, 1, &a, &b, &bias, &mut c.view_mut(), &mut halves)?;
            c.assert_is(&Grid::new(m - 3, 250, |row, col| y.at(row, col) + before.at(row, col)));
            y.assert_is(&halves);
            Ok(())
        })?;
    }
    Ok(())
}
