use wavesmith::prelude::*;

#[kernel(targets(gfx942, gfx950, gfx1201))]
fn k(y: &mut [f32]) {
    let mut s = lds::<[f32; 20_000]>();
    s[local_id().x] = y[0];
    barrier();
    y[local_id().x] = s[7];
}

fn main() {}
