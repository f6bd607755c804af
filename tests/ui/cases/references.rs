use wavesmith::prelude::*;

#[kernel]
fn choices(n: u32) {
    let (mut a, mut b) = (1, 2);
    let either = if n > 0 { &mut a } else { &mut b };
    let first = &mut a;
    first += 1;
    *n = 1;
    let unset: u32;
    let borrowed = &unset;
}

#[kernel]
fn memory(x: &[u32], y: &mut [u32], m: &mut Matrix<f32>, pairs: &Matrix<(u32, u32)>, p: *const [u32; 2]) {
    let table = lds::<[&u32; 4]>();
    [1, 2].as_ptr();
    x.as_mut_ptr();
    y[0] = y.as_ptr() as u32;
    *m = *m;
    p.len;
}

fn main() {}
