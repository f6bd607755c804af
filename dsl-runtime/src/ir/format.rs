//! What an [`Operation::Print`](super::Operation::Print) says: text, with the node's operands shown in it.
//!
//! A format gives the structure of tuples, structs and enums, whose fields are separate operands. It leaves open each
//! operand's type, since an array's length may depend on a parameter.

pub use crate::object::printing::{Align, Count, Notation, Stream, Style};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Format {
    pub stream: Stream,
    pub segments: Vec<Segment>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Segment {
    Text(String),
    /// The node's file and line.
    Place,
    /// A [`Count::Given`] is the index of an operand, which is an unsigned integer.
    Value(Shown, Style),
}

/// A value of the source, in terms of the operands that hold it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Shown {
    /// The operand with this index: a scalar, a pointer, a tile, or an array of those.
    Operand(u32),
    /// A string literal.
    Str(String),
    /// An array whose elements are not one operand.
    List(Vec<Shown>),
    /// A tuple if the name is empty, and otherwise a struct or a variant whose fields have no names.
    Tuple(String, Vec<Shown>),
    Struct(String, Vec<(String, Shown)>),
    /// The operand with this index is a `u32`, which says which of the variants to show.
    Enum(u32, Vec<Shown>),
}

/// Which record an [`Operation::Append`](super::Operation::Append) makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Entry {
    /// An index in [`Declarations::templates`](super::Declarations::templates).
    pub template: u32,
    /// 0 for the message's scalars, and from 1 on for its tiles.
    pub part: u32,
}

impl Format {
    /// The text between the values, with `{}` for each value.
    pub fn outline(&self) -> String {
        let text = self.segments.iter().map(|segment| match segment {
            Segment::Text(text) => text,
            Segment::Place | Segment::Value(..) => "{}",
        });
        text.collect()
    }
}
