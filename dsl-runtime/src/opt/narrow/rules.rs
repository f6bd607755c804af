//! The rules of narrowing: takes an operation on 64-bit integers and the ranges of its operands, and says which form
//! of each operand it needs, and how it gives a form of its result from those.
//!
//! A form describes a value's bits as an unsigned number, so a negative `i64` is above every limit.

use super::WORD_MAX;
use crate::analysis::ranges::Range;
use crate::ir::Operator::*;
use crate::ir::*;
use smallvec::{SmallVec, smallvec};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// The value as it is. An operand that is not a 64-bit integer has no other form.
    Whole,
    Low,
    /// A form that is capped at one limit is also capped at every lower one.
    Capped(u32),
}

use Form::{Capped, Low};

impl Form {
    /// The capped form that equals every value up to `max`, which must fit.
    pub fn exact_up_to(max: u64) -> Form {
        Capped(max.saturating_add(1).min(WORD_MAX) as u32)
    }
}

/// One for each operand.
pub type Forms = SmallVec<[Form; 3]>;

/// How a form of the result is computed from the operands' forms.
#[derive(Clone, Copy)]
pub enum Recipe {
    /// By the node's own operation.
    Same,
    /// It is the form of the only operand.
    Copy,
    SaturatingSum,
    /// The first operand times a constant, capped at that limit.
    Scale {
        factor: u32,
        limit: u32,
    },
    SaturatingProduct,
    /// The difference, or all ones if it is negative.
    Difference,
    /// A signed integer, or all ones if it is negative.
    Natural,
}

/// The forms of the operands, if the same operator on those `u32`s gives the whole result.
pub fn on_words(operator: Operator, ty: Scalar, operands: &[Range]) -> Option<Forms> {
    let &[a, b] = operands else { return None };
    let both_fit = a.max.max(b.max) <= WORD_MAX;
    let second = match operator {
        Div | Rem | DivCeil | Min | Max | AbsDiff if both_fit => Low,
        SaturatingSub if both_fit && ty.is_unsigned() => Low,
        Shr if both_fit && b.max < 32 => Low,
        // All divisors that are greater than the dividend give the same result.
        Div | Rem | DivCeil if a.max < WORD_MAX && b.is_natural(ty) => Form::exact_up_to(a.max),
        _ => return None,
    };
    Some(smallvec![Low, second])
}

/// The rule for the low form. `from` is the first operand's type.
pub fn low(operation: &Operation, from: Scalar, operands: &[Range]) -> Option<(Recipe, Forms)> {
    let recipe = match *operation {
        Operation::Assign(Add | Sub | Mul | Neg | And | Or | Xor | Not | Select)
        | Operation::Wave(WaveOp::First | WaveOp::Shuffle) => Recipe::Same,
        Operation::Assign(Shl) if operands[1].max < 32 => Recipe::Same,
        Operation::Assign(Cast | Bitcast) if matches!(from, Scalar::U32 | Scalar::U64 | Scalar::I64) => {
            Recipe::Copy
        }
        Operation::Assign(Cast) if from.is_integer() || from == Scalar::Bool => Recipe::Same,
        Operation::Assign(operator) => return Some((Recipe::Same, on_words(operator, from, operands)?)),
        _ => return None,
    };
    Some((recipe, smallvec![Low; operands.len()]))
}

/// The rule for the form that is capped at `limit`, where the result may not fit.
pub fn capped(
    operation: &Operation,
    from: Scalar,
    operands: &[Range],
    limit: u32,
) -> Option<(Recipe, Forms)> {
    let alike = |recipe| Some((recipe, smallvec![Capped(limit); operands.len()]));
    let (a, b) = (operands[0], operands[operands.len() - 1]);
    let scale = |factor: u64| {
        let factor = u32::try_from(factor).ok().filter(|&factor| factor > 0)?;
        Some((Recipe::Scale { factor, limit }, smallvec![Capped(limit.div_ceil(factor)), Low]))
    };
    let operator = match *operation {
        Operation::Assign(operator) => operator,
        Operation::Wave(WaveOp::First | WaveOp::Shuffle) => return alike(Recipe::Same),
        _ => return None,
    };
    match operator {
        Select | Or => alike(Recipe::Same),
        Min | Max if a.is_natural(from) && b.is_natural(from) => alike(Recipe::Same),
        SaturatingAdd if from.is_unsigned() => alike(Recipe::Same),
        Cast | Bitcast if matches!(from, Scalar::U64 | Scalar::I64) => alike(Recipe::Copy),
        Cast if from.is_signed() => alike(if limit <= 1 << 31 { Recipe::Same } else { Recipe::Natural }),
        // The builder writes the subtraction of a constant as an addition.
        Add if let Some(subtrahend @ ..=WORD_MAX) = b.single().map(u64::wrapping_neg) => {
            wrapping_difference(a, subtrahend, limit)
        }
        Sub if b.max <= WORD_MAX => wrapping_difference(a, b.max, limit)
            .or_else(|| (a.max <= WORD_MAX).then(|| (Recipe::Difference, smallvec![Low, Low]))),
        Add if a.max.checked_add(b.max).is_some() => {
            let rest = u64::from(limit).saturating_sub(b.single().unwrap_or(0));
            Some((Recipe::SaturatingSum, smallvec![Capped(rest as u32), Capped(limit)]))
        }
        Mul if a.max.checked_mul(b.max).is_some() => {
            b.single().and_then(scale).or_else(|| alike(Recipe::SaturatingProduct))
        }
        Shl => scale(1 << b.single().filter(|&count| count < 32 && count <= a.max.leading_zeros().into())?),
        _ => None,
    }
}

/// The rule for subtracting at most `most` from `a`, if a negative difference wraps to no less than the limit.
fn wrapping_difference(a: Range, most: u64, limit: u32) -> Option<(Recipe, Forms)> {
    let enough = u64::from(limit) + most;
    let first = match u32::try_from(enough) {
        Ok(enough) => Capped(enough),
        Err(_) if a.max <= WORD_MAX && (enough == WORD_MAX + 1 || a.min >= most) => Low,
        Err(_) => return None,
    };
    Some((Recipe::Same, smallvec![first, Low]))
}

/// The forms whose comparison as `u32`s gives the same answer.
pub fn comparison(comparison: Comparison, ty: Scalar, [a, b]: [Range; 2]) -> Option<[Form; 2]> {
    if a.max < b.max {
        return self::comparison(comparison.swapped(), ty, [b, a]).map(|[b, a]| [a, b]);
    }
    let first = match comparison {
        _ if a.max <= WORD_MAX => Low,
        Comparison::Eq | Comparison::Ne => Capped(u32::try_from(b.max).ok()?.checked_add(1)?),
        _ if !a.is_natural(ty) => return None,
        Comparison::Lt | Comparison::Ge => Capped(u32::try_from(b.max).ok()?),
        Comparison::Le | Comparison::Gt => Capped(u32::try_from(b.max).ok()?.checked_add(1)?),
    };
    Some([first, Low])
}
