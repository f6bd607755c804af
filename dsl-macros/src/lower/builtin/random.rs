//! Lowers `Prng` and stochastic rounding.

use crate::lower::place::{Mutability, Place};
use crate::lower::{Lowered, Lowerer};
use crate::suggest;
use crate::syntax::Generic;
use syn::{Expr, Ident};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::Shape;

pub const NEXT: &str = "next";
/// Each constructor, and whether it gives each work-item a generator of its own.
pub const CONSTRUCTORS: [(&str, bool); 2] = [("seed", false), ("seed_per_item", true)];

impl Lowerer<'_> {
    pub(super) fn seed(&mut self, name: &Ident, arguments: &[&Expr]) -> Lowered {
        let Some((_, per_item)) = CONSTRUCTORS.into_iter().find(|row| name == row.0) else {
            let message = suggest::unknown("constructor", &name.to_string(), &CONSTRUCTORS.map(|row| row.0));
            return Err(self.error(name, message));
        };
        self.check_arity(name, arguments.len(), 1)?;
        let (seed, location) = (self.operand(arguments[0]), self.locate(name));
        self.refuse_tiles(&[seed], &format!("`Prng::{name}`"))?;
        let ty = self.terms().add(Shape::Prng);
        Ok(Some(self.compute_as(Operation::SeedPrng { per_item }, &[seed], ty, location).value))
    }

    /// `generator.next()`.
    pub(super) fn next_number(
        &mut self,
        generator: &Place,
        generic: Generic,
        arguments: &[&Expr],
    ) -> Lowered {
        self.check_arity(generic.name, arguments.len(), 0)?;
        let (before, location) = (self.load(generator), self.locate(generic.name));
        let after = self.assign(Operator::Advance, &[before], location);
        if generator.mutability != Mutability::Temporary {
            self.store(generator, after);
        }
        Ok(Some(self.assign(Operator::Draw, &[after], location).value))
    }

    /// `to::from_f32_stochastic(x, random)`.
    pub(super) fn round_stochastically(&mut self, to: Scalar, name: &Ident, arguments: &[&Expr]) -> Lowered {
        if !(to.is_float() || to.is_small_float()) || to.bits() > 16 || to == Scalar::E8M0 {
            let message = format!(
                "cannot round stochastically to `{to}`; the types are `f16`, `bf16` and the signed small floats"
            );
            return Err(self.error(name, message));
        }
        self.check_arity(name, arguments.len(), 2)?;
        let (value, location) = (self.operand(arguments[0]), self.locate(name));
        self.expect_element(value, Scalar::F32);
        let operands = [value, self.operand(arguments[1])];
        Ok(Some(
            self.compute_as(Operation::Assign(Operator::RoundStochastic), &operands, to.into(), location)
                .value,
        ))
    }
}
