use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(#[cache(hint = wb)] x: &[f32], y: &mut [f32]) {
    y[0] = x[0] + x[1];
}

fn main() {}
