use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    let a = &mut y[0];
    *a = x[1..3][0];
}

fn main() {}
