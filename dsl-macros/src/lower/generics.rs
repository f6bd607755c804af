//! Generic parameters: gives them their arguments in an instance of an item, and lets their bounds inform inference.
//!
//! A generic item is checked for each instance, as a template is. So a bound is not needed to use an operator or a method.

use super::Lowerer;
use crate::resolve::{Definition, ScopeId};
use crate::spans::Extent;
use crate::syntax::{Generic, last_segment, name_of};
use quote::ToTokens;
use syn::{Expr, GenericArgument, GenericParam, PathArguments, ReturnType, WherePredicate};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Shape, Term};

impl Lowerer<'_> {
    /// The type of a parameter that is left to inference. An audit has no call to infer it from.
    pub(super) fn unknown_parameter(&mut self) -> Term {
        if self.calls.makes_specimens { Term::ERROR } else { self.terms().unknown() }
    }

    /// Defines the parameters in a new scope, and gives their arguments. Those that are written are in the current one.
    pub(super) fn bind_generics(
        &mut self,
        scope: ScopeId,
        generics: &syn::Generics,
        generic: Generic,
    ) -> Result<Vec<Term>, Value> {
        let (name, given, site) = (generic.name, generic.given(), self.locate(generic.name));
        let parameters: Vec<_> =
            generics.params.iter().filter(|it| !matches!(it, GenericParam::Lifetime(_))).collect();
        let has_default = |parameter: &&GenericParam| match parameter {
            GenericParam::Type(it) => it.default.is_some(),
            GenericParam::Const(it) => it.default.is_some(),
            GenericParam::Lifetime(_) => true,
        };
        let count = parameters.len();
        if !given.is_empty()
            && !parameters.get(given.len()..).is_some_and(|rest| rest.iter().all(has_default))
        {
            return Err(match count {
                0 => self.error(name, format!("`{name}` takes no generic arguments")),
                _ => self.error(
                    name,
                    format!("`{name}` has {count} generic parameters; give all of them, or none"),
                ),
            });
        }
        let mut arguments = Vec::new();
        for (index, parameter) in parameters.into_iter().enumerate() {
            let (ident, argument, definition) = match (parameter, given.get(index)) {
                (GenericParam::Type(own), given) => {
                    let ty = match (given, &own.default) {
                        (Some(GenericArgument::Type(ty)), _) => self.referent_type(ty),
                        (Some(other), _) => self.type_error(Extent::of(other), "expected a type"),
                        (None, Some((_, default))) => {
                            self.in_scope(scope, site, |this| this.referent_type(default))
                        }
                        (None, None) => self.unknown_parameter(),
                    };
                    (&own.ident, ty, Definition::Type(ty))
                }
                (GenericParam::Const(own), given) => {
                    let ty = self.in_scope(scope, site, |this| this.ty(&own.ty));
                    let number = match (given, &own.default) {
                        (Some(given), _) => match self.generic_expression(given) {
                            Ok(expr) => self.generic_constant(&expr, ty),
                            Err(_) => Term::ERROR,
                        },
                        (None, Some((_, default))) => {
                            self.in_scope(scope, site, |this| this.generic_constant(default, ty))
                        }
                        (None, None) => self.unknown_parameter(),
                    };
                    (&own.ident, number, Definition::Number { number, ty })
                }
                (GenericParam::Lifetime(_), _) => unreachable!("they have been left out"),
            };
            self.program.define(scope, name_of(ident), definition);
            arguments.push(argument);
            if let GenericParam::Type(own) = parameter
                && !own.bounds.is_empty()
            {
                self.in_scope(scope, site, |this| this.add_bounds(argument, &own.bounds));
            }
        }
        Ok(arguments)
    }

    /// Adds the bounds of a `where` clause to the current scope.
    pub(super) fn add_where_clause(&mut self, generics: &syn::Generics) {
        for predicate in generics.where_clause.iter().flat_map(|clause| &clause.predicates) {
            if let WherePredicate::Type(predicate) = predicate {
                let ty = self.quietly(|this| this.referent_type(&predicate.bounded_ty));
                self.add_bounds(ty, &predicate.bounds);
            }
        }
    }

    pub(super) fn quietly<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.types.is_quiet, true);
        let result = lower(self);
        self.types.is_quiet = outer;
        result
    }

    /// Unifies the types that the current scope's bounds name, as `F: Fn(u8) -> T` and `I: Iterator<Item = u8>` do. The
    /// first `skipped` have been applied before.
    pub(super) fn apply_bounds(&mut self, skipped: usize, location: Location) {
        for bound in Vec::from(&self.program[self.frame.scope].bounds[skipped..]) {
            let (segment, ty) = (last_segment(&bound.path), self.referent(bound.ty));
            match &segment.arguments {
                _ if matches!(self.shape(ty), Shape::Unknown(TypeClass::Any | TypeClass::Error)) => {}
                PathArguments::Parenthesized(signature) => {
                    let inputs: Vec<_> = signature.inputs.iter().map(|input| self.ty(&input.ty)).collect();
                    let inputs = self.terms().tuple(inputs);
                    let output = self.output_type(&signature.output);
                    match self.signature_of(ty) {
                        Some(own) => {
                            _ = self.unify_loosely(own[0], inputs, location)
                                && self.unify_loosely(own[1], output, location)
                        }
                        None => {
                            let ty = self.describe(ty);
                            self.error_at(
                                location,
                                format!("expected a closure or a function, but this is given `{ty}`"),
                            );
                        }
                    }
                }
                PathArguments::AngleBracketed(list) => {
                    let Some(of) = self.quietly(|this| this.trait_named(&bound.path, bound.ty)) else {
                        continue;
                    };
                    self.infer_trait_arguments(bound.ty, &of, location);
                    for argument in &list.args {
                        if let GenericArgument::AssocType(binding) = argument {
                            let found = self.quietly(|this| {
                                this.associated_type(bound.ty, Some(&of), (&binding.ident).into())
                            });
                            let declared = self.quietly(|this| this.referent_type(&binding.ty));
                            _ = self.is_error(found)
                                || self.is_error(declared)
                                || self.unify_loosely(found, declared, location);
                        }
                    }
                }
                PathArguments::None => {}
            }
        }
    }

    pub(super) fn output_type(&mut self, output: &ReturnType) -> Term {
        if let ReturnType::Type(_, ty) = output { self.ty(ty) } else { Term::UNIT }
    }

    /// Exactly one generic argument for each of those names.
    pub(super) fn generics<'a, const N: usize>(
        &mut self,
        generic: Generic<'a>,
        names: [&str; N],
    ) -> Result<[&'a GenericArgument; N], Value> {
        generic.given().try_into().map_err(|_| match (generic.name, N) {
            (name, 0) => self.error(name, format!("`{name}` takes no generic arguments")),
            (name, _) => self.error(name, format!("write it as `{name}::<{}>`", names.join(", "))),
        })
    }

    pub(super) fn generic_type(&mut self, argument: &GenericArgument) -> Term {
        match argument {
            GenericArgument::Type(ty) => self.ty(ty),
            _ => self.type_error(Extent::of(argument), "expected a type"),
        }
    }

    /// The types between a function's angle brackets, which are unknown if they are left out together.
    pub(super) fn generic_types<const N: usize>(
        &mut self,
        generic: Generic,
        names: [&str; N],
    ) -> Result<[Term; N], Value> {
        if generic.arguments.is_none() {
            return Ok(names.map(|_| self.terms().unknown()));
        }
        Ok(self.generics(generic, names)?.map(|argument| self.generic_type(argument)))
    }

    /// A generic argument as the expression that it is, which Rust's grammar may have taken for a type.
    pub(super) fn generic_expression(&mut self, argument: &GenericArgument) -> Result<Expr, Value> {
        match argument {
            GenericArgument::Const(expr) => Ok(expr.clone()),
            GenericArgument::Type(syn::Type::Path(ty)) => Ok(Expr::Path(syn::ExprPath {
                attrs: Vec::new(),
                qself: ty.qself.clone(),
                path: ty.path.clone(),
            })),
            _ => syn::parse2(argument.to_token_stream())
                .map_err(|_| self.error(Extent::of(argument), "expected a number")),
        }
    }

    /// A fixed number.
    pub(super) fn generic_number(&mut self, argument: &GenericArgument) -> Result<Static, Value> {
        let expr = self.generic_expression(argument)?;
        self.fixed(&expr).ok_or_else(|| self.mistake())
    }

    /// A length, which may be left to inference.
    pub(super) fn generic_length(&mut self, argument: &GenericArgument) -> Term {
        self.generic_expression(argument).map_or(Term::ERROR, |expr| self.length_term(&expr))
    }
}
