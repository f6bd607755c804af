//! Uniformity (divergence) analysis: which values are the same in all active lanes, and where a wave's lanes take
//! different paths.
//!
//! A uniform value can live in a scalar register, and a uniform branch needs no change to EXEC. A barrier is only
//! legal where the whole wave arrives together.
//!
//! Takes any graph without records, typed or not, and gives a [`Uniformity`]. The method is optimistic data-flow
//! analysis: everything starts uniform and only ever turns divergent, so the result is the least fixed point of
//! these rules:
//!
//! - A value is divergent if an operand is, or if each lane gets its own (its id, an atomic's result).
//! - A conditional *splits* the wave if its condition is divergent.
//! - A block or loop splits the wave if lanes can leave it at different times: its own test is divergent, or a
//!   break out of it crosses a node that splits. Lanes that break to a node further out do not come back, so they
//!   do not count.
//! - The results of a node that splits are divergent, unless it is a conditional of which only one arm reaches the
//!   end. A loop's parameters need not be: all lanes that remain are in the same iteration.
//!
//! ```text
//! let mut i = 0;
//! loop {                             splits, because the break crosses the `if`
//!     if i >= lane_id() { break }    splits, because its condition is divergent
//!     i += 1;                        `i` is uniform here...
//! }
//! out[0] = i;                        ...and divergent here: lanes left in different iterations
//! ```

use crate::ir::*;
use crate::isa::{Opcode, Unit};
use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

pub struct Uniformity {
    divergent: Vec<bool>,
    splits: EntitySet<Node>,
    /// For each node that only some lanes may reach: the branch at which the others diverged.
    partial: SecondaryMap<Node, Option<Location>>,
}

impl Uniformity {
    /// Uniformity among the lanes of a wave.
    pub fn of(graph: &Graph) -> Self {
        Self::among(graph, Spread::Wave)
    }

    /// Uniformity among all work-items of a workgroup. A value is then uniform only if all waves share it, and a
    /// node splits if waves or lanes take different paths through it.
    pub fn across_waves(graph: &Graph) -> Self {
        Self::among(graph, Spread::Group)
    }

    fn among(graph: &Graph, spread: Spread) -> Self {
        let mut solver = DivergenceSolver {
            graph,
            spread,
            result: Uniformity {
                divergent: vec![false; graph.values.len()],
                splits: EntitySet::with_capacity(graph.nodes.len()),
                partial: SecondaryMap::new(),
            },
            enclosing: Vec::new(),
            changed: true,
        };
        for (value, data) in &graph.values {
            if matches!(
                (data.definition, spread),
                (Definition::Input(Input::GlobalId(_) | Input::LocalId(_) | Input::LaneId), _)
                    | (Definition::Input(Input::WaveId), Spread::Group)
            ) {
                solver.diverge(value);
            }
        }
        while std::mem::take(&mut solver.changed) {
            solver.node(graph.root);
        }
        solver.find_partial(graph.root, None);
        solver.result
    }

    /// A value that was added to the graph after the analysis counts as uniform.
    pub fn is_uniform(&self, value: Value) -> bool {
        value.index() >= self.divergent.len() || !self.divergent[value.index()]
    }

    /// Whether control flow diverges at the node: some lanes may wait at its end, or for its other arm, while
    /// others run.
    pub fn splits(&self, node: Node) -> bool {
        self.splits.contains(node)
    }

    /// Whether every lane of a wave reaches the node if any does.
    pub fn is_converged(&self, node: Node) -> bool {
        self.partial[node].is_none()
    }

    /// For a node that is not converged: the branch at which the other lanes diverged.
    pub fn parting(&self, node: Node) -> Option<Location> {
        self.partial[node]
    }

    /// The nodes at which a group's waves may have passed different numbers of barriers: everything from the first
    /// barrier that only some waves reach to the last. `self` must come from [`Self::across_waves`].
    pub fn staggered(&self, graph: &Graph) -> EntitySet<Node> {
        let is_partial =
            |node: Node| graph.nodes[node].operation.is_user_barrier() && !self.is_converged(node);
        let (mut order, mut marked) = (Vec::new(), Vec::new());
        graph.walk(graph.body(), &mut |node, _| order.push(node));
        if order.iter().any(|&node| is_partial(node)) {
            for (first, &node) in order.iter().enumerate() {
                // What follows such a barrier in a loop precedes it in the next iteration, so the whole loop
                // counts.
                let (data, mut last, mut has_partial) = (&graph.nodes[node], first, is_partial(node));
                for &body in data.regions.iter().filter(|_| data.operation.is_loop()) {
                    graph.walk(body, &mut |inner, _| {
                        (last, has_partial) = (last + 1, has_partial || is_partial(inner))
                    });
                }
                marked.extend([first, last].into_iter().filter(|_| has_partial));
            }
        }
        let span =
            marked.iter().min().zip(marked.iter().max()).map_or(0..0, |(&first, &last)| first..last + 1);
        let mut staggered = EntitySet::new();
        staggered.extend(order[span].iter().copied());
        staggered
    }
}

/// Reports each barrier that only some lanes of a wave may reach.
pub fn check_barriers(graph: &Graph) -> Vec<Diagnostic> {
    let uniformity = Uniformity::of(graph);
    let mut errors = Vec::new();
    graph.walk(graph.body(), &mut |node, data| {
        if let Some(cause) = uniformity.partial[node].filter(|_| data.operation.is_user_barrier()) {
            let line = graph.declarations.source.cite(cause);
            let message = format!(
                "only some lanes may reach this barrier, because lanes part ways on {line}; move it out, \
                 or test a value that a whole wave shares, such as `wave_id()` or `uniform(..)`"
            );
            errors.push(Diagnostic::new(data.origin.location, message));
        }
    });
    errors
}

struct DivergenceSolver<'a> {
    graph: &'a Graph,
    /// Whether values are compared across a wave or across a workgroup.
    spread: Spread,
    result: Uniformity,
    enclosing: Vec<Node>,
    /// Whether something that the walk had already passed has turned divergent, so that another walk is needed.
    changed: bool,
}

/// A divergent break. The lanes that take it are inactive until the end of the enclosing node at `depth`.
#[derive(Clone, Copy)]
struct DivergentBreak {
    depth: usize,
    location: Location,
}

impl DivergenceSolver<'_> {
    fn any_divergent(&self, values: &[Value]) -> bool {
        values.iter().any(|&value| !self.result.is_uniform(value))
    }

    /// Marks a value divergent, and returns whether that is new.
    fn diverge(&mut self, value: Value) -> bool {
        !std::mem::replace(&mut self.result.divergent[value.index()], true)
    }

    /// Propagates divergence from each of `from` to its counterpart in `to`, and returns whether anything changed.
    fn flow(&mut self, from: &[Value], to: &[Value]) -> bool {
        let mut changed = false;
        for (&from, &to) in from.iter().zip(to) {
            changed |= !self.result.is_uniform(from) && self.diverge(to);
        }
        changed
    }

    /// Marks a node whose inside the walk has already begun.
    fn split(&mut self, node: Node) {
        self.changed |= self.result.splits.insert(node);
    }

    fn node(&mut self, node: Node) {
        let graph = self.graph;
        let data = &graph.nodes[node];
        let divergent = match &data.operation {
            Operation::Assign(Operator::Length) => false,
            Operation::SeedPrng { per_item } => *per_item || self.any_divergent(&data.operands),
            Operation::Mma(_) | Operation::Packed(_) | Operation::SwapLanes(_) => true,
            Operation::Load(access) if matches!(access.addressing, Addressing::Transposed { .. }) => true,
            Operation::Assign(_)
            | Operation::Surface(_)
            | Operation::Load(_)
            | Operation::BufferDescriptor
            | Operation::Wave(WaveOp::Butterfly(_)) => self.any_divergent(&data.operands),
            Operation::InlineAsm(asm) => {
                return self.instruction(data, asm.usual_row(), asm.signature().outputs);
            }
            Operation::Instruction(instruction) => {
                let ports = instruction
                    .outputs
                    .iter()
                    .flat_map(|&(port, count)| std::iter::repeat_n(port, count.into()));
                return self.instruction(data, instruction.row, ports);
            }
            operation if let Some(apply) = operation.apply() => return self.function(data, apply),
            Operation::Tile(operation) if **operation == TileOp::FirstTrue => true,
            Operation::Atomic(..) if self.spread == Spread::Group => true,
            Operation::Wave(op)
                if self.spread == Spread::Group && !data.operands.is_empty() && *op != WaveOp::Scan =>
            {
                self.any_divergent(&data.operands)
            }
            Operation::Tile(operation) if **operation == TileOp::Item && self.spread == Spread::Group => {
                graph.values[data.operands[0]].ty.as_tile().is_some_and(|tile| tile.spread == Spread::Wave)
            }
            Operation::Tile(operation) if operation.is_single_access() => self.any_divergent(&data.operands),
            Operation::Tile(operation) if **operation == TileOp::Element => {
                let tile = graph.values[data.operands[0]].ty.as_tile();
                self.any_divergent(&data.operands[1..])
                    || self.spread == Spread::Group && tile.is_some_and(|tile| tile.spread == Spread::Wave)
            }
            Operation::Atomic(_, atomic) => atomic.op != AtomicOp::Load || self.any_divergent(&data.operands),
            Operation::Wave(WaveOp::Scan | WaveOp::Elect) => true,
            Operation::Wave(WaveOp::Shuffle) => self.any_divergent(&data.operands[1..]),
            _ if data.regions.is_empty() => false,
            _ => self.control(node, data),
        };
        if divergent {
            for &result in &data.results {
                self.diverge(result);
            }
        }
    }

    /// Inline assembly. A result in scalar registers is uniform across a wave. Across a workgroup it is uniform
    /// only if it comes from a scalar ALU instruction with uniform operands and no effects.
    fn instruction(
        &mut self,
        data: &NodeData,
        row: Opcode,
        ports: impl IntoIterator<Item = inline_asm::Port>,
    ) {
        let is_shared = self.spread == Spread::Wave
            || row.info().unit == Unit::Salu
                && !self.any_divergent(&data.operands)
                && self.graph.declarations.effect(&data.operation) == Effect::None;
        for (port, &result) in ports.into_iter().zip(&data.results) {
            if !(is_shared && port.is_scalar(row)) {
                self.diverge(result);
            }
        }
    }

    /// A function on tiles. Each lane has its own elements and carries its own values, and all lanes come out of it.
    fn function(&mut self, data: &NodeData, apply: Apply) {
        let body = &self.graph.regions[data.regions[0]];
        for &value in body.parameters.iter().chain(data.results.iter().rev().take(apply.carried(data))) {
            self.diverge(value);
        }
        let outside = std::mem::take(&mut self.enclosing);
        body.nodes.iter().for_each(|&inner| self.node(inner));
        self.enclosing = outside;
    }

    /// A node with regions. Returns whether its control flow makes all of its results divergent.
    fn control(&mut self, node: Node, data: &NodeData) -> bool {
        let graph = self.graph;
        let parameters = &graph.regions[data.regions[0]].parameters[..];
        let carried = match data.operation {
            Operation::Conditional(_) if self.any_divergent(&data.operands) => {
                self.result.splits.insert(node);
                parameters
            }
            Operation::ForLoop { .. } => {
                let (bounds, initial) = data.operands.split_at(3);
                if self.any_divergent(bounds) {
                    self.result.splits.insert(node);
                }
                if self.any_divergent(&[bounds[0], bounds[2]]) {
                    self.diverge(parameters[0]);
                }
                self.flow(initial, &parameters[1..]);
                self.flow(initial, &data.results);
                &parameters[1..]
            }
            _ => {
                self.flow(&data.operands, parameters);
                parameters
            }
        };
        self.enclosing.push(node);
        let mut yields = 0;
        for &region in &data.regions {
            let region = &graph.regions[region];
            for &inner in &region.nodes {
                // Most nodes are operators, and a later walk has nothing to add to one that is divergent.
                let NodeData { operation, operands, results, .. } = &graph.nodes[inner];
                match (operation, &results[..]) {
                    (&Operation::Assign(operator), &[result]) if operator != Operator::Length => {
                        if self.result.is_uniform(result) && self.any_divergent(operands) {
                            self.diverge(result);
                        }
                    }
                    _ => self.node(inner),
                }
            }
            let mut values = &region.exit.values[..];
            match region.exit.kind {
                ExitKind::Yield => {
                    if let (Operation::DoWhile { .. }, [again, rest @ ..]) = (&data.operation, values) {
                        if !self.result.is_uniform(*again) {
                            self.split(node);
                        }
                        values = rest;
                    }
                    self.changed |= self.flow(values, carried);
                    self.flow(values, &data.results);
                    yields += 1;
                }
                ExitKind::Break(target) => {
                    if self.divergent_break(target, region.exit.origin.location).is_some() {
                        self.split(target);
                    }
                    self.flow(values, &graph.nodes[target].results);
                }
                ExitKind::Unreachable => {}
            }
        }
        self.enclosing.pop();
        self.result.splits(node) && (yields == 2 || !matches!(data.operation, Operation::Conditional(_)))
    }

    /// Describes a break from the innermost enclosing node to `target`, if the break is divergent.
    fn divergent_break(&self, target: Node, location: Location) -> Option<DivergentBreak> {
        let depth = self.enclosing.iter().rposition(|&node| node == target)?;
        let crossed = &self.enclosing[depth + 1..];
        crossed.iter().any(|&node| self.result.splits(node)).then_some(DivergentBreak { depth, location })
    }

    /// Fills in `partial` for the node and all that it contains. `missing` is the branch, if any, at which lanes
    /// have already diverged. Returns the divergent break out of the node that goes to the outermost target.
    fn find_partial(&mut self, node: Node, missing: Option<Location>) -> Option<DivergentBreak> {
        let graph = self.graph;
        let data = &graph.nodes[node];
        if missing.is_some() {
            self.result.partial[node] = missing;
        }
        if data.regions.is_empty() || data.operation.apply().is_some() {
            return None;
        }
        let tests_lanes =
            self.result.splits(node) && !matches!(data.operation, Operation::Block | Operation::Kernel);
        let inside = missing.or(tests_lanes.then_some(data.origin.location));
        let mut furthest: Option<DivergentBreak> = None;
        self.enclosing.push(node);
        for &region in &data.regions {
            let region = &graph.regions[region];
            let mut missing = inside;
            let mut breaks = Vec::new();
            for &inner in &region.nodes {
                if missing.is_none() && graph.nodes[inner].regions.is_empty() {
                    continue;
                }
                if let Some(divergent_break) = self.find_partial(inner, missing) {
                    missing = missing.or(Some(divergent_break.location));
                    breaks.push(divergent_break);
                }
            }
            if let ExitKind::Break(target) = region.exit.kind {
                breaks.extend(self.divergent_break(target, region.exit.origin.location));
            }
            furthest = breaks.into_iter().chain(furthest).min_by_key(|divergent_break| divergent_break.depth);
        }
        self.enclosing.pop();
        if let (true, None, Some(divergent_break)) = (data.operation.is_loop(), inside, furthest) {
            // Lanes that left in one iteration are missing from the whole of the next.
            let partial = &mut self.result.partial;
            graph.walk(data.regions[0], &mut |inner, _| partial[inner] = Some(divergent_break.location));
        }
        furthest.filter(|divergent_break| divergent_break.depth < self.enclosing.len())
    }
}
