//! Coalescing before scheduling: gives each chain of accumulators or of prefetched tiles one name.
//!
//! Takes machine IR in the source's order, and renames its virtual registers.
//!
//! In that order an accumulator dies in the MMA that computes the next one, and a prefetched tile dies before the next
//! is loaded. `bundles.rs` merges each such chain, and here it becomes one tuple. The dependences on that tuple then make
//! the scheduler keep the order, so that none of its choices can bring a copy into a loop. The name does not pin the
//! chain to a register: `assign` may still move it.
//!
//! ```text
//! %b = mma %x, %y, %a              %a = mma %x, %y, %a
//! %c = mma %z, %w, %b      =>      %a = mma %z, %w, %a
//! %a = copy %c
//! ```

use super::bundles;
use super::live_ranges::{LiveRanges, RangePolicy};
use crate::isa::Unit;
use crate::mir::liveness::Liveness;
use crate::mir::{Function, Inst, Op, Regs};

pub fn coalesce_chains(function: &mut Function, liveness: &mut Liveness) {
    let is_wide = |inst: &Inst| inst.unit() == Unit::Matrix || inst.op == Op::Copy && inst.dsts[0].count > 1;
    if !function.insts().any(is_wide) {
        return;
    }
    let live_ranges = LiveRanges::of(function, liveness, RangePolicy::AccumulateInPlace);
    // The only scalars that count are those that stand alone, as a loop's counter does.
    let is_alone = |regs: Regs| {
        function.virtuals.tuple(regs.first).is_some_and(|it| function.virtuals.tuples[it].regs.count == 1)
    };
    let is_chained = |&(dst, src): &(Regs, Regs)| !dst.is_scalar() || is_alone(dst) && is_alone(src);
    let pair = |inst: &Inst| inst.copied().filter(is_chained).or_else(|| inst.accumulated());
    let bundles = bundles::coalesce(function, &live_ranges, pair, |_, _, _| {});
    let names: Vec<u32> =
        (0..function.virtuals.end()).map(|word| bundles.representative(function, word)).collect();
    rename(function, liveness, &names);
}

/// Renames each word `n` to `names[n]`, and removes the copies that then do nothing.
pub(super) fn rename(function: &mut Function, liveness: &mut Liveness, names: &[u32]) {
    liveness.rename(names);
    for (word, &name) in (0..).zip(names).filter(|&(word, &name)| word != name) {
        function.virtuals.inherit_value(name, word);
        function
            .virtuals
            .request_for(word)
            .into_iter()
            .for_each(|request| function.virtuals.request(name, request));
    }
    for data in function.blocks.values_mut() {
        data.insts.retain_mut(|inst| {
            inst.registers_mut().for_each(|regs| regs.first = names[regs.first as usize]);
            inst.copied().is_none_or(|(dst, src)| dst != src)
        });
    }
}
