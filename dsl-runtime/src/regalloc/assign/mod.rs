//! Assignment: gives each operand its physical registers, and moves values wherever that takes it.
//!
//! Takes scheduled machine IR whose [demand](super::demand) is within the capacity of each file, and a [`Plan`]. Gives
//! an [`Allocation`], and cannot run out of registers.
//!
//! The method is that of Mesa's ACO and NAK. It walks the blocks in dominance order, and keeps track of which word is
//! in which register. A result goes to its home if that is free. Where an operand needs a run of registers and has
//! none, the words in the way are moved by a parallel copy, which splits their live ranges:
//!
//! ```text
//!                             v0  v1  v2  v3
//!                             .   a   .   b     t needs an aligned pair
//!                  v2 = v1    .   .   a   b
//! t[0:1] = load               t0  t1  a   b
//! ```
//!
//! That always works, because a word that is not an operand can go in any register, even apart from the rest of its
//! tuple. It is gathered again when an instruction needs the tuple.
//!
//! In effect every block has a parameter for each word that is live into it. The first edge to reach a block decides
//! their registers, and each later edge, a loop's back edge among them, ends with a parallel copy to those. Scalar words
//! follow the linear edges and vector words the logical ones. Before a loop, every word goes home.
//!
//! `room.rs` chooses the registers for a run of words, and moves what is in the way. `at_home.rs` is a short cut for
//! the functions that need no such moves.

mod at_home;
mod room;

use super::allocation::{Allocation, BlockAllocation, Move, sequentialise};
use super::bundles::BundleId;
use super::checker::FIXED;
use super::constraints::{Constraint, each_constrained_source, reuses_operands, writes_early};
use super::demand::{Positions, Pressure};
use super::homes::Plan;
use crate::isa::Unit;
use crate::mir::liveness::{LiveSet, Liveness};
use crate::mir::loops::Loops;
use crate::mir::{Block, Blocks, Class, Function, Inst, Op, Operand, PHYSICAL, Regs};
use cranelift_entity::{EntitySet, SecondaryMap};
use room::{Reach, Run};
use std::cmp::Reverse;

/// Stands for no word, or no register.
const NONE: u32 = u32::MAX;

/// One of the two control-flow graphs, and with it the words that follow its edges.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Edges {
    Linear,
    Logical,
}

struct Assigner<'a> {
    function: &'a Function,
    liveness: &'a Liveness,
    loops: &'a Loops,
    plan: &'a Plan,
    capacity: Pressure,
    allocation: Allocation,
    /// For each graph, the blocks whose entry has been decided for its words.
    decided: [EntitySet<Block>; 2],
    /// Where each bundle without a home was last put, which then serves as one.
    lodgings: SecondaryMap<BundleId, Option<u32>>,

    /// The word in each physical register.
    holders: Vec<u32>,
    /// The register of each word. It is stale unless `holders` agrees.
    registers: Vec<u32>,
    /// For each word, whether a load writes it and nothing has read it since. To move it would mean waiting for it.
    is_in_flight: Vec<bool>,
    /// The moves of the current block.
    moves: Vec<(usize, Move)>,

    /// The current instruction's index in its block, and the point at which it writes.
    index: usize,
    point: u32,
    /// Counts the attempts to place an instruction's operands. The marks below hold if they equal it.
    turn: u32,
    /// Marks the words whose registers the instruction's results may take.
    dying: Vec<u32>,
    /// Marks the registers whose words must stay, since the instruction reads them there.
    pinned: Vec<u32>,
    /// Marks the registers that the instruction will write.
    claimed: Vec<u32>,
    /// The runs of the instruction's operands, with where each starts once it has been placed.
    runs: Vec<(Run, u32)>,
}

/// Fails only if the demand is not within `capacity` after all, with the block in which it was not.
pub fn assign(
    function: &Function,
    liveness: &Liveness,
    loops: &Loops,
    plan: &Plan,
    capacity: Pressure,
) -> Result<Allocation, Block> {
    if let Some(allocation) = at_home::at_home(function, liveness, plan) {
        return Ok(allocation);
    }
    let (words, registers) = (function.virtuals.end() as usize, PHYSICAL as usize);
    let mut assigner = Assigner {
        function,
        liveness,
        loops,
        plan,
        capacity,
        allocation: Allocation::with_capacity(function.blocks.len()),
        decided: Default::default(),
        lodgings: SecondaryMap::new(),
        holders: vec![NONE; registers],
        registers: vec![NONE; words],
        is_in_flight: vec![false; words],
        moves: Vec::new(),
        index: 0,
        point: 0,
        turn: 1,
        dying: vec![0; words],
        pinned: vec![0; registers],
        claimed: vec![0; registers],
        runs: Vec::new(),
    };
    let (positions, mut live) = (Positions::of(function), LiveSet::new(function));
    // The layout is a dominance order, except that a pipelined loop is entered in its middle. Its first block is then
    // reached last, by the back edge.
    let mut passed_over = EntitySet::new();
    for block in function.blocks.keys() {
        if block != Block::ENTRY && !assigner.decided[Edges::Linear as usize].contains(block) {
            passed_over.insert(block);
            continue;
        }
        let behind = function.blocks[block].end.destination().filter(|&header| passed_over.remove(header));
        for block in [block].into_iter().chain(behind) {
            assigner.block(block, positions.start(block), &mut live).ok_or(block)?;
        }
    }
    Ok(assigner.allocation)
}

/// The words that die in each instruction of a block. Both lists are stacks, with the first instruction on top.
#[derive(Default)]
struct Deaths {
    words: Vec<u32>,
    /// How many of those an instruction reads for the last time, and then how many it writes and nothing reads.
    counts: Vec<(usize, usize)>,
}

// Blocks and their edges.
impl Assigner<'_> {
    fn block(&mut self, block: Block, position: u32, live: &mut LiveSet) -> Option<()> {
        let insts = &self.function.blocks[block].insts;
        let (deaths, mut operands) = (self.deaths(block, live), Vec::with_capacity(3 * insts.len()));
        self.start_instruction(0, position);
        self.enter(block)?;
        let (mut words, mut have_lanes_left) = (&deaths.words[..], false);
        for (index, (inst, &(read, unread))) in insts.iter().zip(deaths.counts.iter().rev()).enumerate() {
            self.start_instruction(index, position);
            if inst.dismisses_lanes {
                self.prepare_edges(block, Edges::Logical)?;
                have_lanes_left = true;
            }
            let (rest, last_read) = words.split_at(words.len() - read);
            let (rest, never_read) = rest.split_at(rest.len() - unread);
            match inst.op {
                Op::Copy => self.copy(inst.dsts[0], inst.srcs[0], last_read)?,
                _ => self.instruction(inst, last_read, &mut operands)?,
            }
            never_read.iter().for_each(|&word| self.release(word));
            words = rest;
        }
        self.start_instruction(insts.len(), position);
        self.prepare_edges(block, Edges::Linear)?;
        if !have_lanes_left {
            self.prepare_edges(block, Edges::Logical)?;
        }
        for edges in [Edges::Linear, Edges::Logical] {
            self.successors(block, edges).iter().try_for_each(|&next| self.decide_entry(next, edges))?;
        }
        let BlockAllocation { operands: own, moves, .. } = &mut self.allocation[block];
        (*own, *moves) = (operands, std::mem::take(&mut self.moves));
        Some(())
    }

    fn start_instruction(&mut self, index: usize, block_position: u32) {
        (self.index, self.point) = (index, 2 * (block_position + index as u32) + 1);
        self.turn += 1;
    }

    fn deaths(&self, block: Block, live: &mut LiveSet) -> Deaths {
        let is_allocated = |regs: &Regs| self.function.virtuals.is_allocated(regs.first);
        let Deaths { mut words, mut counts } = Deaths::default();
        self.liveness.at_end(self.function, block, live);
        for inst in self.function.blocks[block].insts.iter().rev() {
            let first_unread = words.len();
            for regs in inst.dsts.iter().copied().filter(is_allocated) {
                words.extend(regs.numbers().filter(|&word| !live.remove(word)));
            }
            let first_read = words.len();
            for regs in inst.inputs().filter(is_allocated) {
                words.extend(regs.numbers().filter(|&word| live.insert(word)));
            }
            counts.push((words.len() - first_read, first_read - first_unread));
        }
        Deaths { words, counts }
    }

    fn successors(&self, block: Block, edges: Edges) -> Blocks {
        match edges {
            Edges::Linear => self.function.linear(block),
            Edges::Logical => self.function.blocks[block].logical.clone(),
        }
    }

    fn follows(&self, word: u32, edges: Edges) -> bool {
        self.function.virtuals.is_scalar(word) == (edges == Edges::Linear)
    }

    /// Sets the state to that at the start of a block.
    fn enter(&mut self, block: Block) -> Option<()> {
        self.holders.fill(NONE);
        for &(word, register) in &self.allocation[block].entry {
            if self.function.virtuals.is_allocated(word) {
                (self.holders[register as usize], self.registers[word as usize]) = (word, register);
            }
        }
        // No edge leads to the entry block, whose words are physical and so at home. No lane comes to a block without
        // a logical edge, so its vector words may be anywhere.
        for edges in [Edges::Linear, Edges::Logical] {
            if !self.decided[edges as usize].contains(block) {
                for &word in self.liveness.at_start(block) {
                    if self.follows(word, edges) && self.function.virtuals.is_allocated(word) {
                        let register = self.choose(self.single(word), Reach::Free)?;
                        self.occupy(word, register);
                    }
                }
                self.decide_entry(block, edges)?;
            }
        }
        Some(())
    }

    /// Moves words to where a block's successors expect them.
    fn prepare_edges(&mut self, block: Block, edges: Edges) -> Option<()> {
        let is_moved = |word: u32| self.follows(word, edges) && self.function.virtuals.is_allocated(word);
        let mut wanted = Vec::new();
        for &next in &self.successors(block, edges) {
            if self.decided[edges as usize].contains(next) {
                wanted
                    .extend(self.allocation[next].entry.iter().copied().filter(|&(word, _)| is_moved(word)));
            } else if self.loops.weight(next) > self.loops.weight(block) {
                let words = self.liveness.at_start(next).iter().copied().filter(|&word| is_moved(word));
                wanted.extend(words.filter_map(|word| Some((word, self.planned_home(word)?))));
            }
        }
        self.shuffle(&wanted, &[])
    }

    /// Makes the present registers of a graph's words those with which a block starts, unless it has some already.
    fn decide_entry(&mut self, block: Block, edges: Edges) -> Option<()> {
        if self.decided[edges as usize].insert(block) {
            for &word in self.liveness.at_start(block) {
                let is_tracked = self.function.virtuals.class(word) != Class::Special || word < FIXED.start;
                if is_tracked && self.follows(word, edges) {
                    let register = self.register_of(word)?;
                    self.allocation[block].entry.push((word, register));
                }
            }
        }
        Some(())
    }
}

// Instructions.
impl Assigner<'_> {
    /// Places the operands of anything but a copy, and appends their registers to `operands`.
    fn instruction(&mut self, inst: &Inst, last_read: &[u32], operands: &mut Vec<u32>) -> Option<()> {
        self.find_runs(inst);
        if self.place_runs(inst, last_read).is_none() {
            self.pack_runs(inst, last_read)?;
        }
        for regs in inst.srcs.iter().filter_map(|src| src.regs()) {
            operands.push(self.register_of(regs.first)?);
            self.is_in_flight[regs.first as usize..][..regs.count.into()].fill(false);
        }
        last_read.iter().for_each(|&word| self.release(word));
        let is_load = inst.unit().is_vmem() || matches!(inst.unit(), Unit::Ds | Unit::Smem);
        for &regs in &inst.dsts {
            let Some(&(run, start)) = self.runs.iter().find(|(run, _)| run.regs.overlaps(regs)) else {
                operands.push(regs.first);
                continue;
            };
            let start = start + regs.first - run.regs.first;
            operands.push(start);
            regs.numbers().zip(start..).for_each(|(word, register)| self.occupy(word, register));
            self.is_in_flight[regs.first as usize..][..regs.count.into()].fill(is_load);
        }
        Some(())
    }

    /// Lists the runs of words that an instruction needs in consecutive registers: its results, and those of its
    /// sources that are constrained. Operands that overlap make one run, so a result that is also read stays in place.
    /// Sources come before results, and wide runs before narrow ones.
    fn find_runs(&mut self, inst: &Inst) {
        let (virtuals, target) = (&self.function.virtuals, self.function.target);
        let mut runs = std::mem::take(&mut self.runs);
        runs.clear();
        let mut add = |mut run: Run| {
            if virtuals.is_allocated(run.regs.first) {
                while let Some(index) = runs.iter().position(|(other, _)| other.regs.overlaps(run.regs)) {
                    run = run.merged(runs.remove(index).0);
                }
                runs.push((run, NONE));
            }
        };
        each_constrained_source(inst, target, |regs, constraint| {
            add(Run { regs, constraint, is_new: false })
        });
        for &regs in &inst.dsts {
            let is_new = regs.numbers().all(|word| self.holding(word).is_none());
            add(Run { regs, constraint: Constraint::of(regs, target), is_new });
        }
        if runs.len() > 1 {
            runs.sort_by_key(|(run, _)| (run.is_new, Reverse(run.regs.count)));
        }
        self.runs = runs;
    }

    /// Starts an attempt to place an instruction's runs, in which its results may take the registers of `last_read`.
    fn start_turn(&mut self, inst: &Inst, last_read: &[u32]) {
        self.turn += 1;
        if !writes_early(inst) {
            for &word in last_read {
                if !inst.dsts.iter().any(|dst| dst.numbers().contains(&word)) {
                    self.dying[word as usize] = self.turn;
                }
            }
        }
    }

    /// Gives each run the cheapest place that the earlier ones leave. Those that are in place already go first.
    fn place_runs(&mut self, inst: &Inst, last_read: &[u32]) -> Option<()> {
        self.start_turn(inst, last_read);
        for index in 0..self.runs.len() {
            if let Some(start) = self.present_start(self.runs[index].0) {
                self.pin(self.runs[index].0, start);
                self.runs[index].1 = start;
            }
        }
        // Only an instruction that works on the block's own lanes can have vector moves before it.
        let reach = if inst.op == Op::Undefined { Reach::Dying } else { Reach::Taken };
        for index in 0..self.runs.len() {
            if let (run, NONE) = self.runs[index] {
                let start = self.choose(run, reach)?;
                self.settle(run, start)?;
                self.runs[index].1 = start;
            }
        }
        Some(())
    }

    /// Packs the runs side by side from the start of their files, whatever that costs. It is for files so small that
    /// one run, badly placed, leaves no room for the next.
    fn pack_runs(&mut self, inst: &Inst, last_read: &[u32]) -> Option<()> {
        self.start_turn(inst, last_read);
        self.runs.sort_by_key(|(run, _)| Reverse((run.constraint.alignment, run.regs.count)));
        let mut used = Pressure::default();
        for index in 0..self.runs.len() {
            let (run, _) = self.runs[index];
            let Regs { file, count, .. } = run.regs;
            let start = if run.is_new && reuses_operands(inst) {
                self.choose(run, Reach::Dying)?
            } else {
                let offset = (used[file] as u32).next_multiple_of(run.constraint.alignment);
                used[file] = (offset + u32::from(count)) as i32;
                used.is_within(self.capacity).then_some(Regs::base(file) + offset)?
            };
            self.settle(run, start)?;
            self.runs[index].1 = start;
        }
        Some(())
    }

    /// Turns a copy into moves. Each word is placed by itself, since no move needs a run.
    fn copy(&mut self, dst: Regs, src: Operand, last_read: &[u32]) -> Option<()> {
        self.turn += 1;
        last_read.iter().for_each(|&word| self.dying[word as usize] = self.turn);
        let is_allocated = self.function.virtuals.is_allocated(dst.first);
        self.runs.clear();
        for (index, word) in dst.numbers().enumerate() {
            let (run, mut register) = (self.single(word), word);
            if is_allocated {
                let source = src.regs().map(|src| src.first + index as u32);
                register = match source.and_then(|source| self.inherited_register(word, source)) {
                    Some(register) => register,
                    None => self.choose(run, Reach::Taken)?,
                };
                self.settle(run, register)?;
            }
            self.runs.push((run, register));
        }
        // Making room may have moved the sources, so they are looked up only now.
        let (mut copies, mut is_in_flight) = (Vec::new(), false);
        for (index, &(_, to)) in self.runs.iter().enumerate() {
            match src.word(index) {
                Operand::Regs(source) => match self.register_of(source.first)? {
                    from if from == to => is_in_flight |= self.is_in_flight[source.first as usize],
                    from => copies.push((to, from)),
                },
                Operand::Constant(bits) => {
                    self.moves.push((self.index, Move::Constant { to, bits: bits as u32 }))
                }
                Operand::Off => unreachable!("a copy has a source"),
            }
        }
        sequentialise(&copies, |step| self.moves.push((self.index, step)));
        last_read.iter().for_each(|&word| self.release(word));
        for index in (0..self.runs.len()).filter(|_| is_allocated) {
            let (run, register) = self.runs[index];
            self.occupy(run.regs.first, register);
            self.is_in_flight[run.regs.first as usize] = is_in_flight;
        }
        Some(())
    }
}

// The state of the registers.
impl Assigner<'_> {
    /// The register of an allocated word, if it is live.
    fn holding(&self, word: u32) -> Option<u32> {
        let register = self.registers[word as usize];
        (register != NONE && self.holders[register as usize] == word).then_some(register)
    }

    /// The register of any live word.
    fn register_of(&self, word: u32) -> Option<u32> {
        if self.function.virtuals.is_allocated(word) { self.holding(word) } else { Some(word) }
    }

    fn occupy(&mut self, word: u32, register: u32) {
        (self.holders[register as usize], self.registers[word as usize]) = (word, register);
    }

    fn release(&mut self, word: u32) {
        if let Some(register) = self.holding(word) {
            self.holders[register as usize] = NONE;
        }
    }

    /// A run of one word that is not in a register yet.
    fn single(&self, word: u32) -> Run {
        let regs = Regs { first: word, count: 1, file: self.function.virtuals.file(word) };
        Run { regs, constraint: Constraint::NONE, is_new: true }
    }
}
