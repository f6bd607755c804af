//! The image of a record in memory: takes its type, and converts between its scalars and the array of unsigned *units*
//! that has the same bytes.
//!
//! A unit is as wide as the record is aligned, up to a word. So each scalar lies inside one unit or fills several.

use super::builder::Builder;
use crate::ir::Operator::*;
use crate::ir::*;

pub struct Image {
    unit: Scalar,
    length: u64,
    /// Each scalar's offset in bytes and its type, in the order of the type's leaves.
    scalars: Vec<(u64, Scalar)>,
}

/// The scalars of each of the type's leaves.
fn leaves(ty: &Type) -> Vec<Vec<(u64, Scalar)>> {
    let moved = |leaf: &[(u64, Scalar)], by: u64| Vec::from_iter(leaf.iter().map(|&(at, ty)| (at + by, ty)));
    match ty {
        Type::Record(record) => {
            let fields = record.fields.iter().zip(record.offsets());
            fields
                .flat_map(|((_, ty), offset)| leaves(ty).into_iter().map(move |leaf| moved(&leaf, offset)))
                .collect()
        }
        Type::Array(array) => {
            let (stride, length) = (array.0.bytes(), u64::from(array.1.known()));
            let repeated =
                |leaf: Vec<_>| (0..length).flat_map(|index| moved(&leaf, index * stride)).collect();
            leaves(&array.0).into_iter().map(repeated).collect()
        }
        _ => vec![vec![(0, ty.scalar())]],
    }
}

impl Image {
    /// For an address with that alignment.
    pub fn of(ty: &Type, align: u64) -> Image {
        let scalars = leaves(ty).concat();
        // A packed record inside may have scalars off their own alignment.
        let misplaced = scalars.iter().filter(|&&(at, ty)| at % u64::from(ty.bytes()) != 0);
        let offsets = misplaced.fold(align | ty.bytes() | 4, |all, (at, _)| all | at);
        let unit = [Scalar::U8, Scalar::U16, Scalar::U32][offsets.trailing_zeros() as usize];
        Image { unit, length: ty.bytes() / u64::from(unit.bytes()), scalars }
    }

    pub fn ty(&self) -> Type {
        Type::array(self.unit.into(), Static::Number(self.length as u32))
    }

    /// The units that a scalar touches, each with the bit of the unit and the bit of the scalar where they meet.
    fn overlaps(&self, (offset, ty): (u64, Scalar)) -> impl Iterator<Item = (usize, u64, u64)> {
        let size = u64::from(self.unit.bytes());
        let bytes = (0..u64::from(ty.bytes())).step_by(size as usize);
        bytes.map(move |byte| (((offset + byte) / size) as usize, (offset + byte) % size * 8, byte * 8))
    }

    /// Padding is zero.
    pub fn units(&self, b: &mut Builder, values: &[Value]) -> Values {
        let mut units = Values::from_elem(b.constant(self.unit, 0), self.length as usize);
        for (&scalar, &value) in self.scalars.iter().zip(values) {
            let bits = if scalar.1 == Scalar::Bool {
                b.cast(value, Scalar::U8)
            } else {
                b.bitcast(value, scalar.1.unsigned())
            };
            for (unit, in_unit, in_scalar) in self.overlaps(scalar) {
                let part = b.op_constant(Shr, bits, in_scalar);
                let part = b.cast(part, self.unit);
                let placed = b.op_constant(Shl, part, in_unit);
                units[unit] = b.op(Or, &[units[unit], placed]);
            }
        }
        units
    }

    pub fn scalars(&self, b: &mut Builder, units: &[Value]) -> Values {
        let read = |&(offset, ty): &(u64, Scalar)| {
            let unsigned = if ty == Scalar::Bool { Scalar::U8 } else { ty.unsigned() };
            let mut bits = b.constant(unsigned, 0);
            for (unit, in_unit, in_scalar) in self.overlaps((offset, ty)) {
                let part = b.op_constant(Shr, units[unit], in_unit);
                let part = b.cast(part, unsigned);
                let placed = b.op_constant(Shl, part, in_scalar);
                bits = b.op(Or, &[bits, placed]);
            }
            if ty == Scalar::Bool { b.compare_constant(Comparison::Ne, bits, 0) } else { b.bitcast(bits, ty) }
        };
        self.scalars.iter().map(read).collect()
    }
}
