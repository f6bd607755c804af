//! Loads a tile from global memory.
//!
//! Takes the layout that the tile should have, and gives the lane's share, with zeros for what is outside the
//! matrix. A regular tile is loaded in whole vectors. Any other takes a slow path, band by band, and an
//! element at a time unless no edge can cut a vector. The branch between the two is left out if the test
//! folds to a constant.
//!
//! Gathered rows of a vast matrix are irregular, and would visit every band of it. So they are loaded by 64-bit addresses
//! instead, unless an edge cuts a vector.

use super::{GlobalTile, Vector, element_at};
use crate::ir::Operator::*;
use crate::ir::*;
use crate::opt::builder::Builder;
use crate::opt::fragment::{Fragment, unit_of, words_for};
use crate::tiles::layout::{Point, TileLayout};
use crate::tiles::lower::descriptor::BufferDescriptor;
use crate::tiles::matrix::{all, is_multiple};

impl GlobalTile<'_> {
    /// Loads the lane's share of the tile, by the fast path if the tile is regular.
    pub fn load(&self, b: &mut Builder, layout: &TileLayout) -> Fragment {
        let element = self.source.element;
        let order = layout.starting_with(layout.vector(Dim::Column, element));
        let is_regular = match self.access.tested {
            Some(_) => b.bool(true),
            None => {
                let columns = self.inside(b, Dim::Column).expect("it has not been tested");
                let length = 1 << order.vector(Dim::Column, element).len();
                let tests = [self.source.is_narrow(b, self.rows()), is_multiple(b, columns, length)];
                let is_unbroken = Dim::BOTH.map(|dim| {
                    let wraps = self.wraps(b, dim);
                    b.op(Not, &[wraps])
                });
                all(b, tests.into_iter().chain(is_unbroken))
            }
        };
        let words = b.either(is_regular, |b, is_regular| {
            if !is_regular {
                return self.load_far_rows(b, &order).unwrap_or_else(|| self.load_irregular(b, &order));
            }
            let (descriptor, first_row) = (self.descriptor_for(b, layout), b.u32(0));
            let vectors = self.vectors(b, &order, first_row, true);
            let mut words = Values::from_elem(b.u32(0), words_for(element, layout.len()));
            self.load_into(b, &descriptor, &vectors, true, &mut words);
            words
        });
        Fragment { element, len: layout.len(), parts: words.into_vec() }.reordered(
            b,
            &order.slots,
            &layout.slots,
        )
    }

    /// For a gather from read-only memory: the lane's words, by 64-bit addresses if no edge cuts a vector, and otherwise
    /// by the slow path. The tile must be irregular.
    fn load_far_rows(&self, b: &mut Builder, layout: &TileLayout) -> Option<Values> {
        if self.gathered.is_none() || !b.graph.declarations.is_read_only(self.access.matrix.memory()) {
            return None;
        }
        b.origin.cold = true;
        let zero = b.u32(0);
        let (vectors, columns) = (self.vectors(b, layout, zero, true), self.inside(b, Dim::Column)?);
        let wraps = self.wraps(b, Dim::Column);
        let tests = [is_multiple(b, columns, vectors[0].length), b.op(Not, &[wraps])];
        let (are_whole, has_columns) = (all(b, tests), b.compare_constant(Comparison::Ne, columns, 0));
        let zeros = Values::from_elem(zero, words_for(self.source.element, layout.len()));
        Some(b.either(are_whole, |b, are_whole| {
            if !are_whole {
                return self.load_irregular(b, layout);
            }
            b.either(has_columns, |b, has_columns| {
                if has_columns {
                    return self.load_clamped(b, &vectors, columns, zeros.clone());
                }
                // If earlier loads stayed in flight on this path, which has none behind them, every later wait would
                // be stricter on the other paths too.
                b.operation(Operation::WaitZero, &[], &[]);
                zeros.clone()
            })
        }))
    }

    /// Loads whole vectors by 64-bit addresses, which have no range check. A vector that is outside the matrix is
    /// loaded from inside it, and then cleared. The matrix must have a row, and the tile a vector's `columns` in it.
    fn load_clamped(&self, b: &mut Builder, vectors: &[Vector], columns: Value, mut words: Values) -> Values {
        let (source, size, bytes) = (self.source, vectors[0].bytes, vectors[0].access_bytes());
        let addressing = Addressing::Bytes { align: 1, unit: unit_of(bytes) };
        let (memory, cache) = (self.access.matrix.memory(), self.access.cache.clone());
        let access = Access { cache, addressing, ..Access::unchecked(memory) };
        let types = &[const { Type::Scalar(Scalar::U32) }; 4][..bytes.div_ceil(4) as usize];
        let last = Point([
            b.op_constant(Sub, source.extent[Dim::Row], 1),
            b.op_constant(Sub, columns, vectors[0].length.into()),
        ]);
        let (mut loads, mut furthest) = (Vec::new(), Point([b.u32(0); 2]));
        for (first, vector) in (0..).step_by(size as usize).zip(vectors) {
            let column = b.op_constant(Add, vector.lane[Dim::Column], vector.at[Dim::Column].into());
            let wanted = vector.lane.with(Dim::Column, column);
            furthest = Point::from_fn(|dim| b.op(Max, &[furthest[dim], wanted[dim]]));
            let clamped = Point::from_fn(|dim| b.op(Min, &[wanted[dim], last[dim]]));
            let column = b.op(Add, &[self.origin[Dim::Column], clamped[Dim::Column]]);
            let start = source.address_of(b, clamped.with(Dim::Column, column), None);
            for byte in (0..size).step_by(bytes as usize) {
                let address = b.op_constant(Add, start, byte.into());
                let loaded = b.operation(Operation::Load(access.clone().into()), &[address], types);
                loads.push((first + byte as usize, wanted, loaded));
            }
        }
        let is_inside = |b: &mut Builder, at: Point<Value>| {
            let tests = Dim::BOTH.map(|dim| b.compare(Comparison::Le, at[dim], last[dim]));
            all(b, tests)
        };
        let mut cleared = words.clone();
        loads.iter().for_each(|(place, _, loaded)| insert(b, &mut words, *place, loaded.clone()));
        // Clearing waits for the loads, so a wave with nothing to clear branches over it.
        let all_inside = is_inside(b, furthest);
        let all_inside = b.operation(Operation::Wave(WaveOp::All), &[all_inside], &[Scalar::Bool.into()])[0];
        let clears = b.op(Not, &[all_inside]);
        b.guarded(clears, &words, |b| {
            for (place, at, loaded) in loads {
                let (keeps, zero) = (is_inside(b, at), b.u32(0));
                let kept = loaded.into_iter().map(|word| b.select(keeps, word, zero)).collect();
                insert(b, &mut cleared, place, kept);
            }
            cleared
        })
    }

    /// The slow path, which is right for any tile. Returns the lane's words. The layout's lowest slot digits
    /// must be those of its vector.
    pub fn load_irregular(&self, b: &mut Builder, layout: &TileLayout) -> Values {
        b.origin.cold = true;
        self.each_descriptor(b, words_for(self.source.element, layout.len()), |b, descriptor, band, words| {
            let vectors = self.vectors(b, layout, band, true);
            let is_whole = descriptor.inside[Dim::Column].into_iter().chain(descriptor.margin).all(|edge| {
                let is_whole = is_multiple(b, edge, vectors[0].length);
                b.graph.constant(is_whole) == Some(1)
            });
            self.load_into(b, descriptor, &vectors, is_whole, words)
        })
    }

    /// Loads the vectors and ORs them into `words`. What is out of range loads as zero, so the bands add up.
    /// Unless `whole`, it loads an element at a time.
    fn load_into(
        &self,
        b: &mut Builder,
        descriptor: &BufferDescriptor,
        vectors: &[Vector],
        whole: bool,
        words: &mut [Value],
    ) {
        let (element, size) = (self.source.element, vectors[0].bytes);
        let access_bytes = if whole { vectors[0].access_bytes() } else { element.bytes() };
        let mut loads: Vec<(usize, u32)> = (0..vectors.len())
            .flat_map(|i| (0..size).step_by(access_bytes as usize).map(move |byte| (i, byte)))
            .collect();
        // Going column by column keeps the live range of each column's edge test short.
        if self.access.tested.is_none() {
            loads.sort_by_key(|&(i, byte)| (vectors[i].at[Dim::Column], byte));
        }
        for (i, byte) in loads {
            let (Vector { lane, at, length, .. }, place) = (vectors[i], i * size as usize + byte as usize);
            let elements = if whole { 0..=length - 1 } else { element_at(byte, element) };
            let offset = descriptor.offset(b, lane, at, byte, elements);
            let mut loaded = self.load_bytes(b, descriptor, offset, access_bytes);
            if !whole && element.bits() < 8 {
                let mask = descriptor.byte_mask(b, lane, at, byte);
                loaded[0] = b.op(And, &[loaded[0], mask]);
            }
            insert(b, words, place, loaded);
        }
    }
}

/// ORs what one load gave into a lane's words, from byte `place` on.
fn insert(b: &mut Builder, words: &mut [Value], place: usize, loaded: Values) {
    for (word, loaded) in words[place / 4..].iter_mut().zip(loaded) {
        let placed = b.op_constant(Shl, loaded, place as u64 % 4 * 8);
        *word = b.op(Or, &[*word, placed]);
    }
}
