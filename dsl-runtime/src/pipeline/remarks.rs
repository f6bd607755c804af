//! The back end's remarks: what it gave up of what the user asked for, and what fitting the registers has cost.

use crate::ir::{Declarations, Diagnostic, FileRequest, Location};
use crate::isa::File;
use crate::mir::Function;
use crate::object::{self, Registers};
use crate::regalloc::RegisterBudget;
use crate::target::Target;
use std::collections::{BTreeMap, BTreeSet};

/// `loops` are those that the pressure pass has added instructions to.
pub fn on_slowed_loops(loops: BTreeSet<Location>) -> impl Iterator<Item = Diagnostic> {
    let text =
        "to fit its registers, this loop computes some values again, or moves them, in every iteration";
    loops.into_iter().map(move |location| Diagnostic::new(location, text))
}

/// Adds to each `show_layout()` which file its tile has got, where there is a choice.
pub fn on_files(function: &Function) -> Vec<Diagnostic> {
    let mut files: BTreeMap<Location, [bool; 2]> = BTreeMap::new();
    let mut tuples = function.virtuals.tuples.iter();
    if function.target.caps().agprs > 0 && tuples.any(|tuple| tuple.request.is_some()) {
        for regs in function.insts().flat_map(|inst| &inst.dsts) {
            if let Some(FileRequest { file: None, location }) = function.virtuals.request_for(regs.first) {
                files.entry(location).or_default()[usize::from(regs.file == File::Accumulator)] = true;
            }
        }
    }
    let text = |files: [bool; 2]| match files {
        [true, true] => "this tile is partly in VGPRs and partly in AGPRs",
        [true, _] => "this tile is in VGPRs",
        _ => "this tile is in AGPRs",
    };
    files.into_iter().map(|(location, files)| Diagnostic::new(location, text(files))).collect()
}

pub fn on_occupancy(
    declarations: &Declarations,
    target: Target,
    budget: RegisterBudget,
    registers: Registers,
) -> Option<Diagnostic> {
    let waves = object::occupancy(target, registers, budget.lds_bytes, budget.work_items);
    let wanted = declarations.waves_per_simd.as_ref().filter(|wanted| wanted.value.known() > waves)?;
    let text = format!(
        "this kernel's LDS, scalar registers and workgroup leave room for only {waves} waves on a SIMD"
    );
    Some(Diagnostic::new(wanted.location, text))
}
