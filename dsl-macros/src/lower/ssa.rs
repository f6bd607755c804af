//! Puts a region in SSA form: replaces each read of a variable by the value that was last written to it.
//!
//! Control flow is structured, so one walk does it. A variable that is written inside a node, and is needed after it,
//! becomes a result of the node, and each exit passes on what the variable holds there. A loop carries the variables that
//! have a value before it and that it writes, and so does a map over a tile.
//!
//! ```text
//! write x, 0                       %2 = for i in 0..n carrying (%1 = 0) {
//! for i in 0..n {            =>        yield %1 + i
//!     write x, (read x) + i        }
//! }                                store %2
//! store (read x)
//! ```
//!
//! `initialisation` has reported any read of a variable that may have no value.

use super::Lowerer;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use wavesmith_runtime::ir::*;

/// Where variables are read and written, by positions in program order.
#[derive(Default)]
struct Survey {
    position: usize,
    /// The positions inside each node that has regions.
    spans: HashMap<Node, Range<usize>>,
    writes: Vec<(usize, Variable)>,
    last_reads: HashMap<Variable, usize>,
}

impl Survey {
    fn region(&mut self, graph: &Graph, region: Region) {
        for &node in &graph.regions[region].nodes {
            let (data, start) = (&graph.nodes[node], self.position);
            self.position += 1;
            match data.operation {
                Operation::Surface(Surface::Read(variable)) => _ = self.last_reads.insert(variable, start),
                Operation::Surface(Surface::Write(variable)) => self.writes.push((start, variable)),
                _ if data.regions.is_empty() => {}
                _ => {
                    data.regions.iter().for_each(|&inner| self.region(graph, inner));
                    self.spans.insert(node, start..self.position);
                }
            }
        }
    }
}

/// A node whose regions are being walked.
#[derive(Default)]
struct Open {
    /// Those that it writes, and that matter outside it.
    variables: Vec<Variable>,
    /// Each region whose exit leads to the node, with what those variables hold there.
    exits: Vec<(Region, Vec<Option<Value>>)>,
}

struct Builder<'a, 'b> {
    lowerer: &'a mut Lowerer<'b>,
    survey: Survey,
    current: HashMap<Variable, Value>,
    /// What each read gives.
    replacements: HashMap<Value, Value>,
    open: HashMap<Node, Open>,
}

impl Lowerer<'_> {
    pub(super) fn construct_ssa(&mut self, region: Region) {
        let mut survey = Survey::default();
        survey.region(&self.graph, region);
        if !survey.writes.is_empty() || !survey.last_reads.is_empty() {
            let (current, replacements, open) = (HashMap::new(), HashMap::new(), HashMap::new());
            Builder { lowerer: self, survey, current, replacements, open }.region(region, None);
        }
    }
}

impl Builder<'_, '_> {
    fn replace(replacements: &HashMap<Value, Value>, values: &mut Values) {
        values.iter_mut().for_each(|value| *value = replacements.get(value).copied().unwrap_or(*value));
    }

    fn region(&mut self, region: Region, owner: Option<Node>) {
        let mut nodes = Vec::new();
        for node in std::mem::take(&mut self.lowerer.graph.regions[region].nodes) {
            let data = &mut self.lowerer.graph.nodes[node];
            Self::replace(&self.replacements, &mut data.operands);
            match data.operation {
                Operation::Surface(Surface::Write(variable)) => {
                    _ = self.current.insert(variable, data.operands[0])
                }
                Operation::Surface(Surface::Read(variable)) => {
                    let (read, value) = (data.results[0], self.current.get(&variable).copied());
                    let value = value.unwrap_or_else(|| self.lowerer.mistake());
                    self.lowerer.name(value, self.lowerer.graph.values[read].name);
                    self.replacements.insert(read, value);
                }
                _ if data.regions.is_empty() => nodes.push(node),
                _ => self.control(node, &mut nodes),
            }
        }
        let data = &mut self.lowerer.graph.regions[region];
        data.nodes = nodes;
        Self::replace(&self.replacements, &mut data.exit.values);
        let target = match data.exit.kind {
            ExitKind::Yield => owner,
            ExitKind::Break(target) => Some(target),
            ExitKind::Unreachable => None,
        };
        if let Some(open) = target.and_then(|target| self.open.get_mut(&target)) {
            open.exits
                .push((region, open.variables.iter().map(|it| self.current.get(it).copied()).collect()));
        }
    }

    fn set(&mut self, variables: &[Variable], values: &[Option<Value>]) {
        for (&variable, &value) in variables.iter().zip(values) {
            match value {
                Some(value) => self.current.insert(variable, value),
                None => self.current.remove(&variable),
            };
        }
    }

    /// A new value of the variable's type and name.
    fn define(&mut self, variable: Variable, definition: Definition, location: Location) -> Value {
        let data = &self.lowerer.variables[variable.as_u32() as usize];
        let (name, value) = (data.name, self.lowerer.add_value(data.ty, definition, location));
        self.lowerer.name(value, name);
        value
    }

    fn add_result(&mut self, node: Node, variable: Variable) {
        let result =
            self.define(variable, Definition::Result(node), self.lowerer.graph.nodes[node].origin.location);
        self.lowerer.graph.nodes[node].results.push(result);
        self.current.insert(variable, result);
    }

    /// Those that the node writes, and that have a value before it or are read after it. The value of an expression
    /// comes first.
    fn variables(&self, node: Node) -> Vec<Variable> {
        let Survey { spans, writes, last_reads, .. } = &self.survey;
        let (span, data) =
            (&spans[&node], |variable: Variable| &self.lowerer.variables[variable.as_u32() as usize]);
        let [first, end] =
            [span.start, span.end].map(|position| writes.partition_point(|write| write.0 < position));
        let written: BTreeSet<_> = writes[first..end].iter().map(|&(_, variable)| variable).collect();
        let matters = |variable: &Variable| {
            self.current.contains_key(variable)
                || last_reads.get(variable).is_some_and(|&read| read >= span.end)
        };
        let mut variables: Vec<_> = written.into_iter().filter(matters).collect();
        let graph = &self.lowerer.graph;
        if graph.nodes[node].operation.is_loop() {
            variables
                .sort_by_key(|&variable| data(variable).name.map(|name| &graph.declarations.texts[name]));
        } else {
            variables.sort_by_key(|&variable| data(variable).name.is_some());
        }
        variables
    }

    fn control(&mut self, node: Node, nodes: &mut Vec<Node>) {
        let (variables, data) = (self.variables(node), &self.lowerer.graph.nodes[node]);
        let (regions, location, apply) = (data.regions.clone(), data.origin.location, data.operation.apply());
        let repeats = data.operation.is_loop() || apply.is_some();
        let mut before: Vec<_> =
            variables.iter().map(|variable| self.current.get(variable).copied()).collect();
        let mut carried: Vec<_> =
            (0..variables.len()).filter(|&index| repeats && before[index].is_some()).collect();
        if let Some(apply) = apply.filter(|apply| apply.along().is_some() && !carried.is_empty()) {
            let message = format!(
                "the function of `{}` cannot change a variable outside it, since it runs any number of times and in any lane",
                apply.name()
            );
            self.lowerer.error_at(location, message);
            carried.clear();
        }
        for &index in &carried {
            let parameter = self.define(variables[index], Definition::Parameter(regions[0]), location);
            self.lowerer.graph.regions[regions[0]].parameters.push(parameter);
            self.lowerer.graph.nodes[node].operands.extend(before[index].replace(parameter));
        }
        self.open.insert(node, Open { variables, exits: Vec::new() });
        for &region in &regions {
            self.set(&self.open[&node].variables.clone(), &before);
            self.region(region, Some(node));
        }
        let Open { variables, mut exits } = self.open.remove(&node).expect("it was opened");
        self.set(&variables, &before);
        nodes.push(node);
        if !repeats {
            return self.join(node, &variables, &exits);
        }
        carried.iter().for_each(|&index| self.add_result(node, variables[index]));
        let graph = &mut self.lowerer.graph;
        let (back, breaks): (Vec<_>, Vec<_>) =
            exits.drain(..).partition(|exit| graph.regions[exit.0].exit.kind == ExitKind::Yield);
        let is_left_by_breaks =
            matches!(graph.nodes[node].operation, Operation::DoWhile { .. }) && !breaks.is_empty();
        let is_new =
            |index: usize| before[index].is_none() && breaks.iter().all(|exit| exit.1[index].is_some());
        let needs_block = is_left_by_breaks && (0..variables.len()).any(is_new);
        for (region, values) in back.iter().chain(breaks.iter().filter(|_| !needs_block)) {
            graph.regions[*region].exit.values.extend(carried.iter().filter_map(|&index| values[index]));
        }
        if needs_block {
            let block = self.enclose(nodes, &breaks);
            // No path reaches the loop's own results.
            self.set(&variables, &vec![None; variables.len()]);
            self.join(block, &variables, &breaks);
        }
    }

    /// Puts a block around the loop that is the last of the nodes, for its breaks to leave. A value that is first made
    /// inside the loop can then come out, without being carried round it.
    fn enclose(&mut self, nodes: &mut Vec<Node>, breaks: &[(Region, Vec<Option<Value>>)]) -> Node {
        let graph = &mut self.lowerer.graph;
        let has_prefix = matches!(nodes[..], [.., prefix, _] if matches!(graph.nodes[prefix].operation, Operation::Unroll(_)));
        let inside = nodes.split_off(nodes.len() - 1 - usize::from(has_prefix));
        let block = graph.add_node(Operation::Block, &[], graph.nodes[inside[inside.len() - 1]].origin);
        let region = graph.add_region(block);
        graph.regions[region].nodes = inside;
        breaks.iter().for_each(|&(region, _)| graph.regions[region].exit.kind = ExitKind::Break(block));
        nodes.push(block);
        block
    }

    /// Makes a result of each variable that some exit has changed, and that has a value at all of them.
    fn join(&mut self, node: Node, variables: &[Variable], exits: &[(Region, Vec<Option<Value>>)]) {
        for (index, &variable) in variables.iter().enumerate() {
            let before = self.current.get(&variable).copied();
            let values: Option<Vec<_>> = exits.iter().map(|(_, values)| values[index]).collect();
            let Some(values) = values.filter(|values| values.iter().any(|&value| Some(value) != before))
            else {
                continue;
            };
            for (&(region, _), value) in exits.iter().zip(values) {
                self.lowerer.graph.regions[region].exit.values.push(value);
            }
            self.add_result(node, variable);
        }
    }
}
