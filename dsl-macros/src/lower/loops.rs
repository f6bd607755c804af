//! Lowers `for`, `while` and `loop`.
//!
//! A `for` over a range is a node of its own. Any other iterator is *driven*: the prelude's `drive` is called with the
//! loop's body, as `for_each` would be with a closure, and ends up in a `for` over a range. The body is lowered where
//! `drive` calls it, but in its own function's frame, so `break` and `return` work as ever.

use super::control::{EscapeId, TargetKind};
use super::frame::Frame;
use super::function::Call;
use super::types::Other;
use super::{Lowerer, Operand};
use crate::syntax::{name_of, ungroup};
use std::cell::Cell;
use std::rc::Rc;
use syn::{Block, Expr, ExprForLoop, Pat, RangeLimits};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Shape, Term};

/// The node that goes just before a loop.
pub type Prefix = Option<(Operation, Location)>;

/// The body of a `for` over an iterator.
pub struct LoopBody {
    written: ExprForLoop,
    /// Where its frame is among the callers, while the iterator is driven.
    frame: usize,
    breaks: EscapeId,
    is_lowered: Cell<bool>,
}

/// `a..b` or `a..=b`, with at most one `step_by` and one `rev`.
struct WrittenRange<'a> {
    ends: [&'a Expr; 2],
    inclusive: bool,
    step: Option<&'a Expr>,
    /// Whether it is reversed before, and after, the step is taken.
    reversed: [bool; 2],
}

/// The receiver and the argument, if the expression calls that method with so many arguments.
fn adapted<'a>(expr: &'a Expr, method: &str, arguments: usize) -> Option<(&'a Expr, Option<&'a Expr>)> {
    match ungroup(expr) {
        Expr::MethodCall(call) if call.method == method && call.args.len() == arguments => {
            Some((&call.receiver, call.args.first()))
        }
        _ => None,
    }
}

fn written_range(expr: &Expr) -> Option<WrittenRange<'_>> {
    let reverses = |expr| adapted(expr, "rev", 0).map_or((expr, false), |(inner, _)| (inner, true));
    let (rest, reversed_last) = reverses(expr);
    let (rest, step) = adapted(rest, "step_by", 1).unwrap_or((rest, None));
    let (rest, reversed_first) = if reversed_last { (rest, false) } else { reverses(rest) };
    let Expr::Range(range) = ungroup(rest) else { return None };
    Some(WrittenRange {
        ends: [range.start.as_ref()?, range.end.as_ref()?],
        inclusive: matches!(range.limits, RangeLimits::Closed(_)),
        step,
        reversed: [reversed_first, reversed_last],
    })
}

impl Lowerer<'_> {
    pub(super) fn repetition(&mut self, expr: &Expr, prefix: Prefix, hint: Option<Term>) -> Option<Operand> {
        let location = self.locate(expr);
        let (label, test, body) = match expr {
            Expr::ForLoop(written) => {
                match written_range(&written.expr) {
                    Some(range) => self.counted_loop(written, range, prefix, location),
                    None => self.driven_loop(written, prefix, location),
                }
                return None;
            }
            Expr::While(it) => (&it.label, Some(&*it.cond), &it.body),
            Expr::Loop(it) => (&it.label, None, &it.body),
            _ => unreachable!("only loops come here"),
        };
        let name = label.as_ref().map(|label| label.name.to_string());
        let name = name.or_else(|| Some(self.spans.text(test.filter(|_| self.frame.site.is_none())?)));
        let name = name.map(|name| self.text(name));
        // An annotation on a `for` loop is about the iterator's counted loops.
        let inherited = self.choices.loop_prefix.take();
        if let Some((Operation::Pipeline(_) | Operation::Unroll(None), location)) = &inherited {
            self.error_at(
                *location,
                "this iterator's trips are not known ahead, so its loop can only be unrolled by a factor",
            );
        }
        let prefix =
            prefix.or(inherited.clone().filter(|(prefix, _)| matches!(prefix, Operation::Unroll(Some(_)))));
        let (outer, join) = (self.region, self.new_join(hint));
        let node = self.loop_node(Operation::DoWhile { name }, &[], prefix, location);
        let breaks = self.new_escape(node, join);
        self.enter(node, outer);
        let kind = if test.is_some() { TargetKind::TestedLoop } else { TargetKind::Loop };
        self.with_target(label.as_ref(), kind, breaks, |this| {
            this.in_block(|this| {
                test.into_iter().for_each(|test| this.require(test, breaks, location));
                this.loop_body(body, location);
            })
        });
        let again = self.constant(Scalar::Bool, 1, location);
        self.leave(ExitKind::Yield, &[again.value], location);
        self.choices.loop_prefix = inherited;
        self.region = outer.filter(|_| self.is_taken(breaks));
        self.escaped(breaks, location)
    }

    fn loop_node(
        &mut self,
        operation: Operation,
        operands: &[Operand],
        prefix: Prefix,
        location: Location,
    ) -> Node {
        if let Some((prefix, location)) = prefix {
            self.append(prefix, &[], location);
        }
        let node = self.append(operation, operands, location);
        self.events.open_loop(node);
        node
    }

    /// The last value of a range that is not empty.
    fn top(&mut self, [start, end]: [Operand; 2], inclusive: bool, step: Option<Operand>) -> Operand {
        let location = end.location;
        let last =
            if inclusive { end } else { self.compute(Operation::Surface(Surface::Before), &[end], location) };
        let Some(step) = step else { return last };
        let distance = self.assign(Operator::Sub, &[last, start], location);
        let steps = self.compute(Operation::Surface(Surface::WholeSteps), &[distance, step], location);
        self.assign(Operator::Add, &[start, steps], location)
    }

    fn counted_loop(
        &mut self,
        written: &ExprForLoop,
        range: WrittenRange,
        prefix: Prefix,
        location: Location,
    ) {
        let name = match (&written.label, &*written.pat) {
            (Some(label), _) => Some(self.text(label.name.to_string())),
            (None, Pat::Ident(counter)) if self.frame.site.is_none() => {
                Some(self.text(name_of(&counter.ident)))
            }
            _ => None,
        };
        let WrittenRange { ends, inclusive, step, reversed } = range;
        let [start, end] = ends.map(|end| self.operand(end));
        let mut ty = self.term(start.value);
        let is_integer =
            self.region.is_some() && self.inference.expect_integer(&self.graph, ty, start.location, "for");
        if !is_integer || !self.expect(end, ty) {
            ty = Term::ERROR;
        }
        let step = step.map(|step| {
            let step = self.operand(step);
            // The type checker looks for a step that is a constant zero, which a conversion would hide.
            let is_literal = matches!(self.graph.values[step.value].definition, Definition::Literal(_));
            match self.shape_of(step.value) {
                Shape::Unknown(TypeClass::Integer) if is_literal => self.coerce(step, Scalar::U32.into()),
                _ => self.narrowed(step, Surface::Count),
            }
        });
        // The loop itself always counts up.
        let top =
            reversed.contains(&true).then(|| self.top([start, end], inclusive, step.filter(|_| reversed[1])));
        let step = step.unwrap_or_else(|| self.number(1, end.location));
        let inherited = self.choices.loop_prefix.take();
        let automatic = self.frame.site.map(|_| (Operation::UnrollOverArrays, location));
        let (outer, join) = (self.region, self.new_join(None));
        let prefix = prefix.or(inherited.clone()).or(automatic);
        let node =
            self.loop_node(Operation::ForLoop { name, inclusive }, &[start, end, step], prefix, location);
        let (breaks, region) = (self.new_escape(node, join), self.enter(node, outer));
        let mut counter =
            Operand { value: self.add_value(ty, Definition::Parameter(region), location), location };
        self.graph.regions[region].parameters.push(counter.value);
        if let Some(top) = top {
            let done = self.assign(Operator::Sub, &[counter, start], location);
            counter = self.assign(Operator::Sub, &[top, done], location);
        }
        self.iteration(written, counter, breaks, location);
        self.leave(ExitKind::Yield, &[], location);
        (self.region, self.choices.loop_prefix) = (outer, inherited);
    }

    fn iteration(&mut self, written: &ExprForLoop, item: Operand, breaks: EscapeId, location: Location) {
        self.in_block(|this| {
            this.bind(&written.pat, item);
            this.with_target(written.label.as_ref(), TargetKind::TestedLoop, breaks, |this| {
                this.loop_body(&written.body, location)
            })
        })
    }

    /// The body of the innermost target. The block that `continue` leaves starts late, so that a `break` before it stays
    /// as uniform as it is.
    fn loop_body(&mut self, body: &Block, location: Location) {
        let join = self.new_join(None);
        let (continues, mut start) = (self.new_block(join, location), None);
        self.frame.targets.last_mut().expect("the loop is a target").continues = Some(continues);
        self.in_block(|this| {
            this.declare_items(body);
            for statement in &body.stmts {
                start = if this.is_taken(continues) { start } else { this.point() };
                let value = this.statement(statement, None);
                this.expect_nothing(value);
            }
        });
        self.close_block(continues, start, None);
    }

    fn driven_loop(&mut self, written: &ExprForLoop, prefix: Prefix, location: Location) {
        let source = self.iterable(&written.expr);
        let (outer, join) = (self.choices.loop_prefix.clone(), self.new_join(None));
        self.escapable(join, location, |this, breaks| {
            let ty = this.term(source.value);
            if this.is_error(ty) || this.region.is_none() {
                let region = this.region;
                this.iteration(written, source, breaks, location);
                this.region = this.region.or(region);
                return None;
            }
            let into_iter = this.word("into_iter", source.location);
            let iterator = this.call_trait(ty, "IntoIterator", Call::of_values(&into_iter, &[source]));
            let iterator = this.value_of(iterator, source.location);
            let (frame, is_lowered) = (this.callers.len(), Cell::new(false));
            let body = Rc::new(LoopBody { written: written.clone(), frame, breaks, is_lowered });
            let body = this.opaque_value(Other::LoopBody(body), "a loop's body", location);
            this.choices.loop_prefix = prefix.or(outer.clone());
            let (ty, drive) = (this.term(iterator.value), this.word("drive", location));
            _ = this.call_trait(ty, "Drive", Call::of_values(&drive, &[iterator, body]));
            None
        });
        self.choices.loop_prefix = outer;
    }

    /// What a `for` runs over, or a mistake if that cannot be iterated.
    fn iterable(&mut self, expr: &Expr) -> Operand {
        let source = self.value(expr, None);
        let ty = self.term(source.value);
        if self.is_error(ty) || self.implements(ty, "IntoIterator") {
            return source;
        }
        let ty = self.describe(ty);
        self.refuse(
            expr,
            format!("`for` takes a range, an array, a slice or an iterator, but this is `{ty}`"),
        )
    }

    pub(super) fn call_loop_body(&mut self, body: &LoopBody, item: Operand) {
        let placeholder = Frame::new(self.frame.scope, None);
        let mut frame = std::mem::replace(&mut self.callers[body.frame], placeholder);
        let is_first = frame.is_first;
        frame.is_first &= !body.is_lowered.replace(true);
        let mut frame = self.in_frame(frame, |this| {
            let location = this.locate(body.written.for_token.span);
            this.iteration(&body.written, Operand { location, ..item }, body.breaks, location);
            std::mem::replace(&mut this.frame, Frame::new(this.program.own_scope(), None))
        });
        frame.is_first = is_first;
        self.callers[body.frame] = frame;
    }
}
