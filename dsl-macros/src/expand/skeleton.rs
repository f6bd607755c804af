//! Writes a function's variables alone, as a function that is never called.
//!
//! rustc then warns of those that are unused. Since it can see hygiene, it also confirms each use where two locals print
//! alike: every local has a type of its own, and the use demands the one that we chose.

use super::editor;
use super::mentions::{self, Binding, Mention};
use crate::builtins::Builtin;
use crate::free_names::FreeNames;
use crate::items::Function;
use crate::link::{self, Unit};
use crate::typed::Types;
use proc_macro2::TokenStream;
use quote::quote;

/// `outer` are the generics of any `impl` or trait around it.
pub fn skeleton(
    (attributes, signature, body): Function,
    outer: Option<&syn::Generics>,
    types: &Types,
    unit: &Unit,
) -> TokenStream {
    let mentions = mentions::of_function(&attributes, signature, body, editor::is_active());
    if editor::is_active() {
        let parameters = outer.into_iter().chain([&signature.generics]).flat_map(|generics| &generics.params);
        return editor::Writer { types, unit }.function(quote!(#(#parameters),*), &mentions);
    }
    let body = block(&mut mentions.iter());
    quote! {
        const _: () = {
            #[allow(dead_code, unused_braces, non_snake_case, clippy::all, clippy::pedantic, clippy::nursery)]
            fn __names() #body
        };
    }
}

/// As in plain Rust, code that has a mistake is not also warned of unused variables. An editor needs the same
/// expansion with and without one, to complete a name.
pub fn unless_mistaken(skeleton: TokenStream, has_errors: bool) -> TokenStream {
    if has_errors && !editor::is_active() {
        quote!(#[allow(unused_variables)] const _: () = { #skeleton };)
    } else {
        skeleton
    }
}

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

fn block<'a>(mentions: &mut impl Iterator<Item = &'a Mention>) -> TokenStream {
    let mut statements = TokenStream::new();
    while let Some(mention) = mentions.next() {
        statements.extend(match mention {
            Mention::Open => block(mentions),
            Mention::Close => break,
            Mention::Bind(Binding { name, serial, lint, .. }) => {
                quote!(#lint let #name = ::wavesmith::__private::Local::<#serial>;)
            }
            Mention::Use(name, None) => quote!(let _ = #name;),
            Mention::Use(name, Some(serial)) => quote!(::wavesmith::__private::same_local::<#serial>(#name);),
            Mention::Detail(_) => continue,
        });
    }
    quote!({ #statements })
}
