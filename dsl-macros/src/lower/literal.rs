//! Lowers literals, and the constants that Rust's number types have.

use super::types::{Other, primitive_named, unknown_type};
use super::{Lowerer, Operand};
use syn::{Ident, Lit};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::scalar::constants_of;
use wavesmith_runtime::typeck::{Shape, Term};

impl Lowerer<'_> {
    /// `u32::MAX`, `f32::consts::PI` and the like.
    pub(super) fn number_constant(
        &mut self,
        owner: Term,
        name: &Ident,
        location: Location,
    ) -> Option<Operand> {
        let Shape::Scalar(scalar) = self.shape(owner) else { return None };
        if scalar.is_integer() && name == "BITS" {
            return Some(self.number(scalar.bits(), location));
        }
        let (_, bits) = constants_of(scalar).into_iter().find(|(known, _)| name == known)?;
        Some(self.constant(owner, bits, location))
    }

    pub(super) fn literal(&mut self, literal: &Lit, negated: bool, location: Location) -> Operand {
        let refuse =
            |this: &mut Self, message: String| Operand { value: this.error_at(location, message), location };
        let (digits, suffix, class) = match literal {
            Lit::Int(number) => (number.base10_digits(), number.suffix(), TypeClass::Integer),
            Lit::Float(number) => (number.base10_digits(), number.suffix(), TypeClass::Float),
            Lit::Bool(truth) => return self.constant(Scalar::Bool, truth.value.into(), location),
            Lit::Byte(byte) => return self.constant(Scalar::U8, byte.value().into(), location),
            Lit::Str(text) => return self.opaque_value(Other::Text(text.value().into()), "&str", location),
            _ => return refuse(self, unknown_type("str")),
        };
        // A literal that came through `macro_rules!` can carry its own sign.
        let (digits, negative) = digits.strip_prefix('-').map_or((digits, negated), |rest| (rest, !negated));
        let (ty, is_float) = match primitive_named(suffix).map(|ty| (ty, self.shape(ty))) {
            None if suffix.is_empty() => (self.terms().add(Shape::Unknown(class)), class == TypeClass::Float),
            None => return refuse(self, unknown_type(suffix)),
            Some((ty, Shape::Scalar(scalar)))
                if scalar.is_float() || scalar.is_integer() && class == TypeClass::Integer =>
            {
                (ty, scalar.is_float())
            }
            Some(_) => return refuse(self, format!("this literal cannot be a `{suffix}`")),
        };
        let literal = if is_float {
            let text = format!("{}{digits}", if negative { "-" } else { "" });
            let both = text.parse::<f32>().ok().zip(text.parse::<f64>().ok());
            both.map(|(single, double)| Literal::Float { as_f32: single.to_bits(), as_f64: double.to_bits() })
        } else {
            digits.parse().ok().map(|magnitude| Literal::Integer { magnitude, negative })
        };
        let value = match literal {
            // Its type is not inferred there, so it could not be checked.
            Some(_) if self.region.is_none() => self.mistake(),
            Some(literal) => self.add_value(ty, Definition::Literal(literal), location),
            None => self.error_at(location, "this literal does not fit in 64 bits"),
        };
        Operand { value, location }
    }
}
