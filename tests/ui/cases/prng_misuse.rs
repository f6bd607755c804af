use wavesmith::prelude::*;

#[kernel]
fn not_mutable(y: &mut [u32]) {
    let rng = Prng::seed(1);
    y[0] = rng.next();
}

#[kernel]
fn not_a_number(y: &mut [u32], seed: f32) {
    let mut rng = Prng::seed_per_item(seed);
    y[0] = rng as u32;
    y[1] = rng;
    y[2] = shuffle(rng, 0).next();
    let mut count = 0u32;
    y[3] = count.next();
}

#[kernel]
fn not_data(given: Prng, stored: &[Prng]) {
    let other = Prng::new(1);
}

#[kernel]
fn rounding(x: &[f32], y: &mut [bf16], scales: &mut [e8m0]) {
    y[0] = bf16::from_f32_stochastic(x[0], Prng::seed(1));
    y[1] = bf16::from_f32_stochastic(y[0], 5);
    scales[0] = e8m0::from_f32_stochastic(x[0], 5);
}

fn main() {}
