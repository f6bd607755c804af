//! Lowers layout conversions (`Exchange`).
//!
//! Problem: each lane has its share of a tile in one layout, and needs its share in another.
//!
//! Method: use the cheapest of three ways.
//!
//! 1. If every lane already holds the right elements, only renumber its slots.
//! 2. If every wave does, permute them across its lanes (`permute.rs`).
//! 3. In any case, the tile can make a round trip through a scratch array in LDS: store it in one layout, and
//!    load it in the other. That needs barriers, unless every wave already holds the right elements.
//!
//! To bound the scratch array, a round trip is made in *rounds*. A digit that is a slot digit in both layouts
//! splits the tile into parts that can be converted separately. For a 128 x 64 tile of `f32`, which is 32
//! KiB, with the top row bit in the slots of both layouts:
//!
//! ```text
//! store rows 0..64;    barrier;  load rows 0..64;    barrier
//! store rows 64..128;  barrier;  load rows 64..128
//! ```
//!
//! If that is not enough, a digit that moves from the waves to the slots splits it too: the waves take turns to store.
//!
//! A subtile whose offset the lanes cannot absorb makes the same trip, stored and loaded at different places.
//!
//! Takes a lane's share and both layouts, and gives its new share. All the work-items that hold the tile must
//! reach the conversion together, and `barriers` has checked that their waves are not staggered.

use super::arrays::bytes_type;
use super::lds::LdsPiece;
use super::permute::Permutation;
use super::threads::{is_first_wave, wave_digit};
use crate::ir::*;
use crate::opt::builder::Builder;
use crate::opt::fragment::Fragment;
use crate::tiles::Context;
use crate::tiles::layout::{Digit, Digits, Owners, Point, TileLayout, index_of, positions};
use crate::tiles::lds_layout::{AccessPattern, LdsAccess, LdsLayout, LdsUses};
use rustc_hash::FxHashMap;

/// The most bytes that a round should move for the whole workgroup, when LDS has `room` for so many. With less room
/// than the least, the scratch array can only hope to share the memory of another.
pub fn round_bytes(room: u64) -> u64 {
    const LEAST: u64 = 2 * 1024;
    const MOST: u64 = 16 * 1024;
    if room < LEAST { MOST } else { room.min(MOST) }
}

/// Builds layout conversions, and owns the scratch arrays that they share.
pub struct Converter {
    context: Context,
    /// The scratch arrays, by [`LdsRoundTrip::bytes_per_wave`]. Conversions between waves share the one under
    /// `None`. The others share an array only if they divide it among the waves alike, since no barrier
    /// separates them.
    scratch: FxHashMap<Option<u64>, Lds>,
    /// The loop depth of the node being lowered. In a loop, the previous iteration may still be using a
    /// scratch array.
    pub loops: usize,
}

/// The part of a scratch array that a work-item uses for one trip through LDS.
pub struct Scratch {
    pub array: Lds,
    /// The byte at which it starts.
    pub start: Value,
    /// Whether an earlier trip's loads may still be under way, so that the stores must be separated from them.
    pub is_in_use: bool,
    is_per_wave: bool,
}

impl Scratch {
    /// Separates stores from loads. Within one wave that takes no barrier, only an operation that accesses to the array
    /// are not moved across.
    pub fn separate(&self, b: &mut Builder) {
        b.operation(
            if self.is_per_wave { Operation::AwaitCopies(self.array) } else { Operation::LdsBarrier },
            &[],
            &[],
        );
    }
}

/// The plan for a conversion through LDS.
struct LdsRoundTrip {
    /// The layouts of the part that one round moves, as a tile of its own.
    from: TileLayout,
    to: TileLayout,
    /// Where in the scratch tile the first is stored, and the second loaded.
    origins: [Point; 2],
    /// The digits that number the rounds. They are slot digits of the layout that is loaded.
    rounds: Digits,
    lds_layout: LdsLayout,
    /// Whether every wave reads back only what it wrote.
    within_wave: bool,
}

impl LdsRoundTrip {
    /// The bytes of the scratch array that each wave has to itself, if waves do not share data.
    fn bytes_per_wave(&self) -> Option<u64> {
        self.within_wave.then(|| self.lds_layout.bytes().next_power_of_two().max(16))
    }
}

impl Converter {
    pub fn new(context: Context) -> Self {
        Converter { context, scratch: FxHashMap::default(), loops: 0 }
    }

    /// Converts a lane's share of a tile from one layout to another. Neither holds partial sums.
    pub fn convert(
        &mut self,
        b: &mut Builder,
        tile: &Fragment,
        from: &TileLayout,
        to: &TileLayout,
    ) -> Fragment {
        if from.has_same_owners(to) {
            return tile.reordered(b, &from.slots, &to.slots);
        }
        let [source, target] = with_one_extent(from, to);
        let permutation =
            Permutation::new(&source, &target, tile.element, self.context.target.caps().sharing);
        let covering = covering(from, to.extent());
        let trip = self.plan_round_trip(b, &covering, to, [Point::default(); 2], tile.element);
        match permutation {
            Some(permutation) if permutation.cost() <= self.cost(&trip) || !self.has_room(b, &trip) => {
                let tile = tile.reordered(b, &from.slots, &source.slots);
                permutation.apply(b, &tile).reordered(b, &target.slots, &to.slots)
            }
            _ => {
                let tile = tile.reordered(b, &from.slots, &covering.slots);
                self.through_lds(b, &trip, &tile, &covering, to)
            }
        }
    }

    /// As `convert`, for layouts that differ in a digit or two. A permutation is then the cheaper, and is quicker to plan.
    pub fn permute(
        &mut self,
        b: &mut Builder,
        tile: &Fragment,
        from: &TileLayout,
        to: &TileLayout,
    ) -> Fragment {
        match Permutation::new(from, to, tile.element, self.context.target.caps().sharing) {
            Some(permutation) if !from.has_same_owners(to) => permutation.apply(b, tile),
            _ => self.convert(b, tile, from, to),
        }
    }

    /// Gives each wave the share of the first wave that holds the same elements.
    pub fn share_first_wave(&mut self, b: &mut Builder, tile: &Fragment, layout: &TileLayout) -> Fragment {
        let trip = self.plan_trip(b, [layout; 2], [Point::default(); 2], tile.element, false);
        self.through_lds(b, &trip, tile, layout, layout)
    }

    /// Stores a tile at the first of `origins` in a scratch tile, and loads one of another layout and size from the
    /// second. What was not stored is unspecified.
    pub fn shift(
        &mut self,
        b: &mut Builder,
        tile: &Fragment,
        [from, to]: [&TileLayout; 2],
        origins: [Point; 2],
    ) -> Fragment {
        let end = to.extent() + origins[1];
        let covering = covering(from, Point::from_fn(|dim| end[dim].saturating_sub(origins[0][dim])));
        let (trip, tile) = (
            self.plan_round_trip(b, &covering, to, origins, tile.element),
            tile.reordered(b, &from.slots, &covering.slots),
        );
        self.through_lds(b, &trip, &tile, &covering, to)
    }

    /// Splits a conversion into rounds, and chooses the LDS layout for one round. The scratch tile has room for the
    /// padding, so that no access needs a mask.
    fn plan_round_trip(
        &self,
        b: &Builder,
        from: &TileLayout,
        to: &TileLayout,
        origins: [Point; 2],
        element: Scalar,
    ) -> LdsRoundTrip {
        let within_wave =
            from.waves == to.waves && from.waves.iter().flatten().all(|it| is_kept(it, origins));
        self.plan_trip(b, [from, to], origins, element, within_wave)
    }

    /// The same, given whether every wave reads back only what it wrote.
    fn plan_trip(
        &self,
        b: &Builder,
        [from, to]: [&TileLayout; 2],
        origins: [Point; 2],
        element: Scalar,
        within_wave: bool,
    ) -> LdsRoundTrip {
        let element = if element.bits() < 8 { Scalar::U8 } else { element };
        let is_kept = |digit: &Digit| is_kept(digit, origins);
        let mut dropped: Digits = from.waves.iter().flatten().copied().filter(|_| within_wave).collect();
        let copies = if within_wave { self.context.waves } else { 1 };
        let ends = [from.extent() + origins[0], to.extent() + origins[1]];
        let side = |dim: Dim| u64::from(ends[0][dim].max(ends[1][dim]) / product(&dropped, dim, u32::MAX));
        let mut bytes = side(Dim::Row) * side(Dim::Column) * u64::from(copies * element.bytes());
        let mut common: Digits =
            from.slots.iter().copied().filter(|digit| to.slots.contains(digit) && is_kept(digit)).collect();
        common.sort_by_key(|digit| digit.step);
        let turns =
            from.waves.iter().flatten().copied().filter(|digit| to.slots.contains(digit) && is_kept(digit));
        common.insert_many(0, turns);
        let mut rounds = Digits::new();
        let most = round_bytes(if within_wave { u64::MAX } else { self.room(b, None) });
        while bytes > most
            && let Some(digit) = common.pop()
        {
            bytes /= u64::from(digit.count);
            rounds.push(digit);
        }
        dropped.extend(rounds.iter().copied());
        let [from, to] = [from, to].map(|layout| without(layout, &dropped, within_wave));
        let origins =
            origins.map(|origin| Point::from_fn(|dim| origin[dim] / product(&dropped, dim, u32::MAX)));
        let size = Point::from_fn(|dim| {
            let vector = from.vector(dim, element).len().max(to.vector(dim, element).len());
            (from.size + origins[0])[dim].max((to.size + origins[1])[dim]).next_multiple_of(1 << vector)
        });
        let uses =
            LdsUses { accesses: vec![LdsAccess::store(&from), LdsAccess::load(&to)], ..LdsUses::default() };
        let lds_layout = LdsLayout::choose(element, size, &uses, self.context.target.caps().sharing);
        LdsRoundTrip { from, to, origins, rounds, lds_layout, within_wave }
    }

    /// An estimate in the units of [`Permutation::cost`]. Each access costs its issue and its words, and each
    /// round costs the latency of LDS.
    fn cost(&self, trip: &LdsRoundTrip) -> usize {
        const ROUND_TRIP: usize = 48;
        let LdsLayout { element, along, .. } = trip.lds_layout;
        let side = |layout: &TileLayout, writes| {
            let pattern =
                AccessPattern::new(layout, element, along, writes, self.context.target.caps().sharing);
            pattern.accesses(element) * (2 + pattern.bytes(element).1.div_ceil(4) as usize)
        };
        positions(&trip.rounds).len() * (side(&trip.from, true) + side(&trip.to, false) + ROUND_TRIP)
    }

    /// The size of the scratch array that a round trip needs.
    fn bytes(&self, trip: &LdsRoundTrip) -> u64 {
        trip.bytes_per_wave().map_or(trip.lds_layout.bytes(), |bytes| bytes * u64::from(self.context.waves))
    }

    /// Whether that scratch array fits in LDS beside all the other arrays.
    fn has_room(&self, b: &Builder, trip: &LdsRoundTrip) -> bool {
        self.bytes(trip) <= self.room(b, trip.bytes_per_wave())
    }

    /// The bytes of LDS that all arrays but one scratch array leave.
    pub fn room(&self, b: &Builder, bytes_per_wave: Option<u64>) -> u64 {
        let others = b
            .graph
            .declarations
            .lds
            .iter()
            .filter(|&(lds, _)| Some(&lds) != self.scratch.get(&bytes_per_wave));
        others.fold(self.context.target.caps().lds_bytes.into(), |room, (_, lds)| {
            room.saturating_sub(lds.ty.bytes())
        })
    }

    /// The number of waves that may need a part of a scratch array.
    pub fn waves(&self) -> u32 {
        self.context.waves
    }

    /// Makes the scratch array for `bytes_per_wave` at least `bytes` long, and gives the work-item's part of it.
    pub fn scratch(&mut self, b: &mut Builder, bytes_per_wave: Option<u64>, bytes: u64) -> Scratch {
        let is_in_use = self.scratch.contains_key(&bytes_per_wave) || self.loops > 0;
        let (name, location) = ("an exchange of tiles".into(), b.origin.location);
        let arrays = &mut b.graph.declarations.lds;
        let array = *self.scratch.entry(bytes_per_wave).or_insert_with(|| {
            arrays.push(LdsData { name, ty: bytes_type(0), synchronised: true, location })
        });
        arrays[array].ty = bytes_type(bytes.max(arrays[array].ty.bytes()));
        let wave = b.wave_id(self.context.target.wave_size());
        let start = b.op_constant(Operator::Mul, wave, bytes_per_wave.unwrap_or(0));
        Scratch { array, start, is_in_use, is_per_wave: bytes_per_wave.is_some() }
    }

    /// Builds a round trip. Elements of less than a byte make it as one byte each.
    fn through_lds(
        &mut self,
        b: &mut Builder,
        trip: &LdsRoundTrip,
        tile: &Fragment,
        from: &TileLayout,
        to: &TileLayout,
    ) -> Fragment {
        let element = tile.element;
        if element.bits() >= 8 {
            return self.in_rounds(b, trip, tile, from, to);
        }
        let widen = |b: &mut Builder, value| {
            if element == Scalar::Bool { b.cast(value, Scalar::U8) } else { b.bitcast(value, Scalar::U8) }
        };
        let bytes = tile.elements(b).into_iter().map(|value| widen(b, value)).collect();
        let bytes = self.in_rounds(b, trip, &Fragment::of_elements(Scalar::U8, bytes), from, to).elements(b);
        let narrow = |byte| {
            if element == Scalar::Bool {
                b.compare_constant(Comparison::Ne, byte, 0)
            } else {
                b.bitcast(byte, element)
            }
        };
        Fragment::of_elements(element, bytes.into_iter().map(narrow).collect())
    }

    fn in_rounds(
        &mut self,
        b: &mut Builder,
        trip: &LdsRoundTrip,
        tile: &Fragment,
        from: &TileLayout,
        to: &TileLayout,
    ) -> Fragment {
        let (scratch, target) =
            (self.scratch(b, trip.bytes_per_wave(), self.bytes(trip)), self.context.target);
        let Scratch { array, start, mut is_in_use, .. } = scratch;
        let [stored, loaded] = trip.origins.map(|origin| {
            let origin = Point::from_fn(|dim| b.u32(origin[dim]));
            LdsPiece { target, array, start, lds_layout: &trip.lds_layout, origin }
        });
        let [sent, received] = [from, to].map(|layout| -> Digits {
            layout.slots.iter().copied().filter(|digit| !trip.rounds.contains(digit)).collect()
        });
        let mut arrived = Vec::new();
        for round in positions(&trip.rounds) {
            if std::mem::replace(&mut is_in_use, true) {
                scratch.separate(b);
            }
            // What lies before the stored tile is loaded too, so it must be defined.
            if trip.origins[0] != Point::default() {
                let zeros = vec![b.constant(tile.element, 0); trip.to.len()];
                loaded.store(b, &trip.to, &Fragment::of_elements(tile.element, zeros));
                scratch.separate(b);
            }
            let slots: Vec<usize> =
                positions(&sent).into_iter().map(|point| index_of(&from.slots, point + round)).collect();
            let part = tile.gather(b, &slots);
            let mut is_storer = is_first_wave(b, from, |place| from.waves[place].is_none());
            for (place, digit) in from.waves.iter().enumerate() {
                if let Some(digit) = digit.filter(|digit| trip.rounds.contains(digit)) {
                    let (own, turn) = (wave_digit(b, from, place), index_of(&[digit], round));
                    let has_turn = b.compare_constant(Comparison::Eq, own, turn as u64);
                    is_storer = b.op(Operator::And, &[is_storer, has_turn]);
                }
            }
            if trip.within_wave {
                is_storer = b.bool(true);
            }
            stored.store_if(b, is_storer, &trip.from, &part);
            scratch.separate(b);
            arrived.push(loaded.load(b, &trip.to));
        }
        let order: Digits = received.into_iter().chain(trip.rounds.iter().copied()).collect();
        Fragment::concatenate(b, &arrived).reordered(b, &order, &to.slots)
    }
}

/// Whether a digit has the same value for an element at either of the origins.
fn is_kept(digit: &Digit, origins: [Point; 2]) -> bool {
    origins.iter().all(|it| it[digit.dim].is_multiple_of(digit.period()))
}

/// The layout with enough padding to reach `extent`. Storing that leaves nothing undefined for a load of that extent,
/// which matters because the checker takes a register to be undefined if any element in it is.
fn covering(layout: &TileLayout, extent: Point) -> TileLayout {
    let own = layout.extent();
    let wanted = Point::from_fn(|dim| own[dim].max(extent[dim]));
    if wanted == own { layout.clone() } else { layout.resized(wanted) }
}

/// Both layouts, padded to the same extent.
fn with_one_extent(from: &TileLayout, to: &TileLayout) -> [TileLayout; 2] {
    let extents = [from.extent(), to.extent()];
    if extents[0] == extents[1] {
        return [from.clone(), to.clone()];
    }
    let extent = Point::from_fn(|dim| {
        let (longest, period) = (extents[0][dim].max(extents[1][dim]), from.period(dim).max(to.period(dim)));
        longest.next_multiple_of(period)
    });
    [from, to].map(|layout| layout.resized(extent))
}

/// How many values the digits along `dim` whose steps are below `step` have between them.
fn product(digits: &[Digit], dim: Dim, step: u32) -> u32 {
    digits.iter().filter(|digit| digit.dim == dim && digit.step < step).map(|digit| digit.count).product()
}

/// The layout of the smaller tile that is left when the `dropped` digits are fixed, padding included. If `one_wave`,
/// that tile belongs to a single wave.
fn without(layout: &TileLayout, dropped: &[Digit], one_wave: bool) -> TileLayout {
    let renumber =
        |digit: Digit| Digit { step: digit.step / product(dropped, digit.dim, digit.step), ..digit };
    let (extent, owners) = (layout.extent(), |owners: &Owners| {
        owners.iter().map(|it| it.filter(|it| !dropped.contains(it)).map(renumber)).collect()
    });
    TileLayout {
        size: Point::from_fn(|dim| extent[dim] / product(dropped, dim, u32::MAX)),
        slots: layout.slots.iter().copied().filter(|digit| !dropped.contains(digit)).map(renumber).collect(),
        lanes: owners(&layout.lanes),
        waves: if one_wave { Owners::new() } else { owners(&layout.waves) },
        partial: 0,
    }
}
