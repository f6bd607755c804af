//! Lowers the numbers that are fixed at compile time: array lengths, generic arguments and those in annotations.
//!
//! Plain arithmetic on parameters is kept as a formula, so that `BM / 2` equals itself before `BM` is known. Any other
//! constant expression is lowered as one, and evaluated now or else when the parameters have their values.

use super::path::Named;
use super::{Lowerer, Operand};
use crate::resolve::{Constant, Definition, Namespace, ScopeId};
use crate::spans::Extent;
use crate::syntax::{as_ident, is_size, name_of, scalar_named, ungroup, ungroup_type};
use std::rc::Rc;
use syn::{BinOp, Expr, ExprPath, Lit, Stmt};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Shape, Term};

/// How many operators a formula may have once its `const` items are written out.
const MAX_STATIC_SIZE: usize = 128;

const NOT_FIXED: &str = "this must be known at compile time: use numbers that are not negative, `const` parameters, \
                         `WAVE_SIZE` and arithmetic";

fn size(number: &Static) -> usize {
    match number {
        Static::Binary(_, operands) => 1 + size(&operands.0) + size(&operands.1),
        _ => 0,
    }
}

/// Why an expression is no formula.
enum NoFormula {
    /// It may still be a constant expression.
    OtherForm,
    Mistake(Extent, String),
    Reported,
}

impl Lowerer<'_> {
    /// After a mistake, a number that every annotation accepts.
    pub(super) fn setting(&mut self, expr: &Expr) -> Setting {
        Setting { value: self.fixed(expr).unwrap_or(Static::Number(1)), location: self.locate(expr) }
    }

    /// `None` after a mistake.
    pub(super) fn fixed(&mut self, expr: &Expr) -> Option<Static> {
        match self.formula(expr, Scalar::U32) {
            Ok(number) => return Some(number),
            Err(NoFormula::OtherForm) => return self.computed(expr, None),
            Err(NoFormula::Mistake(extent, message)) => _ = self.error(extent, message),
            Err(NoFormula::Reported) => {}
        }
        None
    }

    /// A number that depends on no parameter. Nothing is reported.
    pub(super) fn plain_number(&mut self, expr: &Expr) -> Option<u32> {
        self.formula(expr, Scalar::U32).ok()?.number()
    }

    /// The `const` parameter that the expression is, if any.
    fn as_parameter(&mut self, expr: &Expr) -> Option<Term> {
        let expr = match ungroup(expr) {
            Expr::Block(block) if let [Stmt::Expr(inner, None)] = &block.block.stmts[..] => inner,
            Expr::Cast(cast) if is_size(&cast.ty) => &cast.expr,
            expr => expr,
        };
        let name = as_ident(expr).filter(|name| self.find_local(&name_of(name)).is_none())?;
        let found =
            self.program.find(self.frame.scope, &name.clone().into(), Namespace::Values, self.spans)?;
        if let Definition::Number { number, .. } = found.definition { Some(number) } else { None }
    }

    /// A length in a type, which may be left to inference.
    pub(super) fn length_term(&mut self, expr: &Expr) -> Term {
        match ungroup(expr) {
            Expr::Infer(_) => self.terms().unknown(),
            _ if let Some(number) = self.as_parameter(expr) => number,
            _ => self.fixed(expr).map_or(Term::ERROR, |length| self.terms().side(length)),
        }
    }

    /// The argument of a `const` parameter of that type.
    pub(super) fn generic_constant(&mut self, expr: &Expr, ty: Term) -> Term {
        // Formulas are in `u32`, so they would lose the sign or the high bits of any other type.
        let root = self.terms().root(ty);
        let is_length = root == Term::USIZE || root == Scalar::U32.into();
        if !is_length && !matches!(ungroup(expr), Expr::Infer(_)) && self.as_parameter(expr).is_none() {
            return self.computed(expr, Some(ty)).map_or(Term::ERROR, |number| self.terms().side(number));
        }
        let (number, location) = (self.length_term(expr), self.locate(expr));
        if let value @ Static::Binary(..) = self.terms().length(number) {
            self.graph.declarations.constants.arguments.push(Setting { value, location });
        }
        number
    }

    /// Any constant expression as a number. Without a type, it must be an integer that fits in `u32`.
    pub(super) fn computed(&mut self, expr: &Expr, ty: Option<Term>) -> Option<Static> {
        let number = self.in_constant(|this| {
            let operand = if let Some(ty) = ty { this.value_as(expr, ty) } else { this.operand(expr) };
            let (operand, ty) = (this.discriminant(operand).unwrap_or(operand), this.term(operand.value));
            if let Shape::Unknown(TypeClass::Any | TypeClass::Integer) = this.shape(ty) {
                this.narrowed(operand, Surface::Index);
            }
            match this.shape_of(operand.value) {
                Shape::Scalar(scalar) if scalar.is_integer() || scalar == Scalar::Bool => {}
                Shape::Unknown(TypeClass::Size(_)) => {}
                Shape::Unknown(TypeClass::Error) => return Some(operand),
                _ => return Some(this.refuse(expr, "expected a whole number")),
            }
            Some(this.cast_to(operand, Scalar::U64))
        })?;
        match self.evaluate(number.value).bits() {
            _ if self.is_mistake(number.value) => return None,
            Some(bits) if let Ok(number) = u32::try_from(bits) => return Some(Static::Number(number)),
            Some(bits) if ty.is_some() => {
                let value = *self.constants.large.entry(bits).or_insert(number.value);
                return Some(Static::Computed(value, (bits as i64).to_string().into()));
            }
            None if self.constants.has_errors() || self.inference.has_errors() || self.calls.is_audit => {
                return None;
            }
            None if self.has_parameters() => {}
            _ => {
                self.error(expr, NOT_FIXED);
                return None;
            }
        }
        self.graph.declarations.constants.computed.push(number.value);
        let text = if self.frame.site.is_some() { "_".into() } else { self.spans.text(expr) };
        Some(Static::Computed(number.value, text.into()))
    }

    /// Whether anything so far has a value that only `compile` knows.
    fn has_parameters(&self) -> bool {
        !self.graph.declarations.parameters.is_empty() || self.inputs.contains_key(&Input::WaveSize)
    }

    /// The type of an integer expression, where a suffix or a constant's declaration shows it.
    fn written_type(&mut self, expr: &Expr) -> Option<Scalar> {
        let ty = match ungroup(expr) {
            Expr::Lit(literal) => return scalar_named(literal.lit.suffix()),
            Expr::Binary(shift) if matches!(shift.op, BinOp::Shl(_) | BinOp::Shr(_)) => {
                return self.written_type(&shift.left);
            }
            Expr::Binary(binary) => {
                return self.written_type(&binary.left).or_else(|| self.written_type(&binary.right));
            }
            Expr::MethodCall(call) => return self.written_type(&call.receiver),
            Expr::Path(path) => match self
                .program
                .find(self.frame.scope, &path.path, Namespace::Values, self.spans)?
                .definition
            {
                Definition::Number { ty, .. } => ty,
                Definition::Constant(constant) => {
                    let location = self.locate(expr);
                    let value = self.lower_constant(&constant, constant.scope, None, location);
                    self.term(value)
                }
                _ => return None,
            },
            _ => return None,
        };
        if let Shape::Scalar(scalar) = self.shape(ty) { Some(scalar) } else { None }
    }

    fn named_formula(&mut self, path: &ExprPath) -> Result<Static, NoFormula> {
        if path.path.get_ident().is_some_and(|name| self.find_local(&name_of(name)).is_some()) {
            return Err(NoFormula::Mistake(Extent::of(path), NOT_FIXED.into()));
        }
        let location = self.locate(Extent::of(path));
        match self.resolve(path.qself.as_ref(), &path.path, Namespace::Values) {
            Named::Item(Definition::Number { number, .. }, _) if self.is_error(number) => {
                Err(NoFormula::Reported)
            }
            Named::Item(Definition::Number { number, .. }, generic) => match self.terms().length(number) {
                Static::Unknown => {
                    let message = format!(
                        "`{}` is needed here before it can be inferred; give it in the call, as in `f::<..>(..)`",
                        generic.name
                    );
                    Err(NoFormula::Mistake(Extent::of(path), message))
                }
                number => Ok(number),
            },
            Named::Item(Definition::Constant(constant), _) => {
                self.item_formula(&constant, constant.scope, None, location)
            }
            Named::Member(owner, of, generic) => match self.find_constant(owner, of.as_ref(), generic.name) {
                Some((constant, scope)) => self.item_formula(&constant, scope, Some(owner), location),
                None => Err(NoFormula::OtherForm),
            },
            Named::Builtin(generic) if generic.name == "WAVE_SIZE" => Ok(Static::WaveSize),
            Named::Unknown if self.is_outer_constant(&path.path) => Ok(self.imported_count(path)),
            _ => Err(NoFormula::OtherForm),
        }
    }

    fn item_formula(
        &mut self,
        constant: &Rc<Constant>,
        scope: ScopeId,
        owner: Option<Term>,
        site: Location,
    ) -> Result<Static, NoFormula> {
        let (value, key) = (self.lower_constant(constant, scope, owner, site), self.key(constant, owner));
        let (Shape::Scalar(ty), Some(expr)) = (self.shape_of(value), &constant.value) else {
            return Err(if self.is_mistake(value) { NoFormula::Reported } else { NoFormula::OtherForm });
        };
        if !self.constants.fixed.contains_key(&key) {
            let formula = self.in_scope(scope, site, |this| {
                let formula = ty.is_integer().then(|| this.formula(expr, ty).ok()).flatten();
                // Every use of the item must be the same number, even if it has no formula.
                formula.or_else(|| {
                    this.named_number(constant, Operand { value, location: site }).filter(|_| ty.is_integer())
                })
            });
            self.constants.fixed.insert(key.clone(), formula);
        }
        self.constants.fixed[&key].clone().ok_or(NoFormula::OtherForm)
    }

    /// A constant's value as a number, if it depends on a parameter.
    fn named_number(&mut self, constant: &Constant, operand: Operand) -> Option<Static> {
        let number = self.in_constant(|this| Some(this.cast_to(operand, Scalar::U64)))?.value;
        let is_open =
            self.evaluate(number).bits().is_none() && self.has_parameters() && !self.constants.has_errors();
        self.graph.declarations.constants.computed.extend(is_open.then_some(number));
        is_open.then(|| Static::Computed(number, name_of(&constant.name).into()))
    }

    /// A formula whose arithmetic is in `ty`. Each step must fit in that and in `u32`, so it has the same value in both.
    fn formula(&mut self, expr: &Expr, ty: Scalar) -> Result<Static, NoFormula> {
        let ty = if ty.is_integer() && ty.bits() <= 32 { ty } else { Scalar::U32 };
        let refuse = |message: &str| Err(NoFormula::Mistake(expr.into(), message.to_owned()));
        let (op, a, b) = match ungroup(expr) {
            Expr::Lit(literal) => {
                let Lit::Int(number) = &literal.lit else { return refuse("expected a whole number") };
                return number
                    .base10_parse()
                    .map(Static::Number)
                    .or_else(|_| refuse("this does not fit in `u32`"));
            }
            Expr::Block(block) if let [Stmt::Expr(inner, None)] = &block.block.stmts[..] => {
                return self.formula(inner, ty);
            }
            Expr::Path(path) => return self.named_formula(path),
            Expr::Binary(binary) => {
                let op = match binary.op {
                    BinOp::Add(_) => StaticOp::Add,
                    BinOp::Sub(_) => StaticOp::Sub,
                    BinOp::Mul(_) => StaticOp::Mul,
                    BinOp::Div(_) => StaticOp::Div,
                    BinOp::Rem(_) => StaticOp::Rem,
                    BinOp::Shl(_) => StaticOp::Shl,
                    BinOp::Shr(_) => StaticOp::Shr,
                    _ => return Err(NoFormula::OtherForm),
                };
                (op, &*binary.left, &*binary.right)
            }
            Expr::MethodCall(call) if call.args.len() == 1 => {
                let op = match call.method.to_string().as_str() {
                    "min" => StaticOp::Min,
                    "max" => StaticOp::Max,
                    "div_ceil" => StaticOp::DivCeil,
                    _ => return Err(NoFormula::OtherForm),
                };
                (op, &*call.receiver, &call.args[0])
            }
            Expr::Cast(cast) if let Some(to) = self.length_type(&cast.ty) => {
                // `as usize` keeps the bits that `as u32` would cut off.
                let to = if to == Term::USIZE { Scalar::U64.into() } else { to };
                let (import, from) = (self.imported_cast(cast, to, true), self.written_type(&cast.expr));
                return match import {
                    Some(import) => Ok(self.count_of(import)),
                    None if from.is_some_and(|from| !from.is_integer() && from != Scalar::Bool) => {
                        Err(NoFormula::OtherForm)
                    }
                    None => self.formula(&cast.expr, from.unwrap_or(Scalar::U32)),
                };
            }
            _ => return Err(NoFormula::OtherForm),
        };
        let combined = |op: StaticOp, a: Static, b: Static| match (a, b) {
            (Static::Number(a), Static::Number(b)) => match op.apply(a, b) {
                Some(number) => Ok(Static::Number(number)),
                None => refuse(&format!("this overflows `{ty}`, or divides by zero")),
            },
            (a, b) if size(&a) + size(&b) >= MAX_STATIC_SIZE => Err(NoFormula::OtherForm),
            operands => Ok(Static::Binary(op, Box::new(operands))),
        };
        let at_most = |number: Static, limit: u32| match ty {
            Scalar::U32 => Ok(number),
            _ => combined(StaticOp::AtMost, number, Static::Number(limit)),
        };
        let (a, b) = match op {
            StaticOp::Shl | StaticOp::Shr => {
                (self.formula(a, ty)?, at_most(self.formula(b, Scalar::U32)?, ty.bits() - 1)?)
            }
            _ => (self.formula(a, ty)?, self.formula(b, ty)?),
        };
        at_most(combined(op, a, b)?, *ty.range().end() as u32)
    }

    /// `usize` or `u32`, if the type is written as one of those. `[T; N as usize]` is how Rust spells a `u32` length.
    fn length_type(&mut self, ty: &syn::Type) -> Option<Term> {
        let syn::Type::Path(path) = ungroup_type(ty) else { return None };
        let is_named = ["usize", "u32"].iter().any(|name| path.path.is_ident(name));
        Some(self.quietly(|this| this.ty(ty)))
            .filter(|&ty| is_named && [Term::USIZE, Scalar::U32.into()].contains(&ty))
    }

    /// A fixed number as a `u32` value.
    pub(super) fn fixed_value(&mut self, number: &Static, location: Location) -> Operand {
        match number {
            Static::Number(number) => self.number(*number, location),
            Static::Unknown => unreachable!("a number that is written out is known"),
            Static::WaveSize => self.input(Input::WaveSize, Scalar::U32, location),
            &Static::Parameter(parameter, _) => self
                .cast_to(Operand { value: self.inputs[&Input::Parameter(parameter)], location }, Scalar::U32),
            &Static::Computed(value, _) => self.cast_to(Operand { value, location }, Scalar::U32),
            Static::Binary(op, operands) => {
                use Operator::*;
                let operator = [Add, Sub, Mul, Div, Rem, Shl, Shr, Min, Max, DivCeil, Min][*op as usize];
                let operands =
                    [self.fixed_value(&operands.0, location), self.fixed_value(&operands.1, location)];
                self.assign(operator, &operands, location)
            }
        }
    }

    /// A length as a `u32` value, even if it has yet to be inferred.
    pub(super) fn length_value(&mut self, length: Term, location: Location) -> Operand {
        match self.terms().length(length) {
            _ if self.is_error(length) => Operand { value: self.mistake(), location },
            Static::Unknown => {
                let ty = self.terms().add(Shape::Array(Scalar::U8.into(), length));
                let array = Operand { value: self.witness(ty), location };
                self.assign(Operator::Length, &[array], location)
            }
            length => self.fixed_value(&length, location),
        }
    }

    /// The value of a `const` parameter of that type.
    pub(super) fn number_value(&mut self, number: Term, ty: Term, location: Location) -> Operand {
        let operand = match self.terms().length(number) {
            Static::Parameter(parameter, _) => {
                Operand { value: self.inputs[&Input::Parameter(parameter)], location }
            }
            Static::Computed(value, _) => Operand { value, location },
            _ => self.length_value(number, location),
        };
        let (own, tag) = (self.term(operand.value), self.adt_of(ty).map(|adt| self.tags(&adt).ty));
        let scalar = tag.map_or(ty, Term::from);
        let converted = match self.terms().root(scalar) {
            _ if self.is_error(own) || self.is_error(ty) => {
                return Operand { value: self.mistake(), location };
            }
            Term::USIZE if self.terms().root(own) == Term::USIZE => return self.constant_use(operand),
            Term::USIZE => {
                let narrow = self.cast_to(operand, Scalar::U32);
                return self.flexible(narrow, SizeUse::Declared);
            }
            root if root == self.terms().root(own) => operand,
            root if root == Scalar::Bool.into() => {
                let zero = self.constant(own, 0, location);
                self.assign(Operator::Compare(Comparison::Ne), &[operand, zero], location)
            }
            _ => self.cast_to(operand, scalar),
        };
        if tag.is_some() { self.enum_value(ty, converted, None) } else { converted }
    }
}
