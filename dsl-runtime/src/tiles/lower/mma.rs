//! Lowers an MMA of tiles to matrix instructions.
//!
//! Takes a lane's shares of A, B and the accumulator, which must be in the layouts of the [`MmaLayout`], and
//! gives its share of the result. No data move between lanes: each instruction takes a run of consecutive
//! slots from each operand.

use crate::ir::*;
use crate::opt::builder::Builder;
use crate::opt::fragment::{Fragment, words_for};
use crate::target::matrix::{MatrixCores, ScalePlace};
use crate::tiles::layout::{Point, index_of, positions};
use crate::tiles::mma_layout::{MmaLayout, OUTER};

/// The scales of the A or the B operand.
pub enum Scales {
    /// One `e8m0` for the whole operand.
    Single(Value),
    /// One for each [`SCALE_BLOCK`] elements along K.
    Blocks(Fragment),
}

/// Builds one instruction for each block of the result and each step along K. K is the outer loop, so that
/// neighbouring instructions have different accumulators and do not wait for each other.
pub fn multiply(
    b: &mut Builder,
    cores: &MatrixCores,
    mma: &MmaLayout,
    ab: [Fragment; 2],
    accumulator: &Fragment,
    scales: Option<[Scales; 2]>,
) -> Fragment {
    let (order, formats) = ([mma.first, 1 - mma.first], mma.formats);
    let words = ab.each_ref().map(|operand| operand.words(b));
    let counts = formats.ab.map(|element| words_for(element, 1 << mma.ab_digits));
    let (mut accumulators, results) =
        (accumulator.elements(b), vec![formats.accumulator.into(); 1 << mma.result_digits]);
    let depth: Vec<_> =
        mma.ab[0].slots[mma.ab_digits..].iter().copied().filter(|digit| digit.dim != OUTER[0]).collect();
    let blocks = positions(&mma.result.slots[mma.result_digits..]);
    for k in positions(&depth).into_iter().map(|point| point[Dim::Column]) {
        for (&block, accumulator) in blocks.iter().zip(accumulators.chunks_mut(results.len())) {
            let at = |i: usize, k: u32| -> Point { block.with(OUTER[i].other(), k) };
            let mut operands = Values::new();
            for i in order {
                let index = index_of(&mma.ab[i].slots[mma.ab_digits..], at(i, k));
                operands.extend_from_slice(&words[i][index * counts[i]..][..counts[i]]);
            }
            operands.extend_from_slice(accumulator);
            let selectors = scales.as_ref().zip(mma.scales.as_ref()).map(|(scales, layouts)| {
                order.map(|i| {
                    let (word, selector) =
                        scale(b, cores, &scales[i], index_of(&layouts[i].slots, at(i, k / SCALE_BLOCK)));
                    operands.push(word);
                    selector
                })
            });
            let instruction = Mma {
                m: mma.mma_instruction.m as u8,
                k: mma.mma_instruction.k as u8,
                ab: order.map(|i| formats.ab[i]),
                words: order.map(|i| counts[i] as u8),
                accumulator: formats.accumulator,
                scales: selectors,
            };
            accumulator.copy_from_slice(&b.operation(Operation::Mma(instruction), &operands, &results));
        }
    }
    Fragment::of_elements(formats.accumulator, accumulators)
}

/// The word that holds the scale in `slot`, and the selector that picks the scale out of that word.
fn scale(b: &mut Builder, cores: &MatrixCores, scales: &Scales, slot: usize) -> (Value, u8) {
    let word = |b: &mut Builder, fragment: Fragment| fragment.words(b)[0];
    match (scales, cores.scales) {
        (&Scales::Single(scale), _) => (word(b, Fragment::of_elements(Scalar::E8M0, vec![scale; 4])), 0),
        (Scales::Blocks(blocks), ScalePlace::AcrossBytes) => {
            let bytes = blocks.gather(b, &[0, 1, 2, 3].map(|byte| slot + byte));
            (word(b, bytes), 0)
        }
        (Scales::Blocks(blocks), ScalePlace::AcrossGroups) => blocks.word_with(b, slot),
    }
}
