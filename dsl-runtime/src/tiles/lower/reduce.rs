//! Lowers reductions: the sum, minimum or maximum of each row or column of a tile.
//!
//! Each digit of the reduced dimension belongs to the slots, the lanes or the waves, and they are combined in
//! that order, the cheapest first. For the sums of rows of 32 columns:
//!
//! ```text
//! slots = [c0, c1]    each lane adds its own 4 elements
//! lanes = [c2, c3]    two butterfly steps: x += the x of lane ^ 1, then of lane ^ 2
//! waves = [c4]        the two waves share their sums through LDS, and each adds both
//! ```
//!
//! Padding is first replaced by a value that changes nothing. The partial sums of an MMA that divides K among waves
//! are added up by the last step alone.
//!
//! Takes a lane's share and its layout, and gives its share of the result. Every lane and wave that
//! contributed to an element ends up with a copy of it.

use super::convert::Converter;
use super::elements::combine;
use super::permute::butterfly;
use super::threads::{blend, fill_padding, is_first_wave, team_of};
use crate::ir::*;
use crate::opt::builder::Builder;
use crate::opt::fragment::Fragment;
use crate::tiles::layout::{Digit, Digits, TileLayout};

/// Reduces a tile along `dim`. The result has the operand's layout, collapsed.
pub fn reduce(
    b: &mut Builder,
    converter: &mut Converter,
    packs_f32: bool,
    tile: &Fragment,
    layout: &TileLayout,
    reduction: Reduction,
    dim: Dim,
) -> Fragment {
    let element = tile.element;
    // Narrow elements are combined in 32 bits.
    let work = match element {
        _ if element.bits() >= 32 => element,
        _ if element.is_float() => Scalar::F32,
        _ if element.is_signed() => Scalar::I32,
        _ => Scalar::U32,
    };
    let operator = match reduction {
        Reduction::Sum => Operator::Add,
        Reduction::Min => Operator::Min,
        Reduction::Max => Operator::Max,
    };
    let widened = tile.elements(b).into_iter().map(|value| b.cast(value, work)).collect();
    let tile = fill_padding(b, &Fragment::of_elements(work, widened), layout, dim, identity(reduction, work));
    let (result, combiner) = (layout.collapsed(dim), Combiner { operator, packs_f32 });
    let mut partial = combiner.within_lanes(b, &tile, &layout.slots, &result.slots);
    for bit in (0..layout.lanes.len()).filter(|&bit| layout.lanes[bit] != result.lanes[bit]) {
        for value in &mut partial.parts {
            let other = butterfly(b, *value, bit);
            *value = b.op(operator, &[*value, other]);
        }
    }
    if layout.waves != result.waves {
        let differs = |place: usize| layout.waves[place] != result.waves[place];
        partial = combiner.across_waves(b, converter, &partial, &result, dim, differs);
    }
    Fragment::of_elements(element, partial.parts.into_iter().map(|value| b.cast(value, element)).collect())
}

/// The bits of the value that a reduction ignores. The least and the greatest of floats ignore NaN.
fn identity(reduction: Reduction, ty: Scalar) -> u64 {
    let sign = 1 << (ty.bits() - 1);
    match reduction {
        Reduction::Sum if ty.is_float() => sign,
        _ if ty.is_float() => ty.mask() - sign,
        Reduction::Sum => 0,
        Reduction::Min => ty.mask() - if ty.is_signed() { sign } else { 0 },
        Reduction::Max if ty.is_signed() => sign,
        Reduction::Max => 0,
    }
}

/// Converts a tile between layouts, either of which may hold partial sums.
pub fn convert_sums(
    b: &mut Builder,
    converter: &mut Converter,
    packs_f32: bool,
    tile: &Fragment,
    [from, to]: [&TileLayout; 2],
) -> Fragment {
    if from.has_same_owners(to) || from.partial | to.partial == 0 {
        return converter.convert(b, tile, from, to);
    }
    let (mut tile, whole) = (tile.clone(), from.completed());
    if from.partial != 0 {
        let combiner = Combiner { operator: Operator::Add, packs_f32 };
        tile = combiner
            .across_waves(b, converter, &tile, &whole, Dim::Row, |place| from.partial >> place & 1 != 0);
    }
    let tile = converter.convert(b, &tile, &whole, &to.completed());
    // The first of the waves starts with the whole sum, and the others with zero.
    let is_first = is_first_wave(b, to, |place| to.partial >> place & 1 != 0);
    let zeros = Fragment::of_elements(tile.element, vec![b.constant(tile.element, 0); tile.len]);
    blend(b, &vec![is_first; tile.len], &tile, &zeros)
}

#[derive(Clone, Copy)]
struct Combiner {
    operator: Operator,
    packs_f32: bool,
}

impl Combiner {
    /// Combines the slots of one lane that differ only in the digits that are not `kept`.
    fn within_lanes(self, b: &mut Builder, tile: &Fragment, slots: &[Digit], kept: &[Digit]) -> Fragment {
        let mut order: Digits = slots.iter().copied().filter(|digit| !kept.contains(digit)).collect();
        let terms = order.iter().map(|digit| digit.count as usize).product();
        order.extend_from_slice(kept);
        let elements =
            Fragment::of_elements(tile.element, tile.elements(b)).reordered(b, slots, &order).parts;
        let results = elements.chunks(terms).map(|terms| combine(b, self.packs_f32, self.operator, terms));
        Fragment::of_elements(tile.element, results.collect())
    }

    /// Combines the tiles of the waves whose numbers differ only at the places that `differs` selects.
    ///
    /// Those tiles are stacked along `dim` into a taller one. That is converted so that each of the waves holds the
    /// whole stack in its slots.
    fn across_waves(
        self,
        b: &mut Builder,
        converter: &mut Converter,
        tile: &Fragment,
        layout: &TileLayout,
        dim: Dim,
        differs: impl Fn(usize) -> bool,
    ) -> Fragment {
        let mut from = layout.clone().holding(layout.extent());
        let mut to = from.clone();
        for (place, count) in team_of(b, layout).radices().enumerate().filter(|&(place, _)| differs(place)) {
            let digit = Digit { dim, step: from.size[dim], count };
            from.waves[place] = Some(digit);
            to.slots.push(digit);
            (from.size[dim], to.size[dim]) = (digit.period(), digit.period());
        }
        let gathered = converter.shift(b, tile, [&from, &to], Default::default());
        self.within_lanes(b, &gathered, &to.slots, &layout.slots)
    }
}
