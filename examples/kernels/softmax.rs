use wavesmith::prelude::*;

/// The softmax of each row of `cols` finite numbers, one group for each row, in three passes over it.
#[kernel(workgroup = 256)]
pub fn softmax(x: &[f32], y: &mut [f32], cols: u32) {
    let mut tops = lds::<[f32; 256 / WAVE_SIZE]>();
    let mut sums = lds::<[f32; 256 / WAVE_SIZE]>();
    let row = group_id().x * cols;

    let mut top = f32::NEG_INFINITY;
    for c in (local_id().x..cols).step_by(256) {
        top = top.fast_max(x[row + c]);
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
    for c in (local_id().x..cols).step_by(256) {
        sum += (x[row + c] - top).fast_exp();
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
    for c in (local_id().x..cols).step_by(256) {
        y[row + c] = (x[row + c] - top).fast_exp() * scale;
    }
}
