use wavesmith::prelude::*;

/// Rounds to `bf16`, up or down at random, so that the error is zero on average. Any number of groups will do.
#[kernel(workgroup = 256)]
pub fn stochastic_round(x: &[f32], y: &mut [bf16], seed: u32) {
    let mut rng = Prng::seed_per_item(seed);
    for i in (global_id().x..x.len()).step_by(group_count().x * 256) {
        y[i] = bf16::from_f32_stochastic(x[i], rng.next());
    }
}
