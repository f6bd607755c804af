//! Tells the user about expensive layouts: work that several waves repeat, and tiles that move
//! between waves inside a loop. It also answers `show_layout()`.
//!
//! Takes the graph after `convert_layouts`, and changes nothing but its list of remarks.

use super::Context;
use super::assign_layouts::{Layouts, tile_of};
use super::layout::{Point, parts};
use super::shares::Share;
use crate::ir::*;

/// The nodes numbered from `first_added` on are those that `convert_layouts` inserted. A conversion that the
/// user wrote gets no remark.
pub fn remark_on_layouts(graph: &mut Graph, layouts: &Layouts, first_added: Node, context: Context) {
    let mut remarks = Vec::new();
    graph.walk(graph.body(), &mut |node, data| {
        let text = match data.operation.tile() {
            Some(TileOp::Multiply(_)) => repeated_mma(graph, layouts, node, context),
            Some(TileOp::ShowLayout) => {
                let share = Share::of(graph, layouts, context, data.operands[0]);
                let name = share
                    .name
                    .map_or("this tile".into(), |name| format!("`{}`", graph.declarations.texts[name]));
                let file = graph.values[data.operands[0]].file.and_then(|request| request.file);
                Some(format!(
                    "{name} {share}{}",
                    file.map_or(String::new(), |file| format!("; it is in {}", file.name()))
                ))
            }
            _ => None,
        };
        remarks.extend(text.map(|text| (data.origin.location, text)));
        for &body in data.regions.iter().filter(|_| data.operation.is_loop()) {
            graph.walk(body, &mut |node, data| {
                let text = (node >= first_added).then(|| conversion_between_waves(layouts, data)).flatten();
                remarks.extend(text.map(|text| (data.origin.location, text)));
            });
        }
    });
    for (location, text) in remarks {
        graph.declarations.remark(location, text);
    }
}

/// The remark for an MMA that is not divided among all of its waves.
fn repeated_mma(graph: &Graph, layouts: &Layouts, node: Node, context: Context) -> Option<String> {
    let (mma, tile) = (&layouts.mmas[&node], tile_of(graph, graph.nodes[node].results[0])?);
    let (Point([rows, columns]), waves) = (mma.result.size, context.team(tile.spread).waves);
    let parts = parts(&mma.result.waves).0.iter().product::<u32>() * mma.grid().depth;
    (parts < waves).then(|| {
        format!(
            "this {rows} x {columns} MMA is divided among only {parts} of the {waves} waves, and the others repeat \
             their work: a wave takes at least one matrix instruction, and sharing more would cost more than it saves"
        )
    })
}

/// The remark for a layout conversion that moves data between waves.
fn conversion_between_waves(layouts: &Layouts, data: &NodeData) -> Option<String> {
    data.operation.tile().filter(|operation| **operation == TileOp::Exchange)?;
    let (from, to) = (&layouts[data.operands[0]], &layouts[data.results[0]]);
    let Point([rows, columns]) = from.size;
    if from.partial != 0 && !from.has_same_owners(to) {
        return Some(format!(
            "waves divide K of a {rows} x {columns} MMA, so every iteration adds up their sums through LDS"
        ));
    }
    (from.waves != to.waves).then(|| {
        format!(
            "this needs a {rows} x {columns} tile in another layout, so every iteration moves it between waves, \
             through LDS"
        )
    })
}
