//! Decides what the host sees of a `#[kernels]` module, and writes it.
//!
//! An item that needs something which only kernels have is *kernel-only*, and a stand-in takes its name. An `impl` or a
//! trait is divided member by member. Its members may also be *host-only*: rustc alone checks those, and linking passes
//! over them.

use crate::free_names::FreeNames;
use crate::imports::Import;
use crate::items::{self, Index};
use crate::syntax::name_of;
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use std::collections::HashSet;
use syn::visit::Visit;
use syn::{Attribute, Block, Ident, ImplItem, Item, Signature, TraitItem, parse_quote};

/// Where a member can run, if that is not both places. Its mark is an inert attribute on the copy that jobs get.
#[derive(Clone, Copy)]
pub enum Only {
    Host,
    Kernels,
}

impl Only {
    fn word(self) -> &'static str {
        match self {
            Only::Host => "host_only",
            Only::Kernels => "kernel_only",
        }
    }

    fn mark(self, attributes: &mut Vec<Attribute>) {
        let word = Ident::new(self.word(), proc_macro2::Span::call_site());
        attributes.push(parse_quote!(#[allow(#word)]));
    }

    pub fn is_marked(self, attributes: &[Attribute]) -> bool {
        let is_mark =
            |list: &syn::MetaList| list.path.is_ident("allow") && list.tokens.to_string() == self.word();
        attributes.iter().any(|attribute| attribute.meta.require_list().is_ok_and(is_mark))
    }
}

/// A function or a constant of an `impl` or a trait, or a type of an `impl`.
struct Member<'a> {
    name: &'a Ident,
    attributes: &'a [Attribute],
    signature: Option<&'a Signature>,
    /// All but its attributes.
    tokens: TokenStream,
}

fn members(item: &Item) -> Vec<Option<Member<'_>>> {
    let member = |name, attributes, signature, tokens| Some(Member { name, attributes, signature, tokens });
    match item {
        Item::Impl(block) => Vec::from_iter(block.items.iter().map(|item| match item {
            ImplItem::Const(syn::ImplItemConst { attrs, ident, ty, expr, .. }) => {
                member(ident, &attrs[..], None, quote!(#ident: #ty = #expr))
            }
            ImplItem::Fn(syn::ImplItemFn { attrs, sig, block, .. }) => {
                member(&sig.ident, attrs, Some(sig), quote!(#sig #block))
            }
            ImplItem::Type(syn::ImplItemType { attrs, ident, ty, .. }) => {
                member(ident, attrs, None, quote!(#ident = #ty))
            }
            _ => None,
        })),
        Item::Trait(block) => Vec::from_iter(block.items.iter().map(|item| match item {
            TraitItem::Const(syn::TraitItemConst { attrs, ident, ty, default, .. }) => {
                let value = default.as_ref().map(|(_, value)| value);
                member(ident, &attrs[..], None, quote!(#ident: #ty #value))
            }
            TraitItem::Fn(syn::TraitItemFn { attrs, sig, default, .. }) => {
                member(&sig.ident, attrs, Some(sig), quote!(#sig #default))
            }
            _ => None,
        })),
        _ => Vec::new(),
    }
}

fn member_attributes(item: &mut Item, index: usize) -> Option<&mut Vec<Attribute>> {
    match item {
        Item::Impl(block) => match &mut block.items[index] {
            ImplItem::Const(member) => Some(&mut member.attrs),
            ImplItem::Fn(member) => Some(&mut member.attrs),
            ImplItem::Type(member) => Some(&mut member.attrs),
            _ => None,
        },
        Item::Trait(block) => match &mut block.items[index] {
            TraitItem::Const(member) => Some(&mut member.attrs),
            TraitItem::Fn(member) => Some(&mut member.attrs),
            _ => None,
        },
        _ => None,
    }
}

pub fn member_names(item: &Item) -> impl Iterator<Item = &Ident> {
    members(item).into_iter().flatten().map(|member| member.name)
}

/// The members that rustc never sees, so that only an audit can find their mistakes.
pub fn kernel_only_members(item: &Item) -> Vec<TokenStream> {
    let marked =
        members(item).into_iter().flatten().filter(|member| Only::Kernels.is_marked(member.attributes));
    marked.map(|member| member.tokens).collect()
}

/// Words that no kernel could use, each with the sign that must follow it.
const HOST_WORDS: [(&[&str], Option<char>); 3] = [
    (
        &["String", "Formatter", "Hasher", "Serializer", "Deserializer", "HashMap", "Device", "dyn", "async"],
        None,
    ),
    (&["Vec", "Box", "Rc", "Arc", "Buffer"], Some('<')),
    (&["format", "vec", "write", "writeln"], Some('!')),
];

/// `own` are the names to which the module gives meanings of its own.
fn has_host_words(tokens: TokenStream, own: &HashSet<String>) -> bool {
    let tokens = Vec::from_iter(tokens);
    tokens.iter().enumerate().any(|(index, token)| match token {
        TokenTree::Group(group) => has_host_words(group.stream(), own),
        TokenTree::Ident(word) => {
            let word = name_of(word);
            let sign = if let Some(TokenTree::Punct(next)) = tokens.get(index + 1) {
                Some(next.as_char())
            } else {
                None
            };
            let is_listed = |(words, wanted): &(&[&str], Option<char>)| {
                words.contains(&&*word) && wanted.is_none_or(|_| *wanted == sign)
            };
            HOST_WORDS.iter().any(is_listed) && !own.contains(&word)
        }
        _ => false,
    })
}

/// What is known of each of a module's items, by its serial number.
pub struct Division {
    pub is_kernel_only: Vec<bool>,
    /// No kernel could use any of it.
    pub is_host_only: Vec<bool>,
    /// For each member: whether it is kernel-only, and whether its signature is.
    members: Vec<Vec<(bool, bool)>>,
}

impl Division {
    /// It marks the members.
    pub fn new(items: &mut [Item], imports: &[Import]) -> Self {
        let mut division = Self::find_kernel_only(items);
        let imported = imports.iter().filter(|import| !crate::free_names::is_foreign(&import.path));
        let own: HashSet<_> = items
            .iter()
            .filter_map(items::name)
            .chain(imported.filter_map(|import| import.name.as_ref()))
            .map(name_of)
            .collect();
        for (serial, item) in items.iter_mut().enumerate() {
            let is_hosts = Vec::from_iter(
                members(item)
                    .into_iter()
                    .map(|member| member.is_none_or(|member| has_host_words(member.tokens, &own))),
            );
            for (index, &is_hosts) in is_hosts.iter().enumerate() {
                let only = if is_hosts {
                    Some(Only::Host)
                } else {
                    division.members[serial][index].0.then_some(Only::Kernels)
                };
                only.zip(member_attributes(item, index))
                    .into_iter()
                    .for_each(|(only, attributes)| only.mark(attributes));
                if is_hosts {
                    division.members[serial][index] = (false, false);
                }
            }
            let is_all_hosts = !is_hosts.is_empty() && !is_hosts.contains(&false);
            division.is_host_only[serial] = match &*item {
                Item::Impl(block) => block.unsafety.is_some() || block.trait_.is_some() && is_all_hosts,
                Item::Trait(_) => is_all_hosts,
                Item::Enum(_) | Item::Struct(_) => has_host_words(item.to_token_stream(), &own),
                _ => false,
            };
        }
        division
    }

    fn find_kernel_only(items: &[Item]) -> Self {
        let outline = |item: &Item| match item {
            Item::Fn(_) => FreeNames::default(),
            _ => FreeNames::within(items, |names| names.visit_outline(item)),
        };
        let outlines = Vec::from_iter(items.iter().map(outline));
        let parts = Vec::from_iter(items.iter().map(|item| {
            Vec::from_iter(members(item).into_iter().enumerate().map(|(index, member)| {
                let whole = FreeNames::within(items, |names| names.visit_member(item, index));
                let signature = member.as_ref().and_then(|member| member.signature).map(|signature| {
                    FreeNames::within(items, |names| {
                        names.visit_outline(item);
                        names.visit_signature(signature);
                    })
                });
                (member.map(|member| name_of(member.name)), whole, signature)
            }))
        }));
        let mut division = Division {
            is_kernel_only: items.iter().map(|item| matches!(item, Item::Fn(_))).collect(),
            is_host_only: vec![false; items.len()],
            members: parts.iter().map(|parts| vec![(false, false); parts.len()]).collect(),
        };
        // The names of the kernel-only items and members. Each round finds more, until one finds none.
        let (mut names, mut member_names) = (HashSet::new(), HashSet::new());
        loop {
            let before = (names.len(), member_names.len(), division.is_kernel_only.clone());
            for (serial, item) in items.iter().enumerate() {
                let needs_kernel = |used: &FreeNames| {
                    used.needs_kernel()
                        || !used.own_items.is_disjoint(&names)
                        || !used.members.is_disjoint(&member_names)
                };
                let mut is_whole = division.is_kernel_only[serial] || needs_kernel(&outlines[serial]);
                for ((_, whole, signature), verdict) in
                    parts[serial].iter().zip(&mut division.members[serial])
                {
                    *verdict =
                        (is_whole || needs_kernel(whole), signature.as_ref().is_some_and(needs_kernel));
                    // A trait's `impl` can do without the body of a function, but not without a type or a constant.
                    is_whole |= verdict.0
                        && signature.is_none()
                        && matches!(item, Item::Impl(block) if block.trait_.is_some());
                }
                let marked =
                    parts[serial].iter().zip(&division.members[serial]).filter(|(_, verdict)| verdict.0);
                member_names.extend(marked.filter_map(|(part, _)| part.0.clone()));
                division.is_kernel_only[serial] = is_whole;
                names.extend(items::name(item).filter(|_| is_whole).map(name_of));
            }
            if before == (names.len(), member_names.len(), division.is_kernel_only.clone()) {
                return division;
            }
        }
    }

    /// All that the host sees of the items, as they were written.
    pub fn write(&self, items: &[Item], index: &Index, imports: &[Import]) -> TokenStream {
        let shown = Vec::from_iter(items.iter().enumerate().map(|(serial, item)| self.shown(serial, item)));
        // A private constant, struct or alias need not be Rust, so the host sees it only if something else needs it.
        let is_root = |item: &Item| {
            !items::is_private(item) || matches!(item, Item::Enum(_) | Item::Impl(_) | Item::Trait(_))
        };
        let roots = items
            .iter()
            .zip(&shown)
            .filter(|(item, _)| is_root(item))
            .filter_map(|(_, shown)| shown.as_ref());
        let paths = imports.iter().filter(|import| import.name.is_none()).map(|import| &import.path);
        let mut is_seen = Vec::from_iter(items.iter().map(is_root));
        let words = items::words(quote!(#(#roots)* #(#paths)*));
        index
            .named_in(&words, |serial| {
                shown[serial].is_some() && items::name(&items[serial]).is_some() && !is_root(&items[serial])
            })
            .into_iter()
            .for_each(|serial| is_seen[serial] = true);
        let (mut output, mut taken) = (TokenStream::new(), HashSet::new());
        for ((item, shown), is_seen) in items.iter().zip(&shown).zip(is_seen) {
            let is_first = items::name(item).is_some_and(|name| name != "_" && taken.insert(name_of(name)));
            output.extend(match shown {
                Some(shown) if is_seen => quote!(#[allow(dead_code)] #shown),
                _ if is_first => stand_in(item),
                _ => continue,
            });
        }
        let is_float = |word: &String| crate::builtins::is_extra_float(word);
        let shown = shown.iter().flatten();
        if items::words(quote!(#(#shown)*)).iter().any(is_float) {
            output.extend(quote!(
                #[allow(unused_imports)]
                use ::wavesmith::__private::floats::*;
            ));
        }
        output
    }

    /// The item without its kernel-only members. One that a trait demands keeps its signature, if that is Rust.
    fn shown(&self, serial: usize, item: &Item) -> Option<Item> {
        if self.is_kernel_only[serial] || matches!(item, Item::Use(_)) {
            return None;
        }
        let (mut item, mut verdicts) = (item.clone(), self.members[serial].iter().copied());
        let empty = |signature: &Signature, attributes: &mut Vec<Attribute>| -> Block {
            attributes.push(parse_quote!(#[allow(unused)]));
            let message = format!("`{}` can be called only in a kernel", signature.ident);
            parse_quote!({ ::core::panic!(#message) })
        };
        match &mut item {
            Item::Impl(block) => {
                let is_demanded = block.trait_.is_some();
                block.items.retain_mut(|member| match (member, verdicts.next()) {
                    (ImplItem::Fn(member), Some((true, false))) if is_demanded => {
                        member.block = empty(&member.sig, &mut member.attrs);
                        true
                    }
                    (_, verdict) => verdict.is_none_or(|verdict| !verdict.0),
                });
            }
            Item::Trait(block) => block.items.retain_mut(|member| match (member, verdicts.next()) {
                (TraitItem::Fn(member), Some((true, false))) => {
                    member.default = member.default.take().map(|_| empty(&member.sig, &mut member.attrs));
                    true
                }
                (_, verdict) => verdict.is_none_or(|verdict| !verdict.0),
            }),
            _ => {}
        }
        Some(item)
    }
}

/// Takes the name of an item that the host does not see. If that is `pub`, it bears the documentation. If it is private, a
/// path to it is then an error, where it might have led to something else that the module imports.
fn stand_in(item: &Item) -> TokenStream {
    let (name, visibility) = (items::name(item), items::visibility(item));
    let docs = (!items::is_private(item)).then(|| {
        let docs = items::attributes(item).iter().filter(|attribute| attribute.path().is_ident("doc"));
        let usage = format!("Only for kernels, where it is:\n\n```text\n{}\n```", items::heading(item));
        quote!(#(#docs)* #[doc = ""] #[doc = #usage])
    });
    let definition = match item {
        Item::Const(_) | Item::Fn(_) => quote! {
            #visibility const fn #name(_: ::wavesmith::__private::OnlyInKernels) -> ::wavesmith::__private::Carried {
                ::wavesmith::__private::Carried
            }
        },
        Item::Enum(item) => {
            let variants = item.variants.iter().map(|variant| &variant.ident);
            quote!(#[derive(Clone, Copy, Debug)] #visibility enum #name { #(#[doc(hidden)] #variants),* })
        }
        _ if items::is_private(item) || matches!(item, Item::Trait(_)) => quote!(#visibility trait #name {}),
        _ => quote!(#[derive(Clone, Copy, Debug)] #visibility enum #name {}),
    };
    quote!(#docs #[allow(dead_code, nonstandard_style, clippy::all, clippy::pedantic, clippy::nursery)] #definition)
}
