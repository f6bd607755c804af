//! The integers of 4 bits, as the host holds them.

use std::fmt;

macro_rules! nibbles {
    ($($(#[$doc:meta])* $name:ident($byte:ty): $least:literal..=$most:literal,)*) => {$(
        $(#[$doc])*
        ///
        /// It has no arithmetic. A matrix packs two in a byte, the first in the low bits.
        #[allow(non_camel_case_types, reason = "named as Rust's own integers are")]
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(transparent)]
        pub struct $name($byte);

        impl $name {
            /// The least.
            pub const MIN: Self = Self($least);
            /// The greatest.
            pub const MAX: Self = Self($most);

            /// That number, if it is in range.
            pub const fn new(number: $byte) -> Option<Self> {
                if matches!(number, $least..=$most) { Some(Self(number)) } else { None }
            }

            /// Its value.
            pub const fn get(self) -> $byte {
                self.0
            }

            /// The number that is encoded in the low 4 bits. The others are ignored.
            pub const fn from_bits(bits: u8) -> Self {
                Self(((bits << 4) as $byte) >> 4)
            }

            /// Its encoding, in the low 4 bits.
            pub const fn to_bits(self) -> u8 {
                self.0 as u8 & 0xf
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.0, f)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.0, f)
            }
        }
    )*};
}

nibbles! {
    /// An unsigned integer of 4 bits: 0 to 15.
    u4(u8): 0..=15,
    /// A signed integer of 4 bits, in two's complement: -8 to 7.
    i4(i8): -8..=7,
}

macro_rules! widenings {
    ($name:ident => $($wider:ty),*) => {$(
        impl From<$name> for $wider {
            fn from(value: $name) -> Self {
                value.0 as Self
            }
        }
    )*};
}

widenings!(u4 => u8, u16, u32, u64, i8, i16, i32, i64, f32, f64);
widenings!(i4 => i8, i16, i32, i64, f32, f64);
