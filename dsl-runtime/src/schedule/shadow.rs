//! Orders a block of matrix products so that everything else runs in their shadow.
//!
//! It works from the block's end to its start, and times count clocks before the end. Products keep their order and
//! follow each other as closely as the pipe allows. Any other instruction takes the first free slot that is a whole
//! latency ahead of what needs it: so loads come just early enough, and take no more registers than that needs.
//! Accesses are spaced out, since a burst of them would fill a queue and hold up the products behind it. A loop's
//! prefetches are the exception to lateness: they go at the start of their step.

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
    /// For a loop's prefetch, the time at which its step starts, or as soon after as the pipe takes it.
    home: u32,
}

struct Planner<'a> {
    insts: &'a [Inst],
    clocks: &'static Clocks,
    timings: Vec<Timing>,
    /// The block is a whole loop.
    repeats: bool,
    /// The next free slot, and when each pipe was last given an instruction.
    now: u32,
    last_issues: [u32; PIPES],
}

/// `tail` is how many of the instructions come from the loop's last iteration, and is `None` if the block is no loop.
pub fn order(
    insts: &[Inst],
    mut graph: Adjacency,
    target: Target,
    tail: Option<usize>,
    pressure: &mut Receding,
    limit: Demand,
) -> Vec<usize> {
    let mut planner = Planner::new(insts, target, tail);
    let mut waiting = std::mem::take(&mut graph.waiting);
    let mut ready: [Vec<usize>; PIPES] = Default::default();
    for index in (0..insts.len()).filter(|&index| waiting[index] == 0) {
        ready[planner.timings[index].pipe as usize].push(index);
    }
    let mut order = Vec::with_capacity(insts.len());
    while let Some(chosen) = planner.choose(&ready, |inst| pressure.allows(inst, limit)) {
        let queue = &mut ready[planner.timings[chosen].pipe as usize];
        queue.remove(queue.partition_point(|&other| other < chosen));
        let issued = planner.issue(chosen);
        pressure.recede(&insts[chosen]);
        order.push(chosen);
        for &edge in graph.of(chosen) {
            let (earlier, due) = (edge.from as usize, issued + planner.latency(edge, issued, target));
            let timing = &mut planner.timings[earlier];
            timing.due = timing.due.max(due);
            waiting[earlier] -= 1;
            if waiting[earlier] == 0 {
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
    fn new(insts: &'a [Inst], target: Target, tail: Option<usize>) -> Self {
        let clocks = &target.caps().latencies.clocks;
        let (mut position, mut counts) = (0, [0; PIPES]);
        let mut timings = Vec::with_capacity(insts.len());
        for inst in insts {
            let spacing = inst.product(target).map_or(0, |(_, clocks)| clocks);
            timings.push(Timing { pipe: pipe(inst), spacing, position, home: 0, due: 0 });
            counts[pipe(inst) as usize] += 1;
            position += spacing;
        }
        let (repeats, lead) = (tail.is_some(), timings[tail.unwrap_or(0)].position);
        let mut home = u32::MAX;
        let ends_in_barrier = repeats && insts.iter().any(|inst| matches!(inst.op, Op::Drain(_)));
        for (timing, inst) in timings.iter_mut().zip(insts) {
            // The accesses of a kind are spread over no more than three quarters of the products' time.
            let share = 3 * position / (4 * counts[timing.pipe as usize]);
            match timing.pipe {
                Pipe::Lds => timing.spacing = share.min(clocks.lds_spacing),
                Pipe::Memory => timing.spacing = share.min(clocks.memory_spacing),
                Pipe::Matrix | Pipe::Other => {}
            }
            if repeats && timing.pipe == Pipe::Memory && (inst.is_transfer() || !inst.dsts.is_empty()) {
                home = (position - timing.position + lead).min(home.saturating_sub(timing.spacing));
                timing.home = home;
                timing.due = home.min(clocks.memory);
            }
            if ends_in_barrier && timing.pipe == Pipe::Lds && inst.effect != Effect::None {
                timing.due = clocks.lds_drain;
            }
        }
        Planner {
            insts,
            clocks,
            timings,
            repeats,
            now: if repeats { clocks.branch } else { 0 },
            last_issues: [0; PIPES],
        }
    }

    /// The first time at which a ready instruction could be placed.
    fn time(&self, index: usize) -> u32 {
        let Timing { pipe, spacing, due, .. } = self.timings[index];
        (self.last_issues[pipe as usize] + spacing).max(due).max(self.now)
    }

    /// The instruction that can be placed soonest, of those that `fits` the registers; or else the latest in the source.
    fn choose(&self, ready: &[Vec<usize>; PIPES], fits: impl Fn(&Inst) -> bool) -> Option<usize> {
        let mut best = ((u32::MAX, 0, false), *ready.iter().filter_map(|queue| queue.last()).max()?);
        for (pipe, queue) in ready.iter().enumerate() {
            // Products out of order would keep more factors alive.
            let window = if pipe == Pipe::Matrix as usize { 1 } else { WINDOW };
            for &index in queue.iter().rev().take(window) {
                // Stores go last, which gives what they store the longest to arrive.
                let rank = (
                    self.time(index),
                    pipe,
                    pipe == Pipe::Lds as usize && !self.insts[index].dsts.is_empty(),
                );
                if rank < best.0 && fits(&self.insts[index]) {
                    best = (rank, index);
                }
            }
        }
        Some(best.1)
    }

    /// Places an instruction, and gives its time.
    fn issue(&mut self, index: usize) -> u32 {
        let (inst, issued) = (&self.insts[index], self.time(index));
        let is_marker = inst.is_free()
            || matches!(inst.op, Op::Drain(_) | Op::Await(_) | Op::Boundary(_) | Op::Priority(_));
        self.now = issued + if is_marker { 0 } else { self.clocks.slot };
        self.last_issues[self.timings[index].pipe as usize] = issued;
        issued
    }

    /// How long after the first instruction of an edge the second can issue without a stall.
    fn latency(&self, edge: Edge, issued: u32, target: Target) -> u32 {
        let [(first, from), (second, to)] =
            [edge.from, edge.to].map(|index| (&self.insts[index as usize], self.timings[index as usize]));
        let awaits_copy = first.is_transfer()
            && !second.is_transfer()
            && (to.pipe == Pipe::Lds || matches!(second.op, Op::Await(_)));
        match from.pipe {
            Pipe::Matrix if edge.carries_value && to.pipe == Pipe::Matrix => from.spacing,
            Pipe::Matrix if edge.carries_value => from.spacing + 4 * self.clocks.slot,
            Pipe::Lds if edge.carries_value => self.clocks.lds,
            Pipe::Lds if matches!(second.op, Op::Drain(_)) || second.is_transfer() => self.clocks.lds_drain,
            Pipe::Memory if edge.carries_value || awaits_copy => match to.position - from.position {
                // To go further would drag along what must come before it.
                1.. if self.repeats => from.home.saturating_sub(issued).min(self.clocks.memory),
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
