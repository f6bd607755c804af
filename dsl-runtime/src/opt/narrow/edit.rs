//! Carries out a [`Plan`]: takes the graph that it was made for, and replaces each 64-bit integer that is not kept by
//! its forms, in place.
//!
//! A form is computed where its value was. Only truncations and extensions, which cost nothing, are made at the uses.

use super::plan::{Plan, is_replaceable};
use super::rules::{Form, Recipe};
use super::survey::Site;
use super::{WORD_MAX, is_wide};
use crate::ir::Operator::*;
use crate::ir::Scalar::{Bool, I32, U32};
use crate::ir::*;
use rustc_hash::FxHashMap;

/// Returns whether anything has become narrower.
pub fn apply(graph: &mut Graph, plan: &Plan) -> bool {
    let (root, body, origin) = (graph.root, graph.body(), graph.nodes[graph.root].origin);
    let is_input = |&value: &Value| matches!(graph.values[value].definition, Definition::Input(_));
    let inputs: Vec<Value> = graph.values.keys().filter(is_input).collect();
    let mut editor = Editor {
        graph,
        plan,
        lows: FxHashMap::default(),
        capped: FxHashMap::default(),
        renamed: FxHashMap::default(),
        nodes: Vec::new(),
        origin,
        has_narrowed: false,
    };
    editor.region(root, body, &inputs);
    editor.has_narrowed
}

struct Editor<'a> {
    graph: &'a mut Graph,
    plan: &'a Plan,
    lows: FxHashMap<Value, Value>,
    capped: FxHashMap<Value, Value>,
    /// The forms that stand for the results of casts to `u32`.
    renamed: FxHashMap<Value, Value>,
    /// The current region's nodes so far.
    nodes: Vec<Node>,
    origin: Origin,
    has_narrowed: bool,
}

impl Editor<'_> {
    /// `given` are the old values that the region starts with.
    fn region(&mut self, owner: Node, region: Region, given: &[Value]) {
        let outer = std::mem::take(&mut self.nodes);
        given.iter().for_each(|&value| self.cap_if_needed(value));
        for node in std::mem::take(&mut self.graph.regions[region].nodes) {
            self.origin = self.graph.nodes[node].origin;
            self.node(node);
        }
        let Exit { kind, values, origin } = self.graph.regions[region].exit.clone();
        self.origin = origin;
        let target = if let ExitKind::Break(target) = kind { target } else { owner };
        self.graph.regions[region].exit.values = self.pass(Site::Exit(region), &values, target);
        self.graph.regions[region].nodes = std::mem::replace(&mut self.nodes, outer);
    }

    fn node(&mut self, node: Node) {
        let (data, site, plan) = (self.graph.nodes[node].clone(), Site::Node(node), self.plan);
        if is_replaceable(self.graph, &data) && !plan.is_kept(data.results[0]) {
            for form in plan.forms(self.graph, data.results[0]) {
                let (recipe, forms) = plan.rule(self.graph, node, form).expect("it would have been kept");
                let operands = self.take_all(site, &data.operands, &forms);
                let value = self.follow(recipe, &data.operation, &operands);
                self.define(data.results[0], form, value);
            }
            return;
        }
        // A request to unroll or to pipeline must stay directly before its loop.
        let is_request = |&node: &Node| {
            matches!(
                self.graph.nodes[node].operation,
                Operation::Unroll(_) | Operation::UnrollOverArrays | Operation::Pipeline(_)
            )
        };
        let count = self.nodes.iter().rev().take_while(|node| is_request(node)).count();
        let requests = self.nodes.split_off(self.nodes.len() - count);
        let forms = plan.operand_forms(self.graph, node);
        let mut operands = self.take_all(site, &data.operands, &forms);
        operands.extend(self.pass(site, &data.operands[forms.len()..], node));
        self.nodes.extend(requests);
        if data.operation == Operation::Assign(Cast)
            && [operands[0], data.results[0]].iter().all(|&it| self.graph.values[it].ty == U32.into())
        {
            self.renamed.insert(data.results[0], operands[0]);
            return;
        }
        self.graph.nodes[node].operands = operands;
        for &region in &data.regions {
            let old = self.graph.regions[region].parameters.clone();
            self.graph.regions[region].parameters = self.replace(&old, Definition::Parameter(region));
            // The loop counts even if nothing uses its counter.
            if forms.first().is_some_and(|&form| form != Form::Whole)
                && plan.forms(self.graph, old[0]).is_empty()
            {
                let counter =
                    self.graph.add_value(U32.into(), Definition::Parameter(region), data.origin.location);
                self.graph.regions[region].parameters.insert(0, counter);
            }
            self.origin = data.origin;
            self.region(node, region, &old);
        }
        self.origin = data.origin;
        self.graph.nodes[node].results = self.replace(&data.results, Definition::Result(node));
        self.nodes.push(node);
        data.results.iter().for_each(|&result| self.cap_if_needed(result));
    }

    /// The parameters or results that take the place of the old ones.
    fn replace(&mut self, old: &[Value], definition: Definition) -> Values {
        let mut new = Values::new();
        for &value in old {
            for form in self.plan.forms(self.graph, value) {
                if form == Form::Whole {
                    new.push(value);
                } else {
                    let word =
                        self.graph.add_value(U32.into(), definition, self.graph.values[value].location);
                    self.define(value, form, word);
                    new.push(word);
                }
            }
        }
        new
    }

    /// Values that flow into a node's results, in the forms that those have. The list ends with one for each result.
    fn pass(&mut self, site: Site, values: &[Value], target: Node) -> Values {
        let (results, mut passed) = (self.graph.nodes[target].results.clone(), Values::new());
        for (index, &value) in values.iter().enumerate() {
            match (results.len() + index).checked_sub(values.len()) {
                Some(position) => {
                    for form in self.plan.forms(self.graph, results[position]) {
                        passed.push(self.take(site, value, form));
                    }
                }
                None => passed.push(self.take(site, value, Form::Whole)),
            }
        }
        passed
    }

    fn define(&mut self, old: Value, form: Form, new: Value) {
        self.graph.values[new].name = self.graph.values[new].name.or(self.graph.values[old].name);
        if form == Form::Low { &mut self.lows } else { &mut self.capped }.insert(old, new);
    }

    fn take_all(&mut self, site: Site, values: &[Value], forms: &[Form]) -> Values {
        values.iter().zip(forms).map(|(&value, &form)| self.take(site, value, form)).collect()
    }

    /// That form of an old value, for a use at `site`.
    fn take(&mut self, site: Site, value: Value, form: Form) -> Value {
        if !is_wide(self.graph, value) {
            return self.renamed.get(&value).copied().unwrap_or(value);
        }
        let word = match (self.graph.constant(value), self.plan.serving(site, value, form)) {
            (Some(_), _) if form == Form::Whole => return value,
            (Some(bits), _) => {
                return self.constant(if form == Form::Low { bits } else { bits.min(WORD_MAX) } as u32);
            }
            (None, Form::Whole) => return value,
            (None, Form::Low) if self.plan.is_kept(value) => self.assign(Cast, U32, &[value]),
            (None, Form::Low) => self.lows[&value],
            (None, Form::Capped(_)) => self.capped[&value],
        };
        if form == Form::Whole {
            return self.assign(Cast, self.graph.scalar(value), &[word]);
        }
        self.has_narrowed |=
            !self.plan.is_kept(value) || self.plan.survey.range_at(site, value).max <= WORD_MAX;
        word
    }

    fn cap_if_needed(&mut self, value: Value) {
        if self.plan.needs_capping(value) {
            let (low, high) = (self.assign(Cast, U32, &[value]), self.assign(High, U32, &[value]));
            let capped = self.saturated(low, high);
            self.capped.insert(value, capped);
            self.has_narrowed = true;
        }
    }

    fn follow(&mut self, recipe: Recipe, operation: &Operation, operands: &[Value]) -> Value {
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        match recipe {
            Recipe::Same => self.emit(operation.clone(), U32, operands),
            Recipe::Copy => a,
            Recipe::SaturatingSum => self.assign(SaturatingAdd, U32, operands),
            Recipe::Scale { factor, limit } => self.scale(a, factor, limit),
            Recipe::SaturatingProduct => {
                let [low, high] = [Mul, MulHigh].map(|half| self.assign(half, U32, operands));
                self.saturated(low, high)
            }
            Recipe::Difference => {
                let difference = self.assign(Sub, U32, operands);
                self.all_ones_unless(a, Comparison::Ge, b, difference)
            }
            Recipe::Natural => {
                let (signed, top) = (self.assign(Cast, I32, &[a]), self.constant(31));
                let sign = self.assign(Shr, I32, &[signed, top]);
                let bits = self.assign(Or, I32, &[signed, sign]);
                self.assign(Bitcast, U32, &[bits])
            }
        }
    }

    /// `value * factor`, capped at `limit`.
    fn scale(&mut self, value: Value, factor: u32, limit: u32) -> Value {
        let (enough, multiplier) = (limit.div_ceil(factor), self.constant(factor));
        match enough.checked_mul(factor) {
            // Doubling saturates in one instruction. But a product that stops just at the limit saves an index its check.
            most if factor == 2 && most != Some(limit) => self.assign(SaturatingAdd, U32, &[value, value]),
            Some(_) => {
                let enough = self.constant(enough);
                let clamped = self.assign(Min, U32, &[value, enough]);
                self.assign(Mul, U32, &[clamped, multiplier])
            }
            None => {
                let (product, enough) = (self.assign(Mul, U32, &[value, multiplier]), self.constant(enough));
                self.all_ones_unless(value, Comparison::Lt, enough, product)
            }
        }
    }

    /// The number with those halves, saturated to a `u32`.
    fn saturated(&mut self, low: Value, high: Value) -> Value {
        let zero = self.constant(0);
        self.all_ones_unless(high, Comparison::Eq, zero, low)
    }

    fn all_ones_unless(&mut self, a: Value, test: Comparison, b: Value, value: Value) -> Value {
        let (holds, ones) = (self.assign(Compare(test), Bool, &[a, b]), self.constant(u32::MAX));
        self.assign(Select, U32, &[holds, value, ones])
    }

    fn constant(&mut self, number: u32) -> Value {
        self.graph.add_value(U32.into(), Definition::Constant(number.into()), self.origin.location)
    }

    fn assign(&mut self, operator: Operator, ty: Scalar, operands: &[Value]) -> Value {
        self.emit(Operation::Assign(operator), ty, operands)
    }

    fn emit(&mut self, operation: Operation, ty: Scalar, operands: &[Value]) -> Value {
        let node = self.graph.add_node(operation, operands, self.origin);
        self.nodes.push(node);
        self.graph.add_result(node, ty.into())
    }
}
