use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(y: &mut [f32]) {
    let a: f23 = 1.0;
}

fn main() {}
