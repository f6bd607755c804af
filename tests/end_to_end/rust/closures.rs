//! Closures: what they capture, and where they go.

use super::same_as_rust;
use crate::Outcome;
use wavesmith::prelude::*;

same_as_rust! {
    closures_borrow_or_copy_what_they_capture {
        fn times(count: u32, mut action: impl FnMut(u32)) {
            for i in 0..count {
                action(i);
            }
        }

        fn f(n: u32) -> u32 {
            let (mut sum, mut step) = (0, n);
            let mut counter = move || {
                step += 1;
                step
            };
            times(n % 4, |i| sum += i * counter());
            let scaled = |x: u32| x * sum;
            let sum = 3;
            scaled(counter()) + sum + step
        }
    }

    closures_are_returned_and_kept {
        struct Stage<F> { action: F, limit: u32 }

        impl<F: Fn(u32) -> u32> Stage<F> {
            fn run(&self, x: u32) -> u32 { (self.action)(x).min(self.limit) }
        }

        fn adder(n: u32) -> impl Fn(u32) -> u32 { move |x| x + n }
        fn both<A, B, C>(f: impl Fn(A) -> B, g: impl Fn(B) -> C) -> impl Fn(A) -> C { move |x| g(f(x)) }
        fn triple(x: u32) -> u32 { 3 * x }

        fn f(n: u32) -> u32 {
            let sign = |x: u32| {
                if x > 60 {
                    return Some(x - 60);
                }
                None
            };
            let stage = Stage { action: both(adder(n), triple), limit: 250 };
            both(u32::count_ones, Some)(stage.run(2)).and(sign(n)).unwrap_or(stage.run(n / 2))
        }
    }
}
