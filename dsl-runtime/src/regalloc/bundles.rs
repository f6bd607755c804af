//! Coalescing: removes copies by giving both sides the same registers.
//!
//! Takes the live range of each word, and gives *bundles*. A bundle is a set of tuples that are fixed at offsets from
//! one another, and will be placed as one. It has a *slot* for each physical register that it will take.
//!
//! Instruction selection makes a copy for each value that a loop or a branch carries, and for each word that goes
//! into a tuple. Most need not be moves. The method is aggressive coalescing, as in regalloc2's `merge_bundles`. Each
//! tuple starts as a bundle of its own. For each copy, the narrower bundle (the *guest*) is merged into the wider
//! (the *host*), at the offset that puts the copy's two sides in the same slots.
//!
//! ```text
//! a    = v_add ..           slot 0: a, then t[0]
//! b    = v_mul ..           slot 1: b, then t[1]
//! t[0] = copy a
//! t[1] = copy b             Both copies vanish, and the tuple is built in place.
//! store t[0:1]
//! ```
//!
//! If `a` were read again after the store, `a` and `t[0]` would be live at once. They would *interfere*, and that
//! copy would stay, even though both hold the same value.
//!
//! # Why is this copy in my loop?
//!
//! [`Refusal`] lists every reason for which a copy is not coalesced. Set `WAVESMITH_TRACE_COPIES=1` to have the reason
//! for each such copy printed. It may still vanish if `homes/` can follow its hint. A copy from a constant, or
//! between two files, is always a move.

use super::live_ranges::{LiveRange, LiveRanges};
use crate::inline_vec::InlineVec;
use crate::mir::loops::Loops;
use crate::mir::{Block, Class, Function, Inst, Regs, Tuple};
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::ops::Range;

/// Names a bundle. Its index is that of the bundle's host tuple, which no other member is wider than.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct BundleId(u32);
entity_impl!(BundleId, "bundle");

/// One register of a bundle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct BundleSlot {
    pub bundle: BundleId,
    pub offset: u32,
}

/// Tuples that will be placed together.
pub struct Bundle {
    pub class: Class,
    /// For each of its registers, the union of the live ranges of the words that share it.
    pub slots: SmallVec<[LiveRange; 1]>,
    /// What the number of its first register must be a multiple of.
    pub alignment: u32,
    /// The indices of its member tuples.
    tuples: InlineVec<u32>,
    /// Whether any member has [`Tuple::likes_vcc`].
    pub likes_vcc: bool,
}

impl Bundle {
    /// The bundle of one tuple alone, or `None` if none of its words is ever live.
    fn of_tuple(function: &Function, live_ranges: &LiveRanges, index: usize) -> Option<Bundle> {
        let Tuple { regs, likes_vcc, .. } = function.virtuals.tuples[index];
        let is_used = regs.numbers().any(|number| !live_ranges.of_word(number).segments().is_empty());
        let range = |number| live_ranges.of_word(number).clone();
        is_used.then(|| Bundle {
            class: function.virtuals.class(regs.first),
            slots: match regs.count {
                1 => SmallVec::from_buf([range(regs.first)]),
                _ => SmallVec::from_vec(regs.numbers().map(range).collect()),
            },
            alignment: regs.alignment(function.target),
            tuples: InlineVec::one(index as u32),
            likes_vcc,
        })
    }

    /// How many registers it takes.
    pub fn width(&self) -> u32 {
        self.slots.len() as u32
    }

    /// Whether it is one value of `width` words, which no copy or loop ties to a register of another.
    pub fn is_alone(&self, width: u8) -> bool {
        self.tuples.len() == 1
            && self.slots.len() == width.into()
            && self.slots.iter().all(|slot| slot.segments().len() <= 1)
    }

    /// The points from the start of its first live segment to the end of its last.
    pub fn extent(&self) -> Range<u32> {
        let slots = || self.slots.iter().map(LiveRange::segments);
        let start = slots().filter_map(|segments| segments.first()).map(|segment| segment.start).min();
        let end = slots().filter_map(|segments| segments.last()).map(|segment| segment.end).max();
        start.unwrap_or(0)..end.unwrap_or(0)
    }
}

/// Why the two sides of a copy were not coalesced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// Only virtual registers are in bundles.
    #[error("one side is a physical register")]
    Physical,
    /// A tuple that is never live has no bundle.
    #[error("one side is never live")]
    Unused,
    /// The copy moves a value from one slot of a bundle to another.
    #[error("earlier copies fixed the two sides at different offsets of one bundle")]
    SameBundle,
    /// A bundle never grows wider than its widest tuple, so that coalescing never needs a longer run of free
    /// registers than the code itself does.
    #[error("the narrower bundle would stick out of the wider one")]
    Overhang,
    /// The guest would start at an offset that is not a multiple of its alignment.
    #[error("the narrower bundle would be misaligned")]
    Misaligned,
    /// A write with every lane enabled would destroy what inactive lanes hold in an ordinary value's register.
    #[error("only one side is written with every lane enabled")]
    WholeWave,
    /// Two words would share a slot while both are live. In a loop, this usually means that a variable's old value is
    /// still needed after its new one has been computed.
    #[error("the two bundles' live ranges interfere")]
    Interference,
}

/// The result of coalescing.
pub struct Bundles {
    /// `None` for a tuple that is unused, or has been merged into another's bundle.
    bundles: PrimaryMap<BundleId, Option<Bundle>>,
    /// For each tuple, the slot of its first word.
    tuple_starts: Vec<BundleSlot>,
}

/// Merges all the bundles that it can.
///
/// `pair` gives the two operands of an instruction that should share their registers, if it has any. `refused` is
/// told of each pair that cannot.
pub fn coalesce(
    function: &Function,
    live_ranges: &LiveRanges,
    pair: impl Fn(&Inst) -> Option<(Regs, Regs)>,
    mut refused: impl FnMut(Block, &Inst, Refusal),
) -> Bundles {
    let tuples = 0..function.virtuals.tuples.len();
    let mut bundles = Bundles {
        bundles: tuples.clone().map(|index| Bundle::of_tuple(function, live_ranges, index)).collect(),
        tuple_starts: tuples.map(|index| BundleSlot { bundle: BundleId::new(index), offset: 0 }).collect(),
    };
    // One merge can rule out another, so the copies in the deepest loops go first.
    let loops = Loops::of(function);
    let mut blocks: Vec<_> = function.blocks.iter().collect();
    blocks.sort_by_key(|(block, _)| Reverse(loops.around(*block).count()));
    for (block, data) in blocks {
        for inst in &data.insts {
            let Some((dst, src)) = pair(inst) else { continue };
            let merged = match (bundles.slot(function, dst), bundles.slot(function, src)) {
                (Some(dst), Some(src)) => bundles.merge(dst, src),
                _ => Err(Refusal::Physical),
            };
            if let Err(refusal) = merged {
                refused(block, inst, refusal);
            }
        }
    }
    bundles
}

impl Bundles {
    pub fn get(&self, id: BundleId) -> Option<&Bundle> {
        self.bundles[id].as_ref()
    }

    pub fn iter(&self) -> impl Iterator<Item = (BundleId, &Bundle)> {
        self.bundles.iter().filter_map(|(id, bundle)| Some((id, bundle.as_ref()?)))
    }

    /// The slot of an operand's first word, or `None` if it is physical.
    pub fn slot(&self, function: &Function, regs: Regs) -> Option<BundleSlot> {
        self.slot_of_word(function, regs.first)
    }

    pub fn slot_of_word(&self, function: &Function, number: u32) -> Option<BundleSlot> {
        let tuple = function.virtuals.tuple(number)?;
        let BundleSlot { bundle, offset } = self.tuple_starts[tuple];
        Some(BundleSlot { bundle, offset: offset + number - function.virtuals.tuples[tuple].regs.first })
    }

    /// The word of its bundle's host tuple that shares a slot with this one. A physical register stands for itself.
    pub fn representative(&self, function: &Function, number: u32) -> u32 {
        let slot = self.slot_of_word(function, number);
        slot.map_or(number, |slot| function.virtuals.tuples[slot.bundle.index()].regs.first + slot.offset)
    }

    /// Merges two bundles so that these two slots become one.
    fn merge(&mut self, a: BundleSlot, b: BundleSlot) -> Result<(), Refusal> {
        if a.bundle == b.bundle {
            return if a == b { Ok(()) } else { Err(Refusal::SameBundle) };
        }
        let size =
            |slot: BundleSlot| self.get(slot.bundle).map(|bundle| (bundle.width(), bundle.tuples.len()));
        let (host, guest) = if size(a) >= size(b) { (a, b) } else { (b, a) };
        let shift = host.offset.checked_sub(guest.offset).ok_or(Refusal::Overhang)?;
        self.check_merge(host.bundle, guest.bundle, shift)?;
        self.absorb(host.bundle, guest.bundle, shift);
        Ok(())
    }

    /// Whether the guest can lie in the host with its first slot at offset `shift`.
    fn check_merge(&self, host: BundleId, guest: BundleId, shift: u32) -> Result<(), Refusal> {
        let (host, guest) = self.get(host).zip(self.get(guest)).ok_or(Refusal::Unused)?;
        if shift + guest.width() > host.width() {
            return Err(Refusal::Overhang);
        }
        if !shift.is_multiple_of(guest.alignment) {
            return Err(Refusal::Misaligned);
        }
        if host.class != guest.class {
            return Err(Refusal::WholeWave);
        }
        if host.slots[shift as usize..]
            .iter()
            .zip(&guest.slots)
            .any(|(own, other)| own.interferes_with(other))
        {
            return Err(Refusal::Interference);
        }
        Ok(())
    }

    /// Carries out a merge that has been checked.
    fn absorb(&mut self, host_id: BundleId, guest_id: BundleId, shift: u32) {
        let (Some(mut guest), Some(host)) = (self.bundles[guest_id].take(), &mut self.bundles[host_id])
        else {
            unreachable!("`check_merge` found both bundles");
        };
        for (own, other) in host.slots[shift as usize..].iter_mut().zip(&mut guest.slots) {
            // Inserting the shorter list into the longer one is quicker.
            if own.segments().len() < other.segments().len() {
                std::mem::swap(own, other);
            }
            own.add_all(other);
        }
        for &tuple in &guest.tuples {
            let start = &mut self.tuple_starts[tuple as usize];
            *start = BundleSlot { bundle: host_id, offset: start.offset + shift };
        }
        host.tuples.extend_from_slice(&guest.tuples);
        host.likes_vcc |= guest.likes_vcc;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::File;
    use crate::isa::Opcode::SMovB32;
    use crate::mir::liveness::Liveness;
    use crate::mir::{BlockData, Op, Terminator, Virtuals};
    use crate::regalloc::live_ranges::RangePolicy;
    use crate::target::Target;

    /// The refusals in a block that writes every register, makes these copies, and then reads `read_later`.
    fn refusals(virtuals: Virtuals, copies: &[(Regs, Regs)], read_later: &[Regs]) -> Vec<Refusal> {
        let mut insts: Vec<_> =
            virtuals.tuples.iter().map(|tuple| Inst::new(Op::Undefined, &[tuple.regs], &[])).collect();
        insts.extend(copies.iter().map(|&(dst, src)| Inst::new(Op::Copy, &[dst], &[src.into()])));
        insts.extend(read_later.iter().map(|&regs| Inst::new(SMovB32, &[], &[regs.into()])));
        let blocks =
            [BlockData { insts, end: Terminator::End, ..BlockData::default() }].into_iter().collect();
        let function = Function { target: Target::Gfx942, blocks, virtuals, patterns: Vec::new() };
        let live_ranges = LiveRanges::of(&function, &Liveness::of(&function), RangePolicy::Exact);
        let mut found = Vec::new();
        coalesce(&function, &live_ranges, Inst::copied, |_, _, refusal| found.push(refusal));
        found
    }

    /// A destination and a source of these widths.
    fn tuples(dst: u8, src: u8) -> (Virtuals, Regs, Regs) {
        let mut virtuals = Virtuals::default();
        let [dst, src] = [dst, src].map(|count| virtuals.add(Class::Any(File::Vector), count));
        (virtuals, dst, src)
    }

    #[test]
    fn a_copy_is_coalesced_unless_its_source_lives_on() {
        let (virtuals, dst, src) = tuples(1, 1);
        assert_eq!(refusals(virtuals, &[(dst, src)], &[dst]), []);
        let (virtuals, dst, src) = tuples(1, 1);
        assert_eq!(refusals(virtuals, &[(dst, src)], &[dst, src]), [Refusal::Interference]);
    }

    #[test]
    fn a_tuple_must_lie_inside_its_host_and_be_aligned() {
        let (virtuals, dst, src) = tuples(4, 2);
        assert_eq!(refusals(virtuals, &[(dst.part(1, 2), src)], &[]), [Refusal::Misaligned]);
        let (virtuals, dst, src) = tuples(2, 2);
        assert_eq!(refusals(virtuals, &[(dst.word(1), src.word(0))], &[]), [Refusal::Overhang]);
        let (virtuals, dst, _) = tuples(2, 1);
        assert_eq!(refusals(virtuals, &[(dst.word(1), dst.word(0))], &[]), [Refusal::SameBundle]);
    }
}
