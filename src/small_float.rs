//! The floats of 8 bits and fewer, as the host holds them. They convert exactly as a kernel's `as` does.

use std::fmt;
use wavesmith_runtime::ir::Scalar;
use wavesmith_runtime::scalar::small_float::{Constant, constant, decode, encode};

/// Defines the constant of that name.
macro_rules! constant {
    (MIN: $scalar:ident) => {
        constant!("The least finite value.", MIN = Min, $scalar);
    };
    (MAX: $scalar:ident) => {
        constant!("The largest finite value.", MAX = Max, $scalar);
    };
    (MIN_POSITIVE: $scalar:ident) => {
        constant!("The least positive normal value.", MIN_POSITIVE = MinPositive, $scalar);
    };
    (EPSILON: $scalar:ident) => {
        constant!("The difference between 1 and the next larger value.", EPSILON = Epsilon, $scalar);
    };
    (ZERO: $scalar:ident) => {
        constant!("Positive zero.", ZERO = Zero, $scalar);
    };
    (ONE: $scalar:ident) => {
        constant!("1.", ONE = One, $scalar);
    };
    (NAN: $scalar:ident) => {
        constant!("Not a number.", NAN = Nan, $scalar);
    };
    (INFINITY: $scalar:ident) => {
        constant!("Infinity.", INFINITY = Infinity, $scalar);
    };
    (NEG_INFINITY: $scalar:ident) => {
        constant!("Negative infinity.", NEG_INFINITY = NegInfinity, $scalar);
    };
    ($doc:literal, $name:ident = $constant:ident, $scalar:ident) => {
        #[doc = $doc]
        pub const $name: Self =
            Self(constant(Scalar::$scalar, Constant::$constant).expect("the format has it"));
    };
}

macro_rules! small_floats {
    ($($(#[$doc:meta])* $name:ident => $scalar:ident [$($constant:ident)*],)*) => {$(
        $(#[$doc])*
        ///
        /// It has no arithmetic. `==` compares values, as on any float; the default has no bit set.
        #[allow(non_camel_case_types, reason = "named as Rust's own floats are")]
        #[derive(Clone, Copy, Default)]
        #[repr(transparent)]
        pub struct $name(u8);

        impl $name {
            constant!(MIN: $scalar);
            constant!(MAX: $scalar);
            constant!(MIN_POSITIVE: $scalar);
            constant!(EPSILON: $scalar);
            constant!(ONE: $scalar);
            $(constant!($constant: $scalar);)*

            /// The number that is encoded in the low bits. Any others are ignored.
            pub const fn from_bits(bits: u8) -> Self {
                Self(bits & Scalar::$scalar.mask() as u8)
            }

            /// Its encoding, in the low bits.
            pub const fn to_bits(self) -> u8 {
                self.0
            }

            /// The nearest number, ties to even. Whatever is too large, infinity included, becomes the largest.
            pub fn from_f32(value: f32) -> Self {
                Self(encode(Scalar::$scalar, value))
            }

            /// Exactly its value.
            pub fn to_f32(self) -> f32 {
                decode(Scalar::$scalar, self.0)
            }
        }

        impl From<$name> for f32 {
            fn from(value: $name) -> f32 {
                value.to_f32()
            }
        }

        impl From<$name> for f64 {
            fn from(value: $name) -> f64 {
                value.to_f32().into()
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.to_f32(), f)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.to_f32(), f)
            }
        }
    )*};
}

small_floats! {
    /// OCP's 8-bit float with 4 bits of exponent ("fp8"): up to 448, with NaN but no infinity.
    f8e4m3 => F8E4M3 [ZERO NAN],
    /// OCP's 8-bit float with 5 bits of exponent ("bf8"): up to 57344, with infinities and NaN.
    f8e5m2 => F8E5M2 [ZERO NAN INFINITY NEG_INFINITY],
    /// gfx942's "fp8": up to 240, with one zero, one NaN and no infinity.
    f8e4m3fnuz => F8E4M3Fnuz [ZERO NAN],
    /// gfx942's "bf8": up to 57344, with one zero, one NaN and no infinity.
    f8e5m2fnuz => F8E5M2Fnuz [ZERO NAN],
    /// The 6-bit float with 2 bits of exponent ("fp6"): up to 7.5. A matrix packs four in three bytes.
    f6e2m3 => F6E2M3 [ZERO],
    /// The 6-bit float with 3 bits of exponent ("bf6"): up to 28. A matrix packs four in three bytes.
    f6e3m2 => F6E3M2 [ZERO],
    /// The 4-bit float: up to 6. A matrix packs two in a byte.
    f4e2m1 => F4E2M1 [ZERO],
    /// The scale of a block of small floats: a power of two from 2⁻¹²⁷ to 2¹²⁷, or NaN.
    e8m0 => E8M0 [NAN],
}
