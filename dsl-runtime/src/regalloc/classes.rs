//! Register classes: decides which vector tuples live in AGPRs.
//!
//! Takes machine IR in the source's order, after `coalesce`, so that a tuple is a whole chain of values. It adds copies
//! where an instruction cannot reach the file that its operand is now in.
//!
//! MMAs, loads and stores can use either file, and all other instructions only VGPRs. So a tuple's *cost* in AGPRs is the
//! moves that those others would need, each weighted by how often it runs. AGPRs are used only if the VGPRs do not
//! suffice, since they halve the occupancy. The tuples are then tried in the order of their cost for each register and
//! instruction that they would free, and one goes to the AGPRs if there is room throughout its life and:
//!
//! | If its hottest code needs | And it is | Then it goes |
//! |---|---|---|
//! | No moves | An accumulator | Always |
//! | No moves | Anything else | If the VGPRs are fuller than the AGPRs somewhere in its life |
//! | Moves | | If the VGPRs overflow somewhere in its life |
//!
//! A tuple whose file the user has chosen goes there first, whatever that costs.
//!
//! On gfx908 an MMA can write only AGPRs, so all accumulators go there, and loads and stores cannot reach them.

use super::budget::RegisterBudget;
use super::demand::{Demand, Pressure, indices};
use super::live_ranges::{LiveRange, LiveRanges, RangePolicy};
use crate::isa::{Action, File, Info, Place, Slot, Type, Unit, is_inline};
use crate::mir::liveness::Liveness;
use crate::mir::loops::Loops;
use crate::mir::{Class, Function, Inst, Op, Operand, Regs, Virtuals};

/// Keeps `demand` up to date.
pub fn assign_classes(
    function: &mut Function,
    liveness: &Liveness,
    demand: &mut Demand,
    budget: RegisterBudget,
) {
    let own_file = function.target.caps().matrix.own_file;
    let tuples = function.virtuals.tuples.iter().enumerate();
    let required: Vec<usize> = tuples
        .filter(|(_, it)| it.required_file() == Some(File::Accumulator))
        .map(|(index, _)| index)
        .collect();
    if !required.is_empty() {
        move_to_agprs(function, liveness, demand, required);
        function.virtuals.required_agprs = demand.peak[File::Accumulator] as u32;
    }
    let capacity = budget.capacity(function);
    let overflows = capacity[File::Accumulator] > 0 && demand.peak[File::Vector] > capacity[File::Vector];
    let chosen: Vec<usize> = if own_file {
        let results = function.insts().filter(|inst| inst.unit() == Unit::Matrix).map(|inst| inst.dsts[0]);
        results.filter_map(|regs| function.virtuals.tuple(regs.first)).collect()
    } else if overflows {
        choose_by_cost(function, liveness, demand, budget.capacity_given(function, true))
    } else {
        Vec::new()
    };
    if !chosen.is_empty() {
        move_to_agprs(function, liveness, demand, chosen);
    }
}

fn move_to_agprs(function: &mut Function, liveness: &Liveness, demand: &mut Demand, chosen: Vec<usize>) {
    let own_file = function.target.caps().matrix.own_file;
    let Function { blocks, virtuals, .. } = function;
    chosen.into_iter().for_each(|tuple| virtuals.move_to_accumulators(tuple));
    for data in blocks.values_mut() {
        for mut inst in std::mem::take(&mut data.insts) {
            inst.registers_mut().for_each(|regs| regs.file = virtuals.file(regs.first));
            bridge(inst, own_file, virtuals, &mut data.insts);
        }
    }
    *demand = Demand::of(function, liveness);
}

/// How a tuple is used.
#[derive(Clone, Copy, Default)]
struct Usage {
    /// The weighted moves that it would need in AGPRs.
    cost: u64,
    /// The weight of the hottest instruction that can reach it there, and of the hottest that cannot.
    hottest_reaching: u32,
    hottest_moving: u32,
    is_accumulator: bool,
}

/// Whether an operand in this slot may be in either vector file.
fn takes_either(info: &Info, slot: &Slot, own_file: bool) -> bool {
    let moves_data = matches!(info.action, Action::Load(_) | Action::Store(_) | Action::LoadTransposed(..));
    (moves_data && !own_file && slot.place == Place::Data)
        || (info.unit == Unit::Matrix && slot.place == Place::Any)
}

fn usages(function: &Function, loops: &Loops) -> Vec<Usage> {
    let mut usages = vec![Usage::default(); function.virtuals.tuples.len()];
    for (block, data) in &function.blocks {
        let weight = loops.weight(block);
        // A copy is a move in any case, or else its two sides would be one tuple by now.
        for (inst, info) in data.insts.iter().filter_map(|inst| Some((inst, inst.opcode()?.info()))) {
            let sources = inst.srcs.iter().zip(info.srcs).filter_map(|(src, slot)| Some((src.regs()?, slot)));
            for (regs, slot) in sources.chain(inst.dsts.iter().copied().zip(info.dsts)) {
                let Some(usage) = function.virtuals.tuple(regs.first).map(|it| &mut usages[it]) else {
                    continue;
                };
                usage.is_accumulator |= slot.ty == Type::MatrixC;
                if takes_either(info, slot, false) {
                    usage.hottest_reaching = usage.hottest_reaching.max(weight);
                } else {
                    usage.hottest_moving = usage.hottest_moving.max(weight);
                    usage.cost += u64::from(weight) * u64::from(regs.count);
                }
            }
        }
    }
    usages
}

/// The indices of the tuples that go to the AGPRs.
fn choose_by_cost(
    function: &Function,
    liveness: &Liveness,
    demand: &Demand,
    capacity: Pressure,
) -> Vec<usize> {
    let (loops, live_ranges) = (Loops::of(function), LiveRanges::of(function, liveness, RangePolicy::Exact));
    // For each position, how many instructions are expected to run before it.
    let mut elapsed = vec![0u64];
    for (block, data) in &function.blocks {
        let (before, weight) = (elapsed[elapsed.len() - 1], u64::from(loops.weight(block)));
        elapsed.extend((1..=data.insts.len() as u64 + 1).map(|count| before + count * weight));
    }
    let mut candidates = Vec::new();
    for (index, usage) in usages(function, &loops).into_iter().enumerate() {
        let regs = function.virtuals.tuples[index].regs;
        let is_free = function.virtuals.tuples[index].required_file().is_none();
        if usage.hottest_reaching > 0
            && is_free
            && function.virtuals.class(regs.first) == Class::Any(File::Vector)
        {
            let words = regs.numbers().map(|number| live_ranges.of_word(number));
            let range = LiveRange::union(words.flat_map(|range| range.segments().iter().copied()));
            let lengths = range
                .segments()
                .iter()
                .map(|it| elapsed[it.end.div_ceil(2) as usize] - elapsed[it.start as usize / 2]);
            // One move more is counted for each word, so that of the tuples that need none the longest-lived go first.
            let price = (usage.cost as f64 / f64::from(regs.count) + 1.0) / lengths.sum::<u64>() as f64;
            candidates.push((price, index, usage, range));
        }
    }
    let needs_no_moves = |usage: &Usage| usage.hottest_moving < usage.hottest_reaching;
    let goes_always = |usage: &Usage| usage.is_accumulator && needs_no_moves(usage);
    candidates.sort_by(|a, b| goes_always(&b.2).cmp(&goes_always(&a.2)).then(a.0.total_cmp(&b.0)));

    // The free registers of each file at each point.
    let room = |at: &Pressure, file: File| capacity[file] - at[file];
    let mut free: Vec<(i32, i32)> =
        demand.at.iter().flat_map(|at| [(room(at, File::Vector), room(at, File::Accumulator)); 2]).collect();
    let mut chosen = Vec::new();
    for (_, index, usage, range) in candidates {
        let count = i32::from(function.virtuals.tuples[index].regs.count);
        let points = || range.segments().iter().flat_map(|segment| indices(segment.start..segment.end));
        let helps = |(vgprs, agprs): (i32, i32)| vgprs < 0 || needs_no_moves(&usage) && vgprs < agprs - count;
        if points().all(|point| free[point].1 >= count)
            && (goes_always(&usage) || points().any(|it| helps(free[it])))
        {
            points().for_each(|point| free[point] = (free[point].0 + count, free[point].1 - count));
            chosen.push(index);
        }
    }
    chosen
}

/// Adds an instruction to `out`, with copies for those of its operands that are in a file that it cannot reach.
fn bridge(mut inst: Inst, own_file: bool, virtuals: &mut Virtuals, out: &mut Vec<Inst>) {
    let origin = inst.origin;
    let copy = |dst: Regs, src: Operand| Inst { origin, ..Inst::new(Op::Copy, &[dst], &[src]) };
    let Some(info) = inst.opcode().map(|opcode| opcode.info()) else {
        let is_direct = |src: Operand| match src {
            Operand::Constant(bits) => is_inline(Type::B32, bits),
            _ => !own_file || src.regs().is_some_and(|regs| regs.file == File::Vector),
        };
        if inst.op == Op::Copy && inst.dsts[0].file == File::Accumulator && !is_direct(inst.srcs[0]) {
            let near = virtuals.add(Class::Any(File::Vector), inst.dsts[0].count);
            out.push(copy(near, std::mem::replace(&mut inst.srcs[0], near.into())));
        }
        return out.push(inst);
    };
    let takes_either = |slot: &Slot| takes_either(info, slot, own_file);
    // A copy that is made while EXEC is widened writes every lane.
    let is_widened = inst.dsts.iter().any(|dst| virtuals.class(dst.first) == Class::WholeWave);
    let mut bridged = Vec::new();
    for (src, slot) in inst.srcs.iter_mut().zip(info.srcs) {
        let Operand::Regs(regs) = src else { continue };
        let file = match slot.ty {
            Type::MatrixC => inst.dsts[0].file,
            _ if regs.file == File::Accumulator && !takes_either(slot) => File::Vector,
            _ => regs.file,
        };
        if file != regs.file {
            let near = virtuals.add(if is_widened { Class::WholeWave } else { Class::Any(file) }, regs.count);
            bridge(copy(near, (*regs).into()), own_file, virtuals, out);
            bridged.push((std::mem::replace(regs, near), near));
        }
    }
    let (mut after, keeps) = (Vec::new(), inst.keeps_destination());
    for (dst, slot) in inst.dsts.iter_mut().zip(info.dsts) {
        if dst.file == File::Accumulator && !takes_either(slot) {
            // An atomic's old value replaces the start of its data.
            let data = bridged.iter().find(|(far, _)| info.may_return() && far.first == dst.first);
            let near = data.map_or_else(
                || virtuals.add(Class::Any(File::Vector), dst.count),
                |(_, near)| near.part(0, dst.count.into()),
            );
            out.extend(keeps.then(|| copy(near, (*dst).into())));
            after.push(copy(std::mem::replace(dst, near), near.into()));
        }
    }
    out.push(inst);
    out.append(&mut after);
}
