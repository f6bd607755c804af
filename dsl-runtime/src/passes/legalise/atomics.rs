//! Atomic additions of `f32`s to global memory, for targets that have no instruction for them.

use crate::graph::*;
use crate::passes::builder::Builder;
use crate::target::{FloatAtomics, Target};

/// Whether the target must do it by [`add_by_swapping`].
pub fn needs_loop(
    graph: &Graph,
    data: &NodeData,
    target: Target,
    is_used: impl FnOnce(Value) -> bool,
) -> bool {
    let Operation::Atomic(access, Atomic { op: AtomicOp::Add, .. }) = &data.operation else { return false };
    let adds_float = data.operands.last().is_some_and(|&addend| graph.scalar(addend) == Scalar::F32);
    adds_float
        && !matches!(access.memory, Memory::Lds(_))
        && match target.caps().float_atomics {
            FloatAtomics::None => true,
            FloatAtomics::NoReturn => data.results.first().copied().is_some_and(is_used),
            FloatAtomics::Full => false,
        }
}

/// Swaps the sum in for the value that it was made from, until that is the value found. Bits are compared, so a NaN
/// ends the loop too, and so does an address out of range, where both accesses give zero.
///
/// `operands` are the address and then the addend. Returns the old value.
pub fn add_by_swapping(b: &mut Builder, access: &Access, atomic: Atomic, operands: &[Value]) -> Value {
    let (&addend, address) = operands.split_last().expect("an addition has an addend");
    let addressing = match access.addressing {
        Addressing::Bytes { align, .. } => Addressing::Bytes { unit: Scalar::U32, align },
        _ => Addressing::Window { unit: Scalar::U32 },
    };
    let on_bits = |b: &mut Builder, atomic: Atomic, data: &[Value]| {
        let operation = Operation::Atomic(Box::new(Access { addressing, ..access.clone() }), atomic);
        b.operation(operation, &[address, data].concat(), &[Scalar::U32.into()])[0]
    };
    let guess = on_bits(b, Atomic { op: AtomicOp::Load, ordering: Ordering::Relaxed, ..atomic }, &[]);
    let open = b.open(Operation::DoWhile { name: None }, &[guess]);
    let expected = b.enter(&open)[0];
    let old = b.bitcast(expected, Scalar::F32);
    let sum = b.op(Operator::Add, &[old, addend]);
    let sum = b.bitcast(sum, Scalar::U32);
    let found = on_bits(b, Atomic { op: AtomicOp::CompareExchange, ..atomic }, &[expected, sum]);
    let again = b.compare(Comparison::Ne, found, expected);
    b.leave(&[again, found]);
    let old = b.close(open)[0];
    b.bitcast(old, Scalar::F32)
}
