//! Takes a struct or an enum of a `#[kernels]` module, as the host sees it, and writes what lets `launch` pass it and a
//! `Buffer` hold it.
//!
//! A macro cannot tell whether a field's type can be passed, or whether the item is `Copy`. So each `impl` has bounds that
//! say so. They are written `for<'any> T: Trait`, which rustc checks only where the `impl` is used.

use crate::items;
use crate::syntax::name_of;
use crate::syntax::scalar_named;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use std::collections::HashSet;
use syn::{Attribute, Generics, Ident, Item, ItemEnum, ItemStruct, LitInt, Member, parse_quote};

/// What an item's `#[repr]` attributes say.
#[derive(Default)]
struct Repr {
    /// `C` or `transparent`.
    is_fixed: bool,
    integer: Option<Ident>,
    align: Option<u32>,
    packed: Option<u32>,
}

impl Repr {
    /// rustc reports what is malformed.
    fn of(attributes: &[Attribute]) -> Repr {
        let mut repr = Repr::default();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("repr")) {
            _ = attribute.parse_nested_meta(|meta| {
                let (word, mut bytes) = (meta.path.require_ident()?, 1u32);
                if meta.input.peek(syn::token::Paren) {
                    let inner;
                    syn::parenthesized!(inner in meta.input);
                    bytes = inner.parse::<LitInt>()?.base10_parse::<u32>()?.max(1);
                }
                match word.to_string().as_str() {
                    "C" | "transparent" => repr.is_fixed = true,
                    "align" => repr.align = repr.align.max(Some(bytes)),
                    "packed" => repr.packed = Some(bytes),
                    "Rust" => {}
                    _ => repr.integer = Some(word.clone()),
                }
                Ok(())
            });
        }
        repr
    }
}

/// Nothing for any other item, or for one that no kernel could be passed. `module` has the item's neighbours.
pub fn derive_element(item: &Item, module: &[Item]) -> Option<TokenStream> {
    match item {
        Item::Struct(item) if item.generics.lifetimes().next().is_none() && !is_recursive(item, module) => {
            Some(for_struct(item))
        }
        // An enum with a destructor cannot be cast to its discriminant.
        Item::Enum(item) if !module.iter().any(|other| is_destructor_of(other, &item.ident)) => {
            for_enum(item)
        }
        _ => None,
    }
}

/// Whether its fields lead back to it, through pointers. rustc would follow the bounds of such a struct without end.
fn is_recursive(item: &ItemStruct, module: &[Item]) -> bool {
    let mentions = |item: &ItemStruct| {
        let types = item.fields.iter().map(|field| &field.ty);
        items::words(quote!(#(#types)*))
    };
    let (mut pending, mut seen) = (mentions(item), HashSet::new());
    while let Some(word) = pending.pop() {
        if word == "Self" || word == name_of(&item.ident) {
            return true;
        }
        let named = module.iter().find(|other| items::name(other).is_some_and(|name| name_of(name) == word));
        match named.filter(|_| seen.insert(word)) {
            Some(Item::Struct(other)) => pending.extend(mentions(other)),
            Some(Item::Type(alias)) => pending.extend(items::words(alias.ty.to_token_stream())),
            _ => {}
        }
    }
    false
}

fn is_destructor_of(item: &Item, name: &Ident) -> bool {
    let Item::Impl(block) = item else { return false };
    let words = items::words(items::header(block));
    words.iter().any(|word| word == "Drop") && words.contains(&name_of(name))
}

fn implement(
    name: &Ident,
    generics: &Generics,
    bounds: &[TokenStream],
    of: TokenStream,
    body: TokenStream,
) -> TokenStream {
    let mut generics = generics.clone();
    let predicates = &mut generics.make_where_clause().predicates;
    bounds.iter().for_each(|bound| predicates.push(parse_quote!(for<'__any> #bound)));
    let (parameters, arguments, clause) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        #[allow(deprecated, private_bounds, trivial_numeric_casts, unused, clippy::all, clippy::pedantic, clippy::nursery)]
        impl #parameters #of for #name #arguments #clause { #body }
    }
}

/// The body of an `impl Bytes`, from those of its items. `put` and `take` have `__bytes`.
fn bytes_body([layout, data_type, put, take]: [TokenStream; 4]) -> TokenStream {
    quote! {
        const LAYOUT: (::core::primitive::usize, ::core::primitive::usize) = #layout;
        fn kernel_type() -> ::wavesmith::__private::DataType { #data_type }
        fn put(&self, __bytes: &mut ::std::vec::Vec<::core::primitive::u8>) { #put }
        fn take(__bytes: &[::core::primitive::u8]) -> Self { #take }
    }
}

fn for_struct(ItemStruct { attrs, ident, generics, fields, .. }: &ItemStruct) -> TokenStream {
    let (repr, name) = (Repr::of(attrs), name_of(ident));
    let (bytes, element, copy) =
        (quote!(::wavesmith::__private::Bytes), quote!(::wavesmith::Element), quote!(::core::marker::Copy));
    let (types, members) =
        (Vec::from_iter(fields.iter().map(|field| &field.ty)), Vec::from_iter(fields.members()));
    let names = members.iter().map(|member| match member {
        Member::Named(name) => name_of(name),
        Member::Unnamed(number) => number.index.to_string(),
    });
    let [align, packed] = [repr.align, repr.packed].map(|bytes| match bytes {
        Some(bytes) => quote!(::core::option::Option::Some(#bytes)),
        None => quote!(::core::option::Option::None),
    });
    let layout =
        quote!(::wavesmith::__private::CLayout::new([#(<#types as #bytes>::LAYOUT),*], #align, #packed));
    // A field of a packed struct cannot be borrowed, and so is copied.
    let (borrowed, bound) = match repr.packed {
        Some(_) => (quote!(#(&{ self.#members }),*), quote!(#bytes + #copy)),
        None => (quote!(#(&self.#members),*), bytes.clone()),
    };
    let numbers = 0..members.len();
    let body = bytes_body([
        quote!(#layout.whole),
        quote!(#layout.data_type(::core::option::Option::Some(#name), [#((#names, <#types as #bytes>::kernel_type())),*])),
        quote!(const { #layout }.put([#borrowed], __bytes)),
        quote!(let __layout = const { #layout }; Self { #(#members: __layout.take::<#types>(#numbers, __bytes)),* }),
    ]);
    let each = |bound: &TokenStream| Vec::from_iter(types.iter().map(|ty| quote!((#ty): #bound)));
    let mut output = implement(ident, generics, &each(&bound), bytes, body);
    if repr.is_fixed {
        let bounds = [each(&element), vec![quote!(Self: #copy)]].concat();
        output.extend(implement(ident, generics, &bounds, element, quote!()));
    }
    output
}

fn for_enum(ItemEnum { attrs, ident, generics, variants, .. }: &ItemEnum) -> Option<TokenStream> {
    let (repr, name, first) = (Repr::of(attrs), name_of(ident), &variants.first()?.ident);
    if variants.iter().any(|variant| !matches!(variant.fields, syn::Fields::Unit)) || repr.align.is_some() {
        return None;
    }
    let integer = match repr.integer.as_ref().map(|word| word.to_string().replace("size", "64")) {
        Some(word) => {
            let scalar =
                format_ident!("{}", scalar_named(&word).filter(|it| it.is_integer())?.name().to_uppercase());
            quote!(::core::option::Option::Some(::wavesmith::graph::Scalar::#scalar))
        }
        None => quote!(::core::option::Option::None),
    };
    let names = variants.iter().map(|variant| name_of(&variant.ident));
    let variants = Vec::from_iter(variants.iter().map(|variant| &variant.ident));
    let numbers =
        Vec::from_iter(variants.iter().map(|variant| quote!(Self::#variant as ::core::primitive::i128)));
    let tag = quote!(const { ::wavesmith::__private::Tag::new(#integer, &[#(#numbers),*]) });
    let body = bytes_body([
        quote!(#tag.layout()),
        quote!((#tag).data_type(#name, &[#((#names, #numbers)),*])),
        quote!((#tag).put(match self { #(Self::#variants => #numbers),* }, __bytes)),
        // `download` has refused any other discriminant.
        quote!(match (#tag).take(__bytes) {
            #(__tag if __tag == #numbers => Self::#variants,)*
            _ => Self::#first,
        }),
    ]);
    let mut output = implement(ident, generics, &[], quote!(::wavesmith::__private::Bytes), body);
    if repr.is_fixed || repr.integer.is_some() {
        let is_copy = quote!(Self: ::core::marker::Copy);
        output.extend(implement(ident, generics, &[is_copy], quote!(::wavesmith::Element), quote!()));
    }
    Some(output)
}
