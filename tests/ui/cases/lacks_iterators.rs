use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    for a in x.iter() {
        y[0] += a;
    }
    for i in (0..4).skip(1) {
        y[i] = 0.0;
    }
}

fn main() {}
