//! What generated code uses to bring a kernel the items of other modules. The macros' `link` module has the scheme.

use crate::{bf16, e8m0, f4e2m1, f6e2m3, f6e3m2, f8e4m3, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f16, i4, u4};
use std::any::Any;
use std::marker::PhantomData;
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

/// What that function gives. `T` is the item if that is a type, and else `()`.
pub struct Carried<T: ?Sized> {
    /// The item's table of constants.
    pub table: Entry,
    /// For rustc to compare with the type that the item's name means where it is used.
    pub item: PhantomData<T>,
}

/// A constant of plain Rust that an item of a `#[kernels]` module uses, or a table of those.
#[derive(Clone, Copy)]
pub enum Entry {
    /// With its type, if kernels have that, and whether it is an integer.
    Number(&'static dyn Widen, Option<Scalar>, bool),
    /// One for each link of an item.
    Table(&'static [Entry]),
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

/// The macro knows the table's shape, and has rustc confirm each type before it asks for the value.
impl Entry {
    /// The entry for a constant.
    pub const fn number<T: Number>(value: &'static T) -> Self {
        Entry::Number(value, T::SCALAR, T::IS_INTEGER)
    }

    /// One of a table's.
    pub const fn at(self, index: usize) -> Self {
        let Entry::Table(entries) = self else { panic!("the entry is a table") };
        entries[index]
    }

    /// Whether it is a constant of that type.
    pub const fn is<T: Number>(self) -> bool {
        matches!((self, T::SCALAR), (Entry::Number(_, Some(own), _), Some(wanted)) if own as u8 == wanted as u8)
    }

    /// Whether it is a constant of any integer type.
    pub const fn is_integer(self) -> bool {
        matches!(self, Entry::Number(_, _, true))
    }

    fn value(self) -> &'static dyn Widen {
        let Entry::Number(value, ..) = self else { panic!("the entry is a constant") };
        value
    }

    /// The constant, of which [`Self::is`] holds.
    pub fn get<T: Number>(self) -> T {
        *(self.value() as &dyn Any).downcast_ref().expect("its type has been confirmed")
    }

    /// The constant, of which [`Self::is_integer`] holds.
    pub fn integer(self) -> i128 {
        let Wide::Integer(number) = self.widen() else { panic!("its type has been confirmed") };
        number
    }

    /// The constant, to be cast.
    pub fn widen(self) -> Wide {
        self.value().widen()
    }
}
