use wavesmith::prelude::*;

#[kernel]
fn straight(a: &Matrix<f32>, c: &mut Matrix<f32>, y: &mut [f32]) {
    let t = a.load::<16, 16>(0, 0);
    drop(t);
    c.store(0, 0, t);

    let mut s = lds::<[f32; 4]>();
    drop(s);
    s[0] = 1.0;

    let mut ring = lds_ring::<f32, 16, 16, 2>();
    let first = ring[0];
    drop(ring[1]);
    drop(ring);
    first.copy_from(a, 0, 0);

    let x = y[0];
    drop(x);
    drop(x);
}

#[kernel]
fn on_some_paths(y: &mut [f32], n: u32) {
    let (a, b, c) = (y[0], y[1], y[2]);
    if n > 1 {
        drop(a);
    }
    y[0] = a;
    for i in 0..n {
        y[i] = b;
        drop(b);
    }
    'outer: loop {
        loop {
            drop(c);
            break 'outer;
        }
    }
    y[2] = c;
}

fn main() {}
