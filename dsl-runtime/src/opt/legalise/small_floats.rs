//! Legalises conversions between `f32` and floats of 8 bits or fewer.
//!
//! Such a float is held as its code, in a `u32` with zeros above it. The rules are those of [`crate::scalar::small_float`].

use super::floats::{is_nan, with};
use super::packed::{has_instruction, permute};
use super::widening;
use crate::analysis::fields::Field;
use crate::ir::Comparison::{Eq, Lt};
use crate::ir::Operator::*;
use crate::ir::Scalar::*;
use crate::ir::{Operator, Scalar, Value, Values};
use crate::opt::builder::Builder;
use crate::scalar::float_value;
use crate::scalar::small_float::Format;
use crate::target::Target;

/// The number of fraction bits in an `f32`. The three constants below describe `f32` too.
pub const FRACTION: u32 = 23;
pub const BIAS: u32 = 127;
const EXPONENT_MASK: u64 = 0xff << FRACTION;
pub const NAN: u32 = 0x7fc0_0000;

impl Format {
    /// The bits of its least normal number as an `f32`.
    pub(super) fn least_normal(self) -> u64 {
        ((BIAS + 1 - self.bias) << FRACTION).into()
    }

    /// The code of an `f32`. `round` gets the magnitude and the bits of the power of two that starts its binade,
    /// and returns the magnitude as a whole number of the format's ulps in that binade. If it rounds up to the next
    /// binade, the sum carries into the exponent by itself.
    pub(super) fn encode(
        self,
        b: &mut Builder,
        x: Value,
        round: impl FnOnce(&mut Builder, Value, Value) -> Value,
    ) -> Value {
        let bits = b.bitcast(x, U32);
        let magnitude = b.op_constant(And, bits, F32.sign_bit() - 1);
        let magnitude = b.op_constant(Min, magnitude, (self.largest as f32).to_bits().into());
        let binade = b.op_constant(And, magnitude, EXPONENT_MASK);
        let binade = b.op_constant(Max, binade, self.least_normal());
        let magnitude = b.bitcast(magnitude, F32);
        let places = round(b, magnitude, binade);
        let above = b.op_constant(Sub, binade, self.least_normal());
        let below = b.op_constant(Shr, above, (FRACTION - self.fraction).into());
        let code = b.op(Add, &[places, below]);

        let sign = b.op_constant(Shr, bits, (32 - self.ty.bits()).into());
        let sign = b.op_constant(And, sign, self.ty.sign_bit());
        let mut signed = b.op(Or, &[code, sign]);
        if self.is_fnuz() {
            let is_zero = b.compare_constant(Eq, code, 0);
            signed = b.select(is_zero, code, signed);
        }
        unless_nan(b, x, signed, self.nan)
    }
}

pub fn unless_nan(b: &mut Builder, x: Value, code: Value, nan: u32) -> Value {
    let (is_nan, nan) = (is_nan(b, x), b.u32(nan));
    b.select(is_nan, nan, code)
}

/// Whether to convert with the target's instruction. A constant takes the generic expansion instead, which folds.
fn is_native(b: &Builder, target: Target, conversion: Operator, value: Value) -> bool {
    has_instruction(conversion, target) && b.graph.constant(value).is_none()
}

/// Whether the user has already clamped `x` to `limit` or less on both sides, which also leaves no NaN.
fn is_clamped(b: &Builder, x: Value, limit: f64) -> bool {
    let bounded = |value: Value| {
        let (side @ (FastMin | FastMax), &[x, y]) = b.graph.expression(value)? else { return None };
        let is_bound =
            |bound: Value| b.graph.constant(bound).is_some_and(|bits| float_value(F32, bits).abs() <= limit);
        [(x, y), (y, x)].into_iter().find(|&(_, bound)| is_bound(bound)).map(|(inner, _)| (side, inner))
    };
    bounded(x).is_some_and(|(outer, inner)| bounded(inner).is_some_and(|(side, _)| side != outer))
}

/// `x` limited to the format's range, since the instructions do not saturate by themselves. A NaN gives any number.
fn clamp(b: &mut Builder, x: Value, format: Format) -> Value {
    let above = with(b, FastMax, x, -format.largest);
    with(b, FastMin, above, format.largest)
}

/// The codes of the `ty`s nearest to several `f32`s, packed from bit 0 up, if the target converts pairs of them.
pub fn narrow_together(b: &mut Builder, target: Target, singles: &[Value], ty: Scalar) -> Option<Value> {
    let encode = |b: &mut Builder, singles: &[Value]| b.assign(Encode(ty), U32, singles);
    has_instruction(Encode(ty), target).then(|| encode_within_range(b, target, singles, ty, encode))
}

/// Gives the word of codes that `encode` makes, with the language's rules for overflow and NaN. It is given `f32`s that
/// are in the range of `ty`, or NaN if that has one.
pub fn encode_within_range(
    b: &mut Builder,
    target: Target,
    singles: &[Value],
    ty: Scalar,
    encode: impl FnOnce(&mut Builder, &[Value]) -> Value,
) -> Value {
    let (format, mut may_be_nan) = (Format::of(ty), false);
    let mut within = |&x: &Value| {
        if is_clamped(b, x, format.largest) {
            return x;
        }
        may_be_nan = true;
        if format.nan != 0 && has_instruction(Saturate, target) {
            return with(b, Saturate, x, format.largest);
        }
        let (clamped, is_nan) = (clamp(b, x, format), is_nan(b, x));
        let instead = if format.nan == 0 { b.constant(F32, 0) } else { x };
        b.select(is_nan, instead, clamped)
    };
    let operands: Values = singles.iter().map(&mut within).collect();
    let codes = encode(b, &operands);
    if may_be_nan { with_one_nan(b, codes, ty) } else { codes }
}

/// Replaces each NaN in a word of codes by `0x7f`, if the format has several. No code may be an infinity.
fn with_one_nan(b: &mut Builder, codes: Value, ty: Scalar) -> Value {
    const BYTES: u64 = 0x0101_0101;
    let least_nan = match ty {
        F8E4M3 => 0x7f,
        F8E5M2 => 0x7d,
        _ => return codes,
    };
    // The sum carries into the top bit of each byte that is a NaN.
    let magnitudes = b.op_constant(And, codes, 0x7f * BYTES);
    let flags = b.op_constant(Add, magnitudes, (0x80 - least_nan) * BYTES);
    if ty == F8E4M3 {
        return b.op(BitSelect, &[flags, magnitudes, codes]);
    }
    let even_flags = b.op_constant(Shl, flags, 8);
    let (mask, nans) = (permute(b, [even_flags, flags], [8, 10, 9, 11]), b.constant(U32, 0x7f * BYTES));
    b.op(BitSelect, &[mask, nans, codes])
}

/// The code of the `ty` nearest to an `f32`.
pub fn narrow(b: &mut Builder, target: Target, x: Value, ty: Scalar) -> Value {
    if ty == E8M0 {
        return narrow_to_scale(b, x);
    }
    let format = Format::of(ty);
    if is_native(b, target, Encode(ty), x) {
        if is_clamped(b, x, format.largest) {
            return b.assign(Encode(ty), U32, &[x]);
        }
        let within = clamp(b, x, format);
        let code = b.assign(Encode(ty), U32, &[within]);
        return unless_nan(b, x, code, format.nan);
    }
    format.encode(b, x, |b, magnitude, binade| {
        // An `f32` as large as this has the same ulp as the format, so adding it does the rounding.
        let large = b.op_constant(Add, binade, ((FRACTION - format.fraction) << FRACTION).into());
        let addend = b.bitcast(large, F32);
        let sum = b.op(Add, &[magnitude, addend]);
        let sum = b.bitcast(sum, U32);
        b.op(Sub, &[sum, large])
    })
}

/// Converts to `e8m0`: the nearest power of two, with ties going up. Zero and negative numbers give the least
/// value.
fn narrow_to_scale(b: &mut Builder, x: Value) -> Value {
    const HALF: u64 = 1 << (FRACTION - 1);
    let bits = b.bitcast(x, I32);
    // The least `e8m0` is a subnormal `f32`, and the addition below does not round correctly near it.
    let is_least = b.compare_constant(Lt, bits, HALF + HALF / 2);
    let bits = b.bitcast(x, U32);
    let rounded = b.op_constant(Add, bits, HALF);
    let code = b.op_constant(Shr, rounded, FRACTION.into());
    let (code, least) = (b.op_constant(Min, code, 0xfe), b.u32(0));
    let code = b.select(is_least, least, code);
    unless_nan(b, x, code, 0xff)
}

/// The `f32` that a code of `ty` stands for.
pub fn widen(b: &mut Builder, target: Target, code: Value, ty: Scalar) -> Value {
    // The neighbour of a code that was loaded in a wider unit is probably wanted too, and comes with it for nothing.
    let source = Field::of(&b.graph, code, ty.bits()).word;
    let has_neighbour = b.graph.expression(source).is_none() && b.ranges[source].max > 0xff;
    if (has_neighbour || ty.bits() < 8)
        && let Some(single) = widening::one_of_pair(b, target, code, ty, None)
    {
        return single;
    }
    if is_native(b, target, Decode(ty), code) {
        return b.assign(Decode(ty), F32, &[code]);
    }
    let (bits, is_nan) = match ty {
        // It is the upper half of an `f16`.
        F8E5M2 => {
            let bits = b.op_constant(Shl, code, 8);
            let half = b.assign(AsHalf, F16, &[bits]);
            return b.cast(half, F32);
        }
        E8M0 => {
            let bits = b.op_constant(Shl, code, FRACTION.into());
            (b.op_constant(Max, bits, 1 << (FRACTION - 1)), b.compare_constant(Eq, code, 0xff))
        }
        _ => {
            // Once the binary points are aligned, only the exponent bias is wrong, which one multiplication
            // corrects, for subnormal numbers too.
            let format = Format::of(ty);
            let magnitude = b.op_constant(And, code, ty.sign_bit() - 1);
            let aligned = b.op_constant(Shl, magnitude, (FRACTION - format.fraction).into());
            let aligned = b.bitcast(aligned, F32);
            let value = with(b, Mul, aligned, 2f64.powi((BIAS - format.bias) as i32));
            let (value, sign) = (b.bitcast(value, U32), b.op_constant(Shl, code, (32 - ty.bits()).into()));
            let mask = b.u32(i32::MAX as u32);
            let is_nan = match format.nan {
                0 => b.bool(false),
                nan => b.compare_constant(Eq, if format.is_fnuz() { code } else { magnitude }, nan.into()),
            };
            (b.op(BitSelect, &[mask, value, sign]), is_nan)
        }
    };
    let nan = b.u32(NAN);
    let bits = b.select(is_nan, nan, bits);
    b.bitcast(bits, F32)
}
