use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    let mut a = x[0];
    for i in 0..4u32 {
        a = i;
    }
    y[0] = a;
}

fn main() {}
