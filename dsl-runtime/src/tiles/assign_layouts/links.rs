//! What layout assignment needs to know of a graph, whichever plan it makes.
//!
//! Tiles are *linked* if equal layouts make the operation between them free: element-wise operations, transposes,
//! subtiles, broadcasts, reductions, and values carried into or out of a region.
//!
//! Takes the graph, and gives its [`Links`].

use super::functions::leader;
use super::{destination, is_rematerialisable, size_of, tile_of};
use crate::analysis::uniformity::Uniformity;
use crate::ir::*;
use crate::tiles::layout::Point;
use crate::tiles::mma_layout::OUTER;
use crate::tiles::rearrange::Mapping;
use crate::tiles::{Context, subtile_origin};
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cmp::Reverse;

/// How a tile's layout follows from that of a tile that it is linked to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    /// They are one variable, inside and outside a region.
    Carried,
    /// The other is as large, or has a side of 1 that is broadcast or reduced.
    Elementwise,
    Transposed,
    /// They have the same bits, as elements of different widths.
    Repacked,
    /// The other has only the first rows or columns, as the result of a top-k does.
    Shortened,
    /// One is a subtile of the other, at this offset. It holds only if the owners can stay the same.
    Subtile(Point),
    /// One has the other's elements in other places. It holds only if those can keep their lanes.
    Rearranged(Mapping),
}

#[derive(Default)]
pub struct Links {
    /// For each tile, the tiles to which its layout propagates.
    pub of: SecondaryMap<Value, SmallVec<[(Value, Link); 4]>>,
    /// Pairs each loop parameter with the loop's result for it. They are one variable, and must have one
    /// layout.
    pub twins: SecondaryMap<Value, Option<Value>>,
    /// The nodes that take or give a tile: the most deeply nested first, and otherwise in program order.
    pub nodes: Vec<Node>,
    /// How many loops are around the definition of each tile.
    pub depths: SecondaryMap<Value, usize>,
    /// The MMAs, in the order of `nodes`. A *site* is all the copies that unrolling and pipelining have made of one.
    pub sites: Vec<Vec<Node>>,
    /// For each tile, a dimension along which a later reduction or MMA sums it.
    pub undivided: SecondaryMap<Value, Option<Dim>>,
    /// For each MMA that has any, which of A and B it reads crosswise (see `MmaRequest`).
    pub crosswise: FxHashMap<Node, [bool; 2]>,
    /// The LDS tiles that must be stored by rows, or that an MMA reads along them.
    pub by_rows: EntitySet<Lds>,
    /// The tiles that reach an atomic through element-wise operations and regions.
    pub feeds_atomics: EntitySet<Value>,
    /// The same for the atomics on 16-bit elements, which want two neighbours in each lane.
    pub feeds_pair_atomics: EntitySet<Value>,
    /// Whether any element-wise operation is in as many loops as the most deeply nested MMA.
    pub has_arithmetic_among_mmas: bool,
    /// For each tile that follows one with `over_waves`: the parts that the user asks for, and where.
    pub asked: FxHashMap<Value, (Point, Location)>,
    /// The nodes at which the compiler may add no barrier.
    pub staggered: EntitySet<Node>,
}

impl Links {
    pub fn new(graph: &Graph, context: Context) -> Links {
        let mut finder = LinkFinder { graph, links: Links::default(), nodes: Vec::new(), has_barrier: false };
        finder.link_region(graph.root, graph.body(), 0);
        finder.nodes.sort_by_key(|&(_, depth)| Reverse(depth));
        finder.links.nodes = finder.nodes.iter().map(|&(node, _)| node).collect();
        finder.find_sites();
        finder.spread_requests();
        finder.links.feeds_atomics = finder.feeding_atomics(32..=64);
        finder.links.feeds_pair_atomics = finder.feeding_atomics(16..=16);
        if !finder.links.sites.is_empty() {
            let mut undivided = SecondaryMap::new();
            finder.find_undivided(graph.root, graph.body(), &mut undivided);
            finder.links.undivided = undivided;
            finder.find_crosswise(context);
            let deepest = finder.links.depths[graph.nodes[finder.links.sites[0][0]].results[0]];
            finder.links.has_arithmetic_among_mmas = finder.nodes.iter().any(|&(node, depth)| {
                let operation = &graph.nodes[node].operation;
                depth >= deepest && (matches!(operation, Operation::Assign(_)) || operation.apply().is_some())
            });
        }
        if finder.has_barrier {
            finder.links.staggered = Uniformity::across_waves(graph).staggered(graph);
        }
        finder.links
    }
}

struct LinkFinder<'a> {
    graph: &'a Graph,
    links: Links,
    /// The nodes that take or give a tile, with their loop depths.
    nodes: Vec<(Node, usize)>,
    has_barrier: bool,
}

impl LinkFinder<'_> {
    fn link(&mut self, from: Value, to: Value, link: Link) {
        if [from, to]
            .iter()
            .all(|&tile| tile_of(self.graph, tile).is_some() && !is_rematerialisable(self.graph, tile))
        {
            self.links.of[from].push((to, link));
        }
    }

    fn link_both_ways(&mut self, a: Value, b: Value, link: Link) {
        self.link(a, b, link);
        self.link(b, a, link);
    }

    /// Links the values that flow into a node's results. The lists line up at their ends, because a loop's
    /// bounds or condition come first.
    fn link_flow(&mut self, values: &[Value], results: &[Value]) {
        for (&value, &result) in values.iter().rev().zip(results.iter().rev()) {
            self.link_both_ways(value, result, Link::Carried);
        }
    }

    /// Records the nodes of a region and the links between their tiles.
    fn link_region(&mut self, owner: Node, region: Region, depth: usize) {
        let (graph, region) = (self.graph, &self.graph.regions[region]);
        region.parameters.iter().for_each(|&parameter| self.links.depths[parameter] = depth);
        for &node in &region.nodes {
            let data = &graph.nodes[node];
            let has_tile = data.results.iter().chain(&data.operands).any(|&it| tile_of(graph, it).is_some());
            self.has_barrier |= data.operation == Operation::Barrier;
            if has_tile {
                self.nodes.push((node, depth));
                data.results.iter().for_each(|&result| self.links.depths[result] = depth);
            }
            if data.operation.is_loop() {
                self.link_flow(&data.operands, &data.results);
                for (&parameter, &result) in
                    graph.regions[data.regions[0]].parameters.iter().rev().zip(data.results.iter().rev())
                {
                    (self.links.twins[parameter], self.links.twins[result]) = (Some(result), Some(parameter));
                }
            }
            for &inner in &data.regions {
                self.link_region(node, inner, depth + usize::from(data.operation.is_loop()));
            }
            if data.operation.apply().is_some() {
                self.link_function(data);
            }
            let (true, Some(&operand), Some(&result)) =
                (has_tile, data.operands.first(), data.results.first())
            else {
                continue;
            };
            let subtile = || Link::Subtile(subtile_origin(graph, data).expect("it has been checked"));
            match data.operation.tile() {
                None if matches!(data.operation, Operation::Assign(_)) => data
                    .operands
                    .iter()
                    .for_each(|&operand| self.link_both_ways(operand, result, Link::Elementwise)),
                Some(TileOp::Hold(_)) => self.link_both_ways(operand, result, Link::Elementwise),
                Some(TileOp::Repack) => self.link_both_ways(operand, result, Link::Repacked),
                Some(TileOp::Transpose) => self.link_both_ways(operand, result, Link::Transposed),
                Some(TileOp::Broadcast | TileOp::Load(_)) => self.link(result, operand, Link::Elementwise),
                Some(TileOp::Reduce(..)) => self.link(operand, result, Link::Elementwise),
                Some(TileOp::Subtile(_)) => self.link_both_ways(operand, result, subtile()),
                Some(&TileOp::Rearrange(how)) => {
                    for (index, &operand) in data.operands.iter().enumerate() {
                        let mapping = Mapping::of(graph, data, how, index);
                        self.link(result, operand, Link::Rearranged(mapping.reversed()));
                        // As with a broadcast, the small tile's layout would not spread the large one well.
                        if !how.repeats() {
                            self.link(operand, result, Link::Rearranged(mapping));
                        }
                    }
                }
                Some(TileOp::WithSubtile(_)) => {
                    self.link_both_ways(operand, result, Link::Elementwise);
                    self.link_both_ways(data.operands[3], result, subtile());
                }
                _ => {}
            }
        }
        self.link_flow(&region.exit.values, &graph.nodes[destination(owner, &region.exit)].results);
    }

    /// Links the tiles of a node that applies a function to its leader.
    fn link_function(&mut self, data: &NodeData) {
        let (graph, leader) = (self.graph, leader(self.graph, data));
        for &tile in data.operands.iter().chain(&data.results) {
            match tile_of(graph, tile).map(|_| size_of(graph, tile) == size_of(graph, leader)) {
                Some(true) if tile != leader => self.link_both_ways(leader, tile, Link::Elementwise),
                Some(false) => self.link(leader, tile, Link::Shortened),
                _ => {}
            }
        }
    }

    fn find_sites(&mut self) {
        let (graph, sites, mut numbers) = (self.graph, &mut self.links.sites, FxHashMap::default());
        for (node, data) in self.links.nodes.iter().map(|&node| (node, &graph.nodes[node])) {
            if let Some(TileOp::Multiply(_)) = data.operation.tile() {
                let key = (data.origin.location, [0, 1].map(|i| &graph.values[data.operands[i]].ty));
                let number = *numbers.entry(key).or_insert(sites.len());
                sites.resize(sites.len().max(number + 1), Vec::new());
                sites[number].push(node);
            }
        }
    }

    /// The tiles that reach an atomic whose elements have a size in `bits`.
    fn feeding_atomics(&self, bits: std::ops::RangeInclusive<u32>) -> EntitySet<Value> {
        let (graph, Links { of, twins, nodes, .. }, mut feeds_atomics) =
            (self.graph, &self.links, EntitySet::new());
        let is_atomic = |data: &&NodeData| matches!(data.operation.tile(), Some(TileOp::Store(it)) if it.atomic.is_some());
        let mut pending: Vec<Value> = nodes
            .iter()
            .map(|&node| &graph.nodes[node])
            .filter(is_atomic)
            .map(|data| data.operands[2])
            .filter(|&tile| bits.contains(&graph.scalar(tile).bits()))
            .collect();
        while let Some(tile) = pending.pop() {
            if feeds_atomics.insert(tile) {
                let same =
                    of[tile].iter().filter(|(_, link)| matches!(link, Link::Carried | Link::Elementwise));
                pending.extend(same.map(|&(other, _)| other).chain(twins[tile]));
                let mma = graph
                    .producer(tile)
                    .filter(|it| matches!(it.operation.tile(), Some(TileOp::Multiply(_))));
                pending.extend(mma.map(|data| data.operands[2]));
            }
        }
        feeds_atomics
    }

    /// Extends each `over_waves` to the tiles of the same size that are linked to its own, and through accumulators.
    /// Where two meet, each tile follows the nearer.
    fn spread_requests(&mut self) {
        let (graph, Links { of, twins, nodes, sites, asked, .. }) = (self.graph, &mut self.links);
        let mut pending = std::collections::VecDeque::new();
        for data in nodes.iter().map(|&node| &graph.nodes[node]) {
            if let Some(TileOp::Hold(Holding::OverWaves(parts))) = data.operation.tile() {
                let parts = Point(parts.each_ref().map(|it| it.value.known()));
                pending.push_back((data.results[0], parts, data.origin.location));
            }
        }
        let mut sums: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
        for data in sites.iter().flatten().filter(|_| !pending.is_empty()).map(|&node| &graph.nodes[node]) {
            if !is_rematerialisable(graph, data.operands[2]) {
                sums[data.operands[2]].push(data.results[0]);
                sums[data.results[0]].push(data.operands[2]);
            }
        }
        while let Some((tile, parts, location)) = pending.pop_front() {
            if asked.contains_key(&tile) {
                continue;
            }
            asked.insert(tile, (parts, location));
            pending.extend(sums[tile].iter().chain(&twins[tile]).map(|&other| (other, parts, location)));
            pending.extend(of[tile].iter().filter_map(|&(other, link)| match link {
                Link::Transposed => Some((other, parts.transposed(), location)),
                Link::Repacked => Some((other, parts, location)),
                _ => (size_of(graph, other) == size_of(graph, tile)).then_some((other, parts, location)),
            }));
        }
    }

    /// Finds the operands that MMAs read from LDS with K down the rows, by plain loads, where the LDS tile cannot be
    /// stored by columns instead: another MMA reads it with K along the rows, or LDS DMA fills it.
    fn find_crosswise(&mut self, context: Context) {
        let (graph, mut by_rows, mut reads) = (self.graph, EntitySet::new(), Vec::new());
        graph.walk(graph.body(), &mut |node, data| match data.operation.tile() {
            Some(TileOp::Copy(copy)) => _ = by_rows.insert(copy.to.lds),
            Some(TileOp::Multiply(_)) => {
                for (i, outer) in OUTER.into_iter().enumerate() {
                    match read_from(graph, data.operands[i], outer.other()) {
                        Some((lds, Dim::Column)) => _ = by_rows.insert(lds),
                        Some((lds, Dim::Row)) => reads.push((node, i, lds)),
                        None => {}
                    }
                }
            }
            _ => {}
        });
        for (node, i, lds) in reads.into_iter().filter(|&(.., lds)| by_rows.contains(lds)) {
            let bits = graph.declarations.lds[lds].ty.scalar().bits();
            self.links.crosswise.entry(node).or_default()[i] =
                context.target.caps().sharing.transposes.iter().all(|load| load.bits != bits);
        }
        self.links.by_rows = by_rows;
    }

    /// A backward analysis that finds, for each tile, a dimension along which a later reduction or MMA sums
    /// it. Dividing that dimension among waves would cost a trip through LDS.
    fn find_undivided(&self, owner: Node, region: Region, undivided: &mut SecondaryMap<Value, Option<Dim>>) {
        let RegionData { nodes, exit, .. } = &self.graph.regions[region];
        // What is done once after a loop should not decide the layouts inside it.
        let destination = &self.graph.nodes[destination(owner, exit)];
        for (&value, &result) in
            exit.values.iter().zip(&destination.results).filter(|_| !destination.operation.is_loop())
        {
            undivided[value] = undivided[value].or(undivided[result]);
        }
        for &node in nodes.iter().rev() {
            let data = &self.graph.nodes[node];
            data.regions.iter().for_each(|&inner| self.find_undivided(node, inner, undivided));
            let own = data.results.first().and_then(|&result| undivided[result]);
            for (i, &operand) in data.operands.iter().enumerate() {
                let wish = match data.operation.tile() {
                    Some(TileOp::Reduce(_, dim)) => Some(*dim),
                    Some(TileOp::Apply(apply)) => apply.along().or(own),
                    Some(TileOp::Multiply(_)) if i < 2 => Some(OUTER[i].other()),
                    Some(TileOp::Transpose) => own.map(Dim::other),
                    Some(TileOp::Multiply(_)) => own,
                    _ => own.filter(|_| matches!(data.operation, Operation::Assign(_))),
                };
                undivided[operand] = undivided[operand].or(wish);
            }
        }
    }
}

/// The LDS tile that a tile was loaded from, a few transposes and element-wise operations ago, and which of its
/// dimensions the tile's `dim` is.
fn read_from(graph: &Graph, mut tile: Value, mut dim: Dim) -> Option<(Lds, Dim)> {
    const MOST_STEPS: usize = 8;
    for _ in 0..MOST_STEPS {
        let data = graph.producer(tile)?;
        match data.operation.tile() {
            Some(TileOp::LoadLds(view)) => return Some((view.lds, dim)),
            Some(TileOp::Transpose) => dim = dim.other(),
            Some(TileOp::Hold(_) | TileOp::Subtile(_) | TileOp::Repack) => {}
            None if matches!(data.operation, Operation::Assign(_)) => {}
            _ => return None,
        }
        tile = *data.operands.iter().find(|&&operand| tile_of(graph, operand).is_some())?;
    }
    None
}
