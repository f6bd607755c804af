//! Lowers `f(..)` and `T::f(..)`: finds what is called, and hands the call on.

use super::function::{Argument, Call};
use super::path::Named;
use super::place::Intent;
use super::traits::{SOURCES, Source, TraitRef};
use super::{Lowered, Lowerer};
use crate::resolve::{Definition, Namespace};
use crate::spans::Extent;
use crate::suggest;
use crate::syntax::{as_ident, last_segment, name_of, ungroup};
use syn::{Expr, ExprCall, ExprPath, Ident};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Shape, Term};

impl Lowerer<'_> {
    pub(super) fn call(&mut self, written: &ExprCall, hint: Option<Term>) -> Lowered {
        let arguments = written.args.iter().map(Argument::Written).collect();
        let local = as_ident(&written.func).filter(|name| self.find_local(&name_of(name)).is_some());
        if let (Expr::Path(path), None) = (ungroup(&written.func), local) {
            return self.call_path(path, Call { generic: last_segment(&path.path).into(), arguments, hint });
        }
        let place = self.place(&written.func, Intent::MayWrite);
        if let Some(name) = local
            && let ty = self.referent(place.ty)
            && self.other(ty).is_none()
            && !self.is_error(ty)
            && self.names_function(name)
        {
            return Err(self
                .error(name, format!("the variable `{name}` hides the function here; rename the variable")));
        }
        let name = self.word("closure", place.location);
        self.call_value(place, Call { generic: (&name).into(), arguments, hint })
    }

    /// Whether the name would be a function's, if no local had it.
    fn names_function(&mut self, name: &Ident) -> bool {
        self.is_builtin_function(&name_of(name))
            || self.find_item(&name.clone().into(), Namespace::Values).is_some()
    }

    pub(super) fn call_path(&mut self, path: &ExprPath, call: Call) -> Lowered {
        let named = self.resolve(path.qself.as_ref(), &path.path, Namespace::Values);
        if let Some(variant) = self.as_variant(&named) {
            return self.call_constructor(variant, call);
        }
        let name = call.generic.name;
        match named {
            Named::Item(Definition::Function(function), _) => {
                self.call_function(&function, function.scope, call)
            }
            Named::Item(Definition::Constant(_), _) => {
                let operand = self.path_value(path, None);
                let place = self.temporary(operand);
                self.call_value(place, call)
            }
            Named::Item(Definition::Type(ty), _) if self.is_error(ty) => Err(self.excuse_arguments(call)),
            Named::Member(owner, of, _) => self.call_associated(owner, of.as_ref(), call),
            Named::Builtin(_) if self.is_builtin_function(&name_of(name)) => self.builtin_function(call),
            Named::Target(name) => {
                self.with_expressions(call, |this, arguments| this.target_test(name, arguments))
            }
            Named::Item(..) | Named::Builtin(_) => {
                Err(self.error(Extent::of(path), format!("`{name}` is not a function")))
            }
            Named::Unknown => {
                self.unknown_function(path);
                Err(self.excuse_arguments(call))
            }
        }
    }

    /// As for methods, the language's own functions of a type hide those of the user's traits only where Rust has them too.
    fn call_associated(&mut self, owner: Term, of: Option<&TraitRef>, mut call: Call) -> Lowered {
        let name = call.generic.name;
        if self.is_error(owner) {
            return Err(self.excuse_arguments(call));
        }
        let is_own = of.is_none() && self.has_builtin_function(owner, &call);
        let is_inherent =
            is_own && self.is_rusts_own(owner, &name_of(name)) && self.bounding_trait(owner, name).is_none();
        let sources = match (is_inherent, is_own) {
            (true, _) => &[],
            (_, true) => &[Source::User][..],
            _ => &SOURCES,
        };
        if let Some(candidate) = self.find_function(owner, of, sources, &mut call)? {
            return self.call_candidate(&candidate, owner, call);
        } else if is_own {
            return self.builtin_associated(owner, call);
        }
        let ty = self.describe(owner);
        match (self.shape(owner), of) {
            (Shape::Unknown(TypeClass::Any), None) => self.needs_turbofish(name),
            (_, Some(of)) => {
                self.error(name, format!("no `impl` of `{}` has a `{name}` for these types", of.of.name))
            }
            _ => self.error(name, format!("`{ty}` has no function `{name}` in kernels")),
        };
        Err(self.excuse_arguments(call))
    }

    /// Reports a function that is not known, at its first call.
    fn unknown_function(&mut self, path: &ExprPath) {
        let ident = &last_segment(&path.path).ident;
        let name = name_of(ident);
        if !self.unknown_names.insert(name.clone()) {
            return;
        }
        let owner = path.path.segments.iter().rev().nth(1).map(|owner| name_of(&owner.ident));
        let message = if let Some(owner) = owner.filter(|owner| owner.starts_with(char::is_uppercase)) {
            super::types::unknown_type(&owner)
        } else if super::builtin::is_method(&name) {
            format!("kernels have no function `{name}`; it is a method: `x.{name}(..)`")
        } else {
            let ours = self.program.prelude_functions(self.spans);
            let items = self.program.names(self.frame.scope, Namespace::Values);
            let own = items.filter(|(_, it)| matches!(it, Definition::Function(_))).map(|(name, _)| name);
            let known: Vec<&str> = own
                .chain(super::function_names().map(|name| -> &str { name }))
                .chain(ours.iter().map(String::as_str))
                .collect();
            let help =
                suggest::instead_of(&name).or_else(|| suggest::nearest(&name, known)).unwrap_or_else(|| {
                    "; yours must be in the kernel or its `#[kernels]` module, or be `pub` in another".into()
                });
            format!("kernels have no function `{name}`{help}")
        };
        self.error(Extent::of(path), message);
    }
}
