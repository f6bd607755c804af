//! Lowers the unary and binary operators, and `as`. On the user's own types an operator calls the method of its trait.

use super::function::Call;
use super::place::Intent;
use super::{Lowerer, Operand};
use crate::spans::Extent;
use crate::syntax::ungroup;
use syn::{BinOp, Expr, ExprBinary, ExprCast, ExprUnary, Lit, Stmt, UnOp};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Shape, Term};

enum Binary {
    /// With the name of its trait.
    Arithmetic(Operator, &'static str),
    /// `+=` and its kin, likewise.
    Compound(Operator, &'static str),
    Compare(Comparison),
    /// `&&`, or `||` if true decides it.
    ShortCircuit(bool),
}

fn classify(op: BinOp) -> Option<Binary> {
    use {Binary::*, Comparison::*, Operator as Op};
    Some(match op {
        BinOp::Add(_) => Arithmetic(Op::Add, "Add"),
        BinOp::Sub(_) => Arithmetic(Op::Sub, "Sub"),
        BinOp::Mul(_) => Arithmetic(Op::Mul, "Mul"),
        BinOp::Div(_) => Arithmetic(Op::Div, "Div"),
        BinOp::Rem(_) => Arithmetic(Op::Rem, "Rem"),
        BinOp::BitXor(_) => Arithmetic(Op::Xor, "BitXor"),
        BinOp::BitAnd(_) => Arithmetic(Op::And, "BitAnd"),
        BinOp::BitOr(_) => Arithmetic(Op::Or, "BitOr"),
        BinOp::Shl(_) => Arithmetic(Op::Shl, "Shl"),
        BinOp::Shr(_) => Arithmetic(Op::Shr, "Shr"),
        BinOp::AddAssign(_) => Compound(Op::Add, "Add"),
        BinOp::SubAssign(_) => Compound(Op::Sub, "Sub"),
        BinOp::MulAssign(_) => Compound(Op::Mul, "Mul"),
        BinOp::DivAssign(_) => Compound(Op::Div, "Div"),
        BinOp::RemAssign(_) => Compound(Op::Rem, "Rem"),
        BinOp::BitXorAssign(_) => Compound(Op::Xor, "BitXor"),
        BinOp::BitAndAssign(_) => Compound(Op::And, "BitAnd"),
        BinOp::BitOrAssign(_) => Compound(Op::Or, "BitOr"),
        BinOp::ShlAssign(_) => Compound(Op::Shl, "Shl"),
        BinOp::ShrAssign(_) => Compound(Op::Shr, "Shr"),
        BinOp::Eq(_) => Compare(Eq),
        BinOp::Ne(_) => Compare(Ne),
        BinOp::Lt(_) => Compare(Lt),
        BinOp::Le(_) => Compare(Le),
        BinOp::Gt(_) => Compare(Gt),
        BinOp::Ge(_) => Compare(Ge),
        BinOp::And(_) => ShortCircuit(false),
        BinOp::Or(_) => ShortCircuit(true),
        _ => return None,
    })
}

/// The literal that takes its type from a cast around this expression, as in `-1 as i64`.
fn literal_under_cast(expr: &Expr) -> Option<&Lit> {
    let block = match ungroup(expr) {
        Expr::Lit(literal) => return Some(&literal.lit),
        Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => return literal_under_cast(&unary.expr),
        Expr::Block(block) if block.label.is_none() => &block.block,
        Expr::Unsafe(block) => &block.block,
        _ => return None,
    };
    match block.stmts.last()? {
        Stmt::Expr(last, None) => literal_under_cast(last),
        _ => None,
    }
}

impl Lowerer<'_> {
    /// Whether the type is a struct or an enum, or a reference to one.
    fn is_nominal(&mut self, ty: Term) -> bool {
        let ty = self.referent(ty);
        self.adt_of(ty).is_some()
    }

    fn operator_operand(&mut self, expr: &Expr) -> Operand {
        match self.expression(expr, None) {
            Some(operand) => operand,
            None if self.region.is_none() => Operand { value: self.mistake(), location: self.locate(expr) },
            None => self.refuse(expr, "expected a value, but this has none"),
        }
    }

    /// An operator, on numbers or through the trait of that name.
    fn operate(
        &mut self,
        operation: Operation,
        name: &str,
        operands: &[Operand],
        location: Location,
    ) -> Operand {
        let types: Vec<_> = operands.iter().map(|operand| self.term(operand.value)).collect();
        if types.iter().any(|&ty| self.is_nominal(ty)) {
            let method = self.word(&name.to_lowercase(), location);
            let result = self.call_trait(types[0], name, Call::of_values(&method, operands));
            return self.value_of(result, location);
        }
        let operands: Vec<_> = operands.iter().map(|&operand| self.peeled(operand)).collect();
        self.compute(operation, &operands, location)
    }

    pub(super) fn unary(&mut self, unary: &ExprUnary, location: Location) -> Operand {
        let (operation, name) = match (unary.op, ungroup(&unary.expr)) {
            (UnOp::Neg(_), Expr::Lit(literal)) if matches!(literal.lit, Lit::Int(_) | Lit::Float(_)) => {
                return self.literal(&literal.lit, true, location);
            }
            (UnOp::Neg(_), _) => (Operation::Surface(Surface::Negate), "Neg"),
            _ => (Operation::Assign(Operator::Not), "Not"),
        };
        let operand = self.operator_operand(&unary.expr);
        self.operate(operation, name, &[operand], location)
    }

    pub(super) fn binary(&mut self, binary: &ExprBinary) -> Option<Operand> {
        let location = self.locate(Extent::of(&binary.op));
        Some(match classify(binary.op) {
            Some(Binary::Arithmetic(operator, name)) => {
                let operands = [self.operator_operand(&binary.left), self.operator_operand(&binary.right)];
                self.operate(Operation::Assign(operator), name, &operands, location)
            }
            Some(Binary::Compare(comparison)) => {
                let left = self.comparand(&binary.left, None);
                let hint = Some(self.term(left.value)).filter(|&ty| self.instance(ty).is_some());
                let right = self.comparand(&binary.right, hint);
                self.compare(comparison, [left, right], location)
            }
            Some(Binary::Compound(operator, name)) => {
                self.compound(binary, operator, name, location);
                return None;
            }
            Some(Binary::ShortCircuit(decisive)) => {
                let left = self.condition(&binary.left);
                self.short_circuit(left, decisive, location, |this| this.operand(&binary.right))
            }
            None => self.refuse(Extent::of(&binary.op), "kernels do not have this operator"),
        })
    }

    /// A side of a comparison. A slice is no value, so it is borrowed.
    fn comparand(&mut self, expr: &Expr, hint: Option<Term>) -> Operand {
        let is_slice = match ungroup(expr) {
            Expr::Index(index) => matches!(ungroup(&index.index), Expr::Range(_)),
            Expr::Unary(_) => self.peek_type(expr).is_some_and(|ty| self.is_slice(ty)),
            _ => false,
        };
        if !is_slice {
            return self.value(expr, hint);
        }
        let place = self.place(expr, Intent::Read);
        self.borrow(place, false)
    }

    fn compound(&mut self, binary: &ExprBinary, operator: Operator, name: &str, location: Location) {
        // Rust evaluates the right side first only for numbers.
        let is_call = self.peek_type(&binary.left).is_some_and(|ty| self.is_nominal(ty));
        let early = is_call.then(|| self.place(&binary.left, Intent::MayWrite));
        let right = self.operator_operand(&binary.right);
        let place = early.unwrap_or_else(|| self.place(&binary.left, Intent::MayWrite));
        if self.is_nominal(place.ty) {
            let (owner, method) = (place.ty, self.word(&format!("{}_assign", name.to_lowercase()), location));
            let receiver = self.borrow(place, true);
            _ = self.call_trait(
                owner,
                &format!("{name}Assign"),
                Call::of_values(&method, &[receiver, right]),
            );
        } else if self.reference(place.ty).is_some() {
            self.error_at(
                place.location,
                "this is a reference; write `*` before it to change what it refers to",
            );
        } else {
            let operands = [self.load(&place), self.peeled(right)];
            let result = self.assign(operator, &operands, location);
            if !self.is_mistake(operands[0].value) {
                self.store(&place, result);
            }
        }
    }

    pub(super) fn cast(&mut self, cast: &ExprCast, hint: Option<Term>, location: Location) -> Operand {
        let ty = self.ty(&cast.ty);
        if let Shape::Unknown(_) | Shape::Pointer { .. } = self.shape(ty) {
            self.apply_hint(ty, hint, location);
        }
        if let Some(import) = self.imported_cast(cast, ty, false) {
            return Operand { value: self.imports[import].value, location };
        } else if self.reference(ty).is_some() {
            return self.value_as(&cast.expr, ty);
        }
        let operand = self.operand(&cast.expr);
        let adopts = match (literal_under_cast(&cast.expr), self.shape(ty)) {
            (Some(Lit::Int(number)), Shape::Scalar(scalar)) => {
                number.suffix().is_empty() && scalar.is_integer()
            }
            (Some(Lit::Float(number)), Shape::Scalar(scalar)) => {
                number.suffix().is_empty() && scalar.is_float()
            }
            _ => false,
        };
        if adopts {
            return self.coerce(operand, ty);
        }
        let operand = self.discriminant(operand).unwrap_or(operand);
        self.compute_as(Operation::Assign(Operator::Cast), &[operand], ty, location)
    }

    /// The tag of an enum whose variants have no fields.
    pub(super) fn discriminant(&mut self, operand: Operand) -> Option<Operand> {
        let ty = self.term(operand.value);
        self.adt_of(ty)
            .filter(|adt| adt.is_enum && adt.variants.iter().all(|variant| variant.fields.is_empty()))?;
        Some(self.field(operand, 0))
    }
}
