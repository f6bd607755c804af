//! The registers that hold what regions carry and yield, and the copies into them.

use super::operands::{one, spread, words};
use super::table::{MASK_AND_NOT, MASK_OR};
use super::{Place, Selector, Thrift};
use crate::graph::{Scalar, Value};
use crate::isa::File;
use crate::machine::{Operand, Regs};
use smallvec::SmallVec;

#[derive(Clone, Copy)]
pub struct Variable {
    pub regs: Regs,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Number,
    Mask,
    /// A mask that lanes write at different times, so that each write keeps the other lanes' bits.
    SharedMask,
}

/// One for each result or parameter; `None` where nothing reads it.
pub type Variables = SmallVec<[Option<Variable>; 4]>;

impl Variable {
    pub fn place(self) -> Place {
        if self.kind == Kind::Number { spread(self.regs) } else { one(self.regs) }
    }
}

impl Selector<'_> {
    /// Makes the home of a parameter or result of a node, which may split the wave.
    pub(super) fn variable(&mut self, value: Value, splits: bool) -> Variable {
        let (ty, is_uniform) = (self.graph.scalar(value), self.uniformity.is_uniform(value));
        let variable = if ty == Scalar::Bool {
            Variable {
                regs: self.fresh_mask(),
                kind: if splits && !is_uniform { Kind::SharedMask } else { Kind::Mask },
            }
        } else {
            let is_scalar = is_uniform && ty.is_integer() && self.thrift != Thrift::ScalarRegisters;
            let file = if is_scalar { File::Scalar } else { File::Vector };
            Variable { regs: self.fresh(file, ty.bytes().div_ceil(4) as u8), kind: Kind::Number }
        };
        self.define(value, variable.place());
        variable
    }

    pub(super) fn result_variable(&mut self, result: Value, splits: bool) -> Option<Variable> {
        let variable = (self.survey.uses[result] > 0).then(|| self.variable(result, splits))?;
        if variable.kind == Kind::SharedMask {
            self.copy(variable.regs, 0.into());
        }
        Some(variable)
    }

    /// Where to copy a value from, into a variable.
    fn source(&self, value: Value, into: Variable) -> Place {
        let is_alike = |other: Variable| other.kind == Kind::Number && other.regs.file == into.regs.file;
        if let Some((_, stand_in)) =
            self.stand_ins.iter().rfind(|&&(held, other)| held == value && is_alike(other))
        {
            return stand_in.place();
        }
        if self.graph.scalar(value) == Scalar::Bool { one(self.plain_mask(value)) } else { self.place(value) }
    }

    fn overwrite(&mut self, variable: Variable, source: Place) {
        match variable.kind {
            Kind::Number => {
                variable.regs.words().zip(words(&source)).for_each(|(dst, &src)| self.copy(dst, src))
            }
            Kind::Mask | Kind::SharedMask => self.copy(variable.regs, source[0]),
        }
    }

    /// The first write to each variable, when no lane has an earlier value to keep.
    pub(super) fn initialise(&mut self, variables: &[Option<Variable>], values: &[Value]) {
        for (variable, &value) in variables.iter().zip(values) {
            if let Some(variable) = *variable {
                self.overwrite(variable, self.source(value, variable));
            }
        }
    }

    /// The variables that do not hold their values yet, each with where its value is.
    pub(super) fn moves(&self, variables: &[Option<Variable>], values: &[Value]) -> Vec<(Variable, Place)> {
        let with_source = |(variable, &value): (&Option<Variable>, &Value)| {
            variable.map(|variable| (variable, self.source(value, variable)))
        };
        variables
            .iter()
            .zip(values)
            .filter_map(with_source)
            .filter(|(variable, source)| variable.place() != *source)
            .collect()
    }

    /// Gives the variables these values in the active lanes, all at once. Only a shared mask changes SCC.
    pub(super) fn update(&mut self, variables: &[Option<Variable>], values: &[Value]) {
        let mut moves = self.moves(variables, values);
        // Variables are few tuples numbered together, so a range finds the sources that may be overwritten.
        let numbers = || moves.iter().map(|(variable, _)| variable.regs.numbers());
        let written = numbers().map(|run| run.start).min().unwrap_or(0)
            ..numbers().map(|run| run.end).max().unwrap_or(0);
        for word in moves.iter_mut().flat_map(|(_, source)| source) {
            if let Some(regs) = word.regs().filter(|regs| written.contains(&regs.first)) {
                let saved = self.fresh(regs.file, regs.count);
                self.copy(saved, *word);
                *word = saved.into();
            }
        }
        for (variable, source) in moves {
            match variable.kind {
                Kind::SharedMask => self.merge_mask(variable.regs, source[0]),
                _ => self.overwrite(variable, source),
            }
        }
    }

    fn merge_mask(&mut self, shared: Regs, bits: Operand) {
        let exec = self.exec().into();
        if bits == self.all_lanes() {
            return self.mask_op_into(MASK_OR, shared, &[shared.into(), exec]);
        }
        self.mask_op_into(MASK_AND_NOT, shared, &[shared.into(), exec]);
        if bits != 0.into() {
            let own = self.active(super::conditions::Mask { bits, negated: false });
            self.mask_op_into(MASK_OR, shared, &[shared.into(), own.into()]);
        }
    }
}
