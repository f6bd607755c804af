//! What generated code uses to bring a kernel the items of other modules. The macros' `link` module has the scheme.

use crate::{bf16, e8m0, f4e2m1, f6e2m3, f6e3m2, f8e4m3, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f16, i4, u4};
use std::any::Any;
use wavesmith_runtime::ir::Scalar;

/// Answers for a name that has no carrier.
#[doc(hidden)]
#[macro_export]
macro_rules! __absent {
    ({ $($next:tt)* } $($rest:tt)*) => { $($next)*! { $($rest)* {} } };
}

/// Ends a chain of one question: gives the tokens, unless the answer is that there is no carrier.
#[doc(hidden)]
#[macro_export]
macro_rules! __if_carried {
    ($tokens:tt {}) => {};
    ({ $($tokens:tt)* } $answer:tt) => { $($tokens)* };
}

/// Ends a chain of one question: gives the tokens if the answer is that there is no carrier.
#[doc(hidden)]
#[macro_export]
macro_rules! __unless_carried {
    ({ $($tokens:tt)* } {}) => { $($tokens)* };
    ($tokens:tt $answer:tt) => {};
}

/// The argument of the function that stands for an item which only kernels can use.
#[derive(Clone, Copy, Debug)]
pub struct OnlyInKernels;

/// What that function gives.
#[derive(Clone, Copy, Debug)]
pub struct Carried;

/// Stands for the exported item that has this key.
#[derive(Debug)]
pub enum Key<const KEY: u64> {}

/// The constants of plain Rust that an exported item uses. `Local` is a type of the item's crate, as the orphan rule
/// demands; a [`Key`] has only one `impl`, so rustc infers it.
pub trait Table<Local> {
    /// One for each constant.
    const ENTRIES: &'static [Entry];
}

/// An entry of that item's table.
pub const fn entry<const KEY: u64, Local>(index: usize) -> Entry
where
    Key<KEY>: Table<Local>,
{
    <Key<KEY> as Table<Local>>::ENTRIES[index]
}

/// A constant of plain Rust that an item of a `#[kernels]` module uses.
#[derive(Clone, Copy)]
pub struct Entry {
    source: &'static dyn Source,
    /// Its type, if kernels have that.
    scalar: Option<Scalar>,
    is_integer: bool,
    is_number: bool,
}

/// A closure that gives a constant.
trait Source {
    fn value(&self) -> Box<dyn Widen>;
}

impl<T: Number, F: Fn() -> T> Source for F {
    fn value(&self) -> Box<dyn Widen> {
        Box::new(self())
    }
}

/// Holds a constant that a method uses. Only the host may ever call that, so the constant may have any type.
#[derive(Debug)]
pub struct Probe<'a, T>(pub &'a T);

impl<T: Number> Probe<'_, T> {
    /// The constant.
    pub fn number(self) -> T {
        *self.0
    }
}

/// Has the method that rustc falls back on if the constant of a [`Probe`] is no number.
pub trait NotNumber: Sized {
    /// What no kernel can use.
    fn number(self) -> OnlyOnHost {
        OnlyOnHost
    }
}

impl<T> NotNumber for Probe<'_, T> {}

/// Takes the place of a constant that is no number.
#[derive(Clone, Copy, Debug)]
pub struct OnlyOnHost;

impl Widen for OnlyOnHost {
    fn widen(&self) -> Wide {
        unreachable!("rustc has confirmed that each constant of a kernel is a number")
    }
}

#[diagnostic::do_not_recommend]
impl Number for OnlyOnHost {
    const SCALAR: Option<Scalar> = None;
    const IS_INTEGER: bool = false;
    const IS_NUMBER: bool = false;
}

/// A number, from which `as` gives what it would from the original.
#[derive(Clone, Copy, Debug)]
pub enum Wide {
    /// Or a `bool`.
    Integer(i128),
    /// Any float.
    Float(f64),
}

/// The part of [`Number`] that can be behind `dyn`.
pub trait Widen: Any {
    /// The same value.
    fn widen(&self) -> Wide;
}

/// A type that an outer constant may have.
#[diagnostic::on_unimplemented(
    message = "only a number or a `bool` comes from outside, and this is a `{Self}`",
    note = "declare it in a `#[kernels]` module"
)]
pub trait Number: Widen + Copy {
    /// `None` if kernels lack it.
    const SCALAR: Option<Scalar>;
    /// Whether it can be a length.
    const IS_INTEGER: bool;
    /// Whether it can be cast.
    const IS_NUMBER: bool = true;
}

macro_rules! numbers {
    ($is_integer:literal, |$number:ident| $wide:expr; $($ty:ty $(=> $scalar:ident)?),*) => {$(
        impl Widen for $ty {
            fn widen(&self) -> Wide {
                let $number = *self;
                $wide
            }
        }

        #[diagnostic::do_not_recommend]
        impl Number for $ty {
            const SCALAR: Option<Scalar> = numbers!($($scalar)?);
            const IS_INTEGER: bool = $is_integer;
        }
    )*};
    () => { None };
    ($scalar:ident) => { Some(Scalar::$scalar) };
}

numbers!(true, |n| Wide::Integer(n.into()); u8 => U8, u16 => U16, u32 => U32, u64 => U64);
numbers!(true, |n| Wide::Integer(n.into()); i8 => I8, i16 => I16, i32 => I32, i64 => I64);
numbers!(true, |n| Wide::Integer(n as i128); usize, isize);
numbers!(false, |n| Wide::Integer(n.get().into()); u4 => U4, i4 => I4);
numbers!(false, |truth| Wide::Integer(truth.into()); bool => Bool);
numbers!(false, |x| Wide::Float(x.into()); f16 => F16, bf16 => Bf16, f32 => F32);
numbers!(false, |x| Wide::Float(x); f64 => F64);
numbers!(false, |x| Wide::Float(x.to_f32().into()); f8e4m3 => F8E4M3, f8e5m2 => F8E5M2, e8m0 => E8M0);
numbers!(false, |x| Wide::Float(x.to_f32().into()); f8e4m3fnuz => F8E4M3Fnuz, f8e5m2fnuz => F8E5M2Fnuz);
numbers!(false, |x| Wide::Float(x.to_f32().into()); f6e2m3 => F6E2M3, f6e3m2 => F6E3M2, f4e2m1 => F4E2M1);

/// The macro has rustc confirm each type before it asks for the value.
impl Entry {
    /// The entry for the constant that the closure gives.
    pub const fn number<T: Number, F: Fn() -> T>(source: &'static F) -> Self {
        Entry { source, scalar: T::SCALAR, is_integer: T::IS_INTEGER, is_number: T::IS_NUMBER }
    }

    /// Whether it is a constant of that type.
    pub const fn is<T: Number>(self) -> bool {
        matches!((self.scalar, T::SCALAR), (Some(own), Some(wanted)) if own as u8 == wanted as u8)
    }

    /// Whether it is a constant of any integer type.
    pub const fn is_integer(self) -> bool {
        self.is_integer
    }

    /// Whether it is a number or a `bool`.
    pub const fn is_number(self) -> bool {
        self.is_number
    }

    /// The constant, of which [`Self::is`] holds.
    pub fn get<T: Number>(self) -> T {
        *(&*self.source.value() as &dyn Any).downcast_ref().expect("its type has been confirmed")
    }

    /// The constant, of which [`Self::is_integer`] holds.
    pub fn integer(self) -> i128 {
        let Wide::Integer(number) = self.widen() else { panic!("its type has been confirmed") };
        number
    }

    /// The constant, to be cast.
    pub fn widen(self) -> Wide {
        self.source.value().widen()
    }
}
