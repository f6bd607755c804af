use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    let a = x[0];
    a += 1.0;
    let s = lds::<[f32; 4]>();
    s[0] = a;
    let b;
    for i in 0..4 {
        b = x[i];
    }
}

fn main() {}
