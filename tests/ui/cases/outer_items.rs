use wavesmith::prelude::*;

const GAIN: f64 = 1.5;

#[kernel]
fn mistyped(y: &mut [f32]) {
    y[0] = GAIN;
}

#[kernel(targets(gfx942))]
fn too_early(y: &mut [f64]) {
    y[0] = GAIN;
}

#[kernel]
fn unlisted<T>(y: &mut [T]) {}

#[kernel(types(f32, (f16, f32)))]
fn miscounted<T>(y: &mut [T]) {
    if target::has(tensor_cores) || target::is(gfx9) {}
}

fn main() {}
