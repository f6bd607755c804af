use wavesmith::prelude::*;

#[kernel(workgroup = (64, 32), max_vgpr = 4, targets(gfx943))]
fn k(x: &[f32], y: &mut [f32]) {}

fn main() {}
