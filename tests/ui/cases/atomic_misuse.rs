use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    y.atomic_xor(0, 1.0);
    let a = x.atomic_load(0, Ordering::Release, Scope::Device);
    fence(Ordering::Relaxed, Scope::Device);
    let mut b = [0; 4];
    b.atomic_add(0, 1);
}

fn main() {}
