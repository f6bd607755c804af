use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    let i: i32 = 1;
    y[i] = x[0][1];
}

fn main() {}
