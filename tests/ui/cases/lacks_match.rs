use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    let a;
    match lane_id() {
        0 => a = 1.0,
        _ => a = 2.0,
    }
    y[0] = a;
}

fn main() {}
