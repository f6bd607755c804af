use wavesmith::prelude::*;

#[kernel(targets(gfx942, gfx1201))]
fn k<const LEVEL: u32 = { WAVE_SIZE / 16 }>(y: &mut [f32]) {
    #[priority(LEVEL)]
    {
        y[0] = 1.0;
    }
}

fn main() {}
