//! Checks the passes that come before assignment: coalescing, register classes and the pressure pass.
//!
//! Takes a function as it was before those passes, and as it is after them. They rename words, add copies and repeat
//! arithmetic, but keep the blocks and the instructions that have side effects. So the two versions are equivalent if
//! each of those instructions, and each branch, reads the same values in both.
//!
//! The method is global value numbering, of both versions at once. A result's value is a hash of its instruction and of
//! the values that it reads, and a copy passes its value on:
//!
//! ```text
//! before             after                value
//! a = b + 64                              +(b, 64)
//!                    slot = copy b        b
//!                    a' = slot + 64       +(b, 64)
//! store a            store a'             the same in both
//! ```
//!
//! Where paths join, a value is a hash of those that arrive. In a loop, each word is first assumed to keep the value
//! that it enters with, and words that enter with the same value to stay equal. Whatever the back edge disproves is
//! given up, and the function is numbered again, until nothing more is.

use crate::inline_vec::InlineVec;
use crate::ir::Effect;
use crate::mir::liveness::Liveness;
use crate::mir::{Block, Function, Inst, Op, Operand, Regs};
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHasher};
use std::hash::{Hash, Hasher};

/// A function's instructions at one stage.
pub struct Version {
    insts: SecondaryMap<Block, Vec<Inst>>,
    liveness: Liveness,
}

impl Version {
    pub fn of(function: &Function) -> Version {
        let insts = function.blocks.iter().map(|(block, data)| (block, data.insts.clone())).collect();
        Version { insts, liveness: Liveness::of(function) }
    }
}

type Value = u64;

/// The value of a word where no lane comes. Anything computed from it is as meaningless, and it equals every value.
const NOTHING: Value = 0;

fn hash(parts: impl Hash) -> Value {
    let mut hasher = FxHasher::default();
    parts.hash(&mut hasher);
    // Fx is linear, and values are hashed again and again.
    let mixed = hasher.finish();
    (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9).max(1)
}

/// What is known of a word that is live into a block.
#[derive(Clone, Copy, Default)]
struct Arrival {
    /// A hash of the values on the forward edges so far, and their value if they all agree.
    all: Value,
    common: Option<Value>,
    /// In a loop's header: `None` while it is assumed to be invariant, or else its set of words that change alike.
    class: Option<usize>,
    /// Its value at the block's start, and at the end of the loop's latch.
    at_start: Value,
    at_latch: Value,
}

struct Numbering<'a> {
    function: &'a Function,
    versions: [&'a Version; 2],
    /// For each block, its live words in the first version and then those in the second.
    arrivals: SecondaryMap<Block, Vec<Arrival>>,
    words: Vec<Value>,
}

/// Checks that a function still does what it did when it was `before`.
pub fn check_equivalence(before: &Version, function: &Function) -> Result<(), String> {
    let after = Version::of(function);
    let versions = [before, &after];
    let count = |block| versions.iter().map(|it| it.liveness.at_start(block).len()).sum();
    let arrivals = function.blocks.keys().map(|it| (it, vec![Arrival::default(); count(it)])).collect();
    let words = vec![NOTHING; function.virtuals.end() as usize];
    let mut numbering = Numbering { function, versions, arrivals, words };
    loop {
        if let (verdict, true) = numbering.round() {
            return verdict;
        }
    }
}

impl Numbering<'_> {
    /// Numbers the whole function. Gives the first difference, and whether every assumption has held.
    fn round(&mut self) -> (Result<(), String>, bool) {
        let (function, mut verdict, mut has_held) = (self.function, Ok(()), true);
        // The blocks that the wave reaches, and those that a lane reaches.
        let [mut by_wave, mut by_lane] = [(); 2].map(|()| EntitySet::new());
        by_wave.insert(Block::ENTRY);
        by_lane.insert(Block::ENTRY);
        self.arrivals
            .values_mut()
            .flatten()
            .for_each(|it| *it = Arrival { class: it.class, ..Arrival::default() });
        for (block, data) in &function.blocks {
            if !by_wave.contains(block) {
                continue;
            }
            let (linear, has_lanes) = (function.linear(block), by_lane.contains(block));
            let logical = if has_lanes { &data.logical[..] } else { &[] };
            let [expected, found] = [0, 1].map(|version| {
                let reads = self.run(version, block, has_lanes);
                linear.iter().for_each(|&next| self.pass_on(version, block, next, true));
                logical.iter().for_each(|&next| self.pass_on(version, block, next, false));
                reads
            });
            let differ = |a: Value, b: Value| a != b && a != NOTHING && b != NOTHING;
            let wrong = expected.iter().zip(&found).find(|(a, b)| differ(a.0, b.0)).map(|(_, found)| found.1);
            if verdict.is_ok() && (wrong.is_some() || expected.len() != found.len()) {
                let inst = wrong.and_then(|index| data.insts.get(index));
                let place = inst.map_or("the end of".into(), |inst| format!("`{inst}` in"));
                verdict = Err(format!("{place} {block} no longer reads the values that it did"));
            }
            by_wave.extend(linear.iter().copied());
            by_lane.extend(logical.iter().copied());
            if let Some(header) = data.end.destination().filter(|&header| header <= block) {
                has_held &= self.revise(header);
            }
        }
        (verdict, has_held)
    }

    /// One version's live words at the start of a block, and where they start among its arrivals.
    fn live(&self, version: usize, block: Block) -> (&[u32], usize) {
        let live = |version: usize| self.versions[version].liveness.at_start(block);
        (live(version), version * live(0).len())
    }

    /// Numbers one version of a block. Gives a hash of what each instruction with a side effect reads, and then the
    /// branch, each with its index.
    fn run(&mut self, version: usize, block: Block, has_lanes: bool) -> Vec<(Value, usize)> {
        let (own, target) = (self.versions[version], self.function.target);
        let first = self.live(version, block).1;
        for (&word, arrival) in own.liveness.at_start(block).iter().zip(&mut self.arrivals[block][first..]) {
            let entering =
                if block == Block::ENTRY { hash(word) } else { arrival.common.unwrap_or(arrival.all) };
            arrival.at_start = arrival.class.map_or(entering, |class| hash((block, class, entering)));
            self.words[word as usize] = arrival.at_start;
        }
        let (mut effects, exec) = (Vec::new(), Regs::exec(target));
        for (index, inst) in own.insts[block].iter().enumerate() {
            let mut is_meaningless = !has_lanes && inst.unit().is_vector();
            if matches!(inst.op, Op::Copy | Op::WriteLane | Op::ReadLane) {
                let value = |index| match inst.srcs[0].word(index) {
                    _ if is_meaningless => NOTHING,
                    Operand::Regs(word) => self.words[word.first as usize],
                    constant => hash(constant),
                };
                let values: InlineVec<Value> = (0..inst.dsts[0].count.into()).map(value).collect();
                self.words[inst.dsts[0].first as usize..][..values.len()].copy_from_slice(&values);
                continue;
            }
            let mut value = hash((inst.opcode(), inst.form, inst.modifiers));
            if inst.effect != Effect::None {
                value = hash((value, block, effects.len()));
            }
            let constants = inst.srcs.iter().map(|&src| src.regs().map_or(src, |_| Operand::Off));
            value = constants.fold(value, |value, constant| hash((value, constant)));
            // Arithmetic gives each lane the same result whichever others are active.
            let heeds_exec = inst.is_essential() || !inst.unit().is_vector();
            inst.each_read(target, |regs| {
                for word in regs.numbers().filter(|_| heeds_exec || regs != exec) {
                    is_meaningless |= self.words[word as usize] == NOTHING;
                    value = hash((value, self.words[word as usize]));
                }
            });
            let mut written = 0;
            inst.each_write(target, |regs| {
                for word in regs.numbers() {
                    self.words[word as usize] = if is_meaningless { NOTHING } else { hash((value, written)) };
                    written += 1;
                }
            });
            effects
                .extend(inst.is_essential().then_some((if is_meaningless { NOTHING } else { value }, index)));
        }
        let tested = self.function.blocks[block].end.reads(target).into_iter().flat_map(Regs::numbers);
        effects.extend(tested.map(|word| (self.words[word as usize], usize::MAX)));
        effects
    }

    /// Sends the scalar words along a linear edge, or the vector words along a logical one.
    fn pass_on(&mut self, version: usize, from: Block, to: Block, is_linear: bool) {
        let (live, first) = (self.versions[version].liveness.at_start(to), self.live(version, to).1);
        for (&word, arrival) in live.iter().zip(&mut self.arrivals[to][first..]) {
            let value = self.words[word as usize];
            if self.function.virtuals.is_scalar(word) != is_linear || value == NOTHING {
                continue;
            } else if to <= from {
                arrival.at_latch = value;
            } else {
                let is_common = arrival.all == NOTHING || arrival.common == Some(value);
                (arrival.all, arrival.common) = (hash((to, arrival.all, value)), is_common.then_some(value));
            }
        }
    }

    /// Gives up the assumptions about a loop that its back edge disproves. Returns whether there were none.
    fn revise(&mut self, header: Block) -> bool {
        let (mut classes, mut next_values, mut has_held) = (FxHashMap::default(), FxHashMap::default(), true);
        for (index, it) in
            self.arrivals[header].iter_mut().enumerate().filter(|(_, it)| it.at_latch != NOTHING)
        {
            if it.class.is_some() || it.at_latch != it.at_start {
                has_held &= it.class.is_some()
                    && *next_values.entry(it.at_start).or_insert(it.at_latch) == it.at_latch;
                it.class = Some(*classes.entry((it.at_start, it.at_latch)).or_insert(index));
            }
        }
        has_held
    }
}
