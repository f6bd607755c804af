//! Code objects: the ELF files that the HSA runtime loads, and the same kernels as assembly text.
//!
//! Everything here deals in bytes and text, and knows no instruction. The compiler describes each kernel with a
//! [`KernelCode`], from which [`write()`] and [`assembly()`] derive the rest. [`CodeObject::read`] goes the other
//! way, for any compiler's output.
//!
//! - `kernel.rs`: what the compiler says about a finished kernel.
//! - `abi.rs`: what a wave finds in its registers at entry.
//! - `descriptor.rs`: the 64-byte kernel descriptor, which the hardware reads.
//! - `metadata.rs`: the metadata note, which a launcher reads.
//! - `source.rs`: our own section of source lines, assertions and promises.
//! - `message_pack.rs`: helpers for the format of those two.
//! - `write.rs`, `assembly.rs` and `read.rs`: whole files.
//! - `generic.rs`: the generic targets, whose code runs on a whole family.
//! - `parameter.rs`: a kernel's parameters as a launcher sees them, and the checks on their arguments.
//! - `data_type.rs`: the types of those parameters, their layout, and their names in the metadata.
//! - `printing/`: the records that a kernel prints, and how the host makes text of them.
//! - `occupancy.rs`: how many waves fit on a SIMD.

mod abi;
mod assembly;
mod data_type;
mod descriptor;
mod generic;
mod kernel;
mod message_pack;
mod metadata;
mod occupancy;
pub mod parameter;
pub mod printing;
mod read;
mod source;
#[cfg(test)]
mod tests;
mod write;

pub use abi::{
    EntryNeeds, EntryRegisters, FIRST_PRELOADED, GroupId, PRELOAD_SKIP, S_NOP, entry_registers,
    max_groups_across, max_preloaded,
};
pub use assembly::assembly;
pub use data_type::{DataType, Leaf, MAX_VALUE_BYTES, Repr, StructLayout};
pub use descriptor::ACCUM_GRANULE;
pub use descriptor::{Denormals, Descriptor, FloatMode, Preload, Rounding, UserSgpr};
pub use generic::GenericTarget;
pub use kernel::{Arguments, KernelCode, Registers, WriteError};
pub use metadata::{Access, Argument, ArgumentKind, Hidden, KernelMetadata};
pub use occupancy::{occupancy, vgpr_budget, waves_per_simd};
pub use read::{CodeObject, Function, Kernel, ReadError, Relocation, Segment};
pub use source::{SourceLine, SourceMap, WorkItemAccess};
pub use write::write;
