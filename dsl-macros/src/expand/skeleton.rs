//! Writes the kernel's names alone, as a function that is never called.
//!
//! It lets an editor find and rename variables, and leads it to the documentation of the language's own names. It also has
//! rustc, which can see hygiene, confirm each use where two locals print alike: every local has a type of its own, and
//! the use demands the one that we chose.

use crate::builtins::Builtin;
use crate::free_names::FreeNames;
use crate::link;
use proc_macro2::TokenStream;
use quote::quote;

/// Refers to each of the language's names that the code uses, and counts as a use of what imports it.
pub fn builtins(free_names: &FreeNames) -> TokenStream {
    let used = free_names
        .builtins
        .iter()
        .filter(|used| !matches!(used.builtin, Builtin::Primitive | Builtin::Prelude));
    let references = used.clone().map(|used| match (used.name(), used.builtin) {
        (name, Builtin::Float) => quote!(use ::wavesmith::#name as _;),
        (name, _) => quote!(use ::wavesmith::lang::#name as _;),
    });
    let is_type = |builtin| matches!(builtin, Builtin::Type | Builtin::Module | Builtin::Float);
    let mut bare: Vec<_> =
        used.filter_map(|used| Some((used.path.get_ident()?, is_type(used.builtin)))).collect();
    bare.sort();
    bare.dedup();
    let claims = link::claim(&bare);
    quote! {
        #[allow(unused, nonstandard_style, unreachable_pub, clippy::all, clippy::pedantic, clippy::nursery)]
        const _: () = { #(#references)* #claims };
    }
}
