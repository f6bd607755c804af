//! Writes the chain of calls that asks rustc what some names are.
//!
//! No name may fail to resolve merely for having no carrier. So each is imported under an [`alias`], over a macro of that
//! alias that answers "absent". An import succeeds if it finds anything, so a bare name is given a decoy to find, in
//! the namespace that it is not wanted in: a type for the name of a value, and a function for that of a type. A path that
//! leads nowhere is left to rustc.

use super::Job;
use crate::free_names::FreeNames;
use crate::syntax::name_of;
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Ident, Path};

fn alias(question: usize) -> Ident {
    format_ident!("__link{question}")
}

/// Each question's alias, at the place where it is asked.
pub fn aliases(free_names: &FreeNames) -> impl Iterator<Item = Ident> {
    free_names.questions.iter().enumerate().map(|(index, path)| {
        let mut alias = alias(index);
        alias.set_span(path.segments[path.segments.len() - 1].ident.span());
        unplaced_for_editor(&alias)
    })
}

fn defaults(count: usize) -> TokenStream {
    let aliases = (0..count).map(alias);
    quote!(pub(crate) use ::wavesmith::__private::{#(absent as #aliases),*};)
}

/// The name, out of reach of the host's local variables: a `use` that could mean one of those is an error.
pub fn past_locals(name: &Ident) -> Ident {
    let mut name = name.clone();
    name.set_span(name.span().resolved_at(Span::mixed_site()));
    name
}

/// The same name, at no place that an editor would take for the user's.
fn unplaced(name: &Ident) -> Ident {
    let mut name = name.clone();
    name.set_span(Span::call_site());
    name
}

/// An editor would take whatever the name leads to here for one of its meanings.
pub fn unplaced_for_editor(name: &Ident) -> Ident {
    let mut name = name.clone();
    if crate::expand::editor::is_active() {
        name.set_span(name.span().located_at(Span::call_site()));
    }
    name
}

/// Which namespace a question's decoy hides.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Decoy {
    Type,
    Value,
}

/// `None` if the name may be wanted in both.
pub fn decoy(question: &Path, free_names: &FreeNames) -> Option<Decoy> {
    let name = name_of(question.get_ident()?);
    let paths = free_names.questions.iter().chain(&free_names.constants).chain(&free_names.globs);
    let starts_path = paths.filter(|path| path.segments.len() > 1).any(|path| path.segments[0].ident == name)
        || free_names.globs.iter().any(|path| path.is_ident(&name));
    let is_type = free_names.asked_as_types.contains(&name);
    match (is_type || starts_path, free_names.asked_as_values.contains(&name)) {
        (true, true) => None,
        (true, false) => Some(Decoy::Value),
        (false, _) => Some(Decoy::Type),
    }
}

/// A kernel's name is a type's already.
fn decoys(free_names: &FreeNames, kernel: Option<&Ident>) -> TokenStream {
    let decoys = free_names.questions.iter().filter_map(|path| {
        let name = path.get_ident().filter(|&name| Some(name) != kernel).map(unplaced)?;
        Some(if decoy(path, free_names)? == Decoy::Type {
            quote!(enum #name {})
        } else {
            quote!(fn #name() {})
        })
    });
    decoys.collect()
}

/// The aliases are in scope.
fn chain(job: &Job, free_names: &FreeNames) -> TokenStream {
    let mut aliases = aliases(free_names);
    let (first, job) = (aliases.next(), crate::expand::editor::mended(quote!(#job)));
    quote!(#first! { #({ #aliases })* { ::wavesmith::__private::link } #job })
}

/// The answers come inside a block, which sees all that the job does, even within a function.
pub fn in_block(job: &Job, free_names: &FreeNames) -> TokenStream {
    let count = free_names.questions.len();
    let kernel =
        if let super::Task::Kernel { function, .. } = &job.task { Some(&function.sig.ident) } else { None };
    let (defaults, decoys, chain) = (defaults(count), decoys(free_names, kernel), chain(job, free_names));
    let paths = free_names.questions.iter().map(|path| match path.get_ident() {
        Some(name) => past_locals(&unplaced_for_editor(name)).into(),
        None => {
            let mut path = path.clone();
            path.segments.iter_mut().for_each(|segment| segment.ident = unplaced_for_editor(&segment.ident));
            path
        }
    });
    let (aliases, globs) = (aliases(free_names), &free_names.globs);
    // An import waits for every macro in the blocks around it, so the chain has one to itself.
    quote! {
        #[allow(unused_imports, dead_code, nonstandard_style)]
        const _: () = {
            #defaults
            #(use #globs::*;)*
            {
                #decoys
                #(use #paths as #aliases;)*
                { #chain; }
            }
        };
    }
}

/// The path as it is written `depth` modules further in, given a glob of the module that it was written in.
pub fn from_within(path: &Path, depth: usize) -> TokenStream {
    let (supers, first) = (vec![quote!(super); depth], &path.segments[0].ident);
    let rest = path.segments.iter().skip(usize::from(first == "self"));
    if first == "self" || first == "super" { quote!(#(#supers)::* #(::#rest)*) } else { quote!(#path) }
}

/// The aliases, for a module inside that of the job. What a block defines could not be exported.
pub fn in_module(free_names: &FreeNames) -> TokenStream {
    let (defaults, decoys) = (defaults(free_names.questions.len()), decoys(free_names, None));
    let paths = free_names.questions.iter().map(|path| match path.get_ident() {
        Some(name) => quote!(self::#name),
        None => from_within(path, 1),
    });
    let (aliases, globs) = (aliases(free_names), free_names.globs.iter().map(|path| from_within(path, 1)));
    quote! {
        mod __defaults { #defaults }
        use {self::__defaults::*, super::*, #(#globs::*),*};
        #decoys
        #(use #paths as #aliases;)*
    }
}

/// The chain, for a module inside the one with the aliases. A macro that was written over a glob's, as they are, can be
/// reached only through another glob.
pub fn from_module(job: &Job, free_names: &FreeNames) -> TokenStream {
    let chain = chain(job, free_names);
    quote!(use super::*; #chain)
}

/// Counts as a use of whatever the module imports by these names, if anything. Each is a type's or module's, or else not.
///
/// They are reached by a path: rustc refuses a bare name in a `use` if a macro, even `#[test]`, wrote it over a glob's.
pub fn claim(names: &[(&Ident, bool)]) -> TokenStream {
    let decoys = names.iter().map(|&(name, is_type)| match (unplaced(name), is_type) {
        (name, true) => quote!(pub fn #name() {}),
        (name, false) => quote!(pub enum #name {}),
    });
    let names = names.iter().map(|(name, _)| unplaced(name));
    quote! {
        mod __outer { pub(super) use super::*; #(#decoys)* }
        use __outer::{#(#names as _),*};
    }
}

/// Gives the tokens if the name has a carrier.
pub fn if_carried(name: &Ident, tokens: TokenStream) -> TokenStream {
    let (defaults, alias, name) = (defaults(1), alias(0), past_locals(&unplaced(name)));
    quote!({
        #defaults
        {
            struct #name;
            use #name as #alias;
            { #alias! { { ::wavesmith::__private::if_carried } { #tokens } }; }
        }
    })
}

/// Gives the tokens if the path, which must lead somewhere, has no carrier.
pub fn unless_carried(path: &Path, tokens: TokenStream) -> TokenStream {
    let (defaults, alias) = (defaults(1), alias(0));
    quote!({
        #defaults
        {
            use #path as #alias;
            { #alias! { { ::wavesmith::__private::unless_carried } { #tokens } }; }
        }
    })
}
