use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    y[0] = if x[0] > 0.0 { x[1] };
}

fn main() {}
