//! The framework of the passes that rebuild a graph: takes a checked, specialised graph and a [`Pass`], and gives a
//! new graph with its ranges.
//!
//! Editing in place would need use lists, and a clean-up after each change. Instead the old graph is walked in
//! program order and copied through a [`Builder`], which simplifies as it goes, with a map from each old value to
//! the new values (its *parts*) that stand for it. A pass builds its own replacement for the nodes that it cares
//! about, and calls [`Rewriter::copy`] for the rest. In scalarisation, for example:
//!
//! ```text
//! old node             built            map
//! %2 = array %0, %1    nothing          %2 -> [%10, %11]      given %0 -> [%10] and %1 -> [%11]
//! %3 = %2[1]           nothing          %3 -> [%11]
//! %4 = -%3             %12 = -%11       %4 -> [%12]
//! ```
//!
//! A region may be copied any number of times; each copy overwrites the map's entries for its values. Priority
//! nodes are removed on the way, and each operation's [`Origin`] records its priority block instead.

use super::MAX_OPERATIONS;
use super::builder::Builder;
use crate::analysis::ranges::Ranges;
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

/// Copying this many elements of an array costs about as much as rewriting one node.
const ELEMENTS_PER_STEP: usize = 32;

pub type Outcome<T = ()> = Result<T, Diagnostic>;

/// What a pass does differently from a plain copy.
pub trait Pass: Sized {
    /// Builds the replacement for an old node, and binds its results.
    fn node(&mut self, rewriter: &mut Rewriter, node: Node) -> Outcome;

    /// Builds anything that the pass needs at the top of the kernel.
    fn prologue(&mut self, _: &mut Builder) {}

    /// Builds the replacement for a constant or an input. All of these are built at the top of the kernel.
    fn leaf(&mut self, builder: &mut Builder, value: &ValueData) -> Value {
        copy_leaf(builder, value)
    }

    /// How many new values stand for an old one.
    fn parts(&self, _: &Graph, _: Value) -> usize {
        1
    }

    /// The type of each of those, unless the pass replaces every node that has one.
    fn part_type<'t>(&self, ty: &'t Type) -> &'t Type {
        ty
    }
}

pub fn copy_leaf(builder: &mut Builder, value: &ValueData) -> Value {
    match value.definition {
        Definition::Constant(bits) => builder.constant(value.ty.scalar(), bits),
        Definition::Input(input) => builder.input(input, value.ty.clone()),
        _ => unreachable!("a checked graph's leaves are constants and inputs"),
    }
}

pub struct Rewriter<'a> {
    /// The graph that is being read. Its declarations have moved to the builder's graph.
    pub old: &'a Graph,
    pub builder: Builder,
    /// The new values that stand for each old one.
    values: SecondaryMap<Value, Values>,
    /// For each old node: the new node to which breaks out of it go, and any extra values that they must pass.
    targets: SecondaryMap<Node, (PackedOption<Node>, Values)>,
    priority: Option<Priority>,
    /// Whether to mark everything that is built from now on as cold.
    pub cold: bool,
    /// The work done so far, which `check_size` limits.
    steps: usize,
}

pub fn rewrite(mut old: Graph, pass: &mut impl Pass) -> Outcome<(Graph, Ranges)> {
    let mut builder = Builder::new(std::mem::take(&mut old.declarations));
    builder.reserve(old.nodes.len() * 9 / 8, old.values.len() * 9 / 8);
    let mut values = SecondaryMap::new();
    values.resize(old.values.len());
    let mut rewriter = Rewriter {
        old: &old,
        builder,
        values,
        targets: SecondaryMap::new(),
        priority: None,
        cold: false,
        steps: 0,
    };
    rewriter.retarget(old.root, rewriter.builder.graph.root);
    for (value, data) in &old.values {
        if matches!(data.definition, Definition::Constant(_) | Definition::Input(_)) {
            rewriter.builder.origin = data.location.into();
            let new = pass.leaf(&mut rewriter.builder, data);
            rewriter.bind(value, &[new]);
        }
    }
    rewriter.builder.origin = old.nodes[old.root].origin;
    pass.prologue(&mut rewriter.builder);
    rewriter.inline(pass, old.body())?;
    Ok(rewriter.builder.finish())
}

/// Rebuilds a graph as it is, so that equal values are one value and constants are folded. It converts no `if`, which
/// would take operations out from under the conditions that tell of their operands.
pub fn simplified(graph: Graph) -> Outcome<(Graph, Ranges)> {
    struct Simplifier;

    impl Pass for Simplifier {
        fn prologue(&mut self, builder: &mut Builder) {
            builder.converts_ifs = false;
        }

        fn node(&mut self, rewriter: &mut Rewriter, node: Node) -> Outcome {
            rewriter.copy(self, node)
        }
    }

    rewrite(graph, &mut Simplifier)
}

impl Rewriter<'_> {
    pub fn parts(&self, old: Value) -> &[Value] {
        &self.values[old]
    }

    /// The one new value that stands for an old one.
    pub fn value(&mut self, old: Value) -> Value {
        self.builder.resolve(self.values[old][0])
    }

    /// The parts of all the old values, in order.
    pub fn flatten(&self, old: &[Value]) -> Values {
        let mut all = Values::with_capacity(old.len());
        for &value in old {
            match *self.values[value] {
                [part] => all.push(part),
                ref parts => all.extend_from_slice(parts),
            }
        }
        all
    }

    /// Records the new values that stand for an old one, and gives them its name and register file.
    pub fn bind(&mut self, old: Value, new: &[Value]) {
        self.steps += new.len() / ELEMENTS_PER_STEP;
        self.values[old] = Values::from_slice(new);
        if let Some(request) = self.old.values[old].file {
            for &value in new {
                let own = &mut self.builder.graph.values[value].file;
                *own = Some(request.or(*own));
            }
        }
        if let Some(name) = self.old.values[old].name {
            for &value in new {
                let graph = &mut self.builder.graph;
                graph.values[value].name.get_or_insert(name);
                // Name the operands too, since a later simplification may drop the bitcast or join and keep only
                // those.
                if let Some((Operator::Bitcast | Operator::Join, parts)) = graph.expression(value) {
                    for part in Values::from_slice(parts) {
                        graph.values[part].name.get_or_insert(name);
                    }
                }
            }
        }
    }

    /// Binds each old value to its share of the new ones. Does nothing in unreachable code, where there are no new
    /// values.
    pub fn bind_all(&mut self, pass: &impl Pass, old: &[Value], mut new: &[Value]) {
        if self.builder.reachable() {
            for &value in old {
                let (own, rest) = new.split_at(pass.parts(self.old, value));
                self.bind(value, own);
                new = rest;
            }
        }
    }

    /// Sends breaks out of the old node to the new one.
    pub fn retarget(&mut self, old: Node, new: Node) {
        self.targets[old] = (new.into(), Values::new());
    }

    /// As [`Self::retarget`], for a new node with more results than the old. Each break passes `last` for them.
    pub fn retarget_with(&mut self, old: Node, new: Node, last: &[Value]) {
        self.targets[old] = (new.into(), last.into());
    }

    pub fn set_origin(&mut self, origin: Origin) {
        self.builder.origin =
            Origin { priority: origin.priority.or(self.priority), cold: origin.cold || self.cold, ..origin };
    }

    /// Builds an old region's nodes in the current region. Returns what it yields, if it does.
    pub fn inline(&mut self, pass: &mut impl Pass, region: Region) -> Outcome<Values> {
        let region = &self.old.regions[region];
        self.steps += 1 + region.nodes.len();
        for &node in &region.nodes {
            self.set_origin(self.old.nodes[node].origin);
            pass.node(self, node)?;
            self.check_size()?;
            if !self.builder.reachable() {
                return Ok(Values::new());
            }
        }
        self.set_origin(region.exit.origin);
        self.check_size()?;
        let values = self.flatten(&region.exit.values);
        let mut values: Values = values.into_iter().map(|value| self.builder.resolve(value)).collect();
        match region.exit.kind {
            ExitKind::Break(target) => self.break_out(target, &mut values),
            // The builder has not proved this end unreachable, but it never runs, so a return will do.
            ExitKind::Unreachable => self.break_out(self.old.root, &mut Values::new()),
            ExitKind::Yield => {}
        }
        Ok(values)
    }

    fn break_out(&mut self, old: Node, values: &mut Values) {
        let (target, last) = &self.targets[old];
        values.extend_from_slice(last);
        self.builder.jump(target.unwrap(), values);
    }

    fn check_size(&self) -> Outcome {
        // Work that folds away, and arrays carried through regions, take time and memory without adding nodes.
        let graph = &self.builder.graph;
        if graph.nodes.len() > MAX_OPERATIONS || self.steps.max(graph.values.len()) > 4 * MAX_OPERATIONS {
            let message = format!("the kernel has more than {MAX_OPERATIONS} operations once it is unrolled");
            return Err(Diagnostic::new(self.builder.origin.location, message));
        }
        Ok(())
    }

    /// Rebuilds a node as it is, passing the nodes inside it to the pass.
    pub fn copy(&mut self, pass: &mut impl Pass, node: Node) -> Outcome {
        let data = &self.old.nodes[node];
        let operands = self.flatten(&data.operands);
        let results = match data.operation {
            Operation::Assign(Operator::Length) => {
                let (_, length) =
                    self.old.values[data.operands[0]].ty.as_array().expect("only arrays have it");
                Values::one(self.builder.u32(length))
            }
            Operation::Assign(operator)
                if let Type::Scalar(ty) = self.old.values[data.results[0]].ty
                    && self.builder.are_scalars(&operands) =>
            {
                Values::one(self.builder.assign(operator, ty, &operands))
            }
            _ if data.regions.is_empty() => {
                let types: smallvec::SmallVec<[Type; 4]> =
                    data.results.iter().map(|&result| self.old.values[result].ty.clone()).collect();
                self.builder.operation(data.operation.clone(), &operands, &types)
            }
            Operation::Priority(priority) => {
                let (outer, priorities) = (self.priority, &self.builder.graph.declarations.priorities);
                // A nested block at the level already in force changes nothing, so keep the outer block if it has a
                // comment.
                let repeats = outer.map(|outer| &priorities[outer]).is_some_and(|outer| {
                    outer.level.value == priorities[priority].level.value && outer.comment.is_some()
                });
                self.priority = if repeats { outer } else { Some(priority) };
                let results = self.inline(pass, data.regions[0])?;
                self.priority = outer;
                results
            }
            Operation::Conditional(_) if let Some(truth) = self.builder.ranges[operands[0]].single() => {
                self.inline(pass, data.regions[usize::from(truth == 0)])?
            }
            _ if data.operation.apply().is_some() => {
                let body = &self.old.regions[data.regions[0]];
                let [parameters, results] = [&body.parameters, &data.results].map(|values| {
                    let parts = |&value: &Value| {
                        let ty = pass.part_type(&self.old.values[value].ty);
                        std::iter::repeat_n(ty.clone(), pass.parts(self.old, value))
                    };
                    values.iter().flat_map(parts).collect::<Vec<Type>>()
                });
                let open = self.builder.open(data.operation.clone(), &operands);
                let parameters = self.builder.enter_function(&open, parameters);
                self.bind_all(pass, &body.parameters, &parameters);
                let yielded = self.inline(pass, data.regions[0])?;
                self.builder.leave(&yielded);
                self.builder.close_function(open, results)
            }
            _ => {
                let open = self.builder.open(data.operation.clone(), &operands);
                self.retarget(node, open.node);
                for &region in &data.regions {
                    let parameters = self.builder.enter(&open);
                    self.bind_parameters(pass, node, &parameters);
                    let yielded = self.inline(pass, region)?;
                    self.builder.leave(&yielded);
                }
                self.builder.close(open)
            }
        };
        self.bind_all(pass, &data.results, &results);
        Ok(())
    }

    /// Builds another operation in place of a node without regions, each of whose results is one new value.
    pub fn rebuild(&mut self, old: &NodeData, operation: Operation, operands: &[Value]) -> Values {
        let types: Vec<Type> = old.results.iter().map(|&result| self.old.values[result].ty.clone()).collect();
        let results = self.builder.operation(operation, operands, &types);
        old.results.iter().zip(&results).for_each(|(&old, &new)| self.bind(old, &[new]));
        results
    }

    /// Binds the parameters of a node's first region. A carried value that the loop never changes is bound to its
    /// initial value.
    pub fn bind_parameters(&mut self, pass: &impl Pass, node: Node, new: &[Value]) {
        let data = &self.old.nodes[node];
        let body = &self.old.regions[data.regions[0]];
        self.bind_all(pass, &body.parameters, new);
        if data.operation.is_loop() && body.exit.kind == ExitKind::Yield {
            let carried =
                data.operands.iter().rev().zip(body.exit.values.iter().rev()).take(data.results.len());
            for (&parameter, (&initial, &next)) in body.parameters.iter().rev().zip(carried) {
                if next == parameter {
                    self.values[parameter] = self.values[initial].clone();
                }
            }
        }
    }
}
