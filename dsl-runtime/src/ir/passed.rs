//! The types that a kernel is passed. Takes a declared type, and gives it as a launcher sees it.

use super::{ArgumentKind, Type};
use crate::object::DataType;

impl ArgumentKind {
    /// A value's type, or that of the elements behind an address. The graph must have been specialised.
    pub fn data_type(&self) -> DataType {
        match self {
            ArgumentKind::Value(Type::Pointer { element, .. }) => element.data_type(),
            ArgumentKind::Value(ty) | ArgumentKind::Slice { element: ty, .. } => ty.data_type(),
            ArgumentKind::Matrix { element, .. } | ArgumentKind::Tensor { element, .. } => (*element).into(),
        }
    }
}

impl Type {
    fn data_type(&self) -> DataType {
        match self {
            Type::Array(array) => DataType::Array(Box::new(array.0.data_type()), array.1.known()),
            Type::Pointer { element, mutable } => {
                DataType::Pointer { element: Box::new(element.data_type()), mutable: *mutable }
            }
            Type::Record(record) => DataType::Struct {
                name: (record.kind != super::RecordKind::Tuple).then(|| record.name.to_string()),
                fields: record.fields.iter().map(|(name, ty)| (name.to_string(), ty.data_type())).collect(),
                repr: Default::default(),
            },
            _ => self.scalar().into(),
        }
    }
}
