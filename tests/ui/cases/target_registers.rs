use wavesmith::prelude::*;

#[kernel(max_vgprs = 8, targets(gfx942, gfx1201))]
fn k(y: &mut [[f32; 16]]) {
    let i = global_id().x;
    let row = y[i];
    barrier();
    y[i + 1] = row;
}

fn main() {}
