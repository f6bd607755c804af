//! The instructions with which a gfx1250 kernel must start.
//!
//! Source: `SIInsertWaitcnts` and `SIFrameLowering` of LLVM after version 22. LLVM 22 itself leaves the first
//! two out, so the rule holds only for kernels with a source map, which are ours.

use wavesmith_runtime::isa::{HardwareRegister, Opcode, Operand, Unit};
use wavesmith_runtime::object::{Kernel, SourceMap};
use wavesmith_runtime::target::Target;

use super::flow::{Flow, Node};
use super::op::Op;
use super::report::Kind;
use super::tracker::Violation;

/// The bit of MODE under which `xcnt` protects the sources of an instruction that may be replayed.
const REPLAY_MODE: u8 = 25;

pub(super) fn check(flow: &Flow, kernel: &Kernel) -> Option<Violation> {
    let start = flow.ops.iter().position(|op| op.address == kernel.entry)?;
    let ops = &flow.ops[start..];
    if ops[0].target() != Target::Gfx1250 || kernel.source == SourceMap::default() {
        return None;
    }
    let needs_mode = |op: &Op| op.is_vmem() || matches!(op.unit(), Unit::Smem | Unit::Tensor | Unit::Branch);
    let (index, message) = if !ops[0].is_vmem() {
        (0, "the kernel must start with a vector memory instruction, outside any clause")
    } else if ops.get(1)?.opcode() != Opcode::VNop {
        (1, "`v_nop` must follow the kernel's first instruction")
    } else {
        let early = ops[2..].iter().take_while(|op| !sets_replay_mode(op)).position(needs_mode)?;
        (2 + early, "replay mode must be set before the first branch or access to memory")
    };
    let (at, message) = (Node((start + index) as u32), message.to_owned());
    Some(Violation { kind: Kind::Operands, rule: "entry-sequence", message, at, earlier: None })
}

fn sets_replay_mode(op: &Op) -> bool {
    let (Opcode::SSetregImm32B32, Some(field), Some(&Operand::Constant(value))) =
        (op.opcode(), op.instruction.immediate(), op.instruction.srcs.last())
    else {
        return false;
    };
    let HardwareRegister { id, offset, size } = HardwareRegister::unpack(field);
    id == HardwareRegister::MODE
        && REPLAY_MODE.checked_sub(offset).is_some_and(|bit| bit < size && value >> bit & 1 != 0)
}
