use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    static COUNT: u32 = 0;
}

fn main() {}
