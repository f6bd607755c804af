//! Finds which forms of each 64-bit integer are needed: takes a surveyed graph, and gives a [`Plan`].
//!
//! It is a backward data-flow analysis. Needs only grow, so visiting the nodes in reverse until none does gives a fixed
//! point.

use super::rules::{self, Form, Forms, Recipe};
use super::survey::{Site, Survey};
use super::{WORD_MAX, is_wide};
use crate::analysis::ranges::Range;
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

/// A loop that counts down raises its limit in every round. From this round on, a limit that rises goes to the top.
const WIDENING_ROUND: usize = 3;

/// No array in LDS is this long.
const BEYOND_LDS: u32 = 1 << 24;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Needs {
    is_kept: bool,
    low: bool,
    limit: Option<u32>,
}

pub struct Plan {
    pub survey: Survey,
    needs: SecondaryMap<Value, Needs>,
    /// For each `u32` that is made from a 64-bit integer: the limit from which its uses cannot tell numbers apart.
    limits: FxHashMap<Value, u32>,
    round: usize,
    has_grown: bool,
}

impl Plan {
    pub fn new(graph: &Graph, survey: Survey) -> Plan {
        let mut nodes = vec![graph.root];
        graph.walk(graph.body(), &mut |node, _| nodes.push(node));
        let limits = index_limits(graph, &nodes);
        let mut plan = Plan { survey, needs: SecondaryMap::new(), limits, round: 0, has_grown: false };
        for (value, data) in &graph.values {
            plan.needs[value].is_kept = matches!(data.definition, Definition::Input(_));
        }
        plan.solve(graph, &nodes);
        // Some forms were needed only by rules that have since given way to keeping a value.
        plan.needs
            .values_mut()
            .for_each(|needs| *needs = Needs { is_kept: needs.is_kept, ..Needs::default() });
        plan.solve(graph, &nodes);
        plan
    }

    fn solve(&mut self, graph: &Graph, nodes: &[Node]) {
        (self.round, self.has_grown) = (0, true);
        while std::mem::take(&mut self.has_grown) {
            nodes.iter().rev().for_each(|&node| self.visit(graph, node));
            self.round += 1;
        }
    }

    pub fn is_kept(&self, value: Value) -> bool {
        self.needs[self.survey.variable(value)].is_kept
    }

    /// Whether the capped form of a value that is kept is needed too.
    pub fn needs_capping(&self, value: Value) -> bool {
        self.is_kept(value) && self.needs[self.survey.variable(value)].limit.is_some()
    }

    /// The forms that take the place of a value where it is defined.
    pub fn forms(&self, graph: &Graph, value: Value) -> Forms {
        let Needs { is_kept, low, limit } = self.needs[self.survey.variable(value)];
        if is_kept || !is_wide(graph, value) {
            return smallvec![Form::Whole];
        }
        low.then_some(Form::Low).into_iter().chain(limit.map(Form::Capped)).collect()
    }

    /// The form that serves a use which asks for `form`. Where a value fits, all of its forms are equal, and the one
    /// that is likeliest to exist serves.
    pub fn serving(&self, site: Site, value: Value, form: Form) -> Form {
        let max = self.survey.range_at(site, value).max;
        match (form, self.is_kept(value)) {
            _ if max > WORD_MAX => form,
            (Form::Capped(_), true) => Form::Low,
            (Form::Whole | Form::Low, false) => Form::exact_up_to(max),
            _ => form,
        }
    }

    fn ranges(&self, graph: &Graph, node: Node) -> Vec<Range> {
        graph.nodes[node].operands.iter().map(|&it| self.survey.range_at(Site::Node(node), it)).collect()
    }

    /// Whether an operand is kept and may not fit. Comparing it whole costs less than capping it first.
    fn has_kept_operand(&self, graph: &Graph, node: Node) -> bool {
        let mut operands = graph.nodes[node].operands.iter().zip(self.ranges(graph, node));
        operands.any(|(&operand, range)| self.is_kept(operand) && range.max > WORD_MAX)
    }

    /// How a node gives that form of its 64-bit result.
    pub fn rule(&self, graph: &Graph, node: Node, form: Form) -> Option<(Recipe, Forms)> {
        let NodeData { operation, operands, results, .. } = &graph.nodes[node];
        let (from, ranges) = (graph.scalar(*operands.first()?), self.ranges(graph, node));
        let max = self.survey.ranges[results[0]].max;
        match form {
            Form::Whole => None,
            _ if !operands.iter().all(|&it| matches!(graph.values[it].ty, Type::Scalar(_))) => None,
            Form::Capped(limit) if *operation == Operation::Assign(Operator::Min) => {
                let only_caps = ranges[1].single() == Some(WORD_MAX);
                let limit = u64::from(limit).min(max.saturating_add(1)) as u32;
                rules::capped(operation, from, &ranges, limit)
                    .filter(|_| only_caps || !self.has_kept_operand(graph, node))
            }
            Form::Capped(limit) if max > WORD_MAX => rules::capped(operation, from, &ranges, limit),
            _ => rules::low(operation, from, &ranges),
        }
    }

    /// The forms of the operands of a node whose results stay as they are. The values that a loop carries are left out.
    pub fn operand_forms(&self, graph: &Graph, node: Node) -> Forms {
        let data = &graph.nodes[node];
        let carried = if data.operation.is_loop() { data.results.len() } else { 0 };
        let mut forms: Forms = smallvec![Form::Whole; data.operands.len() - carried];
        if !data.operands.iter().any(|&operand| is_wide(graph, operand)) {
            return forms;
        }
        let (from, ranges) = (graph.scalar(data.operands[0]), self.ranges(graph, node));
        let gives_scalar = data.results.iter().all(|&it| matches!(graph.values[it].ty, Type::Scalar(_)));
        match data.operation {
            Operation::Assign(Operator::Shl | Operator::Shr) if gives_scalar => forms[1] = Form::Low,
            Operation::Assign(Operator::Compare(comparison))
                if gives_scalar
                    && !self.has_kept_operand(graph, node)
                    && let Some(both) = rules::comparison(comparison, from, [ranges[0], ranges[1]]) =>
            {
                forms.copy_from_slice(&both)
            }
            Operation::Assign(Operator::Cast) if gives_scalar => {
                let (to, fits) = (graph.scalar(data.results[0]), ranges[0].max <= WORD_MAX);
                match self.limits.get(&data.results[0]) {
                    Some(&limit) if fits => forms[0] = Form::Capped(limit),
                    _ if fits || to.is_integer() && to.bits() < 64 => forms[0] = Form::Low,
                    _ => {}
                }
            }
            Operation::Assign(Operator::CountOnes) if ranges[0].max <= WORD_MAX => forms[0] = Form::Low,
            Operation::ForLoop { inclusive, .. } => {
                let counter = graph.regions[data.regions[0]].parameters[0];
                let test = if inclusive { Comparison::Le } else { Comparison::Lt };
                if ranges[1].max.max(self.survey.ranges[counter].max) <= WORD_MAX
                    && let Some(both) = rules::comparison(test, from, [ranges[0], ranges[1]])
                {
                    forms[..2].copy_from_slice(&both);
                }
            }
            _ => {}
        }
        forms
    }

    /// Passes the needs of a node's results on to what they are made from.
    fn visit(&mut self, graph: &Graph, node: Node) {
        let (data, site) = (&graph.nodes[node], Site::Node(node));
        if is_replaceable(graph, data) && !self.is_kept(data.results[0]) {
            let rule = |form| self.rule(graph, node, form);
            let rules: Option<Vec<_>> = self.forms(graph, data.results[0]).into_iter().map(rule).collect();
            if let Some(rules) = rules {
                return rules.iter().for_each(|rule| self.request_all(graph, site, &data.operands, &rule.1));
            }
        }
        let forms = self.operand_forms(graph, node);
        self.request_all(graph, site, &data.operands, &forms);
        for &result in data.results.iter().filter(|&&result| is_wide(graph, result)) {
            let Some(sources) = self.survey.sources.get(&result).cloned() else {
                self.keep(result);
                continue;
            };
            for form in self.forms(graph, result) {
                sources.iter().for_each(|&(site, source)| self.request(graph, site, source, form));
            }
        }
        // Whatever else enters or leaves a region stays whole.
        for &region in &data.regions {
            let RegionData { parameters, exit, .. } = &graph.regions[region];
            let has_narrow_counter = data.operation.is_loop() && forms.iter().any(|&it| it != Form::Whole);
            for &parameter in parameters.iter().skip(has_narrow_counter.into()) {
                if is_wide(graph, parameter) && self.survey.variable(parameter) == parameter {
                    self.keep(parameter);
                }
            }
            let target = if let ExitKind::Break(target) = exit.kind { target } else { node };
            let mut results = graph.nodes[target].results.iter().rev();
            for &value in exit.values.iter().rev() {
                if !results.next().is_some_and(|result| self.survey.sources.contains_key(result)) {
                    self.request(graph, Site::Exit(region), value, Form::Whole);
                }
            }
        }
    }

    fn request_all(&mut self, graph: &Graph, site: Site, values: &[Value], forms: &[Form]) {
        values.iter().zip(forms).for_each(|(&value, &form)| self.request(graph, site, value, form));
    }

    fn request(&mut self, graph: &Graph, site: Site, value: Value, form: Form) {
        if !is_wide(graph, value) || graph.constant(value).is_some() {
            return;
        }
        let form = self.serving(site, value, form);
        let needs = &mut self.needs[self.survey.variable(value)];
        let old = *needs;
        match form {
            Form::Whole => needs.is_kept = true,
            Form::Low => needs.low = true,
            Form::Capped(limit) if Some(limit) <= needs.limit => {}
            Form::Capped(_) if self.round >= WIDENING_ROUND => needs.limit = Some(u32::MAX),
            Form::Capped(limit) => needs.limit = Some(limit),
        }
        self.has_grown |= *needs != old;
    }

    fn keep(&mut self, value: Value) {
        self.has_grown |= !std::mem::replace(&mut self.needs[value].is_kept, true);
    }
}

/// Whether a node does nothing but give one 64-bit integer.
pub fn is_replaceable(graph: &Graph, data: &NodeData) -> bool {
    matches!(data.operation, Operation::Assign(_) | Operation::Wave(_))
        && matches!(*data.results, [result] if is_wide(graph, result))
}

/// Finds the limits of the `u32`s that are made from 64-bit integers. All indexes that are out of range are alike, and
/// any other use needs the exact number.
fn index_limits(graph: &Graph, nodes: &[Node]) -> FxHashMap<Value, u32> {
    let mut limits = FxHashMap::default();
    let mut note = |value: Value, limit: u32| {
        if graph.values[value].ty == Scalar::U32.into()
            && matches!(graph.expression(value), Some((Operator::Cast, &[from])) if is_wide(graph, from))
        {
            let known = limits.entry(value).or_insert(limit);
            *known = limit.max(*known);
        }
    };
    for data in nodes.iter().map(|&node| &graph.nodes[node]) {
        for (position, &operand) in data.operands.iter().enumerate() {
            note(operand, index_limit(graph, data, position).unwrap_or(u32::MAX));
        }
        let exits = data.regions.iter().flat_map(|&region| &graph.regions[region].exit.values);
        exits.for_each(|&value| note(value, u32::MAX));
    }
    limits
}

/// If that operand is a checked index: a number from which it is out of range.
fn index_limit(graph: &Graph, data: &NodeData, position: usize) -> Option<u32> {
    let (access, data_operands) = match &data.operation {
        Operation::Assign(Operator::Extract | Operator::Insert) if position == 1 => {
            return Some(graph.values[data.operands[0]].ty.as_array()?.1);
        }
        Operation::Load(access) => (access, 0),
        Operation::Store(access) => (access, 1),
        Operation::Atomic(access, atomic) => (access, atomic.op.data_operands()),
        _ => return None,
    };
    if access.addressing != Addressing::Checked
        || position >= access.address_length(data.operands.len(), data_operands)
    {
        return None;
    }
    match access.memory {
        Memory::Slice(slice) if position == 0 => {
            Some(max_slice_length(graph.declarations.element(slice).bytes()))
        }
        Memory::Lds(_) => Some(BEYOND_LDS),
        _ => None,
    }
}
