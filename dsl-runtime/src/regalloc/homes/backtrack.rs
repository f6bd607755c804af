//! Backtracking: finds homes for the bundles that first fit has left without one.
//!
//! First fit never revises a choice, so in a crowded loop the free registers end up in short pieces, and a value that
//! lives longer fits in none. Here such a bundle takes the place whose present owners cost least to evict, and those
//! look for new homes in turn, as in LLVM's greedy allocator.
//!
//! ```text
//! v0   t t . . u u            t t y y y y      y fits nowhere, so it evicts the pair u,
//! v1   t t . . u u     =>     t t . . u u      which then finds room after x
//! v2   x x x x . .            x x x x u u
//! ```
//!
//! Small, short-lived bundles are the cheapest to evict, as they are the easiest to place. A bundle's price rises each
//! time that it evicts others, so the search does not go round in circles. It stops when it no longer gains, and keeps
//! the best state that it has seen. The bundles of the deepest loops go first, and none is evicted for a colder one.

use super::{Heat, Homes, Planner, Shortfall};
use crate::mir::{Class, PHYSICAL};
use crate::regalloc::bundles::{Bundle, BundleId};
use crate::regalloc::live_ranges::{LiveRange, LiveRangeTable, LiveSegment};
use cranelift_entity::SecondaryMap;

/// How many bundles in a row may be placed without a gain.
const PATIENCE: u32 = 500;
/// What each segment adds to a bundle's price beyond its length, in points.
const SEGMENT_PRICE: u64 = 16;

struct Search<'a> {
    planner: &'a Planner<'a>,
    starts: &'a mut SecondaryMap<BundleId, Option<u32>>,
    /// For each register, who has it when, earliest first. A physical word has no bundle, and cannot be evicted.
    owners: Vec<Vec<(LiveSegment, Option<BundleId>)>>,
    /// How often the hottest code runs in which each bundle is live.
    weights: SecondaryMap<BundleId, u32>,
    prices: SecondaryMap<BundleId, u64>,
    /// The changes since the best state: each bundle, with the home that it had.
    undo: Vec<(BundleId, Option<u32>)>,
    /// The placements that are still allowed, which keeps the time linear.
    steps: usize,
}

/// Improves `homes`, and gives what still has none.
pub fn backtrack(planner: &Planner, heat: &Heat, homes: &mut Homes) -> Shortfall {
    let mut search = Search::new(planner, heat, &mut homes.starts);
    let (mut homeless, mut shortfall) = (std::mem::take(&mut homes.homeless), Shortfall::default());
    while let Some(weight) = homeless.iter().map(|&id| search.weights[id]).max() {
        let mut left: Vec<_> = homeless.extract_if(.., |id| search.weights[*id] == weight).collect();
        if heat.is_hot(weight) {
            left = search.place_by_eviction(left, &mut homeless);
            shortfall.is_hot |= !left.is_empty();
        } else {
            // A few moves outside a kernel's loops are not worth a search.
            left.retain(|&id| {
                search.cheapest_place(id, 1).map(|it| search.set_home(id, Some(it.1))).is_none()
            });
        }
        shortfall.registers += u64::from(weight) * u64::from(search.width(&left));
        homes.homeless.append(&mut left);
    }
    homes.taken =
        LiveRangeTable::of_registers(search.owners.iter().map(|it| it.iter().map(|&(segment, _)| segment)));
    shortfall
}

impl<'a> Search<'a> {
    fn new(planner: &'a Planner, heat: &Heat, starts: &'a mut SecondaryMap<BundleId, Option<u32>>) -> Self {
        let fixed = |register| planner.live_ranges.of_word(register).segments().iter().map(|&it| (it, None));
        let mut owners: Vec<Vec<_>> = (0..PHYSICAL).map(|register| fixed(register).collect()).collect();
        let (mut weights, mut prices, mut steps) =
            (SecondaryMap::new(), SecondaryMap::new(), PATIENCE as usize);
        for (id, bundle) in planner.bundles.iter().filter(|(_, it)| matches!(it.class, Class::Any(_))) {
            let segments = bundle.slots.iter().flat_map(LiveRange::segments);
            prices[id] = segments.map(|it| u64::from(it.end - it.start) + SEGMENT_PRICE).sum();
            (weights[id], steps) = (heat.weight(bundle), steps + 1);
            for (register, segment) in starts[id].into_iter().flat_map(|start| segments_at(bundle, start)) {
                owners[register].push((segment, Some(id)));
            }
        }
        owners.iter_mut().for_each(|owners| owners.sort_unstable_by_key(|(segment, _)| segment.start));
        Search { planner, starts, owners, weights, prices, undo: Vec::new(), steps }
    }

    fn bundle(&self, id: BundleId) -> &'a Bundle {
        self.planner.bundles.get(id).expect("only bundles are placed")
    }

    fn width(&self, ids: &[BundleId]) -> u32 {
        ids.iter().map(|&id| self.bundle(id).width()).sum()
    }

    /// Places bundles of one weight, and gives those that are left over. The colder ones that they evict join `colder`.
    fn place_by_eviction(&mut self, mut queue: Vec<BundleId>, colder: &mut Vec<BundleId>) -> Vec<BundleId> {
        // All that have been without a home, up to the best state.
        let (mut touched, mut kept_colder, mut fruitless) = (queue.clone(), colder.len(), 0);
        let (mut waiting, mut least, mut victims) = (self.width(&queue), self.width(&queue), Vec::new());
        while let Some(id) = queue.pop().filter(|_| self.steps > 0 && fruitless < PATIENCE) {
            let Some((price, start)) = self.cheapest_place(id, u64::MAX) else { continue };
            self.conflicts(id, start, u64::MAX, &mut victims);
            for &victim in &victims {
                self.undo.push((victim, self.starts[victim]));
                self.set_home(victim, None);
                if self.weights[victim] < self.weights[id] {
                    colder.push(victim);
                } else {
                    waiting += self.bundle(victim).width();
                    queue.push(victim);
                }
            }
            self.undo.push((id, None));
            self.set_home(id, Some(start));
            self.prices[id] = self.prices[id].saturating_add(price);
            (waiting, fruitless, self.steps) =
                (waiting - self.bundle(id).width(), fruitless + 1, self.steps - 1);
            if waiting < least {
                (least, kept_colder, fruitless) = (waiting, colder.len(), 0);
                let changed = self.undo.drain(..).map(|(id, _)| id);
                touched.extend(changed.filter(|&it| self.weights[it] == self.weights[id]));
            }
        }
        while let Some((id, home)) = self.undo.pop() {
            self.set_home(id, home);
        }
        colder.truncate(kept_colder);
        touched.retain(|&id| self.starts[id].is_none());
        touched.sort_unstable();
        touched.dedup();
        touched
    }

    /// The lowest start whose owners cost least to evict, with that price, if it is below `limit`.
    fn cheapest_place(&self, id: BundleId, mut limit: u64) -> Option<(u64, u32)> {
        let (bundle, mut best, mut victims) = (self.bundle(id), None, Vec::new());
        let (registers, constraint) = (self.planner.registers(bundle), self.planner.constraint(id, bundle));
        let starts = registers.start..(registers.end + 1).saturating_sub(bundle.width());
        for start in starts.filter(|&start| constraint.allows(start, bundle.width())) {
            if let Some(price) = self.conflicts(id, start, limit, &mut victims) {
                (best, limit) = (Some((price, start)), price);
                if price == 0 {
                    break;
                }
            }
        }
        best
    }

    /// Lists the bundles that are in the way of one at `start`. Gives their price, if they may be evicted for less than
    /// `limit`.
    fn conflicts(&self, id: BundleId, start: u32, limit: u64, victims: &mut Vec<BundleId>) -> Option<u64> {
        victims.clear();
        let mut price = 0u64;
        for (register, segment) in segments_at(self.bundle(id), start) {
            let owners = &self.owners[register];
            let later = &owners[owners.partition_point(|(other, _)| other.end <= segment.start)..];
            for &(_, owner) in later.iter().take_while(|(other, _)| other.start < segment.end) {
                let owner = owner.filter(|&owner| self.weights[owner] <= self.weights[id])?;
                if !victims.contains(&owner) {
                    victims.push(owner);
                    let is_colder = self.weights[owner] < self.weights[id];
                    price = price.saturating_add(if is_colder { 1 } else { self.prices[owner] });
                    (price < limit).then_some(())?;
                }
            }
        }
        Some(price)
    }

    fn set_home(&mut self, id: BundleId, home: Option<u32>) {
        let (bundle, old) = (self.bundle(id), std::mem::replace(&mut self.starts[id], home));
        for (start, is_new) in [(old, false), (home, true)] {
            for (register, segment) in start.into_iter().flat_map(|start| segments_at(bundle, start)) {
                let owners = &mut self.owners[register];
                let index = owners.partition_point(|(other, _)| other.start < segment.start);
                if is_new { owners.insert(index, (segment, Some(id))) } else { _ = owners.remove(index) }
            }
        }
    }
}

/// Each segment of a bundle that starts at this register, with its own register.
fn segments_at(bundle: &Bundle, start: u32) -> impl Iterator<Item = (usize, LiveSegment)> {
    let slots = (start as usize..).zip(&bundle.slots);
    slots.flat_map(|(register, slot)| slot.segments().iter().map(move |&segment| (register, segment)))
}

#[cfg(test)]
mod tests {
    use crate::isa::File;
    use crate::isa::Opcode::VMovB32;
    use crate::mir::liveness::Liveness;
    use crate::mir::loops::Loops;
    use crate::mir::{BlockData, Class, Function, Inst, Op, Regs, Terminator, Virtuals};
    use crate::regalloc::demand::Pressure;
    use crate::regalloc::homes::plan;
    use crate::target::Target;

    /// The example above.
    #[test]
    fn a_pair_makes_way_for_a_word_that_fits_nowhere() {
        let mut virtuals = Virtuals::default();
        let [t, u, x, y] = [2, 2, 1, 1].map(|count| virtuals.add(Class::Any(File::Vector), count));
        let write = |regs: Regs| Inst::new(Op::Undefined, &[regs], &[]);
        let read = |regs: Regs| Inst::new(VMovB32, &[], &[regs.into()]);
        let insts = vec![write(t), write(x), read(t), write(y), read(x), write(u), read(u), read(y)];
        let blocks =
            [BlockData { insts, end: Terminator::End, ..BlockData::default() }].into_iter().collect();
        let function = Function { target: Target::Gfx1100, blocks, virtuals, patterns: Vec::new() };
        let homeless = |vgprs: i32| {
            let capacity = Pressure([0, vgprs, 0]);
            plan(&function, &Liveness::of(&function), &Loops::of(&function), capacity).homes.homeless.len()
        };
        assert_eq!(homeless(3), 0);
        assert_eq!(homeless(2), 2);
    }
}
