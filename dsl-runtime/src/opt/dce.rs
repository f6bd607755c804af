//! Dead code elimination (DCE): removes the nodes, results and loop-carried values that nothing observable depends
//! on.
//!
//! Counting uses would miss a value that only feeds itself round a loop. So the method is mark and sweep, as in
//! aggressive DCE: nodes with side effects are live, and liveness spreads through a worklist to their operands and
//! to the control flow that encloses them. Each carried value is judged separately.
//!
//! ```text
//! for i in 0..n carrying (sum, count) {        for i in 0..n carrying (sum) {
//!     yield (sum + x[i], count + 1)      =>        yield (sum + x[i])
//! }                                            }
//! store sum                                    store sum
//! ```
//!
//! Works in place on any graph without priority nodes. Values keep their numbers, so ranges stay valid.

use crate::inline_vec::InlineVec;
use crate::ir::*;
use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

/// A `DoWhile` stays even if its results are unused, since it may never end, unless it is among the `finite` loops.
pub fn eliminate_dead_code(graph: &mut Graph, finite: &EntitySet<Node>) {
    let mut parents = SecondaryMap::with_default(graph.root);
    parents.resize(graph.nodes.len());
    let mut marker = Marker {
        graph,
        finite,
        parents,
        owners: SecondaryMap::with_default(graph.root),
        exits: SecondaryMap::new(),
        nodes: vec![false; graph.nodes.len()],
        values: vec![false; graph.values.len()],
        pending: Vec::new(),
    };
    marker.mark_node(graph.root);
    marker.mark_roots(graph.root);
    marker.propagate();
    let Marker { nodes, values, .. } = marker;
    sweep(graph, graph.root, &nodes, &values);
}

enum NodeOrValue {
    Node(Node),
    Value(Value),
}

struct Marker<'a> {
    graph: &'a Graph,
    finite: &'a EntitySet<Node>,
    /// The node whose region contains each node.
    parents: SecondaryMap<Node, Node>,
    /// The node that each region belongs to.
    owners: SecondaryMap<Region, Node>,
    /// The regions whose exits give a node its results.
    exits: SecondaryMap<Node, InlineVec<Region>>,
    /// Whether each node, and each value, is live.
    nodes: Vec<bool>,
    values: Vec<bool>,
    /// The worklist: what is live, but has not yet had its own dependencies marked.
    pending: Vec<NodeOrValue>,
}

impl Marker<'_> {
    /// Records the tree's shape, and marks the roots: nodes with side effects, and loops that may never end.
    fn mark_roots(&mut self, node: Node) {
        let graph = self.graph;
        let data = &graph.nodes[node];
        if let Operation::Assign(_) = data.operation {
            return;
        }
        let may_never_end =
            matches!(data.operation, Operation::DoWhile { .. }) && !self.finite.contains(node);
        if may_never_end
            || data.operation.tile() == Some(&TileOp::ShowLayout)
            || !matches!(graph.declarations.effect(&data.operation), Effect::None | Effect::Read(_))
        {
            self.mark_node(node);
        }
        for &region in &data.regions {
            self.owners[region] = node;
            match graph.regions[region].exit.kind {
                ExitKind::Yield => self.exits[node].push(region),
                ExitKind::Break(target) => self.exits[target].push(region),
                ExitKind::Unreachable => {}
            }
            for &inner in &graph.regions[region].nodes {
                self.parents[inner] = node;
                self.mark_roots(inner);
            }
        }
    }

    fn propagate(&mut self) {
        while let Some(item) = self.pending.pop() {
            match item {
                NodeOrValue::Node(node) => self.need_node(node),
                NodeOrValue::Value(value) => self.need_value(value),
            }
        }
    }

    fn mark_node(&mut self, node: Node) {
        if !std::mem::replace(&mut self.nodes[node.index()], true) {
            self.pending.push(NodeOrValue::Node(node));
        }
    }

    fn mark_value(&mut self, value: Value) {
        if !std::mem::replace(&mut self.values[value.index()], true) {
            self.pending.push(NodeOrValue::Value(value));
        }
    }

    /// Marks what a live node needs in order to run: its parent, its operands other than carried values, and the
    /// branches that lead to its exits.
    fn need_node(&mut self, node: Node) {
        let data = &self.graph.nodes[node];
        let carried = if data.operation.is_loop() { data.results.len() } else { 0 };
        let own = &data.operands[..data.operands.len() - carried];
        for &operand in own {
            self.mark_value(operand);
        }
        self.mark_node(self.parents[node]);
        if data.regions.is_empty() {
            return;
        }
        // A function on tiles is kept whole. What it need not compute goes once it has been lowered.
        if data.operation.apply().is_some() {
            let yielded = &self.graph.regions[data.regions[0]].exit.values;
            data.results.iter().chain(yielded).for_each(|&value| self.mark_value(value));
        }
        for region in self.exits[node].clone() {
            self.mark_node(self.owners[region]);
            let exit = &self.graph.regions[region].exit;
            if exit.kind == ExitKind::Yield && matches!(data.operation, Operation::DoWhile { .. }) {
                self.mark_value(exit.values[0]);
            }
        }
    }

    /// Marks the node that defines a live value, and all that flows into the value. A node's results, its carried
    /// values and its exits' values correspond when they are counted from the end of their lists.
    fn need_value(&mut self, value: Value) {
        let graph = self.graph;
        let (node, list) = match graph.values[value].definition {
            Definition::Result(node) => (node, &graph.nodes[node].results),
            Definition::Parameter(region) => (self.owners[region], &graph.regions[region].parameters),
            _ => return,
        };
        self.mark_node(node);
        let data = &graph.nodes[node];
        if data.regions.is_empty() || data.operation.apply().is_some() {
            return;
        }
        let from_end =
            list.iter().rev().position(|&other| other == value).expect("a value is in its own list");
        if from_end >= data.results.len() {
            return;
        }
        let pick = |values: &[Value]| values[values.len() - 1 - from_end];
        for i in 0..self.exits[node].len() {
            self.mark_value(pick(&graph.regions[self.exits[node][i]].exit.values));
        }
        if data.operation.is_loop() {
            let parameters = &graph.regions[data.regions[0]].parameters;
            for values in [&data.operands, &data.results, parameters] {
                self.mark_value(pick(values));
            }
        }
    }
}

fn sweep(graph: &mut Graph, node: Node, nodes: &[bool], values: &[bool]) {
    if graph.nodes[node].regions.is_empty() {
        return;
    }
    // `list` ends with one item for each of `results`. This drops the items for dead results.
    let drop_dead = |list: &mut Values, results: &[Value]| {
        let mut live = std::iter::repeat_n(true, list.len() - results.len())
            .chain(results.iter().map(|result| values[result.index()]));
        list.retain(|_| live.next() == Some(true));
    };
    let regions = graph.nodes[node].regions.clone();
    for &region in &regions {
        graph.regions[region].nodes.retain(|inner| nodes[inner.index()]);
        for i in 0..graph.regions[region].nodes.len() {
            sweep(graph, graph.regions[region].nodes[i], nodes, values);
        }
        let exit = &mut graph.regions[region].exit;
        match exit.kind {
            ExitKind::Yield if graph.nodes[node].operation.apply().is_some() => {}
            ExitKind::Yield => drop_dead(&mut exit.values, &graph.nodes[node].results),
            ExitKind::Break(target) => drop_dead(&mut exit.values, &graph.nodes[target].results),
            ExitKind::Unreachable => {}
        }
    }
    let data = &mut graph.nodes[node];
    if data.operation.is_loop() {
        drop_dead(&mut data.operands, &data.results);
        drop_dead(&mut graph.regions[regions[0]].parameters, &data.results);
    }
    data.results.retain(|result| values[result.index()]);
}
