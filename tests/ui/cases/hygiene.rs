use wavesmith::prelude::*;

macro_rules! fill {
    ($name:ident, $value:expr) => {
        #[kernel]
        fn k(y: &mut [u32], $name: u32) {
            let a = 1;
            y[a] = $value;
        }
    };
}

fill!(a, a);

fn main() {}
