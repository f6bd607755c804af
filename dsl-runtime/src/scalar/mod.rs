//! The scalar types, which both the hardware's tables and the control graph use. This is the lowest layer.
//!
//! `small_float` converts floats of 8 bits or fewer on the host, `constants` names numbers such as `MAX`, and `indexed`
//! serialises public enums.

mod constants;
pub(crate) mod indexed;
pub mod small_float;

pub use constants::constants_of;

use half::{bf16, f16};
use indexed::serialize_by_index;
use std::fmt;

/// A type that holds one number or truth value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scalar {
    /// `bool`: in memory, a byte that is 0 or 1.
    Bool,
    /// `u8`.
    U8,
    /// `u16`.
    U16,
    /// `u32`.
    U32,
    /// `u64`.
    U64,
    /// `i8`.
    I8,
    /// `i16`.
    I16,
    /// `i32`.
    I32,
    /// `i64`.
    I64,
    /// `half::f16`.
    F16,
    /// `half::bf16`.
    Bf16,
    /// `f32`.
    F32,
    /// `f64`.
    F64,
    /// The OCP 8-bit float with 4 bits of exponent.
    F8E4M3,
    /// The OCP 8-bit float with 5 bits of exponent.
    F8E5M2,
    /// gfx942's 8-bit float with 4 bits of exponent.
    F8E4M3Fnuz,
    /// gfx942's 8-bit float with 5 bits of exponent.
    F8E5M2Fnuz,
    /// The 6-bit float with 2 bits of exponent.
    F6E2M3,
    /// The 6-bit float with 3 bits of exponent.
    F6E3M2,
    /// The 4-bit float.
    F4E2M1,
    /// A block's scale: a power of two.
    E8M0,
    /// The unsigned 4-bit integer.
    U4,
    /// The signed 4-bit integer.
    I4,
}

serialize_by_index!(Scalar);

#[doc(hidden)]
impl Scalar {
    pub const ALL: [Scalar; 23] = {
        use Scalar::*;
        [
            Bool, U8, U16, U32, U64, I8, I16, I32, I64, F16, Bf16, F32, F64, F8E4M3, F8E5M2, F8E4M3Fnuz,
            F8E5M2Fnuz, F6E2M3, F6E3M2, F4E2M1, E8M0, U4, I4,
        ]
    };

    pub fn name(self) -> &'static str {
        [
            "bool",
            "u8",
            "u16",
            "u32",
            "u64",
            "i8",
            "i16",
            "i32",
            "i64",
            "f16",
            "bf16",
            "f32",
            "f64",
            "f8e4m3",
            "f8e5m2",
            "f8e4m3fnuz",
            "f8e5m2fnuz",
            "f6e2m3",
            "f6e3m2",
            "f4e2m1",
            "e8m0",
            "u4",
            "i4",
        ][self as usize]
    }

    pub const fn bits(self) -> u32 {
        [1, 8, 16, 32, 64, 8, 16, 32, 64, 16, 16, 32, 64, 8, 8, 8, 8, 6, 6, 4, 8, 4, 4][self as usize]
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    pub fn is_integer(self) -> bool {
        self.is_signed() || self.is_unsigned()
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16 | Self::F32 | Self::F64)
    }

    /// Whether it is a float of 8 bits or fewer. Those can be moved, converted and used in an MMA, but have no
    /// other arithmetic.
    pub fn is_small_float(self) -> bool {
        (Self::F8E4M3 as u8..=Self::E8M0 as u8).contains(&(self as u8))
    }

    /// Whether it is an integer of 4 bits. Those can be moved and converted, but have no arithmetic, and so
    /// [`Self::is_integer`] leaves them out.
    pub fn is_nibble(self) -> bool {
        matches!(self, Self::U4 | Self::I4)
    }

    /// Whether it is a small float or a nibble, which a register holds as its bare code.
    pub fn is_code(self) -> bool {
        self.is_small_float() || self.is_nibble()
    }

    /// The unsigned integer of the same size.
    pub fn unsigned(self) -> Scalar {
        match self.bytes() {
            1 => Self::U8,
            2 => Self::U16,
            4 => Self::U32,
            _ => Self::U64,
        }
    }

    /// A mask of all the type's bits.
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// The type's highest bit.
    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// The number that an integer's or a `bool`'s bits stand for.
    pub fn integer(self, bits: u64) -> i128 {
        let negative = (self.is_signed() || self == Self::I4) && bits & self.sign_bit() != 0;
        i128::from(bits) - (i128::from(negative) << self.bits())
    }

    /// The numbers that an integer type or `bool` holds.
    pub fn range(self) -> std::ops::RangeInclusive<i128> {
        let least = if self.is_signed() || self == Self::I4 { -i128::from(self.sign_bit()) } else { 0 };
        least..=least + i128::from(self.mask())
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The exact value of a float's bits.
pub fn float_value(ty: Scalar, bits: u64) -> f64 {
    match ty {
        Scalar::F16 => f16::from_bits(bits as u16).to_f64(),
        Scalar::Bf16 => bf16::from_bits(bits as u16).to_f64(),
        Scalar::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}
