//! Converts tuples, structs and enums to and from the bytes that a device holds.
//!
//! A value goes field by field, each to the offset that C gives it. So the host's padding is never read, the device's is
//! written as zeros, and no `bool` or enum is ever made from a byte that is not one. `#[kernels]` implements [`Bytes`]
//! for its module's types with the helpers here.

use super::buffer::sealed::Bytes;
use wavesmith_runtime::object::{DataType, Repr};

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
        let (mut offsets, mut end, mut index) = ([0; N], 0usize, 0);
        let mut most = if let Some(least) = align { least as usize } else { 1 };
        while index < N {
            let own = match packed {
                Some(limit) if (limit as usize) < fields[index].1 => limit as usize,
                _ => fields[index].1,
            };
            offsets[index] = end.next_multiple_of(own);
            (end, most) = (offsets[index] + fields[index].0, if own > most { own } else { most });
            index += 1;
        }
        CLayout { whole: (end.next_multiple_of(most), most), offsets, repr: Repr { align, packed } }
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

/// The type of an enum without fields, whose discriminant is a `Tag`.
pub fn enum_type<Tag: Bytes>(name: &str, variants: &[(&str, i128)]) -> DataType {
    let variants = variants.iter().map(|&(name, number)| (name.into(), number)).collect();
    DataType::Enum { name: name.into(), tag: Tag::kernel_type().scalar(), variants }
}

/// Checks that each enum among these elements has the discriminant of one of its variants.
pub(super) fn check_enums(element: &DataType, bytes: &[u8]) -> Result<(), String> {
    if bytes.is_empty() || !element.contains(&|ty| matches!(ty, DataType::Enum { .. })) {
        return Ok(());
    }
    for leaf in element.leaves() {
        let DataType::Enum { name, tag, variants } = leaf.ty else { continue };
        for (index, own) in bytes.chunks(element.bytes() as usize).enumerate() {
            let own = &own[leaf.offset as usize..][..tag.bytes() as usize];
            let number = tag.integer(own.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)));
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
