//! A coarse map of which physical registers are in use when, which speeds up the search for a free one.
//!
//! Takes the live ranges of the bundles as they are placed, and gives the registers that may still be free at a
//! point. It never leaves out a free register, but may offer one that is taken, so the caller still tests for
//! interference.

use crate::mir::PHYSICAL;
use crate::regalloc::live_ranges::LiveRange;
use std::ops::Range;

/// For each stretch of points, one bit for each physical register, which is set if one segment covers the whole
/// stretch.
pub struct BusyMap(Vec<[u64; PHYSICAL as usize / 64]>);

impl BusyMap {
    /// The points in a stretch.
    const STRETCH: u32 = 8;

    /// An empty map for a function with that many points.
    pub fn new(points: u32) -> Self {
        BusyMap(vec![[0; _]; (points / Self::STRETCH + 1) as usize])
    }

    /// Records that a register is in use during a live range.
    pub fn add(&mut self, register: u32, range: &LiveRange) {
        for segment in range.segments() {
            for stretch in segment.start.div_ceil(Self::STRETCH)..segment.end / Self::STRETCH {
                self.0[stretch as usize][register as usize / 64] |= 1 << (register % 64);
            }
        }
    }

    /// The registers in `range` that may be free at a point, lowest first.
    pub fn maybe_free(&self, point: u32, range: Range<u32>) -> impl Iterator<Item = u32> {
        let (taken, mut next) = (&self.0[(point / Self::STRETCH) as usize], range.start);
        std::iter::from_fn(move || {
            while next < range.end {
                let run = (taken[next as usize / 64] >> (next % 64)).trailing_ones();
                next += run.max(1);
                if run == 0 {
                    return Some(next - 1);
                }
            }
            None
        })
    }
}
