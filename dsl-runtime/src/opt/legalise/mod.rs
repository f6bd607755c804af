//! Legalisation: leaves only the types and operators for which instruction selection has instructions.
//!
//! The language has types and operators that the hardware lacks. This pass rebuilds the graph once, *promoting*
//! each narrow type to a 32-bit *container* type, and *expanding* each missing operator into a sequence of legal
//! ones. The builder then removes what ranges show to be needless.
//!
//! ```text
//! c: u8  = a + b    =>   c: u32 = (a + b) & 0xff                          promotion
//! z: u64 = x & y    =>   z = join(low(x) & low(y), high(x) & high(y))     expansion
//! ```
//!
//! | File | Legalises |
//! |---|---|
//! | `integers`, `division` | Integer operators |
//! | `floats`, `maths` | Float operators and functions |
//! | `casts`, `small_floats`, `stochastic` | Conversions |
//! | `packed` | Operators on words that hold several numbers |
//! | `words`, `pairs`, `widening` | Narrow numbers that end up in one word, which are computed together |
//! | `atomics`, `loops`, `random` | Atomics, `for` loops and `Prng` |
//!
//! Takes a scalarised graph without tiles, and gives a legal graph with its ranges. An 8- or 16-bit integer is then
//! held in a 32-bit one, sign- or zero-extended; a `bf16` in the `f32` of the same value; and a smaller float's or a
//! nibble's bits in a `u32`. The input for a narrow argument is the aligned word that contains it. Every loop is a
//! `DoWhile`, and only these operators are left:
//!
//! | Type | Operators |
//! |---|---|
//! | `bool` | `Not And Or Xor` |
//! | 32-bit integers | `Add Sub Mul MulHigh Min Max Saturating* Not And Or Xor Shl Shr CountOnes ReverseBits Find* BitSelect FunnelShift Permute`; where they are instructions, `Advance DotWords Pairwise DecodePair` |
//! | 64-bit integers | `Add Sub Shl Shr` |
//! | `f16` | `Add Sub Mul MulAdd Neg Abs FastMin FastMax AsHalf HalfBits` |
//! | `f32`, `f64` | those, `Div Ldexp FastRecip FastSqrt FastRsqrt`, the roundings but `Round`; on `f32`, `FastExp2 FastLog2 *Turns TruncatePair`, and where they are instructions, `Encode* Decode Saturate RoundPair FastTanh` |
//! | all but `bool` | `Compare Select Bitcast Join Low High`; `Cast` among 32-bit integers, `f32` and `f64`, and between `f16` and `f32` |

mod atomics;
mod casts;
mod division;
mod floats;
mod integers;
mod loops;
mod maths;
mod packed;
mod pairs;
mod random;
mod small_floats;
mod stochastic;
mod widening;
mod words;

pub use atomics::float_atomic_opcodes;
pub use packed::{decode_opcode, packed_opcode};

use super::abi::KernelLayout;
use super::builder::Builder;
use super::rewrite::{Outcome, Pass, Rewriter, copy_leaf, rewrite};
use crate::analysis::ranges::Ranges;
use crate::analysis::uniformity::Uniformity;
use crate::ir::Operator::*;
use crate::ir::*;
use crate::isa::Opcode;
use crate::target::Target;
use cranelift_entity::EntitySet;
use std::cell::OnceCell;

/// Legalises the graph. This is the last rebuild, so the ranges that it returns are the ones that instruction selection
/// uses.
///
/// It leaves dead code. The set is the loops that are known to end, which DCE may remove if nothing uses their results.
pub fn legalise(
    graph: Graph,
    layout: &KernelLayout,
    target: Target,
) -> Outcome<(Graph, Ranges, EntitySet<Node>)> {
    let mut legaliser = Legaliser {
        pairs: pairs::Pairs::plan(&graph, target),
        layout,
        target,
        uniformity: OnceCell::new(),
        used: OnceCell::new(),
        counted: EntitySet::new(),
    };
    let (graph, ranges) = rewrite(graph, &mut legaliser)?;
    Ok((graph, ranges, legaliser.counted))
}

/// The legal type that holds a value of type `ty`.
fn container(ty: Scalar) -> Scalar {
    match ty {
        Scalar::U8 | Scalar::U16 => Scalar::U32,
        Scalar::I8 | Scalar::I16 => Scalar::I32,
        Scalar::Bf16 => Scalar::F32,
        _ if ty.is_code() => Scalar::U32,
        _ => ty,
    }
}

struct Legaliser<'a> {
    layout: &'a KernelLayout,
    target: Target,
    uniformity: OnceCell<Uniformity>,
    /// The new `DoWhile`s that are known to end, such as those that were `for` loops.
    counted: EntitySet<Node>,
    used: OnceCell<EntitySet<Value>>,
    pairs: pairs::Pairs,
}

impl Pass for Legaliser<'_> {
    fn leaf(&mut self, b: &mut Builder, value: &ValueData) -> Value {
        let ty = value.ty.scalar();
        let word = match value.definition {
            Definition::Constant(bits) if container(ty) != ty => b.u32(bits as u32),
            Definition::Input(input @ Input::Argument(argument)) if ty.bytes() < 4 => {
                let word = b.input(input, Scalar::U32.into());
                b.op_constant(Shr, word, u64::from(self.layout.offsets[argument] % 4 * 8))
            }
            Definition::Input(Input::ArgumentPart(argument, byte)) if ty.bytes() < 4 => {
                // The parts that share a word all name it by the first of them.
                let within = (self.layout.offsets[argument] + byte) % 4;
                let word =
                    b.input(Input::ArgumentPart(argument, byte.saturating_sub(within)), Scalar::U32.into());
                b.op_constant(Shr, word, u64::from(within * 8))
            }
            _ => return copy_leaf(b, value),
        };
        casts::from_word(b, word, ty)
    }

    fn node(&mut self, r: &mut Rewriter, node: Node) -> Outcome {
        let data = &r.old.nodes[node];
        if let Operation::Atomic(access, atomic) = &data.operation {
            let (address, values) = data.operands.split_at(data.operands.len() - atomic.op.data_operands());
            let ty = r.old.scalar(*values.first().unwrap_or_else(|| &data.results[0]));
            let request =
                atomics::Request { access: (**access).clone(), atomic: *atomic, address: r.flatten(address) };
            let is_used = || self.used.get_or_init(|| r.old.used_values()).contains(data.results[0]);
            let values = r.flatten(values);
            let old = atomics::lower(&mut r.builder, self.target, request, (ty, values), is_used);
            r.bind_all(self, &data.results, &old);
            return Ok(());
        }
        if let Operation::ForLoop { name, inclusive } = data.operation {
            return loops::lower(self, r, node, name, inclusive);
        }
        if data.operation == Operation::Packed(Mul) && widening::scaled_pair(r, self.target, data) {
            return Ok(());
        }
        let (
            Operation::Assign(_) | Operation::Wave(_) | Operation::SeedPrng { .. },
            &[first, ..],
            &[result, ..],
        ) = (&data.operation, &*data.operands, &*data.results)
        else {
            return r.copy(self, node);
        };
        let (from, ty, operands) = (r.old.scalar(first), r.old.scalar(result), r.flatten(&data.operands));
        let value = match data.operation {
            Operation::Assign(Cast) if from != ty && (from.is_small_float() || ty.is_small_float()) => {
                casts::through_single(&mut r.builder, self.target, operands[0], from, ty)
            }
            Operation::Assign(Cast) if ty == Scalar::Bf16 && from != ty => {
                casts::to_bf16(&mut r.builder, self.target, operands[0], from)
            }
            Operation::Assign(operator @ (Add | Sub | Mul | Div | MulAdd | Sqrt))
                if matches!(ty, Scalar::F32 | Scalar::Bf16) =>
            {
                let single = widening::scaled(r, self.target, operator, &data.operands)
                    .unwrap_or_else(|| floats::float(&mut r.builder, operator, Scalar::F32, &operands));
                if ty == Scalar::F32 {
                    single
                } else {
                    packed::round_to_bf16(&mut r.builder, self.target, single)
                }
            }
            Operation::Assign(Or)
                if ty == Scalar::U32
                    && let Some(word) = words::assemble(r, self.target, &self.pairs, result) =>
            {
                word
            }
            Operation::Assign(Or) if ty == Scalar::U32 => {
                let is_uniform = || self.uniformity.get_or_init(|| Uniformity::of(r.old)).is_uniform(result);
                packed::or(&mut r.builder, self.target, [operands[0], operands[1]], is_uniform)
            }
            Operation::Assign(Rem) if ty.is_float() => {
                floats::widened(&mut r.builder, ty, &operands, |b, operands| {
                    maths::remainder(b, operands[0], operands[1], &mut self.counted)
                })
            }
            Operation::Assign(FastTanh) if Opcode::VTanhF32.exists_on(self.target) => {
                floats::widened(&mut r.builder, ty, &operands, |b, operands| b.op(FastTanh, operands))
            }
            Operation::Assign(RoundStochastic) => {
                stochastic::round(&mut r.builder, self.target, [operands[0], operands[1]], ty)
            }
            Operation::Assign(DotWords(element)) => {
                packed::dot(&mut r.builder, self.target, element, &operands)
            }
            Operation::Assign(DecodePair { pair, .. }) => {
                packed::decode_pair(&mut r.builder, self.target, operands[0], pair)
            }
            Operation::SeedPrng { per_item } => random::seed(&mut r.builder, operands[0], per_item),
            Operation::Assign(Advance) => random::advance(&mut r.builder, self.target, operands[0]),
            Operation::Assign(Draw) => random::draw(&mut r.builder, operands[0]),
            Operation::Assign(operator) => assign(&mut r.builder, operator, ty, from, &operands),
            Operation::Wave(op) if ty != Scalar::Bool && op != WaveOp::Ballot => {
                wave(&mut r.builder, op, ty, operands)
            }
            Operation::Wave(op @ (WaveOp::Shuffle | WaveOp::First)) => wave(&mut r.builder, op, ty, operands),
            _ => return r.copy(self, node),
        };
        r.bind(result, &[value]);
        if ty.bits() == 16 {
            self.pairs.visit(r, result);
        }
        Ok(())
    }
}

/// Legalises one operator. `ty` and `from` are the original types of the result and the first operand.
fn assign(b: &mut Builder, operator: Operator, ty: Scalar, from: Scalar, operands: &[Value]) -> Value {
    match (operator, operands) {
        (Cast, &[a]) => casts::cast(b, a, from, ty),
        (Bitcast, &[a]) if ty.bytes() < 4 => {
            let word = casts::to_word(b, a, from);
            casts::from_word(b, word, ty)
        }
        (Select | Bitcast | Join | Low | High | Permute | Pairwise(..) | BitSelect, _) => {
            b.assign(operator, container(ty), operands)
        }
        (Compare(comparison), &[x, y]) if from == Scalar::Bool => {
            let [x, y] = [x, y].map(|value| casts::to_word(b, value, from));
            b.compare(comparison, x, y)
        }
        (Compare(comparison), &[x, y])
            if matches!(from, Scalar::U64 | Scalar::I64)
                && [x, y].iter().all(|&value| b.ranges[value].max <= u32::MAX.into()) =>
        {
            let [x, y] = [x, y].map(|value| b.assign(Low, Scalar::U32, &[value]));
            b.compare(comparison, x, y)
        }
        (Compare(comparison), &[x, y]) => b.compare(comparison, x, y),
        _ if from == Scalar::Bool => b.op(operator, operands),
        _ if from.is_float() => floats::float(b, operator, from, operands),
        _ => integers::integer(b, operator, from, operands),
    }
}

fn wave(b: &mut Builder, op: WaveOp, ty: Scalar, mut operands: Values) -> Value {
    let only_moves = matches!(op, WaveOp::Shuffle | WaveOp::First);
    let work = match ty {
        Scalar::F16 if !only_moves => Scalar::F32,
        Scalar::Bool => Scalar::U32,
        _ => container(ty),
    };
    if !ty.is_code() {
        operands[0] = casts::cast(b, operands[0], ty, work);
    }
    if work.is_float() && matches!(op, WaveOp::Reduce(Reduction::Min | Reduction::Max)) {
        operands[0] = floats::quiet(b, operands[0]);
    }
    let result = b.operation(Operation::Wave(op), &operands, &[work.into()])[0];
    match ty {
        Scalar::Bool => b.compare_constant(Comparison::Ne, result, 0),
        _ if only_moves => result,
        _ => casts::cast(b, result, work, ty),
    }
}
