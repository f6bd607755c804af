//! Finds which items some code needs, and an order to declare them in. Only names are looked at, so it may find more.

use crate::scope::name_of;
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use std::collections::HashMap;
use syn::{Attribute, Block, Ident, Item, Stmt, Visibility};

/// The name of an item that kernels can use.
pub fn name(item: &Item) -> Option<&Ident> {
    match item {
        Item::Const(item) => Some(&item.ident),
        Item::Fn(item) => Some(&item.sig.ident),
        Item::Struct(item) => Some(&item.ident),
        Item::Type(item) => Some(&item.ident),
        _ => None,
    }
}

pub fn attributes(item: &Item) -> &[Attribute] {
    match item {
        Item::Const(item) => &item.attrs,
        Item::Fn(item) => &item.attrs,
        Item::Struct(item) => &item.attrs,
        Item::Type(item) => &item.attrs,
        Item::Use(item) => &item.attrs,
        _ => &[],
    }
}

pub fn visibility(item: &Item) -> &Visibility {
    match item {
        Item::Const(item) => &item.vis,
        Item::Fn(item) => &item.vis,
        Item::Struct(item) => &item.vis,
        Item::Type(item) => &item.vis,
        _ => &Visibility::Inherited,
    }
}

/// The item as its documentation shows it: without attributes, or a function's body.
pub fn heading(item: &Item) -> String {
    let tokens = match item {
        Item::Fn(function) => function.sig.to_token_stream(),
        _ => {
            let attributes = attributes(item);
            item.to_token_stream().into_iter().skip(quote!(#(#attributes)*).into_iter().count()).collect()
        }
    };
    let (mut text, mut end) = (String::new(), None);
    for token in tokens {
        let span = token.span();
        let is_joined = end.replace(span.end()).is_none_or(|end| end == span.start());
        text += if is_joined { "" } else { " " };
        text += &span.source_text().unwrap_or_else(|| token.to_string());
    }
    text
}

pub fn in_block(block: &Block) -> impl Iterator<Item = &Item> + Clone {
    block
        .stmts
        .iter()
        .filter_map(|statement| if let Stmt::Item(item) = statement { Some(item) } else { None })
}

/// Those of the items that the tokens mention, directly or through others. Each comes after those that it mentions.
pub fn needed<'a>(items: impl IntoIterator<Item = &'a Item>, tokens: TokenStream) -> Vec<&'a Item> {
    let mut unvisited: HashMap<String, Vec<&Item>> = HashMap::new();
    for item in items {
        name(item).into_iter().for_each(|name| unvisited.entry(name_of(name)).or_default().push(item));
    }
    let (mut order, mut pending) = (Vec::new(), vec![(tokens.into_iter(), None)]);
    while let Some((tokens, item)) = pending.last_mut() {
        match tokens.next() {
            Some(TokenTree::Group(group)) => pending.push((group.stream().into_iter(), None)),
            Some(TokenTree::Ident(word)) => {
                let found = unvisited.remove(&name_of(&word)).into_iter().flatten();
                pending.extend(found.map(|item| (item.to_token_stream().into_iter(), Some(item))));
            }
            Some(_) => {}
            None => {
                order.extend(*item);
                pending.pop();
            }
        }
    }
    order
}
