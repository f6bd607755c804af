//! Makes values and nodes, and has their types inferred. Reports mistakes.

use super::{Lowerer, Operand, UNKNOWN};
use crate::spans::Extent;
use std::rc::Rc;
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Agreement, Instance, Shape, Term, Terms};

impl Lowerer<'_> {
    /// The prelude has no lines that a user could look at, so all of its code is located at the call that led there.
    pub(super) fn locate(&mut self, extent: impl Into<Extent>) -> Location {
        self.frame.site.unwrap_or_else(|| self.spans.locate(extent))
    }

    pub(super) fn error(&mut self, extent: impl Into<Extent>, message: impl Into<String>) -> Value {
        let location = self.locate(extent);
        self.error_at(location, message)
    }

    pub(super) fn error_at(&mut self, location: Location, message: impl Into<String>) -> Value {
        if !self.types.is_quiet {
            self.spans.error(self.spans.extent(location), message);
        }
        self.mistake()
    }

    pub(super) fn refuse(&mut self, extent: impl Into<Extent>, message: impl Into<String>) -> Operand {
        let location = self.locate(extent);
        Operand { value: self.error_at(location, message), location }
    }

    /// Stands for whatever a mistake should have given.
    pub(super) fn mistake(&mut self) -> Value {
        self.witness(Term::ERROR)
    }

    pub(super) fn is_mistake(&mut self, value: Value) -> bool {
        let term = self.term(value);
        self.is_error(term)
    }

    pub(super) fn is_error(&mut self, term: Term) -> bool {
        self.terms().root(term) == Term::ERROR
    }

    pub(super) fn require_unsafe(&mut self, extent: impl Into<Extent>, what: &str) {
        if !self.frame.is_unsafe {
            self.error(extent, format!("{what} needs an `unsafe` block"));
        }
    }

    pub(super) fn terms(&mut self) -> &mut Terms {
        &mut self.inference.terms
    }

    /// The type of a value.
    pub(super) fn term(&mut self, value: Value) -> Term {
        self.inference.term(&self.graph, value)
    }

    pub(super) fn shape(&mut self, term: Term) -> Shape {
        self.terms().shape(term)
    }

    pub(super) fn shape_of(&mut self, value: Value) -> Shape {
        let term = self.term(value);
        self.shape(term)
    }

    pub(super) fn instance(&mut self, term: Term) -> Option<Rc<Instance>> {
        if let Shape::Record(instance) = self.shape(term) { Some(instance) } else { None }
    }

    pub(super) fn is_unit(&mut self, term: Term) -> bool {
        self.instance(term).is_some_and(|it| it.record.kind == RecordKind::Tuple && it.fields().len() == 0)
    }

    pub(super) fn describe(&mut self, term: Term) -> String {
        self.terms().describe(term)
    }

    pub(super) fn text(&mut self, text: String) -> Text {
        self.graph.declarations.texts.push(text)
    }

    pub(super) fn add_value(&mut self, term: Term, definition: Definition, location: Location) -> Value {
        let ty = match self.shape(term) {
            Shape::Scalar(scalar) => scalar.into(),
            _ => UNKNOWN,
        };
        let value = self.graph.add_value(ty, definition, location);
        self.inference.set_term(&self.graph, value, term);
        value
    }

    pub(super) fn constant(&mut self, ty: impl Into<Term>, bits: u64, location: Location) -> Operand {
        Operand { value: self.add_value(ty.into(), Definition::Constant(bits), location), location }
    }

    pub(super) fn number(&mut self, number: u32, location: Location) -> Operand {
        self.constant(Scalar::U32, number.into(), location)
    }

    /// A value that is there for its type alone.
    pub(super) fn witness(&mut self, term: Term) -> Value {
        self.add_value(term, Definition::Constant(0), self.graph.declarations.location)
    }

    pub(super) fn input(&mut self, input: Input, ty: impl Into<Term>, location: Location) -> Operand {
        let value = self.inputs.get(&input).copied();
        let value = value.unwrap_or_else(|| self.add_value(ty.into(), Definition::Input(input), location));
        self.inputs.insert(input, value);
        Operand { value, location }
    }

    /// Adds a node to the current region, without telling inference.
    pub(super) fn append(&mut self, operation: Operation, operands: &[Operand], location: Location) -> Node {
        let values: Values = operands.iter().map(|operand| operand.value).collect();
        let node = self.graph.add_node(operation, &values, location.into());
        self.operands[node] = operands.iter().map(|operand| operand.location).collect();
        if let Some(region) = self.region {
            self.graph.regions[region].nodes.push(node);
        }
        node
    }

    /// In code that cannot be reached, it has the error type.
    pub(super) fn add_result(&mut self, node: Node, term: Term) -> Operand {
        let location = self.graph.nodes[node].origin.location;
        let term = if self.region.is_some() { term } else { Term::ERROR };
        let value = self.add_value(term, Definition::Result(node), location);
        self.graph.nodes[node].results.push(value);
        Operand { value, location }
    }

    /// Applies the type rule of a node that has its results.
    pub(super) fn infer(&mut self, node: Node) {
        if self.region.is_some() {
            self.inference.node(&self.graph, &self.operands, node);
        }
    }

    /// A node without results.
    pub(super) fn emit(&mut self, operation: Operation, operands: &[Operand], location: Location) -> Node {
        let node = self.append(operation, operands, location);
        self.infer(node);
        node
    }

    /// A node with one result, of whose type `term` is what is known.
    pub(super) fn compute_as(
        &mut self,
        operation: Operation,
        operands: &[Operand],
        term: Term,
        location: Location,
    ) -> Operand {
        let node = self.append(operation, operands, location);
        let result = self.add_result(node, term);
        self.infer(node);
        result
    }

    pub(super) fn compute(
        &mut self,
        operation: Operation,
        operands: &[Operand],
        location: Location,
    ) -> Operand {
        let term = self.terms().unknown();
        self.compute_as(operation, operands, term, location)
    }

    pub(super) fn assign(&mut self, operator: Operator, operands: &[Operand], location: Location) -> Operand {
        self.compute(Operation::Assign(operator), operands, location)
    }

    pub(super) fn cast_to(&mut self, operand: Operand, ty: impl Into<Term>) -> Operand {
        self.compute_as(Operation::Assign(Operator::Cast), &[operand], ty.into(), operand.location)
    }

    /// A surface operation on records or variables, which has no type rule since its types are all given.
    pub(super) fn structural(
        &mut self,
        surface: Surface,
        operands: &[Operand],
        term: Term,
        location: Location,
    ) -> Operand {
        let node = self.append(Operation::Surface(surface), operands, location);
        self.add_result(node, term)
    }

    /// A record of that type.
    pub(super) fn record(&mut self, fields: &[Operand], term: Term, location: Location) -> Operand {
        self.structural(Surface::Record, fields, term, location)
    }

    pub(super) fn zero(&mut self, term: Term, location: Location) -> Operand {
        self.structural(Surface::Zero, &[], term, location)
    }

    pub(super) fn field(&mut self, record: Operand, field: usize) -> Operand {
        let Shape::Record(instance) = self.shape_of(record.value) else {
            return Operand { value: self.mistake(), ..record };
        };
        match self.graph.producer(record.value) {
            Some(data) if data.operation == Operation::Surface(Surface::Record) => {
                Operand { value: data.operands[field], ..record }
            }
            _ => self.structural(
                Surface::Field(field as u32),
                &[record],
                instance.field(field),
                record.location,
            ),
        }
    }

    pub(super) fn tuple_of(&mut self, fields: &[Operand], location: Location) -> Operand {
        let types: Vec<_> = fields.iter().map(|field| self.term(field.value)).collect();
        let term = self.terms().tuple(types);
        let term = self.within_limit(term, location);
        self.record(fields, term, location)
    }

    /// Demands that the operand has that type. Returns whether it may.
    pub(super) fn expect(&mut self, operand: Operand, expected: impl Into<Term>) -> bool {
        let (found, expected) = (self.term(operand.value), expected.into());
        if self.terms().fields_within(expected) > 0 {
            return self.unify(found, expected, operand.location);
        }
        let agreement = self.agree(found, expected, operand.location);
        if agreement == Agreement::Undecided {
            let witness = Operand { value: self.witness(expected), ..operand };
            self.append(Operation::Surface(Surface::SameType), &[operand, witness], operand.location);
        }
        agreement != Agreement::Different
    }

    /// As [`Self::expect`], for the type of what is at that location.
    pub(super) fn unify(&mut self, found: Term, expected: Term, location: Location) -> bool {
        let agreement = self.agree(found, expected, location);
        for sides in std::mem::take(&mut self.terms().undecided) {
            let tiles = sides.map(|side| {
                let term =
                    self.terms().import(&Type::tile(Scalar::U8, [side, Static::Number(1)], Spread::Group));
                Operand { value: self.witness(term), location }
            });
            self.append(Operation::Surface(Surface::SameSize), &tiles, location);
        }
        agreement != Agreement::Different
    }

    fn agree(&mut self, found: Term, expected: Term, location: Location) -> Agreement {
        self.terms().undecided.clear();
        match self.region {
            Some(_) => self.inference.expect(&self.graph, found, location, expected),
            None => Agreement::Same,
        }
    }

    /// As [`Self::unify`], but references in the two may point into different things.
    pub(super) fn unify_loosely(&mut self, found: Term, expected: Term, location: Location) -> bool {
        let [found, expected] = [found, expected].map(|term| self.terms().with_new_origins(term));
        self.unify(found, expected, location)
    }

    /// Demands that the operand is that scalar, or a tile of it.
    pub(super) fn expect_element(&mut self, operand: Operand, scalar: impl Into<Term>) {
        let witness = Operand { value: self.witness(scalar.into()), ..operand };
        self.emit(Operation::Surface(Surface::SameElement), &[operand, witness], operand.location);
    }

    /// Names a computed value after the first variable that holds it.
    pub(super) fn name(&mut self, value: Value, name: Option<Text>) {
        let data = &mut self.graph.values[value];
        if let Definition::Result(_) | Definition::Parameter(_) = data.definition {
            data.name = data.name.or(name);
        }
    }
}
