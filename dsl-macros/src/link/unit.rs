//! The items that a job needs, by module, with what the names that they do not declare have turned out to be.

use super::contents;
use crate::imports::Stripper;
use crate::items;
use proc_macro2::{Literal, Span, TokenStream};
use quote::{ToTokens, quote};
use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering};
use syn::parse::{Parse, ParseStream, Parser};
use syn::visit_mut::VisitMut;
use syn::{Ident, Item, LitInt, LitStr, Result, Token};

/// Tells one `#[kernels]` module from all others, in any crate. The default is for a kernel outside of any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ModuleId(u64);

impl ModuleId {
    /// One `macro_rules!` may write two modules whose tokens and places are alike, so only a count tells them apart. The
    /// rest does so between crates.
    pub fn new(name: &Ident, items: &[Item]) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let mut hasher = DefaultHasher::new();
        let of_crate = ["CARGO_PKG_NAME", "CARGO_PKG_VERSION", "CARGO_CRATE_NAME", "CARGO_BIN_NAME"];
        of_crate.map(std::env::var_os).hash(&mut hasher);
        let (span, count) = (name.span(), COUNT.fetch_add(1, Ordering::Relaxed));
        // An editor expands a module again and again, and compares the results.
        match crate::expand::editor::is_active() {
            true => (name, Vec::from_iter(items.iter().map(items::name))).hash(&mut hasher),
            false => (name.to_string(), span.file(), span.start().line, count).hash(&mut hasher),
        }
        ModuleId(hasher.finish())
    }

    /// A number that only this item of this module has.
    pub fn key(self, serial: usize) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self, serial).hash(&mut hasher);
        hasher.finish()
    }
}

#[derive(Clone)]
pub struct Unit {
    /// The first is the job's own, whose last item is the one that is audited or exported. The others are all that it
    /// reaches, each once.
    pub modules: Vec<Module>,
}

/// As much of a module as is needed.
#[derive(Clone, Default)]
pub struct Module {
    pub id: ModuleId,
    /// Each after those that it mentions, unless they mention it too.
    pub items: Vec<Item>,
    /// By the key of a name's item path, or of a constant's whole path.
    pub links: HashMap<String, Link>,
    /// The place of each item among all those of the module.
    serials: Vec<usize>,
    /// For the links that were found beneath the globs of a body, the text of those.
    globs: HashMap<String, String>,
}

#[derive(Clone)]
pub enum Link {
    /// The item of that name.
    Item(ModuleId, String),
    /// One of plain Rust: an expression for its `Entry`, or `None` if the path itself means it where the kernel is.
    Constant(Option<TokenStream>),
    /// It has no carrier.
    Absent,
}

/// What a carrier gives.
pub struct Answer {
    /// Code that compiles only if `__item` means the carrier's item.
    pub check: TokenStream,
    pub unit: Unit,
}

impl Default for Unit {
    fn default() -> Self {
        Module::default().into()
    }
}

impl From<Module> for Unit {
    fn from(own: Module) -> Self {
        Unit { modules: vec![own] }
    }
}

impl Module {
    /// Those of a module's items that have the serial numbers.
    pub fn part(id: ModuleId, all: &[Item], serials: Vec<usize>) -> Self {
        let items = serials.iter().map(|&serial| all[serial].clone()).collect();
        Module { id, items, serials, ..Module::default() }
    }

    /// The key of its last item.
    pub fn key(&self) -> u64 {
        self.id.key(self.serials.last().copied().unwrap_or_default())
    }

    /// The key of the item at that place.
    pub fn key_of(&self, place: usize) -> u64 {
        self.id.key(self.serials[place])
    }

    pub fn place_of(&self, serial: usize) -> usize {
        self.serials.iter().position(|&own| own == serial).expect("the job has the item")
    }

    pub(super) fn link(&mut self, key: String, link: Link, globs: &str) {
        self.globs.extend((!globs.is_empty()).then(|| (key.clone(), globs.into())));
        self.links.insert(key, link);
    }

    /// Adds another part of the same module, and keeps the last item last. Gives the names that mean two things.
    fn merge(&mut self, mut other: Module) -> Vec<String> {
        let last = self.serials.pop().zip(self.items.pop());
        for (serial, item) in other.serials.into_iter().zip(other.items) {
            if !self.serials.contains(&serial) && last.as_ref().is_none_or(|last| last.0 != serial) {
                self.serials.push(serial);
                self.items.push(item);
            }
        }
        if let Some((serial, item)) = last {
            self.serials.push(serial);
            self.items.push(item);
        }
        let mut clashes = Vec::new();
        for (key, link) in other.links {
            let globs = other.globs.remove(&key);
            match (self.links.get(&key), &link) {
                (Some(Link::Item(id, name)), Link::Item(other_id, other))
                    if (id, name) == (other_id, other) => {}
                (Some(Link::Absent), Link::Absent) => {}
                (Some(_), _) if self.globs.get(&key) != globs.as_ref() => clashes.push(key),
                (None | Some(Link::Absent), _) => self.link(key, link, &globs.unwrap_or_default()),
                _ => {}
            }
        }
        clashes
    }
}

impl Unit {
    /// Adds all that another unit has. Gives the names to which two functions of one module give different meanings.
    pub(super) fn merge(&mut self, other: Unit) -> Vec<String> {
        let mut clashes = Vec::new();
        for module in other.modules {
            match self.modules.iter_mut().find(|own| own.id == module.id) {
                Some(own) => clashes.extend(own.merge(module)),
                None => self.modules.push(module),
            }
        }
        clashes
    }

    /// It, ready to be lowered. It could not be printed and parsed again.
    pub fn hoisted(mut self) -> Self {
        for item in self.modules.iter_mut().flat_map(|module| &mut module.items) {
            crate::statement_attrs::hoist_item(item);
            Stripper.visit_item_mut(item);
        }
        self
    }

    /// The same, with the item at those places for its subject. It can only be lowered.
    pub fn about(&self, module: usize, item: usize) -> Self {
        let mut unit = self.clone();
        unit.modules.swap(0, module);
        unit.modules[0].items[item..].rotate_left(1);
        unit
    }

    /// The item that is audited or exported.
    pub fn subject(&self) -> &Item {
        self.modules[0].items.last().expect("the job has an item")
    }

    /// The name of the subject, or the last word in the header of an `impl`.
    pub fn name(&self) -> Ident {
        match self.subject() {
            Item::Impl(block) => {
                let word = items::words(items::header(block))
                    .pop()
                    .filter(|word| syn::parse_str::<Ident>(word).is_ok());
                Ident::new(word.as_deref().unwrap_or("impl"), block.impl_token.span)
            }
            item => items::name(item).cloned().unwrap_or_else(|| Ident::new("item", Span::call_site())),
        }
    }

    /// Those of the other modules.
    pub fn linked_items(&self) -> Vec<&Item> {
        self.modules[1..].iter().flat_map(|module| &module.items).collect()
    }
}

/// All that the next brackets hold.
pub(super) fn repeated<T>(input: ParseStream, one: impl Fn(ParseStream) -> Result<T>) -> Result<Vec<T>> {
    let all = |input: ParseStream| std::iter::from_fn(|| (!input.is_empty()).then(|| one(input))).collect();
    all.parse2(contents(input)?)
}

pub(super) fn numbered_item(input: ParseStream) -> Result<(usize, Item)> {
    Ok((input.parse::<LitInt>()?.base10_parse()?, input.parse()?))
}

impl ToTokens for ModuleId {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        Literal::u64_unsuffixed(self.0).to_tokens(tokens);
    }
}

impl Parse for ModuleId {
    fn parse(input: ParseStream) -> Result<Self> {
        input.parse::<LitInt>()?.base10_parse().map(ModuleId)
    }
}

impl ToTokens for Module {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Module { id, items, serials, .. } = self;
        // The order of a hash map would differ from one build to the next.
        let links = BTreeMap::from_iter(&self.links).into_iter().map(|(key, link)| {
            let globs = self.globs.get(key).map_or("", String::as_str);
            quote!(#key #globs #link)
        });
        tokens.extend(quote!(#id { #(#serials #items)* } { #(#links)* }));
    }
}

impl Parse for Module {
    fn parse(input: ParseStream) -> Result<Self> {
        let id = input.parse()?;
        let (serials, items) = repeated(input, numbered_item)?.into_iter().unzip();
        let mut module = Module { id, items, serials, ..Module::default() };
        let link =
            |input: ParseStream| Ok((input.parse::<LitStr>()?, input.parse::<LitStr>()?, input.parse()?));
        for (key, globs, link) in repeated(input, link)? {
            module.link(key.value(), link, &globs.value());
        }
        Ok(module)
    }
}

impl ToTokens for Link {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(match self {
            Link::Item(id, name) => quote!({ #id #name }),
            Link::Constant(entry) => quote!({ const #entry }),
            Link::Absent => quote!({}),
        });
    }
}

impl Parse for Link {
    fn parse(input: ParseStream) -> Result<Self> {
        let parse = |input: ParseStream| {
            Ok(if input.is_empty() {
                Link::Absent
            } else if input.parse::<Option<Token![const]>>()?.is_some() {
                Link::Constant(Some(input.parse::<TokenStream>()?).filter(|entry| !entry.is_empty()))
            } else {
                Link::Item(input.parse()?, input.parse::<LitStr>()?.value())
            })
        };
        parse.parse2(contents(input)?)
    }
}

impl ToTokens for Answer {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let (check, modules) = (&self.check, &self.unit.modules);
        tokens.extend(quote!({ { #check } { #(#modules)* } }));
    }
}

impl Answer {
    /// `None` is the answer for a name without a carrier.
    pub(super) fn parse(input: ParseStream) -> Result<Option<Self>> {
        let parse = |input: ParseStream| {
            if input.is_empty() {
                return Ok(None);
            }
            Ok(Some(Answer {
                check: contents(input)?,
                unit: Unit { modules: repeated(input, Module::parse)? },
            }))
        };
        parse.parse2(contents(input)?)
    }
}
