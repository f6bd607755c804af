use wavesmith::prelude::*;

#[kernel]
fn arithmetic(y: &mut [u32]) {
    const BIT: u32 = 1 << 32;
    const LESS: u32 = 4 - 5;
    const RATIO: (u32, u32) = (4 / 0, 1);
    const SMALL: u8 = 200 + 100;
    const NEGATED: i32 = -i32::MIN;
    const BEYOND: u32 = [1, 2][2];
    y[1] = [0; (200u8 + 100) as usize].len();
}

#[kernel]
fn sizes(y: &mut [u32], n: u32) {
    const BYTES: usize = 70_000 * 70_000;
    y[0] = n + BYTES;
}

#[kernel]
fn failing() {
    const fn half(n: u32) -> u32 {
        assert!(n % 2 == 0, "it is odd");
        n / 2
    }
    const HALF: u32 = half(3);
}

#[kernel]
fn endless() {
    const NEVER: u32 = {
        while true {}
        1
    };
}

fn main() {}
