//! Legalises [`RoundStochastic`], by the target's instructions where those give exactly the bits that it defines.
//!
//! An instruction adds the highest bits of the random word to the bits that it drops from the `f32`: 20 of them for
//! E4M3. That is exact if the result is normal, since the `f32` has no lower bits for the rest of the word to carry
//! into. A subnormal result drops more bits. RDNA4 was measured to ignore the extra ones, and AMD's emulator has CDNA
//! round the least numbers to zero. So lanes with such a result take the generic expansion, and a wave that has none
//! branches over it:
//!
//! ```text
//! codes = encode_stochastic x0, r0, x1, r1, ..
//! if 0 < |x| < the least normal number, for any x { codes = the expansion of each }
//! ```
//!
//! Sources: the CDNA3 guide's definition of `v_cvt_sr_fp8_f32`, and AMD's emulator, rocjitsu.

use super::casts;
use super::floats::constant;
use super::packed::has_instruction;
use super::small_floats::{BIAS, FRACTION, NAN, encode_within_range, unless_nan};
use crate::ir::Comparison::{Gt, Lt};
use crate::ir::Operator::*;
use crate::ir::Scalar::*;
use crate::ir::{Scalar, Value, Values};
use crate::opt::builder::Builder;
use crate::scalar::small_float::Format;
use crate::target::Target;

/// An `f32` and the random word that rounds it.
pub type Rounding = [Value; 2];

/// Rounds one number, to the container of `ty`.
pub fn round(b: &mut Builder, target: Target, rounding: Rounding, ty: Scalar) -> Value {
    let code = round_together(b, target, &[rounding], ty);
    match ty {
        Bf16 if code.is_none() => expand_to_bf16(b, rounding),
        F16 | Bf16 => {
            let code = code.unwrap_or_else(|| expand(b, rounding, ty));
            casts::from_word(b, code, ty)
        }
        _ => code.unwrap_or_else(|| expand(b, rounding, ty)),
    }
}

/// The codes of several rounded numbers, packed from bit 0 up, if the target has the instruction.
pub fn round_together(b: &mut Builder, target: Target, roundings: &[Rounding], ty: Scalar) -> Option<Value> {
    // The expansion of constants folds.
    let are_constants = roundings.iter().flatten().all(|&value| b.graph.constant(value).is_some());
    if are_constants || !has_instruction(EncodeStochastic(ty), target) {
        return None;
    }
    let singles: Values = roundings.iter().map(|&[x, _]| x).collect();
    let encode = |b: &mut Builder, singles: &[Value]| {
        let operands: Values =
            singles.iter().zip(roundings).flat_map(|(&x, &[_, random])| [x, random]).collect();
        b.assign(EncodeStochastic(ty), U32, &operands)
    };
    let codes = match ty {
        // It has the exponents of an `f32`, so a subnormal result drops no more bits than a normal one.
        Bf16 => return Some(encode(b, &singles)),
        F16 => encode(b, &singles),
        _ => encode_within_range(b, target, &singles, ty, encode),
    };
    let is_subnormal = any_is_subnormal(b, &singles, Format::of(ty));
    let codes = b.guarded(is_subnormal, &[codes], |b| {
        b.origin.cold = true;
        let zero = b.u32(0);
        Values::one((0..).zip(roundings).fold(zero, |word, (index, &rounding)| {
            let code = expand(b, rounding, ty);
            let placed = b.op_constant(Shl, code, index * u64::from(ty.bits()));
            b.op(Or, &[word, placed])
        }))
    });
    Some(codes[0])
}

/// Whether any of the `f32`s is between zero and the format's least normal number, and is neither.
fn any_is_subnormal(b: &mut Builder, singles: &[Value], format: Format) -> Value {
    // The shift drops the sign, and the subtraction turns zero into the greatest number.
    let rank = |&x: &Value| {
        let bits = b.bitcast(x, U32);
        let doubled = b.op_constant(Shl, bits, 1);
        b.op_constant(Sub, doubled, 1)
    };
    let ranks: Values = singles.iter().map(rank).collect();
    let least = ranks.iter().fold(ranks[0], |least, &rank| b.op(Min, &[least, rank]));
    b.compare_constant(Lt, least, 2 * format.least_normal() - 1)
}

fn expand_to_bf16(b: &mut Builder, [x, random]: Rounding) -> Value {
    let (bits, random) = (b.bitcast(x, U32), b.op_constant(Shr, random, 16));
    let sum = b.op(Add, &[bits, random]);
    let bits = unless_nan(b, x, sum, NAN);
    let bits = b.op_constant(And, bits, 0xffff_0000);
    b.bitcast(bits, F32)
}

/// The code of an `f16` or a small float, by instructions that every target has.
fn expand(b: &mut Builder, [x, random]: Rounding, ty: Scalar) -> Value {
    let format = Format::of(ty);
    format.encode(b, x, |b, magnitude, binade| {
        // Each product is by a power of two, and so exact.
        let inverse = b.u32((2 * BIAS + format.fraction) << FRACTION);
        let per_place = b.op(Sub, &[inverse, binade]);
        let per_place = b.bitcast(per_place, F32);
        let places = b.op(Mul, &[magnitude, per_place]);
        let whole = b.op(Trunc, &[places]);
        let rest = b.op(Sub, &[places, whole]);
        let word = constant(b, F32, 2f64.powi(32));
        let rest = b.op(Mul, &[rest, word]);
        let (rest, room) = (b.cast(rest, U32), b.op(Not, &[random]));
        let carries = b.compare(Gt, rest, room);
        let (whole, carry) = (b.cast(whole, U32), casts::to_word(b, carries, Bool));
        b.op(Add, &[whole, carry])
    })
}
