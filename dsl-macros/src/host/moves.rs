//! Tells whether a function surely keeps Rust's rules of moves and borrows. A kernel copies every value, and has no
//! borrow checker. The answer errs towards doubt.

use super::bounds::Context;
use super::calls::is_among;
use super::rewrite::{Doubt, operator_method};
use crate::items::words;
use crate::macro_calls::Arguments;
use crate::syntax::name_of;
use crate::syntax::{as_ident, ungroup};
use crate::typed::Ty;
use quote::{ToTokens, quote};
use std::collections::HashSet;
use syn::visit::{self, Visit};
use syn::{Block, Expr, Ident, Pat, Signature, Stmt, UnOp};

struct Local {
    name: String,
    /// Whether it, or what it refers to, can be written.
    is_writable: bool,
}

struct Checker<'a> {
    context: &'a Context<'a>,
    /// Those in scope, innermost last.
    locals: Vec<Local>,
    /// By their places among the locals.
    moved: HashSet<usize>,
    /// How many of the locals are outside the innermost loop or closure, which must not move them for good.
    outside: usize,
    is_sure: bool,
}

pub fn check(context: &Context, signature: &Signature, body: &Block) -> Doubt {
    let mut checker =
        Checker { context, locals: Vec::new(), moved: HashSet::new(), outside: 0, is_sure: true };
    for input in &signature.inputs {
        match input {
            syn::FnArg::Typed(input) => checker.visit_pat(&input.pat),
            syn::FnArg::Receiver(_) => checker.locals.push(Local { name: "self".into(), is_writable: true }),
        }
    }
    checker.visit_block(body);
    if checker.is_sure { Doubt::None } else { Doubt::Rules }
}

fn has_references(ty: &Ty) -> bool {
    ty.any(&|ty| matches!(ty, Ty::Reference { .. }))
}

/// The variable that a place is in.
fn root(place: &Expr) -> Option<&Ident> {
    match ungroup(place) {
        Expr::Field(syn::ExprField { base: whole, .. })
        | Expr::Index(syn::ExprIndex { expr: whole, .. })
        | Expr::Reference(syn::ExprReference { expr: whole, .. })
        | Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), expr: whole, .. }) => root(whole),
        place => as_ident(place),
    }
}

fn bindings(pattern: &Pat) -> Vec<&syn::PatIdent> {
    struct Finder<'a>(Vec<&'a syn::PatIdent>);
    impl<'a> Visit<'a> for Finder<'a> {
        fn visit_pat_ident(&mut self, binding: &'a syn::PatIdent) {
            self.0.extend((!crate::free_names::is_capitalised(&binding.ident)).then_some(binding));
            visit::visit_pat_ident(self, binding);
        }
    }
    let mut finder = Finder(Vec::new());
    finder.visit_pat(pattern);
    finder.0
}

impl Checker<'_> {
    fn find(&self, name: &str) -> Option<usize> {
        self.locals.iter().rposition(|local| local.name == name)
    }

    fn local(&self, expr: &Expr) -> Option<usize> {
        self.find(&name_of(as_ident(expr)?))
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let count = self.locals.len();
        visit(self);
        self.locals.truncate(count);
        self.moved.retain(|&local| local < count);
    }

    /// Code that may run again.
    fn repeated(&mut self, visit: impl FnOnce(&mut Self)) {
        let (before, outside) = (self.moved.clone(), std::mem::replace(&mut self.outside, self.locals.len()));
        self.scoped(visit);
        self.is_sure &= self.moved.is_subset(&before);
        (self.moved, self.outside) = (before, outside);
    }

    /// Only one of them runs.
    fn either<T>(&mut self, ways: impl IntoIterator<Item = T>, visit: impl Fn(&mut Self, T)) {
        let (before, mut after) = (self.moved.clone(), HashSet::new());
        for way in ways {
            self.moved.clone_from(&before);
            self.scoped(|this| visit(this, way));
            after.extend(self.moved.drain());
        }
        self.moved = after;
    }

    /// A place that is not moved from, or else a value.
    fn borrow(&mut self, place: &Expr) {
        match ungroup(place) {
            Expr::Field(field) => self.borrow(&field.base),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => self.borrow(&unary.expr),
            Expr::Index(index) => {
                self.borrow(&index.expr);
                self.visit_expr(&index.index);
            }
            Expr::Path(_) => {
                self.is_sure &= self.local(place).is_none_or(|local| !self.moved.contains(&local))
            }
            value => self.visit_expr(value),
        }
    }

    /// Takes the value out of a place.
    fn take(&mut self, mut place: &Expr) {
        while let Expr::Field(field) = ungroup(place) {
            place = &field.base;
            self.is_sure &= self.context.types.of(place).referent().1 == 0;
        }
        self.is_sure &= !matches!(ungroup(place), Expr::Index(_) | Expr::Unary(_));
        self.moved.extend(self.local(place));
    }

    /// A subject is moved from only if a pattern takes a part that cannot be copied.
    fn matched<'p>(&mut self, subject: &Expr, patterns: impl IntoIterator<Item = &'p Pat>) {
        let is_by_reference = self.context.types.of(subject).referent().1 > 0;
        let takes = |binding: &syn::PatIdent| {
            binding.by_ref.is_none() && !self.context.is_copy(self.context.types.of_binding(&binding.ident))
        };
        match patterns.into_iter().flat_map(bindings).any(takes) && !is_by_reference {
            true => self.visit_expr(subject),
            false => self.borrow(subject),
        }
    }

    /// What one argument borrows mutably, no other may use, but for a number that is worked out before.
    fn arguments<'e>(&mut self, arguments: impl IntoIterator<Item = &'e Expr>) {
        let arguments =
            Vec::from_iter(arguments.into_iter().map(|argument| (argument, self.context.types.of(argument))));
        for (index, &(argument, ty)) in arguments.iter().enumerate() {
            if !matches!(ty, Ty::Reference { mutable: true, .. }) {
                self.visit_expr(argument);
                continue;
            }
            self.borrow(argument);
            let Some(root) = root(argument).map(name_of) else { continue };
            let mut others = arguments
                .iter()
                .enumerate()
                .filter(|&(other, (_, ty))| other > index || other < index && has_references(ty));
            self.is_sure &= others.all(|(_, (other, _))| !words(other.to_token_stream()).contains(&root));
        }
    }

    /// A reference that a `let` keeps is sure only if nothing else then uses the writable variables that it came from.
    fn kept(&mut self, local: &syn::Local, rest: &[Stmt]) {
        let names = bindings(&local.pat);
        let Some(init) = local
            .init
            .as_ref()
            .filter(|_| names.iter().any(|name| has_references(self.context.types.of_binding(&name.ident))))
        else {
            return;
        };
        let sources = match root(&init.expr) {
            Some(root) => vec![name_of(root)],
            None => words(init.expr.to_token_stream()),
        };
        let later = words(quote!(#(#rest)*));
        let is_in_use = |source: &String| {
            let is_hidden = names.iter().any(|name| name.ident == source);
            self.find(source).is_some_and(|local| self.locals[local].is_writable)
                && later.contains(source)
                && !is_hidden
        };
        self.is_sure &= !sources.iter().any(is_in_use);
    }
}

impl Visit<'_> for Checker<'_> {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_type(&mut self, _: &syn::Type) {}

    fn visit_pat(&mut self, pattern: &Pat) {
        for binding in bindings(pattern) {
            let is_lent = self
                .context
                .types
                .of_binding(&binding.ident)
                .any(&|ty| matches!(ty, Ty::Reference { mutable: true, .. }));
            self.locals.push(Local {
                name: name_of(&binding.ident),
                is_writable: binding.mutability.is_some() || is_lent,
            });
        }
    }

    fn visit_block(&mut self, block: &Block) {
        self.scoped(|this| {
            for (index, statement) in block.stmts.iter().enumerate() {
                let Stmt::Local(local) = statement else {
                    this.visit_stmt(statement);
                    continue;
                };
                this.kept(local, &block.stmts[index + 1..]);
                if let Some(init) = &local.init {
                    match &local.pat {
                        Pat::Ident(_) | Pat::Type(_) => this.visit_expr(&init.expr),
                        pattern => this.matched(&init.expr, [pattern]),
                    }
                    this.either([init.diverge.as_ref(), None], |this, way| {
                        way.into_iter().for_each(|(_, other)| this.visit_expr(other))
                    });
                }
                this.visit_pat(&local.pat);
            }
        });
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        match Arguments::of(call) {
            Some(Arguments::List(list)) if call.path.is_ident("dbg") => {
                list.iter().for_each(|value| self.visit_expr(value))
            }
            Some(Arguments::List(list)) => list.iter().for_each(|value| self.borrow(value)),
            Some(Arguments::Matches(subject, pattern, _)) => self.matched(&subject, [&*pattern]),
            None => self.is_sure = false,
        }
    }

    fn visit_expr(&mut self, expr: &Expr) {
        match ungroup(expr) {
            Expr::Path(_) if self.local(expr).is_none() => {}
            place @ (Expr::Path(_)
            | Expr::Field(_)
            | Expr::Index(_)
            | Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), .. })) => {
                self.borrow(place);
                if !self.context.is_copy(self.context.types.of(place)) {
                    self.take(place);
                }
            }
            Expr::Reference(reference) => self.borrow(&reference.expr),
            Expr::Assign(assign) => {
                self.visit_expr(&assign.right);
                match self.local(&assign.left) {
                    Some(local) => {
                        self.is_sure &= !has_references(self.context.types.of(&assign.right));
                        self.moved.remove(&local);
                    }
                    None => self.borrow(&assign.left),
                }
            }
            Expr::Binary(binary) => match operator_method(&binary.op) {
                Some((_, false)) => visit::visit_expr_binary(self, binary),
                Some((_, true)) => {
                    self.visit_expr(&binary.right);
                    self.borrow(&binary.left);
                }
                None => [&binary.left, &binary.right].into_iter().for_each(|side| self.borrow(side)),
            },
            Expr::Repeat(array) => {
                self.is_sure &= self.context.is_copy(self.context.types.of(&array.expr));
                self.visit_expr(&array.expr);
            }
            Expr::Call(call) => {
                self.borrow(&call.func);
                self.arguments(&call.args);
            }
            Expr::MethodCall(call) => {
                let ty = self.context.types.of(&call.receiver);
                let mut receivers = self.context.receivers(&call.method).peekable();
                let is_lent = match receivers.peek() {
                    Some(_) => {
                        receivers.all(|receiver| matches!(receiver.kind, syn::ReceiverKind::Reference(..)))
                    }
                    None if matches!(ty.referent().0, Ty::Array(..) | Ty::Slice(_)) => {
                        !is_among(&call.method, "map into_iter")
                    }
                    None => is_among(
                        &call.method,
                        "clone next len is_some is_none is_ok is_err as_ref as_mut contains",
                    ),
                };
                self.is_sure &= is_lent || ty.referent().1 == 0 || self.context.is_copy(ty.referent().0);
                if is_lent || ty.referent().1 > 0 {
                    self.borrow(&call.receiver)
                } else {
                    self.visit_expr(&call.receiver)
                }
                self.arguments(&call.args);
            }
            Expr::Struct(literal) => {
                literal.fields.iter().for_each(|field| self.visit_expr(&field.expr));
                literal.rest.iter().for_each(|rest| self.visit_expr(rest));
            }
            Expr::Let(test) => {
                self.matched(&test.expr, [&*test.pat]);
                self.visit_pat(&test.pat);
            }
            Expr::If(branch) => self.scoped(|this| {
                this.visit_expr(&branch.cond);
                this.either([true, false], |this, holds| match holds {
                    true => this.visit_block(&branch.then_branch),
                    false => branch.else_branch.iter().for_each(|(_, other)| this.visit_expr(other)),
                });
            }),
            Expr::Match(cases) => {
                self.matched(&cases.expr, cases.arms.iter().map(|arm| &arm.pat));
                self.either(&cases.arms, |this, arm| {
                    let (pattern, guard) = crate::syntax::split_guard(arm);
                    this.visit_pat(pattern);
                    guard.into_iter().chain([&*arm.body]).for_each(|expr| this.visit_expr(expr));
                });
            }
            Expr::ForLoop(repeat) => {
                self.visit_expr(&repeat.expr);
                self.repeated(|this| {
                    this.visit_pat(&repeat.pat);
                    this.visit_block(&repeat.body);
                });
            }
            // A jump could skip the assignment that revives a variable.
            Expr::Break(_) | Expr::Continue(_) => {
                self.is_sure &= self.moved.iter().all(|&local| local >= self.outside);
                visit::visit_expr(self, ungroup(expr));
            }
            repeated @ (Expr::Loop(_) | Expr::While(_) | Expr::Closure(_)) => {
                self.repeated(|this| visit::visit_expr(this, repeated))
            }
            other => visit::visit_expr(self, other),
        }
    }
}
