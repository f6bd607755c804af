//! A peephole that merges two one-word LDS loads from the same address register into one `ds_read2_b32`.
//!
//! LLVM does this in its load/store optimiser. The second load moves up to the first, so no other LDS access,
//! fence or change of EXEC may come between them. The offsets must fit two 8-bit fields, in units of one word
//! or of 64:
//!
//! ```text
//! %v1 = ds_read_b32 %v0 offset:8     =>    %v[3:4] = ds_read2_b32 %v0 offset0:2 offset1:5
//! %v2 = ds_read_b32 %v0 offset:20          and %v1 and %v2 are renamed %v3 and %v4
//! ```
//!
//! It runs straight after selection, when each load's result is a register of its own, written once. Blocks
//! with MMAs are left alone, since there a loaded word belongs in the tuple of an A or B operand.

use crate::ir::Effect;
use crate::isa::Opcode::{self, *};
use crate::isa::{File, Unit};
use crate::mir::{Class, Function, Inst, Regs};
use rustc_hash::FxHashMap;

pub fn form_ds_read2(function: &mut Function) {
    let Function { target, blocks, virtuals, .. } = function;
    let is_word = |inst: &Inst| {
        inst.opcode() == Some(DsLoadB32) && inst.form.is_none() && matches!(inst.effect, Effect::Read(_))
    };
    let suits = |insts: &[Inst]| {
        insts.iter().filter(|inst| is_word(inst)).nth(1).is_some()
            && insts.iter().all(|inst| inst.unit() != Unit::Matrix)
    };
    let mut renamed = FxHashMap::<u32, Regs>::default();
    for data in blocks.values_mut().filter(|data| target.caps().two_address_lds && suits(&data.insts)) {
        // The index of the last load, if the next one may still be moved up to it.
        let mut last: Option<usize> = None;
        for inst in std::mem::take(&mut data.insts) {
            if let Some(first) = last.map(|index| &mut data.insts[index]).filter(|_| is_word(&inst))
                && (first.effect, &first.srcs) == (inst.effect, &inst.srcs)
                && let Some((opcode, [offset, offset1])) =
                    two_addresses([first.modifiers.offset, inst.modifiers.offset])
            {
                let pair = virtuals.add(Class::Any(File::Vector), 2);
                for (old, new) in [first.dsts[0], inst.dsts[0]].into_iter().zip(pair.words()) {
                    virtuals.inherit_value(new.first, old.first);
                    renamed.insert(old.first, new);
                }
                (first.op, first.dsts[0], first.footprint) = (opcode.into(), pair, None);
                (first.modifiers.offset, first.modifiers.offset1) = (offset.into(), offset1);
                last = None;
                continue;
            }
            if matches!(inst.unit(), Unit::Ds | Unit::Control)
                || inst.is_dma()
                || inst.effect == Effect::Fence
                || inst.writes(Regs::exec(*target), *target)
            {
                last = is_word(&inst).then_some(data.insts.len());
            }
            data.insts.push(inst);
        }
    }
    if !renamed.is_empty() {
        let registers = blocks.values_mut().flat_map(|data| &mut data.insts).flat_map(Inst::registers_mut);
        registers.for_each(|regs| *regs = renamed.get(&regs.first).copied().unwrap_or(*regs));
    }
}

/// The opcode that can reach both byte offsets, and the offsets in that opcode's units.
fn two_addresses(offsets: [i32; 2]) -> Option<(Opcode, [u8; 2])> {
    [(DsLoad2addrB32, 4), (DsLoad2addrStride64B32, 4 * 64)].into_iter().find_map(|(opcode, unit)| {
        let [first, second] =
            offsets.map(|offset| u8::try_from(offset / unit).ok().filter(|_| offset % unit == 0));
        Some((opcode, [first?, second?]))
    })
}
