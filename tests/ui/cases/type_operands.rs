use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    let sum = x[0] + global_id().x;
    y[0] = sum * sum;
}

fn main() {}
