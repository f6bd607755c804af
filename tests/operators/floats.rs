//! Floats. A result is widened to `f64`, which loses nothing; any NaN stands for any other.

use crate::table::{EXACT, Tolerance};
use wavesmith::{bf16, f16};

/// The methods that the `half` crate lacks, as the language defines them: computed in `f32`, and rounded.
macro_rules! half_methods {
    ($($method:ident)*) => {
        trait Half: Copy + Into<f32> {
            fn narrow(number: f32) -> Self;
            fn mul_add(self, b: Self, c: Self) -> Self;
            fn powf(self, b: Self) -> Self {
                Self::narrow(f32::powf(self.into(), b.into()))
            }
            fn atan2(self, b: Self) -> Self {
                Self::narrow(f32::atan2(self.into(), b.into()))
            }
            $(fn $method(self) -> Self {
                Self::narrow(f32::$method(self.into()))
            })*
        }
    };
}

half_methods!(abs sqrt floor ceil trunc round round_ties_even recip fract exp exp2 ln log2 sin tanh ln_1p);

impl Half for f16 {
    fn narrow(number: f32) -> Self {
        f16::from_f32(number)
    }

    fn mul_add(self, b: f16, c: f16) -> f16 {
        f16::from_f32(crate::casts::odd(self.to_f64().mul_add(b.to_f64(), c.to_f64())))
    }
}

impl Half for bf16 {
    fn narrow(number: f32) -> Self {
        bf16::from_f32(number)
    }

    fn mul_add(self, b: bf16, c: bf16) -> bf16 {
        bf16::from_f32(self.to_f32().mul_add(b.to_f32(), c.to_f32()))
    }
}

/// Whether `min` and `max` of the two may give either.
fn are_unlike_zeros(a: impl Into<f64>, b: impl Into<f64>) -> bool {
    let (a, b) = (a.into(), b.into());
    a == b && a.to_bits() != b.to_bits()
}

/// Where the hardware's own forms are held to their bounds: they may flush what is tiny, or scale by it.
fn is_moderate(number: impl Into<f64>) -> bool {
    (0.01..10.0).contains(&number.into().abs())
}

/// `$edges` are those between the tiny and the huge. The rows at the end are for all types but `f64`.
macro_rules! float {
    ($module:ident, $ty:ident, [$($edge:expr),*], $precise:expr, $fast:expr, |$a:ident| $($rows:tt)*) => {
        mod $module {
            use super::*;

            float!(@table $ty, [$($edge),*], arithmetic(a, b, c) -> f64, |r| f64::from(r), EXACT;
                a + b;
                a - b;
                a * b;
                a / b;
                a * b + c;
                a.mul_add(b, c);
                -a;
                a.abs();
                a.min(b), !are_unlike_zeros(a, b);
                a.max(b), !are_unlike_zeros(a, b);
                a.fast_min(b) => a.min(b), !are_unlike_zeros(a, b);
                fast_max(a, b) => a.max(b), !are_unlike_zeros(a, b);
                a.clamp(-$ty::EPSILON, $ty::MAX);
                a.copysign(b), !b.is_nan();
                a.signum();
                a.sqrt();
                a.recip();
                a.floor();
                a.ceil();
                a.trunc();
                a.round();
                a.round_ties_even();
                a.fract();
                a.powi(2) => a * a;
            );

            float!(@table $ty, [$($edge),*], tests(a, b, c) -> u64, |r| r as u64, EXACT;
                a == b;
                a != b;
                a < b;
                a <= b;
                a > b;
                a >= b;
                !(a < b) => a.partial_cmp(&b) != Some(std::cmp::Ordering::Less);
                a.is_nan();
                a.is_infinite();
                a.is_finite();
                a.is_sign_negative(), !a.is_nan();
                a.is_sign_positive(), !a.is_nan();
                a.to_bits(), !a.is_nan();
                $ty::from_bits(a.to_bits() ^ 1) < a, !a.is_nan();
            );

            float!(@table $ty, [$($edge),*], approximations(a, b, c) -> f64, |r| f64::from(r), $precise;
                a.exp();
                a.exp2();
                a.ln();
                a.log2();
                a.sin();
                a.tanh();
                a.ln_1p();
                a.powf(b);
                a.atan2(b);
            );

            float!(@table $ty, [$($edge),*], hardware_forms($a, b, c) -> f64, |r| f64::from(r), $fast;
                $a.fast_div(b) => $a / b, is_moderate($a) && is_moderate(b);
                $a.fast_recip() => $a.recip(), is_moderate($a);
                $a.fast_sqrt() => $a.sqrt(), is_moderate($a);
                $a.fast_rsqrt() => f64::from($a).sqrt().recip(), is_moderate($a);
                $($rows)*
            );
        }
    };
    (@table $ty:ident, [$($edge:expr),*], $name:ident($a:ident, $b:ident, $c:ident) -> $output:ty,
        |$r:ident| $widen:expr, $tolerance:expr; $($rows:tt)*) => {
        table! {
            $name($a, $b, $c: $ty) -> $output, |$r| $widen, $tolerance,
            [$ty::from_bits(0), -$ty::from_bits(0), $ty::from_bits(3), $ty::MIN_POSITIVE, $($edge,)* $ty::MAX,
                $ty::INFINITY, $ty::NEG_INFINITY, $ty::NAN];
            $($rows)*
        }
    };
}

macro_rules! narrow_float {
    ($module:ident, $ty:ident, $edges:tt, $precise:expr, $fast:expr) => {
        float!($module, $ty, $edges, $precise, $fast, |a|
            a.fast_exp() => a.exp(), is_moderate(a);
            a.fast_exp2() => a.exp2(), is_moderate(a);
            a.fast_ln() => a.ln(), is_moderate(a);
            a.fast_log2() => a.log2(), is_moderate(a);
            a.fast_sin() => f64::from(a).sin(), is_moderate(a);
            a.fast_cos() => f64::from(a).cos(), is_moderate(a);
            a.fast_tanh() => f64::from(a).tanh();
        );
    };
}

macro_rules! half_float {
    ($module:ident, $ty:ident) => {
        narrow_float!(
            $module,
            $ty,
            [
                $ty::ONE,
                $ty::PI,
                $ty::from_f32(-0.5),
                $ty::from_f32(2.5),
                $ty::from_f32(-11.7),
                $ty::from_f32(0.4999)
            ],
            Tolerance(1.01 * $ty::EPSILON.to_f64(), 1.01 * $ty::from_bits(1).to_f64()),
            Tolerance(2.0 * $ty::EPSILON.to_f64(), 1e-5)
        );
    };
}

half_float!(on_f16, f16);
half_float!(on_bf16, bf16);
narrow_float!(
    on_f32,
    f32,
    [1.0, -0.5, 2.5, 0.49999997, 8388609.0, -95.3, 1.0000001],
    Tolerance(3.0 * f64::from(f32::EPSILON), 2e-45),
    Tolerance(1e-6, 1e-6)
);
float!(
    on_f64,
    f64,
    [1.0, -0.5, 2.5, 0.49999999999999994, 4503599627370497.0, -720.3, 1.0000000000000002],
    Tolerance(3.0 * f64::EPSILON, 1e-323),
    Tolerance(1e-6, 0.0),
    |a|
);
