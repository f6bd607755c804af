//! Lowers a kernel to a control graph, checking types as it goes.
//!
//! Each node is given to type inference as soon as it is made. So the type of a receiver is known when its method is
//! looked up, as it is in rustc, and a call is replaced by the instance of the function for its arguments' types.
//!
//! Whatever a program can name is a value of the graph. A struct, an enum, a reference and a closure are all records,
//! and what must be known at compile time, such as the slice that a reference points into, is part of the type. The
//! type checker flattens records away. Variables are read and written by nodes, until `ssa` replaces those.
//!
//! A mistake is recorded in [`Spans`], and gives a value of the error type. Code that cannot be reached is lowered only
//! for its names, into nodes that belong to no region.
//!
//! | Files | Job |
//! |---|---|
//! | `build`, `frame` | Making nodes; the locals and jump targets of the function that is being lowered |
//! | `signature`, `passing`, `audit` | The kernel's arguments; checking functions that nothing calls |
//! | `statement`, `annotated`, `expression`, `operators`, `derived` | Statements and expressions |
//! | `control`, `loops`, `matching`, `pattern`, `exhaustive` | Control flow and patterns |
//! | `place`, `indexing`, `reference` | What can be assigned and borrowed |
//! | `path`, `call`, `method`, `traits`, `generics`, `function`, `closure` | Finding what is called, and inlining it |
//! | `types`, `adt`, `fixed`, `constant`, `literal`, `outer` | Types and constants |
//! | `builtin/` | The language's own functions and methods that the prelude cannot write |
//! | `initialisation`, `ssa`, `cache` | What is done once the whole body is lowered |

mod adt;
mod annotated;
mod audit;
mod build;
mod builtin;
mod cache;
mod call;
mod closure;
mod constant;
mod control;
mod derived;
mod exhaustive;
mod expression;
mod fixed;
mod frame;
mod function;
mod generics;
mod indexing;
mod initialisation;
mod literal;
mod loops;
mod matching;
mod method;
mod observe;
mod operators;
mod outer;
mod passing;
mod path;
mod pattern;
mod place;
mod reference;
mod signature;
mod ssa;
mod statement;
mod traits;
mod types;

pub use audit::{Audit, audit, audit_item, audit_kernel, constant_value};
pub use builtin::{function_names, member_names};
pub use outer::{Import, Origin};

use crate::attrs::Options;
use crate::link::Unit;
use crate::resolve::{Declared, Function, Program};
use crate::spans::Spans;
use crate::syntax::name_of;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use syn::{Ident, ItemFn};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{self, Inference, OperandLocations};

const UNKNOWN: Type = Type::Unknown(TypeClass::Any);

/// What a call gives: `None` for `()`. An error is the value that stands for the mistake.
type Lowered = Result<Option<Value>, Value>;

pub struct Kernel {
    /// It has been checked, unless there were mistakes.
    pub graph: Graph,
    /// One for each of the graph's arguments.
    pub arguments: Vec<KernelArgument>,
    /// Those of its type parameters.
    pub types: Vec<Scalar>,
    /// In the order of their parameters.
    pub imports: Vec<Import>,
    /// The paths that were taken for the prelude's.
    pub library_names: Vec<syn::Path>,
    /// Whether it has functions that were not lowered, for [`audit_kernel`].
    pub has_uncalled: bool,
    /// Empty unless an editor has asked.
    pub inferred: crate::typed::Types,
}

pub struct KernelArgument {
    /// `None` for `_`.
    pub name: Option<Ident>,
    /// As the host sees it, for which a `usize` is no `u64`.
    pub kind: ArgumentKind,
}

/// `types` are those of the kernel's type parameters.
pub fn lower(
    function: &ItemFn,
    unit: &Unit,
    types: &[Scalar],
    options: &Options,
    spans: &mut Spans,
) -> Kernel {
    let name = types.iter().fold(name_of(&function.sig.ident), |name, ty| format!("{name}_{ty}"));
    let (mut lowerer, _) = Lowerer::new(name, &function.sig.ident, unit, spans);
    let arguments = lowerer.signature(function, types, options);
    lowerer.kernel_body(function);
    let declarations = &mut lowerer.graph.declarations;
    let is_pointer = |data: &ArgumentData| match &data.kind {
        ArgumentKind::Value(ty) | ArgumentKind::Slice { element: ty, .. } => {
            ty.contains(&|part| matches!(part, Type::Pointer { .. }))
        }
        _ => false,
    };
    declarations.is_unsafe = matches!(function.sig.safety, syn::Safety::Unsafe(_))
        || declarations.arguments.values().any(is_pointer);
    declarations.source = lowerer.spans.source();
    lowerer.check_slice_pointers();
    if let Some(findings) = lowerer.finish() {
        lowerer.apply_cache_policies();
        let errors = wavesmith_runtime::conclude(&mut lowerer.graph, findings);
        lowerer.spans.report(errors);
    }
    let imports = lowerer.finish_imports(!options.targets.is_empty());
    Kernel {
        has_uncalled: lowerer.local_functions.iter().any(|(function, _)| !function.is_checked.get()),
        inferred: lowerer.observed_types(),
        graph: lowerer.graph,
        arguments,
        types: types.into(),
        imports,
        library_names: lowerer.program.library_names,
    }
}

struct Lowerer<'a> {
    spans: &'a mut Spans,
    program: Program,

    graph: Graph,
    inference: Inference,
    operands: OperandLocations,
    /// Where nodes go. `None` where no path leads.
    region: Option<Region>,
    inputs: HashMap<Input, Value>,
    variables: Vec<frame::VariableData>,

    /// That of the function that is being lowered, and those of its callers, outermost first.
    frame: frame::Frame,
    callers: Vec<frame::Frame>,
    calls: function::Calls,
    escapes: Vec<control::Escape>,
    /// What the annotations around the point being lowered have chosen.
    choices: annotated::Choices,
    caches: cache::Caches,

    types: types::Types,
    constants: constant::Constants,
    imports: Vec<Import>,
    events: initialisation::Events,
    /// The functions that blocks declare, each with the `impl` that it is in.
    local_functions: Vec<(Rc<Function>, Option<Rc<crate::resolve::Impl>>)>,
    /// Each is reported at its first use only.
    unknown_names: HashSet<String>,
    /// `None` if nothing wants to know the types of expressions.
    observed: Option<Vec<(crate::typed::Site, typeck::Term)>>,
}

/// A value, and the place where it is used.
#[derive(Clone, Copy)]
struct Operand {
    value: Value,
    location: Location,
}

impl<'a> Lowerer<'a> {
    /// Also gives the last item of the unit's own module.
    fn new(name: String, ident: &Ident, unit: &Unit, spans: &'a mut Spans) -> (Self, Option<Declared>) {
        let location = spans.locate(ident);
        let mut graph = Graph::new(Declarations { name, location, ..Declarations::default() });
        let (body, (mut program, subject)) = (graph.body(), Program::new(unit, spans));
        graph.regions[body].exit.kind = ExitKind::Unreachable;
        let scope = program.open(program.own_scope());
        let mut lowerer = Lowerer {
            spans,
            program,
            graph,
            inference: Inference::default(),
            operands: OperandLocations::new(),
            region: Some(body),
            inputs: HashMap::new(),
            variables: Vec::new(),
            frame: frame::Frame::new(scope, None),
            callers: Vec::new(),
            calls: function::Calls::default(),
            escapes: Vec::new(),
            choices: annotated::Choices::default(),
            caches: cache::Caches::default(),
            types: types::Types::default(),
            constants: constant::Constants::default(),
            imports: Vec::new(),
            events: initialisation::Events::default(),
            local_functions: Vec::new(),
            unknown_names: HashSet::new(),
            observed: (crate::expand::editor::is_active() || cfg!(test)).then(Vec::new),
        };
        lowerer.frame.is_first = true;
        (lowerer, subject)
    }

    /// Ends the kernel's region, puts the graph in SSA form and finishes inference. `None` if it nests too deeply.
    fn finish(&mut self) -> Option<typeck::Findings> {
        let (body, location) = (self.graph.body(), self.graph.declarations.location);
        self.leave(ExitKind::Yield, &[], location);
        if let Some(error) = typeck::check_depth(&self.graph) {
            self.spans.report([error]);
            return None;
        }
        self.check_initialisation(body);
        self.construct_ssa(body);
        self.graph.regions[body].nodes.splice(..0, self.constants.take_nodes());
        let mut findings = typeck::finish(&mut self.graph, &mut self.inference, &self.operands);
        let is_silent = findings.errors.is_empty() && !self.spans.has_errors() && !self.calls.is_audit;
        if is_silent && !findings.is_complete() {
            findings
                .errors
                .push(internal(location.into(), "a value has no type, and no mistake explains that"));
        }
        Some(findings)
    }
}
