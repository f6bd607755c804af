//! Turns a generic item into one without generics whose expressions have the same types, so that it can be lowered.
//!
//! Each type parameter becomes a struct of its name, which implements its bounds and nothing else. A `const` parameter
//! becomes a constant, and a parameter that is called becomes a closure.

use super::bounds::{bounds_of, traits};
use crate::items;
use crate::syntax::name_of;
use crate::typed::Ty;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{
    Block, FnArg, GenericArgument, Generics, Ident, ImplItem, Item, PathArguments, Signature, TraitBound,
    TraitItem, Type, parse_quote,
};
use wavesmith_runtime::ir::Scalar;

#[derive(Default)]
pub struct Specimens {
    /// What the instance needs beside it.
    pub items: Vec<Item>,
    /// The names of the structs and the constants among them.
    pub names: Vec<String>,
    /// The numbers and the scalar types that stand for parameters, with the names of those.
    pub stand_ins: Vec<(Ty, String)>,
    /// The scalars that are left for type parameters without bounds, which tiles and matrices may hold.
    scalars: Vec<Scalar>,
    /// The text of each `impl`, since two members may have the same bound.
    implemented: Vec<String>,
}

const OPERATORS: &str = "Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr";

pub fn instantiate(item: &mut Item) -> Specimens {
    let mut specimens = Specimens::default();
    // An editor wants types even where rustc would refuse the function.
    if crate::expand::editor::is_active() {
        let words = items::words(quote!(#item));
        specimens
            .scalars
            .extend([Scalar::F16, Scalar::Bf16].into_iter().filter(|it| !words.contains(&it.name().into())));
    }
    match item {
        // A default is checked for a type that has the trait and no more.
        Item::Trait(declared) if declared.generics.params.is_empty() => {
            let (name, own) = (&declared.ident, format_ident!("__Self"));
            specimens.ty(&own, &Vec::from_iter(traits(&declared.supertraits)));
            let defaults = declared.items.iter().filter_map(|member| match member {
                TraitItem::Fn(syn::TraitItemFn { sig, default: Some(body), .. }) => Some(quote!(#sig #body)),
                _ => None,
            });
            let Ok(mut block) = syn::parse2::<syn::ItemImpl>(quote!(impl #name for #own { #(#defaults)* }))
            else {
                return specimens;
            };
            specimens.members(&mut block);
            specimens.items.push(std::mem::replace(item, Item::Impl(block)));
        }
        Item::Fn(function) => specimens.function(&mut function.sig, &mut function.block),
        Item::Impl(block) => specimens.members(block),
        _ => {}
    }
    if !specimens.names.is_empty() {
        specimens.items.push(parse_quote!(
            fn __specimen<T>() -> T {
                loop {}
            }
        ));
    }
    specimens
}

/// Gives each member of a trait a default, so that a specimen's `impl` needs none.
pub fn complete(item: &mut Item) {
    let Item::Trait(declared) = item else { return };
    for member in &mut declared.items {
        match member {
            TraitItem::Fn(member) => _ = member.default.get_or_insert_with(|| parse_quote!({ loop {} })),
            TraitItem::Const(member) => {
                member.default.get_or_insert_with(|| (Default::default(), parse_quote!(Default::default())));
            }
            _ => {}
        }
    }
}

fn called(bound: &TraitBound) -> Option<&syn::ParenthesizedGenericArguments> {
    if let PathArguments::Parenthesized(signature) = &bound.path.segments.last()?.arguments {
        Some(signature)
    } else {
        None
    }
}

impl Specimens {
    fn members(&mut self, block: &mut syn::ItemImpl) {
        self.parameters(&std::mem::take(&mut block.generics));
        for member in &mut block.items {
            if let ImplItem::Fn(member) = member {
                self.function(&mut member.sig, &mut member.block);
            }
        }
    }

    fn is_new(&mut self, name: &Ident) -> bool {
        let is_new = !self.names.contains(&name_of(name));
        self.names.extend(is_new.then(|| name_of(name)));
        is_new
    }

    fn parameters(&mut self, generics: &Generics) {
        for parameter in generics.type_params() {
            self.ty(&parameter.ident, &bounds_of(generics, &name_of(&parameter.ident)));
        }
        for syn::ConstParam { ident, ty, .. } in generics.const_params() {
            // No two are equal, and a literal length is unlikely to equal any.
            let number = proc_macro2::Literal::usize_unsuffixed(37 + 2 * self.names.len());
            let value = if matches!(ty, Type::Path(ty) if ty.path.is_ident("bool")) {
                quote!(true)
            } else {
                quote!(#number)
            };
            if self.is_new(ident) {
                self.stand_ins.push((Ty::Number(number.to_string()), name_of(ident)));
                self.items.push(parse_quote!(const #ident: #ty = #value;));
            }
        }
    }

    fn ty(&mut self, name: &Ident, bounds: &[&TraitBound]) {
        if bounds.is_empty()
            && !self.names.contains(&name_of(name))
            && let Some(scalar) = self.scalars.pop()
        {
            let ty = format_ident!("{}", scalar.name());
            self.names.push(name_of(name));
            self.stand_ins.push((Ty::Scalar(scalar), name_of(name)));
            self.items.push(parse_quote!(type #name = #ty;));
        } else if self.is_new(name) {
            self.items.push(parse_quote!(#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)] struct #name(u8);));
        }
        for bound in bounds {
            let Some(block) = implementation(name, bound) else { continue };
            if !self.implemented.contains(&block.to_string()) {
                self.implemented.push(block.to_string());
                self.items.extend(syn::parse2(block).ok());
            }
        }
    }

    fn function(&mut self, signature: &mut Signature, body: &mut Block) {
        let generics = std::mem::take(&mut signature.generics);
        self.parameters(&generics);
        for input in &mut signature.inputs {
            let FnArg::Typed(input) = input else { continue };
            let ty = if let Type::Reference(reference) = &mut *input.ty {
                &mut *reference.elem
            } else {
                &mut *input.ty
            };
            let bounds = match &*ty {
                Type::ImplTrait(anonymous) => Vec::from_iter(traits(&anonymous.bounds).cloned()),
                Type::Path(named) => Vec::from_iter(
                    bounds_of(&generics, &crate::free_names::key(&named.path)).into_iter().cloned(),
                ),
                _ => continue,
            };
            if let Type::ImplTrait(_) = ty {
                let name = format_ident!("__Anonymous{}", self.names.len());
                self.ty(&name, &Vec::from_iter(&bounds));
                *ty = parse_quote!(#name);
            }
            if let Some(called) = bounds.iter().find_map(called) {
                let (inputs, name) = (called.inputs.iter().map(|input| &input.ty), &input.pat);
                let output =
                    if let syn::ReturnType::Type(_, ty) = &called.output { quote!(#ty) } else { quote!(()) };
                body.stmts.insert(0, parse_quote!(let #name = |#(_: #inputs),*| __specimen::<#output>();));
                *input = parse_quote!(_: u8);
            }
        }
    }
}

/// A trait of the user's needs no members, once it is [`complete`].
fn implementation(name: &Ident, bound: &TraitBound) -> Option<TokenStream> {
    let (mut path, mut arguments, mut members) = (bound.path.clone(), Vec::new(), TokenStream::new());
    let last = path.segments.last_mut().filter(|_| bound.maybe.is_none() && called(bound).is_none())?;
    if let PathArguments::AngleBracketed(list) = std::mem::take(&mut last.arguments) {
        for argument in list.args {
            match argument {
                GenericArgument::AssocType(syn::AssocType { ident, ty, .. }) => {
                    members.extend(quote!(type #ident = #ty;))
                }
                argument => arguments.push(argument),
            }
        }
    }
    let (word, other) =
        (name_of(&last.ident), arguments.first().map_or(quote!(Self), |other| quote!(#other)));
    let is_operator = |word: &str| OPERATORS.split(' ').any(|operator| operator == word);
    let method = |word: &str, suffix| format_ident!("{}{suffix}", word.to_lowercase());
    members.extend(match &*word {
        "Clone" | "Copy" | "Default" | "PartialEq" | "Eq" | "PartialOrd" | "Ord" | "Sized" | "Send"
        | "Sync" => return None,
        "Into" => return Some(quote!(impl From<#name> for #other { fn from(_: #name) -> Self { loop {} } })),
        "From" => quote!(fn from(_: #other) -> Self { loop {} }),
        "Iterator" => quote!(
            fn next(&mut self) -> Option<Self::Item> {
                loop {}
            }
        ),
        "Neg" | "Not" => {
            let method = method(&word, "");
            quote!(fn #method(self) -> Self::Output { loop {} })
        }
        _ if is_operator(&word) => {
            let method = method(&word, "");
            quote!(fn #method(self, _: #other) -> Self::Output { loop {} })
        }
        _ if let Some(operator) = word.strip_suffix("Assign").filter(|word| is_operator(word)) => {
            let method = method(operator, "_assign");
            quote!(fn #method(&mut self, _: #other) {})
        }
        _ => quote!(),
    });
    let is_anonymous = items::words(quote!(#(#arguments)* #members)).iter().any(|word| word == "impl");
    let arguments = (!arguments.is_empty()).then(|| quote!(<#(#arguments),*>));
    (!is_anonymous).then(|| quote!(impl #path #arguments for #name { #members }))
}
