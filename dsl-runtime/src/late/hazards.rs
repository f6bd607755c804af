//! Hazard padding: keeps apart the pairs of instructions that the hardware does not interlock.
//!
//! For some pairs, the second instruction gets a wrong value unless enough *wait states* (issue slots)
//! separate it from the first. [`Hazards`] is the hazard recogniser, which says how much distance an
//! instruction still lacks. This pass runs it as a forward dataflow analysis, and fills the gap with `s_nop`,
//! `v_nop` or `s_waitcnt_depctr`. On gfx9, a memory access needs five wait states after a VALU instruction
//! has written an SGPR that it reads:
//!
//! ```text
//! v_readfirstlane_b32 s4, v0            v_readfirstlane_b32 s4, v0
//! v_add_f32 v2, v2, v3                  v_add_f32 v2, v2, v3      ; one wait state
//!                                 =>    s_nop 3                   ; four more
//! buffer_load_dword v1, ..., s4         buffer_load_dword v1, ..., s4
//! ```
//!
//! It takes allocated code with its waits and VOPD pairs in place, since those change the distances. Later
//! passes may add instructions, but must remove none that counts as distance.
//!
//! A new hazard needs no change here: docs/contributing.md has the steps.

use super::inserter::{self, Inserter};
use crate::ir::Origin;
use crate::isa::Depctr;
use crate::isa::Opcode::{SNop, SWaitcntDepctr, VNop};
use crate::mir::hazard_tracker::{Hazards, Padding};
use crate::mir::{Function, Inst, Regs};
use crate::target::hazards::Dependency;

/// The most wait states that one `s_nop` supplies.
const MAX_WAIT_STATES: u8 = 16;

pub fn insert_hazard_padding(function: &mut Function) {
    inserter::insert(function, Hazards::new(function));
}

impl Inserter for Hazards {
    fn step(&mut self, inst: &Inst, before: Option<&mut Vec<Inst>>) -> bool {
        let padding = self.peek(inst);
        if let Some(before) = before.filter(|_| padding.nops() > 0) {
            spell(&padding, inst.origin, before);
        }
        self.advance(inst, &padding);
        padding.nops() > 0
    }

    fn branch(&mut self) {
        self.pass_branch();
    }

    fn join(&mut self, other: &Self) -> bool {
        Hazards::join(self, other)
    }
}

/// Appends the instructions that supply the padding, each with a comment that names the hazards.
fn spell(padding: &Padding, origin: Origin, out: &mut Vec<Inst>) {
    let describe =
        |(name, regs): &(&str, Option<Regs>)| regs.map_or(name.to_string(), |regs| format!("{regs}: {name}"));
    let reason = padding.reasons.iter().map(describe).collect::<Vec<_>>().join("; ");
    let mut emit = |inst: Inst| out.push(Inst { origin, ..inst.with_comment(reason.clone()) });
    if !padding.dependencies.is_empty() {
        let on = |dependency| padding.dependencies.contains(&dependency).then_some(0);
        let wait = Depctr {
            va_vdst: on(Dependency::VectorResults),
            va_sdst: on(Dependency::ValuSgprResults),
            va_vcc: on(Dependency::ValuVccResults),
            sa_sdst: on(Dependency::SaluResults),
            ..Depctr::default()
        };
        emit(Inst::new(SWaitcntDepctr, &[], &[u32::from(wait.pack().expect("0 fits every field")).into()]));
    }
    (0..padding.valus).for_each(|_| emit(Inst::new(VNop, &[], &[])));
    // Each `v_nop` is a wait state too.
    let mut left = padding.wait_states.saturating_sub(padding.valus);
    while left > 0 {
        emit(Inst::new(SNop, &[], &[u32::from(left.min(MAX_WAIT_STATES) - 1).into()]));
        left = left.saturating_sub(MAX_WAIT_STATES);
    }
}
