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
    /// The next free slot, and when each pipe was last given an instruction.
    now: u32,
    last_issues: [u32; PIPES],
}

pub fn order(
    insts: &[Inst],
    graph: &Adjacency,
    target: Target,
    repeats: bool,
    pressure: &mut Receding,
    limit: Demand,
) -> Vec<usize> {
    let mut planner = Planner::new(insts, target, repeats);
    let leaders = leaders(insts);
    let outer_edges = |index: usize| {
        let leaders = &leaders;
        graph.of(index).iter().filter(move |edge| leaders[edge.from as usize] != leaders[index])
    };
    let mut waiting = vec![0; insts.len()];
    (0..insts.len()).flat_map(outer_edges).for_each(|edge| waiting[leaders[edge.from as usize]] += 1);
    let mut ready: [Vec<usize>; PIPES] = Default::default();
    for index in (0..insts.len()).filter(|&index| leaders[index] == index && waiting[index] == 0) {
        ready[planner.timings[index].pipe as usize].push(index);
    }
    let mut order = Vec::with_capacity(insts.len());
    while let Some(leader) = planner.choose(&ready, |inst| pressure.allows(inst, limit)) {
        let queue = &mut ready[planner.timings[leader].pipe as usize];
        queue.remove(queue.partition_point(|&other| other < leader));
        for chosen in (0..=leader).rev().take_while(|&index| leaders[index] == leader) {
            let issued = planner.issue(chosen, chosen == leader);
            pressure.recede(&insts[chosen]);
            order.push(chosen);
            for &edge in outer_edges(chosen) {
                let (earlier, due) = (leaders[edge.from as usize], issued + planner.latency(edge, target));
                let timing = &mut planner.timings[earlier];
                timing.due = timing.due.max(due);
                waiting[earlier] -= 1;
                if waiting[earlier] == 0 {
                    let queue = &mut ready[timing.pipe as usize];
                    queue.insert(queue.partition_point(|&other| other < earlier), earlier);
                }
            }
        }
    }
    order.reverse();
    order
}

/// For each instruction, the last of those that it is placed with. Neighbours that take a priority of their own along
/// stay together, so that the level changes once for them all.
fn leaders(insts: &[Inst]) -> Vec<usize> {
    let mut leaders: Vec<usize> = (0..insts.len()).collect();
    if insts.iter().any(|inst| matches!(inst.op, Op::Priority(_))) {
        let has_own_level = |inst: &Inst| inst.heeds_priority() && !inst.is_bound_by_priority();
        for index in
            (1..insts.len()).rev().filter(|&index| insts[index - 1..=index].iter().all(has_own_level))
        {
            leaders[index - 1] = leaders[index];
        }
    }
    leaders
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
            // A copy that the next iteration awaits stays as early as the source has it.
            if repeats && inst.is_transfer() {
                timing.due = (position - timing.position).min(clocks.memory);
            }
            if ends_in_barrier && timing.pipe == Pipe::Lds && inst.effect != Effect::None {
                timing.due = clocks.lds;
            }
        }
        Planner { insts, clocks, timings, repeats, now: 0, last_issues: [0; PIPES] }
    }

    /// The first time at which a ready instruction could be placed.
    fn time(&self, index: usize) -> u32 {
        let Timing { pipe, spacing, due, .. } = self.timings[index];
        (self.last_issues[pipe as usize] + spacing).max(due).max(self.now)
    }

    /// The instruction that can be placed soonest, of those that `fits` the registers; or else the latest in the source.
    fn choose(&self, ready: &[Vec<usize>; PIPES], fits: impl Fn(&Inst) -> bool) -> Option<usize> {
        let mut best = (u32::MAX, *ready.iter().filter_map(|queue| queue.last()).max()?);
        for (pipe, queue) in ready.iter().enumerate() {
            // Products out of order would keep more factors alive.
            let window = if pipe == Pipe::Matrix as usize { 1 } else { WINDOW };
            for &index in queue.iter().rev().take(window) {
                if self.time(index) < best.0 && fits(&self.insts[index]) {
                    best = (self.time(index), index);
                }
            }
        }
        Some(best.1)
    }

    /// Places an instruction, in its own time or else straight before the last, and gives that time.
    fn issue(&mut self, index: usize, in_own_time: bool) -> u32 {
        let (inst, issued) = (&self.insts[index], if in_own_time { self.time(index) } else { self.now });
        let is_marker = inst.is_free()
            || matches!(inst.op, Op::Drain(_) | Op::Await(_) | Op::Boundary(_) | Op::Priority(_));
        self.now = issued + if is_marker { 0 } else { self.clocks.slot };
        self.last_issues[self.timings[index].pipe as usize] = issued;
        issued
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
