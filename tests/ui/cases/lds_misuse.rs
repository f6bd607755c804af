use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    let mut a = lds::<f32>();
    let mut b = lds::<[f32; 4]>();
    let c = b;
}

fn main() {}
