//! What generated code uses to have rustc confirm what each name in a kernel means.

use crate::link::{Carried, OnlyInKernels};

/// The type of one local variable, and of no other.
#[derive(Clone, Copy, Debug)]
pub struct Local<const SERIAL: usize>;

/// Holds of that one local's type.
#[diagnostic::on_unimplemented(
    message = "two variables of this name come from different macro expansions",
    label = "a kernel cannot tell them apart",
    note = "rename one of them"
)]
pub trait Is<const SERIAL: usize> {}

impl<const SERIAL: usize> Is<SERIAL> for Local<SERIAL> {}

/// Compiles only if it is given that local.
pub fn same_local<const SERIAL: usize>(_: impl Is<SERIAL>) {}

/// Every name that a kernel may use without importing it, but for Rust's own types.
pub mod builtins {
    pub use crate::lang::*;
    pub use crate::{bf16, e8m0, f4e2m1, f6e2m3, f6e3m2, f8e4m3, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, i4, u4};
    pub use std::prelude::v1::{
        Clone, Copy, Default, DoubleEndedIterator, Drop, Eq, Err, ExactSizeIterator, Fn, FnMut, FnOnce, From,
        Into, IntoIterator, Iterator, None, Ok, Option, Ord, PartialEq, PartialOrd, Result, Send, Sized,
        Some, Sync, align_of, size_of,
    };
    pub use std::{
        assert, assert_eq, assert_ne, dbg, debug_assert, debug_assert_eq, debug_assert_ne, eprint, eprintln,
        matches, panic, print, println, todo, unimplemented, unreachable,
    };
}

/// The other names of Rust's library that a kernel has without importing them.
pub mod library {
    pub use std::array::from_fn;
    pub use std::cmp::{Ordering, max, min};
    pub use std::convert::identity;
    pub use std::iter::{once, repeat, repeat_n, zip};
    pub use std::marker::PhantomData;
    pub use std::mem::{replace, swap, take};
    pub use std::ops::{
        Add, AddAssign, BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Div, DivAssign,
        Index, IndexMut, Mul, MulAssign, Neg, Not, Range, RangeFrom, RangeInclusive, Rem, RemAssign, Shl,
        ShlAssign, Shr, ShrAssign, Sub, SubAssign,
    };
    pub use std::ptr::{null, null_mut};
}

/// The number types that Rust lacks, for what the host sees of a module that does not import them.
pub mod floats {
    pub use crate::{
        bf16, e8m0, f4e2m1, f6e2m3, f6e3m2, f8e4m3, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f16, i4, u4,
    };
}

/// Holds of `T` alone.
#[diagnostic::on_unimplemented(
    message = "this name means `{Self}` here, but a kernel would take it for `{T}`",
    label = "the language has a type of this name",
    note = "rename your type, or write the path of the one that you mean"
)]
pub trait SameType<T: ?Sized> {}

#[diagnostic::do_not_recommend]
impl<T: ?Sized> SameType<T> for T {}

/// Compiles only if the two types are one.
pub const fn same_type<Found: SameType<Wanted> + ?Sized, Wanted>() {}

/// Holds of the [`Key`](crate::link::Key) of an exported type and that type, or of a trait and all that implements it.
pub trait Names<Local, T: ?Sized> {}

/// Compiles only if the key is that of the type `Found`.
pub const fn is_named<Key: Names<Local, Own>, Local, Own: ?Sized, Found: StandsFor<Type<Own>> + ?Sized>() {}

/// Says that what [`StandsFor`] something must be that very type.
#[derive(Debug)]
pub struct Type<T: ?Sized>(std::marker::PhantomData<T>);

#[diagnostic::do_not_recommend]
impl<T: ?Sized> StandsFor<Type<T>> for T {}

/// Holds of the function that stands for a function or a constant of a `#[kernels]` module. A constant that the host sees
/// has no such function, and [`SameValue`] takes its place.
#[diagnostic::on_unimplemented(
    message = "this name is imported from a `#[kernels]` module, but another item hides it here",
    label = "a kernel cannot use the item that hides it",
    note = "write the path of the one that you mean, or rename one"
)]
pub trait StandsFor<T: ?Sized> {}

#[diagnostic::do_not_recommend]
impl<R: SameType<Carried>, F: Fn(OnlyInKernels) -> R> StandsFor<()> for F {}

/// Compiles only if it is given such a function.
pub const fn is_carried<F: StandsFor<()>>(_: &F) {}

/// Whether a constant's name gives the host the value that it gives a kernel.
#[derive(Debug)]
pub struct SameValue<const HOLDS: bool>;

#[diagnostic::do_not_recommend]
impl StandsFor<bool> for SameValue<true> {}

/// Compiles only for `SameValue<true>`.
pub const fn is_unhidden<Verdict: StandsFor<bool>>() {}
