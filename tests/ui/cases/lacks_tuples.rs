use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    let (a, b) = (x[0], x[1]);
    y[0] = a + b;
}

fn main() {}
