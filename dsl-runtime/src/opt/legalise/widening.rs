//! Converts quantised numbers two at a time: small integers to `f16`s, and small floats to any wider float, perhaps
//! with a block scale. Every sequence here gives the same bits as converting them one by one.
//!
//! A function that takes a [`Rewriter`] takes values of the old graph, which have been legalised already. One that
//! gives `None` has found no shorter way.

use super::packed::{self, ZERO, decode_opcode, permute};
use super::small_floats;
use crate::analysis::fields::Field;
use crate::ir::Operator::*;
use crate::ir::Scalar::*;
use crate::ir::{Graph, NodeData, Operator, PairOp, Scalar, Value};
use crate::opt::builder::Builder;
use crate::opt::rewrite::Rewriter;
use crate::target::Target;
use half::f16;

/// The bits in the fraction of an `f16`.
const FRACTION_BITS: u32 = 10;
/// Multipliers that repeat a number in both halves of a word, and in its four bytes.
const HALVES: u64 = 0x1_0001;
const BYTES: u64 = 0x0101_0101;

/// What a value is converted from, if it is a conversion.
fn source(graph: &Graph, value: Value) -> Option<Value> {
    graph.expression(value).filter(|found| found.0 == Cast).map(|found| found.1[0])
}

/// Converts two numbers to a pair of the 16-bit float `to`.
pub fn to_halves(r: &mut Rewriter, target: Target, numbers: [Value; 2], to: Scalar) -> Option<Value> {
    let from = Some(r.old.scalar(numbers[0])).filter(|&from| from == r.old.scalar(numbers[1]))?;
    if from.is_small_float() {
        let codes = numbers.map(|code| r.value(code));
        return floats_to_halves(&mut r.builder, target, codes, from, to);
    }
    let (raised, bias) = if to == F16 { raise(r, numbers, Shifts::Fewest)? } else { return None };
    Some(add_to_both(&mut r.builder, raised, -bias))
}

/// `x - y` for two pairs of `f16`s that are converted from small integers, as a weight and its zero point are. Their
/// biases cancel, so neither is subtracted.
pub fn difference(r: &mut Rewriter, x: [Value; 2], y: [Value; 2]) -> Option<Value> {
    let graph = Some(r.old).filter(|graph| graph.scalar(x[0]) == F16)?;
    // A zero point that both halves share probably serves many pairs, and so is worth giving another bias.
    let is_shared = y[0] == y[1];
    let mut raised = |pair: [Value; 2], shifts: Shifts| {
        raise(r, [source(graph, pair[0])?, source(graph, pair[1])?], shifts)
    };
    let (x, bias) = raised(x, if is_shared { Shifts::Fewest } else { Shifts::ToBitZero })?;
    let (mut y, other) = raised(y, Shifts::ToBitZero)?;
    let b = &mut r.builder;
    if bias != other {
        y = Some(y).filter(|_| is_shared).map(|y| add_to_both(b, y, bias - other))?;
    }
    let negated = b.op_constant(Xor, y, F16.sign_bit() * HALVES);
    Some(b.op(Pairwise(PairOp::Add, F16), &[x, negated]))
}

/// Adds a small integer to each of a pair of `f16`s.
fn add_to_both(b: &mut Builder, pair: Value, integer: i32) -> Value {
    let bits = f16::from_f32(integer as f32).to_bits();
    b.op_constant(Pairwise(PairOp::Add, F16), pair, u64::from(bits) * HALVES)
}

/// How far [`raise`] moves a field.
#[derive(Clone, Copy, PartialEq)]
enum Shifts {
    /// To the last place of the fraction, so that the bias is the same for every unsigned field.
    ToBitZero,
    /// By whole bytes alone, if that is enough. A field that stays 4 bits up has a bias of 64.
    Fewest,
}

/// Two small integers, each plus a bias, as a pair of `f16`s; and that bias.
fn raise(r: &mut Rewriter, integers: [Value; 2], shifts: Shifts) -> Option<(Value, i32)> {
    let types = integers.map(|integer| r.old.scalar(integer));
    if types[0].is_nibble() && types[1] == types[0] {
        let codes = integers.map(|integer| r.value(integer));
        return raise_nibbles(&mut r.builder, codes, types[0], shifts);
    }
    if !types.iter().all(|ty| ty.is_integer() && ty.bits() <= 32) {
        return None;
    }
    let values = integers.map(|integer| r.value(integer));
    let b = &mut r.builder;
    let values = values.map(|value| b.bitcast(value, U32));
    let width = b.ranges[values[0]].max.max(b.ranges[values[1]].max).max(1).ilog2() + 1;
    if width <= FRACTION_BITS {
        let fields = values.map(|value| Field::of(&b.graph, value, width));
        let place = Some(fields[0].start % 8)
            .filter(|place| shifts == Shifts::Fewest && place + width <= FRACTION_BITS);
        let place = place.unwrap_or(0);
        if let Some(raised) = raise_fields(b, fields, width, place) {
            return Some((raised, bias(place)));
        }
        let high = b.op_constant(Shl, values[1], 16);
        let both = b.op(Or, &[values[0], high]);
        return Some((b.op_constant(Or, both, bias_bits(0)), bias(0)));
    }
    // Flipping the sign bit of an `i8` adds 128.
    let fields = values.map(|value| Field::of(&b.graph, value, 8));
    (types == [I8; 2] && fields.iter().all(|field| field.byte().is_some())).then_some(())?;
    let flipped = fields.map(|field| Field { word: b.op_constant(Xor, field.word, 0x80 * BYTES), ..field });
    Some((raise_fields(b, flipped, 8, 0)?, bias(0) + 128))
}

/// The same for the codes of two nibbles.
fn raise_nibbles(b: &mut Builder, codes: [Value; 2], ty: Scalar, shifts: Shifts) -> Option<(Value, i32)> {
    // Flipping the sign bit of an `i4` adds 8.
    let added = if ty == I4 { 8 } else { 0 };
    let mut fields = codes.map(|code| {
        let field = Field::of(&b.graph, code, 4);
        let field = if field.start.is_multiple_of(4) { field } else { Field { word: code, start: 0 } };
        Field { word: b.op_constant(Xor, field.word, added * 0x11 * BYTES), ..field }
    });
    // Neighbours lie alike once the upper one's word is shifted down.
    if fields[0].start % 8 != fields[1].start % 8 {
        fields = fields.map(|Field { word, start }| Field {
            word: b.op_constant(Shr, word, (start % 8).into()),
            start: start - start % 8,
        });
    }
    let place = if shifts == Shifts::Fewest { fields[0].start % 8 } else { 0 };
    Some((raise_fields(b, fields, 4, place)?, bias(place) + added as i32))
}

/// The power of two, as an `f16`, in whose fraction the bit at `place` is worth 1. ORing in an integer there adds it.
fn bias(place: u32) -> i32 {
    1 << (FRACTION_BITS - place)
}

/// A pair of those.
fn bias_bits(place: u32) -> u64 {
    u64::from(f16::from_f32(bias(place) as f32).to_bits()) * HALVES
}

/// Adds the [`bias`] for `place` to two fields of `width` bits without extracting either, if they lie alike in their
/// words. Value numbering shares the shift and the mask among all the fields of one word.
fn raise_fields(b: &mut Builder, [low, high]: [Field; 2], width: u32, place: u32) -> Option<Value> {
    let (mask, shift, biases) =
        (((1 << width) - 1) << place, low.start % 8, b.constant(U32, bias_bits(place)));
    let from_halves = |b: &mut Builder, word: Value, start: u32| {
        let (mask, shifted) =
            (b.constant(U32, mask * HALVES), b.op_constant(Shr, word, (start - place).into()));
        b.op(BitSelect, &[mask, shifted, biases])
    };
    if high == (Field { start: low.start + 16, ..low }) {
        return Some(from_halves(b, low.word, low.start));
    }
    if high.start % 8 != shift || shift + width > 8 {
        return None;
    }
    let [first, second] = [low, high].map(|field| (field.start / 8) as u8);
    if low.word != high.word {
        let bytes = permute(b, [low.word, high.word], [first, ZERO, 4 + second, ZERO]);
        return Some(from_halves(b, bytes, shift));
    }
    let shifted = b.op_constant(Shr, low.word, (shift - place).into());
    let bytes = b.op_constant(And, shifted, mask * BYTES);
    Some(permute(b, [bytes, biases], [first, 5, second, 5]))
}

/// Converts the codes of two small floats to a pair of the 16-bit float `to`.
fn floats_to_halves(
    b: &mut Builder,
    target: Target,
    codes: [Value; 2],
    from: Scalar,
    to: Scalar,
) -> Option<Value> {
    let bits = from.bits();
    let [low, high] = codes.map(|code| Field::of(&b.graph, code, bits));
    let (words, bytes) = ([low.word, high.word], low.byte().zip(high.byte()).filter(|_| bits == 8));
    // This format is the upper byte of an `f16`.
    if let (F8E5M2, F16, Some((first, second))) = (from, to, bytes) {
        return Some(permute(b, words, [ZERO, first, ZERO, 4 + second]));
    }
    let is_pair = low.start.is_multiple_of(2 * bits) && high == Field { start: low.start + bits, ..low };
    let (pair, is_native) =
        ((low.start / (2 * bits)) as u8, decode_opcode(target, from, to, false).is_some());
    match (from, to, bytes) {
        _ if is_pair && is_native => Some(b.op(DecodePair { from, to, pair }, &[low.word])),
        (.., Some((first, second))) if is_native => {
            let both = permute(b, words, [first, 4 + second, ZERO, ZERO]);
            Some(b.op(DecodePair { from, to, pair: 0 }, &[both]))
        }
        (F4E2M1, F16, _) if is_pair => Some(packed::decode_pair(b, target, low.word, pair)),
        // Every small float but `e8m0` is an `f16`, so the direction of rounding does not matter.
        (_, F16, _) if from != E8M0 => {
            let singles = codes.map(|code| small_floats::widen(b, target, code, from));
            Some(b.assign(TruncatePair, U32, &singles))
        }
        _ => None,
    }
}

/// The `f32` that a code stands for, times an `e8m0` if one is given, by the instruction that also converts the code
/// beside it. Value numbering shares that instruction between the two.
pub fn one_of_pair(
    b: &mut Builder,
    target: Target,
    code: Value,
    from: Scalar,
    scale: Option<Value>,
) -> Option<Value> {
    decode_opcode(target, from, F32, scale.is_some()).filter(|_| b.graph.constant(code).is_none())?;
    let Field { word, start } = Some(Field::of(&b.graph, code, from.bits()))
        .filter(|field| field.start.is_multiple_of(from.bits()))
        .unwrap_or(Field { word: code, start: 0 });
    let index = start / from.bits();
    let decode = DecodePair { from, to: F32, pair: (index / 2) as u8 };
    let both = match scale.map(|scale| b.op_constant(Shl, scale, 23)) {
        Some(exponent) => b.assign(decode, U64, &[word, exponent]),
        None => b.assign(decode, U64, &[word]),
    };
    let bits = b.assign(if index.is_multiple_of(2) { Low } else { High }, U32, &[both]);
    Some(b.bitcast(bits, F32))
}

/// The `f32` result of multiplying or dividing by a converted `e8m0`. The operands are `f32`s or `bf16`s, both of which
/// hold every small float exactly.
pub fn scaled(r: &mut Rewriter, target: Target, operator: Operator, operands: &[Value]) -> Option<Value> {
    let graph = r.old;
    let scale_of = |value: Value| source(graph, value).filter(|&code| graph.scalar(code) == E8M0);
    match (operator, operands) {
        (Mul, &[x, y]) => {
            let (code, scale) =
                [(x, y), (y, x)].into_iter().find_map(|(x, y)| Some((source(graph, x)?, scale_of(y)?)))?;
            let (from, code, scale) = (graph.scalar(code), r.value(code), r.value(scale));
            one_of_pair(&mut r.builder, target, code, from, Some(scale))
        }
        // The reciprocal of an `e8m0` is one too, and that of its NaN wraps round to the same code.
        (Div, &[x, y]) => {
            let (scale, x) = (r.value(scale_of(y)?), r.value(x));
            let b = &mut r.builder;
            let twice_bias = b.u32(254);
            let opposite = b.op(Sub, &[twice_bias, scale]);
            let opposite = b.op_constant(And, opposite, E8M0.mask());
            let reciprocal = small_floats::widen(b, target, opposite, E8M0);
            Some(b.op(Mul, &[x, reciprocal]))
        }
        _ => None,
    }
}

/// Replaces a packed `f32` multiplication if both of its products are [`scaled`], and returns whether it has.
pub fn scaled_pair(r: &mut Rewriter, target: Target, data: &NodeData) -> bool {
    let products = [0, 1].map(|half| scaled(r, target, Mul, &[data.operands[half], data.operands[2 + half]]));
    let [Some(low), Some(high)] = products else { return false };
    r.bind(data.results[0], &[low]);
    r.bind(data.results[1], &[high]);
    true
}
