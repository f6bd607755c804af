use wavesmith::prelude::*;

#[kernel(workgroup = 256, targets(gfx942, gfx1201))]
pub fn saxpy(x: &[f32], y: &mut [f32], a: f32) {
    let i = global_id().x;
    #[cache(nontemporal)]
    let xi = x[i]; // out of range, a load gives zero and a store is dropped
    #[priority(2, "finish first")]
    {
        y[i] = a.mul_add(xi, y[i]);
    }
}
