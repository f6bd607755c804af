//! Turns literals into constants of the types that inference gave them, in place, and reports those that do not
//! fit.

use crate::ir::{Definition, Diagnostic, Literal, Scalar, Type, ValueData};
use half::{bf16, f16};

pub fn make_constant(data: &mut ValueData) -> Result<(), Diagnostic> {
    if let (Definition::Literal(literal), &Type::Scalar(scalar)) = (data.definition, &data.ty) {
        let bits = bits(literal, scalar).map_err(|message| Diagnostic::new(data.location, message))?;
        data.definition = Definition::Constant(bits);
    }
    Ok(())
}

fn bits(literal: Literal, scalar: Scalar) -> Result<u64, String> {
    match literal {
        Literal::Integer { negative: true, .. } if scalar.is_unsigned() => {
            Err(format!("a `{scalar}` cannot be negative; all ones is `{scalar}::MAX`"))
        }
        Literal::Integer { magnitude, negative } => {
            let number = if negative { -i128::from(magnitude) } else { i128::from(magnitude) };
            if scalar.range().contains(&number) {
                Ok(number as u64 & scalar.mask())
            } else {
                Err(format!("literal out of range for `{scalar}`, whose range is `{:?}`", scalar.range()))
            }
        }
        Literal::Float { as_f32, as_f64 } => {
            let single = f32::from_bits(as_f32);
            let double = f64::from_bits(as_f64);
            let bits = if scalar == Scalar::F32 { as_f32.into() } else { float_bits(scalar, double) };
            let infinity = float_bits(scalar, f64::INFINITY.copysign(single.into()));
            if bits == infinity { Err(format!("literal out of range for `{scalar}`")) } else { Ok(bits) }
        }
    }
}

/// The nearest value of a float type, rounded once.
pub fn float_bits(scalar: Scalar, number: f64) -> u64 {
    // Round to odd in `f32` first. Its sticky last bit makes the second rounding, to 16 bits, correct.
    let nearest = number as f32;
    let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > number.abs());
    let odd = f32::from_bits(toward_zero | u32::from(f64::from(nearest) != number));
    match scalar {
        Scalar::F16 => f16::from_f32(odd).to_bits().into(),
        Scalar::Bf16 => bf16::from_f32(odd).to_bits().into(),
        Scalar::F32 => nearest.to_bits().into(),
        _ => number.to_bits(),
    }
}
