//! A finished kernel, as the compiler hands it over.
//!
//! Takes a [`KernelCode`], and gives the descriptor and the metadata that follow from it, or an error if it exceeds
//! the target's limits. The ELF writer and the assembly printer both use these, so they cannot disagree.

use super::abi::Abi;
use super::descriptor::{ACCUM_GRANULE, SGPR_GRANULE};
use super::{
    Argument, ArgumentKind, DataType, Descriptor, EntryNeeds, FloatMode, Hidden, KernelMetadata, Preload,
    SourceMap, UserSgpr, entry_registers,
};
use crate::target::Target;

/// A compiled kernel, ready to be written out.
#[derive(Clone, Debug, Default)]
pub struct KernelCode {
    pub symbol: String,
    pub code: Vec<u32>,
    pub registers: Registers,
    pub lds_bytes: u32,
    pub workgroup: [u32; 3],
    pub arguments: Arguments,
    pub needs: EntryNeeds,
    pub source: SourceMap,
}

/// One more than the highest register of each kind that a kernel names. Special registers such as VCC do not count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registers {
    pub vgprs: u32,
    pub agprs: u32,
    pub sgprs: u32,
}

impl Registers {
    /// Where the AGPRs start, in a file that they share with the VGPRs.
    fn accum_offset(self) -> u32 {
        self.vgprs.max(1).next_multiple_of(ACCUM_GRANULE)
    }

    /// The vector registers that a wave must be given. If VGPRs and AGPRs share a file, it is their aligned sum.
    /// Otherwise it is the greater of the two, since a wave gets as many of each.
    pub fn vector_total(self, target: Target) -> u32 {
        if self.agprs > 0 && target.caps().shares_agprs() {
            self.accum_offset() + self.agprs
        } else {
            self.vgprs.max(self.agprs)
        }
    }
}

/// A kernel's explicit arguments, each naturally aligned.
#[derive(Clone, Debug, Default)]
pub struct Arguments(Vec<Argument>);

impl Arguments {
    /// Appends an argument whose size is a power of two, and gives its offset.
    ///
    /// A buffer's type is spelled as its element's type and a star, such as `[f32; 4]*`. The length of a slice `x` is
    /// named `x.len`.
    pub fn push(
        &mut self,
        name: impl Into<String>,
        type_name: impl Into<String>,
        size: u32,
        kind: ArgumentKind,
    ) -> u32 {
        self.push_aligned(name, type_name, size, size, kind)
    }

    /// Appends a value of at most [`MAX_VALUE_BYTES`](super::MAX_VALUE_BYTES), and gives its offset.
    pub fn push_value(&mut self, name: impl Into<String>, ty: &DataType) -> u32 {
        self.push_aligned(name, ty.to_string(), ty.bytes() as u32, ty.align() as u32, ArgumentKind::Value)
    }

    fn push_aligned(
        &mut self,
        name: impl Into<String>,
        type_name: impl Into<String>,
        size: u32,
        align: u32,
        kind: ArgumentKind,
    ) -> u32 {
        let offset = self.end().next_multiple_of(align);
        self.0.push(Argument {
            name: Some(name.into()),
            type_name: Some(type_name.into()),
            offset,
            size,
            kind,
        });
        offset
    }

    pub fn as_slice(&self) -> &[Argument] {
        &self.0
    }

    /// Where the last argument ends.
    pub fn end(&self) -> u32 {
        self.0.last().map_or(0, |last| last.offset + last.size)
    }

    /// Where the grid's size in workgroups is, as three `u32`, if [`EntryNeeds::group_counts`] is set.
    pub fn group_counts_offset(&self) -> u32 {
        self.end().next_multiple_of(8)
    }

    /// Where the bytes of dynamic LDS are, as a `u32`, if [`EntryNeeds::dynamic_lds`] is set. It is where LLVM has them
    /// in the block of hidden arguments.
    pub fn dynamic_lds_offset(&self) -> u32 {
        self.group_counts_offset() + 120
    }
}

/// Launchers may fill the whole block of hidden arguments, whichever of them the metadata lists.
const HIDDEN_BLOCK_BYTES: u32 = 256;
/// The alignment of the kernarg segment. AMDGPUUsage promises this much, and kernels may rely on it to widen their
/// loads.
const KERNARG_ALIGN: u32 = 16;
pub(super) const MAX_WORK_ITEMS: u32 = 1024;

/// Why kernels cannot be written as a code object.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WriteError {
    #[error("{0:?} cannot be a kernel's symbol: use letters, digits and `_`, and do not start with a digit")]
    Symbol(String),
    #[error("two kernels have the symbol `{0}`")]
    Duplicate(String),
    #[error("`{symbol}` needs {needed} {resource}, and {target} has {limit}")]
    Resource { symbol: String, target: Target, resource: &'static str, needed: u32, limit: u32 },
}

/// Refuses what a descriptor or an assembler could not express.
pub(super) fn validate<'a>(
    target: Target,
    kernels: impl Iterator<Item = &'a KernelCode>,
) -> Result<(), WriteError> {
    let caps = target.caps();
    let mut seen = rustc_hash::FxHashSet::default();
    for kernel in kernels {
        let symbol = &kernel.symbol;
        let is_word = symbol.chars().all(|c| c.is_alphanumeric() || c == '_');
        if !is_word || symbol.chars().next().is_none_or(char::is_numeric) {
            return Err(WriteError::Symbol(symbol.clone()));
        }
        if !seen.insert(symbol) {
            return Err(WriteError::Duplicate(symbol.clone()));
        }
        let resources = [
            ("VGPRs", kernel.registers.vgprs, caps.vgprs),
            ("AGPRs", kernel.registers.agprs, caps.agprs),
            ("SGPRs", kernel.registers.sgprs, caps.sgprs),
            ("bytes of LDS", kernel.lds_bytes, caps.lds_bytes),
            ("work-items in a workgroup", kernel.work_items(), MAX_WORK_ITEMS),
        ];
        if let Some((resource, needed, limit)) = resources.into_iter().find(|row| row.1 > row.2) {
            return Err(WriteError::Resource { symbol: symbol.clone(), target, resource, needed, limit });
        }
    }
    Ok(())
}

impl KernelCode {
    fn work_items(&self) -> u32 {
        self.workgroup.into_iter().fold(1, u32::saturating_mul)
    }

    /// The registers that the kernel names, together with those that the launch writes even if the kernel never reads
    /// them.
    pub(super) fn occupied(&self, target: Target) -> Registers {
        let Registers { vgprs, agprs, sgprs } = self.registers;
        let ids = if target.caps().packed_ids { 1 } else { self.needs.work_item_dimensions.clamp(1, 3) };
        Registers {
            vgprs: vgprs.max(ids),
            agprs,
            sgprs: sgprs.max(entry_registers(target, self.needs).sgprs),
        }
    }

    fn kernarg_bytes(&self) -> u32 {
        if self.needs.group_counts || self.needs.dynamic_lds {
            self.arguments.group_counts_offset() + HIDDEN_BLOCK_BYTES
        } else {
            self.arguments.end().next_multiple_of(4)
        }
    }

    /// Its descriptor, with an `entry_offset` of 0.
    pub fn descriptor(&self, target: Target) -> Descriptor {
        let (caps, abi) = (target.caps(), Abi::of(target));
        let registers = self.occupied(target);
        let entry = entry_registers(target, self.needs);
        Descriptor {
            lds_bytes: self.lds_bytes,
            scratch_bytes: 0,
            kernarg_bytes: self.kernarg_bytes(),
            entry_offset: 0,
            wave_size: caps.wave_size,
            vgprs: registers.vector_total(target).next_multiple_of(caps.descriptor_granule),
            accum_offset: caps.shares_agprs().then(|| registers.accum_offset()),
            sgprs: abi
                .allocates_sgprs
                .then(|| (registers.sgprs + abi.hidden_sgprs).next_multiple_of(SGPR_GRANULE)),
            user_sgprs: (self.needs.preloaded > 0)
                .then_some(UserSgpr::DispatchPointer)
                .into_iter()
                .chain(entry.kernarg_pointer.map(|_| UserSgpr::KernargPointer))
                .collect(),
            user_sgpr_count: entry.user_sgprs,
            preload: Preload { offset: 0, length: self.needs.preloaded },
            scratch: false,
            dynamic_stack: false,
            group_ids: self.needs.group_ids,
            group_info: false,
            work_item_dimensions: self.needs.work_item_dimensions.clamp(1, 3),
            float_mode: FloatMode::ieee(target),
            split_workgroups: abi.has_wgp_mode,
        }
    }

    /// Its entry in the metadata note.
    pub fn metadata(&self, target: Target) -> KernelMetadata {
        let (caps, abi) = (target.caps(), Abi::of(target));
        let registers = self.occupied(target);
        let mut arguments = self.arguments.0.clone();
        if self.needs.group_counts {
            arguments.extend((0..3).map(|axis| Argument {
                name: None,
                type_name: None,
                offset: self.arguments.group_counts_offset() + 4 * u32::from(axis),
                size: 4,
                kind: ArgumentKind::Hidden(Hidden::GroupCount(axis)),
            }));
        }
        arguments.extend(self.needs.dynamic_lds.then(|| Argument {
            name: None,
            type_name: None,
            offset: self.arguments.dynamic_lds_offset(),
            size: 4,
            kind: ArgumentKind::Hidden(Hidden::DynamicLdsSize),
        }));
        KernelMetadata {
            name: self.symbol.clone(),
            descriptor_symbol: format!("{}.kd", self.symbol),
            arguments,
            kernarg_bytes: self.kernarg_bytes(),
            kernarg_align: KERNARG_ALIGN,
            lds_bytes: self.lds_bytes,
            scratch_bytes: 0,
            wave_size: caps.wave_size,
            sgprs: registers.sgprs + abi.hidden_sgprs,
            vgprs: registers.vector_total(target),
            agprs: (caps.agprs > 0).then_some(registers.agprs),
            max_work_items: self.work_items(),
            workgroup: Some(self.workgroup),
            wgp_mode: abi.has_wgp_mode,
        }
    }
}
