use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    if global_id().x >= x.len() {
        return;
    }
    barrier();
}

fn main() {}
