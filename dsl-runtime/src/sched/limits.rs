//! The limits on register pressure that the scheduler works to.
//!
//! Takes the demand of the source's order, and gives the most that the scheduler may have live.
//!
//! Hiding latency takes registers, and more registers can mean fewer waves on a SIMD, which hides less. So the
//! scheduler may use the registers up to the next step of occupancy, and no others. It stops short of that by the
//! width of a load. A file that is quite full still fits, but only by moving values to make a run for each wide result.

use super::dependences::is_access;
use crate::isa::{File, Unit};
use crate::mir::{Function, Inst, Regs};
use crate::regalloc::RegisterBudget;
use crate::regalloc::demand::{Demand, Pressure};
use rustc_hash::FxHashMap;

/// An estimate of the vector registers that a block of MMAs needs for A and B operands on their way from LDS.
///
/// The source's order may read many more than this before its first MMA. The scheduler will move those
/// reads down, so the excess is left out of the peak that decides the occupancy.
const READ_AHEAD_VGPRS: i32 = 28;

pub struct PressureLimits {
    /// The peak of demand that the occupancy is chosen for.
    pub expected: Pressure,
    /// The demand up to which that occupancy lasts, and the demand up to which the kernel fits at all.
    pub ceiling: Pressure,
    pub capacity: Pressure,
    /// For each file, the most registers that one load writes.
    pub widest_load: Pressure,
}

impl PressureLimits {
    /// `delays_reads` says whether the scheduler will reorder blocks of MMAs.
    pub fn new(function: &Function, demand: &Demand, budget: RegisterBudget, delays_reads: bool) -> Self {
        let (mut expected, mut widest_load) = (Pressure::default(), Pressure::default());
        for (block, data) in &function.blocks {
            let early = if delays_reads { operands_read_ahead(&data.insts) } else { Vec::new() };
            for (index, mut at) in demand.in_block(block).iter().copied().enumerate() {
                at[File::Vector] -= early.get(index).map_or(0, |early| (early - READ_AHEAD_VGPRS).max(0));
                expected = expected.max(at);
            }
            for regs in data.insts.iter().filter(|inst| is_access(inst)).flat_map(|inst| &inst.dsts) {
                widest_load[regs.file] = widest_load[regs.file].max(regs.count.into());
            }
        }
        let ceiling = budget.keeping_occupancy(function, expected).capacity(function);
        PressureLimits { expected, ceiling, capacity: budget.capacity(function), widest_load }
    }

    /// The limit that a block is first scheduled with.
    ///
    /// A block of MMAs leaves a load's width for each of A and B, and can go below the peak of the source's order by
    /// reading LDS less far ahead. Other blocks do not try to improve on that peak.
    pub fn first(&self, has_mma: bool) -> Pressure {
        let mut limit = (self.ceiling - self.widest_load).max(self.expected);
        if has_mma {
            limit[File::Vector] = self.ceiling[File::Vector] - 2 * self.widest_load[File::Vector];
        }
        limit
    }
}

/// For each instruction, how many VGPRs after it hold an A or B operand that has been read from LDS and that no MMA has
/// used yet. It is empty if the block has no MMA.
fn operands_read_ahead(insts: &[Inst]) -> Vec<i32> {
    if !insts.iter().any(|inst| inst.unit() == Unit::Matrix) {
        return Vec::new();
    }
    let (mut changes, mut unused) = (vec![0; insts.len() + 1], FxHashMap::default());
    for (index, inst) in insts.iter().enumerate() {
        match inst.unit() {
            Unit::Ds => {
                let loaded =
                    inst.dsts.iter().filter(|dst| dst.file == File::Vector).flat_map(|dst| dst.numbers());
                unused.extend(loaded.map(|number| (number, index)))
            }
            Unit::Matrix => {
                for loaded in
                    inst.inputs().take(2).flat_map(Regs::numbers).filter_map(|it| unused.remove(&it))
                {
                    changes[loaded] += 1;
                    changes[index + 1] -= 1;
                }
            }
            _ => {}
        }
    }
    (1..changes.len()).for_each(|index| changes[index] += changes[index - 1]);
    changes
}
