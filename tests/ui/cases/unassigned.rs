use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    let a;
    if x[0] > 0.0 {
        a = 1.0;
    }
    y[0] = a;
    y[1] = a;
}

fn main() {}
