//! Makes one plan: gives every tile a layout, by greedy propagation from anchors.
//!
//! Only MMAs need particular layouts, and global memory prefers coalesced ones; most operations work in any layout as
//! long as their operands agree. So each *anchor* chooses a layout, which floods along the links to every tile that has
//! none yet. The anchors are, in order:
//!
//! 1. MMAs: those whose division is forced, and then the most deeply nested first, so that any conversion falls outside
//!    the inner loop.
//! 2. Tiles that are stored to an LDS tile which is best laid out by columns. They get a blocked layout.
//! 3. Tiles that are joined or split, if a coalesced layout would have their two parts in different lanes.
//! 4. All other tiles, the largest first. They get a coalesced layout.
//!
//! ```text
//! loop {
//!     acc = mma(a, b, acc)    the anchor: chooses the layouts of a, b and acc
//! }
//! bias = load(..)             takes the layout of sum, so it is loaded straight into that
//! sum = acc + bias            takes the layout of acc
//! store(sum)                  accepts what it is given
//! ```
//!
//! Takes the graph, its [`Links`] and the [`Choices`]. No flood gives a tile a division that the user has ruled out.

use super::links::{Link, Links};
use super::{
    Choices, Layouts, coalesced, for_atomics, is_rematerialisable, operand_layout, size_of, source_of,
    tile_of,
};
use crate::ir::*;
use crate::opt::rewrite::Outcome;
use crate::target::matrix::Formats;
use crate::tiles::Context;
use crate::tiles::layout::{Digit, Point, TileLayout, parts};
use crate::tiles::lds_layout::AccessPattern;
use crate::tiles::mma_layout::{self, MmaRequest, OUTER, WaveGrid};
use crate::tiles::rearrange::Mapping;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

pub fn propagate(graph: &Graph, context: Context, links: &Links, choices: &Choices) -> Outcome<Layouts> {
    let layouts = Layouts { hoists: choices.hoists, ..Layouts::default() };
    let mut planner = Planner { graph, context, links, choices, layouts };
    for &(site, grid) in &choices.grids {
        links.sites[site].iter().try_for_each(|&node| planner.anchor_mma(node, Some(grid)))?;
    }
    for &node in links.nodes.iter().filter(|_| !links.sites.is_empty()) {
        planner.anchor_mma(node, None)?;
    }
    planner.anchor_column_stores();
    planner.anchor_joins();
    planner.anchor_remaining_tiles();
    Ok(planner.layouts)
}

struct Planner<'a> {
    graph: &'a Graph,
    context: Context,
    links: &'a Links,
    choices: &'a Choices,
    layouts: Layouts,
}

impl Planner<'_> {
    /// Gives `layout` to a tile that has none yet, and propagates it along the links.
    fn flood(&mut self, tile: Value, layout: TileLayout) {
        let (graph, links) = (self.graph, self.links);
        let mut pending = vec![(tile, layout)];
        while let Some((tile, mut layout)) = pending.pop() {
            if self.layouts.tiles[tile].is_some() || self.refuses(tile, &layout) {
                continue;
            }
            // Only MMAs make partial sums, and only regions pass them on.
            let is_sum = |it: &NodeData| {
                !it.regions.is_empty() || matches!(it.operation.tile(), Some(TileOp::Multiply(_)))
            };
            if !graph.producer(tile).is_none_or(is_sum) {
                layout.partial = 0;
            }
            for own in std::iter::once(tile).chain(links.twins[tile]) {
                for &(other, link) in links.of[own].iter().filter(|link| self.layouts.tiles[link.0].is_none())
                {
                    pending.extend(follow(&layout, link, size_of(graph, other)).map(|next| (other, next)));
                }
                self.layouts.tiles[own] = Some(layout.clone());
            }
        }
    }

    /// Whether a tile must not have that layout.
    fn refuses(&self, tile: Value, layout: &TileLayout) -> bool {
        let graph = self.graph;
        // A load cannot give the two halves of a byte to different lanes.
        let is_loaded = matches!(source_of(graph, tile), Some(TileOp::Load(_) | TileOp::LoadLds(_)));
        is_loaded && !layout.has_whole_bytes(graph.scalar(tile))
            || self.links.asked.get(&tile).is_some_and(|&(asked, _)| asked != parts(&layout.waves))
            || self.choices.spreads_vectors && self.is_waiting_vector(tile, layout)
    }

    /// Whether a tile is a loaded row or column, or a variable that holds one, which the layout would give many
    /// registers.
    fn is_waiting_vector(&self, tile: Value, layout: &TileLayout) -> bool {
        let (graph, links) = (self.graph, self.links);
        let is_loaded = |tile: Value| matches!(source_of(graph, tile), Some(TileOp::Load(_)));
        let mut others = std::iter::once(tile).chain(links.twins[tile]).flat_map(|own| &links.of[own]);
        layout.size.0.contains(&1)
            && (is_loaded(tile) || others.any(|&(other, link)| link == Link::Carried && is_loaded(other)))
            && layout.len() > 4 * self.own_layout(tile, None).len()
    }

    /// The layout that a tile takes if none reaches it.
    fn own_layout(&self, tile: Value, like: Option<&TileLayout>) -> TileLayout {
        match self.links.asked.get(&tile) {
            Some(&(grid, _)) => {
                let (size, team) = (size_of(self.graph, tile), self.context.team(Spread::Group));
                TileLayout::coalesced_over(size, self.graph.scalar(tile), team, grid)
            }
            None if self.links.feeds_atomics.contains(tile) && self.graph.scalar(tile).bits() >= 32 => {
                for_atomics(self.graph, self.context, tile)
            }
            None if self.links.feeds_pair_atomics.contains(tile) && self.graph.scalar(tile).bits() >= 16 => {
                let spread = self.graph.values[tile].ty.as_tile().expect("it has a layout").spread;
                TileLayout::for_atomics(size_of(self.graph, tile), Scalar::F16, self.context.team(spread))
            }
            None => coalesced(self.graph, self.context, tile, like),
        }
    }

    /// If the node is an MMA that has not chosen its instruction and layouts, chooses them in view of those that
    /// earlier MMAs have propagated. What the user asks for overrules `forced`.
    fn anchor_mma(&mut self, node: Node, forced: Option<WaveGrid>) -> Outcome {
        let (graph, data) = (self.graph, &self.graph.nodes[node]);
        let Some(TileOp::Multiply(shape)) =
            data.operation.tile().filter(|_| !self.layouts.mmas.contains_key(&node))
        else {
            return Ok(());
        };
        let (operands, result, asked) = (&data.operands, data.results[0], self.asked_grid(data));
        let known =
            |tile: Value| self.layouts.tiles[tile].as_ref().filter(|_| !is_rematerialisable(graph, tile));
        let request = MmaRequest {
            formats: Formats {
                ab: [0, 1].map(|i| graph.scalar(operands[i])),
                accumulator: graph.scalar(result),
                scaled: operands.len() > 3,
            },
            size: size_of(graph, result),
            depth: size_of(graph, operands[0])[Dim::Column],
            team: self.context.team(tile_of(graph, result).expect("it is a tile").spread),
            shape: shape.as_ref().map(|shape| shape.each_ref().map(|side| side.value.known())),
            ab: [0, 1].map(|i| known(operands[i])),
            result: known(result).or(known(operands[2])),
            undivided: self.links.undivided[result],
            grid: asked.map(|(grid, _)| grid).or(forced),
            crosswise: self.links.crosswise.get(&node).copied().unwrap_or_default(),
            feeds_atomics: self.links.feeds_atomics.contains(result),
            shares_issue: self.links.has_arithmetic_among_mmas,
        };
        let choose = |request: &MmaRequest| mma_layout::choose(self.context.target, request);
        let mma = choose(&request).map_err(|message| {
            let is_grid_at_fault = choose(&MmaRequest { grid: None, ..request }).is_ok();
            Diagnostic::new(
                asked.filter(|_| is_grid_at_fault).map_or(data.origin.location, |it| it.1),
                message,
            )
        })?;
        self.flood(result, mma.result.clone());
        for (i, &operand) in operands.iter().enumerate().filter(|(_, it)| tile_of(graph, **it).is_some()) {
            // The scales of A run along K in memory if they are not transposed, and those of B if they are.
            let is_transposed = source_of(graph, operand) == Some(&TileOp::Transpose);
            let in_words = i
                .checked_sub(3)
                .filter(|&of| is_transposed == (of == 1))
                .and_then(|of| mma.scales_in_words(of));
            self.flood(operand, in_words.unwrap_or_else(|| operand_layout(&mma, i).clone()));
        }
        self.layouts.mmas.insert(node, mma);
        Ok(())
    }

    /// The division of an MMA that follows from what the user asks of its result. A request for A or B binds it only if
    /// the operand comes straight from `over_waves`, since a tile may be an operand of several MMAs in different ways.
    fn asked_grid(&self, data: &NodeData) -> Option<(WaveGrid, Location)> {
        if let Some(&(parts, location)) = self.links.asked.get(&data.results[0]) {
            return Some((WaveGrid { outer: Point(parts.0.map(Some)), depth: 1 }, location));
        }
        let is_direct = |i: &usize| matches!(source_of(self.graph, data.operands[*i]), Some(TileOp::Hold(_)));
        (0..2).filter(is_direct).find_map(|i| {
            let &(parts, location) = self.links.asked.get(&data.operands[i])?;
            let outer = Point([None; 2]).with(OUTER[i], Some(parts[OUTER[i]]));
            Some((WaveGrid { outer, depth: parts[OUTER[i].other()] }, location))
        })
    }

    /// Whether storing an LDS tile by columns would more than halve the number of instructions that read it.
    /// Only loads that already have a layout count.
    fn is_read_by_columns(&self, lds: Lds) -> bool {
        let element = self.graph.declarations.lds[lds].ty.scalar();
        let reads =
            self.links.nodes.iter().map(|&node| &self.graph.nodes[node]).filter(
                |data| matches!(data.operation.tile(), Some(TileOp::LoadLds(view)) if view.lds == lds),
            );
        let layouts = reads.filter_map(|data| self.layouts.tiles[data.results[0]].as_ref());
        let count = |along: Dim| -> usize {
            layouts
                .clone()
                .map(|layout| {
                    AccessPattern::new(layout, element, along, false, self.context.target.caps().sharing)
                        .accesses(element)
                })
                .sum()
        };
        element.bits() >= 8 && count(Dim::Column) > 2 * count(Dim::Row)
    }

    /// Gives a blocked layout to each tile that is stored to an LDS tile which is read by columns.
    fn anchor_column_stores(&mut self) {
        let (graph, mut by_columns) = (self.graph, FxHashMap::default());
        for data in self.links.nodes.iter().map(|&node| &graph.nodes[node]) {
            if let Some(TileOp::StoreLds(view)) = data.operation.tile()
                && *by_columns.entry(view.lds).or_insert_with(|| self.is_read_by_columns(view.lds))
            {
                let tile = data.operands[3];
                self.flood(
                    tile,
                    TileLayout::blocked(
                        size_of(graph, tile),
                        graph.scalar(tile),
                        self.context.team(view.spread),
                    ),
                );
            }
        }
    }

    /// Gives the whole of a join or a split the layout that follows from its first part's, if its own would not make that
    /// free, and this one takes no more registers and still suits global memory.
    fn anchor_joins(&mut self) {
        const LEAST_SEGMENT: u32 = 32;
        let graph = self.graph;
        for data in self.links.nodes.iter().map(|&node| &graph.nodes[node]) {
            let Some(&TileOp::Rearrange(how)) = data.operation.tile() else { continue };
            let (mapping, operand, result) =
                (Mapping::of(graph, data, how, 0), data.operands[0], data.results[0]);
            let (part, whole, growing) = match how {
                Rearrangement::Join(..) => (operand, result, mapping),
                Rearrangement::Split(..) => (result, operand, mapping.reversed()),
                _ => continue,
            };
            let (own, element) = (self.own_layout(whole, None), graph.scalar(whole));
            if growing.reversed().layout(&own).is_none()
                && let Some(layout) = growing.layout(&self.own_layout(part, None))
                && layout.registers(element) <= own.registers(element).max(2)
                && layout.segment_bytes(element) >= own.segment_bytes(element).min(LEAST_SEGMENT)
            {
                self.flood(whole, layout);
            }
        }
    }

    /// Gives a coalesced layout to each tile that still has none.
    fn anchor_remaining_tiles(&mut self) {
        let graph = self.graph;
        // Among tiles of one size, those that are loaded or stored choose first. Then narrow elements go
        // before wide ones, because they need the longest vectors.
        let mut tiles: Vec<(Value, bool)> = Vec::new();
        for data in self.links.nodes.iter().map(|&node| &graph.nodes[node]) {
            let in_memory = data.operation.tile().is_some_and(|operation| !operation.matrices().is_empty());
            let values = data.operands.iter().chain(&data.results);
            tiles.extend(
                values.filter(|&&value| tile_of(graph, value).is_some()).map(|&tile| (tile, in_memory)),
            );
        }
        tiles.sort_by_key(|&(tile, in_memory)| {
            let Point([rows, columns]) = size_of(graph, tile);
            (Reverse(rows * columns), !in_memory, graph.scalar(tile).bits())
        });
        for (tile, _) in tiles {
            if self.layouts.tiles[tile].is_none() {
                let exchanged =
                    graph.producer(tile).filter(|data| data.operation.tile() == Some(&TileOp::Exchange));
                let before = exchanged.and_then(|data| self.layouts.tiles[data.operands[0]].as_ref());
                self.flood(tile, self.own_layout(tile, before));
            }
        }
    }
}

/// The layout that a link gives to a tile of that size, if the link holds.
fn follow(layout: &TileLayout, link: Link, size: Point) -> Option<TileLayout> {
    match link {
        Link::Carried => Some(layout.clone()),
        Link::Elementwise => Some(layout.broadcast_from(size)),
        Link::Shortened => Some(layout.shortened(size)),
        Link::Transposed => Some(layout.completed().transposed()),
        Link::Rearranged(mapping) => mapping.layout(layout),
        Link::Repacked => {
            let ratio = (layout.size[Dim::Column] / size[Dim::Column]).max(1);
            layout.starting_with(Digit::bits(Dim::Column, ratio)).repacked(size[Dim::Column])
        }
        // The same owners may be too many for a small subtile, which would then be mostly padding.
        Link::Subtile(origin) => Some(layout.resized(size)).filter(|next| {
            let is_tight =
                |dim: Dim| size[dim] == layout.size[dim] || 4 * next.extent()[dim] <= 5 * size[dim];
            layout.repeats_at(origin) && Dim::BOTH.into_iter().all(is_tight)
        }),
    }
}
