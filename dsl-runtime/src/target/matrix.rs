//! The matrix cores: which MMA instructions a target has, and where each wants its operands.
//!
//! Takes a target and the types to multiply, and gives the instructions that can do it. An MMA (MFMA on CDNA, WMMA
//! elsewhere) computes `C + A * B`, where A is M x K, B is K x M, and the accumulator C is M x M.
//!
//! The wave is divided into *groups* of M lanes. Lane `i` of each group holds part of row `i` of A, and part of
//! column `i` of B and of the result. Along the other dimension the groups take turns, each holding a *run* of
//! consecutive elements.
//!
//! ```text
//! The result of a 16 x 16 MFMA, with 64 lanes and runs of 4:
//! rows  0..4     lanes  0..16        lane i of a group has column i,
//! rows  4..8     lanes 16..32        with one row in each of 4 registers
//! rows  8..12    lanes 32..48
//! rows 12..16    lanes 48..64
//! ```
//!
//! Sources: AMD's matrix instruction calculator up to gfx1201, and its emulator, rocjitsu, for gfx950 and gfx1250.

use super::Target;
use super::latencies::Precision;
use crate::isa::{Action, MatrixShape, Number, Opcode};
use crate::scalar::Scalar;
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;

/// What all of one target's MMA instructions have in common.
#[derive(Debug)]
pub struct MatrixCores {
    /// The 8-bit floats that they read: E4M3, then E5M2.
    pub fp8: [Scalar; 2],
    /// Whether integer A and B operands can be unsigned, by a bit in the instruction. Otherwise they are always
    /// signed.
    pub unsigned: bool,
    /// Each group of lanes holds all of A and B, rather than a part.
    pub replicates_ab: bool,
    /// How many consecutive rows of the result one group holds, unless the result is `f64`.
    pub result_run: u32,
    pub scales: ScalePlace,
    /// The AGPRs are a separate file, as on gfx908. Every MMA's accumulator and result must be there, and the only
    /// other instructions that can reach it are `v_accvgpr_read` and `v_accvgpr_write`.
    pub own_file: bool,
}

/// Where a scaled MMA finds its scales. It has one for each block of elements along K.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalePlace {
    /// Each group of lanes has one block's scale, in a byte that the instruction names.
    AcrossGroups,
    /// The first group has all the scales, in the bytes of one word.
    AcrossBytes,
}

const OCP: [Scalar; 2] = [Scalar::F8E4M3, Scalar::F8E5M2];

pub const MFMA: MatrixCores = MatrixCores {
    fp8: OCP,
    unsigned: false,
    replicates_ab: false,
    result_run: 4,
    scales: ScalePlace::AcrossGroups,
    own_file: false,
};
pub const MFMA_FNUZ: MatrixCores = MatrixCores { fp8: [Scalar::F8E4M3Fnuz, Scalar::F8E5M2Fnuz], ..MFMA };
pub const MFMA_GFX908: MatrixCores = MatrixCores { own_file: true, ..MFMA_FNUZ };
pub const WMMA_GFX12: MatrixCores =
    MatrixCores { unsigned: true, result_run: 8, scales: ScalePlace::AcrossBytes, ..MFMA };
pub const WMMA_GFX11: MatrixCores = MatrixCores { replicates_ab: true, result_run: 1, ..WMMA_GFX12 };

/// The element types of an MMA's operands, and whether A and B have block scales.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Formats {
    pub ab: [Scalar; 2],
    pub accumulator: Scalar,
    pub scaled: bool,
}

/// An instruction that multiplies some [`Formats`].
#[derive(Clone, Copy, Debug)]
pub struct MmaInstruction {
    pub opcode: Opcode,
    pub m: u32,
    pub k: u32,
    /// The length of a run of A, and of B, if the order along K matters: that is, if blocks are scaled or A and B
    /// differ in width. Otherwise any order gives the same sum, so long as both have it.
    pub runs: Option<[u32; 2]>,
    /// What each of its clocks costs, in percent, where the matrix pipe and its power decide a kernel's time.
    pub cost: u32,
}

impl MatrixCores {
    /// The format that an instruction must name for elements of that type.
    pub fn number(&self, ty: Scalar) -> Option<Number> {
        Some(match ty {
            Scalar::F64 => Number::F64,
            Scalar::F32 => Number::F32,
            Scalar::F16 => Number::F16,
            Scalar::Bf16 => Number::Bf16,
            Scalar::I32 => Number::I32,
            Scalar::I8 => Number::I8,
            Scalar::U8 if self.unsigned => Number::I8,
            Scalar::F6E2M3 => Number::Fp6,
            Scalar::F6E3M2 => Number::Bf6,
            Scalar::F4E2M1 => Number::Fp4,
            _ if ty == self.fp8[0] => Number::Fp8,
            _ if ty == self.fp8[1] => Number::Bf8,
            _ => return None,
        })
    }

    /// The modifier that selects that type, in an instruction that takes any of several.
    pub fn selector(&self, ty: Scalar) -> Option<u8> {
        let number = self.number(ty)?;
        Number::SELECTABLE.iter().position(|&other| other == number).map(|index| index as u8)
    }
}

/// The MMAs that tiles can use, on any target, each with its shape and whether it is scaled. They are those that
/// compute a single square block from dense factors, with a result of at least 32 bits. The one whose scales cover 16 elements is left out.
static USABLE_MMAS: LazyLock<Vec<(Opcode, MatrixShape, bool)>> = LazyLock::new(|| {
    let row = |&opcode: &Opcode| match opcode.info().action {
        Action::Matrix(shape)
            if shape.blocks == 1 && shape.m == shape.n && !shape.sparse && shape.c.bits() >= 32 =>
        {
            Some((opcode, shape, opcode.info().srcs.len() > 3))
        }
        _ => None,
    };
    Opcode::ALL
        .iter()
        .filter(|&&opcode| opcode != Opcode::VWmmaScale16F3216x16x128F8f6f4)
        .filter_map(row)
        .collect()
});

/// The target's instructions for those formats. If two have the same shape, the one whose opcode fixes its formats
/// comes before the one that selects them by modifiers.
pub fn mma_instructions(target: Target, formats: Formats) -> Vec<MmaInstruction> {
    let cores = target.caps().matrix;
    let takes = |number: Number, ty: Scalar| {
        cores.number(ty).is_some_and(|own| {
            own == number || number == Number::Selected && Number::SELECTABLE.contains(&own)
        })
    };
    let [a, b] = formats.ab;
    let suits = |&&(opcode, shape, scaled): &&(Opcode, MatrixShape, bool)| {
        scaled == formats.scaled
            && opcode.exists_on(target)
            && takes(shape.a, a)
            && takes(shape.b, b)
            && takes(shape.c, formats.accumulator)
    };
    let mut rows: Vec<_> = USABLE_MMAS.iter().filter(suits).collect();
    rows.sort_by_key(|(_, shape, _)| shape.a == Number::Selected);
    let runs = (formats.scaled || a.bits() != b.bits())
        .then(|| [a, b].map(|ty| if ty.bits() == 8 { 16 } else { 32 }));
    let selectors = formats.ab.map(|ty| cores.selector(ty).unwrap_or(0));
    let instruction = |&&(opcode, shape, _): &&(Opcode, MatrixShape, bool)| {
        let cost = target.caps().wide_mma_cost.of(shape, Precision::of(shape, selectors));
        MmaInstruction { opcode, m: shape.m.into(), k: shape.k.into(), runs, cost }
    };
    rows.iter().map(instruction).collect()
}

/// The opcode of an MMA that was made from one of the target's [`mma_instructions`].
pub fn opcode(target: Target, mma: &Mma) -> Opcode {
    let formats = Formats { ab: mma.ab, accumulator: mma.accumulator, scaled: mma.scales.is_some() };
    let has_shape = |found: &MmaInstruction| (found.m, found.k) == (mma.m.into(), mma.k.into());
    mma_instructions(target, formats)
        .into_iter()
        .find(has_shape)
        .expect("the MMA is one of the target's")
        .opcode
}

/// One MMA instruction, as a node of the graph: `c + a * b`, where `a` is `m` x `k` and `b` is `k` x `m`.
///
/// Operands: the `u32` words of `a`, those of `b`, the elements of `c`, and then, if it is scaled, a word of scales
/// for each of `a` and `b`. The results have the number and type of the elements of `c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Mma {
    pub m: u8,
    pub k: u8,
    /// The types of `a` and `b`.
    pub ab: [Scalar; 2],
    /// How many words each of them takes.
    pub words: [u8; 2],
    pub accumulator: Scalar,
    /// Which part of each word of scales is meant: a byte for MFMA, and a half of the wave for WMMA.
    pub scales: Option<[u8; 2]>,
}
