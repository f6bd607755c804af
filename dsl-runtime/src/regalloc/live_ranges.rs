//! Live ranges: the points of the program at which each 32-bit register holds a value that is still needed.
//!
//! Takes machine IR and the liveness at its blocks' ends, and gives a [`LiveRange`] for every register number,
//! physical ones included. Two registers *interfere* if their live ranges overlap, and then cannot share a physical
//! register.
//!
//! *Points* number the program in the order of its layout, two for each instruction and each terminator. An
//! instruction reads at its first point and writes at its second, so its result may take the register of an operand
//! that dies there. A live range is a list of half-open *segments* of points, found by one walk backwards.
//!
//! ```text
//! points
//! 0, 1     a = ..           a: 1..5
//! 2, 3     b = ..           b: 3..7    interferes with a
//! 4, 5     c = a + b        c: 5..7    may take a's register
//! 6, 7     use b, c
//! ```
//!
//! A range can have holes. In particular, a vector register is not live in a block that its lanes skip, so the two
//! arms of a divergent `if` can share registers.
//!
//! Some instructions are still reading after they start to write. Their operands stay live through the second point,
//! which LLVM calls an early clobber. A [`RangePolicy`] can lengthen ranges further, for speed.

use super::constraints::writes_early;
use crate::inline_vec::InlineVec;
use crate::isa::Unit;
use crate::mir::hazard_tracker::Hazards;
use crate::mir::liveness::{LiveSet, Liveness};
use crate::mir::{Function, Inst, Op, PHYSICAL, Regs};
use crate::target::Target;
use crate::target::counters::Counter;

/// On a target that counts untranslated accesses (xcnt), overwriting the source of a recent access costs a wait.
/// [`RangePolicy::AvoidStalls`] keeps those sources live for this many points.
const REPLAY_POINTS: u32 = 8;

/// How long a register is taken to be live, beyond its last read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RangePolicy {
    /// Like `Exact`, but an MMA's accumulator dies before its result is written, so that the two can be coalesced.
    /// The hardware allows that only if they are exactly the same registers, so these ranges must not be used for
    /// assignment.
    AccumulateInPlace,
    /// As long as correctness needs.
    Exact,
    /// A little longer, where overwriting a register at once would cost a wait or a nop.
    AvoidStalls,
}

/// The points from `start` up to, but not including, `end`.
#[derive(Clone, Copy)]
pub struct LiveSegment {
    pub start: u32,
    pub end: u32,
}

/// The live range of every register of a function.
pub struct LiveRanges {
    words: LiveRangeTable,
    points: u32,
}

impl LiveRanges {
    pub fn of(function: &Function, liveness: &Liveness, policy: RangePolicy) -> Self {
        let (target, avoids_stalls) = (function.target, policy == RangePolicy::AvoidStalls);
        let mut point: u32 = function.blocks.values().map(|data| 2 * data.insts.len() as u32 + 2).sum();
        let mut live_ranges =
            LiveRanges { words: LiveRangeTable::new(function.virtuals.end()), points: point };
        let mut live = LiveSet::new(function);
        // For each live register, the end of the segment whose start the walk has not reached yet.
        let mut ends = vec![0; function.virtuals.end() as usize];
        // For each register, the point of its next read in the layout.
        let mut next_reads = vec![u32::MAX; ends.len()];
        let waits_for_replay =
            avoids_stalls && target.caps().counters.maximum[Counter::Translation as usize] > 0;

        for (block, data) in function.blocks.iter().rev() {
            liveness.at_end(function, block, &mut live);
            let block_end = point;
            live.members().iter().for_each(|&number| ends[number as usize] = block_end);
            point -= 2;
            let run_ends = if avoids_stalls { run_ends(&data.insts, target) } else { Vec::new() };
            for (index, inst) in data.insts.iter().enumerate().rev() {
                point -= 2;
                // The end of the segment of an operand that dies here.
                let read_until = match inst.unit() {
                    // A run of accesses may be replayed whole, so overwriting a source inside it would cost a nop.
                    _ if let Some(&Some(last)) = run_ends.get(index) => point + 2 * (last - index) as u32 + 2,
                    _ if writes_early(inst) => point + 2,
                    unit if unit.is_vmem() && waits_for_replay => block_end.min(point + REPLAY_POINTS),
                    _ => point + 1,
                };
                // Overwriting a word that a load has yet to write costs a wait, even if nothing reads that word. So
                // it stays live until the first read of the load's other words, which waits for the load anyway.
                let written = inst.dsts.iter().copied().flat_map(Regs::numbers);
                let is_load =
                    avoids_stalls && (inst.unit().is_vmem() || matches!(inst.unit(), Unit::Smem | Unit::Ds));
                let awaited = if is_load {
                    written.clone().map(|number| next_reads[number as usize]).min()
                } else {
                    None
                };
                let unused_until = awaited.map_or(0, |read| read.min(block_end)).max(point + 2);
                for number in written {
                    let end = if live.remove(number) { ends[number as usize] } else { unused_until };
                    live_ranges.add(number, LiveSegment { start: point + 1, end });
                }
                // An accumulator, which is the third operand, may be exactly the registers of the result.
                let in_place = inst.accumulated().filter(|(result, accumulator)| {
                    result == accumulator || policy == RangePolicy::AccumulateInPlace
                });
                let mut position = 0;
                inst.each_read(target, |regs| {
                    let read_until = if in_place.is_some() && position == 2 { point + 1 } else { read_until };
                    position += 1;
                    for number in regs.numbers() {
                        next_reads[number as usize] = point;
                        let end = &mut ends[number as usize];
                        *end = if live.insert(number) { read_until } else { read_until.max(*end) };
                    }
                });
            }
            live.members().iter().for_each(|&number| {
                live_ranges.add(number, LiveSegment { start: point, end: ends[number as usize] })
            });
        }
        live_ranges.words.rows.iter_mut().for_each(|range| range.0.reverse());
        live_ranges
    }

    /// Adds a segment, merging it with those that it touches. Segments arrive latest first, and each list stays in
    /// that order until the walk ends.
    fn add(&mut self, number: u32, mut segment: LiveSegment) {
        let segments = &mut self.words.of_mut(number).0;
        while let Some(next) = segments.last().filter(|next| next.start <= segment.end) {
            segment.end = segment.end.max(next.end);
            segments.pop();
        }
        segments.push(segment);
    }

    /// The number of points in the function. No segment ends later.
    pub fn points(&self) -> u32 {
        self.points
    }

    /// A copy of the live ranges of the physical registers that the code already names.
    pub fn physical(&self) -> LiveRangeTable {
        let mut table = LiveRangeTable::new(PHYSICAL);
        for (number, &row) in (0..PHYSICAL).zip(&self.words.row_of).filter(|&(_, &row)| row > 0) {
            table.of_mut(number).clone_from(&self.words.rows[row as usize]);
        }
        table
    }

    pub fn of_word(&self, number: u32) -> &LiveRange {
        self.words.of(number)
    }
}

/// For each instruction in a run of two or more accesses that the hardware may replay together, the index of the
/// run's last access.
fn run_ends(insts: &[Inst], target: Target) -> Vec<Option<usize>> {
    // Copies and priority markers may be gone from the final code, so they do not end a run.
    let may_vanish = |inst: &Inst| inst.copied().is_some() || matches!(inst.op, Op::Priority(_));
    let kinds = insts.iter().enumerate().filter(|(_, inst)| !may_vanish(inst));
    let kinds: Vec<_> = kinds.map(|(index, inst)| (index, Hazards::run_of(target, inst))).collect();
    let mut ends = vec![None; insts.len()];
    for run in kinds.chunk_by(|a, b| a.1.is_some() && a.1 == b.1).filter(|run| run.len() > 1) {
        run.iter().for_each(|&(index, _)| ends[index] = Some(run[run.len() - 1].0));
    }
    ends
}

/// A live range for each register number. Most are empty, so only the others are stored.
pub struct LiveRangeTable {
    /// For each register, its index in `rows`.
    row_of: Vec<u32>,
    /// Row 0 stays empty, and is shared by all the unused registers.
    rows: Vec<LiveRange>,
}

impl LiveRangeTable {
    fn new(registers: u32) -> Self {
        LiveRangeTable { row_of: vec![0; registers as usize], rows: vec![LiveRange::default()] }
    }

    /// A table with these segments, which are in order and apart, for each register from the first on.
    pub fn of_registers(
        all: impl ExactSizeIterator<Item = impl ExactSizeIterator<Item = LiveSegment>>,
    ) -> Self {
        let mut table = LiveRangeTable::new(all.len() as u32);
        for (register, segments) in (0..).zip(all).filter(|(_, segments)| segments.len() > 0) {
            table.of_mut(register).0 = segments.collect();
        }
        table
    }

    pub fn of(&self, number: u32) -> &LiveRange {
        &self.rows[self.row_of[number as usize] as usize]
    }

    pub fn of_mut(&mut self, number: u32) -> &mut LiveRange {
        let row = &mut self.row_of[number as usize];
        if *row == 0 {
            *row = self.rows.len() as u32;
            self.rows.push(LiveRange::default());
        }
        &mut self.rows[*row as usize]
    }
}

/// The points at which a register is in use, as segments that do not overlap, earliest first.
#[derive(Clone, Default)]
pub struct LiveRange(InlineVec<LiveSegment>);

impl LiveRange {
    fn overlaps(&self, segment: &LiveSegment) -> bool {
        let next = self.0.partition_point(|other| other.end <= segment.start);
        self.0.get(next).is_some_and(|other| other.start < segment.end)
    }

    /// Adds the segments of a range that does not interfere with this one.
    pub fn add_all(&mut self, other: &LiveRange) {
        for segment in other.segments() {
            self.0.insert(self.0.partition_point(|other| other.start < segment.start), *segment);
        }
    }

    /// The first segment that has not ended by this point.
    pub fn segment_from(&self, point: u32) -> Option<LiveSegment> {
        self.0.get(self.0.partition_point(|segment| segment.end <= point)).copied()
    }

    pub fn contains(&self, point: u32) -> bool {
        self.segment_from(point).is_some_and(|segment| segment.start <= point)
    }

    /// The points that are in any of these segments, which may overlap and come in any order.
    pub fn union(segments: impl Iterator<Item = LiveSegment>) -> LiveRange {
        let mut segments: Vec<_> = segments.collect();
        segments.sort_by_key(|segment| segment.start);
        segments.dedup_by(|next, last| {
            let touches = next.start <= last.end;
            last.end = if touches { last.end.max(next.end) } else { last.end };
            touches
        });
        LiveRange(segments.into())
    }

    /// Adds the ranges of a tuple's words to the lowest aligned run of `registers` that is free for them, and gives
    /// its start. The list grows as needed.
    pub fn fit_first(registers: &mut Vec<LiveRange>, words: &[LiveRange], alignment: u32) -> usize {
        let is_free = |&start: &usize| {
            words.iter().zip(registers.iter().skip(start)).all(|(word, taken)| !word.interferes_with(taken))
        };
        let start = (0..).step_by(alignment as usize).find(is_free).expect("all past the end are free");
        registers.resize(registers.len().max(start + words.len()), LiveRange::default());
        registers[start..].iter_mut().zip(words).for_each(|(taken, word)| taken.add_all(word));
        start
    }

    pub fn segments(&self) -> &[LiveSegment] {
        &self.0
    }

    /// Whether some point is in both ranges.
    pub fn interferes_with(&self, other: &LiveRange) -> bool {
        let (fewer, more) = if self.0.len() < other.0.len() { (self, other) } else { (other, self) };
        fewer.segments().iter().any(|segment| more.overlaps(segment))
    }
}
