//! Our answers to Triton's best forms of two jobs, which move 16 bytes at a time.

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
    let mut tops = lds::<[f32; 256 / WAVE_SIZE]>();
    let mut sums = lds::<[f32; 256 / WAVE_SIZE]>();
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
    let top = wave_max(top);
    if lane_id() == 0 {
        tops[wave_id()] = top;
    }
    barrier();
    let mut top = tops[0];
    #[unroll]
    for wave in 1..256 / WAVE_SIZE {
        top = top.fast_max(tops[wave]);
    }

    let mut sum = 0.0;
    #[unroll]
    for i in 0..4 {
        #[unroll]
        for j in 0..4 {
            values[i][j] = (values[i][j] - top).fast_exp();
            sum += values[i][j];
        }
    }
    let sum = wave_sum(sum);
    if lane_id() == 0 {
        sums[wave_id()] = sum;
    }
    barrier();
    let mut sum = sums[0];
    #[unroll]
    for wave in 1..256 / WAVE_SIZE {
        sum += sums[wave];
    }

    let scale = sum.fast_recip();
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
