//! Loads the prelude: the part of the language that is written in the language itself, in `dsl-macros/prelude`.
//!
//! The macro runs unoptimised, so a file is parsed only once a name has been looked for in vain.

use super::{Definition, Found, Impl, Namespace, Program, ScopeId, Trait};
use crate::free_names::key;
use crate::spans::Spans;
use crate::syntax::name_of;
use std::collections::HashSet;
use std::rc::Rc;
use syn::{Item, Path, Visibility};

/// In the order in which they are loaded. Where two `impl`s apply to one type, the earlier is used.
const FILES: &[&str] = &[
    include_str!("../../prelude/grids.rs"),
    include_str!("../../prelude/option.rs"),
    include_str!("../../prelude/traits.rs"),
    include_str!("../../prelude/numbers.rs"),
    include_str!("../../prelude/functions.rs"),
    include_str!("../../prelude/slices.rs"),
    include_str!("../../prelude/ranges.rs"),
    include_str!("../../prelude/adaptors.rs"),
    include_str!("../../prelude/iterator.rs"),
    include_str!("../../prelude/tiles.rs"),
];

/// The modules that the prelude's names are in, in Rust's library and in ours.
const MODULES: &[&str] = &[
    "std",
    "core",
    "wavesmith",
    "prelude",
    "lang",
    "array",
    "clone",
    "cmp",
    "convert",
    "default",
    "iter",
    "marker",
    "mem",
    "ops",
    "option",
    "ptr",
    "result",
];

const SCOPE: ScopeId = ScopeId(0);

#[derive(Default)]
pub struct Prelude {
    /// How many of the files have been loaded.
    loaded: usize,
    /// The names that users can write.
    public: HashSet<String>,
    pub impls: Vec<Rc<Impl>>,
    pub built_in: Vec<Rc<Trait>>,
}

impl Program {
    /// Returns whether a file was left to load.
    fn load_next(&mut self, spans: &mut Spans) -> bool {
        let Some(text) = FILES.get(self.prelude.loaded) else { return false };
        self.prelude.loaded += 1;
        for mut item in syn::parse_str::<syn::File>(text).expect("the prelude is Rust").items {
            crate::statement_attrs::hoist_item(&mut item);
            let is_public = !matches!(crate::items::visibility(&item), Visibility::Inherited);
            let name = crate::items::name(&item).filter(|_| is_public);
            self.prelude.public.extend(name.map(name_of));
            let has_bare_variants =
                matches!(&item, Item::Enum(it) if it.ident == "Option" || it.ident == "Result");
            if let Some(super::Declared::Named(Definition::Adt(adt))) = self.declare(SCOPE, item, spans) {
                for (index, variant) in adt.variants.iter().enumerate().filter(|_| has_bare_variants) {
                    self.prelude.public.insert(name_of(&variant.ident));
                    self.define(SCOPE, name_of(&variant.ident), Definition::Variant(Rc::clone(&adt), index));
                }
            }
        }
        true
    }

    /// The prelude's item of that name, private or not.
    pub fn prelude_item(
        &mut self,
        name: &str,
        namespace: Namespace,
        spans: &mut Spans,
    ) -> Option<Definition> {
        loop {
            if let Some(definition) = self.find_in(SCOPE, name, namespace) {
                return Some(definition);
            } else if !self.load_next(spans) {
                return None;
            }
        }
    }

    /// As [`Self::find`], for a path that leads to nothing else.
    pub fn find_in_prelude(
        &mut self,
        scope: ScopeId,
        path: &Path,
        namespace: Namespace,
        spans: &mut Spans,
    ) -> Option<Found> {
        let (last, is_ours) = (path.segments.len() - 1, self.is_prelude(scope));
        let is_module = |segment: &&syn::PathSegment| MODULES.iter().any(|module| segment.ident == module);
        let segment = path.segments.iter().take_while(is_module).count().min(last);
        let name = name_of(&path.segments[segment].ident);
        let definition =
            self.prelude_item(&name, if segment == last { namespace } else { Namespace::Types }, spans)?;
        if !is_ours && !self.prelude.public.contains(&name) {
            return None;
        } else if self.module_of(scope) == Some(0) {
            let segments =
                path.segments.iter().take(segment + 1).map(|it| syn::PathSegment::from(it.ident.clone()));
            let named = Path { leading_colon: path.leading_colon, segments: segments.collect() };
            if self.library_names.iter().all(|known| key(known) != key(&named)) {
                self.library_names.push(named);
            }
        }
        Some(Found { definition, segment })
    }

    fn load_all(&mut self, spans: &mut Spans) -> &Prelude {
        while self.load_next(spans) {}
        &self.prelude
    }

    pub fn prelude_impls(&mut self, spans: &mut Spans) -> Vec<Rc<Impl>> {
        self.load_all(spans).impls.clone()
    }

    pub fn built_in_traits(&mut self, spans: &mut Spans) -> Vec<Rc<Trait>> {
        self.load_all(spans).built_in.clone()
    }

    /// The names of the prelude's functions that users can call.
    pub fn prelude_functions(&mut self, spans: &mut Spans) -> Vec<String> {
        self.load_all(spans);
        let functions =
            self.names(SCOPE, Namespace::Values).filter(|(_, it)| matches!(it, Definition::Function(_)));
        functions.map(|(name, _)| name.to_owned()).filter(|name| self.prelude.public.contains(name)).collect()
    }
}
