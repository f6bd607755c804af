//! Dead-code elimination on the machine IR, before registers are allocated.
//!
//! Selection relies on it: a pattern that folds an operand into its user leaves the operand's own instruction
//! behind. One sweep is enough, since [`Liveness`] ignores the reads of dead instructions.

use super::liveness::{LiveSet, Liveness};
use super::{Block, Function, Terminator};

/// Empties the blocks that the wave cannot reach, and removes each instruction that has no side effect and no live
/// result. Returns the liveness of what is left.
pub fn remove_dead_code(function: &mut Function) -> Liveness {
    let reached = function.flow_forward((), |block| function.linear(block), |_, _| {}, |_, _| false);
    for (data, _) in function.blocks.values_mut().zip(reached).filter(|(_, reached)| reached.is_none()) {
        data.insts.clear();
        data.logical.clear();
        if data.end.destination().is_some() {
            data.end = Terminator::Next;
        }
    }
    let liveness = Liveness::of(function);
    remove_dead_code_in(function, &liveness, function.blocks.keys());
    liveness
}

/// Removes the dead instructions of these blocks alone.
pub fn remove_dead_code_in(
    function: &mut Function,
    liveness: &Liveness,
    blocks: impl Iterator<Item = Block>,
) {
    let (mut live, target) = (LiveSet::new(function), function.target);
    for block in blocks {
        liveness.at_end(function, block, &mut live);
        let insts = &mut function.blocks[block].insts;
        let mut needed: Vec<bool> = insts.iter().rev().map(|inst| live.step_back(inst, target)).collect();
        insts.retain(|_| needed.pop() == Some(true));
    }
}
