//! A buffer that starts at a tile's first element, so that offsets are small however large the matrix is. A lane whose
//! access lies outside the matrix gives an offset outside the window, which the hardware's range check drops.

use super::super::layout::Point;
use super::super::source::bytes_of;
use crate::graph::Operator::*;
use crate::graph::*;
use crate::passes::builder::Builder;

pub struct Window {
    pub words: Values,
    pub element: Scalar,
    /// The bytes from one row to the next.
    pub pitch: Value,
    /// How many rows and columns are inside, unless all are.
    pub inside: Point<Option<Value>>,
}

impl Window {
    /// The offset of a byte of the vector at `at` from a lane's position, if that element of the vector is inside. A row
    /// above the window is a huge one.
    pub fn offset(&self, b: &mut Builder, lane: Point<Value>, at: Point, byte: u32, element: u32) -> Value {
        let (down, across) =
            (b.op(Mul, &[lane[Dim::Row], self.pitch]), bytes_of(b, lane[Dim::Column], self.element));
        let (first, further) =
            (b.op(Add, &[down, across]), b.op_constant(Mul, self.pitch, at[Dim::Row].into()));
        let (mut offset, outside) = (b.op(Add, &[first, further]), b.u32(WINDOW_BYTES));
        if let Some(rows) = self.inside[Dim::Row] {
            let row = b.op_constant(Add, lane[Dim::Row], at[Dim::Row].into());
            let is_inside = b.compare(Comparison::Lt, row, rows);
            offset = b.select(is_inside, offset, outside);
        }
        let is_inside = self.has_column(b, lane, at[Dim::Column] + element);
        let offset = b.select(is_inside, offset, outside);
        b.op_constant(Add, offset, (at[Dim::Column] * self.element.bits() / 8 + byte).into())
    }

    /// Whether the column so far beyond a lane's own is inside.
    pub fn has_column(&self, b: &mut Builder, lane: Point<Value>, column: u32) -> Value {
        match self.room(b, lane) {
            Some(room) => b.compare_constant(Comparison::Gt, room, column.into()),
            None => b.bool(true),
        }
    }

    /// How many columns are inside, from a lane's own on.
    fn room(&self, b: &mut Builder, lane: Point<Value>) -> Option<Value> {
        Some(b.op(SaturatingSub, &[self.inside[Dim::Column]?, lane[Dim::Column]]))
    }

    /// The bits of that byte of a vector that are inside.
    pub fn byte_mask(&self, b: &mut Builder, lane: Point<Value>, at: Point, byte: u32) -> Value {
        let (room, width) = (self.room(b, lane).expect("an irregular tile has edges"), self.element.bits());
        let bits = b.op_constant(Mul, room, width.into());
        let bits = b.op_constant(SaturatingSub, bits, (at[Dim::Column] * width + 8 * byte).into());
        let (bits, one) = (b.op_constant(Min, bits, 8), b.u32(1));
        let above = b.op(Shl, &[one, bits]);
        b.op_constant(Sub, above, 1)
    }
}
