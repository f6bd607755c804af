//! The functions of floats on tiles, where a sine's branch falls among products and inside a pipeline.

use super::{Grid, everywhere};
use crate::Outcome;
use wavesmith::prelude::*;

/// `gelu(sin(a) * bᵀ / 8)`, from the last step to the first.
#[kernel(workgroup = 128)]
fn waves(#[aligned(16)] a: &Matrix<f32>, #[aligned(16)] b: &Matrix<f16>, c: &mut Matrix<f32>) {
    let mut sb = lds_tile::<f16, 32, 32>();
    let mut acc = Tile::<f32, 32, 32>::zeros();
    #[pipeline(stages = 2)]
    for k in (0..a.cols()).step_by(32).rev() {
        sb.copy_from(b, 0, k);
        acc = mma(a.load::<32, 32>(0, k).sin().cast::<f16>(), sb.load().t(), acc);
    }
    let x = acc / 8.0;
    c.store(0, 0, 0.5 * x * (1.0 + (x / 2f32.sqrt()).erf()));
}

#[test]
fn a_pipeline_runs_backwards_with_sines_in_it() -> Outcome {
    // Some lanes of a wave need the long reduction, and the others do not.
    let a = Grid::random(30, 100, 1).map(|x| if x.abs() == 3.0 { x * 1e9 } else { x });
    let b = Grid::random(20, 100, 2);
    let product = a.map(|x| f16::from_f64(x.sin()).into()).times(&b).map(|x| x / 8.0);
    let expected = product.map(|x| 0.5 * x * (1.0 + libm::erf(x / 2f64.sqrt())));
    everywhere(&waves::kernel(), |device, compiled| {
        let mut c = device.zeros_matrix(30, 20)?;
        waves::launch_with(device, compiled, 1, &a.upload(device)?, &b.upload(device)?, &mut c)?;
        expected.assert_near(&c, |_| 1e-5);
        Ok(())
    })
}

#[kernel(workgroup = 128)]
fn rotary(x: &Matrix<f32>, y: &mut Matrix<f32>, position: u32) {
    let rows = (Tile::<u32, 16, 1>::row_index() + position).cast::<f32>();
    let rates = f32::powf(10_000.0, Tile::<u32, 1, 32>::col_index().cast::<f32>() / -32.0);
    let (sine, cosine) = (rows * rates).sin_cos();
    y.store(0, 0, (x.load::<16, 32>(0, 0) * cosine - x.load::<16, 32>(0, 32) * sine).tanh());
}

#[test]
fn angles_come_from_a_scalars_powers() -> Outcome {
    let x = Grid::random(16, 64, 3);
    let expected = Grid::new(16, 32, |row, col| {
        let (sine, cosine) = (f64::from(row + 5) * 10_000f64.powf(f64::from(col) / -32.0)).sin_cos();
        (x.at(row, col) * cosine - x.at(row, col + 32) * sine).tanh()
    });
    everywhere(&rotary::kernel(), |device, compiled| {
        let mut y = device.zeros_matrix(16, 32)?;
        rotary::launch_with(device, compiled, 1, &x.upload(device)?, &mut y, 5)?;
        expected.assert_near(&y, |_| 2e-5);
        Ok(())
    })
}
