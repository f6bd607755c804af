//! Lowers the methods of slices, arrays and pointers.

use crate::lower::initialisation::Event;
use crate::lower::place::{Mutability, Place, Root};
use crate::lower::{Lowered, Lowerer, Operand};
use crate::syntax::{Generic, name_of};
use syn::{Expr, Ident};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Shape, Term};

#[derive(Clone, Copy)]
enum Method {
    // Of slices and arrays.
    Length,
    IsEmpty,
    SetUnchecked,
    AsPointer {
        mutable: bool,
    },
    AsMatrix,
    // Of those in memory, and of pointers.
    StoreUniform,
    Atomic(AtomicOp),
    // Of pointers.
    Offset {
        backward: bool,
        is_safe: bool,
    },
    Read {
        is_unaligned: bool,
    },
    Write {
        is_unaligned: bool,
    },
    /// To another element, or else to that mutability.
    Cast(Option<bool>),
    IsNull,
}

/// Each method, and how many arguments follow the receiver (an atomic's ordering and scope aside).
const METHODS: &[(&str, Method, usize)] = {
    use Method::*;
    &[
        ("len", Length, 0),
        ("is_empty", IsEmpty, 0),
        ("set_unchecked", SetUnchecked, 2),
        ("as_ptr", AsPointer { mutable: false }, 0),
        ("as_mut_ptr", AsPointer { mutable: true }, 0),
        ("as_matrix", AsMatrix, 2),
        ("store_uniform", StoreUniform, 2),
        ("atomic_load", Atomic(AtomicOp::Load), 1),
        ("atomic_store", Atomic(AtomicOp::Store), 2),
        ("atomic_swap", Atomic(AtomicOp::Swap), 2),
        ("atomic_compare_exchange", Atomic(AtomicOp::CompareExchange), 3),
        ("atomic_add", Atomic(AtomicOp::Add), 2),
        ("atomic_sub", Atomic(AtomicOp::Sub), 2),
        ("atomic_min", Atomic(AtomicOp::Min), 2),
        ("atomic_max", Atomic(AtomicOp::Max), 2),
        ("atomic_and", Atomic(AtomicOp::And), 2),
        ("atomic_or", Atomic(AtomicOp::Or), 2),
        ("atomic_xor", Atomic(AtomicOp::Xor), 2),
        ("add", Offset { backward: false, is_safe: false }, 1),
        ("offset", Offset { backward: false, is_safe: false }, 1),
        ("sub", Offset { backward: true, is_safe: false }, 1),
        ("wrapping_add", Offset { backward: false, is_safe: true }, 1),
        ("wrapping_sub", Offset { backward: true, is_safe: true }, 1),
        ("read", Read { is_unaligned: false }, 0),
        ("read_unaligned", Read { is_unaligned: true }, 0),
        ("write", Write { is_unaligned: false }, 1),
        ("write_unaligned", Write { is_unaligned: true }, 1),
        ("cast", Cast(None), 0),
        ("cast_const", Cast(Some(false)), 0),
        ("cast_mut", Cast(Some(true)), 0),
        ("is_null", IsNull, 0),
    ]
};

pub fn method_names<'a>() -> impl Iterator<Item = &'a str> {
    METHODS.iter().map(|row| row.0)
}

/// Whether a pointer has the method, or else a slice or an array.
pub fn is_method(name: &str, of_pointer: bool) -> bool {
    METHODS.iter().find(|row| row.0 == name).is_some_and(|row| match row.1 {
        Method::Length
        | Method::IsEmpty
        | Method::SetUnchecked
        | Method::AsPointer { .. }
        | Method::AsMatrix => !of_pointer,
        Method::StoreUniform | Method::Atomic(_) => true,
        _ => of_pointer,
    })
}

impl Lowerer<'_> {
    pub(super) fn memory_method(
        &mut self,
        place: Place,
        generic: Generic,
        arguments: &[&Expr],
        hint: Option<Term>,
    ) -> Lowered {
        let (name, location, word) = (generic.name, self.locate(generic.name), name_of(generic.name));
        let &(_, method, count) =
            METHODS.iter().find(|row| row.0 == word).expect("the caller knows the method");
        if let Method::Atomic(op) = method {
            return self.atomic_method(name, op, place, arguments);
        }
        self.check_arity(name, arguments.len(), count)?;
        if !matches!(method, Method::Cast(None)) {
            self.generics(generic, [])?;
        }
        if let Method::Offset { is_safe: false, .. } | Method::Read { .. } | Method::Write { .. } = method {
            self.require_unsafe(name, &format!("`{name}` is a method of pointers, and"));
        }
        let result = match method {
            Method::Length => {
                let length = self.length(&place, location);
                self.flexible(length, SizeUse::Length)
            }
            Method::IsEmpty => {
                let operands = [self.length(&place, location), self.number(0, location)];
                self.assign(Operator::Compare(Comparison::Eq), &operands, location)
            }
            Method::AsMatrix => return self.slice_as_matrix(&place, arguments, location),
            Method::AsPointer { mutable } => self.slice_pointer(&place, mutable, location)?,
            Method::Offset { backward, .. } => {
                let (pointer, count) = (self.load(&place), self.operand(arguments[0]));
                let count = if backward { self.negated_count(count) } else { count };
                self.assign(Operator::Offset, &[pointer, count], location)
            }
            Method::Cast(mutability) => {
                let Shape::Pointer { mut element, mutable } = self.shape(place.ty) else {
                    unreachable!("it is a pointer")
                };
                if mutability.is_none() {
                    [element] = self.generic_types(generic, ["T"])?;
                    self.objection_to_storing(element, Memory::Pointer)
                        .map_or(Ok(()), |it| Err(self.error(name, it)))?;
                }
                let ty = self.terms().add(Shape::Pointer { element, mutable: mutability.unwrap_or(mutable) });
                self.apply_hint(ty, hint, location);
                let pointer = self.load(&place);
                self.cast_to(pointer, ty)
            }
            Method::IsNull => {
                let pointer = self.load(&place);
                let operands = [self.cast_to(pointer, Scalar::U64), self.constant(Scalar::U64, 0, location)];
                self.assign(Operator::Compare(Comparison::Eq), &operands, location)
            }
            Method::Read { is_unaligned } => {
                let pointer = self.load(&place);
                let target = Place { is_unaligned, ..self.pointee(pointer, location) };
                self.load(&target)
            }
            _ => return self.storing_method(name, method, place, arguments).map(|()| None),
        };
        Ok(Some(result.value))
    }

    /// The value is the last of the arguments.
    fn storing_method(
        &mut self,
        name: &Ident,
        method: Method,
        place: Place,
        arguments: &[&Expr],
    ) -> Result<(), Value> {
        let location = self.locate(name);
        let target = match method {
            Method::Write { is_unaligned } => {
                let pointer = self.load(&place);
                Place { is_unaligned, ..self.pointee(pointer, location) }
            }
            Method::SetUnchecked => {
                self.require_unsafe(name, "`set_unchecked`");
                let index = self.operand(arguments[0]);
                self.element(place, index, Addressing::Unchecked)
            }
            _ => Place { once_per_wave: true, ..self.memory_element(name, place, arguments[0])? },
        };
        let value = self.value(arguments[arguments.len() - 1], Some(target.ty));
        self.store(&target, value);
        Ok(())
    }

    fn negated_count(&mut self, count: Operand) -> Operand {
        let integer = self.terms().add(Shape::Unknown(TypeClass::Integer));
        self.expect(count, integer);
        let wide = self.cast_to(count, Scalar::I64);
        self.assign(Operator::Neg, &[wide], count.location)
    }

    /// The address of the first element of a slice argument, or of a subslice of one.
    fn slice_pointer(&mut self, place: &Place, mutable: bool, location: Location) -> Result<Operand, Value> {
        let (Root::Memory(Memory::Slice(slice)), []) = (&place.root, &place.path[..]) else {
            return Err(self.error_at(location, "only a slice in global memory has an address"));
        };
        if mutable && place.mutability != Mutability::Mutable {
            return Err(self.error_at(location, "this cannot be written, so it has only `as_ptr()`"));
        }
        self.note(Event::Use, place);
        let element = self.element_of(place.ty).expect("it is a slice");
        let (address, ty) = (
            self.input(Input::Address(*slice), Scalar::U64, location),
            self.terms().add(Shape::Pointer { element, mutable }),
        );
        let pointer = self.cast_to(address, ty);
        self.caches.slice_pointers.push((*slice, pointer));
        Ok(place
            .bounds
            .map_or(pointer, |bounds| self.assign(Operator::Offset, &[pointer, bounds.start], location)))
    }

    /// Accesses to different arguments may be reordered, and a pointer counts as an argument of its own. So a slice that
    /// can be written is used either through pointers or by index.
    pub(in crate::lower) fn check_slice_pointers(&mut self) {
        for (slice, pointer) in self.caches.slice_pointers.clone() {
            let (memory, mut is_indexed) = (Memory::Slice(slice), false);
            self.graph.walk(self.graph.body(), &mut |_, data| {
                is_indexed |= data.operation.access().is_some_and(|access| access.memory == memory);
                let matrices = data.operation.tile().map_or(&[][..], TileOp::matrices);
                is_indexed |= matrices.iter().any(|access| access.matrix == Base::View(slice));
            });
            if is_indexed && !self.graph.declarations.is_read_only(memory) {
                let name = &self.graph.declarations.arguments[slice].name;
                self.error_at(
                    pointer.location,
                    format!("`{name}` is `&mut`, so a kernel cannot both index it and take its address"),
                );
            }
        }
    }

    /// An element of a slice, of an LDS array, or of what follows a pointer.
    fn memory_element(&mut self, name: &Ident, place: Place, index: &Expr) -> Result<Place, Value> {
        let location = self.locate(name);
        let is_pointer = matches!(self.shape(place.ty), Shape::Pointer { .. });
        if is_pointer && self.frame.is_unsafe {
            let operands = [self.load(&place), self.operand(index)];
            let pointer = self.assign(Operator::Offset, &operands, location);
            Ok(self.pointee(pointer, location))
        } else if !is_pointer && place.memory().is_some() {
            let index = self.operand(index);
            Ok(Place { location, ..self.element(place, index, Addressing::Checked) })
        } else {
            Err(self.error(name, format!("`{name}` works on slices, on LDS and, in `unsafe`, on pointers")))
        }
    }

    fn atomic_method(&mut self, name: &Ident, op: AtomicOp, place: Place, arguments: &[&Expr]) -> Lowered {
        let count = 1 + op.data_operands();
        let is_ordered = matches!(op, AtomicOp::Load | AtomicOp::Store | AtomicOp::CompareExchange);
        let (ordering, scope) = match arguments.get(count..) {
            Some([]) if !is_ordered => (Ordering::Relaxed, Scope::Device),
            Some([ordering, scope]) => self.ordering_and_scope(ordering, scope)?,
            _ => {
                let data = ["", ", value", ", expected, new"][op.data_operands()];
                let rest = if is_ordered { ", ordering, scope" } else { "[, ordering, scope]" };
                return Err(self.error(name, format!("the arguments are `{name}(index{data}{rest})`")));
            }
        };
        if let (AtomicOp::Load, Ordering::Release | Ordering::AcqRel)
        | (AtomicOp::Store, Ordering::Acquire | Ordering::AcqRel) = (op, ordering)
        {
            return Err(self.error(arguments[count], format!("`{name}` cannot be `{ordering:?}`")));
        }
        let place = self.memory_element(name, place, arguments[0])?;
        let data: Vec<_> = arguments[1..count].iter().map(|argument| self.operand(argument)).collect();
        Ok(self.atomic(&place, Atomic { op, ordering, scope }, &data))
    }
}
