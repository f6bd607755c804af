//! `%` on floats is exact, so it gives the host's bits for any operands.

use crate::Outcome;
use crate::listing::starting;
use wavesmith::prelude::*;

#[kernel(workgroup = 64, types(f16, bf16, f32, f64))]
fn remainders<T>(x: &[[T; 2]], y: &mut [[T; 4]]) {
    let [a, b] = x[global_id().x];
    y[global_id().x] = [a % b, a % 2.5 as T, a.rem_euclid(b), a.div_euclid(b)];
}

/// Pairs of edge values, then of random bits, then of random numbers whose exponents are close.
macro_rules! exact_on {
    ($name:ident, $ty:ident, $from:expr) => {
        #[test]
        fn $name() -> Outcome {
            let from: fn(f64) -> $ty = $from;
            let edges =
                [$ty::from_bits(1), $ty::from_bits(7), $ty::MIN_POSITIVE, $ty::MAX, $ty::MIN, $ty::NAN];
            let edges = [&edges[..], &[0.0, -0.0, 1.0, -3.0, 0.1, 7.5, f64::INFINITY].map(from)].concat();
            let mut pairs = Vec::from_iter(edges.iter().flat_map(|&a| edges.iter().map(move |&b| [a, b])));
            let bits = |i: u64| (i * i).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
            pairs.extend((1..500).map(|i| [bits(i), bits(i + 999)].map(|bits| $ty::from_bits(bits as _))));
            pairs.extend(
                (1..500).map(|i| [from(bits(i) as i64 as f64 / 1e15), from(bits(i + 999) as f64 / 1e18)]),
            );
            for target in [Target::Gfx942, Target::Gfx1201] {
                let device = Device::emulator(target);
                let mut y = device.zeros(pairs.len())?;
                remainders::<$ty>::launch(
                    &device,
                    pairs.len().div_ceil(64) as u32,
                    &device.upload(&pairs)?,
                    &mut y,
                )?;
                for (&[a, b], got) in pairs.iter().zip(y.download()?) {
                    // These are Rust's definitions, for the `half` crate has no Euclidean methods.
                    let (rest, whole) = (a % b, from(f64::from(a / b).trunc()));
                    let euclid = match rest < from(0.0) {
                        true if b > from(0.0) => [rest + b, whole - from(1.0)],
                        true => [rest - b, whole + from(1.0)],
                        false => [rest, whole],
                    };
                    let bits = |values: [$ty; 4]| values.map(|it| (!it.is_nan()).then(|| it.to_bits()));
                    let expected = [rest, a % from(2.5), euclid[0], euclid[1]];
                    assert_eq!(bits(got), bits(expected), "{a:e} and {b:e} on {target}");
                }
            }
            Ok(())
        }
    };
}

exact_on!(on_f16, f16, f16::from_f64);
exact_on!(on_bf16, bf16, bf16::from_f64);
exact_on!(on_f32, f32, |x| x as f32);
exact_on!(on_f64, f64, |x| x);

#[kernel(workgroup = 64)]
fn known(y: &mut [f32]) {
    const TURN: f32 = -7.5 % 2.0;
    let _unused = y[1] % y[2];
    y[0] = TURN + 1e30f32.rem_euclid(7.0);
}

#[test]
fn a_remainder_that_is_constant_or_unused_takes_no_loop() -> Outcome {
    let device = Device::emulator(Target::Gfx942);
    let mut y = device.zeros(1)?;
    known::launch(&device, 1, &mut y)?;
    assert_eq!(y.download()?, [-1.5 + 1e30f32.rem_euclid(7.0)]);
    assert_eq!(starting(&known::kernel().compile(Target::Gfx942)?, "v_trunc"), [""; 0]);
    Ok(())
}
