//! Linear layouts: which wave, lane and register holds each element of a tile.
//!
//! Problem: a tile belongs to a whole workgroup, but instructions work on each lane's own registers. Loads,
//! MMAs and reductions each want the elements shared out in a different way, so the compiler needs one
//! description of a distribution that it can compare, transpose and convert.
//!
//! Method: linear layouts, as in Triton. Write an element's row and column in binary. A [`TileLayout`] gives
//! each of those bits to a bit of the lane number, of the wave number or of the *slot* number, which indexes
//! the elements that one lane holds. That is a linear map over GF(2), restricted to one that only permutes
//! bits. A lane or wave bit that is given nothing is a broadcast: lanes that differ only in that bit hold
//! copies.
//!
//! Neither a side nor the number of waves need be a power of two, so the code speaks of [`Digit`]s of any radix. A
//! side of 96 = 32 * 3 has five bits and, above them, a digit in base 3, which goes to the slots or to three waves.
//!
//! The digits may count further than the tile goes. 2880 columns have too few bits for 256 lanes, so they are laid
//! out as 3072 = 1024 * 3 are. That is the layout's *extent*, and what lies beyond the tile's size is *padding*.
//! Padding holds unspecified values: stores, reductions and an MMA's sum mask it, and all else computes on it.
//!
//! Example: a 4 x 8 tile on two waves of (to keep it small) 8 lanes. `c0` is bit 0 of the column, and so on.
//!
//! ```text
//! slots = [c0]    lanes = [c1, c2, r0]    waves = [r1]
//!
//! column    0    1    2    3    4    5    6    7
//! row 0    0.0  0.1  1.0  1.1  2.0  2.1  3.0  3.1    wave 0     (each cell is lane.slot)
//! row 1    4.0  4.1  5.0  5.1  6.0  6.1  7.0  7.1    wave 0
//! row 2    0.0  0.1  1.0  1.1  2.0  2.1  3.0  3.1    wave 1
//! row 3    4.0  4.1  5.0  5.1  6.0  6.1  7.0  7.1    wave 1
//! ```
//!
//! A lane's consecutive elements, here two, are its *vector*: one memory access moves them together.
//!
//! This file is arithmetic on sizes and builds no IR. It assumes that a wave's size is a power of two.

use crate::ir::{Dim, Scalar};
use smallvec::SmallVec;
use std::ops::{Add, Index, IndexMut};

/// A position in a tile, or a tile's size: the row, then the column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Point<T = u32>(pub [T; 2]);

impl<T> Index<Dim> for Point<T> {
    type Output = T;

    fn index(&self, dim: Dim) -> &T {
        &self.0[dim as usize]
    }
}

impl<T> IndexMut<Dim> for Point<T> {
    fn index_mut(&mut self, dim: Dim) -> &mut T {
        &mut self.0[dim as usize]
    }
}

impl Add for Point {
    type Output = Point;

    fn add(self, other: Point) -> Point {
        Point::from_fn(|dim| self[dim] + other[dim])
    }
}

impl<T> Point<T> {
    pub fn from_fn(f: impl FnMut(Dim) -> T) -> Self {
        Point(Dim::BOTH.map(f))
    }

    pub fn with(mut self, dim: Dim, value: T) -> Self {
        self[dim] = value;
        self
    }

    pub fn transposed(self) -> Self {
        let Point([row, column]) = self;
        Point([column, row])
    }
}

/// One digit of a row or column number. It takes `count` values, which are `step` elements apart: bit 3 has a
/// `step` of 8 and a `count` of 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Digit {
    pub dim: Dim,
    pub step: u32,
    pub count: u32,
}

pub type Digits = SmallVec<[Digit; 8]>;
/// The digit that each digit of a lane or wave number selects, the lowest first. A lane's number is binary, and a
/// wave's has the radices of [`Team::radices`]. Lanes or waves that differ only where there is `None` hold copies.
pub type Owners = SmallVec<[Option<Digit>; 6]>;

impl Digit {
    pub fn bit(dim: Dim, bit: usize) -> Digit {
        Digit { dim, step: 1 << bit, count: 2 }
    }

    /// Whether it is one bit of a row or column number, so that XOR can stand for adding it.
    pub fn is_bit(self) -> bool {
        self.count == 2 && self.step.is_power_of_two()
    }

    /// The distance after which its values repeat.
    pub fn period(self) -> u32 {
        self.step * self.count
    }

    /// The binary digits along one side, the lowest first.
    pub fn bits(dim: Dim, side: u32) -> impl DoubleEndedIterator<Item = Digit> + Clone {
        (0..side.trailing_zeros() as usize).map(move |bit| Digit::bit(dim, bit))
    }

    /// All the digits along one side: its bits, and then its odd factor if it has one.
    pub fn along(dim: Dim, side: u32) -> impl Iterator<Item = Digit> {
        let repeat = Digit { dim, step: binary_part(side), count: side / binary_part(side) };
        Digit::bits(dim, side).chain((repeat.count > 1).then_some(repeat))
    }

    pub fn transposed(self) -> Digit {
        Digit { dim: self.dim.other(), ..self }
    }
}

/// The greatest power of two that divides a number.
pub fn binary_part(number: u32) -> u32 {
    1 << number.trailing_zeros()
}

/// Lists every position that the digits can express, with the first digit counting fastest. For a layout's
/// `slots`, entry `i` is the offset of slot `i` from the lane's first element.
pub fn positions(digits: &[Digit]) -> Vec<Point> {
    let mut points = vec![Point::default()];
    for digit in digits {
        let known = points.len();
        for i in known..known * digit.count as usize {
            points.push(points[i - known] + Point::default().with(digit.dim, digit.step));
        }
    }
    points
}

/// The inverse of [`positions`]: the index of `point` in that list. Its other digits are ignored.
pub fn index_of(digits: &[Digit], point: Point) -> usize {
    let add = |index: u32, digit: &Digit| index * digit.count + point[digit.dim] / digit.step % digit.count;
    digits.iter().rev().fold(0, add) as usize
}

/// The work-items that share a tile: all the waves of a workgroup for a `Tile`, and one wave for a
/// `WaveTile`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Team {
    pub lanes: u32,
    pub waves: u32,
}

impl Team {
    pub fn lane_bits(self) -> usize {
        self.lanes.ilog2() as usize
    }

    /// How many binary digits a wave's number has.
    pub fn wave_bits(self) -> usize {
        self.waves.trailing_zeros() as usize
    }

    /// The radix of each digit of a wave's number, the lowest first: the prime factors of the number of waves, in
    /// rising order. Twelve waves are numbered in the radices 2, 2 and 3.
    pub fn radices(self) -> impl Iterator<Item = u32> + Clone {
        let mut left = self.waves;
        std::iter::from_fn(move || {
            (2..=left).find(|&factor| left.is_multiple_of(factor)).inspect(|factor| left /= factor)
        })
    }

    /// Gives the first of `bits` to the binary digits of the wave's number. The other digits hold copies.
    pub fn wave_owners(self, bits: impl IntoIterator<Item = Digit>) -> Owners {
        padded(bits.into_iter().take(self.wave_bits()), self.radices().count())
    }
}

/// Into how many parts the owners divide the rows, and the columns.
pub fn parts(owners: &[Option<Digit>]) -> Point {
    Point::from_fn(|dim| owners.iter().flatten().filter(|it| it.dim == dim).map(|it| it.count).product())
}

/// The distance along `dim` after which all of the digits repeat.
pub fn period(digits: impl IntoIterator<Item = Digit>, dim: Dim) -> u32 {
    digits.into_iter().filter(|digit| digit.dim == dim).map(Digit::period).max().unwrap_or(1)
}

/// The greatest distance along `dim` that the digits can express.
pub fn furthest(digits: impl IntoIterator<Item = Digit>, dim: Dim) -> u32 {
    digits.into_iter().filter(|digit| digit.dim == dim).map(|digit| digit.period() - digit.step).sum()
}

/// The digits with which waves of those odd `radices` divide a side, whose low digits up to the period `below` are
/// taken. As many bits as can go beneath them, so that an exact division has the digits of [`Digit::along`].
pub fn odd_digits(dim: Dim, side: u32, below: u32, radices: &[u32]) -> Digits {
    let mut step = below * binary_part(side.div_ceil(below * radices.iter().product::<u32>()));
    let digit = |&count: &u32| {
        step *= count;
        Digit { dim, step: step / count, count }
    };
    radices.iter().map(digit).collect()
}

/// Gives `digits` to `length` bits in order. Any bits left over hold copies.
pub fn padded(digits: impl IntoIterator<Item = Digit>, length: usize) -> Owners {
    digits.into_iter().map(Some).chain(std::iter::repeat(None)).take(length).collect()
}

/// How a tile is distributed over registers. Along each dimension, the digits of the three lists together are a
/// mixed-radix numbering of the extent.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TileLayout {
    /// The tile's own size, without padding.
    pub size: Point,
    /// The digits of the slot number, the lowest first.
    pub slots: Digits,
    pub lanes: Owners,
    /// Empty if a single wave holds the tile.
    pub waves: Owners,
    /// A bit for each entry of `waves` at which the waves hold not copies but *partial sums*, which add up to the
    /// tile. An MMA that divides K among waves gives such a result, and only another MMA can take it.
    pub partial: u8,
}

impl TileLayout {
    /// Makes a layout from its lane and wave digits, with the least padding. The slots take all the other digits:
    /// first those that `first` lists, in that order, then the columns' and then the rows'.
    pub fn new(
        size: Point,
        lanes: Owners,
        waves: Owners,
        first: impl IntoIterator<Item = Digit>,
    ) -> TileLayout {
        let owned: SmallVec<[Digit; 12]> = lanes.iter().chain(&waves).flatten().copied().collect();
        let mut slots = Digits::new();
        for dim in [Dim::Column, Dim::Row] {
            let period = period(owned.iter().copied(), dim);
            let bits = binary_part(if period.is_power_of_two() {
                size[dim].next_multiple_of(period)
            } else {
                period
            });
            slots.extend(Digit::bits(dim, bits).filter(|bit| !owned.contains(bit)));
            let step = bits.max(period);
            slots.extend(
                Some(Digit { dim, step, count: size[dim].div_ceil(step) }).filter(|top| top.count > 1),
            );
        }
        TileLayout { size, slots: reordered(slots, first), lanes, waves, partial: 0 }
    }

    /// The same digits, for a tile that fills less or more of their extent.
    pub fn holding(self, size: Point) -> TileLayout {
        TileLayout { size, ..self }
    }

    /// The size with its padding.
    pub fn extent(&self) -> Point {
        Point::from_fn(|dim| period(self.owners().flatten().chain(self.slots.iter().copied()), dim))
    }

    pub fn is_padded(&self, dim: Dim) -> bool {
        self.extent()[dim] > self.size[dim]
    }

    /// The distance along `dim` after which the same lanes hold the elements again. A subtile whose offset is a
    /// multiple of this has the owners of its tile.
    pub fn period(&self, dim: Dim) -> u32 {
        period(self.owners().flatten(), dim)
    }

    /// Whether a subtile at that offset has the owners of its tile.
    pub fn repeats_at(&self, offset: Point) -> bool {
        Dim::BOTH.into_iter().all(|dim| offset[dim].is_multiple_of(self.period(dim)))
    }

    /// The layout in which every wave has the sum of the partial sums.
    pub fn completed(&self) -> TileLayout {
        TileLayout { partial: 0, ..self.clone() }
    }

    /// Whether any wave holds a digit that is not a bit.
    pub fn has_odd_owners(&self) -> bool {
        self.waves.iter().flatten().any(|digit| !digit.is_bit())
    }

    /// The layout of the transposed tile in which no element changes lane or slot.
    pub fn transposed(&self) -> TileLayout {
        let owners = |owners: &Owners| owners.iter().map(|owner| owner.map(Digit::transposed)).collect();
        TileLayout {
            size: self.size.transposed(),
            slots: self.slots.iter().copied().map(Digit::transposed).collect(),
            lanes: owners(&self.lanes),
            waves: owners(&self.waves),
            partial: self.partial,
        }
    }

    /// The layout of a single row or column, which the lanes and waves that divided `dim` all hold.
    pub fn collapsed(&self, dim: Dim) -> TileLayout {
        let kept = |owners: &Owners| owners.iter().map(|owner| owner.filter(|it| it.dim != dim)).collect();
        TileLayout {
            size: self.size.with(dim, 1),
            slots: self.slots.iter().copied().filter(|digit| digit.dim != dim).collect(),
            lanes: kept(&self.lanes),
            waves: kept(&self.waves),
            partial: 0,
        }
    }

    /// The layout from which a tile of that size is broadcast to this one without moving. Each of its sides is this
    /// one's, or 1.
    pub fn broadcast_from(&self, size: Point) -> TileLayout {
        let shortened = Dim::BOTH.into_iter().filter(|&dim| size[dim] != self.size[dim]);
        shortened.fold(self.completed(), |layout, dim| layout.collapsed(dim))
    }

    /// The layout of a tile of another size that has the same owners.
    pub fn resized(&self, size: Point) -> TileLayout {
        let extent = self.extent();
        let extent = Point::from_fn(|dim| if size[dim] == self.size[dim] { extent[dim] } else { size[dim] });
        TileLayout::new(extent, self.lanes.clone(), self.waves.clone(), self.slots.iter().copied())
            .holding(size)
    }

    /// The layout in which the same bits lie in the same places, if each row is cut into `columns` elements instead.
    /// `None` if a wider element would be made of parts that are not consecutive slots of one lane.
    pub fn repacked(&self, columns: u32) -> Option<TileLayout> {
        let (own, size) = (self.size[Dim::Column], self.size.with(Dim::Column, columns));
        let [joined, split] = [own / columns, columns / own]
            .map(|ratio| Digit::bits(Dim::Column, ratio.max(1)).collect::<Digits>());
        let scaled = |digit: Digit| match digit.dim {
            Dim::Column => Digit { step: digit.step << split.len() >> joined.len(), ..digit },
            Dim::Row => digit,
        };
        let slots =
            split.iter().copied().chain(self.slots.strip_prefix(&joined[..])?.iter().copied().map(scaled));
        let owners = |owners: &Owners| owners.iter().map(|owner| owner.map(scaled)).collect();
        Some(TileLayout {
            size,
            slots: slots.collect(),
            lanes: owners(&self.lanes),
            waves: owners(&self.waves),
            partial: 0,
        })
    }

    /// Reorders the slots so that those in `first` are the lowest. Each lane keeps its elements.
    pub fn starting_with(&self, first: impl IntoIterator<Item = Digit>) -> TileLayout {
        let mut layout = self.clone();
        layout.slots = reordered(layout.slots, first);
        layout
    }

    /// Whether every lane holds the same elements in both layouts, perhaps in another order or with other padding.
    pub fn has_same_owners(&self, other: &TileLayout) -> bool {
        self.lanes == other.lanes && self.has_same_waves(other)
    }

    /// The same for every wave.
    pub fn has_same_waves(&self, other: &TileLayout) -> bool {
        self.waves == other.waves && self.partial == other.partial
    }

    /// What each digit of a work-item's number in its team selects: the lane's digits, then the wave's.
    pub fn owners(&self) -> impl Iterator<Item = Option<Digit>> + Clone {
        self.lanes.iter().chain(&self.waves).copied()
    }

    /// How many registers a lane's share takes.
    pub fn registers(&self, element: Scalar) -> u32 {
        (self.len() as u32 * element.bits()).div_ceil(32)
    }

    /// How many elements a lane holds, padding included.
    pub fn len(&self) -> usize {
        self.slots.iter().map(|digit| digit.count as usize).product()
    }

    /// The digits of a lane's vector along `dim`: the lowest bits of that dimension, as long as they are all
    /// slot digits and one access can move them. It divides the side, so it is all padding or has none.
    pub fn vector(&self, dim: Dim, element: Scalar) -> Digits {
        let digits = Digit::bits(dim, self.size[dim]).take(vector_bits(element, MAX_VECTOR));
        digits.take_while(|digit| self.slots.contains(digit)).collect()
    }

    /// Whether no two lanes share a byte of row-major memory, as they can with elements of 4 or 6 bits.
    pub fn has_whole_bytes(&self, element: Scalar) -> bool {
        (element.bits() << self.vector(Dim::Column, element).len()).is_multiple_of(8)
    }

    /// How many consecutive bytes of row-major memory one access by a whole wave covers.
    pub fn segment_bytes(&self, element: Scalar) -> u32 {
        self.covered_bytes(element, self.vector(Dim::Column, element).len())
    }

    /// The same for an atomic, which takes one element from each lane, or a pair of 16-bit ones. Lanes that split such
    /// a pair contend for its word, so they count as covering nothing.
    pub fn atomic_segment_bytes(&self, element: Scalar) -> u32 {
        let vector = vector_bits(element, 4);
        if self.vector(Dim::Column, element).len() < vector { 0 } else { self.covered_bytes(element, vector) }
    }

    fn covered_bytes(&self, element: Scalar, vector: usize) -> u32 {
        let lanes =
            (vector..).take_while(|&bit| self.lanes.contains(&Some(Digit::bit(Dim::Column, bit)))).count();
        (element.bits() << (vector + lanes)) / 8
    }
}

/// Moves those of `digits` that `first` lists to the front, in that order.
fn reordered(mut digits: Digits, first: impl IntoIterator<Item = Digit>) -> Digits {
    let mut placed = 0;
    for digit in first {
        if let Some(distance) = digits[placed..].iter().position(|&other| other == digit) {
            digits[placed..=placed + distance].rotate_right(1);
            placed += 1;
        }
    }
    digits
}

/// The bytes that a lane moves in the widest memory access.
pub const MAX_VECTOR: u32 = 16;

/// The base-2 logarithm of how many elements fill `bytes`. For elements of 6 bits the count is rounded up to
/// a power of two, so that the vector ends on a byte.
pub fn vector_bits(element: Scalar, bytes: u32) -> usize {
    (8 * bytes).div_ceil(element.bits().max(4)).next_power_of_two().ilog2() as usize
}
