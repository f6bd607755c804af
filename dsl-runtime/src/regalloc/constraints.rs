//! What the hardware demands of the registers of an instruction's operands, beyond their class.
//!
//! The pressure model and the assignment both ask here, which is why the one can promise that the other succeeds. The
//! checker states the same rules apart.

use crate::isa::{Action, File, Flags, Opcode, Unit};
use crate::mir::{BANK, Class, Function, Inst, Op, Operand, Regs};
use crate::target::Target;

/// Where a run of consecutive registers may start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Constraint {
    pub alignment: u32,
    /// It must be among the first [`BANK`] VGPRs, as an MMA's scales must.
    pub in_first_bank: bool,
}

impl Constraint {
    pub const NONE: Constraint = Constraint { alignment: 1, in_first_bank: false };

    /// The constraint that an operand's width alone gives.
    pub fn of(regs: Regs, target: Target) -> Constraint {
        Constraint { alignment: regs.alignment(target), in_first_bank: false }
    }

    /// The constraint on the source at `index`, which is `regs`.
    pub fn of_source(inst: &Inst, index: usize, regs: Regs, target: Target) -> Constraint {
        use Opcode::{VAshrrevI64, VLshlrevB64, VLshrrevB64};
        match inst.op {
            // The count must not be in the last register of an allocation block, which is an odd one.
            Op::Isa(VLshlrevB64 | VLshrrevB64 | VAshrrevI64)
                if index == 0 && !regs.is_scalar() && target.caps().wide_shift_erratum =>
            {
                Constraint { alignment: 2, in_first_bank: false }
            }
            _ if index >= 3 && inst.unit() == Unit::Matrix && target.caps().vgprs > BANK => {
                Constraint { in_first_bank: regs.file == File::Vector, ..Constraint::of(regs, target) }
            }
            _ => Constraint::of(regs, target),
        }
    }

    pub fn and(self, other: Constraint) -> Constraint {
        Constraint {
            alignment: self.alignment.max(other.alignment),
            in_first_bank: self.in_first_bank || other.in_first_bank,
        }
    }

    /// Whether `count` registers may start at this physical one.
    pub fn allows(self, start: u32, count: u32) -> bool {
        start.is_multiple_of(self.alignment)
            && start % BANK + count <= BANK
            && (!self.in_first_bank || start < Regs::base(File::Vector) + BANK)
    }
}

/// Calls `visit` with each source that cannot be in just any register of its file. A copy has none, since it becomes
/// a move for each word.
pub fn each_constrained_source(inst: &Inst, target: Target, mut visit: impl FnMut(Regs, Constraint)) {
    if inst.op == Op::Copy {
        return;
    }
    for (index, src) in inst.srcs.iter().enumerate() {
        if let Operand::Regs(regs) = *src {
            let constraint = Constraint::of_source(inst, index, regs, target);
            if regs.count > 1 || constraint != Constraint::NONE {
                visit(regs, constraint);
            }
        }
    }
}

/// Whether an instruction may write a part of its result before it has read all of its sources, so that the two must
/// not overlap. LLVM calls that an early clobber.
pub fn writes_early(inst: &Inst) -> bool {
    let Op::Isa(opcode) = inst.op else { return false };
    let info = opcode.info();
    // A wide scalar load may be replayed part of the way through. The source for the 64-bit multiply-adds, and for
    // the conversions of whole tuples, is LLVM's `earlyclobber`.
    matches!(info.unit, Unit::Smem | Unit::Matrix)
        || matches!(opcode, Opcode::VMadU64U32 | Opcode::VMadI64I32)
        || matches!(info.action, Action::Scale(8.., ..))
}

/// Whether an instruction's results are sure to fit in the registers of the operands that die in it, however those
/// are placed. A wide result may be allowed to overlap its operands, and yet find no run among them.
pub fn reuses_operands(inst: &Inst) -> bool {
    inst.op == Op::Copy || matches!(inst.dsts[..], [Regs { count: 1, .. }]) && !writes_early(inst)
}

/// Whether an instruction ignores EXEC, or runs while it is widened.
pub fn has_other_lanes(function: &Function, inst: &Inst) -> bool {
    let is_whole_wave = |regs: Regs| function.virtuals.class(regs.first) == Class::WholeWave;
    match inst.op {
        // The copy of a whole-wave value to an ordinary one comes after EXEC has been restored.
        Op::Copy => is_whole_wave(inst.dsts[0]),
        Op::Isa(opcode) => opcode.info().has(Flags::IGNORES_EXEC) || inst.registers().any(is_whole_wave),
        _ => false,
    }
}
