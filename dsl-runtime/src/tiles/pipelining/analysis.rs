//! Finds what a loop can fetch ahead of time, and which of its tiles move by a constant.
//!
//! One forward walk over the body classifies its values. A value is *early* if it depends only on the
//! counter, on loop invariants and on read-only memory, so that it can be computed for any iteration at any
//! time. Any other value is *late*. The same walk is an induction variable analysis: a value's *motion* is
//! the constant that it grows by in each iteration, if there is one.
//!
//! ```text
//! for k in (0..n).step_by(32) {    k: early, motion 32
//!     x = a.load(row, 2 * k)       early; moves by (0, 64); staged, since a fill stores it
//!     s.store(x)                   a fill
//!     acc = acc + s.load()         late
//! }
//! ```
//!
//! Takes a loop of the graph that is being rewritten, and gives a [`LoopAnalysis`] or the reason why the loop
//! cannot be pipelined. It assumes that nodes are numbered in program order, as they are in a rebuilt graph.

use crate::analysis::uniformity::Uniformity;
use crate::ir::Operator::*;
use crate::ir::*;
use crate::opt::rewrite::Rewriter;
use crate::tiles::layout::Point;
use crate::tiles::lds_tile;
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

/// What can be moved in one loop. Every node listed is directly in the loop's body, and each list is in
/// program order.
pub struct LoopAnalysis {
    pub stages: u32,
    pub counter: Value,

    pub fills: Vec<Fill>,
    /// The loads whose results the fills store.
    pub staged: Vec<Node>,
    /// Every load that can be fetched ahead, for the body's own use. If only a fill uses one, DCE removes
    /// this copy of it.
    pub loads: Vec<Node>,
    /// The nodes that the pipelined body leaves out: the fills, and the waits for them.
    pub omitted: Vec<Node>,
    /// For each fill, load and steady access, the nodes of the body that compute its operands.
    pub needs: FxHashMap<Node, Vec<Node>>,
    /// The *steady* accesses: loads and copies whose origin moves by a constant in each iteration, with that
    /// constant.
    pub steady: Vec<(Node, Point)>,
    /// Whether code outside the loop may read a tile as the loop's fills left it.
    pub is_read_later: bool,
}

/// The one store or copy that writes the whole of an LDS tile in each iteration.
pub struct Fill {
    pub node: Node,
    pub lds: Lds,
    /// Whether it uses LDS DMA rather than registers.
    pub is_direct: bool,
}

struct LoopAnalyser<'a> {
    r: &'a Rewriter<'a>,
    graph: &'a Graph,
    declarations: &'a Declarations,
    body: &'a RegionData,
    /// The values that the body defines.
    inner: EntitySet<Value>,
    /// Those of them that are late.
    late: EntitySet<Value>,
    /// The motion of each value that has one, modulo 2³².
    motions: FxHashMap<Value, u32>,
    /// The first node of the body that may leave the loop.
    first_exit: Option<Node>,
}

impl LoopAnalysis {
    /// Whether anything is fetched ahead.
    pub fn fetches(&self) -> bool {
        !self.fills.is_empty() || !self.loads.is_empty()
    }

    /// Analyses the loop `node`. `stages` is `None` for a loop without `#[pipeline]`: nothing is then fetched
    /// ahead, and it is an error if there are no edge tests to hoist either.
    pub fn of(
        r: &Rewriter,
        [lanes, waves]: &[Uniformity; 2],
        node: Node,
        stages: Option<u32>,
    ) -> Result<LoopAnalysis, String> {
        let (graph, data) = (r.old, &r.old.nodes[node]);
        if !matches!(data.operation, Operation::ForLoop { .. })
            || graph.scalar(data.operands[0]) != Scalar::U32
        {
            return Err("`#[pipeline]` needs a `for` loop whose counter is a `u32`".into());
        }
        if !data.operands[..3].iter().all(|&bound| lanes.is_uniform(bound)) {
            return Err("`#[pipeline]` needs a loop whose bounds are the same in all lanes of a wave".into());
        }
        let body = &graph.regions[data.regions[0]];
        let (inner, late, motions) = Default::default();
        let mut analyser = LoopAnalyser {
            r,
            graph,
            declarations: &r.builder.graph.declarations,
            body,
            inner,
            late,
            motions,
            first_exit: None,
        };
        analyser.classify(data);
        let (fills, is_read_later) = stages.map(|_| analyser.fills(data.regions[0])).unwrap_or_default();
        let is_load = |node: &Node| {
            let data = &graph.nodes[*node];
            (matches!(data.operation, Operation::Load(_))
                || matches!(data.operation.tile(), Some(TileOp::Load(_))))
                && !analyser.late.contains(data.results[0])
        };
        let loads: Vec<Node> =
            body.nodes.iter().copied().filter(|node| stages.is_some() && is_load(node)).collect();
        // Edge tests decide how many iterations the main loop takes. If waves disagreed on that, they would
        // not meet at the same barriers, and a carried scalar would no longer be known to be uniform. Where
        // that matters, only accesses whose operands all waves share are tested.
        let carries_scalar = data
            .results
            .iter()
            .any(|&result| graph.values[result].ty.as_tile().is_none() && waves.is_uniform(result));
        let needs_group = analyser.needs_group(data.regions[0]) || carries_scalar || analyser.can_leave(node);
        let is_shared = |node: &Node| {
            !needs_group || graph.nodes[*node].operands.iter().all(|&operand| waves.is_uniform(operand))
        };
        let steady: Vec<_> = body
            .nodes
            .iter()
            .copied()
            .filter(is_shared)
            .filter_map(|node| Some((node, analyser.motion(node)?)))
            .collect();
        if fills.is_empty() && loads.is_empty() && (stages.is_some() || steady.is_empty()) {
            return Err("`#[pipeline]` finds nothing to fetch ahead: the loop must load from a `&Matrix` or a `&[T]`, outside \
                        any `if`, at places that depend on its counter but on nothing that it changes".into());
        }
        let early = loads
            .iter()
            .copied()
            .chain(fills.iter().map(|fill| fill.node))
            .chain(steady.iter().map(|access| access.0));
        let needs: FxHashMap<Node, Vec<Node>> = early.map(|node| (node, analyser.needs(node))).collect();
        let is_staged =
            |load: &Node| fills.iter().any(|fill| !fill.is_direct && needs[&fill.node].contains(load));
        let is_omitted = |node: &Node| {
            let waits_for = |lds| graph.nodes[*node].operation.tile() == Some(&TileOp::Wait(lds));
            fills.iter().any(|fill| fill.node == *node || waits_for(fill.lds))
        };

        Ok(LoopAnalysis {
            stages: stages.unwrap_or(1),
            counter: body.parameters[0],

            staged: loads.iter().copied().filter(is_staged).collect(),
            omitted: body.nodes.iter().copied().filter(is_omitted).collect(),
            steady,
            fills,
            loads,
            needs,
            is_read_later,
        })
    }
}

impl LoopAnalyser<'_> {
    /// The value's constant, in the old graph or, for a loop invariant, in the graph being built.
    fn constant(&self, value: Value) -> Option<u32> {
        let known = self.graph.constant(value).or_else(|| {
            self.r
                .builder
                .graph
                .constant(*self.r.parts(value).first().filter(|_| !self.inner.contains(value))?)
        });
        known.map(|bits| bits as u32)
    }

    fn motion_of(&self, value: Value) -> Option<u32> {
        if self.inner.contains(value) { self.motions.get(&value).copied() } else { Some(0) }
    }

    /// Finds the late values and the motions in the body of the loop `data`.
    fn classify(&mut self, data: &NodeData) {
        let (graph, counter) = (self.graph, self.body.parameters[0]);
        self.inner.extend(self.body.parameters.iter().copied());
        self.late.extend(self.body.parameters[1..].iter().copied());
        self.motions.extend(self.constant(data.operands[2]).map(|step| (counter, step)));
        for (node, data) in self.body.nodes.iter().map(|&node| (node, &graph.nodes[node])) {
            let is_early = self.is_pure(data)
                && !data.operands.iter().any(|&operand| self.late.contains(operand))
                && !self.is_guarded(node);
            if self.first_exit.is_none() && self.can_leave(node) {
                self.first_exit = Some(node);
            }
            let motion = self.motion_of_result(data, counter).filter(|_| is_early);
            for &result in &data.results {
                self.inner.insert(result);
                self.late.extend((!is_early).then_some(result));
                self.motions.extend(motion.map(|motion| (result, motion)));
            }
        }
    }

    /// Whether a `break` inside a node jumps beyond the node's end.
    fn can_leave(&self, node: Node) -> bool {
        let graph = self.graph;
        let leaves = |data: &NodeData| {
            data.regions.iter().any(
                |&region| matches!(graph.regions[region].exit.kind, ExitKind::Break(target) if target < node),
            )
        };
        let mut can_leave = leaves(&graph.nodes[node]);
        graph.nodes[node]
            .regions
            .iter()
            .for_each(|&region| graph.walk(region, &mut |_, inner| can_leave |= leaves(inner)));
        can_leave
    }

    /// Whether a node accesses a view after a possible `break`. That `break` may be what keeps the view
    /// valid, so the access cannot run early. A whole matrix argument is always valid.
    fn is_guarded(&self, node: Node) -> bool {
        let data = &self.graph.nodes[node];
        let is_input = |&value: &Value| matches!(self.graph.values[value].definition, Definition::Input(_));
        let is_whole = |operation: &TileOp| {
            operation.matrices().iter().all(|access| {
                access.matrix.argument().is_some()
                    && data.operands[operation.matrix_operands().1..].iter().all(is_input)
            })
        };
        self.first_exit.is_some_and(|exit| exit < node) && !data.operation.tile().is_none_or(is_whole)
    }

    /// Whether a node may safely run at another time, or twice.
    fn is_pure(&self, data: &NodeData) -> bool {
        let mut is_pure = data.regions.is_empty();
        is_pure &= self.declarations.effect(&data.operation) == Effect::None;
        is_pure && !data.operation.sees_lanes()
    }

    /// The motion of a node's result, from those of its operands.
    fn motion_of_result(&self, data: &NodeData, counter: Value) -> Option<u32> {
        let motions: Option<Vec<u32>> =
            data.operands.iter().map(|&operand| self.motion_of(operand)).collect();
        let motions = motions?;
        if motions.iter().all(|&motion| motion == 0) {
            return Some(0);
        }
        let (Operation::Assign(operator), &[x, y], &[by_x, by_y]) =
            (&data.operation, &data.operands[..], &motions[..])
        else {
            return None;
        };
        // The counter never wraps, so dividing it by a divisor of its step gives a constant motion too.
        let divided = |by: u32| (x == counter && by > 0 && by_x.is_multiple_of(by)).then(|| by_x / by);
        match operator {
            _ if self.graph.values[data.results[0]].ty != Scalar::U32.into() => None,
            Add => Some(by_x.wrapping_add(by_y)),
            Sub => Some(by_x.wrapping_sub(by_y)),
            Mul => Some(by_x.wrapping_mul(self.constant(y)?)),
            Shl => Some(by_x.wrapping_shl(self.constant(y)?)),
            Div => divided(self.constant(y)?),
            Shr => divided(1u32.wrapping_shl(self.constant(y)?)),
            _ => None,
        }
    }

    /// How far the origin of a load or copy moves in each iteration, if that is a constant, is not backwards,
    /// and the matrix stays the same.
    fn motion(&self, node: Node) -> Option<Point> {
        let data = &self.graph.nodes[node];
        let (row, view) = data
            .operation
            .tile()
            .filter(|operation| matches!(operation, TileOp::Load(_) | TileOp::Copy(_)))?
            .matrix_operands();
        let is_one_matrix = data.operands[view..].iter().all(|&operand| self.motion_of(operand) == Some(0));
        Some(Point([self.motion_of(data.operands[row])?, self.motion_of(data.operands[row + 1])?]))
            .filter(|motion| is_one_matrix && motion.0.iter().all(|&by| by as i32 >= 0))
    }

    /// Whether the compiler may have to place a barrier in the body.
    fn needs_group(&self, body: Region) -> bool {
        let mut needs = false;
        self.graph.walk(body, &mut |_, data| {
            let tiles = data
                .operands
                .iter()
                .chain(&data.results)
                .filter_map(|&value| self.graph.values[value].ty.as_tile());
            needs |= tiles.into_iter().any(|tile| tile.spread == Spread::Group)
                || match data.operation.tile() {
                    Some(TileOp::Copy(copy)) if copy.to.spread == Spread::Group => true,
                    operation => operation
                        .and_then(TileOp::lds)
                        .is_some_and(|lds| self.declarations.lds[lds].synchronised),
                };
        });
        needs
    }

    /// The nodes of the body that a node's early operands depend on, in program order.
    fn needs(&self, node: Node) -> Vec<Node> {
        let (mut needed, mut pending) = (EntitySet::<Node>::new(), self.graph.nodes[node].operands.to_vec());
        // A late operand, such as the slot of a ring, is not needed for testing the edges.
        pending.retain(|&operand| !self.late.contains(operand));
        while let Some(value) = pending.pop() {
            if let Definition::Result(producer) = self.graph.values[value].definition
                && self.inner.contains(value)
                && needed.insert(producer)
            {
                pending.extend(&self.graph.nodes[producer].operands);
            }
        }
        needed.iter().collect()
    }

    /// The LDS tile that a node writes the whole of, if any.
    fn filled(&self, data: &NodeData) -> Option<Lds> {
        let (TileOp::StoreLds(view) | TileOp::Copy(TileCopy { to: view, .. })) = data.operation.tile()?
        else {
            return None;
        };
        let is_whole = view.spread == Spread::Group
            && view.shape == lds_tile(self.declarations, view.lds).0.shape
            && data.operands[..3].iter().all(|&index| self.graph.constant(index) == Some(0));
        is_whole.then_some(view.lds)
    }

    /// Adds to `read` the LDS tiles that a region may read as the loop left them: those that it reads without
    /// having just filled them itself. `inside` holds the loop's own nodes.
    fn find_readers(&self, region: Region, inside: &EntitySet<Node>, read: &mut EntitySet<Lds>) {
        let mut fresh = Vec::new();
        for &node in self.graph.regions[region].nodes.iter().filter(|&&node| !inside.contains(node)) {
            let data = &self.graph.nodes[node];
            if let Some(TileOp::LoadLds(view) | TileOp::LoadLdsElement(view)) = data.operation.tile()
                && !fresh.contains(&view.lds)
            {
                read.insert(view.lds);
            }
            fresh.extend(self.filled(data).filter(|lds| !fresh.contains(lds)));
            // A node with regions may contain the loop, which would overwrite what was filled.
            for &inner in &data.regions {
                fresh.clear();
                self.find_readers(inner, inside, read);
            }
        }
    }

    /// Finds the fills, and whether code outside the loop reads any of their tiles. A fill must be the body's
    /// first access to an `lds_tile` and its only write, with early operands. If the loop can be left by a
    /// `break`, nothing outside may read the tile, because its data could be in any slot.
    fn fills(&self, body: Region) -> (Vec<Fill>, bool) {
        let graph = self.graph;
        let mut accesses = FxHashMap::<Lds, Vec<(Node, &TileOp)>>::default();
        let (mut nodes, mut leaves) = (EntitySet::<Node>::new(), self.body.exit.kind != ExitKind::Yield);
        graph.walk(body, &mut |node, data| {
            nodes.insert(node);
let breaks_out = |&region: &Region| {
matches!(graph.regions[region].exit.kind, ExitKind::Break(target) if !nodes.contains(target))
};
leaves |= data.regions.iter().any(breaks_out);
if let Some(operation) = data.operation.tile() && let Some(lds) = operation.lds() {
                accesses.entry(lds).or_default().push((node, operation));
            }
        });
        let mut read_outside = EntitySet::<Lds>::new();
        self.find_readers(graph.body(), &nodes, &mut read_outside);
        let fill = |&node: &Node| {
            let data = &graph.nodes[node];
            let operation = data.operation.tile()?;
            let (TileOp::StoreLds(view) | TileOp::Copy(TileCopy { to: view, .. })) = operation else {
                return None;
            };
            let (lds, [first, others @ ..]) = (view.lds, &accesses[&view.lds][..]) else { return None };
            let is_whole = self.filled(data).is_some();
            let is_only = first.0 == node
                && others.iter().all(|(_, other)| other.only_reads() || matches!(other, TileOp::Wait(_)));
            let is_early = !data.operands.iter().any(|&operand| self.late.contains(operand))
                && !self.is_guarded(node)
                && operation.matrices().iter().all(|access| !access.cache.is_scoped());
            let qualifies = self.declarations.lds[lds].synchronised
                && is_whole
                && is_only
                && is_early
                && !(leaves && read_outside.contains(lds));
            qualifies.then_some(Fill { node, lds, is_direct: matches!(operation, TileOp::Copy(_)) })
        };
        let fills: Vec<Fill> = self.body.nodes.iter().filter_map(fill).collect();
        let is_read_later = fills.iter().any(|fill| read_outside.contains(fill.lds));
        (fills, is_read_later)
    }
}
