//! Estimates how many VGPRs one block needs if no value is to be moved, for the scheduler.
//!
//! Demand counts words, and an order that is within it always fits. But a wide tuple needs a run of free registers, and
//! the words of the tuple before it may die one by one. In a hot loop, the moves that would close those gaps cost more
//! than reading a little less far ahead.
//!
//! Takes a block's instructions in some order, and places its tuples as `homes/` would: widest first, in the lowest
//! registers. Single words are left out unless they are live throughout, since they fill the gaps.

use super::constraints::writes_early;
use super::live_ranges::{LiveRange, LiveSegment};
use crate::isa::File;
use crate::mir::{Class, Function, Inst, Regs};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// `live_out` is what is live at the block's end.
pub fn packed_vgprs<'a>(
    function: &Function,
    insts: impl DoubleEndedIterator<Item = &'a Inst> + ExactSizeIterator,
    live_out: &[u32],
) -> i32 {
    let (virtuals, block_end) = (&function.virtuals, 2 * insts.len() as u32);
    let tuple_of =
        |word: u32| virtuals.tuple(word).filter(|_| virtuals.class(word) == Class::Any(File::Vector));
    let is_wide =
        |regs: &Regs| tuple_of(regs.first).is_some_and(|tuple| virtuals.tuples[tuple].regs.count > 1);
    // The end of each live word's segment, and the finished segments of the words of wide tuples.
    let mut ends: FxHashMap<u32, u32> =
        live_out.iter().filter(|&&word| tuple_of(word).is_some()).map(|&word| (word, block_end)).collect();
    let mut segments = Vec::new();
    for (inst, point) in insts.enumerate().rev().map(|(index, inst)| (inst, 2 * index as u32)) {
        for regs in &inst.dsts {
            for word in regs.numbers() {
                let end = ends.remove(&word).unwrap_or(point + 2);
                segments.extend(is_wide(regs).then_some((word, LiveSegment { start: point + 1, end })));
            }
        }
        for word in inst.inputs().filter(is_wide).flat_map(Regs::numbers) {
            ends.entry(word).or_insert(point + 1 + u32::from(writes_early(inst)));
        }
    }
    let mut throughout = 0;
    for (word, end) in ends {
        match is_wide(&Regs { first: word, count: 1, file: File::Vector }) {
            true => segments.push((word, LiveSegment { start: 0, end })),
            false => throughout += 1,
        }
    }

    segments.sort_by_key(|&(word, segment)| (word, segment.start));
    let mut tuples = Vec::new();
    for own in segments.chunk_by(|a, b| tuple_of(a.0) == tuple_of(b.0)) {
        let regs = virtuals.tuples[tuple_of(own[0].0).expect("it is wide")].regs;
        let mut slots = vec![LiveRange::default(); regs.count.into()];
        for word in own.chunk_by(|a, b| a.0 == b.0) {
            slots[(word[0].0 - regs.first) as usize] =
                LiveRange::union(word.iter().map(|&(_, segment)| segment));
        }
        let is_full =
            |slot: &LiveRange| matches!(slot.segments(), [it] if it.start == 0 && it.end == block_end);
        match slots.iter().all(is_full) {
            true => throughout += slots.len(),
            false => tuples.push((own.iter().map(|(_, segment)| segment.start).min(), regs, slots)),
        }
    }
    tuples.sort_by_key(|&(start, regs, _)| (Reverse(regs.count), start));
    let mut taken = Vec::new();
    for (_, regs, slots) in tuples {
        LiveRange::fit_first(&mut taken, &slots, regs.alignment(function.target));
    }
    (throughout + taken.len()) as i32
}
