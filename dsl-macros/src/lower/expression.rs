//! Lowers expressions: the simple ones here, and the rest by handing them on.
//!
//! A *hint* is the type that an expression is expected to have. It settles generic arguments early enough for methods to
//! be found, as in `let s: Sum = Default::default()`. It is never a demand: the caller checks the type.

use super::place::{Intent, is_place};
use super::{Lowerer, Operand};
use crate::statement_attrs::attributes;
use syn::{Expr, ExprRange, RangeLimits};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Shape, Term};

impl Lowerer<'_> {
    /// An expression's value; `None` for `()`.
    pub(super) fn expression(&mut self, expr: &Expr, hint: Option<Term>) -> Option<Operand> {
        self.calls.depth += 1;
        let value = match attributes(expr) {
            [] => self.unannotated(expr, hint),
            attributes => self.annotated(attributes, expr, hint),
        };
        self.calls.depth -= 1;
        value.filter(|operand| {
            let ty = self.term(operand.value);
            self.observe(|| crate::typed::Site::of(expr), ty);
            !self.is_unit(ty)
        })
    }

    /// The same, as a value even if it is `()`.
    pub(super) fn value(&mut self, expr: &Expr, hint: Option<Term>) -> Operand {
        self.expression(expr, hint).unwrap_or_else(|| {
            let location = self.locate(expr);
            self.record(&[], Term::UNIT, location)
        })
    }

    /// An expression that must have that type.
    pub(super) fn value_as(&mut self, expr: &Expr, ty: Term) -> Operand {
        let operand = self.value(expr, Some(ty));
        self.coerce(operand, ty)
    }

    /// An operand of something of the language's own, which must have a value, and sees through references.
    pub(super) fn operand(&mut self, expr: &Expr) -> Operand {
        match self.expression(expr, None) {
            Some(operand) => self.peeled(operand),
            None if self.region.is_none() => Operand { value: self.mistake(), location: self.locate(expr) },
            None => self.refuse(expr, "expected a value, but this has none"),
        }
    }

    pub(super) fn operands_of(&mut self, exprs: &[&Expr]) -> Vec<Operand> {
        exprs.iter().map(|expr| self.operand(expr)).collect()
    }

    pub(super) fn unannotated(&mut self, expr: &Expr, hint: Option<Term>) -> Option<Operand> {
        let value = match expr {
            Expr::Group(group) => return self.expression(&group.expr, hint),
            Expr::Paren(paren) => return self.expression(&paren.expr, hint),
            Expr::Block(block) if block.label.is_none() => return self.block(&block.block, hint),
            Expr::Const(block) => return self.in_constant(|this| this.block(&block.block, hint)),
            Expr::Unsafe(block) => {
                let outer = std::mem::replace(&mut self.frame.is_unsafe, true);
                let value = self.block(&block.block, hint);
                self.frame.is_unsafe = outer;
                return value;
            }
            Expr::Macro(call) => return self.macro_call(&call.mac, hint),
            Expr::Block(block) => self.labelled_block(block, hint),
            Expr::Match(cases) => self.matching(cases, hint),
            Expr::If(branch) => self.branch(branch, hint),
            Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_) => self.repetition(expr, None, hint),
            Expr::Break(_) | Expr::Continue(_) | Expr::Return(_) => self.jump(expr).err(),
            Expr::Assign(assign) => return self.assignment(assign),
            Expr::Binary(binary) => self.binary(binary),
            _ if is_place(expr) => {
                let place = self.bare_place(expr, Intent::Read, hint);
                return Some(self.load(&place));
            }
            Expr::Call(call) => {
                return self.call(call, hint).unwrap_or_else(Some).map(|value| self.at(value, expr));
            }
            Expr::MethodCall(call) => {
                return self.method_call(call, hint).unwrap_or_else(Some).map(|value| self.at(value, expr));
            }
            _ => Some(self.simple(expr, hint)),
        };
        value.map(|operand| self.at(operand.value, expr))
    }

    fn at(&mut self, value: Value, expr: &Expr) -> Operand {
        Operand { value, location: self.locate(expr) }
    }

    fn assignment(&mut self, assign: &syn::ExprAssign) -> Option<Operand> {
        let pairs = match (crate::syntax::ungroup(&assign.left), crate::syntax::ungroup(&assign.right)) {
            (Expr::Tuple(left), Expr::Tuple(right)) if left.elems.len() == right.elems.len() => {
                left.elems.iter().zip(&right.elems).collect()
            }
            _ => vec![(&*assign.left, &*assign.right)],
        };
        let evaluate = |(target, value)| {
            let hint = self.peek_type(target);
            (target, self.value(value, hint))
        };
        let values: Vec<_> = pairs.into_iter().map(evaluate).collect();
        values.into_iter().for_each(|(target, operand)| self.assign_to(target, operand));
        None
    }

    /// The expressions that always have a value.
    fn simple(&mut self, expr: &Expr, hint: Option<Term>) -> Operand {
        let location = self.locate(expr);
        match expr {
            Expr::Lit(literal) => self.literal(&literal.lit, false, location),
            Expr::Path(path) => self.path_value(path, hint),
            Expr::Unary(unary) => self.unary(unary, location),
            Expr::Cast(cast) => self.cast(cast, hint, location),
            Expr::Reference(borrow) => self.written_borrow(borrow, hint, expr),
            Expr::Closure(closure) => self.closure(closure, location),
            Expr::Range(range) => self.range(range, location),
            Expr::Try(attempt) => self.attempt(attempt),
            Expr::Struct(literal) => {
                self.struct_literal(literal, hint).unwrap_or_else(|value| Operand { value, location })
            }
            Expr::Tuple(tuple) => {
                let hints = hint
                    .and_then(|hint| self.instance(hint))
                    .filter(|it| it.record.kind == RecordKind::Tuple);
                let field = |(index, field)| {
                    let hint = hints.as_ref().and_then(|hints| hints.fields().nth(index));
                    self.element_value(field, hint)
                };
                let fields: Vec<_> = tuple.elems.iter().enumerate().map(field).collect();
                self.tuple_of(&fields, location)
            }
            Expr::Array(array) => {
                let mut hint = hint.and_then(|hint| self.element_of(hint));
                let mut elements = Vec::new();
                for element in &array.elems {
                    let element = self.element_value(element, hint);
                    let is_open =
                        hint.is_none_or(|hint| matches!(self.shape(hint), Shape::Unknown(TypeClass::Any)));
                    hint = if is_open { Some(self.term(element.value)) } else { hint };
                    elements.push(element);
                }
                self.assign(Operator::Array, &elements, location)
            }
            Expr::Repeat(repeat) => {
                let hint = hint.and_then(|hint| self.element_of(hint));
                let (element, length) =
                    (self.element_value(&repeat.expr, hint), self.length_term(&repeat.len));
                let unknown = self.terms().unknown();
                let ty = if self.is_error(length) {
                    length
                } else {
                    self.terms().add(Shape::Array(unknown, length))
                };
                self.compute_as(Operation::Assign(Operator::Repeat), &[element], ty, location)
            }
            Expr::Let(test) => {
                self.excuse_names(&test.pat);
                self.refuse(
                    expr,
                    "`let` belongs in the condition of an `if` or a `while`, alone or after `&&`",
                )
            }
            Expr::RawAddr(_) => {
                self.refuse(expr, "a pointer comes from an argument, or from a slice's `as_ptr()`")
            }
            _ => self.refuse(expr, "kernels do not have this kind of expression"),
        }
    }

    /// A part of a tuple or an array, which is coerced if a reference is expected.
    fn element_value(&mut self, expr: &Expr, hint: Option<Term>) -> Operand {
        match hint.filter(|&hint| self.reference(hint).is_some()) {
            Some(reference) => {
                let ty = self.terms().with_new_origins(reference);
                self.value_as(expr, ty)
            }
            None => self.value(expr, hint),
        }
    }

    fn range(&mut self, range: &ExprRange, location: Location) -> Operand {
        let mut fields: Vec<_> =
            [&range.start, &range.end].into_iter().flatten().map(|end| self.operand(end)).collect();
        let name = match (&range.start, &range.end, range.limits) {
            (Some(_), Some(_), RangeLimits::HalfOpen(_)) => "Range",
            (Some(_), Some(_), RangeLimits::Closed(_)) => {
                fields.push(self.constant(Scalar::Bool, 0, location));
                "RangeInclusive"
            }
            (Some(_), None, _) => "RangeFrom",
            _ => {
                return Operand {
                    value: self
                        .error_at(location, "a range without a start is only an index, as in `x[..n]`"),
                    location,
                };
            }
        };
        self.construct_ours(name, &fields, location)
    }
}
