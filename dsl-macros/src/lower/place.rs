//! Places: what can be read, assigned and borrowed. A value, a variable or something in memory, or a part of one.
//!
//! Naming a place evaluates its indexes and no more, so `x[i].a[j]` is one access and `x[i] += 1` has one address.

use super::builtin::{Shared, Single, Strided};
use super::frame::LocalId;
use super::indexing::Bounds;
use super::initialisation::Event;
use super::types::Other;
use super::{Lowerer, Operand};
use crate::spans::Extent;
use crate::statement_attrs::attributes;
use crate::syntax::{as_ident, member_name, name_of, ungroup};
use syn::{Expr, Ident, UnOp};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Shape, Term};

#[derive(Clone)]
pub enum Root {
    Value(Operand),
    Variable(Variable),
    /// A slice argument or an LDS array.
    Memory(Memory),
    /// What the pointer points to.
    Pointer(Operand),
    /// A matrix, a tensor or a view of one.
    Strided(Strided),
    /// An LDS tile, a ring or a view of one.
    Shared(Shared),
    /// One element of a matrix, an LDS tile or a tile in registers.
    Single(Single),
}

#[derive(Clone, Copy)]
pub enum Projection {
    Field(usize),
    /// A `u32`.
    Index(Operand),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mutability {
    Mutable,
    /// A local that is not declared `mut`.
    Immutable,
    /// The same, but it was declared without a value, and so can be given one.
    Once,
    /// It is behind a `&`.
    Shared,
    /// It is the value of an expression, which nothing else can see.
    Temporary,
}

#[derive(Clone)]
pub struct Place {
    pub root: Root,
    pub path: Vec<Projection>,
    pub ty: Term,
    /// If the place is a slice, the part of the array or the memory that it is. `None` for all of it. An array has bounds
    /// if it is a *window*, which `rest @ ..` makes of a longer one.
    pub bounds: Option<Bounds>,
    pub mutability: Mutability,
    /// `None` until there is an index. One checked index makes the whole access checked.
    pub addressing: Option<Addressing>,
    pub once_per_wave: bool,
    pub is_unaligned: bool,
    /// The name that it is reached through, for messages.
    pub name: Option<Ident>,
    /// The local that it is a part of.
    pub local: Option<LocalId>,
    pub location: Location,
}

/// What a place is named for. An overloaded index must know.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    Read,
    MayWrite,
}

pub fn is_place(expr: &Expr) -> bool {
    match expr {
        Expr::Index(_) | Expr::Field(_) => true,
        Expr::Unary(unary) => matches!(unary.op, UnOp::Deref(_)),
        Expr::MethodCall(_) => super::indexing::is_unchecked(expr),
        Expr::Path(_) => as_ident(expr).is_some(),
        _ => false,
    }
}

impl Place {
    pub fn new(root: Root, ty: Term, mutability: Mutability, location: Location) -> Self {
        Place {
            root,
            path: Vec::new(),
            ty,
            bounds: None,
            mutability,
            addressing: None,
            once_per_wave: false,
            is_unaligned: false,
            name: None,
            local: None,
            location,
        }
    }

    /// The part of it that has that type.
    pub fn project(mut self, projection: Projection, ty: Term) -> Self {
        self.path.push(projection);
        Place { ty, ..self }
    }

    pub fn memory(&self) -> Option<Memory> {
        match self.root {
            Root::Memory(memory) => Some(memory),
            Root::Pointer(_) => Some(Memory::Pointer),
            _ => None,
        }
    }

    /// The LDS array that it is a part of.
    pub fn lds(&self) -> Option<Lds> {
        match &self.root {
            Root::Memory(Memory::Lds(lds)) => Some(*lds),
            Root::Shared(shared) => Some(shared.lds()),
            Root::Single(single) => single.lds(),
            _ => None,
        }
    }

    /// The pointer, if the place is behind one; then the indexes.
    pub fn address(&self) -> Vec<Operand> {
        let pointer = if let Root::Pointer(pointer) = self.root { Some(pointer) } else { None };
        let index = |projection: &Projection| {
            if let Projection::Index(index) = *projection { Some(index) } else { None }
        };
        pointer.into_iter().chain(self.path.iter().filter_map(index)).collect()
    }

    pub fn steps(&self) -> Box<[Step]> {
        let step = |projection: &Projection| match *projection {
            Projection::Field(field) => Step::Field(field as u32),
            Projection::Index(_) => Step::Index,
        };
        self.path.iter().map(step).collect()
    }
}

impl Lowerer<'_> {
    pub(super) fn temporary(&mut self, operand: Operand) -> Place {
        Place::new(Root::Value(operand), self.term(operand.value), Mutability::Temporary, operand.location)
    }

    pub(super) fn mistaken_place(&mut self, location: Location) -> Place {
        let value = self.mistake();
        self.temporary(Operand { value, location })
    }

    pub(super) fn place(&mut self, expr: &Expr, intent: Intent) -> Place {
        let expr = ungroup(expr);
        if is_place(expr) && attributes(expr).is_empty() {
            let place = self.bare_place(expr, intent, None);
            self.observe(|| crate::typed::Site::of(expr), place.ty);
            return place;
        }
        let operand = self.value(expr, None);
        self.temporary(operand)
    }

    /// An expression for which [`is_place`] holds, less its attributes.
    pub(super) fn bare_place(&mut self, expr: &Expr, intent: Intent, hint: Option<Term>) -> Place {
        let place = match expr {
            Expr::Path(path) => {
                return as_ident(expr).and_then(|name| self.use_local(name)).unwrap_or_else(|| {
                    let operand = self.path_value(path, hint);
                    let place = self.temporary(operand);
                    Place { mutability: Mutability::Temporary, name: path.path.get_ident().cloned(), ..place }
                });
            }
            Expr::Field(field) => {
                let base = self.place(&field.base, intent);
                self.field_place(base, &field.member)
            }
            Expr::Unary(unary) if super::indexing::is_unchecked(&unary.expr) => {
                self.place(&unary.expr, intent)
            }
            Expr::Unary(unary) => {
                let place = self.place(&unary.expr, Intent::Read);
                self.dereference(place, expr)
            }
            _ => self.indexed_place(expr, intent),
        };
        Place { location: self.locate(expr), ..place }
    }

    /// `*e`, given the place of `e`.
    fn dereference(&mut self, place: Place, expr: &Expr) -> Place {
        if self.reference(place.ty).is_some() {
            return self.follow(place);
        }
        let pointer = self.load(&place);
        if let Shape::Pointer { .. } = self.shape(place.ty) {
            self.require_unsafe(expr, "dereferencing a pointer");
        }
        self.pointee(pointer, place.location)
    }

    /// What a pointer points to.
    pub(super) fn pointee(&mut self, pointer: Operand, location: Location) -> Place {
        let ty = self.term(pointer.value);
        match self.shape(ty) {
            // Inference reports a store through a `*const`.
            Shape::Pointer { element, .. } => {
                Place::new(Root::Pointer(pointer), element, Mutability::Mutable, location)
            }
            Shape::Unknown(TypeClass::Error) => self.mistaken_place(location),
            _ => {
                let ty = self.describe(ty);
                self.error_at(
                    pointer.location,
                    format!("expected a reference or a pointer, but this is `{ty}`"),
                );
                self.mistaken_place(location)
            }
        }
    }

    fn field_place(&mut self, base: Place, member: &syn::Member) -> Place {
        let (base, name) = (self.follow_all(base), member_name(member));
        if let Some(Other::Position(position)) = self.other(base.ty) {
            let axis = Axis::ALL.into_iter().zip(["x", "y", "z"]).find(|&(_, own)| own == name);
            let location = self.locate(Extent::of(member));
            let operand = match axis {
                Some((axis, _)) => self.input(position(axis), Scalar::U32, location),
                None => self.refuse(Extent::of(member), "the axes are `x`, `y` and `z`"),
            };
            return self.temporary(operand);
        }
        let advice = match self.shape(base.ty) {
            Shape::Record(instance)
                if matches!(instance.record.kind, RecordKind::Tuple | RecordKind::Struct(_)) =>
            {
                match instance.record.fields.iter().position(|(own, _)| **own == name) {
                    Some(field) => return base.project(Projection::Field(field), instance.field(field)),
                    None => "",
                }
            }
            Shape::Unknown(TypeClass::Error) => return self.mistaken_place(base.location),
            Shape::Unknown(TypeClass::Any) => "; its type must be known here",
            Shape::Array(..) => "; index it with `[..]`",
            Shape::Pointer { .. } => "; write `(*p)` for what it points to",
            _ => "",
        };
        let ty = self.describe(base.ty);
        self.error(Extent::of(member), format!("`{ty}` has no field `{name}`{advice}"));
        self.mistaken_place(base.location)
    }

    /// The type that a place has, as far as that shows without evaluating anything.
    pub(super) fn peek_type(&mut self, expr: &Expr) -> Option<Term> {
        let (base, member) = match ungroup(expr) {
            Expr::Field(field) => (&field.base, Some(member_name(&field.member))),
            Expr::Index(index) if !matches!(ungroup(&index.index), Expr::Range(_)) => (&index.expr, None),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                let ty = self.peek_type(&unary.expr)?;
                let pointee =
                    if let Shape::Pointer { element, .. } = self.shape(ty) { Some(element) } else { None };
                return pointee.or_else(|| Some(self.reference(ty)?.target));
            }
            name => return Some(self.find_local(&name_of(as_ident(name)?))?.place.ty),
        };
        let ty = self.peek_type(base)?;
        let ty = self.referent(ty);
        let Some(member) = member else { return self.element_of(ty) };
        self.instance(ty)?.record.fields.iter().find(|(name, _)| **name == member).map(|&(_, field)| field)
    }

    fn access(&mut self, place: &Place, memory: Memory) -> Box<Access> {
        let steps = place.steps();
        let (element, _) = self.terms().innermost(place.ty);
        let is_pointer = matches!(self.shape(place.ty), Shape::Pointer { .. });
        let has_records = steps.iter().any(|step| matches!(step, Step::Field(_)))
            || self.instance(element).is_some() && !is_pointer;
        Box::new(Access {
            addressing: place.addressing.unwrap_or(Addressing::Checked),
            once_per_wave: place.once_per_wave,
            path: has_records.then_some(steps),
            is_unaligned: place.is_unaligned,
            ..Access::unchecked(memory)
        })
    }

    /// Reports a slice or an LDS array that is used as a whole.
    fn is_whole_memory(&mut self, place: &Place) -> bool {
        let is_whole =
            matches!(place.root, Root::Memory(_)) && place.path.is_empty() || self.is_slice(place.ty);
        if is_whole {
            self.error_at(place.location, "a slice or an LDS array is not a value; index it, or borrow it");
        }
        is_whole
    }

    /// Whether it is an array that an audit has put in LDS. A caller's may be in registers, and so be used as a whole.
    fn is_specimen_array(&mut self, place: &Place) -> bool {
        matches!(place.root, Root::Memory(Memory::Lds(lds)) if self.graph.declarations.lds[lds].name.is_empty())
            && self.calls.is_audit
            && place.path.is_empty()
            && !self.is_slice(place.ty)
    }

    /// The elements of a place that is a window.
    pub(super) fn window(&mut self, place: &Place) -> Option<Vec<Place>> {
        let (Some(_), Shape::Array(_, length)) = (place.bounds, self.shape(place.ty)) else { return None };
        let count = self.terms().length(length).number()?;
        Some(self.array_elements(place.clone(), count as usize))
    }

    /// The place's value. That of a matrix or an LDS tile is a reference to it.
    pub(super) fn load(&mut self, place: &Place) -> Operand {
        let location = place.location;
        if let Root::Strided(_) | Root::Shared(_) = place.root {
            return self.borrow(place.clone(), place.mutability == Mutability::Mutable);
        }
        if let Some(elements) = self.window(place) {
            let values: Vec<_> = elements.iter().map(|element| self.load(element)).collect();
            return self.assign(Operator::Array, &values, location);
        }
        self.note(Event::Use, place);
        let whole = match place.root {
            _ if self.is_specimen_array(place) => self.zero(place.ty, location),
            _ if self.is_whole_memory(place) => Operand { value: self.mistake(), location },
            Root::Value(operand) => Operand { location, ..operand },
            Root::Variable(variable) => self.read(variable, location),
            Root::Single(ref single) => self.load_single(single, place.ty, location),
            _ => {
                let access = self.access(place, place.memory().expect("any other root is memory"));
                let node = self.append(Operation::Load(access), &place.address(), location);
                let result = self.add_result(node, place.ty);
                self.infer(node);
                self.note_access(node);
                return result;
            }
        };
        place.path.iter().fold(whole, |whole, &projection| self.part_of(whole, projection))
    }

    fn part_of(&mut self, whole: Operand, projection: Projection) -> Operand {
        match projection {
            Projection::Field(field) => self.field(whole, field),
            Projection::Index(index) => self.assign(Operator::Extract, &[whole, index], whole.location),
        }
    }

    /// `whole` with a new value at the end of that path.
    fn replaced(&mut self, whole: Operand, path: &[Projection], new: Operand) -> Operand {
        let indexes = path.iter().take_while(|projection| matches!(projection, Projection::Index(_))).count();
        let (head, rest) = path.split_at(indexes.max(1).min(path.len()));
        let part = match rest {
            [] => new,
            _ => {
                let old = head.iter().fold(whole, |whole, &projection| self.part_of(whole, projection));
                self.replaced(old, rest, new)
            }
        };
        let (mut operands, ty) = (vec![whole], self.term(whole.value));
        for &projection in head {
            match projection {
                Projection::Index(index) => operands.push(index),
                Projection::Field(field) => {
                    return self.structural(
                        Surface::WithField(field as u32),
                        &[whole, part],
                        ty,
                        whole.location,
                    );
                }
            }
        }
        operands.push(part);
        self.assign(Operator::Insert, &operands, whole.location)
    }

    /// Reports a place that cannot be changed. Inference has the better words for an argument that is only read.
    pub(super) fn require_mutable(&mut self, place: &Place) -> bool {
        let how = match place.mutability {
            Mutability::Mutable => return true,
            _ if self.is_error(place.ty) || self.region.is_none() => return false,
            Mutability::Shared
                if place.memory().is_some_and(|it| self.graph.declarations.is_read_only(it)) =>
            {
                return true;
            }
            Mutability::Shared => "borrowed with `&mut`",
            Mutability::Immutable | Mutability::Once => "declared `mut`",
            Mutability::Temporary => {
                self.error_at(place.location, "cannot assign to this; it is no variable or element");
                return false;
            }
        };
        let name = place.name.as_ref().map_or("this".into(), |name| format!("`{name}`"));
        self.error_at(place.location, format!("cannot assign to {name}, which is not {how}"));
        false
    }

    pub(super) fn store(&mut self, place: &Place, operand: Operand) {
        if let Root::Single(single) = &place.root {
            self.note(Event::Use, place);
            return self.store_single(single, place, operand);
        }
        if let Some(elements) = self.window(place) {
            let operand = self.coerce(operand, place.ty);
            let whole = self.temporary(operand);
            for (element, part) in elements.iter().zip(self.array_elements(whole, elements.len())) {
                let part = self.load(&part);
                self.store(element, part);
            }
            return;
        }
        let is_whole = place.path.is_empty();
        self.note(if is_whole { Event::Assign } else { Event::Use }, place);
        if let Root::Strided(_) | Root::Shared(_) = place.root {
            self.error_at(place.location, "a matrix or an LDS tile is written with `store`");
            return;
        }
        let is_first = is_whole && place.mutability == Mutability::Once;
        let is_specimen = self.is_specimen_array(place);
        if !is_specimen && self.is_whole_memory(place) || !is_first && !self.require_mutable(place) {
            return;
        }
        let operand = self.coerce(operand, place.ty);
        match place.root {
            _ if is_specimen => {}
            Root::Variable(variable) if is_whole => self.write(variable, operand),
            Root::Variable(variable) => {
                let whole = self.read(variable, place.location);
                let changed = self.replaced(whole, &place.path, operand);
                self.write(variable, changed);
            }
            _ if let Some(memory) = place.memory() => {
                let (access, operands) =
                    (self.access(place, memory), [place.address(), vec![operand]].concat());
                let node = self.emit(Operation::Store(access), &operands, place.location);
                self.note_access(node);
            }
            _ => {}
        }
    }

    /// The left side of `=`, which may take a tuple or an array apart.
    pub(super) fn assign_to(&mut self, target: &Expr, operand: Operand) {
        let whole = self.temporary(operand);
        let (targets, parts) = match ungroup(target) {
            Expr::Infer(_) => return,
            Expr::Tuple(tuple) => (&tuple.elems, self.tuple_fields(whole, tuple.elems.len())),
            Expr::Array(array) => (&array.elems, self.array_elements(whole, array.elems.len())),
            _ => {
                let place = self.place(target, Intent::MayWrite);
                return self.store(&place, operand);
            }
        };
        let parts: Vec<_> = parts.iter().map(|part| self.load(part)).collect();
        targets.iter().zip(parts).for_each(|(target, part)| self.assign_to(target, part));
    }

    pub(super) fn atomic(&mut self, place: &Place, atomic: Atomic, data: &[Operand]) -> Option<Value> {
        // Only a mistake in its index leaves an element outside memory.
        let Some(memory) = place.memory() else { return Some(self.mistake()) };
        if atomic.op != AtomicOp::Load {
            self.require_mutable(place);
        }
        self.note(Event::Use, place);
        let access = self.access(place, memory);
        let node = self.append(
            Operation::Atomic(access, atomic),
            &[&place.address(), data].concat(),
            place.location,
        );
        let ty = self.terms().unknown();
        let result = (atomic.op != AtomicOp::Store).then(|| self.add_result(node, ty).value);
        self.infer(node);
        result
    }
}
