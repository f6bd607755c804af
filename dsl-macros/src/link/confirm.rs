//! Has rustc confirm that each name which a job does not declare means to rustc what it means to the macro.
//!
//! The two can differ. The macro knows the language's own names by their text, and it finds another module's item through
//! a carrier, which is a macro and so is not hidden by a constant, a function or a type of the same name.

use super::Unit;
use super::ask::{self, Decoy, past_locals};
use super::unit::Answer;
use crate::builtins::{self, Builtin};
use crate::expand::host_type;
use crate::free_names::{FreeNames, is_capitalised, is_foreign, is_standard, key};
use crate::syntax::name_of;
use crate::{groups, items};
use proc_macro2::{Ident, Literal, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{GenericParam, Generics, Item, Path, Visibility};
use wavesmith_runtime::ir::{RecordKind, Type};
use wavesmith_runtime::typeck::Known;

fn quietly(checks: TokenStream) -> TokenStream {
    if crate::expand::editor::is_active() {
        return TokenStream::new();
    }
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

/// The same for a function, whose bounds may be the standard library's. Gives its parameters, but for lifetimes.
pub fn portable(signature: &syn::Signature) -> Option<Generics> {
    let mut generics = signature.generics.clone();
    generics.params =
        generics.params.into_iter().filter(|it| !matches!(it, GenericParam::Lifetime(_))).collect();
    let names = Vec::from_iter(generics.type_params().map(|parameter| name_of(&parameter.ident)));
    let is_everywhere = |word: &String| {
        let name = Ident::new(word, Span::call_site());
        names.contains(word)
            || word == "Output"
            || builtins::is_primitive(&name)
            || builtins::named(&name) == Some(Builtin::Prelude)
    };
    let is_portable_bound = |bound: &syn::TypeParamBound| {
        let syn::TypeParamBound::Trait(syn::TraitBound { path, .. }) = bound else { return false };
        let last = &path.segments[path.segments.len() - 1];
        let words = if is_standard(path) { last.arguments.to_token_stream() } else { path.to_token_stream() };
        items::words(words).iter().all(is_everywhere)
    };
    let mut unbounded = generics.clone();
    unbounded.type_params_mut().for_each(|parameter| parameter.bounds.clear());
    let has_defaults = generics.type_params().any(|it| it.default.is_some())
        || generics.const_params().any(|it| it.default.is_some());
    let has_anonymous = items::words(signature.inputs.to_token_stream()).iter().any(|word| word == "impl");
    let is_portable =
        is_portable(&unbounded) && generics.type_params().flat_map(|it| &it.bounds).all(is_portable_bound);
    (is_portable && !has_defaults && !has_anonymous && signature.generics.lifetimes().next().is_none())
        .then_some(generics)
}

/// The check for a function that may be hosted, which has one lifetime parameter either way.
fn branded(signature: &syn::Signature) -> Option<TokenStream> {
    let generics = portable(signature)?;
    let arguments = generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(parameter) => Some(&parameter.ident),
        GenericParam::Const(parameter) => Some(&parameter.ident),
        GenericParam::Lifetime(_) => None,
    });
    Some(
        quote!({ #[allow(late_bound_lifetime_arguments)] fn __check #generics() { let _ = __item::<'static, #(#arguments),*>; } }),
    )
}

/// Each of these paths, which a job took for a name of the standard library's or the language's, must mean that or nothing.
pub fn library(paths: &[Path]) -> TokenStream {
    let mut checks = TokenStream::new();
    for path in paths.iter().filter(|path| !is_foreign(path)) {
        let name = &path.segments[path.segments.len() - 1].ident;
        let home = match builtins::named(name) {
            None if builtins::LIBRARY.iter().any(|known| name == known) => {
                quote!(::wavesmith::__private::library)
            }
            None if !is_capitalised(name) => quote!(::wavesmith::lang),
            _ => continue,
        };
        checks.extend(match path.get_ident().map(past_locals) {
            Some(name) => quote!({ use #home::*; use #name as _; }),
            None => same_item(path, home),
        });
    }
    if checks.is_empty() { checks } else { quietly(checks) }
}

/// What to write beside an exported item, and the check for its carrier. Both are empty if it cannot be named without
/// meeting bounds, whose traits may be out of reach.
pub fn identity(item: &Item, key: u64, is_hosted: bool) -> (TokenStream, TokenStream) {
    let (name, none) = (items::name(item), Generics::default());
    let generics = match item {
        Item::Fn(function) if is_hosted => return (quote!(), branded(&function.sig).unwrap_or_default()),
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
        (Type::Scalar(scalar) | Type::Size(scalar), &Known::Number(bits)) => {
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
        // Only an enum without fields can be cast, and the variants of any other cannot be named here.
        (Type::Record(record), Known::Parts(parts)) if let RecordKind::Enum(_) = record.kind => {
            if let (Some(Item::Enum(item)), Type::Scalar(tag), &Known::Number(bits)) =
                (declaration(unit, &record.name), &record.fields[0].1, &parts[0])
                && item.variants.iter().all(|variant| matches!(variant.fields, syn::Fields::Unit))
                && crate::host::derives(&Item::Enum(item.clone()), "Copy")
            {
                let number = tag.integer(bits);
                tests.push(quote!(#place as ::core::primitive::i128 == #number));
            }
        }
        (Type::Record(record), Known::Parts(parts)) => {
            for (index, ((name, ty), part)) in record.fields.iter().zip(parts.iter()).enumerate() {
                let member = match record.kind {
                    RecordKind::Tuple => Some(syn::Member::from(index)),
                    RecordKind::Struct(_) => public_field(unit, &record.name, name),
                    _ => None,
                };
                member.into_iter().for_each(|member| compare(quote!(#place.#member), ty, part, unit, tests));
            }
        }
        _ => {}
    }
}

/// The name may have generic arguments.
fn declaration<'a>(unit: &'a Unit, name: &str) -> Option<&'a Item> {
    let is_named = |item: &&Item| {
        items::is_type(item) && items::name(item).map(name_of).as_deref() == name.split('<').next()
    };
    unit.modules[0].items.iter().find(is_named)
}

fn public_field(unit: &Unit, structure: &str, name: &str) -> Option<syn::Member> {
    let Item::Struct(structure) = declaration(unit, structure)? else { return None };
    let public = structure
        .fields
        .members()
        .zip(&structure.fields)
        .filter(|(_, field)| matches!(field.vis, Visibility::Public(_)));
    public.map(|(member, _)| member).find(|member| crate::syntax::member_name(member) == name)
}
