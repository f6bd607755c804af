//! Lowers literals, and the constants that Rust's number types have.

use super::Lowerer;
use super::types::{scalar_named, unknown_type};
use crate::spans::Extent;
use crate::suggest;
use half::{bf16, f16};
use syn::{Ident, Lit};
use wavesmith_runtime::graph::*;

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

fn constants_of(scalar: Scalar) -> Vec<(&'static str, u64)> {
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
        _ if scalar.is_small_float() => Vec::new(),
        _ => {
            let (least, most) = scalar.range().into_inner();
            vec![("MIN", least as u64 & scalar.mask()), ("MAX", most as u64)]
        }
    }
}

impl Lowerer<'_> {
    /// `u32::MAX`, `f32::consts::PI` and the like.
    pub(super) fn associated_constant(&mut self, scalar: Scalar, name: &Ident, location: Location) -> Value {
        if scalar.is_integer() && name == "BITS" {
            return self.constant(Scalar::U32, scalar.bits().into(), location);
        }
        let constants = constants_of(scalar);
        match constants.iter().find(|(known, _)| name == known) {
            Some(&(_, bits)) => self.constant(scalar, bits, location),
            None => {
                let help = suggest::nearest(&name.to_string(), constants.iter().map(|&(known, _)| known));
                self.error(name, format!("`{scalar}` has no constant `{name}`{}", help.unwrap_or_default()))
            }
        }
    }

    pub(super) fn literal(&mut self, literal: &Lit, negated: bool, extent: Extent) -> Value {
        let location = self.spans.locate(extent);
        let (digits, suffix, class) = match literal {
            Lit::Int(number) => (number.base10_digits(), number.suffix(), TypeClass::Integer),
            Lit::Float(number) => (number.base10_digits(), number.suffix(), TypeClass::Float),
            Lit::Bool(truth) => return self.constant(Scalar::Bool, truth.value.into(), location),
            Lit::Byte(byte) => return self.constant(Scalar::U8, byte.value().into(), location),
            _ => return self.error(extent, "kernels have no text; a literal is a number or a `bool`"),
        };
        // A literal that came through `macro_rules!` can carry its own sign.
        let (digits, negative) = digits.strip_prefix('-').map_or((digits, negated), |rest| (rest, !negated));
        let (ty, is_float) = match scalar_named(suffix) {
            None if suffix.is_empty() => (Type::Unknown(class), class == TypeClass::Float),
            None => return self.error(extent, unknown_type(suffix)),
            Some(scalar) if scalar.is_float() || scalar.is_integer() && class == TypeClass::Integer => {
                (scalar.into(), scalar.is_float())
            }
            Some(scalar) => return self.error(extent, format!("this literal cannot be a `{scalar}`")),
        };
        let literal = if is_float {
            let text = format!("{}{digits}", if negative { "-" } else { "" });
            let both = text.parse::<f32>().ok().zip(text.parse::<f64>().ok());
            both.map(|(single, double)| Literal::Float { as_f32: single.to_bits(), as_f64: double.to_bits() })
        } else {
            digits.parse().ok().map(|magnitude| Literal::Integer { magnitude, negative })
        };
        match literal {
            Some(literal) => self.graph.add_value(ty, Definition::Literal(literal), location),
            None => self.error(extent, "this literal does not fit in 64 bits"),
        }
    }
}
