//! What each operator gives on scalars, in plain host arithmetic. It shares nothing with the compiler.

use crate::numbers::{Generator, narrow, round_stochastically, widen};
use half::{bf16, f16};
use wavesmith_runtime::ir::{Comparison, Operator, Scalar};

pub enum Answer {
    Exact(u64),
    /// Within the error bound of an approximate operator.
    Near(u64),
    /// The language allows more than one result.
    Unspecified,
}

pub fn float_value(scalar: Scalar, bits: u64) -> f64 {
    match scalar {
        Scalar::F16 => f16::from_bits(bits as u16).to_f32().into(),
        Scalar::Bf16 => bf16::from_bits(bits as u16).to_f32().into(),
        Scalar::F32 => f32::from_bits(bits as u32).into(),
        _ if scalar.is_small_float() => widen(scalar, bits as u8).into(),
        _ => f64::from_bits(bits),
    }
}

/// Rounds once, to nearest even.
pub fn float_bits(scalar: Scalar, number: f64) -> u64 {
    let round = |fraction_bits: i32, least_exponent: i32| {
        let exponent = ((number.to_bits() >> 52 & 0x7ff) as i32 - 1023).clamp(least_exponent, 200);
        let quantum = f64::from_bits(((exponent - fraction_bits + 1023) as u64) << 52);
        ((number / quantum).round_ties_even() * quantum) as f32
    };
    match scalar {
        Scalar::F16 => f16::from_f32(round(10, -14)).to_bits().into(),
        Scalar::Bf16 => bf16::from_f32(round(7, -126)).to_bits().into(),
        Scalar::F32 => (number as f32).to_bits().into(),
        _ if scalar.is_small_float() => {
            // An `f32` whose last bit is set if anything was lost rounds as the number itself does.
            let nearest = number as f32;
            let inward = nearest.to_bits() - u32::from(f64::from(nearest).abs() > number.abs());
            narrow(scalar, f32::from_bits(inward | u32::from(f64::from(nearest) != number))).into()
        }
        _ => number.to_bits(),
    }
}

fn compare<T: PartialOrd>(comparison: Comparison, a: T, b: T) -> bool {
    match comparison {
        Comparison::Eq => a == b,
        Comparison::Ne => a != b,
        Comparison::Lt => a < b,
        Comparison::Le => a <= b,
        Comparison::Gt => a > b,
        Comparison::Ge => a >= b,
    }
}

/// `from` is the first operand's type, and `to` the result's. Operands that the operator lacks are ignored.
pub fn apply(operator: Operator, from: Scalar, to: Scalar, operands: [u64; 3]) -> Answer {
    if from.is_float() || from.is_small_float() {
        float(operator, from, to, operands)
    } else {
        integer(operator, from, to, operands)
    }
}

fn integer(operator: Operator, from: Scalar, to: Scalar, [x, y, _]: [u64; 3]) -> Answer {
    use Operator::*;
    let (a, b, width) = (from.integer(x), from.integer(y & from.mask()), from.bits());
    let count = y as u32 % width;
    let saturate = |number: i128| number.clamp(*from.range().start(), *from.range().end());
    let rotate_left = |count: u32| i128::from(x) << count | i128::from(x) >> (width - count);
    let number = match operator {
        Div | Rem | DivCeil if b == 0 || !from.range().contains(&(a / b)) => return Answer::Unspecified,
        Add => a + b,
        Sub => a - b,
        Mul => a.wrapping_mul(b),
        Div => a / b,
        Rem => a % b,
        DivCeil => (a + b - 1) / b,
        Min => a.min(b),
        Max => a.max(b),
        Neg => -a,
        Abs => a.abs(),
        Compare(comparison) => compare(comparison, a, b).into(),
        Not => !a,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl => a << count,
        Shr => a >> count,
        RotateLeft => rotate_left(count),
        RotateRight => rotate_left((width - count) % width),
        SaturatingAdd => saturate(a + b),
        SaturatingSub => saturate(a - b),
        AbsDiff => (a - b).abs(),
        CountOnes => x.count_ones().into(),
        LeadingZeros => (x.leading_zeros() - (64 - width)).into(),
        TrailingZeros => x.trailing_zeros().min(width).into(),
        ReverseBits => (x.reverse_bits() >> (64 - width)).into(),
        SwapBytes => (x.swap_bytes() >> (64 - width)).into(),
        Cast if to == Scalar::F64 => (a as f64).to_bits().into(),
        Advance => Generator(x as u32).advanced().0.into(),
        Draw => Generator(x as u32).number().into(),
        Cast if to.is_float() || to.is_small_float() => {
            // The bits that an `f64` cannot hold matter only as to whether any is set.
            let size = a.unsigned_abs();
            let kept =
                if size >> 53 == 0 { size } else { size & !0xfff | u128::from(size & 0xfff != 0) << 12 };
            float_bits(to, kept as f64 * a.signum() as f64).into()
        }
        Cast => a,
        Bitcast => x.into(),
        _ => panic!("{operator:?} does not take a {from}"),
    };
    Answer::Exact(number as u64 & to.mask())
}

fn float(operator: Operator, from: Scalar, to: Scalar, bits: [u64; 3]) -> Answer {
    use Operator::*;
    let [a, b, c] = bits.map(|bits| float_value(from, bits));
    let truth = |truth: bool| Answer::Exact(truth.into());
    // A sum, product, quotient or root computed in over twice the precision rounds again without harm.
    let number = match operator {
        Bitcast | Cast if from.is_small_float() && (operator == Bitcast || from == to) => {
            return Answer::Exact(bits[0]);
        }
        RoundStochastic => {
            return Answer::Exact(float_bits(to, round_stochastically(to, a as f32, bits[1] as u32).into()));
        }
        // The sign and payload of a NaN are not specified, nor is the order of the two zeros.
        Bitcast | IsSignNegative if a.is_nan() => return Answer::Unspecified,
        CopySign if b.is_nan() => return Answer::Unspecified,
        FastMin | FastMax if a.is_nan() || b.is_nan() => return Answer::Unspecified,
        Min | Max | FastMin | FastMax if a == b && bits[0] != bits[1] => return Answer::Unspecified,
        Bitcast => return Answer::Exact(bits[0]),
        Compare(comparison) => return truth(compare(comparison, a, b)),
        IsNan => return truth(a.is_nan()),
        IsInfinite => return truth(a.is_infinite()),
        IsFinite => return truth(a.is_finite()),
        IsSignNegative => return truth(a.is_sign_negative()),
        Cast if to.is_integer() || to.is_nibble() => {
            return Answer::Exact(
                (a as i128).clamp(*to.range().start(), *to.range().end()) as u64 & to.mask(),
            );
        }
        Cast => return Answer::Exact(float_bits(to, a)),
        Add => a + b,
        Sub => a - b,
        Mul => a * b,
        Div => a / b,
        Min | FastMin => {
            if a.is_nan() || b < a {
                b
            } else {
                a
            }
        }
        Max | FastMax => {
            if a.is_nan() || b > a {
                b
            } else {
                a
            }
        }
        Neg => -a,
        Abs => a.abs(),
        MulAdd if matches!(from, Scalar::F32 | Scalar::Bf16) => (a as f32).mul_add(b as f32, c as f32).into(),
        MulAdd => a.mul_add(b, c),
        Sqrt => a.sqrt(),
        Floor => a.floor(),
        Ceil => a.ceil(),
        Trunc => a.trunc(),
        Round => a.round(),
        RoundTiesEven => a.round_ties_even(),
        CopySign => a.copysign(b),
        _ => return approximate(operator, from, a, b),
    };
    let through_single = from.bits() == 16 && operator != MulAdd;
    Answer::Exact(float_bits(from, if through_single { f64::from(number as f32) } else { number }))
}

/// Only moderate arguments are judged here. `tests/operators` holds the rest to their bounds.
fn approximate(operator: Operator, scalar: Scalar, a: f64, b: f64) -> Answer {
    use Operator::*;
    let number = match operator {
        Exp | FastExp => a.exp(),
        Exp2 | FastExp2 => a.exp2(),
        Ln | FastLn => a.ln(),
        Log2 | FastLog2 => a.log2(),
        FastDiv => a / b,
        FastRecip => a.recip(),
        FastSqrt => a.sqrt(),
        FastRsqrt => a.sqrt().recip(),
        Sin | FastSin => a.sin(),
        Cos | FastCos => a.cos(),
        ExpM1 => a.exp_m1(),
        Powf => a.powf(b),
        Log10 => a.log10(),
        Ln1p => a.ln_1p(),
        Tan => a.tan(),
        Asin => a.asin(),
        Acos => a.acos(),
        Atan => a.atan(),
        Atan2 => a.atan2(b),
        Sinh => a.sinh(),
        Cosh => a.cosh(),
        Tanh => a.tanh(),
        Erf => libm::erf(a),
        Hypot => a.hypot(b),
        _ => panic!("{operator:?} does not take a {scalar}"),
    };
    let moderate = |number: f64| (0.01..10.0).contains(&number.abs());
    if moderate(a) && (!matches!(operator, FastDiv | Powf | Atan2 | Hypot) || moderate(b)) {
        Answer::Near(float_bits(scalar, number))
    } else {
        Answer::Unspecified
    }
}
