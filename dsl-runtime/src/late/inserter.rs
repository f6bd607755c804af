//! The driver of the passes that insert instructions according to what came earlier: waits and hazard
//! padding.
//!
//! What an instruction needs depends on every path that leads to it, loops included. So the driver first
//! solves a forward dataflow problem over the linear edges, which gives the state at the start of each block.
//! It then walks each block again from that state, and this time inserts the instructions.

use crate::mir::{Function, Inst};
use cranelift_entity::EntityRef;

/// The state of such a pass at one point of the program.
pub trait Inserter: Clone {
    /// Moves past `inst`, and returns whether anything must be inserted before it. On the inserting walk,
    /// `before` is the block so far, and those instructions are appended to it.
    fn step(&mut self, inst: &Inst, before: Option<&mut Vec<Inst>>) -> bool;

    /// Moves past the branch or jump that ends a block.
    fn branch(&mut self) {}

    /// Merges in the state of another path, so that the result is safe for both. Returns whether it changed.
    fn join(&mut self, other: &Self) -> bool;
}

/// Inserts before each instruction whatever it needs. `entry` is the state at the start of the kernel.
pub fn insert(function: &mut Function, entry: impl Inserter) {
    // Whether each block needs any insertion. The solver's last visit to a block starts from the final state.
    let mut changes = vec![false; function.blocks.len()];
    let states = function.flow_forward(
        entry,
        |block| function.linear(block),
        |block, state| {
            changes[block.index()] =
                function.blocks[block].insts.iter().fold(false, |any, inst| state.step(inst, None) | any);
            if function.blocks[block].end.destination().is_some() {
                state.branch();
            }
        },
        Inserter::join,
    );
    for ((data, state), changes) in function.blocks.values_mut().zip(states).zip(changes) {
        let Some(mut state) = state.filter(|_| changes) else { continue };
        let mut insts = Vec::with_capacity(data.insts.len() + 4);
        for inst in data.insts.drain(..) {
            state.step(&inst, Some(&mut insts));
            insts.push(inst);
        }
        data.insts = insts;
    }
}
