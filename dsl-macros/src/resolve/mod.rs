//! Name resolution: takes the modules that a kernel needs, and gives a [`Program`], in which a path leads to a
//! [`Definition`].
//!
//! Items live in a tree of scopes. Each module is a root, a block with items adds a scope, and so does each instance of
//! a generic item, to give its parameters their types. A name that no scope has may be linked to another module's item,
//! or else be the prelude's. Local variables are the lowering's concern, and so are methods, which take types to find.

mod items;
mod prelude;

pub use items::{Adt, Alias, Constant, Definition, Function, Impl, Trait};

use crate::free_names::{item_path, key};
use crate::link::{Link, ModuleId, Unit};
use crate::spans::Spans;
use crate::syntax::name_of;
use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;
use syn::{Ident, Item, Path, UseTree, Visibility};
use wavesmith_runtime::ir::Identity;
use wavesmith_runtime::typeck::Term;

/// A scope that is inside another has the greater id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ScopeId(usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Namespace {
    Types,
    Values,
}

/// A trait that a type is declared to implement.
#[derive(Clone)]
pub struct Bound {
    pub ty: Term,
    pub path: Rc<Path>,
}

#[derive(Default)]
pub struct Scope {
    pub parent: Option<ScopeId>,
    /// An index into the unit's modules. `None` in the prelude.
    module: Option<usize>,
    names: [HashMap<String, Definition>; 2],
    /// The enums whose variants are imported by a glob.
    globs: Vec<Path>,
    pub bounds: Vec<Bound>,
    /// The `impl` that this is an instance of, or that a trait's default is used for, with its own scope.
    pub within: Option<(Rc<Impl>, ScopeId)>,
}

struct Module {
    id: ModuleId,
    scope: ScopeId,
    links: HashMap<String, Link>,
}

/// What a path leads to.
pub struct Found {
    pub definition: Definition,
    /// Which of the path's segments names it. Any that follow are its members.
    pub segment: usize,
}

pub struct Program {
    scopes: Vec<Scope>,
    modules: Vec<Module>,
    /// By their identities.
    adts: Vec<Rc<Adt>>,
    /// The user's.
    pub impls: Vec<Rc<Impl>>,
    prelude: prelude::Prelude,
    /// The paths that were taken for the prelude's, since they led to nothing else.
    pub library_names: Vec<Path>,
}

impl std::ops::Index<ScopeId> for Program {
    type Output = Scope;

    fn index(&self, scope: ScopeId) -> &Scope {
        &self.scopes[scope.0]
    }
}

impl std::ops::IndexMut<ScopeId> for Program {
    fn index_mut(&mut self, scope: ScopeId) -> &mut Scope {
        &mut self.scopes[scope.0]
    }
}

/// What [`Program::declare`] has made of an item.
pub enum Declared {
    Named(Definition),
    Impl(Rc<Impl>),
}

impl Program {
    /// Also gives the last item of the unit's own module.
    pub fn new(unit: &Unit, spans: &mut Spans) -> (Self, Option<Declared>) {
        let mut program = Program {
            scopes: vec![Scope::default()],
            modules: Vec::new(),
            adts: Vec::new(),
            impls: Vec::new(),
            prelude: prelude::Prelude::default(),
            library_names: Vec::new(),
        };
        let mut subject = None;
        for (index, module) in unit.modules.iter().enumerate() {
            let scope = ScopeId(program.scopes.len());
            program.scopes.push(Scope { module: Some(index), ..Scope::default() });
            program.modules.push(Module { id: module.id, scope, links: module.links.clone() });
            let last = module.items.iter().map(|item| program.declare(scope, item.clone(), spans)).last();
            subject = subject.or(last.flatten().filter(|_| index == 0));
        }
        (program, subject)
    }

    /// That of the module that the kernel is in.
    pub fn own_scope(&self) -> ScopeId {
        self.modules[0].scope
    }

    pub fn open(&mut self, parent: ScopeId) -> ScopeId {
        self.scopes.push(Scope { parent: Some(parent), module: self[parent].module, ..Scope::default() });
        ScopeId(self.scopes.len() - 1)
    }

    /// The scope, and those around it from the inside out.
    pub fn outwards(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self[scope].parent)
    }

    pub fn is_prelude(&self, scope: ScopeId) -> bool {
        self[scope].module.is_none()
    }

    /// An index into the unit's modules, in which the kernel's own is the first.
    pub fn module_of(&self, scope: ScopeId) -> Option<usize> {
        self[scope].module
    }

    /// `None` in the prelude.
    pub fn module_id(&self, scope: ScopeId) -> Option<ModuleId> {
        Some(self.modules[self[scope].module?].id)
    }

    pub fn adt(&self, identity: Identity) -> Rc<Adt> {
        Rc::clone(&self.adts[identity.0 as usize])
    }

    /// Returns whether the name is new in that scope.
    pub fn define(&mut self, scope: ScopeId, name: String, definition: Definition) -> bool {
        let namespaces: &[_] = match &definition {
            Definition::Adt(adt) if adt.has_constructor() => &[Namespace::Types, Namespace::Values],
            Definition::Variant(..) => &[Namespace::Types, Namespace::Values],
            Definition::Function(_) | Definition::Constant(_) | Definition::Number { .. } => {
                &[Namespace::Values]
            }
            _ => &[Namespace::Types],
        };
        let names = &mut self[scope].names;
        let old =
            namespaces.iter().filter_map(|&it| names[it as usize].insert(name.clone(), definition.clone()));
        old.count() == 0 || name == "_"
    }

    /// `None` for an item that declares nothing that a kernel can use.
    pub fn declare(&mut self, scope: ScopeId, item: Item, spans: &mut Spans) -> Option<Declared> {
        let (name, definition) = match item {
            Item::Fn(it) => (
                it.sig.ident.clone(),
                Definition::Function(Function::new(it.attrs, it.sig, Some(*it.block), scope)),
            ),
            Item::Const(it) => {
                let constant = Constant { name: it.ident.clone(), ty: *it.ty, value: Some(*it.expr), scope };
                (it.ident, Definition::Constant(Rc::new(constant)))
            }
            Item::Type(it) => {
                let alias = Alias { generics: it.generics, ty: Some(*it.ty), scope };
                (it.ident, Definition::Alias(Rc::new(alias)))
            }
            Item::Struct(it) => {
                let only = syn::Variant {
                    attrs: Vec::new(),
                    ident: it.ident.clone(),
                    fields: it.fields,
                    discriminant: None,
                };
                self.declare_adt(it.ident, it.attrs, it.generics, Err(only), scope)
            }
            Item::Enum(it) => self.declare_adt(
                it.ident,
                it.attrs,
                it.generics,
                Ok(it.variants.into_iter().collect()),
                scope,
            ),
            Item::Trait(it) => {
                let is_ours = self.is_prelude(scope);
                let declared = Rc::new(Trait {
                    name: it.ident.clone(),
                    generics: it.generics,
                    supertraits: it.supertraits.into_iter().collect(),
                    members: items::trait_members(it.items, scope),
                    scope,
                    is_built_in: is_ours
                        && it.attrs.iter().any(|attribute| attribute.path().is_ident("built_in")),
                    is_private: is_ours && matches!(it.vis, Visibility::Inherited),
                });
                self.prelude.built_in.extend(declared.is_built_in.then(|| Rc::clone(&declared)));
                (it.ident, Definition::Trait(declared))
            }
            Item::Impl(it) => {
                let declared = Rc::new(Impl {
                    generics: it.generics,
                    trait_path: it.trait_.map(|(path, _)| path),
                    self_ty: *it.self_ty,
                    members: items::impl_members(it.items, scope),
                    scope,
                    of_trait: OnceCell::new(),
                    head: OnceCell::new(),
                });
                let all = if self.is_prelude(scope) { &mut self.prelude.impls } else { &mut self.impls };
                all.push(Rc::clone(&declared));
                return Some(Declared::Impl(declared));
            }
            Item::Use(it) => {
                let root = Path { leading_colon: it.leading_colon, segments: Default::default() };
                globs(root, it.tree, &mut self[scope].globs);
                return None;
            }
            _ => return None,
        };
        if !self.define(scope, name_of(&name), definition.clone()) {
            spans.error(&name, format!("`{name}` is declared twice"));
        }
        Some(Declared::Named(definition))
    }

    /// `variants` are an enum's, or else a struct's only one.
    fn declare_adt(
        &mut self,
        name: Ident,
        attrs: Vec<syn::Attribute>,
        generics: syn::Generics,
        variants: Result<Vec<syn::Variant>, syn::Variant>,
        scope: ScopeId,
    ) -> (Ident, Definition) {
        let (identity, is_enum) = (Identity(self.adts.len() as u32), variants.is_ok());
        let variants = variants.unwrap_or_else(|only| vec![only]);
        let adt = Rc::new(Adt { identity, name: name.clone(), attrs, generics, is_enum, variants, scope });
        self.adts.push(Rc::clone(&adt));
        (name, Definition::Adt(adt))
    }

    pub fn declares_value(&self, scope: ScopeId, name: &str) -> bool {
        self[scope].names[Namespace::Values as usize].contains_key(name)
    }

    /// The type of that name that the scope itself declares.
    pub fn find_own(&self, scope: ScopeId, name: &str) -> Option<Definition> {
        self.find_in(scope, name, Namespace::Types)
    }

    fn find_in(&self, scope: ScopeId, name: &str, namespace: Namespace) -> Option<Definition> {
        self[scope].names[namespace as usize].get(name).cloned()
    }

    /// What the path leads to in the scope, the prelude aside. `namespace` is that of its last segment.
    pub fn find(
        &mut self,
        scope: ScopeId,
        path: &Path,
        namespace: Namespace,
        spans: &mut Spans,
    ) -> Option<Found> {
        let namespace_of =
            |segment: usize| if segment + 1 == path.segments.len() { namespace } else { Namespace::Types };
        let first = name_of(&path.segments[0].ident);
        for scope in Vec::from_iter(self.outwards(scope).filter(|_| path.leading_colon.is_none())) {
            let definition = self
                .find_in(scope, &first, namespace_of(0))
                .or_else(|| self.find_variant(scope, &first, spans).filter(|_| path.segments.len() == 1));
            if let Some(definition) = definition {
                return Some(Found { definition, segment: 0 });
            }
        }
        let module = &self.modules[self[scope].module?];
        if first == "self"
            && let Some(second) = path.segments.get(1)
            && let Some(definition) = self.find_in(module.scope, &name_of(&second.ident), namespace_of(1))
        {
            return Some(Found { definition, segment: 1 });
        }
        if module.links.is_empty() {
            return None;
        }
        let item = item_path(path);
        let Link::Item(id, name) = module.links.get(&key(&item))? else { return None };
        let (home, segment) = (self.modules.iter().find(|module| module.id == *id)?, item.segments.len() - 1);
        Some(Found { definition: self.find_in(home.scope, name, namespace_of(segment))?, segment })
    }

    /// The variant of that name that a glob brings into the scope.
    fn find_variant(&mut self, scope: ScopeId, name: &str, spans: &mut Spans) -> Option<Definition> {
        // A glob's own path is not found through the globs.
        let globs = std::mem::take(&mut self[scope].globs);
        let variant = globs.iter().find_map(|path| {
            let found = self.find(scope, path, Namespace::Types, spans);
            match found.or_else(|| self.find_in_prelude(scope, path, Namespace::Types, spans))?.definition {
                Definition::Adt(adt) => Some(Definition::Variant(Rc::clone(&adt), adt.variant(name)?)),
                _ => None,
            }
        });
        self[scope].globs = globs;
        variant
    }

    /// How the scope's module links the path of a constant, if it does.
    pub fn link(&self, scope: ScopeId, path: &Path) -> Option<&Link> {
        self.modules[self[scope].module?].links.get(&key(path))
    }

    /// The names of that kind that are declared around the scope, for suggestions.
    pub fn names(&self, scope: ScopeId, namespace: Namespace) -> impl Iterator<Item = (&str, &Definition)> {
        let all = self.outwards(scope).flat_map(move |scope| &self[scope].names[namespace as usize]);
        all.map(|(name, definition)| (name.as_str(), definition))
    }
}

/// Adds the path before each `*` in the tree.
fn globs(mut path: Path, tree: UseTree, found: &mut Vec<Path>) {
    match tree {
        UseTree::Path(step) => {
            path.segments.push(step.ident.into());
            globs(path, *step.tree, found);
        }
        UseTree::Group(group) => group.items.into_iter().for_each(|tree| globs(path.clone(), tree, found)),
        UseTree::Glob(_) if !path.segments.is_empty() => found.push(path),
        _ => {}
    }
}
