use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32], p: *const f32) {
    let a = x.get_unchecked(0);
    y.set_unchecked(0, *p);
}

fn main() {}
