//! Layout assignment: chooses a layout for every tile, by the cost of the whole kernel.
//!
//! Problem: wherever an operation meets two different layouts, data must move between lanes. An MMA can be divided
//! among waves in several ways, and the best for one MMA may make the next repeat its work, convert its operand in every
//! iteration, or hold a copy of it in every wave.
//!
//! Method: a *plan* is the layouts that greedy propagation gives under some [`Choices`]. The first plan has none forced.
//! If its estimate shows no waste and it fits the registers, as is usual, that is all. Otherwise a local search forces
//! one more choice at a time, for as long as the estimate falls. If even the best plan does not fit, a tile that a loop
//! only reads moves to LDS, and the search runs again.
//!
//! | File | Job |
//! |---|---|
//! | `links.rs` | Finds what holds for every plan: which tiles are linked, and what their uses want |
//! | `functions.rs` | Says in which layouts the user's functions are applied |
//! | `propagate.rs` | Makes one plan |
//! | `estimate.rs` | Estimates a plan's time, registers and LDS |
//! | `search.rs` | Looks for better choices |
//! | `resident.rs` | Moves a tile to LDS |
//!
//! Takes the graph after software pipelining, with no `Contract` left, and gives the [`Layouts`]. It fails if the target
//! has no instruction for an MMA, or none that the waves can divide as the user asks. Where an operand's layout is not
//! the one that its use needs, `convert_layouts` later inserts a conversion.

mod estimate;
mod functions;
mod links;
mod propagate;
mod resident;
mod search;

use super::layout::{Point, TileLayout};
use super::mma_layout::{MmaLayout, WaveGrid};
use super::{Context, subtile_origin};
use crate::ir::*;
use crate::opt::rewrite::Outcome;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

/// The layout of every tile, and the instruction and layouts of every MMA.
#[derive(Default)]
pub struct Layouts {
    pub tiles: SecondaryMap<Value, Option<TileLayout>>,
    pub mmas: FxHashMap<Node, MmaLayout>,
    /// Whether a tile that a loop only reads is converted once before the loop, and then held in both layouts.
    pub hoists: bool,
}

impl std::ops::Index<Value> for Layouts {
    type Output = TileLayout;

    fn index(&self, tile: Value) -> &TileLayout {
        self.tiles[tile].as_ref().expect("every tile has a layout")
    }
}

/// What a plan is made under.
#[derive(Clone, PartialEq, Eq)]
struct Choices {
    /// How the waves divide some of the MMA sites (see [`links::Links::sites`]). These choose their layouts first, in
    /// this order.
    grids: Vec<(usize, WaveGrid)>,
    /// As in [`Layouts`].
    hoists: bool,
    /// Whether a loaded row or column that waits to be broadcast is spread over the lanes meanwhile, rather than loaded
    /// by every lane that will need it.
    spreads_vectors: bool,
}

/// No more tiles than this move to LDS, which bounds the time.
const MOST_TILES_IN_LDS: usize = 4;

pub fn assign_layouts(graph: &mut Graph, context: Context) -> Outcome<Layouts> {
    let mut plan = search::best_plan(graph, context, false)?;
    for _ in 0..MOST_TILES_IN_LDS {
        let Some(better) = resident::with_tile_in_lds(graph, context, &plan) else { break };
        (*graph, plan) = better;
    }
    Ok(plan.layouts)
}

impl Layouts {
    /// Whether lowering a node moves data between waves, which takes barriers.
    pub fn crosses_waves(&self, graph: &Graph, data: &NodeData) -> bool {
        let (other, origin) = match data.operation.tile() {
            Some(TileOp::Exchange | TileOp::Reduce(..)) => (data.results[0], Ok(Point::default())),
            Some(TileOp::Subtile(_)) => (data.results[0], subtile_origin(graph, data)),
            Some(TileOp::WithSubtile(_)) => (data.operands[3], subtile_origin(graph, data)),
            Some(&TileOp::Rearrange(how)) if self.free_layouts(graph, data, how).is_some() => return false,
            Some(TileOp::Rearrange(_) | TileOp::WaveSubtile(_) | TileOp::Element) => {
                return !self[data.operands[0]].waves.is_empty();
            }
            Some(&TileOp::Apply(apply)) => return self.applies_across_waves(graph, data, apply),
            _ => return false,
        };
        let (own, origin) = (&self[data.operands[0]], origin.expect("it has been checked"));
        !own.has_same_waves(&self[other])
            || own.waves.iter().flatten().any(|digit| !origin[digit.dim].is_multiple_of(digit.period()))
    }
}

/// The type of a value, if it is a tile.
pub fn tile_of(graph: &Graph, value: Value) -> Option<&TileType> {
    graph.values[value].ty.as_tile()
}

pub fn size_of(graph: &Graph, tile: Value) -> Point {
    Point(tile_of(graph, tile).expect("it is a tile").size())
}

/// The tile operation that gives a value.
pub fn source_of(graph: &Graph, tile: Value) -> Option<&TileOp> {
    graph.producer(tile)?.operation.tile()
}

/// A layout for the tile that suits global memory, and is as close as possible to `like` if that is given.
pub fn coalesced(graph: &Graph, context: Context, tile: Value, like: Option<&TileLayout>) -> TileLayout {
    let ty = tile_of(graph, tile).expect("it is a tile");
    let (element, team) = (graph.scalar(tile), context.team(ty.spread));
    like.map_or_else(
        || TileLayout::coalesced(Point(ty.size()), element, team),
        |like| like.made_coalesced(element, team),
    )
}

/// A layout for the tile that suits atomics.
pub fn for_atomics(graph: &Graph, context: Context, tile: Value) -> TileLayout {
    let ty = tile_of(graph, tile).expect("it is a tile");
    TileLayout::for_atomics(Point(ty.size()), graph.scalar(tile), context.team(ty.spread))
}

/// Whether a tile can be rematerialised in any layout for nothing, as a splat or a tile of indices can. Such
/// a tile constrains no other.
pub fn is_rematerialisable(graph: &Graph, tile: Value) -> bool {
    graph.producer(tile).is_some_and(|data| match data.operation.tile() {
        Some(TileOp::Broadcast) => tile_of(graph, data.operands[0]).is_none(),
        operation => matches!(operation, Some(TileOp::Index(_))),
    })
}

/// The node whose results receive the last values of a region's exit. `owner` is the node that has the
/// region.
pub fn destination(owner: Node, exit: &Exit) -> Node {
    if let ExitKind::Break(target) = exit.kind { target } else { owner }
}

/// The layout that an MMA needs for one of its operands: A, B, the accumulator, and the scales of A and B.
pub fn operand_layout(mma: &MmaLayout, operand: usize) -> &TileLayout {
    match operand {
        0 | 1 => &mma.ab[operand],
        2 => &mma.result,
        _ => &mma.scales.as_ref().expect("it has scales")[operand - 3],
    }
}
