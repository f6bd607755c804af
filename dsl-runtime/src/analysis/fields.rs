//! Bit fields: finds the word that some bits of a value were taken from.
//!
//! A narrow element of a loaded word is a chain of shifts and masks. Many instructions can read it where it is, and
//! neighbours can be processed together, once it is known where that is:
//!
//! ```text
//! %1 = %0 >> 8
//! %2 = %1 & 0xff
//! %3 = %2 >> 4        the low 4 bits of %3 are bits 12 to 15 of %0
//! ```
//!
//! Takes a value of a graph whose types are legal.

use crate::ir::Operator::*;
use crate::ir::{Graph, Scalar, Value};

/// A chain is followed no further than this.
const MAX_STEPS: usize = 8;

/// The bits of `word` from `start` up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Field {
    pub word: Value,
    pub start: u32,
}

impl Field {
    /// Where the low `width` bits of a `u32` first appear.
    pub fn of(graph: &Graph, word: Value, width: u32) -> Field {
        Field { word, start: 0 }.traced(graph, width)
    }

    /// The earliest `u32` that has the same `width` bits, and their place in it. This word must be a `u32`.
    pub fn traced(self, graph: &Graph, width: u32) -> Field {
        let step = |&Field { word, start }: &Field| {
            let (operator, operands) = graph.expression(word)?;
            let constant = graph.constant(*operands.last()?).map(|bits| bits as u32);
            let start = match (operator, constant) {
                (Bitcast, _) if graph.scalar(operands[0]).is_integer() => start,
                (And, Some(mask)) if (mask >> start).trailing_ones() >= width => start,
                (Shr, Some(count)) if count <= 32 - start - width => start + count,
                (Shl, Some(count)) => start.checked_sub(count)?,
                _ => return None,
            };
            Some(Field { word: operands[0], start })
        };
        let chain = std::iter::successors(Some(self), step).take(MAX_STEPS);
        chain.filter(|field| graph.scalar(field.word) == Scalar::U32).last().unwrap_or(self)
    }

    /// Which byte of its word it starts at, if it starts at one.
    pub fn byte(self) -> Option<u8> {
        self.start.is_multiple_of(8).then_some((self.start / 8) as u8)
    }
}
