use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    let pair = (x[0], x[1]);
    let (a, b) = pair;
    y[0] = a + b;
}

fn main() {}
