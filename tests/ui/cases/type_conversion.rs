use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    let a = x[0] as bool;
    y[0] = a as f32;
    y[1] = f32::from(global_id().x);
}

fn main() {}
