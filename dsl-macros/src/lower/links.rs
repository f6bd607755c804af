//! Declares what a unit is linked to, under the paths that name it, and finds those again.
//!
//! Each unit's items are declared in a scope of their own, so they see their own module and nothing of the kernel's.

use super::Lowerer;
use crate::free_names::FreeNames;
use crate::free_names::{item_path, key};
use crate::link::{Link, Module, ModuleId, Unit};
use crate::scope::{Binding, Names, Scope, name_of};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Path, PathSegment};

/// What is known of a unit from another module.
pub struct Home {
    item: (ModuleId, String),
    binding: Option<Binding>,
    links: std::collections::HashMap<String, Link>,
}

impl Home {
    pub fn entry(&self, path: &Path) -> Option<TokenStream> {
        if let Link::Constant(entry) = self.links.get(&key(path))? { entry.clone() } else { None }
    }
}

impl Lowerer<'_> {
    pub(super) fn home(&self) -> Option<&Home> {
        self.scope.home().map(|home| &self.homes[home])
    }

    pub(super) fn declare_unit(&mut self, unit: &Unit, root: TokenStream) {
        let own = &unit.modules[0];
        self.own_entries =
            Some(Home { item: (own.id, String::new()), binding: None, links: own.links.clone() });
        let named =
            crate::items::needed(own.items.iter().filter(|item| crate::items::name(item).is_some()), root);
        self.declare_part(unit, own, &named, own.links.keys().cloned().collect());
    }

    fn declare_part(&mut self, unit: &Unit, module: &Module, items: &[&syn::Item], mut keys: Vec<String>) {
        keys.sort();
        for key in keys {
            if let Some(Link::Item(id, name)) = module.links.get(&key)
                && let Some(binding) = self.declare_linked(unit, *id, name)
            {
                self.scope.bind_path(key, binding);
            }
        }
        self.declare_items(items, true);
    }

    fn declare_linked(&mut self, unit: &Unit, id: ModuleId, name: &str) -> Option<Binding> {
        let item = (id, name.to_string());
        if let Some(home) = self.homes.iter().find(|home| home.item == item) {
            return home.binding.clone();
        }
        let (module, home) = (unit.modules.iter().find(|module| module.id == id)?, self.homes.len());
        self.homes.push(Home { item, binding: None, links: module.links.clone() });
        let word = syn::Ident::new_raw(name, proc_macro2::Span::call_site());
        let items = crate::items::needed(
            module.items.iter().filter(|item| crate::items::name(item).is_some()),
            quote!(#word),
        );
        let questions = FreeNames::of(&Vec::from_iter(items.iter().copied().cloned()), None).questions;
        let outer = self.scope.replace_names(Names::of_home(home));
        self.declare_part(unit, module, &items, questions.iter().map(key).collect());
        self.homes[home].binding = self.scope.peek(name).cloned();
        self.scope.replace_names(outer);
        self.homes[home].binding.clone()
    }

    pub(super) fn is_local(&self, path: &Path) -> bool {
        path.get_ident()
            .is_some_and(|name| self.scope.peek(&name_of(name)).is_some_and(|binding| !binding.is_item()))
    }

    /// The item that the user has declared or imported under the path, or under its start; and the segments from that one's on.
    pub(super) fn declared<'a>(&self, path: &'a Path) -> Option<(Binding, Vec<&'a PathSegment>)> {
        let first = (path.leading_colon.is_none()).then(|| name_of(&path.segments[0].ident));
        let item = item_path(path);
        let peek = if path.segments.len() == 1 { Scope::peek_item } else { Scope::peek_type };
        let (binding, length) = match first.and_then(|first| peek(&self.scope, &first)) {
            Some(binding) => (binding, 1),
            None => (self.scope.peek_item(&key(&item))?, item.segments.len()),
        };
        Some((binding.clone(), path.segments.iter().skip(length - 1).collect()))
    }
}
