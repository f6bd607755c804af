//! Lowers constant expressions, literals, and the constants that Rust's number types have.
//!
//! A constant expression becomes ordinary nodes, which are listed in the graph so that `check` can evaluate them.

use super::types::{scalar_named, ungroup_type, unknown_type};
use super::{Lowerer, Operand, ungroup};
use crate::scope::Binding;
use crate::spans::Extent;
use crate::suggest;
use syn::{Expr, Ident, Lit};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::scalar::constants_of;

pub fn is_size(ty: &syn::Type) -> bool {
    matches!(ungroup_type(ty), syn::Type::Path(path) if path.path.is_ident("usize"))
}

impl Lowerer<'_> {
    /// Lowers code that Rust evaluates at compile time. It cannot use variables, and may not overflow.
    pub(super) fn in_constant<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let (outer, start) = (self.scope.replace_names(self.scope.constants()), self.graph.nodes.next_key());
        let result = lower(self);
        self.scope.replace_names(outer);
        let end = self.graph.nodes.next_key();
        self.graph.declarations.constants.nodes.extend((start < end).then_some(start..end));
        result
    }

    /// The type of a constant. Rust's sizes are `usize`, so one that the host shares may be; here it is a `u32`.
    pub(super) fn constant_type(&mut self, ty: &syn::Type) -> Type {
        if is_size(ty) && self.scope.peek_type("usize").is_none() { Scalar::U32.into() } else { self.ty(ty) }
    }

    /// A `const` item or a generic argument of that type, which was written `usize` if `is_size`.
    pub(super) fn typed_constant(&mut self, expr: &Expr, ty: Type, is_size: bool) -> Binding {
        let first = self.graph.values.next_key();
        let mut operand = self.in_constant(|this| this.operand(expr));
        let integer =
            if let Type::Scalar(scalar) = ty { scalar.is_integer().then_some(scalar) } else { None };
        let fixed = integer.and_then(|ty| self.fixed_as(expr, ty).ok());
        self.ascribe(operand, ty);
        if is_size && integer == Some(Scalar::U32) {
            operand = self.mark_size(operand, first);
        }
        self.constant_types.extend(integer.map(|ty| (operand.value, ty)));
        Binding::Constant(operand.value, fixed)
    }

    /// Records that a `u32` is a `usize` to the host. It is copied if other names may have it too, as they may any input
    /// and any value that is older than `first`.
    pub(super) fn mark_size(&mut self, mut operand: Operand, first: Value) -> Operand {
        let sizes = &self.graph.declarations.constants.sizes;
        let is_input = matches!(self.graph.values[operand.value].definition, Definition::Input(_));
        if (operand.value < first || is_input) && !sizes.contains(&operand.value) {
            operand = self.compute(
                Operation::Assign(Operator::Cast),
                &[operand],
                Scalar::U32.into(),
                operand.location,
            );
        }
        self.graph.declarations.constants.sizes.push(operand.value);
        operand
    }

    /// `pow` and `wrapping_pow` are one operation in the graph, but only the second may overflow in a constant.
    pub(super) fn note_wrapping(&mut self, call: &Expr, result: Value) {
        let name = match call {
            Expr::MethodCall(call) => &call.method,
            Expr::Call(call) if let Expr::Path(callee) = ungroup(&call.func) => {
                &callee.path.segments[callee.path.segments.len() - 1].ident
            }
            _ => return,
        };
        if let (Definition::Result(node), true) =
            (self.graph.values[result].definition, name == "wrapping_pow")
        {
            self.graph.declarations.constants.wrapping.push(node);
        }
    }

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
