//! The error bounds of docs/maths.md, against the host's `f64` functions.

use crate::Outcome;
use wavesmith::prelude::*;

#[kernel]
pub fn functions(x: &[f32], y: &mut [[f32; 6]], wide_x: &[f64], wide_y: &mut [[f64; 6]]) {
    let i = global_id().x;
    let v = x[i];
    y[i] = [v.sqrt(), 3.0 / v, v.exp(), v.exp2(), v.ln(), v.log2()];
    let v = wide_x[i];
    wide_y[i] = [v.sqrt(), 3.0 / v, v.exp(), v.exp2(), v.ln(), v.log2()];
}

const REFERENCES: [fn(f64) -> f64; 6] = [f64::sqrt, |v| 3.0 / v, f64::exp, f64::exp2, f64::ln, f64::log2];
/// In units in the last place, from the correctly rounded result.
const BOUNDS: [u64; 6] = [0, 0, 2, 1, 2, 2];

/// Special values, then numbers of every size, numbers around 1, and numbers whose exponentials span `range`.
fn samples(from_bits: impl Fn(u64) -> f64, range: f64) -> Vec<f64> {
    let special = [
        0.0,
        -0.0,
        1.0,
        -1.0,
        2.0,
        f64::INFINITY,
        f64::NEG_INFINITY,
        f64::NAN,
        from_bits(1 << 32),
        from_bits(1),
    ];
    let spread = (1..3000u64).map(|i| i.wrapping_mul(0x9e37_79b9_7f4a_7c15)).flat_map(|bits| {
        let fraction = (bits >> 11) as f64 / (1u64 << 52) as f64 - 1.0;
        [from_bits(bits), 1.0 + fraction * fraction * fraction / 2.0, fraction * range]
    });
    special.into_iter().chain(spread).collect()
}

#[test]
fn roots_quotients_exponentials_and_logarithms_keep_their_bounds() -> Outcome {
    let xs: Vec<f32> = samples(|bits| f32::from_bits((bits >> 32) as u32).into(), 160.0)
        .into_iter()
        .map(|x| x as f32)
        .collect();
    let wide_xs = samples(f64::from_bits, 1100.0);
    for target in crate::targets::kinds() {
        let device = Device::emulator(target);
        let (mut y, mut wide_y) = (device.zeros(xs.len())?, device.zeros(xs.len())?);
        functions::launch(
            &device,
            (xs.len() as u32).div_ceil(256),
            &device.upload(&xs)?,
            &mut y,
            &device.upload(&wide_xs)?,
            &mut wide_y,
        )?;
        let (ys, wide_ys) = (y.download()?, wide_y.download()?);
        for (index, (reference, bound)) in REFERENCES.into_iter().zip(BOUNDS).enumerate() {
            for (&x, y) in xs.iter().zip(&ys) {
                let (got, expected) = (y[index], reference(x.into()) as f32);
                let is_close = u64::from(got.to_bits().abs_diff(expected.to_bits())) <= bound;
                assert!(
                    is_close || (got.is_nan() && expected.is_nan()),
                    "{target}: function {index} of {x:e} is {got:e}, not {expected:e}"
                );
            }
            for (&x, y) in wide_xs.iter().zip(&wide_ys) {
                let (got, expected) = (y[index], reference(x));
                let is_close = got.to_bits().abs_diff(expected.to_bits()) <= bound;
                assert!(
                    is_close || (got.is_nan() && expected.is_nan()),
                    "{target}: function {index} of {x:e} is {got:e}, not {expected:e}"
                );
            }
        }
    }
    Ok(())
}

#[kernel]
fn fast_forms(x: &[f32], y: &mut [[f32; 10]]) {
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
            for (got, (expected, bound)) in y.into_iter().zip(relative.into_iter().chain(absolute)) {
                assert!((f64::from(got) - expected).abs() <= bound, "{target}: {got} for {expected} at {x}");
            }
        }
    }
    Ok(())
}
