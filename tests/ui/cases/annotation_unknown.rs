use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    #[priorty(1)]
    {}
    let b = #[cfg(test)] x[0];
    let a = x[0];
}

fn main() {}
