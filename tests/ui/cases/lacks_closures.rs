use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    let square = |a: f32| a * a;
    y[0] = square(x[0]);
}

fn main() {}
