//! Peephole rules: the algebraic simplifications that the builder tries on each pure operation before making a
//! node.
//!
//! Takes an operator with operands that are already simplified, and gives an equal value if a rule applies. A rule
//! builds its replacement through the builder, so other rules apply to that in turn:
//!
//! ```text
//! (x + 5) - 5   =>   (x + 5) + -5   =>   x + 0   =>   x
//! ```
//!
//! # Adding a rule
//!
//! Add a match arm to the function for the operation's form. The first arm that matches wins.
//!
//! | Operation | Function |
//! |---|---|
//! | one operand | `unary` |
//! | two integers or `bool`s | `integer`, or `integer_with_constant` if the second is a constant |
//! | two floats | `float` |
//! | a comparison | `compare` |
//! | a select | `select` |
//!
//! For example, `(Mul | Div, _) if c == 1 => x` in `integer_with_constant` is the whole of the rule for `x * 1` and
//! `x / 1`. A rule may assume that a constant operand of a commutative operator comes second. Of two other
//! operands the older comes first, so a rule for `(x - y) + y` must match both orders. It must meet three conditions:
//!
//! - It is exact, signed zeros included. Only which NaN comes out may change.
//! - Its result is simpler, so that the recursion through the builder ends.
//! - It makes no illegal operator out of legal ones, because it also runs during legalisation.
//!
//! A rule that combines operations into one machine instruction belongs in `isel/` instead.

use super::builder::Builder;
use crate::inline_vec::InlineVec;
use crate::ir::Operator::*;
use crate::ir::*;
use crate::scalar::float_value;

/// A simpler value equal to the operation, if there is one.
pub fn simplify(b: &mut Builder, operator: Operator, ty: Scalar, operands: &[Value]) -> Option<Value> {
    if b.graph.constant(operands[0]).is_some()
        && operator != Select
        && let Some(bits) =
            operands.iter().map(|&value| b.graph.constant(value)).collect::<Option<InlineVec<u64>>>()
        && let Some(bits) = fold(operator, ty, b.scalar(operands[0]), &bits)
    {
        return Some(b.constant(ty, bits));
    }
    match *operands {
        [a] => unary(b, operator, ty, a),
        [x, y] => binary(b, operator, ty, x, y),
        [condition, yes, no] if operator == Select => select(b, ty, condition, yes, no),
        _ => None,
    }
}

/// The operator that defines a value, with its first and last operands.
fn parts(b: &Builder, value: Value) -> Option<(Operator, Value, Value)> {
    let (operator, operands) = b.graph.expression(value)?;
    Some((operator, operands[0], operands[operands.len() - 1]))
}

/// The operator that defines a value, with its operands, if the second is a constant.
fn with_constant(b: &Builder, value: Value) -> Option<(Operator, Value, u64)> {
    let (operator, &[x, y]) = b.graph.expression(value)? else { return None };
    Some((operator, x, b.graph.constant(y)?))
}

fn unary(b: &mut Builder, operator: Operator, ty: Scalar, a: Value) -> Option<Value> {
    let from = b.scalar(a);
    match operator {
        Cast | Bitcast if from == ty => return Some(a),
        Cast if from.is_integer() && ty.is_integer() && from.bits() == ty.bits() => {
            return Some(b.bitcast(a, ty));
        }
        _ => {}
    }
    let (inner, x, y) = parts(b, a)?;
    Some(match (operator, inner) {
        // A bitcast through a number of 4 or 6 bits drops the rest of the byte.
        (Bitcast, Bitcast) if from.bits() < b.scalar(x).bits() => return None,
        (Bitcast, Bitcast) | (Low | High, Bitcast) | (Abs, Neg | Abs) => b.assign(operator, ty, &[x]),
        (Bitcast, Join) => b.assign(Join, ty, &[x, y]),
        (Neg, Neg) | (Not, Not) | (Low, Join) | (AsHalf, HalfBits) => x,
        (High, Join) => y,
        (AsHalf, And) if b.graph.constant(y) == Some(0xffff) => b.assign(AsHalf, ty, &[x]),
        (Decode(_), And) if b.graph.constant(y) == Some(0xff) => b.assign(operator, ty, &[x]),
        (Not, Compare(comparison)) if !b.scalar(x).is_float() => b.compare(comparison.negated(), x, y),
        _ => return None,
    })
}

/// Puts the operands of a commutative operator in canonical order (a constant last, and otherwise the older value
/// first), and then tries the rules for their type.
fn binary(b: &mut Builder, operator: Operator, ty: Scalar, x: Value, y: Value) -> Option<Value> {
    let (first, second) = (b.graph.constant(x).is_some(), b.graph.constant(y));
    let is_reversed = if first == second.is_some() { x.as_u32() > y.as_u32() } else { first };
    match operator {
        Compare(comparison) if first && second.is_none() => Some(b.compare(comparison.swapped(), y, x)),
        Add | Mul | And | Or | Xor | Min | Max | MulHigh if is_reversed => Some(b.op(operator, &[y, x])),
        Compare(comparison) => compare(b, comparison, x, y),
        Join => match (parts(b, x)?, parts(b, y)?) {
            ((Low, whole, _), (High, other, _)) if whole == other => Some(b.bitcast(whole, ty)),
            _ => None,
        },
        _ if ty.is_float() => float(b, operator, ty, x, y),
        _ => integer(b, operator, ty, x, y).or_else(|| integer_with_constant(b, operator, ty, x, second?)),
    }
}

fn float(b: &mut Builder, operator: Operator, ty: Scalar, x: Value, y: Value) -> Option<Value> {
    let constant = float_value(ty, b.graph.constant(y)?);
    let is_power_of_two = constant.is_normal() && constant.to_bits() << 12 == 0;
    match operator {
        Div if is_power_of_two => {
            let inverse =
                float_bits(ty, constant.recip()).filter(|&bits| float_value(ty, bits) * constant == 1.0)?;
            Some(b.op_constant(Mul, x, inverse))
        }
        _ => None,
    }
}

fn compare(b: &mut Builder, comparison: Comparison, x: Value, y: Value) -> Option<Value> {
    let ty = b.scalar(x);
    if ty.is_float() {
        return None;
    }
    let reflexive = matches!(comparison, Comparison::Eq | Comparison::Le | Comparison::Ge);
    if let Some(known) = (x == y).then_some(reflexive).or(b.ranges[x].compare(comparison, b.ranges[y], ty)) {
        return Some(b.bool(known));
    }
    if matches!(comparison, Comparison::Lt | Comparison::Ge) && counts_below(b, x, y) {
        return Some(b.bool(comparison == Comparison::Lt));
    }
    if let (Scalar::Bool, Comparison::Eq | Comparison::Ne, Some(truth)) =
        (ty, comparison, b.graph.constant(y))
    {
        return Some(if (truth != 0) == (comparison == Comparison::Eq) { x } else { b.op(Not, &[x]) });
    }
    // Comparing a select of two constants with a constant reduces to the select's condition.
    match b.graph.expression(x)? {
        (Select, &[condition, yes, no])
            if [yes, no, y].iter().all(|&value| b.graph.constant(value).is_some()) =>
        {
            let (yes, no) = (b.compare(comparison, yes, y), b.compare(comparison, no, y));
            Some(b.select(condition, yes, no))
        }
        _ => None,
    }
}

/// Whether `x` counts up or down through numbers that are less than `bound`, as the index of an iterator over a slice
/// does.
fn counts_below(b: &Builder, x: Value, bound: Value) -> bool {
    let end = match parts(b, x) {
        Some((Sub, last, counter)) if b.scalar(x).is_unsigned() => b
            .counter_ends
            .get(&counter)
            .filter(|&&end| with_constant(b, last) == Some((Add, end, b.scalar(x).mask()))),
        Some(_) => None,
        None => b.counter_ends.get(&x),
    };
    end.is_some_and(|&end| {
        end == bound || matches!(parts(b, end), Some((Min, p, q)) if p == bound || q == bound)
    })
}

fn integer(b: &mut Builder, operator: Operator, ty: Scalar, x: Value, y: Value) -> Option<Value> {
    let (p, q) = (b.ranges[x], b.ranges[y]);
    let natural = p.is_natural(ty) && q.is_natural(ty);

    Some(match operator {
        And | Or | Min | Max if x == y => x,
        Sub | Xor if x == y => b.constant(ty, 0),
        Min | Max if natural && (p.max <= q.min || q.max <= p.min) => {
            if (p.max <= q.min) == (operator == Min) { x } else { y }
        }
        Rem if natural && p.max < q.min => x,
        Div | Rem if natural && ty.is_signed() => {
            let operands = [x, y].map(|value| b.bitcast(value, ty.unsigned()));
            let unsigned = b.op(operator, &operands);
            b.bitcast(unsigned, ty)
        }
        SaturatingAdd if natural && i128::from(p.max) + i128::from(q.max) <= *ty.range().end() => {
            b.op(Add, &[x, y])
        }
        SaturatingSub if natural && p.min >= q.max => b.op(Sub, &[x, y]),
        // A shift already masks its count, so an explicit mask is redundant.
        Shl | Shr => match with_constant(b, y)? {
            (And, count, mask) if !mask & u64::from(ty.bits() - 1) == 0 => b.op(operator, &[x, count]),
            _ => return None,
        },
        _ => return None,
    })
}

/// The rules for `x op c`. Each arm matches the operator and, if `x` is itself `y op d` with a constant `d`, that
/// too.
fn integer_with_constant(b: &mut Builder, operator: Operator, ty: Scalar, x: Value, c: u64) -> Option<Value> {
    let (range, width) = (b.ranges[x], u64::from(ty.bits()));
    let power = c.is_power_of_two().then(|| u64::from(c.trailing_zeros()));
    Some(match (operator, with_constant(b, x)) {
        (Add | Or | Xor | Shl | Shr, _) if c == 0 => x,
        (Mul | Div, _) if c == 1 => x,
        (Xor, _) if c == ty.mask() => b.op(Not, &[x]),
        (Or, _) if c == ty.mask() => b.constant(ty, c),
        (And, _) if range.possible_bits() & !c == 0 => x,
        (Sub, _) => b.op_constant(Add, x, c.wrapping_neg()),
        (Mul, _) => b.op_constant(Shl, x, power?),
        (Div, _) if ty.is_unsigned() => b.op_constant(Shr, x, power?),
        (Rem, _) if ty.is_unsigned() => b.op_constant(And, x, (1 << power?) - 1),
        (Shl | Shr, _) if c >= width => b.op_constant(operator, x, c % width),
        (Add | And | Or | Xor | Min | Max, Some((inner, x, d))) if inner == operator => {
            b.op_constant(operator, x, fold(operator, ty, ty, &[c, d])?)
        }
        (Shl | Shr, Some((inner, x, d))) if inner == operator && c + d < width => {
            b.op_constant(operator, x, c + d)
        }
        // The mask clears only bits that the shift drops anyway.
        (Shl, Some((And, x, mask))) if (!mask << c) & ty.mask() == 0 => b.op_constant(Shl, x, c),
        (Shr, Some((And, x, mask))) if (!mask & ty.mask()) >> c == 0 => b.op_constant(Shr, x, c),
        // `(y * 128 + 256) / 128` is `y + 2`, if nothing wraps.
        (Shr, Some((Add, x, d)))
            if ty.is_unsigned()
                && range.min >= d
                && is_shifted_left(b, x, c)
                && d.trailing_zeros() >= c as u32 =>
        {
            let quotient = b.op_constant(Shr, x, c);
            b.op_constant(Add, quotient, d >> c)
        }
        // Sign- or zero-extending a value that already fits changes nothing.
        (Shr, Some((Shl, x, d))) if c == d && fits_after_shift(b, x, c) => x,
        _ => return None,
    })
}

/// Whether a value is another that was shifted left by `count` and lost nothing.
fn is_shifted_left(b: &Builder, value: Value, count: u64) -> bool {
    matches!(with_constant(b, value), Some((Shl, x, own)) if own == count && fits_after_shift(b, x, count))
}

/// Whether shifting left by `count` loses nothing that shifting back would not restore.
fn fits_after_shift(b: &Builder, value: Value, count: u64) -> bool {
    let ty = b.scalar(value);
    let loaded = parts(b, value).filter(|part| part.0 == Bitcast).and_then(|part| b.graph.producer(part.1));
    let sign_extended = loaded.and_then(|node| node.operation.access()).is_some_and(|access| {
        matches!(access.addressing, Addressing::Bytes { unit, .. }
            if unit.is_signed() && u64::from(unit.bits()) + count <= ty.bits().into())
    });
    let shifted_right = matches!(with_constant(b, value), Some((Shr, _, own)) if own >= count);
    b.ranges[value].max <= *ty.range().end() as u64 >> count
        || (ty.is_signed() && (sign_extended || shifted_right))
}

fn select(b: &mut Builder, ty: Scalar, condition: Value, yes: Value, no: Value) -> Option<Value> {
    if let Some(truth) = b.graph.constant(condition) {
        return Some(if truth != 0 { yes } else { no });
    }
    if yes == no {
        return Some(yes);
    }
    // In each arm the condition is known.
    let arm = |value: Value, position: usize| match b.graph.expression(value) {
        Some((Select, operands)) if operands[0] == condition => operands[position],
        _ => value,
    };
    if let arms = (arm(yes, 1), arm(no, 2))
        && arms != (yes, no)
    {
        return Some(b.select(condition, arms.0, arms.1));
    }
    if let Some((Not, condition, _)) = parts(b, condition) {
        return Some(b.select(condition, no, yes));
    }
    // `if x < c { x } else { c }`, where `c` is the greatest number.
    if let Some((Compare(Comparison::Lt), x, limit)) = parts(b, condition)
        && (x, limit) == (yes, no)
        && ty.is_unsigned()
        && b.graph.constant(limit) == Some(ty.mask())
    {
        return Some(x);
    }
    if ty != Scalar::Bool {
        return None;
    }
    let opposite = b.op(Not, &[condition]);
    Some(match (b.graph.constant(yes), b.graph.constant(no)) {
        (Some(1), _) => b.op(Or, &[condition, no]),
        (_, Some(1)) => b.op(Or, &[opposite, yes]),
        _ => {
            let (yes, no) = (b.op(And, &[condition, yes]), b.op(And, &[opposite, no]));
            b.op(Or, &[yes, no])
        }
    })
}
