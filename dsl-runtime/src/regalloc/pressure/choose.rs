//! Chooses which values to evict from one file, and where.
//!
//! The method is Belady's, with costs. It sweeps the function in the order of its layout. Between two uses, a value is in
//! a *gap*, and evicting it frees its register for the rest of that gap. At each position where the demand is still too
//! high, the sweep evicts the value that costs least for each crowded position that it relieves.
//!
//! The cost is the instructions that the eviction adds, weighted by how often they run. So a value that only passes
//! through a crowded loop goes before any that the loop uses. A value whose next use is in a later loop comes back before
//! that loop, and not in it.

use super::recipe::{self, Recipe};
use super::uses::Uses;
use crate::isa::File;
use crate::mir::{Class, Inst, Regs};
use crate::regalloc::demand::{Demand, Pressure, indices};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::ops::Range;

/// A value that is evicted somewhere.
pub struct Eviction {
    pub regs: Regs,
    /// The instructions that compute it again. Without them, it is parked.
    pub recipe: Option<Vec<Inst>>,
    /// The positions from which it is no longer in its register.
    pub cuts: BTreeSet<u32>,
    /// The terminators before which it comes back for a loop. Elsewhere it comes back just before it is read.
    pub returns: Vec<u32>,
}

/// The class of the registers in which a value of this file is parked.
pub fn refuge(file: File) -> Class {
    match file {
        File::Scalar => Class::Lane,
        File::Vector => Class::Any(File::Accumulator),
        File::Accumulator => Class::Any(File::Vector),
    }
}

#[derive(Clone)]
enum Method {
    Rematerialise(Recipe),
    Park,
}

/// Words that are evicted together: a tuple, or one word of a wide tuple that is read in parts.
struct Value {
    regs: Regs,
    tuple: usize,
    reads: Vec<u32>,
    last_write: Option<u32>,
    /// What it costs to store it after each write, or `None` if it is known to have nowhere to be parked.
    stores: Option<u64>,
    /// Its first eviction decides this for all.
    method: Option<Method>,
    cuts: BTreeSet<u32>,
    returns: Vec<u32>,
}

impl Value {
    /// `weight` is that of bringing it back.
    fn parking_cost(&self, weight: u64) -> Option<u64> {
        let stores = match self.method {
            None => self.stores?,
            Some(Method::Park) => 0,
            Some(Method::Rematerialise(_)) => return None,
        };
        Some((weight + stores) * u64::from(self.regs.count))
    }
}

/// A stretch in which the value at this index is not used. It ends at the next use, or where the value dies.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Gap {
    end: u32,
    value: usize,
}

/// What evicting a value at the present position would come to.
struct Offer {
    method: Method,
    /// Where it comes back, and whether that is before a loop.
    until: u32,
    is_hoisted: bool,
    /// The logarithm of its cost for each register and crowded position. It is coarse, so that it seldom changes.
    price: u32,
}

struct Sweep<'a> {
    uses: &'a Uses<'a>,
    file: File,
    capacity: Pressure,
    /// The positions at which the file is crowded.
    crowded: Vec<u32>,
    /// The demand, with what the evictions add to the other files.
    demand: Vec<Pressure>,
    /// What they do to this file's demand at the present position, and how that changes at each later one.
    relief: i32,
    changes: Vec<i32>,
    position: u32,
    values: Vec<Value>,
    /// The gaps that the sweep has yet to reach, by their first crowded position; and those that it is in, by price.
    ahead: BinaryHeap<Reverse<(u32, Gap)>>,
    open: BinaryHeap<(Reverse<u32>, Gap)>,
    /// The tuples that are rematerialised, and those that are leaves of a recipe. None is both.
    rematerialised: FxHashSet<usize>,
    leaves: FxHashSet<usize>,
    /// The words that recipes keep live, with the position before which they now die.
    extended: FxHashMap<u32, u32>,
}

pub fn choose(uses: &Uses, demand: &Demand, capacity: Pressure, file: File) -> Vec<Eviction> {
    let crowded =
        (0..).zip(&demand.at).filter(|(_, at)| at[file] > capacity[file]).map(|(position, _)| position);
    let mut sweep = Sweep {
        uses,
        file,
        capacity,
        crowded: crowded.collect(),
        demand: demand.at.clone(),
        relief: 0,
        changes: vec![0; demand.at.len() + 1],
        position: 0,
        values: Vec::new(),
        ahead: BinaryHeap::new(),
        open: BinaryHeap::new(),
        rematerialised: FxHashSet::default(),
        leaves: FxHashSet::default(),
        extended: FxHashMap::default(),
    };
    (0..uses.tuples.len()).for_each(|tuple| sweep.add_values(tuple));
    (0..demand.positions.count()).for_each(|position| sweep.relieve(position));
    let eviction = |Value { regs, method, cuts, returns, .. }| {
        let recipe = match method? {
            Method::Rematerialise(recipe) => {
                Some(recipe.steps.iter().map(|&it| uses.inst(it).clone()).collect())
            }
            Method::Park => None,
        };
        Some(Eviction { regs, recipe, cuts, returns })
    };
    sweep.values.into_iter().filter_map(eviction).collect()
}

impl Sweep<'_> {
    /// Lists the values of a tuple that is in the file, and their gaps.
    fn add_values(&mut self, tuple: usize) {
        let (uses, own) = (self.uses, &self.uses.tuples[tuple]);
        let whole = uses.function.virtuals.tuples[tuple].regs;
        if uses.function.virtuals.class(whole.first) != Class::Any(self.file) || own.reads.is_empty() {
            return;
        }
        let has_refuge = match refuge(self.file) {
            Class::Any(file) => self.capacity[file] > 0 && !own.is_used_by_other_lanes,
            _ => true,
        };
        let width = if own.is_read_in_part && whole.count > 2 { 1 } else { whole.count.into() };
        for regs in (0..whole.count.into()).step_by(width).map(|index| whole.part(index, width)) {
            let overlaps = |other: Regs| other.overlaps(regs);
            let reads: Vec<_> =
                own.reads.iter().copied().filter(|&it| uses.inst(it).inputs().any(overlaps)).collect();
            let is_written = |&position: &u32| uses.inst(position).dsts.iter().copied().any(overlaps);
            let writes: Vec<_> = own.writes.iter().copied().filter(is_written).collect();
            let death = self.live_stretches(regs).map(|stretch| stretch.end).max();
            let mut ends: Vec<u32> = reads.iter().chain(&writes).copied().chain(death).collect();
            ends.sort_unstable();
            let value = self.values.len();
            ends.windows(2).for_each(|pair| self.expect(Gap { end: pair[1], value }, pair[0] + 1));
            let stores = has_refuge.then(|| writes.iter().map(|&write| uses.weight(write)).sum());
            let last_write = writes.last().copied();
            self.values.push(Value {
                regs,
                tuple,
                reads,
                last_write,
                stores,
                method: None,
                cuts: BTreeSet::new(),
                returns: Vec::new(),
            });
        }
    }

    /// For each of these words, the runs of positions that it is live across.
    fn live_stretches(&self, regs: Regs) -> impl Iterator<Item = Range<u32>> {
        let segments = regs.numbers().flat_map(|word| self.uses.live_ranges.of_word(word).segments());
        segments.map(|segment| segment.start.div_ceil(2)..segment.end / 2)
    }

    /// The same, for the positions of `within` alone.
    fn live_stretches_in(&self, regs: Regs, within: Range<u32>) -> Vec<Range<u32>> {
        let mut stretches = Vec::new();
        for word in regs.numbers() {
            let segments = self.uses.live_ranges.of_word(word).segments();
            let later = &segments[segments.partition_point(|it| it.end / 2 <= within.start)..];
            let clipped =
                later.iter().map(|it| it.start.div_ceil(2).max(within.start)..(it.end / 2).min(within.end));
            stretches.extend(clipped.take_while(|it| it.start < within.end).filter(|it| !it.is_empty()));
        }
        stretches
    }

    /// How many crowded positions come before this one.
    fn crowded_before(&self, position: u32) -> usize {
        self.crowded.partition_point(|&crowded| crowded < position)
    }

    /// Has the sweep consider a gap at its first crowded position from `from` on, if it has one.
    fn expect(&mut self, gap: Gap, from: u32) {
        if let Some(&position) = self.crowded.get(self.crowded_before(from)).filter(|&&it| it < gap.end) {
            self.ahead.push(Reverse((position, gap)));
        }
    }

    /// Moves to a position, and evicts values until its demand is within the capacity, or none is left.
    fn relieve(&mut self, position: u32) {
        self.position = position;
        self.relief += self.changes[position as usize];
        while self.demand[position as usize][self.file] + self.relief > self.capacity[self.file] {
            while let Some(&Reverse((_, gap))) =
                self.ahead.peek().filter(|Reverse((start, _))| *start <= position)
            {
                self.ahead.pop();
                let offer = self.offer(gap, false);
                self.open.extend(offer.map(|offer| (Reverse(offer.price), gap)));
            }
            // Prices change as the sweep moves on, so each is worked out again when it comes to the top.
            let Some((Reverse(earlier), gap)) = self.open.pop() else { return };
            match self.offer(gap, true) {
                Some(offer) if offer.price > earlier => self.open.push((Reverse(offer.price), gap)),
                Some(offer) => self.evict(gap, offer),
                None => {}
            }
        }
    }

    /// The cheaper way to evict a value here, if there is one. Whether another file has room takes time to find out, so
    /// that is assumed unless `is_final`.
    fn offer(&mut self, gap: Gap, is_final: bool) -> Option<Offer> {
        let (uses, layout, position) = (self.uses, self.uses.layout, self.position);
        let live = self.live_stretches_in(self.values[gap.value].regs, position..gap.end);
        let first_live = live.iter().map(|stretch| stretch.start).min()?;
        if first_live > position {
            self.expect(gap, first_live);
            return None;
        }
        let value = &self.values[gap.value];
        let earlier_reads = value.reads.partition_point(|&read| read < position);
        let next_read = value.reads.get(earlier_reads).copied();
        let entered = next_read
            .filter(|&read| read == gap.end)
            .into_iter()
            .flat_map(|it| layout.loops_entered(position, it));
        let before_loop =
            entered.filter(|it| !it.is_cold).last().map(|it| layout.positions.terminator(it.preheader()));
        let hoisted = before_loop.filter(|&terminator| terminator > position);
        let mut weight = hoisted.or(next_read).map_or(0, |site| uses.weight(site));
        // In a loop that has read it already, it must also come back for that read in the next iteration.
        let last_read = earlier_reads.checked_sub(1).map(|index| value.reads[index]);
        let around = last_read
            .and_then(|read| layout.loops_around(position).find(|it| layout.extent(it).start <= read));
        let again = last_read.zip(around).filter(|(_, data)| {
            let start = layout.extent(data).start;
            uses.is_live_before(value.regs.word(0), start) && !value.cuts.contains(&start)
        });
        weight += again.map_or(0, |(read, _)| uses.weight(read));

        let (until, site) = (hoisted.unwrap_or(gap.end), hoisted.or(next_read).or(last_read)?);
        let recomputing =
            self.recipe(value, site).filter(|it| !is_final || self.has_room_for_leaves(it, site));
        let recomputing = recomputing.map(|it| {
            (weight * (it.steps.len() as u64 + 2 * u64::from(it.extra_words)), Method::Rematerialise(it))
        });
        let mut parking =
            value.parking_cost(weight).filter(|&cost| recomputing.as_ref().is_none_or(|it| cost < it.0));
        if parking.is_some() && is_final && value.method.is_none() && !self.has_room_to_park(value.regs) {
            (parking, self.values[gap.value].stores) = (None, None);
        }
        let (cost, method) = parking.map(|cost| (cost, Method::Park)).or(recomputing)?;

        let relieved = |it: &Range<u32>| {
            self.crowded_before(it.end.min(until)).saturating_sub(self.crowded_before(it.start))
        };
        let benefit = live.iter().map(relieved).sum::<usize>().max(1);
        // A float's exponent and first two bits of fraction.
        let price = ((cost + 1) as f32 / benefit as f32).to_bits() >> 21;
        Some(Offer { method, until, is_hoisted: hoisted.is_some(), price })
    }

    fn recipe(&self, value: &Value, site: u32) -> Option<Recipe> {
        let is_whole = value.regs == self.uses.function.virtuals.tuples[value.tuple].regs;
        match &value.method {
            Some(Method::Rematerialise(recipe)) => Some(recipe.clone()),
            None if is_whole && !self.leaves.contains(&value.tuple) && value.last_write? < self.position => {
                recipe::find(self.uses, value.tuple, site, &self.rematerialised)
            }
            _ => None,
        }
    }

    fn has_room(&self, file: File, positions: Range<u32>, count: u8) -> bool {
        self.demand[indices(positions)].iter().all(|at| at[file] + i32::from(count) <= self.capacity[file])
    }

    /// The positions at which a parked word's slot is in use: at most those at which the word is now.
    fn slot_stretches(&self, regs: Regs) -> Vec<Range<u32>> {
        let segments = regs.numbers().flat_map(|word| self.uses.live_ranges.of_word(word).segments());
        segments.map(|segment| segment.start / 2..segment.end.div_ceil(2)).collect()
    }

    fn has_room_to_park(&self, regs: Regs) -> bool {
        if self.uses.function.virtuals.request_for(regs.first).is_some_and(|it| it.file.is_some()) {
            return false;
        }
        let Class::Any(file) = refuge(self.file) else { return true };
        self.has_room(file, self.position..self.position + 1, regs.count)
            && self.slot_stretches(regs).into_iter().all(|stretch| self.has_room(file, stretch, regs.count))
    }

    /// The positions at which a word of a leaf becomes live, if its recipe is used at `site`.
    fn extension(&self, word: u32, site: u32) -> Range<u32> {
        let segments = self.uses.live_ranges.of_word(word).segments();
        let earlier = &segments[..segments.partition_point(|segment| segment.start <= 2 * site)];
        let Some(last) = earlier.last() else { return 0..0 };
        let end = self.uses.layout.horizon(last.start / 2, site).max(site);
        (last.end / 2).max(self.extended.get(&word).copied().unwrap_or(0)).min(end)..end
    }

    /// Whether the vector files other than this one can keep a recipe's leaves. Scalars can always be parked.
    fn has_room_for_leaves(&self, recipe: &Recipe, site: u32) -> bool {
        let mut others = recipe.leaves.iter().filter(|leaf| leaf.file != self.file && !leaf.is_scalar());
        others.all(|leaf| {
            leaf.numbers().all(|word| self.has_room(leaf.file, self.extension(word, site), leaf.count))
        })
    }

    /// Changes the demand on a file. In this one, only the positions from the present one on still matter.
    fn add_demand(&mut self, file: File, positions: Range<u32>, count: i32) {
        if file != self.file {
            self.demand[indices(positions)].iter_mut().for_each(|at| at[file] += count);
        } else if positions.end > positions.start.max(self.position) {
            let is_now = positions.start <= self.position;
            *if is_now { &mut self.relief } else { &mut self.changes[positions.start as usize] } += count;
            self.changes[positions.end as usize] -= count;
        }
    }

    fn evict(&mut self, gap: Gap, Offer { method, until, is_hoisted, .. }: Offer) {
        let (layout, position) = (self.uses.layout, self.position);
        let Value { regs, tuple, .. } = self.values[gap.value];
        for stretch in self.live_stretches_in(regs, position..until) {
            self.add_demand(self.file, stretch, -1);
        }
        match (&method, refuge(self.file)) {
            (Method::Rematerialise(recipe), _) => {
                self.rematerialised.insert(tuple);
                for leaf in &recipe.leaves {
                    self.leaves.extend(self.uses.function.virtuals.tuple(leaf.first));
                    for word in leaf.numbers().filter(|_| leaf.file == regs.file || !leaf.is_scalar()) {
                        let extension = self.extension(word, until.min(layout.positions.count() - 1));
                        self.extended
                            .entry(word)
                            .and_modify(|end| *end = extension.end.max(*end))
                            .or_insert(extension.end);
                        self.add_demand(leaf.file, extension, 1);
                    }
                }
            }
            (Method::Park, Class::Any(file)) if self.values[gap.value].method.is_none() => {
                self.slot_stretches(regs).into_iter().for_each(|stretch| self.add_demand(file, stretch, 1));
            }
            (Method::Park, _) => {}
        }
        let value = &mut self.values[gap.value];
        value.method = Some(method);
        // It is not in its register when any loop around this position goes round again.
        value.cuts.insert(position);
        value.cuts.extend(layout.loops_around(position).map(|data| layout.extent(data).start));
        if is_hoisted {
            value.returns.push(until);
            self.expect(gap, until + 1);
        }
    }
}
