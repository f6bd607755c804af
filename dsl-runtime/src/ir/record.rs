//! Records: the one kind of type that tuples, structs, enums, references and closures all are, and their layout in
//! memory, which is C's.

use super::{Repr, Type};
use crate::object::StructLayout;
use serde::{Deserialize, Serialize};

/// The most fields that a record may have, counting nested fields.
pub const MAX_FIELDS: usize = 512;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Record<T> {
    pub kind: RecordKind,
    /// As messages give it. A tuple has none.
    pub name: Box<str>,
    /// A tuple's are named by their numbers.
    pub fields: Vec<(Box<str>, T)>,
    pub repr: Repr,
}

/// Tells one of the front end's declarations from the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity(pub u32);

/// Two records are of one type only if these are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum RecordKind {
    Tuple,
    Struct(Identity),
    /// Its fields are the tag, and then a tuple or a struct for each variant. Those of the other variants are zero.
    Enum(Identity),
    /// Its generic argument is the type that it refers to, and its one field is an [`Origin`](Self::Origin).
    Reference {
        mutable: bool,
    },
    /// The variable or memory that a reference points into, and the way from there. Its fields are the part of that
    /// which is known only at run time, such as indexes.
    Origin(Identity),
    /// Any other type of the front end's, such as a closure's or a slice's.
    Other(Identity),
}

impl<T> Record<T> {
    pub fn new(kind: RecordKind, name: impl Into<Box<str>>, fields: Vec<(Box<str>, T)>) -> Self {
        Record { kind, name: name.into(), fields, repr: Repr::default() }
    }

    /// A record whose fields are named by their numbers.
    pub fn numbered(
        kind: RecordKind,
        name: impl Into<Box<str>>,
        fields: impl IntoIterator<Item = T>,
    ) -> Self {
        let fields = fields.into_iter().enumerate().map(|(index, field)| (index.to_string().into(), field));
        Record::new(kind, name, fields.collect())
    }

    pub fn map<U>(&self, mut map: impl FnMut(&T) -> U) -> Record<U> {
        let fields = self.fields.iter().map(|(name, field)| (name.clone(), map(field))).collect();
        Record { kind: self.kind, name: self.name.clone(), fields, repr: self.repr }
    }
}

/// Sizes and offsets saturate, and need a graph that has been specialised.
impl Record<Type> {
    /// Also gives the fields' offsets.
    fn layout(&self) -> (StructLayout, Vec<u64>) {
        let mut layout = StructLayout::new(self.repr);
        let offsets =
            self.fields.iter().map(|(_, field)| layout.place(field.bytes(), field.align().into())).collect();
        (layout, offsets)
    }

    /// This alone needs no array's length.
    pub fn align(&self) -> u32 {
        let mut layout = StructLayout::new(self.repr);
        self.fields.iter().for_each(|(_, field)| _ = layout.place(0, field.align().into()));
        layout.align() as u32
    }

    /// The byte at which each field starts.
    pub fn offsets(&self) -> Vec<u64> {
        self.layout().1
    }

    pub fn bytes(&self) -> u64 {
        self.layout().0.bytes()
    }
}
