//! What a round of the pressure pass knows about a function: its loops and dominators, and where each tuple is used.

use crate::inline_vec::InlineVec;
use crate::mir::liveness::Liveness;
use crate::mir::loops::{LoopData, Loops};
use crate::mir::{Block, Function, Inst, Regs};
use crate::regalloc::constraints::has_other_lanes;
use crate::regalloc::demand::Positions;
use crate::regalloc::live_ranges::{LiveRanges, RangePolicy};
use cranelift_entity::SecondaryMap;
use std::collections::BTreeSet;
use std::ops::Range;

/// How many times more often ordinary code is taken to run than the cold code beside it.
const HOT: u64 = 8;

/// The shape of the control flow, in terms of [`Positions`].
pub struct Layout {
    pub positions: Positions,
    pub loops: Loops,
    /// A block dominates, in both control-flow graphs, all that follows it up to this position.
    pub dominates_until: SecondaryMap<Block, u32>,
}

impl Layout {
    pub fn of(function: &Function) -> Layout {
        let (positions, mut dominates_until) = (Positions::of(function), SecondaryMap::new());
        // Control flow is structured, so a block's reach ends at the first target of an edge that jumps over it.
        let mut jumped_to = BTreeSet::new();
        for (block, data) in &function.blocks {
            jumped_to.remove(&block);
            dominates_until[block] =
                jumped_to.first().map_or(positions.count(), |&join| positions.start(join));
            jumped_to.extend(function.linear(block).iter().chain(&data.logical).filter(|&&to| to > block));
        }
        Layout { positions, loops: Loops::of(function), dominates_until }
    }

    pub fn extent(&self, data: &LoopData) -> Range<u32> {
        self.positions.start(data.header)..self.positions.terminator(data.latch) + 1
    }

    /// The loops that a position is in, the innermost first.
    pub fn loops_around(&self, position: u32) -> impl Iterator<Item = &LoopData> {
        self.loops.around(self.positions.block_at(position))
    }

    /// The loops that are entered on the way from one position to a later one, the innermost first.
    pub fn loops_entered(&self, from: u32, to: u32) -> impl Iterator<Item = &LoopData> {
        self.loops_around(to).take_while(move |data| self.positions.start(data.header) > from)
    }

    /// The last position that may run between one position and a later one. It is past `to` if a loop is entered.
    pub fn horizon(&self, from: u32, to: u32) -> u32 {
        self.loops_entered(from, to).last().map_or(to, |data| self.positions.terminator(data.latch))
    }
}

/// The positions at which any word of a tuple is used, in ascending order.
#[derive(Clone, Default)]
pub struct TupleUses {
    pub writes: InlineVec<u32>,
    pub reads: InlineVec<u32>,
    /// Whether some word is written more than once.
    pub is_variable: bool,
    /// Whether some instruction reads only a part of it.
    pub is_read_in_part: bool,
    /// Whether it is used where EXEC may not hold the block's own lanes, so that no vector instruction can go there.
    pub is_used_by_other_lanes: bool,
}

pub struct Uses<'a> {
    pub function: &'a Function,
    pub layout: &'a Layout,
    pub live_ranges: LiveRanges,
    /// The instruction at each position, or `None` at a terminator.
    insts: Vec<Option<&'a Inst>>,
    /// For each position, whether SCC is live just before it.
    pub scc_is_live: Vec<bool>,
    pub tuples: Vec<TupleUses>,
}

impl<'a> Uses<'a> {
    pub fn of(function: &'a Function, liveness: &Liveness, layout: &'a Layout) -> Uses<'a> {
        let virtuals = &function.virtuals;
        let insts: Vec<_> =
            function.blocks.values().flat_map(|data| data.insts.iter().map(Some).chain([None])).collect();
        let mut tuples = vec![TupleUses::default(); virtuals.tuples.len()];
        let mut is_written = vec![false; virtuals.end() as usize];
        for (inst, position) in
            insts.iter().zip(0..).filter_map(|(inst, position)| Some(((*inst)?, position)))
        {
            let has_other_lanes = has_other_lanes(function, inst);
            let reads = inst.inputs().map(|regs| (regs, false));
            for (regs, writes) in reads.chain(inst.dsts.iter().map(|&regs| (regs, true))) {
                let Some(index) = virtuals.tuple(regs.first) else { continue };
                let own = &mut tuples[index];
                own.is_used_by_other_lanes |= has_other_lanes;
                own.is_read_in_part |= !writes && regs != virtuals.tuples[index].regs;
                for word in regs.numbers().filter(|_| writes) {
                    own.is_variable |= std::mem::replace(&mut is_written[word as usize], true);
                }
                let positions = if writes { &mut own.writes } else { &mut own.reads };
                if positions.last() != Some(&position) {
                    positions.push(position);
                }
            }
        }
        // SCC is never live from one block into another.
        let mut scc_is_live = Vec::with_capacity(insts.len());
        for data in function.blocks.values().rev() {
            let mut is_live = data.end.reads(function.target) == Some(Regs::SCC);
            scc_is_live.push(is_live);
            for (reads, writes) in data.insts.iter().rev().map(Inst::uses_scc) {
                is_live = reads || is_live && !writes;
                scc_is_live.push(is_live);
            }
        }
        scc_is_live.reverse();
        let live_ranges = LiveRanges::of(function, liveness, RangePolicy::Exact);
        Uses { function, layout, live_ranges, insts, scc_is_live, tuples }
    }

    /// The instruction at a position that is in a tuple's lists.
    pub fn inst(&self, position: u32) -> &'a Inst {
        self.insts[position as usize].expect("no terminator uses a virtual register")
    }

    /// How often an instruction that is put at this position is expected to run.
    pub fn weight(&self, position: u32) -> u64 {
        let is_cold = self.insts[position as usize].is_some_and(|inst| inst.origin.cold);
        u64::from(self.layout.loops.weight(self.layout.positions.block_at(position)))
            * if is_cold { 1 } else { HOT }
    }

    /// Whether all these words are live just before a position.
    pub fn is_live_before(&self, regs: Regs, position: u32) -> bool {
        regs.numbers().all(|word| self.live_ranges.of_word(word).contains(2 * position))
    }
}
