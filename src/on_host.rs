//! What the host's copy of a `#[kernels]` function calls where Rust's own operation would not mean what the kernel's does.

use crate::link::{Wide, Widen};
use crate::{bf16, e8m0, f4e2m1, f6e2m3, f6e3m2, f8e4m3, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f16};
use std::borrow::Borrow;
use std::ops::Range;

/// A type that an index out of range can load.
pub trait Zero: Sized {
    /// The value with no bit set.
    fn zero() -> Self;
}

macro_rules! zeros {
    ($zero:expr; $($ty:ty),*) => {$(
        impl Zero for $ty {
            fn zero() -> Self {
                $zero
            }
        }
    )*};
}

zeros!(Self::default(); bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64);
zeros!(Self::from_bits(0); f16, bf16, f8e4m3, f8e5m2, f8e4m3fnuz, f8e5m2fnuz, f6e2m3, f6e3m2, f4e2m1, e8m0);

impl<T: Zero, const N: usize> Zero for [T; N] {
    fn zero() -> Self {
        std::array::from_fn(|_| T::zero())
    }
}

macro_rules! tuples {
    ($(($($part:ident)*))*) => {$(
        impl<$($part: Zero),*> Zero for ($($part,)*) {
            fn zero() -> Self {
                ($($part::zero(),)*)
            }
        }
    )*};
}

tuples!((A) (A B) (A B C) (A B C D));

/// A negative index arrives as a very large one.
fn position(index: u64) -> usize {
    index.try_into().unwrap_or(usize::MAX)
}

/// The element, or else `spare`. The index comes first, since it may use the slice.
pub fn at<'a, T>(index: u64, slice: &'a [T], spare: &'a T) -> &'a T {
    slice.get(position(index)).unwrap_or(spare)
}

/// As [`at`], to be written.
pub fn at_mut<'a, T>(index: u64, slice: &'a mut [T], spare: &'a mut T) -> &'a mut T {
    slice.get_mut(position(index)).unwrap_or(spare)
}

/// As [`at`], for a reference that may outlive its statement. An index out of range leaks one element.
pub fn lend<T: Zero>(index: u64, slice: &[T]) -> &T {
    slice.get(position(index)).unwrap_or_else(|| Box::leak(Box::new(T::zero())))
}

/// As [`lend`], to be written.
pub fn lend_mut<T: Zero>(index: u64, slice: &mut [T]) -> &mut T {
    slice.get_mut(position(index)).unwrap_or_else(|| Box::leak(Box::new(T::zero())))
}

fn cut(range: Range<u64>, length: usize) -> Range<usize> {
    let end = position(range.end).min(length);
    position(range.start).min(end)..end
}

/// As much of the range as lies inside the slice.
pub fn part<T>(range: Range<u64>, slice: &[T]) -> &[T] {
    &slice[cut(range, slice.len())]
}

/// As [`part`], to be written.
pub fn part_mut<T>(range: Range<u64>, slice: &mut [T]) -> &mut [T] {
    let range = cut(range, slice.len());
    &mut slice[range]
}

/// Exchanges two elements, either of which may be out of range.
pub fn swap<T: Zero>(a: u64, b: u64, slice: &mut [T]) {
    let (a, b) = (position(a), position(b));
    if a.max(b) < slice.len() {
        slice.swap(a, b);
    } else if let Some(inside) = slice.get_mut(a.min(b)) {
        *inside = T::zero();
    }
}

/// `sum` or `product`, with an operation that wraps.
pub fn fold<T: Copy>(numbers: impl Iterator<Item: Borrow<T>>, start: T, operation: fn(T, T) -> T) -> T {
    numbers.fold(start, |total, number| operation(total, *number.borrow()))
}

/// The number rounded to odd. Its sticky last bit lets any narrower float be rounded from it as if only once.
pub fn to_odd(number: impl Widen) -> f32 {
    let (nearest, order) = match number.widen() {
        Wide::Integer(exact) => (exact as f32, ((exact as f32) as i128).abs().partial_cmp(&exact.abs())),
        Wide::Float(exact) => (exact as f32, f64::from(exact as f32).abs().partial_cmp(&exact.abs())),
    };
    match order {
        Some(order) if order.is_ne() => f32::from_bits((nearest.to_bits() - u32::from(order.is_gt())) | 1),
        _ => nearest,
    }
}
