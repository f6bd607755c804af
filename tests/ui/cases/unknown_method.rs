use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    y[0] = x[0].mul_ad(2.0, 1.0);
    y[1] = x[0].cbrt();
    y[2] = f32::MAXX;
}

fn main() {}
