//! Instruction scheduling: reorders the instructions of each block to hide latency, before registers are allocated.
//!
//! Takes machine IR in virtual registers, with its liveness, and gives the same instructions in a new order. No
//! instruction leaves its block, except by loop rotation. Waits and nops are inserted later, for whatever order comes
//! out, so a bad choice here can only make code slow: the dependence graph alone keeps it correct.
//!
//! There is one scheduler, a top-down list scheduler. What the user demands, with `schedule_barrier()` or
//! `#[interleave]`, is edges in its graph. What the user prefers, a [`Policy`] and a [`Cost`], picks from its ready
//! list. So asking for one thing leaves the rest at work. Each block goes through these files in turn:
//!
//! | File | What it gives |
//! |---|---|
//! | `rotate` | If the block is a loop, its instructions with some moved across the back edge |
//! | `interleave` | The order that a user's pattern asks for. This is a pass of its own too, which runs earlier |
//! | `dependences` | The pairs of instructions that must keep their order |
//! | `timing` | The pipe of each instruction, and the latency of each edge |
//! | `deadlines` | How urgent each instruction is, and which should not go early |
//! | `fallback` | An order that needs few registers |
//! | `list` | The new order. `ready` keeps its ready list, `policy` picks among the candidates, `cost` prices them, and `splitmix` is the random policy's generator |
//!
//! `limits` chooses a limit on register pressure that costs no occupancy, and `pressure` holds the scheduler to it. The
//! new order is then measured. If it would need moves to close the gaps between registers, the block is scheduled again
//! with a tighter limit. At worst it keeps the source's order, so scheduling never stops a kernel from fitting.

mod cost;
mod deadlines;
mod dependences;
mod fallback;
mod interleave;
mod limits;
mod list;
mod policy;
mod pressure;
mod ready;
mod rotate;
mod splitmix;
mod timing;

pub use cost::{Candidate, Cost, InstructionKind};
pub use interleave::{apply_patterns, blame_pattern};
pub use policy::Policy;
pub use splitmix::splitmix64;

use crate::ir::{Location, Source};
use crate::isa::{File, Unit};
use crate::mir::liveness::{LiveSet, Liveness};
use crate::mir::loops::Loops;
use crate::mir::{Block, Function, Inst, remove_dead_code_in};
use crate::regalloc::demand::{self, Demand, DemandTracker, Pressure};
use crate::regalloc::{RegisterBudget, packed_vgprs};
use cranelift_entity::{EntityRef, SecondaryMap};
use deadlines::{BlockShape, LoadedInLoops};
use dependences::Dependences;
use fallback::Sinking;
use limits::PressureLimits;
use list::ListScheduler;
use pressure::PressureTracker;
use ready::Problem;
use rotate::{RotatedLoop, Rotation, Stage};
use timing::Timing;

/// The most limits that a block is scheduled with.
const ATTEMPTS: usize = 3;

/// What scheduling has come to.
pub struct Scheduled {
    /// No instruction's demand is greater.
    pub peak: Pressure,
    /// The registers that the new order is meant for, which cost no occupancy.
    pub budget: RegisterBudget,
    /// The `#[interleave]` patterns of the blocks that do not fit their registers.
    pub crowded_patterns: Vec<Location>,
}

/// Schedules every block, and keeps `liveness` up to date. `demand` is that of the source's order.
pub fn schedule(
    function: &mut Function,
    liveness: &mut Liveness,
    demand: &Demand,
    source: &Source,
    (policy, cost): (Policy, &Cost),
    budget: RegisterBudget,
) -> Scheduled {
    let (reorders, loops) = (policy != Policy::Sequential, Loops::of(function));
    let mut scheduler = BlockScheduler {
        liveness,
        demand,
        rotatable: rotate::rotatable_loops(function),
        loaded: LoadedInLoops::of(function, &loops),
        loops,
        policy,
        limits: PressureLimits::new(function, demand, budget, reorders),
        list_scheduler: ListScheduler::new(function, source, policy, cost),
        graph: Dependences::new(function),
        tracker: PressureTracker::new(function),
        live: LiveSet::new(function),
    };
    let skips_cold = policy == Policy::Priority && matches!(cost, Cost::Latency);
    let (mut peak, mut rotated, mut crowded_patterns) = (demand.at[0], Vec::new(), Vec::new());
    for block in function.blocks.keys() {
        let (insts, mut own_peak) = (&function.blocks[block].insts, demand::peak(demand.in_block(block)));
        let mut stages = Vec::new();
        if reorders
            && insts.len() > 1
            && !(skips_cold && is_cold(insts))
            && let Some(order) = scheduler.best_order(function, block, own_peak)
        {
            own_peak = order.peak;
            stages = order.apply(&mut function.blocks[block].insts);
        }
        if scheduler.rotatable[block] {
            rotated.extend(RotatedLoop::of(function, block, stages));
        }
        peak = peak.max(own_peak);
        if !own_peak.is_within(scheduler.limits.capacity) {
            let insts = function.blocks[block].insts.iter();
            let starts = insts.filter(|inst| interleave::starts_pattern(inst, &function.patterns));
            crowded_patterns.extend(starts.map(|inst| inst.origin.location));
        }
    }
    let budget = budget.keeping_occupancy(function, peak.max(scheduler.limits.expected));

    // This adds blocks and renumbers the others, so it waits until all are scheduled.
    if !rotated.is_empty() {
        rotate::finish(function, &rotated);
        if rotated.iter().all(|rotated| rotated.head > 0) {
            liveness.split(function, rotated.iter().map(|rotated| rotated.block));
        } else {
            *liveness = Liveness::of(function);
        }
        // The last iteration's tail may compute what only a further iteration would have read.
        let split = rotated.iter().filter(|rotated| rotated.head > 0);
        let exits = split.zip(2..).map(|(rotated, added)| Block::new(rotated.block.index() + added));
        remove_dead_code_in(function, liveness, exits);
    }
    Scheduled { peak, budget, crowded_patterns }
}

/// Puts items in the order that `order` has their indices in.
fn permute<T>(items: &mut Vec<T>, order: &[u32]) {
    let mut unplaced: Vec<Option<T>> = std::mem::take(items).into_iter().map(Some).collect();
    items.reserve(order.len());
    items.extend(order.iter().filter_map(|&index| unplaced[index as usize].take()));
}

/// A new order for a block.
struct Order {
    /// The instructions that it is an order of, if they are not the block's own.
    rotation: Option<Rotation>,
    /// The instructions' indices, in their new order.
    indices: Vec<u32>,
    /// The peak of its demand, and the registers that it takes if no value is to be moved.
    peak: Pressure,
    unmoved: Pressure,
}

impl Order {
    /// Gives the stage of each instruction, or nothing if none has crossed a back edge.
    fn apply(self, insts: &mut Vec<Inst>) -> Vec<Stage> {
        let mut stages = Vec::new();
        if let Some(rotation) = self.rotation {
            (*insts, stages) = (rotation.insts, rotation.stages);
            permute(&mut stages, &self.indices);
        }
        permute(insts, &self.indices);
        stages
    }
}

/// What the blocks of one function share.
struct BlockScheduler<'a> {
    liveness: &'a Liveness,
    demand: &'a Demand,
    loops: Loops,
    rotatable: SecondaryMap<Block, bool>,
    loaded: LoadedInLoops,
    policy: Policy,
    limits: PressureLimits,
    list_scheduler: ListScheduler<'a>,
    graph: Dependences,
    tracker: PressureTracker,
    live: LiveSet,
}

impl BlockScheduler<'_> {
    /// The first of a few ever tighter orders that costs no occupancy and no moves, or else the best that fits. `None` if
    /// only the source's order does.
    fn best_order(&mut self, function: &Function, block: Block, source_peak: Pressure) -> Option<Order> {
        let PressureLimits { ceiling, capacity, widest_load, .. } = self.limits;
        let has_mma = function.blocks[block].insts.iter().any(|inst| inst.unit() == Unit::Matrix);
        let (mut limit, mut orders) = (self.limits.first(has_mma), Vec::<Order>::new());
        for attempt in 0..=ATTEMPTS {
            let order = self.order(function, block, (attempt < ATTEMPTS).then_some(limit));
            if order.unmoved.is_within(ceiling) {
                return Some(order);
            }
            if orders
                .last()
                .is_some_and(|last| last.unmoved == order.unmoved && last.peak.is_within(capacity))
            {
                break;
            }
            limit = Pressure::from_fn(|file| match order.unmoved[file] - ceiling[file] {
                ..=0 => limit[file],
                overshoot => limit[file].min(order.peak[file]) - overshoot - widest_load[file],
            });
            orders.push(order);
        }
        // Moves are better than losing a wave, and that is better than not fitting.
        let best = |limit: Pressure| {
            let fitting = orders.iter().enumerate().filter(|(_, order)| order.peak.is_within(limit));
            fitting
                .min_by_key(|(_, order)| order.unmoved[File::Vector].max(limit[File::Vector]))
                .map(|(index, _)| index)
        };
        let index = best(ceiling).or_else(|| best(capacity)).or_else(|| best(capacity.max(source_peak)))?;
        Some(orders.swap_remove(index))
    }

    /// Schedules a block within a limit on pressure. With none, gives the order that needs the fewest registers.
    fn order(&mut self, function: &Function, block: Block, limit: Option<Pressure>) -> Order {
        let (target, data) = (function.target, &function.blocks[block]);
        self.liveness.at_end(function, block, &mut self.live);
        let rotation =
            limit.filter(|_| self.rotatable[block]).and_then(|limit| self.rotate(function, block, limit));
        let insts = rotation.as_ref().map_or(&data.insts, |rotation| &rotation.insts);
        let live_out = self.live.members().to_vec();
        let skipped = rotation.as_ref().map(|rotation| self.skipped(rotation, block)).unwrap_or_default();

        self.graph.build(insts, data.end.reads(target));
        self.graph.add_pattern_edges(insts, &function.patterns);
        let (successors, timing) =
            (self.graph.successors(), Timing::of(insts, target, self.policy.has_cost()));
        let mut demands = |order: &[u32]| {
            self.live.reset(&live_out);
            let mut tracker = DemandTracker::new(function, &mut self.live);
            let mut demands = vec![tracker.pressure(); order.len() + 1];
            for (demand, &index) in demands.iter_mut().zip(order).rev() {
                *demand = tracker.step_back(&insts[index as usize]);
            }
            demands
        };

        // Of a few orders, the first that fits, or else the one that needs least.
        let mut room = limit.unwrap_or_default() - skipped;
        let excess = |demands: &[Pressure]| {
            (demand::peak(demands) - room).max(Pressure::default()).0.iter().sum::<i32>()
        };
        let choices: &[Sinking] = match (timing.mma_clocks, limit) {
            (0, Some(_)) => &[Sinking::Nothing],
            (0, None) => &[Sinking::Nothing, Sinking::Everything],
            _ => &[Sinking::AllButGlobalLoads, Sinking::Everything, Sinking::Nothing],
        };
        let (mut indices, mut demand, mut least) = (Vec::new(), Vec::new(), i32::MAX);
        for &sinking in choices {
            let order = fallback::order(insts, &successors, &timing, sinking);
            let is_known = sinking == Sinking::Nothing && rotation.is_none();
            let own = if is_known { self.demand.in_block(block).to_vec() } else { demands(&order) };
            if excess(&own) < least {
                (least, indices, demand) = (excess(&own), order, own);
            }
            if least == 0 {
                break;
            }
        }

        if limit.is_some() {
            // What the fallback order needs at its peak is as good as spent.
            room = room.max(demand::peak(&demand));
            let deadlines = if timing.is_paced {
                let tail = rotation.iter().flat_map(|rotation| rotation.in_stage(Stage::Previous));
                let overlap = tail.filter_map(|inst| inst.mma(target)).map(|(_, clocks)| clocks).sum();
                let is_loop = data.end.destination() == Some(block);
                let shape = if is_loop { BlockShape::Loop { overlap } } else { BlockShape::Straight };
                deadlines::paced(insts, &self.graph, &timing, shape, &self.loaded)
            } else {
                deadlines::unpaced(insts, &successors, &timing, self.loops.weight(block) > 1)
            };
            self.tracker.start(function, insts, (&indices, &demand), &live_out);
            let problem = Problem {
                insts,
                successors: &successors,
                timing: &timing,
                deadlines: &deadlines,
                fallback: &indices,
            };
            indices = self.list_scheduler.order(&problem, &mut self.tracker, room);
            // Far from the ceiling, a bound on the demand is as good as the demand.
            let bound = self.tracker.peak_bound();
            debug_assert!(demand::peak(&demands(&indices)).is_within(bound));
            demand = if (bound + skipped).is_within(self.limits.ceiling) {
                vec![bound]
            } else {
                demands(&indices)
            };
        }

        let peak = demand::peak(&demand) + skipped;
        let mut unmoved = peak;
        // Gaps seldom add as much as a quarter.
        let is_crowded = 5 * peak[File::Vector] > 4 * self.limits.ceiling[File::Vector];
        if is_crowded && self.loops.weight(block) > 1 && timing.mma_clocks > 0 {
            let packed =
                packed_vgprs(function, indices.iter().map(|&index| &insts[index as usize]), &live_out);
            unmoved[File::Vector] = packed.max(peak[File::Vector]);
        }
        Order { rotation, indices, peak, unmoved }
    }

    /// Rotates a loop, and adds to `self.live` what that makes live across its back edge.
    fn rotate(&mut self, function: &Function, block: Block, limit: Pressure) -> Option<Rotation> {
        let spare_vgprs = (limit - Pressure::of(function, self.live.members()))[File::Vector];
        let mut rotation = Rotation::of(function, block, &self.live, spare_vgprs)?;
        rotation.in_stage(Stage::Previous).flat_map(Inst::inputs).for_each(|regs| self.live.add(regs));
        rotation.in_stage(Stage::Next).for_each(|inst| self.live.add(inst.dsts[0]));
        if rotation.insts.iter().any(|inst| interleave::starts_pattern(inst, &function.patterns)) {
            let read_at_end = function.blocks[block].end.reads(function.target);
            let order = interleave::arrange(function, &rotation.insts, read_at_end, &mut self.graph);
            permute(&mut rotation.insts, &order);
            permute(&mut rotation.stages, &order);
        }
        Some(rotation)
    }

    /// The first iteration skips the tail, so what that only writes is live through the whole of its head.
    fn skipped(&self, rotation: &Rotation, block: Block) -> Pressure {
        let mut skipped = Pressure::default();
        for (result, old) in
            rotation.in_stage(Stage::Previous).map(|inst| (inst.dsts[0], inst.srcs[2].regs()))
        {
            let was_live = |word: &u32| self.liveness.at_start(block).contains(word);
            skipped[result.file] +=
                if old == Some(result) { 0 } else { result.numbers().filter(was_live).count() as i32 };
        }
        skipped
    }
}

/// Whether a block runs too rarely to be worth scheduling.
fn is_cold(insts: &[Inst]) -> bool {
    insts.iter().all(|inst| inst.origin.cold && inst.unit() != Unit::Matrix)
}
