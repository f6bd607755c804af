//! Checks the functions that nothing calls, by calling each with arguments of the types that it declares.
//!
//! If its signature leaves a type open, only its names are checked. The graph serves for nothing else.

use super::helpers::{Given, Helper};
use super::subslices::Subslice;
use super::types::{significant, ungroup_type};
use super::{Lowerer, Operand};
use crate::builtins::Owner;
use crate::free_names::{FreeNames, Use};
use crate::scope::name_of;
use crate::spans::Extent;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{FnArg, ItemFn};
use wavesmith_runtime::ir::*;

/// An LDS tile may be a wave's or the group's, whose loads differ in type.
fn is_open(ty: TokenStream) -> bool {
    ty.into_iter().any(|token| match token {
        TokenTree::Ident(word) => ["_", "LdsTile", "LdsRing"].iter().any(|open| word == open),
        TokenTree::Group(group) => is_open(group.stream()),
        _ => false,
    })
}

fn is_inferred(ty: &Type) -> bool {
    match ty {
        Type::Unknown(class) => *class != TypeClass::Error,
        Type::Array(array) => is_inferred(&array.0),
        Type::Tile(tile) => {
            is_inferred(&tile.element) || tile.shape.iter().any(|side| matches!(side, Static::Unknown(_)))
        }
        Type::Record(record) => record.fields.iter().any(|(_, field)| is_inferred(field)),
        _ => false,
    }
}

impl Lowerer<'_> {
    /// The last of them. Those of other modules have been checked there.
    pub(super) fn uncalled(&self) -> Option<usize> {
        let is_own = |helper: &Helper| helper.surroundings.borrow().home.is_none();
        self.helpers.iter().rposition(|helper| !helper.has_been_called && is_own(helper))
    }

    pub(super) fn call_the_uncalled(&mut self) {
        while let Some(index) = self.uncalled() {
            let Helper { function, surroundings, .. } = self.helpers[index].clone();
            self.region = Some(self.graph.body());
            let outer = self.scope.replace_names(surroundings.borrow().clone());
            let is_generic = function.sig.generics.params.len() > function.sig.generics.lifetimes().count();
            let given = function.sig.inputs.iter().map(|parameter| {
                let FnArg::Typed(parameter) = parameter else { return None };
                let location = self.spans.locate(Extent::of(&parameter.pat));
                Some((parameter, self.specimen(&parameter.ty, location)?, location))
            });
            match (!is_generic).then(|| given.collect()).flatten() {
                Some(given) => _ = self.inline(index, Vec::new(), given),
                None => self.check_names(&function),
            }
            self.helpers[index].has_been_called = true;
            self.scope.replace_names(outer);
        }
    }

    fn check_names(&mut self, function: &ItemFn) {
        let methods: Vec<_> =
            Owner::ALL.into_iter().flat_map(super::member_names).chain(["step_by", "rev"]).collect();
        for used in FreeNames::of(&[syn::Item::Fn(function.clone())], None).uses {
            match used {
                Use::Function(path) if self.declared(&path).is_none() => {
                    self.unknown_function(&path.segments[path.segments.len() - 1].ident, Extent::of(&path));
                }
                Use::Variable(name) if self.scope.peek(&name_of(&name)).is_none() => {
                    self.error(&name, self.unknown_name(&name_of(&name)));
                }
                Use::Method(name) if methods.iter().all(|known| name != known) => {
                    _ = self.unknown_method(&name)
                }
                _ => {}
            }
        }
    }

    fn specimen(&mut self, declared: &syn::Type, location: Location) -> Option<Given> {
        if is_open(declared.to_token_stream()) {
            return None;
        }
        let value = |this: &mut Self, ty| {
            let ty = Some(this.ty(ty)).filter(|ty| !is_inferred(ty))?;
            Some(Operand { value: this.witness(ty), location })
        };
        let syn::Type::Reference(reference) = ungroup_type(declared) else {
            return value(self, declared).map(Given::Value);
        };
        match ungroup_type(&reference.elem) {
            // It may be in registers or in LDS.
            syn::Type::Array(_) => return None,
            syn::Type::Slice(_) => {}
            syn::Type::Path(path)
                if ["Matrix", "Tensor"].iter().any(|name| significant(&path.path)[0].ident == name) => {}
            referent => return Some(Given::Lent(value(self, referent)?, None)),
        }
        let (kind, mutable) = (self.argument_kind(declared), reference.mutability.is_some());
        let data = ArgumentData {
            name: String::new(),
            kind: kind.clone(),
            optional: false,
            aligned: None,
            multiple_of: None,
            location,
        };
        let argument = self.graph.declarations.arguments.push(data);
        match kind {
            ArgumentKind::Value(_) => None,
            ArgumentKind::Slice { .. } => Some(Given::Slice(Subslice {
                memory: Memory::Slice(argument),
                mutable,
                bounds: None,
                locals: Vec::new(),
            })),
            _ => self
                .whole_argument(argument, location)
                .lend(mutable, &self.graph.declarations)
                .map(Given::Strided),
        }
    }
}
