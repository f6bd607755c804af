//! Stores a tile to global memory, or combines it atomically with what is there.
//!
//! Takes a lane's share and its layout. Nothing outside the matrix is written, and of lanes that hold copies
//! only the first writes. A vector is stored whole if all of it is inside. An edge cuts at most one of a
//! lane's vectors in each row, so the slow path stores only that one element by element:
//!
//! ```text
//! a lane's vectors in one row    [####] [####] [##..] [....]
//! whole vectors                  stored stored dropped dropped
//! slow path                                    ## stored
//! ```

use super::{GlobalTile, Vector, element_at};
use crate::ir::Operator::*;
use crate::ir::*;
use crate::opt::builder::Builder;
use crate::opt::fragment::{Fragment, bits_at};
use crate::tiles::layout::TileLayout;
use crate::tiles::lower::descriptor::{BufferDescriptor, is_before};
use crate::tiles::matrix::{all, is_multiple};

impl GlobalTile<'_> {
    /// Stores the lane's share of the tile, or combines it with memory if the access is atomic.
    pub fn store(&self, b: &mut Builder, layout: &TileLayout, tile: &Fragment) {
        let order = layout.starting_with(layout.vector(Dim::Column, tile.element));
        let tile = tile.reordered(b, &layout.slots, &order.slots);
        let has_pairs = tile.element.bits() == 16 && !layout.vector(Dim::Column, tile.element).is_empty();
        let parts = if self.access.atomic.is_some() && !has_pairs { tile.elements(b) } else { tile.words(b) };
        self.each_descriptor(b, 0, |b, descriptor, band, _| {
            let vectors = self.vectors(b, &order, band, false);
            match self.access.atomic {
                Some(op) if has_pairs => self.atomic_pairs(b, descriptor, &vectors, &parts, op),
                Some(op) => self.atomics(b, descriptor, &vectors, &parts, op),
                None => self.store_vectors(b, descriptor, &vectors, &parts),
            }
        });
    }

    /// Combines 16-bit elements with memory a word at a time, if every pair is an aligned word that no edge cuts. Its
    /// slow path takes them one by one.
    fn atomic_pairs(
        &self,
        b: &mut Builder,
        descriptor: &BufferDescriptor,
        vectors: &[Vector],
        words: &[Value],
        op: AtomicOp,
    ) {
        let end = descriptor.inside[Dim::Column].expect("a store is never tested");
        let tests = [self.source.is_aligned(b, self.origin[Dim::Column], 4), is_multiple(b, end, 2)];
        let are_words = all(b, tests);
        b.either(are_words, |b, are_words| {
            if are_words {
                self.atomics(b, descriptor, vectors, words, op);
            } else {
                b.origin.cold = true;
                let pairs =
                    Fragment { element: self.source.element, len: 2 * words.len(), parts: words.into() };
                let elements = pairs.elements(b);
                self.atomics(b, descriptor, vectors, &elements, op);
            }
            Values::new()
        });
    }

    /// Builds one atomic operation for each part, which is an element or a word of two.
    fn atomics(
        &self,
        b: &mut Builder,
        descriptor: &BufferDescriptor,
        vectors: &[Vector],
        parts: &[Value],
        op: AtomicOp,
    ) {
        let (element, ty) = (self.source.element, b.scalar(parts[0]));
        let (atomic, count) =
            (Atomic { op, ordering: Ordering::Relaxed, scope: Scope::Device }, ty.bits() / element.bits());
        let places = vectors
            .iter()
            .flat_map(|vector| (0..vector.length).step_by(count as usize).map(move |i| (vector, i)));
        for ((vector, i), &value) in places.zip(parts) {
            let offset = descriptor.offset(b, vector.lane, vector.at, i * element.bytes(), i..=i + count - 1);
            let (access, mut operands) = self.request(descriptor, offset, ty.bytes());
            operands.push(value);
            b.operation(Operation::Atomic(access, atomic), &operands, &[ty.into()]);
        }
    }

    /// Stores the vectors that are wholly inside. Then, behind a branch for each edge, stores the inside part
    /// of any vector that the edge cuts.
    fn store_vectors(
        &self,
        b: &mut Builder,
        descriptor: &BufferDescriptor,
        vectors: &[Vector],
        words: &[Value],
    ) {
        let mut vectors: Vec<(Vector, Values)> = vectors
            .iter()
            .enumerate()
            .map(|(i, &vector)| (vector, slice(b, words, i as u32 * vector.bytes, vector.bytes)))
            .collect();
        for (vector, words) in &vectors {
            let bytes = vector.access_bytes();
            for byte in (0..vector.bytes).step_by(bytes as usize) {
                let (offset, data) = (
                    descriptor.offset(b, vector.lane, vector.at, byte, 0..=vector.length - 1),
                    slice(b, words, byte, bytes),
                );
                self.store_bytes(b, descriptor, offset, bytes, data);
            }
        }
        let (length, end) =
            (vectors[0].0.length, descriptor.inside[Dim::Column].expect("a store is never tested"));
        let row = |vector: &Vector| (vector.lane[Dim::Row], vector.at[Dim::Row]);
        vectors.sort_by_key(|(vector, _)| (row(vector), vector.at[Dim::Column]));
        // The last element of a vector that the right edge cuts is never inside, so it needs no store.
        for (edge, count) in
            [(end, length - 1)].into_iter().chain(descriptor.margin.map(|margin| (margin, length)))
        {
            let is_whole = is_multiple(b, edge, length);
            let is_cut = b.op(Not, &[is_whole]);
            b.guarded(is_cut, &[], |b| {
                b.origin.cold = true;
                vectors
                    .chunk_by(|a, b| row(&a.0) == row(&b.0))
                    .for_each(|row| self.store_cut_vector(b, descriptor, row, edge, count));
                Values::new()
            });
        }
    }

    /// `row` is a lane's vectors in one row, from left to right. An edge can cut only the first that is not
    /// wholly before it. This selects that vector at run time, and stores its first `count` elements one by
    /// one. If it was not cut after all, storing it again does no harm.
    fn store_cut_vector(
        &self,
        b: &mut Builder,
        descriptor: &BufferDescriptor,
        row: &[(Vector, Values)],
        edge: Value,
        count: u32,
    ) {
        let (element, (vector, mut words)) = (self.source.element, row[0].clone());
        let mut column = b.u32(vector.at[Dim::Column]);
        for ((before, _), (next, next_words)) in row.iter().zip(&row[1..]) {
            let (is_whole, next_column) = (
                is_before(b, before.lane, before.at[Dim::Column] + before.length - 1, edge),
                b.u32(next.at[Dim::Column]),
            );
            column = b.select(is_whole, next_column, column);
            words
                .iter_mut()
                .zip(next_words)
                .for_each(|(word, &next)| *word = b.select(is_whole, next, *word));
        }
        let (lane, at) = (
            vector.lane.with(Dim::Column, b.op(Add, &[vector.lane[Dim::Column], column])),
            vector.at.with(Dim::Column, 0),
        );
        for byte in (0..(count * element.bits()).div_ceil(8)).step_by(element.bytes() as usize) {
            let (offset, mut data) = (
                descriptor.offset(b, lane, at, byte, element_at(byte, element)),
                slice(b, &words, byte, element.bytes()),
            );
            // The edge may cut a byte in two, so read the byte and keep the bits that are outside.
            if element.bits() < 8 {
                let (old, mask) =
                    (self.load_bytes(b, descriptor, offset, 1)[0], descriptor.byte_mask(b, lane, at, byte));
                let changes = b.op(Xor, &[old, data[0]]);
                let changes = b.op(And, &[changes, mask]);
                data[0] = b.op(Xor, &[old, changes]);
            }
            self.store_bytes(b, descriptor, offset, element.bytes(), data);
        }
    }

    /// Builds one buffer store.
    fn store_bytes(
        &self,
        b: &mut Builder,
        descriptor: &BufferDescriptor,
        offset: Value,
        bytes: u32,
        data: Values,
    ) {
        let (access, mut operands) = self.request(descriptor, offset, bytes);
        operands.extend(data);
        b.operation(Operation::Store(access), &operands, &[]);
    }
}

/// Extracts `bytes` bytes from `words`, starting at byte `first`, as words of their own.
fn slice(b: &mut Builder, words: &[Value], first: u32, bytes: u32) -> Values {
    (0..bytes)
        .step_by(4)
        .map(|byte| bits_at(b, words, 8 * (first + byte) as usize, 8 * (bytes - byte).min(4) as usize))
        .collect()
}
