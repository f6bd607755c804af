//! Finds the cheapest form of each operation that applies a user's function (see [`Apply`]).
//!
//! - A mapped function that is only arithmetic becomes arithmetic on whole tiles, so the later passes treat
//!   `t.map(|x| x * 2.0)` exactly as they do `t * 2.0`.
//! - Any other that gives the same results in every lane, and changes nothing, is run by each lane that holds a copy of
//!   an element. That saves handing the results round.
//! - A sort is shortened to the items that its subtiles take, which is how a top-k costs less than a sort.
//!
//! ```text
//! before                             after
//! u = Map t { |x| yield x * s }      u = t * s
//! v = Sort t { .. }: 4 x 512         v = Sort t { .. }: 4 x 8
//! w = Subtile v, 0, 0: 4 x 8         w = Subtile v, 0, 0: 4 x 8
//! ```
//!
//! Takes a scalarised graph with its ranges, and gives the same.

use super::assign_layouts::{size_of, tile_of};
use super::subtile_origin;
use crate::analysis::ranges::Ranges;
use crate::analysis::uniformity::Uniformity;
use crate::ir::*;
use crate::opt::rewrite::{Outcome, Pass, Rewriter, rewrite};
use cranelift_entity::SecondaryMap;

pub fn simplify_functions(mut graph: Graph, ranges: Ranges) -> Outcome<(Graph, Ranges)> {
    let mut nodes = Vec::new();
    graph.walk(graph.body(), &mut |node, data| {
        nodes.extend(data.operation.apply().map(|apply| (node, apply)))
    });
    if nodes.is_empty() {
        return Ok((graph, ranges));
    }
    let (lanes, waves, reach) = (Uniformity::of(&graph), Uniformity::across_waves(&graph), reach(&graph));
    for (node, apply) in nodes {
        let data = &graph.nodes[node];
        match apply {
            Apply::Map { tiles, .. } => {
                let spread = tile_of(&graph, data.operands[0]).expect("it is a tile").spread;
                let holders = if spread == Spread::Group { &waves } else { &lanes };
                if apply.carried(data) == 0 && is_repeatable(&graph, data.regions[0], holders) {
                    let apply = Apply::Map { tiles, copies: Copies::Each };
                    graph.nodes[node].operation = Operation::Tile(TileOp::Apply(apply).into());
                }
            }
            Apply::Sort(along) => {
                let side = data.results.iter().map(|&result| reach[result][along as usize]).fold(1, u32::max);
                for result in data.results.clone() {
                    let Type::Tile(tile) = &mut graph.values[result].ty else { unreachable!("it is a tile") };
                    tile.shape[along as usize] = Static::Number(side);
                }
            }
            Apply::Reduce(_) | Apply::Scan(_) => {}
        }
    }
    rewrite(graph, &mut Dissolver)
}

/// Whether a function has no effect but a trap, and gives all the `holders` of an element the same results. Memory that
/// can be written may change between their reads.
fn is_repeatable(graph: &Graph, body: Region, holders: &Uniformity) -> bool {
    let is_pure = |operation: &Operation| match operation {
        Operation::Assert(_) => true,
        Operation::SeedPrng { per_item } => !per_item,
        _ => graph.declarations.effect(operation) == Effect::None,
    };
    graph.all_operations(body, is_pure) && graph.captures(body).into_iter().all(|it| holders.is_uniform(it))
}

/// For each tile, how many of its first rows and columns are used.
fn reach(graph: &Graph) -> SecondaryMap<Value, [u32; 2]> {
    let mut reach: SecondaryMap<Value, [u32; 2]> = SecondaryMap::new();
    graph.walk(graph.body(), &mut |_, data| {
        let is_subtile = matches!(data.operation.tile(), Some(TileOp::Subtile(_)));
        let origin = is_subtile.then(|| subtile_origin(graph, data).ok()).flatten();
        let exits = data.regions.iter().flat_map(|&region| &graph.regions[region].exit.values);
        for &tile in data.operands.iter().chain(exits).filter(|&&it| tile_of(graph, it).is_some()) {
            let end = origin.map_or(size_of(graph, tile), |origin| origin + size_of(graph, data.results[0]));
            reach[tile] = [0, 1].map(|i| reach[tile][i].max(end.0[i]));
        }
    });
    reach
}

/// Replaces each map whose function is only arithmetic by that arithmetic on tiles.
struct Dissolver;

impl Pass for Dissolver {
    fn node(&mut self, r: &mut Rewriter, node: Node) -> Outcome {
        let (old, data) = (r.old, &r.old.nodes[node]);
        let Some(Apply::Map { copies: Copies::Each, .. }) = data.operation.apply() else {
            return r.copy(self, node);
        };
        let body = &old.regions[data.regions[0]];
        if body.exit.kind != ExitKind::Yield
            || !old.all_operations(data.regions[0], |operation| matches!(operation, Operation::Assign(_)))
        {
            return r.copy(self, node);
        }
        let frame = tile_of(old, data.operands[0]).expect("it is a tile");
        let framed = |element: Value| Type::tile(old.scalar(element), frame.shape.clone(), frame.spread);
        r.bind_all(self, &body.parameters, &r.flatten(&data.operands));
        for inner in body.nodes.iter().map(|&inner| &old.nodes[inner]) {
            r.set_origin(inner.origin);
            let (operands, result) = (r.flatten(&inner.operands), inner.results[0]);
            let ty =
                if r.builder.are_scalars(&operands) { old.scalar(result).into() } else { framed(result) };
            let new = r.builder.operation(inner.operation.clone(), &operands, &[ty]);
            r.bind(result, &new);
        }
        r.set_origin(data.origin);
        for (&element, &result) in body.exit.values.iter().zip(&data.results) {
            let mut new = r.flatten(&[element]);
            if r.builder.are_scalars(&new) {
                new = r.builder.tile(TileOp::Broadcast, &new, Some(framed(element)));
            }
            r.bind(result, &new);
        }
        Ok(())
    }
}
