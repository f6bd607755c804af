use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    let a: [f32; 4] = [x[0], x[1]];
    let [b, c] = [x[0]; 3];
    y[0] = a[0] + b + c;
}

fn main() {}
