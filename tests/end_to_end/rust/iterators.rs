//! Iterators over arrays, slices and ranges.

use super::same_as_rust;
use crate::Outcome;
use wavesmith::prelude::*;

same_as_rust! {
    adaptors_chain {
        fn f(n: u32) -> u32 {
            let xs = [n, 3, n * n % 17, 8, n / 3, 1];
            let dot: u32 = xs.iter().zip(xs.iter().rev().skip(1)).map(|(a, b)| a * b).sum();
            let odd = xs.into_iter().enumerate().filter(|(_, x)| x % 2 == 1).map(|(i, x)| x << i).max();
            let pairs = xs.chunks_exact(2).chain(xs.windows(2).step_by(2)).filter(|pair| pair[0] < pair[1]).count();
            let small = (1..).map(|i| i * i).take_while(|&square| square < n).last().unwrap_or(0);
            dot ^ odd.unwrap() << 8 ^ (pairs as u32) << 20 ^ small << 24
        }
    }

    searches_stop_at_what_they_find {
        fn f(n: u32) -> u32 {
            let (xs, mut visits) = ([7, 30, 55, 31, 80], 0);
            let found = xs.iter().position(|&x| {
                visits += 1;
                x > n
            });
            let divisor = (2..n).find(|d| n.is_multiple_of(*d)).unwrap_or(1);
            let nearest = xs.iter().copied().min_by_key(|x: &u32| x.abs_diff(n)).unwrap();
            let flags = xs.iter().any(|&x| x / 2 == n) as u32 | ((0..n % 4).all(|i| xs[i as usize] < 50) as u32) << 1;
            found.map_or(9, |i| i as u32) | visits << 4 | divisor << 8 | nearest << 16 | flags << 28
        }
    }

    loops_over_iterators_are_left_early {
        fn f(n: u32) -> u32 {
            let mut grid = [[1, 2, 3], [n, 5, 6], [7, n / 2, 9]];
            'rows: for (i, row) in grid.iter_mut().enumerate() {
                for (x, step) in row.iter_mut().zip(1..) {
                    match *x % 11 {
                        0 => continue 'rows,
                        4 => break 'rows,
                        10 => return i as u32,
                        _ => *x += step * 100,
                    }
                }
            }
            grid.iter().flatten().chain(&[n]).fold(0, |all: u32, x| all.wrapping_mul(33) ^ x)
        }
    }

    an_iterator_of_ones_own_has_the_adaptors {
        struct Collatz(u32);

        impl Iterator for Collatz {
            type Item = u32;
            fn next(&mut self) -> Option<u32> {
                self.0 = match self.0 {
                    0 | 1 => return None,
                    even if even % 2 == 0 => even / 2,
                    odd => 3 * odd + 1,
                };
                Some(self.0)
            }
        }

        fn f(n: u32) -> u32 {
            let mut steps = Collatz(n);
            let second = steps.nth(1).unwrap_or(0);
            let mut all = second;
            for (i, x) in steps.take(9).enumerate() {
                all ^= x << i;
            }
            all + Collatz(n).map(|x| x & 1).sum::<u32>()
        }
    }
}
