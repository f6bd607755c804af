//! Builds the nodes that have regions (blocks, conditionals and loops), and simplifies control flow as each one ends.
//!
//! A node is made by [`open`](Builder::open), then [`enter`](Builder::enter) and [`leave`](Builder::leave) for each
//! region, then [`close`](Builder::close). Closing inlines a block that nothing breaks out of, turns a cheap conditional
//! into selects (if-conversion), and moves the other arm of a conditional out of it when one arm jumps away:
//!
//! ```text
//! if c { x + 1 } else { x }     =>   select(c, x + 1, x)
//! if c { break } else { f() }   =>   if c { break }; f()
//! ```
//!
//! Later passes may therefore assume that:
//!
//! - Every block has a break out of it.
//! - A conditional with results yields from both arms. If one arm jumps away, the other is empty.
//! - Nothing follows a node whose end cannot be reached.

use super::{Builder, OpenRegion};
use crate::analysis::ranges::{self, Range};
use crate::ir::*;

/// A conditional whose arms have at most this many operations in all, each of them cheap, becomes selects.
const SPECULATED_OPERATIONS: usize = 6;

/// A node whose regions are being built.
pub struct Open {
    pub node: Node,
    /// Values numbered below this one were defined before the node.
    first_value: Value,
}

impl Builder {
    /// Whether the current position can be reached.
    pub fn reachable(&self) -> bool {
        self.scopes.last().is_some_and(|current| current.reachable)
    }

    /// Starts a node with regions. It is not placed in the current region until [`Self::close`].
    pub fn open(&mut self, operation: Operation, operands: &[Value]) -> Open {
        let node = self.graph.add_node(operation, operands, self.origin);
        Open { node, first_value: self.graph.values.next_key() }
    }

    /// Starts the node's next region, and returns its parameters.
    pub fn enter(&mut self, open: &Open) -> Values {
        let region = self.graph.add_region(open.node);
        self.push_region(region);
        let data = &self.graph.nodes[open.node];
        let (operands, is_first) = (data.operands.clone(), data.regions.len() == 1);
        let mut parameter_like = operands.clone();
        let mut counter = None;
        match data.operation {
            Operation::Conditional(_) => {
                self.assume(operands[0], is_first);
                return Values::new();
            }
            Operation::ForLoop { inclusive, .. } => {
                let bounds = [0, 1, 2].map(|i| self.ranges[operands[i]]);
                counter = Some(ranges::of_counter(bounds, inclusive, self.scalar(operands[0])));
                parameter_like.drain(1..3);
                self.counter_ends.extend((!inclusive).then(|| (self.graph.values.next_key(), operands[1])));
            }
            Operation::SetCoordinate(_) => return Values::new(),
            _ => {}
        }
        let define = |like: Value| {
            let ty = self.graph.values[like].ty.clone();
            let range = counter.take().unwrap_or(Range::up_to(ty.scalar().mask()));
            let value = self.graph.add_parameter(region, ty, self.origin.location);
            self.ranges[value] = range;
            value
        };
        parameter_like.into_iter().map(define).collect()
    }

    /// As [`Self::enter`], for a function on tiles, whose parameters have those types.
    pub fn enter_function(&mut self, open: &Open, parameters: Vec<Type>) -> Values {
        let region = self.graph.add_region(open.node);
        self.push_region(region);
        let define = |ty: Type| {
            let range = Range::up_to(ty.scalar().mask());
            let value = self.graph.add_parameter(region, ty, self.origin.location);
            self.ranges[value] = range;
            value
        };
        parameters.into_iter().map(define).collect()
    }

    /// As [`Self::close`], for a node that applies a function on tiles. It is placed as it is.
    pub fn close_function(&mut self, Open { node, .. }: Open, results: Vec<Type>) -> Values {
        self.origin = self.graph.nodes[node].origin;
        self.place([node]);
        let define = |ty: Type| {
            let range =
                if let Type::Scalar(scalar) = ty { Range::up_to(scalar.mask()) } else { Range::default() };
            let value = self.graph.add_result(node, ty);
            self.ranges[value] = range;
            value
        };
        results.into_iter().map(define).collect()
    }

    /// Ends the current region by breaking out of an open node.
    pub fn jump(&mut self, target: Node, values: &[Value]) {
        self.breaks.entry(target).or_default().push(Values::from_slice(values));
        self.end(ExitKind::Break(target), values);
    }

    fn end(&mut self, kind: ExitKind, values: &[Value]) {
        let current = self.current();
        if std::mem::replace(&mut current.reachable, false) {
            let region = current.region;
            self.graph.regions[region].exit =
                Exit { kind, values: Values::from_slice(values), origin: self.origin };
        }
    }

    /// Finishes the current region, yielding the values if its end can be reached.
    pub fn leave(&mut self, values: &[Value]) {
        self.end(ExitKind::Yield, values);
        self.pop_region();
    }

    /// Builds more nodes at the end of a finished region, and leaves its exit as it is.
    pub fn appending_to<T>(&mut self, region: Region, build: impl FnOnce(&mut Self) -> T) -> T {
        self.push_region(region);
        let result = build(self);
        self.pop_region();
        result
    }

    fn pop_region(&mut self) {
        let current = self.scopes.pop().expect("a region is open");
        for &(value, range) in current.narrowed.iter().rev() {
            self.ranges[value] = range;
        }
    }

    /// Simplifies the node, puts what is left of it in the current region, and returns its results. If control
    /// never comes out of the node, the current region ends there.
    pub fn close(&mut self, Open { node, first_value }: Open) -> Values {
        let data = &self.graph.nodes[node];
        self.origin = data.origin;
        let (operation, operands, regions) =
            (data.operation.clone(), data.operands.clone(), data.regions.clone());
        let mut ways_out = self.breaks.remove(&node).unwrap_or_default();
        let exit = &mut self.graph.regions[regions[0]].exit;
        if operation == Operation::Block && exit.kind == ExitKind::Break(node) {
            exit.kind = ExitKind::Yield;
            ways_out.pop();
        }
        let yielded = |graph: &Graph, region: Region| {
            let exit = &graph.regions[region].exit;
            (exit.kind == ExitKind::Yield).then(|| exit.values.clone())
        };
        let first = yielded(&self.graph, regions[0]);
        match operation {
            Operation::Conditional(_) => match (first, yielded(&self.graph, regions[1])) {
                (Some(yes), Some(no)) if self.converts_ifs && self.can_speculate(&regions, &yes) => {
                    self.splice(regions[0]);
                    self.splice(regions[1]);
                    return yes
                        .iter()
                        .zip(&no)
                        .map(|(&yes, &no)| self.select(operands[0], yes, no))
                        .collect();
                }
                (Some(yes), Some(no)) => ways_out.extend([yes, no]),
                (None, None) => {}
                (yes, _) => {
                    self.place([node]);
                    self.assume(operands[0], yes.is_some());
                    return self.splice(regions[usize::from(yes.is_none())]);
                }
            },
            Operation::ForLoop { .. } => ways_out.extend(first.into_iter().chain([operands[3..].into()])),
            Operation::DoWhile { .. } => {
                let leaves = |values: &Values| self.graph.constant(values[0]) != Some(1);
                ways_out.extend(first.filter(leaves).map(|values| values[1..].into()));
            }
            // Unrolling checks its operand, and only then removes it.
            Operation::SetCoordinate(_) => ways_out.extend(first),
            _ if ways_out.is_empty() => return self.splice(regions[0]),
            _ => ways_out.extend(first),
        }
        self.place([node]);
        let Some(first) = ways_out.first() else {
            // A loop has one result for each carried value, even if it never ends.
            for &carried in operands.iter().filter(|_| operation.is_loop()) {
                self.graph.add_result(node, self.graph.values[carried].ty.clone());
            }
            self.end(ExitKind::Unreachable, &[]);
            return Values::new();
        };
        let define = |(i, &value): (usize, &Value)| {
            let result = self.graph.add_result(node, self.graph.values[value].ty.clone());
            self.ranges[result] =
                ways_out.iter().fold(self.ranges[value], |all, way| all.union(self.ranges[way[i]]));
            let is_outside = value < first_value
                || matches!(
                    self.graph.values[value].definition,
                    Definition::Constant(_) | Definition::Input(_)
                );
            if is_outside && ways_out.iter().all(|way| way[i] == value) { value } else { result }
        };
        first.iter().enumerate().map(define).collect()
    }

    /// Moves a finished region's nodes into the current one, and returns its exit's values. Any exit but a yield
    /// also ends the current region.
    fn splice(&mut self, region: Region) -> Values {
        let data = &mut self.graph.regions[region];
        let (nodes, values) = (std::mem::take(&mut data.nodes), std::mem::take(&mut data.exit.values));
        let (kind, origin) = (data.exit.kind, data.exit.origin);
        self.place(nodes);
        if kind != ExitKind::Yield {
            self.origin = origin;
            self.end(kind, &values);
        }
        values
    }

    /// Whether a conditional is cheap enough for if-conversion: running both arms and selecting the results.
    fn can_speculate(&self, arms: &[Region], results: &[Value]) -> bool {
        let mut nodes = arms.iter().flat_map(|&arm| &self.graph.regions[arm].nodes);
        let is_cheap = |&node: &Node| matches!(self.graph.nodes[node].operation, Operation::Assign(operator) if operator.is_cheap());
        nodes.clone().count() <= SPECULATED_OPERATIONS && nodes.all(is_cheap) && self.are_scalars(results)
    }

    pub(super) fn push_region(&mut self, region: Region) {
        self.scopes.push(OpenRegion { region, reachable: true, narrowed: Vec::new() });
    }

    pub(super) fn current(&mut self) -> &mut OpenRegion {
        self.scopes.last_mut().expect("the kernel's own region stays open")
    }

    pub(super) fn place(&mut self, nodes: impl IntoIterator<Item = Node>) {
        let region = self.current().region;
        self.graph.regions[region].nodes.extend(nodes);
    }
}
