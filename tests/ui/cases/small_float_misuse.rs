use wavesmith::prelude::*;

#[kernel]
fn arithmetic(x: &[f8e4m3], y: &mut [f8e4m3]) {
    y[0] = x[0] + x[1];
    y[1] = wave_max(x[0]);
    y[2] = -x[0];
    assert!(x[0] < x[1]);
}

#[kernel]
fn kinds(x: &[f8e4m3], y: &mut [f8e4m3fnuz]) {
    y[0] = x[0];
    y[1] = 1.5;
}

#[kernel]
fn packed(x: &[f4e2m1]) {}

fn main() {}
