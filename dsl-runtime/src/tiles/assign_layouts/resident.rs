//! Keeps a tile in LDS instead of in registers, when a loop only reads it and no plan fits.
//!
//! In LDS there is one copy of it, however many waves need it and in however many layouts.
//!
//! ```text
//! before                        after
//! k = load(..)                  k = load(..)
//!                               StoreLds s, k
//! loop {                        loop {
//!     x = mma(k, q, 0)              x = mma(LoadLds s, q, 0)
//!     y = mma(d, k, 0)              y = mma(d, LoadLds s, 0)
//! }                             }
//! ```
//!
//! Takes a graph and its best plan, and gives a better pair if there is one. `barriers` later orders the new accesses.

use super::estimate::{free_lds, tile_bytes};
use super::search::{Plan, best_plan};
use super::tile_of;
use crate::ir::*;
use crate::tiles::Context;
use crate::tiles::matrix::byte_group;
use std::cmp::Reverse;

/// How many of the largest tiles are tried each time, and the fewest registers that are worth freeing.
const CANDIDATES: usize = 2;
const LEAST_REGISTERS: u32 = 16;

pub fn with_tile_in_lds(graph: &Graph, context: Context, plan: &Plan) -> Option<(Graph, Plan)> {
    let declarations = &graph.declarations;
    if plan.estimate.excess == 0 || !plan.may_add_barriers {
        return None;
    }
    let room = free_lds(declarations, context);
    // A tile stays in the registers that the user has chosen for it.
    let holders = graph.nodes.values().filter(|data| matches!(data.operation.tile(), Some(TileOp::Hold(_))));
    let held: Vec<Value> = holders.flat_map(|data| [data.operands[0], data.results[0]]).collect();
    let can_move = |&(&tile, &registers): &(&Value, &u32)| {
        let (ty, element) = (tile_of(graph, tile).expect("it is a tile"), graph.scalar(tile));
        registers >= LEAST_REGISTERS
            && ty.spread == Spread::Group
            && ty.size()[1].is_multiple_of(byte_group(element))
            && tile_bytes(ty) <= room
            && graph.producer(tile).is_some()
            && !held.contains(&tile)
    };
    let mut candidates: Vec<_> = plan.estimate.invariants.iter().filter(can_move).collect();
    candidates.sort_by_key(|&(&tile, &registers)| (Reverse(registers), tile));
    let trials = candidates.into_iter().take(CANDIDATES).filter_map(|(&tile, _)| {
        let mut graph = graph.clone();
        move_to_lds(&mut graph, tile);
        best_plan(&graph, context, true).ok().map(|plan| (graph, plan))
    });
    let best = trials.min_by_key(|(_, plan)| plan.estimate.rank())?;
    (best.1.estimate.excess < plan.estimate.excess && best.1.estimate.rank() < plan.estimate.rank())
        .then_some(best)
}

fn move_to_lds(graph: &mut Graph, tile: Value) {
    let ValueData { ty, definition: Definition::Result(producer), name, .. } = graph.values[tile].clone()
    else {
        unreachable!("a node gives it")
    };
    let (origin, declarations) = (graph.nodes[producer].origin, &mut graph.declarations);
    let called = name.map_or("this tile".into(), |name| format!("`{}`", declarations.texts[name]));
    declarations.remark(
        origin.location,
        format!("{called} is kept in LDS and read where it is used, for want of registers"),
    );
    let lds = declarations.lds.push(LdsData {
        name: name.map_or("a tile kept in LDS", |name| &declarations.texts[name]).to_string(),
        ty: Type::array(ty.clone(), Static::Number(1)),
        synchronised: true,
        location: origin.location,
    });
    let view = LdsView::whole(lds, ty.as_tile().expect("it is a tile").shape.clone());
    let zero = graph.add_value(Scalar::U32.into(), Definition::Constant(0), origin.location);
    let load = |graph: &mut Graph, nodes: &mut Vec<Node>, origin: Origin| {
        let node = graph.add_node(Operation::Tile(TileOp::LoadLds(view.clone()).into()), &[zero; 3], origin);
        nodes.push(node);
        let loaded = graph.add_result(node, ty.clone());
        graph.values[loaded].name = name;
        loaded
    };
    for region in graph.regions.keys() {
        let mut nodes = Vec::new();
        for node in std::mem::take(&mut graph.regions[region].nodes) {
            for i in 0..graph.nodes[node].operands.len() {
                if graph.nodes[node].operands[i] == tile {
                    graph.nodes[node].operands[i] = load(graph, &mut nodes, graph.nodes[node].origin);
                }
            }
            nodes.push(node);
            if node == producer {
                let store = Operation::Tile(TileOp::StoreLds(view.clone()).into());
                nodes.push(graph.add_node(store, &[zero, zero, zero, tile], origin));
            }
        }
        graph.regions[region].nodes = nodes;
    }
}
