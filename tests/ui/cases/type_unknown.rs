use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(y: &mut [f32]) {
    y[global_id().x as usize] = 1.0;
    let a: f23 = 1.0;
}

fn main() {}
