//! Type inference: takes a graph with unknown types, no deeper than `MAX_DEPTH`, and writes each value's type back
//! into it. The front end gives it one node at a time, and so knows a receiver's type when it looks for a method.
//!
//! rustc cannot do this for us, since a kernel's types depend on parameters that get their values at run time. The
//! method is unification (`typeck::unify`), as in Rust: one walk in program order, then the defaults `i32` and
//! `f64`, then the checks that had to wait for them.
//!
//! ```text
//! let a = 1;        a: {integer}
//! let b = a + a;    b has the type of a
//! out[b] = 0.5;     an index is by default a u32, so both a and b are; 0.5 takes the element type of `out`
//! let c = 2;        nothing constrains c, so it defaults to i32
//! ```
//!
//! Whatever is computed from an erroneous value gets the error type, so that one mistake gives one message.
//!
//! | File | Holds |
//! |---|---|
//! | `mod` | The solver's state, its basic constraints, and the dispatch on each node |
//! | `operators`, `memory`, `control` | The rules for operators, for indexing and memory accesses, and for control flow |
//! | `tiles`, `packed`, `inline_asm` | The rules for tiles, packed arrays, and `instruction!` |
//! | `tile_shapes` | The rules for reshaping, joining and splitting tiles, and for single elements |
//! | `functions` | The rules for the user's functions on tiles |
//! | `mma` | The rules for MMA |
//! | `deferred` | The defaults, and the checks that wait for them |

mod control;
mod deferred;
mod functions;
mod inline_asm;
mod memory;
mod mma;
mod operators;
mod packed;
mod tile_shapes;
mod tiles;

use super::OperandLocations;
use super::signature::{self, Domain};
use super::unify::{Agreement, Shape, Term, Terms};
use crate::ir::*;
use cranelift_entity::{EntitySet, PrimaryMap};
use smallvec::SmallVec;

pub struct Inferred {
    pub errors: Vec<Diagnostic>,
    /// Whether all reachable code has types. If not, an error has been reported, here or by the macro.
    pub complete: bool,
    /// The type constraint nodes that hold whatever the parameters are.
    pub decided: EntitySet<Node>,
}

/// What has been inferred of a graph so far.
#[derive(Default)]
pub struct Inference {
    pub terms: Terms,
    types: PrimaryMap<Value, Term>,
    deferred: Deferred,
    errors: Vec<Diagnostic>,
    decided: EntitySet<Node>,
}

/// The checks that wait for the default types.
#[derive(Default)]
struct Deferred {
    /// Each type that is not yet known, with a result that must be its unsigned counterpart.
    unsigned: Vec<(Term, Use)>,
    /// A type that is not yet known, the domain that it must be in, and the operation's name for the message.
    domains: Vec<(Use, Domain, &'static str)>,
    /// The conversions, with their source and target types.
    conversions: Vec<(Node, [Term; 2])>,
    /// The calls of `bit_cast`.
    reinterpretations: Vec<Node>,
    mmas: Vec<mma::PendingMma>,
    inline_asm: Vec<Node>,
}

impl Inference {
    /// Gives a term to each value that has been added to the graph.
    fn catch_up(&mut self, graph: &Graph) {
        while self.types.len() < graph.values.len() {
            let term = self.terms.import(&graph.values[self.types.next_key()].ty);
            self.types.push(term);
        }
    }

    fn solver<'a>(&'a mut self, graph: &'a Graph, locations: &'a OperandLocations) -> Solver<'a> {
        self.catch_up(graph);
        let Inference { terms, types, deferred, errors, decided } = self;
        Solver { graph, locations, terms, types, deferred, in_tile: false, errors, decided }
    }

    pub fn term(&mut self, graph: &Graph, value: Value) -> Term {
        self.catch_up(graph);
        self.types[value]
    }

    /// Gives its type to a value of which nothing is known yet.
    pub fn set_term(&mut self, graph: &Graph, value: Value, term: Term) {
        if value == self.types.next_key() {
            self.types.push(term);
        } else {
            self.catch_up(graph);
            self.types[value] = term;
        }
    }

    /// Applies the rule of a node that has its results, and of all the nodes inside it.
    pub fn node(&mut self, graph: &Graph, locations: &OperandLocations, node: Node) {
        self.solver(graph, locations).node(node);
    }

    /// Unifies the type of what is at that location with the one that it must have, and reports a mismatch.
    pub fn expect(&mut self, graph: &Graph, term: Term, location: Location, expected: Term) -> Agreement {
        self.solver(graph, &OperandLocations::new()).expect(Use { term, location }, expected)
    }

    /// Requires what `name` is given to be an integer. Returns whether it is, or may still turn out to be.
    pub fn expect_integer(
        &mut self,
        graph: &Graph,
        term: Term,
        location: Location,
        name: &'static str,
    ) -> bool {
        self.solver(graph, &OperandLocations::new()).require(Use { term, location }, Domain::Integer, name)
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    /// Applies the defaults, runs the checks that waited for them, and writes the types into the graph.
    pub(super) fn finish(&mut self, graph: &mut Graph, locations: &OperandLocations) -> Inferred {
        let complete = self.solver(graph, locations).finish();
        let sound = complete && self.errors.is_empty();
        for (value, data) in &mut graph.values {
            let term = self.types[value];
            if sound && self.terms.open_part(term).is_some() {
                // Only unreachable code is left without a type.
                (data.ty, data.definition) = (Scalar::U32.into(), Definition::Constant(0));
            } else {
                self.write_back(term, data);
            }
        }
        graph.declarations.types_mut().for_each(Type::erase_sizes);
        let (errors, decided) = (std::mem::take(&mut self.errors), std::mem::take(&mut self.decided));
        Inferred { errors, complete, decided }
    }

    pub(super) fn write_back(&mut self, term: Term, data: &mut ValueData) {
        if !matches!(data.ty, Type::Scalar(_)) || matches!(self.terms.shape(term), Shape::Tile(..)) {
            data.ty = self.terms.export_unnamed(term);
            data.ty.erase_sizes();
        }
    }
}

/// A use of a value: its type, and the location to report if that type is wrong.
#[derive(Clone, Copy)]
struct Use {
    term: Term,
    location: Location,
}

struct Solver<'a> {
    graph: &'a Graph,
    locations: &'a OperandLocations,
    terms: &'a mut Terms,
    types: &'a mut PrimaryMap<Value, Term>,
    deferred: &'a mut Deferred,
    /// Whether the types being compared may be those of a tile's elements, which changes the advice in a message.
    in_tile: bool,
    errors: &'a mut Vec<Diagnostic>,
    decided: &'a mut EntitySet<Node>,
}

impl Solver<'_> {
    fn error(&mut self, location: Location, message: String) -> Term {
        self.errors.push(Diagnostic::new(location, message));
        Term::ERROR
    }

    fn operand(&self, node: Node, index: usize) -> Use {
        let data = &self.graph.nodes[node];
        let location = self.locations[node].get(index).copied().unwrap_or(data.origin.location);
        Use { term: self.types[data.operands[index]], location }
    }

    fn operands(&self, node: Node, first: usize) -> SmallVec<[Use; 4]> {
        (first..self.graph.nodes[node].operands.len()).map(|index| self.operand(node, index)).collect()
    }

    /// Unifies a use with the type that it must have, and reports a mismatch.
    fn expect(&mut self, found: Use, expected: impl Into<Term>) -> Agreement {
        let expected = expected.into();
        let agreement = self.terms.unify(found.term, expected);
        if agreement == Agreement::Different && self.terms.may_unify(found.term, expected) {
            let ty = self.terms.describe(expected);
            let message = match self.terms.open_part(expected) {
                Some(TypeClass::Any) => {
                    format!("this would make `{ty}` contain itself, or be two types at once")
                }
                _ => format!(
                    "this `{ty}` refers to something else than the one that it must replace, and a kernel cannot \
                     choose a reference at run time; choose an index or a value instead"
                ),
            };
            self.error(found.location, message);
        } else if agreement == Agreement::Different {
            let (expected, ty) = (self.terms.export(expected), self.terms.export(found.term));
            let advice = match (&expected, &ty) {
                (Type::Scalar(Scalar::Bool), Type::Scalar(_) | Type::Unknown(_)) => {
                    "; compare it with `!= 0`"
                }
                (Type::Scalar(to), Type::Unknown(TypeClass::Integer)) if to.is_float() => {
                    "; write a float with a point, as in `1.0`"
                }
                (Type::Scalar(_), Type::Scalar(from)) if *from != Scalar::Bool && self.in_tile => {
                    "; convert it with `as`, or a tile with `cast`"
                }
                (Type::Scalar(_) | Type::Size(_), Type::Scalar(from) | Type::Size(from))
                    if *from != Scalar::Bool =>
                {
                    "; convert it with `as`"
                }
                (Type::Record(to), Type::Record(from))
                    if to.name == from.name && matches!(to.kind, RecordKind::Other(_)) =>
                {
                    "; each closure and function has a type of its own"
                }
                (Type::Scalar(Scalar::Bool), Type::Tile(_)) => "; a mask chooses with `mask.select(a, b)`",
                (Type::Tile(_), Type::Scalar(_) | Type::Unknown(_)) => "; make a tile of it with `splat`",
                (Type::Tile(to), Type::Tile(from))
                    if (&to.shape, to.spread) == (&from.shape, from.spread) =>
                {
                    "; convert it with `cast`"
                }
                _ => "",
            };
            self.error(
                found.location,
                format!("mismatched types: expected `{expected}`, found `{ty}`{advice}"),
            );
        }
        agreement
    }

    /// Unifies the operands from `first` on with `term`. Returns that type, or the error type after a mismatch.
    fn expect_all(&mut self, node: Node, first: usize, term: Term) -> Term {
        self.expect_each(&self.operands(node, first), term)
    }

    fn expect_each(&mut self, operands: &[Use], term: Term) -> Term {
        let mut shared = term;
        for &operand in operands {
            if self.expect(operand, term) == Agreement::Different {
                shared = Term::ERROR;
            }
        }
        shared
    }

    /// Requires a type to be in the domain of the operation `name`. Returns whether it is, or may still turn out to
    /// be.
    fn require(&mut self, found: Use, domain: Domain, name: &'static str) -> bool {
        match self.terms.shape(found.term) {
            Shape::Scalar(scalar) if domain.contains(scalar) => true,
            Shape::Unknown(TypeClass::Error) => false,
            Shape::Unknown(class) if domain.meets(class) => {
                self.deferred.domains.push((found, domain, name));
                true
            }
            Shape::Scalar(scalar) if scalar.is_small_float() && domain.contains(Scalar::F32) => {
                let message = format!("`{scalar}` has no arithmetic; convert it to `f32` before `{name}`");
                self.error(found.location, message);
                false
            }
            Shape::Scalar(scalar) if scalar.is_nibble() && domain.contains(Scalar::I32) => {
                let message =
                    format!("`{scalar}` has no arithmetic; convert it to a wider type before `{name}`");
                self.error(found.location, message);
                false
            }
            _ => {
                let (ty, wanted) = (self.terms.export(found.term), domain.description());
                self.error(found.location, format!("`{name}` needs {wanted}, but this is `{ty}`"));
                false
            }
        }
    }

    fn node(&mut self, node: Node) {
        let data = &self.graph.nodes[node];
        let (count, location) = (data.operands.len(), data.origin.location);
        let result = match &data.operation {
            Operation::Assign(operator) => self.assign(node, *operator),
            Operation::Wave(op) => {
                self.apply(node, signature::of_wave(*op), self.operand(node, 0), &self.operands(node, 1))
            }
            operation if let Some(apply) = operation.apply() => return self.applied_function(node, apply),
            Operation::Tile(operation) => self.tile_operation(node, operation),
            Operation::Surface(surface) if let Some(signature) = signature::of_surface(*surface) => {
                self.mapped(node, signature)
            }
            Operation::InlineAsm(asm) => return self.asm_instruction(node, asm),
            Operation::Surface(Surface::Splat) => self.splat(node),
            Operation::Surface(Surface::Broadcast) => self.reshape(node, "broadcast"),
            Operation::Surface(Surface::Select) => self.elementwise(node, Self::choose),
            Operation::Surface(constraint) => {
                if self.constraint(node, *constraint) {
                    self.decided.insert(node);
                }
                return;
            }
            Operation::Load(access) | Operation::Store(access) if access.path.is_some() => {
                return self.record_access(node, access);
            }
            Operation::Load(access) => self.accessed(node, access, count, false),
            Operation::Store(access) => {
                let element = self.accessed(node, access, count - 1, true);
                self.expect_all(node, count - 1, element)
            }
            Operation::Atomic(access, Atomic { op, .. }) => {
                let address = count - op.data_operands();
                let term = self.accessed(node, access, address, *op != AtomicOp::Load);
                self.apply(
                    node,
                    signature::of_atomic(*op),
                    Use { term, location },
                    &self.operands(node, address),
                )
            }
            Operation::SeedPrng { .. } => {
                self.expect(self.operand(node, 0), Scalar::U32);
                return;
            }
            Operation::Assert(_) => self.expect_all(node, 0, Scalar::Bool.into()),
            _ if data.regions.is_empty() => return,
            _ => return self.control(node),
        };
        if let Some(&value) = data.results.first() {
            self.expect(Use { term: result, location }, self.types[value]);
        }
    }

    /// Checks a constraint node, which has no result. Returns whether the constraint holds whatever the parameters
    /// are.
    fn constraint(&mut self, node: Node, constraint: Surface) -> bool {
        let (data, mut found) = (&self.graph.nodes[node], [self.operand(node, 0)]);
        let agreement = match constraint {
            Surface::Rows => {
                self.require_rows(node);
                Agreement::Same
            }
            Surface::Fits => {
                let tiles = data.operands.iter().filter_map(|&value| self.graph.values[value].ty.as_tile());
                return tiles.flat_map(|tile| &tile.shape).all(|side| side.number().is_some());
            }
            Surface::SameSize => self.same_size(found[0], self.operand(node, 1).term),
            _ => {
                if constraint == Surface::SameElement {
                    self.lift(&mut found);
                }
                self.expect(found[0], self.operand(node, 1).term)
            }
        };
        if agreement == Agreement::Different {
            self.types[data.operands[0]] = Term::ERROR;
        }
        agreement == Agreement::Same
    }
}
