//! The layouts of the operations that apply a user's function (see [`Apply`]).
//!
//! They work in any layout. One of a node's tiles, its *leader*, decides which: every operand is converted to the
//! leader's layout, and every result is produced in it, less the rows or columns that it lacks.

use super::{Layouts, is_rematerialisable, size_of, tile_of};
use crate::ir::*;
use crate::tiles::layout::{Digit, Owners, Point, TileLayout};

/// The first operand that cannot be had in any layout for nothing. Failing that, a map follows its result.
pub fn leader(graph: &Graph, data: &NodeData) -> Value {
    let results = data.results.iter().filter(|_| matches!(data.operation.apply(), Some(Apply::Map { .. })));
    let mut tiles = data.operands.iter().chain(results).copied();
    tiles
        .find(|&it| tile_of(graph, it).is_some() && !is_rematerialisable(graph, it))
        .unwrap_or(data.operands[0])
}

impl Layouts {
    /// The layout in which a node takes its tiles.
    pub fn applied(&self, graph: &Graph, data: &NodeData) -> TileLayout {
        self[leader(graph, data)].completed()
    }

    /// The layout in which it gives them.
    pub fn after_applying(&self, graph: &Graph, data: &NodeData) -> TileLayout {
        self.applied(graph, data).shortened(size_of(graph, data.results[0]))
    }

    /// Whether it moves data between waves.
    pub(super) fn applies_across_waves(&self, graph: &Graph, data: &NodeData, apply: Apply) -> bool {
        let waves = &self[leader(graph, data)].waves;
        match apply {
            Apply::Map { copies, .. } => {
                copies == Copies::First && data.results.len() > apply.carried(data) && waves.contains(&None)
            }
            _ => waves.iter().flatten().any(|digit| Some(digit.dim) == apply.along()),
        }
    }
}

impl TileLayout {
    /// The layout of the first rows or columns. The lanes and waves that would have none of them hold copies.
    pub fn shortened(&self, size: Point) -> TileLayout {
        let shorter = Dim::BOTH.into_iter().filter(|&dim| size[dim] != self.size[dim]);
        shorter.fold(self.completed(), |layout, dim| layout.in_bits(dim, size[dim]))
    }

    /// A layout like this one with `side` elements along `dim`, where its lanes and waves have only bits.
    pub fn in_bits(&self, dim: Dim, side: u32) -> TileLayout {
        let is_kept = |digit: &Digit| digit.dim != dim || digit.is_bit() && digit.step < side;
        let kept = |owners: &Owners| owners.iter().map(|owner| owner.filter(is_kept)).collect();
        let extent = self.extent().with(dim, side);
        TileLayout::new(extent, kept(&self.lanes), kept(&self.waves), self.slots.iter().copied())
            .holding(self.size.with(dim, side))
    }
}
