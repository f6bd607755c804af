//! Loads and stores of tiles in global memory.
//!
//! Each goes through a *window*: a buffer that starts at the tile's first element, so that offsets are small however
//! large the matrix is. A lane whose vector lies outside the matrix gives an offset outside the window. A regular tile (see
//! `source`) moves in whole vectors. Any other moves an element at a time, and if its rows are too far apart for one
//! window, by a loop that opens a window on each.

use super::super::layout::{Layout, MAX_VECTOR, Point, binary_part, positions};
use super::super::source::{Source, bytes_of};
use super::fragment::{Fragment, Packer, bits_at, words_for};
use super::threads::{coordinate, is_first_copy};
use crate::graph::Operator::*;
use crate::graph::*;
use crate::passes::builder::Builder;

/// A tile's place in a matrix.
pub struct Place<'a> {
    pub access: &'a MatrixAccess,
    pub source: Source,
    pub origin: Point<Value>,
    pub size: Point,
    /// The bytes that pipelining adds to each address.
    pub ahead: Value,
}

/// A window, and what of the tile it may touch.
pub struct Window {
    pub words: Values,
    element: Scalar,
    pitch: Value,
    /// How many rows and columns are inside, unless all are.
    inside: Point<Option<Value>>,
}

impl<'a> Place<'a> {
    /// `operands` start with the row.
    pub fn new(b: &mut Builder, access: &'a MatrixAccess, operands: &[Value], size: Point) -> Self {
        let ahead = if access.tested.is_some() { operands[2] } else { b.u32(0) };
        Place {
            access,
            source: Source::of(b, access.matrix),
            origin: Point([operands[0], operands[1]]),
            size,
            ahead,
        }
    }

    pub fn is_regular(&self, b: &mut Builder, transfer: Option<TransferKind>) -> Value {
        match self.access.tested {
            Some(_) => b.bool(true),
            None => self.source.is_regular(b, self.origin, self.size, [false; 2], transfer),
        }
    }

    pub fn inside(&self, b: &mut Builder, dim: Dim) -> Option<Value> {
        let is_known = self.access.tested.is_some_and(|known| known[dim as usize]);
        (!is_known).then(|| self.source.inside(b, dim, self.origin[dim], self.size[dim]))
    }

    /// The address of a regular tile, and the bytes between its rows.
    pub fn address(&self, b: &mut Builder) -> (Value, Value) {
        let rows = self.size[Dim::Row];
        let pitch = self.source.pitch(b, rows);
        (self.source.address_of(b, self.origin, (rows > 1).then_some(pitch)), pitch)
    }

    /// For a regular tile.
    pub fn window(&self, b: &mut Builder) -> Window {
        let (address, pitch) = self.address(b);
        Window {
            words: b.window(address),
            element: self.source.element,
            pitch,
            inside: Point::from_fn(|dim| self.inside(b, dim)),
        }
    }

    pub fn load(&self, b: &mut Builder, layout: &Layout) -> Fragment {
        let element = self.source.element;
        let order = layout.starting_with(layout.vector(Dim::Column, element));
        let parts = self.move_any(b, &order, None);
        Fragment { element, len: layout.len(), parts: parts.into_vec() }.reordered(
            b,
            &order.slots,
            &layout.slots,
        )
    }

    pub fn store(&self, b: &mut Builder, layout: &Layout, tile: &Fragment) {
        let order = layout.starting_with(layout.vector(Dim::Column, tile.element));
        let words = tile.reordered(b, &layout.slots, &order.slots).words(b);
        self.move_any(b, &order, Some(&words));
    }

    /// Stores the words, or else loads them. The layout's vector comes first in its slots.
    pub fn move_irregular(&self, b: &mut Builder, layout: &Layout, stored: Option<&[Value]>) -> Values {
        let (source, rows) = (self.source, self.size[Dim::Row]);
        let inside = Point::from_fn(|dim| source.inside(b, dim, self.origin[dim], self.size[dim]));
        let (is_narrow, all_rows, one, zero) = (source.is_narrow(b, rows), b.u32(rows), b.u32(1), b.u32(0));
        let (height, pitch) = (b.select(is_narrow, all_rows, one), source.pitch(b, rows));
        let count = if stored.is_some() { 0 } else { words_for(source.element, layout.len()) };
        let operands: Values = std::iter::repeat_n(zero, 1 + count).collect();
        let open = b.open(Operation::DoWhile { name: None }, &operands);
        let mut carried = b.enter(&open);
        let band = carried[0];
        let row = b.op(Add, &[self.origin[Dim::Row], band]);
        let address = source.address_of(b, self.origin.with(Dim::Row, row), None);
        let left = b.op(Sub, &[inside[Dim::Row], band]);
        let inside_band = Point([Some(b.op(Min, &[left, height])), Some(inside[Dim::Column])]);
        let window = Window { words: b.window(address), element: source.element, pitch, inside: inside_band };
        let loaded = self.move_band(b, &window, layout, band, false, stored);
        carried[1..].iter_mut().zip(loaded).for_each(|(all, word)| *all = b.op(Or, &[*all, word]));
        carried[0] = b.op(Add, &[band, height]);
        carried.insert(0, b.compare(Comparison::Lt, carried[0], inside[Dim::Row]));
        b.leave(&carried);
        b.close(open)[1..].into()
    }

    fn move_any(&self, b: &mut Builder, layout: &Layout, stored: Option<&[Value]>) -> Values {
        let is_regular = self.is_regular(b, None);
        b.either(is_regular, |b, is_regular| {
            if !is_regular {
                return self.move_irregular(b, layout, stored);
            }
            let (window, first_row) = (self.window(b), b.u32(0));
            self.move_band(b, &window, layout, first_row, true, stored)
        })
    }

    /// Moves what a window holds, which starts at that row of the tile: by `whole` vectors, or else by the least that can
    /// be addressed.
    fn move_band(
        &self,
        b: &mut Builder,
        window: &Window,
        layout: &Layout,
        band: Value,
        whole: bool,
        stored: Option<&[Value]>,
    ) -> Values {
        let element = self.source.element;
        let vector = layout.vector(Dim::Column, element).len();
        let run = (element.bits() << vector) / 8;
        let bytes = if !whole {
            element.bytes()
        } else if run <= MAX_VECTOR && run.is_multiple_of(4) {
            run
        } else {
            binary_part(run).min(MAX_VECTOR)
        };
        let mut lane = Point::from_fn(|dim| coordinate(b, layout, dim));
        lane[Dim::Row] = b.op(Sub, &[lane[Dim::Row], band]);
        if stored.is_some() {
            let number = b.number_in_group();
            let (is_first, nowhere) = (is_first_copy(b, number, layout.owners()), b.u32(MAX_TILE_SIDE));
            lane[Dim::Row] = b.select(is_first, lane[Dim::Row], nowhere);
        }
        let unit = [Scalar::U8, Scalar::U16].get(bytes as usize - 1).copied().unwrap_or(Scalar::U32);
        let access = Box::new(Access {
            memory: Memory::Matrix(self.access.matrix),
            cache: self.access.cache.clone(),
            addressing: Addressing::Window { unit },
            once_per_wave: false,
        });
        let (count, width) = (bytes.div_ceil(4) as usize, 8 * bytes.min(4) as usize);
        let mut packer = Packer::default();
        for (i, at) in positions(&layout.slots[vector..]).into_iter().enumerate() {
            for byte in (0..run).step_by(bytes as usize) {
                let offset = window.offset(b, lane, at, byte);
                let mut operands: Values =
                    [offset].iter().chain(&window.words).chain([&self.ahead]).copied().collect();
                // The edge may cut a byte in two.
                let mask = (!whole && element.bits() < 8).then(|| window.byte_mask(b, lane, at, byte));
                let load = |b: &mut Builder, operands: &[Value]| {
                    b.operation(Operation::Load(access.clone()), operands, &vec![Scalar::U32.into(); count])
                };
                let Some(words) = stored else {
                    for word in load(b, &operands) {
                        let word = mask.map_or(word, |mask| b.op(And, &[word, mask]));
                        packer.push(b, word, width);
                    }
                    continue;
                };
                let first = 8 * (i * run as usize + byte as usize);
                let mut data: Values =
                    (0..count).map(|word| bits_at(b, words, first + 32 * word, width)).collect();
                if let Some(mask) = mask {
                    let old = load(b, &operands)[0];
                    let changes = b.op(Xor, &[old, data[0]]);
                    let changes = b.op(And, &[changes, mask]);
                    data[0] = b.op(Xor, &[old, changes]);
                }
                operands.extend(data);
                b.operation(Operation::Store(access.clone()), &operands, &[]);
            }
        }
        packer.words.into()
    }
}

impl Window {
    /// The offset of a byte of the vector at `at` from a lane's position. A row above the window is a huge one.
    pub fn offset(&self, b: &mut Builder, lane: Point<Value>, at: Point, byte: u32) -> Value {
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
        if let Some(room) = self.room(b, lane) {
            let is_inside = b.compare_constant(
                Comparison::Gt,
                room,
                (at[Dim::Column] + 8 * byte / self.element.bits()).into(),
            );
            offset = b.select(is_inside, offset, outside);
        }
        b.op_constant(Add, offset, (at[Dim::Column] * self.element.bits() / 8 + byte).into())
    }

    /// How many columns are inside, from a lane's own on.
    fn room(&self, b: &mut Builder, lane: Point<Value>) -> Option<Value> {
        Some(b.op(SaturatingSub, &[self.inside[Dim::Column]?, lane[Dim::Column]]))
    }

    /// The bits of that byte that are inside.
    fn byte_mask(&self, b: &mut Builder, lane: Point<Value>, at: Point, byte: u32) -> Value {
        let (room, width) = (self.room(b, lane).expect("an irregular tile has edges"), self.element.bits());
        let bits = b.op_constant(Mul, room, width.into());
        let bits = b.op_constant(SaturatingSub, bits, (at[Dim::Column] * width + 8 * byte).into());
        let (bits, one) = (b.op_constant(Min, bits, 8), b.u32(1));
        let above = b.op(Shl, &[one, bits]);
        b.op_constant(Sub, above, 1)
    }
}
