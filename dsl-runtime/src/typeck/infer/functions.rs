//! Type inference for the operations that apply a user's function to tiles (see [`Apply`]). The function's parameters get
//! the types of the operands' elements, and what it yields gives the results theirs.

use super::{Inference, Solver, Use};
use crate::ir::*;
use crate::typeck::OperandLocations;
use crate::typeck::functions::WHOLE_TILE;
use crate::typeck::unify::{Frame, Shape, Term};

/// The front end applies the rule in two halves, and lowers the function between them.
impl Inference {
    /// Gives the function's parameters their types.
    pub fn enter_function(&mut self, graph: &Graph, locations: &OperandLocations, node: Node) {
        let apply = graph.nodes[node].operation.apply().expect("it applies a function");
        self.solver(graph, locations).enter_function(node, apply);
    }

    /// Gives the node's results theirs.
    pub fn leave_function(&mut self, graph: &Graph, locations: &OperandLocations, node: Node) {
        let apply = graph.nodes[node].operation.apply().expect("it applies a function");
        self.solver(graph, locations).leave_function(node, apply);
    }
}

impl Solver<'_> {
    pub(super) fn applied_function(&mut self, node: Node, apply: Apply) {
        self.enter_function(node, apply);
        for inner in self.graph.regions[self.graph.nodes[node].regions[0]].nodes.clone() {
            self.node(inner);
        }
        self.leave_function(node, apply);
    }

    /// A node's operands, with each tile's element in its place, and the frame to which the tiles are broadcast.
    fn elements_of(&mut self, node: Node, apply: Apply) -> (Vec<Use>, Option<Frame>) {
        let mut operands = self.operands(node, 0).to_vec();
        let tiles = operands.len() - apply.carried(&self.graph.nodes[node]);
        let frame = self.lift(&mut operands[..tiles]);
        let is_sound = operands[..tiles].iter().all(|operand| operand.term != Term::ERROR);
        if !is_sound {
            // A mismatch is reported once, though both halves of the rule come here.
            for (operand, &tile) in operands[..tiles].iter_mut().zip(&self.graph.nodes[node].operands) {
                (operand.term, self.types[tile]) = (Term::ERROR, Term::ERROR);
            }
        }
        (operands, frame.filter(|_| is_sound))
    }

    fn enter_function(&mut self, node: Node, apply: Apply) {
        let (operands, _) = self.elements_of(node, apply);
        let parameters = self.graph.regions[self.graph.nodes[node].regions[0]].parameters.clone();
        for (&operand, parameter) in operands.iter().cycle().zip(parameters) {
            self.settle(operand, parameter);
        }
    }

    fn leave_function(&mut self, node: Node, apply: Apply) {
        let (operands, frame) = self.elements_of(node, apply);
        let data = self.graph.nodes[node].clone();
        let exit = self.graph.regions[data.regions[0]].exit.clone();
        let yielded = |&value: &Value| Use { term: self.types[value], location: exit.origin.location };
        let yields: Vec<Use> = exit.values.iter().map(yielded).collect();
        let carried = apply.carried(&data);
        let kept = if apply.along().is_some() { operands.len() } else { carried };
        let (kept, made) = (&operands[operands.len() - kept..], data.results.len() - kept);
        let mut elements = Vec::new();
        if exit.kind != ExitKind::Yield {
            elements
                .extend((0..made).map(|_| Use { term: Scalar::U32.into(), location: exit.origin.location }));
        } else if let Apply::Sort(_) = apply {
            self.expect(yields[0], Scalar::Bool);
        } else {
            elements.extend_from_slice(&yields[..made]);
            for (&found, expected) in yields[made..].iter().zip(kept) {
                self.expect(found, expected.term);
            }
        }
        elements.extend_from_slice(kept);
        let frame = frame.map(|mut frame| {
            if let Apply::Reduce(along) = apply {
                frame.sides[along as usize] = self.terms.add(Shape::Side(Static::Number(1)));
            }
            frame
        });
        for (index, (element, &result)) in elements.into_iter().zip(&data.results).enumerate() {
            let term = match frame {
                _ if index + carried >= data.results.len() => element.term,
                Some(frame) => self.spread_over(element, frame),
                None => Term::ERROR,
            };
            self.settle(Use { term, location: data.origin.location }, result);
        }
    }

    /// Gives a value a type, which may be the error type.
    fn settle(&mut self, found: Use, value: Value) {
        self.expect(found, self.types[value]);
        if found.term == Term::ERROR {
            self.types[value] = Term::ERROR;
        }
    }

    /// The type that holds one of `element` for each position of a frame: a tile, or for a tuple or an array, one of tiles.
    fn spread_over(&mut self, element: Use, frame: Frame) -> Term {
        match self.terms.shape(element.term) {
            Shape::Scalar(_) | Shape::Unknown(_) => self.tile_of(element.term, frame),
            Shape::Array(inner, length) => match self.spread_over(Use { term: inner, ..element }, frame) {
                Term::ERROR => Term::ERROR,
                inner => self.terms.add(Shape::Array(inner, length)),
            },
            Shape::Record(tuple) if tuple.record.kind == RecordKind::Tuple => {
                let spread = |term| {
                    Some(self.spread_over(Use { term, ..element }, frame)).filter(|&it| it != Term::ERROR)
                };
                let fields: Option<Vec<Term>> = tuple.fields().map(spread).collect();
                fields.map_or(Term::ERROR, |fields| self.terms.tuple(fields))
            }
            Shape::Tile(..) => self.error(element.location, WHOLE_TILE.into()),
            _ => {
                let ty = self.terms.describe(element.term);
                let message = format!(
                    "a tile cannot hold `{ty}`; the function must give numbers or `bool`s, or tuples or arrays of them"
                );
                self.error(element.location, message)
            }
        }
    }
}
