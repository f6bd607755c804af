//! Legalises conversions between types: `as`, which rounds once and saturates, and moves of raw bits. Values are
//! taken and given in their container types.

use super::floats::{constant, is_nan};
use super::integers::{halves, saturate, widen, wrap};
use super::{container, packed, small_floats};
use crate::ir::Operator::*;
use crate::ir::Scalar::*;
use crate::ir::{Comparison, Scalar, Value};
use crate::opt::builder::Builder;
use crate::target::Target;

const WORD: f64 = 4_294_967_296.0;

/// A `u32` whose low bits are those of a value of at most 32 bits. The bits above them are unspecified.
pub fn to_word(b: &mut Builder, value: Value, ty: Scalar) -> Value {
    match ty {
        Bool => {
            let (one, zero) = (b.u32(1), b.u32(0));
            b.select(value, one, zero)
        }
        F16 => b.assign(HalfBits, U32, &[value]),
        Bf16 => {
            let bits = b.bitcast(value, U32);
            b.op_constant(Shr, bits, 16)
        }
        _ => b.bitcast(value, U32),
    }
}

/// The value of type `ty` whose bits are the low bits of a `u32`.
pub fn from_word(b: &mut Builder, word: Value, ty: Scalar) -> Value {
    match ty {
        Bool => {
            let byte = wrap(b, word, U8);
            b.compare_constant(Comparison::Ne, byte, 0)
        }
        F16 => b.assign(AsHalf, F16, &[word]),
        Bf16 => {
            let bits = b.op_constant(Shl, word, 16);
            b.bitcast(bits, F32)
        }
        _ if ty.is_code() => b.op_constant(And, word, ty.mask()),
        _ => wrap(b, word, ty),
    }
}

/// `value as to`, where `value` holds a `from`.
pub fn cast(b: &mut Builder, value: Value, from: Scalar, to: Scalar) -> Value {
    match (from, to) {
        _ if from == to => value,
        (Bool, _) => {
            let word = to_word(b, value, Bool);
            cast(b, word, U32, to)
        }
        (U4, _) => cast(b, value, U8, to),
        (I4, _) => {
            let code = b.bitcast(value, I32);
            let top = b.op_constant(Shl, code, 28);
            let extended = b.op_constant(Shr, top, 28);
            cast(b, extended, I8, to)
        }
        (_, U4 | I4) => {
            let word = cast(b, value, from, I32);
            let word = if from.is_float() { saturate(b, word, to) } else { b.bitcast(word, U32) };
            from_word(b, word, to)
        }
        (F16 | Bf16, _) => {
            let single = b.cast(value, F32);
            cast(b, single, F32, to)
        }
        (F32, Bf16) => round_to_bf16(b, value),
        (_, F16 | Bf16) if from != F32 => {
            let single = to_intermediate_f32(b, value, from, to);
            cast(b, single, F32, to)
        }
        (U64 | I64, F32) => {
            let double = to_sticky_f64(b, value, from);
            b.cast(double, F32)
        }
        (U64 | I64, F64) => {
            let [low, high] = halves(b, value);
            let high = b.bitcast(high, if from.is_signed() { I32 } else { U32 });
            let ([low, high], word) = ([low, high].map(|half| b.cast(half, F64)), constant(b, F64, WORD));
            b.op(MulAdd, &[high, word, low])
        }
        _ if to.is_float() => b.cast(value, to),
        (F32 | F64, U64 | I64) => {
            let double = b.cast(value, F64);
            to_wide_integer(b, double, to)
        }
        (F32 | F64, _) => {
            let word = b.cast(value, container(to));
            if to.bits() < 32 { saturate(b, word, to) } else { word }
        }
        (U64 | I64, U64 | I64) => b.bitcast(value, to),
        (U64 | I64, _) => {
            let low = b.assign(Low, U32, &[value]);
            wrap(b, low, to)
        }
        (_, U64 | I64) if from.is_signed() => {
            let sign = b.op_constant(Shr, value, 31);
            let parts = [value, sign].map(|half| b.bitcast(half, U32));
            b.assign(Join, to, &parts)
        }
        (_, U64 | I64) => widen(b, value, to),
        _ if to.range().contains(from.range().start()) && to.range().contains(from.range().end()) => {
            b.bitcast(value, container(to))
        }
        _ => wrap(b, value, to),
    }
}

/// The same as [`cast`], where either type is a small float.
pub fn through_single(b: &mut Builder, target: Target, value: Value, from: Scalar, to: Scalar) -> Value {
    let single = if from.is_small_float() {
        small_floats::widen(b, target, value, from)
    } else {
        to_intermediate_f32(b, value, from, to)
    };
    match to {
        // Every small float is a `bf16` already.
        Bf16 => single,
        _ if to.is_small_float() => small_floats::narrow(b, target, single, to),
        _ => cast(b, single, F32, to),
    }
}

/// The same as [`cast`] to `bf16`, but by the target's own instruction, and with no rounding where none is needed.
pub fn to_bf16(b: &mut Builder, target: Target, value: Value, from: Scalar) -> Value {
    if from.bits() <= 8 || from.is_integer() && b.ranges[value].max <= 256 {
        return cast(b, value, from, F32);
    }
    let single = to_intermediate_f32(b, value, from, Bf16);
    packed::round_to_bf16(b, target, single)
}

/// Converts to an `f32` that rounds to the narrower float `to` exactly as the value itself would, which avoids
/// double rounding.
pub fn to_intermediate_f32(b: &mut Builder, value: Value, from: Scalar, to: Scalar) -> Value {
    // An integer that `f32` cannot hold exactly is beyond the range of every narrower float but `bf16` and `e8m0`.
    if from.bits() < 32 || from == F32 || (from.is_integer() && !matches!(to, Bf16 | E8M0)) {
        return cast(b, value, from, F32);
    }
    let double = to_sticky_f64(b, value, from);
    round_to_odd(b, double)
}

/// Converts to an `f64` that rounds to any narrower float as the value itself would. The low bits of a 64-bit
/// integer that do not fit are ORed into a sticky bit.
fn to_sticky_f64(b: &mut Builder, value: Value, from: Scalar) -> Value {
    const SPARE: u64 = 0x7ff;
    if !matches!(from, U64 | I64) {
        return b.cast(value, F64);
    }
    let [low, high] = halves(b, value);
    let spare = b.op_constant(And, low, SPARE);
    let carried = b.op_constant(Add, spare, SPARE);
    let marked = b.op(Or, &[low, carried]);
    let sticky = b.op_constant(And, marked, !SPARE);
    let bias = if from.is_signed() { 1 << 21 } else { 0 };
    let biased = b.op_constant(Add, high, bias);
    let fits = b.compare_constant(Comparison::Lt, biased, (1 << 21) + bias);
    let low = b.select(fits, low, sticky);
    let value = b.assign(Join, from, &[low, high]);
    cast(b, value, from, F64)
}

/// Rounds an `f64` to `f32` by round-to-odd: truncates, and sets the last bit if that was inexact. A second
/// rounding to a narrower type is then correct.
fn round_to_odd(b: &mut Builder, double: Value) -> Value {
    let nearest = b.cast(double, F32);
    let back = b.cast(nearest, F64);
    let [wanted, got] = [double, back].map(|value| b.op(Abs, &[value]));
    let [over, under] = [Comparison::Gt, Comparison::Lt].map(|side| b.compare(side, got, wanted));
    let bits = b.bitcast(nearest, U32);
    let below = b.op_constant(Sub, bits, 1);
    let truncated = b.select(over, below, bits);
    let (inexact, odd) = (b.op(Or, &[over, under]), b.op_constant(Or, truncated, 1));
    let bits = b.select(inexact, odd, bits);
    b.bitcast(bits, F32)
}

/// Rounds to nearest, ties to even. A NaN is made quiet instead, since rounding could carry out of its payload or
/// drop it.
fn round_to_bf16(b: &mut Builder, single: Value) -> Value {
    let bits = b.bitcast(single, U32);
    let upper = b.op_constant(Shr, bits, 16);
    let odd = b.op_constant(And, upper, 1);
    let biased = b.op(Add, &[bits, odd]);
    let rounded = b.op_constant(Add, biased, 0x7fff);
    let (nan, quiet) = (is_nan(b, single), b.op_constant(Or, bits, 0x0040_0000));
    let bits = b.select(nan, quiet, rounded);
    let bits = b.op_constant(And, bits, 0xffff_0000);
    b.bitcast(bits, F32)
}

/// Converts an `f64` to a 64-bit integer, one word at a time. The 32-bit conversions turn NaN into 0, so only
/// saturation at the two ends needs selects.
fn to_wide_integer(b: &mut Builder, double: Value, to: Scalar) -> Value {
    let [per_word, minus_word] = [WORD.recip(), -WORD].map(|value| constant(b, F64, value));
    let whole = b.op(Trunc, &[double]);
    let words = b.op(Mul, &[whole, per_word]);
    let high = b.op(Floor, &[words]);
    let low = b.op(MulAdd, &[high, minus_word, whole]);
    let (low, high) = (b.cast(low, U32), b.cast(high, if to.is_signed() { I32 } else { U32 }));
    let high = b.bitcast(high, U32);
    let mut result = b.assign(Join, to, &[low, high]);
    for (beyond, end) in [(Comparison::Le, *to.range().start()), (Comparison::Ge, *to.range().end())] {
        let (bound, end) = (constant(b, F64, end as f64), b.constant(to, end as u64));
        let saturates = b.compare(beyond, double, bound);
        result = b.select(saturates, end, result);
    }
    result
}
