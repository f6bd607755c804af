use wavesmith::prelude::*;

#[kernel]
fn formats(n: u32) {
    println!(n);
    println!("}");
    println!("{");
}

#[kernel]
fn unknown_types() {
    if let (Some(a), Some(b)) = (None, None) {
        a.unheard_of();
        b.field;
    }
}

#[kernel]
fn unknown_referent() {
    let mut last: Option<&mut u32> = None;
    if let Some(x) = last {
        *x = 1;
    }
}

#[kernel]
fn declarations<const N: u32, const M: u32 = { if N > 1 { 2 } else { 3 } }>(parts: ([f32], u32)) {
    enum Choice {
        One,
    }
    let value: Choice::One;
}

#[kernel]
fn endless() {
    fn wrapped<T>(x: T) {
        wrapped((x,))
    }
    wrapped(1u32);
}

#[kernel]
fn widths(a: &Matrix<u32>) {
    bit_cast::<Tile<f6e2m3, _, _>>(a.load::<16, 6>(0, 0));
}

fn main() {}
