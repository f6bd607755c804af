use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    #[cache(hint = lu)]
    unsafe {
        y[0] = 1.0;
    }
}

fn main() {}
