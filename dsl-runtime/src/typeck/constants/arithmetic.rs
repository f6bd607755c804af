//! Evaluates one operation of a constant expression: takes its operands' types and bits, and gives the result's
//! bits. Where a running kernel would wrap or trap, it gives a [`Fault`] instead.

use crate::ir::{Operation, Operator, Scalar, Surface};
use crate::ir::{float_bits, fold};
use crate::scalar::float_value;

/// Why an operation has no result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    Overflow,
    DivisionByZero,
    /// A `usize` that does not fit the `u32` that it is used as.
    TooLarge,
    /// Any other case in which Rust panics.
    Panic,
}

/// A number's type and bits.
pub type Typed = (Scalar, u64);

/// The bits of the result, or `None` if only the hardware knows them.
pub fn apply(operation: &Operation, to: Scalar, operands: &[Typed]) -> Result<Option<u64>, Fault> {
    let from = operands[0].0;
    let exact = if from.is_integer() {
        integer(operation, to, operands)?.map(|number| number as u64)
    } else if from.is_float() {
        float(operation, operands)?
    } else {
        None
    };
    let bits: Vec<_> = operands.iter().map(|&(_, bits)| bits).collect();
    let result = exact.or_else(|| fold(operator(operation)?, to, from, &bits));
    Ok(result.map(|bits| bits & to.mask()))
}

/// The operator that gives the same bits.
fn operator(operation: &Operation) -> Option<Operator> {
    Some(match *operation {
        Operation::Assign(operator) => operator,
        Operation::Surface(surface) => match surface {
            Surface::Negate | Surface::WrappingNeg => Operator::Neg,
            Surface::WrappingAdd => Operator::Add,
            Surface::WrappingSub => Operator::Sub,
            Surface::WrappingMul => Operator::Mul,
            Surface::WrappingAbs => Operator::Abs,
            Surface::WrappingShl => Operator::Shl,
            Surface::WrappingShr => Operator::Shr,
            Surface::From | Surface::Widen | Surface::Unsigned => Operator::Cast,
            Surface::ToBits => Operator::Bitcast,
            _ => return None,
        },
        _ => return None,
    })
}

/// The operations on integers that can fail, and those that are no single operator. `None` for the rest.
fn integer(operation: &Operation, to: Scalar, operands: &[Typed]) -> Result<Option<i128>, Fault> {
    use {Operation::Assign, Operation::Surface as Method, Operator::*, Surface::*};
    let (ty, bits) = operands[0];
    let number = |index: usize| operands.get(index).map_or(0, |&(ty, bits)| ty.integer(bits));
    let (a, b, unused) = (number(0), number(1), 64 - ty.bits());
    let fitted = |result: Option<i128>| result.filter(|n| ty.range().contains(n)).ok_or(Fault::Overflow);
    Ok(Some(match *operation {
        Assign(Add) => fitted(Some(a + b))?,
        Assign(Sub) => fitted(Some(a - b))?,
        Assign(Mul) => fitted(a.checked_mul(b))?,
        Assign(Abs) => fitted(Some(a.abs()))?,
        Method(Negate) => fitted(Some(-a))?,
        Assign(Shl | Shr) if !(0..ty.bits().into()).contains(&b) => return Err(Fault::Overflow),
        Assign(Div | Rem | DivCeil) | Method(DivEuclid | RemEuclid | NextMultipleOf) if b == 0 => {
            return Err(Fault::DivisionByZero);
        }
        Assign(Div) => fitted(Some(a / b))?,
        Method(DivEuclid) => fitted(Some(a.div_euclid(b)))?,
        // Rust refuses `MIN % -1` as it does `MIN / -1`.
        Assign(Rem) => fitted(Some(a / b)).map(|_| a % b)?,
        Method(RemEuclid) => fitted(Some(a / b)).map(|_| a.rem_euclid(b))?,
        Method(NextMultipleOf) => fitted(Some(a + (-a).rem_euclid(b)))?,
        Method(NextPowerOfTwo) => fitted(Some(u128::from(bits).next_power_of_two() as i128))?,
        Method(Index) => u32::try_from(a).unwrap_or(u32::MAX).into(),
        Method(Count | Size) if !to.range().contains(&a) => return Err(Fault::TooLarge),
        Method(Count | Size) => a,
        Method(WrappingPow(exponent)) => a.wrapping_pow(exponent.into()),
        Method(Pow(exponent)) => fitted(a.checked_pow(exponent.into()))?,
        Method(Ilog2) => a.checked_ilog2().ok_or(Fault::Panic)?.into(),
        Method(Clamp) if b > number(2) => return Err(Fault::Panic),
        Method(Clamp) => a.clamp(b, number(2)),
        Method(Signum) => a.signum(),
        Method(UnsignedAbs) => a.abs(),
        Method(CountZeros) => (ty.bits() - bits.count_ones()).into(),
        Method(LeadingOnes) => (bits << unused).leading_ones().into(),
        Method(TrailingOnes) => bits.trailing_ones().into(),
        Method(IsPositive) => (a > 0).into(),
        Method(IsNegative) => (a < 0).into(),
        Method(IsPowerOfTwo) => bits.is_power_of_two().into(),
        Method(IsMultipleOf) => (a.checked_rem(b).unwrap_or(a) == 0).into(),
        _ => return Ok(None),
    }))
}

/// The float methods that are exact but that [`fold`] does not handle. `None` for the rest, and where the bits of a
/// NaN or the sign of a zero are unspecified.
fn float(operation: &Operation, operands: &[Typed]) -> Result<Option<u64>, Fault> {
    use {Operation::Assign, Operation::Surface as Method, Operator::*, Surface::*};
    let number = |index: usize| operands.get(index).map_or(0.0, |&(ty, bits)| float_value(ty, bits));
    let (ty, a, b) = (operands[0].0, number(0), number(1));
    let result = match *operation {
        Assign(IsNan) => return Ok(Some(a.is_nan().into())),
        Assign(IsInfinite) => return Ok(Some(a.is_infinite().into())),
        Assign(IsFinite) => return Ok(Some(a.is_finite().into())),
        Assign(IsSignNegative) => return Ok(Some(a.is_sign_negative().into())),
        Method(IsSignPositive) => return Ok(Some(a.is_sign_positive().into())),
        Method(Recip) => {
            return Ok(float_bits(ty, 1.0).and_then(|one| fold(Div, ty, ty, &[one, operands[0].1])));
        }
        Assign(Min | Max) if a == b && a.to_bits() != b.to_bits() => return Ok(None),
        Assign(Min) => a.min(b),
        Assign(Max) => a.max(b),
        Assign(CopySign) => a.copysign(b),
        Assign(Round) => a.round(),
        Method(Fract) => a.fract(),
        Method(Signum) => a.signum(),
        Method(Clamp) if b <= number(2) => a.clamp(b, number(2)),
        Method(Clamp) => return Err(Fault::Panic),
        _ => return Ok(None),
    };
    Ok(float_bits(ty, result))
}
