use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn k(#[aligned(12)] x: &[f32], #[multiple_of(0)] n: u32) {
    #[unroll(0)]
    for i in (0..4).step_by(0) {
        sleep(128);
        #[cache(bits = 8)]
        let a = x[i];
    }
}

fn main() {}
