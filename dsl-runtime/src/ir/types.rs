//! The types of values.

use super::{Record, RecordKind, Scalar, Spread, Static, TileType};
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    /// Left to inference. A checked graph has none.
    Unknown(TypeClass),
    Scalar(Scalar),
    /// `usize` or `isize`, which only inference tells from this 64-bit integer. A checked graph has none.
    Size(Scalar),
    Array(Box<(Type, Static)>),
    Pointer {
        element: Box<Type>,
        mutable: bool,
    },
    Tile(Box<TileType>),
    /// In a checked graph only memory holds one, and no value is one.
    Record(Box<Record<Type>>),
    /// A generator of random numbers, held as its state.
    Prng,
}

/// What the syntax alone says about an unknown type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum TypeClass {
    Any,
    Integer,
    Float,
    /// A `u32` or a `usize`.
    Size(SizeUse),
    /// What a reference points into. That of a reference which is never made, as in a `None`, stays unknown.
    Origin,
    /// The type of an expression for which an error has been reported. It unifies with every type.
    Error,
}

/// Why an integer may be either a `u32` or a `usize`. If nothing decides which, the greatest of its uses does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum SizeUse {
    /// It is an index, and by default a `u32`.
    Index,
    /// It is declared a `usize`, which is the default.
    Declared,
    /// It comes from `len()`, and is by default a `u32`.
    Length,
}

impl Type {
    pub const USIZE: Type = Type::Size(Scalar::U64);
    pub const ISIZE: Type = Type::Size(Scalar::I64);

    pub fn array(element: Type, length: Static) -> Type {
        Type::Array(Box::new((element, length)))
    }

    pub fn tile(element: impl Into<Type>, shape: [Static; 2], spread: Spread) -> Type {
        Type::Tile(Box::new(TileType { element: element.into(), shape, spread }))
    }

    /// Whether all its lengths are numbers.
    pub fn is_plain(&self) -> bool {
        match self {
            Type::Array(array) => array.1.number().is_some() && array.0.is_plain(),
            Type::Record(record) => record.fields.iter().all(|(_, field)| field.is_plain()),
            _ => true,
        }
    }

    /// Whether the test holds for it, or for any element, field or pointee within it.
    pub fn contains(&self, test: &impl Fn(&Type) -> bool) -> bool {
        test(self)
            || match self {
                Type::Array(array) => array.0.contains(test),
                Type::Pointer { element, .. } => element.contains(test),
                Type::Record(record) => record.fields.iter().any(|(_, field)| field.contains(test)),
                _ => false,
            }
    }

    /// Whether no array within it waits for a parameter.
    pub fn has_known_lengths(&self) -> bool {
        !self.contains(&|part| matches!(part, Type::Array(array) if array.1.number().is_none()))
    }

    /// Whether it is a record, or an array of them.
    pub fn has_records(&self) -> bool {
        match self {
            Type::Array(array) => array.0.has_records(),
            ty => matches!(ty, Type::Record(_)),
        }
    }

    /// The types that stand for it once records are flattened, in order. An array of records gives an array of each
    /// leaf of the record.
    pub fn leaves(&self) -> Vec<Type> {
        match self {
            Type::Record(record) => record.fields.iter().flat_map(|(_, field)| field.leaves()).collect(),
            Type::Array(array) => {
                array.0.leaves().into_iter().map(|leaf| Type::array(leaf, array.1.clone())).collect()
            }
            _ => vec![self.clone()],
        }
    }

    /// Turns each `usize` and `isize` in it into the plain integer.
    pub fn erase_sizes(&mut self) {
        match self {
            Type::Size(scalar) => *self = Type::Scalar(*scalar),
            Type::Array(array) => array.0.erase_sizes(),
            Type::Pointer { element, .. } => element.erase_sizes(),
            Type::Tile(tile) => tile.element.erase_sizes(),
            Type::Record(record) => record.fields.iter_mut().for_each(|(_, field)| field.erase_sizes()),
            Type::Unknown(_) | Type::Scalar(_) | Type::Prng => {}
        }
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
            Type::Scalar(scalar) | Type::Size(scalar) => *scalar,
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
        match self {
            Type::Array(array) => array.0.bytes().saturating_mul(array.1.known().into()),
            Type::Record(record) => record.bytes(),
            _ => self.scalar().bytes().into(),
        }
    }

    /// The alignment in memory.
    pub fn align(&self) -> u32 {
        match self {
            Type::Array(array) => array.0.align(),
            Type::Record(record) => record.align(),
            _ => self.scalar().bytes(),
        }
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
            Type::Unknown(TypeClass::Integer) => f.write_str("{integer}"),
            Type::Unknown(TypeClass::Float) => f.write_str("{float}"),
            Type::Size(Scalar::U64) | Type::Unknown(TypeClass::Size(SizeUse::Declared)) => {
                f.write_str("usize")
            }
            Type::Size(_) => f.write_str("isize"),
            Type::Unknown(TypeClass::Size(_)) => f.write_str("u32"),
            Type::Unknown(_) => f.write_str("_"),
            Type::Scalar(scalar) => scalar.fmt(f),
            Type::Prng => f.write_str("Prng"),
            Type::Record(record) if record.kind == RecordKind::Tuple => {
                let fields: Vec<_> = record.fields.iter().map(|(_, ty)| ty.to_string()).collect();
                write!(f, "({}{})", fields.join(", "), if fields.len() == 1 { "," } else { "" })
            }
            Type::Record(record) => record.name.fmt(f),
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
