//! Translation out of SSA: gives each parameter and result of a region a *variable*, written by copies.
//!
//! The graph's block parameters (phis) have no counterpart in the machine IR. Each gets virtual registers of
//! its own, and every way in copies its value there. The allocator later coalesces most of those copies. The
//! copies on one edge are a *parallel copy*, so a source that is also a destination is first saved in a
//! temporary:
//!
//! ```text
//! next iteration with (a, b) = (b, a)    =>    t1 = b;  t2 = a
//!                                              a = t1;  b = t2
//! ```
//!
//! A vector copy writes only the active lanes, so lanes that arrive at different times do not disturb each
//! other. A lane mask is in a scalar register, which is written whole. So a `bool` that lanes write at
//! different times is merged in: `mask = (mask & !EXEC) | (new & EXEC)`.

use super::places::{one, spread, words};
use super::table::{MASK_AND_NOT, MASK_OR};
use super::usage::TupleSlot;
use super::{Selector, ValuePlace};
use crate::ir::{Definition, Scalar, Value};
use crate::isa::File;
use crate::mir::{Operand, Regs};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The registers that hold a parameter or result.
#[derive(Clone, Copy)]
pub struct Variable {
    pub regs: Regs,
    pub kind: VariableKind,
    /// Whether its node reads it, as a loop does its parameters. If not, a lane that stays in the node does not care
    /// what it holds.
    pub is_read_inside: bool,
    /// Its position in a tuple that it shares with other variables, if it does.
    slot: Option<TupleSlot>,
}

/// The tuples that one node's variables share, by their first value and length. Each has its registers, and a
/// bit for each word that a variable has taken.
pub type Tuples = FxHashMap<(Value, u8), (Regs, u64)>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum VariableKind {
    Number,
    /// A lane mask that is written whole.
    Mask,
    /// A lane mask that lanes write at different times, so each write must keep the other lanes' bits.
    SharedMask,
}

/// A variable for each result or parameter of a node, or `None` where nothing reads it.
pub type Variables = SmallVec<[Option<Variable>; 4]>;

/// A value and the shape of a variable that holds it: the register file and, in a shared tuple, the word and
/// the tuple's length. A copy between variables of the same role is likely to coalesce.
pub type Role = (Value, File, Option<(u8, u8)>);

impl Variable {
    pub fn role(self, value: Value) -> Role {
        (value, self.regs.file, self.slot.map(|slot| (slot.word, slot.words)))
    }

    pub fn place(self) -> ValuePlace {
        if self.kind == VariableKind::Number { spread(self.regs) } else { one(self.regs) }
    }
}

impl Selector<'_> {
    /// Makes the variable for a parameter or result. `splits` says whether lanes may diverge in its node.
    /// Variables that take the results of one instruction share one of the node's `tuples`.
    pub(super) fn variable(&mut self, value: Value, splits: bool, tuples: &mut Tuples) -> Variable {
        let (ty, is_uniform) = (self.graph.scalar(value), self.uniformity.is_uniform(value));
        let is_read_inside = matches!(self.graph.values[value].definition, Definition::Parameter(_))
            && self.usage.uses[value] > 0;
        let variable = if ty == Scalar::Bool {
            let kind = if splits && !is_uniform { VariableKind::SharedMask } else { VariableKind::Mask };
            Variable { regs: self.fresh_mask(), kind, is_read_inside, slot: None }
        } else {
            let is_scalar = is_uniform && ty.is_integer();
            let (file, width) = (if is_scalar { File::Scalar } else { File::Vector }, ty.bytes().div_ceil(4));
            let mut slot = self.usage.slots[value].filter(|_| !is_scalar);
            let in_tuple = slot.and_then(|TupleSlot { first, word, words }| {
                let (tuple, taken) =
                    tuples.entry((first, words)).or_insert_with(|| (self.fresh(file, words), 0));
                let is_free = *taken >> word & 1 == 0;
                *taken |= 1 << word;
                is_free.then(|| tuple.part(word.into(), width as usize))
            });
            slot = slot.filter(|_| in_tuple.is_some());
            Variable {
                regs: in_tuple.unwrap_or_else(|| self.fresh(file, width as u8)),
                kind: VariableKind::Number,
                is_read_inside,
                slot,
            }
        };
        self.define(value, variable.place());
        variable
    }

    /// Makes the variable for a result, unless nothing reads it.
    pub(super) fn result_variable(
        &mut self,
        result: Value,
        splits: bool,
        tuples: &mut Tuples,
    ) -> Option<Variable> {
        let variable = (self.usage.uses[result] > 0).then(|| self.variable(result, splits, tuples))?;
        if variable.kind == VariableKind::SharedMask {
            self.copy(variable.regs, 0.into());
        }
        Some(variable)
    }

    /// Where to copy `value` from, for the variable `into`. `later` is how many of the variables after it
    /// take the same value in the same role.
    fn source(&self, value: Value, into: Variable, later: usize) -> ValuePlace {
        // Many accumulators start from the same zero. Each should be copied from its own stand-in, of the
        // innermost arm, so that the copy can coalesce.
        if into.kind == VariableKind::Number
            && let Some(holders) = self.stand_ins.get(&into.role(value))
            && let Some(stand_in) = holders.iter().nth_back(later).or(holders.last())
        {
            return stand_in.place();
        }
        if self.graph.scalar(value) == Scalar::Bool {
            return one(self.plain_mask(value));
        }
        // If the halves of a 64-bit value have been gathered, copying those instead would keep both pairs alive.
        let place = self.place(value);
        let pair =
            self.copies.get(&(place, into.regs.file)).filter(|_| place.iter().all(|word| word.is_vector()));
        pair.map_or(place, |&pair| spread(pair))
    }

    /// Emits the copies one after another, so no destination may be the source of another.
    fn overwrite(&mut self, moves: Vec<(Variable, ValuePlace)>) {
        let mut in_tuple = Vec::new();
        for (variable, source) in moves {
            let pairs = variable.regs.words().zip(words(&source).iter().copied());
            match variable.kind {
                VariableKind::Number if variable.slot.is_some() => in_tuple.extend(pairs),
                VariableKind::Number => pairs.for_each(|(dst, src)| self.copy(dst, src)),
                VariableKind::Mask | VariableKind::SharedMask => self.copy(variable.regs, source[0]),
            }
        }
        in_tuple.sort_by_key(|(dst, _)| dst.first);
        self.copy_in_runs(in_tuple.into_iter());
    }

    /// Writes each variable for the first time, when no lane has an earlier value to keep.
    pub(super) fn initialise(&mut self, variables: &[Option<Variable>], values: &[Value]) {
        self.overwrite(self.moves(variables, values));
    }

    /// The copies that are needed: each variable that does not hold its value yet, with where that value is.
    pub(super) fn moves(
        &self,
        variables: &[Option<Variable>],
        values: &[Value],
    ) -> Vec<(Variable, ValuePlace)> {
        let mut takers = FxHashMap::<Role, usize>::default();
        let with_source = |(variable, &value): (&Option<Variable>, &Value)| {
            let variable = (*variable)?;
            let later = *takers.entry(variable.role(value)).and_modify(|count| *count += 1).or_default();
            Some((variable, self.source(value, variable, later)))
        };
        let moves = variables.iter().zip(values).rev().filter_map(with_source);
        let mut moves: Vec<_> = moves.filter(|(variable, source)| variable.place() != *source).collect();
        moves.reverse();
        moves
    }

    /// Gives the variables these values in the active lanes, as a parallel copy. SCC is preserved unless one
    /// of them is a shared mask.
    pub(super) fn update(&mut self, variables: &[Option<Variable>], values: &[Value]) {
        let mut moves = self.moves(variables, values);
        // A node's variables are numbered together, so one range of numbers finds every source that may be
        // overwritten.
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
        for (variable, source) in moves
            .extract_if(.., |(variable, _)| variable.kind == VariableKind::SharedMask)
            .collect::<Vec<_>>()
        {
            self.merge_mask(variable.regs, source[0]);
        }
        self.overwrite(moves);
    }

    /// Sets the active lanes' bits of `shared` from `bits`, and keeps the other lanes' bits.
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
