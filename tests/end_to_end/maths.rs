//! The error bounds of docs/maths.md, against the host's `f64` functions.

use crate::Outcome;
use wavesmith::Element;
use wavesmith::prelude::*;

/// Defines the kernel, and for each of its results the expression, its bound and its value on the host.
macro_rules! functions {
    (|$x:ident, $y:ident| $($expression:expr $(=> $host:expr)?, $bound:literal;)*) => {
        const COUNT: usize = [$($bound),*].len();

        #[kernel(types(f32, f64))]
        pub fn functions<T>(operands: &[[T; 2]], results: &mut [[T; COUNT]]) {
            let [$x, $y] = operands[global_id().x];
            results[global_id().x] = [$($expression),*];
        }

        #[allow(unused_variables)]
        const FUNCTIONS: [Function; COUNT] = [$(Function {
            name: stringify!($expression),
            bound: $bound,
            host: |$x, $y| functions!(@first $($host,)? $expression),
        }),*];
    };
    (@first $first:expr $(, $other:expr)?) => { $first };
}

struct Function {
    name: &'static str,
    /// In units in the last place, from the correctly rounded result.
    bound: u64,
    host: fn(f64, f64) -> f64,
}

functions! { |x, y|
    x.sqrt(), 0;
    x / y, 0;
    x.hypot(y), 1;
    x.exp(), 2;
    x.exp2(), 1;
    x.exp_m1(), 3;
    x.powf(y), 2;
    x.ln(), 2;
    x.log2(), 2;
    x.log10(), 2;
    x.ln_1p(), 3;
    // glibc's own are 8 ulp out at the hardest angle.
    x.sin() => libm::sin(x), 2;
    x.cos() => libm::cos(x), 2;
    y.sin_cos().1 => libm::cos(y), 2;
    x.tan() => libm::tan(x), 4;
    x.asin(), 3;
    x.acos(), 3;
    x.atan(), 2;
    x.atan2(y), 2;
    x.sinh(), 3;
    x.cosh(), 2;
    x.tanh(), 2;
    x.erf() => libm::erf(x), 2;
}

trait Float: Element + Copy + Into<f64> {
    /// The greatest exponent of two.
    const RANGE: f64;
    /// The number of this type that is nearest to a quarter turn.
    const HARDEST_ANGLE: f64;

    fn nearest(number: f64) -> Self;
    /// From the upper bits.
    fn with_bits(bits: u64) -> Self;
    fn bits(self) -> u64;
}

impl Float for f32 {
    const RANGE: f64 = 128.0;
    const HARDEST_ANGLE: f64 = 16_367_173.0 * (1u128 << 72) as f64;

    fn nearest(number: f64) -> f32 {
        number as f32
    }

    fn with_bits(bits: u64) -> f32 {
        f32::from_bits((bits >> 32) as u32)
    }

    fn bits(self) -> u64 {
        self.to_bits().into()
    }
}

impl Float for f64 {
    const RANGE: f64 = 1024.0;
    const HARDEST_ANGLE: f64 = 6_381_956_970_095_103.0 * f64::from_bits((1023 + 797) << 52);

    fn nearest(number: f64) -> f64 {
        number
    }

    fn with_bits(bits: u64) -> f64 {
        f64::from_bits(bits)
    }

    fn bits(self) -> u64 {
        self.to_bits()
    }
}

fn samples<T: Float>() -> Vec<[T; 2]> {
    let (least, greatest) = (T::with_bits(1 << 32).into(), (T::RANGE - 0.01).exp2());
    let sizes = [
        0.0,
        least,
        f64::from_bits(1),
        0.5,
        1.0,
        2.0,
        3.0,
        16_777_217.0,
        T::HARDEST_ANGLE,
        greatest,
        f64::INFINITY,
    ];
    let special: Vec<f64> = sizes.into_iter().flat_map(|size| [size, -size]).chain([f64::NAN]).collect();
    let pairs = special.iter().flat_map(|&x| special.iter().map(move |&y| [x, y]));

    let rounds = if crate::tiles::is_long() { 125_000 } else { 1500u64 };
    let spread = (1..=rounds).flat_map(|i| {
        let bits = [0x9e37_79b9_7f4a_7c15u64, 0xc13f_a9a9_02a6_328f].map(|factor| i.wrapping_mul(factor));
        let [any, other] = bits.map(|bits| T::with_bits(bits).into());
        let [u, v] = bits.map(|bits| (bits >> 11) as f64 / (1u64 << 52) as f64 - 1.0);
        let (near_one, range) = (1.0 + u * u * u / 2.0, 1.1 * T::RANGE);
        let quarter_turns = (u * 40.0).abs().exp2().round() * std::f64::consts::FRAC_PI_2;
        [
            [any, other],
            [any, any * v * 3.0],
            [u, v * 20.0],
            [u * 7.0, (v * 30.0).round()],
            [u * range, v * 4.0],
            [quarter_turns, (v * 40.0).exp2()],
            // Powers of every size.
            [any.abs(), v * range / any.abs().log2()],
            [near_one, v * range / near_one.log2()],
        ]
    });
    pairs.chain(spread).map(|operands| operands.map(T::nearest)).collect()
}

type Launch<T> = fn(&Device, u32, &Buffer<[T; 2]>, &mut Buffer<[T; COUNT]>) -> Outcome;

fn keep_their_bounds<T: Float>(launch: Launch<T>) -> Outcome {
    let operands = samples::<T>();
    for target in crate::targets::kinds() {
        let device = Device::emulator(target);
        let mut results = device.zeros(operands.len())?;
        let groups = (operands.len() as u32).div_ceil(256);
        launch(&device, groups, &device.upload(&operands)?, &mut results)?;
        for (operands, results) in operands.iter().zip(results.download()?) {
            let [x, y] = operands.map(T::into);
            for (Function { name, bound, host }, result) in FUNCTIONS.iter().zip(results) {
                let exact = T::nearest(host(x, y));
                let (got, expected): (f64, f64) = (result.into(), exact.into());
                assert!(
                    if got.is_nan() {
                        expected.is_nan()
                    } else {
                        result.bits().abs_diff(exact.bits()) <= *bound
                    },
                    "{target}: {name} at {x:e}, {y:e} is {got:e}, not {expected:e}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn the_functions_of_f32_keep_their_bounds() -> Outcome {
    keep_their_bounds(functions::<f32>::launch)
}

#[test]
fn the_functions_of_f64_keep_their_bounds() -> Outcome {
    keep_their_bounds(functions::<f64>::launch)
}

#[kernel]
fn fast_forms(x: &[f32], y: &mut [[f32; 11]]) {
    let v = x[global_id().x];
    y[global_id().x] = [
        fast_div(3.0, v),
        v.fast_recip(),
        v.fast_sqrt(),
        v.fast_rsqrt(),
        v.fast_exp(),
        v.fast_exp2(),
        v.fast_ln(),
        v.fast_log2(),
        v.fast_sin(),
        v.fast_cos(),
        (v - 8.0).fast_tanh(),
    ];
}

#[test]
fn the_fast_forms_keep_theirs() -> Outcome {
    let xs: Vec<f32> = (1..=512).map(|i| i as f32 * 0.0311).collect();
    for target in crate::targets::kinds() {
        let device = Device::emulator(target);
        let mut y = device.zeros(xs.len())?;
        fast_forms::launch(&device, 2, &device.upload(&xs)?, &mut y)?;
        for (x, y) in xs.iter().map(|&x| f64::from(x)).zip(y.download()?) {
            let ulp = f64::from(f32::EPSILON);
            let relative = [
                (3.0 / x, 2.5),
                (1.0 / x, 1.0),
                (x.sqrt(), 1.0),
                (1.0 / x.sqrt(), 1.0),
                (x.exp(), 2.0 + 1.2 * x),
                (x.exp2(), 1.0),
                (x.ln(), 2.5),
                (x.log2(), 1.0),
            ];
            let relative = relative.map(|(expected, ulps)| (expected, ulps * ulp * expected.abs()));
            let absolute = [x.sin(), x.cos()].map(|expected| (expected, (4.0 + x) * ulp));
            let absolute = absolute.into_iter().chain([(f64::from(x as f32 - 8.0).tanh(), 4.0 * ulp)]);
            for (got, (expected, bound)) in y.into_iter().zip(relative.into_iter().chain(absolute)) {
                assert!((f64::from(got) - expected).abs() <= bound, "{target}: {got} for {expected} at {x}");
            }
        }
    }
    Ok(())
}
