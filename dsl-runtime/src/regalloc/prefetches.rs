//! Delays a loop's prefetches and its counter's increment, where they would otherwise have to be copied.
//!
//! Takes machine IR in the source's order. A loop with one stage loads the next iteration's value while this
//! iteration's is still needed. That takes two sets of registers, and a copy from one to the other. If the load waits
//! for the last read of the old value, the two can be coalesced:
//!
//! ```text
//! loop:  next = load ..               loop:  use this
//!        use this             =>             next = load ..
//!        ..                                  ..
//!        this = copy next                    this = copy next
//! ```
//!
//! The load then has less time to arrive, so it stays if the old value is in use for more than half of the iteration.
//!
//! A counter's next value is computed early if a prefetch's address is the same sum. Once that address has been folded
//! into an immediate, the addition can wait for the loop's test.

use super::constraints::has_other_lanes;
use crate::ir::Effect;
use crate::isa::Opcode;
use crate::mir::liveness::Liveness;
use crate::mir::loops::{LoopData, Loops};
use crate::mir::{Function, Inst, Op, Regs};
use rustc_hash::FxHashMap;

/// Keeps `liveness` up to date.
pub fn delay_prefetches(function: &mut Function, liveness: &mut Liveness) {
    let (loops, mut crosses_blocks) = (Loops::of(function), false);
    for data in loops.iter().filter(|data| !data.is_cold) {
        let delays = delays(function, &loops, data);
        if delays.is_empty() {
            continue;
        }
        crosses_blocks |= data.header != data.latch;
        let (mut waiting, mut at) = (FxHashMap::<usize, Vec<Inst>>::default(), 0);
        for block in data.blocks() {
            let insts = &mut function.blocks[block].insts;
            for inst in std::mem::take(insts) {
                insts.extend(waiting.remove(&at).into_iter().flatten());
                delays.get(&at).map_or(&mut *insts, |&to| waiting.entry(to).or_default()).push(inst);
                at += 1;
            }
        }
    }
    if crosses_blocks {
        *liveness = Liveness::of(function);
    }
}

/// For each load that should move, the instruction that it should go before. Both count from the loop's start.
fn delays(function: &Function, loops: &Loops, data: &LoopData) -> FxHashMap<usize, usize> {
    let insts = || data.blocks().flat_map(|block| &function.blocks[block].insts);
    // `#[pipeline]` marks what it has moved as floating.
    let is_prefetch = |inst: &Inst| {
        inst.origin.floats
            && inst.effect == Effect::None
            && inst.unit().is_vmem()
            && inst.dsts.len() == 1
            && !inst.keeps_destination()
    };
    let mut delays = FxHashMap::default();
    if !insts().any(is_prefetch) {
        return delays;
    }
    // For each word that the loop's end copies to a variable, the variable's word.
    let copies = function.blocks[data.latch].insts.iter().filter_map(Inst::copied);
    let variables: FxHashMap<u32, u32> =
        copies.flat_map(|(dst, src)| src.numbers().zip(dst.numbers())).collect();
    let is_increment = |inst: &Inst| inst.origin.floats && inst.opcode() == Some(Opcode::SAddI32);
    let is_early = |inst: &Inst| is_prefetch(inst) || is_increment(inst);
    if !insts().any(|inst| is_early(inst) && variables.contains_key(&inst.dsts[0].first)) {
        return delays;
    }
    let (body, is_stop) = (Vec::from_iter(insts()), stops(function, loops, data));
    let latch_start = body.len() - function.blocks[data.latch].insts.len();
    // The first and the last read of each word.
    let mut reads = FxHashMap::<u32, (usize, usize)>::default();
    for (at, inst) in body.iter().enumerate() {
        inst.inputs().flat_map(Regs::numbers).for_each(|word| reads.entry(word).or_insert((at, at)).1 = at);
    }

    let (mut next_writes, mut next_barrier) = (FxHashMap::<u32, usize>::default(), body.len() - 1);
    for (at, inst) in body.iter().enumerate().rev() {
        let results = || inst.dsts.iter().copied().flat_map(Regs::numbers);
        let old_reads = results().filter_map(|word| reads.get(variables.get(&word)?).copied());
        if (is_increment(inst) || is_prefetch(inst) && is_stop[at])
            && let Some((first, last)) = old_reads.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            && last > at
        {
            // It must stay before whatever reads its result or writes its operands, and before a schedule barrier.
            let readers = results().filter_map(|word| Some(reads.get(&word)?.0));
            let writers =
                inst.registers().flat_map(Regs::numbers).filter_map(|it| next_writes.get(&it).copied());
            let limit = readers.chain(writers).fold(next_barrier, usize::min);
            delays.extend(
                match is_increment(inst) {
                    // The addition overwrites SCC, so it goes just before the comparison that will too.
                    true => (limit > last && limit >= latch_start && body[limit].uses_scc() == (false, true))
                        .then_some(limit),
                    false => (last + 1..=limit.min(first + body.len() / 2)).find(|&to| is_stop[to]),
                }
                .map(|to| (at, to)),
            );
        }
        if matches!(inst.op, Op::Boundary(_)) {
            next_barrier = at;
        }
        next_writes.extend(results().map(|word| (word, at)));
    }
    delays
}

/// For each instruction of a loop, whether a load can stand before it: whether it runs once in every iteration, with
/// EXEC holding the lanes that are still in the loop.
fn stops(function: &Function, loops: &Loops, data: &LoopData) -> Vec<bool> {
    let (mut stops, mut skipped_until) = (Vec::new(), data.header);
    for block in data.blocks() {
        let own = &function.blocks[block];
        let runs_once =
            block >= skipped_until && loops.around(block).next().is_some_and(|it| it.header == data.header);
        stops.extend(
            own.insts.iter().map(|it| runs_once && it.unit().is_vector() && !has_other_lanes(function, it)),
        );
        let successors = own.logical.iter().copied().chain(own.end.destination());
        skipped_until = successors.filter(|&to| to <= data.latch).fold(skipped_until, Ord::max);
    }
    stops
}
