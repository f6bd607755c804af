//! Where each value is, and the copies that get it into the register file or tuple that an instruction needs.
//!
//! A value's *place* is the registers or constants that hold its words. A copy that has been made once is
//! reused for the rest of its region, which it dominates, and copies of constants are hoisted out of the
//! innermost loop. Both lengthen live ranges, which `regalloc/pressure` undoes where registers are short.

use super::{Preheader, Selector};
use crate::ir::Value;
use crate::isa::{File, Opcode};
use crate::mir::{Inst, Op, Operand, Regs};
use rustc_hash::FxHashMap;
use std::hash::Hash;

/// Where a value is: its low word and its high word. The second is `Off` for a value of 32 bits or fewer, and
/// for a lane mask, which is all in the first.
pub type ValuePlace = [Operand; 2];

/// A scoped hash table of registers that already hold something. The entries made in a region are dropped at
/// its end.
pub struct Scoped<K> {
    known: FxHashMap<K, Regs>,
    /// The keys, in the order that they were inserted.
    log: Vec<K>,
}

impl<K> Default for Scoped<K> {
    fn default() -> Self {
        Scoped { known: FxHashMap::default(), log: Vec::new() }
    }
}

impl<K: Copy + Eq + Hash> Scoped<K> {
    pub fn get(&self, key: &K) -> Option<&Regs> {
        self.known.get(key)
    }

    pub fn insert(&mut self, key: K, regs: Regs) {
        self.known.insert(key, regs);
        self.log.push(key);
    }

    fn forget_since(&mut self, mark: usize) {
        self.log.drain(mark..).for_each(|key| _ = self.known.remove(&key));
    }
}

/// The place of a value that is a single operand.
pub fn one(operand: impl Into<Operand>) -> ValuePlace {
    [operand.into(), Operand::Off]
}

/// The place of a value that fills these registers.
pub fn spread(regs: Regs) -> ValuePlace {
    if regs.count == 2 { [regs.word(0).into(), regs.word(1).into()] } else { one(regs) }
}

/// The one or two operands of a place.
pub fn words(place: &ValuePlace) -> &[Operand] {
    &place[..if place[1] == Operand::Off { 1 } else { 2 }]
}

/// Whether any word is in a vector register.
pub fn is_vector(place: ValuePlace) -> bool {
    place.iter().any(|word| word.is_vector())
}

impl Selector<'_> {
    /// Where a value is. A constant needs no register.
    pub(super) fn place(&self, value: Value) -> ValuePlace {
        match self.graph.constant(value).map(Operand::Constant) {
            Some(bits) if self.graph.scalar(value).bits() == 64 => [bits.word(0), bits.word(1)],
            Some(bits) => one(bits),
            None => self.places[value],
        }
    }

    /// A value as one operand.
    pub(super) fn operand(&mut self, value: Value) -> Operand {
        self.whole(self.place(value))
    }

    /// A place as one operand. The two words of a 64-bit value are copied into a register pair if need be.
    pub(super) fn whole(&mut self, place: ValuePlace) -> Operand {
        match place {
            [word, Operand::Off] => word,
            [Operand::Constant(low), Operand::Constant(high)] => Operand::Constant(high << 32 | low),
            _ => self.in_file(place, if is_vector(place) { File::Vector } else { File::Scalar }).into(),
        }
    }

    /// Copies word by word. A copy from a vector register to a scalar one reads the first active lane.
    pub(super) fn copy(&mut self, dst: Regs, src: Operand) {
        for (index, dst) in dst.words().enumerate() {
            let op =
                if dst.is_scalar() && src.is_vector() { Opcode::VReadfirstlaneB32.into() } else { Op::Copy };
            self.push(Inst::new(op, &[dst], &[src.word(index)]));
        }
    }

    /// Copies words, with one `Copy` for each run that is consecutive in both a vector source tuple and a
    /// vector destination tuple.
    pub(super) fn copy_in_runs(&mut self, moves: impl Iterator<Item = (Regs, Operand)>) {
        let moves: Vec<(Regs, Operand)> = moves.collect();
        let virtuals = &self.virtuals;
        let follows = |last: Regs, next: Regs| {
            !next.is_scalar()
                && next.first == last.first + 1
                && virtuals.tuple(next.first) == virtuals.tuple(last.first)
        };
        let runs: Vec<_> = moves
            .chunk_by(|last, next| {
                follows(last.0, next.0)
                    && last.1.regs().zip(next.1.regs()).is_some_and(|(last, next)| follows(last, next))
            })
            .collect();
        for run in runs {
            match run[0] {
                (dst, Operand::Regs(src)) if run.len() > 1 => self.push(Inst::new(
                    Op::Copy,
                    &[dst.part(0, run.len())],
                    &[src.part(0, run.len()).into()],
                )),
                (dst, src) => self.copy(dst, src),
            }
        }
    }

    /// Copies the words into a new tuple.
    pub(super) fn gather(&mut self, words: &[Operand], file: File) -> Regs {
        let tuple = self.fresh(file, words.len() as u8);
        tuple.words().zip(words).for_each(|(dst, &src)| self.copy(dst, src));
        tuple
    }

    /// The words in consecutive registers: their own if [`Self::as_tuple`] allows, or else a copy.
    pub(super) fn tuple(&mut self, words: &[Operand], file: File) -> Regs {
        self.as_tuple(words, file).unwrap_or_else(|| self.gather(words, file))
    }

    /// The words' own registers, if they are already a consecutive and suitably aligned part of one tuple in
    /// `file`.
    pub(super) fn as_tuple(&self, words: &[Operand], file: File) -> Option<Regs> {
        let regs = Regs { count: words.len() as u8, ..words[0].regs().filter(|regs| regs.file == file)? };
        if let [_] = words {
            return Some(regs);
        }
        let around = self.virtuals.tuples[self.virtuals.tuple(regs.first)?].regs;
        let fits = regs.numbers().end <= around.numbers().end
            && (regs.first - around.first).is_multiple_of(regs.alignment(self.target));
        (fits && regs.words().map(Operand::from).eq(words.iter().copied())).then_some(regs)
    }

    /// A value in consecutive registers of `file`, reusing an earlier copy where that is allowed. Only a
    /// uniform value may go from vector registers to scalar ones.
    pub(super) fn in_file(&mut self, place: ValuePlace, file: File) -> Regs {
        if let Some(regs) = self.as_tuple(words(&place), file) {
            return regs;
        }
        if self.whole_wave {
            return self.gather(words(&place), file);
        }
        self.copies.get(&(place, file)).copied().unwrap_or_else(|| {
            let gather = |this: &mut Self| this.gather(words(&place), file);
            let is_constant = place.iter().all(|word| word.regs().is_none());
            let regs = if is_constant { self.outside_loop(&[], gather) } else { gather(self) };
            self.copies.insert((place, file), regs);
            regs
        })
    }

    /// A vector register that holds `base + constant`. An earlier sum is reused.
    pub(super) fn displaced(&mut self, base: Option<Operand>, constant: u32) -> Regs {
        let base = match base {
            None => return self.in_file(one(constant), File::Vector),
            Some(base) if constant == 0 => return self.in_file(one(base), File::Vector),
            Some(base) => base,
        };
        self.sums.get(&(base, constant)).copied().unwrap_or_else(|| {
            let sum = self.outside_loop(&[base], |this| {
                let base = this.tuple(&[base], File::Vector);
                this.vector(Opcode::VAddNcU32, &[constant.into(), base.into()])
            });
            self.sums.insert((base, constant), sum);
            sum
        })
    }

    /// Whether there is a loop around the current operation, and the innermost one does not change the operand.
    pub(super) fn is_invariant(&self, operand: Operand) -> bool {
        self.preheader
            .is_some_and(|preheader| operand.regs().is_none_or(|regs| regs.first < preheader.invariant))
    }

    /// Runs `emit`, and puts its instructions in the innermost loop's preheader if all the `inputs` are
    /// loop-invariant. Use it only for copies and address arithmetic, which need not run at any particular
    /// priority.
    pub(super) fn outside_loop<T>(&mut self, inputs: &[Operand], emit: impl FnOnce(&mut Self) -> T) -> T {
        match self.preheader.filter(|_| inputs.iter().all(|&input| self.is_invariant(input))) {
            Some(preheader) => self.in_preheader(preheader, emit),
            None => emit(self),
        }
    }

    /// Runs `emit`, and puts its instructions at the end of a loop's preheader.
    pub(super) fn in_preheader<T>(&mut self, preheader: Preheader, emit: impl FnOnce(&mut Self) -> T) -> T {
        let Preheader { block, origin, .. } = preheader;
        let (inner, marked) =
            (std::mem::replace(&mut self.origin, origin), self.priority.replace(origin.priority));
        self.order.push(block);
        let result = emit(self);
        self.order.pop();
        (self.origin, self.priority) = (inner, marked);
        result
    }

    /// Runs `inside`, and then forgets the copies that it made, since they do not dominate what follows.
    pub(super) fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let marks = (
            self.copies.log.len(),
            self.fragments.log.len(),
            self.sums.log.len(),
            self.lane_address.log.len(),
        );
        // An offset from outside is not used inside, since it would have to stay live throughout a loop.
        let last_offset = self.last_offset.take();
        let result = inside(self);
        self.last_offset = last_offset;
        self.copies.forget_since(marks.0);
        self.fragments.forget_since(marks.1);
        self.sums.forget_since(marks.2);
        self.lane_address.forget_since(marks.3);
        result
    }
}
