//! Lowers copies by LDS DMA, which go from global memory to LDS without passing through registers.
//!
//! Takes the source tile, the destination and the instruction that `copies` chose. The destination must be
//! whole rows of an LDS tile that is stored by rows. Gives the instructions that start the copy; a separate
//! `Wait` completes it.

use super::global::GlobalTile;
use super::lds::LdsPiece;
use super::threads::linear;
use crate::ir::Operator::*;
use crate::ir::*;
use crate::opt::builder::Builder;
use crate::opt::fragment::Fragment;
use crate::tiles::layout::{Point, Team, TileLayout, binary_part};
use crate::tiles::matrix::bytes_of;

/// One copy by LDS DMA.
pub struct DmaCopy<'a> {
    pub from: GlobalTile<'a>,
    pub to: LdsPiece<'a>,
    pub team: Team,
    pub kind: DmaKind,
}

impl DmaCopy<'_> {
    /// Builds the copy. A tile that turns out to be irregular at run time goes through registers instead.
    pub fn copy(&self, b: &mut Builder) {
        let is_regular = self.from.is_regular_for(b, self.kind);
        b.either(is_regular, |b, is_regular| {
            match self.kind {
                _ if !is_regular => {
                    let element = self.from.source.element;
                    let layout = TileLayout::coalesced(self.from.size, element, self.team);
                    let parts = self.from.load_irregular(b, &layout).into_vec();
                    self.to.store(b, &layout, &Fragment { element, len: layout.len(), parts });
                    // These DMA instructions have a wait counter of their own, and this path issues none of
                    // them. If earlier ones stayed in flight here, with fewer behind them than on the other
                    // path, every later wait would have to use the stricter count on both paths.
                    if !matches!(self.kind, DmaKind::Buffer(_)) {
                        b.operation(Operation::WaitZero, &[], &[]);
                    }
                }
                DmaKind::Buffer(bytes) | DmaKind::Global(bytes) => self.by_lanes(b, bytes.into()),
                DmaKind::Tensor => self.by_tensor_mover(b),
            }
            Values::new()
        });
    }

    /// Builds one LDS DMA instruction.
    fn dma(&self, b: &mut Builder, operands: &[Value]) -> Values {
        let dma = LdsDma { to: self.to.array, cache: self.from.access.cache.clone(), kind: self.kind };
        b.operation(Operation::LdsDma(dma.into()), operands, &[])
    }

    /// The wave's number within its team.
    fn wave(&self, b: &mut Builder) -> Value {
        if self.team.waves == 1 { b.u32(0) } else { b.wave_id(self.team.lanes) }
    }

    /// Copies with an instruction that moves `bytes` for each lane. Consecutive lanes fill consecutive
    /// vectors of LDS, so the swizzle is applied to the address that each lane reads.
    fn by_lanes(&self, b: &mut Builder, bytes: u32) {
        let (lds_layout, size, Team { lanes, waves }) = (self.to.lds_layout, self.from.size, self.team);
        let (vector, threads) = (8 * bytes / lds_layout.element.bits(), lanes * waves);
        let (per_row, number) = (size[Dim::Column] / vector, b.number_in_group());
        let thread = if waves == 1 { b.op_constant(And, number, (lanes - 1).into()) } else { number };
        let (wave, start) = (self.wave(b), self.to.line_start(b, self.to.origin[Dim::Row]));
        // The first line's number matters to the swizzle unless it is a multiple of the period.
        let first_line = b.op_constant(And, self.to.origin[Dim::Row], (lds_layout.period() - 1).into());
        let (unknown, first_line) = b.graph.split_constant(first_line);
        let total = size[Dim::Row] * per_row;
        for first in (0..total).step_by(threads as usize) {
            let takes_part = b.compare_constant(Comparison::Lt, wave, ((total - first) / lanes).into());
            b.guarded(takes_part, &[], |b| {
                // Which vector of the tile this lane fills, as a row and a position in it.
                let index = b.op_constant(Add, thread, (first % per_row).into());
                let (row, place) =
                    (b.op_constant(Div, index, per_row.into()), b.op_constant(Rem, index, per_row.into()));
                let (rows_before, place) = (first / per_row, b.op_constant(Mul, place, vector.into()));
                let line = unknown.map_or(row, |unknown| b.op(Add, &[row, unknown]));
                let line = b.op_constant(
                    Add,
                    line,
                    (first_line + u64::from(rows_before)) % u64::from(lds_layout.period()),
                );
                // XOR is its own inverse, so the same mask gives the column that belongs at that position.
                let mask = linear(b, line, lds_layout.swizzle.iter().copied());
                let lane = Point([row, b.op(Xor, &[place, mask])]);
                // The operands are described at `DmaKind`. `landing` is the destination's byte in the LDS
                // array.
                let operands: Values = if let DmaKind::Buffer(_) = self.kind {
                    let descriptor = self.from.descriptor(b);
                    let offset = descriptor.offset(b, lane, Point([rows_before, 0]), 0, 0..=vector - 1);
                    let landing = b.op_constant(Mul, wave, (lanes * bytes).into());
                    let landing = sum(b, [landing, start], first * bytes);
                    [offset].into_iter().chain(descriptor.words).chain([self.from.ahead, landing]).collect()
                } else {
                    let ((address, pitch), ahead) =
                        (self.from.address(b), b.cast(self.from.ahead, Scalar::U64));
                    let row = b.op_constant(Add, row, rows_before.into());
                    let offset =
                        [b.op(Mul, &[row, pitch]), bytes_of(b, lane[Dim::Column], lds_layout.element)];
                    let (line, place) = (
                        b.op_constant(Mul, row, lds_layout.line_bytes().into()),
                        bytes_of(b, place, lds_layout.element),
                    );
                    let landing = b.op(Add, &[line, place]);
                    [b.op(Add, &offset), b.op(Add, &[address, ahead]), sum(b, [landing, start], 0)][..].into()
                };
                self.dma(b, &operands)
            });
        }
    }

    /// Copies with the tensor data mover. The waves take equal shares of the rows. The mover itself pads the
    /// lines, and writes zeros for what is outside the matrix.
    ///
    /// Sources for the fields of its descriptor: Triton, and a digest of AMD's guide, which agree.
    fn by_tensor_mover(&self, b: &mut Builder) {
        const RUN: u32 = 1;
        const IMAGE: u64 = 2 << 30;
        const PADDED: u32 = 1 << 20;
        let (lds_layout, source, size) = (self.to.lds_layout, self.from.source, self.from.size);
        // How many waves take a share.
        let sharers = if size[Dim::Row].is_multiple_of(self.team.waves) {
            self.team.waves
        } else {
            binary_part(size[Dim::Row]).min(1 << self.team.waves.ilog2())
        };
        let (wave, rows) = (self.wave(b), size[Dim::Row] / sharers);
        let takes_part = b.compare_constant(Comparison::Lt, wave, sharers.into());
        b.guarded(takes_part, &[], |b| {
            // Elements of less than a byte are moved as bytes.
            let (element, row_bytes) = (source.element, size[Dim::Column] * source.element.bits() / 8);
            let in_units = |b: &mut Builder, count: Value| {
                if element.bits() < 8 { bytes_of(b, count, element) } else { count }
            };
            let inside = Point::from_fn(|dim| self.from.inside(b, dim).unwrap_or_else(|| b.u32(size[dim])));
            let above = b.op_constant(Mul, wave, rows.into());
            let (width, height) =
                (in_units(b, inside[Dim::Column]), b.op(SaturatingSub, &[inside[Dim::Row], above]));

            // Clamp the row, so that a share which is wholly outside still has an address near the matrix.
            let row = b.op(Add, &[self.from.origin[Dim::Row], above]);
            let row = b.op(Min, &[row, source.extent[Dim::Row]]);
            let (address, ahead) = (
                source.address_of(b, self.from.origin.with(Dim::Row, row), None),
                b.cast(self.from.ahead, Scalar::U64),
            );
            let address = b.op(Add, &[address, ahead]);
            let [low, high] = [Low, High].map(|half| b.assign(half, Scalar::U32, &[address]));
            let line = b.op(Add, &[self.to.origin[Dim::Row], above]);
            // The descriptor's first group of words: the LDS and global addresses.
            let first = [b.u32(RUN), self.to.line_start(b, line), low, b.op_constant(Or, high, IMAGE)];

            // The interval between paddings, and their size.
            let padding = match lds_layout.line_bytes() - row_bytes {
                0 => 0,
                gap => PADDED | (row_bytes / 8).ilog2() << 22 | (gap / 4 - 1) << 25,
            };
            let stride = b.cast(source.stride, Scalar::U64);
            let stride = in_units(b, stride);
            let stride = [Low, High].map(|half| b.assign(half, Scalar::U32, &[stride]));
            // The second group: the element size and padding, the width and height that are inside the
            // matrix, the width and height of the share, and the stride.
            let second = [
                b.u32(element.bytes().ilog2() << 16 | padding),
                b.op_constant(Shl, width, 16),
                b.op_constant(Shl, height, 16),
                b.u32((row_bytes / element.bytes()) << 16),
                b.u32(rows),
                stride[0],
                b.op_constant(And, stride[1], 0xffff),
                b.u32(0),
            ];
            self.dma(b, &first.into_iter().chain(second).collect::<Values>())
        });
    }
}

/// Adds two terms and a constant. Every constant part is added last, where it can become an instruction's
/// offset.
fn sum(b: &mut Builder, terms: [Value; 2], constant: u32) -> Value {
    let (mut variable, mut constant) = (b.u32(0), u64::from(constant));
    for term in terms {
        let (rest, bits) = b.graph.split_constant(term);
        variable = rest.map_or(variable, |rest| b.op(Add, &[variable, rest]));
        constant += bits;
    }
    b.op_constant(Add, variable, constant)
}
