//! Finds how to rematerialise a tuple: which instructions to repeat, and from which operands.
//!
//! A *recipe* is the tuple's own instructions, and those of any operands that are no longer live where it is needed. Its
//! *leaves* are the operands that stay in registers. A leaf is best one that is live there anyway, and next one that
//! many values share:
//!
//! ```text
//! row = lane + 32              a step: nothing else needs `row`
//! offset = row * pitch         a step; `lane` and `pitch` are leaves
//! ```
//!
//! A recipe gives the same value at every read of the tuple, since each of its steps:
//!
//! - is arithmetic on one lane's operands, and on no hidden state;
//! - dominates those reads, and is in no loop that they are outside of, which lanes may leave at different times;
//! - reads no variable that may be written on the way there;
//! - writes SCC only if that is dead at each read.

use super::uses::Uses;
use crate::ir::Effect;
use crate::isa::{File, Flags, Form, Opcode, Unit};
use crate::mir::{Inst, Op, Regs};
use rustc_hash::FxHashSet;

/// The most instructions in a recipe.
const MAX_STEPS: usize = 12;
/// The most that are looked at in search of one, since a choice that fails is undone.
const MAX_VISITS: u32 = 64;
/// An operand with this many readers is kept live rather than computed again, since it may stand in for many values.
const SHARED: usize = 4;

#[derive(Clone, Default)]
pub struct Recipe {
    /// The positions of its instructions, in ascending order.
    pub steps: Vec<u32>,
    pub leaves: Vec<Regs>,
    /// How many words it keeps live that few other values can share.
    pub extra_words: u32,
}

/// A recipe for the tuple at this index, to be used first at `site`. The tuples in `evicted` are being rematerialised
/// themselves, and so cannot be leaves.
pub fn find(uses: &Uses, tuple: usize, site: u32, evicted: &FxHashSet<usize>) -> Option<Recipe> {
    let own = &uses.tuples[tuple];
    let (file, last_read) = (uses.function.virtuals.tuples[tuple].regs.file, *own.reads.last()?);
    let mut search = Search { uses, evicted, file, site, last_read, visits: 0, recipe: Recipe::default() };
    search.add_steps(tuple, site)?;
    let mut recipe = search.recipe;
    recipe.steps.sort_unstable();

    let steps = || recipe.steps.iter().map(|&position| uses.inst(position));
    let clobbers_scc =
        steps().any(|inst| inst.uses_scc().1) && own.reads.iter().any(|&it| uses.scc_is_live[it as usize]);
    // A lane mask that is computed again is right only for the lanes that are active then, and a copy may pass it on to
    // others.
    let is_passed_on =
        || file == File::Scalar && own.reads.iter().any(|&read| uses.inst(read).op == Op::Copy);
    let lacks_lanes =
        steps().any(|inst| inst.unit().is_vector()) && (own.is_used_by_other_lanes || is_passed_on());
    (!clobbers_scc && !lacks_lanes).then_some(recipe)
}

struct Search<'a> {
    uses: &'a Uses<'a>,
    evicted: &'a FxHashSet<usize>,
    /// Of the tuple that the recipe is for.
    file: File,
    site: u32,
    last_read: u32,
    visits: u32,
    recipe: Recipe,
}

impl Search<'_> {
    /// Adds the instructions that write a tuple, which must all come before `reader`.
    fn add_steps(&mut self, tuple: usize, reader: u32) -> Option<()> {
        let own = &self.uses.tuples[tuple];
        (!own.is_variable && *own.writes.last()? < reader).then_some(())?;
        for &position in &own.writes {
            if !self.recipe.steps.contains(&position) {
                self.visits += 1;
                (self.recipe.steps.len() < MAX_STEPS
                    && self.visits <= MAX_VISITS
                    && self.can_repeat(position))
                .then_some(())?;
                self.recipe.steps.push(position);
                self.uses.inst(position).inputs().try_for_each(|regs| self.add_operand(regs, position))?;
            }
        }
        Some(())
    }

    fn can_repeat(&self, position: u32) -> bool {
        let (inst, layout, virtuals) =
            (self.uses.inst(position), self.uses.layout, &self.uses.function.virtuals);
        let can_rename = |regs: &Regs| {
            let is_own = |tuple: usize| inst.dsts.len() == 1 || self.uses.tuples[tuple].writes.len() == 1;
            virtuals.is_allocated(regs.first) && virtuals.tuple(regs.first).is_some_and(is_own)
        };
        is_pure(inst)
            && inst.dsts.iter().all(can_rename)
            && self.last_read < layout.dominates_until[layout.positions.block_at(position)]
            && layout
                .loops_around(position)
                .next()
                .is_none_or(|it| layout.extent(it).contains(&self.last_read))
    }

    /// Makes an operand of the step at `position` a leaf, or adds its own steps.
    fn add_operand(&mut self, regs: Regs, position: u32) -> Option<()> {
        let (uses, virtuals) = (self.uses, &self.uses.function.virtuals);
        let tuple = virtuals.tuple(regs.first).filter(|_| virtuals.is_allocated(regs.first))?;
        let own = &uses.tuples[tuple];
        let next_write = own.writes.get(own.writes.partition_point(|&write| write <= position));
        let is_overwritten = own.is_variable
            && next_write.is_some_and(|&it| it <= uses.layout.horizon(position, self.last_read));
        let can_stay = !is_overwritten && !self.evicted.contains(&tuple);
        let reads_it = |&&read: &&u32| uses.inst(read).inputs().any(|other| other.overlaps(regs));
        let readers = own.reads.iter().filter(reads_it).take(SHARED).count();

        // A vector value gladly trades its register for one of another file. A scalar does not: it can be parked.
        let is_cheap = readers == SHARED || self.file != File::Scalar && regs.file != self.file;
        if !(can_stay && (is_cheap || uses.is_live_before(regs, self.site))) {
            let (steps, leaves, extra_words) =
                (self.recipe.steps.len(), self.recipe.leaves.len(), self.recipe.extra_words);
            if self.add_steps(tuple, position).is_some() {
                return Some(());
            }
            (can_stay && readers > 1 && regs.file == self.file).then_some(())?;
            self.recipe.steps.truncate(steps);
            self.recipe.leaves.truncate(leaves);
            self.recipe.extra_words = extra_words + u32::from(regs.count);
        }
        self.recipe.leaves.push(regs);
        Some(())
    }
}

/// Whether an instruction's results depend on nothing but its sources, in each lane by itself.
fn is_pure(inst: &Inst) -> bool {
    const HIDDEN: Flags = Flags::READS_SCC
        .union(Flags::READS_VCC)
        .union(Flags::READS_EXEC)
        .union(Flags::WRITES_EXEC)
        .union(Flags::IGNORES_EXEC)
        .union(Flags::READS_M0)
        .union(Flags::WRITES_M0);
    let Op::Isa(opcode) = inst.op else { return inst.op == Op::Copy };
    matches!(inst.unit(), Unit::Salu | Unit::Valu | Unit::Trans)
        && inst.effect == Effect::None
        && matches!(inst.form, None | Some(Form::Sdwa(_)))
        && !opcode.info().flags.intersects(HIDDEN)
        && !inst.keeps_destination()
        && !matches!(opcode, Opcode::VReadfirstlaneB32 | Opcode::VPermlane64B32 | Opcode::SGetpcB64)
}
