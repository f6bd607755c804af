use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    #[priority(1)]
    let a = x[0];
    #[unroll]
    {
        y[0] = a;
    }
}

fn main() {}
