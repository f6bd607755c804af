//! The fallback order: an order of a block that needs few registers, and that the scheduler can always finish in.
//!
//! Takes a block with its dependence graph, and gives its instructions' indices in a new order.
//!
//! The source's order would do for most blocks. But a tile program reads whole tiles before its first MMA, which takes
//! many more registers than it needs. So here each load *sinks* to just before the first instruction that must follow
//! it. So does any other instruction that would free no registers by staying where it is.
//!
//! ```text
//! a = read; b = read; x = convert a; y = convert b; mma x; mma y
//! a = read; x = convert a; mma x; b = read; y = convert b; mma y
//! ```

use super::dependences::Adjacency;
use super::timing::{Pipe, Role, Timing};
use crate::mir::Inst;

/// Which instructions sink.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sinking {
    Nothing,
    /// The source may have put a global load early on purpose.
    AllButGlobalLoads,
    Everything,
}

pub fn order(insts: &[Inst], successors: &Adjacency, timing: &Timing, sinking: Sinking) -> Vec<u32> {
    let mut order: Vec<u32> = (0..insts.len() as u32).collect();
    if sinking == Sinking::Nothing {
        return order;
    }
    let mut sinks: Vec<bool> = timing
        .nodes
        .iter()
        .zip(insts)
        .map(|(node, inst)| match node.pipe {
            Pipe::Control | Pipe::Matrix => false,
            Pipe::Memory => node.role == Role::Load && sinking == Sinking::Everything,
            _ => !inst.dsts.is_empty(),
        })
        .collect();
    // What reads the result of an instruction that stays may be its last reader, so it stays too.
    for (index, node) in timing.nodes.iter().enumerate() {
        if !sinks[index] && !insts[index].dsts.is_empty() && node.pipe != Pipe::Memory {
            for edge in successors.of(index).iter().filter(|edge| edge.carries_value) {
                sinks[edge.to as usize] &= timing.nodes[edge.to as usize].role == Role::Load;
            }
        }
    }
    // Each instruction goes just before the one at its place, which is its own if it stays.
    let mut places = order.clone();
    for index in (0..insts.len()).rev().filter(|&index| sinks[index]) {
        let first = successors.of(index).iter().map(|edge| places[edge.to as usize]).min();
        let is_load = timing.nodes[index].role == Role::Load;
        places[index] = first.unwrap_or(if is_load { insts.len() } else { index } as u32);
    }
    order.sort_by_key(|&index| places[index as usize]);
    order
}
