//! Tiles: from operations on whole tiles to each lane's own loads, stores and MMAs.
//!
//! These passes take a scalarised graph, and leave one with no tile in it. None of them knows a kernel or a size: a
//! [`layout`] says which lane holds which element, and each works from that. `pipeline.rs` runs them in this order:
//!
//! | Pass | Job |
//! |---|---|
//! | `functions` | finds the cheapest form of each map and sort |
//! | `validate` | refuses the uses of tiles that have no meaning |
//! | `copies` | expands contractions into loops, and decides how each copy gets to LDS |
//! | `pipelining/` | software pipelining, for `#[pipeline]` |
//! | `assign_layouts/` | gives every tile a layout, by their cost over the whole kernel |
//! | `register_files` | marks the tiles whose register file the user has chosen |
//! | `convert_layouts` | adds a layout conversion wherever a use needs another layout |
//! | `remarks` | tells the user about layouts that cost much |
//! | `async_waits` | waits for asynchronous copies before their tiles are used |
//! | `barriers` | places the barriers that keep a workgroup's accesses in program order |
//! | `strip_mine` | does element-wise work on large tiles piece by piece |
//! | `lower/` | replaces each tile by one lane's share of it |
//! | `sink` | moves each lowered operation to just before its first use |
//!
//! The other files serve those:
//!
//! | File | Job |
//! |---|---|
//! | `layout` | which wave, lane and register holds each element of a tile |
//! | `global_layout` | the layouts that suit global memory |
//! | `mma_layout`, `mma_waves` | the instruction and the layouts for an MMA, and how its waves divide it |
//! | `rearrange` | the layouts in which a reshape, a repeat, a join or a split is free |
//! | `lds_layout` | where each element of an LDS tile is, swizzle included |
//! | `matrix` | what is known about a matrix in global memory |
//! | `shares` | how the large tiles are divided, for the error when they do not fit |
//! | `print` | layouts as text, for dumps |

mod assign_layouts;
mod async_waits;
mod barriers;
mod convert_layouts;
mod copies;
mod functions;
mod global_layout;
mod layout;
mod lds_layout;
mod lower;
mod matrix;
mod mma_layout;
mod mma_waves;
mod pipelining;
mod print;
mod rearrange;
mod register_files;
mod remarks;
mod shares;
mod sink;
mod strip_mine;
mod validate;

pub use assign_layouts::assign_layouts;
pub use async_waits::insert_async_waits;
pub use barriers::place_barriers;
pub use convert_layouts::convert_layouts;
pub use copies::expand_copies;
pub use functions::simplify_functions;
pub use lower::lower;
pub use pipelining::pipeline;
pub use print::WithLayouts;
pub use register_files::mark_register_files;
pub use remarks::remark_on_layouts;
pub use shares::{Share, large_shares};
pub use sink::sink;
pub use strip_mine::strip_mine;
pub use validate::check as validate;

use crate::ir::*;
use crate::object::vgpr_budget;
use crate::target::Target;
use layout::{Point, Team};

/// Whether there is anything for these passes to do.
pub fn has_tiles(graph: &Graph) -> bool {
    graph.nodes.values().any(|node| matches!(node.operation, Operation::Tile(_) | Operation::Pipeline(_)))
        || graph.declarations.lds.values().any(|lds| as_tile(lds).is_some())
}

/// The lanes and waves that a kernel's tiles are spread over.
#[derive(Clone, Copy)]
pub struct Context {
    target: Target,
    /// The number of waves in a workgroup.
    waves: u32,
}

impl Context {
    pub fn new(declarations: &Declarations, target: Target) -> Context {
        let work_items: u32 = declarations.workgroup_size().iter().product();
        Context { target, waves: work_items.div_ceil(target.wave_size()) }
    }

    /// The most vector registers that the kernel may have, of both files.
    fn register_limit(self, declarations: &Declarations) -> u32 {
        let limit = declarations.max_vgprs.as_ref().map_or(u32::MAX, |it| it.value.known().max(1));
        let waves = declarations.waves_per_simd.as_ref().map_or(1, |it| it.value.known());
        let waves = waves.min(self.target.caps().max_waves_per_simd);
        limit.min(vgpr_budget(self.target, self.waves * self.target.wave_size(), waves))
    }

    /// The lanes and waves that hold one tile between them.
    fn team(self, spread: Spread) -> Team {
        Team { lanes: self.target.wave_size(), waves: if spread == Spread::Group { self.waves } else { 1 } }
    }
}

/// The type of each slot of an LDS tile or ring, and how many there are.
fn as_tile(lds: &LdsData) -> Option<(&TileType, u32)> {
    let (slot, slots) = lds.ty.as_array()?;
    Some((slot.as_tile()?, slots))
}

/// As [`as_tile`], for an array that is known to be a tile.
fn lds_tile(declarations: &Declarations, lds: Lds) -> (&TileType, u32) {
    as_tile(&declarations.lds[lds]).expect("the array is a tile")
}

/// The row and column at which a `Subtile` or `WithSubtile` starts, or the message for the user if it has none.
fn subtile_origin(graph: &Graph, data: &NodeData) -> Result<Point, String> {
    let (counting, piece) = match data.operation.tile() {
        Some(&TileOp::Subtile(counting)) => (counting, data.results[0]),
        Some(&TileOp::WithSubtile(counting)) => (counting, data.operands[3]),
        _ => unreachable!("it is no subtile"),
    };
    let [whole, piece] = [data.operands[0], piece].map(|tile| assign_layouts::size_of(graph, tile));
    let [row, column] = Dim::BOTH.map(|dim| {
        let position = graph.constant(data.operands[1 + dim as usize]);
        let position =
            position.ok_or("a piece of a tile in registers must be named by constants; use `#[unroll]`")?;
        counting.start(position, piece[dim], whole[dim], dim)
    });
    Ok(Point([row?, column?]))
}
