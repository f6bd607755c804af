//! The types that a kernel is passed. Takes a declared type, and gives it as a launcher sees it.

use super::{ArgumentKind, Declarations, RecordKind, Type};
use crate::object::DataType;

impl ArgumentKind {
    /// Whether it is a struct, a tuple, an array or an enum that is passed by value.
    pub fn is_aggregate(&self) -> bool {
        matches!(self, ArgumentKind::Value(Type::Array(_) | Type::Record(_)))
    }
}

impl Declarations {
    /// An argument's type, or that of the elements behind its address. The graph must have been specialised.
    pub fn passed_type(&self, kind: &ArgumentKind) -> DataType {
        match kind {
            ArgumentKind::Value(Type::Pointer { element, .. }) => self.data_type(element),
            ArgumentKind::Value(ty) | ArgumentKind::Slice { element: ty, .. } => self.data_type(ty),
            ArgumentKind::Matrix { element, .. } | ArgumentKind::Tensor { element, .. } => (*element).into(),
        }
    }

    fn data_type(&self, ty: &Type) -> DataType {
        let record = match ty {
            Type::Array(array) => {
                return DataType::Array(Box::new(self.data_type(&array.0)), array.1.known());
            }
            Type::Pointer { element, mutable } => {
                return DataType::Pointer { element: Box::new(self.data_type(element)), mutable: *mutable };
            }
            Type::Record(record) => record,
            _ => return ty.scalar().into(),
        };
        // The fields show what any generic arguments are.
        let name = record.name.split('<').next().unwrap_or_default().to_owned();
        if let RecordKind::Enum(identity) = record.kind {
            let numbers =
                self.discriminants.iter().find(|row| row.0 == identity).map(|row| row.1.iter().copied());
            let names = record.fields[1..].iter().map(|(name, _)| name.to_string());
            let variants = names.zip(numbers.expect("an argument's enums are declared")).collect();
            return DataType::Enum { name, tag: record.fields[0].1.scalar(), variants };
        }
        DataType::Struct {
            name: (record.kind != RecordKind::Tuple).then_some(name),
            fields: record.fields.iter().map(|(name, ty)| (name.to_string(), self.data_type(ty))).collect(),
            repr: record.repr,
        }
    }
}
