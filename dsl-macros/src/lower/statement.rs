//! Lowers blocks, `let` and `const`, and applies the annotations on statements.

use super::{Lowerer, MISTAKE, Operand, UNKNOWN, call, ungroup};

use crate::scope::{Binding, Mark, State, Variable, name_of};
use crate::spans::Extent;
use crate::statement_attrs::attributes;
use syn::visit::Visit;
use syn::{Block, Expr, GenericArgument, Local, Pat, PatIdent, PathArguments, Stmt};
use wavesmith_runtime::ir::*;

/// What a `let` gives one of its patterns.
enum Initial<'a> {
    Name(&'a syn::Ident, Binding),
    Value(&'a Pat, Operand),
}

impl Lowerer<'_> {
    pub(super) fn body(&mut self, body: &Block) {
        let value = self.block(body);
        if !self.declares_result {
            self.expect_nothing(value);
        }
        if self.region.is_none() && self.graph.regions[self.graph.body()].exit.kind == ExitKind::Yield {
            let body = self.graph.body();
            self.graph.regions[body].exit.kind = ExitKind::Unreachable;
        }
    }

    pub(super) fn expect_nothing(&mut self, value: Option<Operand>) {
        if let Some(operand) = value.filter(|operand| !self.is_mistake(operand.value)) {
            self.error(
                self.spans.extent(operand.location),
                "this value is not used; end the statement with `;`",
            );
        }
    }

    pub(super) fn block(&mut self, block: &Block) -> Option<Operand> {
        let mark = self.open_block(block);
        let value = self.statements(&block.stmts);
        self.scope.close(mark);
        value
    }

    /// Begins a block's scope with its items, which are visible throughout it.
    pub(super) fn open_block(&mut self, block: &Block) -> Mark {
        let mark = self.scope.open();
        let items = crate::items::in_block(block);
        for item in items.clone().filter(|item| crate::items::name(item).is_none()) {
            self.has_use |= matches!(item, syn::Item::Use(_));
            let message = match item {
                syn::Item::Use(_) => "put this `use` outside the function",
                _ => "the items allowed in a kernel are `const`, `fn`, `type` and `struct`",
            };
            self.error(Extent::of(item), message);
        }
        let names = items.clone().filter_map(crate::items::name);
        self.declare_items(
            &crate::items::needed(
                items.filter(|item| crate::items::name(item).is_some()),
                quote::quote!(#(#names)*),
            ),
            false,
        );
        mark
    }

    pub(super) fn statements(&mut self, statements: &[Stmt]) -> Option<Operand> {
        let mut value = None;
        for statement in statements {
            self.expect_nothing(value);
            value = match statement {
                Stmt::Expr(expr, semicolon) => self.expression(expr).filter(|_| semicolon.is_none()),
                Stmt::Local(local) => self.annotated_statement(&local.attrs, &mut |this| {
                    this.local(local);
                    None
                }),
                Stmt::Macro(call) => {
                    let value = self.annotated_statement(&call.attrs, &mut |this| this.macro_call(&call.mac));
                    value.filter(|_| call.semi_token.is_none())
                }
                Stmt::Item(_) => None,
            };
        }
        value
    }

    /// An expression's value; `None` if it has none.
    pub(super) fn expression(&mut self, expr: &Expr) -> Option<Operand> {
        self.depth += 1;
        let value = match attributes(expr) {
            [] => self.unannotated(expr),
            attributes => self.annotated(attributes, expr),
        };
        self.depth -= 1;
        value
    }

    fn local<'a>(&mut self, local: &'a Local) {
        let (pattern, ty) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, Some(&*typed.ty)),
            pattern => (pattern, None),
        };
        let Some(init) = &local.init else {
            let ty = ty.map(|ty| self.ty(ty));
            return self.bind(pattern, None, ty);
        };
        if init.diverge.is_some() {
            return self.refuse_pattern(pattern, "kernels have no `let .. else`; use `if`");
        }
        // Without a tuple between them, names may stand for what is no value, and a pointer keeps its own cache policy.
        let pairs = match (pattern, ty, ungroup(&init.expr)) {
            (Pat::Wild(_), None, _) => {
                self.expression(&init.expr);
                return;
            }
            (Pat::Tuple(names), None, Expr::Tuple(values)) if names.elems.len() == values.elems.len() => {
                names.elems.iter().zip(&values.elems).collect()
            }
            _ => vec![(pattern, &*init.expr)],
        };
        let evaluate = |(pattern, value): (&'a Pat, &Expr)| match pattern {
            Pat::Ident(name) if let Some(binding) = self.non_value(name, ty, value) => {
                Initial::Name(&name.ident, binding)
            }
            _ => Initial::Value(pattern, self.operand(value)),
        };
        for initial in pairs.into_iter().map(evaluate).collect::<Vec<_>>() {
            match initial {
                Initial::Name(name, binding) => self.scope.bind(name, binding),
                Initial::Value(pattern, operand) => {
                    let ty = ty.map(|ty| self.ty(ty));
                    self.bind(pattern, Some(operand), ty);
                }
            }
        }
    }

    /// What the name stands for, if the expression is memory, a part of it, or a position.
    fn non_value(&mut self, name: &PatIdent, ty: Option<&syn::Type>, expr: &Expr) -> Option<Binding> {
        if let Some(function) = self.bare_call(expr) {
            self.refuse_variable_as_callee(expr);
            return match function.ident.to_string().as_str() {
                "lds" => Some(self.lds(name, &function.arguments, ty, expr)),
                _ if ty.is_some() => None,
                "lds_tile" | "lds_ring" => Some(self.declare_shared(name, function.into(), expr)),
                _ => call::position(&function.ident).map(Binding::Position),
            };
        }
        Some(match ungroup(expr) {
            _ if ty.is_some() => return None,
            _ if self.names_shared(expr) => {
                self.shared(expr).map_or_else(Binding::Value, |it| self.keep_shared(it))
            }
            _ if self.names_strided(expr) => {
                self.strided(expr).map_or_else(Binding::Value, |it| self.keep_strided(it))
            }
            Expr::Reference(borrow) if self.names_slice(&borrow.expr) => {
                self.borrow_subslice(&borrow.expr, borrow.mutability.is_some())
            }
            _ => return None,
        })
    }

    fn lds(
        &mut self,
        name: &PatIdent,
        generics: &PathArguments,
        declared: Option<&syn::Type>,
        call: &Expr,
    ) -> Binding {
        let written = match generics {
            PathArguments::AngleBracketed(generics) => match generics.args.first() {
                Some(GenericArgument::Type(ty)) if generics.args.len() == 1 && declared.is_none() => Some(ty),
                _ => None,
            },
            _ => declared,
        };
        match written.map(|ty| self.element_type(ty)) {
            Some(ty @ Type::Array(_)) => {
                let data = LdsData {
                    name: name_of(&name.ident),
                    ty,
                    synchronised: false,
                    location: self.spans.locate(call),
                };
                let memory = Memory::Lds(self.graph.declarations.lds.push(data));
                Binding::Memory { memory, mutable: name.mutability.is_some() }
            }
            Some(MISTAKE) => Binding::Value(self.mistake()),
            _ => Binding::Value(self.error(call, "`lds` takes one array type, as in `lds::<[f32; 256]>()`")),
        }
    }

    /// Binds a pattern to a value, or declares its variable for a later assignment.
    pub(super) fn bind(&mut self, pattern: &Pat, operand: Option<Operand>, ty: Option<Type>) {
        match (pattern, operand) {
            (Pat::Paren(paren), _) => self.bind(&paren.pat, operand, ty),
            (Pat::Ident(pattern), _) if pattern.by_ref.is_none() && pattern.subpat.is_none() => {
                self.bind_name(pattern, operand, ty);
            }
            (Pat::Wild(_), _) => {
                operand.zip(ty).into_iter().for_each(|(operand, ty)| self.ascribe(operand, ty))
            }
            (Pat::Slice(slice), Some(array)) if !slice.elems.iter().any(|e| matches!(e, Pat::Rest(_))) => {
                ty.into_iter().for_each(|ty| self.ascribe(array, ty));
                for (pattern, element) in slice.elems.iter().zip(self.elements(array, slice.elems.len())) {
                    self.bind(pattern, Some(element), None);
                }
            }
            (Pat::Tuple(tuple), Some(whole)) if !tuple.elems.iter().any(|e| matches!(e, Pat::Rest(_))) => {
                ty.into_iter().for_each(|ty| self.ascribe(whole, ty));
                for (pattern, field) in tuple.elems.iter().zip(self.tuple_fields(whole, tuple.elems.len())) {
                    self.bind(pattern, Some(field), None);
                }
            }
            (Pat::Struct(structure), Some(whole)) => {
                ty.into_iter().for_each(|ty| self.ascribe(whole, ty));
                match self.struct_fields(structure, whole) {
                    Ok(fields) => {
                        fields.into_iter().for_each(|(pattern, field)| self.bind(pattern, Some(field), None))
                    }
                    Err(_) => self.excuse_names(pattern),
                }
            }
            _ => self.refuse_pattern(
                pattern,
                "a pattern is a name, `_`, or a whole array, tuple or struct such as `(a, b)`",
            ),
        }
    }

    fn bind_name(&mut self, pattern: &PatIdent, operand: Option<Operand>, ty: Option<Type>) {
        if let Some(Binding::Constant(..) | Binding::Side(_)) = self.scope.peek(&name_of(&pattern.ident)) {
            self.error(
                &pattern.ident,
                format!("`{}` is a constant, so no variable can have its name", pattern.ident),
            );
        }
        let (name, mutable) = (self.text(name_of(&pattern.ident)), pattern.mutability.is_some());
        let value = match operand {
            Some(_) if ty == Some(MISTAKE) => Some(self.mistake()),
            _ => operand.map(|operand| operand.value),
        };
        value.into_iter().for_each(|value| self.name(value, name));
        if let (Some(value), false, None) = (value, mutable, &ty) {
            return self.scope.bind(&pattern.ident, Binding::Value(value));
        }
        let witness = self.witness(ty.unwrap_or(UNKNOWN));
        operand.into_iter().for_each(|operand| self.same_type(operand, witness));
        match value {
            Some(value) if !mutable => self.scope.bind(&pattern.ident, Binding::Value(value)),
            _ => {
                let state = value.map_or(State::Unset, State::Set);
                self.scope.declare(
                    &pattern.ident,
                    Variable { name, mutable, is_reference: false, witness },
                    state,
                );
            }
        }
    }

    /// Takes apart an array that must have that many elements.
    pub(super) fn elements(&mut self, array: Operand, count: usize) -> Vec<Operand> {
        let location = array.location;
        self.ascribe(array, Type::array(UNKNOWN, Static::Number(count as u32)));
        let element = |index| {
            let index = self.number(index, location);
            self.assign(Operator::Extract, &[array, index], location)
        };
        (0..count as u32).map(element).collect()
    }

    /// Reports a pattern, and binds its names so that their uses are not reported too.
    pub(super) fn refuse_pattern(&mut self, pattern: &Pat, message: &str) {
        self.error(Extent::of(pattern), message);
        self.excuse_names(pattern);
    }

    pub(super) fn excuse_names(&mut self, pattern: &Pat) {
        struct Names(Vec<syn::Ident>);
        impl Visit<'_> for Names {
            fn visit_pat_ident(&mut self, pattern: &PatIdent) {
                self.0.push(pattern.ident.clone());
            }
        }
        let (mistake, mut names) = (self.mistake(), Names(Vec::new()));
        names.visit_pat(pattern);
        names.0.iter().for_each(|name| self.scope.bind(name, Binding::Value(mistake)));
    }
}
