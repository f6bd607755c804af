//! Writes what replaces the function: a type of its name that holds the graph.
//!
//! After a mistake the type keeps its functions, so that the kernel's users give no errors of their own. A kernel that is
//! generic over types has a graph, and those functions, for each choice of them.

pub mod editor;
mod element;
mod host_types;
mod launch;
mod mentions;
mod skeleton;

pub use element::derive_element;
pub use host_types::host_type;
pub use skeleton::{builtins, skeleton, unless_mistaken};

use crate::lower::{Import, Kernel, Origin};
use proc_macro2::{Literal, TokenStream};
use quote::{quote, quote_spanned};
use syn::ItemFn;
use wavesmith_runtime::ir::Type;

fn type_parameters(function: &ItemFn) -> Vec<&syn::Ident> {
    function.sig.generics.type_params().map(|parameter| &parameter.ident).collect()
}

/// The type alone, which needs nothing from other modules.
pub fn declaration(function: &ItemFn) -> TokenStream {
    let (name, visibility, parameters) = (&function.sig.ident, &function.vis, type_parameters(function));
    let is_kept =
        |attribute: &&syn::Attribute| ["doc", "allow"].iter().any(|word| attribute.path().is_ident(word));
    let attributes = function.attrs.iter().filter(is_kept);
    let definition = match parameters.is_empty() {
        true => quote!({}),
        false => quote!(<#(#parameters),*> {
            #[doc(hidden)]
            __Never(::core::convert::Infallible, ::core::marker::PhantomData<(#(#parameters,)*)>),
        }),
    };
    // An enum has no name among values, so a variable may share the kernel's.
    quote! {
        #(#attributes)*
        #[allow(non_camel_case_types, dead_code, missing_copy_implementations)]
        #[derive(Debug)]
        #visibility enum #name #definition
    }
}

/// All that follows the [`declaration`].
pub fn expand(function: &ItemFn, kernels: &[Kernel], errors: TokenStream) -> TokenStream {
    let instances = kernels.iter().map(|kernel| instance(function, kernel, errors.is_empty()));
    quote!(#errors #(#instances)*)
}

fn instance(function: &ItemFn, kernel: &Kernel, is_sound: bool) -> TokenStream {
    let (name, visibility) = (&function.sig.ident, &function.vis);
    let bytes = Literal::byte_string(&if is_sound { kernel.graph.to_bytes() } else { Vec::new() });
    let launchers = launch::launchers(function, kernel, is_sound);
    let types = kernel.types.iter().map(|&ty| host_type(&ty.into()));
    // A parameter has no type only after a mistake.
    let open = if kernel.types.is_empty() { type_parameters(function) } else { Vec::new() };
    let imports = kernel.imports.iter().map(|import| imported(import, &import.ty));
    quote! {
        #[allow(dead_code, non_snake_case, private_bounds, private_interfaces, trivial_numeric_casts, unreachable_pub)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery)]
        impl<#(#open),*> #name<#(#types,)* #(#open),*> {
            const GRAPH: &'static [::core::primitive::u8] = #bytes;

            /// The kernel's typed control graph, which compiles for any target.
            #visibility fn kernel() -> ::wavesmith::Kernel {
                ::wavesmith::__private::kernel(Self::GRAPH, &[#(#imports),*])
            }

            #launchers
        }
    }
}

/// An expression for an outer constant's number if it is a count, and else for its bits. It has rustc confirm the type.
fn imported(import: &Import, ty: &Type) -> TokenStream {
    let (span, host) =
        (import.extent.start(), host_type(ty).filter(|_| matches!(ty, Type::Scalar(_) | Type::Size(_))));
    let cast = import.cast.as_ref().and_then(host_type);
    let confirmed = |test: TokenStream, wanted: String, value: TokenStream| {
        let message = format!("`{}` is used as {wanted}, but has another type", import.name);
        quote_spanned!(span=> { const _: () = ::core::assert!(#test, "{}", #message); #value })
    };
    let value = match (&import.origin, cast) {
        (Origin::Here(path), None) => quote_spanned!(span=> const { #path }),
        (Origin::Here(path), Some(ty)) => quote_spanned!(span=> const { #path as #ty }),
        (Origin::Table(entry), Some(ty)) => {
            let value = quote! {
                match #entry.widen() {
                    ::wavesmith::__private::Wide::Integer(number) => number as #ty,
                    ::wavesmith::__private::Wide::Float(number) => number as #ty,
                }
            };
            confirmed(quote!(#entry.is_number()), "a number".into(), value)
        }
        (Origin::Table(entry), None) if import.is_count => {
            confirmed(quote!(#entry.is_integer()), "a whole number".into(), quote!(#entry.integer()))
        }
        (Origin::Table(entry), None) if host.is_some() => {
            confirmed(quote!(#entry.is::<#host>()), format!("a `{ty}`"), quote!(#entry.get()))
        }
        (Origin::Table(entry), None) => entry.clone(),
    };
    match host {
        _ if import.is_count => quote_spanned!(span=> ::wavesmith::__private::count(#value)),
        Some(ty) => quote_spanned!(span=> ::wavesmith::__private::bits::<#ty>(#value)),
        None => quote!({ let _ = #value; 0 }),
    }
}
