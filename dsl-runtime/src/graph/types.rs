//! The types of values.

use super::indexed::serialize_by_index;
use super::{Spread, Static, TileType};
use serde::{Deserialize, Serialize};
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
}

serialize_by_index!(Scalar);

#[doc(hidden)]
impl Scalar {
    pub const ALL: [Scalar; 21] = {
        use Scalar::*;
        [
            Bool, U8, U16, U32, U64, I8, I16, I32, I64, F16, Bf16, F32, F64, F8E4M3, F8E5M2, F8E4M3Fnuz,
            F8E5M2Fnuz, F6E2M3, F6E3M2, F4E2M1, E8M0,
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
        ][self as usize]
    }

    pub const fn bits(self) -> u32 {
        [1, 8, 16, 32, 64, 8, 16, 32, 64, 16, 16, 32, 64, 8, 8, 8, 8, 6, 6, 4, 8][self as usize]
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

    /// A float of 8 bits or fewer, which can be moved, converted and multiplied as a matrix, but has no arithmetic.
    pub fn is_small_float(self) -> bool {
        self as u8 > Self::F64 as u8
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

    /// All of the type's bits.
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// The type's highest bit.
    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// The number that an integer's or a `bool`'s bits stand for.
    pub fn integer(self, bits: u64) -> i128 {
        let negative = self.is_signed() && bits & self.sign_bit() != 0;
        i128::from(bits) - (i128::from(negative) << self.bits())
    }

    /// The numbers that an integer type or `bool` holds.
    pub fn range(self) -> std::ops::RangeInclusive<i128> {
        let least = if self.is_signed() { -i128::from(self.sign_bit()) } else { 0 };
        least..=least + i128::from(self.mask())
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    /// Left to inference. A checked graph has none.
    Unknown(TypeClass),
    Scalar(Scalar),
    Array(Box<(Type, Static)>),
    Pointer {
        element: Box<Type>,
        mutable: bool,
    },
    Tile(Box<TileType>),
    /// A checked graph has none.
    Record(Box<Record<Type>>),
    /// A generator of random numbers, held as its state.
    Prng,
}

/// The fields of a tuple, which are named by their numbers, or of a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Record<T> {
    /// A struct's.
    pub name: Option<Box<str>>,
    pub fields: Vec<(Box<str>, T)>,
}

impl<T> Record<T> {
    pub fn map<U>(&self, mut map: impl FnMut(&T) -> U) -> Record<U> {
        Record {
            name: self.name.clone(),
            fields: self.fields.iter().map(|(name, field)| (name.clone(), map(field))).collect(),
        }
    }
}

/// The most fields of a record, those of its fields included.
pub const MAX_FIELDS: usize = 64;

/// What the syntax alone says of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TypeClass {
    Any,
    /// Any type, but the same wherever this number is.
    Shared(u32),
    Integer,
    Float,
    /// The type of a mistake that has been reported. It agrees with every type.
    Error,
}

impl Type {
    pub fn array(element: Type, length: Static) -> Type {
        Type::Array(Box::new((element, length)))
    }

    pub fn tile(element: impl Into<Type>, shape: [Static; 2], spread: Spread) -> Type {
        Type::Tile(Box::new(TileType { element: element.into(), shape, spread }))
    }

    /// How many fields it has, those of its fields included.
    pub fn fields_within(&self) -> usize {
        let Type::Record(record) = self else { return 0 };
        record.fields.iter().map(|(_, field)| 1 + field.fields_within()).sum()
    }

    pub fn as_tile(&self) -> Option<&TileType> {
        match self {
            Type::Tile(tile) => Some(tile),
            _ => None,
        }
    }

    /// The type under all of the array's or tile's dimensions. A pointer is its 64-bit address.
    pub fn scalar(&self) -> Scalar {
        match self {
            Type::Scalar(scalar) => *scalar,
            Type::Array(array) => array.0.scalar(),
            Type::Tile(tile) => tile.element.scalar(),
            Type::Pointer { .. } => Scalar::U64,
            Type::Prng => Scalar::U32,
            Type::Unknown(_) | Type::Record(_) => {
                unreachable!("a checked graph has no unknown types and no records")
            }
        }
    }

    /// An array's element and length. The graph must have been specialised.
    pub fn as_array(&self) -> Option<(&Type, u32)> {
        match self {
            Type::Array(array) => Some((&array.0, array.1.known())),
            _ => None,
        }
    }

    /// How many scalars or tiles the type holds, saturating. The graph must have been specialised.
    pub fn count(&self) -> u64 {
        self.as_array().map_or(1, |(element, length)| element.count().saturating_mul(length.into()))
    }

    /// The size in memory, saturating. The graph must have been specialised.
    pub fn bytes(&self) -> u64 {
        self.count().saturating_mul(self.scalar().bytes().into())
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Type::Scalar(scalar)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Unknown(TypeClass::Any | TypeClass::Shared(_) | TypeClass::Error) => f.write_str("_"),
            Type::Unknown(TypeClass::Integer) => f.write_str("{integer}"),
            Type::Unknown(TypeClass::Float) => f.write_str("{float}"),
            Type::Scalar(scalar) => scalar.fmt(f),
            Type::Prng => f.write_str("Prng"),
            Type::Record(record) => match &record.name {
                Some(name) => name.fmt(f),
                None => write!(
                    f,
                    "({})",
                    record.fields.iter().map(|(_, ty)| ty.to_string()).collect::<Vec<_>>().join(", ")
                ),
            },
            Type::Array(array) => write!(f, "[{}; {}]", array.0, array.1),
            Type::Tile(tile) => {
                let (name, [rows, columns]) =
                    (if tile.spread == Spread::Wave { "WaveTile" } else { "Tile" }, &tile.shape);
                write!(f, "{name}<{}, {rows}, {columns}>", tile.element)
            }
            Type::Pointer { element, mutable } => {
                write!(f, "*{} {element}", if *mutable { "mut" } else { "const" })
            }
        }
    }
}
