//! Chooses the matrix instruction for an MMA of tiles, and the layouts of its operands and result.
//!
//! Problem: a matrix instruction dictates which lane holds which element of its own small matrices. But there
//! are many ways to cover a tile with such instructions, and a bad one costs layout conversions or narrow
//! memory accesses.
//!
//! Method: build one candidate for each instruction that fits, and keep the one with the best [`score`]. For
//! an M x M x K instruction a wave is *groups* of M lanes (see `target/matrix.rs`). A lane's *index* in its
//! group selects a row of A and a column of B, and its group selects a part of K. That leaves three freedoms:
//!
//! - which digits of the tile's M and N the index stands for, and which the waves do;
//! - whether the instruction takes A or B first, since (A B)ᵀ = Bᵀ Aᵀ; and
//! - for most instructions the order along K, as long as A and B agree on it.
//!
//! A candidate uses them first to keep the layouts that its operands already have, and otherwise to widen
//! accesses: it gives a lane consecutive K of A and B, and consecutive columns of the result.
//!
//! Example: a 32 x 32 x 32 MMA of `f16` on four waves of gfx942. The 32 x 32 x 8 instruction would leave
//! three waves idle, so 16 x 16 x 16 wins. `m0` is bit 0 of M, and so on; see `layout.rs`.
//!
//! ```text
//!           slots        lanes: index    group    waves
//! A         k0 k1 | k2   m0 m1 m2 m3     k3 k4    -  m4
//! B         k0 k1 | k2   n0 n1 n2 n3     k3 k4    n4 -
//! result    n0 n1 |      m0 m1 m2 m3     n2 n3    n4 m4
//! ```
//!
//! The slot digits before the bar lie within one instruction, so each wave issues two, one for each value of
//! `k2`. A lane reads 8 consecutive K, which is one access of 16 bytes.
//!
//! A side that is not a multiple of the instruction's, or of what the waves cover, is padded. Waves can also divide K
//! (*split-K*), which leaves them with partial sums. That is done only on request, since adding them up takes LDS.
//!
//! Takes an [`MmaRequest`], and gives an [`MmaLayout`] or a message for the user. It does not look at the
//! graph.

use super::layout::{
    Digit, Digits, MAX_VECTOR, Owners, Point, Team, TileLayout, binary_part, odd_digits, padded, parts,
    period, vector_bits,
};
use super::mma_waves::WaveRoles;
use crate::ir::{Dim, SCALE_BLOCK, Scalar};
use crate::target::matrix::{Formats, MatrixCores, MmaInstruction, ScalePlace, mma_instructions};
use crate::target::{Target, list};
use smallvec::SmallVec;
use std::cmp::Reverse;

/// For A and for B, the dimension that it shares with the result. Its other dimension is K.
pub const OUTER: [Dim; 2] = [Dim::Row, Dim::Column];

const SCALES_IN_WORD: u32 = 4;

/// A lane transposes blocks of at most this many bits of an operand in its registers.
const MAX_BLOCK_BITS: u32 = 16 * 32;

/// Into how many parts the waves must divide an MMA.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaveGrid {
    /// Along M and N. `None` leaves the choice open.
    pub outer: Point<Option<u32>>,
    /// Along K.
    pub depth: u32,
}

/// An MMA, and what is already decided about the tiles around it.
pub struct MmaRequest<'a> {
    pub formats: Formats,
    /// M and N.
    pub size: Point,
    /// K.
    pub depth: u32,
    pub team: Team,
    /// The instruction shape that `#[mma(shape = ..)]` asks for.
    pub shape: Option<[u32; 3]>,
    /// The layouts that A and B already have.
    pub ab: [Option<&'a TileLayout>; 2],
    /// The layout that the result or the accumulator already has.
    pub result: Option<&'a TileLayout>,
    /// A dimension of the result that should not be divided among waves, because a later operation sums along
    /// it.
    pub undivided: Option<Dim>,
    pub grid: Option<WaveGrid>,
    /// Whether A, and B, is read from memory in which M or N is consecutive and K is not, by plain loads.
    pub crosswise: [bool; 2],
    /// Whether the result goes to atomics, which are fastest if neighbouring lanes have neighbouring columns.
    pub feeds_atomics: bool,
    /// Whether the kernel's main loop also has element-wise arithmetic, which competes with MMAs for issue slots.
    pub shares_issue: bool,
}

/// The instruction and the layouts for one MMA. In each layout, the lowest slot digits number the elements
/// that one instruction takes, and the others number the instructions.
#[derive(Clone, Debug)]
pub struct MmaLayout {
    pub mma_instruction: MmaInstruction,
    pub formats: Formats,
    /// The operand that the instruction takes first: 0 for A, 1 for B.
    pub first: usize,
    pub ab: [TileLayout; 2],
    pub scales: Option<[TileLayout; 2]>,
    pub result: TileLayout,
    /// How many slot digits of A and of B lie within one instruction.
    pub ab_digits: usize,
    /// The same for the result.
    pub result_digits: usize,
}

/// Chooses the best instruction and layouts, or explains why the target has none that fits.
pub fn choose(target: Target, request: &MmaRequest) -> Result<MmaLayout, String> {
    let all = mma_instructions(target, request.formats);
    if all.is_empty() {
        return Err(unsupported_formats(target, request.formats));
    }
    let has_requested_shape =
        |found: &&MmaInstruction| request.shape.is_none_or(|shape| shape == [found.m, found.m, found.k]);
    let candidates = all.iter().filter(has_requested_shape).filter(|found| can_divide(request, found));
    let mut candidates: Vec<MmaLayout> = candidates
        .map(|&mma_instruction| Candidate::new(target, request, mma_instruction).layouts())
        .collect();
    keep_best_depths(&mut candidates);
    // `max_by_key` returns the last of equal candidates, and the first is wanted.
    candidates.into_iter().rev().max_by_key(|mma| score(mma, request)).ok_or_else(|| {
        let mut shapes: Vec<String> =
            all.iter().map(|found| format!("({0}, {0}, {1})", found.m, found.k)).collect();
        shapes.sort();
        shapes.dedup();
        let ([m, n], k, shapes) = (request.size.0, request.depth, shapes.join(", "));
        let what = describe(request.formats);
        match request.shape {
            Some([a, b, c]) if !all.iter().any(|found| has_requested_shape(&found)) => {
                format!("{target} has no instruction of shape ({a}, {b}, {c}) for {what}; it has {shapes}")
            }
            _ => {
                let grid = request.grid.expect("any instruction will do without one");
                let [rows, columns] = grid.outer.0.map(|parts| parts.unwrap_or(1));
                let shapes = request.shape.map_or(shapes, |[a, b, c]| format!("({a}, {b}, {c})"));
                let scales = if request.formats.scaled { ", and waves cannot divide K if there are scales" } else { "" };
                format!(
                    "waves cannot divide an MMA of shape ({m}, {n}, {k}) into ({rows}, {columns}, {}) parts: each needs \
                     at least one instruction of shape {shapes}{scales}",
                    grid.depth
                )
            }
        }
    })
}

/// Whether the requested grid leaves every wave at least one such instruction.
fn can_divide(request: &MmaRequest, found: &MmaInstruction) -> bool {
    request.grid.is_none_or(|WaveGrid { outer, depth }| {
        Dim::BOTH.into_iter().all(|dim| outer[dim].unwrap_or(1) <= request.size[dim].div_ceil(found.m))
            && (depth == 1 || !request.formats.scaled && depth <= request.depth.div_ceil(found.k))
    })
}

/// Where K ends inside an instruction, the operands need masks. This keeps the fastest of such candidates if they are
/// much faster than any other, and otherwise only the others.
fn keep_best_depths(candidates: &mut Vec<MmaLayout>) {
    let is_ragged = |mma: &MmaLayout| mma.ab[0].is_padded(Dim::Column);
    let time = |mma: &MmaLayout| (mma.clocks() * if is_ragged(mma) { 3 } else { 2 }, is_ragged(mma));
    if candidates.iter().any(is_ragged) {
        let best = candidates.iter().map(time).min().expect("there is one");
        candidates.retain(|mma| if best.1 { time(mma) == best } else { !is_ragged(mma) });
    }
}

impl MmaLayout {
    /// Roughly how long each wave's instructions hold the matrix pipe. On every target that time is in proportion to
    /// the instruction's M, whatever its K.
    pub fn clocks(&self) -> u32 {
        let steps = self.ab[0].slots[self.ab_digits..].iter().filter(|digit| digit.dim != OUTER[0]);
        let blocks = (self.result.len() >> self.result_digits) as u32;
        blocks * steps.map(|digit| digit.count).product::<u32>() * self.mma_instruction.m
    }

    /// A layout in which to load the scales of A (0) or B (1) as whole words, from memory that has them along K.
    ///
    /// Where each of four groups of lanes is dealt half a word of a row's scales (see `Candidate::dealt`), neighbouring
    /// groups load whole words of different rows instead, and trade halves. With a shorter K such a trade is slower
    /// in the timing model than narrow loads are.
    pub fn scales_in_words(&self, operand: usize) -> Option<TileLayout> {
        let (mut layout, outer) = (self.scales.as_ref()?[operand].clone(), OUTER[operand]);
        let mut groups: Vec<_> =
            layout.lanes.iter_mut().flatten().filter(|digit| digit.dim != outer).collect();
        let [half, _] = &mut groups[..] else { return None };
        (half.step == SCALES_IN_WORD / 2).then_some(())?;
        std::mem::swap(*half, layout.slots.iter_mut().find(|digit| digit.dim == outer && digit.is_bit())?);
        Some(layout.starting_with(layout.vector(outer.other(), Scalar::E8M0)))
    }

    /// How the waves divide it.
    pub fn grid(&self) -> WaveGrid {
        WaveGrid {
            outer: Point(parts(&self.result.waves).0.map(Some)),
            depth: parts(&self.ab[0].waves)[Dim::Column],
        }
    }
}

fn describe(Formats { ab: [a, b], accumulator, scaled }: Formats) -> String {
    format!("{}`{a}` times `{b}` into `{accumulator}`", if scaled { "scaled " } else { "" })
}

/// The message for a target that has no instruction for these types.
fn unsupported_formats(target: Target, formats: Formats) -> String {
    let others =
        list(Target::ALL.iter().copied().filter(|&other| !mma_instructions(other, formats).is_empty()));
    let others = if others.is_empty() {
        "no target has one".into()
    } else {
        format!("these targets have one: {others}")
    };
    format!("{target} has no matrix instruction for {}; {others}", describe(formats))
}

/// Ranks candidates. In order of importance: the smallest share for each wave, the fewest layout conversions, leaving
/// the `undivided` dimension whole, the least cost if only the matrix pipe is busy, and the most work in one
/// instruction.
fn score(mma: &MmaLayout, request: &MmaRequest) -> impl Ord + use<> {
    let kept = |old: Option<&TileLayout>, new: &TileLayout| {
        usize::from(old.is_some_and(|old| old.has_same_owners(new)))
    };
    let kept =
        kept(request.result, &mma.result) + kept(request.ab[0], &mma.ab[0]) + kept(request.ab[1], &mma.ab[1]);
    let divides = mma.result.waves.iter().flatten().any(|digit| Some(digit.dim) == request.undivided);
    let share = (mma.result.len() as u32 * request.team.waves).div_ceil(mma.grid().depth);
    let cost =
        if request.shares_issue { 0 } else { u64::from(mma.clocks()) * u64::from(mma.mma_instruction.cost) };
    (Reverse(share), kept, !divides, Reverse(cost), mma.mma_instruction.m.pow(2) * mma.mma_instruction.k)
}

/// Works out the layouts for one instruction.
struct Candidate<'a> {
    request: &'a MmaRequest<'a>,
    cores: &'static MatrixCores,
    mma_instruction: MmaInstruction,
    /// How many low bits of the lane number are its index within a group.
    index_bits: usize,
    /// How many bits, above those, select the group.
    group_bits: usize,
    /// Along the first operand's dimension, the instruction gives a lane `1 << result_run` consecutive
    /// elements of the result before the next group takes its turn.
    result_run: usize,
}

/// How the result is divided among lanes and waves.
struct ResultGrid {
    /// The operand that the instruction takes first.
    first: usize,
    /// For A and for B, the digits of M or N that a lane's index selects.
    indexes: [Digits; 2],
    waves: Owners,
    /// As [`TileLayout::partial`]: the digits of the wave's number that divide K.
    partial: u8,
}

/// How K is divided. Every digit is along `Column`, as in A.
struct DepthDigits {
    /// What the lane's group selects in A, and in B.
    groups: [Digits; 2],
    waves: Owners,
    /// K with its padding.
    extent: u32,
}

impl<'a> Candidate<'a> {
    fn new(target: Target, request: &'a MmaRequest<'a>, mma_instruction: MmaInstruction) -> Self {
        let (cores, index_bits) = (target.caps().matrix, mma_instruction.m.ilog2() as usize);
        let run = if request.formats.accumulator.bits() == 64 { 1 } else { cores.result_run };
        let group_bits = request.team.lane_bits() - index_bits;
        Candidate {
            request,
            cores,
            mma_instruction,
            index_bits,
            group_bits,
            result_run: run.ilog2() as usize,
        }
    }

    fn layouts(&self) -> MmaLayout {
        let ResultGrid { first, indexes, waves, partial } =
            self.request.result.and_then(|result| self.grid_of(result)).unwrap_or_else(|| self.new_grid());
        let (size, depth) = (self.request.size, self.request.depth);
        let extent = Point::from_fn(|dim| {
            size[dim].next_multiple_of(period(
                indexes[dim as usize].iter().chain(waves.iter().flatten()).copied(),
                dim,
            ))
        });
        // In the result, a lane's index follows the second operand. The first operand's digits are shared
        // between the lane's group and its slots.
        let mut within = indexes[first].clone();
        let groups = within.drain(self.result_run..self.result_run + self.group_bits);
        let lanes = indexes[1 - first].iter().copied().chain(groups).map(Some).collect();
        let result_digits = within.len();
        let result = TileLayout { size, partial, ..TileLayout::new(extent, lanes, waves.clone(), within) };

        let DepthDigits { groups, waves: depth_waves, extent: padded_depth } = self.depth_digits(partial);
        // The layout of operand `i` or of its scales. One of its elements stands for `unit` along K, and one scale covers
        // `block` of them. `groups` are the digits of K that the lane's group selects.
        let layout = |i: usize, unit: u32, groups: &Digits, block: u32| {
            let (outer, inner) = (OUTER[i], OUTER[i].other());
            let dealt = |digit: Digit| self.dealt(Digit { dim: inner, ..digit }, block, padded_depth);
            let lanes = indexes[i].iter().copied().chain(groups.iter().copied().map(dealt));
            let waves = waves.iter().zip(&depth_waves);
            let waves =
                waves.map(|(own, k)| own.filter(|digit| digit.dim == outer).or(k.map(dealt))).collect();
            let side = padded_depth.div_ceil(unit);
            let (lanes, slots) =
                (padded(lanes, self.request.team.lane_bits()), Digit::along(inner, side).map(dealt));
            TileLayout::new(extent.with(inner, side), lanes, waves, slots)
                .holding(size.with(inner, depth.div_ceil(unit)))
        };
        let scale_groups: Digits =
            (0..self.scale_group_bits()).map(|bit| Digit::bit(Dim::Column, bit)).collect();
        MmaLayout {
            mma_instruction: self.mma_instruction,
            formats: self.request.formats,
            first,
            ab: [0, 1].map(|i| layout(i, 1, &groups[i], SCALE_BLOCK)),
            scales: self
                .request
                .formats
                .scaled
                .then(|| [0, 1].map(|i| layout(i, SCALE_BLOCK, &scale_groups, 1))),
            result,
            ab_digits: self.mma_instruction.k.ilog2() as usize - self.depth_group_bits(),
            result_digits,
        }
    }

    /// How many bits of a block's number say which group of lanes has the block's scale.
    fn scale_group_bits(&self) -> usize {
        match self.cores.scales {
            ScalePlace::AcrossGroups if self.request.formats.scaled => self.group_bits,
            _ => 0,
        }
    }

    /// The digit of the tile's K that stands for a digit of the instructions' K.
    ///
    /// Blocks may be multiplied in any order, so long as their scales go with them. In the natural order each group of
    /// lanes would need every second or fourth scale, a byte at a time. So up to four consecutive blocks are dealt to
    /// consecutive instructions instead. A lane then loads their scales at once, and each instruction names its byte.
    fn dealt(&self, digit: Digit, block: u32, depth: u32) -> Digit {
        let groups = 1 << self.scale_group_bits();
        let run = (binary_part(depth) / (SCALE_BLOCK * groups)).clamp(1, SCALES_IN_WORD);
        match digit.step / block {
            0 => digit,
            step if step < groups => Digit { step: digit.step * run, ..digit },
            step if step < groups * run => Digit { step: digit.step / groups, ..digit },
            _ => digit,
        }
    }

    /// The digits that a lane's index selects in `layout`, if they are all along `dim`.
    fn index_of(&self, layout: &TileLayout, dim: Dim) -> Option<Digits> {
        layout.lanes[..self.index_bits].iter().map(|owner| owner.filter(|digit| digit.dim == dim)).collect()
    }

    /// The grid with which the instruction produces exactly the layout `result`, if there is one.
    fn grid_of(&self, result: &TileLayout) -> Option<ResultGrid> {
        let (parts, depth) = (parts(&result.waves), self.depth_parts(result.partial));
        let is_requested = |grid: WaveGrid| {
            grid.depth == depth
                && Dim::BOTH.into_iter().all(|dim| grid.outer[dim].is_none_or(|it| it == parts[dim]))
        };
        if !self.request.grid.is_none_or(is_requested) || depth > 1 && self.request.formats.scaled {
            return None;
        }
        let first = usize::from(result.lanes[0]?.dim == Dim::Row);
        let mut indexes = [Digits::new(), Digits::new()];
        indexes[1 - first] = self.index_of(result, OUTER[1 - first])?;
        let is_along = |digit: &Digit| digit.dim == OUTER[first] && digit.is_bit();
        let mut slots = result.slots.iter().copied().filter(is_along);
        indexes[first].extend(slots.by_ref().take(self.result_run));
        for owner in &result.lanes[self.index_bits..] {
            indexes[first].push(owner.filter(is_along)?);
        }
        indexes[first].extend(slots);
        indexes[first].truncate(self.index_bits);
        (indexes[first].len() == self.index_bits).then(|| ResultGrid {
            first,
            indexes,
            waves: result.waves.clone(),
            partial: result.partial,
        })
    }

    /// A grid for a result that has no usable layout yet. B goes first, because that gives a lane consecutive
    /// columns of the result, unless consecutive lanes should have them.
    fn new_grid(&self) -> ResultGrid {
        let MmaRequest { size, team, ab, .. } = *self.request;
        let kept =
            [0, 1].map(|i| ab[i].and_then(|operand| Some((operand, self.index_of(operand, OUTER[i])?))));
        let WaveRoles { mut waves, dims, partial } = WaveRoles::choose(
            self.request,
            self.mma_instruction.m,
            kept.each_ref().map(|it| Some(it.as_ref()?.0)),
        );
        let radices: SmallVec<[u32; 6]> = team.radices().collect();
        let mut indexes = [Digits::new(), Digits::new()];
        for (i, dim) in OUTER.into_iter().enumerate() {
            let places = (0..dims.len()).filter(|&place| dims[place] == Some(dim));
            let mut lowest = 0;
            indexes[i] = kept[i].as_ref().map(|(_, index)| index.clone()).unwrap_or_else(|| {
                lowest = self.crosswise_bits(i, places.clone().map(|place| radices[place]).product());
                self.new_index(dim, lowest)
            });
            let (bits, odd): (SmallVec<[usize; 6]>, SmallVec<[usize; 6]>) =
                places.filter(|&place| waves[place].is_none()).partition(|&place| radices[place] == 2);
            for place in bits {
                let is_free = |digit: &Digit| !indexes[i].contains(digit) && !waves.contains(&Some(*digit));
                waves[place] = (lowest..).map(|bit| Digit::bit(dim, bit)).find(is_free);
            }
            let below = period(indexes[i].iter().chain(waves.iter().flatten()).copied(), dim);
            let digits =
                odd_digits(dim, size[dim], below, &odd.iter().map(|&it| radices[it]).collect::<Vec<_>>());
            odd.into_iter().zip(digits).for_each(|(place, digit)| waves[place] = Some(digit));
        }
        ResultGrid { first: usize::from(!self.request.feeds_atomics), indexes, waves, partial }
    }

    /// The digits for a lane's index along `dim`, from the bit `lowest` up.
    fn new_index(&self, dim: Dim, lowest: usize) -> Digits {
        let mut index: Digits = (lowest..lowest + self.index_bits).map(|bit| Digit::bit(dim, bit)).collect();
        // If the instruction's runs are short, permute the columns so that a lane still gets 16 consecutive
        // bytes of a row.
        let wanted =
            vector_bits(self.request.formats.accumulator, MAX_VECTOR).min(self.index_bits - self.group_bits);
        if dim == Dim::Column && lowest == 0 && !self.request.feeds_atomics && self.result_run < wanted {
            index[self.result_run..wanted + self.group_bits].rotate_right(self.group_bits);
        }
        index
    }

    /// How many low bits of M (for operand 0) or N to keep in the slots, when waves divide it into that many parts.
    ///
    /// If the operand is read crosswise, a lane then reads that many rows or columns in one access, one for each of as
    /// many instructions. A few such accesses at consecutive K are a block, which it transposes in its registers.
    fn crosswise_bits(&self, operand: usize, parts: u32) -> usize {
        let (side, element) = (self.request.size[OUTER[operand]], self.request.formats.ab[operand]);
        let blocks = side.div_ceil(self.mma_instruction.m * parts);
        let line = (self.mma_instruction.k >> self.depth_group_bits()) * element.bits();
        let limits = [blocks.trailing_zeros(), side.trailing_zeros(), (MAX_BLOCK_BITS / line).max(1).ilog2()];
        let bits =
            limits.into_iter().fold(vector_bits(element, MAX_VECTOR), |least, it| least.min(it as usize));
        let is_free = !(self.request.feeds_atomics && OUTER[operand] == Dim::Column);
        if self.request.crosswise[operand] && is_free { bits } else { 0 }
    }

    /// Into how many parts those digits of the wave's number divide K.
    fn depth_parts(&self, partial: u8) -> u32 {
        self.request
            .team
            .radices()
            .enumerate()
            .filter(|(place, _)| partial >> place & 1 != 0)
            .map(|it| it.1)
            .product()
    }

    /// Fits K among the groups of lanes, and above those among the waves that `partial` names.
    fn depth_digits(&self, partial: u8) -> DepthDigits {
        let (depth, k) = (self.request.depth, self.mma_instruction.k);
        let groups = [0, 1].map(|i| self.depth_groups(i, depth.div_ceil(k * self.depth_parts(partial)) * k));
        let mut below = groups.iter().flatten().map(|digit| digit.period()).fold(k, u32::max);
        let (mut waves, mut odd) = (Owners::new(), Vec::new());
        for (place, radix) in self.request.team.radices().enumerate() {
            let divides = partial >> place & 1 != 0;
            waves.push((divides && radix == 2).then_some(Digit { dim: Dim::Column, step: below, count: 2 }));
            below <<= u32::from(waves[place].is_some());
            odd.extend((divides && radix > 2).then_some((place, radix)));
        }
        let (places, radices): (Vec<usize>, Vec<u32>) = odd.into_iter().unzip();
        places
            .into_iter()
            .zip(odd_digits(Dim::Column, depth, below, &radices))
            .for_each(|(i, it)| waves[i] = Some(it));
        let extent = depth.next_multiple_of(period(waves.iter().flatten().copied(), Dim::Column).max(below));
        DepthDigits { groups, waves, extent }
    }

    /// How many digits of K the group selects: none if every group holds all of A and B.
    fn depth_group_bits(&self) -> usize {
        if self.cores.replicates_ab { 0 } else { self.group_bits }
    }

    /// The digits of K that the group selects in A (0) or B (1). Unless the instruction fixes them, they are
    /// those that either operand already has, or else those just above the widest vector that a wave's share of K, `depth`, has room
    /// for.
    fn depth_groups(&self, operand: usize, depth: u32) -> Digits {
        let count = self.depth_group_bits();
        let after = |run: usize| (run..run + count).map(|bit| Digit::bit(Dim::Column, bit)).collect();
        if let Some(runs) = self.mma_instruction.runs {
            return after(runs[operand].ilog2() as usize);
        }
        let existing = |i: usize| -> Option<Digits> {
            let groups = &self.request.ab[i]?.lanes[self.index_bits..][..count];
            groups.iter().map(|owner| owner.filter(|digit| digit.dim != OUTER[i])).collect()
        };
        let room = binary_part(depth).ilog2() as usize - count;
        existing(0)
            .or_else(|| existing(1))
            .unwrap_or_else(|| after(vector_bits(self.request.formats.ab[operand], MAX_VECTOR).min(room)))
    }
}
