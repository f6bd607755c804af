//! Writes what replaces the function: a type of its name that holds the graph, and the skeleton.
//!
//! After a mistake the type keeps its functions, so that the kernel's users give no errors of their own. A kernel that is
//! generic over types has a graph, and those functions, for each choice of them.

mod launch;
mod skeleton;

use crate::lower::Kernel;
use proc_macro2::{Literal, TokenStream};
use quote::{quote, quote_spanned};
use syn::ItemFn;
use wavesmith_runtime::graph::Type;

pub fn expand(function: &ItemFn, kernels: &[Kernel], errors: TokenStream) -> TokenStream {
    let (name, visibility) = (&function.sig.ident, &function.vis);
    let docs = function.attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
    let instances = kernels.iter().map(|kernel| instance(function, kernel, errors.is_empty()));
    let skeleton = skeleton::skeleton(&kernels[0].mentions);
    let parameters: Vec<_> = function.sig.generics.type_params().map(|parameter| &parameter.ident).collect();
    let definition = match kernels[0].types.is_empty() {
        true => quote!({}),
        false => quote!(<#(#parameters),*> {
            #[doc(hidden)]
            __Never(::core::convert::Infallible, ::core::marker::PhantomData<(#(#parameters,)*)>),
        }),
    };
    // An enum has no name among values, so a variable may share the kernel's.
    quote! {
        #errors

        #(#docs)*
        #[allow(non_camel_case_types, dead_code, missing_copy_implementations)]
        #[derive(Debug)]
        #visibility enum #name #definition

        #(#instances)*

        #skeleton
    }
}

fn instance(function: &ItemFn, kernel: &Kernel, is_sound: bool) -> TokenStream {
    let (name, visibility) = (&function.sig.ident, &function.vis);
    let bytes = Literal::byte_string(&if is_sound { kernel.graph.to_bytes() } else { Vec::new() });
    let launchers = launch::launchers(function, kernel, is_sound);
    let types = kernel.types.iter().map(|&ty| launch::host_type(&ty.into()));
    let imports = kernel.imports.iter().map(|import| {
        let (expression, span) = (&import.expression, import.extent.start());
        match &kernel.graph.values[import.value].ty {
            _ if import.is_count => {
                quote_spanned!(span=> ::wavesmith::__private::count(const { #expression }))
            }
            ty @ Type::Scalar(_) => {
                let ty = launch::host_type(ty);
                quote_spanned!(span=> ::wavesmith::__private::bits::<#ty>(const { #expression }))
            }
            _ => quote!({ let _ = #expression; 0 }),
        }
    });
    quote! {
        #[allow(dead_code, non_snake_case, trivial_numeric_casts, clippy::too_many_arguments, clippy::unnecessary_cast)]
        impl #name<#(#types),*> {
            const GRAPH: &'static [::core::primitive::u8] = #bytes;

            /// The kernel's typed control graph, which compiles for any target.
            #visibility fn kernel() -> ::wavesmith::Kernel {
                ::wavesmith::__private::kernel(Self::GRAPH, &[#(#imports),*])
            }

            #launchers
        }
    }
}
