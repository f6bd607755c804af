//! Register demand: how many registers of each file an instruction needs, counting all that are live across it.
//!
//! Takes machine IR in virtual registers with its liveness, and gives the demand at each instruction. This is the
//! contract between the passes: `pressure` and the scheduler keep demand within the budget, and `assign` then cannot
//! fail.
//!
//! Demand is register pressure, plus what an instruction may need beyond it when the file is full:
//!
//! ```text
//!                          live before    live after    demand
//! c = add a, b             a b x          c x           3    c can take the register of a or b
//! t[0:3] = load c          c x            t[0:3] x      6    a wide result may find no run that includes c's
//! store t[0:2], x          t[0:2] x                     5    where tuples are aligned, an odd one leaves a gap
//! ```
//!
//! Nothing is counted for fragmentation, since `assign` can move any value that is not an operand to any register.

use super::constraints::{each_constrained_source, reuses_operands};
use crate::isa::File;
use crate::mir::liveness::{LiveSet, Liveness};
use crate::mir::{Block, Class, Function, Inst, Regs};
use cranelift_entity::EntityRef;
use std::ops::{Add, Index, IndexMut, Range, Sub};

pub const FILES: [File; 3] = [File::Scalar, File::Vector, File::Accumulator];

/// A number of registers in each file, or a change in those numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pressure(pub [i32; 3]);

impl Index<File> for Pressure {
    type Output = i32;

    #[inline(always)]
    fn index(&self, file: File) -> &i32 {
        &self.0[file as usize]
    }
}

impl IndexMut<File> for Pressure {
    #[inline(always)]
    fn index_mut(&mut self, file: File) -> &mut i32 {
        &mut self.0[file as usize]
    }
}

impl Add for Pressure {
    type Output = Pressure;

    #[inline(always)]
    fn add(self, Pressure([x, y, z]): Pressure) -> Pressure {
        Pressure([self.0[0] + x, self.0[1] + y, self.0[2] + z])
    }
}

impl Sub for Pressure {
    type Output = Pressure;

    #[inline(always)]
    fn sub(self, Pressure([x, y, z]): Pressure) -> Pressure {
        Pressure([self.0[0] - x, self.0[1] - y, self.0[2] - z])
    }
}

impl Pressure {
    pub fn from_fn(count: impl FnMut(File) -> i32) -> Pressure {
        Pressure(FILES.map(count))
    }

    /// The pressure when these registers are live.
    pub fn of(function: &Function, numbers: &[u32]) -> Pressure {
        let mut pressure = Pressure::default();
        for &number in numbers {
            if let Class::Any(file) = function.virtuals.class(number) {
                pressure[file] += 1;
            }
        }
        pressure
    }

    /// The greater count in each file.
    pub fn max(self, other: Pressure) -> Pressure {
        let (Pressure([a, b, c]), Pressure([x, y, z])) = (self, other);
        Pressure([if a > x { a } else { x }, if b > y { b } else { y }, if c > z { c } else { z }])
    }

    pub fn is_within(self, limit: Pressure) -> bool {
        self.max(limit) == limit
    }
}

/// Follows the demand through a block, from its end towards its start.
pub struct DemandTracker<'a> {
    function: &'a Function,
    live: &'a mut LiveSet,
    now: Pressure,
}

impl<'a> DemandTracker<'a> {
    /// `live` holds what is live at the block's end, and is updated as the tracker moves.
    pub fn new(function: &'a Function, live: &'a mut LiveSet) -> Self {
        DemandTracker { function, now: Pressure::of(function, live.members()), live }
    }

    /// The pressure at the present point.
    pub fn pressure(&self) -> Pressure {
        self.now
    }

    /// Moves from the point after an instruction to the point before it, and gives the instruction's demand.
    pub fn step_back(&mut self, inst: &Inst) -> Pressure {
        let (virtuals, target) = (&self.function.virtuals, self.function.target);
        let counts = |regs: &Regs| virtuals.is_allocated(regs.first);
        // A result that nothing reads still takes a register for a moment.
        let mut after = self.now;
        for regs in inst.dsts.iter().copied().filter(counts) {
            for number in regs.numbers() {
                if self.live.remove(number) { self.now[regs.file] -= 1 } else { after[regs.file] += 1 }
            }
        }
        for regs in inst.inputs().filter(counts) {
            for number in regs.numbers() {
                self.now[regs.file] += i32::from(self.live.insert(number));
            }
        }
        let mut during = self.now;
        let gap = |regs: Regs, alignment: u32| (u32::from(regs.count).wrapping_neg() % alignment) as i32;
        each_constrained_source(inst, target, |regs, constraint| {
            if counts(&regs) {
                during[regs.file] += gap(regs, constraint.alignment);
            }
        });
        if !reuses_operands(inst) {
            for regs in inst.dsts.iter().copied().filter(counts) {
                let new = regs.numbers().filter(|&number| !self.live.contains(number)).count();
                during[regs.file] += new as i32 + gap(regs, regs.alignment(target));
            }
        }
        during.max(after)
    }
}

/// Numbers the instructions and terminators in the order of the layout. Position `n` has the points `2n` and `2n + 1`
/// of `live_ranges.rs`.
pub struct Positions(Vec<u32>);

impl Positions {
    pub fn of(function: &Function) -> Positions {
        let mut starts = vec![0];
        function
            .blocks
            .values()
            .for_each(|data| starts.push(starts[starts.len() - 1] + data.insts.len() as u32 + 1));
        Positions(starts)
    }

    pub fn start(&self, block: Block) -> u32 {
        self.0[block.index()]
    }

    pub fn terminator(&self, block: Block) -> u32 {
        self.0[block.index() + 1] - 1
    }

    pub fn block_at(&self, position: u32) -> Block {
        Block::new(self.0.partition_point(|&start| start <= position) - 1)
    }

    pub fn count(&self) -> u32 {
        self.0[self.0.len() - 1]
    }
}

/// The demand at each position of a function.
pub struct Demand {
    pub positions: Positions,
    pub at: Vec<Pressure>,
    /// The most of each file, which need not be at one position.
    pub peak: Pressure,
}

impl Demand {
    pub fn of(function: &Function, liveness: &Liveness) -> Demand {
        let positions = Positions::of(function);
        let (mut at, mut live) = (Vec::with_capacity(positions.count() as usize), LiveSet::new(function));
        for (block, data) in function.blocks.iter().rev() {
            liveness.at_end(function, block, &mut live);
            let mut tracker = DemandTracker::new(function, &mut live);
            at.push(tracker.pressure());
            at.extend(data.insts.iter().rev().map(|inst| tracker.step_back(inst)));
        }
        at.reverse();
        // The work-item's ids arrive in the first VGPRs, even if only the last of them is read.
        let ids = liveness
            .at_start(Block::ENTRY)
            .iter()
            .filter_map(|word| word.checked_sub(Regs::base(File::Vector)));
        at[0][File::Vector] = ids.map(|index| index as i32 + 1).fold(at[0][File::Vector], i32::max);
        Demand { positions, peak: peak(&at), at }
    }

    /// The demand at each of a block's instructions, and then at its terminator.
    pub fn in_block(&self, block: Block) -> &[Pressure] {
        &self.at[self.positions.start(block) as usize..=self.positions.terminator(block) as usize]
    }
}

pub fn peak(demands: &[Pressure]) -> Pressure {
    demands.iter().fold(Pressure::default(), |peak, &demand| peak.max(demand))
}

/// A range of positions, as indices.
pub fn indices(positions: Range<u32>) -> Range<usize> {
    positions.start as usize..positions.end as usize
}
