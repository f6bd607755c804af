//! The hazard recogniser: applies the rows of `target/hazards.rs`, and says what padding an instruction
//! needs.
//!
//! The scheduler uses it to price a candidate, and `late/hazards.rs` uses it to insert the padding. That file
//! has an example, and docs/contributing.md has the steps for adding a hazard. [`Hazards::peek`] gives the padding that an instruction
//! needs, [`Hazards::advance`] issues it, and [`Hazards::join`] merges two paths.
//!
//! A row's vocabulary gets its meaning here:
//!
//! | Word | Defined by |
//! |---|---|
//! | [`First`] | `opens` says which units can open the hazard, and `at_risk` on which registers |
//! | [`Second`] | `may_trip` says which instructions can trip over it, and `trips` by which use of them |
//! | [`Remedy`] | `advance` sets the distance and counts it down, and `peek` turns the rest into padding |
//!
//! The state is the list of open hazards, each with the distance that it still needs. A join keeps the longer
//! distance. `s_setprio` does not count as distance, so that the code is the same with and without priorities.
//!
//! One hazard is not a row. After a page fault, some targets replay a whole run of consecutive memory
//! instructions (a *soft clause*, in LLVM). The recogniser ends a run with a nop wherever a replay could give
//! different results.

use super::{Function, Inst, Op, Operand, Regs};
use crate::isa::Opcode::{self, *};
use crate::isa::{Action, Encoding, Form, Register, Select, Unit};
use crate::target::Target;
use crate::target::hazards::{Dependency, First, Hazard, Remedy, Second};
use crate::target::latencies::{PASS, Precision};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// A hazard whose first instruction has been issued, and whose distance has not yet passed.
#[derive(Clone, Copy)]
struct OpenHazard {
    /// Its row in the target's table.
    row: u8,
    regs: Regs,
    /// The kind of MMA or dot product that opened it, if one did.
    mma: Option<MmaKind>,
    /// The distance that is still needed, in the units of the row's remedy.
    remaining: u8,
}

/// The opcode of an MMA or dot product, and the formats of its A and B operands.
type MmaKind = (Op, [u8; 2]);

fn mma_kind(inst: &Inst) -> Option<MmaKind> {
    let formats = inst.modifiers.matrix;
    (inst.unit() == Unit::Matrix || is_dot(inst)).then_some((inst.op, [formats.a_format, formats.b_format]))
}

/// A run of consecutive scalar, or consecutive vector, memory instructions, which may be replayed as a whole.
#[derive(Clone, Default)]
struct SoftClause {
    reads: Vec<Regs>,
    writes: Vec<Regs>,
    /// Whether the last instruction was part of it.
    open: bool,
}

/// The recogniser's state at one point of the program.
#[derive(Clone)]
pub struct Hazards {
    target: Target,
    /// For each of the [`OPENERS`], a bit for each row that it can open. Rows that nothing in the function
    /// can trip are left out, to save time. A table may therefore have at most 32 rows.
    opened: [u32; OPENERS.len()],
    /// Whether any row has [`Remedy::WaitIfMarked`], so that `marked` must be kept up to date.
    marks: bool,
    open: Vec<OpenHazard>,
    /// One bit for each pair of scalar registers that a VALU instruction has read.
    marked: u64,
    /// Whether the last instruction was an `f64` MFMA.
    follows_double: bool,
    /// The current run of scalar memory instructions, then that of vector ones.
    runs: [SoftClause; 2],
}

/// What must be inserted before an instruction, and why.
#[derive(Clone, Default)]
pub struct Padding {
    /// Wait states, which an instruction of any kind supplies.
    pub wait_states: u8,
    /// VALU instructions, which count towards the wait states too.
    pub valus: u8,
    /// The fields of `s_waitcnt_depctr` to wait on.
    pub dependencies: SmallVec<[Dependency; 4]>,
    /// The name of each hazard, and the registers that it concerns.
    pub reasons: SmallVec<[(&'static str, Option<Regs>); 1]>,
}

impl Padding {
    /// The issue slots that the padding takes.
    pub fn nops(&self) -> u32 {
        u32::from(self.wait_states.max(self.valus)) + u32::from(!self.dependencies.is_empty())
    }
}

/// The bits of [`Hazards::marked`] for these registers. Virtual registers, EXEC, M0 and SCC have none.
fn pairs(regs: Regs) -> u64 {
    regs.numbers()
        .filter(|&number| number < Register::NULL.index.into())
        .fold(0, |bits, number| bits | 1 << (number / 2))
}

/// Stands in for the registers of a hazard that applies whatever the registers are.
const ANY: Regs = Regs::physical(Register::NULL);

/// The units whose instructions open hazards.
const OPENERS: [Unit; 6] = [Unit::Valu, Unit::Salu, Unit::Matrix, Unit::Trans, Unit::Buffer, Unit::Global];

/// A bit for each row that satisfies `holds`.
fn rows_where(rows: &[Hazard], holds: impl Fn(&Hazard) -> bool) -> u32 {
    assert!(rows.len() <= u32::BITS as usize, "a set of hazard rows has one bit for each");
    rows.iter().enumerate().filter(|(_, hazard)| holds(hazard)).fold(0, |bits, (row, _)| bits | 1 << row)
}

/// Whether an instruction of this unit can open such a hazard.
fn opens(first: First, unit: Unit) -> bool {
    use First::*;
    match first {
        ValuWritesScalar | ValuWritesSgpr | ValuWritesVcc | ValuWritesVector | ValuWritesPart | DotWrites
        | AccumulatorWritten | AccumulatorMoved | AccumulatorRead => is_plain_valu(unit),
        SaluWritesScalar | SaluWritesM0 | SetsMode => unit == Unit::Salu,
        TransWrites | TransReads => unit == Unit::Trans,
        WideStoreReads => unit.is_vmem(),
        MmaWrites(_) | MmaReads(_) | MmaReadsC(_) | MmaRuns(_) => unit == Unit::Matrix,
    }
}

/// Calls `found` with the registers on which `inst` opens this kind of hazard. The caller has checked
/// [`opens`].
fn at_risk(first: First, inst: &Inst, precision: Precision, mut found: impl FnMut(Regs)) {
    let (vcc, m0) = (Regs::physical(Register::VCC), Regs::physical(Register::M0));
    let written = inst.dsts.iter().copied();
    match first {
        First::ValuWritesScalar => written.filter(|regs| regs.is_scalar()).for_each(found),
        First::ValuWritesSgpr => {
            written.filter(|regs| regs.is_scalar() && !regs.overlaps(vcc)).for_each(found)
        }
        First::ValuWritesVcc => written.filter(|regs| regs.overlaps(vcc)).for_each(found),
        First::ValuWritesVector => written.filter(|regs| !regs.is_scalar()).for_each(found),
        First::ValuWritesPart if writes_part(inst) => written.for_each(found),
        First::DotWrites if is_dot(inst) => written.for_each(found),
        First::AccumulatorWritten if inst.opcode() == Some(VAccvgprWriteB32) => written.for_each(found),
        First::AccumulatorRead if inst.opcode() == Some(VAccvgprReadB32) => written.for_each(found),
        First::AccumulatorMoved if matches!(inst.opcode(), Some(VAccvgprReadB32 | VAccvgprWriteB32)) => {
            found(ANY)
        }
        First::SaluWritesScalar | First::TransWrites => written.for_each(found),
        First::SaluWritesM0 => written.filter(|&regs| regs == m0).for_each(found),
        First::SetsMode if inst.opcode() == Some(SSetregImm32B32) => found(ANY),
        First::TransReads => inst.inputs().filter(|regs| !regs.is_scalar()).for_each(found),
        First::WideStoreReads => {
            inst.inputs().filter(|regs| !regs.is_scalar() && regs.count > 2).for_each(found)
        }
        First::MmaWrites(kinds) if kinds.contains(precision) => written.for_each(found),
        First::MmaReads(kinds) if kinds.contains(precision) => inst.inputs().for_each(found),
        First::MmaReadsC(kinds) if kinds.contains(precision) => {
            // An accumulator that is also the result is covered by the rows for the result, which last
            // longer.
            inst.srcs[2].regs().filter(|&accumulator| accumulator != inst.dsts[0]).into_iter().for_each(found)
        }
        First::MmaRuns(kinds) if kinds.contains(precision) => found(ANY),
        // These are listed so that rustc asks for an arm for each new kind.
        First::ValuWritesPart
        | First::DotWrites
        | First::AccumulatorWritten
        | First::AccumulatorRead
        | First::AccumulatorMoved
        | First::SetsMode
        | First::MmaWrites(_)
        | First::MmaReads(_)
        | First::MmaReadsC(_)
        | First::MmaRuns(_) => {}
    }
}

/// Whether the instruction writes only a half or a byte of its destination.
fn writes_part(inst: &Inst) -> bool {
    let writes_byte =
        || inst.opcode().is_some_and(|opcode| opcode.info().encoding == Encoding::ValuByteResult);
    let result_bits = inst.opcode().map_or(0, |opcode| opcode.info().result_op_sel());
    inst.modifiers.op_sel & result_bits != 0
        || matches!(inst.form, Some(Form::Sdwa(sdwa)) if sdwa.dst != Select::Dword)
        || matches!(inst.opcode(), Some(VFmaMixloF16 | VFmaMixhiF16))
        // The CDNA3 guide counts these even when they write the lowest part. LLVM does not.
        || matches!(inst.opcode(), Some(VCvtPkFp8F32 | VCvtPkBf8F32 | VCvtScalef32PkFp4F32))
        || matches!(inst.opcode(), Some(VCvtSrF16F32 | VCvtSrBf16F32))
        || writes_byte()
}

/// Whether this is one of CDNA's dot products.
fn is_dot(inst: &Inst) -> bool {
    let Some(opcode) = inst.opcode() else { return false };
    matches!(opcode, VDot2F32F16 | VDot2F32Bf16 | VDot2I32I16 | VDot2U32U16 | VDot4I32I8 | VDot4U32U8)
        || matches!(opcode, VDot8I32I4 | VDot8U32U4 | VDot2accF32F16 | VDot2accF32Bf16)
        || matches!(opcode, VDot2cI32I16 | VDot4cI32I8 | VDot8cI32I4)
}

/// Whether this is a vector ALU other than the matrix unit.
fn is_plain_valu(unit: Unit) -> bool {
    matches!(unit, Unit::Valu | Unit::Trans)
}

/// Whether `inst` is the kind of instruction that can trip over such a hazard, whatever its registers.
fn may_trip(second: Second, inst: &Inst) -> bool {
    use Second::*;
    let (unit, opcode) = (inst.unit(), inst.opcode());
    match second {
        VmemReads => unit.is_vmem(),
        ValuReads | ValuWrites | ValuUses => unit.is_valu(),
        AluReads => unit.is_valu() || unit == Unit::Salu,
        NonTransReads | NonTransWrites => unit.is_valu() && unit != Unit::Trans,
        SelectsLane => matches!(opcode, Some(VReadlaneB32 | VWritelaneB32)),
        LaneReads => matches!(opcode, Some(VReadlaneB32 | VReadfirstlaneB32)),
        DivFmasReads => matches!(opcode, Some(VDivFmasF32 | VDivFmasF64)),
        DppUses => matches!(inst.form, Some(Form::Dpp(_))),
        SwapsLanes => matches!(opcode, Some(VPermlane16SwapB32 | VPermlane32SwapB32)),
        DmaReads => inst.is_dma(),
        MmaReadsAB | MmaReadsPartOfC | MmaTakes => unit == Unit::Matrix,
        PlainValuReads | PlainValuWrites => is_plain_valu(unit),
        AccessReads | AccessReadsPastDouble | Accesses => unit.is_vmem() || unit == Unit::Ds,
        OtherWrites => unit != Unit::Matrix,
        DoubleFma => matches!(opcode, Some(VFmaF64 | VFmacF64)),
        SwitchesBanks => opcode == Some(SSetVgprMsb),
        AccumulatorTakes => opcode == Some(VAccvgprWriteB32),
        LeavesChain => true,
    }
}

/// Whether `inst` trips over this open hazard, and so must wait for it.
fn trips(second: Second, inst: &Inst, &OpenHazard { regs, mma, .. }: &OpenHazard, state: &Hazards) -> bool {
    use Second::*;
    let target = state.target;
    let is_source =
        |index: usize| inst.srcs.get(index).and_then(|src| src.regs()).is_some_and(|src| src.overlaps(regs));
    may_trip(second, inst)
        && match second {
            VmemReads | ValuReads | AluReads | NonTransReads | LaneReads | DivFmasReads | SwapsLanes
            | DmaReads | PlainValuReads | MmaTakes | AccessReads | AccumulatorTakes => {
                inst.reads(regs, target)
            }
            NonTransWrites | ValuWrites | PlainValuWrites | OtherWrites => inst.writes(regs, target),
            LeavesChain if mma_kind(inst) == mma => is_source(0) || is_source(1),
            DppUses | ValuUses | LeavesChain => inst.reads(regs, target) || inst.writes(regs, target),
            AccessReadsPastDouble => state.follows_double && inst.reads(regs, target),
            SelectsLane => is_source(1),
            MmaReadsAB => [0, 1, 3, 4].into_iter().any(is_source),
            MmaReadsPartOfC => {
                // A 4 x 4 MMA ends too soon for its result to be forwarded to the next one.
                let is_short =
                    |opcode: Opcode| matches!(opcode.info().action, Action::Matrix(shape) if shape.m == 4);
                is_source(2)
                    && ((inst.srcs[2], mma_kind(inst)) != (Operand::Regs(regs), mma)
                        || inst.opcode().is_some_and(is_short))
            }
            Accesses | DoubleFma | SwitchesBanks => true,
        }
}

/// Whether this is a pseudo-instruction or priority marker, which does not count as distance.
fn takes_no_slot(inst: &Inst) -> bool {
    matches!(inst.op, Op::Priority(_) | Op::Undefined | Op::Drain(_) | Op::Await(_) | Op::Boundary(_))
}

impl Hazards {
    /// The state at the start of the function.
    pub fn new(function: &Function) -> Self {
        Self::among(function.target, function.insts())
    }

    /// The state at the start of code that has only the kinds of instruction in `insts`.
    pub fn among<'a>(target: Target, insts: impl Iterator<Item = &'a Inst>) -> Self {
        let rows = target.caps().hazards;
        let (mut seen, mut tripped) = (FxHashSet::default(), 0);
        let (mut has_dots, mut has_doubles) = (false, false);
        // Most instructions have no special form, and are told apart without hashing.
        let mut seen_plain: Vec<bool> = Vec::new();
        let is_new = |inst: &&Inst| match (inst.op, inst.form) {
            (Op::Isa(opcode), None) => {
                seen_plain.resize(seen_plain.len().max(opcode as usize + 1), false);
                !std::mem::replace(&mut seen_plain[opcode as usize], true)
            }
            _ => seen.insert((inst.opcode(), inst.unit(), inst.form)),
        };
        for inst in insts.filter(is_new) {
            has_dots |= is_dot(inst);
            has_doubles |= inst.mma(target).is_some_and(|(precision, _)| precision == Precision::DOUBLE);
            tripped |= rows_where(rows, |hazard| may_trip(hazard.second, inst));
        }
        if !has_dots {
            tripped &= !rows_where(rows, |hazard| hazard.first == First::DotWrites);
        }
        if !has_doubles {
            tripped &= !rows_where(rows, |hazard| matches!(hazard.second, Second::AccessReadsPastDouble));
        }
        let opened = OPENERS.map(|unit| tripped & rows_where(rows, |hazard| opens(hazard.first, unit)));
        let marks = rows.iter().any(|hazard| matches!(hazard.remedy, Remedy::WaitIfMarked(_)));
        Hazards {
            target,
            opened,
            marks,
            open: Vec::new(),
            marked: 0,
            follows_double: false,
            runs: Default::default(),
        }
    }

    fn row(&self, open: &OpenHazard) -> &'static Hazard {
        &self.target.caps().hazards[usize::from(open.row)]
    }

    /// Which replayable run the instruction would be part of: 0 for scalar memory, 1 for vector memory.
    pub fn run_of(target: Target, inst: &Inst) -> Option<usize> {
        match inst.unit() {
            Unit::Smem if target.caps().replays_scalar_runs => Some(0),
            unit if unit.is_vmem() && target.caps().replays_vector_runs => Some(1),
            _ => None,
        }
    }

    /// Whether replaying the run with this instruction added could give different results.
    fn breaks_replay(run: &SoftClause, inst: &Inst) -> bool {
        let stores = inst.opcode().is_some_and(|opcode| {
            opcode.info().writes_memory() || opcode.info().action == Action::CacheControl
        });
        let mut writes = run.writes.iter().chain(&inst.dsts);
        run.open
            && ((stores && !run.writes.is_empty())
                || writes.any(|written| {
                    run.reads.iter().copied().chain(inst.inputs()).any(|read| read.overlaps(*written))
                }))
    }

    /// The padding that the instruction would need if it were issued next.
    pub fn peek(&self, inst: &Inst) -> Padding {
        let mut padding = Padding::default();
        if Self::run_of(self.target, inst).is_some_and(|run| Self::breaks_replay(&self.runs[run], inst)) {
            padding.wait_states = 1;
            padding.reasons.push(("ends a run of accesses that may be replayed", None));
        }

        for open in self.open.iter().filter(|open| trips(self.row(open).second, inst, open, self)) {
            match self.row(open).remedy {
                Remedy::WaitStates(_) | Remedy::Passes(_) => {
                    padding.wait_states = padding.wait_states.max(open.remaining)
                }
                Remedy::Valus(_) => padding.valus = padding.valus.max(open.remaining),
                Remedy::WaitOrValus(dependency, _) | Remedy::WaitIfMarked(dependency) => {
                    padding.dependencies.push(dependency)
                }
            }
            let reason = (self.row(open).name, Some(open.regs).filter(|&regs| regs != ANY));
            if !padding.reasons.contains(&reason) {
                padding.reasons.push(reason);
            }
        }
        padding
    }

    /// Issues the padding and the instruction: counts the open hazards down, and opens the instruction's own.
    pub fn advance(&mut self, inst: &Inst, padding: &Padding) {
        if takes_no_slot(inst) {
            return;
        }
        let (unit, rows) = (inst.unit(), self.target.caps().hazards);
        let valus = padding.valus + u8::from(unit.is_valu());
        self.open.retain_mut(|open| {
            let passed = match rows[usize::from(open.row)].remedy {
                Remedy::WaitOrValus(wait, _) | Remedy::WaitIfMarked(wait)
                    if padding.dependencies.contains(&wait) =>
                {
                    u8::MAX
                }
                Remedy::WaitOrValus(..) if unit.is_vector() && !unit.is_valu() && !inst.srcs.is_empty() => {
                    u8::MAX
                }
                Remedy::WaitIfMarked(_) => u8::from(matches!(unit, Unit::Smem | Unit::Buffer)),
                Remedy::WaitOrValus(..) | Remedy::Valus(_) => valus,
                Remedy::WaitStates(_) | Remedy::Passes(_) => padding.wait_states.max(padding.valus) + 1,
            };
            open.remaining = open.remaining.saturating_sub(passed);
            open.remaining > 0
        });
        if self.marks && unit.is_valu() {
            inst.each_read(self.target, |regs| self.marked |= pairs(regs));
        }
        let (precision, clocks) = inst.mma(self.target).unwrap_or((Precision::empty(), 0));
        self.follows_double = precision == Precision::DOUBLE;
        let mut opened =
            OPENERS.iter().position(|&opener| opener == unit).map_or(0, |index| self.opened[index]);
        let mma = mma_kind(inst);
        while opened != 0 {
            let row = opened.trailing_zeros() as usize;
            let hazard = &rows[row];
            opened &= opened - 1;
            at_risk(hazard.first, inst, precision, |regs| {
                let remaining = match hazard.remedy {
                    Remedy::WaitStates(distance)
                    | Remedy::Valus(distance)
                    | Remedy::WaitOrValus(_, distance) => distance,
                    Remedy::WaitIfMarked(_) if self.marked & pairs(regs) != 0 => 1,
                    Remedy::WaitIfMarked(_) => return,
                    Remedy::Passes(more) => ((clocks / PASS) as u8).saturating_add_signed(more),
                };
                let new = OpenHazard { row: row as u8, regs, mma, remaining };
                // A hazard that every instruction counts down soon closes, so a duplicate of it does no harm.
                match hazard.remedy {
                    Remedy::WaitStates(_) | Remedy::Passes(_) => self.open.push(new),
                    _ => _ = self.record(new),
                }
            });
        }
        let own = Self::run_of(self.target, inst);
        for (index, run) in self.runs.iter_mut().enumerate() {
            if own != Some(index) || padding.nops() > 0 {
                run.reads.clear();
                run.writes.clear();
            }
            run.open = own == Some(index);
            if run.open {
                run.reads.extend(inst.inputs());
                run.writes.extend(&inst.dsts);
            }
        }
    }

    /// Issues a branch, which is one wait state whether it is taken or not. Source: `llc` 22's hazard recogniser.
    pub fn pass_branch(&mut self) {
        let rows = self.target.caps().hazards;
        self.open.retain_mut(|open| {
            let remedy = rows[usize::from(open.row)].remedy;
            let counts = matches!(remedy, Remedy::WaitStates(_) | Remedy::Passes(_));
            open.remaining = open.remaining.saturating_sub(counts.into());
            open.remaining > 0
        });
    }

    /// Opens a hazard, unless it is already open for at least as long. Returns whether anything changed.
    fn record(&mut self, new: OpenHazard) -> bool {
        match self.open.iter_mut().find(|old| (old.row, old.regs, old.mma) == (new.row, new.regs, new.mma)) {
            Some(old) if old.remaining >= new.remaining => return false,
            Some(old) => *old = new,
            None => self.open.push(new),
        }
        true
    }

    /// Merges in the state of another path, so that the result is safe for both. Returns whether it changed.
    pub fn join(&mut self, other: &Self) -> bool {
        let mut changed = other.marked & !self.marked != 0;
        self.marked |= other.marked;
        changed |= other.follows_double && !std::mem::replace(&mut self.follows_double, true);
        for &open in &other.open {
            changed |= self.record(open);
        }
        for (run, other) in self.runs.iter_mut().zip(&other.runs) {
            changed |= other.open && !std::mem::replace(&mut run.open, true);
            for (list, more) in [(&mut run.reads, &other.reads), (&mut run.writes, &other.writes)] {
                for regs in more {
                    if !list.contains(regs) {
                        list.push(*regs);
                        changed = true;
                    }
                }
            }
        }
        changed
    }
}
