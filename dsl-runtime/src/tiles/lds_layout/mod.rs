//! LDS layouts: where each element of a tile is stored in LDS.
//!
//! A tile is stored as *lines*, which are its rows or its columns, whichever takes fewer instructions to
//! access. Lanes that access the same position in different lines would often hit the same bank, so the lines
//! are swizzled or, for the tensor data mover, which cannot swizzle, padded. An element's byte offset is:
//!
//! ```text
//! line * line_bytes + (position ^ mask(line)) * element_bytes
//! ```
//!
//! [`LdsLayout::choose`] takes every use of one tile, and gives its layout. It builds no IR: `lower/lds.rs`
//! and `lower/lds_dma.rs` compute the addresses.
//!
//! | File | Job |
//! |---|---|
//! | `swizzle.rs` | Chooses the XOR swizzle. **To change a swizzle, start here** |
//! | `banks.rs` | Counts the bank conflicts of a layout, from the tables in `target/sharing.rs` |
//! | `pattern.rs` | Works out which address each lane uses in a load or store |

mod banks;
mod pattern;
mod swizzle;

pub use pattern::AccessPattern;

use super::layout::{MAX_VECTOR, Point, TileLayout};
use crate::ir::{Dim, DmaKind, Scalar};
use crate::target::sharing::Sharing;
use banks::BankModel;
use smallvec::SmallVec;

/// The tensor data mover can insert padding at intervals of a power of two bytes in this range.
const PAD_INTERVALS: std::ops::RangeInclusive<u32> = 8..=1024;

/// How one tile is stored in LDS.
#[derive(Clone, Debug)]
pub struct LdsLayout {
    pub element: Scalar,
    /// The dimension that a line runs along: `Column` if the lines are rows.
    pub along: Dim,
    pub size: Point,
    /// The distance from one line to the next in elements, including any padding.
    pub pitch: u32,
    /// For each low bit of a line's number, the mask that is XORed into positions when that bit is set. It is
    /// empty if there is no swizzle.
    pub swizzle: SmallVec<[u32; 8]>,
}

/// Every access to one LDS tile.
#[derive(Default, PartialEq, Eq)]
pub struct LdsUses {
    /// Its distinct loads and stores.
    pub accesses: Vec<LdsAccess>,
    /// The LDS DMA instructions that fill it.
    pub dma_kinds: Vec<DmaKind>,
    pub moving: Vec<MovingSubtile>,
}

/// A load or a store of an LDS tile.
#[derive(PartialEq, Eq)]
pub struct LdsAccess {
    /// The layout of the data in registers.
    pub layout: TileLayout,
    pub writes: bool,
}

impl LdsAccess {
    pub fn load(layout: &TileLayout) -> LdsAccess {
        LdsAccess { layout: layout.clone(), writes: false }
    }

    pub fn store(layout: &TileLayout) -> LdsAccess {
        LdsAccess { layout: layout.clone(), writes: true }
    }
}

/// A subtile whose position along `dim` is not a constant, but is as aligned as its size.
#[derive(PartialEq, Eq)]
pub struct MovingSubtile {
    pub dim: Dim,
    /// Its size along that dimension.
    pub side: u32,
}

impl LdsLayout {
    /// Chooses the direction of the lines, and then their swizzle or padding.
    pub fn choose(element: Scalar, size: Point, uses: &LdsUses, sharing: &Sharing) -> LdsLayout {
        let patterns = |along: Dim| -> Vec<AccessPattern> {
            let zeros = size[along].trailing_zeros();
            uses.accesses
                .iter()
                .map(|it| AccessPattern::aligned(&it.layout, element, along, it.writes, sharing, zeros))
                .collect()
        };
        // LDS DMA copies rows as they are, and elements of less than a byte are packed along rows.
        let may_turn = uses.dma_kinds.is_empty() && element.bits() >= 8;
        let choices = [Dim::Column, Dim::Row]
            .into_iter()
            .take(1 + usize::from(may_turn))
            .map(|along| (along, patterns(along)));
        let cost = |(_, patterns): &(Dim, Vec<AccessPattern>)| {
            patterns.iter().map(|pattern| pattern.accesses(element)).sum::<usize>()
        };
        let (along, patterns) = choices.min_by_key(cost).expect("there is a choice");
        let widened =
            |it: AccessPattern| it.widened(element, along, size[along].trailing_zeros()).unwrap_or(it);
        let patterns: Vec<AccessPattern> = patterns.into_iter().map(widened).collect();
        let mut lds_layout = LdsLayout { element, along, size, pitch: size[along], swizzle: SmallVec::new() };
        let banks = BankModel::new(&patterns, element, sharing);
        if uses.dma_kinds.contains(&DmaKind::Tensor) {
            lds_layout.pad(&banks);
        } else {
            lds_layout.choose_swizzle(&banks, &patterns, uses);
        }
        lds_layout
    }

    /// The size of the whole tile, including padding.
    pub fn bytes(&self) -> u64 {
        u64::from(self.size[self.along.other()]) * u64::from(self.line_bytes())
    }

    pub fn line_bytes(&self) -> u32 {
        self.pitch * self.element.bits() / 8
    }

    /// The mask that the swizzle XORs into every position in a line.
    pub fn mask(&self, line: u32) -> u32 {
        self.swizzle
            .iter()
            .enumerate()
            .filter(|(bit, _)| line >> bit & 1 != 0)
            .fold(0, |all, (_, mask)| all ^ mask)
    }

    /// The least power of two that is greater than every mask. The swizzle moves no element out of its aligned run of
    /// that many.
    pub fn reach(&self) -> u32 {
        (self.swizzle.iter().fold(0, |all, mask| all | mask) + 1).next_power_of_two()
    }

    /// The number of lines after which the masks repeat.
    pub fn period(&self) -> u32 {
        1 << self.swizzle.len()
    }

    /// The byte offset of an element.
    fn byte(&self, point: Point) -> u32 {
        let line = point[self.along.other()];
        line * self.line_bytes() + (point[self.along] ^ self.mask(line)) * self.element.bits() / 8
    }

    /// Pads each line by 0, 16 or 32 bytes, whichever gives the fewest conflicts, if the tensor data mover
    /// can pad lines of this length.
    fn pad(&mut self, banks: &BankModel) {
        if self.line_bytes().is_power_of_two() && PAD_INTERVALS.contains(&self.line_bytes()) {
            let pitches =
                [0, 1, 2].map(|vectors| self.pitch + vectors * 8 * MAX_VECTOR / self.element.bits());
            let conflicts = |&pitch: &u32| banks.conflicts(&LdsLayout { pitch, ..self.clone() });
            self.pitch = pitches.into_iter().min_by_key(conflicts).expect("there is a choice");
        }
    }
}
