use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    y[0] = global_id().x;
    y[1] = 1;
}

fn main() {}
