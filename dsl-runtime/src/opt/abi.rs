//! The kernel's ABI: takes a specialised kernel's declarations and its LDS allocation, and gives the offset of each
//! argument in the kernarg segment, with the list of arguments for the code object's metadata.

use super::LdsMap;
use crate::ir::{Argument, ArgumentData, ArgumentKind, Declarations, Lds, Setting, Type};
use crate::object::parameter::Promises;
use crate::object::{self, Access, Arguments, SourceMap};
use cranelift_entity::PrimaryMap;

/// The offset of a slice's length from the start of its argument, where its address is.
pub const LENGTH_OFFSET: u32 = 8;
/// The offsets of a matrix's row and column counts from the start of its argument. The stride follows them.
pub const EXTENT_OFFSETS: [u32; 2] = [8, 12];
pub const STRIDE_OFFSET: u32 = 16;

/// The offset of a tensor's size along `dim` from the start of its argument.
pub fn size_offset(dim: u8) -> u32 {
    8 + 4 * u32::from(dim)
}

/// The offset of a tensor's stride along `dim`. The strides follow the sizes.
pub fn stride_offset(rank: u8, dim: u8) -> u32 {
    size_offset(rank).next_multiple_of(8) + 8 * u32::from(dim)
}

/// Where a kernel's arguments and LDS arrays are.
pub struct KernelLayout {
    pub arguments: Arguments,
    /// The byte offset of each argument in the kernarg segment.
    pub offsets: PrimaryMap<Argument, u32>,
    /// The most words of the kernarg segment that may be preloaded into SGPRs.
    pub max_preloaded: u32,
    pub lds_offsets: PrimaryMap<Lds, u32>,
    pub lds_bytes: u32,
}

impl KernelLayout {
    pub fn of(declarations: &Declarations, lds: LdsMap, max_preloaded: u32) -> KernelLayout {
        let (arguments, offsets) = KernelLayout::arguments(declarations);
        KernelLayout { arguments, offsets, max_preloaded, lds_offsets: lds.offsets, lds_bytes: lds.bytes }
    }

    /// Records each argument's promises, so that whoever launches the code object can check them.
    pub fn record_promises(&self, declarations: &Declarations, source: &mut SourceMap) {
        let factor = |promise: &Option<Setting>| promise.as_ref().map_or(1, |factor| factor.value.known());
        for (argument, ArgumentData { aligned, multiple_of, .. }) in &declarations.arguments {
            let promises = Promises { aligned: factor(aligned), multiple_of: factor(multiple_of) };
            source.set_promises(self.offsets[argument], promises);
        }
    }

    /// The arguments as the metadata lists them, where a slice or a matrix is several, and the offset of each
    /// declared argument.
    pub fn arguments(declarations: &Declarations) -> (Arguments, PrimaryMap<Argument, u32>) {
        let mut arguments = Arguments::default();
        let buffer =
            |mutable| object::ArgumentKind::Buffer(if mutable { Access::ReadWrite } else { Access::Read });
        let offsets = declarations.arguments.values().map(|ArgumentData { name, kind, .. }| match kind {
            ArgumentKind::Slice { mutable, .. } => {
                let offset =
                    arguments.push(name, format!("{}*", declarations.passed_type(kind)), 8, buffer(*mutable));
                arguments.push(format!("{name}.len"), "u32", 4, object::ArgumentKind::Value);
                offset
            }
            ArgumentKind::Matrix { element, mutable } => {
                let offset = arguments.push(name, format!("{element}*"), 8, buffer(*mutable));
                for part in ["rows", "cols", "stride"] {
                    arguments.push(format!("{name}.{part}"), "u32", 4, object::ArgumentKind::Value);
                }
                offset
            }
            ArgumentKind::Tensor { element, mutable, rank } => {
                let offset = arguments.push(name, format!("{element}*"), 8, buffer(*mutable));
                for dim in 0..*rank {
                    arguments.push(format!("{name}.size{dim}"), "u32", 4, object::ArgumentKind::Value);
                }
                for dim in 0..*rank - 1 {
                    arguments.push(format!("{name}.stride{dim}"), "u64", 8, object::ArgumentKind::Value);
                }
                offset
            }
            ArgumentKind::Value(Type::Pointer { mutable, .. }) => {
                arguments.push(name, format!("{}*", declarations.passed_type(kind)), 8, buffer(*mutable))
            }
            ArgumentKind::Value(_) => arguments.push_value(name, &declarations.passed_type(kind)),
        });
        let offsets = offsets.collect();
        (arguments, offsets)
    }
}
