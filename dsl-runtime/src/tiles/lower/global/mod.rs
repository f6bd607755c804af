//! Lowers loads, stores and atomics of tiles in global memory to buffer instructions.
//!
//! `matrix.rs` explains how the hardware's range check handles the edges of a *regular* tile. The files here
//! build that fast path, and the slow paths for the other cases:
//!
//! | File | Job | Its slow path |
//! |---|---|---|
//! | `load.rs` | Loads | If an edge cuts a vector, loads the tile an element at a time |
//! | `store.rs` | Stores and atomics | Stores a vector that an edge cuts an element at a time |
//! | `bands.rs` | Covers a tile with buffer descriptors | Loops over bands if rows are far apart or a side wraps |
//!
//! This file has what they share. A [`GlobalTile`] is made from an operation's lowered operands, and lists
//! the vectors that a lane moves in a given layout. No two lanes of that layout may share a byte.

mod bands;
mod load;
mod store;

use super::descriptor::BufferDescriptor;
use super::threads::{Edge, coordinate, is_first_copy};
use crate::ir::Operator::*;
use crate::ir::*;
use crate::opt::builder::Builder;
use crate::opt::fragment::unit_of;
use crate::tiles::layout::{Digit, MAX_VECTOR, Point, TileLayout, binary_part, index_of, positions};
use crate::tiles::matrix::{MatrixView, Rows, wraps};
use std::ops::RangeInclusive;

/// A row number that is outside every buffer descriptor, for a lane that must not access memory.
const NOWHERE: u32 = 1 << 31;

/// A tile at its position in a matrix.
pub struct GlobalTile<'a> {
    pub access: &'a MatrixAccess,
    pub source: MatrixView,
    pub origin: Point<Value>,
    pub size: Point,
    /// The bytes that software pipelining adds to each address.
    pub ahead: Value,
    /// For a gather or scatter: the matrix row for each of the lane's own rows, and the slot digits that
    /// index that list.
    gathered: Option<(Vec<Value>, &'a [Digit])>,
}

/// Consecutive elements of one row that a lane holds. The first is at `lane + at`.
#[derive(Clone, Copy)]
struct Vector {
    /// The part of the position that is computed at run time.
    lane: Point<Value>,
    /// The part that is a constant.
    at: Point,
    /// In elements.
    length: u32,
    bytes: u32,
}

impl<'a> GlobalTile<'a> {
    /// `origin` starts with the row and the column, and `view` with the view's operands.
    pub fn new(
        b: &mut Builder,
        access: &'a MatrixAccess,
        origin: &[Value],
        view: &[Value],
        size: Point,
        gathered: Option<(Vec<Value>, &'a [Digit])>,
    ) -> Self {
        let ahead = if access.tested.is_some() { view[VIEW_OPERANDS] } else { b.u32(0) };
        let origin = Point([if gathered.is_some() { b.u32(0) } else { origin[0] }, origin[1]]);
        GlobalTile { access, source: MatrixView::new(b, access, view), origin, size, ahead, gathered }
    }

    fn rows(&self) -> Rows {
        if self.gathered.is_some() { Rows::Any } else { Rows::Adjacent(self.size[Dim::Row]) }
    }

    /// Whether that LDS DMA instruction can copy the tile.
    pub fn is_regular_for(&self, b: &mut Builder, dma: DmaKind) -> Value {
        match self.access.tested {
            Some(_) => b.bool(true),
            None => self.source.is_regular(b, self.origin, (self.rows(), self.size), [false; 2], Some(dma)),
        }
    }

    /// How many rows or columns, from the origin on, are inside the matrix. `None` if pipelining has made
    /// sure that all are.
    pub fn inside(&self, b: &mut Builder, dim: Dim) -> Option<Value> {
        match (self.access.tested, self.rows(), dim) {
            (Some(known), ..) if known[dim as usize] => None,
            (_, Rows::Any, Dim::Row) => Some(self.source.extent[dim]),
            _ => Some(self.source.inside(b, dim, self.origin[dim], self.size[dim])),
        }
    }

    /// The address of the tile and the bytes between its rows. The tile must be narrow.
    pub fn address(&self, b: &mut Builder) -> (Value, Value) {
        let pitch = self.source.pitch(b, self.rows());
        if self.rows() != Rows::Adjacent(1) {
            return (self.source.address_of(b, self.origin, Some(pitch)), pitch);
        }
        // A single row's pitch may have 64 bits, which makes its product long. The rows `x + 1` and `x + 2` of an
        // unrolled loop share the product for `x`, and the rest of their addresses is loop-invariant.
        let (row, further) = match b.graph.split_constant(self.origin[Dim::Row]) {
            (Some(row), further) if b.ranges[self.origin[Dim::Row]].min >= further => {
                (row, b.u32(further as u32))
            }
            _ => (self.origin[Dim::Row], b.u32(0)),
        };
        let address = self.source.address_of(b, self.origin.with(Dim::Row, further), None);
        let first_column = Point([row, b.u32(0)]);
        (MatrixView { address, ..self.source }.address_of(b, first_column, None), pitch)
    }

    /// One buffer descriptor for the whole tile, which must be narrow and must not wrap.
    pub fn descriptor(&self, b: &mut Builder) -> BufferDescriptor {
        let (address, pitch) = self.address(b);
        BufferDescriptor {
            words: b.descriptor(address),
            element: self.source.element,
            pitch,
            inside: Point::from_fn(|dim| self.inside(b, dim)),
            margin: None,
        }
    }

    /// The same, for accesses in a layout whose padding must be out of range even if the tile is wholly inside.
    fn descriptor_for(&self, b: &mut Builder, layout: &TileLayout) -> BufferDescriptor {
        let descriptor = self.descriptor(b);
        let end = |dim: Dim| {
            descriptor.inside[dim].or_else(|| layout.is_padded(dim).then(|| b.u32(self.size[dim])))
        };
        BufferDescriptor { inside: Point::from_fn(end), ..descriptor }
    }

    fn wraps(&self, b: &mut Builder, dim: Dim) -> Value {
        wraps(b, self.origin[dim], self.size[dim])
    }

    /// Lists a lane's vectors in slot order. The layout's lowest slot digits must be those of its vector.
    /// Rows count from the tile row `band`. Unless `all_copies`, only the first of the lanes that hold the
    /// same elements gets a row that is in range.
    fn vectors(&self, b: &mut Builder, layout: &TileLayout, band: Value, all_copies: bool) -> Vec<Vector> {
        let digits = layout.vector(Dim::Column, self.source.element).len();
        let (own, nowhere) = (Point::from_fn(|dim| coordinate(b, layout, dim)), b.u32(NOWHERE));
        let is_wanted = if all_copies { b.bool(true) } else { is_first_copy(b, layout) };
        let last_row = self.gathered.as_ref().and_then(|_| Edge::of(b, layout, Dim::Row));
        let vector = |at: Point| {
            let distance = at[Dim::Row];
            let (row, at) = match &self.gathered {
                Some((rows, slots)) => (rows[index_of(slots, at)], at.with(Dim::Row, 0)),
                None => (own[Dim::Row], at),
            };
            let mut row = b.op(Sub, &[row, band]);
            // A gathered row that is padding has any number. A load takes the band's first row instead.
            if let Some(edge) = last_row {
                let is_inside = edge.contains(b, distance);
                let other = if all_copies { b.u32(0) } else { nowhere };
                row = b.select(is_inside, row, other);
            }
            let lane = own.with(Dim::Row, b.select(is_wanted, row, nowhere));
            Vector { lane, at, length: 1 << digits, bytes: (self.source.element.bits() << digits) / 8 }
        };
        positions(&layout.slots[digits..]).into_iter().map(vector).collect()
    }

    /// The description and the address operands of a buffer access of `bytes` bytes.
    fn request(&self, descriptor: &BufferDescriptor, offset: Value, bytes: u32) -> (Box<Access>, Values) {
        let unit = match self.access.atomic {
            Some(_) => self.source.element,
            None => unit_of(bytes),
        };
        let (memory, cache) = (self.access.matrix.memory(), self.access.cache.clone());
        let access =
            Access { cache, addressing: Addressing::BufferDescriptor { unit }, ..Access::unchecked(memory) };
        (access.into(), [offset].iter().chain(&descriptor.words).chain([&self.ahead]).copied().collect())
    }

    /// Builds one buffer load.
    fn load_bytes(
        &self,
        b: &mut Builder,
        descriptor: &BufferDescriptor,
        offset: Value,
        bytes: u32,
    ) -> Values {
        let (access, operands) = self.request(descriptor, offset, bytes);
        b.operation(
            Operation::Load(access),
            &operands,
            &[const { Type::Scalar(Scalar::U32) }; 4][..bytes.div_ceil(4) as usize],
        )
    }
}

impl Vector {
    /// The bytes of each access when the vector is moved whole. Global memory accepts any alignment.
    fn access_bytes(&self) -> u32 {
        if self.bytes <= MAX_VECTOR && self.bytes.is_multiple_of(4) {
            self.bytes
        } else {
            binary_part(self.bytes).min(MAX_VECTOR)
        }
    }
}

/// The element of a vector in which byte `byte` starts, as a range of one.
fn element_at(byte: u32, element: Scalar) -> RangeInclusive<u32> {
    let index = 8 * byte / element.bits();
    index..=index
}
