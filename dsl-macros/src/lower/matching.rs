//! Lowers the constructs that branch on a pattern: `match`, `if let`, `let .. else`, `matches!` and `?`.
//!
//! A `match` is a chain of conditionals. The arm that makes it exhaustive needs no test.

use super::exhaustive::Cover;
use super::pattern::{Matched, without_choices};
use super::place::Place;
use super::{Lowerer, Operand};
use crate::attrs::{Annotations, Site};
use crate::spans::Extent;
use crate::syntax::split_guard;
use syn::{Arm, Expr, ExprLet, ExprMatch, ExprTry, Pat};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::Term;

/// Each arm nests one conditional deeper.
const MAX_ARMS: usize = 64;

/// A `match` whose arms are being lowered.
struct Cases<'a> {
    written: &'a ExprMatch,
    subject: Place,
    /// Those of the arms so far that have no guard.
    covers: Vec<Cover>,
}

impl Lowerer<'_> {
    pub(super) fn matching(&mut self, written: &ExprMatch, hint: Option<Term>) -> Option<Operand> {
        let cases = written.arms.iter().map(|arm| split_guard(arm).0.clone()).collect();
        let all = Pat::Or(syn::PatOr { attrs: Vec::new(), leading_vert: None, cases });
        let subject = self.subject(&all, &written.expr, None);
        if written.arms.len() > MAX_ARMS {
            let message = format!("a `match` has at most {MAX_ARMS} arms; index an array instead");
            return Some(self.refuse(written.match_token.span, message));
        }
        self.arms(&mut Cases { written, subject, covers: Vec::new() }, &written.arms, hint)
    }

    /// `arms` are those that are still to be tried.
    fn arms(&mut self, cases: &mut Cases, arms: &[Arm], hint: Option<Term>) -> Option<Operand> {
        let Some((arm, rest)) = arms.split_first() else {
            if !cases.covers.iter().any(Cover::has_mistake) {
                let message = "this `match` does not cover every value; add the missing arms, or `_ => ..`";
                self.error(cases.written.match_token.span, message);
            }
            let location = self.locate(cases.written.match_token.span);
            self.leave_kernel(location);
            return None;
        };
        Annotations::parse(&arm.attrs, Site::Function, self.spans);
        let (pattern, guard) = split_guard(arm);
        let location = self.locate(Extent::of(pattern));
        let matched = self.guarded(pattern, guard, &cases.subject, location);
        let is_mistaken = matched.cover.has_mistake();
        cases.covers.extend((guard.is_none() || is_mistaken).then(|| matched.cover.clone()));
        let is_last = guard.is_none()
            && !cases.covers.iter().any(Cover::has_mistake)
            && Cover::is_exhaustive(&cases.covers);
        let body = |this: &mut Self, hint| {
            this.in_block(|this| {
                this.declare(&matched.bindings);
                this.expression(&arm.body, hint)
            })
        };
        if is_last {
            // A name that was meant as a constant takes every value.
            if let (Some(next), Pat::Ident(_) | Pat::Wild(_), None) = (rest.first(), pattern, matched.test) {
                self.error(Extent::of(&next.pat), "this arm is never reached");
            }
            return body(self, hint);
        }
        let test = self.fits_pattern(&matched, location);
        self.branch_on((test, None), hint, location, |this, fits, hint| {
            if fits { body(this, hint) } else { this.arms(cases, rest, hint) }
        })
    }

    /// The guard becomes part of the test. As in Rust, it is tried with the names from each side of a `|` in turn.
    fn guarded(
        &mut self,
        pattern: &Pat,
        guard: Option<&Expr>,
        subject: &Place,
        location: Location,
    ) -> Matched {
        let Some(guard) = guard else { return self.refutable(pattern, subject.clone()) };
        let choices = without_choices(pattern, MAX_ARMS).unwrap_or_else(|| {
            self.error(
                Extent::of(pattern),
                format!("a guard is tried for at most {MAX_ARMS} choices of `|`"),
            );
            vec![pattern.clone()]
        });
        let (mut all, mut is_open) = (Vec::new(), None::<Operand>);
        for (index, choice) in choices.iter().enumerate() {
            let mut matched = self.refutable(choice, subject.clone());
            let holds = |this: &mut Self| {
                this.in_block(|this| {
                    this.declare(&matched.bindings);
                    this.operand(guard)
                })
            };
            let test = match self.combined(Operator::And, is_open.into_iter().chain(matched.test)) {
                Some(test) => self.short_circuit((test, None), false, location, holds),
                None => holds(self),
            };
            if index + 1 < choices.len() {
                let fails = self.assign(Operator::Not, &[test], location);
                is_open = self.combined(Operator::And, is_open.into_iter().chain([fails]));
            }
            matched.test = Some(test);
            all.push(matched);
        }
        self.alternatives(&Vec::from_iter(&choices), all)
    }

    fn fits_pattern(&mut self, matched: &Matched, location: Location) -> Operand {
        matched.test.unwrap_or_else(|| self.constant(Scalar::Bool, 1, location))
    }

    /// `matches!(subject, pattern if guard)`.
    pub(super) fn matches(
        &mut self,
        subject: &Expr,
        pattern: &Pat,
        guard: Option<&Expr>,
        location: Location,
    ) -> Operand {
        let subject = self.subject(pattern, subject, None);
        let matched = self.guarded(pattern, guard, &subject, location);
        self.fits_pattern(&matched, location)
    }

    /// Declares the pattern's names, and gives whether the value fits it.
    pub(super) fn let_condition(&mut self, written: &ExprLet) -> Operand {
        let (subject, location) =
            (self.subject(&written.pat, &written.expr, None), self.locate(written.let_token.span));
        let matched = self.refutable(&written.pat, subject);
        self.declare(&matched.bindings);
        self.fits_pattern(&matched, location)
    }

    pub(super) fn let_else(&mut self, pattern: &Pat, subject: Place, otherwise: &Expr) {
        let (matched, location) = (self.refutable(pattern, subject), self.locate(Extent::of(pattern)));
        let test = self.fits_pattern(&matched, location);
        self.branch_on((test, None), None, location, |this, fits, _| {
            if !fits
                && this.expression(otherwise, None).is_none_or(|it| !this.is_mistake(it.value))
                && this.region.is_some()
            {
                this.error(
                    otherwise,
                    "this must not reach its end; leave it with `return`, `break`, `continue` or `panic!`",
                );
            }
            None
        });
        self.declare(&matched.bindings);
    }

    /// `e?`, of an `Option` or a `Result`.
    pub(super) fn attempt(&mut self, written: &ExprTry) -> Operand {
        let (operand, location) = (self.value(&written.expr, None), self.locate(written.question_token.span));
        let ty = self.term(operand.value);
        let ours = self.adt_of(ty).filter(|adt| self.program.is_prelude(adt.scope));
        let found = ours.as_ref().and_then(|adt| adt.variant("Some").or(adt.variant("Ok")));
        let problem = match (ours.zip(found), self.frame.exit.zip(self.return_type())) {
            _ if self.is_error(ty) => return operand,
            (None, _) => format!("`?` needs an `Option` or a `Result`, but this is `{}`", self.describe(ty)),
            (_, None) => {
                "a kernel returns nothing, so `?` cannot leave it; write `let Some(x) = .. else { return };`"
                    .into()
            }
            (Some((adt, success)), Some((exit, output))) => {
                let tag = self.field(operand, 0);
                let succeeds = self.is_variant(&adt, success, tag).expect("it has two variants");
                self.branch_on((succeeds, None), None, location, |this, succeeds, _| {
                    if !succeeds {
                        let failure = this.failure(operand, adt.variant("Err"), output, location);
                        this.escape(exit, Some(failure), location);
                    }
                    None
                });
                let payload = self.field(operand, 1 + success);
                return self.field(payload, 0);
            }
        };
        Operand { value: self.error_at(location, problem), location }
    }

    /// What `?` returns: `None`, or the error that is in that variant, converted for the function's type.
    fn failure(
        &mut self,
        operand: Operand,
        error: Option<usize>,
        output: Term,
        location: Location,
    ) -> Operand {
        let Some(variant) = error else { return self.construct_ours("None", &[], location) };
        let payload = self.field(operand, 1 + variant);
        let error = self.field(payload, 0);
        self.call_prelude("converted_error", &[error], Some(output), location)
    }
}
