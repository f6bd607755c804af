//! Applies the annotations on a statement, a block or a loop.

use super::{Lowerer, Operand};
use crate::attrs::{Annotations, Site};
use crate::statement_attrs::attributes;
use crate::syntax::name_of;
use proc_macro2::Span;
use syn::{Attribute, Expr, Ident};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::Term;

/// What the annotations around the point being lowered have chosen. The innermost wins.
#[derive(Clone, Default)]
pub struct Choices {
    pub shape: Option<MmaShape>,
    pub route: Option<Route>,
    /// For `contract`.
    pub stages: Option<Setting>,
    /// How many calls of `contract` they have covered.
    pub contractions: usize,
    /// For the loops that a `for` over an iterator ends up in.
    pub loop_prefix: super::loops::Prefix,
    pattern: Box<[(Issue, Setting)]>,
}

type Lower<'a, 'b> = &'a mut dyn FnMut(&mut Lowerer<'b>) -> Option<Operand>;

impl<'b> Lowerer<'b> {
    pub(super) fn annotated_statement(
        &mut self,
        attributes: &[Attribute],
        lower: Lower<'_, 'b>,
    ) -> Option<Operand> {
        if attributes.is_empty() {
            return lower(self);
        }
        let annotations = Annotations::parse(attributes, Site::Statement, self.spans);
        self.with_choices(&annotations, lower)
    }

    pub(super) fn annotated(
        &mut self,
        written: &[Attribute],
        mut expr: &Expr,
        hint: Option<Term>,
    ) -> Option<Operand> {
        while let Expr::Group(group) = expr
            && attributes(&group.expr).is_empty()
        {
            expr = &group.expr;
        }
        let site = match expr {
            Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_) => Site::Loop,
            Expr::Block(_) | Expr::Unsafe(_) => Site::Block,
            _ => Site::Statement,
        };
        let mut annotations = Annotations::parse(written, site, self.spans);
        let pipeline = annotations.pipeline.take_if(|_| site == Site::Loop);
        let Annotations { priority, unroll, coordinates, interleave, .. } = &annotations;
        let mut bare = |this: &mut Self| match this.loop_prefix(expr, unroll, &pipeline) {
            Some(prefix) => this.repetition(expr, Some(prefix), hint),
            None => this.unannotated(expr, hint),
        };
        let mut interleaved = |this: &mut Self| match interleave {
            Some((pattern, span)) => this.interleaved(pattern, *span, &mut bare),
            None => bare(this),
        };
        let mut prioritised = |this: &mut Self| match priority {
            Some((level, comment)) => {
                let (level, comment) = (this.setting(level), comment.clone());
                let location = level.location;
                let priority = this.graph.declarations.priorities.push(PriorityData { level, comment });
                this.enclosed(Operation::Priority(priority), &[], location, &mut interleaved)
            }
            None => interleaved(this),
        };
        self.with_choices(&annotations, &mut |this| this.pinned(coordinates, &mut prioritised))
    }

    fn with_choices(&mut self, annotations: &Annotations, lower: Lower<'_, 'b>) -> Option<Operand> {
        let outer = self.choices.clone();
        if let Some(shape) = &annotations.shape {
            self.choices.shape = Some(shape.each_ref().map(|side| self.setting(side)));
        }
        if let Some((stages, _)) = &annotations.pipeline {
            self.choices.stages = Some(self.setting(stages));
        }
        self.choices.route = annotations.route.or(outer.route);
        let value = self.with_cache(&annotations.cache, lower);
        let has_contraction = self.choices.contractions > outer.contractions;
        self.choices = Choices { contractions: self.choices.contractions, ..outer };
        if let (Some((_, span)), false) = (&annotations.pipeline, has_contraction) {
            self.error(*span, "`#[pipeline]` goes on a `for` loop, or on a statement with `contract`");
        }
        value
    }

    /// The node that goes just before a loop.
    fn loop_prefix(
        &mut self,
        expr: &Expr,
        unroll: &Option<(Option<Expr>, Span)>,
        pipeline: &Option<(Expr, Span)>,
    ) -> Option<(Operation, Location)> {
        let is_counted = matches!(expr, Expr::ForLoop(_));
        let (span, problem) = match (unroll, pipeline) {
            (None, None) => return None,
            (Some((factor, span)), None) if is_counted || factor.is_some() => {
                let factor = factor.as_ref().map(|factor| self.setting(factor));
                return Some((Operation::Unroll(factor), self.locate(*span)));
            }
            (None, Some((stages, span))) if is_counted => {
                return Some((Operation::Pipeline(self.setting(stages)), self.locate(*span)));
            }
            (Some((_, span)), None) => {
                (span, "only a `for` loop unrolls fully; give a factor, as in `#[unroll(4)]`")
            }
            (None, Some((_, span))) => {
                (span, "only a `for` loop is pipelined, since its trips must be known ahead")
            }
            (Some(_), Some((_, span))) => {
                (span, "a pipelined loop is unrolled as its stages need; leave out `#[unroll]`")
            }
        };
        self.error(*span, problem);
        None
    }

    /// `#[set_coordinate]`: a node for each name, one inside another.
    fn pinned(&mut self, coordinates: &[(Ident, Expr)], lower: Lower<'_, 'b>) -> Option<Operand> {
        let Some(((name, value), rest)) = coordinates.split_first() else { return lower(self) };
        let (operand, text) = (self.operand(value), self.text(name_of(name)));
        let (ty, location) = (self.term(operand.value), self.locate(name));
        _ = self.region.is_some()
            && self.inference.expect_integer(&self.graph, ty, operand.location, "set_coordinate");
        self.in_block(|this| {
            this.bind_value(name, false, operand);
            this.enclosed(Operation::SetCoordinate(text), &[operand], location, |this| {
                this.pinned(rest, lower)
            })
        })
    }

    fn interleaved(
        &mut self,
        pattern: &[(Issue, Expr)],
        span: Span,
        lower: Lower<'_, 'b>,
    ) -> Option<Operand> {
        let pattern = pattern.iter().map(|(class, count)| (*class, self.setting(count))).collect();
        let (outer, location) = (std::mem::replace(&mut self.choices.pattern, pattern), self.locate(span));
        self.schedule_barrier(location);
        let value = lower(self);
        self.choices.pattern = outer;
        self.schedule_barrier(location);
        value
    }

    /// After it, the pattern of the enclosing `#[interleave]` starts again.
    pub(super) fn schedule_barrier(&mut self, location: Location) {
        self.emit(Operation::ScheduleBarrier(self.choices.pattern.clone()), &[], location);
    }
}
