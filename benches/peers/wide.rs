//! Our answers to Triton's best forms of two jobs, which move 16 bytes at a time.

use crate::kernels::group::reduce::{group_max, group_sum};
use wavesmith::prelude::*;

#[kernel(workgroup = 256)]
pub fn saxpy_x4(x: &[[f32; 4]], y: &mut [[f32; 4]], a: f32) {
    let i = global_id().x;
    let xs = x[i];
    let mut ys = y[i];
    #[unroll]
    for j in 0..4 {
        ys[j] = a.mul_add(xs[j], ys[j]);
    }
    y[i] = ys;
}

/// A row of at most 1024 fours of numbers stays in registers.
#[kernel(workgroup = 256)]
pub fn softmax_row(x: &[[f32; 4]], y: &mut [[f32; 4]], fours: u32) {
    let row = group_id().x * fours;

    let mut values = [[0.0f32; 4]; 4];
    let mut top = f32::NEG_INFINITY;
    #[unroll]
    for i in 0..4 {
        let c = local_id().x + 256 * i;
        let four = x[row + c];
        #[unroll]
        for j in 0..4 {
            values[i][j] = if c < fours { four[j] } else { f32::NEG_INFINITY };
            top = top.fast_max(values[i][j]);
        }
    }
    let top = group_max(top);

    let mut sum = 0.0;
    #[unroll]
    for i in 0..4 {
        #[unroll]
        for j in 0..4 {
            values[i][j] = (values[i][j] - top).fast_exp();
            sum += values[i][j];
        }
    }
    let scale = group_sum(sum).fast_recip();
    #[unroll]
    for i in 0..4 {
        let c = local_id().x + 256 * i;
        #[unroll]
        for j in 0..4 {
            values[i][j] *= scale;
        }
        if c < fours {
            y[row + c] = values[i];
        }
    }
}
