//! Access patterns: which elements each lane addresses when a tile is loaded from LDS or stored to it.
//!
//! Takes the tile's layout in registers and the direction of its lines in LDS. Gives an [`AccessPattern`],
//! from which both the bank conflicts and the lowered addresses are computed. It assumes that no two lanes
//! share a byte.

use crate::ir::{Dim, Scalar};
use crate::target::sharing::Sharing;
use crate::tiles::layout::{Digit, MAX_VECTOR, TileLayout, binary_part, vector_bits};

/// How the lanes of a wave address LDS in one load or store of a tile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AccessPattern {
    /// The elements that each lane's addresses point at.
    pub layout: TileLayout,
    /// How many of the lowest slot digits are consecutive in memory.
    pub vector: usize,
    /// Whether it uses a transposing load, which delivers the elements to other lanes than those that
    /// addressed them.
    pub transposes: bool,
    pub writes: bool,
}

impl AccessPattern {
    /// The pattern for a tile that has `layout` in registers, and whose lines in LDS run along `along`. It
    /// uses a transposing load if the target has one that fits the layout and moves a longer vector.
    pub fn new(
        layout: &TileLayout,
        element: Scalar,
        along: Dim,
        writes: bool,
        sharing: &Sharing,
    ) -> AccessPattern {
        AccessPattern::aligned(layout, element, along, writes, sharing, u32::BITS)
    }

    /// The same, if the tile's position in each line is only known to be a multiple of `1 << zeros` elements.
    pub fn aligned(
        layout: &TileLayout,
        element: Scalar,
        along: Dim,
        writes: bool,
        sharing: &Sharing,
        zeros: u32,
    ) -> AccessPattern {
        let longest = zeros.min(layout.size[along].trailing_zeros()) as usize;
        let mut vector = layout.vector(along, element);
        vector.truncate(longest);
        let transposed = sharing.transposes.iter().find(|transpose| {
            !writes
                && transpose.bits == element.bits()
                && (vector.len() + 1..=longest).contains(&transpose.values)
        });
        let fetch = transposed.and_then(|transpose| {
            let (count, consecutive) =
                (transpose.values, || (0..transpose.values).map(|bit| Digit::bit(along, bit)));
            // The load swaps the receiver's lowest slot digits with its lowest lane digits, which must be
            // consecutive in memory. Undoing that swap gives the addresses.
            let own = layout.slots.get(..count).filter(|own| own.iter().all(|digit| digit.is_bit()))?;
            let mut lanes = layout.lanes.clone();
            lanes.drain(..count).eq(consecutive().map(Some)).then_some(())?;
            lanes.insert_many(transpose.between, own[transpose.low..].iter().copied().map(Some));
            lanes.insert_many(0, own[..transpose.low].iter().copied().map(Some));
            let slots = consecutive().chain(layout.slots[count..].iter().copied()).collect();
            let layout = TileLayout { slots, lanes, waves: layout.waves.clone(), ..*layout };
            Some(AccessPattern { layout, vector: count, transposes: true, writes })
        });
        fetch.unwrap_or_else(|| AccessPattern {
            vector: vector.len(),
            layout: layout.starting_with(vector),
            transposes: false,
            writes,
        })
    }

    /// If this load would take less than a word at a time because neighbouring lanes hold neighbouring elements: the
    /// load of whole words, after which those lanes must trade elements.
    ///
    /// It swaps the lane bits within a word for slot bits. It leaves the lowest of those, which pack the words that move.
    pub fn widened(&self, element: Scalar, along: Dim, zeros: u32) -> Option<AccessPattern> {
        let (word, mut layout) = (vector_bits(element, 4), self.layout.clone());
        let is_narrow =
            !self.writes && !self.transposes && self.vector < word && matches!(element.bits(), 8 | 16);
        if !is_narrow || zeros.min(layout.size[along].trailing_zeros()) < word as u32 {
            return None;
        }
        let bits = || (0..word).map(|bit| Digit::bit(along, bit));
        let spare: Vec<usize> = (0..layout.slots.len())
            .filter(|&i| layout.slots[i].is_bit() && bits().all(|bit| bit != layout.slots[i]))
            .collect();
        let missing = bits().filter(|bit| !self.layout.slots.contains(bit));
        for (bit, i) in missing.zip(word..) {
            let (lane, &slot) = (layout.lanes.iter().position(|&owner| owner == Some(bit))?, spare.get(i)?);
            layout.lanes[lane] = Some(std::mem::replace(&mut layout.slots[slot], bit));
        }
        Some(AccessPattern {
            layout: layout.starting_with(bits()),
            vector: word,
            transposes: false,
            writes: false,
        })
    }

    /// The size in bytes of a lane's vector, and that of each access to it. An LDS access must be aligned to
    /// its size, so a vector may take several.
    pub fn bytes(&self, element: Scalar) -> (u32, u32) {
        let run = (element.bits() << self.vector) / 8;
        (run, binary_part(run).min(MAX_VECTOR))
    }

    /// How many instructions the whole load or store takes.
    pub fn accesses(&self, element: Scalar) -> usize {
        self.layout.len() * element.bits() as usize / 8 / self.bytes(element).1 as usize
    }
}
