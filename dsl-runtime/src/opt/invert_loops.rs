//! Loop inversion: moves the exit test of a `while` or a `loop` to the bottom, as legalisation does for a `for`.
//!
//! Such a loop arrives as an endless `DoWhile` with an `if c { break }` in it. That takes two branches an iteration,
//! and cuts the body into two blocks that are scheduled apart. The nodes before that exit are the loop's *header*,
//! and those after it are its *tail*. There are two ways to make the exit the loop's own test:
//!
//! ```text
//! rotation    loop { header; if c { break }; tail }   =>   header; if !c { do { tail; header } while !c }
//! sinking     loop { header; if c { break }; tail }   =>   do { header; tail } while !c
//! ```
//!
//! Rotation needs a short header, since it makes a second copy. The loop then carries the header's values round to the
//! tail. Sinking needs a tail that is empty or a little arithmetic, since that runs once more than before.
//!
//! Takes a legalised graph, and changes it in place. It leaves dead code, and values that are carried for nothing.

use super::builder::Builder;
use crate::analysis::ranges::{Range, Ranges};
use crate::ir::Operator::{AsHalf, Bitcast, HalfBits, High, Low, Not};
use crate::ir::*;
use rustc_hash::FxHashMap;

/// The most nodes that rotation copies.
const MAX_HEADER: usize = 64;
/// The most operations that sinking runs for nothing, in the last iteration.
const MAX_TAIL: usize = 8;
/// The most operations that an exit may have before its break. They join the header, and so run in every iteration.
const MAX_EXIT: usize = 2;

/// Also returns whether any loop has changed.
pub fn invert_loops(graph: Graph, ranges: Ranges) -> (Graph, Ranges, bool) {
    if !graph.nodes.values().any(|data| is_endless(&graph, data)) {
        return (graph, ranges, false);
    }
    let (body, mut b) = (graph.body(), Builder::editing(graph, ranges));
    let has_changed = invert_in(&mut b, body);
    (b.graph, b.ranges, has_changed)
}

fn is_endless(graph: &Graph, data: &NodeData) -> bool {
    let repeats = |exit: &Exit| exit.kind == ExitKind::Yield && graph.constant(exit.values[0]) == Some(1);
    matches!(data.operation, Operation::DoWhile { .. }) && repeats(&graph.regions[data.regions[0]].exit)
}

fn invert_in(b: &mut Builder, region: Region) -> bool {
    let (nodes, mut has_changed) = (std::mem::take(&mut b.graph.regions[region].nodes), false);
    let never_ends = b.graph.regions[region].exit.kind == ExitKind::Unreachable;
    for (index, &node) in nodes.iter().enumerate() {
        for inner in b.graph.nodes[node].regions.clone() {
            has_changed |= invert_in(b, inner);
        }
        match Inversion::plan(&b.graph, node, never_ends && index + 1 == nodes.len()) {
            Some(inversion) => {
                inversion.apply(b, region);
                has_changed = true;
            }
            None => b.graph.regions[region].nodes.push(node),
        }
    }
    has_changed
}

/// An `if c { break }` with nothing else in either arm, but for a little arithmetic on what the break passes.
struct ExitTest {
    /// Its index in the loop's body.
    position: usize,
    /// That arithmetic.
    nodes: Vec<Node>,
    condition: Value,
    /// The value of the condition on which the loop goes on.
    stays_if: bool,
    /// The node that it leaves, and that node's results.
    target: Node,
    values: Values,
    origin: Origin,
}

impl ExitTest {
    fn at(graph: &Graph, body: &[Node], position: usize) -> Option<ExitTest> {
        let data = &graph.nodes[body[position]];
        let Operation::Conditional(_) = data.operation else { return None };
        let [yes, no] = [0, 1].map(|arm| &graph.regions[data.regions[arm]]);
        let (target, stays_if) = match (yes.exit.kind, no.exit.kind) {
            (ExitKind::Break(target), ExitKind::Yield) => (target, false),
            (ExitKind::Yield, ExitKind::Break(target)) => (target, true),
            _ => return None,
        };
        let (leaving, staying) = if stays_if { (no, yes) } else { (yes, no) };
        let is_pure = |&node: &Node| matches!(graph.nodes[node].operation, Operation::Assign(_));
        let is_short = leaving.nodes.len() <= MAX_EXIT && leaving.nodes.iter().all(is_pure);
        (is_short && staying.nodes.is_empty()).then(|| ExitTest {
            position,
            nodes: leaving.nodes.clone(),
            condition: data.operands[0],
            stays_if,
            target,
            values: leaving.exit.values.clone(),
            origin: data.origin,
        })
    }

    /// Builds the condition on which the loop goes on, and gives it with the values that the exit passes.
    fn build(&self, b: &mut Builder, copies: &Copies) -> (Value, Values) {
        b.origin = self.origin;
        let condition = copies.of(self.condition);
        (if self.stays_if { condition } else { b.op(Not, &[condition]) }, copies.of_all(&self.values))
    }
}

/// The value that stands for each of the header's, in one copy of it.
#[derive(Default)]
struct Copies(FxHashMap<Value, Value>);

impl Copies {
    fn of(&self, value: Value) -> Value {
        self.0.get(&value).copied().unwrap_or(value)
    }

    fn of_all(&self, values: &[Value]) -> Values {
        values.iter().map(|&value| self.of(value)).collect()
    }

    fn bind(&mut self, old: &[Value], new: &[Value]) {
        self.0.extend(old.iter().copied().zip(new.iter().copied()));
    }

    /// Builds a copy of each node, none of which has a loop or a break in it.
    fn build(&mut self, b: &mut Builder, nodes: &[Node]) {
        for &node in nodes {
            let NodeData { operation, operands, results, regions, origin } = b.graph.nodes[node].clone();
            let operands = self.of_all(&operands);
            b.origin = origin;
            let copies = if regions.is_empty() {
                let types: Vec<Type> = results.iter().map(|&result| b.graph.scalar(result).into()).collect();
                b.operation(operation, &operands, &types)
            } else {
                b.either(operands[0], |b, truth| {
                    let arm = b.graph.regions[regions[usize::from(!truth)]].clone();
                    self.build(b, &arm.nodes);
                    self.of_all(&arm.exit.values)
                })
            };
            self.bind(&results, &copies);
        }
    }
}

/// How many nodes a copy of this one would make. `None` if it has a loop, a block or a break; or if it
/// synchronises, since a loop that waits for other waves gains nothing from one branch less.
fn copy_size(graph: &Graph, node: Node) -> Option<usize> {
    let data = &graph.nodes[node];
    if matches!(graph.declarations.effect(&data.operation), Effect::Signal(_) | Effect::Fence) {
        return None;
    }
    data.regions.iter().map(|&arm| &graph.regions[arm]).try_fold(1, |size, arm| {
        (matches!(data.operation, Operation::Conditional(_)) && arm.exit.kind == ExitKind::Yield)
            .then_some(())?;
        arm.nodes.iter().try_fold(size, |size, &inner| Some(size + copy_size(graph, inner)?))
    })
}

/// How one loop is to be inverted.
struct Inversion {
    node: Node,
    exit: ExitTest,
    rotates: bool,
}

impl Inversion {
    /// `never_ends` says that control never comes out at the loop's own end. Only then may the exit be one that leaves
    /// a node further out, since that break has to follow the loop.
    fn plan(graph: &Graph, node: Node, never_ends: bool) -> Option<Inversion> {
        let data = Some(&graph.nodes[node]).filter(|data| is_endless(graph, data))?;
        let body = &graph.regions[data.regions[0]].nodes;
        let exit_at =
            |position| ExitTest::at(graph, body, position).filter(|exit| never_ends || exit.target == node);
        let last =
            body.iter().rposition(|&inner| !matches!(graph.nodes[inner].operation, Operation::Assign(_)))?;
        let sinking = |max_tail: usize| {
            exit_at(last).filter(|_| body.len() - last - 1 <= max_tail).map(|exit| (exit, false))
        };
        let rotation = || {
            let sizes = body.iter().scan(0, |size, &inner| {
                *size += copy_size(graph, inner)?;
                Some(*size).filter(|&size| size <= MAX_HEADER)
            });
            Some(sizes.count()).filter(|&header| header <= last).and_then(exit_at).map(|exit| (exit, true))
        };
        let (exit, rotates) = sinking(0).or_else(rotation).or_else(|| sinking(MAX_TAIL))?;
        Some(Inversion { node, exit, rotates })
    }

    /// Appends the inverted loop to the region that held it.
    fn apply(self, b: &mut Builder, region: Region) {
        let Inversion { node, ref exit, rotates } = self;
        let (body, origin) = (b.graph.nodes[node].regions[0], b.graph.nodes[node].origin);
        b.graph.regions[body].nodes.splice(exit.position..=exit.position, exit.nodes.iter().copied());
        let (entry, (again, leaving)) = if rotates {
            let (entry, bottom) = self.rotate(b, region, body);
            (Some(entry), bottom)
        } else {
            (None, b.appending_to(body, |b| exit.build(b, &Copies::default())))
        };
        b.graph.regions[body].exit.values[0] = again;

        // The loop now has other results. If its old ones were used, they keep their names and their ranges.
        let old_results = std::mem::take(&mut b.graph.nodes[node].results);
        let slots = self.leave_by_slots(b, body, &leaving);
        let mut results: Values = slots.iter().map(|&slot| b.graph.nodes[node].results[slot]).collect();
        let (mut outer, mut positions) = (node, slots);
        if let Some((runs, skipping)) = entry.filter(|&(runs, _)| b.graph.constant(runs) != Some(1)) {
            outer = b.graph.add_node(Operation::Conditional(None), &[runs], origin);
            positions = (0..results.len()).collect();
            for (nodes, values) in [(vec![node], results.clone()), (Vec::new(), skipping)] {
                let arm = b.graph.add_region(outer);
                let exit = Exit { kind: ExitKind::Yield, values, origin };
                b.graph.regions[arm] = RegionData { parameters: Values::new(), nodes, exit };
            }
            results = results.iter().map(|&result| add_result(b, outer, result)).collect();
        }
        b.graph.regions[region].nodes.push(outer);
        if exit.target == node {
            for (position, result) in positions.into_iter().zip(old_results) {
                b.graph.nodes[outer].results[position] = result;
                b.graph.values[result].definition = Definition::Result(outer);
            }
        } else {
            b.graph.regions[region].exit =
                Exit { kind: ExitKind::Break(exit.target), values: results, origin };
        }
    }

    /// Replaces the header by a copy before the loop and another at its bottom. Returns what each copy makes of the
    /// exit, as [`ExitTest::build`] does.
    fn rotate(&self, b: &mut Builder, region: Region, body: Region) -> ((Value, Values), (Value, Values)) {
        let header: Vec<Node> =
            b.graph.regions[body].nodes.drain(..self.exit.position + self.exit.nodes.len()).collect();
        let parameters = b.graph.regions[body].parameters.clone();
        // An operation that takes no instruction stays at the top, since carrying its result would take a register.
        let (free, computing): (Vec<Node>, Vec<Node>) = header.iter().partition(|&&inner| {
            matches!(
                b.graph.nodes[inner].operation,
                Operation::Assign(Bitcast | Low | High | AsHalf | HalfBits)
            )
        });
        b.graph.regions[body].nodes.splice(..0, free);
        let carried: Values =
            computing.iter().flat_map(|&inner| &b.graph.nodes[inner].results).copied().collect();
        for &value in &carried {
            b.graph.values[value].definition = Definition::Parameter(body);
            b.graph.regions[body].parameters.push(value);
        }
        let copy = |b: &mut Builder, into: Region, arguments: &[Value]| {
            let mut copies = Copies::default();
            copies.bind(&parameters, arguments);
            b.appending_to(into, |b| {
                copies.build(b, &header);
                (self.exit.build(b, &copies), copies.of_all(&carried))
            })
        };
        let (initial, next) =
            (b.graph.nodes[self.node].operands.clone(), b.graph.regions[body].exit.values.clone());
        let ((entry, first), (bottom, later)) = (copy(b, region, &initial), copy(b, body, &next[1..]));
        b.graph.nodes[self.node].operands.extend(first);
        b.graph.regions[body].exit.values.extend(later);
        (entry, bottom)
    }

    /// Makes each value that leaves the loop come out as a carried one, and returns the index of each among those. The
    /// other breaks to the same node are made to pass their values in the same way. Gives the loop its results.
    fn leave_by_slots(&self, b: &mut Builder, body: Region, leaving: &[Value]) -> Vec<usize> {
        let mut free = FxHashMap::<Value, Vec<usize>>::default();
        for (slot, &next) in b.graph.regions[body].exit.values[1..].iter().enumerate().rev() {
            free.entry(next).or_default().push(slot);
        }
        let slot_for = |&value: &Value| {
            free.get_mut(&value).and_then(Vec::pop).unwrap_or_else(|| {
                let ty = b.scalar(value);
                let (zero, parameter) =
                    (b.constant(ty, 0), b.graph.add_parameter(body, ty.into(), b.origin.location));
                b.ranges[parameter] = Range::up_to(ty.mask());
                b.graph.nodes[self.node].operands.push(zero);
                b.graph.regions[body].exit.values.push(value);
                b.graph.regions[body].parameters.len() - 1
            })
        };
        let slots: Vec<usize> = leaving.iter().map(slot_for).collect();
        let (parameters, mut regions) = (b.graph.regions[body].parameters.clone(), Vec::new());
        b.graph.walk(body, &mut |_, data| regions.extend_from_slice(&data.regions));
        for inner in regions {
            let exit = &mut b.graph.regions[inner].exit;
            if exit.kind == ExitKind::Break(self.exit.target) {
                let passed = std::mem::replace(&mut exit.values, parameters.clone());
                slots.iter().zip(passed).for_each(|(&slot, value)| exit.values[slot] = value);
                exit.kind = ExitKind::Break(self.node);
            }
        }
        parameters.iter().for_each(|&parameter| _ = add_result(b, self.node, parameter));
        slots
    }
}

/// Gives a node one more result, which has the type of `like` and may have any value.
fn add_result(b: &mut Builder, node: Node, like: Value) -> Value {
    let ty = b.scalar(like);
    let result = b.graph.add_result(node, ty.into());
    b.ranges[result] = Range::up_to(ty.mask());
    result
}
