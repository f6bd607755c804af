//! Finds the range of each 64-bit integer at each of its uses, and what flows into the results of branches and loops.
//!
//! Takes a graph with the ranges that the builder gave it, and improves on those in two ways. It records what the
//! conditions around a use imply. And it bounds the values that loops carry, by how much they grow in one iteration:
//!
//! ```text
//! for i in 0..100 carrying (n = 0) {
//!     yield if c { n + 2 } else { n }        at most 2 more than n, so n never passes 200
//! }
//! ```
//!
//! Such a bound may lead to others, so the walk is repeated a few times. The ranges are sound after every walk.

use super::differences::{self, Linear};
use super::{WORD_MAX, is_wide, rules};
use crate::analysis::ranges::{self, Range, Ranges};
use crate::ir::*;
use crate::opt::builder::Builder;
use rustc_hash::FxHashMap;

const MAX_WALKS: usize = 4;

/// Where a value is used.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Site {
    Node(Node),
    Exit(Region),
}

#[derive(Default)]
pub struct Survey {
    /// The range of each value where it is defined.
    pub ranges: Ranges,
    at_uses: FxHashMap<(Site, Value), Range>,
    /// The values that flow into each 64-bit result of a block, a conditional or a loop. A loop's initial value is
    /// the first.
    pub sources: FxHashMap<Value, Vec<(Site, Value)>>,
    /// The result that belongs to each 64-bit value that a loop carries.
    results: FxHashMap<Value, Value>,
}

impl Survey {
    pub fn range_at(&self, site: Site, value: Value) -> Range {
        self.at_uses.get(&(site, value)).copied().unwrap_or(self.ranges[value])
    }

    /// A loop's parameter and its result are one variable, which the result stands for. Any other value stands for
    /// itself.
    pub fn variable(&self, value: Value) -> Value {
        self.results.get(&value).copied().unwrap_or(value)
    }
}

pub fn survey(graph: Graph, ranges: Ranges) -> (Graph, Survey) {
    let mut walker = Walker::default();
    walker.find_sources(&graph);
    let (body, mut b) = (graph.body(), Builder::editing(graph, ranges));
    for _ in 0..MAX_WALKS {
        walker.region(&mut b, body, None);
        if !std::mem::take(&mut walker.has_new_bound) {
            break;
        }
    }
    (b.graph, Survey { ranges: b.ranges, ..walker.survey })
}

/// An upper bound on a value: it is at most `base`, or else at most `step` more than a loop's parameter.
#[derive(Clone, Copy)]
struct Growth {
    parameter: Value,
    step: u64,
    base: u64,
}

impl Growth {
    fn plus(self, amount: u64) -> Growth {
        // A base of 0 says nothing that the step does not, since the parameter is at least 0.
        let base = if self.base == 0 { 0 } else { self.base.saturating_add(amount) };
        Growth { step: self.step.saturating_add(amount), base, ..self }
    }
}

#[derive(Default)]
struct Walker {
    survey: Survey,
    growths: FxHashMap<Value, Growth>,
    /// One for each ordering of 64-bit integers that holds at the current place.
    gaps: Vec<Linear>,
    has_new_bound: bool,
}

impl Walker {
    fn find_sources(&mut self, graph: &Graph) {
        let Survey { sources, results, .. } = &mut self.survey;
        // Each list ends with one value for each of the node's results.
        let paired = |node: Node, list: &[Value]| -> Vec<(Value, Value)> {
            let data = &graph.nodes[node];
            let merges = data.operation.is_loop()
                || matches!(data.operation, Operation::Block | Operation::Conditional(_));
            let pairs = data.results.iter().copied().rev().zip(list.iter().copied().rev());
            pairs.filter(|&(result, _)| merges && is_wide(graph, result)).collect()
        };
        graph.walk(graph.body(), &mut |node, data| {
            let mut flow = |site: Site, target: Node, values: &[Value]| {
                for (result, value) in paired(target, values) {
                    sources.entry(result).or_default().push((site, value));
                }
            };
            if data.operation.is_loop() {
                flow(Site::Node(node), node, &data.operands);
                let parameters = paired(node, &graph.regions[data.regions[0]].parameters);
                results.extend(parameters.into_iter().map(|(result, parameter)| (parameter, result)));
            }
            for &region in &data.regions {
                let exit = &graph.regions[region].exit;
                match exit.kind {
                    ExitKind::Yield => flow(Site::Exit(region), node, &exit.values),
                    ExitKind::Break(target) => flow(Site::Exit(region), target, &exit.values),
                    ExitKind::Unreachable => {}
                }
            }
        });
    }

    /// `fact` is a condition, and the value that it has in the region.
    fn region(&mut self, b: &mut Builder, region: Region, fact: Option<(Value, bool)>) {
        let outer = self.gaps.len();
        b.appending_to(region, |b| {
            if let Some((condition, truth)) = fact {
                self.assume(b, condition, truth);
            }
            for node in b.graph.regions[region].nodes.clone() {
                self.node(b, node);
            }
            self.record(b, Site::Exit(region), &b.graph.regions[region].exit.values);
        });
        self.gaps.truncate(outer);
    }

    fn assume(&mut self, b: &mut Builder, condition: Value, truth: bool) {
        for (comparison, operands) in b.assume(condition, truth) {
            self.order(b, comparison, operands);
        }
    }

    /// Notes that a comparison holds.
    fn order(&mut self, b: &Builder, comparison: Comparison, [x, y]: [Value; 2]) {
        if !is_wide(&b.graph, x) || ![x, y].iter().all(|&value| b.ranges[value].is_natural(b.scalar(x))) {
            return;
        }
        match comparison {
            Comparison::Lt | Comparison::Le => {
                self.gaps.push(Linear::gap(b, [x, y], comparison == Comparison::Le))
            }
            Comparison::Gt | Comparison::Ge => self.order(b, comparison.swapped(), [y, x]),
            Comparison::Eq | Comparison::Ne => {}
        }
    }

    fn record(&mut self, b: &Builder, site: Site, values: &[Value]) {
        if values.iter().any(|&value| is_wide(&b.graph, value)) {
            self.survey.at_uses.extend(values.iter().map(|&value| ((site, value), b.ranges[value])));
        }
    }

    fn node(&mut self, b: &mut Builder, node: Node) {
        let NodeData { operation, operands, results, regions, .. } = b.graph.nodes[node].clone();
        self.record(b, Site::Node(node), &operands);
        match operation {
            Operation::Assign(operator) if b.are_scalars(&operands) && b.are_scalars(&results) => {
                self.assign(b, operator, &operands, results[0])
            }
            Operation::Wave(WaveOp::First | WaveOp::Shuffle) if is_wide(&b.graph, results[0]) => {
                tighten(b, results[0], Range::up_to(b.ranges[operands[0]].max));
            }
            Operation::Conditional(_) => {
                self.region(b, regions[0], Some((operands[0], true)));
                self.region(b, regions[1], Some((operands[0], false)));
                let [yes, no] = [0, 1].map(|arm| b.graph.regions[regions[arm]].exit.kind == ExitKind::Yield);
                if yes != no {
                    self.assume(b, operands[0], yes);
                }
                results.iter().for_each(|&result| self.merge(b, result));
            }
            _ if operation.is_loop() => self.repetition(b, node),
            _ => {
                regions.iter().for_each(|&region| self.region(b, region, None));
                results.iter().for_each(|&result| self.merge(b, result));
            }
        }
    }

    fn assign(&mut self, b: &mut Builder, operator: Operator, operands: &[Value], result: Value) {
        let (ty, known) = (b.scalar(result), Vec::from_iter(operands.iter().map(|&value| b.ranges[value])));
        tighten(b, result, ranges::of_operator(operator, ty, b.scalar(operands[0]), &known));
        if !is_wide(&b.graph, result) {
            return;
        }
        // This holds even of a quotient by zero, which is unspecified, because the rule is always applied.
        if rules::on_words(operator, b.scalar(operands[0]), &known).is_some() {
            tighten(b, result, Range::up_to(WORD_MAX));
        }
        if matches!(operator, Operator::Add | Operator::Sub)
            && let Some(range) = differences::range(b, result, &self.gaps)
        {
            tighten(b, result, range);
        }
        let growth = match (operator, operands) {
            (Operator::Add, &[x, y]) => [(x, y), (y, x)]
                .into_iter()
                .filter_map(|(grown, term)| Some(self.growths.get(&grown)?.plus(b.ranges[term].max)))
                .min_by_key(|growth| growth.step),
            (Operator::Select, &[_, yes, no]) => {
                self.either(None, &[yes, no].map(|value| (value, b.ranges[value])))
            }
            _ => None,
        };
        self.growths.extend(growth.map(|growth| (result, growth)));
    }

    /// The growth of a value that is one of these. It is measured from `parameter`, or else from the first that any
    /// of them grows from.
    fn either(&self, parameter: Option<Value>, values: &[(Value, Range)]) -> Option<Growth> {
        let growth =
            |&(value, range): &(Value, Range)| self.growths.get(&value).filter(|_| range.max > WORD_MAX);
        let parameter = parameter.or_else(|| Some(values.iter().find_map(growth)?.parameter))?;
        let widen = |all: Growth, one: &(Value, Range)| match growth(one) {
            Some(own) if own.parameter == parameter => {
                Growth { parameter, step: all.step.max(own.step), base: all.base.max(own.base) }
            }
            _ => Growth { base: all.base.max(one.1.max), ..all },
        };
        Some(values.iter().fold(Growth { parameter, step: 0, base: 0 }, widen))
    }

    /// The values that flow into a result, each with its range there.
    fn sources(&self, result: Value) -> Vec<(Value, Range)> {
        let sources = self.survey.sources.get(&result).into_iter().flatten();
        sources.map(|&(site, value)| (value, self.survey.at_uses[&(site, value)])).collect()
    }

    /// Bounds a result of a block or a conditional.
    fn merge(&mut self, b: &mut Builder, result: Value) {
        let sources = self.sources(result);
        if let Some(range) = sources.iter().map(|source| source.1).reduce(Range::union) {
            tighten(b, result, range);
            self.growths.extend(self.either(None, &sources).map(|growth| (result, growth)));
        }
    }

    fn repetition(&mut self, b: &mut Builder, node: Node) {
        let data = b.graph.nodes[node].clone();
        let mut carried = b.graph.regions[data.regions[0]].parameters.clone();
        let (mut trips, outer) = (u64::MAX, self.gaps.len());
        if let Operation::ForLoop { inclusive, .. } = data.operation {
            let (counter, bounds) = (carried.remove(0), [0, 1, 2].map(|i| b.ranges[data.operands[i]]));
            let range = ranges::of_counter(bounds, inclusive, b.scalar(counter));
            tighten(b, counter, range);
            self.order(b, Comparison::Le, [data.operands[0], counter]);
            self.order(
                b,
                if inclusive { Comparison::Le } else { Comparison::Lt },
                [counter, data.operands[1]],
            );
            trips = ((range.max - range.min) / bounds[2].min.max(1)).saturating_add(1);
        }
        carried.retain(|parameter| is_wide(&b.graph, *parameter));
        self.growths.extend(carried.iter().map(|&it| (it, Growth { parameter: it, step: 0, base: 0 })));
        self.region(b, data.regions[0], None);
        self.gaps.truncate(outer);
        for parameter in carried {
            let result = self.survey.variable(parameter);
            let sources = self.sources(result);
            let ((initial, first), later) = (sources[0], &sources[1..]);
            let Growth { step, base, .. } = self.either(Some(parameter), later).expect("it has a parameter");
            let total = step.saturating_mul(trips);
            let bound = Range::up_to(first.max.max(base).saturating_add(total));
            self.has_new_bound |= bound.max < b.ranges[parameter].max;
            [parameter, result].into_iter().for_each(|value| tighten(b, value, bound));
            let outer = self.growths.get(&initial).map(|&own| Growth { base: own.base.max(base), ..own });
            self.growths.extend(outer.map(|growth| (result, growth.plus(total))));
        }
    }
}

fn tighten(b: &mut Builder, value: Value, range: Range) {
    b.ranges[value] = b.ranges[value].intersection(range);
}
