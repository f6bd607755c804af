use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    #[priority(4)]
    {
        y[0] = x[0];
    }
}

fn main() {}
