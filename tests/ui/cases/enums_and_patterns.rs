use wavesmith::prelude::*;

#[kernel]
fn declarations<const P: u32>() {
    enum Twice {
        A = 1,
        B = 1,
    }
    enum Open {
        A = P as isize,
    }
    #[derive(Default)]
    enum Unmarked {
        A,
    }
    (Twice::A, Open::A, Unmarked::default());
}

#[kernel]
fn values(n: u32) {
    enum Shape {
        Point,
        Square(u32),
        Box { width: u32 },
    }
    let a = Shape::Box(n);
    let b = Shape::Box;
    let c = Shape::Point();
    let d = Shape::Box { ..Shape::Point };
    let e = Circle { radius: n };
    let g = ..n;
    matches!(n);
}

#[kernel]
fn patterns(n: u32, x: &[u32]) {
    const ONE: u32 = 1;
    let Some(a) = Some(n);
    let ONE = n;
    let &b = n;
    let [c, d];
    let Some(e) = Some(n) else {};
    if let (0, f) | (1, _) = (n, n) {}
    if let Some(g, h) = Some(n) {}
    if let Option::Some = Some(n) {}
    if let pattern!() = n {}
    let [first, ..] = n;
    match [n; 7] {
        [a | a, b | b, c | c, d | d, e | e, f | f, g | g] if a > 0 => {}
        _ => {}
    }
}

#[kernel]
fn questions(n: u32) {
    fn plain(n: u32) -> Option<u32> {
        Some(n?)
    }
    plain(n);
    Some(n)?;
    Some(n).expect(n);
}

fn main() {}
