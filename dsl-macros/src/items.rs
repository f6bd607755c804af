//! Finds which items some code needs, and an order to declare them in. Only names are looked at, so it may find more.

use crate::macro_calls::captures;
use crate::syntax::name_of;
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use std::collections::HashMap;
use syn::{
    Attribute, Block, Generics, Ident, ImplItem, Item, ItemImpl, Signature, Stmt, TraitItem, Visibility,
};

/// The name of an item that kernels can use. An `impl` has none.
pub fn name(item: &Item) -> Option<&Ident> {
    match item {
        Item::Const(item) => Some(&item.ident),
        Item::Enum(item) => Some(&item.ident),
        Item::Fn(item) => Some(&item.sig.ident),
        Item::Struct(item) => Some(&item.ident),
        Item::Trait(item) => Some(&item.ident),
        Item::Type(item) => Some(&item.ident),
        _ => None,
    }
}

/// Whether kernels have items of its kind.
pub fn is_in_language(item: &Item) -> bool {
    name(item).is_some() || matches!(item, Item::Impl(_) | Item::Use(_))
}

/// Whether its name is in Rust's namespace of types.
pub fn is_type(item: &Item) -> bool {
    matches!(item, Item::Enum(_) | Item::Struct(_) | Item::Trait(_) | Item::Type(_))
}

pub fn attributes(item: &Item) -> &[Attribute] {
    match item {
        Item::Const(item) => &item.attrs,
        Item::Enum(item) => &item.attrs,
        Item::Fn(item) => &item.attrs,
        Item::Impl(item) => &item.attrs,
        Item::Struct(item) => &item.attrs,
        Item::Trait(item) => &item.attrs,
        Item::Type(item) => &item.attrs,
        Item::Use(item) => &item.attrs,
        _ => &[],
    }
}

pub fn attributes_mut(item: &mut Item) -> Option<&mut Vec<Attribute>> {
    match item {
        Item::Const(item) => Some(&mut item.attrs),
        Item::Enum(item) => Some(&mut item.attrs),
        Item::Fn(item) => Some(&mut item.attrs),
        Item::Impl(item) => Some(&mut item.attrs),
        Item::Struct(item) => Some(&mut item.attrs),
        Item::Trait(item) => Some(&mut item.attrs),
        Item::Type(item) => Some(&mut item.attrs),
        _ => None,
    }
}

pub fn visibility(item: &Item) -> &Visibility {
    match item {
        Item::Const(item) => &item.vis,
        Item::Enum(item) => &item.vis,
        Item::Fn(item) => &item.vis,
        Item::Struct(item) => &item.vis,
        Item::Trait(item) => &item.vis,
        Item::Type(item) => &item.vis,
        _ => &Visibility::Inherited,
    }
}

pub fn is_private(item: &Item) -> bool {
    matches!(visibility(item), Visibility::Inherited)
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

/// A function with a body. Its attributes follow those of any `impl` or trait around it.
pub type Function<'a> = (Vec<Attribute>, &'a Signature, &'a Block);

/// The item if it is a function, or those among its members.
pub fn functions(item: &Item) -> Vec<Function<'_>> {
    let within = |own: &[Attribute]| [attributes(item), own].concat();
    match item {
        Item::Fn(function) => vec![(function.attrs.clone(), &function.sig, &function.block)],
        Item::Impl(block) => Vec::from_iter(block.items.iter().filter_map(|member| match member {
            ImplItem::Fn(member) => Some((within(&member.attrs), &member.sig, &member.block)),
            _ => None,
        })),
        Item::Trait(block) => Vec::from_iter(block.items.iter().filter_map(|member| match member {
            TraitItem::Fn(member) => Some((within(&member.attrs), &member.sig, member.default.as_ref()?)),
            _ => None,
        })),
        _ => Vec::new(),
    }
}

/// Those of an `impl` or a trait, which its members see.
pub fn outer_generics(item: &Item) -> Option<&Generics> {
    match item {
        Item::Impl(block) => Some(&block.generics),
        Item::Trait(block) => Some(&block.generics),
        _ => None,
    }
}

/// Whether any of its functions has a type that is left open.
pub fn is_generic(item: &Item) -> bool {
    let signatures = functions(item).into_iter().map(|(_, signature, _)| &signature.generics);
    matches!(item, Item::Trait(_))
        || signatures.chain(outer_generics(item)).any(|generics| !generics.params.is_empty())
}

/// Every word of the tokens in order, with those that a format string would capture.
pub fn words(tokens: TokenStream) -> Vec<String> {
    let (mut words, mut pending) = (Vec::new(), vec![(tokens.into_iter(), false)]);
    let mut follows_bang = false;
    while let Some((tokens, is_in_macro)) = pending.last_mut() {
        let (token, is_in_macro) = (tokens.next(), *is_in_macro);
        match &token {
            Some(TokenTree::Group(group)) => pending.push((group.stream().into_iter(), follows_bang)),
            Some(TokenTree::Ident(word)) => words.push(name_of(word)),
            Some(TokenTree::Literal(text)) if is_in_macro => words.extend(captures(&text.to_string())),
            Some(_) => {}
            None => _ = pending.pop(),
        }
        follows_bang = matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == '!');
    }
    words
}

/// The trait and the type of an `impl`.
pub fn header(block: &ItemImpl) -> TokenStream {
    let (implemented, ty) = (block.trait_.as_ref().map(|(path, _)| path), &block.self_ty);
    quote!(#implemented #ty)
}

/// Which items each word brings with it.
///
/// A word brings the item of that name, and the `impl` blocks whose headers have it. A trait also comes with the name of
/// any of its members, since a call of a method does not name it.
pub struct Index {
    brought: HashMap<String, Vec<usize>>,
    /// The words of each item that bring something.
    mentions: Vec<Vec<String>>,
    /// The `impl` blocks and the globs of enums that name none of the items, and so may matter to any code.
    unattached: Vec<usize>,
    is_named: Vec<bool>,
}

impl Index {
    pub fn new(items: &[&Item]) -> Self {
        let named: HashMap<_, _> =
            items.iter().filter_map(|&item| Some((name_of(name(item)?), item))).collect();
        let (mut brought, mut unattached) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (index, &item) in items.iter().enumerate() {
            let mut keys = Vec::from_iter(name(item).map(name_of));
            match item {
                Item::Impl(block) => keys = types_among(header(block), &named),
                Item::Trait(item) => keys.extend(item.items.iter().filter_map(member_name).map(name_of)),
                Item::Use(glob) => {
                    for name in types_among(glob.tree.to_token_stream(), &named) {
                        let Item::Enum(item) = named[&name] else { continue };
                        keys.extend(item.variants.iter().map(|variant| name_of(&variant.ident)));
                    }
                }
                _ => {}
            }
            if keys.is_empty() && is_in_language(item) {
                unattached.push(index);
            }
            keys.into_iter().for_each(|key| brought.entry(key).or_default().push(index));
        }
        let mentions = items.iter().map(|item| {
            words(item.to_token_stream()).into_iter().filter(|word| brought.contains_key(word)).collect()
        });
        let is_named = items.iter().map(|item| name(item).is_some()).collect();
        Index { mentions: mentions.collect(), brought, unattached, is_named }
    }

    /// What the words need, directly or not. Each item comes after those that it mentions, unless they mention it too.
    pub fn needed(&self, words: &[String]) -> Vec<usize> {
        self.reach(self.brought_by(words).chain(self.unattached.iter().copied()).collect(), |_| true)
    }

    /// The same for some of the items, which are among the result.
    pub fn needed_by_all(&self, items: impl Iterator<Item = usize>) -> Vec<usize> {
        self.reach(items.chain(self.unattached.iter().copied()).collect(), |_| true)
    }

    /// The same for one of the items, which comes last.
    pub fn needed_by(&self, item: usize) -> Vec<usize> {
        let mut order = self.needed_by_all([item].into_iter());
        order.retain(|&other| other != item);
        order.push(item);
        order
    }

    /// As [`Self::needed_by`], without any `impl` or `use`.
    pub fn named_by(&self, item: usize) -> Vec<usize> {
        self.reach(vec![item], |other| self.is_named[other])
    }

    /// What the words need, through those items alone that pass the test.
    pub fn named_in(&self, words: &[String], passes: impl Fn(usize) -> bool) -> Vec<usize> {
        self.reach(self.brought_by(words).collect(), passes)
    }

    fn brought_by<'a>(&'a self, words: &'a [String]) -> impl Iterator<Item = usize> + 'a {
        words.iter().filter_map(|word| self.brought.get(word)).flatten().copied()
    }

    fn reach(&self, roots: Vec<usize>, passes: impl Fn(usize) -> bool) -> Vec<usize> {
        let (mut order, mut is_seen) = (Vec::new(), vec![false; self.mentions.len()]);
        let mut pending = vec![(roots.into_iter(), None)];
        while let Some((next, item)) = pending.last_mut() {
            match next.next() {
                Some(found) if is_seen[found] || !passes(found) => {}
                Some(found) => {
                    is_seen[found] = true;
                    pending.push((
                        Vec::from_iter(self.brought_by(&self.mentions[found])).into_iter(),
                        Some(found),
                    ));
                }
                None => {
                    order.extend(*item);
                    pending.pop();
                }
            }
        }
        order
    }
}

pub fn member_name(member: &TraitItem) -> Option<&Ident> {
    match member {
        TraitItem::Const(member) => Some(&member.ident),
        TraitItem::Fn(member) => Some(&member.sig.ident),
        _ => None,
    }
}

/// The structs, enums and traits that the tokens name, through any aliases.
fn types_among(tokens: TokenStream, named: &HashMap<String, &Item>) -> Vec<String> {
    let (mut pending, mut seen, mut found) = (words(tokens), Vec::new(), Vec::new());
    while let Some(word) = pending.pop() {
        match named.get(&word) {
            _ if seen.contains(&word) => continue,
            Some(Item::Type(alias)) => pending.extend(words(alias.ty.to_token_stream())),
            Some(item) if is_type(item) => found.push(word.clone()),
            _ => {}
        }
        seen.push(word);
    }
    found
}
