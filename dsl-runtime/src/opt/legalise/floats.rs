//! Legalises float operators: takes one with operands in their container types, and builds it from the hardware's
//! operators. Square roots and the transcendental functions are in `maths`.

use super::casts;
use super::integers::halves;
use super::maths::{self, Base};
use crate::ir::Operator::*;
use crate::ir::*;
use crate::opt::builder::Builder;
use crate::scalar::float_value;
use std::f64::consts::{LN_2, LOG2_E, TAU};

pub fn constant(b: &mut Builder, ty: Scalar, value: f64) -> Value {
    b.constant(ty, float_bits(ty, value).expect("the constant is a number of this type"))
}

/// A NaN of type `f32` or `f64`.
pub fn nan(b: &mut Builder, ty: Scalar) -> Value {
    b.constant(ty, if ty == Scalar::F32 { f32::NAN.to_bits().into() } else { f64::NAN.to_bits() })
}

/// `x op value`.
pub fn with(b: &mut Builder, operator: Operator, x: Value, value: f64) -> Value {
    let y = constant(b, b.scalar(x), value);
    if let Compare(comparison) = operator { b.compare(comparison, x, y) } else { b.op(operator, &[x, y]) }
}

pub fn is_nan(b: &mut Builder, x: Value) -> Value {
    b.compare(Comparison::Ne, x, x)
}

/// `|x| test bound`.
pub fn compare_size(b: &mut Builder, test: Comparison, x: Value, bound: f64) -> Value {
    let magnitude = b.op(Abs, &[x]);
    with(b, Compare(test), magnitude, bound)
}

pub fn is_finite(b: &mut Builder, x: Value) -> Value {
    compare_size(b, Comparison::Lt, x, f64::INFINITY)
}

/// The same value, but never a signalling NaN, which the hardware's minimum and maximum would not ignore.
pub fn quiet(b: &mut Builder, x: Value) -> Value {
    if may_signal(&b.graph, x) { b.op(FastMax, &[x, x]) } else { x }
}

/// Whether `x` may be a signalling NaN.
pub fn may_signal(graph: &Graph, x: Value) -> bool {
    !is_quiet(graph, x, 2)
}

/// Whether `x` is known not to be a signalling NaN, as no result of arithmetic is. Looks through up to `depth`
/// operations that may pass a NaN on unchanged.
fn is_quiet(graph: &Graph, x: Value, depth: u32) -> bool {
    let Some(data) = graph.producer(x) else {
        return graph.constant(x).is_some_and(|bits| !float_value(graph.scalar(x), bits).is_nan());
    };
    let all_are = |moved: &[Value]| depth > 0 && moved.iter().all(|&x| is_quiet(graph, x, depth - 1));
    match data.operation {
        Operation::Assign(Select) => all_are(&data.operands[1..]),
        Operation::Assign(Neg | Abs | Floor | Ceil | Trunc | RoundTiesEven)
        | Operation::Wave(WaveOp::Butterfly(_)) => all_are(&data.operands),
        Operation::Assign(operator) => !matches!(operator, Bitcast | Join | AsHalf),
        Operation::Conditional(_) => {
            let index = data.results.iter().position(|&result| result == x).expect("it is a result");
            data.regions
                .iter()
                .all(|&arm| graph.regions[arm].exit.values.get(index..=index).is_some_and(all_are))
        }
        _ => matches!(data.operation, Operation::Mma(_) | Operation::Packed(_)),
    }
}

/// The `u32` that holds a float's sign, and the sign's bit in it.
pub fn sign_word(b: &mut Builder, x: Value) -> (Value, u32) {
    match b.scalar(x) {
        Scalar::F64 => (halves(b, x)[1], 1 << 31),
        ty => (casts::to_word(b, x, ty), ty.sign_bit() as u32),
    }
}

pub fn is_sign_negative(b: &mut Builder, x: Value) -> Value {
    let (word, bit) = sign_word(b, x);
    b.any_bit(word, bit.into())
}

pub fn copy_sign(b: &mut Builder, magnitude: Value, sign: Value) -> Value {
    let ((word, bit), (sign, _)) = (sign_word(b, magnitude), sign_word(b, sign));
    let mask = b.u32(bit - 1);
    let word = b.op(BitSelect, &[mask, word, sign]);
    match b.scalar(magnitude) {
        Scalar::F64 => {
            let [low, _] = halves(b, magnitude);
            b.assign(Join, Scalar::F64, &[low, word])
        }
        ty => casts::from_word(b, word, ty),
    }
}

/// Computes on 16-bit floats in `f32`, and rounds the result. Wider floats are computed on as they are.
pub fn widened(
    b: &mut Builder,
    ty: Scalar,
    operands: &[Value],
    compute: impl FnOnce(&mut Builder, &[Value]) -> Value,
) -> Value {
    let wide = if ty.bits() == 16 { Scalar::F32 } else { ty };
    let operands: Values = operands.iter().map(|&value| b.cast(value, wide)).collect();
    let result = compute(b, &operands);
    casts::cast(b, result, wide, ty)
}

/// `operator` on operands that hold floats of type `ty`.
pub fn float(b: &mut Builder, operator: Operator, ty: Scalar, operands: &[Value]) -> Value {
    let (x, y) = (operands[0], operands[operands.len() - 1]);
    match operator {
        Neg | Abs | FastMin | FastMax => b.op(operator, operands),
        Min | Max => {
            let operands = [x, y].map(|value| quiet(b, value));
            b.op(if operator == Min { FastMin } else { FastMax }, &operands)
        }
        CopySign => copy_sign(b, x, y),
        IsNan => is_nan(b, x),
        IsInfinite => compare_size(b, Comparison::Eq, x, f64::INFINITY),
        IsFinite => is_finite(b, x),
        IsSignNegative => is_sign_negative(b, x),
        Add | Sub | Mul | MulAdd if ty == Scalar::F16 => b.op(operator, operands),
        _ if ty.bits() == 16 => {
            widened(b, ty, operands, |b, singles| float(b, operator, Scalar::F32, singles))
        }
        Round => {
            let whole = b.op(Trunc, &[x]);
            let fraction = b.op(Sub, &[x, whole]);
            let fraction = b.op(Abs, &[fraction]);
            let away = with(b, Compare(Comparison::Ge), fraction, 0.5);
            let [one, zero] = [1.0, 0.0].map(|value| constant(b, ty, value));
            let step = b.select(away, one, zero);
            let step = copy_sign(b, step, x);
            b.op(Add, &[whole, step])
        }
        Sqrt => maths::sqrt(b, x),
        Hypot => maths::hypot(b, x, y),
        Exp => maths::exponential(b, x, Base::E),
        Exp2 => maths::exponential(b, x, Base::Two),
        ExpM1 => maths::exp_m1(b, x),
        Powf => maths::power(b, x, y),
        Ln => maths::logarithm(b, x, Base::E),
        Log2 => maths::logarithm(b, x, Base::Two),
        Log10 => maths::logarithm(b, x, Base::Ten),
        Ln1p => maths::ln_1p(b, x),
        Sin | Cos => maths::sine(b, x, operator == Cos),
        Tan => maths::tangent(b, x),
        Asin | Acos => maths::arc_sine(b, x, operator == Acos),
        Atan => {
            let one = constant(b, ty, 1.0);
            maths::arc_tangent(b, x, one)
        }
        Atan2 => maths::arc_tangent(b, x, y),
        Sinh | Cosh => maths::hyperbolic(b, x, operator == Sinh),
        Tanh => maths::tanh(b, x),
        FastTanh => maths::fast_tanh(b, x),
        Erf => maths::error_function(b, x),
        FastDiv => {
            let inverse = b.op(FastRecip, &[y]);
            b.op(Mul, &[x, inverse])
        }
        FastExp => {
            let power = with(b, Mul, x, LOG2_E);
            b.op(FastExp2, &[power])
        }
        FastLn => {
            let log = b.op(FastLog2, &[x]);
            with(b, Mul, log, LN_2)
        }
        FastSin | FastCos => {
            let turns = with(b, Mul, x, TAU.recip());
            b.op(if operator == FastSin { SinTurns } else { CosTurns }, &[turns])
        }
        _ => b.op(operator, operands),
    }
}
