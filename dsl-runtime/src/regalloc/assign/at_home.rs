//! The usual case of assignment: every bundle has a home, so no value has to move and no register needs to be tracked.

use crate::mir::liveness::Liveness;
use crate::mir::{Class, Function, Op, Operand, PHYSICAL};
use crate::regalloc::allocation::{Allocation, BlockAllocation, Move, sequentialise};
use crate::regalloc::checker::FIXED;
use crate::regalloc::constraints::each_constrained_source;
use crate::regalloc::homes::Plan;

/// The allocation in which each word stays at its home. `None` if a word has none, or an instruction cannot read it there.
pub fn at_home(function: &Function, liveness: &Liveness, plan: &Plan) -> Option<Allocation> {
    if !plan.homes.homeless.is_empty() {
        return None;
    }
    let (virtuals, target) = (&function.virtuals, function.target);
    let planned = |word: u32| {
        let slot = plan.bundles.slot_of_word(function, word)?;
        Some(plan.homes.starts[slot.bundle]? + slot.offset)
    };
    let homes: Vec<u32> = (PHYSICAL..virtuals.end()).map(|word| planned(word).unwrap_or(word)).collect();
    let home = |word: u32| word.checked_sub(PHYSICAL).map_or(word, |index| homes[index as usize]);
    // The plan heeds every constraint but this erratum's.
    let mut is_allowed = true;
    for inst in function.insts().take_while(|_| target.caps().wide_shift_erratum) {
        each_constrained_source(inst, target, |regs, constraint| {
            is_allowed &=
                !virtuals.is_allocated(regs.first) || constraint.allows(home(regs.first), regs.count.into());
        });
    }
    if !is_allowed {
        return None;
    }

    let (mut allocation, mut copies) = (Allocation::with_capacity(function.blocks.len()), Vec::new());
    for (block, data) in &function.blocks {
        let is_tracked = |&&word: &&u32| virtuals.class(word) != Class::Special || word < FIXED.start;
        let live = liveness.at_start(block);
        let mut entry = Vec::with_capacity(live.len());
        entry.extend(live.iter().filter(is_tracked).map(|&word| (word, home(word))));
        let (mut operands, mut moves) = (Vec::with_capacity(3 * data.insts.len()), Vec::new());
        for (index, inst) in data.insts.iter().enumerate() {
            if inst.op != Op::Copy {
                inst.registers().for_each(|regs| operands.push(home(regs.first)));
                continue;
            }
            copies.clear();
            for (offset, to) in inst.dsts[0].numbers().map(home).enumerate() {
                match inst.srcs[0].word(offset) {
                    Operand::Constant(bits) => moves.push((index, Move::Constant { to, bits: bits as u32 })),
                    source => copies.extend(source.regs().map(|from| (to, home(from.first)))),
                }
            }
            sequentialise(&copies, |step| moves.push((index, step)));
        }
        allocation[block] = BlockAllocation { entry, operands, moves };
    }
    Some(allocation)
}
