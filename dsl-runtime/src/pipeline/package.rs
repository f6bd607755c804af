//! Puts emitted code together with what is known about its kernel, and writes the code object.

use crate::compiled::{Compiled, Message, Stats};
use crate::ir::{Declarations, Diagnostic};
use crate::isel::Selected;
use crate::late::Emitted;
use crate::object::{self, KernelCode, Registers};
use crate::opt::abi::KernelLayout;
use crate::opt::take_printing;
use crate::options::Options;

pub fn package(
    mut declarations: Declarations,
    layout: KernelLayout,
    selected: Selected,
    registers: Registers,
    mut emitted: Emitted,
    options: &Options,
) -> Result<Compiled, Diagnostic> {
    let target = selected.function.target;
    layout.record_promises(&declarations, &mut emitted.source);
    emitted.source.printing = take_printing(&mut declarations, layout.offsets.values().as_slice());
    let kernel = KernelCode {
        symbol: options.symbol.clone().unwrap_or_else(|| declarations.name.clone()),
        code: emitted.code,
        registers,
        lds_bytes: layout.lds_bytes,
        workgroup: declarations.workgroup_size(),
        arguments: layout.arguments,
        needs: selected.needs,
        source: emitted.source,
    };
    let refused = |error: object::WriteError| Diagnostic::new(declarations.location, error.to_string());
    Ok(Compiled {
        target,
        listing: emitted.listing,
        assembly: Default::default(),
        code_object: object::write(target, std::slice::from_ref(&kernel)).map_err(refused)?,
        stats: Stats::of(target, &kernel, &emitted.opcodes),
        remarks: declarations
            .remarks
            .iter()
            .chain(&selected.remarks)
            .map(|remark| Message::new(&declarations.source, remark))
            .collect(),
        symbol: kernel.symbol.clone(),
        opcodes: emitted.opcodes,
        kernel,
        declarations,
    })
}
