use wavesmith::prelude::*;

#[kernels]
mod evens {
    pub fn is_even(n: u32) -> bool {
        n == 0 || super::odds::is_odd(n - 1)
    }
}

#[kernels]
mod odds {
    pub fn is_odd(n: u32) -> bool {
        n != 0 && super::evens::is_even(n - 1)
    }
}

#[kernel]
fn calls(y: &mut [bool]) {
    y[0] = evens::is_even(4);
}

fn main() {}
