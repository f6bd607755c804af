use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(#[cache(nontemporal)] x: &[f32]) {
    #[cache(bits = 2)]
    let a = x[0] + x[1];
}

fn main() {}
