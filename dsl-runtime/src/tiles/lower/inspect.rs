//! Lowers the operations that show a tile to the host. Each takes a lane's share in any layout, and names its elements
//! by their *places*: the row shifted left by [`ROW_SHIFT`], plus the column.

use super::threads::{self, Edge};
use crate::ir::Operator::*;
use crate::ir::*;
use crate::object::printing::ROW_SHIFT;
use crate::opt::builder::Builder;
use crate::opt::fragment::Fragment;
use crate::tiles::layout::{Point, TileLayout, positions};

/// Appends each element after its place. Padding and copies go too: the host knows them by their places, and can then
/// count on one record from every work-item.
pub fn append(b: &mut Builder, entry: Entry, tile: &Fragment, layout: &TileLayout) {
    let pairs = places(b, layout).into_iter().zip(tile.elements(b));
    let operands: Values = pairs.flat_map(|(place, element)| [place, element]).collect();
    b.operation(Operation::Append(entry), &operands, &[]);
}

/// The least place at which the lane's share of a mask is true, or `u32::MAX`.
pub fn first_true(b: &mut Builder, mask: &Fragment, layout: &TileLayout) -> Value {
    let (edges, none) = (Dim::BOTH.map(|dim| Edge::of(b, layout, dim)), b.u32(u32::MAX));
    let slots = positions(&layout.slots).into_iter().zip(places(b, layout)).zip(mask.elements(b));
    slots.fold(none, |first, ((at, place), mut is_true)| {
        for (edge, distance) in edges.into_iter().zip(at.0) {
            let is_inside = edge.map_or(is_true, |edge| edge.contains(b, distance));
            is_true = b.op(And, &[is_true, is_inside]);
        }
        let own = b.select(is_true, place, none);
        b.op(Min, &[first, own])
    })
}

fn places(b: &mut Builder, layout: &TileLayout) -> Vec<Value> {
    let [row, column] = Dim::BOTH.map(|dim| threads::coordinate(b, layout, dim));
    let row = b.op_constant(Shl, row, ROW_SHIFT.into());
    let first = b.op(Add, &[row, column]);
    let place = |Point([down, across]): Point| b.op_constant(Add, first, (down << ROW_SHIFT | across).into());
    positions(&layout.slots).into_iter().map(place).collect()
}
