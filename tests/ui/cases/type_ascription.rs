use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    let a: f32 = global_id().x;
    y[0] = a + x[0];
}

fn main() {}
