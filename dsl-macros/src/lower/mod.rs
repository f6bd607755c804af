//! Lowers a function's syntax straight to a graph in SSA form, in one walk.
//!
//! Nothing here knows the type of an expression: results are left unknown for `check`. A mistake is recorded
//! in [`Spans`] and gives a value of the error type. Code that cannot be reached is lowered for its mistakes,
//! into nodes that belong to no region.

mod annotated;
mod assigned;
mod audit;
mod cache;
mod call;
mod constant;
mod control;
mod drops;
mod expression;
mod helpers;
mod instruction;
mod items;
mod links;
mod loops;
mod matching;
mod matrices;
mod method;
mod place;
mod random;
mod records;
mod remap;
mod shared;
mod signature;
mod statement;
mod subslices;
mod tiles;
mod types;

pub use call::function_names;
pub use constant::is_size;
pub use items::{Import, Origin};
pub use matching::split_guard;
pub use types::{scalar_named, scalar_type, significant};

use crate::attrs::Options;
use crate::builtins::{Owner, TARGET_TESTS};
use crate::link::Unit;
use crate::scope::{Binding, Mention, Scope, name_of};
use crate::spans::{Extent, Spans};
use quote::quote;
use std::collections::{HashMap, HashSet};
use syn::{Expr, Ident, ItemFn};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{self, Known, OperandLocations, check_types};

const UNKNOWN: Type = Type::Unknown(TypeClass::Any);
const MISTAKE: Type = Type::Unknown(TypeClass::Error);

/// What a call gives. An error is the value that stands for the mistake.
type Lowered = Result<Option<Value>, Value>;

pub struct Kernel {
    pub graph: Graph,
    pub operands: OperandLocations,
    /// One for each of the graph's arguments; `None` for `_`.
    pub argument_names: Vec<Option<Ident>>,
    pub mentions: Vec<Mention>,
    /// Those of its type parameters.
    pub types: Vec<Scalar>,
    /// In the order of their parameters.
    pub imports: Vec<Import>,
    /// Whether it has functions that were not lowered, for [`audit_kernel`].
    pub has_uncalled: bool,
}

impl Kernel {
    /// Reports what rustc cannot supply. The graph must have been checked.
    pub fn check_imports(&self, lists_targets: bool, spans: &mut Spans) {
        for import in &self.imports {
            if !matches!(self.graph.values[import.value].ty, Type::Scalar(_) | Type::Unknown(_)) {
                spans.error(
                    import.extent,
                    "only a number or a `bool` comes from outside; declare this in a `#[kernels]` module",
                );
            } else if lists_targets {
                let message = "`targets(..)` compiles before rustc knows outer constants; declare this inside the kernel \
                               or a `#[kernels]` module, or compile with `Build`";
                spans.error(import.extent, message);
            }
        }
    }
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
    let mut lowerer = Lowerer::new(name, Some(function), unit, spans);
    let argument_names = lowerer.signature(function, types, options);
    lowerer.body(&function.block);
    lowerer.check_drops();
    lowerer.apply_cache_policies();
    let has_uncalled = lowerer.uncalled().is_some();
    let Lowerer { mut graph, operands, scope, imports, .. } = lowerer;
    graph.declarations.source = spans.source();
    let is_pointer = |data: &ArgumentData| matches!(data.kind, ArgumentKind::Value(Type::Pointer { .. }));
    graph.declarations.is_unsafe = matches!(function.sig.safety, syn::Safety::Unsafe(_))
        || graph.declarations.arguments.values().any(is_pointer);
    Kernel {
        graph,
        operands,
        argument_names,
        mentions: scope.mentions,
        types: types.into(),
        imports,
        has_uncalled,
    }
}

/// Reports the mistakes of a unit's items, as far as they show without a kernel.
pub fn audit(unit: &Unit, spans: &mut Spans) -> Vec<Mention> {
    Lowerer::new(String::new(), None, unit, spans).audit()
}

/// The type and the value of a unit's last item, which is a constant that [`audit`] has passed.
pub fn constant_value(unit: &Unit) -> (Type, Known) {
    let mut spans = Spans::default();
    let mut lowerer = Lowerer::new(String::new(), None, unit, &mut spans);
    let Some(&Binding::Constant(value, _)) = lowerer.scope.peek(&name_of(&unit.name())) else {
        unreachable!("the item is a constant")
    };
    check_types(&mut lowerer.graph, &lowerer.operands);
    (lowerer.graph.values[value].ty.clone(), typeck::constant_value(&lowerer.graph, value))
}

/// As [`audit`], for the functions that a kernel has and does not call.
pub fn audit_kernel(function: &ItemFn, unit: &Unit, types: &[Scalar], options: &Options, spans: &mut Spans) {
    let mut lowerer = Lowerer::new(String::new(), Some(function), unit, spans);
    lowerer.signature(function, types, options);
    lowerer.body(&function.block);
    lowerer.audit();
}

pub fn member_names(owner: Owner) -> Vec<&'static str> {
    let methods = method::names().filter(|name| method::owner(name) == Some(owner));
    match owner {
        Owner::Number => methods.chain(call::ASSOCIATED).collect(),
        Owner::Memory => methods.chain(place::UNCHECKED).collect(),
        Owner::Matrix => matrices::method_names().chain(matrices::CONSTRUCTORS).collect(),
        Owner::Tile => tiles::method_names().chain(tiles::CONSTRUCTORS).collect(),
        Owner::LdsTile => shared::METHODS.into(),
        Owner::Prng => methods.chain(random::CONSTRUCTORS.map(|row| row.0)).collect(),
        Owner::Target => TARGET_TESTS.into(),
    }
}

struct Lowerer<'a> {
    graph: Graph,
    spans: &'a mut Spans,
    operands: OperandLocations,
    scope: Scope,
    /// Where nodes go. `None` where no path leads.
    region: Option<Region>,
    inputs: HashMap<Input, Value>,
    /// What `break` and `continue` can name, innermost last.
    targets: Vec<control::Target>,
    caches: cache::Caches,
    choices: annotated::Choices,
    /// How many calls of `contract` have been met.
    contractions: usize,
    shared: Vec<shared::Shared>,
    strided: Vec<matrices::Strided>,
    subslices: Vec<subslices::Subslice>,
    drops: drops::Drops,
    helpers: Vec<helpers::Helper>,
    homes: Vec<links::Home>,
    own_entries: Option<links::Home>,
    /// The helpers whose bodies are being lowered, outermost first.
    callers: Vec<usize>,
    /// How many expressions are being lowered, one inside another.
    depth: usize,
    /// How many unknowns have been numbered for the generic parameters of helpers.
    variables: u32,
    imports: Vec<items::Import>,
    /// The declared types of constants and parameters, which fixed numbers need before any type is inferred.
    constant_types: HashMap<Value, Scalar>,
    /// The names of the kernel's parameters and arguments.
    declared: HashSet<String>,
    is_unsafe: bool,
    /// Whether the signature has a result. That is one mistake, however many values are returned.
    declares_result: bool,
    /// Each is reported at its first use only.
    unknown_names: HashSet<String>,
    /// Whether a misplaced `use` has been reported. No function of another module is known then.
    has_use: bool,
}

/// A value, and the place where it is used.
#[derive(Clone, Copy)]
struct Operand {
    value: Value,
    location: Location,
}

/// The expression inside any parentheses, and the invisible ones of `macro_rules!`.
pub fn ungroup(mut expr: &Expr) -> &Expr {
    loop {
        expr = match expr {
            Expr::Group(group) if group.attrs.is_empty() => &group.expr,
            Expr::Paren(paren) if paren.attrs.is_empty() => &paren.expr,
            _ => return expr,
        };
    }
}

/// The same, less a `&` or `&mut` before it, which names of memory may have.
fn unborrowed(expr: &Expr) -> &Expr {
    match ungroup(expr) {
        Expr::Reference(reference) => ungroup(&reference.expr),
        expr => expr,
    }
}

/// The expression's one identifier, if that is all it is.
pub fn as_ident(expr: &Expr) -> Option<&Ident> {
    match ungroup(expr) {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

impl<'a> Lowerer<'a> {
    /// Declares the unit's items.
    fn new(name: String, function: Option<&ItemFn>, unit: &Unit, spans: &'a mut Spans) -> Self {
        let location =
            spans.locate(&function.map_or_else(|| unit.name(), |function| function.sig.ident.clone()));
        let (graph, items) = (
            Graph::new(Declarations { name, location, ..Declarations::default() }),
            unit.modules[0].items.iter().chain(unit.linked_items()),
        );
        let signature = function.map(|function| &function.sig);
        let mut lowerer = Lowerer {
            region: Some(graph.body()),
            graph,
            spans,
            operands: OperandLocations::new(),
            scope: Scope::default(),
            inputs: HashMap::new(),
            targets: Vec::new(),
            caches: cache::Caches::default(),
            choices: annotated::Choices::default(),
            contractions: 0,
            shared: Vec::new(),
            strided: Vec::new(),
            subslices: Vec::new(),
            drops: drops::Drops::within(quote!(#function #(#items)*)),
            helpers: Vec::new(),
            homes: Vec::new(),
            own_entries: None,
            callers: Vec::new(),
            depth: 0,
            variables: 0,
            imports: Vec::new(),
            constant_types: HashMap::new(),
            declared: HashSet::new(),
            is_unsafe: signature.is_some_and(|signature| matches!(signature.safety, syn::Safety::Unsafe(_))),
            declares_result: signature
                .is_some_and(|signature| matches!(signature.output, syn::ReturnType::Type(..))),
            unknown_names: HashSet::new(),
            has_use: false,
        };
        let subject = function.is_none().then(|| unit.name());
        lowerer.declare_unit(unit, quote!(#function #subject));
        lowerer
    }

    fn audit(mut self) -> Vec<Mention> {
        self.call_the_uncalled();
        self.check_drops();
        self.spans.report(check_types(&mut self.graph, &self.operands));
        self.scope.mentions
    }

    /// Leads an editor from a method or an associated function to its documentation.
    fn note_member(&mut self, owner: Owner, name: &Ident) {
        self.scope.mention(Mention::Member(owner, name.clone()));
    }

    fn error(&mut self, extent: impl Into<Extent>, message: impl Into<String>) -> Value {
        self.spans.error(extent, message);
        self.mistake()
    }

    /// Stands for whatever a mistake should have given.
    fn mistake(&mut self) -> Value {
        self.witness(MISTAKE)
    }

    fn is_mistake(&self, value: Value) -> bool {
        self.graph.values[value].ty == MISTAKE
    }

    fn require_unsafe(&mut self, extent: impl Into<Extent>, what: &str) {
        if !self.is_unsafe {
            self.spans.error(extent, format!("{what} needs an `unsafe` block"));
        }
    }

    fn text(&mut self, text: String) -> Text {
        self.graph.declarations.texts.push(text)
    }

    fn constant(&mut self, scalar: Scalar, bits: u64, location: Location) -> Value {
        self.graph.add_value(scalar.into(), Definition::Constant(bits), location)
    }

    fn number(&mut self, number: u32, location: Location) -> Operand {
        Operand { value: self.constant(Scalar::U32, number.into(), location), location }
    }

    /// A value that is there for its type alone.
    fn witness(&mut self, ty: Type) -> Value {
        self.graph.add_value(ty, Definition::Constant(0), self.graph.declarations.location)
    }

    fn input(&mut self, input: Input, ty: impl Into<Type>, location: Location) -> Value {
        let graph = &mut self.graph;
        *self
            .inputs
            .entry(input)
            .or_insert_with(|| graph.add_value(ty.into(), Definition::Input(input), location))
    }

    fn emit(&mut self, operation: Operation, operands: &[Operand], location: Location) -> Node {
        let values: Values = operands.iter().map(|operand| operand.value).collect();
        let node = self.graph.add_node(operation, &values, location.into());
        self.operands[node] = operands.iter().map(|operand| operand.location).collect();
        if let Some(region) = self.region {
            self.graph.regions[region].nodes.push(node);
        }
        node
    }

    fn compute(
        &mut self,
        operation: Operation,
        operands: &[Operand],
        ty: Type,
        location: Location,
    ) -> Operand {
        let node = self.emit(operation, operands, location);
        Operand { value: self.graph.add_result(node, ty), location }
    }

    fn assign(&mut self, operator: Operator, operands: &[Operand], location: Location) -> Operand {
        self.compute(Operation::Assign(operator), operands, UNKNOWN, location)
    }

    /// Demands that the operand has the witness's type.
    fn same_type(&mut self, operand: Operand, witness: Value) {
        let operands = [operand, Operand { value: witness, ..operand }];
        self.emit(Operation::Surface(Surface::SameType), &operands, operand.location);
    }

    fn ascribe(&mut self, operand: Operand, ty: impl Into<Type>) {
        let witness = self.witness(ty.into());
        self.same_type(operand, witness);
    }

    /// Demands that the operand is that scalar, or a tile of it.
    fn ascribe_element(&mut self, operand: Operand, scalar: Scalar) {
        let witness = Operand { value: self.witness(scalar.into()), ..operand };
        self.emit(Operation::Surface(Surface::SameElement), &[operand, witness], operand.location);
    }

    /// Names a computed value after the first variable that holds it.
    fn name(&mut self, value: Value, name: Text) {
        let data = &mut self.graph.values[value];
        if let Definition::Result(_) | Definition::Parameter(_) = data.definition {
            data.name.get_or_insert(name);
        }
    }
}
