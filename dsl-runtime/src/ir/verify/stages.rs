//! What a graph may still hold at each stage of the pipeline. Assumes that each node is well formed.

use crate::ir::Scalar::{Bool, F16, F32, F64, I32, I64, U32, U64};
use crate::ir::{
    Addressing, Definition, Graph, Input, NodeData, Operation, Operator, Scalar, TileOp, Type, ValueData,
};

/// How far a graph has come. Each stage keeps the restrictions of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GraphStage {
    /// The type checker has yet to accept the graph, so nothing is promised or verified.
    Unchecked,
    /// Specialised and checked: no surface operation, literal, record or unknown type, and no input that is a
    /// parameter or the wave size.
    Checked,
    /// No `Unroll`, `SetCoordinate`, `Priority` or `Length`, no `drop` of a value, and no `GlobalId`, `LaneId` or `WaveId`.
    Unrolled,
    /// No array, pointer, `Prng` or `Print`, no indexed access, and no inline assembly without its row of the ISA table.
    Scalarised,
    /// No `Contract`.
    CopiesExpanded,
    /// No `Pipeline`.
    Pipelined,
    /// No tile.
    TilesLowered,
    /// No `Deallocate` or `Append`.
    LdsAllocated,
    /// No `ForLoop` or `SeedPrng`, and only the types and operators of the table in `opt/legalise/mod.rs`.
    Legalised,
}

use GraphStage::*;

impl GraphStage {
    pub(super) fn allows_value(self, value: &ValueData) -> bool {
        let gone_by = match value.definition {
            Definition::Literal(_) | Definition::Input(Input::Parameter(_) | Input::WaveSize) => {
                Some(Checked)
            }
            Definition::Input(Input::GlobalId(_) | Input::LaneId | Input::WaveId) => Some(Unrolled),
            Definition::Input(Input::DynamicLdsLength) => Some(Scalarised),
            _ => None,
        };
        gone_by.is_none_or(|stage| self < stage) && self.allows_type(&value.ty)
    }

    fn allows_type(self, ty: &Type) -> bool {
        match ty {
            Type::Scalar(Bool | U32 | I32 | U64 | I64 | F16 | F32 | F64) => true,
            Type::Scalar(_) => self < Legalised,
            Type::Unknown(_) | Type::Size(_) | Type::Record(_) => self < Checked,
            Type::Array(array) => self < Scalarised && self.allows_type(&array.0),
            Type::Pointer { .. } | Type::Prng => self < Scalarised,
            Type::Tile(tile) => self < TilesLowered && self.allows_type(&tile.element),
        }
    }

    pub(super) fn allows_node(self, graph: &Graph, data: &NodeData) -> bool {
        use Operator::*;
        let gone_by = match &data.operation {
            Operation::Surface(_) => Checked,
            Operation::Unroll(_)
            | Operation::UnrollOverArrays
            | Operation::SetCoordinate(_)
            | Operation::Priority(_)
            | Operation::Deallocate(None)
            | Operation::Assign(Length) => Unrolled,
            Operation::InlineAsm(_)
            | Operation::ReadArgument(_)
            | Operation::Print(_)
            | Operation::Assign(
                Array | Repeat | Extract | Insert | Offset | Dot(_) | Reinterpret | Unpack(_) | Pack(_),
            ) => Scalarised,
            Operation::Load(access) | Operation::Store(access) | Operation::Atomic(access, _)
                if matches!(access.addressing, Addressing::Checked | Addressing::Unchecked) =>
            {
                Scalarised
            }
            Operation::Tile(operation) if matches!(**operation, TileOp::Contract(_)) => CopiesExpanded,
            Operation::Pipeline(_) => Pipelined,
            Operation::Tile(_) => TilesLowered,
            Operation::Deallocate(Some(_)) | Operation::Append(_) => LdsAllocated,
            Operation::ForLoop { .. } | Operation::SeedPrng { .. } => Legalised,
            &Operation::Assign(operator) if self >= Legalised => {
                return is_legal(operator, graph.scalar(data.operands[0]), graph.scalar(data.results[0]));
            }
            _ => return true,
        };
        self < gone_by
    }
}

/// The table of `opt/legalise/mod.rs`. `from` is the type of the first operand, and `to` that of the result.
fn is_legal(operator: Operator, from: Scalar, to: Scalar) -> bool {
    use Operator::*;
    let (is_word, is_wide) = (matches!(to, U32 | I32), matches!(to, U64 | I64));
    match operator {
        Not | And | Or | Xor => is_word || to == Bool,
        Add | Sub => true,
        Shl | Shr => is_word || is_wide,
        Mul => is_word || to.is_float(),
        MulHigh | Min | Max | SaturatingAdd | SaturatingSub | ReverseBits => is_word,
        CountOnes => matches!(from, U32 | I32),
        MulAdd | Neg | Abs | FastMin | FastMax => to.is_float(),
        Div | Ldexp | FastRecip | FastSqrt | FastRsqrt | Floor | Ceil | Trunc | RoundTiesEven => {
            matches!(to, F32 | F64)
        }
        FastExp2 | FastLog2 | FastTanh | SinTurns | CosTurns => to == F32,
        Compare(_) | Bitcast => from != Bool,
        Select => to != Bool,
        Cast => {
            matches!((from, to), (U32 | I32 | F32 | F64, U32 | I32 | F32 | F64) | (F16, F32) | (F32, F16))
        }
        // Each of these has only legal types in its signature.
        Join | Low | High | FindHighBit | FindLowBit | BitSelect | FunnelShift | Permute | Advance => true,
        DotWords(_) | Pairwise(..) | DecodePair { .. } | RoundPair(_) | TruncatePair => true,
        AsHalf | HalfBits | Encode(_) | EncodeStochastic(_) | Decode(_) | Saturate => true,
        _ => false,
    }
}
