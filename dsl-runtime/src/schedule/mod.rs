//! The scheduler: reorders each block's instructions, before registers are allocated.
//!
//! It is a list scheduler over the dependence graph. At each step a [`Policy`] picks one of the instructions that are
//! ready, perhaps by asking a [`Cost`]. Whatever those two do, the order is legal; and once registers run short, only
//! instructions that need no more of them are on offer.

mod cost;
mod dependences;
mod policy;
mod pressure;

pub use cost::{Candidate, Cost, InstructionKind};
pub use policy::Policy;

use crate::graph::Source;
use crate::isa::Unit;
use crate::machine::liveness::{LiveSet, Liveness};
use crate::machine::{Function, Inst, Op, Regs};
use crate::object::vgpr_budget;
use crate::target::Target;
use crate::timing::hazards::Hazards;
use crate::timing::waits::{Wait, Waits};
use cranelift_entity::EntityRef;
use dependences::{Dependences, Scratch};
use policy::Chooser;
use pressure::{Demand, Pressure};
use rustc_hash::FxHashMap;

/// The scheduler looks at this many of the ready instructions, the earliest in the source, which keeps it linear.
const WINDOW: usize = 40;
/// Room left under each limit for the allocator, which must align tuples.
const SLACK: Demand = Demand { scalar: 16, vector: 4 };

pub fn schedule(
    function: &mut Function,
    liveness: &Liveness,
    source: &Source,
    policy: Policy,
    cost: &Cost,
    vgprs: u32,
) {
    if policy == Policy::Sequential {
        return;
    }
    let target = function.target;
    let mut live = LiveSet::new(function);
    let limit = limit(target, pressure::peak(function, liveness, &mut live), vgprs);
    let mut scheduler = Scheduler {
        target,
        source,
        cost,
        chooser: Chooser::new(policy),
        limit,
        waits: Waits::new(target, source),
        hazards: Hazards::new(target),
        scratch: Scratch::new(function),
    };
    let mut pressure = Pressure::new(function);
    for block in (0..function.blocks.len()).map(EntityRef::new) {
        if function.blocks[block].insts.len() > 1 {
            liveness.at_end(function, block, &mut live);
            pressure.start(function, block, liveness.at_start(block), &live);
            let data = &mut function.blocks[block];
            let order = scheduler.order(&data.insts, data.end.reads(target), &mut pressure);
            let mut insts: Vec<Option<Inst>> = data.insts.drain(..).map(Some).collect();
            data.insts.extend(order.into_iter().filter_map(|index| insts[index].take()));
        }
    }
}

/// Reordering may use the registers that cost no occupancy over what the source's order needs.
fn limit(target: Target, peak: Demand, vgprs: u32) -> Demand {
    let caps = target.caps();
    let steps = (1..=caps.max_waves_per_simd).rev().map(|waves| vgpr_budget(target, 1, waves) as i32);
    let step = steps.into_iter().find(|&step| step >= peak.vector).unwrap_or(i32::MAX).min(vgprs as i32);
    Demand {
        scalar: peak.scalar.max(caps.sgprs as i32 - SLACK.scalar),
        vector: peak.vector.max(step - SLACK.vector),
    }
}

struct Scheduler<'a> {
    target: Target,
    source: &'a Source,
    cost: &'a Cost,
    chooser: Chooser,
    limit: Demand,
    /// Both carry on from the block laid out before, which is a fair guess and no more.
    waits: Waits<'a>,
    hazards: Hazards,
    scratch: Scratch,
}

/// A copy within a file is expected to vanish.
fn is_free(inst: &Inst) -> bool {
    inst.copied().is_some() || inst.op == Op::Undefined
}

/// For each instruction, when the loads that it takes from the loop's last iteration will arrive; 0 if it takes none.
fn prefetch_arrivals(insts: &[Inst], target: Target) -> Vec<u32> {
    let latencies = target.caps().latencies;
    let (mut loaded, mut carried) = (FxHashMap::default(), FxHashMap::default());
    for (inst, position) in insts.iter().zip(0..) {
        if inst.unit().is_vmem() {
            let arrival = latencies.of(inst.unit()) + position * latencies.of(Unit::Valu);
            loaded.extend(inst.dsts.iter().flat_map(|dst| dst.numbers()).map(|number| (number, arrival)));
        } else if let Some((dst, src)) = inst.copied() {
            carried.extend(loaded.get(&src.first).map(|&arrival| (dst.first, (position, arrival))));
        }
    }
    let arrival = |(inst, position): (&Inst, u32)| {
        let copies = inst.inputs().flat_map(Regs::numbers).filter_map(|number| carried.get(&number));
        copies.filter(|&&(copied, _)| position < copied).map(|&(_, arrival)| arrival).max().unwrap_or(0)
    };
    insts.iter().zip(0..).map(arrival).collect()
}

impl Scheduler<'_> {
    fn order(&mut self, insts: &[Inst], read_at_end: Option<Regs>, pressure: &mut Pressure) -> Vec<usize> {
        let mut graph = Dependences::of(insts, read_at_end, self.target, &mut self.scratch);
        let line = |inst: &Inst| self.source.position(inst.origin.location).line;
        let mut streams = vec![0; insts.len()];
        for index in 1..insts.len() {
            streams[index] = streams[index - 1] + usize::from(line(&insts[index]) != line(&insts[index - 1]));
        }
        let tracks_waits = self.cost.reads_waits();
        // When each instruction's operands will be there.
        let mut available = prefetch_arrivals(insts, self.target);
        let mut ready: std::collections::BTreeSet<usize> =
            (0..insts.len()).filter(|&index| graph.waiting[index] == 0).collect();
        let (mut order, mut offered, mut clock) = (Vec::with_capacity(insts.len()), Vec::new(), 0);
        self.chooser.start_block();
        while let Some(&earliest) = ready.first() {
            offered.clear();
            offered.extend(
                ready
                    .iter()
                    .take(WINDOW)
                    .copied()
                    .filter(|&index| pressure.allows(&insts[index], self.limit)),
            );
            let price = |index: usize| {
                let inst = &insts[index];
                self.cost.of(&Candidate {
                    target: self.target,
                    kind: InstructionKind::of(inst.unit()),
                    line: line(inst),
                    nops: self.hazards.peek(inst).nops(),
                    wait: if tracks_waits { self.waits.peek(inst) } else { Wait::default() },
                    stall: available[index].saturating_sub(clock),
                    slack: graph.greatest_urgency - graph.urgency[index],
                    vgprs: pressure.change(inst).vector,
                })
            };
            // A copy made while its source is still needed could not be removed, so such copies go last.
            let is_costless = |index: usize| available[index] <= clock && pressure.ends_inputs(&insts[index]);
            let free = offered.iter().copied().find(|&index| is_free(&insts[index]) && is_costless(index));
            if offered.iter().any(|&index| !is_free(&insts[index])) {
                offered.retain(|&index| !is_free(&insts[index]) || graph.urgency[index] > 0);
            }
            let chosen = free.unwrap_or_else(|| match offered[..] {
                [] => earliest,
                [only] => only,
                _ => self.chooser.choose(&offered, &streams, price),
            });

            let inst = &insts[chosen];
            let mut done = available[chosen];
            if !is_free(inst) {
                let padding = self.hazards.peek(inst);
                clock = clock.max(available[chosen]) + padding.nops();
                done = clock + self.target.caps().latencies.of(inst.unit());
                clock += 1;
                self.hazards.advance(inst, &padding);
            }
            if tracks_waits {
                self.waits.advance(inst, self.waits.peek(inst));
            }
            pressure.issue(inst);
            ready.remove(&chosen);
            order.push(chosen);
            for edge in &graph.successors[chosen] {
                let next = edge.to as usize;
                if edge.carries_value {
                    available[next] = available[next].max(done);
                }
                graph.waiting[next] -= 1;
                if graph.waiting[next] == 0 {
                    ready.insert(next);
                }
            }
        }
        order
    }
}
