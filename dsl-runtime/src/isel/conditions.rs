//! Selects `bool`s, and the selects and branches that use them.
//!
//! The hardware has two kinds of condition: a *lane mask* in scalar registers, with a bit for each lane, and
//! the one-bit SCC. Almost every scalar instruction overwrites SCC, so no value is kept there. Instead every
//! `bool` gets a lane mask, and a comparison of scalars is rematerialised at each use that can take SCC. A
//! negation is likewise folded into each use. The masks that this leaves unused go in dead-code elimination:
//!
//! ```text
//! c = a < b                          s_cmp_lt_u32 %s0, %s1       dead
//!                                    %s2 = s_cselect_b32 -1, 0   dead: the lane mask of c
//! r = if c { x } else { y }    =>    s_cmp_lt_u32 %s0, %s1
//!                                    %s5 = s_cselect_b32 %s3, %s4
//! ```
//!
//! A mask's bits for inactive lanes are undefined, so it is ANDed with EXEC before it is tested as a whole.

use super::places::{one, words};
use super::table::{self, *};
use super::{Selector, ValuePlace};
use crate::ir::{Operator, Value};
use crate::isa::{File, Opcode};
use crate::mir::{Condition, Operand, Regs};

/// A lane mask, with a negation that has yet to be applied.
#[derive(Clone, Copy)]
pub struct Mask {
    pub bits: Operand,
    pub negated: bool,
}

impl std::ops::Not for Mask {
    type Output = Mask;

    fn not(self) -> Mask {
        Mask { negated: !self.negated, ..self }
    }
}

impl Selector<'_> {
    /// How many SGPRs a lane mask takes.
    pub(super) fn mask_width(&self) -> u8 {
        (self.caps.wave_size / 32) as u8
    }

    pub(super) fn fresh_mask(&mut self) -> Regs {
        self.fresh(File::Scalar, self.mask_width())
    }

    pub(super) fn exec(&self) -> Regs {
        Regs::exec(self.target)
    }

    pub(super) fn all_lanes(&self) -> Operand {
        Operand::Constant(u64::MAX >> (64 - self.caps.wave_size))
    }

    pub(super) fn mask_op(&mut self, op: MaskOp, srcs: &[Operand]) -> Regs {
        self.scalar(op[usize::from(self.mask_width()) - 1], srcs)
    }

    pub(super) fn mask_op_into(&mut self, op: MaskOp, dst: Regs, srcs: &[Operand]) {
        self.scalar_into(op[usize::from(self.mask_width()) - 1], &[dst], srcs);
    }

    /// A `bool`'s own lane mask, with no negation folded.
    pub(super) fn plain_mask(&self, value: Value) -> Operand {
        match self.graph.constant(value) {
            Some(0) => 0.into(),
            Some(_) => self.all_lanes(),
            None => self.places[value][0],
        }
    }

    /// A `bool`'s lane mask, looking through negations so that the user can fold them.
    pub(super) fn mask(&self, value: Value) -> Mask {
        match self.graph.expression(value) {
            Some((Operator::Not, &[inner])) => !self.mask(inner),
            _ => Mask { bits: self.plain_mask(value), negated: false },
        }
    }

    /// Emits `dst = lanes & mask`, which sets SCC if the result is not zero.
    pub(super) fn restrict(&mut self, dst: Regs, lanes: Operand, mask: Mask) {
        self.mask_op_into(if mask.negated { MASK_AND_NOT } else { MASK_AND }, dst, &[lanes, mask.bits]);
    }

    /// The active lanes that are in the mask. SCC is set if there are any.
    pub(super) fn active(&mut self, mask: Mask) -> Regs {
        let lanes = self.fresh_mask();
        self.restrict(lanes, self.exec().into(), mask);
        lanes
    }

    /// A mask of all lanes if SCC equals `set`, and of none otherwise.
    pub(super) fn mask_of_scc(&mut self, set: bool) -> Regs {
        let (all, none) = (self.all_lanes(), 0.into());
        self.mask_op(MASK_SELECT, &if set { [all, none] } else { [none, all] })
    }

    /// Selects an operation whose result is a `bool`, and returns its lane mask.
    pub(super) fn boolean(&mut self, operator: Operator, result: Value, operands: &[Value]) -> Regs {
        match (operator, operands) {
            (Operator::Compare(_), _) if self.compare_scalars(result).is_some() => self.mask_of_scc(true),
            (Operator::Compare(comparison), &[a, b]) => {
                let swaps = self.place(a)[0].is_vector() && !self.place(b)[0].is_vector();
                let (comparison, values) =
                    if swaps { (comparison.swapped(), [b, a]) } else { (comparison, [a, b]) };
                let opcode = table::vector_comparison(comparison, self.graph.scalar(a));
                let (srcs, modifiers) = self.signed_sources(opcode, &values);
                self.vector_with(opcode, &srcs, modifiers)[0]
            }
            (Operator::Not, &[a]) => self.mask_op(MASK_NOT, &[self.plain_mask(a)]),
            (Operator::Xor, &[a, b]) => self.mask_op(MASK_XOR, &[self.plain_mask(a), self.plain_mask(b)]),
            (Operator::And | Operator::Or, &[a, b]) => {
                let (first, second) =
                    if self.mask(a).negated { (b, self.mask(a)) } else { (a, self.mask(b)) };
                let ops =
                    if operator == Operator::And { [MASK_AND, MASK_AND_NOT] } else { [MASK_OR, MASK_OR_NOT] };
                self.mask_op(ops[usize::from(second.negated)], &[self.plain_mask(first), second.bits])
            }
            _ => unreachable!("legalising leaves no {operator:?} that gives a bool"),
        }
    }

    /// Sets SCC to a `bool`, if it is a comparison that the scalar unit can make. Otherwise emits nothing and
    /// returns `None`.
    fn compare_scalars(&mut self, value: Value) -> Option<()> {
        let (Operator::Compare(comparison), &[a, b]) = self.graph.expression(value)? else { return None };
        let opcode = table::scalar_comparison(comparison, self.graph.scalar(a))?;
        self.are_scalar(&[self.place(a), self.place(b)]).then(|| {
            let srcs = [self.operand(a), self.operand(b)];
            self.scalar_into(opcode, &[], &srcs);
        })
    }

    /// Tests a uniform `bool`, and returns the condition under which it is true.
    pub(super) fn test(&mut self, value: Value) -> Condition {
        if self.compare_scalars(value).is_none() {
            self.active(self.mask(value));
        }
        Condition::Scc(true)
    }

    /// Selects `if condition { yes } else { no }` on values, on the scalar unit if it can.
    pub(super) fn select(&mut self, condition: Value, yes: ValuePlace, no: ValuePlace) -> ValuePlace {
        if !(self.uniformity.is_uniform(condition) && self.are_scalar(&[yes, no])) {
            let mask = self.mask(condition);
            let (yes, no) = if mask.negated { (no, yes) } else { (yes, no) };
            return self.select_lanes(mask.bits, yes, no);
        }
        self.test(condition);
        Self::word_by_word(yes, no, |yes, no| self.scalar(Opcode::SCselectB32, &[yes, no]))
    }

    /// Takes `yes` in the lanes of `mask`, and `no` in the others.
    pub(super) fn select_lanes(&mut self, mask: Operand, yes: ValuePlace, no: ValuePlace) -> ValuePlace {
        Self::word_by_word(yes, no, |yes, no| self.vector(Opcode::VCndmaskB32, &[no, yes, mask]))
    }

    fn word_by_word(
        yes: ValuePlace,
        no: ValuePlace,
        mut choose: impl FnMut(Operand, Operand) -> Regs,
    ) -> ValuePlace {
        let mut place = one(Operand::Off);
        for (index, (&yes, &no)) in words(&yes).iter().zip(&no).enumerate() {
            let is_same_constant = yes == no && yes.regs().is_none();
            place[index] = if is_same_constant { yes } else { choose(yes, no).into() };
        }
        place
    }
}
