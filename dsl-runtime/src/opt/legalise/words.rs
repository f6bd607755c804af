//! Recognises a word that is assembled from narrow elements, and computes them together where it can.
//!
//! Scalarisation and tile lowering make every element a value of its own, and pack those with shifts and ORs wherever
//! a word is needed: for a store, an MMA or a dot product. Such a word shows which elements belong side by side.
//!
//! | Its elements | Become |
//! |---|---|
//! | Those of another word, in order | That word |
//! | Two 16-bit floats | Packed arithmetic: see `pairs.rs` |
//! | Conversions to a small float | One instruction for each two |
//! | Stochastic roundings | One instruction for each, which writes its own part of the word |
//! | The same bits of each byte of one word, such as `q[i] >> 4` | One shift and one mask |
//!
//! Takes an OR of the graph that is being legalised. The elements have been legalised one by one already, and are left
//! for DCE.

use super::pairs::Pairs;
use super::{casts, small_floats, stochastic};
use crate::analysis::fields::Field;
use crate::ir::Operator::*;
use crate::ir::*;
use crate::opt::builder::Builder;
use crate::opt::rewrite::Rewriter;
use crate::target::Target;
use smallvec::{SmallVec, smallvec};

/// A word holds at most this many elements.
const MAX_ELEMENTS: usize = 8;

/// The elements, all of one type, that an OR packs from bit 0 up.
pub fn elements(graph: &Graph, word: Value) -> Option<Values> {
    let mut pending: SmallVec<[Value; MAX_ELEMENTS]> = smallvec![word];
    let mut found = SmallVec::<[(u64, Value); MAX_ELEMENTS]>::new();
    while let Some(part) = pending.pop() {
        let (shift, extended) = match graph.expression(part)? {
            (Or, &[x, y]) if found.len() + pending.len() + 2 <= MAX_ELEMENTS => {
                pending.extend([x, y]);
                continue;
            }
            (Shl, &[extended, count]) => (graph.constant(count)?, extended),
            _ => (0, part),
        };
        let (Cast, &[bits]) = graph.expression(extended)? else { return None };
        if !matches!(graph.scalar(bits), Scalar::U8 | Scalar::U16) {
            return None;
        }
        found.push((
            shift,
            if let Some((Bitcast, &[element])) = graph.expression(bits) { element } else { bits },
        ));
    }
    found.sort_unstable();
    let (ty, count) = (graph.scalar(found[0].1), found.len() as u32);
    let is_in_place = |(index, &(shift, element)): (u64, &(u64, Value))| {
        graph.scalar(element) == ty && shift == index * u64::from(ty.bits())
    };
    (count * ty.bits() <= 32 && (0..).zip(&found).all(is_in_place))
        .then(|| found.iter().map(|&(_, element)| element).collect())
}

/// Builds a word by a cheaper way than from its elements one by one, if there is one.
pub fn assemble(r: &mut Rewriter, target: Target, pairs: &Pairs, word: Value) -> Option<Value> {
    let elements = elements(r.old, word)?;
    if let Some(source) = common_source(r.old, &elements) {
        return Some(r.value(source));
    }
    if let Some(roundings) = operands_of(r, &elements, RoundStochastic) {
        let roundings: Vec<_> =
            roundings.iter().map(|operands| [0, 1].map(|i| r.value(operands[i]))).collect();
        return stochastic::round_together(&mut r.builder, target, &roundings, r.old.scalar(elements[0]));
    }
    match (r.old.scalar(elements[0]), &elements[..]) {
        (Scalar::F16 | Scalar::Bf16, &[low, high]) => pairs.built([low, high]),
        (Scalar::U8 | Scalar::I8, &[a, b, c, d]) => {
            let bytes = [a, b, c, d].map(|byte| r.value(byte));
            fields_of_bytes(&mut r.builder, bytes)
        }
        (ty, _) if ty.is_small_float() => narrowed(r, target, &elements, ty),
        _ => None,
    }
}

/// The word that these integers were all unpacked from, if they fill it in the same order.
fn common_source(graph: &Graph, elements: &[Value]) -> Option<Value> {
    let bits = graph.scalar(elements[0]).bits();
    let source = |(index, &element): (u32, &Value)| {
        let (Cast, &[shifted]) = graph.expression(element)? else { return None };
        match graph.expression(shifted) {
            _ if index == 0 => Some(shifted),
            Some((Shr, &[word, count])) if graph.constant(count) == Some((index * bits).into()) => Some(word),
            _ => None,
        }
    };
    let mut sources = (0..).zip(elements).map(source);
    let word = sources.next()?.filter(|&word| graph.scalar(word) == Scalar::U32)?;
    let is_whole = graph.scalar(elements[0]).is_integer() && elements.len() as u32 * bits == 32;
    (is_whole && sources.all(|other| other == Some(word))).then_some(word)
}

/// The operands of each element, if all are made by that operator at the priority that is now in force.
fn operands_of<'a>(r: &Rewriter<'a>, elements: &[Value], operator: Operator) -> Option<Vec<&'a [Value]>> {
    let operands = |&element: &Value| {
        let data = r.old.producer(element).filter(|data| data.operation == Operation::Assign(operator))?;
        (data.origin.priority == r.builder.origin.priority).then_some(&data.operands[..])
    };
    elements.iter().map(operands).collect()
}

/// The word of small floats, if each is converted from a wider number.
fn narrowed(r: &mut Rewriter, target: Target, elements: &[Value], ty: Scalar) -> Option<Value> {
    let graph = r.old;
    let source =
        |operands: &[Value]| Some(operands[0]).filter(|&source| !graph.scalar(source).is_small_float());
    let sources: Values = operands_of(r, elements, Cast)?.into_iter().map(source).collect::<Option<_>>()?;
    let single = |source: Value| {
        let value = r.value(source);
        casts::to_intermediate_f32(&mut r.builder, value, graph.scalar(source), ty)
    };
    let singles: Values = sources.into_iter().map(single).collect();
    small_floats::narrow_together(&mut r.builder, target, &singles, ty)
}

/// The word of these four bytes, if each is the same few bits of the corresponding byte of one word.
fn fields_of_bytes(b: &mut Builder, bytes: [Value; 4]) -> Option<Value> {
    let greatest = bytes.iter().map(|&byte| b.ranges[byte].max).max()?;
    let width = Some(greatest.checked_ilog2()? + 1).filter(|&width| width < 8)?;
    let fields = bytes.map(|byte| {
        let byte = b.bitcast(byte, Scalar::U32);
        Field::of(&b.graph, byte, width)
    });
    let Field { word, start } = fields[0];
    (0..).zip(fields).all(|(index, field)| field == Field { word, start: start + 8 * index }).then(|| {
        let shifted = b.op_constant(Shr, word, start.into());
        b.op_constant(And, shifted, ((1 << width) - 1) * 0x0101_0101)
    })
}
