//! Hazards: the pairs of instructions that software must keep apart, because the hardware has no interlock for them.
//!
//! Each target has a table, with one [`Hazard`] to a row. A row says which instruction *opens* the hazard and on
//! which registers ([`First`]), which later use of those registers *trips* it ([`Second`]), and what must come
//! between the two ([`Remedy`]). A *wait state* is one issue slot, which any instruction or `s_nop` can fill.
//!
//! ```text
//! row("VALU write, then a memory access", ValuWritesScalar, VmemReads, WaitStates(5))
//!
//! v_readfirstlane_b32 s4, v0                  opens the hazard on s4
//! v_add_u32 v1, v1, v2                        1 wait state
//! s_nop 3                                     the other 4
//! buffer_load_dword v3, v1, s[4:7], 0 offen   would have tripped it
//! ```
//!
//! `mir/hazard_tracker.rs` interprets the rows. The scheduler asks it what an instruction would cost, and a late pass
//! inserts the padding, so neither changes when a row is added.
//!
//! docs/contributing.md has the steps for adding a hazard. `capabilities.rs` says which target uses which table.
//!
//! # Sources
//!
//! The distances are those of `llc` 22's `post-RA-hazard-rec` and `amdgpu-wait-sgpr-hazards` passes. Where the table
//! of MFMA dependencies in one of AMD's ISA guides asks for more, the row has the guide's distance.

use super::latencies::Precision;
use {Dependency::*, First::*, Remedy::*, Second::*};

/// Which instructions open a hazard, and on which of their registers. "VALU" here includes transcendentals, but not
/// MMAs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum First {
    /// A VALU instruction writes any scalar register.
    ValuWritesScalar,
    /// A VALU instruction writes a scalar register other than VCC.
    ValuWritesSgpr,
    /// A VALU instruction writes VCC.
    ValuWritesVcc,
    /// A VALU instruction writes a vector register.
    ValuWritesVector,
    /// A VALU instruction writes only a half or a byte of a register.
    ValuWritesPart,
    /// A scalar ALU instruction writes a register other than EXEC, M0 and SCC.
    SaluWritesScalar,
    /// The result of a transcendental.
    TransWrites,
    /// The vector sources of a transcendental.
    TransReads,
    /// The data of a vector store or atomic of more than 64 bits.
    WideStoreReads,
    /// A scalar ALU instruction writes M0.
    SaluWritesM0,
    /// The result of a `v_dot` instruction.
    DotWrites,
    /// The result of `v_accvgpr_write`.
    AccumulatorWritten,
    /// Any `v_accvgpr_write` or `v_accvgpr_read`, whatever its registers.
    AccumulatorMoved,
    /// The result of `v_accvgpr_read`.
    AccumulatorRead,
    /// Any `s_setreg`, whatever its registers.
    SetsMode,
    /// The result of an MMA of one of these kinds.
    MmaWrites(Precision),
    /// All the sources of such an MMA: A, B and the accumulator.
    MmaReads(Precision),
    /// The accumulator of such an MMA, unless it is also the result.
    MmaReadsC(Precision),
    /// Any such MMA, whatever its registers.
    MmaRuns(Precision),
}

/// Which later use of the registers trips a hazard. "VALU" here includes MMAs, and "plain VALU" does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Second {
    /// A vector memory instruction reads them.
    VmemReads,
    /// A VALU instruction reads them.
    ValuReads,
    /// A VALU or scalar ALU instruction reads them.
    AluReads,
    /// A VALU instruction other than a transcendental reads them.
    NonTransReads,
    /// A VALU instruction other than a transcendental writes them.
    NonTransWrites,
    /// A VALU instruction writes them.
    ValuWrites,
    /// `v_readlane` or `v_writelane` takes its lane number from them.
    SelectsLane,
    /// `v_readlane` or `v_readfirstlane` reads them.
    LaneReads,
    /// `v_div_fmas` reads them.
    DivFmasReads,
    /// A DPP instruction reads them, or writes them, which may keep the old value in some lanes.
    DppUses,
    /// A VALU instruction reads or writes them.
    ValuUses,
    /// `v_permlane16_swap` or `v_permlane32_swap` reads them.
    SwapsLanes,
    /// Any read or write, except as the accumulator or the result of an instruction with the same opcode as the
    /// first.
    LeavesChain,
    /// `v_accvgpr_write` reads them.
    AccumulatorTakes,
    /// An LDS DMA reads them.
    DmaReads,
    /// An MMA reads them as anything but its accumulator: A, B or a scale.
    MmaReadsAB,
    /// An MMA reads them as its accumulator, and the hardware cannot forward them. It forwards only to exactly the
    /// same registers, in an MMA with the same opcode and formats. Source: LLVM's pull request 218363.
    MmaReadsPartOfC,
    /// A plain VALU instruction reads them.
    PlainValuReads,
    /// A plain VALU instruction writes them.
    PlainValuWrites,
    /// An MMA reads them as any operand.
    MmaTakes,
    /// A vector memory or LDS instruction reads them.
    AccessReads,
    /// The same, just after an `f64` MFMA.
    AccessReadsPastDouble,
    /// Anything but an MMA writes them.
    OtherWrites,
    /// Any vector memory or LDS instruction, whatever its registers.
    Accesses,
    /// Any `f64` FMA, whatever its registers.
    DoubleFma,
    /// Any `s_set_vgpr_msb`.
    SwitchesBanks,
}

/// A field of `s_waitcnt_depctr`, which waits for ALU results: in this order, `va_vdst`, `va_sdst`, `va_vcc` and
/// `sa_sdst`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dependency {
    VectorResults,
    ValuSgprResults,
    ValuVccResults,
    SaluResults,
}

/// What ends a hazard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// This many wait states between the two instructions. `s_nop` supplies any that are missing.
    WaitStates(u8),
    /// As many wait states as the first instruction, an MFMA, has passes, plus this many.
    Passes(i8),
    /// This many VALU instructions between the two. `v_nop` supplies any that are missing.
    Valus(u8),
    /// An `s_waitcnt_depctr`, unless this many VALU instructions, or one vector memory or LDS access, come between.
    WaitOrValus(Dependency, u8),
    /// An `s_waitcnt_depctr`, unless a scalar or buffer memory access comes between. The hazard opens only on a
    /// *marked* pair of SGPRs: one that a VALU instruction has read at any earlier time.
    WaitIfMarked(Dependency),
}

/// One row of a target's table.
#[derive(Debug)]
pub struct Hazard {
    /// The reason for the padding, which the assembly prints beside it.
    pub name: &'static str,
    pub first: First,
    pub second: Second,
    pub remedy: Remedy,
}

const fn row(name: &'static str, first: First, second: Second, remedy: Remedy) -> Hazard {
    Hazard { name, first, second, remedy }
}

const SGPR_TO_VMEM: Hazard =
    row("VALU write, then a memory access", ValuWritesScalar, VmemReads, WaitStates(5));
const LANE_SELECT: Hazard =
    row("VALU write, then use as a lane number", ValuWritesScalar, SelectsLane, WaitStates(4));
const DIV_FMAS: Hazard = row("VALU write, then v_div_fmas", ValuWritesVcc, DivFmasReads, WaitStates(4));
const DPP: Hazard = row("VALU write, then DPP", ValuWritesVector, DppUses, WaitStates(2));
const WIDE_STORE: Hazard = row("a wide store is still reading", WideStoreReads, ValuWrites, WaitStates(1));

const M0: Hazard = row("M0 was just written", SaluWritesM0, DmaReads, WaitStates(1));
const TO_MMA: Hazard = row("VALU write, then MFMA", ValuWritesVector, MmaTakes, WaitStates(2));
const UNFINISHED: &str = "the MMA is unfinished";
const STILL_READING: &str = "an MMA is still reading";

/// A hazard on the result of an MFMA of anything but `f64`, which lasts for its passes and `more`. Where an `f32`
/// MFMA needs less, rocRoller's stricter figures are taken.
const fn mfma(second: Second, more: i8) -> Hazard {
    row(UNFINISHED, MmaWrites(Precision::DOUBLE.complement()), second, Passes(more))
}

/// A hazard on the result of an `f64` MFMA.
const fn double(second: Second, remedy: Remedy) -> Hazard {
    row(UNFINISHED, MmaWrites(Precision::DOUBLE), second, remedy)
}

const MOVING: &str = "an accumulation register is being moved";

/// On gfx908 an MFMA's accumulator and result are AGPRs, which only other MFMAs, `v_accvgpr_read` and
/// `v_accvgpr_write` can touch.
///
/// An accumulator that is not forwarded waits as long as on gfx90a, since LLVM's pull request 218363 does not say
/// whether its 2 wait states hold here.
pub(super) const GFX908: &[Hazard] = &[
    SGPR_TO_VMEM,
    LANE_SELECT,
    DIV_FMAS,
    DPP,
    M0,
    WIDE_STORE,
    TO_MMA,
    mfma(MmaReadsPartOfC, 1),
    row(UNFINISHED, MmaWrites(Precision::all()), MmaReadsAB, WaitStates(4)),
    mfma(PlainValuReads, 2),
    mfma(PlainValuWrites, -1),
    row(STILL_READING, MmaReadsC(Precision::all()), PlainValuWrites, Passes(-3)),
    row(
        "VALU write, then a move to an accumulation register",
        ValuWritesVector,
        AccumulatorTakes,
        WaitStates(2),
    ),
    row(MOVING, AccumulatorWritten, MmaReadsAB, WaitStates(3)),
    row(MOVING, AccumulatorWritten, PlainValuReads, WaitStates(3)),
    row(MOVING, AccumulatorWritten, PlainValuWrites, WaitStates(3)),
    row(MOVING, AccumulatorRead, AccessReads, WaitStates(2)),
    row(
        "a move of an accumulation register defeats the interlock",
        AccumulatorMoved,
        Accesses,
        WaitStates(1),
    ),
];

/// The table of a CDNA target after gfx908: the rows that they all have, and then its own.
///
/// The two numbers are the wait states, beyond an MFMA's passes, before its result can be read as an accumulator that
/// is not forwarded, and before it can be used in any other way.
macro_rules! cdna {
    ($to_accumulator:literal, $to_other_use:literal; $($own:expr),* $(,)?) => {
        &[
            SGPR_TO_VMEM,
            LANE_SELECT,
            DIV_FMAS,
            DPP,
            M0,
            TO_MMA,
            row("the dot product is unfinished", DotWrites, LeavesChain, WaitStates(3)),
            mfma(MmaReadsPartOfC, $to_accumulator),
            mfma(MmaReadsAB, $to_other_use),
            mfma(PlainValuReads, $to_other_use),
            mfma(AccessReads, $to_other_use),
            mfma(OtherWrites, $to_other_use),
            row(STILL_READING, MmaReadsC(Precision::DOUBLE.complement()), OtherWrites, Passes(-1)),
            double(MmaReadsPartOfC, Passes(1)),
            double(MmaReadsAB, Passes(3)),
            double(PlainValuReads, Passes(3)),
            double(AccessReads, WaitStates(18)),
            double(OtherWrites, Passes(3)),
            row("an f64 MFMA has the unit", MmaRuns(Precision::DOUBLE), DoubleFma, WaitStates(2)),
            $($own),*
        ]
    };
}

/// After an `f64` MFMA, a memory access is not interlocked with an earlier VALU write. It needs two wait states from
/// that write, and the MFMA itself is one. Source: LLVM's `GCNHazardRecognizer`.
const PAST_DOUBLE: Hazard =
    row("an f64 MFMA defeats the interlock", ValuWritesVector, AccessReadsPastDouble, WaitStates(2));

/// Overwriting an accumulator that an MFMA is reading. The CDNA 2 guide's table 26 has 11 and 19 wait states, where
/// LLVM has 7 and 15.
const SLOW_ACCUMULATOR: Hazard =
    row(STILL_READING, MmaReadsC(Precision::DOUBLE.complement()), PlainValuWrites, Passes(3));

pub(super) const GFX90A: &[Hazard] = cdna![1, 3; WIDE_STORE, PAST_DOUBLE, SLOW_ACCUMULATOR];

const SLOW_STORE: Hazard = Hazard { remedy: WaitStates(2), ..WIDE_STORE };
const SGPR_TO_VALU: Hazard = row("VALU write, then VALU read", ValuWritesScalar, ValuReads, WaitStates(2));
const ONE_LANE: Hazard =
    row("VALU write, then a read of one lane", ValuWritesVector, LaneReads, WaitStates(1));
const TRANS: Hazard = row("transcendental result", TransWrites, NonTransReads, WaitStates(1));
const PART: Hazard = row("a part was just written", ValuWritesPart, ValuUses, WaitStates(1));
const SWAP: Hazard = row("VALU write, then a swap of lanes", ValuWritesVector, SwapsLanes, WaitStates(2));
/// gfx950's `f64` result takes 19 wait states to reach its registers, so LLVM's 18 before a store may be one too few.
const SLOW_DOUBLE: Hazard = double(AccessReads, Passes(3));

pub(super) const GFX942: &[Hazard] = cdna![1, 3; SLOW_STORE, SGPR_TO_VALU, ONE_LANE, TRANS, PART];
pub(super) const GFX950: &[Hazard] =
    cdna![2, 4; SLOW_STORE, SGPR_TO_VALU, ONE_LANE, TRANS, PART, SWAP, SLOW_DOUBLE];

const WMMA_TO_AB: Hazard = row(UNFINISHED, MmaWrites(Precision::all()), MmaReadsAB, Valus(1));

pub(super) const GFX1100: &[Hazard] =
    &[row("transcendental result", TransWrites, ValuReads, WaitOrValus(VectorResults, 6)), WMMA_TO_AB];

pub(super) const GFX1150: &[Hazard] = &[WMMA_TO_AB];

pub(super) const GFX1201: &[Hazard] = &[
    row("SALU write after a VALU read", SaluWritesScalar, AluReads, WaitIfMarked(SaluResults)),
    row("VALU write after a VALU read", ValuWritesSgpr, ValuReads, WaitIfMarked(ValuSgprResults)),
    row("VALU write after a VALU read", ValuWritesVcc, ValuReads, WaitIfMarked(ValuVccResults)),
    WMMA_TO_AB,
];

/// The kinds of WMMA on gfx1250 that the next four VALU instructions may overlap.
const SHORT: Precision = Precision::HALF.union(Precision::BYTE).union(Precision::SELECTED_NARROW);
/// The kinds that the next eight may overlap.
const LONG: Precision = Precision::INTEGER.union(Precision::SELECTED_BYTE);

/// LLVM's pull request 186269 and issue 222932 are the source for two things: after a WMMA, a transcendental counts
/// like any VALU instruction; and a WMMA's accumulator is at risk just as A and B are. The last two rows are from
/// LLVM after version 22.
pub(super) const GFX1250: &[Hazard] = &[
    row("transcendental result", TransWrites, NonTransReads, Valus(1)),
    row("a transcendental is still reading", TransReads, NonTransWrites, Valus(1)),
    WMMA_TO_AB,
    row(UNFINISHED, MmaWrites(SHORT), MmaReadsAB, Valus(5)),
    row(UNFINISHED, MmaWrites(SHORT), PlainValuReads, Valus(4)),
    row(UNFINISHED, MmaWrites(SHORT), PlainValuWrites, Valus(4)),
    row(STILL_READING, MmaReads(SHORT), PlainValuWrites, Valus(4)),
    row(UNFINISHED, MmaWrites(LONG), MmaReadsAB, Valus(9)),
    row(UNFINISHED, MmaWrites(LONG), PlainValuReads, Valus(8)),
    row(UNFINISHED, MmaWrites(LONG), PlainValuWrites, Valus(8)),
    row(STILL_READING, MmaReads(LONG), PlainValuWrites, Valus(8)),
    row("transcendental result", TransWrites, DmaReads, Valus(1)),
    row("MODE was just written", SetsMode, SwitchesBanks, WaitStates(1)),
];
