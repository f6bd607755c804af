use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    let i = global_id().x;
    y[0] = i.sqrt();
    y[1] = x[0] & x[1];
    y[-i] = (x[0] as f64).fast_exp() as f32;
}

fn main() {}
