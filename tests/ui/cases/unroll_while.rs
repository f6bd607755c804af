use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    #[unroll]
    while x[0] > y[0] {
        y[0] += 1.0;
    }
}

fn main() {}
