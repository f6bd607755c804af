//! Statements on tiles in registers, and the making of a tile of any type.

use super::super::matrix::{byte_group, some_element};
use super::{Generator, Kind, setting};
use wavesmith_runtime::ir::Operator::*;
use wavesmith_runtime::ir::*;
use wavesmith_runtime::target::matrix::{Formats, mma_instructions};

/// A product that the target can make.
#[derive(Clone, Copy)]
pub struct Mma {
    pub formats: Formats,
    pub size: [u32; 2],
    pub depth: u32,
    pub spread: Spread,
    /// M and K of an instruction that suits.
    instruction: [u32; 2],
}

impl Mma {
    pub(super) fn result(self) -> Kind {
        Kind { element: self.formats.accumulator, size: self.size, spread: self.spread }
    }
}

impl Kind {
    fn transposed(self) -> Kind {
        Kind { size: [self.size[1], self.size[0]], ..self }
    }

    pub(super) fn is_storable(self) -> bool {
        self.element != Scalar::Bool && self.size[1].is_multiple_of(byte_group(self.element))
    }
}

impl Generator {
    /// A tile in scope, leaning to the latest.
    pub(super) fn find(&mut self, suits: impl Fn(Kind) -> bool) -> Option<Value> {
        let is_usable = |kind: Kind| suits(kind) && !(self.parted && kind.spread == Spread::Group);
        let found: Vec<Value> =
            self.pool.iter().copied().filter(|&tile| is_usable(self.kind_of(tile))).collect();
        let window = if self.random.percent(60) { 2 } else { found.len() };
        (!found.is_empty()).then(|| self.random.pick(&found[found.len().saturating_sub(window)..]))
    }

    pub(super) fn some_tile(&mut self) -> (Value, Kind) {
        let tile = self.find(|_| true).filter(|_| self.random.percent(85)).unwrap_or_else(|| {
            let kind = self.some_kind();
            self.tile(kind)
        });
        (tile, self.kind_of(tile))
    }

    pub(super) fn cast(&mut self, tile: Value, element: Scalar) -> Value {
        let kind = self.kind_of(tile);
        match (kind.element, element) {
            (from, to) if from == to => tile,
            (from, Scalar::Bool) => {
                let number = if from.is_code() { self.cast(tile, Scalar::F32) } else { tile };
                let ty = self.graph.scalar(number);
                let bound = some_element(&mut self.random, ty);
                let operands = [number, self.constant(ty, bound)];
                self.make(Operation::Assign(Compare(Comparison::Lt)), &operands, Kind { element, ..kind })
            }
            // Wide integers would make floats too large for exact sums.
            (from, to)
                if !to.is_integer() && (from == Scalar::Bool || from.is_integer() && from != Scalar::I8) =>
            {
                let byte = self.cast(tile, Scalar::I8);
                self.cast(byte, to)
            }
            _ => self.make(Operation::Assign(Cast), &[tile], Kind { element, ..kind }),
        }
    }

    /// A tile of that type.
    pub(super) fn tile(&mut self, kind: Kind) -> Value {
        let has_shape =
            |kind: Kind| move |other: Kind| (other.size, other.spread) == (kind.size, kind.spread);
        if let Some(tile) = self.find(|other| other == kind).filter(|_| self.random.percent(70)) {
            return tile;
        } else if let Some(tile) = self.find(has_shape(kind)).filter(|_| self.random.percent(50)) {
            return self.cast(tile, kind.element);
        }
        let turns = self.find(has_shape(kind.transposed())).is_some();
        match self.random.below(20) {
            n if n < if turns { 10 } else { 5 } => {
                let tile = self.tile(kind.transposed());
                self.tile_op(TileOp::Transpose, &[tile], kind)
            }
            10 => {
                let bits = some_element(&mut self.random, kind.element);
                let scalar = self.constant(kind.element, bits);
                self.tile_op(TileOp::Broadcast, &[scalar], kind)
            }
            11 => {
                let dim = self.random.pick(&Dim::BOTH);
                let index = self.tile_op(TileOp::Index(dim), &[], Kind { element: Scalar::U32, ..kind });
                self.cast(index, kind.element)
            }
            _ if !kind.is_storable() => {
                let tile = self.tile(Kind { element: Scalar::F16, ..kind });
                self.cast(tile, kind.element)
            }
            5..10 | 12 | 13 if !self.parted => self.through_lds(kind),
            _ => self.load(kind),
        }
    }

    /// A tile that has arithmetic.
    fn some_numbers(&mut self) -> (Value, Kind) {
        let (mut tile, kind) = self.some_tile();
        if !kind.element.is_integer() && !kind.element.is_float() {
            let element = self.random.pick(&[Scalar::F32, Scalar::F16, Scalar::I32]);
            tile = self.cast(tile, element);
        }
        (tile, self.kind_of(tile))
    }

    pub(super) fn elementwise(&mut self) {
        let result = match self.random.below(6) {
            0 => {
                let ((tile, _), element) = (self.some_tile(), self.random.pick(&Scalar::ALL));
                self.cast(tile, element)
            }
            1 => {
                let (tile, kind) = self.some_tile();
                let operands = [self.tile(Kind { element: Scalar::Bool, ..kind }), tile, self.tile(kind)];
                self.make(Operation::Assign(Select), &operands, kind)
            }
            _ => {
                let (tile, kind) = self.some_numbers();
                let other = if self.random.percent(75) { self.tile(kind) } else { self.item(kind) };
                let operator = self.random.pick(&[Add, Add, Sub, Mul, Min, Max]);
                self.make(Operation::Assign(operator), &[tile, other], kind)
            }
        };
        self.offer(result);
    }

    pub(super) fn offer(&mut self, tile: Value) {
        if !self.pool.contains(&tile) {
            self.pool.push(tile);
        }
    }

    fn item(&mut self, kind: Kind) -> Value {
        let single = self.tile(Kind { size: [1, 1], ..kind });
        self.tile_op(TileOp::Item, &[single], kind.element)
    }

    pub(super) fn reshape(&mut self) {
        let (tile, kind) = self.some_tile();
        let result = match self.random.below(3) {
            0 => self.tile_op(TileOp::Transpose, &[tile], kind.transposed()),
            1 => self.tile_op(TileOp::Exchange, &[tile], kind),
            _ => {
                let size = kind.size.map(|side| if self.random.percent(60) { 1 } else { side });
                let line = self.tile(Kind { size, ..kind });
                let wide = self.tile_op(TileOp::Broadcast, &[line], kind);
                let operands = [self.tile(Kind { element: Scalar::Bool, ..kind }), tile, wide];
                self.make(Operation::Assign(Select), &operands, kind)
            }
        };
        self.offer(result);
    }

    pub(super) fn reduce(&mut self) {
        let ((tile, kind), dim) = (self.some_numbers(), self.random.pick(&Dim::BOTH));
        let (reduction, mut size) =
            (self.random.pick(&[Reduction::Sum, Reduction::Sum, Reduction::Min, Reduction::Max]), kind.size);
        size[dim as usize] = 1;
        let mut result = self.tile_op(TileOp::Reduce(reduction, dim), &[tile], Kind { size, ..kind });
        if self.random.percent(40) {
            let wide = self.tile_op(TileOp::Broadcast, &[result], kind);
            result = self.make(Operation::Assign(Sub), &[tile, wide], kind);
        }
        self.offer(result);
    }

    pub(super) fn piece(&mut self) {
        let (tile, kind) = self.some_tile();
        let (piece, counting) =
            (Kind { size: kind.size.map(|side| self.some_part(side)), ..kind }, self.some_counting());
        let [down, across] = [0, 1].map(|i| {
            let position =
                self.random.below((kind.size[i] - piece.size[i]) / counting.steps(piece.size)[i] + 1);
            let unit = if counting == Counting::Elements { self.random.pick(&[1, 4, 16, 32]) } else { 1 };
            self.number(position / unit * unit)
        });
        let result = if self.random.percent(50) {
            self.tile_op(TileOp::Subtile(counting), &[tile, down, across], piece)
        } else {
            let new = self.tile(piece);
            self.tile_op(TileOp::WithSubtile(counting), &[tile, down, across, new], kind)
        };
        self.offer(result);
    }

    /// Cuts the rows of a tile of integers into wider or narrower ones.
    pub(super) fn repack(&mut self) {
        let (tile, kind) = self.some_tile();
        let mut integers = vec![Scalar::U8, Scalar::I16, Scalar::U32, Scalar::I64];
        let from = integers.swap_remove(self.random.below(4) as usize);
        let (tile, element, bits) =
            (self.cast(tile, from), self.random.pick(&integers), kind.size[1] * from.bits());
        let repacked = Kind { element, size: [kind.size[0], bits / element.bits()], ..kind };
        let is_possible = bits.is_multiple_of(element.bits()) && self.fits(repacked.size, kind.spread);
        let result = if is_possible { self.tile_op(TileOp::Repack, &[tile], repacked) } else { tile };
        self.offer(result);
    }

    /// Asks for a tile to be in a register file, or divided among the waves in some way.
    pub(super) fn hold(&mut self) {
        let (tile, kind) = self.some_tile();
        let result =
            if kind.element != Scalar::Bool && self.target.caps().agprs > 0 && self.random.percent(50) {
                let file = self.random.pick(&[VectorFile::Agprs, VectorFile::Agprs, VectorFile::Vgprs]);
                self.tile_op(TileOp::Hold(Holding::In(file)), &[tile], kind)
            } else {
                self.over_waves(tile, kind.size.map(|side| side.div_ceil(16)))
            };
        self.offer(result);
    }

    /// Asks for the waves to divide a tile into at most so many parts down and across.
    fn over_waves(&mut self, tile: Value, most: [u32; 2]) -> Value {
        let (kind, mut left) = (self.kind_of(tile), self.waves);
        let parts = most.map(|most| {
            let divisors: Vec<u32> = (1..=most).filter(|&it| left.is_multiple_of(it)).collect();
            let parts = self.random.pick(&divisors);
            left /= parts;
            setting(parts)
        });
        match kind.spread {
            Spread::Group => self.tile_op(TileOp::Hold(Holding::OverWaves(parts)), &[tile], kind),
            Spread::Wave => tile,
        }
    }

    /// With `like`, its first factor has that shape if it can.
    pub(super) fn some_product(&mut self, mut like: Option<Kind>) -> Mma {
        use Scalar::*;
        let spread = like.map_or_else(|| self.some_spread(), |kind| kind.spread);
        let mut attempts = 0;
        loop {
            // Some shapes are too large for any product.
            attempts += 1;
            like = like.filter(|_| attempts < 1000);
            let a = self.random.pick(&[
                F16, F16, Bf16, F32, F64, I8, U8, F8E4M3, F8E5M2, F8E4M3Fnuz, F8E5M2Fnuz, F6E2M3, F6E3M2,
                F4E2M1,
            ]);
            let b = if self.random.percent(50) { a } else { self.random.pick(&Scalar::ALL) };
            let accumulator = if a.is_integer() {
                I32
            } else if a == F64 {
                F64
            } else {
                F32
            };
            let formats =
                Formats { ab: [a, b], accumulator, scaled: a.is_small_float() && self.random.percent(60) };
            let found = mma_instructions(self.target, formats);
            if found.is_empty() {
                continue;
            }
            let found = self.random.pick(&found);
            let [m, n, k] = [found.m, found.m, found.k.max(if formats.scaled { 32 } else { 1 })];
            let mut sides = [m, n, k].map(|side| side * self.random.pick(&[1, 1, 2, 2, 3, 4, 6]));
            // Any side may end inside an instruction, but K not inside the block that a scale covers.
            let unit = if formats.scaled { SCALE_BLOCK } else { 1 };
            for (side, unit) in sides.iter_mut().zip([1, 1, unit]) {
                let lost = self.random.pick(&[0, 0, 0, 0, 0, 0, 1, 4, 8, 8, 15]);
                *side = side.saturating_sub(lost * unit).max(unit);
            }
            if let Some([rows, columns]) =
                like.map(|kind| kind.size).filter(|size| size[1] % unit == 0 && size[0] > 1)
            {
                (sides[0], sides[2]) = (rows, columns);
            }
            let ([rows, columns, depth], lanes) = (sides, self.target.wave_size());
            let is_small =
                |side: u32, element: Scalar| side.max(m) * depth.max(k) * element.bits() / 32 / lanes <= 40;
            if self.fits([rows, columns], spread) && is_small(rows, a) && is_small(columns, b) {
                return Mma {
                    formats,
                    size: [rows, columns],
                    depth,
                    spread,
                    instruction: [found.m, found.k],
                };
            }
        }
    }

    pub(super) fn has_mma(&self) -> bool {
        !mma_instructions(
            self.target,
            Formats { ab: [Scalar::F16; 2], accumulator: Scalar::F32, scaled: false },
        )
        .is_empty()
    }

    pub(super) fn some_shape(&mut self, Mma { instruction: [m, k], .. }: Mma) -> Option<MmaShape> {
        self.random.percent(30).then(|| [m, m, k].map(setting))
    }

    pub(super) fn accumulate(&mut self, product: Mma, sum: Value) -> Value {
        let Mma { formats, size: [m, n], depth, spread, instruction } = product;
        let ab = [[m, depth], [depth, n]].into_iter().zip(formats.ab);
        let mut operands: Vec<_> =
            ab.map(|(size, element)| self.tile(Kind { element, size, spread })).collect();
        // Dividing A's columns leaves the waves with partial sums.
        if !formats.scaled && self.random.percent(15) {
            operands[0] =
                self.over_waves(operands[0], [m.div_ceil(instruction[0]), depth.div_ceil(instruction[1])]);
        }
        operands.push(sum);
        for size in
            [[m, depth / SCALE_BLOCK], [depth / SCALE_BLOCK, n]].into_iter().filter(|_| formats.scaled)
        {
            let (kind, bits) =
                (Kind { element: Scalar::E8M0, size, spread }, some_element(&mut self.random, Scalar::E8M0));
            operands.push(if self.random.percent(25) {
                self.constant(Scalar::E8M0, bits)
            } else {
                self.tile(kind)
            });
        }
        let shape = self.some_shape(product);
        self.tile_op(TileOp::Multiply(shape), &operands, product.result())
    }

    pub(super) fn multiply(&mut self) {
        let like = self.find(|_| true).map(|tile| self.kind_of(tile));
        let product = self.some_product(like);
        let sum = self.tile(product.result());
        let result = self.accumulate(product, sum);
        self.offer(result);
    }
}
