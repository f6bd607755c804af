use wavesmith::prelude::*;

const OUTER: u32 = 4;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    let total = x[OUTER];
    y[OUTER] = totl;
}

fn main() {}
