//! Carries out a round's evictions.
//!
//! It walks the function in the order of its layout, and tracks up to which position each evicted word is in a register.
//! A cut ends that. A read after it brings the value back, which then serves the reads that it dominates.
//!
//! A rematerialised value gets a new name each time, so that a later round can evict it again. A parked one keeps its
//! name, and is stored after every write. That works for a variable too, and for a word in the middle of a tuple.

use super::choose::{Eviction, refuge};
use super::uses::Layout;
use crate::ir::{Location, Origin};
use crate::isa::File;
use crate::mir::{Class, Function, Inst, Op, Operand, Regs, Virtuals};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// What lasts from one round to the next.
#[derive(Default)]
pub struct History {
    /// Where each word that has been parked is kept.
    slots: FxHashMap<u32, Regs>,
    /// The loops that instructions have been added to.
    pub slowed_loops: BTreeSet<Location>,
}

impl History {
    /// Forgets the slots that are lanes, which are about to be packed. Returns whether there were any.
    pub fn forget_lanes(&mut self, function: &Function) -> bool {
        let before = self.slots.len();
        self.slots.retain(|_, slot| function.virtuals.class(slot.first) != Class::Lane);
        self.slots.len() < before
    }
}

/// The state of a word that is evicted somewhere.
#[derive(Clone, Copy)]
struct Word {
    /// Its index among the evictions.
    eviction: usize,
    /// It is in a register, under this name, up to this position.
    name: u32,
    until: u32,
}

struct Rewriter<'a> {
    evictions: &'a [Eviction],
    virtuals: &'a mut Virtuals,
    slots: &'a FxHashMap<u32, Regs>,
    words: FxHashMap<u32, Word>,
    position: u32,
    /// The end of what the current block dominates.
    dominated: u32,
    /// The current block's new instructions.
    insts: Vec<Inst>,
}

pub fn apply(function: &mut Function, layout: &Layout, evictions: Vec<Eviction>, history: &mut History) {
    let loop_locations: FxHashMap<_, _> = layout
        .loops
        .iter()
        .map(|it| (it.header, function.blocks[it.preheader()].end_origin.location))
        .collect();
    let Function { blocks, virtuals, .. } = function;
    // Each event is a position, whether the value comes back there or is cut, and the index of its eviction.
    let (mut words, mut events) = (FxHashMap::default(), Vec::new());
    for (index, eviction) in evictions.iter().enumerate() {
        for word in eviction.regs.numbers() {
            words.insert(word, Word { eviction: index, name: word, until: u32::MAX });
            if eviction.recipe.is_none() {
                let slot =
                    *history.slots.entry(word).or_insert_with(|| virtuals.add(refuge(eviction.regs.file), 1));
                virtuals.inherit_value(slot.first, word);
            }
        }
        events.extend(eviction.cuts.iter().map(|&position| (position, false, index)));
        events.extend(eviction.returns.iter().map(|&position| (position, true, index)));
    }
    events.sort_unstable();

    let mut events = events.into_iter().peekable();
    let (evictions, slots) = (&evictions[..], &history.slots);
    let mut rewriter =
        Rewriter { evictions, virtuals, slots, words, position: 0, dominated: 0, insts: Vec::new() };
    for (block, data) in blocks {
        rewriter.dominated = layout.dominates_until[block];
        let length = data.insts.len();
        for inst in data.insts.drain(..).map(Some).chain([None]) {
            while let Some((_, returns, index)) = events.next_if(|event| event.0 == rewriter.position) {
                match returns {
                    true => _ = rewriter.bring_back(evictions[index].regs, data.end_origin),
                    false => rewriter.update(evictions[index].regs, |_, word| word.until = 0),
                }
            }
            inst.into_iter().for_each(|inst| rewriter.instruction(inst));
            rewriter.position += 1;
        }
        data.insts = std::mem::take(&mut rewriter.insts);
        if data.insts.len() > length && data.insts.iter().any(|inst| !inst.origin.cold) {
            let hot = layout.loops.around(block).find(|it| !it.is_cold);
            history.slowed_loops.extend(hot.map(|it| loop_locations[&it.header]));
        }
    }
}

impl Rewriter<'_> {
    /// Changes the state of those of these words that are evicted somewhere.
    fn update(&mut self, regs: Regs, mut change: impl FnMut(u32, &mut Word)) {
        for number in regs.numbers() {
            self.words.get_mut(&number).into_iter().for_each(|word| change(number, word));
        }
    }

    /// The slot of a word that this round parks.
    fn slot(&self, word: Regs) -> Option<Regs> {
        let is_parked = self.evictions[self.words.get(&word.first)?.eviction].recipe.is_none();
        self.slots.get(&word.first).copied().filter(|_| is_parked)
    }

    fn instruction(&mut self, mut inst: Inst) {
        // An earlier round may have parked the same word. Its stores are made anew, and its loads need none.
        let moved = match (inst.op, &inst.dsts[..], &inst.srcs[..]) {
            (Op::Copy | Op::WriteLane | Op::ReadLane, &[dst], &[Operand::Regs(src)]) => Some((dst, src)),
            _ => None,
        };
        if moved.is_some_and(|(dst, src)| self.slot(src) == Some(dst)) {
            return;
        }
        let is_load = moved.is_some_and(|(dst, src)| self.slot(dst) == Some(src));

        let (origin, tied) =
            (inst.origin, inst.inputs().count() - inst.srcs.iter().flat_map(|it| it.regs()).count());
        for src in &mut inst.srcs {
            if let Operand::Regs(regs) = src {
                *regs = self.bring_back(*regs, origin);
            }
        }
        let dsts = inst.dsts.clone();
        dsts[..tied].iter().for_each(|&regs| _ = self.bring_back(regs, origin));
        self.insts.push(inst);
        for word in dsts.into_iter().flat_map(Regs::words) {
            let (slot, dominated) = (self.slot(word), self.dominated);
            // A tuple that is rematerialised is written once, and that write dominates all its reads.
            let until = if slot.is_some() { dominated } else { u32::MAX };
            self.update(word, |name, state| (state.name, state.until) = (name, state.until.max(until)));
            if let Some(slot) = slot.filter(|_| !is_load) {
                let op = if word.file == File::Scalar { Op::WriteLane } else { Op::Copy };
                self.emit(Inst::new(op, &[slot], &[word.into()]), origin, "parked, to save registers");
            }
        }
    }

    /// Adds an instruction beside one that has this origin, and so at whatever priority that has.
    fn emit(&mut self, inst: Inst, beside: Origin, why: &'static str) {
        self.insts.push(Inst { origin: Origin { floats: true, ..beside }, ..inst.with_comment(why) });
    }

    /// Makes sure that an operand is in registers, and gives its present name.
    fn bring_back(&mut self, regs: Regs, origin: Origin) -> Regs {
        for word in regs.words() {
            let Some(state) = self.words.get(&word.first).filter(|it| it.until <= self.position) else {
                continue;
            };
            let (eviction, until) = (&self.evictions[state.eviction], self.dominated);
            if let Some(recipe) = &eviction.recipe {
                let first = self.rematerialise(eviction.regs, recipe, origin).first;
                self.update(eviction.regs, |it, state| {
                    (state.name, state.until) = (first + it - eviction.regs.first, until)
                });
            } else {
                let op = if word.file == File::Scalar { Op::ReadLane } else { Op::Copy };
                self.emit(Inst::new(op, &[word], &[self.slots[&word.first].into()]), origin, "it was parked");
                self.update(word, |_, state| state.until = until);
            }
        }
        Regs { first: self.words.get(&regs.first).map_or(regs.first, |state| state.name), ..regs }
    }

    /// Repeats a recipe with new registers for its results, and gives those of `tuple`.
    fn rematerialise(&mut self, tuple: Regs, recipe: &[Inst], origin: Origin) -> Regs {
        // Each tuple that the steps write, and its replacement.
        let mut renamed: Vec<(Regs, Regs)> = Vec::new();
        let lookup = |renamed: &[(Regs, Regs)], regs: Regs| {
            let &(old, new) = renamed.iter().find(|(old, _)| old.overlaps(regs))?;
            Some(Regs { first: new.first + regs.first - old.first, ..regs })
        };
        for mut step in recipe.iter().cloned() {
            for src in &mut step.srcs {
                if let Operand::Regs(regs) = src {
                    *regs = lookup(&renamed, *regs).unwrap_or_else(|| self.bring_back(*regs, origin));
                }
            }
            for dst in &mut step.dsts {
                if lookup(&renamed, *dst).is_none() {
                    let index = self.virtuals.tuple(dst.first).expect("a step writes virtual registers");
                    renamed.push((self.virtuals.tuples[index].regs, self.virtuals.add_like(index)));
                }
                *dst = lookup(&renamed, *dst).expect("it has a replacement");
            }
            let location = step.origin.location;
            self.emit(step, Origin { location, ..origin }, "computed here, to save registers");
        }
        lookup(&renamed, tuple).expect("its recipe writes it")
    }
}
