//! Takes the type of a kernel's argument, and gives the tokens that name it on the host.

use crate::builtins::is_rusts;
use crate::syntax::scalar_named;
use crate::syntax::{name_of, ungroup_type};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Expr, GenericArgument, Ident, PathArguments, PathSegment};
use wavesmith_runtime::ir::{Record, RecordKind, Scalar, Type};

/// `None` if the type waits for a parameter, has a struct or an enum, or is a mistake.
pub fn host_type(ty: &Type) -> Option<TokenStream> {
    TypeParameters(&[]).host_type(ty, None)
}

/// A kernel's type parameters, with the types that are chosen for them.
#[derive(Clone, Copy)]
pub struct TypeParameters<'a>(pub &'a [(&'a Ident, Scalar)]);

impl TypeParameters<'_> {
    /// As [`host_type`]. Only the signature has the path to a struct or an enum, so it is taken from `written`.
    pub fn host_type(self, ty: &Type, written: Option<&syn::Type>) -> Option<TokenStream> {
        let inner = |index| written.and_then(|written| part(written, index));
        match ty {
            Type::Scalar(scalar) => {
                let name = format_ident!("{}", scalar.name());
                Some(if is_rusts(*scalar) {
                    quote!(::core::primitive::#name)
                } else {
                    quote!(::wavesmith::#name)
                })
            }
            Type::Size(Scalar::U64) => Some(quote!(::core::primitive::usize)),
            Type::Size(_) => Some(quote!(::core::primitive::isize)),
            Type::Array(array) => {
                let (element, length) = (self.host_type(&array.0, inner(0))?, array.1.number()? as usize);
                Some(quote!([#element; #length]))
            }
            Type::Pointer { element, mutable } => {
                let element = self.host_type(element, inner(0))?;
                Some(if *mutable { quote!(*mut #element) } else { quote!(*const #element) })
            }
            Type::Record(record) if record.kind == RecordKind::Tuple => {
                let fields =
                    record.fields.iter().enumerate().map(|(index, (_, ty))| self.host_type(ty, inner(index)));
                let fields = fields.collect::<Option<Vec<_>>>()?;
                Some(quote!((#(#fields,)*)))
            }
            // A struct whose lengths depend on the target is no Rust, and the host has only a stand-in for it.
            Type::Record(record) if ty.has_known_lengths() => self.path_to(record, written?),
            _ => None,
        }
    }

    /// `None` for an alias, and for generic arguments other than scalars and literals. The host may not see those.
    fn path_to(self, record: &Record<Type>, written: &syn::Type) -> Option<TokenStream> {
        let syn::Type::Path(syn::TypePath { qself: None, path, .. }) = ungroup_type(written) else {
            return None;
        };
        let mut path = path.clone();
        let PathSegment { ident, arguments } = path.segments.last_mut()?;
        if record.name.split('<').next() != Some(&name_of(ident)) {
            return None;
        }
        let PathArguments::AngleBracketed(arguments) = std::mem::take(arguments) else {
            return Some(quote!(#path));
        };
        let argument = |argument: &GenericArgument| match argument {
            GenericArgument::Const(literal @ Expr::Lit(_)) => Some(quote!(#literal)),
            GenericArgument::Type(ty) if let syn::Type::Path(ty) = ungroup_type(ty) => {
                let name = ty.path.get_ident()?;
                let chosen =
                    self.0.iter().find(|(parameter, _)| *parameter == name).map(|&(_, scalar)| scalar);
                host_type(&chosen.or_else(|| scalar_named(&name_of(name)))?.into())
            }
            _ => None,
        };
        let arguments = arguments.args.iter().map(argument).collect::<Option<Vec<_>>>()?;
        Some(quote!(#path<#(#arguments),*>))
    }
}

/// What is written for a tuple's field, or for the element of an array, a slice or a pointer.
pub fn part(written: &syn::Type, index: usize) -> Option<&syn::Type> {
    match ungroup_type(written) {
        syn::Type::Array(array) => Some(&array.elem),
        syn::Type::Slice(slice) => Some(&slice.elem),
        syn::Type::Ptr(pointer) => Some(&pointer.elem),
        syn::Type::Reference(reference) => part(&reference.elem, index),
        syn::Type::Tuple(tuple) => tuple.elems.get(index),
        _ => None,
    }
}

/// The `T` of a written `Option<T>`.
pub fn optional_part(written: &syn::Type) -> Option<&syn::Type> {
    let syn::Type::Path(ty) = ungroup_type(written) else { return None };
    let last = ty.path.segments.last().filter(|last| last.ident == "Option")?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    if let GenericArgument::Type(inner) = arguments.args.first()? { Some(inner) } else { None }
}
