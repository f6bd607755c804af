//! One instruction of the machine IR: an opcode of the target or a pseudo-instruction, with its operands.
//!
//! It also says what the instruction reads and writes, and which memory it touches. Passes take their
//! dependences from here, before and after allocation.

use super::Regs;
use crate::inline_vec::InlineVec;
use crate::ir::{Declarations, Effect, Lds, Origin, Text, Value};
use crate::isa::{self, Action, Flags, Form, Modifiers, Opcode, Register, Unit};
use crate::object::WorkItemAccess;
use crate::target::Target;
use crate::target::counters::Drain;
use crate::target::latencies::Precision;

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Operand {
    Regs(Regs),
    /// Bits of the operand's type, zero-extended.
    Constant(u64),
    /// An optional operand that is left out, which assembly spells `off` or `null`.
    #[default]
    Off,
}

impl Operand {
    pub fn regs(self) -> Option<Regs> {
        match self {
            Operand::Regs(regs) => Some(regs),
            _ => None,
        }
    }

    pub fn is_vector(self) -> bool {
        self.regs().is_some_and(|regs| !regs.is_scalar())
    }

    /// The 32-bit word at `index`, counted from the low end.
    pub fn word(self, index: usize) -> Operand {
        match self {
            Operand::Regs(regs) => regs.word(index).into(),
            Operand::Constant(bits) => Operand::Constant(bits >> (32 * index) & 0xffff_ffff),
            Operand::Off => self,
        }
    }
}

impl From<Regs> for Operand {
    fn from(regs: Regs) -> Self {
        Operand::Regs(regs)
    }
}

impl From<u32> for Operand {
    fn from(bits: u32) -> Self {
        Operand::Constant(bits.into())
    }
}

/// Why a wave traps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trap {
    Assertion(Text),
    /// A launcher passed a slice that no buffer descriptor covers.
    LongSlice,
}

/// What an instruction does. All but `Isa` are pseudo-instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Isa(Opcode),
    /// Becomes a move for each word, or nothing if both sides get the same registers. Only a copy between
    /// vector registers may have several words.
    Copy,
    /// Parks a scalar in a register of [`Class::Lane`](super::Class::Lane). Becomes `v_writelane_b32`.
    WriteLane,
    /// Fetches it again. Becomes `v_readlane_b32`.
    ReadLane,
    /// Starts the live range of a register whose contents do not matter.
    Undefined,
    /// A priority marker: from here on the wave runs at this level. Becomes `s_setprio`.
    Priority(u8),
    /// Becomes the waits that complete all earlier memory operations of these kinds.
    Drain(Drain),
    /// Becomes the wait for this wave's LDS DMA into the array.
    Await(Lds),
    /// A scheduling barrier, which no instruction crosses. The instructions after it are interleaved by the
    /// pattern at this index of [`Function::patterns`](super::Function::patterns).
    Boundary(u32),
    /// Becomes `s_trap`, with its cause recorded in the source map.
    Trap(Trap),
}

/// The memory that each lane's access covers: `bytes` bytes at the address `base + offset`, where `base` is a
/// value of the graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Footprint {
    pub base: Option<Value>,
    pub offset: u32,
    pub bytes: u32,
}

impl Footprint {
    /// Whether no single lane touches the same byte in both accesses. Different lanes need not be compared,
    /// since lanes that touch each other's bytes need a barrier anyway.
    pub fn is_apart_from(self, other: Footprint) -> bool {
        let distance = other.offset.wrapping_sub(self.offset);
        self.base == other.base && distance >= self.bytes && distance.wrapping_neg() >= other.bytes
    }
}

/// An instruction's part in the order between the lanes of one wave. See `late/work_items.rs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneRole {
    None,
    /// An access that each work-item makes for itself, unlike a tile's, which a wave makes as a whole.
    Access(WorkItemAccess),
    /// It orders the accesses of all the wave's lanes, and is not part of a barrier.
    Fence,
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub dsts: InlineVec<Regs>,
    pub srcs: InlineVec<Operand>,
    pub modifiers: Modifiers,
    /// The encoding, if it must be a particular one such as DPP, SDWA or VOPD. Otherwise the shortest is
    /// taken.
    pub form: Option<Form>,
    /// Its effect on memory, which orders it against other instructions.
    pub effect: Effect,
    /// The bytes that it accesses, where they are known.
    pub footprint: Option<Footprint>,
    /// Whether it is an atomic access that may synchronise waves. The source map records these for the
    /// checker.
    pub signals: bool,
    /// Whether it accesses a word for the sake of one of its 16-bit halves. The source map records these too.
    pub is_for_half: bool,
    /// What the checker must know of it to find races between the lanes of a wave.
    pub lane_role: LaneRole,
    /// Whether it takes lanes out of EXEC that leave by one of its block's logical edges. The allocator's vector moves
    /// for that edge must come before it. It is false once registers are allocated.
    pub dismisses_lanes: bool,
    pub origin: Origin,
    /// Printed beside the instruction.
    pub comment: Option<Cow<'static, str>>,
}

impl From<Opcode> for Op {
    fn from(opcode: Opcode) -> Self {
        Op::Isa(opcode)
    }
}

impl Inst {
    pub fn new(op: impl Into<Op>, dsts: &[Regs], srcs: &[Operand]) -> Inst {
        Inst {
            op: op.into(),
            dsts: InlineVec::from_slice(dsts),
            srcs: InlineVec::from_slice(srcs),
            modifiers: Modifiers::default(),
            form: None,
            effect: Effect::None,
            footprint: None,
            signals: false,
            is_for_half: false,
            lane_role: LaneRole::None,
            dismisses_lanes: false,
            origin: Origin::default(),
            comment: None,
        }
    }

    /// A marker that sets the level of the `#[priority]` block that `origin` is in, or 0 outside any.
    pub fn priority_marker(declarations: &Declarations, origin: Origin) -> Inst {
        let block = origin.priority.map(|priority| &declarations.priorities[priority]);
        let op = Op::Priority(block.map_or(0, |block| block.level.value.known() as u8));
        let comment = block.and_then(|block| block.comment.clone()).map(Into::into);
        Inst { comment, origin, ..Inst::new(op, &[], &[]) }
    }

    pub fn with_comment(self, comment: impl Into<Cow<'static, str>>) -> Inst {
        Inst { comment: Some(comment.into()), ..self }
    }

    pub fn opcode(&self) -> Option<Opcode> {
        match self.op {
            Op::Isa(opcode) => Some(opcode),
            _ => None,
        }
    }

    pub fn unit(&self) -> Unit {
        match self.op {
            Op::Isa(opcode) => opcode.info().unit,
            Op::Copy if !self.dsts[0].is_scalar() => Unit::Valu,
            Op::Copy | Op::WriteLane | Op::ReadLane | Op::Undefined => Unit::Salu,
            Op::Priority(_) | Op::Drain(_) | Op::Await(_) | Op::Boundary(_) | Op::Trap(_) => Unit::Control,
        }
    }

    /// The destination and source of a copy within one register file, which coalescing may remove.
    pub fn copied(&self) -> Option<(Regs, Regs)> {
        let src = self.srcs.first().filter(|_| self.op == Op::Copy)?.regs()?;
        (src.file == self.dsts[0].file).then_some((self.dsts[0], src))
    }

    /// Whether it is expected to produce no code.
    pub fn is_free(&self) -> bool {
        self.copied().is_some() || self.op == Op::Undefined
    }

    /// Whether it reads SCC, and whether it writes it.
    pub fn uses_scc(&self) -> (bool, bool) {
        let Op::Isa(opcode) = self.op else { return (false, false) };
        (opcode.info().implicit_reads().scc, opcode.info().implicit_writes().scc)
    }

    /// The result and the accumulator operand of an MMA, which should get the same registers.
    pub fn accumulated(&self) -> Option<(Regs, Regs)> {
        (self.unit() == Unit::Matrix).then(|| Some((self.dsts[0], self.srcs[2].regs()?)))?
    }

    /// An MMA's precision, and the clocks for which it occupies the matrix pipe.
    pub fn mma(&self, target: Target) -> Option<(Precision, u32)> {
        let Action::Matrix(shape) = self.opcode()?.info().action else { return None };
        let precision =
            Precision::of(shape, [self.modifiers.matrix.a_format, self.modifiers.matrix.b_format]);
        Some((precision, target.caps().mma_clocks.of(shape, precision)))
    }

    /// Whether it cannot issue while an MMA runs: it is one itself, or packed `f32` arithmetic that none can hide.
    pub fn needs_matrix_pipe(&self, target: Target) -> bool {
        match self.opcode() {
            Some(Opcode::VPkAddF32 | Opcode::VPkMulF32 | Opcode::VPkFmaF32) => {
                !target.caps().latencies.issue.hides_packed_f32
            }
            _ => self.unit() == Unit::Matrix,
        }
    }

    /// Whether it is an LDS DMA, which copies from global memory straight to LDS.
    pub fn is_dma(&self) -> bool {
        self.opcode().is_some_and(|opcode| {
            matches!(opcode.info().action, Action::LoadToLds(_)) || opcode == Opcode::TensorLoadToLds
        })
    }

    /// Every register operand: the sources, and then the destinations.
    pub fn registers(&self) -> impl Iterator<Item = Regs> + '_ {
        self.srcs.iter().filter_map(|src| src.regs()).chain(self.dsts.iter().copied())
    }

    /// The same, to be changed.
    pub fn registers_mut(&mut self) -> impl Iterator<Item = &mut Regs> {
        let sources = self
            .srcs
            .iter_mut()
            .filter_map(|src| if let Operand::Regs(regs) = src { Some(regs) } else { None });
        sources.chain(&mut self.dsts)
    }

    /// Whether it must run at the level of the `#[priority]` block that it was written in.
    pub fn heeds_priority(&self) -> bool {
        !self.origin.floats
            && self.unit() != Unit::Salu
            && !matches!(self.op, Op::Priority(_) | Op::Boundary(_) | Op::Trap(_))
    }

    /// Whether it has a side effect, and so must stay even if nothing reads its results.
    pub fn is_essential(&self) -> bool {
        self.unit() == Unit::Control || !matches!(self.effect, Effect::None | Effect::Read(_))
    }

    /// Whether it reads its first destination, or leaves some lanes or bits of it unchanged.
    pub fn keeps_destination(&self) -> bool {
        self.opcode().is_some_and(|opcode| isa::keeps_destination(opcode, self.form, &self.modifiers))
    }

    /// The tied operands: the destinations that are inputs too.
    fn tied(&self) -> &[Regs] {
        let is_tied = self.opcode().is_some_and(|opcode| opcode.info().has(Flags::READS_DST));
        match self.form {
            Some(Form::Dual(second) | Form::Dual3(second)) => {
                &self.dsts[usize::from(!is_tied)..1 + usize::from(second.info().has(Flags::READS_DST))]
            }
            _ if is_tied => &self.dsts,
            _ if self.keeps_destination() => &self.dsts[..1],
            _ => &[],
        }
    }

    /// The operands that are read: sources, and destinations that are inputs too.
    pub fn inputs(&self) -> impl Iterator<Item = Regs> + '_ {
        self.srcs.iter().filter_map(|src| src.regs()).chain(self.tied().iter().copied())
    }

    /// Calls `visit` with every register that is read: the inputs in their order, then the implicit ones.
    pub fn each_read(&self, target: Target, mut visit: impl FnMut(Regs)) {
        for src in &self.srcs {
            if let Operand::Regs(regs) = *src {
                visit(regs);
            }
        }
        let Op::Isa(opcode) = self.op else {
            if self.unit().is_vector() {
                visit(Regs::exec(target));
            }
            return;
        };
        let info = opcode.info();
        for &regs in self.tied() {
            visit(regs);
        }
        let implicit = info.implicit_reads();
        if implicit.exec || self.dismisses_lanes {
            visit(Regs::exec(target));
        }
        if implicit.scc {
            visit(Regs::SCC);
        }
        if implicit.vcc {
            visit(Regs::vcc(target));
        }
        if implicit.m0 {
            visit(Regs::physical(Register::M0));
        }
    }

    /// Calls `visit` with every register that is written, implicit ones included.
    pub fn each_write(&self, target: Target, mut visit: impl FnMut(Regs)) {
        for &regs in &self.dsts {
            visit(regs);
        }
        let Op::Isa(opcode) = self.op else { return };
        let implicit = opcode.info().implicit_writes();
        if implicit.scc {
            visit(Regs::SCC);
        }
        if implicit.m0 {
            visit(Regs::physical(Register::M0));
        }
        if implicit.exec {
            visit(Regs::exec(target));
        }
    }

    /// Whether it reads any of these registers.
    pub fn reads(&self, regs: Regs, target: Target) -> bool {
        let mut found = false;
        self.each_read(target, |read| found |= read.overlaps(regs));
        found
    }

    /// Whether it writes any of these registers.
    pub fn writes(&self, regs: Regs, target: Target) -> bool {
        let mut found = false;
        self.each_write(target, |written| found |= written.overlaps(regs));
        found
    }

    /// The instruction for the encoder, in its shortest form. `None` if a register is still virtual.
    pub fn to_isa(&self, opcode: Opcode, target: Target) -> Option<isa::Instruction> {
        let instruction = self.to_general_isa(opcode)?;
        Some(match self.form {
            Some(form @ Form::E64Dpp(_)) => instruction.with_form(form).shortest(target),
            Some(form) => instruction.with_form(form),
            None => instruction.shortest(target),
        })
    }

    /// The instruction for the encoder, in its opcode's most general form. `None` if a register is still
    /// virtual.
    pub fn to_general_isa(&self, opcode: Opcode) -> Option<isa::Instruction> {
        let mut instruction = isa::Instruction::new(opcode, &[], &[]).with_modifiers(self.modifiers);
        for dst in &self.dsts {
            instruction.dsts.push(dst.as_physical()?.into());
        }
        for src in &self.srcs {
            instruction.srcs.push(match *src {
                Operand::Regs(regs) => regs.as_physical()?.into(),
                Operand::Constant(bits) => isa::Operand::Constant(bits),
                Operand::Off => isa::Operand::Off,
            });
        }
        Some(instruction)
    }
}
