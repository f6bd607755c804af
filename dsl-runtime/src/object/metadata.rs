//! The metadata note, which tells a launcher each kernel's arguments and resources.
//!
//! Converts between [`KernelMetadata`] and a MessagePack tree, in both directions. One tree serves both the note and
//! the assembly's YAML. The keys are AMDGPUUsage's, for code object versions 4 to 6. Reading ignores keys that it
//! does not know.

use rmpv::Value;

use super::message_pack::{Fields, as_u32, map};
use super::{DataType, ReadError};
use crate::target::Target;

/// One kernel's metadata.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelMetadata {
    pub name: String,
    pub descriptor_symbol: String,
    /// The explicit and the hidden arguments. Each lies within `kernarg_bytes`.
    pub arguments: Vec<Argument>,
    pub kernarg_bytes: u32,
    pub kernarg_align: u32,
    pub lds_bytes: u32,
    pub scratch_bytes: u32,
    pub wave_size: u32,
    /// The SGPRs that it uses, including hidden ones such as VCC.
    pub sgprs: u32,
    /// The vector registers that it uses, AGPRs included.
    pub vgprs: u32,
    pub agprs: Option<u32>,
    pub max_work_items: u32,
    /// The only workgroup size that the kernel may be launched with, if it has one.
    pub workgroup: Option<[u32; 3]>,
    pub wgp_mode: bool,
}

/// One field of the kernarg segment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Argument {
    pub name: Option<String>,
    /// In the source language's spelling.
    pub type_name: Option<String>,
    pub offset: u32,
    pub size: u32,
    pub kind: ArgumentKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ArgumentKind {
    Value,
    /// An address in global memory.
    Buffer(Access),
    /// An offset into LDS: the launcher chooses the size, and places it after the kernel's own LDS.
    DynamicLds {
        align: u32,
    },
    /// Filled in by the launcher.
    Hidden(Hidden),
    /// An image, sampler, pipe or queue, by its `.value_kind`.
    Other(String),
}

/// What a kernel does with a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    ReadWrite,
}

/// A hidden argument. Axes count from 0 for X.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hidden {
    GroupCount(u8),
    GroupSize(u8),
    /// Work-items in the last, partial workgroup.
    Remainder(u8),
    GlobalOffset(u8),
    GridDimensions,
    DynamicLdsSize,
    /// A service of the runtime (printf, heap, queue) or padding, by its `.value_kind`.
    Other(String),
}

const HIDDEN_KINDS: [(&str, Hidden); 14] = [
    ("hidden_block_count_x", Hidden::GroupCount(0)),
    ("hidden_block_count_y", Hidden::GroupCount(1)),
    ("hidden_block_count_z", Hidden::GroupCount(2)),
    ("hidden_group_size_x", Hidden::GroupSize(0)),
    ("hidden_group_size_y", Hidden::GroupSize(1)),
    ("hidden_group_size_z", Hidden::GroupSize(2)),
    ("hidden_remainder_x", Hidden::Remainder(0)),
    ("hidden_remainder_y", Hidden::Remainder(1)),
    ("hidden_remainder_z", Hidden::Remainder(2)),
    ("hidden_global_offset_x", Hidden::GlobalOffset(0)),
    ("hidden_global_offset_y", Hidden::GlobalOffset(1)),
    ("hidden_global_offset_z", Hidden::GlobalOffset(2)),
    ("hidden_grid_dims", Hidden::GridDimensions),
    ("hidden_dynamic_lds_size", Hidden::DynamicLdsSize),
];

const ACCESSES: [(&str, Access); 3] =
    [("read_only", Access::Read), ("write_only", Access::Write), ("read_write", Access::ReadWrite)];

fn name_of<T: PartialEq>(table: &[(&'static str, T)], value: &T) -> Option<Value> {
    table.iter().find(|row| row.1 == *value).map(|row| row.0.into())
}

fn named<T: Clone>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|row| row.0 == name).map(|row| row.1.clone())
}

/// The whole note.
pub(super) fn tree(target: Target, kernels: impl Iterator<Item = KernelMetadata>) -> Value {
    map([
        ("amdhsa.kernels", Some(Value::Array(kernels.map(|kernel| kernel.tree()).collect()))),
        ("amdhsa.target", Some(target_id(target).into())),
        ("amdhsa.version", Some([1, 2].into_iter().collect())),
    ])
}

pub(super) fn target_id(target: Target) -> String {
    format!("amdgcn-amd-amdhsa--{target}")
}

impl KernelMetadata {
    fn tree(&self) -> Value {
        let number = |n: u32| Some(Value::from(n));
        map([
            (".agpr_count", self.agprs.map(Value::from)),
            (".args", Some(Value::Array(self.arguments.iter().map(Argument::tree).collect()))),
            (".group_segment_fixed_size", number(self.lds_bytes)),
            (".kernarg_segment_align", number(self.kernarg_align)),
            (".kernarg_segment_size", number(self.kernarg_bytes)),
            (".max_flat_workgroup_size", number(self.max_work_items)),
            (".name", Some(self.name.as_str().into())),
            (".private_segment_fixed_size", number(self.scratch_bytes)),
            (".reqd_workgroup_size", self.workgroup.map(|size| size.into_iter().collect())),
            (".sgpr_count", number(self.sgprs)),
            (".symbol", Some(self.descriptor_symbol.as_str().into())),
            (".vgpr_count", number(self.vgprs)),
            (".wavefront_size", number(self.wave_size)),
            (".workgroup_processor_mode", self.wgp_mode.then(|| 1.into())),
        ])
    }

    pub(super) fn read(tree: &Value) -> Result<Self, ReadError> {
        let fields = Fields(tree);
        let triple = |value: &Value| value.as_array()?.iter().map(as_u32).collect::<Option<Vec<_>>>();
        let switch = |value: &Value| value.as_bool().or_else(|| Some(value.as_u64()? != 0));
        let arguments = fields.optional(".args", Value::as_array)?.into_iter().flatten();
        let arguments: Vec<_> = arguments.map(Argument::read).collect::<Result<_, _>>()?;
        // Hand-written metadata may list padding beyond the size that it states, as some of AITER's kernels do.
        let ends = arguments.iter().map(|argument| argument.offset.saturating_add(argument.size));
        let kernarg_bytes = ends.fold(fields.required(".kernarg_segment_size", as_u32)?, u32::max);
        Ok(Self {
            name: fields.required(".name", Value::as_str)?.to_owned(),
            descriptor_symbol: fields.required(".symbol", Value::as_str)?.to_owned(),
            arguments,
            kernarg_bytes,
            kernarg_align: fields.required(".kernarg_segment_align", as_u32)?,
            lds_bytes: fields.required(".group_segment_fixed_size", as_u32)?,
            scratch_bytes: fields.required(".private_segment_fixed_size", as_u32)?,
            wave_size: fields.required(".wavefront_size", as_u32)?,
            sgprs: fields.required(".sgpr_count", as_u32)?,
            vgprs: fields.required(".vgpr_count", as_u32)?,
            agprs: fields.optional(".agpr_count", as_u32)?,
            max_work_items: fields.required(".max_flat_workgroup_size", as_u32)?,
            workgroup: fields
                .optional(".reqd_workgroup_size", |value| triple(value)?.try_into().ok())?
                .filter(|size| *size != [0; 3]),
            wgp_mode: fields.optional(".workgroup_processor_mode", switch)?.unwrap_or(false),
        })
    }
}

impl Argument {
    /// The type of a value, or of what an address points to, if it is in our spelling.
    pub fn data_type(&self) -> Option<DataType> {
        DataType::parse(self.type_name.as_deref()?.trim_end_matches('*'))
    }

    fn tree(&self) -> Value {
        let (kind, space, access, align) = match &self.kind {
            ArgumentKind::Value => (Some("by_value".into()), None, None, None),
            ArgumentKind::Buffer(access) => {
                (Some("global_buffer".into()), Some("global"), name_of(&ACCESSES, access), None)
            }
            ArgumentKind::DynamicLds { align } => {
                (Some("dynamic_shared_pointer".into()), Some("local"), None, Some(*align))
            }
            ArgumentKind::Hidden(Hidden::Other(kind)) | ArgumentKind::Other(kind) => {
                (Some(kind.as_str().into()), None, None, None)
            }
            ArgumentKind::Hidden(hidden) => (name_of(&HIDDEN_KINDS, hidden), None, None, None),
        };
        map([
            (".actual_access", access),
            (".address_space", space.map(Value::from)),
            (".name", self.name.as_deref().map(Value::from)),
            (".offset", Some(self.offset.into())),
            (".pointee_align", align.map(Value::from)),
            (".size", Some(self.size.into())),
            (".type_name", self.type_name.as_deref().map(Value::from)),
            (".value_kind", kind),
        ])
    }

    fn read(tree: &Value) -> Result<Self, ReadError> {
        let fields = Fields(tree);
        let kind = match fields.required(".value_kind", Value::as_str)? {
            "by_value" => ArgumentKind::Value,
            "global_buffer" => {
                let access = fields.optional(".actual_access", |value| named(&ACCESSES, value.as_str()?))?;
                ArgumentKind::Buffer(access.unwrap_or(Access::ReadWrite))
            }
            "dynamic_shared_pointer" => {
                let power_of_two = |value| as_u32(value).filter(|align| align.is_power_of_two());
                ArgumentKind::DynamicLds {
                    align: fields.optional(".pointee_align", power_of_two)?.unwrap_or(1),
                }
            }
            kind if kind.starts_with("hidden_") => ArgumentKind::Hidden(
                named(&HIDDEN_KINDS, kind).unwrap_or_else(|| Hidden::Other(kind.to_owned())),
            ),
            kind => ArgumentKind::Other(kind.to_owned()),
        };
        Ok(Self {
            name: fields.optional(".name", Value::as_str)?.map(str::to_owned),
            type_name: fields.optional(".type_name", Value::as_str)?.map(str::to_owned),
            offset: fields.required(".offset", as_u32)?,
            size: fields.required(".size", as_u32)?,
            kind,
        })
    }
}
