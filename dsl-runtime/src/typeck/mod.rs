//! The type checker: infers a graph's types, and reports where the kernel breaks the rules of the language.
//!
//! Takes a graph whose structure is sound (operand counts, visibility, exits) and whose types may be partly unknown.
//! [`check`] finds every mistake that does not depend on a parameter's value. The pipeline then adds those that need an
//! analysis, and [`conclude`] reports them, one to a location. If there is none, the graph is left with known types, no
//! literals, no records, no surface operations and no implicit broadcasts, and checking it again changes nothing.
//!
//! | File | Job |
//! |---|---|
//! | `limits` | the limits on nesting, and on the numbers in annotations |
//! | `infer/` | type inference, by unification |
//! | `unify` | type variables, and their unification |
//! | `signature` | the types that each operator takes and gives |
//! | `literal` | turns each literal into a constant of its inferred type |
//! | `constants/` | evaluates constant expressions |
//! | `shapes` | checks the shapes of tiles |
//! | `functions` | checks what the user's functions on tiles hold |
//! | `formats` | checks that a format string can show its values |
//! | `flatten` | replaces records by their leaves |
//! | `compose` | rewrites surface operations as ordinary ones |

mod compose;
mod constants;
mod flatten;
mod formats;
mod functions;
mod infer;
mod limits;
mod literal;
mod shapes;
mod signature;
mod unify;

pub use compose::all_of_mask;
pub use constants::{Evaluation, Known, check_constants, fold_constants};
pub use infer::Inference;
pub use limits::check_depth;
pub use literal::float_bits;
pub use signature::applies_to;
pub use unify::{Agreement, Frame, Instance, Shape, Term, Terms};

use crate::ir::{Diagnostic, Graph, Location, Node};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// Where each operand of a node is written. An operand that has no entry is blamed on its node.
pub type OperandLocations = SecondaryMap<Node, SmallVec<[Location; 4]>>;

/// What has been found so far.
pub struct Findings {
    pub errors: Vec<Diagnostic>,
    /// `None` if the graph nests too deeply to be looked at.
    inferred: Option<infer::Inferred>,
    /// True until the graph is known to have none.
    has_records: bool,
}

impl Findings {
    /// Whether an analysis can run on the graph, even if it has mistakes. Each field of a record is uniform or not by
    /// itself, so records must have been flattened.
    pub fn allow_analysis(&self) -> bool {
        self.inferred.is_some() && !self.has_records
    }

    /// Whether all reachable code has types.
    pub fn is_complete(&self) -> bool {
        self.inferred.as_ref().is_some_and(|inferred| inferred.complete)
    }
}

/// Infers the types of a whole graph that has no records, and finds its mistakes.
pub fn check(graph: &mut Graph, operands: &OperandLocations) -> Findings {
    if let Some(error) = limits::check_depth(graph) {
        return Findings { errors: vec![error], inferred: None, has_records: true };
    }
    let mut inference = Inference::default();
    inference.node(graph, operands, graph.root);
    Findings { has_records: false, ..finish_types(graph, &mut inference, operands) }
}

/// As [`check`], for a graph whose nodes the inference has been given already. If it has no mistakes, its records are
/// flattened. The graph must have passed [`check_depth`].
pub fn finish(graph: &mut Graph, inference: &mut Inference, operands: &OperandLocations) -> Findings {
    let mut findings = finish_types(graph, inference, operands);
    if let Some(inferred) = findings.inferred.as_ref().filter(|it| it.complete && findings.errors.is_empty())
    {
        flatten::flatten(graph, &inferred.decided);
        findings.has_records = false;
    }
    findings
}

/// Gives every value its type and every literal its bits, and evaluates the constants.
fn finish_types(graph: &mut Graph, inference: &mut Inference, operands: &OperandLocations) -> Findings {
    let mut inferred = inference.finish(graph, operands);
    let mut errors = std::mem::take(&mut inferred.errors);
    errors.extend(graph.values.values_mut().filter_map(|value| literal::make_constant(value).err()));
    if errors.is_empty() {
        errors = check_constants(graph);
    }
    errors.extend(formats::check_formats(graph, operands));
    Findings { errors: first_at_each_location(errors), inferred: Some(inferred), has_records: true }
}

/// Adds the mistakes in settings and shapes, and returns all in source order. If there are none, replaces the graph's
/// surface operations.
pub fn conclude(graph: &mut Graph, Findings { mut errors, inferred, .. }: Findings) -> Vec<Diagnostic> {
    if let Some(inferred) = inferred {
        errors.extend(limits::check_settings(graph));
        errors.extend(shapes::check_shapes(graph));
        if inferred.complete && errors.is_empty() {
            errors = functions::check_functions(graph);
        }
        if inferred.complete && errors.is_empty() {
            constants::keep_surface(graph);
            compose::replace_surface(graph, &inferred.decided);
        }
    }
    let mut errors = first_at_each_location(errors);
    errors.sort_by_key(|error| graph.declarations.source.position(error.location));
    errors
}

fn first_at_each_location(mut errors: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut seen = FxHashSet::default();
    errors.retain(|error| seen.insert(error.location));
    errors
}
