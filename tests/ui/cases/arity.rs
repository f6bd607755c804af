use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    y[0] = x[0].max();
    barrier(1);
    y.atomic_load(0);
}

fn main() {}
