//! Writes what stands for a module's `pub` item elsewhere: its carrier, and its table of constants.

use super::ask::from_within;
use super::unit::Answer;
use crate::free_names::{FreeNames, key};
use crate::items;
use crate::syntax::name_of;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Item, Path, Visibility};

/// The modules that lead to an item's carrier and table, at its name. The last is never made if the item needs itself
/// through another module, and they are named for what rustc then says: "could not find `an_end` in `the_recursion_of_f`".
fn route(name: &syn::Ident) -> [syn::Ident; 3] {
    let (span, name) = (name.span(), name_of(name));
    [format!("__wavesmith_{name}"), format!("the_recursion_of_{name}"), "an_end".into()]
        .map(|module| syn::Ident::new(&module, span))
}

/// Gives the item's name to the carrier that `body` leads to.
pub fn place(item: &Item, aliases: TokenStream, body: TokenStream) -> TokenStream {
    let (name, visibility) = (items::name(item).expect("it is exported by name"), items::visibility(item));
    let name = &super::ask::unplaced_for_editor(name);
    let [outer, middle, inner] = route(name);
    quote! {
        #[allow(unused_imports, unused_macros, dead_code, nonstandard_style, unreachable_pub)]
        #[allow( clippy::all, clippy::pedantic, clippy::nursery)]
        mod #outer {
            #aliases
            pub mod #middle { #body }
        }
        #[doc(hidden)]
        #[allow(unused_imports, unreachable_pub)]
        #visibility use #outer::#middle::#inner::carrier as #name;
    }
}

/// How many modules further in than its own an item's table is, or an item that is written for the host after a chain.
pub const DEPTH: usize = 3;

/// Gives their names to the items that `body` writes for the host. It cannot write them in their own module, since a macro
/// that is waiting there keeps rustc from finding that a name is absent.
pub fn place_hosted(
    owned: &[(usize, Item)],
    free_names: &FreeNames,
    aliases: TokenStream,
    body: TokenStream,
) -> TokenStream {
    let imports = owned.iter().filter_map(|(_, item)| {
        let (name, visibility) = (items::name(item).filter(|name| *name != "_")?, items::visibility(item));
        // A path from outside to a private item would wait for this very chain, unless it finds a macro at once.
        let is_asked = |path: &Path| path.segments.len() > 1 && path.segments[path.segments.len() - 1].ident == *name;
        let absent = (items::is_private(item) && free_names.questions.iter().any(is_asked))
            .then(|| quote!(#[allow(unused_imports)] use ::wavesmith::__private::absent as #name;));
        Some(quote!(#absent #[allow(unused_imports, unreachable_pub)] #visibility use __wavesmith::the_recursion_of_this_module::an_end::#name;))
    });
    quote! {
        #[allow(unused_imports, dead_code, nonstandard_style, unreachable_pub, clippy::wildcard_imports, clippy::redundant_pub_crate)]
        mod __wavesmith {
            #aliases
            pub mod the_recursion_of_this_module { #body }
        }
        #(#imports)*
    }
}

/// The last module of [`place_hosted`].
pub fn hosted(items: TokenStream) -> TokenStream {
    quote!(pub mod an_end { use super::super::super::*; #items })
}

/// Macros of Rust's whose names a function might have, with the crates that they are in.
pub const NAMESAKES: [(&str, &[&str]); 2] = [
    ("core", &["column", "concat", "env", "file", "include", "line", "matches", "write"]),
    ("std", &["format", "print", "vec"]),
];

/// A carrier hides such a macro wherever it is imported, so it passes the host's calls on.
fn forwarding_rule(name: &syn::Ident) -> Option<TokenStream> {
    let (home, _) = NAMESAKES.iter().find(|(_, names)| names.iter().any(|known| name == known))?;
    let home = syn::Ident::new(home, Span::call_site());
    Some(quote!(($($arguments:tt)*) => { ::#home::#name!($($arguments)*) };))
}

/// An expression for an entry in the table of the item with that key.
pub fn entry(key: u64, index: usize) -> TokenStream {
    quote!(::wavesmith::__private::entry::<#key, _>(#index))
}

/// An expression for the entry of a constant that is written `written`, and that `path` leads to.
fn new_entry(written: &Path, path: TokenStream, free_names: &FreeNames) -> TokenStream {
    match free_names.strict_constants.contains(&key(written)) {
        true => quote!(::wavesmith::__private::Entry::number(&|| #path)),
        false => quote!(::wavesmith::__private::Entry::number(&|| {
            use ::wavesmith::__private::NotNumber as _;
            ::wavesmith::__private::Probe(&#path).number()
        })),
    }
}

/// The same for a job that is not exported. `None` if the path will do as it is, since no body has a glob.
pub fn entry_beneath_globs(path: &Path, free_names: &FreeNames) -> Option<TokenStream> {
    let (globs, entry) = (&free_names.globs, new_entry(path, path.to_token_stream(), free_names));
    (!globs.is_empty()).then(|| quote!(({ #(#[allow(unused_imports)] use #globs::*;)* #entry })))
}

/// The last module of the [`route`].
pub fn carrier(answer: &Answer, constants: &[&Path], free_names: &FreeNames) -> TokenStream {
    let unit = &answer.unit;
    // Every exported macro is at its crate's root.
    let key = unit.modules[0].key();
    let name = format_ident!("__wavesmith_{key:x}");
    let (export, visibility) = match items::visibility(unit.subject()) {
        Visibility::Public(_) => {
            (quote!(#[doc(hidden)] #[macro_export] #[allow(non_local_definitions)]), quote!(pub))
        }
        _ => (quote!(), quote!(pub(crate))),
    };
    let table = (!constants.is_empty()).then(|| {
        let entries = constants.iter().map(|path| new_entry(path, from_within(path, DEPTH), free_names));
        let globs = free_names.globs.iter().map(|path| from_within(path, DEPTH));
        quote! {
            pub enum __Local {}
            impl ::wavesmith::__private::Table<__Local> for ::wavesmith::__private::Key<#key> {
                const ENTRIES: &'static [::wavesmith::__private::Entry] = {
                    use super::super::super::*;
                    #(use #globs::*;)*
                    &[#(#entries),*]
                };
            }
        }
    });
    let ([.., inner], forward) =
        (route(&super::ask::unplaced_for_editor(&unit.name())), forwarding_rule(&unit.name()));
    quote! {
        pub mod #inner {
            #export
            macro_rules! #name {
                ({ $($next:tt)* } $($rest:tt)*) => { $($next)*! { $($rest)* #answer } };
                #forward
            }
            #visibility use #name as carrier;
            #table
        }
    }
}
