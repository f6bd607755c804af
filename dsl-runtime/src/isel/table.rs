//! Selection's tables: the opcode for each operation that is a single instruction.
//!
//! They only look opcodes up. The callers put the operands in the right order and registers.

use crate::ir::Operator::*;
use crate::ir::Scalar::*;
use crate::ir::{AtomicOp, Comparison, Operator, Scalar};
use crate::isa::Opcode::{self, *};
use crate::opt::float_atomic_opcodes;
use crate::target::Target;

/// The vector and scalar instructions for an operator whose first operand has type `ty`. A target may lack the
/// scalar one. Vector shifts take their count first.
pub fn operator(operator: Operator, ty: Scalar) -> Option<(Opcode, Option<Opcode>)> {
    let both = |vector, scalar| Some((vector, Some(scalar)));
    let vector = |vector| Some((vector, None));
    match (operator, ty) {
        (Add, U32 | I32) => both(VAddNcU32, SAddI32),
        (Sub, U32 | I32) => both(VSubNcU32, SSubI32),
        (Mul, U32 | I32) => both(VMulLoU32, SMulI32),
        (MulHigh, U32) => both(VMulHiU32, SMulHiU32),
        (Min, U32) => both(VMinU32, SMinU32),
        (Min, I32) => both(VMinI32, SMinI32),
        (Max, U32) => both(VMaxU32, SMaxU32),
        (Max, I32) => both(VMaxI32, SMaxI32),
        (Not, U32 | I32) => both(VNotB32, SNotB32),
        (And, U32 | I32) => both(VAndB32, SAndB32),
        (Or, U32 | I32) => both(VOrB32, SOrB32),
        (Xor, U32 | I32) => both(VXorB32, SXorB32),
        (Shl, U32 | I32) => both(VLshlrevB32, SLshlB32),
        (Shr, U32) => both(VLshrrevB32, SLshrB32),
        (Shr, I32) => both(VAshrrevI32, SAshrI32),
        (Shl, U64 | I64) => both(VLshlrevB64, SLshlB64),
        (Shr, U64) => both(VLshrrevB64, SLshrB64),
        (Shr, I64) => both(VAshrrevI64, SAshrI64),
        (CountOnes, U32) => both(VBcntU32B32, SBcnt1I32B32),
        (ReverseBits, U32) => both(VBfrevB32, SBrevB32),
        (FindHighBit, U32) => both(VClzI32U32, SClzI32U32),
        (FindLowBit, U32) => both(VCtzI32B32, SCtzI32B32),
        (Advance, U32) => vector(VPrngB32),
        (Permute, U32) => vector(VPermB32),
        (BitSelect, U32) => vector(VBfiB32),
        (FunnelShift, U32) => vector(VAlignbitB32),
        (SaturatingAdd, U32) => vector(VAddNcU32),
        (SaturatingAdd, I32) => vector(VAddNcI32),
        (SaturatingSub, U32) => vector(VSubNcU32),
        (SaturatingSub, I32) => vector(VSubNcI32),

        (Add, F16) => vector(VAddF16),
        (Sub, F16) => vector(VSubF16),
        (Mul, F16) => vector(VMulF16),
        (MulAdd, F16) => vector(VFmaF16),
        (FastMin, F16) => vector(VMinF16),
        (FastMax, F16) => vector(VMaxF16),

        (Add, F32) => both(VAddF32, SAddF32),
        (Sub, F32) => both(VSubF32, SSubF32),
        (Mul, F32) => both(VMulF32, SMulF32),
        (MulAdd, F32) => vector(VFmaF32),
        (FastMin, F32) => vector(VMinF32),
        (FastMax, F32) => vector(VMaxF32),
        (Floor, F32) => vector(VFloorF32),
        (Ceil, F32) => vector(VCeilF32),
        (Trunc, F32) => vector(VTruncF32),
        (RoundTiesEven, F32) => vector(VRndneF32),
        (Ldexp, F32) => vector(VLdexpF32),
        (FastRecip, F32) => vector(VRcpF32),
        (FastSqrt, F32) => vector(VSqrtF32),
        (FastRsqrt, F32) => vector(VRsqF32),
        (FastExp2, F32) => vector(VExpF32),
        (FastLog2, F32) => vector(VLogF32),
        (FastTanh, F32) => vector(VTanhF32),
        (SinTurns, F32) => vector(VSinF32),
        (CosTurns, F32) => vector(VCosF32),

        // Subtraction is addition with a negated source.
        (Add | Sub, F64) => vector(VAddF64),
        (Mul, F64) => vector(VMulF64),
        (MulAdd, F64) => vector(VFmaF64),
        (FastMin, F64) => vector(VMinF64),
        (FastMax, F64) => vector(VMaxF64),
        (Floor, F64) => vector(VFloorF64),
        (Ceil, F64) => vector(VCeilF64),
        (Trunc, F64) => vector(VTruncF64),
        (RoundTiesEven, F64) => vector(VRndneF64),
        (Ldexp, F64) => vector(VLdexpF64),
        (FastRecip, F64) => vector(VRcpF64),
        (FastSqrt, F64) => vector(VSqrtF64),
        (FastRsqrt, F64) => vector(VRsqF64),
        _ => None,
    }
}

/// The instruction that converts between two types, if one does.
pub fn conversion(from: Scalar, to: Scalar) -> Option<Opcode> {
    Some(match (from, to) {
        (U32, F32) => VCvtF32U32,
        (I32, F32) => VCvtF32I32,
        (U32, F64) => VCvtF64U32,
        (I32, F64) => VCvtF64I32,
        (F32, U32) => VCvtU32F32,
        (F32, I32) => VCvtI32F32,
        (F64, U32) => VCvtU32F64,
        (F64, I32) => VCvtI32F64,
        (F32, F64) => VCvtF64F32,
        (F64, F32) => VCvtF32F64,
        (F32, F16) => VCvtF16F32,
        (F16, F32) => VCvtF32F16,
        _ => return None,
    })
}

/// Three-source instructions that do `outer(inner(a, b), c)` on 32-bit integers.
pub fn fused(outer: Operator, inner: Operator) -> Option<Opcode> {
    Some(match (outer, inner) {
        (Add, Shl) => VLshlAddU32,
        (Add, Add) => VAdd3U32,
        (Shl, Add) => VAddLshlU32,
        (Or, Shl) => VLshlOrB32,
        (Or, And) => VAndOrB32,
        (Or, Or) => VOr3B32,
        _ => return None,
    })
}

/// The opcode that does the same with its first two sources exchanged.
pub fn commuted(opcode: Opcode) -> Option<Opcode> {
    Some(match opcode {
        VAddNcU32 | VMulU32U24 | VMinU32 | VMinI32 | VMaxU32 | VMaxI32 | VAndB32 | VOrB32 | VXorB32
        | VAddCoU32 | VAddCoCiU32 | VAddF16 | VMulF16 | VMinF16 | VMaxF16 | VAddF32 | VMulF32 | VMinF32
        | VMaxF32 | VFmaF32 => opcode,
        VSubNcU32 => VSubrevNcU32,
        VSubF16 => VSubrevF16,
        VSubF32 => VSubrevF32,
        _ => return None,
    })
}

pub fn vector_comparison(comparison: Comparison, ty: Scalar) -> Opcode {
    let row = match ty {
        F16 => [VCmpEqF16, VCmpNeqF16, VCmpLtF16, VCmpLeF16, VCmpGtF16, VCmpGeF16],
        F32 => [VCmpEqF32, VCmpNeqF32, VCmpLtF32, VCmpLeF32, VCmpGtF32, VCmpGeF32],
        F64 => [VCmpEqF64, VCmpNeqF64, VCmpLtF64, VCmpLeF64, VCmpGtF64, VCmpGeF64],
        U64 => [VCmpEqU64, VCmpNeU64, VCmpLtU64, VCmpLeU64, VCmpGtU64, VCmpGeU64],
        I64 => [VCmpEqU64, VCmpNeU64, VCmpLtI64, VCmpLeI64, VCmpGtI64, VCmpGeI64],
        I32 => [VCmpEqU32, VCmpNeU32, VCmpLtI32, VCmpLeI32, VCmpGtI32, VCmpGeI32],
        _ => [VCmpEqU32, VCmpNeU32, VCmpLtU32, VCmpLeU32, VCmpGtU32, VCmpGeU32],
    };
    row[comparison as usize]
}

pub fn scalar_comparison(comparison: Comparison, ty: Scalar) -> Option<Opcode> {
    let row: &[Opcode] = match ty {
        U32 => &[SCmpEqU32, SCmpLgU32, SCmpLtU32, SCmpLeU32, SCmpGtU32, SCmpGeU32],
        I32 => &[SCmpEqU32, SCmpLgU32, SCmpLtI32, SCmpLeI32, SCmpGtI32, SCmpGeI32],
        U64 | I64 => &[SCmpEqU64, SCmpLgU64],
        _ => &[],
    };
    row.get(comparison as usize).copied()
}

/// An operation on lane masks, for waves of 32 and of 64.
pub type MaskOp = [Opcode; 2];

pub const MASK_MOV: MaskOp = [SMovB32, SMovB64];
pub const MASK_NOT: MaskOp = [SNotB32, SNotB64];
pub const MASK_AND: MaskOp = [SAndB32, SAndB64];
pub const MASK_OR: MaskOp = [SOrB32, SOrB64];
pub const MASK_XOR: MaskOp = [SXorB32, SXorB64];
/// This and `MASK_OR_NOT` negate their second source.
pub const MASK_AND_NOT: MaskOp = [SAndNot1B32, SAndNot1B64];
pub const MASK_OR_NOT: MaskOp = [SOrNot1B32, SOrNot1B64];
pub const MASK_SELECT: MaskOp = [SCselectB32, SCselectB64];
pub const MASK_LOWEST: MaskOp = [SCtzI32B32, SCtzI32B64];
pub const MASK_SHL: MaskOp = [SLshlB32, SLshlB64];
/// The `SAVE_` operations return EXEC's old value, and set EXEC to its combination with the source.
pub const SAVE_AND: MaskOp = [SAndSaveexecB32, SAndSaveexecB64];
pub const SAVE_AND_NOT: MaskOp = [SAndNot0SaveexecB32, SAndNot0SaveexecB64];
pub const SAVE_OR: MaskOp = [SOrSaveexecB32, SOrSaveexecB64];

/// An access's buffer, global and DS opcodes, in that order.
pub type AccessOpcodes = [Opcode; 3];

pub fn load(unit: Scalar, words: usize) -> AccessOpcodes {
    match (unit, words) {
        (U8, _) => [BufferLoadU8, GlobalLoadU8, DsLoadU8],
        (I8, _) => [BufferLoadI8, GlobalLoadI8, DsLoadI8],
        (U16, _) => [BufferLoadU16, GlobalLoadU16, DsLoadU16],
        (I16, _) => [BufferLoadI16, GlobalLoadI16, DsLoadI16],
        (_, 1) => [BufferLoadB32, GlobalLoadB32, DsLoadB32],
        (_, 2) => [BufferLoadB64, GlobalLoadB64, DsLoadB64],
        (_, 3) => [BufferLoadB96, GlobalLoadB96, DsLoadB96],
        _ => [BufferLoadB128, GlobalLoadB128, DsLoadB128],
    }
}

pub fn store(unit: Scalar, words: usize) -> AccessOpcodes {
    match (unit.bytes(), words) {
        (1, _) => [BufferStoreB8, GlobalStoreB8, DsStoreB8],
        (2, _) => [BufferStoreB16, GlobalStoreB16, DsStoreB16],
        (_, 1) => [BufferStoreB32, GlobalStoreB32, DsStoreB32],
        (_, 2) => [BufferStoreB64, GlobalStoreB64, DsStoreB64],
        (_, 3) => [BufferStoreB96, GlobalStoreB96, DsStoreB96],
        _ => [BufferStoreB128, GlobalStoreB128, DsStoreB128],
    }
}

/// The LDS load that transposes elements of so many bits, which the target must have.
pub fn transposed_load(bits: u8, target: Target) -> Opcode {
    let [mfma, wmma] = match bits {
        4 => [DsLoadB64TrB4, DsLoadTr4B64],
        6 => [DsLoadB96TrB6, DsLoadTr6B96],
        8 => [DsLoadB64TrB8, DsLoadTr8B64],
        _ => [DsLoadB64TrB16, DsLoadTr16B128],
    };
    if mfma.exists_on(target) { mfma } else { wmma }
}

/// The buffer instruction for an LDS DMA of so many bytes a lane.
pub fn buffer_dma(bytes: u8) -> Opcode {
    match bytes {
        1 => BufferLoadLdsU8,
        2 => BufferLoadLdsU16,
        4 => BufferLoadLdsB32,
        12 => BufferLoadLdsB96,
        _ => BufferLoadLdsB128,
    }
}

/// The global instruction for an LDS DMA of so many bytes a lane.
pub fn global_dma(bytes: u8) -> Opcode {
    match bytes {
        1 => GlobalLoadAsyncToLdsB8,
        4 => GlobalLoadAsyncToLdsB32,
        8 => GlobalLoadAsyncToLdsB64,
        _ => GlobalLoadAsyncToLdsB128,
    }
}

/// The instruction that trades two registers between the lanes that differ in this bit of their number, 4 or 5.
pub fn lane_swap(bit: u8) -> Opcode {
    if bit == 4 { VPermlane16SwapB32 } else { VPermlane32SwapB32 }
}

/// Indexed by the number of words, less one.
pub const SCALAR_BUFFER_LOADS: [Opcode; 4] =
    [SBufferLoadB32, SBufferLoadB64, SBufferLoadB96, SBufferLoadB128];
/// Indexed by the base-2 logarithm of the number of words.
pub const SCALAR_LOADS: [Opcode; 5] = [SLoadB32, SLoadB64, SLoadB128, SLoadB256, SLoadB512];

/// A read-modify-write's opcodes: buffer, global, DS that returns the old value, and DS that does not.
pub fn atomic(op: AtomicOp, ty: Scalar) -> [Opcode; 4] {
    use AtomicOp as A;
    match (op, ty) {
        _ if let Some(opcodes) = float_atomic_opcodes(op, ty) => opcodes,
        (A::Add, U32 | I32) => [BufferAtomicAddU32, GlobalAtomicAddU32, DsAddRtnU32, DsAddU32],
        (A::Add, _) => [BufferAtomicAddU64, GlobalAtomicAddU64, DsAddRtnU64, DsAddU64],
        (A::Sub, U32 | I32) => [BufferAtomicSubU32, GlobalAtomicSubU32, DsSubRtnU32, DsSubU32],
        (A::Sub, _) => [BufferAtomicSubU64, GlobalAtomicSubU64, DsSubRtnU64, DsSubU64],
        (A::Min, U32) => [BufferAtomicMinU32, GlobalAtomicMinU32, DsMinRtnU32, DsMinU32],
        (A::Min, I32) => [BufferAtomicMinI32, GlobalAtomicMinI32, DsMinRtnI32, DsMinI32],
        (A::Min, U64) => [BufferAtomicMinU64, GlobalAtomicMinU64, DsMinRtnU64, DsMinU64],
        (A::Min, _) => [BufferAtomicMinI64, GlobalAtomicMinI64, DsMinRtnI64, DsMinI64],
        (A::Max, U32) => [BufferAtomicMaxU32, GlobalAtomicMaxU32, DsMaxRtnU32, DsMaxU32],
        (A::Max, I32) => [BufferAtomicMaxI32, GlobalAtomicMaxI32, DsMaxRtnI32, DsMaxI32],
        (A::Max, U64) => [BufferAtomicMaxU64, GlobalAtomicMaxU64, DsMaxRtnU64, DsMaxU64],
        (A::Max, _) => [BufferAtomicMaxI64, GlobalAtomicMaxI64, DsMaxRtnI64, DsMaxI64],
        (A::And, U32 | I32) => [BufferAtomicAndB32, GlobalAtomicAndB32, DsAndRtnB32, DsAndB32],
        (A::And, _) => [BufferAtomicAndB64, GlobalAtomicAndB64, DsAndRtnB64, DsAndB64],
        (A::Or, U32 | I32) => [BufferAtomicOrB32, GlobalAtomicOrB32, DsOrRtnB32, DsOrB32],
        (A::Or, _) => [BufferAtomicOrB64, GlobalAtomicOrB64, DsOrRtnB64, DsOrB64],
        (A::Xor, U32 | I32) => [BufferAtomicXorB32, GlobalAtomicXorB32, DsXorRtnB32, DsXorB32],
        (A::Xor, _) => [BufferAtomicXorB64, GlobalAtomicXorB64, DsXorRtnB64, DsXorB64],
        (A::CompareExchange, U32 | I32) => {
            [BufferAtomicCmpswapB32, GlobalAtomicCmpswapB32, DsCmpstoreRtnB32, DsCmpstoreRtnB32]
        }
        (A::CompareExchange, _) => {
            [BufferAtomicCmpswapB64, GlobalAtomicCmpswapB64, DsCmpstoreRtnB64, DsCmpstoreRtnB64]
        }
        (_, U64 | I64 | F64) => {
            [BufferAtomicSwapB64, GlobalAtomicSwapB64, DsStorexchgRtnB64, DsStorexchgRtnB64]
        }
        _ => [BufferAtomicSwapB32, GlobalAtomicSwapB32, DsStorexchgRtnB32, DsStorexchgRtnB32],
    }
}

/// gfx9's LDS compare-and-swap, which takes the expected value first: for one word and for two.
pub const COMPARE_FIRST_SWAPS: [Opcode; 2] = [DsCmpstRtnB32, DsCmpstRtnB64];
