//! The list scheduler.
//!
//! Takes a block's instructions with their dependence graph and deadlines, and gives their indices in a new order.
//!
//! A wave issues in order, so an instruction whose operand is late stalls everything behind it. List scheduling fills
//! those gaps greedily, from the block's start. An instruction is *ready* once all its predecessors in the graph have
//! been issued. Each step does this:
//!
//! 1. The *candidates* are the first few of the ready list, less those that `pressure.rs` has no room for.
//! 2. A copy that coalescing can remove is taken as soon as its source has arrived. Otherwise the [`Policy`] picks a
//!    candidate, perhaps by its [`Cost`]. With no candidate, the next of the fallback order is taken.
//! 3. The instruction is issued: time advances, and its successors learn when its result will arrive.
//!
//! The default is to take the candidate that stalls least, with a small bias towards the *critical path*: the chain
//! of dependent instructions with the most load latency on it. If a load takes 80 slots:
//!
//! ```text
//! source            step  candidates, with their stalls     issued
//! a = load p        1     a: 0    b: 0                      a = load p
//! x = a * 2         2     x: 79   b: 0                      b = load q
//! b = load q        3     x: 78   y: 79                     x = a * 2
//! y = b * 2         4     y: 0                              y = b * 2
//! ```
//!
//! In a paced block only the instructions that should issue soonest are candidates. So no cost can undo the read-ahead,
//! or leave the matrix pipe idle for long.

use super::policy::Chooser;
use super::pressure::PressureTracker;
use super::ready::{Problem, Progress};
use super::{Candidate, Cost, InstructionKind, Policy};
use crate::ir::Source;
use crate::isa::File;
use crate::mir::Function;
use crate::mir::hazard_tracker::{Hazards, Padding};
use crate::mir::wait_tracker::{Wait, Waits};
use crate::regalloc::demand::Pressure;
use crate::target::Target;

/// Schedules the blocks of one function, in the order in which they are laid out.
///
/// The two trackers keep their state from the last block that was scheduled. That need not be the block that runs
/// before this one, but a guess is enough: the real waits and nops are inserted after allocation.
pub struct ListScheduler<'a> {
    target: Target,
    source: &'a Source,
    policy: Policy,
    cost: &'a Cost,
    chooser: Chooser,
    waits: Waits<'a>,
    hazards: Hazards,
}

impl<'a> ListScheduler<'a> {
    pub fn new(function: &Function, source: &'a Source, policy: Policy, cost: &'a Cost) -> Self {
        let target = function.target;
        let (waits, hazards) = (Waits::new(target, source), Hazards::new(function));
        ListScheduler { target, source, policy, cost, chooser: Chooser::new(policy), waits, hazards }
    }

    /// Gives the indices of a block's instructions in their new order. `pressure` must have been started on the
    /// block.
    pub fn order(&mut self, problem: &Problem, pressure: &mut PressureTracker, limit: Pressure) -> Vec<u32> {
        let (insts, is_paced) = (problem.insts, problem.timing.is_paced);
        let mut progress = Progress::new(problem, pressure, limit);
        let critical_path = problem.deadlines.iter().map(|own| own.height).max().unwrap_or(0);
        self.chooser.start_block(insts.iter().map(|inst| self.source.position(inst.origin.location).line));
        // The ready list can find the cheapest by this cost itself, without pricing every candidate.
        let follows_rank = self.policy == Policy::Priority && matches!(self.cost, Cost::Latency);

        let (mut order, mut candidates) = (Vec::with_capacity(insts.len()), Vec::new());
        while order.len() < insts.len() {
            let (chosen, padding) = match progress.vanishing_copy() {
                Some(copy) => (copy, None),
                None if follows_rank => self.best_ranked(&mut progress, critical_path),
                None => {
                    progress.candidates(&mut candidates);
                    if is_paced {
                        self.keep_timely(&mut candidates, &progress);
                    }
                    (self.choose(&candidates, &progress, critical_path), None)
                }
            };
            let (inst, mut nops) = (&insts[chosen], 0);
            if !problem.timing.nodes[chosen].is_free {
                let padding = padding.unwrap_or_else(|| self.hazards.peek(inst));
                self.hazards.advance(inst, &padding);
                nops = padding.nops();
            }
            if self.cost.reads_waits() {
                self.waits.advance(inst, self.waits.peek(inst));
            }
            progress.issue(chosen, nops);
            order.push(chosen as u32);
        }
        order
    }

    /// The default's choice, with its padding. Finding that is slow, so it is found only for a winner.
    fn best_ranked(&self, progress: &mut Progress, critical_path: u32) -> (usize, Option<Padding>) {
        loop {
            let best = match progress.problem.timing.is_paced {
                true => progress.least_ranked(),
                false => progress.least_delayed(critical_path),
            };
            if progress.problem.timing.nodes[best].is_free {
                return (best, None);
            }
            let padding = self.hazards.peek(&progress.problem.insts[best]);
            let until = progress.slots + padding.nops();
            if until <= progress.padded_until[best].max(progress.slots) {
                return (best, Some(padding));
            }
            progress.padded_until[best] = until;
        }
    }

    /// Keeps those of a paced block's candidates that should issue soonest, in the order that the policy expects.
    fn keep_timely(&self, candidates: &mut Vec<usize>, progress: &Progress) {
        let (next_mma, fallback) = (progress.next_mma_start(), progress.first_of_fallback());
        candidates.extend((!candidates.contains(&fallback)).then_some(fallback));
        let mut ranked: Vec<_> =
            candidates.drain(..).map(|index| (progress.rank(index, next_mma), index)).collect();
        ranked.sort_unstable();
        candidates.extend(
            ranked.iter().take_while(|(rank, _)| rank.time == ranked[0].0.time).map(|&(_, index)| index),
        );
        if self.policy != Policy::Priority {
            candidates.sort_unstable();
        }
    }

    fn choose(&mut self, candidates: &[usize], progress: &Progress, critical_path: u32) -> usize {
        let Self { target, source, cost, chooser, waits, hazards, .. } = self;
        let (Problem { insts, timing, deadlines, .. }, is_custom) =
            (progress.problem, matches!(cost, Cost::Custom(_)));
        // If the price cannot be less than `to_beat`, it may be too low, though never below `to_beat`.
        let price = |index: usize, to_beat: f64| {
            let slack = if timing.is_paced { 0 } else { critical_path - deadlines[index].height };
            let inst = &insts[index];
            let mut candidate = Candidate {
                target: *target,
                kind: InstructionKind::of(timing.nodes[index].unit),
                line: if is_custom { source.position(inst.origin.location).line.number } else { 0 },
                nops: 0,
                wait: if cost.reads_waits() { waits.peek(inst) } else { Wait::default() },
                stall: (progress.start(index) - progress.now).div_ceil(progress.slot),
                slack: slack / progress.slot,
                vgprs: progress.pressure.change(index)[File::Vector],
            };
            // Finding the nops is slow. They can only raise a built-in cost, so a candidate that already loses skips it.
            let least = if is_custom { f64::NEG_INFINITY } else { cost.of(&candidate) };
            if least >= to_beat {
                return least;
            }
            candidate.nops = hazards.peek(inst).nops();
            cost.of(&candidate)
        };
        match *candidates {
            [] => progress.first_of_fallback(),
            [only] => only,
            _ => chooser.choose(candidates, price),
        }
    }
}
