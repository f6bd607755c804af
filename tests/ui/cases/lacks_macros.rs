use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    println!("hello");
    assert!(x[0] > 0.0, "x is {}", x[0]);
}

fn main() {}
