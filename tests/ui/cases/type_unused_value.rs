use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    for i in 0..4 {
        x[i]
    }
}

fn main() {}
