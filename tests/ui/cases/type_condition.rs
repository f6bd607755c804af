use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    if global_id().x {
        y[0] = x[0];
    }
}

fn main() {}
