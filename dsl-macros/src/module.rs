//! `#[kernels]`: a module whose kernels share its functions, constants, types and structs.

use crate::{hoist, items, nesting};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Attribute, Error, Item, ItemMod, Meta, Result, Visibility};

fn is_kernel(attribute: &Attribute) -> bool {
    attribute.path().segments.last().is_some_and(|name| name.ident == "kernel")
}

fn is_public_data(item: &Item) -> bool {
    let (Item::Const(syn::ItemConst { vis, .. })
    | Item::Type(syn::ItemType { vis, .. })
    | Item::Struct(syn::ItemStruct { vis, .. })) = item
    else {
        return false;
    };
    !matches!(vis, Visibility::Inherited)
}

pub fn translate(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    nesting::check(item.clone())?;
    if !options.is_empty() {
        return Err(Error::new_spanned(
            options,
            "`#[kernels]` takes no options; each `#[kernel]` has its own",
        ));
    }
    let Item::Mod(mut module @ ItemMod { content: Some(_), .. }) = syn::parse2(item)? else {
        return Err(Error::new(
            Span::call_site(),
            "`#[kernels]` goes on a module that is written out in braces",
        ));
    };
    let content = &mut module.content.as_mut().expect("it has been matched").1;
    let (mut kernels, mut shared) = (Vec::new(), Vec::new());
    for mut item in std::mem::take(content) {
        if let Item::Fn(function) = &mut item {
            hoist::hoist(&mut function.block);
        }
        match item {
            Item::Fn(mut function) if let Some(index) = function.attrs.iter().position(is_kernel) => {
                kernels.push((function.attrs.remove(index), function));
            }
            _ if items::name(&item).is_some() => shared.push(item),
            Item::Use(_) => content.push(Item::Verbatim(quote!(#[allow(unused_imports)] #item))),
            _ => content.push(item),
        }
    }
    // What is public is the host's too, and so must be Rust.
    let public = shared.iter().filter(|item| is_public_data(item)).filter_map(items::name);
    let hosted =
        items::needed(shared.iter().filter(|item| !matches!(item, Item::Fn(_))), quote!(#(#public)*));
    content.extend(hosted.iter().map(|item| Item::Verbatim(quote!(#[allow(dead_code)] #item))));
    for (attribute, mut function) in kernels {
        let options = match attribute.meta {
            Meta::Path(_) => TokenStream::new(),
            meta => meta.require_list()?.tokens.clone(),
        };
        let conditions: Vec<_> =
            function.attrs.extract_if(.., |attribute| attribute.path().is_ident("cfg")).collect();
        let needed = items::needed(&shared, quote!(#options #function));
        let expansion: syn::File = syn::parse2(crate::translate_function(options, &function, &needed))?;
        content.extend(expansion.items.iter().map(|item| Item::Verbatim(quote!(#(#conditions)* #item))));
    }
    Ok(module.into_token_stream())
}
