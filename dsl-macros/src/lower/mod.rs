//! Lowers a function's syntax straight to a graph in SSA form, in one walk.
//!
//! Nothing here knows the type of an expression: results are left unknown for `check`. A mistake is recorded
//! in [`Spans`] and gives a value of the error type. Code that cannot be reached is lowered for its mistakes,
//! into nodes that belong to no region.

mod annotated;
mod assigned;
mod cache;
mod call;
mod constant;
mod control;
mod drops;
mod expression;
mod helpers;
mod instruction;
mod items;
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

pub use types::scalar_type;

use crate::attrs::Options;
use crate::scope::{Mention, Scope};
use crate::spans::{Extent, Spans};
use quote::quote;
use std::collections::{HashMap, HashSet};
use syn::{Expr, Ident, Item, ItemFn};
use wavesmith_runtime::check::OperandLocations;
use wavesmith_runtime::graph::*;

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
    pub imports: Vec<items::Import>,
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
                               or its `#[kernels]` module, or compile with `Build`";
                spans.error(import.extent, message);
            }
        }
    }
}

/// `items` are those of its module that it needs, in order, and `types` those of its type parameters.
pub fn lower(
    function: &ItemFn,
    items: &[&Item],
    types: Vec<Scalar>,
    options: &Options,
    spans: &mut Spans,
) -> Kernel {
    let name =
        types.iter().fold(crate::scope::name_of(&function.sig.ident), |name, ty| format!("{name}_{ty}"));
    let location = spans.locate(&function.sig.ident);
    let graph = Graph::new(Declarations { name, location, ..Declarations::default() });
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
        callers: Vec::new(),
        depth: 0,
        variables: 0,
        imports: Vec::new(),
        declared: HashSet::new(),
        is_unsafe: matches!(function.sig.safety, syn::Safety::Unsafe(_)),
        declares_result: matches!(function.sig.output, syn::ReturnType::Type(..)),
        unknown_names: HashSet::new(),
    };
    lowerer.declare_items(items);
    let argument_names = lowerer.signature(function, &types, options);
    lowerer.body(&function.block);
    lowerer.check_drops();
    lowerer.apply_cache_policies();
    let Lowerer { mut graph, operands, scope, imports, .. } = lowerer;
    graph.declarations.source = spans.source();
    Kernel { graph, operands, argument_names, mentions: scope.mentions, types, imports }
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
    /// The helpers whose bodies are being lowered, outermost first.
    callers: Vec<usize>,
    /// How many expressions are being lowered, one inside another.
    depth: usize,
    /// How many unknowns have been numbered for the generic parameters of helpers.
    variables: u32,
    imports: Vec<items::Import>,
    /// The names of the kernel's parameters and arguments.
    declared: HashSet<String>,
    is_unsafe: bool,
    /// Whether the signature has a result. That is one mistake, however many values are returned.
    declares_result: bool,
    /// Each is reported at its first use only.
    unknown_names: HashSet<String>,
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
fn as_ident(expr: &Expr) -> Option<&Ident> {
    match ungroup(expr) {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

impl Lowerer<'_> {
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
