//! Scalarises the operators that treat an array as packed words: dot products, `bit_cast`, and packing and
//! unpacking nibbles. Each function takes the array's elements, and gives those of the result.
//!
//! They pack and unpack with plain shifts and masks. Legalisation later cancels what it can of that.

use super::builder::Builder;
use super::fragment::Fragment;
use crate::ir::Operator::*;
use crate::ir::Scalar::*;
use crate::ir::{Nibble, PairOp, Scalar, Type, Value, Values};

pub fn words(b: &mut Builder, elements: &[Value]) -> Vec<Value> {
    Fragment::of_elements(b.scalar(elements[0]), elements.to_vec()).words(b)
}

pub fn elements(b: &mut Builder, words: Vec<Value>, element: Scalar, len: usize) -> Values {
    Fragment { element, len, parts: words }.elements(b).into()
}

pub fn dot(b: &mut Builder, ab: [&[Value]; 2], accumulator: Value) -> Value {
    let [x, y] = ab.map(|operand| words(b, operand)[0]);
    b.assign(DotWords(b.scalar(ab[0][0])), b.scalar(accumulator), &[x, y, accumulator])
}

pub fn reinterpret(
    b: &mut Builder,
    parts: &[Value],
    types @ [from, to]: [&Type; 2],
) -> Result<Values, String> {
    let [has, needs] = types.map(|ty| ty.count() * u64::from(ty.scalar().bits()));
    if types.iter().any(|ty| ty.scalar() == Bool) {
        Err("`bit_cast` has no bits for a `bool`; convert it with `as u8`, or compare with `!= 0`".into())
    } else if has != needs {
        Err(format!("`bit_cast` keeps the size, but `{from}` has {has} bits and `{to}` has {needs}"))
    } else if parts.is_empty() {
        Ok(Values::new())
    } else {
        let words = words(b, parts);
        Ok(elements(b, words, to.scalar(), to.count() as usize))
    }
}

pub fn unpack(b: &mut Builder, word: Value, nibble: Nibble) -> Values {
    if nibble == Nibble::Float {
        let pairs = (0..4).map(|pair| b.op(DecodePair { from: F4E2M1, to: F16, pair }, &[word])).collect();
        return elements(b, pairs, F16, 8);
    }
    // OR two nibbles that are 16 bits apart into the fractions of two `f16`s in which their lowest bit is worth 1:
    // that is 1024, or 64 for the nibbles that are 4 bits higher. Subtracting that number leaves their values.
    let bias = if nibble == Nibble::Signed { 8 } else { 0 };
    let (word, both) = (b.op_constant(Xor, word, bias * 0x1111_1111), |half: u64| half * 0x1_0001);
    let pairs = (0..4).map(|index| {
        let (base, shift) = [(0x6400, 0), (0x5400, 4)][index as usize % 2];
        let moved = b.op_constant(Shr, word, index / 2 * 8);
        let [mask, bases] = [0xf << shift, base].map(|half| b.constant(U32, both(half)));
        let raised = b.op(BitSelect, &[mask, moved, bases]);
        b.op_constant(Pairwise(PairOp::Add, F16), raised, both(F16.sign_bit() | base | bias << shift))
    });
    let pairs = pairs.collect();
    let halves = elements(b, pairs, F16, 8);
    (0..8).map(|index| halves[index % 4 * 2 + index / 4]).collect()
}

pub fn pack(b: &mut Builder, halves: &[Value], nibble: Nibble) -> Value {
    let mut code = |&half: &Value| {
        let least: i32 = match nibble {
            Nibble::Float => return b.cast(half, F4E2M1),
            Nibble::Signed => -8,
            Nibble::Unsigned => 0,
        };
        let single = b.cast(half, F32);
        let whole = b.op(RoundTiesEven, &[single]);
        let number = b.cast(whole, I32);
        let number = b.op_constant(Max, number, (least as u32).into());
        let number = b.op_constant(Min, number, (least + 15) as u64);
        let (byte, low) = (b.cast(number, U8), b.constant(U8, 0xf));
        let bits = b.op(And, &[byte, low]);
        b.bitcast(bits, F4E2M1)
    };
    let codes: Vec<Value> = halves.iter().map(&mut code).collect();
    words(b, &codes)[0]
}
