//! Constant folding: takes an operator and its operands' bits, and gives the result's bits.
//!
//! It declines wherever the hardware's answer could differ: approximate operators, NaNs and division by zero.

use crate::ir::Operator::*;
use crate::ir::{Comparison, Operator, Scalar};
use crate::scalar::float_value;
use half::{bf16, f16};

/// The bits of the result, which has type `ty`; the caller must mask off any bits above that type. `from` is the
/// first operand's type.
pub fn fold(operator: Operator, ty: Scalar, from: Scalar, operands: &[u64]) -> Option<u64> {
    match (operator, operands) {
        (Bitcast | Low | AsHalf | HalfBits, &[a]) => Some(a),
        (High, &[a]) => Some(a >> 32),
        (Join, &[low, high]) => Some(high << 32 | low),
        // Legalisation expands operations on small floats into ones that do fold.
        _ if from.is_small_float() || ty.is_small_float() => None,
        _ if from.is_float() => fold_float(operator, ty, from, operands),
        (Cast, &[a]) if ty == Scalar::F32 => Some((from.integer(a) as f32).to_bits().into()),
        (Cast, &[a]) if ty == Scalar::F64 => Some((from.integer(a) as f64).to_bits()),
        _ if ty.is_float() => None,
        _ => fold_integer(operator, from, operands).map(|number| number as u64),
    }
}

fn holds<T: PartialOrd>(comparison: Comparison, a: T, b: T) -> bool {
    match comparison {
        Comparison::Eq => a == b,
        Comparison::Ne => a != b,
        Comparison::Lt => a < b,
        Comparison::Le => a <= b,
        Comparison::Gt => a > b,
        Comparison::Ge => a >= b,
    }
}

fn fold_integer(operator: Operator, ty: Scalar, operands: &[u64]) -> Option<i128> {
    let (bits, other) = (operands[0], operands.get(1).copied().unwrap_or(0));
    let (a, b) = (ty.integer(bits), ty.integer(other));
    let (count, unused) = (other as u32 % ty.bits(), 64 - ty.bits());
    let saturate = |number: i128| number.clamp(*ty.range().start(), *ty.range().end());
    let rotate_left = |count: u32| i128::from(bits) << count | i128::from(bits) >> (ty.bits() - count);
    Some(match operator {
        Add => a + b,
        Sub => a - b,
        Mul => a.wrapping_mul(b),
        MulHigh => (a * b) >> 32,
        Div => a.checked_div(b)?,
        Rem => a.checked_rem(b)?,
        DivCeil => (a + b - 1).checked_div(b)?,
        Min => a.min(b),
        Max => a.max(b),
        Neg => -a,
        Abs => a.abs(),
        AbsDiff => (a - b).abs(),
        Compare(comparison) => holds(comparison, a, b).into(),
        Not => !a,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a << count,
        Shr => a >> count,
        RotateLeft => rotate_left(count),
        RotateRight => rotate_left((ty.bits() - count) % ty.bits()),
        SaturatingAdd => saturate(a + b),
        SaturatingSub => saturate(a - b),
        CountOnes => bits.count_ones().into(),
        LeadingZeros => (bits.leading_zeros() - unused).into(),
        TrailingZeros => bits.trailing_zeros().min(ty.bits()).into(),
        ReverseBits => (bits.reverse_bits() >> unused).into(),
        SwapBytes => (bits.swap_bytes() >> unused).into(),
        FindHighBit => bits.checked_ilog2().map_or(-1, |top| 31 - i128::from(top)),
        FindLowBit if bits == 0 => -1,
        FindLowBit => bits.trailing_zeros().into(),
        BitSelect => a & b | !a & i128::from(operands[2]),
        FunnelShift => (a << 32 | b) >> (operands[2] % 32),
        Permute => {
            let both = other << 32 | bits;
            let pick = |index: u8| match index {
                0..8 => (both >> (8 * index)) as u8,
                8..12 => ((both >> (16 * (index - 8) + 8)) as i8 >> 7) as u8,
                12 => 0,
                _ => u8::MAX,
            };
            u32::from_le_bytes((operands[2] as u32).to_le_bytes().map(pick)).into()
        }
        Cast => a,
        _ => return None,
    })
}

/// The bits of the nearest float of type `ty`. `None` for a NaN, and for a 16-bit type if the value is not exactly
/// an `f32`, since it would then be rounded twice.
pub fn float_bits(ty: Scalar, value: f64) -> Option<u64> {
    let single = value as f32;
    match ty {
        _ if value.is_nan() => None,
        Scalar::F64 => Some(value.to_bits()),
        Scalar::F32 => Some(single.to_bits().into()),
        _ if f64::from(single) != value => None,
        Scalar::F16 => Some(f16::from_f32(single).to_bits().into()),
        _ => Some(bf16::from_f32(single).to_bits().into()),
    }
}

/// Folds in `f64`. That has more than twice the digits of the narrower types, so rounding its sums, products,
/// quotients and square roots a second time still gives the correctly rounded result.
fn fold_float(operator: Operator, ty: Scalar, from: Scalar, operands: &[u64]) -> Option<u64> {
    let operand = |i: usize| float_value(from, operands[i]);
    let a = operand(0);
    let value = match operator {
        Neg => return Some(operands[0] ^ from.sign_bit()),
        Abs => return Some(operands[0] & !from.sign_bit()),
        Compare(comparison) => return Some(holds(comparison, a, operand(1)).into()),
        Cast if ty.is_integer() || ty.is_nibble() => {
            return Some((a as i128).clamp(*ty.range().start(), *ty.range().end()) as u64);
        }
        Cast => a,
        Add => a + operand(1),
        Sub => a - operand(1),
        Mul => a * operand(1),
        Div => a / operand(1),
        Rem => a % operand(1),
        Sqrt => a.sqrt(),
        Floor => a.floor(),
        Ceil => a.ceil(),
        Trunc => a.trunc(),
        RoundTiesEven => a.round_ties_even(),
        MulAdd if ty == Scalar::F64 => a.mul_add(operand(1), operand(2)),
        MulAdd if ty == Scalar::F32 => (a as f32).mul_add(operand(1) as f32, operand(2) as f32).into(),
        _ => return None,
    };
    float_bits(ty, value)
}
