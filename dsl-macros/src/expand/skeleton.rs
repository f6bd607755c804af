//! Writes the kernel's names alone, as a function that is never called.
//!
//! It lets an editor find and rename variables, and leads it to the documentation of the language's own names. It also has
//! rustc, which can see hygiene, confirm each use where two locals print alike: every local has a type of its own, and
//! the use demands the one that we chose.

use crate::builtins::Builtin;
use crate::link;
use crate::scope::Mention;
use crate::survey::Survey;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

pub fn skeleton(mentions: &[Mention]) -> TokenStream {
    let body = block(&mut mentions.iter());
    quote! {
        const _: () = {
            #[allow(unused, unexpected_cfgs, non_snake_case, clippy::all, clippy::pedantic, clippy::nursery)]
            fn __names() #body
        };
    }
}

/// Refers to each of the language's names that the code uses, and counts as a use of what imports it.
///
/// Such a name always has the language's meaning. So it is an error if it is also that of another module's item.
pub fn builtins(survey: &Survey) -> TokenStream {
    let used = survey.builtins.iter().filter(|(_, builtin, _)| *builtin != Builtin::Primitive);
    let references = used.clone().map(|(name, builtin, _)| match builtin {
        Builtin::Float => quote!(use ::wavesmith::#name as _;),
        _ => quote!(use ::wavesmith::lang::#name as _;),
    });
    let mut bare: Vec<_> = used.filter(|(.., is_qualified)| !is_qualified).collect();
    bare.sort_by_key(|(name, ..)| name);
    bare.dedup_by_key(|(name, ..)| name);
    let is_type = |builtin| matches!(builtin, Builtin::Type | Builtin::Module | Builtin::Float);
    let claims =
        link::claim(&Vec::from_iter(bare.iter().map(|(name, builtin, _)| (name, is_type(*builtin)))));
    let refusals = bare.iter().filter(|(_, builtin, _)| *builtin != Builtin::Macro).map(|(name, ..)| {
        let message = format!(
            "`{name}` is the language's own here, but is also imported; write its path, or rename it"
        );
        (name, syn::Error::new(name.span(), message).into_compile_error())
    });
    let refusals = link::refuse_carriers(&Vec::from_iter(refusals));
    quote! {
        #[allow(unused, nonstandard_style, unreachable_pub, clippy::all, clippy::pedantic, clippy::nursery)]
        const _: () = { #(#references)* #claims #refusals };
    }
}

fn block<'a>(mentions: &mut impl Iterator<Item = &'a Mention>) -> TokenStream {
    let mut statements = TokenStream::new();
    while let Some(mention) = mentions.next() {
        statements.extend(match mention {
            Mention::Open => block(mentions),
            Mention::Close => break,
            Mention::Bind(name, serial) => quote!(let #name = ::wavesmith::__private::Local::<#serial>;),
            Mention::Use(name, None) => quote!(let _ = #name;),
            Mention::Use(name, Some(serial)) => quote!(::wavesmith::__private::same_local::<#serial>(#name);),
            // Neither would compile: the first lacks its generic arguments.
            Mention::Member(owner, name) => {
                let owner = format_ident!("{}", owner.name());
                quote!(#[cfg(rust_analyzer)] let _ = ::wavesmith::lang::#owner::#name;)
            }
            Mention::Unknown(name) => quote!(#[cfg(rust_analyzer)] let _ = #name;),
        });
    }
    quote!({ #statements })
}
