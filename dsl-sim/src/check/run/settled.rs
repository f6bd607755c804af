//! Remembers the instructions of a loop that have nothing left to check.
//!
//! An ALU instruction whose sources and destinations are all defined, in the lanes that are active, changes
//! nothing that the checker knows. That stays so until something becomes undefined again, which is rare: so
//! from its second iteration on, a loop costs one look-up for each such instruction.

use std::ops::Range;

use crate::check::flow::Flow;

/// The addresses from the first loop's head to the last one's end.
pub(super) fn loops(flow: &Flow, code: Range<u64>) -> Range<u64> {
    let back = flow.ops.iter().filter(|op| code.contains(&op.address)).filter_map(|op| {
        let words = op.instruction.branch_offset().filter(|&words| words < 0)?;
        Some(op.address.wrapping_add_signed(4 + 4 * i64::from(words)).max(code.start)..op.address + 4)
    });
    back.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..0)
}

/// One wave's memory of the code in [`loops`].
pub(super) struct Settled {
    start: u64,
    /// By word: the era in which the instruction was last examined, and the lanes that it left unsettled.
    words: Vec<(u64, u64)>,
}

impl Settled {
    pub fn new(loops: &Range<u64>) -> Self {
        Self { start: loops.start, words: vec![(0, 0); (loops.end.saturating_sub(loops.start) / 4) as usize] }
    }

    /// Eras start at 1; see [`Undefined::era`](super::undefined::Undefined::era).
    #[inline]
    pub fn holds(&self, address: u64, era: u64, exec: impl FnOnce() -> u64) -> bool {
        let word = self.words.get((address.wrapping_sub(self.start) / 4) as usize);
        word.is_some_and(|&(seen, unsettled)| seen == era && (unsettled == 0 || unsettled & exec() == 0))
    }

    pub fn record(&mut self, address: u64, era: u64, unsettled: impl FnOnce() -> u64) {
        if let Some(word) = self.words.get_mut((address.wrapping_sub(self.start) / 4) as usize) {
            *word = (era, unsettled());
        }
    }
}
