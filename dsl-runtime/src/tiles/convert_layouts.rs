//! Inserts layout conversions wherever a use needs a layout other than the one its tile was assigned.
//!
//! Problem: `assign_layouts` gives each tile one layout, but its uses may need different ones, and an
//! operation may be unable to produce the assigned layout directly.
//!
//! Method: one walk compares each operand's layout with the one that its use needs, and applies a [`Remedy`] where they
//! differ. Usually that is an `Exchange`, which is reused by the later uses that it dominates. A store accepts any
//! layout, unless that would scatter its accesses or split a byte between lanes.
//!
//! ```text
//! before                                  after
//! x = load(..)       in layout L          x = load(..)
//! c = mma(x, b, c)   needs x in L         c = mma(x, b, c)
//! d = mma(a, x, d)   needs x in M         y = Exchange x      in layout M
//!                                         d = mma(a, y, d)
//! ```
//!
//! Takes a graph and its [`Layouts`], and changes both in place. Afterwards every operand has exactly the
//! layout that [`Layouts::wanted`] gives for it, so lowering moves data between lanes only for conversions,
//! reductions and subtiles.

use super::Context;
use super::assign_layouts::{
    Layouts, coalesced, destination, for_atomics, is_rematerialisable, operand_layout, source_of, tile_of,
};
use super::layout::{MAX_VECTOR, Point, TileLayout};
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use std::borrow::Cow;

pub fn convert_layouts(graph: &mut Graph, layouts: &mut Layouts, context: Context) {
    let (root, body) = (graph.root, graph.body());
    let (conversions, depths, followers) = Default::default();
    ConversionInserter { graph, context, layouts, conversions, depth: 0, depths, followers }
        .region(root, body);
}

/// How a tile gets into another layout.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Remedy {
    /// It is converted where it is needed.
    Convert,
    /// It is converted where it is defined, which is outside the loop that needs it.
    Hoist,
    /// It is loaded a second time, beside the first: from LDS, or if it is a short row or column from global memory.
    Repeat,
    /// It is computed again where it is needed, since it follows from indices and scalars in a few steps.
    Recompute,
}

/// The remedy for a tile that is needed in the layout `wanted`, and the tile and layout to apply it to. Those differ from
/// the given ones if the tile is the transpose of one that has a better remedy.
pub fn remedy(
    graph: &Graph,
    layouts: &Layouts,
    tile: Value,
    wanted: TileLayout,
    is_invariant: impl Fn(Value) -> bool,
) -> (Value, TileLayout, Remedy) {
    let remedy_for = |tile: Value, wanted: &TileLayout| match source_of(graph, tile) {
        _ if wanted.partial != 0 || layouts[tile].has_same_owners(wanted) => Remedy::Convert,
        Some(TileOp::LoadLds(_)) if !is_invariant(tile) && wanted.has_whole_bytes(graph.scalar(tile)) => {
            Remedy::Repeat
        }
        Some(TileOp::Load(access)) if is_short_vector(graph, tile, access, wanted) => Remedy::Repeat,
        _ if steps_from_indices(graph, tile, MOST_RECOMPUTED).is_some() => Remedy::Recompute,
        _ if layouts.hoists && is_invariant(tile) && graph.producer(tile).is_some() => Remedy::Hoist,
        _ => Remedy::Convert,
    };
    if let Some(data) = graph.producer(tile).filter(|data| data.operation.tile() == Some(&TileOp::Transpose))
        && let (source, turned) = (data.operands[0], wanted.transposed())
        && let remedy @ (Remedy::Hoist | Remedy::Repeat) = remedy_for(source, &turned)
    {
        return (source, turned, remedy);
    }
    let remedy = remedy_for(tile, &wanted);
    (tile, wanted, remedy)
}

/// The most operations that are repeated to recompute a tile.
const MOST_RECOMPUTED: usize = 12;

/// If a tile follows from splats and indices in at most `budget` operations, how much of the budget is left.
fn steps_from_indices(graph: &Graph, tile: Value, budget: usize) -> Option<usize> {
    let data = graph.producer(tile).filter(|data| match data.operation.tile() {
        None => matches!(data.operation, Operation::Assign(_)),
        operation => matches!(operation, Some(TileOp::Index(_) | TileOp::Broadcast | TileOp::Transpose)),
    })?;
    let mut tiles = data.operands.iter().filter(|&&operand| tile_of(graph, operand).is_some());
    tiles.try_fold(budget.checked_sub(1)?, |budget, &operand| steps_from_indices(graph, operand, budget))
}

/// Whether a loaded tile is a row or a column of read-only memory, and would take few loads in that layout.
fn is_short_vector(graph: &Graph, tile: Value, access: &MatrixAccess, layout: &TileLayout) -> bool {
    const MOST_ELEMENTS: usize = 8;
    let is_gathered = graph.producer(tile).is_some_and(|data| tile_of(graph, data.operands[0]).is_some());
    layout.size.0.contains(&1)
        && layout.len() <= MOST_ELEMENTS
        && layout.has_whole_bytes(graph.scalar(tile))
        && graph.declarations.is_read_only(access.matrix.memory())
        && !access.cache.is_scoped()
        && !is_gathered
}

impl Layouts {
    /// The layout that a node needs for its operand `index`, which is a tile.
    pub fn wanted(&self, graph: &Graph, context: Context, node: Node, index: usize) -> Cow<'_, TileLayout> {
        let data = &graph.nodes[node];
        let operand = data.operands[index];
        let (own, element) = (&self[operand], graph.scalar(operand));
        let Some(operation) = data.operation.tile() else {
            // A loop's initial value matches the result that it becomes. The operands of an element-wise
            // operation match its only result.
            let from_end = if data.operation.is_loop() { data.operands.len() - index } else { 1 };
            return Cow::Borrowed(&self[data.results[data.results.len() - from_end]]);
        };
        let other = match operation {
            TileOp::Multiply(_) => return Cow::Borrowed(operand_layout(&self.mmas[&node], index)),
            TileOp::Hold(_) | TileOp::WithSubtile(_) if index == 0 => {
                return Cow::Borrowed(&self[data.results[0]]);
            }
            TileOp::Apply(_) => return Cow::Owned(self.applied(graph, data)),
            TileOp::Exchange | TileOp::ShowLayout => return Cow::Borrowed(own),
            TileOp::Transpose => Some(self[data.results[0]].transposed()),
            TileOp::Repack => self.produced(graph, node).repacked(own.size[Dim::Column]),
            TileOp::Rearrange(how) => {
                self.free_layouts(graph, data, *how).map(|mut it| it.operands.swap_remove(index))
            }
            // The row numbers of a scatter follow the tile that is stored.
            TileOp::Store(_) if index == 0 => {
                Some(self.wanted(graph, context, node, 2).broadcast_from(own.size))
            }
            TileOp::Load(_) | TileOp::Broadcast => Some(self[data.results[0]].broadcast_from(own.size))
                .filter(|wanted| !wanted.has_same_owners(own)),
            TileOp::Store(MatrixAccess { atomic: Some(_), .. }) => {
                let segment = own.atomic_segment_bytes(element);
                let best = (segment < MAX_VECTOR).then(|| for_atomics(graph, context, operand));
                best.filter(|best| segment < best.atomic_segment_bytes(element))
            }
            TileOp::Store(_) | TileOp::StoreLds(_) => {
                let best = || coalesced(graph, context, operand, Some(own));
                let segment = own.segment_bytes(element);
                let is_scattered = matches!(operation, TileOp::Store(_))
                    && segment < MAX_VECTOR
                    && segment < best().segment_bytes(element);
                (is_scattered || !own.has_whole_bytes(element)).then(best)
            }
            // Every wave needs the element.
            TileOp::Item if own.waves.iter().any(Option::is_some) => {
                Some(own.collapsed(Dim::Row).collapsed(Dim::Column))
            }
            _ => None,
        };
        other.or_else(|| (own.partial != 0).then(|| own.completed())).map_or(Cow::Borrowed(own), Cow::Owned)
    }

    /// The layout in which an operation produces its result. It may differ from the one that the result was
    /// assigned.
    pub fn produced(&self, graph: &Graph, node: Node) -> Cow<'_, TileLayout> {
        let data = &graph.nodes[node];
        match data.operation.tile() {
            Some(TileOp::Multiply(_)) => Cow::Borrowed(&self.mmas[&node].result),
            Some(&TileOp::Reduce(_, dim)) => Cow::Owned(self[data.operands[0]].collapsed(dim)),
            Some(&TileOp::Rearrange(how)) if let Some(free) = self.free_layouts(graph, data, how) => {
                Cow::Owned(free.result)
            }
            Some(TileOp::Apply(_)) => Cow::Owned(self.after_applying(graph, data)),
            // The wider elements can be in any layout, and the narrower follow from that.
            Some(TileOp::Repack)
                if graph.scalar(data.operands[0]).bits() > graph.scalar(data.results[0]).bits() =>
            {
                let narrow = self[data.operands[0]].repacked(self[data.results[0]].size[Dim::Column]);
                Cow::Owned(narrow.expect("elements can always be split"))
            }
            _ => Cow::Borrowed(&self[data.results[0]]),
        }
    }
}

struct ConversionInserter<'a> {
    graph: &'a mut Graph,
    context: Context,
    layouts: &'a mut Layouts,
    /// The conversions that are in scope: for a tile and a layout, the converted tile.
    conversions: FxHashMap<(Value, TileLayout), Value>,
    /// How many loops are around the current node, and around the definition of each value.
    depth: usize,
    depths: SecondaryMap<Value, usize>,
    /// The new nodes that go straight after a node, once its region is done.
    followers: FxHashMap<Node, Vec<Node>>,
}

impl ConversionInserter<'_> {
    /// Converts the operands, results and exit values in a region of the node `owner`.
    fn region(&mut self, owner: Node, region: Region) {
        let (mut nodes, mut local_conversions) = (Vec::new(), Vec::new());
        self.graph.regions[region]
            .parameters
            .iter()
            .for_each(|&parameter| self.depths[parameter] = self.depth);
        for node in std::mem::take(&mut self.graph.regions[region].nodes) {
            let (origin, count) = (self.graph.nodes[node].origin, nodes.len());
            let mut wrong = Vec::new();
            for (i, &operand) in self.graph.nodes[node].operands.iter().enumerate() {
                let wanted = tile_of(self.graph, operand)
                    .map(|_| self.layouts.wanted(self.graph, self.context, node, i));
                wrong.extend(
                    wanted.filter(|it| **it != self.layouts[operand]).map(|it| (i, operand, it.into_owned())),
                );
            }
            // The largest goes last, since the others are held across its barriers.
            wrong.sort_by_key(|(_, operand, wanted)| wanted.registers(self.graph.scalar(*operand)));
            for (i, operand, wanted) in wrong {
                self.graph.nodes[node].operands[i] =
                    self.convert(operand, wanted, origin, &mut nodes, &mut local_conversions);
            }
            if nodes[count..]
                .iter()
                .any(|&it| self.graph.nodes[it].operation.tile() == Some(&TileOp::Exchange))
            {
                self.delay_lds_loads(node, &mut nodes);
            }
            let loops = usize::from(self.graph.nodes[node].operation.is_loop());
            self.depth += loops;
            for inner in self.graph.nodes[node].regions.clone() {
                self.region(node, inner);
            }
            self.depth -= loops;
            self.graph.nodes[node].results.iter().for_each(|&result| self.depths[result] = self.depth);
            nodes.push(node);
            let results = 0..self.graph.nodes[node].results.len();
            nodes.extend(results.filter_map(|index| self.convert_result(node, index)));
        }
        let exit = self.graph.regions[region].exit.clone();
        let results = self.graph.nodes[destination(owner, &exit)].results.clone();
        for ((i, &value), &result) in exit.values.iter().enumerate().rev().zip(results.iter().rev()) {
            if tile_of(self.graph, value).is_some() {
                let wanted = self.layouts[result].clone();
                self.graph.regions[region].exit.values[i] =
                    self.convert(value, wanted, exit.origin, &mut nodes, &mut local_conversions);
            }
        }
        for key in &local_conversions {
            self.conversions.remove(key);
        }
        if !self.followers.is_empty() {
            let mut pending: Vec<Node> = nodes.drain(..).rev().collect();
            while let Some(node) = pending.pop() {
                nodes.push(node);
                pending.extend(self.followers.remove(&node).into_iter().flatten().rev());
            }
        }
        self.graph.regions[region].nodes = nodes;
    }

    /// Moves the loads from LDS that `user` takes, and their transposes, to the end of `nodes`, if they are near it and
    /// nothing else needs them first. A conversion may have barriers, and what is loaded before one is all held across it.
    fn delay_lds_loads(&self, user: Node, nodes: &mut Vec<Node>) {
        const REACH: usize = 32;
        let graph = &*self.graph;
        let (mut wanted, mut needed) = (graph.nodes[user].operands.to_vec(), Vec::new());
        let mut delayed = Vec::new();
        for index in (0..nodes.len()).rev().take(REACH) {
            let data = &graph.nodes[nodes[index]];
            let is_load = matches!(data.operation.tile(), Some(TileOp::LoadLds(_) | TileOp::Transpose));
            if is_load
                && wanted.contains(&data.results[0])
                && !needed.contains(&data.results[0])
                && !self.followers.contains_key(&nodes[index])
            {
                wanted.extend(&data.operands);
                delayed.push(nodes.remove(index));
            } else if data.regions.is_empty()
                && (is_load || graph.declarations.effect(&data.operation) == Effect::None)
            {
                needed.extend(&data.operands);
            } else {
                break;
            }
        }
        nodes.extend(delayed.into_iter().rev());
    }

    /// Returns `tile` in the layout `wanted`. A new conversion is appended to `nodes` and recorded in
    /// `local_conversions`, so that it goes out of scope at the end of the region.
    fn convert(
        &mut self,
        tile: Value,
        wanted: TileLayout,
        origin: Origin,
        nodes: &mut Vec<Node>,
        local_conversions: &mut Vec<(Value, TileLayout)>,
    ) -> Value {
        if self.layouts[tile] == wanted {
            return tile;
        }
        let key = (tile, wanted);
        if let Some(&converted) = self.conversions.get(&key) {
            return converted;
        }
        let node = if is_rematerialisable(self.graph, tile) && key.1.partial == 0 {
            self.repeat(tile, origin)
        } else {
            let is_invariant = |tile: Value| self.depths[tile] < self.depth;
            match remedy(self.graph, self.layouts, tile, key.1.clone(), is_invariant) {
                (.., Remedy::Convert) if is_rematerialisable(self.graph, tile) => {
                    let whole = self.convert(tile, key.1.completed(), origin, nodes, local_conversions);
                    self.unary(TileOp::Exchange, whole, origin)
                }
                (.., Remedy::Recompute) => {
                    let node = self.repeat(tile, origin);
                    let is_turned = self.graph.nodes[node].operation.tile() == Some(&TileOp::Transpose);
                    for (i, operand) in self.graph.nodes[node].operands.clone().into_iter().enumerate() {
                        if let Some(size) = tile_of(self.graph, operand).map(|ty| Point(ty.size())) {
                            let wanted =
                                if is_turned { key.1.transposed() } else { key.1.broadcast_from(size) };
                            self.graph.nodes[node].operands[i] =
                                self.convert(operand, wanted, origin, nodes, local_conversions);
                        }
                    }
                    node
                }
                (.., Remedy::Convert) => self.unary(TileOp::Exchange, tile, origin),
                (source, layout, remedy) if source == tile => {
                    return self.at_definition(tile, layout, remedy);
                }
                (source, layout, remedy) => {
                    let converted = self.at_definition(source, layout, remedy);
                    self.unary(TileOp::Transpose, converted, origin)
                }
            }
        };
        let converted = self.add_result(node, tile, key.1.clone());
        nodes.push(node);
        local_conversions.push(key.clone());
        self.conversions.insert(key, converted);
        converted
    }

    /// Returns `tile` in the layout `wanted`, from a node that follows its definition and so serves every use.
    fn at_definition(&mut self, tile: Value, wanted: TileLayout, remedy: Remedy) -> Value {
        let (key, Definition::Result(producer)) = ((tile, wanted), self.graph.values[tile].definition) else {
            unreachable!("a node gives it")
        };
        if let Some(&converted) = self.conversions.get(&key) {
            return converted;
        }
        let origin = self.graph.nodes[producer].origin;
        let node = if remedy == Remedy::Repeat {
            self.repeat(tile, origin)
        } else {
            self.unary(TileOp::Exchange, tile, origin)
        };
        let converted = self.add_result(node, tile, key.1.clone());
        self.depths[converted] = self.depths[tile];
        self.followers.entry(producer).or_default().push(node);
        self.conversions.insert(key, converted);
        converted
    }

    /// A second node like the one that gives `tile`.
    fn repeat(&mut self, tile: Value, origin: Origin) -> Node {
        let data = self.graph.producer(tile).expect("a node gives it").clone();
        self.graph.add_node(data.operation, &data.operands, origin)
    }

    fn unary(&mut self, operation: TileOp, tile: Value, origin: Origin) -> Node {
        self.graph.add_node(Operation::Tile(operation.into()), &[tile], origin)
    }

    /// Gives a new node a result that is `tile` in another layout.
    fn add_result(&mut self, node: Node, tile: Value, layout: TileLayout) -> Value {
        let converted = self.graph.add_result(node, self.graph.values[tile].ty.clone());
        self.graph.values[converted].name = self.graph.values[tile].name;
        (self.layouts.tiles[converted], self.depths[converted]) = (Some(layout), self.depth);
        converted
    }

    /// If a node does not produce that result in the assigned layout, returns a conversion to put after it.
    /// The conversion takes over the original result, so no use has to change.
    fn convert_result(&mut self, node: Node, index: usize) -> Option<Node> {
        let data = &self.graph.nodes[node];
        let is_control = !data.regions.is_empty() && data.operation.apply().is_none();
        let result =
            Some(data.results[index]).filter(|&it| !is_control && tile_of(self.graph, it).is_some())?;
        let (produced, origin) = (self.layouts.produced(self.graph, node), data.origin);
        if *produced == self.layouts[result] {
            return None;
        }
        let produced = produced.into_owned();
        let own = self.graph.add_value(
            self.graph.values[result].ty.clone(),
            Definition::Result(node),
            origin.location,
        );
        self.graph.nodes[node].results[index] = own;
        self.layouts.tiles[own] = Some(produced);
        let exchange = self.graph.add_node(Operation::Tile(TileOp::Exchange.into()), &[own], origin);
        self.graph.nodes[exchange].results.push(result);
        self.graph.values[result].definition = Definition::Result(exchange);
        Some(exchange)
    }
}
