//! Inserts async waits: a `Wait` before each access to an `lds_tile` that an asynchronous copy may still be
//! filling.
//!
//! Problem: a copy by LDS DMA completes some time after it is issued. The compiler synchronises an `lds_tile`
//! itself, so it must wait for the copy on every path, but as late as possible.
//!
//! Method: a forward dataflow analysis of the set of tiles that may have a copy in flight. A copy adds its
//! tile to the set; any other access gets a wait and removes it. The set at the top of a loop's body includes
//! whatever an iteration leaves in flight.
//!
//! ```text
//!                     in flight
//! loop {              s           from the previous iteration
//!     Wait s          -           inserted
//!     x = LoadLds s   -
//!     Copy s          s
//! }
//! ```
//!
//! Takes a graph after `expand_copies` and software pipelining, and changes it in place. It leaves an
//! `lds_ring` alone, because the user waits for that. A wait covers only the wave's own part of a copy, so
//! `barriers` must run afterwards.

use crate::ir::*;
use rustc_hash::FxHashSet;

/// An LDS tile and, if it is a constant, which of its buffers is meant.
type LdsSlot = (Lds, Option<u64>);

pub fn insert_async_waits(graph: &mut Graph) {
    visit(graph, graph.body(), FxHashSet::default());
}

/// The buffer of an `lds_tile` that a node accesses, and whether the node starts a copy into it.
fn accessed_slot(graph: &Graph, data: &NodeData) -> Option<(LdsSlot, bool)> {
    let operation = data.operation.tile()?;
    let lds = operation.lds().filter(|&lds| graph.declarations.lds[lds].synchronised)?;
    Some(((lds, graph.constant(data.operands[0])), matches!(operation, TileOp::Copy(_))))
}

/// The transfer function: updates the set for one node. For a node with regions it assumes the worst, that
/// every copy inside is started and none is waited for.
fn advance(graph: &Graph, data: &NodeData, in_flight: &mut FxHashSet<LdsSlot>) {
    match accessed_slot(graph, data) {
        Some((slot, true)) => in_flight.insert(slot),
        Some((slot, false)) => in_flight.remove(&slot),
        None => false,
    };
    for &region in &data.regions {
        graph.walk(region, &mut |_, inner| {
            in_flight.extend(accessed_slot(graph, inner).filter(|access| access.1).map(|access| access.0))
        });
    }
}

/// The tiles and constant slots of which single elements are accessed inside a node's regions.
fn single_accesses(graph: &Graph, data: &NodeData) -> Vec<(Lds, Value)> {
    let mut accesses = Vec::new();
    for &region in &data.regions {
        graph.walk(region, &mut |_, inner| {
            let lds = inner.operation.tile().filter(|it| it.is_single_access()).and_then(TileOp::lds);
            accesses
                .extend(lds.map(|lds| (lds, inner.operands[0])).filter(|it| graph.constant(it.1).is_some()));
        });
    }
    accesses
}

/// Inserts the waits in a region, given what may be in flight at its start.
fn visit(graph: &mut Graph, region: Region, mut in_flight: FxHashSet<LdsSlot>) {
    let mut nodes = Vec::new();
    for node in std::mem::take(&mut graph.regions[region].nodes) {
        let data = graph.nodes[node].clone();
        if let Some((slot, _)) = accessed_slot(graph, &data)
            && in_flight.contains(&slot)
            && data.operation.tile() != Some(&TileOp::Wait(slot.0))
        {
            nodes.push(graph.add_node(
                Operation::Tile(TileOp::Wait(slot.0).into()),
                &data.operands[..1],
                data.origin,
            ));
        }
        // A single element may be accessed where lanes have parted ways, and the barrier after its wait cannot be there.
        for (lds, slot) in single_accesses(graph, &data) {
            if in_flight.remove(&(lds, graph.constant(slot))) {
                nodes.push(graph.add_node(Operation::Tile(TileOp::Wait(lds).into()), &[slot], data.origin));
            }
        }
        for &inner in &data.regions {
            let mut at_start = FxHashSet::default();
            if data.operation.is_loop() {
                graph.regions[inner]
                    .nodes
                    .iter()
                    .for_each(|&node| advance(graph, &graph.nodes[node], &mut at_start));
            }
            at_start.extend(&in_flight);
            visit(graph, inner, at_start);
        }
        advance(graph, &data, &mut in_flight);
        nodes.push(node);
    }
    graph.regions[region].nodes = nodes;
}
