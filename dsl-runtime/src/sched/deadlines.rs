//! Deadlines: how urgent each instruction of a block is, and which should not go early.
//!
//! Takes a block with its dependence graph, and gives a [`Deadline`] for each instruction.
//!
//! # Blocks of MMAs
//!
//! An MMA takes one issue slot, but keeps the matrix pipe busy for several. The block runs at full speed if the next
//! MMA is always ready in time, and all other instructions issue in the slots between. So each LDS read must come a
//! whole latency before the MMA that uses it. It should come little earlier, because its result holds registers from
//! then on, and accumulators leave few. And accesses must not come in bursts: they would fill a queue, and since a wave
//! issues in order, the MMAs behind them would wait too.
//!
//! An instruction's *height* is the clocks before the block's end by which it must issue, for the MMAs to run back to
//! back in the source's order. On gfx942 an LDS read takes 128 clocks, reads are spaced 32 apart, and these MMAs take 32:
//!
//! ```text
//! source          height
//! read x          224        160 for its latency, but `read y` and `read z` take that time and the next
//! read y          192
//! read z          160        32 + 128
//! mma ..          64
//! mma x, y, z     32
//! ```
//!
//! The scheduler compares a height with that of the next MMA, to tell how long the instruction can wait.
//!
//! # Other blocks
//!
//! Those wait for memory, so an instruction's height is the most load latency on any path from it to the block's end.

use super::dependences::{Adjacency, Dependences};
use super::timing::{PIPES, Pipe, Role, Timing};
use crate::isa::Unit;
use crate::mir::loops::Loops;
use crate::mir::{Function, Inst, Regs};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The accesses of one pipe are spread over at most this many quarters of the time that the block's MMAs take.
const ACCESS_SPREAD_QUARTERS: u32 = 3;

#[derive(Clone, Copy, Default)]
pub struct Deadline {
    pub height: u32,
    /// Whether it should wait until its height is near, since going early would cost registers or a stall.
    pub is_held: bool,
    /// For a global load, how much MMA work should have started before it.
    pub release: u32,
    /// Whether it goes before an MMA that could issue at the same time.
    pub is_urgent: bool,
    /// The gap that it should leave before the next instruction of its pipe.
    pub spacing: u32,
    /// When the values that the loop's previous iteration loaded for it are expected, from the block's start.
    pub arrival: u32,
}

/// Whether a block branches back to its own start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BlockShape {
    Straight,
    /// It starts with MMAs of the previous iteration that take `overlap` clocks.
    Loop {
        overlap: u32,
    },
}

/// For each register, whether some loop loads it from global memory, or copies such a register into it.
pub struct LoadedInLoops(Vec<bool>);

impl LoadedInLoops {
    pub fn of(function: &Function, loops: &Loops) -> Self {
        let mut loaded = vec![false; function.virtuals.end() as usize];
        for (_, data) in function.blocks.iter().filter(|&(block, _)| loops.weight(block) > 1) {
            for inst in &data.insts {
                if inst.unit().is_vmem() || inst.copied().is_some_and(|(_, src)| loaded[src.first as usize]) {
                    inst.dsts
                        .iter()
                        .flat_map(|dst| dst.numbers())
                        .for_each(|word| loaded[word as usize] = true);
                }
            }
        }
        LoadedInLoops(loaded)
    }
}

/// The deadlines of a block of MMAs.
pub fn paced(
    insts: &[Inst],
    graph: &Dependences,
    timing: &Timing,
    shape: BlockShape,
    LoadedInLoops(loaded): &LoadedInLoops,
) -> Vec<Deadline> {
    let (nodes, clocks) = (&timing.nodes, &timing.latencies.clocks);
    let (mut counts, mut steps) = ([0; PIPES], 0);
    for node in nodes {
        counts[node.pipe as usize] += 1;
        // Each barrier comes with a wait, so the waits stand for the steps of a loop.
        steps += u32::from(node.role == Role::Drain);
    }
    // Where there are too many accesses for their ideal spacing, they share the time evenly.
    let share = counts.map(|count| ACCESS_SPREAD_QUARTERS * timing.mma_clocks / (4 * count.max(1)));
    // A step's loads start while the last MMAs of the step before are running.
    let overlap = if let BlockShape::Loop { overlap } = shape { overlap } else { 0 };
    // If a load takes longer than a step's MMAs, the loop's speed depends on how soon after a barrier its DMAs start.
    let is_memory_bound = timing.mma_clocks + overlap < steps * clocks.memory;

    let has_slack = dmas_with_slack(timing, shape);

    let mut step_start = u32::MAX;
    let mut deadlines = Vec::with_capacity(nodes.len());
    // For each global load, the height of the start of its step.
    let mut step_starts = vec![0; nodes.len()];
    for (index, (node, inst)) in nodes.iter().zip(insts).enumerate() {
        let mut own = Deadline {
            is_urgent: node.pipe == Pipe::Control && node.role != Role::Await,
            ..Deadline::default()
        };
        own.is_urgent |= node.role == Role::Dma && is_memory_bound && !has_slack[index];
        let share = share[node.pipe as usize];
        own.spacing = match node.pipe {
            Pipe::Lds if node.role == Role::Load => share.min(clocks.lds_spacing),
            Pipe::Lds => share.min(clocks.lds_store_spacing),
            // A tensor DMA moves a whole tile, so there are too few to queue.
            Pipe::Memory if node.unit == Unit::Tensor && is_memory_bound => 0,
            // An LDS DMA cannot start before its step's barrier, so it has less time to spare.
            Pipe::Memory if node.role == Role::Dma => share.min(clocks.memory_spacing) / 2,
            Pipe::Memory => share.min(clocks.memory_spacing),
            Pipe::Transcendental => timing.latencies.issue.transcendental_pipe * clocks.slot,
            _ => node.duration,
        };
        own.is_held = match node.pipe {
            Pipe::Matrix | Pipe::Memory => false,
            _ if node.is_free || node.role == Role::Await || node.touches_lds && node.role == Role::Load => {
                true
            }
            _ => inst.inputs().any(|regs| loaded[regs.first as usize]),
        };
        if has_slack[index] && node.unit == Unit::Tensor {
            // It would take the LDS banks from the reads that the step's MMAs wait for.
            own.is_held = true;
        } else if node.pipe == Pipe::Memory && node.role != Role::None {
            let left = timing.mma_clocks + overlap - node.mma_clocks_before;
            step_start = left.min(step_start.saturating_sub(own.spacing));
            step_starts[index] = step_start;
            own.release = timing.mma_clocks.saturating_sub(step_start);
            if timing.barriers_drain && steps > 0 {
                // The barrier at its step's start would wait for it, so it goes after the step's first MMA.
                own.release = own.release.max(node.mma_clocks_before + 1);
            }
            own.height = step_start.min(clocks.memory);
        } else if node.touches_lds && steps > 0 && shape != BlockShape::Straight {
            // The next iteration's first barrier will wait for it.
            own.height = clocks.lds_drain;
        }
        deadlines.push(own);
    }
    raise_heights(&mut deadlines, graph.predecessors(), timing, &step_starts);
    deadlines
}

/// For each instruction, whether it is a loop's DMA that is not waited for before the next barrier, and so has a whole
/// step to spare.
fn dmas_with_slack(Timing { nodes, .. }: &Timing, shape: BlockShape) -> Vec<bool> {
    let mut has_slack = vec![false; nodes.len()];
    if shape == BlockShape::Straight || nodes.iter().all(|node| node.role != Role::Dma) {
        return has_slack;
    }
    // The effects of the waits between here and the next barrier. The second round sees past the back edge.
    let mut awaited = Vec::new();
    for (index, node) in nodes.iter().enumerate().rev().cycle().take(2 * nodes.len()) {
        match node.role {
            Role::Drain => awaited.clear(),
            Role::Await | Role::AwaitAtBarrier => awaited.push(node.effect),
            Role::Dma => has_slack[index] = !awaited.contains(&node.effect),
            _ => {}
        }
    }
    has_slack
}

/// Works back from the block's end, the lowest instruction first, so that each pipe's instructions can be spaced out
/// in the order in which they are needed.
fn raise_heights(
    deadlines: &mut [Deadline],
    mut predecessors: Adjacency,
    timing: &Timing,
    step_starts: &[u32],
) {
    let nodes = &timing.nodes;
    let mut blockers = std::mem::take(&mut predecessors.blockers);
    let mut mmas: Vec<usize> = (0..nodes.len()).filter(|&index| nodes[index].pipe == Pipe::Matrix).collect();
    mmas.iter().rev().skip(1).for_each(|&index| blockers[index] += 1);
    let mut finished: BinaryHeap<_> = (0..nodes.len())
        .filter(|&index| blockers[index] == 0)
        .map(|index| (Reverse(deadlines[index].height), index))
        .collect();
    let mut last = [0; PIPES];
    while let Some((_, index)) = finished.pop() {
        let (pipe, own) = (nodes[index].pipe, &mut deadlines[index]);
        if matches!(pipe, Pipe::Lds | Pipe::Matrix) {
            own.height = own.height.max(last[pipe as usize] + own.spacing);
            last[pipe as usize] = own.height;
        }
        let Deadline { height, is_urgent, .. } = *own;
        let mut release = |earlier: usize, height: u32| {
            blockers[earlier] -= 1;
            finished.extend((blockers[earlier] == 0).then_some((Reverse(height), earlier)));
        };
        for &edge in predecessors.of(index) {
            let (from, earlier) = (edge.from as usize, &mut deadlines[edge.from as usize]);
            earlier.height = earlier.height.max(height + timing.latency(edge));
            if timing.is_prefetch(edge) {
                earlier.height =
                    earlier.height.max(step_starts[from].min(height + timing.latencies.clocks.memory));
            }
            if timing.awaits_memory(edge) && !timing.is_prefetch(edge) {
                earlier.release = 0;
            }
            earlier.is_urgent |= is_urgent && edge.carries_value && nodes[from].unit == Unit::Salu;
            release(from, earlier.height);
        }
        if pipe == Pipe::Matrix {
            mmas.pop();
            mmas.last()
                .into_iter()
                .for_each(|&earlier| release(earlier, deadlines[earlier].height.max(height)));
        }
    }
}

/// The deadlines of a block that is not paced.
pub fn unpaced(insts: &[Inst], successors: &Adjacency, timing: &Timing, is_in_loop: bool) -> Vec<Deadline> {
    let (latencies, mut deadlines) = (timing.latencies, vec![Deadline::default(); insts.len()]);
    for (index, node) in timing.nodes.iter().enumerate().rev() {
        let below = successors.of(index).iter().map(|edge| deadlines[edge.to as usize].height).max();
        let own = if matches!(node.role, Role::Load | Role::Dma) { latencies.of(node.unit) } else { 0 };
        deadlines[index].height = below.unwrap_or(0) + own * latencies.clocks.slot;
    }
    if is_in_loop {
        expect_prefetches(&mut deadlines, insts, timing);
    }
    deadlines
}

/// Estimates when the values that the loop's previous iteration loaded will arrive.
///
/// A prefetching loop loads a value and copies it into a loop variable, which the next iteration reads. The graph has
/// no edge for that, so the read would seem ready at once, and would be issued ahead of the loads that should overlap
/// its wait.
fn expect_prefetches(deadlines: &mut [Deadline], insts: &[Inst], timing: &Timing) {
    let latencies = timing.latencies;
    // By register: the arrival of each loaded value; and for each variable that one is copied into, the position of
    // the copy and that arrival.
    let (mut loaded, mut carried) = (FxHashMap::default(), FxHashMap::default());
    for ((inst, node), position) in insts.iter().zip(&timing.nodes).zip(0..) {
        if node.unit.is_vmem() {
            let arrival =
                (latencies.of(node.unit) + position * latencies.of(Unit::Valu)) * latencies.clocks.slot;
            loaded.extend(inst.dsts.iter().flat_map(|dst| dst.numbers()).map(|number| (number, arrival)));
        } else if let Some((dst, src)) = inst.copied() {
            carried.extend(loaded.get(&src.first).map(|&arrival| (dst.first, (position, arrival))));
        }
    }
    if carried.is_empty() {
        return;
    }
    for ((inst, own), position) in insts.iter().zip(deadlines).zip(0..) {
        let copies = inst.inputs().flat_map(Regs::numbers).filter_map(|number| carried.get(&number));
        let arrivals = copies.filter(|&&(copied, _)| position < copied).map(|&(_, arrival)| arrival);
        own.arrival = arrivals.max().unwrap_or(0);
    }
}
