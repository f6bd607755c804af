//! Strip-mining: does a run of loads, element-wise operations and stores on large tiles one piece at a time.
//!
//! Problem: a load or store in global memory has branches for the matrix's edges, and `sink` moves nothing across a
//! branch. So `c.store(acc * 2.0 + r.load())` would hold all of `r` beside all of `acc`, and the whole sum in VGPRs.
//!
//! Method: find each *run* of such operations on tiles of one size and with the same owners. If it needs a large part
//! of the VGPRs, cut the tiles into pieces that keep those owners, and repeat the run for each piece.
//!
//! ```text
//! before                    after
//! x = load(r, row)          x0 = load(r, row)         x1 = load(r, row + 64)
//! y = acc + x               y0 = acc[0..64] + x0      y1 = acc[64..128] + x1
//! store(c, row, y)          store(c, row, y0)         store(c, row + 64, y1)
//! ```
//!
//! A tile that is used after its run is put together again from its pieces, which moves nothing.
//!
//! Takes the graph after its barriers are placed, and changes it and its layouts in place. Pieces need no barriers
//! between them, since every element stays with its wave.

use super::Context;
use super::assign_layouts::{Layouts, size_of, tile_of};
use super::layout::{Point, binary_part};
use crate::analysis::alias;
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

/// A tile of fewer registers than this is never cut.
const LARGE: u32 = 32;
/// A piece has a multiple of this many columns, so that it cuts no vector.
const COLUMN_UNIT: u32 = 32;

pub fn strip_mine(graph: &mut Graph, layouts: &mut Layouts, context: Context) {
    let vgprs = context.register_limit(&graph.declarations).min(context.target.caps().vgprs);
    let mut miner = StripMiner { graph, layouts, vgprs, uses: None, placed: Vec::new(), run: Vec::new() };
    miner.region(miner.graph.body());
}

struct StripMiner<'a> {
    graph: &'a mut Graph,
    layouts: &'a mut Layouts,
    /// How many VGPRs the kernel may have.
    vgprs: u32,
    /// How often each value is used. It is counted when the first run is cut.
    uses: Option<SecondaryMap<Value, usize>>,
    /// The current region's new nodes, and the run that will follow them.
    placed: Vec<Node>,
    run: Vec<Node>,
}

/// A run is ended at this length, which keeps the time linear.
const LONGEST_RUN: usize = 256;

impl StripMiner<'_> {
    fn region(&mut self, region: Region) {
        let nodes = self.graph.regions[region].nodes.clone();
        for &node in &nodes {
            self.graph.nodes[node].regions.clone().into_iter().for_each(|inner| self.region(inner));
        }
        for node in nodes {
            let is_member = self.large_tile(node).is_some();
            if !self.run.is_empty() && !if is_member { self.can_join(node) } else { self.can_precede(node) } {
                self.finish_run();
            }
            if is_member { &mut self.run } else { &mut self.placed }.push(node);
        }
        self.finish_run();
        self.graph.regions[region].nodes = std::mem::take(&mut self.placed);
    }

    /// The tile that a node loads, computes or stores, if the node can be in a run. Masks and narrow tiles count as
    /// large by their number of elements, so that they do not end the run of a wider tile.
    fn large_tile(&self, node: Node) -> Option<Value> {
        let data = &self.graph.nodes[node];
        let tile = match data.operation.tile() {
            Some(TileOp::Store(_)) => data.operands[2],
            Some(TileOp::Load(MatrixAccess { tested: None, .. }) | TileOp::Index(_)) => data.results[0],
            None if matches!(data.operation, Operation::Assign(_)) => data.results[0],
            Some(TileOp::Apply(Apply::Map { copies: Copies::Each, .. })) => *data.results.first()?,
            _ => return None,
        };
        tile_of(self.graph, tile).filter(|_| self.layouts[tile].len() as u32 >= LARGE).map(|_| tile)
    }

    fn effect(&self, node: Node) -> Effect {
        self.graph.declarations.effect(&self.graph.nodes[node].operation)
    }

    /// Whether a node can be done piece by piece along with the run. Two accesses that conflict must be to the same
    /// place, so that each piece depends only on itself.
    fn can_join(&self, node: Node) -> bool {
        let (data, first) = (&self.graph.nodes[node], &self.graph.nodes[self.run[0]]);
        let [own, theirs] =
            [node, self.run[0]].map(|it| &self.layouts[self.large_tile(it).expect("it is a member")]);
        let place = |node: Node| {
            let data = &self.graph.nodes[node];
            let view = data.operation.tile()?.matrix_operands().1;
            tile_of(self.graph, data.operands[0])
                .is_none()
                .then(|| (&data.operands[..2], &data.operands[view..]))
        };
        let is_independent = |&other: &Node| {
            !alias::conflicts(self.effect(node), self.effect(other))
                || place(node).is_some() && place(node) == place(other)
        };
        self.run.len() < LONGEST_RUN
            && own.size == theirs.size
            && own.has_same_owners(theirs)
            && data.origin.priority == first.origin.priority
            && (self.effect(node) == Effect::None || self.run.iter().all(is_independent))
    }

    /// Whether a node that follows the run can go before it instead, and takes few registers there.
    fn can_precede(&self, node: Node) -> bool {
        let data = &self.graph.nodes[node];
        let is_from_run = |&value: &Value| matches!(self.graph.values[value].definition, Definition::Result(it) if self.run.contains(&it));
        let is_large =
            |&value: &Value| self.layouts.tiles[value].as_ref().is_some_and(|it| it.len() as u32 >= LARGE);
        let is_line =
            |&value: &Value| tile_of(self.graph, value).is_some_and(|tile| tile.size().contains(&1));
        let is_free = data.operation.tile() == Some(&TileOp::Broadcast);
        data.regions.is_empty()
            && self.effect(node) == Effect::None
            && !data.operands.iter().any(is_from_run)
            && (is_free || data.results.iter().all(|result| !is_large(result) || is_line(result)))
    }

    fn finish_run(&mut self) {
        let run = std::mem::take(&mut self.run);
        let Some(piece) = self.piece_size(&run) else { return self.placed.extend(run) };
        let escaping = self.escaping(&run);
        let size = size_of(self.graph, self.large_tile(run[0]).expect("it is a member"));
        let origin = self.graph.nodes[run[0]].origin;
        let mut wholes: Vec<Value> = escaping.iter().map(|&tile| self.blank(tile, origin)).collect();
        let [rows, columns] = Dim::BOTH.map(|dim| (0..size[dim]).step_by(piece[dim] as usize));
        for at in rows.flat_map(|row| columns.clone().map(move |column| Point([row, column]))) {
            let mut piece = Piece {
                at,
                size: Point::from_fn(|dim| piece[dim].min(size[dim] - at[dim])),
                of: FxHashMap::default(),
            };
            run.iter().for_each(|&node| self.repeat(node, &mut piece));
            for (whole, tile) in wholes.iter_mut().zip(&escaping) {
                let [row, column] = at.0.map(|start| self.number(start));
                let operation = Operation::Tile(TileOp::WithSubtile(Counting::Elements).into());
                *whole = self.add(operation, &[*whole, row, column, piece.of[tile]], *tile, size, origin);
            }
        }
        // The last node of each chain takes over the original result, so that no use has to change.
        for (whole, tile) in wholes.into_iter().zip(escaping) {
            let definition @ Definition::Result(node) = self.graph.values[whole].definition else {
                unreachable!("it is new")
            };
            (self.graph.nodes[node].results[0], self.graph.values[tile].definition) = (tile, definition);
        }
    }

    /// The size of the pieces, if the run should be cut. They need about a quarter of the VGPRs.
    fn piece_size(&self, run: &[Node]) -> Option<Point> {
        let (mut loaded, mut largest, mut accesses, mut computes) = (0, 0, false, false);
        for &node in run {
            let tile = self.large_tile(node)?;
            let registers = self.layouts[tile].registers(self.graph.scalar(tile));
            match self.graph.nodes[node].operation.tile() {
                Some(TileOp::Load(_)) => (loaded, accesses) = (loaded + registers, true),
                Some(TileOp::Store(access)) => {
                    (accesses, computes) = (true, computes || access.atomic.is_some())
                }
                _ => computes = true,
            }
            largest = largest.max(registers);
        }
        if !accesses || !computes || largest < LARGE || loaded + largest <= self.vgprs / 2 {
            return None;
        }
        let layout = &self.layouts[self.large_tile(run[0])?];
        let mut wanted = (4 * (loaded + largest)).div_ceil(self.vgprs).min(2 * largest / LARGE);
        let piece = Point::from_fn(|dim| {
            let (side, period) = (layout.size[dim], layout.period(dim));
            let unit =
                period * if dim == Dim::Column { COLUMN_UNIT.div_ceil(binary_part(period)) } else { 1 };
            let piece = side.div_ceil(unit).div_ceil(wanted) * unit;
            wanted = wanted.div_ceil(side.div_ceil(piece));
            piece.min(side)
        });
        (piece != layout.size).then_some(piece)
    }

    /// The results of the run that something outside it uses.
    fn escaping(&mut self, run: &[Node]) -> Vec<Value> {
        let graph = &*self.graph;
        let uses = self.uses.get_or_insert_with(|| {
            let mut uses = SecondaryMap::new();
            graph.walk(graph.body(), &mut |_, data| {
                let exits = data.regions.iter().flat_map(|&region| &graph.regions[region].exit.values);
                data.operands.iter().chain(exits).for_each(|&value| uses[value] += 1);
            });
            uses
        });
        let nodes = run.iter().map(|&node| &graph.nodes[node]);
        let inside =
            |tile: Value| nodes.clone().flat_map(|data| &data.operands).filter(|&&it| it == tile).count();
        nodes
            .clone()
            .flat_map(|data| data.results.iter().copied())
            .filter(|&tile| uses[tile] > inside(tile))
            .collect()
    }

    /// Does one node of the run for one piece.
    fn repeat(&mut self, node: Node, piece: &mut Piece) {
        let NodeData { operation, mut operands, results, regions, origin } = self.graph.nodes[node].clone();
        for (i, operand) in operands.iter_mut().enumerate() {
            if tile_of(self.graph, *operand).is_some() {
                *operand = self.piece_of(*operand, piece, origin);
            } else if i < 2 && operation.tile().is_some() {
                let distance = self.number(piece.at.0[i]);
                let sum =
                    self.graph.add_node(Operation::Assign(Operator::Add), &[*operand, distance], origin);
                self.placed.push(sum);
                *operand = self.graph.add_result(sum, Scalar::U32.into());
            }
        }
        if let Some(&function) = regions.first() {
            let copy = self.graph.add_node(operation, &operands, origin);
            self.graph.copy_function(function, copy);
            self.placed.push(copy);
            for result in results {
                piece.of.insert(result, self.add_result(copy, result, piece.size));
            }
            return;
        }
        let Some(&result) = results.first() else {
            return self.placed.push(self.graph.add_node(operation, &operands, origin));
        };
        let index = if let Some(&TileOp::Index(dim)) = operation.tile() { Some(dim) } else { None };
        let mut own = self.add(operation, &operands, result, piece.size, origin);
        if let Some(dim) = index {
            let distance = self.number(piece.at[dim]);
            own = self.add(Operation::Assign(Operator::Add), &[own, distance], result, piece.size, origin);
        }
        piece.of.insert(result, own);
    }

    /// The piece of a tile, or of the single column of rows that a gather or scatter takes.
    fn piece_of(&mut self, tile: Value, piece: &mut Piece, origin: Origin) -> Value {
        if let Some(&own) = piece.of.get(&tile) {
            return own;
        }
        let side = size_of(self.graph, tile);
        let [row, column] = Dim::BOTH.map(|dim| self.number(piece.at[dim] % side[dim]));
        let (subtile, size) =
            (TileOp::Subtile(Counting::Elements), Point::from_fn(|dim| piece.size[dim].min(side[dim])));
        let own = self.add(Operation::Tile(subtile.into()), &[tile, row, column], tile, size, origin);
        piece.of.insert(tile, own);
        own
    }

    /// A tile like this one, for its pieces to be put in.
    fn blank(&mut self, tile: Value, origin: Origin) -> Value {
        let zero =
            self.graph.add_value(self.graph.scalar(tile).into(), Definition::Constant(0), origin.location);
        self.add(Operation::Tile(TileOp::Broadcast.into()), &[zero], tile, size_of(self.graph, tile), origin)
    }

    fn number(&mut self, number: u32) -> Value {
        self.graph.add_value(Scalar::U32.into(), Definition::Constant(number.into()), Location::default())
    }

    /// Places a node whose result is like the tile `like`, but for its size.
    fn add(
        &mut self,
        operation: Operation,
        operands: &[Value],
        like: Value,
        size: Point,
        origin: Origin,
    ) -> Value {
        let node = self.graph.add_node(operation, operands, origin);
        self.placed.push(node);
        self.add_result(node, like, size)
    }

    fn add_result(&mut self, node: Node, like: Value, size: Point) -> Value {
        let spread = tile_of(self.graph, like).expect("a tile").spread;
        let result = self
            .graph
            .add_result(node, Type::tile(self.graph.scalar(like), size.0.map(Static::Number), spread));
        self.graph.values[result].name = self.graph.values[like].name;
        self.layouts.tiles[result] = Some(self.layouts[like].resized(size));
        result
    }
}

/// One piece of all the tiles of a run.
struct Piece {
    at: Point,
    size: Point,
    /// That piece of each tile, once it has been made.
    of: FxHashMap<Value, Value>,
}
