//! Lowers blocks, the items in them, and `let`.

use super::initialisation::Event;
use super::place::{Mutability, Place, Root};
use super::{Lowerer, Operand};
use crate::attrs::{Annotations, Site};
use crate::resolve::{Declared, Definition};
use crate::spans::Extent;
use crate::syntax::ungroup;
use std::rc::Rc;
use syn::{Block, Expr, Item, ItemFn, Local, Pat, Stmt};
use wavesmith_runtime::typeck::Term;

impl Lowerer<'_> {
    pub(super) fn kernel_body(&mut self, function: &ItemFn) {
        let value = self.block(&function.block, None);
        if !self.calls.kernel_declares_result {
            self.expect_nothing(value);
        }
        self.check_uncalled_closures();
    }

    pub(super) fn expect_nothing(&mut self, value: Option<Operand>) {
        if let Some(operand) = value.filter(|operand| !self.is_mistake(operand.value)) {
            self.error_at(operand.location, "this value is not used; end the statement with `;`");
        }
    }

    pub(super) fn block(&mut self, block: &Block, hint: Option<Term>) -> Option<Operand> {
        self.in_block(|this| {
            this.declare_items(block);
            let mut value = None;
            for (index, statement) in block.stmts.iter().enumerate() {
                this.expect_nothing(value);
                value = this.statement(statement, hint.filter(|_| index + 1 == block.stmts.len()));
            }
            value
        })
    }

    /// Gives a block's items a scope, since they are visible throughout it.
    pub(super) fn declare_items(&mut self, block: &Block) {
        let mut items = crate::items::in_block(block).peekable();
        if items.peek().is_none() {
            return;
        }
        let (scope, mut constants) = (self.program.open(self.frame.scope), Vec::new());
        self.frame.scope = scope;
        for item in items {
            let mut functions = Vec::new();
            match self.program.declare(scope, item.clone(), self.spans) {
                Some(Declared::Named(Definition::Function(function))) => functions.push((function, None)),
                Some(Declared::Named(Definition::Constant(constant))) => {
                    Annotations::parse(crate::items::attributes(item), Site::Function, self.spans);
                    constants.push(constant);
                }
                Some(Declared::Impl(block)) => {
                    functions.extend(block.functions().map(|function| (function, Some(Rc::clone(&block)))));
                }
                Some(Declared::Named(_)) => {}
                None if matches!(item, Item::Use(_)) => {}
                None if matches!(item, Item::Static(_)) => {
                    _ = self.error(
                        Extent::of(item),
                        "a kernel has no `static`; use a `const`, LDS or an argument",
                    )
                }
                None => _ = self.error(Extent::of(item), "this kind of item cannot be inside a kernel"),
            }
            // Those of a function that is inlined again have been seen to.
            let is_first = self.frame.is_first;
            functions.iter().for_each(|(function, _)| function.is_checked.set(!is_first));
            self.local_functions.extend(functions.into_iter().filter(|_| is_first));
        }
        // As in Rust, a constant is evaluated even if nothing uses it.
        for constant in constants {
            let location = self.locate(&constant.name);
            self.lower_constant(&constant, scope, None, location);
        }
    }

    pub(super) fn statement(&mut self, statement: &Stmt, hint: Option<Term>) -> Option<Operand> {
        match statement {
            Stmt::Expr(expr, None) => self.expression(expr, hint),
            Stmt::Expr(expr, Some(_)) => self.expression(expr, None).and(None),
            Stmt::Local(local) => self.annotated_statement(&local.attrs, &mut |this| {
                this.local(local);
                None
            }),
            Stmt::Macro(call) => {
                let value =
                    self.annotated_statement(&call.attrs, &mut |this| this.macro_call(&call.mac, hint));
                value.filter(|_| call.semi_token.is_none())
            }
            Stmt::Item(_) => None,
        }
    }

    fn local(&mut self, local: &Local) {
        let (pattern, written) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, Some(&*typed.ty)),
            pattern => (pattern, None),
        };
        let Some(init) = &local.init else {
            let ty = written.map(|ty| self.ty(ty));
            return self.declare_unset(pattern, ty);
        };
        let pairs = match (pattern, written, ungroup(&init.expr)) {
            (Pat::Tuple(names), None, Expr::Tuple(values))
                if names.elems.len() == values.elems.len()
                    && values.elems.iter().any(|it| self.lds_function(it).is_some()) =>
            {
                names.elems.iter().zip(&values.elems).collect()
            }
            _ => vec![(pattern, &*init.expr)],
        };
        let evaluate = |(pattern, value): (&'_ Pat, &Expr)| match (pattern, self.lds_function(value)) {
            (Pat::Ident(name), Some(function)) => (self.declare_lds(name, function, written, value), true),
            _ => (self.subject(pattern, value, written), false),
        };
        let initials: Vec<_> = pairs.iter().copied().map(evaluate).collect();
        for ((pattern, _), (place, is_lds)) in pairs.into_iter().zip(initials) {
            match (pattern, &init.diverge) {
                (Pat::Ident(name), _) if is_lds => self.bind_lds(&name.ident, place),
                (_, Some((_, otherwise))) => self.let_else(pattern, place, otherwise),
                (_, None) => self.bind_irrefutable(pattern, place),
            }
        }
    }

    /// `let x;`
    fn declare_unset(&mut self, pattern: &Pat, ty: Option<Term>) {
        // Nothing is inferred in code that cannot be reached.
        let ty =
            ty.unwrap_or_else(|| if self.region.is_some() { self.terms().unknown() } else { Term::ERROR });
        match pattern {
            Pat::Wild(_) => {}
            Pat::Paren(paren) => self.declare_unset(&paren.pat, Some(ty)),
            Pat::Ident(name) if name.by_ref.is_none() && name.subpat.is_none() => {
                let (text, location) = (self.value_name(&name.ident), self.locate(&name.ident));
                let mutability =
                    if name.mutability.is_some() { Mutability::Mutable } else { Mutability::Once };
                let place = Place::new(Root::Variable(self.new_variable(text, ty)), ty, mutability, location);
                let local = Some(self.bind_place(&name.ident, place.clone()));
                self.note(Event::Declare, &Place { local, name: Some(name.ident.clone()), ..place });
            }
            Pat::Tuple(tuple) => {
                let value = self.witness(ty);
                let whole = Operand { value, location: self.locate(tuple.paren_token.span.join()) };
                let whole = self.temporary(whole);
                let fields = self.tuple_fields(whole, tuple.elems.len());
                tuple
                    .elems
                    .iter()
                    .zip(fields)
                    .for_each(|(pattern, field)| self.declare_unset(pattern, Some(field.ty)));
            }
            _ => {
                self.error(
                    Extent::of(pattern),
                    "without a value, a `let` declares a name or a tuple of names",
                );
                self.excuse_names(pattern);
            }
        }
    }
}
