use wavesmith::prelude::*;

const NAME: &str = "near";

#[kernels]
mod library {
    pub struct Pair<T>(pub T, pub T);

    impl Pair<u32> {
        pub fn named(self) -> u32 {
            super::NAME as u32 + lane_id()
        }

        pub fn mistaken(self) -> f32 {
            lane_id()
        }
    }

    pub fn twice(n: u32) -> u32 {
        n * 2
    }

    pub fn unbounded<T>(x: T) -> T {
        x + x
    }
}

#[kernels]
mod other {
    pub fn twice(n: u32) -> u32 {
        n + n
    }
}

#[kernels]
mod globs {
    pub fn first() -> u32 {
        use super::library::*;
        twice(lane_id())
    }

    pub fn second() -> u32 {
        use super::other::*;
        twice(lane_id())
    }
}

#[kernel]
fn two_meanings(y: &mut [u32]) {
    y[0] = globs::first() + globs::second();
}

#[kernel]
fn no_number(y: &mut [u32]) {
    y[0] = library::Pair(1, 2).named();
}

mod hidden {
    use super::library::*;

    struct Pair<T>(T, T);

    fn swap(_: &mut u32, _: &mut u32) {}

    #[wavesmith::kernel]
    fn k(y: &mut [u32]) {
        let Pair(mut a, mut b) = Pair(1, 2);
        swap(&mut a, &mut b);
        y[0] = a;
    }
}

#[kernel]
fn forgetful(y: &mut [u32], unused: u32, _quiet: u32) {
    let (forgotten, printed) = (1, 2);
    #[allow(unused_variables)]
    let allowed = 3;
    println!("{printed}");
    y[0] = 0;
}

fn main() {
    library::unbounded(1.0);
}
