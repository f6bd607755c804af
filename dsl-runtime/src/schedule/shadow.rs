//! Orders a block of matrix products so that everything else runs in their shadow.
//!
//! It works from the block's end to its start, and times count clocks before the end. Products keep their order and
//! follow each other as closely as the pipe allows. Any other instruction takes the first free slot that is a whole
//! latency ahead of what needs it: so loads come just early enough, and take no more registers than that needs.
//! Accesses are spaced out, since a burst of them would fill a queue and hold up the products behind it.

use super::dependences::{Adjacency, Edge};
use super::pressure::{Demand, Receding};
use crate::graph::Effect;
use crate::isa::{Opcode, Unit};
use crate::machine::{Inst, Op};
use crate::target::Target;
use crate::target::latencies::Clocks;

/// Of each pipe's ready instructions, so many are looked at: the latest in the source.
const WINDOW: usize = 12;

/// Of two instructions that could take one slot, that of the earlier pipe here does.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pipe {
    Matrix,
    Other,
    Lds,
    Memory,
}

const PIPES: usize = Pipe::Memory as usize + 1;

#[derive(Clone, Copy)]
struct Timing {
    pipe: Pipe,
    /// The least time from its issue to that of the pipe's next.
    spacing: u32,
    /// The clocks that the products before it in the source take.
    position: u32,
    /// The least time before the block's end at which it should issue.
    due: u32,
}

struct Planner<'a> {
    insts: &'a [Inst],
    clocks: &'static Clocks,
    timings: Vec<Timing>,
    /// The block is a whole loop.
    repeats: bool,
}

pub fn order(
    insts: &[Inst],
    mut graph: Adjacency,
    target: Target,
    repeats: bool,
    pressure: &mut Receding,
    limit: Demand,
) -> Vec<usize> {
    let mut planner = Planner::new(insts, target, repeats);
    let mut ready: [Vec<usize>; PIPES] = Default::default();
    for index in (0..insts.len()).filter(|&index| graph.waiting[index] == 0) {
        ready[planner.timings[index].pipe as usize].push(index);
    }
    let (mut order, mut now, mut last_issues) = (Vec::with_capacity(insts.len()), 0, [0; PIPES]);
    while let Some(&latest) = ready.iter().filter_map(|queue| queue.last()).max() {
        let time = |index: usize| {
            let Timing { pipe, spacing, due, .. } = planner.timings[index];
            (last_issues[pipe as usize] + spacing).max(due).max(now)
        };
        let mut best = (u32::MAX, latest);
        for (pipe, queue) in ready.iter().enumerate() {
            // Products out of order would keep more factors alive.
            let window = if pipe == Pipe::Matrix as usize { 1 } else { WINDOW };
            for &index in queue.iter().rev().take(window) {
                if time(index) < best.0 && pressure.allows(&insts[index], limit) {
                    best = (time(index), index);
                }
            }
        }
        let (chosen, inst) = (best.1, &insts[best.1]);
        let (issued, pipe) = (time(chosen), planner.timings[chosen].pipe as usize);
        let is_marker = inst.is_free() || matches!(inst.op, Op::Drain(_) | Op::Await(_) | Op::Boundary(_));
        now = issued + if is_marker { 0 } else { planner.clocks.slot };
        last_issues[pipe] = issued;
        pressure.recede(inst);
        order.push(chosen);
        let place = ready[pipe].partition_point(|&other| other < chosen);
        ready[pipe].remove(place);
        for position in 0..graph.of(chosen).len() {
            let edge = graph.of(chosen)[position];
            let (earlier, due) = (edge.from as usize, issued + planner.latency(edge, target));
            let timing = &mut planner.timings[earlier];
            timing.due = timing.due.max(due);
            graph.waiting[earlier] -= 1;
            if graph.waiting[earlier] == 0 {
                let queue = &mut ready[timing.pipe as usize];
                queue.insert(queue.partition_point(|&other| other < earlier), earlier);
            }
        }
    }
    order.reverse();
    order
}

fn pipe(inst: &Inst) -> Pipe {
    match inst.unit() {
        Unit::Matrix => Pipe::Matrix,
        Unit::Ds => Pipe::Lds,
        unit if unit.is_vmem() || unit == Unit::Tensor => Pipe::Memory,
        _ => Pipe::Other,
    }
}

impl<'a> Planner<'a> {
    fn new(insts: &'a [Inst], target: Target, repeats: bool) -> Self {
        let clocks = &target.caps().latencies.clocks;
        let (mut position, mut counts) = (0, [0; PIPES]);
        let mut timings = Vec::with_capacity(insts.len());
        for inst in insts {
            let spacing = inst.product(target).map_or(0, |(_, clocks)| clocks);
            timings.push(Timing { pipe: pipe(inst), spacing, position, due: 0 });
            counts[pipe(inst) as usize] += 1;
            position += spacing;
        }
        let ends_in_barrier = repeats && insts.iter().any(|inst| matches!(inst.op, Op::Drain(_)));
        for (timing, inst) in timings.iter_mut().zip(insts) {
            // The accesses of a kind are spread over no more than half of the products' time.
            let share = position / (2 * counts[timing.pipe as usize]);
            match timing.pipe {
                Pipe::Lds => timing.spacing = share.min(clocks.lds_spacing),
                Pipe::Memory => timing.spacing = share.min(clocks.memory_spacing),
                Pipe::Matrix | Pipe::Other => {}
            }
            if ends_in_barrier && timing.pipe == Pipe::Lds && inst.effect != Effect::None {
                timing.due = clocks.lds;
            }
        }
        Planner { insts, clocks, timings, repeats }
    }

    /// How long after the first instruction of an edge the second can issue without a stall.
    fn latency(&self, edge: Edge, target: Target) -> u32 {
        let [(first, from), (second, to)] =
            [edge.from, edge.to].map(|index| (&self.insts[index as usize], self.timings[index as usize]));
        let awaits_copy = first.is_transfer()
            && !second.is_transfer()
            && (to.pipe == Pipe::Lds || matches!(second.op, Op::Await(_)));
        match from.pipe {
            Pipe::Matrix if edge.carries_value && to.pipe == Pipe::Matrix => from.spacing,
            Pipe::Matrix if edge.carries_value => from.spacing + 4 * self.clocks.slot,
            Pipe::Lds if edge.carries_value || matches!(second.op, Op::Drain(_)) || second.is_transfer() => {
                self.clocks.lds
            }
            Pipe::Memory if edge.carries_value || awaits_copy => match to.position - from.position {
                // What a prefetch gains here, the one that the loop carries round would lose.
                distance @ 1.. if self.repeats => distance.min(self.clocks.memory),
                _ => self.clocks.memory,
            },
            _ if first.opcode() == Some(Opcode::SBarrierSignal) => self.clocks.barrier,
            _ if edge.carries_value && !first.is_free() => {
                self.clocks.slot * target.caps().latencies.of(first.unit())
            }
            _ => 0,
        }
    }
}
