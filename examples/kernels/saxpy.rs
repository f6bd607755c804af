use wavesmith::prelude::*;

/// `y = a x + y`, one element for each work-item. Those past the end load zero and store nothing.
#[kernel(workgroup = 256)]
pub fn saxpy(x: &[f32], y: &mut [f32], a: f32) {
    let i = global_id().x;
    y[i] = a.mul_add(x[i], y[i]);
}
