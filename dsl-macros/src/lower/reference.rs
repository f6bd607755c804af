//! References: takes a place and gives a value that refers to it, and the reverse. Also the coercions between them.
//!
//! Registers have no addresses, and each slice has a descriptor of its own. So the variable or the memory that a
//! reference points into, its [`Origin`], is part of its type, and only its indexes are its value:
//!
//! ```text
//! &mut v[i].x      type: &mut f32, into `v` by an index and field 0      value: (i)
//! &x[a..b]         type: &[f32], into the argument `x`                   value: (start, length)
//! ```
//!
//! Nothing can change while a `&` refers to it. So a `&` to something in registers, or to a single number, is a copy.

use super::builtin::{SharedKind, SingleKind, StridedKind};
use super::indexing::{Bounds, WHOLE};
use super::initialisation::Event;
use super::place::{Intent, Mutability, Place, Projection, Root};
use super::{Lowerer, Operand};
use syn::Expr;
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Shape, Term};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Origin {
    Part { base: Base, path: Box<[Step]>, addressing: Option<Addressing> },
    Strided(StridedKind),
    Shared(SharedKind),
    Single(SingleKind),
}

/// A [`Root`] without its values.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Base {
    Copy,
    Variable(Variable),
    Memory(Memory),
}

fn copy() -> Origin {
    Origin::Part { base: Base::Copy, path: Box::default(), addressing: None }
}

/// The parts of a reference's type.
#[derive(Clone, Copy)]
pub struct Reference {
    pub target: Term,
    pub is_mutable: bool,
    origin: Term,
}

impl Lowerer<'_> {
    pub(super) fn reference(&mut self, ty: Term) -> Option<Reference> {
        let instance = self.instance(ty)?;
        let RecordKind::Reference { mutable } = instance.record.kind else { return None };
        Some(Reference { target: instance.arguments[0], is_mutable: mutable, origin: instance.field(0) })
    }

    /// The type under all references.
    pub(super) fn referent(&mut self, mut ty: Term) -> Term {
        while let Some(reference) = self.reference(ty) {
            ty = reference.target;
        }
        ty
    }

    /// Its origin is left to inference.
    pub(super) fn reference_type(&mut self, target: Term, is_mutable: bool) -> Term {
        let origin = self.terms().add(Shape::Unknown(TypeClass::Origin));
        self.reference_into(target, is_mutable, origin)
    }

    fn reference_into(&mut self, target: Term, is_mutable: bool, origin: Term) -> Term {
        let (kind, name) =
            (RecordKind::Reference { mutable: is_mutable }, if is_mutable { "&mut {}" } else { "&{}" });
        self.terms().record(Record::numbered(kind, name, [origin]), vec![target])
    }

    fn origin_type(&mut self, origin: Origin, parts: Vec<Term>) -> Term {
        let kind = RecordKind::Origin(self.types.origin_identity(origin));
        self.terms().record(Record::numbered(kind, "a place", parts), Vec::new())
    }

    /// `&e` or `&mut e`.
    pub(super) fn written_borrow(
        &mut self,
        borrow: &syn::ExprReference,
        hint: Option<Term>,
        whole: &Expr,
    ) -> Operand {
        let is_mutable = borrow.mutability.is_some();
        let mut place = match hint.and_then(|hint| self.reference(hint)) {
            Some(hint) if !super::place::is_place(crate::syntax::ungroup(&borrow.expr)) => {
                let operand = self.value(&borrow.expr, Some(hint.target));
                self.temporary(operand)
            }
            _ => self.place(&borrow.expr, if is_mutable { Intent::MayWrite } else { Intent::Read }),
        };
        // A name for memory may be written with or without `&`, and need not be `mut` itself.
        if let Some(Reference { target, .. }) = self.reference(place.ty)
            && (self.is_view(target)
                || is_mutable && self.is_slice(target) && place.mutability != Mutability::Mutable)
        {
            place = self.follow(place);
        }
        Operand { location: self.locate(whole), ..self.borrow(place, is_mutable) }
    }

    pub(super) fn borrow(&mut self, mut place: Place, is_mutable: bool) -> Operand {
        let (location, ty, is_slice) = (place.location, place.ty, self.is_slice(place.ty));
        if self.is_error(ty) || is_mutable && !self.can_lend_mutably(&place) {
            return Operand { value: self.mistake(), location };
        }
        self.note(Event::Use, &place);
        if (!is_mutable || matches!(place.root, Root::Value(_))) && self.window(&place).is_some() {
            let copy = self.load(&place);
            place = self.temporary(copy);
        }
        let is_number = !matches!(self.shape(ty), Shape::Array(..) | Shape::Record(_));
        let is_in_registers = matches!(place.root, Root::Value(_) | Root::Variable(_));
        if !is_mutable && (is_in_registers || is_number) {
            let whole = self.whole(&place);
            place = Place { bounds: place.bounds, ..self.temporary(whole) };
        } else if let Root::Value(_) = place.root {
            let whole = self.whole(&place);
            place = Place { bounds: place.bounds, ..self.variable_place(None, whole) };
        }
        let part = |base| Origin::Part { base, path: place.steps(), addressing: place.addressing };
        let (origin, mut parts) = match &place.root {
            &Root::Value(operand) => (copy(), vec![operand]),
            &Root::Variable(variable) => (part(Base::Variable(variable)), place.address()),
            &Root::Memory(memory) => (part(Base::Memory(memory)), place.address()),
            Root::Pointer(_) => (part(Base::Memory(Memory::Pointer)), place.address()),
            Root::Strided(strided) => (Origin::Strided(strided.kind()), strided.parts()),
            Root::Shared(shared) => (Origin::Shared(shared.kind()), shared.parts()),
            Root::Single(single) => {
                let (kind, parts) = single.taken_apart();
                (Origin::Single(kind), parts)
            }
        };
        match place.bounds {
            Some(Bounds { start, length }) => parts.extend([start, length]),
            None if is_slice => parts.extend([0, WHOLE].map(|number| self.number(number, location))),
            None => {}
        }
        let types = parts.iter().map(|part| self.term(part.value)).collect();
        let origin = self.origin_type(origin, types);
        let (inner, reference) =
            (self.record(&parts, origin, location), self.reference_into(ty, is_mutable, origin));
        self.record(&[inner], reference, location)
    }

    /// Reports a call whose arguments borrow one variable twice with `&mut`.
    pub(super) fn check_aliasing(&mut self, arguments: &[Operand]) {
        let mut borrowed = Vec::new();
        for argument in arguments {
            let ty = self.term(argument.value);
            let origin =
                self.reference(ty).filter(|it| it.is_mutable).and_then(|it| self.instance(it.origin));
            // With an index or bounds, two references of one origin may be to different parts.
            let Some(origin) = origin.filter(|origin| origin.fields().len() == 0) else { continue };
            let RecordKind::Origin(identity) = origin.record.kind else { continue };
            if !matches!(self.types.origin(identity), Origin::Part { base: Base::Variable(_), .. }) {
                continue;
            } else if borrowed.contains(&identity) {
                self.error_at(argument.location, "this is already lent as `&mut` in the same call");
            }
            borrowed.push(identity);
        }
    }

    /// The value of a place, or that of the array that it is a slice of.
    fn whole(&mut self, place: &Place) -> Operand {
        let array = if self.is_slice(place.ty) { self.underlying_array(place) } else { None };
        self.load(&Place { ty: array.unwrap_or(place.ty), bounds: None, ..place.clone() })
    }

    fn can_lend_mutably(&mut self, place: &Place) -> bool {
        let is_const_pointer = matches!(place.root, Root::Pointer(pointer)
            if matches!(self.shape_of(pointer.value), Shape::Pointer { mutable: false, .. }));
        let problem = match (place.mutability, &place.name) {
            (Mutability::Mutable | Mutability::Temporary, _) if !is_const_pointer => return true,
            _ if self.region.is_none() => return false,
            (Mutability::Immutable | Mutability::Once, Some(name)) => {
                format!("`{name}` is not declared `mut`")
            }
            _ => "this cannot be written".into(),
        };
        self.error_at(place.location, format!("{problem}, so it cannot be borrowed with `&mut`"));
        false
    }

    /// What the reference at that place refers to.
    pub(super) fn follow(&mut self, place: Place) -> Place {
        let Reference { target, is_mutable, origin } =
            self.reference(place.ty).expect("the place holds a reference");
        let (reference, location) = (self.load(&place), place.location);
        let mutability = if is_mutable && place.mutability != Mutability::Shared {
            Mutability::Mutable
        } else {
            Mutability::Shared
        };
        if self.region.is_none() || self.instance(origin).is_none() && !self.guess_origin(place.ty, location)
        {
            return self.mistaken_place(location);
        }
        let instance = self.instance(origin).expect("it has been settled");
        let RecordKind::Origin(identity) = instance.record.kind else {
            unreachable!("a reference holds an origin")
        };
        let inner = self.field(reference, 0);
        let parts: Vec<_> = (0..instance.fields().len()).map(|part| self.field(inner, part)).collect();
        let (mut parts, mut path, mut way) = (parts.into_iter(), Vec::new(), None);
        let mut next = || parts.next().expect("the origin has its parts");
        let root = match self.types.origin(identity) {
            Origin::Strided(kind) => Root::Strided(kind.with(next)),
            Origin::Single(kind) => Root::Single(kind.with(next)),
            Origin::Shared(kind) => Root::Shared(kind.with(next)),
            Origin::Part { base, path: steps, addressing } => {
                let root = match base {
                    Base::Copy => Root::Value(next()),
                    Base::Variable(variable) => Root::Variable(variable),
                    Base::Memory(Memory::Pointer) => Root::Pointer(next()),
                    Base::Memory(memory) => Root::Memory(memory),
                };
                way = addressing;
                path.extend(steps.iter().map(|step| match *step {
                    Step::Index => Projection::Index(next()),
                    Step::Field(field) => Projection::Field(field as usize),
                }));
                root
            }
        };
        let bounds = parts.next().zip(parts.next()).map(|(start, length)| Bounds { start, length });
        let bounds = bounds.filter(|bounds| self.graph.constant(bounds.length.value) != Some(WHOLE.into()));
        Place {
            path,
            bounds,
            addressing: way,
            name: place.name,
            ..Place::new(root, target, mutability, location)
        }
    }

    /// What the place refers to, through any number of references.
    pub(super) fn follow_all(&mut self, mut place: Place) -> Place {
        while self.reference(place.ty).is_some() {
            place = self.follow(place);
        }
        place
    }

    /// The value under all references, for an operator or a function of the language's.
    pub(super) fn peeled(&mut self, operand: Operand) -> Operand {
        let ty = self.term(operand.value);
        let referent = self.referent(ty);
        if self.reference(ty).is_none() || self.is_unsized(referent) {
            return operand;
        }
        let place = self.temporary(operand);
        let place = self.follow_all(place);
        self.load(&place)
    }

    /// Settles the origin of a reference that is followed before any is given to it: one that starts as `None`, or that
    /// a function gives in an audit. Returns whether it could.
    fn guess_origin(&mut self, ty: Term, location: Location) -> bool {
        let Reference { target, is_mutable, origin } = self.reference(ty).expect("it is a reference");
        if self.calls.is_audit {
            let specimen = self.specimen(ty, location);
            self.expect(specimen, ty);
        } else if !is_mutable && !self.is_unsized(target) {
            let copy = self.origin_type(copy(), vec![target]);
            self.terms().unify(origin, copy);
        } else {
            self.error_at(
                location,
                "what this refers to must be known here; give it a reference before this use",
            );
        }
        self.instance(origin).is_some()
    }

    /// The operand as a value of that type, after any coercion that Rust would apply.
    pub(super) fn coerce(&mut self, mut operand: Operand, to: Term) -> Operand {
        let from = self.term(operand.value);
        if let (Some(_), Some(wanted)) = (self.reference(from), self.reference(to))
            && !self.terms().may_unify(from, to)
        {
            let place = self.temporary(operand);
            let mut place = self.follow(place);
            while self.reference(place.ty).is_some() && !self.terms().may_unify(place.ty, wanted.target) {
                place = self.follow(place);
            }
            operand = self.lend(place, wanted).unwrap_or(operand);
        } else if let (Shape::Pointer { element, mutable: true }, Shape::Pointer { mutable: false, .. }) =
            (self.shape(from), self.shape(to))
        {
            let constant = self.terms().add(Shape::Pointer { element, mutable: false });
            operand = self.cast_to(operand, constant);
        }
        if self.expect(operand, to) { operand } else { Operand { value: self.mistake(), ..operand } }
    }

    /// The reference that is wanted, unless the place has another type.
    pub(super) fn lend(&mut self, mut place: Place, wanted: Reference) -> Option<Operand> {
        if self.is_slice(wanted.target) && self.element_of(place.ty).is_some() {
            place = self.as_slice(place);
        }
        self.terms().may_unify(place.ty, wanted.target).then(|| self.borrow(place, wanted.is_mutable))
    }
}
