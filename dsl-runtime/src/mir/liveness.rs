//! Liveness analysis: which 32-bit registers hold a value that may still be read, at the start of each block.
//!
//! The method is backward dataflow with a worklist. It differs from the textbook's in two ways. First, vector
//! registers flow along the logical edges and scalar registers along the linear ones (see [`super`]). Second,
//! it computes *strong* liveness: the reads of a dead instruction do not count. So one run finds all dead
//! code, even a loop's variable that feeds only itself.
//!
//! ```text
//!                      live before
//! %v1 = %v0 + 1        %v0
//! %v2 = %v1 * %v3      %v1          nothing reads %v2, so this does not make %v3 live
//! store %v1            %v1
//! ```
//!
//! Only the sets at the starts of blocks are stored. For any other point, start from [`Liveness::at_end`] and
//! use [`LiveSet::step_back`]. The registers may be virtual or physical.

use super::{Block, Function, Inst, Regs};
use crate::target::Target;
use cranelift_entity::{EntityRef, SecondaryMap};
use std::collections::BTreeSet;

/// A sparse set of register numbers, which can be emptied and listed in time proportional to its size.
pub struct LiveSet {
    members: Vec<u32>,
    /// For each number that is a member, its index in `members`. The other entries are garbage.
    positions: Vec<u32>,
}

impl LiveSet {
    pub fn new(function: &Function) -> Self {
        LiveSet { members: Vec::new(), positions: vec![0; function.virtuals.end() as usize] }
    }

    pub fn members(&self) -> &[u32] {
        &self.members
    }

    pub fn contains(&self, number: u32) -> bool {
        self.members.get(self.positions[number as usize] as usize) == Some(&number)
    }

    /// Adds a number, and returns whether it was absent.
    pub fn insert(&mut self, number: u32) -> bool {
        let absent = !self.contains(number);
        if absent {
            self.positions[number as usize] = self.members.len() as u32;
            self.members.push(number);
        }
        absent
    }

    /// Removes a number, and returns whether it was present.
    pub fn remove(&mut self, number: u32) -> bool {
        let present = self.contains(number);
        if present {
            let position = self.positions[number as usize];
            self.members.swap_remove(position as usize);
            if let Some(&moved) = self.members.get(position as usize) {
                self.positions[moved as usize] = position;
            }
        }
        present
    }

    /// Fills an empty set with these numbers, which must be distinct.
    fn fill(&mut self, numbers: &[u32]) {
        self.members.extend_from_slice(numbers);
        for (position, &number) in numbers.iter().enumerate() {
            self.positions[number as usize] = position as u32;
        }
    }

    /// Replaces the members by these numbers, which must be distinct.
    pub fn reset(&mut self, numbers: &[u32]) {
        self.members.clear();
        self.fill(numbers);
    }

    pub fn add(&mut self, regs: Regs) {
        for number in regs.numbers() {
            self.insert(number);
        }
    }

    /// Moves from after an instruction to before it. Returns whether the instruction is needed.
    pub fn step_back(&mut self, inst: &Inst, target: Target) -> bool {
        let mut needed = inst.is_essential();
        inst.each_write(target, |regs| {
            for number in regs.numbers() {
                needed |= self.remove(number);
            }
        });
        if needed {
            inst.each_read(target, |regs| self.add(regs));
        }
        needed
    }
}

/// The registers that are live at the start of each block.
pub struct Liveness {
    live_in: SecondaryMap<Block, Vec<u32>>,
}

impl Liveness {
    pub fn of(function: &Function) -> Self {
        let mut liveness = Liveness { live_in: SecondaryMap::with_capacity(function.blocks.len()) };
        liveness.solve(function, (0..function.blocks.len()).collect());
        liveness
    }

    /// Updates the analysis after each of `blocks` has been split in two. They come in ascending order, by
    /// their numbers before the split. What is live may have changed at the start of either half and of the
    /// next block, but nowhere else.
    pub fn split(&mut self, function: &Function, blocks: impl Iterator<Item = Block>) {
        let mut stale = BTreeSet::new();
        let mut live_in: Vec<Vec<u32>> = self.live_in.values_mut().map(std::mem::take).collect();
        for (earlier, block) in blocks.enumerate() {
            let first = block.index() + earlier;
            live_in.resize(live_in.len().max(first + 2), Vec::new());
            live_in.splice(first..first + 2, [Vec::new(), Vec::new(), Vec::new()]);
            stale.extend(first..first + 3);
        }
        self.live_in =
            live_in.into_iter().enumerate().map(|(index, live)| (Block::new(index), live)).collect();
        self.solve(function, stale);
    }

    /// Grows the live sets to a fixed point, with the `stale` blocks as the first worklist.
    fn solve(&mut self, function: &Function, mut stale: BTreeSet<usize>) {
        let mut predecessors: SecondaryMap<Block, Vec<Block>> = SecondaryMap::new();
        for (block, data) in &function.blocks {
            for &successor in function.linear(block).iter().chain(&data.logical) {
                predecessors[successor].push(block);
            }
        }
        let mut live = LiveSet::new(function);

        while let Some(block) = stale.pop_last().map(Block::new) {
            self.at_end(function, block, &mut live);
            for inst in function.blocks[block].insts.iter().rev() {
                live.step_back(inst, function.target);
            }
            if live.members.len() > self.live_in[block].len() {
                self.live_in[block].clone_from(&live.members);
                stale.extend(predecessors[block].iter().map(|block| block.index()));
            }
        }
    }

    /// Updates the analysis after each register `n` has been renamed `names[n]`. No two registers that are
    /// live together may get the same name.
    pub fn rename(&mut self, names: &[u32]) {
        self.live_in.values_mut().flatten().for_each(|number| *number = names[*number as usize]);
    }

    /// The numbers of the registers that are live at the start of the block.
    pub fn at_start(&self, block: Block) -> &[u32] {
        &self.live_in[block]
    }

    /// Sets `live` to what is live after the block's instructions, before its terminator.
    pub fn at_end(&self, function: &Function, block: Block, live: &mut LiveSet) {
        live.members.clear();
        let data = &function.blocks[block];
        let linear = function.linear(block);
        let only_logical = data.logical.iter().filter(|successor| !linear.contains(successor));
        for successor in linear.iter().chain(only_logical) {
            let numbers = &self.live_in[*successor];
            match (linear.contains(successor), data.logical.contains(successor)) {
                (true, true) if live.members.is_empty() => live.fill(numbers),
                (true, true) => numbers.iter().for_each(|&number| _ = live.insert(number)),
                // An edge that is only linear carries the scalar registers, and one that is only logical the
                // vector ones.
                (scalar, _) => {
                    for &number in numbers {
                        if function.virtuals.is_scalar(number) == scalar {
                            live.insert(number);
                        }
                    }
                }
            }
        }
        data.end.reads(function.target).into_iter().for_each(|regs| live.add(regs));
        // The allocator may add vector moves for a logical edge, and they need the right lanes.
        if !data.logical.is_empty() {
            live.add(Regs::exec(function.target));
        }
    }
}
