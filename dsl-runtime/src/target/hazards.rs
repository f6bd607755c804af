//! The hazards that software must keep apart, for the instructions that we select: one row each.
//!
//! A row says which registers a first instruction puts at risk, which later use trips over them, and for how long.
//! The distances are those of `llc` 22's `post-RA-hazard-rec` and `amdgpu-wait-sgpr-hazards` passes.

/// Which instructions open a hazard, and on which of their registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum First {
    ValuWritesScalar,
    /// Other than VCC.
    ValuWritesSgpr,
    ValuWritesVcc,
    ValuWritesVector,
    /// EXEC, M0 and SCC aside.
    SaluWritesScalar,
    TransWrites,
    TransReads,
    /// The data of a vector store or atomic of more than 64 bits.
    WideStoreReads,
}

/// Which later use of those registers is too early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Second {
    VmemReads,
    ValuReads,
    AluReads,
    NonTransReads,
    NonTransWrites,
    ValuWrites,
    /// As the lane number of `v_readlane` or `v_writelane`.
    SelectsLane,
    LaneReads,
    DivFmasReads,
    /// Reads it, or writes some of its lanes.
    DppUses,
}

/// A field of `s_waitcnt_depctr`.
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
    /// So many instructions of any kind between the two; `s_nop` supplies them.
    WaitStates(u8),
    /// So many VALU instructions; `v_nop` supplies them.
    Valus(u8),
    /// A wait, unless so many VALU instructions, or one vector memory or LDS access, come between.
    WaitOrValus(Dependency, u8),
    /// A wait, unless a scalar or buffer memory access comes between. Only for register pairs that a VALU
    /// instruction has read at some time.
    WaitIfMarked(Dependency),
}

#[derive(Debug)]
pub struct Hazard {
    /// The reason, as the assembly gives it.
    pub name: &'static str,
    pub first: First,
    pub second: Second,
    pub remedy: Remedy,
}

const fn row(name: &'static str, first: First, second: Second, remedy: Remedy) -> Hazard {
    Hazard { name, first, second, remedy }
}

use {Dependency::*, First::*, Remedy::*, Second::*};

const SGPR_TO_VMEM: Hazard =
    row("VALU write, then a memory access", ValuWritesScalar, VmemReads, WaitStates(5));
const LANE_SELECT: Hazard =
    row("VALU write, then use as a lane number", ValuWritesScalar, SelectsLane, WaitStates(4));
const DIV_FMAS: Hazard = row("VALU write, then v_div_fmas", ValuWritesVcc, DivFmasReads, WaitStates(4));
const DPP: Hazard = row("VALU write, then DPP", ValuWritesVector, DppUses, WaitStates(2));
const WIDE_STORE: Hazard = row("a wide store is still reading", WideStoreReads, ValuWrites, WaitStates(1));

pub(super) const GFX90A: &[Hazard] = &[SGPR_TO_VMEM, LANE_SELECT, DIV_FMAS, DPP, WIDE_STORE];

pub(super) const GFX942: &[Hazard] = &[
    SGPR_TO_VMEM,
    LANE_SELECT,
    DIV_FMAS,
    DPP,
    Hazard { remedy: WaitStates(2), ..WIDE_STORE },
    row("VALU write, then VALU read", ValuWritesScalar, ValuReads, WaitStates(2)),
    row("VALU write, then a read of one lane", ValuWritesVector, LaneReads, WaitStates(1)),
    row("transcendental result", TransWrites, NonTransReads, WaitStates(1)),
];

pub(super) const GFX1100: &[Hazard] =
    &[row("transcendental result", TransWrites, ValuReads, WaitOrValus(VectorResults, 6))];

pub(super) const GFX1201: &[Hazard] = &[
    row("SALU write after a VALU read", SaluWritesScalar, AluReads, WaitIfMarked(SaluResults)),
    row("VALU write after a VALU read", ValuWritesSgpr, ValuReads, WaitIfMarked(ValuSgprResults)),
    row("VALU write after a VALU read", ValuWritesVcc, ValuReads, WaitIfMarked(ValuVccResults)),
];

pub(super) const GFX1250: &[Hazard] = &[
    row("transcendental result", TransWrites, NonTransReads, Valus(1)),
    row("a transcendental is still reading", TransReads, NonTransWrites, Valus(1)),
];
