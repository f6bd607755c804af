//! Decides what the host sees of a `#[kernels]` module, and writes it.
//!
//! An item that needs something which only kernels have is *kernel-only*, and a stand-in takes its name. An `impl` or a
//! trait is divided member by member. Its members may also be *host-only*: rustc alone checks those, and linking passes
//! over them.
//!
//! That much is decided here, from the names alone. The other functions take types to rewrite, and so take linking. They are
//! left to one [`job`] for the module, with the private items that only they need.

mod bounds;
mod calls;
pub mod job;
mod moves;
mod rewrite;
mod specimens;

use crate::expand::{derive_element, editor};
use crate::free_names::FreeNames;
use crate::imports::Import;
use crate::items::{self, Index};
use crate::syntax::name_of;
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use std::collections::HashSet;
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, Block, Expr, Generics, Ident, ImplItem, Item, Signature, TraitItem, Visibility, parse_quote,
};

/// What has been decided about an item or a member. Its mark is an inert attribute on the copy that jobs get.
#[derive(Clone, Copy)]
pub enum Only {
    Host,
    Kernels,
    /// Even the member's signature is kernel-only.
    Signature,
    /// Only the module's [`job`] can tell.
    Job,
    /// The same, but the host gets it as it is if it cannot be rewritten, since a member uses it.
    Wanted,
}

impl Only {
    const ALL: [Only; 5] = [Only::Host, Only::Kernels, Only::Signature, Only::Job, Only::Wanted];

    fn word(self) -> &'static str {
        match self {
            Only::Host => "host_only",
            Only::Kernels => "kernel_only",
            Only::Signature => "kernel_only_signature",
            Only::Job => "perhaps_hosted",
            Only::Wanted => "wanted_by_a_member",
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

/// What has been decided about a member.
#[derive(Clone, Copy, Default, PartialEq)]
struct Verdict {
    is_kernel_only: bool,
    has_kernel_signature: bool,
}

/// Who has an item.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Share {
    /// Kernels alone.
    Kernels,
    /// The host sees it as it is, and no kernel could use any of it.
    Host,
    /// The host sees it as it is, but for its kernel-only members.
    Both,
    /// The module's [`job`] decides.
    Job,
}

/// What is known of each of a module's items, by its serial number.
pub struct Division {
    pub shares: Vec<Share>,
    members: Vec<Vec<Verdict>>,
}

impl Division {
    /// It marks the items and their members. `passed` are the words in the kernels' arguments.
    pub fn new(items: &mut [Item], imports: &[Import], passed: &[String]) -> Self {
        let mut division = Self::find_kernel_only(items);
        let imported = imports.iter().filter(|import| !crate::free_names::is_foreign(&import.path));
        let imported = imported.filter_map(|import| import.name.as_ref());
        let own: HashSet<_> = items.iter().filter_map(items::name).chain(imported).map(name_of).collect();
        for (serial, item) in items.iter_mut().enumerate() {
            let is_hosts =
                |member: Option<Member>| member.is_none_or(|member| has_host_words(member.tokens, &own));
            let is_hosts = Vec::from_iter(members(item).into_iter().map(is_hosts));
            for (index, verdict) in division.members[serial].iter_mut().enumerate() {
                *verdict = if is_hosts[index] { Verdict::default() } else { *verdict };
                let marks = [
                    (Only::Host, is_hosts[index]),
                    (Only::Kernels, verdict.is_kernel_only),
                    (Only::Signature, verdict.has_kernel_signature),
                ];
                if let Some(attributes) = member_attributes(item, index) {
                    marks.into_iter().filter(|mark| mark.1).for_each(|(only, _)| only.mark(attributes));
                }
            }
            let is_all_hosts = !is_hosts.is_empty() && !is_hosts.contains(&false);
            let is_open = |function: &items::Function| {
                ![Only::Host, Only::Kernels].iter().any(|only| only.is_marked(&function.0))
            };
            let has_constants = matches!(item, Item::Impl(block) if block.items.iter().any(|it| matches!(it, ImplItem::Const(_))));
            division.shares[serial] = match &*item {
                _ if division.shares[serial] == Share::Kernels => Share::Kernels,
                Item::Impl(block) if block.unsafety.is_some() || block.trait_.is_some() && is_all_hosts => {
                    Share::Host
                }
                Item::Trait(_) if is_all_hosts => Share::Host,
                Item::Enum(_) | Item::Struct(_) if has_host_words(item.to_token_stream(), &own) => {
                    Share::Host
                }
                _ if has_constants || items::functions(item).iter().any(is_open) => Share::Job,
                _ => Share::Both,
            };
        }
        division.share_private_data(items, imports, passed);
        division
    }

    /// A private constant, struct or alias need not be Rust, so the host sees it only if something else needs it.
    fn share_private_data(&mut self, items: &mut [Item], imports: &[Import], passed: &[String]) {
        let is_data = |serial: usize| {
            let is_data = matches!(items[serial], Item::Const(_) | Item::Struct(_) | Item::Type(_));
            is_data && items::is_private(&items[serial]) && self.shares[serial] != Share::Kernels
        };
        let index = Index::new(&Vec::from_iter(&*items));
        let needed_by = |is_root: &dyn Fn(usize) -> bool| {
            let roots = (0..items.len()).filter(|&serial| !is_data(serial) && is_root(serial));
            let roots = roots.map(|serial| shown(&items[serial], &self.members[serial]));
            HashSet::<usize>::from_iter(index.named_in(&items::words(roots.collect()), is_data))
        };
        let mut seen = needed_by(&|serial| matches!(self.shares[serial], Share::Host | Share::Both));
        let paths = imports.iter().filter(|import| import.name.is_none()).map(|import| &import.path);
        seen.extend(index.named_in(&items::words(quote!(#(#paths)*)), is_data));
        // `launch` names the structs that a kernel takes.
        let structs = items.iter().filter(|item| matches!(item, Item::Struct(_))).filter_map(items::name);
        let structs = Vec::from_iter(structs.map(name_of).filter(|name| passed.contains(name)));
        seen.extend(index.named_in(&structs, is_data));
        let wanted =
            needed_by(&|serial| self.shares[serial] == Share::Job && !matches!(items[serial], Item::Fn(_)));
        let used = needed_by(&|serial| self.shares[serial] == Share::Job);
        for serial in
            Vec::from_iter((0..items.len()).filter(|&serial| is_data(serial) && !seen.contains(&serial)))
        {
            self.shares[serial] = if used.contains(&serial) { Share::Job } else { Share::Kernels };
        }
        for (serial, item) in items.iter_mut().enumerate() {
            let Some(attributes) = items::attributes_mut(item) else { continue };
            match self.shares[serial] {
                Share::Kernels if self.members[serial].is_empty() => Only::Kernels.mark(attributes),
                Share::Job => Only::Job.mark(attributes),
                _ => continue,
            }
            if wanted.contains(&serial) {
                Only::Wanted.mark(attributes);
            }
        }
    }

    fn find_kernel_only(items: &[Item]) -> Self {
        let functions = items.iter().filter(|item| matches!(item, Item::Fn(_))).filter_map(items::name);
        let functions: HashSet<_> = functions.map(name_of).collect();
        let outlines = Vec::from_iter(
            items.iter().map(|item| FreeNames::within(items, |names| names.visit_outline(item))),
        );
        let parts = Vec::from_iter(items.iter().map(|item| {
            Vec::from_iter(members(item).into_iter().enumerate().map(|(index, member)| {
                let whole = FreeNames::within(items, |names| names.visit_member(item, index));
                let signature = member.as_ref().and_then(|member| member.signature);
                let is_constant = signature.is_none_or(|signature| signature.constness.is_some());
                let signature = signature.map(|signature| {
                    FreeNames::within(items, |names| {
                        names.visit_outline(item);
                        names.visit_signature(signature);
                    })
                });
                (member.map(|member| name_of(member.name)), whole, signature, is_constant)
            }))
        }));
        let mut division = Division {
            shares: vec![Share::Both; items.len()],
            members: parts.iter().map(|parts| vec![Verdict::default(); parts.len()]).collect(),
        };
        // The names of the kernel-only items and members. Each round finds more, until one finds none.
        let (mut names, mut member_names) = (HashSet::new(), HashSet::new());
        loop {
            let before = (names.len(), member_names.len(), division.shares.clone());
            for (serial, item) in items.iter().enumerate() {
                // The host's copies of functions are not `const`.
                let needs_kernel = |used: &FreeNames, is_constant: bool| {
                    used.needs_kernel()
                        || !used.own_items.is_disjoint(&names)
                        || !used.members.is_disjoint(&member_names)
                        || is_constant && (used.calls_inner || !used.own_items.is_disjoint(&functions))
                };
                let mut is_whole = division.shares[serial] == Share::Kernels
                    || needs_kernel(&outlines[serial], !matches!(item, Item::Fn(_)));
                for ((_, whole, signature, is_constant), verdict) in
                    parts[serial].iter().zip(&mut division.members[serial])
                {
                    verdict.is_kernel_only = is_whole || needs_kernel(whole, *is_constant);
                    verdict.has_kernel_signature =
                        signature.as_ref().is_some_and(|signature| needs_kernel(signature, false));
                    // A trait's `impl` can do without the body of a function, but not without a type or a constant.
                    is_whole |= verdict.is_kernel_only
                        && signature.is_none()
                        && matches!(item, Item::Impl(block) if block.trait_.is_some());
                }
                let marked = parts[serial]
                    .iter()
                    .zip(&division.members[serial])
                    .filter(|(_, verdict)| verdict.is_kernel_only);
                member_names.extend(marked.filter_map(|(part, _)| part.0.clone()));
                division.shares[serial] = if is_whole { Share::Kernels } else { Share::Both };
                names.extend(items::name(item).filter(|_| is_whole).map(name_of));
            }
            if before == (names.len(), member_names.len(), division.shares.clone()) {
                return division;
            }
        }
    }

    /// All that the host sees of the items as they were written, but for those of the [`job`].
    pub fn write(&self, items: &[Item]) -> TokenStream {
        let parts = items
            .iter()
            .zip(&self.shares)
            .zip(&self.members)
            .filter(|((item, _), _)| !matches!(item, Item::Use(_)));
        if editor::is_active() {
            let outlines = parts
                .map(|((item, _), members)| editor::outline(item, |index| members[index].is_kernel_only));
            return outlines.map(ToTokens::into_token_stream).chain([editor::language()]).collect();
        }
        let (mut output, mut taken, mut has_floats) = (TokenStream::new(), HashSet::new(), false);
        for ((item, share), members) in parts {
            let is_first = items::name(item).is_some_and(|name| name != "_" && taken.insert(name_of(name)));
            match share {
                Share::Kernels if is_first => output.extend(stand_in(item, false)),
                Share::Host => output.extend(shown(item, members)),
                Share::Both => output.extend([shown(item, members), passable(item, items)]),
                _ => {}
            }
            let is_float = |word: &String| crate::builtins::is_extra_float(word);
            has_floats = has_floats
                || *share != Share::Kernels && items::words(item.to_token_stream()).iter().any(is_float);
        }
        output.extend(has_floats.then(|| {
            quote!(
                #[allow(unused_imports)]
                use ::wavesmith::__private::floats::*;
            )
        }));
        output
    }
}

fn unmark(item: &mut Item) {
    let is_mark =
        |attribute: &Attribute| Only::ALL.iter().any(|only| only.is_marked(std::slice::from_ref(attribute)));
    items::attributes_mut(item)
        .into_iter()
        .for_each(|attributes| attributes.retain(|attribute| !is_mark(attribute)));
}

pub fn derives(item: &Item, name: &str) -> bool {
    let mut lists = items::attributes(item).iter().filter(|attribute| attribute.path().is_ident("derive"));
    lists.any(|list| items::words(list.to_token_stream()).iter().any(|word| word == name))
}

/// Lets a launch pass a struct or an enum.
fn passable(item: &Item, module: &[Item]) -> TokenStream {
    let mut item = item.clone();
    Lengths::default().visit_item_mut(&mut item);
    derive_element(&item, module).unwrap_or_default()
}

fn gets_zero(item: &Item) -> bool {
    matches!(item, Item::Struct(own) if own.generics.params.is_empty() && derives(item, "Copy"))
}

/// Lets an index that is out of range load the struct, if it can load each field.
fn zero(item: &Item) -> Option<TokenStream> {
    let Item::Struct(own) = Some(item).filter(|item| gets_zero(item))? else { return None };
    let (name, members, types) = (&own.ident, own.fields.members(), own.fields.iter().map(|field| &field.ty));
    let zero = quote!(::wavesmith::__private::on_host::Zero);
    // rustc refuses a bound that fails and has no generics at all.
    Some(quote! {
        #[allow(deprecated, private_bounds, unused_parens, unused_lifetimes, trivial_numeric_casts, clippy::all, clippy::pedantic)]
        impl #zero for #name where #(for<'zero> #types: #zero,)* {
            fn zero() -> Self {
                Self { #(#members: #zero::zero()),* }
            }
        }
    })
}

/// A kernel takes a length of any type of integer. `parameters` are the `const` parameters, which Rust lets stand only alone.
fn widen_length(length: &mut Expr, parameters: &HashSet<String>) {
    let words = items::words(length.to_token_stream());
    if words.iter().any(|word| word != "_") && !words.iter().any(|word| parameters.contains(word)) {
        *length = parse_quote!((#length) as ::core::primitive::usize);
    }
}

/// Widens the lengths in an item's types.
#[derive(Default)]
struct Lengths(HashSet<String>);

impl VisitMut for Lengths {
    fn visit_generics_mut(&mut self, generics: &mut Generics) {
        self.0.extend(generics.const_params().map(|parameter| name_of(&parameter.ident)));
    }

    fn visit_type_array_mut(&mut self, array: &mut syn::TypeArray) {
        self.visit_type_mut(&mut array.elem);
        widen_length(&mut array.len, &self.0);
    }

    fn visit_expr_repeat_mut(&mut self, array: &mut syn::ExprRepeat) {
        visit_mut::visit_expr_mut(self, &mut array.expr);
        widen_length(&mut array.len, &self.0);
    }

    fn visit_block_mut(&mut self, _: &mut Block) {}
}

/// The item without its kernel-only members. One that a trait demands keeps its signature, if that is Rust.
fn shown(item: &Item, verdicts: &[Verdict]) -> TokenStream {
    let (mut item, mut verdicts) = (item.clone(), verdicts.iter().copied());
    let mut next = || verdicts.next().unwrap_or_default();
    let empty = |signature: &Signature, attributes: &mut Vec<Attribute>| -> Block {
        attributes.push(parse_quote!(#[allow(unused)]));
        let message = format!("`{}` can be called only in a kernel", signature.ident);
        parse_quote!({ ::core::panic!(#message) })
    };
    let is_emptied = |verdict: Verdict| verdict.is_kernel_only && !verdict.has_kernel_signature;
    match &mut item {
        Item::Impl(block) => {
            let is_demanded = block.trait_.is_some();
            block.items.retain_mut(|member| match (member, next()) {
                (ImplItem::Fn(member), verdict) if is_demanded && is_emptied(verdict) => {
                    member.block = empty(&member.sig, &mut member.attrs);
                    true
                }
                (_, verdict) => !verdict.is_kernel_only,
            });
        }
        Item::Trait(block) => block.items.retain_mut(|member| match (member, next()) {
            (TraitItem::Fn(member), verdict) if is_emptied(verdict) => {
                member.default = member.default.take().map(|_| empty(&member.sig, &mut member.attrs));
                true
            }
            (_, verdict) => !verdict.is_kernel_only,
        }),
        _ => {}
    }
    Lengths::default().visit_item_mut(&mut item);
    let zero = zero(&item);
    quote!(#[allow(dead_code, unused_parens, trivial_numeric_casts, clippy::unnecessary_cast)] #item #zero)
}

/// Gives a `pub` function a lifetime parameter that a caller can name, as hardly any function of plain Rust has. That is how
/// a kernel confirms that nothing hides it.
fn brand(visibility: &Visibility, generics: &mut Generics) {
    if !matches!(visibility, Visibility::Inherited) {
        generics.params.insert(0, parse_quote!('kernels: 'kernels));
    }
}

/// Takes the name of an item that the host does not see. If that is `pub`, it bears the documentation. If it is private, a
/// path to it is then an error, where it might have led to something else that the module imports.
fn stand_in(item: &Item, is_of_job: bool) -> TokenStream {
    let (name, visibility) = (items::name(item), items::visibility(item));
    let docs = (!items::is_private(item)).then(|| {
        let docs = items::attributes(item).iter().filter(|attribute| attribute.path().is_ident("doc"));
        let usage = format!("Only for kernels, where it is:\n\n```text\n{}\n```", items::heading(item));
        quote!(#(#docs)* #[doc = ""] #[doc = #usage])
    });
    let mut generics = Generics::default();
    if let (Item::Fn(function), true) = (item, is_of_job) {
        generics = crate::link::confirm::portable(&function.sig).unwrap_or_default();
        generics.type_params_mut().for_each(|parameter| parameter.bounds.clear());
        brand(visibility, &mut generics);
    }
    let definition = match item {
        Item::Const(_) | Item::Fn(_) => quote! {
            #visibility const fn #name #generics(_: ::wavesmith::__private::OnlyInKernels) -> ::wavesmith::__private::Carried {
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
    quote!(#docs #[allow(unused, nonstandard_style, unreachable_pub, clippy::all, clippy::pedantic, clippy::nursery)] #definition)
}
