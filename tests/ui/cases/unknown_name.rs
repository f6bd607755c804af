use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    let total = x[0];
    y[0] = totl;
}

fn main() {}
