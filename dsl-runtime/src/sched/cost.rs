//! Scheduling costs: the price that the list scheduler puts on issuing an instruction now.
//!
//! A [`Cost`] takes a [`Candidate`], which describes one ready instruction, and gives a number: lower is sooner. Both
//! are public API, so that users can write a cost of their own. A cost affects only speed, never results.

use crate::isa::Unit;
use crate::mir::wait_tracker::{Wait, stricter};
use crate::target::Target;
use crate::target::counters::Counter;
use std::fmt;
use std::sync::Arc;

/// The longest stall, in slots, that is worth taking to start a load sooner. It is a little more than the latency of
/// one VALU result, so the arithmetic for an address runs ahead of unrelated work.
const HEAD_START: f64 = 8.0;

/// How the [`Cooperative`](super::Policy::Cooperative) and [`Priority`](super::Policy::Priority) policies price an
/// instruction. Lower is sooner.
#[derive(Clone, Default)]
#[non_exhaustive]
pub enum Cost {
    /// The slots that the wave would stall for, plus up to 8 more if the instruction does not lead to the block's
    /// longest chain of loads. In a block of MMAs it is the stall alone.
    #[default]
    Latency,
    /// Always 0.
    Uniform,
    /// The nops that the instruction would need.
    MinNops,
    /// rocRoller's cost: the nops, plus `maximum - count + 1` for each of the vm and lgkm counters that the
    /// instruction would have to wait on.
    WaitCntNop,
    /// What [`Cost::custom`] makes.
    #[doc(hidden)]
    #[non_exhaustive]
    Custom(Arc<dyn Fn(&Candidate) -> f64 + Send + Sync>),
}

/// The price by [`Cost::Latency`]. Its second term is 0 on the critical path, and rises towards [`HEAD_START`] as the
/// slack grows.
pub(super) fn latency_price(delay: u32, slack: u32) -> f64 {
    let slack = f64::from(slack);
    f64::from(delay) + HEAD_START * slack / (slack + HEAD_START)
}

impl Cost {
    /// A cost of your own. The first candidate to cost 0 or less is taken at once. No cost can make the code wrong.
    pub fn custom(cost: impl Fn(&Candidate) -> f64 + Send + Sync + 'static) -> Cost {
        Cost::Custom(Arc::new(cost))
    }

    /// The price of a candidate, for building one cost on another.
    pub fn of(&self, candidate: &Candidate) -> f64 {
        match self {
            Cost::Latency => latency_price(candidate.stall.max(candidate.nops), candidate.slack),
            Cost::Uniform => 0.0,
            Cost::MinNops => candidate.nops.into(),
            Cost::WaitCntNop => {
                // The third counter of the formula, exp, is for exports, which no compute kernel waits on.
                let (vm, lgkm) = candidate.target.caps().counters.cost_maxima;
                let penalty = |count: Option<u8>, maximum: u8| {
                    count.map_or(0, |count| maximum - count.min(maximum) + 1)
                };
                f64::from(candidate.nops)
                    + f64::from(penalty(candidate.vm_wait(), vm) + penalty(candidate.lgkm_wait(), lgkm))
            }
            Cost::Custom(cost) => cost(candidate),
        }
    }

    /// Whether the cost looks at wait counts. Tracking them takes time, so the scheduler does it only then.
    pub(super) fn reads_waits(&self) -> bool {
        matches!(self, Cost::WaitCntNop | Cost::Custom(_))
    }
}

impl fmt::Debug for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Cost::Latency => "Latency",
            Cost::Uniform => "Uniform",
            Cost::MinNops => "MinNops",
            Cost::WaitCntNop => "WaitCntNop",
            Cost::Custom(_) => "Custom(..)",
        })
    }
}

/// The part of the machine that an instruction occupies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InstructionKind {
    /// Scalar arithmetic.
    Scalar,
    /// Vector arithmetic.
    Vector,
    /// A matrix multiply-accumulate (MMA): an MFMA or a WMMA.
    Matrix,
    /// `exp`, `log`, `rcp`, `sqrt` and their kin.
    Transcendental,
    /// A scalar load.
    ScalarMemory,
    /// A vector access to global memory.
    GlobalMemory,
    /// An LDS access, or a shuffle.
    Lds,
    /// A barrier, a wait, or a change of priority.
    Control,
}

impl InstructionKind {
    pub(super) fn of(unit: Unit) -> Self {
        match unit {
            Unit::Salu => Self::Scalar,
            Unit::Valu => Self::Vector,
            Unit::Matrix => Self::Matrix,
            Unit::Trans => Self::Transcendental,
            Unit::Smem => Self::ScalarMemory,
            Unit::Ds => Self::Lds,
            Unit::Branch | Unit::Control => Self::Control,
            Unit::Buffer | Unit::Flat | Unit::Global | Unit::Scratch | Unit::Tensor => Self::GlobalMemory,
        }
    }
}

/// An instruction that could be issued next, and what would happen if it were.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub(super) target: Target,
    pub(super) kind: InstructionKind,
    pub(super) line: u32,
    pub(super) nops: u32,
    pub(super) wait: Wait,
    pub(super) stall: u32,
    /// How much less load latency lies ahead of it than on the block's critical path.
    pub(super) slack: u32,
    pub(super) vgprs: i32,
}

impl Candidate {
    /// The target being compiled for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// What kind of instruction it is.
    pub fn kind(&self) -> InstructionKind {
        self.kind
    }

    /// The line of the kernel's file that it comes from.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// The slots of hazard padding that it would need.
    pub fn nops(&self) -> u32 {
        self.nops
    }

    /// The count of outstanding vector loads and stores that it would wait for, or `None` if it needs no such wait.
    /// On a target that counts loads and stores apart, it is the lower of the two.
    pub fn vm_wait(&self) -> Option<u8> {
        stricter(self.wait.on(Counter::Load), self.wait.on(Counter::Store))
    }

    /// Like [`vm_wait`](Self::vm_wait), for scalar loads and LDS accesses.
    pub fn lgkm_wait(&self) -> Option<u8> {
        stricter(self.wait.on(Counter::Scalar), self.wait.on(Counter::Lds))
    }

    /// An estimate of the slots until its operands arrive.
    pub fn stall(&self) -> u32 {
        self.stall
    }

    /// How many more vector registers would be live after it.
    pub fn vgpr_change(&self) -> i32 {
        self.vgprs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait_cnt_nop(target: Target, nops: u32, counts: &[(Counter, u8)]) -> f64 {
        let mut wait = Wait::default();
        counts.iter().for_each(|&(counter, count)| wait.require(counter, count));
        let kind = InstructionKind::Vector;
        Cost::WaitCntNop.of(&Candidate { target, kind, line: 1, nops, wait, stall: 9, slack: 9, vgprs: 1 })
    }

    #[test]
    fn wait_cnt_nop_gives_79_for_rocrollers_example() {
        assert_eq!(wait_cnt_nop(Target::Gfx90a, 2, &[(Counter::Load, 0), (Counter::Lds, 3)]), 79.0);
    }

    #[test]
    fn no_wait_adds_nothing() {
        for &target in Target::ALL {
            assert_eq!(wait_cnt_nop(target, 0, &[]), 0.0);
            assert_eq!(wait_cnt_nop(target, 5, &[]), 5.0);
        }
    }

    #[test]
    fn split_counters_combine_by_the_stricter() {
        let counts = [(Counter::Load, 5), (Counter::Store, 2), (Counter::Scalar, 0), (Counter::Lds, 7)];
        assert_eq!(wait_cnt_nop(Target::Gfx1201, 0, &counts), 62.0 + 32.0);
        assert_eq!(wait_cnt_nop(Target::Gfx1201, 0, &[(Counter::Store, 62)]), 2.0);
    }

    #[test]
    fn a_count_past_rocrollers_maximum_costs_the_least() {
        assert_eq!(wait_cnt_nop(Target::Gfx1100, 0, &[(Counter::Lds, 40)]), 1.0);
    }
}
