//! Lowers subtiles of tiles in registers, which may start at any offset.
//!
//! Problem: a subtile is free if each lane keeps the elements that it has. That is so only if the offset is a multiple
//! of the layout's *period*, after which the same lanes come round again.
//!
//! Method: cut the tile at the last multiple of its period, which is free. What is left is the *cover*, in which the
//! subtile starts less than one period in. Then take the first of these that applies:
//!
//! | The subtile starts in its cover | Then |
//! |---|---|
//! | At 0, or at a multiple of its own layout's period | Convert the cover to the subtile's owners, which it usually has, and cut that |
//! | Anywhere else | Store the cover in LDS, and load the subtile from its place there |
//!
//! Replacing a subtile makes a cover by the same steps backwards, and then each lane selects between that and the tile.
//!
//! Takes shares in any layouts without partial sums, and an offset that `validate` has found to be in range.

use super::convert::Converter;
use super::threads::{Edge, blend};
use crate::ir::Operator::*;
use crate::ir::*;
use crate::opt::builder::Builder;
use crate::opt::fragment::Fragment;
use crate::tiles::layout::{Point, TileLayout, index_of, positions};

/// A subtile's place in its tile, and the layouts of both.
pub struct Subtile<'a> {
    pub whole: &'a TileLayout,
    pub piece: &'a TileLayout,
    pub origin: Point,
}

impl Subtile<'_> {
    /// Gives the lane's share of the subtile.
    pub fn extract(&self, b: &mut Builder, converter: &mut Converter, tile: &Fragment) -> Fragment {
        let (cover, start, offset) = self.cover();
        let covered = cut(b, tile, self.whole, &cover, start);
        if let Some(wide) = self.widened(&cover, offset) {
            let converted = converter.convert(b, &covered, &cover, &wide);
            cut(b, &converted, &wide, self.piece, offset)
        } else {
            converter.shift(b, &covered, [&cover, self.piece], [Point::default(), offset])
        }
    }

    /// Gives the lane's share of the tile, with `piece` in the subtile's place.
    pub fn replace(
        &self,
        b: &mut Builder,
        converter: &mut Converter,
        tile: &Fragment,
        piece: &Fragment,
    ) -> Fragment {
        let (cover, start, offset) = self.cover();
        let covered = if let Some(wide) = self.widened(&cover, offset) {
            let widened = embed(b, piece, self.piece, &wide, offset);
            converter.convert(b, &widened, &wide, &cover)
        } else {
            converter.shift(b, piece, [self.piece, &cover], [offset, Point::default()])
        };
        let (placed, end) = (embed(b, &covered, &cover, self.whole, start), self.origin + self.piece.size);
        let edges = Point::from_fn(|dim| {
            // A subtile that reaches the tile's end may as well replace the padding.
            let end = if end[dim] == self.whole.size[dim] { u32::MAX } else { end[dim] };
            [self.origin[dim], end].map(|side| Edge::at(b, self.whole, dim, side))
        });
        let is_replaced = |at: Point| {
            let tests = Dim::BOTH.map(|dim| {
                let [before_start, before_end] = edges[dim].map(|edge| edge.contains(b, at[dim]));
                let has_started = b.op(Not, &[before_start]);
                b.op(And, &[has_started, before_end])
            });
            b.op(And, &tests)
        };
        let conditions: Vec<Value> = positions(&self.whole.slots).into_iter().map(is_replaced).collect();
        blend(b, &conditions, &placed, tile)
    }

    /// The layout in which the subtile's owners would hold the cover, if they can, and need not hold much more of it.
    fn widened(&self, cover: &TileLayout, offset: Point) -> Option<TileLayout> {
        const MOST_UNUSED_SLOTS: usize = 256;
        let wide = self.piece.repeats_at(offset).then(|| self.piece.resized(cover.size));
        wide.filter(|wide| wide.len() <= self.piece.len() + MOST_UNUSED_SLOTS)
    }

    /// The cover's layout, its place in the tile, and the subtile's place in it.
    fn cover(&self) -> (TileLayout, Point, Point) {
        let offset = Point::from_fn(|dim| self.origin[dim] % self.whole.period(dim));
        (
            self.whole.resized(offset + self.piece.size),
            Point::from_fn(|dim| self.origin[dim] - offset[dim]),
            offset,
        )
    }
}

/// The part of a tile that starts at `origin`, where the two layouts have the same owners.
fn cut(b: &mut Builder, tile: &Fragment, whole: &TileLayout, part: &TileLayout, origin: Point) -> Fragment {
    let slots: Vec<usize> =
        positions(&part.slots).into_iter().map(|at| index_of(&whole.slots, at + origin)).collect();
    tile.gather(b, &slots)
}

/// The reverse: a whole that has `tile` at `origin`, and is unspecified elsewhere.
fn embed(b: &mut Builder, tile: &Fragment, part: &TileLayout, whole: &TileLayout, origin: Point) -> Fragment {
    let slot = |at: Point| index_of(&part.slots, Point::from_fn(|dim| at[dim].saturating_sub(origin[dim])));
    tile.gather(b, &positions(&whole.slots).into_iter().map(slot).collect::<Vec<_>>())
}
