use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    let a: u8 = 256;
    let b = 3_000_000_000;
    let c = -1 as u32;
    y[0] = 1e39;
}

fn main() {}
