//! The rest of what kernels have of the standard library, at the edges of its ranges.

use super::same_as_rust;
use crate::Outcome;
use wavesmith::prelude::*;

/// As `same_as_rust!`, for expressions of `n: u32` that each give a `u32` or an `Option` of one.
macro_rules! expressions {
    ($($name:ident($n:ident) { $($value:expr;)* })*) => {same_as_rust! {$(
        $name {
            fn mix(all: &mut u32, value: impl Into<Option<u32>>) {
                *all = all.wrapping_mul(0x0100_0193) ^ value.into().map_or(0xdead, |x| x);
            }

            fn f($n: u32) -> u32 {
                let mut all = 0;
                $(mix(&mut all, $value);)*
                all
            }
        }
    )*}};
}

expressions! {
    integers_report_overflow(n) {
        ((n * 5) as u8).checked_add(n as u8).map(u32::from);
        ((n * 5) as i8).checked_sub(n as i8).map(|x| x as u32);
        (n << 11).checked_mul(n << 10);
        ((n as i64 - 50) << 58).checked_mul(n as i64 % 7 - 3).map(|x| (x >> 40) as u32);
        (i32::MIN + n as i32 / 50).checked_div(n as i32 % 3 - 1).map(|x| x as u32);
        i16::MIN.checked_rem(n as i16 % 5 - 2).map(|x| x as u32);
        (n % 2).checked_neg();
        n.checked_shl(n / 2).or(n.checked_shr(n / 3));
        (n as i8 - 50).saturating_mul(n as i8 / 9) as u32;
        i8::MIN.wrapping_div(n as i8 % 2 * 4 - 1) as u32;
        3u32.wrapping_pow(n) ^ (n % 4).pow(n % 9);
        (n as f32 / 16.0).powi(n as i32 % 5 - 2).to_bits();
        (n as f32).to_degrees().to_bits() ^ (n as f64).to_radians().to_bits() as u32;
        (50.0 - n as f32).total_cmp(&-0.0) as u32;
    }

    options_and_results_combine(n) {
        n.checked_sub(30).xor(60u32.checked_sub(n));
        n.checked_sub(30).zip(60u32.checked_sub(n)).map(|(a, b)| a * b);
        n.checked_sub(9).and_then(|x| 99u32.checked_div(x)).or_else(|| (n > 3).then_some(1));
        Some(n.checked_sub(7)).flatten().as_ref().cloned();
        (n.checked_sub(50) < Some(9)) as u32 + n.checked_sub(5).is_none_or(|x| x > 70) as u32;
        n.checked_sub(20).ok_or(n as u8).map(|x| x * 2).map_err(u32::from).map_or_else(|e| e + 1, |x| x ^ 3);
        n.checked_sub(40).into_iter().chain(Some(2)).product::<u32>();
        std::cmp::max((n % 3, n), (1, 50)).1;
    }

    iterators_go_both_ways(n) {
        (n..3 * n).step_by(7).rev().nth(1);
        (0..=n as u8 + 156).rev().take(3).map(u32::from).sum::<u32>();
        (0..n).skip_while(|x| x * x < n).scan(0, |sum, x| { *sum += x; (*sum < 99).then_some(*sum) }).last();
        (0..n % 5).flat_map(|i| i..4).reduce(|a, b| a.wrapping_mul(3) ^ b);
        [4, n, 9, n % 7, 5].chunks(2).map(|pair| pair.iter().sum::<u32>()).rev().max_by_key(|x| x % 4);
        std::iter::repeat_n(n, 3).chain(std::iter::once(1)).rev().enumerate().map(|(i, x)| x << i).min();
        (3..n).zip(n..70).next_back().map(|(a, b)| a * b);
        [n, 7, 50].split_first().map(|(first, rest)| rest.contains(first) as u32 + rest.last().unwrap());
        (10..n).len() as u32 + (10..=20).contains(&n) as u32;
        [n as f32, 20.5, 70.0].into_iter().max_by(|a, b| a.partial_cmp(b).unwrap()).map(f32::to_bits);
    }
}
