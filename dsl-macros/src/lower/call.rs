//! Lowers calls of the language's free functions, its types' associated functions, and its macros.

use super::tiles::{Generic, spread_named};
use super::types::{scalar_named, significant, unknown_type};
use super::{Lowered, Lowerer, MISTAKE, Operand, UNKNOWN, method, random, unborrowed, ungroup};
use crate::attrs::choose;
use crate::builtins::Owner;
use crate::scope::{Binding, Mention, name_of};
use crate::spans::Extent;
use crate::suggest;
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::{Expr, ExprCall, GenericArgument, Ident, Lit, Macro, PathSegment, Token};
use wavesmith_runtime::ir::*;

#[derive(Clone, Copy)]
enum Function {
    Position(fn(Axis) -> Input),
    Input(Input),
    Wave(WaveOp),
    Operator(Operator),
    BitCast,
    Barrier,
    BarrierThenLdsWait,
    WaitAll,
    Sleep,
    Fence,
    StoreUniform,
    /// With a declaration as an example.
    Lds(&'static str),
    Multiply,
    Contract,
    RemapChiplets,
    RemapBands,
    Drop,
    ScheduleBarrier,
}

impl Function {
    fn is_generic(self) -> bool {
        use Function::*;
        match self {
            Wave(op) => !matches!(op, WaveOp::Ballot | WaveOp::Any | WaveOp::All),
            Operator(operator) => matches!(operator, self::Operator::Dot(_)),
            BitCast | StoreUniform | Lds(_) | Contract | Drop => true,
            _ => false,
        }
    }
}

/// Each function, and how many arguments it takes. The `fast_` methods are functions too.
const FUNCTIONS: &[(&str, Function, usize)] = &[
    ("global_id", Function::Position(Input::GlobalId), 0),
    ("local_id", Function::Position(Input::LocalId), 0),
    ("group_id", Function::Position(Input::GroupId), 0),
    ("group_count", Function::Position(Input::GroupCount), 0),
    ("lane_id", Function::Input(Input::LaneId), 0),
    ("wave_id", Function::Input(Input::WaveId), 0),
    ("wave_sum", Function::Wave(WaveOp::Reduce(Reduction::Sum)), 1),
    ("wave_min", Function::Wave(WaveOp::Reduce(Reduction::Min)), 1),
    ("wave_max", Function::Wave(WaveOp::Reduce(Reduction::Max)), 1),
    ("wave_scan", Function::Wave(WaveOp::Scan), 1),
    ("ballot", Function::Wave(WaveOp::Ballot), 1),
    ("any", Function::Wave(WaveOp::Any), 1),
    ("all", Function::Wave(WaveOp::All), 1),
    ("shuffle", Function::Wave(WaveOp::Shuffle), 2),
    ("uniform", Function::Wave(WaveOp::First), 1),
    ("dot2", Function::Operator(Operator::Dot(2)), 3),
    ("dot4", Function::Operator(Operator::Dot(4)), 3),
    ("permute_bytes", Function::Operator(Operator::Permute), 3),
    ("unpack_u4", Function::Operator(Operator::Unpack(Nibble::Unsigned)), 1),
    ("unpack_i4", Function::Operator(Operator::Unpack(Nibble::Signed)), 1),
    ("unpack_f4", Function::Operator(Operator::Unpack(Nibble::Float)), 1),
    ("pack_u4", Function::Operator(Operator::Pack(Nibble::Unsigned)), 1),
    ("pack_i4", Function::Operator(Operator::Pack(Nibble::Signed)), 1),
    ("pack_f4", Function::Operator(Operator::Pack(Nibble::Float)), 1),
    ("bit_cast", Function::BitCast, 1),
    ("barrier", Function::Barrier, 0),
    ("barrier_then_lds_wait", Function::BarrierThenLdsWait, 0),
    ("wait_all", Function::WaitAll, 0),
    ("sleep", Function::Sleep, 1),
    ("fence", Function::Fence, 2),
    ("store_uniform", Function::StoreUniform, 3),
    ("lds", Function::Lds("[f32; 256]"), 0),
    ("lds_tile", Function::Lds("f16, 128, 32"), 0),
    ("lds_ring", Function::Lds("f16, 128, 32, 2"), 0),
    ("mma", Function::Multiply, 3),
    ("mma_scaled", Function::Multiply, 5),
    ("contract", Function::Contract, 4),
    ("remap_chiplets", Function::RemapChiplets, 3),
    ("remap_bands", Function::RemapBands, 4),
    ("drop", Function::Drop, 1),
    ("schedule_barrier", Function::ScheduleBarrier, 0),
];

/// Those of the number types.
pub const ASSOCIATED: [&str; 6] =
    ["default", "from", "from_bits", "from_f32", "from_f64", "from_f32_stochastic"];

pub fn function_names() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.iter().map(|row| row.0).chain(method::names().filter(|name| name.starts_with("fast_")))
}

pub fn position(name: &Ident) -> Option<fn(Axis) -> Input> {
    FUNCTIONS.iter().find_map(|&(known, function, _)| match function {
        Function::Position(position) if name == known => Some(position),
        _ => None,
    })
}

pub fn macro_arguments(call: &Macro) -> syn::Result<Punctuated<Expr, Token![,]>> {
    call.parse_body_with(Punctuated::parse_terminated)
}

impl Lowerer<'_> {
    /// Reports a call that has some other number of arguments.
    pub(super) fn check_arity(&mut self, name: &Ident, given: usize, wanted: usize) -> Result<(), Value> {
        let plural = if wanted == 1 { "" } else { "s" };
        let message = || format!("`{name}` takes {wanted} argument{plural}, but is given {given}");
        if given == wanted { Ok(()) } else { Err(self.error(name, message())) }
    }

    pub(super) fn call(&mut self, call: &ExprCall) -> Option<Value> {
        let Expr::Path(callee) = ungroup(&call.func) else {
            return Some(
                self.error(&*call.func, "a kernel calls only the language's own functions, by name"),
            );
        };
        let arguments: Vec<_> = call.args.iter().collect();
        if let (None, Some((binding, segments))) = (&callee.qself, self.declared(&callee.path)) {
            return self.call_declared(binding, &segments, call).unwrap_or_else(Some);
        }
        let result = match (&callee.qself, &significant(&callee.path)[..]) {
            (None, [owner, function]) if owner.ident == "target" => {
                self.note_member(Owner::Target, &function.ident);
                self.target_test(&function.ident, &arguments)
            }
            (None, [function]) => self.function((*function).into(), &arguments),
            (None, [owner, function]) if let Some(spread) = spread_named(&owner.ident) => self
                .tile_type((*owner).into(), spread)
                .and_then(|ty| self.tile_function(ty, &function.ident, &arguments)),
            (None, [owner, function]) if let Some(scalar) = scalar_named(&name_of(&owner.ident)) => {
                self.associated_function(scalar, &function.ident, &arguments)
            }
            (None, [owner, function]) if owner.ident == random::TYPE => {
                self.seed(&function.ident, &arguments)
            }
            (None, [owner, _]) if owner.ident == "Matrix" => Err(self
                .error(&*call.func, "a matrix is not a value; name it with `let`, or load a tile from it")),
            (None, [owner, _]) if owner.ident == "usize" => {
                Err(self.error(&owner.ident, unknown_type("usize")))
            }
            (Some(owner), [function]) => {
                let ty = self.ty(&owner.ty);
                self.function_of(ty, &function.ident, call)
            }
            (_, segments) => Err(self.unknown_function(&segments[segments.len() - 1].ident, &*call.func)),
        };
        result.unwrap_or_else(Some)
    }

    /// A call through a name of the user's, which is the first of the segments.
    fn call_declared(&mut self, binding: Binding, segments: &[&PathSegment], call: &ExprCall) -> Lowered {
        let name = &segments[0].ident;
        match (binding, segments) {
            (Binding::Helper(helper), [function]) => {
                self.call_helper(helper, (*function).into(), &Vec::from_iter(&call.args))
            }
            (Binding::Type(Type::Unknown(TypeClass::Shared(_))), [_, _]) => Err(self.needs_turbofish(name)),
            (Binding::Type(ty), [_, function]) => self.function_of(ty, &function.ident, call),

            _ => Err(self.error(&*call.func, format!("`{name}` is not a function"))),
        }
    }

    /// The function's own segment, if this is a call without arguments of one of the language's.
    pub(super) fn bare_call<'a>(&self, expr: &'a Expr) -> Option<&'a PathSegment> {
        let Expr::Call(call) = ungroup(expr) else { return None };
        let Expr::Path(callee) = ungroup(&call.func) else { return None };
        let [function] = significant(&callee.path)[..] else { return None };
        (call.args.is_empty() && self.declared(&callee.path).is_none()).then_some(function)
    }

    fn function_of(&mut self, owner: Type, name: &Ident, call: &ExprCall) -> Lowered {
        let arguments: Vec<_> = call.args.iter().collect();
        match owner {
            Type::Scalar(scalar) => self.associated_function(scalar, name, &arguments),
            Type::Tile(_) => self.tile_function(owner, name, &arguments),
            Type::Prng => self.seed(name, &arguments),
            Type::Unknown(TypeClass::Error) => Err(self.mistake()),
            _ => Err(self.unknown_function(name, &*call.func)),
        }
    }

    pub(super) fn unknown_function(&mut self, ident: &Ident, extent: impl Into<Extent>) -> Value {
        let name = name_of(ident);
        self.scope.mention(Mention::Unknown(ident.clone()));
        let is_mistaken =
            matches!(self.scope.peek(&name), Some(&Binding::Value(value)) if self.is_mistake(value));
        if is_mistaken || self.has_use || !self.unknown_names.insert(name.clone()) {
            return self.mistake();
        }
        let help = if method::names().any(|method| method == name) {
            format!("; it is a method: `x.{name}(..)`")
        } else {
            let is_helper = |name: &&str| matches!(self.scope.peek(name), Some(Binding::Helper(_)));
            let mut known: Vec<&str> = function_names().collect();
            known.extend(self.scope.names().filter(is_helper));
            let nearest = suggest::instead_of(&name).or_else(|| suggest::nearest(&name, known));
            nearest.unwrap_or_else(|| {
                "; yours must be in the kernel or its `#[kernels]` module, or be `pub` in another".into()
            })
        };
        self.error(extent, format!("kernels have no function `{name}`{help}"))
    }

    fn function(&mut self, generic: Generic, arguments: &[&Expr]) -> Lowered {
        let name = generic.name;
        let Some(&(_, function, count)) = FUNCTIONS.iter().find(|row| name == row.0) else {
            return match method::arity(name).filter(|_| name.to_string().starts_with("fast_")) {
                Some(count) => {
                    self.check_arity(name, arguments.len(), count + 1)?;
                    let ([ty], location) = (self.optional_types(generic, ["T"])?, self.spans.locate(name));
                    let result = self.method(name, arguments[0], &arguments[1..])?;
                    if let (Some(value), Some(ty)) = (result, ty) {
                        self.ascribe(Operand { value, location }, ty);
                    }
                    Ok(result)
                }
                None => Err(self.unknown_function(name, name)),
            };
        };
        self.check_arity(name, arguments.len(), count)?;
        if !function.is_generic() {
            self.generics(generic, [])?;
        }
        let location = self.spans.locate(name);
        let operation = match function {
            Function::Position(_) => return Err(self.error(name, format!("choose an axis: `{name}().x`"))),
            Function::Lds(example) => {
                return Err(
                    self.error(name, format!("LDS is declared by `let mut s = {name}::<{example}>();`"))
                );
            }
            Function::Multiply => return self.multiply(generic, arguments),
            Function::Contract => return self.contract(generic, arguments),
            Function::RemapChiplets => return self.remap_chiplets(name, arguments),
            Function::RemapBands => return self.remap_bands(name, arguments),
            Function::Drop => return self.drop(arguments[0], location),
            Function::ScheduleBarrier => {
                self.schedule_barrier(location);
                return Ok(None);
            }
            Function::Input(input) => return Ok(Some(self.input(input, Scalar::U32, location))),
            Function::Wave(op) => {
                let ([ty], operands) = (self.optional_types(generic, ["T"])?, self.operands_of(arguments));
                ty.into_iter().for_each(|ty| self.ascribe(operands[0], ty));
                return Ok(Some(self.compute(Operation::Wave(op), &operands, UNKNOWN, location).value));
            }
            Function::Operator(Operator::Dot(length)) => return self.dot(generic, length, arguments),
            Function::Operator(operator) => {
                let operands = self.operands_of(arguments);
                return Ok(Some(self.assign(operator, &operands, location).value));
            }
            Function::BitCast => return self.bit_cast(generic, arguments[0]),
            Function::StoreUniform => return self.method(name, unborrowed(arguments[0]), &arguments[1..]),
            Function::Barrier => Operation::Barrier,
            Function::BarrierThenLdsWait => Operation::BarrierThenLdsWait,
            Function::WaitAll => Operation::WaitZero,
            Function::Sleep => Operation::Sleep(self.setting(arguments[0])),
            Function::Fence => match self.ordering_and_scope(arguments[0], arguments[1])? {
                (Ordering::Relaxed, _) => return Err(self.error(arguments[0], "a fence cannot be `Relaxed`")),
                (ordering, scope) => Operation::Fence(ordering, scope),
            },
        };
        self.emit(operation, &[], location);
        Ok(None)
    }

    /// The types between a function's angle brackets, which may be left out together.
    fn optional_types<const N: usize>(
        &mut self,
        generic: Generic,
        names: [&str; N],
    ) -> Result<[Option<Type>; N], Value> {
        if generic.arguments.is_none() {
            return Ok([const { None }; N]);
        }
        Ok(self.generics(generic, names)?.map(|argument| Some(self.generic_type(argument))))
    }

    fn generic_type(&mut self, argument: &GenericArgument) -> Type {
        if let GenericArgument::Type(ty) = argument {
            return self.ty(ty);
        }
        self.error(Extent::of(argument), "expected a type");
        MISTAKE
    }

    fn dot(&mut self, generic: Generic, length: u8, arguments: &[&Expr]) -> Lowered {
        let [element, sum] = match length {
            2 => self.optional_types(generic, ["T"]).map(|[element]| [element, None])?,
            _ => self.optional_types(generic, ["T", "Sum"])?,
        };
        let (operands, location) = (self.operands_of(arguments), self.spans.locate(generic.name));
        if let Some(element) = element {
            self.ascribe(operands[0], Type::array(element, Static::Number(length.into())));
        }
        sum.into_iter().for_each(|sum| self.ascribe(operands[2], sum));
        Ok(Some(self.assign(Operator::Dot(length), &operands, location).value))
    }

    fn bit_cast(&mut self, generic: Generic, argument: &Expr) -> Lowered {
        let [ty] = self.generics(generic, ["T"])?.map(|argument| self.generic_type(argument));
        let (operand, location) = (self.operand(argument), self.spans.locate(generic.name));
        Ok(Some(self.compute(Operation::Assign(Operator::Reinterpret), &[operand], ty, location).value))
    }

    fn variant<T: Copy>(&mut self, expr: &Expr, ty: &str, variants: &[(&str, T)]) -> Result<T, Value> {
        let segments =
            if let Expr::Path(path) = ungroup(expr) { significant(&path.path) } else { Vec::new() };
        match segments[..] {
            [owner, variant] if owner.ident == ty => choose(&ty.to_lowercase(), &variant.ident, variants)
                .map_err(|error| self.error(error.span(), error.to_string())),
            _ => {
                Err(self
                    .error(expr, format!("expected a variant of `{ty}`, such as `{ty}::{}`", variants[1].0)))
            }
        }
    }

    pub(super) fn ordering_and_scope(
        &mut self,
        ordering: &Expr,
        scope: &Expr,
    ) -> Result<(Ordering, Scope), Value> {
        use {Ordering::*, Scope::*};
        let orderings = [
            ("Relaxed", Relaxed),
            ("Acquire", Acquire),
            ("Release", Release),
            ("AcqRel", AcqRel),
            ("SeqCst", SeqCst),
        ];
        let scopes = [("Workgroup", Workgroup), ("Device", Device), ("System", System)];
        let (ordering, scope) =
            (self.variant(ordering, "Ordering", &orderings), self.variant(scope, "Scope", &scopes));
        Ok((ordering?, scope?))
    }

    fn associated_function(&mut self, owner: Scalar, name: &Ident, arguments: &[&Expr]) -> Lowered {
        let location = self.spans.locate(name);
        self.note_member(method::owner(&name.to_string()).unwrap_or(Owner::Number), name);
        let is_float = owner.is_float() || owner.is_small_float();
        let is_half = is_float && owner.bits() <= 16;
        let (operation, from) = match name.to_string().as_str() {
            "default" => {
                self.check_arity(name, arguments.len(), 0)?;
                return Ok(Some(self.constant(owner, 0, location)));
            }
            "from_f32_stochastic" => return self.round_stochastically(owner, name, arguments),
            "from" => (Operation::Surface(Surface::From), None),
            "from_bits" if is_float => (Operation::Assign(Operator::Bitcast), Some(owner.unsigned())),
            "from_f32" if is_half => (Operation::Assign(Operator::Cast), Some(Scalar::F32)),
            "from_f64" if is_half => (Operation::Assign(Operator::Cast), Some(Scalar::F64)),
            _ => {
                let Some(count) = method::arity(name) else {
                    return Err(self.error(name, format!("`{owner}` has no function `{name}` in kernels")));
                };
                self.check_arity(name, arguments.len(), count + 1)?;
                let receiver = self.operand(arguments[0]);
                self.ascribe_element(receiver, owner);
                return self.value_method(name, receiver, &arguments[1..]);
            }
        };
        self.check_arity(name, arguments.len(), 1)?;
        let operand = self.operand(arguments[0]);
        from.into_iter().for_each(|from| self.ascribe_element(operand, from));
        Ok(Some(self.compute(operation, &[operand], owner.into(), location).value))
    }

    /// Any but `instruction!` has a value only if it is a mistake.
    pub(super) fn macro_call(&mut self, call: &Macro) -> Option<Operand> {
        let name = &call.path.segments.last().expect("a path has a segment").ident;
        let location = self.spans.locate(name);
        let (tested, comparison) = match name.to_string().as_str() {
            "instruction" => {
                let value = self.instruction(call, name).unwrap_or_else(Some);
                return value.map(|value| Operand { value, location });
            }
            "assert" => (1, None),
            "assert_eq" => (2, Some(Comparison::Eq)),
            "assert_ne" => (2, Some(Comparison::Ne)),
            "panic" | "unreachable" => (0, None),
            _ => {
                let known =
                    "`assert!`, `assert_eq!`, `assert_ne!`, `panic!`, `unreachable!` and `instruction!`";
                return Some(
                    self.refuse(name, format!("a kernel cannot expand `{name}!`; its macros are {known}")),
                );
            }
        };
        let arguments: Vec<_> = match macro_arguments(call) {
            Ok(arguments) if arguments.len() >= tested => arguments.into_iter().collect(),
            Ok(_) => return Some(self.refuse(name, format!("`{name}!` needs something to test"))),
            Err(error) => return Some(self.refuse(error.span(), error.to_string())),
        };
        let (tests, message) = arguments.split_at(tested);
        let operands: Vec<_> = tests.iter().map(|test| self.operand(test)).collect();
        let condition = match (comparison, operands.first()) {
            (Some(comparison), _) => self.assign(Operator::Compare(comparison), &operands, location),
            (None, Some(&condition)) => condition,
            (None, None) => Operand { value: self.constant(Scalar::Bool, 0, location), location },
        };
        let text = match (message, tests) {
            ([], []) => name.to_token_stream().to_string(),
            ([], _) => {
                let separator = format!(" {} ", comparison.map_or("", Comparison::symbol));
                tests.iter().map(|test| self.spans.text(test)).collect::<Vec<_>>().join(&separator)
            }
            _ => self.message(message),
        };
        let text = self.text(text);
        self.emit(Operation::Assert(text), &[condition], location);
        if tests.is_empty() {
            self.leave_kernel(location);
        }
        None
    }

    fn message(&mut self, arguments: &[Expr]) -> String {
        if let ([_], Expr::Lit(literal)) = (arguments, ungroup(&arguments[0]))
            && let Lit::Str(text) = &literal.lit
            && !text.value().replace("{{", "").replace("}}", "").contains(['{', '}'])
        {
            return text.value().replace("{{", "{").replace("}}", "}");
        }
        self.error(&arguments[0], "a kernel cannot format values; the message is one plain string");
        String::new()
    }
}
