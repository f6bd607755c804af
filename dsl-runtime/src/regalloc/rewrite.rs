//! Rewriting: puts a function into its physical registers.
//!
//! Takes the function and a checked [`Allocation`]. Afterwards the function has no virtual register, and none of the
//! pseudo-instructions that allocation deals with. The reserved VGPRs (see `budget.rs`) get their numbers, after the last
//! ordinary one. Instructions take the shorter encodings that their operands now allow.
//!
//! ```text
//! %v1 = copy %v0             both in v3          (nothing)
//! %s[2:3] = copy %s[0:1]     s[6:7], s[4:5]      s_mov_b64 s[6:7], s[4:5]
//! %v4 = fma %v2, %v3, %v1    %v4 in v3 too       v_fmac_f32 v3, ..
//! ```

use super::allocation::{Allocation, Move};
use super::budget::ReservedVgprs;
use crate::ir::Origin;
use crate::isa::Opcode::*;
use crate::isa::{File, Modifiers, Type, is_inline};
use crate::mir::{Class, Function, Inst, Op, Operand, Regs, Virtuals};
use crate::object::Registers;
use crate::target::Target;

/// Gives how many registers of each file the function then uses.
pub fn rewrite(function: &mut Function, allocation: &Allocation) -> Registers {
    let reserved = ReservedVgprs::of(function, function.virtuals.has_accumulators());
    let mut used = ordinary_registers(function, allocation);
    let first_whole_wave = used.vgprs.next_multiple_of(reserved.alignment);
    let first_for_lanes = first_whole_wave + reserved.whole_wave;
    used.vgprs = first_for_lanes + reserved.for_lanes;
    let (target, virtuals) = (function.target, std::mem::take(&mut function.virtuals));
    let mut writer = Writer {
        target,
        virtuals,
        first_whole_wave,
        first_for_lanes,
        first_spare: used.vgprs,
        used,
        insts: Vec::new(),
    };

    for (block, data) in &mut function.blocks {
        let (mut operands, mut moves) =
            (allocation[block].operands.iter(), allocation[block].moves.iter().peekable());
        writer.insts.reserve(data.insts.len());
        for (index, mut inst) in data.insts.drain(..).enumerate() {
            while let Some(&(_, step)) = moves.next_if(|(before, _)| *before == index) {
                let first = writer.insts.len();
                writer
                    .step(step, Origin { floats: inst.origin.floats || inst.op != Op::Copy, ..inst.origin });
                if let (Op::Copy, Some(first)) = (inst.op, writer.insts.get_mut(first)) {
                    first.comment = inst.comment.take();
                }
            }
            if inst.op != Op::Copy {
                inst.registers_mut().zip(&mut operands).for_each(|(regs, &first)| regs.first = first);
                writer.instruction(inst);
            }
        }
        moves.for_each(|&(_, step)| writer.step(step, Origin { floats: true, ..data.end_origin }));
        writer.insts.iter_mut().for_each(shorten);
        data.insts = std::mem::take(&mut writer.insts);
    }
    writer.used
}

/// How many registers of each file hold an allocated word at some time.
fn ordinary_registers(function: &Function, allocation: &Allocation) -> Registers {
    // The work-item's id arrives in `v0`.
    let mut ends = [0, 1, 0];
    let mut note = |first: u32, count: u8| {
        if let Class::Any(file) = function.virtuals.class(first) {
            ends[file as usize] = ends[file as usize].max(first + u32::from(count) - Regs::base(file));
        }
    };
    for (block, data) in &function.blocks {
        let own = &allocation[block];
        let operands = data.insts.iter().filter(|inst| inst.op != Op::Copy).flat_map(Inst::registers);
        operands.zip(&own.operands).for_each(|(regs, &first)| note(first, regs.count));
        own.entry.iter().for_each(|&(_, register)| note(register, 1));
        for &(_, Move::Copy { to, .. } | Move::Constant { to, .. } | Move::Swap(to, _)) in &own.moves {
            note(to, 1);
        }
    }
    let [sgprs, vgprs, agprs] = ends;
    Registers { sgprs, vgprs, agprs }
}

/// Writes one block's instructions after another's.
struct Writer {
    target: Target,
    virtuals: Virtuals,
    /// The index of the first VGPR that is reserved for each purpose.
    first_whole_wave: u32,
    first_for_lanes: u32,
    first_spare: u32,
    used: Registers,
    insts: Vec<Inst>,
}

fn vgpr(index: u32) -> Regs {
    Regs { first: Regs::base(File::Vector) + index, count: 1, file: File::Vector }
}

impl Writer {
    /// The physical register that a register of the allocation stands for.
    fn physical(&self, register: u32) -> Regs {
        match self.virtuals.class(register) {
            Class::WholeWave => vgpr(self.first_whole_wave + register - self.virtuals.whole_wave.start),
            class => Regs { first: register, count: 1, file: class.file() },
        }
    }

    /// The VGPR and the lane of it that a word of [`Class::Lane`] stands for.
    fn lane(&self, word: Regs) -> (Regs, Operand) {
        let (index, lanes) = (word.first - self.virtuals.lanes.start, self.target.wave_size());
        (vgpr(self.first_for_lanes + index / lanes), (index % lanes).into())
    }

    fn spare_vgpr(&mut self, index: u32) -> Regs {
        self.used.vgprs = self.used.vgprs.max(self.first_spare + index + 1);
        vgpr(self.first_spare + index)
    }

    fn instruction(&mut self, mut inst: Inst) {
        match (inst.op, inst.srcs.first().and_then(|src| src.regs())) {
            (Op::Undefined | Op::Boundary(_), _) => return,
            (Op::WriteLane, _) => {
                let (register, lane) = self.lane(inst.dsts[0]);
                (inst.op, inst.dsts[0]) = (VWritelaneB32.into(), register);
                inst.srcs.push(lane);
            }
            (Op::ReadLane, Some(word)) => {
                let (register, lane) = self.lane(word);
                (inst.op, inst.srcs[0]) = (VReadlaneB32.into(), register.into());
                inst.srcs.push(lane);
            }
            _ if self.virtuals.whole_wave.is_empty() => {}
            _ => inst.registers_mut().for_each(|regs| regs.first = self.physical(regs.first).first),
        }
        inst.dismisses_lanes = false;
        push(&mut self.insts, inst);
    }

    fn step(&mut self, step: Move, origin: Origin) {
        match step {
            Move::Copy { to, from } => self.copy(self.physical(to), self.physical(from).into(), origin),
            Move::Constant { to, bits } => self.copy(self.physical(to), bits.into(), origin),
            Move::Swap(a, b) => self.swap(self.physical(a), self.physical(b), origin),
        }
    }

    fn copy(&mut self, dst: Regs, src: Operand, origin: Origin) {
        let opcode = match (dst.file, src.regs().map(|src| src.file)) {
            (File::Scalar, _) => SMovB32,
            (File::Vector, Some(File::Accumulator)) => VAccvgprReadB32,
            (File::Vector, _) => VMovB32,
            (File::Accumulator, Some(File::Accumulator)) if !VAccvgprMovB32.exists_on(self.target) => {
                let spare = self.spare_vgpr(1);
                self.copy(spare, src, origin);
                return self.copy(dst, spare.into(), origin);
            }
            (File::Accumulator, Some(File::Accumulator)) => VAccvgprMovB32,
            (File::Accumulator, _) => VAccvgprWriteB32,
        };
        push(&mut self.insts, Inst { origin, ..Inst::new(opcode, &[dst], &[src]) });
    }

    fn swap(&mut self, a: Regs, b: Regs, origin: Origin) {
        let spare = match a.file {
            // Unlike `v_swap_b32`, this also works between the banks of gfx1250. Swaps are too rare to need both.
            File::Vector => {
                let exchange = [a, b, a].map(|dst| Inst::new(VXorB32, &[dst], &[a.into(), b.into()]));
                return self.insts.extend(exchange.map(|inst| Inst { origin, ..inst }));
            }
            File::Accumulator => self.spare_vgpr(0),
            File::Scalar => {
                self.used.sgprs = self.target.caps().allocatable_sgprs;
                Regs { first: self.used.sgprs - 1, ..a }
            }
        };
        for (dst, src) in [(spare, a), (a, b), (b, spare)] {
            self.copy(dst, src.into(), origin);
        }
    }
}

/// Appends an instruction, merging it with the one before if the two make a 64-bit scalar move.
fn push(insts: &mut Vec<Inst>, inst: Inst) {
    if let Some(last) = insts.last_mut()
        && let Some(both) = merged_moves(last, &inst)
    {
        *last = both;
    } else {
        insts.push(inst);
    }
}

/// The `s_mov_b64` that replaces two `s_mov_b32`, if they fill an aligned pair from an aligned pair or an inline
/// constant.
fn merged_moves(low: &Inst, high: &Inst) -> Option<Inst> {
    if (low.opcode()?, high.opcode()?) != (SMovB32, SMovB32) {
        return None;
    }
    let pair = |low: Regs, high: Regs| {
        (low.first.is_multiple_of(2) && high.first == low.first + 1).then_some(Regs { count: 2, ..low })
    };
    let src = match (low.srcs[0], high.srcs[0]) {
        (Operand::Regs(low), Operand::Regs(high)) => pair(low, high)?.into(),
        (Operand::Constant(low), Operand::Constant(high)) if is_inline(Type::B64, high << 32 | low) => {
            Operand::Constant(high << 32 | low)
        }
        _ => return None,
    };
    Some(Inst { origin: low.origin, ..Inst::new(SMovB64, &[pair(low.dsts[0], high.dsts[0])?], &[src]) })
}

/// Uses `v_fmac_f32` where the addend is also the result, and `s_movk_i32` where a literal fits in 16 bits.
fn shorten(inst: &mut Inst) {
    match (inst.op, &inst.srcs[..]) {
        (Op::Isa(VFmaF32), &[_, second, addend])
            if addend == inst.dsts[0].into()
                && second.is_vector()
                && inst.form.is_none()
                && inst.modifiers == Modifiers::default() =>
        {
            inst.op = VFmacF32.into();
            inst.srcs.pop();
        }
        (Op::Isa(SMovB32), &[Operand::Constant(bits)])
            if !is_inline(Type::B32, bits) && i16::try_from(bits as i32).is_ok() =>
        {
            inst.op = SMovkI32.into();
            inst.srcs[0] = Operand::Constant(bits & 0xffff);
        }
        _ => {}
    }
}
