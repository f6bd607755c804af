//! Has rustc confirm that each name which a job does not declare means to rustc what it means to the macro.
//!
//! The two can differ. The macro knows the language's own names by their text, and it finds another module's item through
//! a carrier, which is a macro and so is not hidden by a constant, a function or a type of the same name.

use super::Unit;
use super::ask::{self, Decoy, past_locals};
use super::unit::Answer;
use crate::builtins::Builtin;
use crate::expand::host_type;
use crate::free_names::{FreeNames, is_foreign, is_standard, key};
use crate::syntax::name_of;
use crate::{groups, items};
use proc_macro2::{Ident, Literal, Span, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use syn::{GenericParam, Generics, Item, Path, Visibility};
use wavesmith_runtime::ir::{RecordKind, Type};
use wavesmith_runtime::typeck::Known;

fn quietly(checks: TokenStream) -> TokenStream {
    quote! {
        #[allow(unused, deprecated, nonstandard_style, trivial_numeric_casts, unreachable_pub)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery)]
        const _: () = { #checks };
    }
}

/// Each of the language's own names must mean the language's item, or nothing at all.
///
/// rustc refuses a `use` of a name that a glob brings if any scope further out gives the name another meaning. That
/// compares two items of any kind, and accepts a name that has not been imported.
pub fn builtins(free_names: &FreeNames) -> TokenStream {
    let (mut bare, mut checks) = (Vec::new(), TokenStream::new());
    let mut used = Vec::from_iter(&free_names.builtins);
    used.sort_by_cached_key(|used| key(&used.path));
    used.dedup_by_key(|used| key(&used.path));
    for used in used {
        let (name, path) = (used.name(), &used.path);
        let (span, is_bare) = (name.span(), path.get_ident().is_some());
        let same_type = |own| quote_spanned!(span=> ::wavesmith::__private::same_type::<#path, #own>(););
        checks.extend(match used.builtin {
            // In `std::f32::consts::PI` it is a module.
            Builtin::Primitive if is_standard(path) => continue,
            Builtin::Primitive => same_type(quote!(::core::primitive::#name)),
            Builtin::Float if !is_bare => same_type(quote!(::wavesmith::#name)),
            // Rust has an unstable type of this name, and a `use` of the bare name is an error unless something hides
            // that. So only the module's meaning can be compared, and whether a block imports a carrier.
            Builtin::Float if name == "f16" => {
                let message =
                    "`f16` is the language's own here, but is also imported; write its path, or rename it";
                let refusal = ask::if_carried(name, syn::Error::new(span, message).into_compile_error());
                let check = same_type(quote!(::wavesmith::#name));
                quote!({ use ::wavesmith::#name; { use self::*; #check } } #refusal)
            }
            _ if is_bare => {
                bare.push(past_locals(name));
                continue;
            }
            Builtin::Macro => same_item(path, quote!(::wavesmith::lang)),
            _ if is_foreign(path) => same_item(path, quote!(::wavesmith::lang)),
            _ => ask::unless_carried(path, same_item(path, quote!(::wavesmith::lang))),
        });
    }
    for path in free_names.macros.iter().filter(|path| !is_standard(path)) {
        match path.get_ident() {
            Some(name) => bare.push(name.clone()),
            None => checks.extend(same_item(path, quote!(::std))),
        }
    }
    // A body's glob is not seen to hide the items of its module either.
    let (globs, own) = (&free_names.globs, free_names.beneath_globs.iter().map(past_locals));
    quietly(quote! {
        #(use #globs::*;)*
        #(use #own as _;)*
        #checks
        {
            use ::wavesmith::__private::builtins::*;
            #(use #bare as _;)*
        }
    })
}

/// Compiles only if the path leads to the item that its last name has in `home`.
fn same_item(path: &Path, home: TokenStream) -> TokenStream {
    let name = &path.segments[path.segments.len() - 1].ident;
    let alias = format_ident!("the_languages_own_{}", name);
    quote!({
        mod __own { pub use #home::#name as #alias; }
        use #path as #alias;
        { use __own::*; use #alias as _; }
    })
}

/// Each name that has a carrier must also mean the carrier's item. The aliases are in scope.
pub(super) fn links(free_names: &FreeNames, answers: &[Option<Answer>]) -> TokenStream {
    let asked = ask::aliases(free_names).zip(&free_names.questions).zip(answers);
    let checks = asked.filter_map(|((alias, path), answer)| {
        let Answer { check, unit } = answer.as_ref()?;
        let hiding = if items::is_type(unit.subject()) { Decoy::Type } else { Decoy::Value };
        (ask::decoy(path, free_names) != Some(hiding)).then(|| applied(check.clone(), &alias))
    });
    let checks: TokenStream = checks.collect();
    if checks.is_empty() { checks } else { quietly(checks) }
}

/// The check of a carrier, for the alias and at its place.
fn applied(check: TokenStream, alias: &Ident) -> TokenStream {
    let apply = |token| {
        let mut token = match token {
            TokenTree::Group(group) => groups::refilled(&group, applied(group.stream(), alias)),
            TokenTree::Ident(word) if word == "__item" => alias.clone().into(),
            token => token,
        };
        token.set_span(alias.span());
        token
    };
    check.into_iter().map(apply).collect()
}

/// Whether code anywhere can declare the same parameters.
fn is_portable(generics: &Generics) -> bool {
    let is_plain = |parameter: &GenericParam| match parameter {
        GenericParam::Type(parameter) => parameter.bounds.is_empty(),
        GenericParam::Const(parameter) => {
            matches!(&parameter.ty, syn::Type::Path(ty) if ty.path.get_ident().is_some_and(crate::builtins::is_primitive))
        }
        GenericParam::Lifetime(_) => false,
    };
    generics.where_clause.is_none() && generics.params.iter().all(is_plain)
}

/// What to write beside an exported item, and the check for its carrier. Both are empty if it cannot be named without
/// meeting bounds, whose traits may be out of reach.
pub fn identity(item: &Item, key: u64, is_hosted: bool) -> (TokenStream, TokenStream) {
    let (name, none) = (items::name(item), Generics::default());
    let generics = match item {
        Item::Const(_) | Item::Fn(_) => {
            return (quote!(), quote!(::wavesmith::__private::is_carried(&__item);));
        }
        _ if !is_hosted => &none,
        Item::Enum(item) => &item.generics,
        Item::Struct(item) => &item.generics,
        Item::Trait(syn::ItemTrait { generics, .. }) | Item::Type(syn::ItemType { generics, .. })
            if generics.params.is_empty() =>
        {
            generics
        }
        _ => return Default::default(),
    };
    if !is_portable(generics) {
        return Default::default();
    }
    let (parameters, arguments, _) = generics.split_for_impl();
    let [(declared, own), (used, found)] = [quote!(#name), quote!(__item)].map(|name| match item {
        Item::Trait(_) => (quote!(<__T: #name>), quote!(__T)),
        _ => (quote!(#parameters), quote!(#name #arguments)),
    });
    let beside = quietly(quote! {
        pub enum __Local {}
        #[diagnostic::do_not_recommend]
        impl #declared ::wavesmith::__private::Names<__Local, #own> for ::wavesmith::__private::Key<#key> {}
    });
    let check = quote!(::wavesmith::__private::is_named::<::wavesmith::__private::Key<#key>, _, _, #found>());
    (beside, quote!({ fn __check #used() { #check } }))
}

/// The check for a constant that the host sees. It has no function to stand for it, so its type and its value are compared.
pub fn same_constant(unit: &Unit, ty: &Type, known: &Known) -> TokenStream {
    let mut tests = Vec::new();
    match (unit.subject(), known) {
        (Item::Const(item), &Known::Number(bits)) if crate::syntax::is_size(&item.ty) => {
            let bits = Literal::u64_unsuffixed(bits);
            tests.push(quote!(__item == #bits as ::core::primitive::usize));
        }
        _ => compare(quote!(__item), ty, known, unit, &mut tests),
    }
    let passes = vec![quote!(true); tests.len()];
    quote! {
        ::wavesmith::__private::is_unhidden::<
            ::wavesmith::__private::SameValue<{ ::core::matches!([true, #(#tests),*], [true, #(#passes),*]) }>
        >();
    }
}

/// Adds a test for each number in the host's `place`, but for those in fields that may be private here.
fn compare(place: TokenStream, ty: &Type, known: &Known, unit: &Unit, tests: &mut Vec<TokenStream>) {
    match (ty, known) {
        (Type::Scalar(scalar), &Known::Number(bits)) => {
            let host = host_type(ty);
            tests.push(match scalar.is_float() || scalar.is_code() {
                true => {
                    let bits = Literal::u64_unsuffixed(bits);
                    quote!(#host::to_bits(#place) == #bits)
                }
                false => {
                    let number = scalar.integer(bits);
                    quote!(::core::convert::identity::<#host>(#place) as ::core::primitive::i128 == #number)
                }
            });
        }
        (Type::Array(array), Known::Parts(parts)) => {
            let length = parts.len();
            tests.push(quote!(#place.len() == #length));
            for (index, part) in parts.iter().enumerate() {
                compare(quote!(#place[#index]), &array.0, part, unit, tests);
            }
        }
        (Type::Record(record), Known::Parts(parts)) => {
            for (index, ((name, ty), part)) in record.fields.iter().zip(parts.iter()).enumerate() {
                let member = match record.kind {
                    RecordKind::Tuple => Some(syn::Member::from(index)),
                    RecordKind::Struct(_) => public_field(unit, &record.name, name).map(syn::Member::Named),
                    _ => None,
                };
                member.into_iter().for_each(|member| compare(quote!(#place.#member), ty, part, unit, tests));
            }
        }
        _ => {}
    }
}

fn public_field(unit: &Unit, structure: &str, name: &str) -> Option<Ident> {
    let structure = unit.modules[0].items.iter().find_map(|item| match item {
        Item::Struct(item) if name_of(&item.ident) == structure => Some(item),
        _ => None,
    })?;
    let is_public = |field: &&syn::Field| matches!(field.vis, Visibility::Public(_));
    let mut names = structure.fields.iter().filter(is_public).filter_map(|field| field.ident.clone());
    let mut field = names.find(|own| name_of(own) == name)?;
    field.set_span(Span::call_site());
    Some(field)
}
