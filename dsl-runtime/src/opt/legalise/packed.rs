//! Legalises operators on words that hold several numbers: dot products and conversions of pairs. It also
//! recognises shifts, masks and ORs that only gather bytes, and replaces them by one `Permute` or `RoundPair`.

use super::casts;
use crate::analysis::fields::Field;
use crate::ir::Operator::*;
use crate::ir::Scalar::*;
use crate::ir::{Operator, PairOp, Scalar, Value};
use crate::isa::Number;
use crate::isa::Opcode::{self, *};
use crate::opt::builder::Builder;
use crate::target::Target;
use smallvec::SmallVec;

/// The selector byte that makes a `Permute` give zero.
pub const ZERO: u8 = 12;

pub fn dot(b: &mut Builder, target: Target, element: Scalar, operands: &[Value]) -> Value {
    if has_instruction(DotWords(element), target) {
        return b.assign(DotWords(element), b.scalar(operands[2]), operands);
    }
    [0, 16].into_iter().fold(operands[2], |sum, shift| {
        let [x, y] = [operands[0], operands[1]].map(|word| {
            let bits = b.op_constant(Shr, word, shift);
            let half = casts::from_word(b, bits, element);
            b.cast(half, F32)
        });
        b.op(MulAdd, &[x, y, sum])
    })
}

pub fn permute(b: &mut Builder, [low, high]: [Value; 2], picks: [u8; 4]) -> Value {
    let picks = b.u32(u32::from_le_bytes(picks));
    b.op(Permute, &[low, high, picks])
}

/// Converts two `f4e2m1`s to `f16`s. Without the instruction, a `Permute` serves as a lookup table for the upper
/// bytes of four `f16`s at a time; their lower bytes are all zero. Value numbering shares that work among the four
/// pairs of a word.
pub fn decode_pair(b: &mut Builder, target: Target, word: Value, byte: u8) -> Value {
    let decode = DecodePair { from: F4E2M1, to: F16, pair: byte };
    if has_instruction(decode, target) {
        return b.op(decode, &[word]);
    }
    let [low, high] =
        [[0x00, 0x38, 0x3c, 0x3e], [0x40, 0x42, 0x44, 0x46]].map(|bytes| b.u32(u32::from_le_bytes(bytes)));
    let upper_bytes = [0, 4].map(|shift| {
        let (codes, signs) = (b.op_constant(Shr, word, shift), b.op_constant(Shl, word, 4 - shift));
        let indexes = b.op_constant(And, codes, 0x0707_0707);
        let (magnitudes, mask) = (b.op(Permute, &[low, high, indexes]), b.u32(0x8080_8080));
        b.op(BitSelect, &[mask, signs, magnitudes])
    });
    permute(b, upper_bytes, [ZERO, byte, ZERO, 4 + byte])
}

/// Rounds with `RoundPair` where the target has it: a pair of `bf16`s whose lower half is zero is the `f32`
/// container of its upper half. A constant takes the generic expansion instead, which folds.
pub fn round_to_bf16(b: &mut Builder, target: Target, single: Value) -> Value {
    if !has_instruction(RoundPair(Bf16), target) || b.graph.constant(single).is_some() {
        return casts::cast(b, single, F32, Bf16);
    }
    let zero = b.constant(F32, 0);
    let pair = b.assign(RoundPair(Bf16), U32, &[zero, single]);
    b.bitcast(pair, F32)
}

/// Where each byte of a `u32` comes from: a word and one of its bytes, or `None` for zero.
type Bytes = [Option<(Value, u8)>; 4];

/// Traces bytes back to their sources through masks, shifts and ORs, and counts the instructions that it passes.
struct Tracer<'a> {
    b: &'a Builder,
    through_permutes: bool,
    passed: u32,
}

impl Tracer<'_> {
    /// Deep enough for four bytes that are each shifted, masked and shifted.
    const DEPTH: u32 = 8;

    fn trace(&mut self, value: Value, depth: u32) -> Bytes {
        let (before, possible) = (self.passed, self.b.ranges[value].possible_bits().to_le_bytes());
        depth.checked_sub(1).and_then(|depth| self.expand(value, depth)).unwrap_or_else(|| {
            self.passed = before;
            [0, 1, 2, 3].map(|index| (possible[usize::from(index)] != 0).then_some((value, index)))
        })
    }

    fn expand(&mut self, value: Value, depth: u32) -> Option<Bytes> {
        let graph = &self.b.graph;
        let (operator, operands) = graph.expression(value)?;
        let constant = graph.constant(*operands.last()?).map(|bits| bits as u32);
        self.passed += u32::from(operator != HalfBits);
        Some(match (operator, operands, constant) {
            (HalfBits, &[half], _) if let Some((AsHalf, &[word])) = graph.expression(half) => {
                self.trace(word, depth)
            }
            // A signed element has been sign-extended, but its own bytes are still those of its word.
            (Bitcast, &[signed], _) if graph.scalar(signed) == I32 => {
                let mut bytes = [0, 1, 2, 3].map(|index| Some((value, index)));
                for (index, byte) in (0..).zip(&mut bytes) {
                    let field = Field { word: value, start: 8 * index }.traced(graph, 8);
                    match field.byte().filter(|_| field.word != value) {
                        Some(source) => *byte = Some((field.word, source)),
                        None if index == 0 => return None,
                        None => break,
                    }
                }
                bytes
            }
            (Or, &[x, y], _) => self.join([x, y], depth)?,
            (And, &[x, _], Some(mask)) if mask.to_le_bytes().iter().all(|byte| matches!(byte, 0 | 0xff)) => {
                let bytes = self.trace(x, depth);
                std::array::from_fn(|index| bytes[index].filter(|_| mask.to_le_bytes()[index] != 0))
            }
            (Shl | Shr, &[x, _], Some(count)) if count.is_multiple_of(8) => {
                let (bytes, by) =
                    (self.trace(x, depth), count as isize / if operator == Shl { -8 } else { 8 });
                std::array::from_fn(|index| *bytes.get(index.checked_add_signed(by)?)?)
            }
            (Permute, &[low, high, _], Some(picks))
                if self.through_permutes
                    && picks.to_le_bytes().iter().all(|&pick| pick < 8 || pick == ZERO) =>
            {
                picks
                    .to_le_bytes()
                    .map(|pick| (pick != ZERO).then_some((if pick < 4 { low } else { high }, pick % 4)))
            }
            _ => return None,
        })
    }

    fn join(&mut self, words: [Value; 2], depth: u32) -> Option<Bytes> {
        let [x, y] = words.map(|word| self.trace(word, depth));
        (0..4)
            .all(|index| x[index].is_none() || y[index].is_none())
            .then(|| std::array::from_fn(|index| x[index].or(y[index])))
    }
}

/// If these two bytes are an `f32` rounded to a 16-bit float: that `f32`, and the 16-bit type.
fn rounded(b: &Builder, half: &[Option<(Value, u8)>]) -> Option<(Value, Scalar)> {
    let (word, first) = half[0].filter(|&(word, first)| half[1] == Some((word, first + 1)))?;
    match (b.graph.expression(word)?, first) {
        ((HalfBits, &[half]), 0) if let Some((Cast, &[single])) = b.graph.expression(half) => {
            Some((single, F16))
        }
        ((RoundPair(ty), singles), 0 | 2) => Some((singles[usize::from(first / 2)], ty)),
        _ => None,
    }
}

/// Builds a `RoundPair`. If the two `f32`s are one decoded pair with no scale, which `ty` holds exactly, decodes that
/// straight to `ty`. How the hardware rounds a scaled pair is not documented.
fn round_pair(b: &mut Builder, target: Target, singles: [Value; 2], ty: Scalar) -> Value {
    let whole = |single: Value, half: Operator| {
        let (Bitcast, &[bits]) = b.graph.expression(single)? else { return None };
        b.graph.expression(bits).filter(|found| found.0 == half).map(|found| found.1[0])
    };
    if let Some(both) = whole(singles[0], Low).filter(|&both| whole(singles[1], High) == Some(both))
        && let Some((DecodePair { from, pair, .. }, &[word])) = b.graph.expression(both)
        && decode_opcode(target, from, ty, false).is_some()
    {
        return b.assign(DecodePair { from, to: ty, pair }, U32, &[word]);
    }
    b.assign(RoundPair(ty), U32, &singles)
}

/// Builds `x | y`. If that only gathers bytes, the result is the word that they came from, or a single `Permute` or
/// `RoundPair`. Uniform values keep the OR, because the scalar unit has no such instructions.
pub fn or(b: &mut Builder, target: Target, words: [Value; 2], is_uniform: impl Fn() -> bool) -> Value {
    let plain = b.op(Or, &words);
    for through_permutes in [true, false] {
        let mut tracer = Tracer { b, through_permutes, passed: 0 };
        let Some(bytes) = tracer.join(words, Tracer::DEPTH) else { break };
        let mut sources: SmallVec<[Value; 4]> = bytes.iter().flatten().map(|byte| byte.0).collect();
        sources.sort_unstable();
        sources.dedup();
        let (Some(&low), Some(&high)) = (sources.first(), sources.last()) else { break };
        if bytes == [0, 1, 2, 3].map(|index| Some((low, index))) {
            return low;
        } else if sources.len() > 2 {
            continue;
        }
        // An OR with a single shift or mask is already selected as one instruction.
        if tracer.passed < 2
            || sources.iter().any(|&source| b.graph.constant(source).is_some())
            || is_uniform()
        {
            break;
        }
        if let (Some((x, ty)), Some((y, other))) = (rounded(b, &bytes[..2]), rounded(b, &bytes[2..]))
            && ty == other
            && has_instruction(RoundPair(ty), target)
        {
            return round_pair(b, target, [x, y], ty);
        }
        let picks =
            bytes.map(|byte| byte.map_or(ZERO, |(word, index)| index + if word == low { 0 } else { 4 }));
        return permute(b, [low, high], picks);
    }
    plain
}

/// The target's instruction, if it has one, for an operator on words of several numbers.
pub fn packed_opcode(operator: Operator, target: Target) -> Option<Opcode> {
    let opcodes: &[Opcode] = match operator {
        DotWords(F16) => &[VDot2F32F16],
        DotWords(Bf16) => &[VDot2F32Bf16],
        DotWords(U8) => &[VDot4U32U8],
        DotWords(_) => &[VDot4I32Iu8, VDot4I32I8],
        Pairwise(PairOp::Add, F16) => &[VPkAddF16],
        Pairwise(PairOp::Mul, F16) => &[VPkMulF16],
        Pairwise(PairOp::MulAdd, F16) => &[VPkFmaF16],
        Pairwise(PairOp::FastMin, F16) => &[VPkMinF16],
        Pairwise(PairOp::FastMax, F16) => &[VPkMaxF16],
        // `v_pk_fma_bf16` is left out, since it rounds once and `mul_add` on `bf16` twice.
        Pairwise(PairOp::Add, Bf16) => &[VPkAddBf16],
        Pairwise(PairOp::Mul, Bf16) => &[VPkMulBf16],
        Pairwise(PairOp::FastMin, Bf16) => &[VPkMinBf16],
        Pairwise(PairOp::FastMax, Bf16) => &[VPkMaxBf16],
        DecodePair { from, to, .. } => return decode_opcode(target, from, to, false),
        // gfx1250's instructions for these are left out. Versions of their only source disagree on which random bits
        // they add.
        EncodeStochastic(F16) => &[VCvtSrF16F32],
        EncodeStochastic(Bf16) => &[VCvtSrBf16F32],
        Decode(ty) | Encode(ty) | EncodeStochastic(ty) => {
            match (operator, target.caps().matrix.number(ty)?) {
                (Decode(_), Number::Fp8) => &[VCvtF32Fp8],
                (Decode(_), Number::Bf8) => &[VCvtF32Bf8],
                (Encode(_), Number::Fp8) => &[VCvtPkFp8F32],
                (Encode(_), Number::Bf8) => &[VCvtPkBf8F32],
                (Encode(_), Number::Fp4) => &[VCvtScalef32PkFp4F32],
                (EncodeStochastic(_), Number::Fp8) => &[VCvtSrFp8F32],
                (EncodeStochastic(_), Number::Bf8) => &[VCvtSrBf8F32],
                _ => &[],
            }
        }
        Saturate => &[VMinimummaximumF32, VMinimum3F32],
        TruncatePair => &[VCvtPkRtzF16F32],
        RoundPair(F16) => &[VCvtPkF16F32],
        RoundPair(_) => &[VCvtPkBf16F32],
        _ => &[],
    };
    opcodes.iter().copied().find(|opcode| opcode.exists_on(target))
}

/// The target's instruction, if it has one, for a `DecodePair` with or without a scale. The instruction for one
/// without may still take a scale, which is then 1.
pub fn decode_opcode(target: Target, from: Scalar, to: Scalar, is_scaled: bool) -> Option<Opcode> {
    let (plain, scaled) = match (target.caps().matrix.number(from)?, to) {
        (Number::Fp8, F32) => (Some(VCvtPkF32Fp8), VCvtScalef32PkF32Fp8),
        (Number::Bf8, F32) => (Some(VCvtPkF32Bf8), VCvtScalef32PkF32Bf8),
        (Number::Fp4, F32) => (None, VCvtScalef32PkF32Fp4),
        (Number::Fp8, F16) => (Some(VCvtPkF16Fp8), VCvtScalef32PkF16Fp8),
        (Number::Bf8, F16) => (Some(VCvtPkF16Bf8), VCvtScalef32PkF16Bf8),
        (Number::Fp4, F16) => (None, VCvtScalef32PkF16Fp4),
        (Number::Fp8, Bf16) => (None, VCvtScalef32PkBf16Fp8),
        (Number::Bf8, Bf16) => (None, VCvtScalef32PkBf16Bf8),
        (Number::Fp4, Bf16) => (None, VCvtScalef32PkBf16Fp4),
        _ => return None,
    };
    plain.filter(|_| !is_scaled).into_iter().chain([scaled]).find(|opcode| opcode.exists_on(target))
}

pub fn has_instruction(operator: Operator, target: Target) -> bool {
    packed_opcode(operator, target).is_some()
}
