//! Typed memory on a device.

use super::aggregate::check_enums;
use super::{Device, MatrixElement};
use crate::{Error, bf16, e8m0, f4e2m1, f6e2m3, f6e3m2, f8e4m3, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f16, i4, u4};
use std::fmt;
use std::marker::PhantomData;
use wavesmith_runtime::ir::Scalar;
use wavesmith_runtime::object::DataType;

/// A type that a [`Buffer`] can hold: a kernel's scalar types but for those of 4 and 6 bits, arrays of elements,
/// and pointers to them.
///
/// `#[kernels]` implements it for each `Copy` type of its module that has a fixed layout: a `#[repr(C)]` struct of
/// elements, or an enum without fields that has a `#[repr]`.
#[diagnostic::on_unimplemented(
    note = "a struct in a buffer is declared in a `#[kernels]` module, with `#[repr(C)]` and `#[derive(Clone, Copy)]`"
)]
pub trait Element: Copy + sealed::Bytes {}

pub(super) mod sealed {
    /// What can be passed to a kernel, in memory or by value.
    pub trait Bytes: Sized {
        /// Its size and its alignment on the device. An [`Element`](super::Element) has the same size on the host.
        const LAYOUT: (usize, usize) = (size_of::<Self>(), size_of::<Self>());

        /// Its type as a kernel's metadata has it.
        fn kernel_type() -> super::DataType;
        /// Appends the value as the device holds it.
        fn put(&self, bytes: &mut Vec<u8>);
        /// From exactly the value's bytes.
        fn take(bytes: &[u8]) -> Self;
    }
}

macro_rules! numbers {
    ($($ty:ty => $scalar:ident),*) => {$(
        impl Element for $ty {}
        impl MatrixElement for $ty {}

        impl sealed::Bytes for $ty {
            fn kernel_type() -> DataType {
                Scalar::$scalar.into()
            }

            fn put(&self, bytes: &mut Vec<u8>) {
                bytes.extend(self.to_le_bytes());
            }

            fn take(bytes: &[u8]) -> Self {
                Self::from_le_bytes(std::array::from_fn(|index| bytes[index]))
            }
        }
    )*};
}

numbers!(u8 => U8, u16 => U16, u32 => U32, u64 => U64, i8 => I8, i16 => I16, i32 => I32, i64 => I64);
#[cfg(target_pointer_width = "64")]
numbers!(usize => U64, isize => I64);
numbers!(f16 => F16, bf16 => Bf16, f32 => F32, f64 => F64);

macro_rules! codes {
    ($($ty:ty => $scalar:ident),*) => {$(
        impl MatrixElement for $ty {}

        impl sealed::Bytes for $ty {
            fn kernel_type() -> DataType {
                Scalar::$scalar.into()
            }

            fn put(&self, bytes: &mut Vec<u8>) {
                bytes.push(self.to_bits());
            }

            fn take(bytes: &[u8]) -> Self {
                Self::from_bits(bytes[0])
            }
        }
    )*};
}

codes!(f8e4m3 => F8E4M3, f8e5m2 => F8E5M2, f8e4m3fnuz => F8E4M3Fnuz, f8e5m2fnuz => F8E5M2Fnuz);
codes!(f6e2m3 => F6E2M3, f6e3m2 => F6E3M2, f4e2m1 => F4E2M1, e8m0 => E8M0, u4 => U4, i4 => I4);

impl Element for f8e4m3 {}
impl Element for f8e5m2 {}
impl Element for f8e4m3fnuz {}
impl Element for f8e5m2fnuz {}
impl Element for e8m0 {}
impl Element for bool {}

impl sealed::Bytes for bool {
    fn kernel_type() -> DataType {
        Scalar::Bool.into()
    }

    fn put(&self, bytes: &mut Vec<u8>) {
        bytes.push(u8::from(*self));
    }

    fn take(bytes: &[u8]) -> Self {
        bytes[0] != 0
    }
}

impl<T: Element, const N: usize> Element for [T; N] {}

impl<T: sealed::Bytes, const N: usize> sealed::Bytes for [T; N] {
    const LAYOUT: (usize, usize) = (N * T::LAYOUT.0, T::LAYOUT.1);

    fn kernel_type() -> DataType {
        DataType::Array(Box::new(T::kernel_type()), N.try_into().unwrap_or(u32::MAX))
    }

    fn put(&self, bytes: &mut Vec<u8>) {
        self.iter().for_each(|element| element.put(bytes));
    }

    fn take(bytes: &[u8]) -> Self {
        std::array::from_fn(|index| T::take(&bytes[index * T::LAYOUT.0..][..T::LAYOUT.0]))
    }
}

macro_rules! pointers {
    ($($pointer:ty => $mutable:literal),*) => {$(
        #[cfg(target_pointer_width = "64")]
        impl<T: Element> Element for $pointer {}

        impl<T: Element> sealed::Bytes for $pointer {
            const LAYOUT: (usize, usize) = u64::LAYOUT;

            fn kernel_type() -> DataType {
                DataType::Pointer { element: Box::new(T::kernel_type()), mutable: $mutable }
            }

            fn put(&self, bytes: &mut Vec<u8>) {
                (self.addr() as u64).put(bytes);
            }

            fn take(bytes: &[u8]) -> Self {
                std::ptr::without_provenance_mut(u64::take(bytes) as usize)
            }
        }
    )*};
}

pointers!(*const T => false, *mut T => true);

/// Elements in a device's memory, freed when this is dropped. A kernel takes it as a slice or a pointer.
///
/// ```
/// # use wavesmith::prelude::*;
/// let device = Device::emulator(Target::Gfx942);
/// let mut pairs = device.zeros::<[f32; 2]>(3)?; // For an argument of type `&[[f32; 2]]`.
/// pairs.upload(&[[1.0, 2.0]; 3])?;
/// assert_eq!(pairs.download()?, [[1.0, 2.0]; 3]);
/// assert!(pairs.upload(&[[1.0, 2.0]; 4]).is_err());
/// # Ok::<(), wavesmith::Error>(())
/// ```
pub struct Buffer<T: Element> {
    pub(super) device: Device,
    pub(super) address: u64,
    len: usize,
    /// Someone else frees it.
    foreign: bool,
    element: PhantomData<fn() -> T>,
}

impl Device {
    /// A new buffer with a copy of the elements.
    pub fn upload<T: Element>(&self, elements: &[T]) -> Result<Buffer<T>, Error> {
        let mut buffer = self.zeros(elements.len())?;
        buffer.upload(elements)?;
        Ok(buffer)
    }

    /// A new buffer of `len` zeros.
    pub fn zeros<T: Element>(&self, len: usize) -> Result<Buffer<T>, Error> {
        let address = self.0.allocate((len as u64).saturating_mul(size_of::<T>() as u64))?;
        Ok(Buffer { device: self.clone(), address, len, foreign: false, element: PhantomData })
    }

    /// A buffer with no memory, which a kernel that takes a pointer gets as null. As a slice it is empty.
    pub fn null<T: Element>(&self) -> Buffer<T> {
        // SAFETY: it has no elements.
        unsafe { self.buffer_from_raw(0, 0) }
    }

    /// Memory that another library allocated, as a buffer that does not free it.
    ///
    /// # Safety
    /// `len` aligned elements must lie at that address of this device for as long as the buffer lives. Nothing else may
    /// write them while a kernel or a copy reads them, or use them while one writes them.
    pub unsafe fn buffer_from_raw<T: Element>(&self, address: u64, len: usize) -> Buffer<T> {
        Buffer { device: self.clone(), address, len, foreign: true, element: PhantomData }
    }
}

impl<T: Element> Buffer<T> {
    /// Where it starts on the device, for other libraries.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Its address as a kernel's pointer, for a table of pointers or a struct's field. The host must not read through it.
    #[cfg(target_pointer_width = "64")]
    pub fn as_ptr(&self) -> *const T {
        std::ptr::without_provenance(self.address as usize)
    }

    /// As [`as_ptr`](Self::as_ptr), for a kernel that writes.
    #[cfg(target_pointer_width = "64")]
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.as_ptr().cast_mut()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    fn is_null(&self) -> bool {
        self.address == 0 && self.is_empty()
    }

    /// A copy of the elements. It is an error if an enum among them has the discriminant of no variant.
    pub fn download(&self) -> Result<Vec<T>, Error> {
        let mut bytes = vec![0; self.len * size_of::<T>()];
        if !self.is_null() {
            self.device.0.read(self.address, &mut bytes)?;
        }
        check_enums(&T::kernel_type(), &bytes).map_err(Error::usage)?;
        Ok((0..self.len).map(|index| T::take(&bytes[index * size_of::<T>()..][..size_of::<T>()])).collect())
    }

    /// Replaces its elements by as many others.
    pub fn upload(&mut self, elements: &[T]) -> Result<(), Error> {
        if elements.len() != self.len {
            let (len, given) = (self.len, elements.len());
            return Err(Error::usage(format!("the buffer has {len} elements, but {given} are given")));
        }
        let mut bytes = Vec::with_capacity(size_of_val(elements));
        elements.iter().for_each(|element| element.put(&mut bytes));
        if self.is_null() { Ok(()) } else { self.device.0.write(self.address, &bytes) }
    }
}

impl<T: Element> Drop for Buffer<T> {
    fn drop(&mut self) {
        if !self.foreign {
            self.device.0.free(self.address);
        }
    }
}

impl<T: Element> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer<{:#}> of {} at {:#x}", T::kernel_type(), self.len, self.address)
    }
}
