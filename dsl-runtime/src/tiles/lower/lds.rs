//! Lowers loads and stores of tiles in LDS.
//!
//! Takes a tile's layout in registers and its [`LdsLayout`], and gives LDS accesses. The caller has checked
//! that the subtile is in range, and barriers are already in place.
//!
//! A lane makes many accesses, and an address register for each would be too many. Since layouts and swizzles
//! are both linear, a swizzled position is the XOR of a part from the lane's number and a constant part from
//! the slot. Where those parts have no bits in common, XOR is addition and the constant goes in the
//! instruction's offset field. So only each value of the shared bits needs a register:
//!
//! ```text
//! the lane's part p varies in the bits 0b011000
//!
//! slot's part    position            address
//! 0b000000       p                   register 0
//! 0b100000       p + 32              register 0, with an offset
//! 0b001000       p ^ 8               register 1
//! 0b101000       (p ^ 8) + 32        register 1, with an offset
//! ```
//!
//! That needs a subtile whose offset has no bit in common with the lanes' either. For any other offset, and for a
//! load that must be kept out of the padding, the lane adds up its line and position and then swizzles them.

use super::permute::Permutation;
use super::threads::{Edge, coordinate, coordinate_bits, coordinate_rest, is_first_wave, linear};
use crate::ir::Operator::*;
use crate::ir::*;
use crate::opt::builder::Builder;
use crate::opt::fragment::{Fragment, Packer, bits_at, unit_of};
use crate::target::Target;
use crate::tiles::layout::{Digit, Point, TileLayout, period, positions};
use crate::tiles::lds_layout::{AccessPattern, LdsLayout};
use crate::tiles::matrix::bytes_of;

/// A subtile of a tile in LDS, or the whole of it.
pub struct LdsPiece<'a> {
    pub target: Target,
    pub array: Lds,
    /// The byte of the array at which the tile starts.
    pub start: Value,
    pub lds_layout: &'a LdsLayout,
    /// The subtile's position in the tile.
    pub origin: Point<Value>,
}

/// The place of one of a lane's vectors.
struct VectorAddress {
    /// The byte address is the sum of these two, which wraps.
    base: Value,
    offset: u32,
    /// Whether it holds elements of the tile rather than padding.
    is_inside: Value,
}

/// What the addresses of a lane's vectors have in common.
struct SplitAddress {
    /// The byte at which the lane's first line starts is the sum of these two.
    line: Value,
    constant: u32,
    /// The lane's part of the swizzled position in a line, and the bits in which that varies between lanes.
    position: Value,
    varying: u32,
    /// A run-time distance along the line, which must be added before the swizzle.
    shift: Option<Value>,
    /// The constant part of the origin.
    fixed: Point,
}

impl LdsPiece<'_> {
    /// Loads the lane's share in the given layout.
    pub fn load(&self, b: &mut Builder, layout: &TileLayout) -> Fragment {
        let (&LdsLayout { element, along, .. }, pattern) = (self.lds_layout, self.pattern(b, layout, false));
        if let Some(wide) = pattern.widened(element, along, self.zeros(b))
            && let Some(permutation) =
                Permutation::new(&wide.layout, layout, element, self.target.caps().sharing)
        {
            let loaded = self.load(b, &wide.layout);
            return permutation.apply(b, &loaded);
        }
        let ((run, bytes), mut packer) = (pattern.bytes(element), Packer::default());
        let types = vec![Scalar::U32.into(); bytes.div_ceil(4) as usize];
        for VectorAddress { base, offset, is_inside } in self.addresses(b, &pattern) {
            for byte in (0..run).step_by(bytes as usize) {
                let words = if b.graph.constant(is_inside) == Some(0) {
                    Values::from_elem(b.u32(0), types.len())
                } else {
                    let address = b.op_constant(Add, base, offset.wrapping_add(byte).into());
                    b.operation(Operation::Load(self.access(&pattern)), &[address], &types)
                };
                words.into_iter().for_each(|word| packer.push(b, word, 8 * bytes.min(4) as usize));
            }
        }
        let loaded = Fragment { element, len: layout.len(), parts: packer.words };
        if pattern.transposes { loaded } else { loaded.reordered(b, &pattern.layout.slots, &layout.slots) }
    }

    /// Stores the lane's share. Lanes that hold copies all store, which is harmless because they write the
    /// same data in one instruction. Of waves that hold copies, only the first stores.
    pub fn store(&self, b: &mut Builder, layout: &TileLayout, tile: &Fragment) {
        let is_first = is_first_wave(b, layout, |place| layout.waves[place].is_none());
        self.store_if(b, is_first, layout, tile);
    }

    /// The same, in the waves for which `is_storer` holds.
    pub fn store_if(&self, b: &mut Builder, is_storer: Value, layout: &TileLayout, tile: &Fragment) {
        let pattern = self.pattern(b, layout, true);
        let (run, bytes) = pattern.bytes(self.lds_layout.element);
        let words = tile.reordered(b, &layout.slots, &pattern.layout.slots).words(b);
        b.guarded(is_storer, &[], |b| {
            let mut vectors: Vec<_> = (0..).step_by(run as usize).zip(self.addresses(b, &pattern)).collect();
            vectors.sort_by_key(|(_, vector)| vector.is_inside);
            for alike in vectors.chunk_by(|(_, one), (_, next)| one.is_inside == next.is_inside) {
                b.guarded(alike[0].1.is_inside, &[], |b| {
                    for (first, VectorAddress { base, offset, .. }) in alike {
                        for byte in (0..run).step_by(bytes as usize) {
                            let address = b.op_constant(Add, *base, offset.wrapping_add(byte).into());
                            let word = |at: u32| {
                                bits_at(
                                    b,
                                    &words,
                                    8 * (first + byte + at) as usize,
                                    8 * bytes.min(4) as usize,
                                )
                            };
                            let operands: Values =
                                std::iter::once(address).chain((0..bytes).step_by(4).map(word)).collect();
                            b.operation(Operation::Store(self.access(&pattern)), &operands, &[]);
                        }
                    }
                    Values::new()
                });
            }
            Values::new()
        });
    }

    fn pattern(&self, b: &Builder, layout: &TileLayout, writes: bool) -> AccessPattern {
        let LdsLayout { element, along, .. } = *self.lds_layout;
        AccessPattern::aligned(layout, element, along, writes, self.target.caps().sharing, self.zeros(b))
    }

    /// The base-2 logarithm of the longest vector that stays aligned and in one piece. The swizzle was chosen without
    /// regard to the subtile's offset, or to the stores on the slow path of an LDS DMA copy.
    fn zeros(&self, b: &Builder) -> u32 {
        let LdsLayout { along, ref swizzle, size, .. } = *self.lds_layout;
        let unmoved = swizzle.iter().fold(size[along], |all, mask| all | mask).trailing_zeros();
        unmoved.min(b.ranges[self.origin[along]].zeros)
    }

    fn access(&self, pattern: &AccessPattern) -> Box<Access> {
        let element = self.lds_layout.element;
        let (_, bytes) = pattern.bytes(element);
        let addressing = if pattern.transposes {
            Addressing::Transposed { bits: element.bits() as u8 }
        } else {
            Addressing::Bytes { align: bytes as u8, unit: unit_of(bytes) }
        };
        Access { addressing, ..Access::unchecked(Memory::Lds(self.array)) }.into()
    }

    /// Where each of the lane's vectors is, in slot order. For a load, padding gets the address of some element of the
    /// subtile.
    fn addresses(&self, b: &mut Builder, pattern: &AccessPattern) -> Vec<VectorAddress> {
        let layout = &pattern.layout;
        let (edges, split) = (Point::from_fn(|dim| Edge::of(b, layout, dim)), self.split(b, layout));
        let address = |at: Point| {
            let is_inside = Dim::BOTH.into_iter().fold(b.bool(true), |so_far, dim| {
                let Some(edge) = edges[dim] else { return so_far };
                let is_inside = edge.contains(b, at[dim]);
                b.op(And, &[so_far, is_inside])
            });
            let is_clamped = !pattern.writes && b.graph.constant(is_inside).is_none();
            let (base, offset) = match &split {
                Some(split) if !is_clamped => self.split_address(b, split, at),
                _ => {
                    let own = Point::from_fn(|dim| match edges[dim] {
                        Some(edge) if is_clamped => edge.clamped(b, at[dim]),
                        _ => coordinate(b, layout, dim),
                    });
                    self.summed_address(b, own, at)
                }
            };
            VectorAddress { base, offset, is_inside }
        };
        positions(&layout.slots[pattern.vector..]).into_iter().map(address).collect()
    }

    /// The parts of an address that all of a lane's vectors share, if the lane's part can be swizzled by itself.
    fn split(&self, b: &mut Builder, layout: &TileLayout) -> Option<SplitAddress> {
        let lds_layout = self.lds_layout;
        let (element, along, across) = (lds_layout.element, lds_layout.along, lds_layout.along.other());
        let bit = |owner: Option<Digit>| owner.filter(|digit| digit.is_bit());
        let span = Point::from_fn(|dim| period(layout.owners().filter_map(bit), dim));
        // Along each dimension, the origin is either a constant that is clear of the lanes' bits, or is added at run
        // time along with the waves' other digits.
        let fixed = Point::from_fn(|dim| {
            b.graph
                .constant(self.origin[dim])
                .map(|origin| origin as u32)
                .filter(|it| it.is_multiple_of(span[dim]))
        });
        let moving = Point::from_fn(|dim| {
            let rest = coordinate_rest(b, layout, dim);
            if fixed[dim].is_some() { rest } else { b.op(Add, &[self.origin[dim], rest]) }
        });
        let is_multiple = |dim: Dim, of: u32| b.ranges[moving[dim]].zeros >= of.ilog2();
        // If the swizzle stays within runs that the subtile moves by, its position along the line can simply be added.
        let is_added = is_multiple(along, lds_layout.reach());
        if !is_multiple(across, lds_layout.period()) || !(is_added || is_multiple(along, span[along])) {
            return None;
        }
        // What one bit of the work-item's number contributes to the swizzled position in a line.
        let image = |owner: Option<Digit>| {
            bit(owner)
                .map_or(0, |digit| if digit.dim == along { digit.step } else { lds_layout.mask(digit.step) })
        };
        let (number, varying) =
            (b.number_in_group(), layout.owners().fold(0, |all, owner| all | image(owner)));
        let (position, line) =
            (linear(b, number, layout.owners().map(image)), coordinate_bits(b, layout, across));
        let mut shared = self.line_start(b, moving[across]);
        if is_added {
            let bytes = bytes_of(b, moving[along], element);
            shared = b.op(Add, &[shared, bytes]);
        }
        let (shared, constant) = b.graph.split_constant(shared);
        let line = b.op_constant(Mul, line, lds_layout.line_bytes().into());
        Some(SplitAddress {
            line: shared.map_or(line, |shared| b.op(Add, &[line, shared])),
            constant: constant as u32,
            position,
            varying,
            shift: (!is_added).then_some(moving[along]),
            fixed: Point::from_fn(|dim| fixed[dim].unwrap_or(0)),
        })
    }

    /// The base and offset of the vector that is `at` from the lane's first.
    fn split_address(&self, b: &mut Builder, split: &SplitAddress, at: Point) -> (Value, u32) {
        let (lds_layout, at) = (self.lds_layout, at + split.fixed);
        let (element, along, across) = (lds_layout.element, lds_layout.along, lds_layout.along.other());
        let mask = lds_layout.mask(at[across]);
        let (flips, immediate) = match split.shift {
            None => (b.u32((at[along] ^ mask) & split.varying), (at[along] ^ mask) & !split.varying),
            Some(shift) => {
                let unswizzled = b.op_constant(Add, shift, at[along].into());
                (b.op_constant(Xor, unswizzled, mask.into()), 0)
            }
        };
        let own = b.op(Xor, &[split.position, flips]);
        let own = bytes_of(b, own, element);
        // This wraps because the constant is negative if the origin is a difference.
        let offset = split
            .constant
            .wrapping_add(at[across] * lds_layout.line_bytes() + immediate * element.bits() / 8);
        (b.op(Add, &[split.line, own]), offset)
    }

    /// The same for any origin, where `own` is the lane's place in the subtile. Only as much of `at` as affects the
    /// swizzle goes into the base.
    pub fn summed_address(&self, b: &mut Builder, own: Point<Value>, at: Point) -> (Value, u32) {
        let lds_layout = self.lds_layout;
        let (element, along, across) = (lds_layout.element, lds_layout.along, lds_layout.along.other());
        let near =
            at.with(along, at[along] % lds_layout.reach()).with(across, at[across] % lds_layout.period());
        let place = Point::from_fn(|dim| {
            let first = b.op(Add, &[own[dim], self.origin[dim]]);
            b.op_constant(Add, first, near[dim].into())
        });
        let mask = linear(b, place[across], lds_layout.swizzle.iter().copied());
        let position = b.op(Xor, &[place[along], mask]);
        let parts = [self.line_start(b, place[across]), bytes_of(b, position, element)];
        let far = Point::from_fn(|dim| at[dim] - near[dim]);
        (b.op(Add, &parts), far[across] * lds_layout.line_bytes() + far[along] * element.bits() / 8)
    }

    /// The byte of the array at which a line starts.
    pub fn line_start(&self, b: &mut Builder, line: Value) -> Value {
        let bytes = b.op_constant(Mul, line, self.lds_layout.line_bytes().into());
        b.op(Add, &[bytes, self.start])
    }
}
