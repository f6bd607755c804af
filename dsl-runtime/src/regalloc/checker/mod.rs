//! The allocation checker: proves an [`Allocation`] right, without using the liveness that it was made from.
//!
//! Takes the function, still in virtual registers, and its allocation. Gives a message about the first fault, if there
//! is one. It runs on every compilation.
//!
//! As regalloc2's checker does, it tracks *values* and not names, so a value may be in several registers, and may move.
//! It executes two programs side by side, symbolically: the function as it is, on its words, and the allocated one, on
//! registers. Each result is a new value in both. A copy acts on the words alone, and a move on the registers alone.
//! The allocation is right if each operand's register holds the same value as its word.
//!
//! ```text
//! the function    the allocation     words       registers
//! a = ..          v0 = ..            a:1         v0:1
//! b = copy a      (nothing)          a:1 b:1     v0:1
//!                 v1 = move v0       a:1 b:1     v0:1 v1:1
//! c = ..          v0 = ..            a:1 b:1 c:2 v0:2 v1:1
//! use b           use v1                                      right
//! use a           use v0                                      fault: 2 is not 1
//! ```
//!
//! Where regalloc2 iterates to a fixed point, this takes the allocator's claim of what is where at the start of each
//! block, and proves it by induction. It assumes the claim for one block, and checks that the block's end bears out
//! the claims of its successors: the linear ones for scalar words, and the logical ones for vector words. So each block
//! is visited once, and a false claim is a fault like any other.
//!
//! `rules.rs` checks what needs no values: classes, alignment, overlaps, and the lanes that are active at each move.
//! `equivalence.rs` checks the passes before assignment.

mod equivalence;
mod rules;
#[cfg(test)]
mod tests;

pub use equivalence::{Version, check_equivalence};
pub use rules::check_rules;

use super::allocation::{Allocation, Move};
use crate::isa::Register;
use crate::mir::{Block, Function, Inst, Op, Operand, PHYSICAL, Regs};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The special registers that an operand may name and that never hold an allocated word: the trap temporaries, M0 and
/// EXEC. They need no claim, since each must agree with its word at the end of every block.
pub const FIXED: Range<u32> = Register::ttmp(0).index as u32..Register::EXEC_HI.index as u32 + 1;

/// Checks that every instruction reads the values that it should.
pub fn check_values(function: &Function, allocation: &Allocation) -> Result<(), String> {
    let unknown = vec![0; function.virtuals.end() as usize];
    let mut machine = Machine {
        function,
        words: unknown.clone(),
        registers: unknown,
        constants: FxHashMap::default(),
        first_value: 0,
        last_value: 0,
    };
    let is_from_launch = |&(word, register): &(u32, u32)| word == register && word < PHYSICAL;
    if let Some(&(word, _)) = allocation[Block::ENTRY].entry.iter().find(|claim| !is_from_launch(claim)) {
        return Err(format!("{} is not in its register at the start", machine.name(word)));
    }
    let reached = function.flow_forward((), |block| function.linear(block), |_, _| {}, |_, _| false);
    let mut blocks = function.blocks.keys().zip(reached).filter(|(_, reached)| reached.is_some());
    blocks.try_for_each(|(block, _)| machine.run(block, allocation))
}

/// The state of the two programs. Values are numbered as they arise, and those of earlier blocks count as unknown.
struct Machine<'a> {
    function: &'a Function,
    words: Vec<u32>,
    registers: Vec<u32>,
    constants: FxHashMap<u32, u32>,
    first_value: u32,
    last_value: u32,
}

impl Machine<'_> {
    fn run(&mut self, block: Block, allocation: &Allocation) -> Result<(), String> {
        let (function, own) = (self.function, &allocation[block]);
        self.first_value = self.last_value + 1;
        self.constants.clear();
        for (word, register) in FIXED.map(|number| (number, number)).chain(own.entry.iter().copied()) {
            if self.registers[register as usize] < self.first_value {
                self.registers[register as usize] = self.new_value();
            }
            self.words[word as usize] = self.registers[register as usize];
        }

        let (mut operands, mut moves) = (own.operands.iter().copied(), own.moves.iter().peekable());
        for (index, inst) in function.blocks[block].insts.iter().enumerate() {
            while let Some(&(_, step)) = moves.next_if(|(before, _)| *before == index) {
                self.step(step);
            }
            if inst.op == Op::Copy {
                self.copy(inst.dsts[0], inst.srcs[0]);
            } else if let Err(word) = self.execute(inst, &mut operands) {
                return Err(format!("{} is not in its register at `{inst}` in {block}", self.name(word)));
            }
        }
        moves.for_each(|&(_, step)| self.step(step));

        if let Some(number) = FIXED.into_iter().find(|&number| !self.holds(number, number)) {
            return Err(format!("{} is wrong at the end of {block}", self.name(number)));
        }
        for (successors, scalar) in
            [(&function.linear(block), true), (&function.blocks[block].logical, false)]
        {
            for &next in successors {
                for &(word, register) in &allocation[next].entry {
                    if !self.holds(register, word) && function.virtuals.is_scalar(word) == scalar {
                        let word = self.name(word);
                        return Err(format!(
                            "{word} is not in its register on the way from {block} to {next}"
                        ));
                    }
                }
            }
        }
        Ok(())
    }

    fn new_value(&mut self) -> u32 {
        self.last_value += 1;
        self.last_value
    }

    fn constant(&mut self, bits: u32) -> u32 {
        let new = self.new_value();
        *self.constants.entry(bits).or_insert(new)
    }

    fn holds(&self, register: u32, word: u32) -> bool {
        let value = self.words[word as usize];
        value >= self.first_value && self.registers.get(register as usize) == Some(&value)
    }

    fn name(&self, word: u32) -> Regs {
        Regs { first: word, count: 1, file: self.function.virtuals.file(word) }
    }

    fn step(&mut self, step: Move) {
        match step {
            Move::Copy { to, from } => self.registers[to as usize] = self.registers[from as usize],
            Move::Constant { to, bits } => self.registers[to as usize] = self.constant(bits),
            Move::Swap(a, b) => self.registers.swap(a as usize, b as usize),
        }
    }

    fn copy(&mut self, dst: Regs, src: Operand) {
        if let Operand::Regs(src) = src {
            return self
                .words
                .copy_within(src.first as usize..src.numbers().end as usize, dst.first as usize);
        }
        for (index, word) in dst.numbers().enumerate() {
            let Operand::Constant(bits) = src.word(index) else { unreachable!("a copy has a source") };
            self.words[word as usize] = self.constant(bits as u32);
        }
    }

    /// Runs an instruction in both programs, or gives a word that it would not find.
    fn execute(&mut self, inst: &Inst, operands: &mut impl Iterator<Item = u32>) -> Result<(), u32> {
        let mut next = |regs: Regs| operands.next().ok_or(regs.first);
        let mut inputs = 0;
        for regs in inst.srcs.iter().filter_map(|src| src.regs()) {
            self.read(regs, next(regs)?)?;
            inputs += 1;
        }
        let mut starts = [0; 2];
        for (start, &regs) in starts.iter_mut().zip(&inst.dsts) {
            *start = next(regs)?;
        }
        // The inputs after the sources are the tied destinations.
        for (regs, start) in inst.inputs().skip(inputs).zip(starts) {
            self.read(regs, start)?;
        }
        if let Some(implicit) = inst.opcode().map(|opcode| opcode.info().implicit_reads()) {
            let vcc = implicit.vcc.then(|| Regs::vcc(self.function.target));
            for regs in vcc.into_iter().chain(implicit.m0.then_some(Regs::physical(Register::M0))) {
                self.read(regs, regs.first)?;
            }
        }
        for (regs, start) in inst.dsts.iter().zip(starts) {
            for (word, register) in regs.numbers().zip(start..) {
                let value = self.new_value();
                self.words[word as usize] = value;
                *self.registers.get_mut(register as usize).ok_or(word)? = value;
            }
        }
        Ok(())
    }

    fn read(&self, regs: Regs, start: u32) -> Result<(), u32> {
        regs.numbers()
            .zip(start..)
            .try_for_each(|(word, register)| self.holds(register, word).then_some(()).ok_or(word))
    }
}
