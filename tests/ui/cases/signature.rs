use wavesmith::prelude::*;

#[kernel]
fn k<T, const F: f32>(a: &f32, b: [f32; 4], c: T) -> f32 {
    return 1.0;
}

#[kernel]
struct NotAFunction;

fn main() {}
