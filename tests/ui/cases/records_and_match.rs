use wavesmith::prelude::*;

#[kernel]
fn records(pair: (u32, u32), y: &mut [f32]) {
    struct Point {
        x: f32,
        y: f32,
    }
    let p = Point { x: 1.0, y: 2 };
    let q = Point { x: 1.0 };
    let r = Point { x: 1.0, y: 2.0, z: 3.0 };
    y[0] = p.z;
    p.x = 3.0;
    let (a, b) = (1, 2, 3);
    y[0] = (1.0, 2.0) + 1.0;
}

#[kernel]
fn matches(n: u32, y: &mut [u32]) {
    match n {
        0 => {}
        2..=u32::MAX => {}
    }
    match n {
        _ => {}
        1 => {}
    }
    y[0] = match n {
        1.5 => 0,
        Some(_) => 1,
        _ => 2,
    };
}

fn main() {}
