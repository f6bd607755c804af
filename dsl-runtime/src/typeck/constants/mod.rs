//! Constant evaluation: runs a kernel's constant expressions as rustc does, and reports those that overflow, divide
//! by zero or panic.
//!
//! A kernel's arithmetic wraps, but in a Rust `const` overflow is an error. So a small interpreter walks the nodes
//! that belong to constants, with checked arithmetic, over values that may be unknown. It runs once in the macro,
//! where whatever depends on a parameter is unknown, and again when the parameters have values.
//!
//! ```text
//! const A: u32 = N - 8;          unknown in the macro; an error later if N is 4
//! ```
//!
//! Takes a graph whose types have been inferred, and gives diagnostics. A constant that passes has the same value under
//! the kernel's wrapping arithmetic, so its nodes can stay. `arithmetic` evaluates single operations.

mod arithmetic;

use super::{Inference, literal};
use crate::ir::*;
use arithmetic::{Fault, Typed, apply};
use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// How many operations the loops in a kernel's constants may run in all.
const MAX_STEPS: usize = 1_000_000;

/// What is known of a value.
#[derive(Clone, Default)]
pub enum Known {
    #[default]
    Nothing,
    /// A scalar's bits.
    Number(u64),
    /// The elements of an array, or the fields of a record.
    Parts(Rc<[Known]>),
}

impl Known {
    pub fn bits(&self) -> Option<u64> {
        if let Known::Number(bits) = *self { Some(bits) } else { None }
    }

    pub fn is_complete(&self) -> bool {
        match self {
            Known::Nothing => false,
            Known::Number(_) => true,
            Known::Parts(parts) => parts.iter().all(Known::is_complete),
        }
    }
}

/// The values of the constant expressions that have been evaluated.
#[derive(Default)]
pub struct Evaluation {
    values: SecondaryMap<Value, Known>,
    steps: usize,
    pub errors: Vec<Diagnostic>,
}

impl Evaluation {
    /// Of a graph whose types have been inferred. Its constant expressions are nodes of the kernel's own region.
    pub fn of(graph: &Graph) -> Self {
        let mut evaluation = Evaluation::default();
        if !graph.declarations.constants.nodes.is_empty() {
            Evaluator::new(graph, &mut evaluation).run(&graph.regions[graph.body()].nodes);
        }
        evaluation
    }

    /// Evaluates more constant expressions of a graph that is still being built, after fixing their types.
    pub fn extend(&mut self, graph: &mut Graph, inference: &mut Inference, nodes: &[Node]) {
        let (mut values, mut pending) = (Vec::new(), nodes.to_vec());
        while let Some(node) = pending.pop() {
            let data = &graph.nodes[node];
            values.extend(data.operands.iter().chain(&data.results));
            for region in data.regions.iter().map(|&region| &graph.regions[region]) {
                values.extend(region.parameters.iter().chain(&region.exit.values));
                pending.extend(&region.nodes);
            }
        }
        for value in values {
            let term = inference.term(graph, value);
            inference.terms.apply_default(term);
            if inference.terms.open_part(term).is_none() {
                inference.write_back(term, &mut graph.values[value]);
                // The type checker reports a literal that does not fit.
                _ = literal::make_constant(&mut graph.values[value]);
            }
        }
        Evaluator::new(graph, self).run(nodes);
    }

    pub fn get(&self, graph: &Graph, value: Value) -> Known {
        match graph.constant(value) {
            Some(bits) if matches!(graph.values[value].ty, Type::Scalar(_)) => Known::Number(bits),
            _ => self.values[value].clone(),
        }
    }
}

/// The errors in the constant expressions of a graph whose types have been inferred.
pub fn check_constants(graph: &Graph) -> Vec<Diagnostic> {
    Evaluation::of(graph).errors
}

/// Replaces each branch and loop of a specialised graph's constant expressions by its results, where those are known.
/// Simplification folds the rest.
pub fn fold_constants(graph: &mut Graph, evaluation: &Evaluation) {
    let (body, mut nodes) = (graph.body(), Vec::new());
    for node in std::mem::take(&mut graph.regions[body].nodes) {
        let data = &graph.nodes[node];
        let is_folded = !data.regions.is_empty()
            && graph.declarations.constants.contains(node)
            && data.results.iter().all(|&result| evaluation.get(graph, result).is_complete());
        if !is_folded {
            nodes.push(node);
            continue;
        }
        for result in std::mem::take(&mut graph.nodes[node].results) {
            define(graph, result, &evaluation.get(graph, result), &mut nodes);
        }
    }
    graph.regions[body].nodes = nodes;
}

fn define(graph: &mut Graph, value: Value, known: &Known, nodes: &mut Vec<Node>) {
    let ValueData { ty, location, .. } = graph.values[value].clone();
    graph.values[value].definition = match (known, ty) {
        (Known::Parts(parts), Type::Array(array)) => {
            let element = |part| {
                let element = graph.add_value(array.0.clone(), Definition::Constant(0), location);
                define(graph, element, part, nodes);
                element
            };
            let elements: Vec<_> = parts.iter().map(element).collect();
            let node = graph.add_node(Operation::Assign(Operator::Array), &elements, location.into());
            graph.nodes[node].results.push(value);
            nodes.push(node);
            Definition::Result(node)
        }
        _ => Definition::Constant(known.bits().expect("the graph has no records")),
    };
}

/// Saves the surface operations that the second evaluation needs, before `compose` replaces them by operators that
/// wrap.
pub(super) fn keep_surface(graph: &mut Graph) {
    let constants = &graph.declarations.constants;
    if constants.written.is_some() {
        return;
    }
    let nodes =
        constants.nodes.iter().flat_map(|range| range.start.index()..range.end.index()).map(Node::new);
    let surface =
        nodes.map(|node| (node, &graph.nodes[node])).filter_map(|(node, data)| match data.operation {
            Operation::Surface(surface) if !data.results.is_empty() => {
                Some((node, surface, data.operands.clone()))
            }
            _ => None,
        });
    graph.declarations.constants.written =
        Some(Written { end: graph.nodes.next_key(), surface: surface.collect() });
}

/// Why a region did not reach its end.
enum Stop {
    Break(Node, Vec<Known>),
    /// Its path depends on something unknown.
    Undecided,
}

struct Evaluator<'a> {
    graph: &'a Graph,
    surface: FxHashMap<Node, (Surface, &'a Values)>,
    state: &'a mut Evaluation,
}

impl<'a> Evaluator<'a> {
    fn new(graph: &'a Graph, state: &'a mut Evaluation) -> Self {
        let surface = graph.declarations.constants.written.iter().flat_map(|written| &written.surface);
        let surface = surface.map(|(node, surface, operands)| (*node, (*surface, operands))).collect();
        Evaluator { graph, surface, state }
    }

    /// Runs those of the nodes that are in constants.
    fn run(&mut self, nodes: &[Node]) {
        let ranges = self.graph.declarations.constants.nodes.iter();
        let mut in_constant = EntitySet::new();
        in_constant.extend(ranges.flat_map(|range| range.start.index()..range.end.index()).map(Node::new));
        for &node in nodes.iter().filter(|&&node| in_constant.contains(node)) {
            _ = self.execute(node);
        }
    }

    fn error(&mut self, location: Location, message: impl Into<String>) {
        if self.state.errors.iter().all(|error| error.location != location) {
            self.state.errors.push(Diagnostic::new(location, message));
        }
    }

    fn get(&self, value: Value) -> Known {
        self.state.get(self.graph, value)
    }

    fn all(&self, values: &[Value]) -> Vec<Known> {
        values.iter().map(|&value| self.get(value)).collect()
    }

    fn set(&mut self, values: &[Value], known: Vec<Known>) {
        values.iter().zip(known).for_each(|(&value, known)| self.state.values[value] = known);
    }

    /// Runs a region of a constant expression, and returns what it yields.
    fn enter(&mut self, region: Region, arguments: Vec<Known>) -> Result<Vec<Known>, Stop> {
        let RegionData { parameters, nodes, exit } = &self.graph.regions[region];
        self.set(parameters, arguments);
        self.state.steps += 1 + nodes.len();
        nodes.iter().try_for_each(|&node| self.execute(node))?;
        match exit.kind {
            ExitKind::Yield => Ok(self.all(&exit.values)),
            ExitKind::Break(node) => Err(Stop::Break(node, self.all(&exit.values))),
            ExitKind::Unreachable => Err(Stop::Undecided),
        }
    }

    fn execute(&mut self, node: Node) -> Result<(), Stop> {
        let (graph, data) = (self.graph, &self.graph.nodes[node]);
        if graph.declarations.constants.written.as_ref().is_some_and(|written| node >= written.end) {
            return Ok(());
        }
        let results = match (&data.operation, self.surface.get(&node)) {
            (_, Some(&(surface, operands))) => {
                Ok(vec![self.compute(node, &Operation::Surface(surface), operands)])
            }
            (Operation::Assign(_) | Operation::Surface(_), _) if !data.results.is_empty() => {
                Ok(vec![self.compute(node, &data.operation, &data.operands)])
            }
            (Operation::Assert(text), _) => {
                if self.get(data.operands[0]).bits() == Some(0) {
                    let message = format!("this fails in a constant: {}", graph.declarations.texts[*text]);
                    self.error(data.origin.location, message);
                }
                Ok(Vec::new())
            }
            (Operation::Conditional(_), _) => {
                let truth = self.get(data.operands[0]).bits().ok_or(Stop::Undecided)?;
                self.enter(data.regions[usize::from(truth == 0)], Vec::new())
            }
            (operation, _) if operation.is_loop() => self.repeat(data),
            _ => data.regions.first().map_or(Ok(Vec::new()), |&region| self.enter(region, Vec::new())),
        };
        let results = match results {
            Err(Stop::Break(target, results)) if target == node => results,
            results => results?,
        };
        self.set(&data.results, results);
        Ok(())
    }

    fn repeat(&mut self, data: &NodeData) -> Result<Vec<Known>, Stop> {
        let mut carried = self.all(&data.operands);
        if let Operation::ForLoop { inclusive, .. } = data.operation {
            let (Type::Scalar(ty), [Some(start), Some(end), Some(step @ 1..)]) =
                (&self.graph.values[data.operands[0]].ty, [0, 1, 2].map(|index| carried[index].bits()))
            else {
                return Err(Stop::Undecided);
            };
            carried.drain(..3);
            for counter in (ty.integer(start)..ty.integer(end) + i128::from(inclusive)).step_by(step as usize)
            {
                carried.insert(0, Known::Number(counter as u64 & ty.mask()));
                carried = self.iterate(data, carried)?;
            }
            return Ok(carried);
        }
        loop {
            carried = self.iterate(data, carried)?;
            if carried.remove(0).bits().ok_or(Stop::Undecided)? == 0 {
                return Ok(carried);
            }
        }
    }

    fn iterate(&mut self, data: &NodeData, arguments: Vec<Known>) -> Result<Vec<Known>, Stop> {
        if self.state.steps > MAX_STEPS {
            self.error(
                data.origin.location,
                format!(
                    "a kernel's constants may take {MAX_STEPS} steps to evaluate, and this loop runs longer"
                ),
            );
            return Err(Stop::Undecided);
        }
        self.enter(data.regions[0], arguments)
    }

    /// The result of an operation that has no regions.
    fn compute(&mut self, node: Node, operation: &Operation, operands: &[Value]) -> Known {
        use {Operation::Assign, Operation::Surface as Method, Operator::*};
        let (graph, known) = (self.graph, self.all(operands));
        let ty = &graph.values[graph.nodes[node].results[0]].ty;
        let result = match (operation, &known[..]) {
            (Assign(Array) | Method(Surface::Record), _) => Some(Known::Parts(known.into())),
            (Assign(Repeat), [element]) => repeated(ty, element.clone()),
            (Method(Surface::Zero), _) => zero(ty),
            (Assign(Length), _) if let Type::Array(array) = &graph.values[operands[0]].ty => {
                array.1.number().map(|length| Known::Number(length.into()))
            }
            (Assign(Extract), [Known::Parts(parts), index]) => {
                self.position(node, parts, index).map(|index| parts[index].clone())
            }
            (Assign(Insert), [whole, indexes @ .., new]) => self.inserted(node, whole, indexes, new),
            (&Method(Surface::Field(field)), [Known::Parts(parts)]) => parts.get(field as usize).cloned(),
            (&Method(Surface::WithField(field)), [whole, new]) => {
                self.inserted(node, whole, &[Known::Number(field.into())], new)
            }
            _ => self.scalar(node, operation, operands, ty),
        };
        result.unwrap_or_default()
    }

    fn position(&mut self, node: Node, parts: &[Known], index: &Known) -> Option<usize> {
        let (index, length) = (index.bits()? as usize, parts.len());
        if index >= length {
            let message =
                format!("the index is {index} and the length is {length}, which is an error in a constant");
            self.error(self.graph.nodes[node].origin.location, message);
        }
        (index < length).then_some(index)
    }

    fn inserted(&mut self, node: Node, whole: &Known, indexes: &[Known], new: &Known) -> Option<Known> {
        let Some((index, inner)) = indexes.split_first() else { return Some(new.clone()) };
        let Known::Parts(parts) = whole else { return None };
        let (index, mut parts) = (self.position(node, parts, index)?, parts.to_vec());
        parts[index] = self.inserted(node, &parts[index], inner, new)?;
        Some(Known::Parts(parts.into()))
    }

    fn scalar(&mut self, node: Node, operation: &Operation, operands: &[Value], ty: &Type) -> Option<Known> {
        let typed = |&value: &Value| match self.graph.values[value].ty {
            Type::Scalar(ty) => Some((ty, self.get(value).bits()?)),
            _ => None,
        };
        let operands: Vec<Typed> = operands.iter().map(typed).collect::<Option<_>>()?;
        let (&Type::Scalar(to), [_, ..]) = (ty, &operands[..]) else { return None };
        let bits = apply(operation, to, &operands).unwrap_or_else(|fault| {
            self.error(self.graph.nodes[node].origin.location, describe(fault, &operands));
            None
        });
        bits.map(Known::Number)
    }
}

/// An array of that type with the element everywhere.
fn repeated(ty: &Type, element: Known) -> Option<Known> {
    let Type::Array(array) = ty else { return None };
    let length = array.1.number().filter(|&length| u64::from(length) <= MAX_ARRAY)?;
    Some(Known::Parts(vec![element; length as usize].into()))
}

fn zero(ty: &Type) -> Option<Known> {
    match ty {
        Type::Scalar(_) => Some(Known::Number(0)),
        Type::Array(array) => repeated(ty, zero(&array.0)?),
        Type::Record(record) => Some(Known::Parts(
            record.fields.iter().map(|(_, field)| zero(field).unwrap_or_default()).collect(),
        )),
        _ => None,
    }
}

fn describe(fault: Fault, operands: &[Typed]) -> String {
    let numbers: Vec<_> = operands.iter().map(|&(ty, bits)| ty.integer(bits).to_string()).collect();
    let what = match fault {
        Fault::Overflow => format!("overflows `{}`", operands[0].0),
        Fault::DivisionByZero => "divides by zero".into(),
        Fault::TooLarge => {
            return format!(
                "this is used as a `u32`, but is {}; convert the rest with `as usize`",
                numbers[0]
            );
        }
        Fault::Panic => "panics".into(),
    };
    format!("this {what} when given {}, which is an error in a constant", numbers.join(" and "))
}
