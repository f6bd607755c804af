//! Type inference for operators. Those on scalars are checked against their row in `typeck::signature`, element by
//! element if they are given tiles. Those on arrays, pointers and `Prng` have rules of their own here.

use super::{Solver, Use};
use crate::ir::*;
use crate::typeck::signature::{self, Domain, Relation, Signature};
use crate::typeck::unify::{Shape, Term};

/// Arrays nest no deeper than this, so anything may recurse over a type.
const MAX_DIMENSIONS: usize = 16;

impl Solver<'_> {
    pub(super) fn assign(&mut self, node: Node, operator: Operator) -> Term {
        let data = &self.graph.nodes[node];
        let count = data.operands.len();
        if count == 0 {
            let element = self.terms.add(Shape::Unknown(TypeClass::Any));
            return self.terms.array(element, Static::Number(0));
        }
        let first = self.operand(node, 0);
        if operator == Operator::Cast && self.casts_pointer(node) {
            return self.types[data.results[0]];
        }
        if let Some(signature) = signature::of_operator(operator) {
            return self.mapped(node, signature);
        }
        match (operator, self.terms.shape(first.term)) {
            (Operator::Select, _) if self.graph.values[data.results[0]].ty.as_tile().is_some() => {
                self.elementwise(node, Self::choose)
            }
            (Operator::Select, _) => {
                self.expect(first, Scalar::Bool);
                self.expect_all(node, 2, self.operand(node, 1).term)
            }
            (Operator::Array, _) => {
                let element = self.expect_all(node, 1, first.term);
                let length = self.terms.side(Static::Number(count as u32));
                self.array(node, element, length)
            }
            (Operator::Repeat, _) => match self.terms.shape(self.types[data.results[0]]) {
                Shape::Array(_, length) => self.array(node, first.term, length),
                _ => Term::ERROR,
            },
            (Operator::Extract, _) => self.element(node, first.term, 1..2),
            (Operator::Insert, _) => {
                let element = self.element(node, first.term, 1..count - 1);
                self.expect_all(node, count - 1, element);
                first.term
            }
            (Operator::Length, Shape::Array(..) | Shape::Unknown(TypeClass::Error)) => Scalar::U32.into(),
            (Operator::Length, _) => {
                let ty = self.terms.export(first.term);
                self.error(
                    first.location,
                    format!("only arrays and slices have a length, but this is `{ty}`"),
                )
            }
            (Operator::Advance | Operator::Draw, Shape::Unknown(TypeClass::Error)) => Term::ERROR,
            (Operator::Advance, Shape::Prng) => first.term,
            (Operator::Draw, Shape::Prng) => Scalar::U32.into(),
            (Operator::Advance | Operator::Draw, _) => {
                let ty = self.terms.export(first.term);
                self.error(first.location, format!("`next` needs a `Prng`, but this is `{ty}`"))
            }
            (Operator::Dot(length), _) => self.dot(node, length),
            (Operator::Reinterpret, _) => self.reinterpret(node),
            (Operator::Unpack(nibble), Shape::Tile(..)) => {
                let element = ["u4", "i4", "f4e2m1"][nibble as usize];
                let advice =
                    format!("for a tile, write `bit_cast::<Tile<{element}, _, _>>(t).cast::<f16>()`");
                self.error(first.location, format!("this unpacks one `u32`; {advice}"))
            }
            (Operator::Unpack(_) | Operator::Pack(_), _) => {
                let halves = self.terms.array(Scalar::F16.into(), Static::Number(8));
                let word = Scalar::U32.into();
                let [from, to] =
                    if let Operator::Pack(_) = operator { [halves, word] } else { [word, halves] };
                self.expect(first, from);
                to
            }
            (Operator::Offset, _) => {
                self.require(self.operand(node, 1), Domain::Integer, "add");
                if self.pointee(first, false) == Term::ERROR { Term::ERROR } else { first.term }
            }
            _ => unreachable!("only passes make {operator:?}"),
        }
    }

    pub(super) fn mapped(&mut self, node: Node, signature: Signature) -> Term {
        self.elementwise(node, |this, operands| this.apply(node, signature, operands[0], &operands[1..]))
    }

    /// An operation on scalars, which works element by element if it is given tiles.
    pub(super) fn elementwise(
        &mut self,
        node: Node,
        on_elements: impl FnOnce(&mut Self, &[Use]) -> Term,
    ) -> Term {
        let data = &self.graph.nodes[node];
        let mut operands = self.operands(node, 0);
        let frame = self.lift(&mut operands);
        self.in_tile = frame.is_some();
        let element = on_elements(self, &operands);
        self.in_tile = false;
        let is_mistaken =
            |operand: &Use| matches!(self.terms.shape(operand.term), Shape::Unknown(TypeClass::Error));
        let is_mistaken = operands.iter().any(is_mistaken);
        let term = match (frame, &data.operation) {
            (None, Operation::Surface(method @ (Surface::Cast | Surface::Select))) => {
                self.as_tile(operands[0], if *method == Surface::Cast { "cast" } else { "select" });
                Term::ERROR
            }
            (None, _) => return if is_mistaken { Term::ERROR } else { element },
            _ if is_mistaken => Term::ERROR,
            // On a second check of the graph, the result already has its tile type.
            (Some(frame), _) if self.graph.values[data.results[0]].ty.as_tile().is_some() => {
                return self.tile_of(element, frame);
            }
            (Some(_), Operation::Assign(Operator::Cast)) => {
                let to = self.terms.export(element);
                self.error(data.origin.location, format!("a tile is converted with `cast::<{to}>()`"))
            }
            (Some(frame), _) => self.tile_of(element, frame),
        };
        self.types[data.results[0]] = term;
        term
    }

    /// Checks the operands against a signature, and returns the result's type.
    pub(super) fn apply(&mut self, node: Node, signature: Signature, first: Use, rest: &[Use]) -> Term {
        let data = &self.graph.nodes[node];
        let mut subject = first.term;
        if !self.require(first, signature.first, signature.name) {
            subject = Term::ERROR;
        }
        match signature.rest {
            Relation::Is(scalar) => _ = self.expect_each(rest, scalar.into()),
            Relation::AnyInteger => _ = self.require(rest[0], Domain::Integer, signature.name),
            _ => subject = self.expect_each(rest, subject),
        }
        match (signature.result, self.terms.shape(subject)) {
            (Relation::Is(scalar), _) => scalar.into(),
            (Relation::Given, _) => {
                let to = match self.terms.shape(self.types[data.results[0]]) {
                    Shape::Tile(element, _) if self.in_tile => element,
                    _ => self.types[data.results[0]],
                };
                self.deferred.conversions.push((node, [first.term, to]));
                to
            }
            (Relation::Unsigned, _) if let Some(unsigned) = self.terms.unsigned(subject) => unsigned,
            (Relation::Unsigned, _) if subject != Term::ERROR => {
                let term = self.terms.add(Shape::Unknown(TypeClass::Integer));
                self.deferred.unsigned.push((subject, Use { term, location: data.origin.location }));
                term
            }
            _ => subject,
        }
    }

    fn array(&mut self, node: Node, element: Term, length: Term) -> Term {
        if self.terms.innermost(element).1 >= MAX_DIMENSIONS {
            let location = self.graph.nodes[node].origin.location;
            return self.error(location, format!("arrays nest at most {MAX_DIMENSIONS} deep"));
        }
        self.terms.add(Shape::Array(element, length))
    }

    /// Whether an `as` is from or to a pointer. If so, the other side must be a pointer or an integer.
    fn casts_pointer(&mut self, node: Node) -> bool {
        let from = self.operand(node, 0);
        let to = Use { term: self.types[self.graph.nodes[node].results[0]], ..from };
        match [from, to].map(|side| matches!(self.terms.shape(side.term), Shape::Pointer { .. })) {
            [false, false] => return false,
            [true, false] => _ = self.require(to, Domain::Integer, "as"),
            [false, true] => _ = self.require(from, Domain::Integer, "as"),
            [true, true] => {}
        }
        true
    }
}
