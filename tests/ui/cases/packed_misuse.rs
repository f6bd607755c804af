use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
fn dots(halves: &[[f16; 2]], brains: &[[bf16; 2]], x: &[f32], y: &mut [f32]) {
    let (a, b) = (halves[0], brains[0]);
    y[0] = dot2(a, b, 0.0);
    y[1] = dot2([x[0], x[1]], [x[2], x[3]], 0.0);
    y[2] = dot2(a, a, a[0]);
    y[3] = dot4(a, a, 0.0);
}

#[kernel(workgroup = 64)]
fn words(x: u64, y: &mut [u32]) {
    y[0] = permute_bytes(x, x, x) as u32;
    y[1] = unpack_i4(x)[0] as u32;
    y[2] = bit_cast(x);
    y[3] = bit_cast::<u32>(Prng::seed(1));
}

fn main() {}
