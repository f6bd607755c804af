//! The layouts in which a reshape, a repeat, a join or a split moves no data.
//!
//! Problem: such an operation gives each element another row and column. It is free if the element's lane and wave
//! stay the same all the same.
//!
//! Method: most digits of the old position are digits of the new one. A layout carries over if all the digits that
//! its lanes and waves own do. Reshaping 4 x 64 to 16 x 16, where `c0` is bit 0 of the column:
//!
//! ```text
//! before    c0  c1  c2  c3  c4  c5  r0  r1
//! after     c0  c1  c2  c3  r0  r1  r2  r3
//! ```
//!
//! A repeat has digits that its operand lacks, and lanes that differ only in those hold copies of the operand. The digit
//! that tells the two parts of a join apart must belong to the slots. Where no layout carries over, as from 5 x 7 to
//! 7 x 5 with a lane for each column, `lower/rearrange.rs` goes through LDS.
//!
//! Takes a `Rearrange` node whose sizes have been checked. This file is arithmetic on sizes and builds no IR.

use super::assign_layouts::{Layouts, size_of};
use super::layout::{Digit, Owners, Point, TileLayout};
use crate::ir::*;
use smallvec::SmallVec;

/// How positions in one tile correspond to those in another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Mapping {
    kind: Kind,
    from: Point,
    to: Point,
    /// Whether `to` is the repeated tile or the whole, and `from` what it is made of.
    grows: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Reshape,
    RepeatEach,
    Repeat,
    /// One of two adjacent parts, of which the second starts at `cut`.
    Adjacent {
        dim: Dim,
        cut: u32,
    },
    Alternating(Dim),
}

impl Mapping {
    /// From an operand of a rearrangement to its result.
    pub fn of(graph: &Graph, data: &NodeData, how: Rearrangement, operand: usize) -> Mapping {
        let [first, from, to] =
            [data.operands[0], data.operands[operand], data.results[0]].map(|it| size_of(graph, it));
        let kind = match how {
            Rearrangement::Reshape => Kind::Reshape,
            Rearrangement::RepeatEach => Kind::RepeatEach,
            Rearrangement::Repeat => Kind::Repeat,
            Rearrangement::Join(dim, Parts::Adjacent) => Kind::Adjacent { dim, cut: first[dim] },
            Rearrangement::Split(dim, Parts::Adjacent, _) => Kind::Adjacent { dim, cut: to[dim] },
            Rearrangement::Join(dim, _) | Rearrangement::Split(dim, ..) => Kind::Alternating(dim),
        };
        Mapping { kind, from, to, grows: !matches!(how, Rearrangement::Split(..)) }
    }

    pub fn reversed(self) -> Mapping {
        Mapping { from: self.to, to: self.from, grows: !self.grows, ..self }
    }

    /// The layout of the other tile in which every element keeps its lane, if there is one that is worth having.
    pub fn layout(self, layout: &TileLayout) -> Option<TileLayout> {
        // A small part may be held in copies for little, and its whole may not.
        const MOST_GROWTH_OF_COPIES: u32 = 4;
        let area = |size: Point| size[Dim::Row] * size[Dim::Column];
        if layout.owners().any(|owner| owner.is_none())
            && area(self.to) / MOST_GROWTH_OF_COPIES > area(self.from)
        {
            return None;
        }
        let [lanes, waves] = self.owners(layout)?;
        let parity = match self.kind {
            Kind::Alternating(dim) if self.grows => Some(Digit::bit(dim, 0)),
            _ => None,
        };
        let slots = layout.slots.iter().filter_map(|&digit| self.digit(digit).flatten());
        Some(TileLayout::new(self.to, lanes, waves, parity.into_iter().chain(slots)))
    }

    /// Whether every lane has the elements that it needs, if the two tiles have those layouts.
    pub fn is_free(self, from: &TileLayout, to: &TileLayout) -> bool {
        if self.grows {
            return self.reversed().is_free(to, from);
        }
        self.owners(from).is_some_and(|[lanes, waves]| (&lanes, &waves) == (&to.lanes, &to.waves))
    }

    /// What the lanes and the waves own of the other tile.
    fn owners(self, layout: &TileLayout) -> Option<[Owners; 2]> {
        let map = |owners: &Owners| -> Option<Owners> {
            owners.iter().map(|owner| owner.map_or(Some(None), |digit| self.digit(digit))).collect()
        };
        let owners = [map(&layout.lanes)?, map(&layout.waves)?];
        let digits = || owners.iter().flatten().flatten().copied();
        Dim::BOTH.into_iter().all(|dim| can_own(digits().filter(|digit| digit.dim == dim))).then_some(owners)
    }

    /// The digit of the other tile that always has the same value. It is `Some(None)` if the elements that differ only in
    /// this digit are copies of one, and `None` if neither holds.
    fn digit(self, digit: Digit) -> Option<Option<Digit>> {
        let (from, to) = (self.from[digit.dim], self.to[digit.dim]);
        let is_below = |place: u32| place.is_multiple_of(digit.period());
        let is_above = |place: u32| digit.step.is_multiple_of(place);
        let step = match self.kind {
            Kind::Reshape => return self.reshaped(digit).map(Some),
            Kind::RepeatEach | Kind::Repeat if from == to => digit.step,
            Kind::RepeatEach if self.grows => digit.step * (to / from),
            Kind::RepeatEach if is_above(from / to) => digit.step / (from / to),
            Kind::RepeatEach => return is_below(from / to).then_some(None),
            Kind::Repeat if is_below(from.min(to)) => digit.step,
            Kind::Repeat => return (!self.grows && is_above(to)).then_some(None),
            Kind::Adjacent { dim, cut } => (dim != digit.dim || is_below(cut)).then_some(digit.step)?,
            Kind::Alternating(dim) if dim != digit.dim => digit.step,
            Kind::Alternating(_) if self.grows => digit.step * 2,
            Kind::Alternating(_) => is_above(2).then_some(digit.step / 2)?,
        };
        Some(Some(Digit { step, ..digit }))
    }

    /// Goes by way of the digit of the element's row-major number. A column's digit is one of those if the rows end where it
    /// wraps, or if there is only one row.
    fn reshaped(self, digit: Digit) -> Option<Digit> {
        if self.from == self.to {
            return Some(digit);
        }
        let is_in_row =
            |size: Point, period: u32| size[Dim::Row] == 1 || size[Dim::Column].is_multiple_of(period);
        let step = match digit.dim {
            Dim::Row => digit.step.checked_mul(self.from[Dim::Column])?,
            Dim::Column => is_in_row(self.from, digit.period()).then_some(digit.step)?,
        };
        if is_in_row(self.to, step.checked_mul(digit.count)?) {
            return Some(Digit { dim: Dim::Column, step, ..digit });
        }
        let columns = self.to[Dim::Column];
        step.is_multiple_of(columns).then_some(Digit { dim: Dim::Row, step: step / columns, ..digit })
    }
}

/// Whether a layout can give these digits of one side to lanes and waves: bits, and above them odd digits with no gap between.
fn can_own(digits: impl Iterator<Item = Digit>) -> bool {
    let mut digits: SmallVec<[Digit; 12]> = digits.collect();
    digits.sort_by_key(|digit| digit.step);
    let odd = &digits[digits.iter().take_while(|digit| digit.is_bit()).count()..];
    odd.iter().all(|digit| digit.count % 2 == 1)
        && odd.first().is_none_or(|digit| digit.step.is_power_of_two())
        && odd.windows(2).all(|pair| pair[0].period() == pair[1].step)
}

/// The operand that has the element `at` of a rearrangement's result, and its position there.
pub fn source(how: Rearrangement, [from, to]: [Point; 2], at: Point) -> (usize, Point) {
    match how {
        Rearrangement::Reshape if from == to => (0, at),
        Rearrangement::Reshape => {
            let number = at[Dim::Row] * to[Dim::Column] + at[Dim::Column];
            (0, Point([number / from[Dim::Column], number % from[Dim::Column]]))
        }
        Rearrangement::RepeatEach => (0, Point::from_fn(|dim| at[dim] / (to[dim] / from[dim]))),
        Rearrangement::Repeat => (0, Point::from_fn(|dim| at[dim] % from[dim])),
        Rearrangement::Join(dim, Parts::Adjacent) if at[dim] < from[dim] => (0, at),
        Rearrangement::Join(dim, Parts::Adjacent) => (1, at.with(dim, at[dim] - from[dim])),
        Rearrangement::Join(dim, Parts::Alternating) => (at[dim] as usize % 2, at.with(dim, at[dim] / 2)),
        Rearrangement::Split(dim, Parts::Adjacent, half) => {
            (0, at.with(dim, at[dim] + half as u32 * to[dim]))
        }
        Rearrangement::Split(dim, Parts::Alternating, half) => (0, at.with(dim, 2 * at[dim] + half as u32)),
    }
}

/// The layouts in which a rearrangement is free.
pub struct FreeLayouts {
    pub operands: SmallVec<[TileLayout; 2]>,
    pub result: TileLayout,
}

impl Layouts {
    /// The layouts that are nearest to those that a rearrangement's tiles have, so that only the smaller side needs a
    /// conversion if that can be. `None` if it must go through LDS.
    pub fn free_layouts(&self, graph: &Graph, data: &NodeData, how: Rearrangement) -> Option<FreeLayouts> {
        let (assigned, first) = (&self[data.results[0]], &self[data.operands[0]]);
        let mapping = |operand: usize| Mapping::of(graph, data, how, operand);
        let leading_to = |result: TileLayout, may_convert: bool| {
            let operand = |(index, &tile): (usize, &Value)| match mapping(index).is_free(&self[tile], &result)
            {
                true => Some(self[tile].completed()),
                false => mapping(index)
                    .reversed()
                    .layout(&result)
                    .filter(|it| may_convert && mapping(index).is_free(it, &result)),
            };
            let operands = data.operands.iter().enumerate().map(operand).collect::<Option<_>>()?;
            Some(FreeLayouts { operands, result })
        };
        let following = || leading_to(mapping(0).layout(first)?, true);
        leading_to(assigned.clone(), mapping(0).grows)
            .or_else(following)
            .or_else(|| leading_to(assigned.clone(), true))
    }
}
