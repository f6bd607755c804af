//! Chooses the XOR swizzle of a tile in LDS.
//!
//! Problem: the lanes that feed an MMA read the same columns of different rows. If a row is a multiple of the
//! banks' total width, those reads all fall in the same banks and are served one after another.
//!
//! Method: permute each line differently, by XORing a mask into every position in it. The mask is a linear
//! function over GF(2) of the line's number: [`LdsLayout::swizzle`] has a mask for each bit of that number.
//! No swizzle is written down for any shape or target. It is found by a greedy search that minimises
//! [`BankModel::conflicts`] over all of the tile's accesses.
//!
//! Example: rows of 64 `f16` on 32 banks, read 16 bytes a lane by eight lanes in eight rows. The masks
//! `[8, 16, 32]` remove every conflict. Each cell shows which 16-byte vector of the row is stored there, and
//! the lanes read vector 0:
//!
//! ```text
//!          no swizzle                       swizzle = [8, 16, 32]
//! row 0    [0] 1  2  3  4  5  6  7          [0] 1  2  3  4  5  6  7
//! row 1    [0] 1  2  3  4  5  6  7           1 [0] 3  2  5  4  7  6
//! row 2    [0] 1  2  3  4  5  6  7           2  3 [0] 1  6  7  4  5
//! row 3    [0] 1  2  3  4  5  6  7           3  2  1 [0] 7  6  5  4
//! ...      all in banks 0 to 3               each in banks of its own
//! ```
//!
//! To change which swizzle is chosen, change the limits in `choose_swizzle` or the search in `search`. To
//! change what counts as a conflict on a target, change its `phases` in `target/sharing.rs`. Lowering reads
//! the masks from the layout, and is right for any masks within those limits.
//!
//! Takes an unswizzled, unpadded layout and the tile's accesses, and sets the layout's masks.

use super::banks::BankModel;
use super::{AccessPattern, LdsLayout, LdsUses};
use crate::ir::DmaKind;
use crate::tiles::layout::vector_bits;

/// The bytes that cover every bank once, on the target with the most banks.
const BANK_ROW: u32 = 256;

/// The swizzle depends on at most this many low bits of a line's number.
const MAX_LINE_BITS: u32 = 8;

impl LdsLayout {
    /// Works out which bits the swizzle may use, and searches within those limits.
    pub(super) fn choose_swizzle(&mut self, banks: &BankModel, patterns: &[AccessPattern], uses: &LdsUses) {
        let LdsLayout { element, along, size, .. } = *self;
        // The widest vector of any access, and at least a word, must stay in one piece.
        let dma_vectors = uses.dma_kinds.iter().map(|&kind| match kind {
            DmaKind::Buffer(bytes) | DmaKind::Global(bytes) => vector_bits(element, bytes.into()),
            DmaKind::Tensor => 0,
        });
        let vector = patterns
            .iter()
            .map(|pattern| pattern.vector)
            .chain(dma_vectors)
            .fold(vector_bits(element, 4), usize::max);
        // A subtile whose first line is not a constant needs fewer addresses if it has the same swizzle wherever
        // it is, so the masks repeat with its size.
        let periods = uses
            .moving
            .iter()
            .filter(|subtile| subtile.dim != along)
            .map(|subtile| subtile.side.trailing_zeros());
        let line_bits = periods.fold(size[along.other()].next_power_of_two().ilog2(), u32::min);
        self.search(banks, vector, line_bits.min(MAX_LINE_BITS));
    }

    /// Steepest descent: flips whichever bit of one mask removes the most conflicts, until no flip helps.
    /// There is a mask for each of the low `line_bits` bits of a line's number. No mask touches the low
    /// `vector` bits of a position.
    fn search(&mut self, banks: &BankModel, vector: usize, line_bits: u32) {
        let top = vector_bits(self.element, BANK_ROW).min(self.size[self.along].trailing_zeros() as usize);
        // Only the line bits that vary within a phase can make a difference.
        let across = banks
            .phases
            .iter()
            .flat_map(|(_, points)| points)
            .fold(0, |bits, point| bits | point[self.along.other()]);
        let entries = (0..line_bits as usize)
            .filter(|bit| across >> bit & 1 != 0)
            .flat_map(|line| (vector..top).map(move |bit| (line, 1 << bit)));
        self.swizzle.resize(line_bits as usize, 0);
        let mut least = banks.conflicts(self);
        while least > 0 {
            let trial = |(line, mask): (usize, u32)| {
                self.swizzle[line] ^= mask;
                let conflicts = banks.conflicts(self);
                self.swizzle[line] ^= mask;
                (conflicts, line, mask)
            };
            let Some((conflicts, line, mask)) =
                entries.clone().map(trial).min().filter(|best| best.0 < least)
            else {
                break;
            };
            self.swizzle[line] ^= mask;
            least = conflicts;
        }
        self.swizzle.truncate(self.swizzle.iter().rposition(|&mask| mask != 0).map_or(0, |last| last + 1));
    }
}
