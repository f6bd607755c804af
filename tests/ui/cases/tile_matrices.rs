use wavesmith::prelude::*;

#[kernel]
fn signature(a: Matrix<f32>, b: &Matrix<bool>, c: &Matrix, t: Tile<f32, 4, 4>, packed: &[f4e2m1]) {}

#[kernel]
fn loads(a: &Matrix<f16>, x: &[f32], i: i32) {
    let t = a.load::<16, 16>(i, 0);
    let t = a.load::<16>(0, 0);
    let t = a.load::<0, 40000>(0, 0);
    let t = a.load::<16, i>(0, 0);
    let t: Tile<f32, 16, 16> = a.load(0, 0);
    let t = x.load::<16, 16>(0, 0);
    let element = a[(0, 0)];
    let n = a.len();
}

#[kernel]
fn shapeless(a: &Matrix<f32>, c: &mut Matrix<f32>) {
    c.store(0, 0, a.load(0, 0));
}

#[kernel]
fn stores(a: &Matrix<f32>, c: &mut Matrix<f16>) {
    let t = a.load::<16, 16>(0, 0);
    a.store(0, 0, t);
    c.store(0, 0, t);
    c.store(0, 0, 1.0);
    c.store(t);
    #[cache(hint = lu)]
    c.store(0, 0, t.cast());
}

fn main() {}
