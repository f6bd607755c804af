//! Packs the words of a reserved class into as few registers as it can: the whole-wave values into VGPRs, or the parked
//! scalars into lanes.
//!
//! Takes machine IR before scheduling, and renames the words of that class, so that each new name stands for one
//! reserved register. How many VGPRs are left for ordinary values is then known, and no order of the instructions can
//! change it. The method is first fit, in the order in which the words become live.

use super::bundles::coalesce;
use super::coalesce::rename;
use super::live_ranges::{LiveRange, LiveRanges, RangePolicy};
use crate::mir::liveness::Liveness;
use crate::mir::{Class, Function, Inst, PHYSICAL};
use cranelift_entity::SecondaryMap;

/// `class` is [`Class::WholeWave`] or [`Class::Lane`].
pub fn pack(function: &mut Function, liveness: &mut Liveness, class: Class) {
    let live_ranges = LiveRanges::of(function, liveness, RangePolicy::Exact);
    let pair = |inst: &Inst| inst.copied().filter(|(dst, _)| function.virtuals.class(dst.first) == class);
    let bundles = coalesce(function, &live_ranges, pair, |_, _, _| {});
    let mut order: Vec<_> = bundles.iter().filter(|(_, bundle)| bundle.class == class).collect();
    order.sort_by_cached_key(|(_, bundle)| bundle.extent().start);

    let (mut taken, mut starts) = (Vec::new(), SecondaryMap::new());
    for (id, bundle) in order {
        starts[id] = Some(LiveRange::fit_first(&mut taken, &bundle.slots, bundle.alignment) as u32);
    }

    let first = function.virtuals.end();
    let name = |word: u32| {
        let slot = bundles.slot_of_word(function, word);
        slot.and_then(|slot| Some(first + starts[slot.bundle]? + slot.offset)).unwrap_or(word)
    };
    let names: Vec<u32> = (0..PHYSICAL).chain((PHYSICAL..first).map(name)).collect();
    let (virtuals, numbers) = (&mut function.virtuals, first..first + taken.len() as u32);
    if class == Class::WholeWave {
        // An operand must lie within one tuple. Only a few are live at once, in one reduction or scan.
        if !numbers.is_empty() {
            virtuals.add(class, numbers.len() as u8);
        }
        virtuals.whole_wave = numbers;
    } else {
        numbers.clone().for_each(|_| _ = virtuals.add(class, 1));
        virtuals.lanes = numbers;
    }
    rename(function, liveness, &names);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mir::{BlockData, Terminator, Virtuals};
    use crate::target::Target;

    /// An empty tuple would have no register by which to look up its class.
    #[test]
    fn whole_wave_values_that_are_all_dead_reserve_nothing() {
        let mut virtuals = Virtuals::default();
        virtuals.add(Class::WholeWave, 1);
        let blocks = [BlockData { end: Terminator::End, ..BlockData::default() }].into_iter().collect();
        let mut function = Function { target: Target::Gfx1100, blocks, virtuals, patterns: Vec::new() };
        let mut liveness = Liveness::of(&function);
        pack(&mut function, &mut liveness, Class::WholeWave);
        assert!(function.virtuals.whole_wave.is_empty());
        assert!(function.virtuals.tuples.iter().all(|tuple| tuple.regs.count > 0));
    }
}
