//! Finds which items some code needs, and an order to declare them in. Only names are looked at, so it may find more.

use crate::scope::name_of;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::HashMap;
use syn::{Ident, Item};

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
