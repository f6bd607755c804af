//! The methods of slices, arrays and pointers.

use super::caller::InKernel;
use super::{Ordering, Scope};

/// The methods that slices, LDS arrays and pointers have in a kernel. On a pointer, each needs `unsafe`.
///
/// An index out of range loads zero, or drops the store. Atomics take 32- and 64-bit integers, and `f32` to load, store, swap
/// and add. Those that show no ordering are relaxed, at device scope, unless an [`Ordering`] and a [`Scope`] follow the value.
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
    /// One store for the wave, with the first active lane's index and value.
    fn store_uniform(&mut self, index: u32, value: T);
    /// A pointer so many elements on. The count is of any integer type, and the sum has 64 bits.
    fn add(self, count: impl Copy) -> Self;
    /// A pointer so many elements back.
    fn sub(self, count: impl Copy) -> Self;
    /// The same as [`add`](Self::add).
    fn offset(self, count: impl Copy) -> Self;
    /// What a pointer points to.
    fn read(self) -> T;
    /// Stores through a pointer.
    fn write(self, value: T);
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
