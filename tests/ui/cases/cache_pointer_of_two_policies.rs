use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(#[cache(nontemporal)] a: *mut f32, b: *mut f32) {
    let p = if lane_id() < 4 { a } else { b };
    unsafe { *p = 1.0 }
}

fn main() {}
