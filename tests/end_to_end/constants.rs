//! A constant has one value, on the host and in kernels. `tests/ui/cases/constants.rs` has the errors that need no parameter.

use crate::Outcome;
use wavesmith::prelude::*;
use wavesmith::{Error, Kernel};

const TARGET: Target = Target::Gfx942;

fn compile(kernel: &Kernel, parameters: &[(&str, i64)]) -> Result<Compiled, Error> {
    let options =
        parameters.iter().fold(Options::new(), |options, &(name, value)| options.param(name, value));
    kernel.compile_with(TARGET, &options)
}

/// What a kernel of one `&mut [u64]` stores first with those parameters, or the error of compiling it.
macro_rules! stored {
    ($kernel:ty, $parameters:expr) => {
        compile(&<$kernel>::kernel(), $parameters).map_err(|error| error.to_string()).map(|compiled| {
            let device = Device::emulator(TARGET);
            let mut y = device.zeros(1).unwrap();
            <$kernel>::launch_with(&device, &compiled, 1, &mut y).unwrap();
            y.download().unwrap()[0]
        })
    };
}

#[track_caller]
fn assert_refused(result: Result<u64, String>, reason: &str) {
    assert!(result.as_ref().is_err_and(|error| error.contains(reason)), "{result:?}");
}

/// Defines a test that each constant of two parameters is an error just where Rust's checked form gives `None`.
macro_rules! as_checked_in_rust {
    ($name:ident: $ty:ident, $values:expr, |$a:ident, $b:ident| $($index:literal: $constant:expr => $checked:expr,)*) => {
        #[test]
        fn $name() {
            #[kernel(workgroup = 1)]
            fn run<const CASE: u32, const A: $ty, const B: $ty>(y: &mut [u64]) {
                const VALUE: $ty = match CASE {
                    $($index => $constant,)*
                    _ => 0,
                };
                y[0] = VALUE as u64;
            }
            let values: &[$ty] = &$values;
            for ($a, $b) in values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))) {
                for (case, expected) in [$(($index, $checked)),*] {
                    let found = stored!(run, &[("CASE", case), ("A", $a.into()), ("B", $b.into())]);
                    match expected {
                        Some(value) => assert_eq!(found, Ok(value as u64), "case {case} of {} and {}", $a, $b),
                        None => assert_refused(found, "an error in a constant"),
                    }
                }
            }
        }
    };
}

as_checked_in_rust! {
    signed_arithmetic_fails_where_rusts_does: i8, [i8::MIN, -1, 0, 7, i8::MAX], |a, b|
    0: A + B => a.checked_add(b),
    1: A - B => a.checked_sub(b),
    2: A * B => a.checked_mul(b),
    3: A / B => a.checked_div(b),
    4: A % B => a.checked_rem(b),
    5: A << B => a.checked_shl(b as u32),
    6: A >> B => a.checked_shr(b as u32),
    7: -A ^ B.abs() => a.checked_neg().zip(b.checked_abs()).map(|(a, b)| a ^ b),
    8: A.div_euclid(B) => a.checked_div_euclid(b),
    9: A.rem_euclid(B) => a.checked_rem_euclid(b),
    10: A.pow(3) ^ B.wrapping_pow(3) => a.checked_pow(3).map(|a| a ^ b.wrapping_pow(3)),
    11: A.wrapping_mul(B).wrapping_neg() + 1 => a.wrapping_mul(b).wrapping_neg().checked_add(1),
    12: (A as f32 * 1.5) as i8 + B => ((f32::from(a) * 1.5) as i8).checked_add(b),
}

as_checked_in_rust! {
    unsigned_arithmetic_fails_where_rusts_does: u32, [0, 1, 32, 1 << 16, u32::MAX], |a, b|
    0: A * B => a.checked_mul(b),
    1: A - B => a.checked_sub(b),
    2: A << B => a.checked_shl(b),
    3: A.div_ceil(B) => (b != 0).then(|| a.div_ceil(b)),
    4: A.next_multiple_of(B) => a.checked_next_multiple_of(b),
    5: A.next_power_of_two() ^ B.ilog2() => a.checked_next_power_of_two().zip(b.checked_ilog2()).map(|(a, b)| a ^ b),
    6: [A, 5][B] => [a, 5].get(b as usize).copied(),
    7: if B == 0 || A.is_multiple_of(B) { 1 } else { A % B } => Some(a.checked_rem(b).filter(|&r| r != 0).unwrap_or(1)),
}

const OUTER: u32 = 1 << 20;
const HUGE: usize = (1 << 32) + 4;

#[kernels]
mod uses {
    use wavesmith::prelude::*;

    const AREA: u32 = super::OUTER * super::OUTER;

    fn factorial(n: u32) -> u32 {
        let (mut product, mut i) = (1, 1);
        while i <= n {
            (product, i) = (product * i, i + 1);
        }
        product
    }

    fn given<const N: u32>() -> u64 {
        N as u64
    }

    fn signed<const N: i32>() -> u64 {
        N as u64
    }

    #[kernel]
    pub fn looped<const N: u32>(y: &mut [u64]) {
        const PRODUCT: u32 = factorial(N);
        y[0] = PRODUCT as u64;
    }

    #[kernel]
    pub fn inline<const N: u32>(y: &mut [u64]) {
        const { assert!(N != 3, "not three") };
        y[0] = const { N - 1 } as u64;
    }

    #[kernel]
    pub fn arguments<const N: u32, const M: i32>(y: &mut [u64]) {
        y[0] = given::<{ N * N }>() + signed::<{ M + 1 }>();
    }

    #[kernel]
    pub fn outer(y: &mut [u64]) {
        y[0] = AREA as u64;
    }

    #[kernel]
    pub fn cut(y: &mut [u64]) {
        y[0] = [0u32; super::HUGE as usize].len() as u64;
    }

    #[kernel]
    pub fn narrow<const N: u8>(y: &mut [u64]) {
        const TWICE: u8 = N << 1;
        y[0] = ([0u32; TWICE as usize].len() * 1000 + TWICE as u32) as u64;
    }

    #[kernel]
    pub fn at_run_time<const N: u32>(y: &mut [u64]) {
        y[0] = (N * N) as u64;
    }
}

#[test]
fn every_kind_of_constant_is_checked_once_its_parameters_have_values() {
    assert_eq!(stored!(uses::looped, &[("N", 12)]), Ok(479_001_600));
    assert_refused(stored!(uses::looped, &[("N", 13)]), "overflows `u32` when given 479001600 and 13");
    assert_eq!(stored!(uses::inline, &[("N", 1)]), Ok(0));
    assert_refused(stored!(uses::inline, &[("N", 0)]), "overflows `u32`");
    assert_refused(stored!(uses::inline, &[("N", 3)]), "not three");
    assert_eq!(stored!(uses::arguments, &[("N", 65535), ("M", 1)]), Ok(65535 * 65535 + 2));
    assert_refused(stored!(uses::arguments, &[("N", 65536), ("M", 1)]), "`N * N` is negative, overflows");
    assert_refused(stored!(uses::arguments, &[("N", 1), ("M", i32::MAX.into())]), "overflows `i32`");
    assert_refused(stored!(uses::outer, &[]), "overflows `u32`");
}

#[test]
fn a_length_is_the_constants_value_or_an_error() {
    assert_eq!(stored!(uses::narrow, &[("N", 100)]), Ok(200_200));
    assert_refused(stored!(uses::narrow, &[("N", 130)]), "`N << 1` is negative, overflows");
    assert_refused(stored!(uses::cut, &[]), "`super::HUGE` is negative, overflows");
}

#[test]
fn arithmetic_outside_a_constant_wraps() {
    assert_eq!(stored!(uses::at_run_time, &[("N", 65537)]), Ok(131_073));
}

#[test]
fn a_usize_has_the_hosts_value() {
    #[kernel]
    fn run<const CASE: u32, const P: u32>(y: &mut [u64]) {
        const N: usize = P;
        const VALUE: u64 = match CASE {
            0 => ((N + 15) & !15) as u64,
            1 => (N * N * 4) as u64,
            2 => (N << 20) as u64,
            3 => !N as u64,
            4 => N.wrapping_sub(8) as u64,
            5 => N.leading_zeros() as u64,
            6 => N.ilog2() as u64,
            _ => !(N as u32) as u64,
        };
        y[0] = VALUE;
    }
    for n in [7usize, 100, 70_000] {
        let sizes = [(n + 15) & !15, n * n * 4, n << 20, !n, n.wrapping_sub(8)].map(|size| size as u64);
        let others = [n.leading_zeros(), n.ilog2(), !(n as u32)].map(u64::from);
        for (case, expected) in (0..).zip(sizes.into_iter().chain(others)) {
            assert_eq!(stored!(run, &[("CASE", case), ("P", n as i64)]), Ok(expected), "case {case} of {n}");
        }
    }
}

#[kernels]
mod shared {
    pub const N: usize = 70_000;
    pub const BYTES: u64 = (N * N * 4) as u64;
    pub const ALIGNED: usize = (N + 255) & !255;
    pub const THIRD: f32 = 3f32.recip().max(0.2).copysign(-1.0).clamp(-1.0, 0.0) + 0.1;
    pub const LEAST: i64 = i64::MIN + 1;
    pub const MIXED: (u8, [f64; 2]) =
        (-1i32 as u8, [0.1 + 5f64.recip().min(2.5f64.round()), 1e30 as u16 as f64]);
}

#[test]
fn a_librarys_constants_have_the_hosts_values() -> Outcome {
    use shared::*;
    #[kernel]
    fn read(y: &mut [u64]) {
        (y[0], y[1], y[2], y[3]) = (BYTES, ALIGNED as u64, THIRD.to_bits() as u64, LEAST as u64);
        (y[4], y[5], y[6]) = (MIXED.0 as u64, MIXED.1[0].to_bits(), MIXED.1[1].to_bits());
    }
    let device = Device::emulator(TARGET);
    let mut y = device.zeros(7)?;
    read::launch(&device, 1, &mut y)?;
    let (y, (byte, [sum, most])) = (y.download()?, MIXED);
    assert_eq!(y[..4], [BYTES, ALIGNED as u64, THIRD.to_bits().into(), LEAST as u64]);
    assert_eq!(y[4..], [byte.into(), sum.to_bits(), most.to_bits()]);
    Ok(())
}
