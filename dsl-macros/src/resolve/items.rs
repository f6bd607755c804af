//! What the names of a program can mean: its functions, constants, types, traits and `impl` blocks.
//!
//! Each keeps its syntax, and the scope that its own names are looked up in.

use super::ScopeId;
use crate::syntax::name_of;
use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::rc::Rc;
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Block, Expr, Fields, Generics, Ident, ImplItem, Path, Signature, Token, TraitItem, Type,
};
use wavesmith_runtime::ir::{Identity, RecordKind};
use wavesmith_runtime::typeck::Term;

#[derive(Clone)]
pub enum Definition {
    Function(Rc<Function>),
    Constant(Rc<Constant>),
    Adt(Rc<Adt>),
    /// Of an enum, by its place among the others.
    Variant(Rc<Adt>, usize),
    Alias(Rc<Alias>),
    Trait(Rc<Trait>),
    /// A type parameter or `Self`, in one instance of its item.
    Type(Term),
    /// A `const` parameter, likewise.
    Number {
        number: Term,
        ty: Term,
    },
}

pub struct Function {
    pub attrs: Vec<Attribute>,
    pub sig: Signature,
    /// `None` for a trait's method without a default.
    pub body: Option<Block>,
    pub scope: ScopeId,
    /// Whether its body has been checked at least once.
    pub is_checked: Cell<bool>,
    /// At least how many values it takes once its calls are inlined, if that has been worked out.
    pub least_size: Cell<Option<usize>>,
}

pub struct Constant {
    pub name: Ident,
    pub ty: Type,
    /// `None` for a trait's constant without a default.
    pub value: Option<Expr>,
    pub scope: ScopeId,
}

pub struct Alias {
    pub generics: Generics,
    /// `None` for a trait's associated type.
    pub ty: Option<Type>,
    pub scope: ScopeId,
}

/// An algebraic data type: a struct, which has one variant, or an enum.
pub struct Adt {
    pub identity: Identity,
    pub name: Ident,
    pub attrs: Vec<Attribute>,
    pub generics: Generics,
    pub is_enum: bool,
    pub variants: Vec<syn::Variant>,
    pub scope: ScopeId,
}

impl Adt {
    pub fn kind(&self) -> RecordKind {
        if self.is_enum { RecordKind::Enum(self.identity) } else { RecordKind::Struct(self.identity) }
    }

    pub fn variant(&self, name: &str) -> Option<usize> {
        self.variants.iter().position(|variant| self.is_enum && name_of(&variant.ident) == name)
    }

    /// Whether its name is a value too, as a tuple struct's is.
    pub fn has_constructor(&self) -> bool {
        !self.is_enum && !matches!(self.variants[0].fields, Fields::Named(_))
    }

    /// What its `#[name(..)]` attributes list.
    pub fn listed(&self, name: &str) -> Vec<syn::Meta> {
        let lists = self.attrs.iter().filter(|attribute| attribute.path().is_ident(name));
        let parse =
            |list: &Attribute| list.parse_args_with(Punctuated::<_, Token![,]>::parse_terminated).ok();
        lists.filter_map(parse).flatten().collect()
    }

    pub fn derives(&self, name: &str) -> bool {
        self.listed("derive").iter().any(|derived| crate::syntax::last_segment(derived.path()).ident == name)
    }
}

/// The functions and constants of a trait or an `impl`, and its types, which are [`Definition::Alias`]es.
pub type Members = HashMap<String, Definition>;

pub struct Trait {
    pub name: Ident,
    pub generics: Generics,
    pub supertraits: Vec<syn::TypeParamBound>,
    pub members: Members,
    pub scope: ScopeId,
    /// Whether the prelude marks it `#[built_in]`. Every type then has its default methods unless an `impl` gives it
    /// others, and they fail if the type lacks what they do.
    pub is_built_in: bool,
    /// Whether only the prelude can use it.
    pub is_private: bool,
}

pub struct Impl {
    pub generics: Generics,
    pub trait_path: Option<Path>,
    pub self_ty: Type,
    pub members: Members,
    pub scope: ScopeId,
    /// What `trait_path` leads to, once it has been looked up.
    pub of_trait: OnceCell<Option<Rc<Trait>>>,
    /// The kind of record that `self_ty` is, once it has been lowered.
    pub head: OnceCell<Option<RecordKind>>,
}

impl Function {
    pub fn new(attrs: Vec<Attribute>, sig: Signature, body: Option<Block>, scope: ScopeId) -> Rc<Self> {
        Rc::new(Function {
            attrs,
            sig,
            body,
            scope,
            is_checked: Cell::new(false),
            least_size: Cell::new(None),
        })
    }
}

fn function(
    attrs: Vec<Attribute>,
    sig: Signature,
    body: Option<Block>,
    scope: ScopeId,
) -> (String, Definition) {
    (name_of(&sig.ident), Definition::Function(Function::new(attrs, sig, body, scope)))
}

fn constant(name: Ident, ty: Type, value: Option<Expr>, scope: ScopeId) -> (String, Definition) {
    (name_of(&name), Definition::Constant(Rc::new(Constant { name, ty, value, scope })))
}

fn alias(name: Ident, generics: Generics, ty: Option<Type>, scope: ScopeId) -> (String, Definition) {
    (name_of(&name), Definition::Alias(Rc::new(Alias { generics, ty, scope })))
}

pub fn trait_members(items: Vec<TraitItem>, scope: ScopeId) -> Members {
    let member = |item| match item {
        TraitItem::Fn(it) => Some(function(it.attrs, it.sig, it.default, scope)),
        TraitItem::Const(it) => Some(constant(it.ident, it.ty, it.default.map(|(_, value)| value), scope)),
        TraitItem::Type(it) => Some(alias(it.ident, it.generics, it.default.map(|(_, ty)| ty), scope)),
        _ => None,
    };
    items.into_iter().filter_map(member).collect()
}

pub fn impl_members(items: Vec<ImplItem>, scope: ScopeId) -> Members {
    let member = |item| match item {
        ImplItem::Fn(it) => Some(function(it.attrs, it.sig, Some(it.block), scope)),
        ImplItem::Const(it) => Some(constant(it.ident, it.ty, Some(it.expr), scope)),
        ImplItem::Type(it) => Some(alias(it.ident, it.generics, Some(it.ty), scope)),
        _ => None,
    };
    items.into_iter().filter_map(member).collect()
}

/// The functions among some members, in the order of their names.
fn functions(members: &Members) -> impl Iterator<Item = Rc<Function>> + use<> {
    let function =
        |member: &Definition| if let Definition::Function(it) = member { Some(Rc::clone(it)) } else { None };
    let mut functions: Vec<_> = members.values().filter_map(function).collect();
    functions.sort_by_cached_key(|function| function.sig.ident.to_string());
    functions.into_iter()
}

impl Impl {
    pub fn functions(&self) -> impl Iterator<Item = Rc<Function>> + use<> {
        functions(&self.members)
    }
}

impl Trait {
    pub fn functions(&self) -> impl Iterator<Item = Rc<Function>> + use<> {
        functions(&self.members)
    }
}
