//! The operands, results and regions that each operation has: the comments of `operation.rs` and `tile.rs` as a check.
//!
//! Assumes that every type is known. Types are compared by their scalars, so an array or a tile counts as its element,
//! a pointer as a `u64`, and a `Prng` as a `u32`. Shapes are the type checker's concern.

use crate::ir::Scalar::{Bool, F16, F32, I32, U32, U64};
use crate::ir::{
    Access, Addressing, AtomicOp, Base, Graph, Memory, NodeData, Operation, Operator, Scalar, TileOp,
    VIEW_OPERANDS, Value, WaveOp,
};
use smallvec::SmallVec;

pub fn is_well_formed(graph: &Graph, data: &NodeData) -> bool {
    use Operation::*;
    let scalars =
        |values: &[Value]| values.iter().map(|&it| graph.scalar(it)).collect::<SmallVec<[Scalar; 8]>>();
    let (operands, results) = (&scalars(&data.operands)[..], &scalars(&data.results)[..]);
    let regions = match data.operation {
        Conditional(_) => 2,
        Kernel | Block | Priority(_) | ForLoop { .. } | DoWhile { .. } | SetCoordinate(_) => 1,
        _ => usize::from(data.operation.apply().is_some()),
    };
    let has_types = match &data.operation {
        Assign(operator) => matches!(*results, [result] if is_assign(*operator, operands, result)),
        Wave(op) => matches!(*results, [result] if is_wave(*op, operands, result)),
        Tile(operation) => is_tile(operation, operands.len(), results.len()),

        // What regions take and yield is checked with the graph's structure.
        Block | Priority(_) => operands.is_empty(),
        Conditional(_) => operands == [Bool],
        ForLoop { .. } => matches!(*operands, [start, end, U32, ..] if start == end && start.is_integer()),
        DoWhile { .. } => true,
        SetCoordinate(_) => matches!(operands, [coordinate] if coordinate.is_integer()),

        Kernel | Unroll(_) | UnrollOverArrays | Pipeline(_) | Deallocate(Some(_)) | ScheduleBarrier(_)
        | Barrier | WaitZero | Sleep(_) | Fence(..) | AwaitCopies(_) | LdsBarrier | BarrierThenLdsWait => {
            operands.is_empty() && results.is_empty()
        }
        Deallocate(None) | Print(_) | Append(_) => results.is_empty(),
        Assert(_) => operands == [Bool] && results.is_empty(),
        ReadArgument(_) => operands.is_empty(),
        SeedPrng { .. } => operands == [U32] && results == [U32],

        Load(access) => is_address(access, operands) && is_data(access, results),
        Store(access) => {
            let address = match access.addressing {
                Addressing::Checked | Addressing::Unchecked => access.address_length(operands.len(), 1),
                Addressing::Bytes { .. } | Addressing::Transposed { .. } | Addressing::EnclosingWord => 1,
                Addressing::BufferDescriptor { .. } => 6,
            };
            let parts = operands.split_at_checked(address);
            results.is_empty()
                && parts
                    .is_some_and(|(address, stored)| is_address(access, address) && is_data(access, stored))
        }
        Atomic(access, atomic) => {
            operands.len().checked_sub(atomic.op.data_operands()).is_some_and(|length| {
                let (address, values) = operands.split_at(length);
                is_address(access, address)
                    && results.len() == usize::from(atomic.op != AtomicOp::Store)
                    && values.iter().chain(results).all(|ty| Some(ty) == values.first().or(results.first()))
            })
        }

        Mma(mma) => {
            let ab = usize::from(mma.words[0]) + usize::from(mma.words[1]);
            let scales = if mma.scales.is_some() { 2 } else { 0 };
            !results.is_empty()
                && operands.len() == ab + results.len() + scales
                && results.iter().all(|&result| result == mma.accumulator)
        }
        Packed(operator) => {
            let pairs = if *operator == Operator::MulAdd { 3 } else { 2 };
            results == [F32; 2] && operands == &[F32; 6][..2 * pairs]
        }
        BufferDescriptor => operands == [U64] && results == [U32; 4],
        SwapLanes(_) => operands == [U32; 2] && results == [U32; 2],
        LdsDma(_) => !operands.is_empty() && results.is_empty(),
        // The operands of inline assembly depend on a row of the ISA table, which the machine IR's verifier consults.
        InlineAsm(_) | Instruction(_) => true,
        // No stage allows one.
        Surface(_) => true,
    };
    has_types && data.regions.len() == regions
}

fn is_address(access: &Access, address: &[Scalar]) -> bool {
    let is_pointer = access.memory == Memory::Pointer;
    match access.addressing {
        Addressing::Checked | Addressing::Unchecked => {
            let indexes = if is_pointer { address.strip_prefix(&[U64]) } else { Some(address) };
            indexes.is_some_and(|indexes| indexes.iter().all(|&index| index == U32))
        }
        Addressing::Bytes { .. } => match access.memory {
            Memory::Slice(_) | Memory::Lds(_) => address == [U32],
            Memory::Pointer | Memory::Matrix(_) | Memory::Frozen => address == [U64],
        },
        Addressing::BufferDescriptor { .. } => address == [U32; 6],
        Addressing::Transposed { .. } => address == [U32],
        Addressing::EnclosingWord => {
            address == [if matches!(access.memory, Memory::Lds(_)) { U32 } else { U64 }]
        }
    }
}

/// Whether a load or a store can move these: one value, or the leaves of one, before scalarising, and up to four words after it.
fn is_data(access: &Access, data: &[Scalar]) -> bool {
    match access.addressing {
        Addressing::Checked | Addressing::Unchecked => data.len() == 1 || access.path.is_some(),
        _ => (1..=4).contains(&data.len()) && data.iter().all(|&word| word == U32),
    }
}

fn is_wave(op: WaveOp, operands: &[Scalar], result: Scalar) -> bool {
    match op {
        WaveOp::Reduce(_) | WaveOp::Scan | WaveOp::First | WaveOp::Butterfly(_) => operands == [result],
        WaveOp::Shuffle => operands == [result, U32],
        WaveOp::Ballot => operands == [Bool] && result == U64,
        WaveOp::Any | WaveOp::All => operands == [Bool] && result == Bool,
        WaveOp::Elect => operands.is_empty() && result == Bool,
    }
}

/// Only the counts: an operand of a tile operation may be a tile or a scalar of many types.
fn is_tile(operation: &TileOp, operands: usize, results: usize) -> bool {
    let (own_operands, own_results) = match operation {
        // Its function is checked with the graph's structure.
        TileOp::Apply(_) => return operands > 0,
        TileOp::Index(_) => (0, 1),
        TileOp::Exchange
        | TileOp::Hold(_)
        | TileOp::Repack
        | TileOp::Transpose
        | TileOp::Broadcast
        | TileOp::Reduce(..)
        | TileOp::Item => (1, 1),
        TileOp::Load(_) | TileOp::Contract(_) => (2, 1),
        TileOp::Multiply(_) if operands == 5 => (5, 1),
        TileOp::Multiply(_) | TileOp::LoadLds(_) | TileOp::Subtile(_) => (3, 1),
        TileOp::WithSubtile(_) => (4, 1),
        TileOp::Wait(_) | TileOp::ShowLayout => (1, 0),
        TileOp::Append(_) => (1, 0),
        TileOp::FirstTrue => (1, 1),
        TileOp::Store(_) => (3, 0),
        TileOp::StoreLds(_) => (4, 0),
        TileOp::Copy(_) => (5, 0),
        TileOp::Rearrange(how) => (how.operands(), 1),
        TileOp::WaveSubtile(_) | TileOp::Element => (3, 1),
        TileOp::LoadElement(_) => (2, 1),
        TileOp::StoreElement(_) => (3, 0),
        TileOp::LoadLdsElement(_) => (5, 1),
        TileOp::StoreLdsElement(_) => (6, 0),
    };
    let for_matrices = operation.matrices().iter().map(|access| {
        VIEW_OPERANDS * usize::from(!matches!(access.matrix, Base::Whole(_)))
            + usize::from(access.tested.is_some())
    });
    (operands, results) == (own_operands + for_matrices.sum::<usize>(), own_results)
}

fn is_assign(operator: Operator, operands: &[Scalar], result: Scalar) -> bool {
    use Operator::*;
    // So many operands, all of the result's type.
    let alike = |count: usize| operands == &[result; 3][..count];
    let is = |expected: &[Scalar], gives: Scalar| operands == expected && result == gives;
    match operator {
        Neg | Abs => alike(1) && result != Bool,
        Add | Sub | Mul | Div | Rem | Min | Max => alike(2) && result != Bool,
        Compare(_) => matches!(operands, [a, b] if a == b) && result == Bool,

        Not => alike(1) && !result.is_float(),
        And | Or | Xor => alike(2) && !result.is_float(),

        ReverseBits | SwapBytes => alike(1) && result.is_integer(),
        SaturatingAdd | SaturatingSub | DivCeil | MulHigh => alike(2) && result.is_integer(),
        Shl | Shr => matches!(*operands, [a, count] if a == result && a.is_integer() && count.is_integer()),
        RotateLeft | RotateRight => operands == [result, U32] && result.is_integer(),
        AbsDiff => matches!(*operands, [a, b] if a == b && a.is_integer() && result == a.unsigned()),
        CountOnes | LeadingZeros | TrailingZeros => {
            matches!(operands, [a] if a.is_integer()) && result == U32
        }

        Sqrt | Floor | Ceil | Trunc | Round | RoundTiesEven | Exp | Exp2 | Ln | Log2 | ExpM1 | Log10
        | Ln1p | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Erf | FastRecip | FastSqrt
        | FastRsqrt | FastExp | FastExp2 | FastLn | FastLog2 | FastSin | FastCos | FastTanh | SinTurns
        | CosTurns => alike(1) && result.is_float(),
        CopySign | Powf | Atan2 | Hypot | FastMin | FastMax | FastDiv => alike(2) && result.is_float(),
        MulAdd => alike(3) && result.is_float(),
        IsNan | IsInfinite | IsFinite | IsSignNegative => {
            matches!(operands, [a] if a.is_float()) && result == Bool
        }
        Ldexp => operands == [result, I32] && result.is_float(),

        Select => operands == [Bool, result, result],
        Cast | Reinterpret => operands.len() == 1,
        Bitcast => matches!(operands, [a] if a.bytes() == result.bytes()),
        RoundStochastic => operands == [F32, U32] && (result.is_float() || result.is_small_float()),
        Join => operands == [U32; 2] && result.bits() == 64,
        Low | High => matches!(operands, [a] if a.bits() == 64) && result == U32,

        Array => operands.iter().all(|&element| element == result),
        Repeat => alike(1),
        Extract => operands == [result, U32],
        Insert => matches!(*operands, [array, ref indexes @ .., value]
            if [array, value] == [result; 2] && indexes.iter().all(|&index| index == U32)),
        Length => operands.len() == 1 && result == U32,
        Offset => matches!(operands, [U64, count] if count.is_integer()) && result == U64,

        Advance | Draw | FindHighBit | FindLowBit => is(&[U32], U32),
        Pairwise(op, _) => alike(if op == crate::ir::PairOp::MulAdd { 3 } else { 2 }) && result == U32,
        DecodePair { from, to, pair } => {
            matches!(operands, [U32] | [U32, U32])
                && result == if to == F32 { U64 } else { U32 }
                && 2 * u32::from(pair) * from.bits() < 32
        }
        Permute | BitSelect | FunnelShift => is(&[U32; 3], U32),
        Dot(_) => matches!(*operands, [_, _, sum] if sum == result),
        DotWords(_) => operands == [U32, U32, result],
        Unpack(_) | AsHalf => is(&[U32], F16),
        Pack(_) | HalfBits => is(&[F16], U32),
        Encode(code) => {
            operands.iter().all(|&single| single == F32)
                && operands.len() as u32 * code.bits() <= 32
                && result == U32
        }
        EncodeStochastic(code) => {
            operands.chunks(2).all(|pair| pair == [F32, U32])
                && operands.len() as u32 / 2 * code.bits() <= 32
                && result == U32
        }
        Saturate => is(&[F32; 2], F32),
        Decode(_) => is(&[U32], F32),
        RoundPair(_) | TruncatePair => is(&[F32; 2], U32),
    }
}
