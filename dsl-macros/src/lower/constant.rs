//! Lowers constant expressions: `const` items, `const` blocks and generic arguments.
//!
//! Each becomes ordinary nodes, once, at the top of the kernel. They are listed in the graph, so that the type checker can
//! evaluate them as rustc would. Where a type needs a number before the kernel is complete, they are evaluated early.

use super::frame::Frame;
use super::{Lowerer, Operand};
use crate::resolve::{Constant, ScopeId};
use std::collections::HashMap;
use std::rc::Rc;
use syn::Expr;
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Evaluation, Known, Shape, Term};

/// A `const` item, and the type that it is a member of.
type Key = (*const Constant, Option<Type>);

#[derive(Default)]
pub struct Constants {
    /// In the order in which they are needed.
    nodes: Vec<Node>,
    /// How many of them have been evaluated.
    evaluated: usize,
    evaluation: Evaluation,
    /// The conversions of `usize` constants for the kernel's own code, whose types may not be known before its end.
    conversions: Vec<Node>,
    /// `None` while it is being lowered.
    values: HashMap<Key, Option<Value>>,
    /// Each item as a fixed number, if it is written as one.
    pub fixed: HashMap<Key, Option<Static>>,
    /// The first value for each generic argument that is no `u32`, so that equal ones make equal types.
    pub large: HashMap<u64, Value>,
    /// For each constant expression that is being lowered, how many frames there were outside it.
    open: Vec<usize>,
}

impl Constants {
    pub fn is_open(&self) -> bool {
        !self.open.is_empty()
    }

    /// Whether the name is that of a variable outside the constant that is being lowered.
    pub fn hides(&self, name: &str, callers: &[Frame]) -> bool {
        self.open.last().is_some_and(|&outside| {
            callers[..=outside].iter().rev().take(2).any(|frame| frame.local(name).is_some())
        })
    }

    pub fn take_nodes(&mut self) -> Vec<Node> {
        [std::mem::take(&mut self.nodes), std::mem::take(&mut self.conversions)].concat()
    }

    pub fn has_errors(&self) -> bool {
        !self.evaluation.errors.is_empty()
    }
}

impl Lowerer<'_> {
    /// Lowers code that Rust evaluates at compile time. It cannot use variables, and may not overflow.
    pub(super) fn in_constant(
        &mut self,
        lower: impl FnOnce(&mut Self) -> Option<Operand>,
    ) -> Option<Operand> {
        let (region, start, variables) = (
            self.graph.regions.push(RegionData::default()),
            self.graph.nodes.next_key(),
            self.variables.len(),
        );
        let (outer, choices) = (self.region.replace(region), std::mem::take(&mut self.choices));
        let (is_quiet, mut frame) =
            (std::mem::take(&mut self.types.is_quiet), Frame::new(self.frame.scope, self.frame.site));
        (frame.is_unsafe, frame.is_first) = (self.frame.is_unsafe, self.frame.is_first);
        self.constants.open.push(self.callers.len());
        let value = self.in_frame(frame, lower);
        self.constants.open.pop();
        let has_value = self.region.is_some();
        self.leave(ExitKind::Yield, value.map(|it| it.value).as_slice(), self.graph.declarations.location);
        (self.region, self.choices, self.types.is_quiet) = (outer, choices, is_quiet);
        if self.variables.len() > variables {
            self.check_initialisation(region);
            self.construct_ssa(region);
        }
        let (RegionData { nodes, exit, .. }, end) =
            (std::mem::take(&mut self.graph.regions[region]), self.graph.nodes.next_key());
        self.graph.declarations.constants.nodes.extend((start < end).then_some(start..end));
        self.constants.nodes.extend(nodes);
        match (value, has_value) {
            (Some(operand), true) => Some(Operand { value: exit.values[0], ..operand }),
            (None, true) => None,
            // It always panics, which the type checker reports.
            (_, false) => Some(Operand { value: self.mistake(), location: self.graph.declarations.location }),
        }
    }

    pub(super) fn key(&mut self, constant: &Rc<Constant>, owner: Option<Term>) -> Key {
        (Rc::as_ptr(constant), owner.map(|owner| self.terms().export(owner)))
    }

    /// The value of a `const` item in that scope, which for a member is an instance of its `impl`.
    pub(super) fn lower_constant(
        &mut self,
        constant: &Rc<Constant>,
        scope: ScopeId,
        owner: Option<Term>,
        location: Location,
    ) -> Value {
        let key = self.key(constant, owner);
        match self.constants.values.get(&key) {
            Some(&Some(value)) => return value,
            Some(None) => {
                return self
                    .error_at(location, format!("`{}` is needed here before it is defined", constant.name));
            }
            None => {}
        }
        if let Err(mistake) = self.admit(location) {
            return mistake;
        }
        self.constants.values.insert(key.clone(), None);
        let value = self.in_scope(scope, location, |this| {
            let (ty, location) = (this.ty(&constant.ty), this.locate(&constant.name));
            let value = this.in_constant(|this| Some(this.initialiser(constant.value.as_ref()?, ty)));
            let value =
                value.map_or_else(|| this.error_at(location, "this constant has no value"), |it| it.value);
            if this.is_error(ty) { this.mistake() } else { value }
        });
        self.constants.values.insert(key, Some(value));
        value
    }

    /// A `usize` may be defined by a `u32`, since parameters and lengths are `u32`.
    fn initialiser(&mut self, expr: &Expr, ty: Term) -> Operand {
        let operand = self.value(expr, Some(ty));
        let types = [ty, self.term(operand.value)];
        match types.map(|term| self.terms().root(term)) == [Term::USIZE, Scalar::U32.into()] {
            true => self.cast_to(operand, ty),
            false => self.coerce(operand, ty),
        }
    }

    /// A use of a `const` item.
    pub(super) fn constant_named(
        &mut self,
        constant: &Rc<Constant>,
        scope: ScopeId,
        owner: Option<Term>,
        location: Location,
    ) -> Operand {
        let value = self.lower_constant(constant, scope, owner, location);
        self.constant_use(Operand { value, location })
    }

    /// A constant that is a `usize` also serves as a `u32`, if it fits.
    pub(super) fn constant_use(&mut self, operand: Operand) -> Operand {
        let ty = self.term(operand.value);
        if self.terms().root(ty) != Term::USIZE || self.region.is_none() {
            return operand;
        }
        let converted = self.flexible(operand, SizeUse::Declared);
        if let (Some(region), false) = (self.region, self.constants.is_open()) {
            let node = self.graph.regions[region].nodes.pop().expect("it has just been added");
            self.graph.declarations.constants.nodes.push(node..self.graph.nodes.next_key());
            self.constants.conversions.push(node);
        }
        converted
    }

    /// What is known by now of the result of a constant expression.
    pub(super) fn evaluate(&mut self, value: Value) -> Known {
        let Constants { nodes, evaluated, evaluation, .. } = &mut self.constants;
        evaluation.extend(&mut self.graph, &mut self.inference, &nodes[*evaluated..]);
        *evaluated = nodes.len();
        evaluation.get(&self.graph, value)
    }

    /// The number that a literal or a constant is, if it is an integer or a `bool` that is known by now.
    pub(super) fn integer_of(&mut self, value: Value) -> Option<i128> {
        match (self.graph.values[value].definition, self.shape_of(value)) {
            (Definition::Literal(Literal::Integer { magnitude, negative }), _) => {
                Some(if negative { -i128::from(magnitude) } else { magnitude.into() })
            }
            (Definition::Result(node), _)
                if self.graph.nodes[node].operation == Operation::Surface(Surface::Size) =>
            {
                self.integer_of(self.graph.nodes[node].operands[0])
            }
            (_, Shape::Scalar(scalar)) if scalar.is_integer() || scalar == Scalar::Bool => {
                let bits = self.graph.constant(value).or_else(|| self.evaluate(value).bits())?;
                Some(scalar.integer(bits))
            }
            _ => None,
        }
    }

    /// The value of a constant expression of that integer type, which may depend on no parameter. `None` after a mistake.
    pub(super) fn known_integer(&mut self, expr: &Expr, ty: Term) -> Option<i128> {
        let value = self.in_constant(|this| Some(this.value_as(expr, ty)))?.value;
        let number = self.integer_of(value);
        if number.is_none() && !self.is_mistake(value) && !self.constants.has_errors() {
            self.error(expr, "this must be a number that depends on no parameter and on no outer constant");
        }
        number
    }
}
