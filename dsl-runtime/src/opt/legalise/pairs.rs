//! Packs arithmetic on 16-bit floats, so that one instruction computes both halves of a word.
//!
//! The method is superword-level parallelism (SLP), bottom up. Two floats that are packed into one word are a *pair*.
//! If one operator makes both, and nothing else needs either, they are computed together, and each two of their
//! operands are a pair in turn. Any other pair is gathered from its elements, which is free if they are the halves of
//! one word, or the same value twice: selection then picks the halves with `op_sel`.
//!
//! ```text
//! a0, a1 = halves of w
//! b0 = a0 * s;   b1 = a1 * s        =>    b = pairwise w * (s, s)
//! store b0 | b1 << 16                     store b
//! ```
//!
//! [`Pairs::plan`] takes the graph before legalisation. The legaliser still builds every element by itself, so the
//! plan affects only speed. It calls [`Pairs::visit`] for each, and a pair is built where its second element is.

use super::packed::{self, has_instruction};
use super::{casts, floats, widening, words};
use crate::ir::Operator::*;
use crate::ir::*;
use crate::opt::builder::Builder;
use crate::opt::rewrite::Rewriter;
use crate::target::Target;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// The sign bits of a pair.
const SIGNS: u64 = 0x8000_8000;

/// The lower element and the upper, as values of the old graph.
type Pair = [Value; 2];

pub struct Pairs {
    target: Target,
    /// The pair that each element is to be computed in. It is removed once the element has been visited.
    planned: FxHashMap<Value, Pair>,
    /// The word of each pair that has been built.
    words: FxHashMap<Pair, Value>,
}

/// The packed operation that an operator needs. A subtraction adds the negation.
fn pair_op(operator: Operator) -> Option<PairOp> {
    Some(match operator {
        Add | Sub => PairOp::Add,
        Mul => PairOp::Mul,
        MulAdd => PairOp::MulAdd,
        Min | FastMin => PairOp::FastMin,
        Max | FastMax => PairOp::FastMax,
        _ => return None,
    })
}

/// Whether a node makes a 16-bit float in a way that two could share.
fn can_pack(graph: &Graph, target: Target, data: &NodeData) -> bool {
    let Operation::Assign(operator) = data.operation else { return false };
    let ty @ (Scalar::F16 | Scalar::Bf16) = graph.scalar(data.results[0]) else { return false };
    match operator {
        Cast => !graph.scalar(data.operands[0]).is_float(),
        Neg | Abs | Select => true,
        _ => pair_op(operator).is_some_and(|op| has_instruction(Pairwise(op, ty), target)),
    }
}

impl Pairs {
    pub fn plan(graph: &Graph, target: Target) -> Pairs {
        let mut pairs = Pairs { target, planned: FxHashMap::default(), words: FxHashMap::default() };
        if !graph.nodes.values().any(|data| can_pack(graph, target, data)) {
            return pairs;
        }
        // How many uses of each pair are packed. A value is numbered after its operands, so taking the last pair first
        // sees all of a pair's users before the pair itself.
        let key = |pair: Pair| (pair[0].max(pair[1]), pair);
        let (mut uses, mut wanted) = (SecondaryMap::<Value, u32>::new(), BTreeMap::new());
        graph.walk(graph.body(), &mut |_, data| {
            let exits = data.regions.iter().flat_map(|&region| &graph.regions[region].exit.values);
            data.operands.iter().chain(exits).for_each(|&value| uses[value] += 1);
            if data.operation == Operation::Assign(Or)
                && let Some(&[low, high]) = words::elements(graph, data.results[0]).as_deref()
            {
                wanted.insert(key([low, high]), 1);
            }
        });
        while let Some(((_, pair), packed_uses)) = wanted.pop_last() {
            let [Some(low), Some(high)] = pair.map(|element| graph.producer(element)) else { continue };
            let are_alike = pair[0] != pair[1]
                && low.operation == high.operation
                && low.origin.priority == high.origin.priority
                && [low, high].iter().all(|data| can_pack(graph, target, data))
                && (low.operation != Operation::Assign(Select) || low.operands[0] == high.operands[0]);
            if !are_alike
                || pair
                    .iter()
                    .any(|element| uses[*element] > packed_uses || pairs.planned.contains_key(element))
            {
                continue;
            }
            pairs.planned.extend(pair.map(|element| (element, pair)));
            for (&x, &y) in low.operands.iter().zip(&high.operands) {
                if graph.scalar(x) == graph.scalar(pair[0]) {
                    *wanted.entry(key([x, y])).or_insert(0) += 1;
                }
            }
        }
        pairs
    }

    /// The word of a pair whose elements have both been visited, if they were computed together.
    pub fn built(&self, pair: Pair) -> Option<Value> {
        self.words.get(&pair).copied()
    }

    /// Notes that an element has been legalised, and builds its pair if the other has been too.
    pub fn visit(&mut self, r: &mut Rewriter, element: Value) {
        if let Some(pair) = self.planned.remove(&element)
            && !pair.iter().any(|other| self.planned.contains_key(other))
            && let Some(word) = self.build(r, pair)
        {
            self.words.insert(pair, word);
        }
    }

    fn build(&self, r: &mut Rewriter, pair: Pair) -> Option<Value> {
        let (graph, ty) = (r.old, r.old.scalar(pair[0]));
        let ((operator, lows), (_, highs)) = (graph.expression(pair[0])?, graph.expression(pair[1])?);
        let operands: Vec<Pair> = lows.iter().zip(highs).map(|(&low, &high)| [low, high]).collect();
        match operator {
            Cast => return widening::to_halves(r, self.target, operands[0], ty),
            Sub if let Some(difference) = widening::difference(r, operands[0], operands[1]) => {
                return Some(difference);
            }
            _ => {}
        }
        let word = |&operand: &Pair| match operator {
            Select if graph.scalar(operand[0]) == Scalar::Bool => r.value(operand[0]),
            Min | Max => self.quiet_word(r, operand),
            _ => self.word(r, operand),
        };
        let mut words: Values = operands.iter().map(word).collect();
        let b = &mut r.builder;
        if operator == Sub {
            words[1] = b.op_constant(Xor, words[1], SIGNS);
        }
        Some(match operator {
            Neg => b.op_constant(Xor, words[0], SIGNS),
            Abs => b.op_constant(And, words[0], !SIGNS),
            Select => b.select(words[0], words[1], words[2]),
            _ => b.op(Pairwise(pair_op(operator)?, ty), &words),
        })
    }

    /// The word of any pair whose elements have been visited.
    fn word(&self, r: &mut Rewriter, pair: Pair) -> Value {
        self.built(pair).unwrap_or_else(|| {
            let elements = pair.map(|element| r.value(element));
            gather(&mut r.builder, self.target, elements, r.old.scalar(pair[0]))
        })
    }

    /// The same, but with no signalling NaN, which the hardware's minimum and maximum would not ignore.
    fn quiet_word(&self, r: &mut Rewriter, pair: Pair) -> Value {
        let word = self.word(r, pair);
        // A packed conversion may only move bits, where that of one element would quieten it.
        let is_converted = self.built(pair).is_some()
            && !matches!(r.builder.graph.expression(word), Some((Pairwise(..), _)));
        let may_signal = is_converted
            || pair.iter().any(|&element| floats::may_signal(&r.builder.graph, r.parts(element)[0]));
        let quieten = Pairwise(PairOp::FastMax, r.old.scalar(pair[0]));
        if may_signal { r.builder.op(quieten, &[word, word]) } else { word }
    }
}

/// Packs two legalised 16-bit floats into a word.
fn gather(b: &mut Builder, target: Target, elements: [Value; 2], ty: Scalar) -> Value {
    let [low, high] = elements.map(|element| casts::to_word(b, element, ty));
    let halves = [b.op_constant(And, low, 0xffff), b.op_constant(Shl, high, 16)];
    packed::or(b, target, halves, || false)
}
