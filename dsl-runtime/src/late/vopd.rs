//! Forms VOPD instructions, which issue two simple vector operations at once, from gfx11 on.
//!
//! This is a greedy peephole. Two instructions are paired if the second does not depend on the first, and if the
//! encoding allows their opcodes and register banks in either order. `Instruction::dual` knows those rules. The first
//! may move down past a little arithmetic to meet the second.
//!
//! ```text
//! v_mul_f32 v0, v2, v4    =>    v_dual_mul_f32 v0, v2, v4 :: v_dual_add_f32 v1, v3, v5
//! v_add_f32 v1, v3, v5
//! ```
//!
//! It runs after waits are inserted, so that neither half waits for the other's operands. It runs before
//! hazard padding, whose distances count a pair as one instruction.

use crate::isa::Opcode::{self, *};
use crate::isa::{Instruction, Unit};
use crate::mir::{Function, Inst};
use crate::target::{Generation, Target};

/// The opcodes that selection produces and that can be half of a VOPD instruction on some target.
const HALVES: [Opcode; 17] = [
    VMovB32,
    VCndmaskB32,
    VAddF32,
    VSubF32,
    VSubrevF32,
    VMulF32,
    VFmacF32,
    VFmaF32,
    VMinF32,
    VMaxF32,
    VAddNcU32,
    VSubNcU32,
    VAndB32,
    VLshlrevB32,
    VLshrrevB32,
    VMinI32,
    VMaxI32,
];

/// The most instructions that one half may pass.
const MAX_PASSED: usize = 2;

pub fn form_vopd(function: &mut Function) {
    let target = function.target;
    if target.caps().generation < Generation::Gfx11 {
        return;
    }
    for data in function.blocks.values_mut() {
        // The instructions before `kept` are done, and those from there to `next` have been paired away.
        let (insts, mut kept) = (&mut data.insts, 0);
        for next in 0..insts.len() {
            if let Some((first, both)) = partner(&insts[..kept], &insts[next], target) {
                insts[first] = both;
                insts[first..kept].rotate_left(1);
            } else {
                if kept < next {
                    insts.swap(kept, next);
                }
                kept += 1;
            }
        }
        insts.truncate(kept);
    }
}

/// The index of the latest of the `earlier` instructions that can pair with `second`, and that pair.
fn partner(earlier: &[Inst], second: &Inst, target: Target) -> Option<(usize, Inst)> {
    half(second)?;
    let can_pass = |first: &Inst, other: &Inst| {
        let mut conflicts = other.reads(first.dsts[0], target);
        other.each_write(target, |regs| {
            conflicts |= first.reads(regs, target) || regs.overlaps(first.dsts[0])
        });
        !conflicts && matches!(other.unit(), Unit::Valu | Unit::Trans)
    };
    (earlier.iter().enumerate().rev().take(1 + MAX_PASSED))
        .filter(|&(index, first)| {
            half(first).is_some() && earlier[index + 1..].iter().all(|other| can_pass(first, other))
        })
        .find_map(|(index, first)| Some((index, dual(first, second, target)?)))
}

/// The opcode of an instruction that may be half of a pair.
fn half(inst: &Inst) -> Option<Opcode> {
    inst.opcode().filter(|opcode| HALVES.contains(opcode) && inst.form.is_none())
}

/// The VOPD instruction that does the work of both, if there is one.
fn dual(first: &Inst, second: &Inst, target: Target) -> Option<Inst> {
    let opcodes = (half(first)?, half(second)?);
    if second.inputs().chain([second.dsts[0]]).any(|regs| regs.overlaps(first.dsts[0])) {
        return None;
    }
    let parity = |inst: &Inst, index: usize| {
        inst.srcs.get(index)?.regs().filter(|regs| !regs.is_scalar()).map(|regs| regs.first % 2)
    };
    let is_alike = |index| parity(first, index).is_some() && parity(first, index) == parity(second, index);
    if target.caps().dual_parity_erratum && (0..2).any(is_alike) {
        return None;
    }
    let halves = [(first, first.to_general_isa(opcodes.0)?), (second, second.to_general_isa(opcodes.1)?)];
    [(&halves[0], &halves[1]), (&halves[1], &halves[0])].into_iter().find_map(|((x, x_isa), (y, y_isa))| {
        // The first half may not overwrite what the second reads. Source: LLVM's pull request 191264.
        let both = Instruction::dual(target, x_isa, y_isa).filter(|_| !y.reads(x.dsts[0], target))?;
        let mut inst =
            Inst { form: Some(both.form), modifiers: both.modifiers, origin: first.origin, ..(*x).clone() };
        inst.dsts.extend_from_slice(&y.dsts);
        inst.srcs.extend_from_slice(&y.srcs);
        Some(inst)
    })
}
