//! The methods of slices, arrays and pointers.

use super::caller::InKernel;
use super::{Ordering, Scope};

/// The methods that slices, LDS arrays and pointers have in a kernel. Those of a pointer need `unsafe`, as in Rust.
///
/// An index out of range loads zero, or drops the store. Atomics take 32- and 64-bit integers. All but the bitwise ones and
/// compare-and-exchange take floats of at least 16 bits too. Those that show no ordering are relaxed, at device scope, unless an
/// [`Ordering`] and a [`Scope`] follow the value.
pub trait MemoryMethods<T>: InKernel {
    /// How many elements a slice or any array has.
    fn len(&self) -> u32;
    /// Whether a slice or any array has no elements.
    fn is_empty(&self) -> bool;
    /// In `unsafe`: the element, with no range check.
    fn get_unchecked(&self, index: u32) -> T;
    /// In `unsafe`: the element as a place to assign, with no range check.
    fn get_unchecked_mut(&mut self, index: u32) -> &mut T;
    /// In `unsafe`: stores the element, with no range check.
    fn set_unchecked(&mut self, index: u32, value: T);
    /// A slice of numbers as a matrix whose stride is `cols`, cut to the whole rows that the slice has.
    fn as_matrix(&self, rows: u32, cols: u32) -> &crate::Matrix<T>
    where
        T: crate::MatrixElement;
    /// One store for the wave, with the first active lane's index and value.
    fn store_uniform(&mut self, index: u32, value: T);
    /// A pointer so many elements on. The count is of any integer type, and the sum has 64 bits.
    fn add(self, count: impl Copy) -> Self;
    /// A pointer so many elements back.
    fn sub(self, count: impl Copy) -> Self;
    /// The same as [`add`](Self::add).
    fn offset(self, count: impl Copy) -> Self;
    /// The same as [`add`](Self::add), without `unsafe`.
    fn wrapping_add(self, count: impl Copy) -> Self;
    /// The same as [`sub`](Self::sub), without `unsafe`.
    fn wrapping_sub(self, count: impl Copy) -> Self;
    /// The address of a slice argument's first element.
    fn as_ptr(&self) -> *const T;
    /// The same, to store through. The kernel then cannot index the slice.
    fn as_mut_ptr(&mut self) -> *mut T;
    /// The same address, as a pointer to another type.
    fn cast<U>(self) -> *const U;
    /// The same pointer, to read through.
    fn cast_const(self) -> *const T;
    /// The same pointer, to store through.
    fn cast_mut(self) -> *mut T;
    /// Whether a pointer's address is zero.
    fn is_null(&self) -> bool;
    /// What a pointer points to.
    fn read(self) -> T;
    /// The same, from an address that need not be aligned.
    fn read_unaligned(self) -> T;
    /// Stores through a pointer.
    fn write(self, value: T);
    /// The same, to an address that need not be aligned.
    fn write_unaligned(self, value: T);
    /// Loads the element.
    fn atomic_load(&self, index: u32, ordering: Ordering, scope: Scope) -> T;
    /// Stores the element.
    fn atomic_store(&mut self, index: u32, value: T, ordering: Ordering, scope: Scope);
    /// Stores `new` if the element is `expected`, and gives the old one either way.
    fn atomic_compare_exchange(
        &mut self,
        index: u32,
        expected: T,
        new: T,
        ordering: Ordering,
        scope: Scope,
    ) -> T;
    /// Replaces the element, and gives the old one.
    fn atomic_swap(&mut self, index: u32, value: T) -> T;
    /// Adds to the element, and gives the old one.
    fn atomic_add(&mut self, index: u32, value: T) -> T;
    /// Subtracts from the element, and gives the old one.
    fn atomic_sub(&mut self, index: u32, value: T) -> T;
    /// Keeps the lesser, and gives the old element.
    fn atomic_min(&mut self, index: u32, value: T) -> T;
    /// Keeps the greater, and gives the old element.
    fn atomic_max(&mut self, index: u32, value: T) -> T;
    /// Applies `&` to the element, and gives the old one.
    fn atomic_and(&mut self, index: u32, value: T) -> T;
    /// Applies `|` to the element, and gives the old one.
    fn atomic_or(&mut self, index: u32, value: T) -> T;
    /// Applies `^` to the element, and gives the old one.
    fn atomic_xor(&mut self, index: u32, value: T) -> T;
}
