//! Each lane's share of the large tiles, for the error when a kernel does not fit its registers.
//!
//! Takes the graph with its layouts, just before tiles are lowered. The error comes much later, when only the names and
//! lines of the tiles are left, so this keeps what it will need to say about them.

use super::Context;
use super::assign_layouts::{Layouts, tile_of};
use super::layout::{Point, parts};
use crate::ir::{Dim, Graph, Location, Scalar, Text, Value};
use std::fmt;

/// A tile that takes fewer registers than this in each lane is not worth describing.
const LARGE: u32 = 8;

/// How one tile is divided. It displays as a sentence's predicate.
pub struct Share {
    pub name: Option<Text>,
    /// Where it is computed, unless it is a loop's parameter.
    pub location: Option<Location>,
    /// The registers that it takes in each lane.
    pub registers: u32,
    /// How many waves hold each element, and how many lanes of each of those.
    pub wave_copies: u32,
    lane_copies: u32,
    /// Whether those waves hold partial sums of it rather than copies.
    is_partial: bool,
    size: Point,
    /// The size with its padding.
    extent: Point,
    element: Scalar,
    /// Into how many parts its rows and its columns are divided among the waves, and each of those among the lanes.
    among_waves: Point,
    among_lanes: Point,
}

pub fn large_shares(graph: &Graph, layouts: &Layouts, context: Context) -> Vec<Share> {
    let is_large = |&tile: &Value| {
        layouts.tiles[tile].as_ref().is_some_and(|it| it.registers(graph.scalar(tile)) >= LARGE)
    };
    layouts.tiles.keys().filter(is_large).map(|tile| Share::of(graph, layouts, context, tile)).collect()
}

impl Share {
    pub(super) fn of(graph: &Graph, layouts: &Layouts, context: Context, tile: Value) -> Share {
        let (layout, team) =
            (&layouts[tile], context.team(tile_of(graph, tile).expect("it is a tile").spread));
        let (element, among_waves, among_lanes) =
            (graph.scalar(tile), parts(&layout.waves), parts(&layout.lanes));
        Share {
            name: graph.values[tile].name,
            location: graph.producer(tile).map(|data| data.origin.location),
            registers: layout.registers(element),
            wave_copies: team.waves / (among_waves[Dim::Row] * among_waves[Dim::Column]),
            lane_copies: team.lanes / (among_lanes[Dim::Row] * among_lanes[Dim::Column]),
            is_partial: layout.partial != 0,
            size: layout.size,
            extent: layout.extent(),
            element,
            among_waves,
            among_lanes,
        }
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [size, extent, waves, lanes] = [self.size, self.extent, self.among_waves, self.among_lanes]
            .map(|Point([rows, columns])| format!("{rows} x {columns}"));
        let (element, registers) = (self.element, self.registers);
        let padding = if extent == size { String::new() } else { format!(", padded to {extent}") };
        write!(f, "is {size} of `{element}`{padding}, divided {waves} among waves and {lanes} among lanes")?;
        write!(f, ", so it takes {registers} registers")?;
        match (self.wave_copies, self.lane_copies) {
            (1, 1) => Ok(()),
            (waves, _) if self.is_partial => write!(f, "; {waves} waves hold partial sums of each element"),
            (waves, 1) => write!(f, "; {waves} waves hold each element"),
            (1, lanes) => write!(f, "; {lanes} lanes hold each element"),
            (waves, lanes) => write!(f, "; {lanes} lanes in each of {waves} waves hold each element"),
        }
    }
}
