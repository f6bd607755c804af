//! Lowers `x[i]` and `x[a..b]`, of arrays and slices wherever they are.
//!
//! A subslice is a start and a length within its array or memory. A range is cut to what lies inside its parent. An
//! index beyond a subslice becomes one beyond all memory, so it loads zero or drops its store.

use super::builtin::Row;
use super::function::Call;
use super::initialisation::Event;
use super::place::{Intent, Mutability, Place, Projection, Root};
use super::{Lowerer, Operand};
use crate::statement_attrs::attributes;
use crate::syntax::ungroup;
use syn::{Expr, ExprRange, RangeLimits};
use wavesmith_runtime::ir::Operator::*;
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Shape, Term};

#[derive(Clone, Copy)]
pub struct Bounds {
    pub start: Operand,
    /// [`WHOLE`] for all that there is.
    pub length: Operand,
}

/// No memory is this long.
pub const WHOLE: u32 = u32::MAX;

pub const UNCHECKED: [&str; 2] = ["get_unchecked", "get_unchecked_mut"];

pub fn is_unchecked(expr: &Expr) -> bool {
    matches!(ungroup(expr), Expr::MethodCall(call)
        if call.args.len() == 1 && UNCHECKED.iter().any(|name| call.method == name))
}

/// What one index gives.
enum Indexed {
    Place(Place),
    Row(Row),
}

impl Lowerer<'_> {
    /// `x[i]` or `x.get_unchecked(i)`.
    pub(super) fn indexed_place(&mut self, expr: &Expr, intent: Intent) -> Place {
        match self.indexed(expr, intent) {
            Indexed::Place(place) => place,
            Indexed::Row(row) => {
                let location = self.locate(expr);
                self.refuse_row(row, location)
            }
        }
    }

    fn indexed(&mut self, expr: &Expr, intent: Intent) -> Indexed {
        let (array, index, addressing) = match expr {
            Expr::MethodCall(call) => {
                self.require_unsafe(&call.method, &format!("`{}`", call.method));
                (&call.receiver, &call.args[0], Addressing::Unchecked)
            }
            Expr::Index(index) => (&index.expr, &*index.index, Addressing::Checked),
            _ => unreachable!("no other place is indexed"),
        };
        let (array, location) = (ungroup(array), self.locate(expr));
        let place = match array {
            Expr::Index(_) if attributes(array).is_empty() => match self.indexed(array, intent) {
                Indexed::Place(place) => {
                    self.observe(|| crate::typed::Site::of(array), place.ty);
                    Place { location: self.locate(array), ..place }
                }
                Indexed::Row(row) => return Indexed::Place(self.single(row, index, location)),
            },
            _ => self.place(array, intent),
        };
        let place = self.follow_all(place);
        if self.has_rows(&place) {
            return Indexed::Row(self.row(place, index));
        }
        Indexed::Place(match (&place.root, self.element_of(place.ty), ungroup(index)) {
            (Root::Shared(_), ..) => self.slot(place, index, location),
            (Root::Strided(tensor), ..) => {
                let part = self.subtensor(tensor.clone(), index);
                Place { name: place.name, ..self.view_place(part, place.mutability, location) }
            }
            (_, Some(_), Expr::Range(range)) => self.written_subslice(place, range, location),
            (_, Some(_), _) => {
                let index = self.operand(index);
                match self.range_ends(index) {
                    Some((ends, is_closed)) => self.subslice(place, ends.map(Some), is_closed, location),
                    None => self.element(place, index, addressing),
                }
            }
            _ if self.instance(place.ty).is_some() && self.implements(place.ty, "Index") => {
                self.overloaded_index(place, index, intent, location)
            }
            // It may have been a slice, as a reference is in code that cannot be reached.
            (_, _, Expr::Range(range)) if self.is_error(place.ty) => {
                range.start.iter().chain(&range.end).for_each(|end| _ = self.operand(end));
                self.mistaken_place(location)
            }
            // Inference says what cannot be indexed.
            _ => {
                let operands = [self.load(&place), self.value(index, None)];
                let element = match self.is_error(place.ty) {
                    true => operands[0],
                    false => self.assign(Extract, &operands, location),
                };
                self.temporary(element)
            }
        })
    }

    fn overloaded_index(&mut self, place: Place, index: &Expr, intent: Intent, location: Location) -> Place {
        let is_mutable = intent == Intent::MayWrite
            && place.mutability == Mutability::Mutable
            && self.implements(place.ty, "IndexMut");
        let (name, method) = if is_mutable { ("IndexMut", "index_mut") } else { ("Index", "index") };
        let (owner, index, name_of_base) = (place.ty, self.value(index, None), place.name.clone());
        let receiver = self.borrow(place, is_mutable);
        let reference =
            self.call_trait(owner, name, Call::of_values(&self.word(method, location), &[receiver, index]));
        let place = self.value_of(reference, location);
        let place = self.temporary(place);
        Place { name: name_of_base, ..self.follow_all(place) }
    }

    /// The type of the elements of an array or a slice.
    pub(super) fn element_of(&mut self, ty: Term) -> Option<Term> {
        match self.shape(ty) {
            Shape::Array(element, _) => Some(element),
            Shape::Record(instance) if self.is_slice(ty) => Some(instance.arguments[0]),
            _ => None,
        }
    }

    /// An integer of any type as a `u32`, by [`Surface::Index`], [`Surface::Count`] or [`Surface::Origin`].
    pub(super) fn narrowed(&mut self, operand: Operand, how: Surface) -> Operand {
        let ty = self.term(operand.value);
        match self.shape(ty) {
            Shape::Scalar(Scalar::U32) | Shape::Unknown(TypeClass::Error) => return operand,
            Shape::Unknown(TypeClass::Any | TypeClass::Integer | TypeClass::Size(_)) => {
                let size = self.terms().add(Shape::Unknown(TypeClass::Size(SizeUse::Index)));
                self.expect(operand, size);
            }
            Shape::Scalar(scalar) if scalar.is_integer() => {}
            _ => {
                let ty = self.describe(ty);
                let value = self.error_at(
                    operand.location,
                    format!("an index or a count is an integer, but this is `{ty}`"),
                );
                return Operand { value, ..operand };
            }
        }
        match self.graph.values[operand.value].definition {
            Definition::Literal(Literal::Integer { magnitude, negative: false })
                if let Ok(number) = u32::try_from(magnitude) =>
            {
                self.number(number, operand.location)
            }
            _ => self.compute(Operation::Surface(how), &[operand], operand.location),
        }
    }

    /// A `u32` or a `usize`, as whichever of the two its uses need.
    pub(super) fn flexible(&mut self, operand: Operand, origin: SizeUse) -> Operand {
        let size = self.terms().add(Shape::Unknown(TypeClass::Size(origin)));
        self.compute_as(Operation::Surface(Surface::Size), &[operand], size, operand.location)
    }

    /// An element of a place that is an array or a slice.
    pub(super) fn element(&mut self, mut place: Place, index: Operand, addressing: Addressing) -> Place {
        if let Shape::Tile(..) = self.shape_of(index.value) {
            let message = "an index is one integer; for a tile of them, write `x.gather(indexes)` or `x.scatter(indexes, values)`";
            let value = self.error_at(index.location, message);
            return self.temporary(Operand { value, ..index });
        }
        let (mut index, ty) = (self.narrowed(index, Surface::Index), self.element_of(place.ty));
        if let Some(Bounds { start, length }) = place.bounds.take() {
            let (location, shifted) = (index.location, self.assign(Add, &[start, index], index.location));
            index = if addressing == Addressing::Unchecked {
                shifted
            } else {
                let is_inside = self.assign(Compare(Comparison::Lt), &[index, length], location);
                let beyond = self.number(u32::MAX, location);
                self.assign(Select, &[is_inside, shifted, beyond], location)
            };
        }
        place.addressing =
            place.addressing.filter(|&so_far| so_far == Addressing::Checked).or(Some(addressing));
        place.project(Projection::Index(index), ty.unwrap_or(Term::ERROR))
    }

    /// The ends of a value that is a `Range` or a `RangeInclusive`, and whether it is the latter.
    fn range_ends(&mut self, range: Operand) -> Option<([Operand; 2], bool)> {
        let ty = self.term(range.value);
        let adt = self.adt_of(ty).filter(|adt| self.program.is_prelude(adt.scope))?;
        let is_closed = adt.name == "RangeInclusive";
        (is_closed || adt.name == "Range").then(|| ([0, 1].map(|end| self.field(range, end)), is_closed))
    }

    fn written_subslice(&mut self, place: Place, range: &ExprRange, location: Location) -> Place {
        let ends = [&range.start, &range.end].map(|end| Some(self.operand(end.as_ref()?)));
        self.subslice(place, ends, matches!(range.limits, RangeLimits::Closed(_)), location)
    }

    pub(super) fn subslice(
        &mut self,
        place: Place,
        ends: [Option<Operand>; 2],
        is_closed: bool,
        location: Location,
    ) -> Place {
        let [start, end] = ends.map(|end| Some(self.narrowed(end?, Surface::Index)));
        if start.is_none() && end.is_none() {
            return self.as_slice(place);
        }
        let (whole, [zero, one]) = (self.length(&place, location), [0, 1].map(|n| self.number(n, location)));
        let mut op = |operator, a, b| self.assign(operator, &[a, b], location);
        let end = end.map(|end| if is_closed { op(SaturatingAdd, end, one) } else { end });
        let (start, end) = (start.unwrap_or(zero), end.map_or(whole, |end| op(Min, end, whole)));
        let length = op(SaturatingSub, end, start);
        let start = place.bounds.map_or(start, |outer| op(Add, outer.start, start));
        Place { bounds: Some(Bounds { start, length }), ..self.as_slice(place) }
    }

    /// A place that is an array or a slice, as a slice.
    pub(super) fn as_slice(&mut self, place: Place) -> Place {
        let element = self.element_of(place.ty).unwrap_or(Term::ERROR);
        Place { ty: self.slice_type(element), ..place }
    }

    /// The type of the array that a slice is a part of. `None` if it is a part of a slice argument, or of dynamic LDS.
    pub(super) fn underlying_array(&mut self, place: &Place) -> Option<Term> {
        let mut path = &place.path[..];
        let root = match place.root {
            Root::Value(operand) => self.term(operand.value),
            Root::Variable(variable) => self.variables[variable.as_u32() as usize].ty,
            Root::Pointer(pointer) => self.pointee(pointer, place.location).ty,
            Root::Memory(Memory::Lds(lds))
                if path.is_empty() && self.graph.declarations.dynamic_lds == Some(lds) =>
            {
                return None;
            }
            Root::Memory(Memory::Lds(lds)) => {
                self.inference.terms.import(&self.graph.declarations.lds[lds].ty)
            }
            Root::Memory(Memory::Slice(slice)) => {
                path = path.get(1..)?;
                self.inference.terms.import(self.graph.declarations.element(slice))
            }
            _ => unreachable!("nothing else has elements"),
        };
        Some(path.iter().fold(root, |ty, projection| match (projection, self.shape(ty)) {
            (Projection::Index(_), Shape::Array(element, _)) => element,
            (&Projection::Field(field), Shape::Record(instance)) => instance.field(field),
            _ => Term::ERROR,
        }))
    }

    /// The `u32` length of a place that is an array or a slice. It touches no memory.
    pub(super) fn length(&mut self, place: &Place, location: Location) -> Operand {
        self.note(Event::Use, place);
        let Some(Bounds { length, .. }) = place.bounds else { return self.whole_length(place, location) };
        // Only a length that has come through a variable can be the whole's.
        if self.graph.expression(length.value).is_some() {
            return length;
        }
        let (whole, marker) = (self.whole_length(place, location), self.number(WHOLE, location));
        let is_whole = self.assign(Compare(Comparison::Eq), &[length, marker], location);
        self.assign(Select, &[is_whole, whole, length], location)
    }

    fn whole_length(&mut self, place: &Place, location: Location) -> Operand {
        match (self.underlying_array(place).map(|array| self.shape(array)), &place.root) {
            (Some(Shape::Array(_, length)), _) => self.length_value(length, location),
            (None, &Root::Memory(Memory::Slice(slice))) => {
                self.input(Input::Length(slice), Scalar::U32, location)
            }
            (None, Root::Memory(Memory::Lds(_))) => {
                self.input(Input::DynamicLdsLength, Scalar::U32, location)
            }
            _ => Operand { value: self.mistake(), location },
        }
    }
}
