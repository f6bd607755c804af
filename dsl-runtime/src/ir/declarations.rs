//! What a kernel declares, as opposed to what it does: its parameters, arguments, LDS arrays and annotations.
//!
//! The macro fills these in, and each pass that rebuilds the graph moves them to the new one.

use super::{
    Argument, Base, Constants, Diagnostic, Identity, Lds, Location, Memory, Parameter, Priority, Scalar,
    Source, Static, Text, Type,
};
use crate::object::printing::Template;
use cranelift_entity::PrimaryMap;
use serde::{Deserialize, Serialize};

/// Everything in a kernel but its code.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Declarations {
    pub name: String,
    pub source: Source,
    /// The kernel's name in the source.
    pub location: Location,
    pub parameters: PrimaryMap<Parameter, ParameterData>,
    pub arguments: PrimaryMap<Argument, ArgumentData>,
    /// The discriminants of each enum in the arguments' types, in the order of its variants.
    pub discriminants: Vec<(Identity, Vec<i128>)>,
    pub lds: PrimaryMap<Lds, LdsData>,
    /// The array that `lds_dynamic` declares. Its type has no elements, since the launch gives its size.
    pub dynamic_lds: Option<Lds>,
    pub priorities: PrimaryMap<Priority, PriorityData>,
    pub texts: PrimaryMap<Text, String>,
    pub constants: Constants,
    /// One to three sizes; those left out are 1.
    pub workgroup: Vec<Setting>,
    pub max_vgprs: Option<Setting>,
    pub waves_per_simd: Option<Setting>,
    /// Whether the caller must uphold conditions that cannot be checked: the kernel is an `unsafe fn`, or takes a
    /// pointer.
    pub is_unsafe: bool,
    /// The optimisation remarks that passes have made for the user.
    #[serde(skip)]
    pub remarks: Vec<Diagnostic>,
    /// The LDS arrays that were declared as tiles or rings, once lowering has made them arrays of bytes.
    #[serde(skip)]
    pub lowered_tiles: Vec<Lds>,
    /// What the kernel's records mean, once scalarisation has made `Append`s of its `Print`s.
    #[serde(skip)]
    pub templates: Vec<Template>,
}

/// A number in an annotation.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Setting {
    pub value: Static,
    pub location: Location,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ParameterData {
    pub name: String,
    /// An integer type, or `bool`.
    pub ty: Scalar,
    /// May use `WAVE_SIZE` and earlier parameters.
    pub default: Option<Static>,
    pub given: Given,
    pub location: Location,
}

/// Where a parameter's value comes from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Given {
    /// From the compile options, or else from its default.
    ByUser,
    /// From a constant of the Rust code around the kernel: its number if it is a count, and otherwise its bits. The
    /// macro cannot evaluate it, and leaves 0.
    Outside(i128),
    /// A `bool` that is true on the targets with these names.
    Targets(Vec<Box<str>>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ArgumentData {
    pub name: String,
    pub kind: ArgumentKind,
    /// Whether it is an `Option` of a slice, a matrix or a tensor. `None` is a null [`Input::Address`](super::Input).
    pub optional: bool,
    /// `#[aligned(N)]`: the address, and that of each row of a matrix, is a multiple of this power of two.
    pub aligned: Option<Setting>,
    /// `#[multiple_of(N)]`: an integer argument, a slice's length or a matrix's columns are a multiple of this.
    pub multiple_of: Option<Setting>,
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArgumentKind {
    /// A scalar or a pointer, read through [`Input::Argument`](super::Input::Argument). Anything else is
    /// read by [`Operation::ReadArgument`](super::Operation::ReadArgument).
    Value(Type),
    Slice {
        element: Type,
        mutable: bool,
    },
    /// Rows of elements of any type but `bool`. Each row starts on a whole byte.
    Matrix {
        element: Scalar,
        mutable: bool,
    },
    /// Like a matrix, with 2 to `MAX_RANK` dimensions, of which the last is contiguous. It is accessed through
    /// views.
    Tensor {
        element: Scalar,
        mutable: bool,
        rank: u8,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LdsData {
    pub name: String,
    /// An array, perhaps of arrays. An LDS tile is an array of one [`Type::Tile`], and a ring is a longer one.
    pub ty: Type,
    /// Whether it is an `lds_tile`, for which the compiler places the barriers.
    pub synchronised: bool,
    pub location: Location,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PriorityData {
    pub level: Setting,
    pub comment: Option<String>,
}

impl Declarations {
    /// Whether nothing writes this memory while the kernel runs.
    pub fn is_read_only(&self, memory: Memory) -> bool {
        memory == Memory::Frozen
            || matches!(memory, Memory::Slice(argument) | Memory::Matrix(argument) if matches!(
                self.arguments[argument].kind,
                ArgumentKind::Slice { mutable: false, .. } | ArgumentKind::Matrix { mutable: false, .. } | ArgumentKind::Tensor { mutable: false, .. }
            ))
    }

    /// The types of the arguments' values and elements, and of the LDS arrays.
    pub fn types_mut(&mut self) -> impl Iterator<Item = &mut Type> {
        let arguments = self.arguments.values_mut().filter_map(|argument| match &mut argument.kind {
            ArgumentKind::Value(ty) | ArgumentKind::Slice { element: ty, .. } => Some(ty),
            _ => None,
        });
        arguments.chain(self.lds.values_mut().map(|lds| &mut lds.ty))
    }

    /// The element type of a slice argument.
    pub fn element(&self, slice: Argument) -> &Type {
        match &self.arguments[slice].kind {
            ArgumentKind::Slice { element, .. } => element,
            _ => unreachable!("only slices are indexed"),
        }
    }

    /// The bytes of one element of the dynamic LDS array, or 1 if it has none. The graph must have been specialised.
    pub fn dynamic_lds_stride(&self) -> u64 {
        let element = self.dynamic_lds.and_then(|lds| self.lds[lds].ty.as_array());
        element.map_or(1, |(element, _)| element.bytes().clamp(1, u32::MAX.into()))
    }

    pub fn matrix_name(&self, matrix: Base) -> &str {
        matrix.argument().map_or("a raw matrix", |argument| &self.arguments[argument].name)
    }

    pub fn matrix_element(&self, matrix: impl Into<Base>) -> Scalar {
        let matrix = match matrix.into() {
            Base::Whole(argument) | Base::View(argument) => argument,
            Base::Raw { element, .. } => return element,
        };
        match self.arguments[matrix].kind {
            ArgumentKind::Matrix { element, .. } | ArgumentKind::Tensor { element, .. } => element,
            ArgumentKind::Slice { ref element, .. } => element.scalar(),
            ArgumentKind::Value(_) => unreachable!("only memory has tiles"),
        }
    }

    /// Adds a remark for the user about something costly, or an optimisation that was given up. A repeat is
    /// dropped.
    pub fn remark(&mut self, location: Location, text: impl Into<String>) {
        let remark = Diagnostic::new(location, text);
        if !self.remarks.contains(&remark) {
            self.remarks.push(remark);
        }
    }

    /// The workgroup's size on each axis. The graph must have been specialised.
    pub fn workgroup_size(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.workgroup.get(axis).map_or(1, |size| size.value.known()))
    }
}
