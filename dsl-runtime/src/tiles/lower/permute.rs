//! Layout conversions that move data only between the lanes of a wave, without LDS memory or barriers.
//!
//! Problem: the two layouts give the same digits to different lane bits and slot bits, and a cross-lane
//! instruction moves only one register at a time.
//!
//! Method: a conversion is a permutation of digits, and is factored into butterfly steps. Each [`DigitMove`]
//! moves a digit between one lane bit and the slots. Once the lanes have the right set of digits, one shuffle
//! (`ds_bpermute`) puts them in the right order if need be. Slot digits that stay where they are pack
//! elements into whole words first, so that few registers move.
//!
//! Example: a 2 x 2 tile on two lanes, from a row in each lane to a column in each. That is one `Swap`, in
//! which lane 0 trades its slot 1 for slot 0 of lane 1.
//!
//! ```text
//! lanes = [r0], slots = [c0]          lanes = [c0], slots = [r0]
//! lane 0:  a  b                       lane 0:  a  c
//! lane 1:  c  d                       lane 1:  b  d
//! ```
//!
//! Takes two layouts of one tile, and gives a [`Permutation`], which can be costed and then applied to a
//! lane's share. All lanes must be active.

use super::threads::{has_bit, linear};
use crate::ir::*;
use crate::opt::builder::Builder;
use crate::opt::fragment::{Fragment, Packer, bits_at, words_for};
use crate::target::sharing::Sharing;
use crate::tiles::layout::{Digit, Digits, Owners, TileLayout, index_of, positions};

/// One step of a permutation. `bit` is a bit of the work-item's number.
#[derive(Clone, Copy)]
enum DigitMove {
    /// A slot digit moves to a bit that held copies: each lane keeps its own half of the slots.
    Pick { slot: Digit, bit: usize },
    /// A slot digit and a lane digit trade places: each lane swaps half of its slots with its partner.
    Swap { slot: Digit, bit: usize, lane: Digit },
    /// A lane digit moves to the slots: each lane also gets its partner's elements, and both hold copies.
    Gather { bit: usize, lane: Digit },
}

/// The steps that convert one layout to another within each wave.
pub struct Permutation<'a> {
    from: &'a TileLayout,
    to: &'a TileLayout,
    element: Scalar,
    sharing: &'a Sharing,
    /// The slot digits of the elements that move together. Such a unit is at most one word, or else one
    /// element of two words.
    unit: Digits,
    steps: Vec<DigitMove>,
    /// The lane digits after the steps, before the final shuffle.
    lanes: Owners,
}

impl<'a> Permutation<'a> {
    /// Plans the conversion. Returns `None` if some wave needs elements that only another has, or if the layouts do not
    /// have the same digits.
    pub fn new(
        from: &'a TileLayout,
        to: &'a TileLayout,
        element: Scalar,
        sharing: &'a Sharing,
    ) -> Option<Self> {
        let has =
            |digit: Digit| from.slots.contains(&digit) || from.owners().any(|owner| owner == Some(digit));
        if from.extent() != to.extent() || !to.owners().flatten().chain(to.slots.iter().copied()).all(has) {
            return None;
        }
        let mut steps = Vec::new();
        for (i, (&has, &wants)) in
            from.waves.iter().zip(&to.waves).enumerate().filter(|(_, (has, wants))| has != wants)
        {
            let slot = wants.filter(|digit| has.is_none() && digit.is_bit() && from.slots.contains(digit))?;
            steps.push(DigitMove::Pick { slot, bit: from.lanes.len() + i });
        }
        let mut lanes = from.lanes.clone();
        let is_spare = |owner: Option<Digit>| owner.is_none() || !to.lanes.contains(&owner);
        // Bring in each digit that the lanes lack: at its final bit if that is spare, and otherwise at any
        // spare bit.
        for direct in [true, false] {
            for (wanted, slot) in
                to.lanes.iter().enumerate().filter_map(|(bit, owner)| Some((bit, (*owner)?)))
            {
                let mut bits = if direct { wanted..wanted + 1 } else { 0..lanes.len() };
                if !lanes.contains(&Some(slot))
                    && let Some(bit) = bits.find(|&bit| is_spare(lanes[bit]))
                {
                    steps.push(
                        lanes[bit].replace(slot).map_or(DigitMove::Pick { slot, bit }, |lane| {
                            DigitMove::Swap { slot, bit, lane }
                        }),
                    );
                }
            }
        }
        // The lane digits that are still unwanted become slots.
        for (bit, owner) in lanes.iter_mut().enumerate() {
            steps.extend(
                owner.take_if(|&mut digit| is_spare(Some(digit))).map(|lane| DigitMove::Gather { bit, lane }),
            );
        }
        let stays = to.slots.iter().copied().filter(|digit| digit.count == 2 && from.slots.contains(digit));
        let unit = stays.take((32 / element.bits()).max(1).ilog2() as usize).collect();
        Some(Permutation { from, to, element, sharing, unit, steps, lanes })
    }

    /// An estimate of the cost, in vector instructions.
    pub fn cost(&self) -> usize {
        // The cost of shuffling one word, which goes through the LDS crossbar.
        const THROUGH_LDS: usize = 4;
        let mut words = (self.from.len() >> self.unit.len()) * words_for(self.element, 1);
        let mut total = 0;
        for &step in &self.steps {
            let swap = |bit: usize| if self.sharing.lane_swaps.contains(&(bit as u8)) { 1 } else { 4 };
            let (cost, left) = match step {
                DigitMove::Pick { .. } => (words / 2, words / 2),
                DigitMove::Swap { bit, .. } => (words / 2 * swap(bit), words),
                DigitMove::Gather { bit, .. } => (words * (1 + swap(bit)).min(3), 2 * words),
            };
            (total, words) = (total + cost, left);
        }
        total + if self.lanes == self.to.lanes { 0 } else { THROUGH_LDS * words }
    }

    /// Builds the conversion of a lane's share.
    pub fn apply(&self, b: &mut Builder, tile: &Fragment) -> Fragment {
        let (per_unit, width) =
            (words_for(self.element, 1), (self.element.bits() as usize) << self.unit.len());
        let order = self.from.starting_with(self.unit.iter().copied());
        let packed = tile.reordered(b, &self.from.slots, &order.slots).words(b);
        let count = (tile.len >> self.unit.len()) * per_unit;
        let mut words: Vec<Value> =
            (0..count).map(|i| bits_at(b, &packed, i * width.min(32), width.min(32))).collect();
        let mut digits: Digits = order.slots[self.unit.len()..].into();
        for &step in &self.steps {
            let (taken, given) = match step {
                DigitMove::Pick { slot, .. } => (Some(slot), None),
                DigitMove::Swap { slot, lane, .. } => (Some(slot), Some(lane)),
                DigitMove::Gather { lane, .. } => (None, Some(lane)),
            };
            let rest: Digits = digits.iter().copied().filter(|&digit| Some(digit) != taken).collect();
            let mut halves = [Vec::new(), Vec::new()];
            for point in positions(&rest) {
                let partner =
                    taken.map_or(point, |digit| point.with(digit.dim, point[digit.dim] + digit.step));
                for word in 0..per_unit {
                    let pair =
                        [point, partner].map(|point| words[index_of(&digits, point) * per_unit + word]);
                    halves.iter_mut().zip(self.step(b, step, pair)).for_each(|(half, word)| half.push(word));
                }
            }
            words = halves[..1 + given.iter().len()].concat();
            digits = rest.into_iter().chain(given).collect();
        }
        if self.lanes != self.to.lanes {
            let bit_of = |owner: &Option<Digit>| {
                owner.and(self.lanes.iter().position(|other| other == owner)).map_or(0, |bit| 1 << bit)
            };
            let number = b.number_in_group();
            let source = linear(b, number, self.to.lanes.iter().map(bit_of));
            words.iter_mut().for_each(|word| {
                *word =
                    b.operation(Operation::Wave(WaveOp::Shuffle), &[*word, source], &[Scalar::U32.into()])[0]
            });
        }
        let mut packer = Packer::default();
        words.into_iter().for_each(|word| packer.push_low(b, word, width.min(32)));
        let slots: Digits = self.unit.iter().copied().chain(digits).collect();
        Fragment { element: self.element, len: self.to.len(), parts: packer.words }.reordered(
            b,
            &slots,
            &self.to.slots,
        )
    }

    /// Builds one step for a pair of words. It takes the words for both values of the digit that leaves the
    /// slots, and returns those for both values of the digit that enters them.
    fn step(&self, b: &mut Builder, step: DigitMove, [low, high]: [Value; 2]) -> [Value; 2] {
        let (DigitMove::Pick { bit, .. } | DigitMove::Swap { bit, .. } | DigitMove::Gather { bit, .. }) =
            step;
        let is_upper = has_bit(b, bit);
        if let DigitMove::Pick { .. } = step {
            return [b.select(is_upper, high, low); 2];
        }
        if self.sharing.lane_swaps.contains(&(bit as u8)) {
            let swapped = b.operation(
                Operation::SwapLanes(bit as u8),
                &[low, high],
                &[Scalar::U32.into(), Scalar::U32.into()],
            );
            return [swapped[0], swapped[1]];
        }
        let sent = b.select(is_upper, low, high);
        let received = butterfly(b, sent, bit);
        [b.select(is_upper, received, low), b.select(is_upper, high, received)]
    }
}

/// Reads a value of 32 or 64 bits from the lane whose number differs only in `bit`.
pub fn butterfly(b: &mut Builder, value: Value, bit: usize) -> Value {
    let ty = b.scalar(value);
    if ty.bits() == 64 {
        let halves = [Operator::Low, Operator::High].map(|half| {
            let half = b.assign(half, Scalar::U32, &[value]);
            butterfly(b, half, bit)
        });
        return b.assign(Operator::Join, ty, &halves);
    }
    b.operation(Operation::Wave(WaveOp::Butterfly(bit as u8)), &[value], &[ty.into()])[0]
}
