//! Converts tuples, structs and enums to and from the bytes that a device holds.
//!
//! A value goes field by field, each to the offset that C gives it. So the host's padding is never read, the device's is
//! written as zeros, and no `bool` or enum is ever made from a byte that is not one. `#[kernels]` implements [`Bytes`]
//! for its module's types with the helpers here.

use super::buffer::sealed::Bytes;
use wavesmith_runtime::ir::Scalar;
use wavesmith_runtime::object::{DataType, Repr, StructLayout};

/// The size and the alignment of a struct with `N` fields, and the offset of each.
pub struct CLayout<const N: usize> {
    /// As [`Bytes::LAYOUT`].
    pub whole: (usize, usize),
    offsets: [usize; N],
    repr: Repr,
}

impl<const N: usize> CLayout<N> {
    /// From the size and the alignment of each field, and the struct's `#[repr(align)]` and `#[repr(packed)]`.
    pub const fn new(fields: [(usize, usize); N], align: Option<u32>, packed: Option<u32>) -> Self {
        let repr = Repr { align, packed };
        let (mut layout, mut offsets, mut index) = (StructLayout::new(repr), [0; N], 0);
        while index < N {
            offsets[index] = layout.place(fields[index].0 as u64, fields[index].1 as u64) as usize;
            index += 1;
        }
        CLayout { whole: (layout.bytes() as usize, layout.align() as usize), offsets, repr }
    }

    /// The type of the struct, or of a tuple if it has no name.
    pub fn data_type(&self, name: Option<&str>, fields: [(&str, DataType); N]) -> DataType {
        let fields = fields.map(|(name, ty)| (name.into(), ty)).into();
        DataType::Struct { name: name.map(String::from), fields, repr: self.repr }
    }

    /// Appends the fields and their padding.
    pub fn put(&self, fields: [&dyn Field; N], bytes: &mut Vec<u8>) {
        let start = bytes.len();
        for (field, offset) in fields.into_iter().zip(self.offsets) {
            bytes.resize(start + offset, 0);
            field.append(bytes);
        }
        bytes.resize(start + self.whole.0, 0);
    }

    /// Reads the field with that number from the struct's bytes.
    pub fn take<T: Bytes>(&self, index: usize, bytes: &[u8]) -> T {
        T::take(&bytes[self.offsets[index]..][..T::LAYOUT.0])
    }
}

/// A field of any type.
pub trait Field {
    fn append(&self, bytes: &mut Vec<u8>);
}

impl<T: Bytes> Field for T {
    fn append(&self, bytes: &mut Vec<u8>) {
        self.put(bytes);
    }
}

/// The integer that holds the discriminant of an enum without fields.
pub struct Tag(Scalar);

impl Tag {
    /// That of its `#[repr]`, or else the first of `u32`, `i32` and `i64` that holds all its discriminants.
    pub const fn new(repr: Option<Scalar>, mut discriminants: &[i128]) -> Self {
        let (mut is_unsigned, mut is_signed) = (true, true);
        while let &[number, ref rest @ ..] = discriminants {
            is_unsigned &= number == number as u32 as i128;
            is_signed &= number == number as i32 as i128;
            discriminants = rest;
        }
        Tag(match repr {
            Some(repr) => repr,
            None if is_unsigned => Scalar::U32,
            None if is_signed => Scalar::I32,
            None => Scalar::I64,
        })
    }

    /// As [`Bytes::LAYOUT`].
    pub const fn layout(&self) -> (usize, usize) {
        (self.0.bits() as usize / 8, self.0.bits() as usize / 8)
    }

    /// The enum's type.
    pub fn data_type(&self, name: &str, variants: &[(&str, i128)]) -> DataType {
        let variants = variants.iter().map(|&(name, number)| (name.into(), number)).collect();
        DataType::Enum { name: name.into(), tag: self.0, variants }
    }

    /// Appends a discriminant.
    pub fn put(&self, discriminant: i128, bytes: &mut Vec<u8>) {
        bytes.extend(&discriminant.to_le_bytes()[..self.layout().0]);
    }

    /// Reads the discriminant at the start of the bytes.
    pub fn take(&self, bytes: &[u8]) -> i128 {
        self.0
            .integer(bytes[..self.layout().0].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
    }
}

/// Checks that each enum among these elements has the discriminant of one of its variants.
pub(super) fn check_enums(element: &DataType, bytes: &[u8]) -> Result<(), String> {
    if bytes.is_empty() || !element.contains(&|ty| matches!(ty, DataType::Enum { .. })) {
        return Ok(());
    }
    for leaf in element.leaves() {
        let DataType::Enum { name, tag, variants } = leaf.ty else { continue };
        for (index, own) in bytes.chunks(element.bytes() as usize).enumerate() {
            let number = Tag(*tag).take(&own[leaf.offset as usize..]);
            if variants.iter().all(|variant| variant.1 != number) {
                return Err(format!(
                    "the buffer's `[{index}]{}` is {number}, which is no `{name}`",
                    leaf.path
                ));
            }
        }
    }
    Ok(())
}

macro_rules! tuple_layout {
    ($($ty:ident)*) => {
        CLayout::new([$($ty::LAYOUT),*], None, None)
    };
}

/// Implements `Bytes` for the tuple of all these fields, and for each shorter one.
macro_rules! tuples {
    ($($ty:ident $number:tt)* ;) => {};
    ($($ty:ident $number:tt)* ; $next:ident $next_number:tt $($rest:tt)*) => {
        tuples!(@one $($ty $number)* $next $next_number);
        tuples!($($ty $number)* $next $next_number ; $($rest)*);
    };
    (@one $($ty:ident $number:tt)*) => {
        impl<$($ty: Bytes),*> Bytes for ($($ty,)*) {
            const LAYOUT: (usize, usize) = tuple_layout!($($ty)*).whole;

            fn kernel_type() -> DataType {
                tuple_layout!($($ty)*).data_type(None, [$((stringify!($number), $ty::kernel_type())),*])
            }

            fn put(&self, bytes: &mut Vec<u8>) {
                tuple_layout!($($ty)*).put([$(&self.$number),*], bytes);
            }

            fn take(bytes: &[u8]) -> Self {
                let layout = tuple_layout!($($ty)*);
                ($(layout.take::<$ty>($number, bytes),)*)
            }
        }
    };
}

tuples!(; A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
