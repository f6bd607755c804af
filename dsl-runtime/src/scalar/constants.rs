//! The named constants of the number types: takes a type, and gives each constant's name and bits.

use super::Scalar;
use super::small_float::{self, Constant};
use half::{bf16, f16};

/// Rows of a name and its bits, for the constants of a type or module.
macro_rules! floats {
    ($home:tt: $($name:ident)*) => {
        [$((stringify!($name), u64::from(floats!(@ $home $name).to_bits()))),*]
    };
    (@ ($($home:ident)::*) $name:ident) => { $($home::)* $name };
}

/// Every constant of a float type, given where its limits and where its mathematical constants live.
macro_rules! float_constants {
    ($limits:tt, $maths:tt) => {
        floats!($limits: MIN MAX MIN_POSITIVE EPSILON INFINITY NEG_INFINITY NAN).into_iter().chain(floats!(
            $maths: E PI SQRT_2 LN_2 LN_10 LOG2_E LOG2_10 LOG10_E LOG10_2 FRAC_1_PI FRAC_2_PI FRAC_1_SQRT_2
            FRAC_2_SQRT_PI FRAC_PI_2 FRAC_PI_3 FRAC_PI_4 FRAC_PI_6 FRAC_PI_8
        ))
    };
}

/// The constants that have the type itself, so an integer's `BITS` is not among them.
pub fn constants_of(scalar: Scalar) -> Vec<(&'static str, u64)> {
    use std::{f32::consts as single, f64::consts as double};
    match scalar {
        Scalar::F16 => {
            float_constants!((f16), (f16)).chain(floats!((f16): ZERO NEG_ZERO ONE NEG_ONE)).collect()
        }
        Scalar::Bf16 => {
            float_constants!((bf16), (bf16)).chain(floats!((bf16): ZERO NEG_ZERO ONE NEG_ONE)).collect()
        }
        Scalar::F32 => float_constants!((f32), (single)).chain(floats!((single): TAU)).collect(),
        Scalar::F64 => {
            let tau = [("TAU", double::TAU.to_bits())];
            float_constants!((f64), (double)).chain(tau).collect()
        }
        _ if scalar.is_small_float() => {
            let row = |(name, constant)| Some((name, small_float::constant(scalar, constant)?.into()));
            Constant::NAMES.into_iter().filter_map(row).collect()
        }
        _ => {
            let (least, most) = scalar.range().into_inner();
            vec![("MIN", least as u64 & scalar.mask()), ("MAX", most as u64)]
        }
    }
}
