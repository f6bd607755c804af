use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(x: &[f32], y: &mut [f32]) {
    #[cache(nontemporl)]
    let a = x[0];
    x[0] = a;
    #[priority(7)]
    {
        y[0] = lane_id();
    }
    if lane_id() == 0 {
        barrier();
    }
}

fn main() {}
