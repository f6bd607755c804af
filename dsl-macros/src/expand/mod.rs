//! Writes what replaces the function: a type of its name that holds the graph, and the skeleton.
//!
//! After a mistake the type keeps its functions, so that the kernel's users give no errors of their own.

mod launch;
mod skeleton;

use crate::lower::Kernel;
use proc_macro2::{Literal, TokenStream};
use quote::quote;
use syn::ItemFn;

pub fn expand(function: &ItemFn, kernel: &Kernel, errors: TokenStream) -> TokenStream {
    let (name, visibility) = (&function.sig.ident, &function.vis);
    let docs = function.attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
    let is_sound = errors.is_empty();
    let bytes = Literal::byte_string(&if is_sound { kernel.graph.to_bytes() } else { Vec::new() });
    let launchers = launch::launchers(function, kernel, is_sound);
    let skeleton = skeleton::skeleton(&kernel.mentions);
    // An enum has no name among values, so a variable may share the kernel's.
    quote! {
        #errors

        #(#docs)*
        #[allow(non_camel_case_types, dead_code, missing_copy_implementations)]
        #[derive(Debug)]
        #visibility enum #name {}

        #[allow(dead_code, non_snake_case, clippy::too_many_arguments)]
        impl #name {
            const GRAPH: &'static [::core::primitive::u8] = #bytes;

            /// The kernel's typed control graph, which compiles for any target.
            #visibility fn kernel() -> ::wavesmith::Kernel {
                ::wavesmith::__private::kernel(Self::GRAPH)
            }

            #launchers
        }

        #skeleton
    }
}
