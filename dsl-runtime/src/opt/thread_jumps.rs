//! Jump threading: where one branch only sets a tag that the next one tests, each way out of the first goes straight to
//! its own arm of the second.
//!
//! Enums give such code. A function makes an `Option`, and its caller matches on it:
//!
//! ```text
//! (tag, v) = if i < n { (1, x[i]) } else { (0, 0) }   =>   if i < n { f(x[i]) }
//! if tag == 1 { f(v) }
//! ```
//!
//! The method is tail duplication. The second node, which is the *test*, is copied to the end of each *way* out of the
//! first, without the arms that the way's tag rules out. That is done only if nothing but a little arithmetic is left in
//! more than one copy. So the code does not grow, and each operation is still run by the same lanes together.
//!
//! Takes a specialised graph without unknown types. One in which nothing can be threaded is returned as it is.

use super::rewrite::{Outcome, simplified};
use crate::ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// Folding what one round has threaded may bring another test next to a tag.
const MAX_ROUNDS: usize = 4;
const MAX_TAGS: usize = 16;
/// The most operations that may be copied, besides the comparisons of the tag.
const MAX_COPIED: usize = 6;

pub fn thread_jumps(graph: Graph) -> Outcome<Graph> {
    let mut may_test_a_tag = false;
    graph.walk(graph.body(), &mut |_, data| {
        use Operator::{Compare, Not};
        let is_test = matches!(
            data.operation,
            Operation::Conditional(_) | Operation::Assign(Not | Compare(Comparison::Eq | Comparison::Ne))
        );
        may_test_a_tag |=
            is_test && data.operands.iter().any(|&it| graph.producer(it).is_some_and(is_branch));
    });
    if !may_test_a_tag {
        return Ok(graph);
    }
    let (mut threaded, mut rounds) = (simplified(graph.clone())?.0, 0);
    while let body = threaded.body()
        && rounds < MAX_ROUNDS
        && thread_in(&mut threaded, body)
    {
        (threaded, rounds) = (simplified(threaded)?.0, rounds + 1);
    }
    Ok(if rounds > 0 { threaded } else { graph })
}

fn is_branch(data: &NodeData) -> bool {
    matches!(data.operation, Operation::Block | Operation::Conditional(_))
}

fn is_pure(graph: &Graph, node: Node) -> bool {
    matches!(graph.nodes[node].operation, Operation::Assign(_))
}

/// Threads what it can under a region, and returns whether it did.
fn thread_in(graph: &mut Graph, region: Region) -> bool {
    let mut rest = std::mem::take(&mut graph.regions[region].nodes);
    rest.reverse();
    let (mut nodes, mut has_changed) = (Vec::with_capacity(rest.len()), false);
    while let Some(node) = rest.pop() {
        while let Some(thread) = Thread::plan(graph, node, &rest) {
            rest.truncate(rest.len() - thread.independent.len() - thread.tail.len());
            nodes.extend(&thread.independent);
            rest.extend(thread.tail.iter().rev().skip(1));
            thread.apply(graph, node);
            has_changed = true;
        }
        for inner in graph.nodes[node].regions.clone() {
            has_changed |= thread_in(graph, inner);
        }
        nodes.push(node);
    }
    graph.regions[region].nodes = nodes;
    has_changed
}

/// The regions whose exits give a branch its results, each with whether it is in a loop inside the branch.
fn ways(graph: &Graph, branch: Node) -> Vec<(Region, bool)> {
    let own = graph.nodes[branch].regions.iter().map(|&region| (region, false));
    let mut ways =
        Vec::from_iter(own.clone().filter(|way| graph.regions[way.0].exit.kind == ExitKind::Yield));
    let mut pending = Vec::from_iter(own.filter(|_| graph.nodes[branch].operation == Operation::Block));
    while let Some((region, in_loop)) = pending.pop() {
        if graph.regions[region].exit.kind == ExitKind::Break(branch) {
            ways.push((region, in_loop));
        }
        for data in graph.regions[region].nodes.iter().map(|&node| &graph.nodes[node]) {
            pending.extend(data.regions.iter().map(|&inner| (inner, in_loop || !is_branch(data))));
        }
    }
    ways
}

/// What a result is on one way out of a branch.
#[derive(Clone, Copy)]
struct Tag {
    /// `None` if it is no constant.
    number: Option<u64>,
    in_loop: bool,
}

/// What a way gives as its result number `index`. It has several tags if it ends with a branch of its own.
fn tags(graph: &Graph, (way, in_loop): (Region, bool), index: usize) -> Vec<Tag> {
    let RegionData { nodes, exit, .. } = &graph.regions[way];
    let value = exit.values[index];
    let last =
        nodes.iter().copied().rfind(|&node| !is_pure(graph, node)).filter(|&it| is_branch(&graph.nodes[it]));
    let nested = last.and_then(|last| {
        let index = graph.nodes[last].results.iter().position(|&result| result == value)?;
        let inner = ways(graph, last).into_iter().map(|(way, own)| (way, own || in_loop));
        Some(inner.flat_map(|way| tags(graph, way, index)).collect())
    });
    nested.unwrap_or_else(|| vec![Tag { number: graph.constant(value), in_loop }])
}

/// The part of a test that can run.
#[derive(Default)]
struct Reached {
    nodes: FxHashSet<Node>,
    /// The regions whose exits can be.
    exits: FxHashSet<Region>,
    /// Whether the tag has decided a condition.
    has_decided: bool,
}

impl Reached {
    /// Adds what a node runs if `tag` is that number, and returns whether control can come out of it.
    fn visit(&mut self, graph: &Graph, node: Node, tag: (Value, Option<u64>)) -> bool {
        self.nodes.insert(node);
        let data = &graph.nodes[node];
        let is_conditional = matches!(data.operation, Operation::Conditional(_));
        let truth = is_conditional.then(|| decide(graph, data.operands[0], tag)).flatten();
        self.has_decided |= truth.is_some();
        let mut comes_out = !is_conditional;
        for (&region, arm) in data.regions.iter().zip([true, false]) {
            let RegionData { nodes, exit, .. } = &graph.regions[region];
            if truth != Some(!arm) && nodes.iter().all(|&inner| self.visit(graph, inner, tag)) {
                self.exits.insert(region);
                comes_out |= exit.kind == ExitKind::Yield;
            }
        }
        comes_out
    }
}

/// The value of a condition that is the tag, or compares it with a constant.
fn decide(graph: &Graph, condition: Value, known @ (tag, number): (Value, Option<u64>)) -> Option<bool> {
    match graph.expression(condition) {
        _ if condition == tag => Some(number? != 0),
        Some((Operator::Not, &[a])) if graph.scalar(a) == Scalar::Bool => {
            decide(graph, a, known).map(|it| !it)
        }
        Some((operator @ Operator::Compare(_), &[a, b])) if a == tag => {
            Some(fold(operator, Scalar::Bool, graph.scalar(tag), &[number?, graph.constant(b)?])? != 0)
        }
        _ => None,
    }
}

struct Thread {
    /// The operations between the branch and the test that do not depend on the branch. They move before it.
    independent: Vec<Node>,
    /// The other operations there, and then the test.
    tail: Vec<Node>,
    /// Each way, with the part of the test that it reaches.
    ways: Vec<(Region, Reached)>,
}

impl Thread {
    /// `rest` is the nodes that follow the branch, last first.
    fn plan(graph: &Graph, branch: Node, rest: &[Node]) -> Option<Thread> {
        let data = Some(&graph.nodes[branch]).filter(|data| is_branch(data) && !data.results.is_empty())?;
        let position = rest.iter().rposition(|&node| !is_pure(graph, node))?;
        let test = Some(rest[position]).filter(|&test| is_branch(&graph.nodes[test]))?;
        let mut dependent: FxHashSet<Value> = data.results.iter().copied().collect();
        let (mut tail, independent): (Vec<Node>, Vec<Node>) =
            rest[position + 1..].iter().rev().partition(|&&node| {
                let NodeData { operands, results, .. } = &graph.nodes[node];
                let depends = operands.iter().any(|operand| dependent.contains(operand));
                dependent.extend(results.iter().filter(|_| depends));
                depends
            });
        let ways = ways(graph, branch);
        let ways = data.results.iter().enumerate().find_map(|(index, &tag)| {
            let Type::Scalar(ty) = graph.values[tag].ty else { return None };
            let tags: Vec<_> = ways.iter().map(|&way| tags(graph, way, index)).collect();
            let (all, known) =
                (tags.iter().flatten(), tags.iter().flatten().filter(|it| it.number.is_some()).count());
            // A `bool` that only some ways set is the result of `&&` or `||`, which is as cheap as a mask.
            let is_tag =
                if ty == Scalar::Bool { known == all.clone().count() } else { ty.is_integer() && known > 0 };
            if !is_tag || all.count() > MAX_TAGS {
                return None;
            }
            let mut copies = FxHashMap::from_iter(tail.iter().map(|&node| (node, ways.len())));
            let mut reach = |tags: &Vec<Tag>| {
                let mut all = Reached::default();
                for &Tag { number, in_loop } in tags {
                    let mut own = Reached::default();
                    own.visit(graph, test, (tag, number));
                    // Lanes leave a loop at different times, so what goes into one runs more than once too.
                    own.nodes
                        .iter()
                        .for_each(|&node| *copies.entry(node).or_default() += 1 + usize::from(in_loop));
                    all.visit(graph, test, (tag, number));
                }
                all
            };
            let ways: Vec<_> = ways.iter().map(|way| way.0).zip(tags.iter().map(&mut reach)).collect();
            (ways.iter().any(|way| way.1.has_decided) && is_cheap(graph, &copies, tag)).then_some(ways)
        })?;
        tail.push(test);
        Some(Thread { independent, tail, ways })
    }

    /// The test's results become further results of the branch.
    fn apply(&self, graph: &mut Graph, branch: Node) {
        let (own, test) = (graph.nodes[branch].results.clone(), self.tail[self.tail.len() - 1]);
        let results = graph.nodes[test].results.clone();
        for (way, reached) in &self.ways {
            let given = graph.regions[*way].exit.values.clone();
            let values = own.iter().copied().zip(given).collect();
            let mut copier = Copier { graph, reached, values, nodes: FxHashMap::default() };
            let copies: Vec<Node> = self.tail.iter().map(|&node| copier.node(node)).collect();
            let passed = copier.all(&results);
            graph.regions[*way].nodes.extend(copies);
            graph.regions[*way].exit.values.extend(passed);
        }
        for result in results {
            graph.values[result].definition = Definition::Result(branch);
            graph.nodes[branch].results.push(result);
        }
    }
}

/// Whether it costs next to nothing to have so many copies of each node.
fn is_cheap(graph: &Graph, copies: &FxHashMap<Node, usize>, tag: Value) -> bool {
    let folds = |condition: Value| decide(graph, condition, (tag, Some(0))).is_some();
    let cost = |(&node, &count): (&Node, &usize)| {
        let data = &graph.nodes[node];
        let gives_scalars = data.results.iter().all(|&it| matches!(graph.values[it].ty, Type::Scalar(_)));
        match data.operation {
            _ if count <= 1 => Some(0),
            Operation::Block => Some(0),
            Operation::Conditional(_) if folds(data.operands[0]) => Some(0),
            Operation::Assign(_) if folds(data.results[0]) => Some(0),
            Operation::Assign(operator) if gives_scalars && operator.is_cheap() => Some(count - 1),
            _ => None,
        }
    };
    copies.iter().map(cost).sum::<Option<usize>>().is_some_and(|cost| cost <= MAX_COPIED)
}

/// Copies nodes, with new values for those that they define. What is not reached is left out.
struct Copier<'a> {
    graph: &'a mut Graph,
    reached: &'a Reached,
    values: FxHashMap<Value, Value>,
    nodes: FxHashMap<Node, Node>,
}

impl Copier<'_> {
    fn all(&self, old: &[Value]) -> Values {
        old.iter().map(|value| *self.values.get(value).unwrap_or(value)).collect()
    }

    fn define(&mut self, old: &[Value], definition: Definition) -> Values {
        for &value in old {
            let new = self.graph.values.push(ValueData { definition, ..self.graph.values[value].clone() });
            self.values.insert(value, new);
        }
        self.all(old)
    }

    fn node(&mut self, old: Node) -> Node {
        let NodeData { operation, operands, results, regions, origin } = self.graph.nodes[old].clone();
        let operands = self.all(&operands);
        let new = self.graph.add_node(operation, &operands, origin);
        self.nodes.insert(old, new);
        for region in regions {
            let RegionData { parameters, mut nodes, exit } = self.graph.regions[region].clone();
            let copy = self.graph.add_region(new);
            let parameters = self.define(&parameters, Definition::Parameter(copy));
            nodes.retain(|node| self.reached.nodes.contains(node));
            let nodes = nodes.into_iter().map(|node| self.node(node)).collect();
            let (kind, values) = match exit.kind {
                _ if !self.reached.exits.contains(&region) => (ExitKind::Unreachable, Values::new()),
                ExitKind::Break(target) => {
                    (ExitKind::Break(*self.nodes.get(&target).unwrap_or(&target)), self.all(&exit.values))
                }
                kind => (kind, self.all(&exit.values)),
            };
            self.graph.regions[copy] = RegionData { parameters, nodes, exit: Exit { kind, values, ..exit } };
        }
        self.graph.nodes[new].results = self.define(&results, Definition::Result(new));
        new
    }
}
