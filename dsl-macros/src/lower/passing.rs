//! Takes the type of a kernel's argument, and gives the way in which it is passed, or says why it cannot be.

use super::Lowerer;
use super::types::Other;
use crate::spans::Extent;
use crate::syntax::identifiers;
use quote::ToTokens;
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Shape, Term};

/// A `Tensor<T, 2>` is a matrix to the kernel, but not to the host.
fn names_tensor(written: &syn::Type) -> bool {
    identifiers(written.to_token_stream()).iter().any(|name| name == "Tensor")
}

impl Lowerer<'_> {
    /// The reference in an `Option` of one.
    pub(super) fn optional_reference(&mut self, ty: Term) -> Option<Term> {
        self.adt_of(ty).filter(|adt| self.program.is_prelude(adt.scope) && adt.name == "Option")?;
        let inner = self.instance(ty)?.arguments[0];
        self.reference(inner).map(|_| inner)
    }

    pub(super) fn argument_kind(&mut self, ty: Term, written: &syn::Type) -> Result<ArgumentKind, Value> {
        let extent = Extent::of(written);
        let Some(reference) = self.reference(ty) else {
            return self.passed_type(ty, false, extent).map(ArgumentKind::Value);
        };
        let (mutable, arguments) =
            (reference.is_mutable, self.instance(reference.target).map(|it| it.arguments.clone()));
        let problem = match (self.other(reference.target), arguments.as_deref()) {
            (Some(Other::Slice), Some(&[element])) => {
                return Ok(ArgumentKind::Slice {
                    element: self.passed_type(element, true, extent)?,
                    mutable,
                });
            }
            (Some(Other::Strided), Some(&[element, rank])) => {
                let (element, rank) = (self.stored_element(element, extent)?, self.terms().length(rank));
                match rank.number() {
                    Some(2) if !names_tensor(written) => {
                        return Ok(ArgumentKind::Matrix { element, mutable });
                    }
                    Some(rank @ 2..=MAX_RANK) => {
                        return Ok(ArgumentKind::Tensor { element, mutable, rank: rank as u8 });
                    }
                    _ => format!("a tensor's rank is a number from 2 to {MAX_RANK}"),
                }
            }
            _ => "only these are passed by reference: `&[T]`, `&Matrix<T>` and `&Tensor<T, RANK>`".into(),
        };
        Err(self.error(extent, problem))
    }

    /// The type of a value or of an element, as the declarations have it.
    fn passed_type(&mut self, ty: Term, is_in_memory: bool, extent: Extent) -> Result<Type, Value> {
        if let Some(problem) = self.objection_to_passing(ty, is_in_memory) {
            return Err(self.error(extent, problem));
        }
        let mut ty = self.settled(ty, extent)?;
        self.declare_enums(&mut ty);
        Ok(ty)
    }

    fn objection_to_passing(&mut self, ty: Term, is_in_memory: bool) -> Option<String> {
        if is_in_memory && let Some(problem) = self.objection_to_storing(ty, Memory::Pointer) {
            return Some(problem);
        }
        let problem = match self.shape(ty) {
            Shape::Unknown(TypeClass::Any) => "an argument needs its type written out",
            Shape::Prng => "a `Prng` cannot be an argument; pass a `u32` seed",
            Shape::Tile(..) => "a tile cannot be an argument; pass a `&Matrix<T>`, and load from it",
            Shape::Array(element, _) => return self.objection_to_passing(element, is_in_memory),
            Shape::Pointer { element, .. } => return self.objection_to_passing(element, true),
            Shape::Record(instance) => match instance.record.kind {
                RecordKind::Tuple | RecordKind::Struct(_) => {
                    return instance
                        .fields()
                        .find_map(|field| self.objection_to_passing(field, is_in_memory));
                }
                RecordKind::Enum(identity) => {
                    let adt = self.program.adt(identity);
                    if adt.variants.is_empty()
                        || adt.variants.iter().any(|variant| !variant.fields.is_empty())
                    {
                        "the only enums that can be passed are those whose variants have no fields, and an `Option` of a \
                         slice, a matrix or a tensor"
                    } else if instance.record.repr != Repr::default() {
                        "an enum with `#[repr(align)]` cannot be passed; put it in a struct that is aligned"
                    } else {
                        return None;
                    }
                }
                RecordKind::Reference { .. } => {
                    "a reference must be an argument of its own; inside one, pass a pointer"
                }
                _ => "a slice, a matrix or a tensor is passed by reference, and a closure not at all",
            },
            _ => return None,
        };
        Some(problem.into())
    }

    /// Records the discriminants of each enum in the type. One whose tag is a `bool` in the kernel is passed as a `u32`,
    /// so that its size does not change when it gains a variant.
    fn declare_enums(&mut self, ty: &mut Type) {
        match ty {
            Type::Array(array) => self.declare_enums(&mut array.0),
            Type::Pointer { element, .. } => self.declare_enums(element),
            Type::Record(record) if let RecordKind::Enum(identity) = record.kind => {
                let tags = self.tags(&self.program.adt(identity));
                if tags.ty == Scalar::Bool {
                    record.fields[0].1 = Scalar::U32.into();
                }
                self.graph.declarations.discriminants.push((identity, tags.numbers.clone()));
            }
            Type::Record(record) => record.fields.iter_mut().for_each(|(_, field)| self.declare_enums(field)),
            _ => {}
        }
    }
}
