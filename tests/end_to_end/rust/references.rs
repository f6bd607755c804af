//! References to variables and to their parts.

use super::same_as_rust;
use crate::Outcome;
use wavesmith::prelude::*;

same_as_rust! {
    a_reference_keeps_the_index_that_it_was_made_with {
        #[derive(Clone, Copy, Default)]
        struct Bin { count: u8, sums: [u32; 2] }

        fn fullest(bins: &mut [Bin; 4]) -> &mut Bin {
            let mut best = 0;
            for i in 1..bins.len() {
                if bins[i].count > bins[best].count {
                    best = i;
                }
            }
            &mut bins[best]
        }

        fn f(n: u32) -> u32 {
            let (mut bins, mut at) = ([Bin::default(); 4], n as usize);
            for round in 0..5 {
                let bin = &mut bins[at % 4];
                at = at / 2 + round;
                bin.count += 1;
                bin.sums[at % 2] += n;
            }
            let Bin { count, sums } = std::mem::take(fullest(&mut bins));
            count as u32 + 10 * sums[1] + 10_000 * fullest(&mut bins).sums[0]
        }
    }

    parts_of_an_array_are_slices {
        fn rotate(xs: &mut [u32]) {
            for i in 1..xs.len() {
                xs.swap(i - 1, i);
            }
        }

        fn f(n: u32) -> u32 {
            let mut xs: [u32; 6] = std::array::from_fn(|i| n + i as u32 * 3);
            let (low, high) = xs.split_at_mut(n as usize % 4 + 1);
            rotate(low);
            high.reverse();
            high[0] = std::mem::replace(&mut low[0], 1);
            xs[4..].copy_from_slice(&[n ^ 5, 2]);
            xs.iter().fold(xs.get(n as usize % 8).copied().unwrap_or(9), |all, x| all.wrapping_mul(131) ^ x)
        }
    }

    numbers_are_bytes {
        fn f(n: u32) -> u32 {
            let [a, b, c, d] = n.wrapping_mul(0x9e37_79b9).to_le_bytes();
            let half = i16::from_be_bytes([a, d]);
            u32::from_le_bytes([c, b, half.to_le_bytes()[0], (n as f32).to_be_bytes()[1]]) ^ half as u32
        }
    }
}
