use super::group::reduce::{group_max, group_sum};
use wavesmith::prelude::*;

/// The softmax of each row of `cols` finite numbers, one group for each row, in three passes over it.
#[kernel(workgroup = 256)]
pub fn softmax(x: &[f32], y: &mut [f32], cols: u32) {
    let row = group_id().x * cols;

    let mut top = f32::NEG_INFINITY;
    for c in (local_id().x..cols).step_by(256) {
        top = top.fast_max(x[row + c]);
    }
    let top = group_max(top);

    let mut sum = 0.0;
    for c in (local_id().x..cols).step_by(256) {
        sum += (x[row + c] - top).fast_exp();
    }
    let scale = group_sum(sum).fast_recip();
    for c in (local_id().x..cols).step_by(256) {
        y[row + c] = (x[row + c] - top).fast_exp() * scale;
    }
}
