//! Marks the tiles whose register file the user has chosen, or has asked to be told.
//!
//! A request holds for the whole *variable*: the tiles that are one value carried through loops and branches, and the
//! results of the MMAs that accumulate into it. So `Tile::zeros().in_agprs()` places an accumulator for all of its life.
//! Lowering and the later rewrites pass each mark on to a lane's values, and `regalloc/classes.rs` carries it out.
//!
//! Takes a graph that still has tiles, and sets [`ValueData::file`]. It fails if two requests for one variable disagree,
//! or if an MMA cannot write the file.

use super::Context;
use super::assign_layouts::{destination, is_rematerialisable, source_of, tile_of};
use crate::ir::*;
use crate::opt::rewrite::Outcome;
use cranelift_entity::SecondaryMap;

pub fn mark_register_files(graph: &mut Graph, context: Context) -> Outcome {
    let mut pending = Vec::new();
    graph.walk(graph.body(), &mut |_, data| {
        let request = |file| FileRequest { file, location: data.origin.location };
        match data.operation.tile() {
            Some(&TileOp::Hold(Holding::In(file))) => pending.push((data.results[0], request(Some(file)))),
            Some(TileOp::ShowLayout) => pending.push((data.operands[0], request(None))),
            _ => {}
        }
    });
    if pending.is_empty() {
        return Ok(());
    }
    // Those that name a file go first, the earliest of them first.
    pending.reverse();
    pending.sort_by_key(|(_, request)| request.file.is_some());
    let same = same_variable(graph);
    while let Some((tile, request)) = pending.pop() {
        match (graph.values[tile].file, request.file) {
            (Some(FileRequest { file: Some(other), location }), Some(file)) if other != file => {
                let line = graph.declarations.source.cite(location);
                let message = format!(
                    "this tile cannot be in {}, since {line} puts it in {}",
                    file.name(),
                    other.name()
                );
                return Err(Diagnostic::new(request.location, message));
            }
            (Some(_), _) => continue,
            (None, Some(VectorFile::Vgprs))
                if context.target.caps().matrix.own_file
                    && matches!(source_of(graph, tile), Some(TileOp::Multiply(_))) =>
            {
                let message = format!(
                    "this tile cannot be in VGPRs, since an MMA on {} writes only AGPRs",
                    context.target
                );
                return Err(Diagnostic::new(request.location, message));
            }
            (None, _) => graph.values[tile].file = Some(request),
        }
        pending.extend(same[tile].iter().map(|&other| (other, request)));
    }
    Ok(())
}

/// For each tile, those that are the same variable one step away.
fn same_variable(graph: &Graph) -> SecondaryMap<Value, Vec<Value>> {
    let mut same: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
    // The lists line up at their ends. A splat may start any number of variables, and belongs to none.
    let mut join = |values: &[Value], results: &[Value]| {
        for (&value, &result) in values.iter().rev().zip(results.iter().rev()) {
            if tile_of(graph, value).is_some() && !is_rematerialisable(graph, value) {
                same[value].push(result);
                same[result].push(value);
            }
        }
    };
    graph.walk(graph.body(), &mut |node, data| {
        for region in data.regions.iter().map(|&region| &graph.regions[region]) {
            join(&region.exit.values, &graph.nodes[destination(node, &region.exit)].results);
            join(&region.parameters, &data.results);
        }
        match data.operation.tile() {
            Some(TileOp::Hold(_)) => join(&data.operands, &data.results),
            Some(TileOp::Multiply(_)) => join(&data.operands[2..3], &data.results),
            None if data.operation.is_loop() => join(&data.operands, &data.results),
            _ => {}
        }
    });
    same
}
