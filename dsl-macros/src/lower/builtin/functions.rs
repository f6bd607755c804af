//! Lowers calls of the language's own free functions.

use super::numbers;
use crate::attrs::choose;
use crate::lower::function::Call;
use crate::lower::indexing::Bounds;
use crate::lower::initialisation::Event;
use crate::lower::place::{Intent, Mutability, Place, Root, is_place};
use crate::lower::types::Other;
use crate::lower::{Lowered, Lowerer, Operand};
use crate::syntax::{Generic, as_ident, name_of, significant, ungroup};
use syn::Expr;
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Shape, Term};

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
    SizeOf,
    AlignOf,
    Drop,
    ScheduleBarrier,
    Intrinsic(Intrinsic),
}

/// What only the prelude can call.
#[derive(Clone, Copy)]
enum Intrinsic {
    /// The value of the expected type in which every number is zero.
    Zeroed,
    DefaultValue,
    Cloned,
    /// `-x`, even of an unsigned integer.
    Negated,
    Narrowed(Surface),
    Flexible(SizeUse),
    /// `T::from(x)` where no `impl` of the user's applies.
    Converted,
    /// The same bits as an unsigned integer.
    Unsigned,
    /// Operands: a slice, a start and a length, which lie inside it. That subslice, whose length is as it is given.
    WholePiece,
    /// Traps with a string as the message.
    Trap,
    /// Operands: a tile or a tuple of them, and a function. Without an [`Apply`] it is a map.
    OnTiles(Option<Apply>),
}

const INTRINSICS: &[(&str, Intrinsic, usize)] = &[
    ("zeroed", Intrinsic::Zeroed, 0),
    ("default_value", Intrinsic::DefaultValue, 0),
    ("cloned", Intrinsic::Cloned, 1),
    ("negated", Intrinsic::Negated, 1),
    ("as_index", Intrinsic::Narrowed(Surface::Index), 1),
    ("as_count", Intrinsic::Narrowed(Surface::Count), 1),
    ("as_size", Intrinsic::Flexible(SizeUse::Declared), 1),
    ("as_length", Intrinsic::Flexible(SizeUse::Length), 1),
    ("converted", Intrinsic::Converted, 1),
    ("unsigned", Intrinsic::Unsigned, 1),
    ("whole_piece", Intrinsic::WholePiece, 3),
    ("trap", Intrinsic::Trap, 1),
    ("map_items", Intrinsic::OnTiles(None), 2),
    ("reduce_rows", Intrinsic::OnTiles(Some(Apply::Reduce(Dim::Column))), 2),
    ("reduce_cols", Intrinsic::OnTiles(Some(Apply::Reduce(Dim::Row))), 2),
    ("scan_rows", Intrinsic::OnTiles(Some(Apply::Scan(Dim::Column))), 2),
    ("scan_cols", Intrinsic::OnTiles(Some(Apply::Scan(Dim::Row))), 2),
    ("sort_rows", Intrinsic::OnTiles(Some(Apply::Sort(Dim::Column))), 2),
    ("sort_cols", Intrinsic::OnTiles(Some(Apply::Sort(Dim::Row))), 2),
];

impl Function {
    fn is_generic(self) -> bool {
        use Function::*;
        match self {
            Wave(op) => !matches!(op, WaveOp::Ballot | WaveOp::Any | WaveOp::All),
            Operator(operator) => matches!(operator, self::Operator::Dot(_)),
            BitCast | StoreUniform | Lds(_) | Contract | Drop | SizeOf | AlignOf | Intrinsic(_) => true,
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
    ("lds_dynamic", Function::Lds("f32"), 0),
    ("lds_tile", Function::Lds("f16, 128, 32"), 0),
    ("lds_ring", Function::Lds("f16, 128, 32, 2"), 0),
    ("mma", Function::Multiply, 3),
    ("mma_scaled", Function::Multiply, 5),
    ("contract", Function::Contract, 4),
    ("size_of", Function::SizeOf, 0),
    ("align_of", Function::AlignOf, 0),
    ("drop", Function::Drop, 1),
    ("schedule_barrier", Function::ScheduleBarrier, 0),
];

/// The prelude's own functions that are as old as the language, and so cannot be hidden by those of other modules.
const RESERVED: [&str; 2] = ["remap_chiplets", "remap_bands"];

fn is_fast(name: &&str) -> bool {
    name.starts_with("fast_")
}

pub fn function_names() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.iter().map(|row| row.0).chain(RESERVED).chain(numbers::method_names().filter(is_fast))
}

impl Lowerer<'_> {
    fn find_builtin(&self, name: &str) -> Option<(Function, usize)> {
        let public =
            FUNCTIONS.iter().find(|row| row.0 == name).map(|&(_, function, count)| (function, count));
        let mut private = INTRINSICS.iter().filter(|_| self.frame.site.is_some());
        public.or_else(|| {
            private.find(|row| row.0 == name).map(|&(_, it, count)| (Function::Intrinsic(it), count))
        })
    }

    pub(in crate::lower) fn is_builtin_function(&self, name: &str) -> bool {
        self.find_builtin(name).is_some()
            || is_fast(&name) && numbers::method_names().any(|known| known == name)
    }

    pub(in crate::lower) fn builtin_function(&mut self, call: Call) -> Lowered {
        let (generic, hint) = (call.generic, call.hint);
        self.with_expressions(call, |this, arguments| match this.find_builtin(&name_of(generic.name)) {
            Some((function, count)) => {
                this.check_arity(generic.name, arguments.len(), count)?;
                this.function(function, generic, arguments, hint)
            }
            None => {
                let [ty] = this.generic_types(generic, ["T"])?;
                let element = if let Shape::Tile(element, _) = this.shape(ty) { element } else { ty };
                this.method_as_function(element, generic.name.into(), arguments, None)
            }
        })
    }

    fn function(
        &mut self,
        function: Function,
        generic: Generic,
        arguments: &[&Expr],
        hint: Option<Term>,
    ) -> Lowered {
        if !function.is_generic() {
            self.generics(generic, [])?;
        }
        let (name, location) = (generic.name, self.locate(generic.name));
        let value = match function {
            Function::Position(position) => self.opaque_value(Other::Position(position), "Axes", location),
            Function::Input(input) => self.input(input, Scalar::U32, location),
            Function::Wave(op) => {
                let ([ty], operands) = (self.generic_types(generic, ["T"])?, self.operands_of(arguments));
                self.expect(operands[0], ty);
                self.wave_operation(op, &operands, location)
            }
            Function::Operator(Operator::Dot(length)) => self.dot(generic, length, arguments)?,
            Function::Operator(operator) => {
                let operands = self.operands_of(arguments);
                self.assign(operator, &operands, location)
            }
            Function::BitCast => {
                let ([ty], operand) = (
                    self.generics(generic, ["T"])?.map(|it| self.generic_type(it)),
                    self.operand(arguments[0]),
                );
                self.compute_as(Operation::Assign(Operator::Reinterpret), &[operand], ty, location)
            }
            Function::SizeOf | Function::AlignOf => {
                self.layout(generic, matches!(function, Function::SizeOf))?
            }
            Function::Lds(example) => {
                return Err(
                    self.error(name, format!("LDS is declared by `let mut s = {name}::<{example}>();`"))
                );
            }
            Function::Multiply => return self.multiply(generic, arguments),
            Function::Contract => return self.contract(generic, arguments),
            Function::Drop => return self.drop(arguments[0], location).map(|()| None),
            Function::StoreUniform => {
                let memory = if let Expr::Reference(borrow) = ungroup(arguments[0]) {
                    &borrow.expr
                } else {
                    arguments[0]
                };
                let place = self.place(memory, Intent::MayWrite);
                let arguments =
                    arguments[1..].iter().copied().map(crate::lower::function::Argument::Written).collect();
                return self.call_method(place, Call { generic: name.into(), arguments, hint: None });
            }
            Function::Intrinsic(intrinsic) => return self.intrinsic(intrinsic, generic, arguments, hint),
            _ => return self.synchronisation(function, arguments, location).map(|()| None),
        };
        Ok(Some(value.value))
    }

    fn synchronisation(
        &mut self,
        function: Function,
        arguments: &[&Expr],
        location: Location,
    ) -> Result<(), Value> {
        let operation = match function {
            Function::Barrier => Operation::Barrier,
            Function::BarrierThenLdsWait => Operation::BarrierThenLdsWait,
            Function::WaitAll => Operation::WaitZero,
            Function::Sleep => Operation::Sleep(self.setting(arguments[0])),
            Function::Fence => match self.ordering_and_scope(arguments[0], arguments[1])? {
                (Ordering::Relaxed, _) => return Err(self.error(arguments[0], "a fence cannot be `Relaxed`")),
                (ordering, scope) => Operation::Fence(ordering, scope),
            },
            _ => {
                self.schedule_barrier(location);
                return Ok(());
            }
        };
        self.emit(operation, &[], location);
        Ok(())
    }

    fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        generic: Generic,
        arguments: &[&Expr],
        hint: Option<Term>,
    ) -> Lowered {
        let ([ty], location) = (self.generic_types(generic, ["T"])?, self.locate(generic.name));
        let operands: Vec<_> = arguments.iter().map(|argument| self.value(argument, None)).collect();
        let ty = hint.filter(|_| generic.arguments.is_none()).unwrap_or(ty);
        let value = match intrinsic {
            Intrinsic::Zeroed => self.zero(ty, location),
            Intrinsic::DefaultValue => self.default_value(ty, location),
            Intrinsic::Cloned => self.cloned(operands[0]),
            Intrinsic::Negated => self.assign(Operator::Neg, &operands, location),
            Intrinsic::Narrowed(how) => self.narrowed(operands[0], how),
            Intrinsic::Flexible(origin) => self.flexible(operands[0], origin),
            Intrinsic::Converted => self.converted(operands[0], ty),
            Intrinsic::Unsigned => self.compute(Operation::Surface(Surface::Unsigned), &operands, location),
            Intrinsic::WholePiece => {
                let slice = self.temporary(operands[0]);
                let slice = self.follow_all(slice);
                let start = slice.bounds.map_or(operands[1], |outer| {
                    self.assign(Operator::Add, &[outer.start, operands[1]], location)
                });
                let is_mutable = slice.mutability == Mutability::Mutable;
                self.borrow(
                    Place { bounds: Some(Bounds { start, length: operands[2] }), ..slice },
                    is_mutable,
                )
            }
            Intrinsic::OnTiles(apply) => {
                return self.apply_to_tiles(apply, [operands[0], operands[1]], location);
            }
            Intrinsic::Trap => {
                let ty = self.term(operands[0].value);
                let Some(Other::Text(text)) = self.other(ty) else {
                    return Err(self.error_at(location, "the message is a string literal"));
                };
                self.trap(text.to_string(), location);
                return Ok(None);
            }
        };
        Ok(Some(value.value))
    }

    /// Between numbers it is a lossless conversion, and otherwise the value or `Some` of it must have that type.
    fn converted(&mut self, operand: Operand, to: Term) -> Operand {
        let from = self.term(operand.value);
        let [is_from_number, is_to_number] =
            [from, to].map(|ty| matches!(self.shape(ty), Shape::Scalar(_) | Shape::Unknown(_)));
        if is_from_number && is_to_number {
            return self.compute_as(Operation::Surface(Surface::From), &[operand], to, operand.location);
        } else if self.terms().may_unify(from, to) {
            return self.coerce(operand, to);
        } else if self
            .adt_of(to)
            .is_some_and(|adt| self.program.is_prelude(adt.scope) && adt.name == "Option")
        {
            let some = self.construct_ours("Some", &[operand], operand.location);
            return self.coerce(some, to);
        }
        let [from, to] = [from, to].map(|ty| self.describe(ty));
        Operand {
            value: self.error_at(operand.location, format!("`{to}` has no `impl` of `From<{from}>`")),
            ..operand
        }
    }

    /// A shuffle, or the first lane's value, of a record or an array is that of each of its parts.
    fn wave_operation(&mut self, op: WaveOp, operands: &[Operand], location: Location) -> Operand {
        let (ty, moves) = (self.term(operands[0].value), matches!(op, WaveOp::Shuffle | WaveOp::First));
        let mut operands = operands.to_vec();
        operands.iter_mut().skip(1).for_each(|lane| {
            if !matches!(self.shape_of(lane.value), Shape::Scalar(Scalar::U32))
                && self.narrowed(*lane, Surface::Index).value != lane.value
            {
                *lane = self.cast_to(*lane, Scalar::U32);
            }
        });
        match self.shape(ty) {
            Shape::Record(instance) if moves => {
                let part = |field| {
                    let own = [&[self.field(operands[0], field)], &operands[1..]].concat();
                    self.wave_operation(op, &own, location)
                };
                let fields: Vec<_> = (0..instance.fields().len()).map(part).collect();
                self.record(&fields, ty, location)
            }
            Shape::Array(..) if moves => self.call_prelude(
                if op == WaveOp::Shuffle { "shuffled_elements" } else { "uniform_elements" },
                &operands,
                None,
                location,
            ),
            Shape::Pointer { .. } if moves => {
                operands[0] = self.cast_to(operands[0], Scalar::U64);
                let address = self.compute(Operation::Wave(op), &operands, location);
                self.cast_to(address, ty)
            }
            _ => self.compute(Operation::Wave(op), &operands, location),
        }
    }

    fn dot(&mut self, generic: Generic, length: u8, arguments: &[&Expr]) -> Result<Operand, Value> {
        let [element, sum] = match length {
            2 => self.generic_types(generic, ["T"]).map(|[element]| [element, self.terms().unknown()])?,
            _ => self.generic_types(generic, ["T", "Sum"])?,
        };
        let (operands, location) = (self.operands_of(arguments), self.locate(generic.name));
        self.refuse_tiles(&operands, &format!("`dot{length}`"))?;
        if generic.arguments.is_some() {
            let array = self.terms().array(element, Static::Number(length.into()));
            self.expect(operands[0], array);
            self.expect(operands[2], sum);
        }
        Ok(self.assign(Operator::Dot(length), &operands, location))
    }

    /// `size_of::<T>()`, or else `align_of`.
    fn layout(&mut self, generic: Generic, is_size: bool) -> Result<Operand, Value> {
        let ([ty], location) =
            (self.generics(generic, ["T"])?.map(|it| self.generic_type(it)), self.locate(generic.name));
        self.objection_to_storing(ty, Memory::Pointer)
            .map_or(Ok(()), |problem| Err(self.error(generic.name, problem)))?;
        let ty = self.settled(ty, generic.name)?;
        if !ty.is_plain() {
            return Err(self.error(
                generic.name,
                format!("the size of `{ty}` depends on a parameter; multiply its element's by the length"),
            ));
        }
        let bytes =
            self.constant(Term::USIZE, if is_size { ty.bytes() } else { ty.align().into() }, location);
        Ok(self.constant_use(bytes))
    }

    fn drop(&mut self, expr: &Expr, location: Location) -> Result<(), Value> {
        let Some(place) = as_ident(expr).and_then(|name| self.use_local(name)) else {
            let is_part = is_place(ungroup(expr)) && as_ident(expr).is_none();
            let value = self.value(expr, None).value;
            return match is_part && !self.is_mistake(value) {
                true => Err(self.error(expr, "a part cannot be dropped alone; drop the whole variable")),
                false => Ok(()),
            };
        };
        match &place.root {
            Root::Memory(Memory::Lds(lds)) => _ = self.emit(Operation::Deallocate(Some(*lds)), &[], location),
            Root::Shared(shared) => _ = self.emit(Operation::Deallocate(Some(shared.lds())), &[], location),
            _ if self.reference(place.ty).is_some() => {}
            _ => {
                let operand = self.load(&Place { local: None, ..place.clone() });
                self.emit(Operation::Deallocate(None), &[operand], location);
            }
        }
        self.note(Event::Drop, &place);
        Ok(())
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
}
