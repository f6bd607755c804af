//! The scheduler's picture of the machine: what each instruction occupies, and how long its successors must wait.
//!
//! Takes a block's instructions, and gives a [`Node`] for each. All times are in clocks, and the figures are in
//! `target/latencies.rs`.
//!
//! A block is *paced* if it has MMAs, whose steady beat then gives everything else a deadline. Several waves keep the
//! memory pipes busy there, so its latencies are those of a busy GPU. Any other block has those of an idle one.

use super::dependences::{Edge, barrier_after};
use crate::ir::Effect;
use crate::isa::{Opcode, Unit};
use crate::mir::{Drain, Inst, Op};
use crate::target::Target;
use crate::target::latencies::Latencies;

/// The least slots from a vector instruction to an MMA that reads its result, if no nop is to be needed.
const VALU_TO_MMA_SLOTS: u32 = 3;
/// The slots allowed, after an MMA leaves the pipe, before anything but another MMA reads its result.
const MMA_RESULT_SLOTS: u32 = 4;

/// The hardware that an instruction queues for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pipe {
    /// Barriers, waits and markers.
    Control,
    Matrix,
    Lds,
    /// Vector accesses to global memory, LDS DMA included.
    Memory,
    Transcendental,
    /// Ordinary arithmetic, and scalar loads.
    Other,
}

pub const PIPES: usize = Pipe::Other as usize + 1;

/// What an instruction has to do with memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    None,
    /// A load into registers, or a shuffle.
    Load,
    Dma,
    /// A wait for all LDS accesses, such as that before a barrier.
    Drain,
    /// A wait that can be put off: that for LDS DMA, or for LDS after a barrier.
    Await,
    /// A wait for LDS DMA that goes together with the wait before a barrier.
    AwaitAtBarrier,
    /// The first half of a split barrier.
    Signal,
}

#[derive(Clone, Copy)]
pub struct Node {
    pub unit: Unit,
    pub pipe: Pipe,
    pub role: Role,
    /// Whether it is expected to vanish in allocation, as most copies do.
    pub is_free: bool,
    /// Whether it reads or writes LDS, which a shuffle does not.
    pub touches_lds: bool,
    pub effect: Effect,
    /// Whether it must wait for the matrix pipe to empty.
    pub needs_matrix_pipe: bool,
    /// From its issue to that of the wave's next instruction.
    pub issue: u32,
    /// From its issue to that of the next vector instruction or MMA; 0 if it is neither.
    pub port: u32,
    /// For an MMA, its time in the matrix pipe.
    pub duration: u32,
    /// The total duration of the MMAs that come before it in the source.
    pub mma_clocks_before: u32,
}

pub struct Timing {
    pub nodes: Vec<Node>,
    pub latencies: &'static Latencies,
    /// The total duration of the block's MMAs.
    pub mma_clocks: u32,
    pub is_paced: bool,
    /// Whether a barrier waits for global loads too.
    pub barriers_drain: bool,
}

impl Timing {
    /// `may_pace` is false for the policies that take no account of time.
    pub fn of(insts: &[Inst], target: Target, may_pace: bool) -> Timing {
        let (latencies, mut mma_clocks) = (target.caps().latencies, 0);
        let slot = latencies.clocks.slot;
        let node = |(index, inst): (usize, &Inst)| {
            let (unit, is_free) = (inst.unit(), inst.is_free());
            let pipe = match unit {
                Unit::Control => Pipe::Control,
                Unit::Matrix => Pipe::Matrix,
                Unit::Trans => Pipe::Transcendental,
                Unit::Ds => Pipe::Lds,
                _ if unit.is_vmem() || unit == Unit::Tensor => Pipe::Memory,
                _ => Pipe::Other,
            };
            let follows_barrier = || {
                let before = index.checked_sub(1).and_then(|before| insts[before].opcode());
                inst.origin.floats
                    && inst.effect == Effect::Fence
                    && matches!(before, Some(Opcode::SBarrier | Opcode::SBarrierWait))
            };
            let role = match (inst.op, pipe) {
                (Op::Drain(_), _) if follows_barrier() => Role::Await,
                (Op::Drain(drain), _) if drain.contains(Drain::LDS) => Role::Drain,
                (Op::Await(_), _) if barrier_after(insts, index).is_some() => Role::AwaitAtBarrier,
                (Op::Await(_), _) => Role::Await,
                (Op::Isa(Opcode::SBarrierSignal), _) => Role::Signal,
                (_, Pipe::Memory) if inst.is_dma() => Role::Dma,
                _ if (matches!(pipe, Pipe::Memory | Pipe::Lds) || unit == Unit::Smem)
                    && !inst.dsts.is_empty() =>
                {
                    Role::Load
                }
                _ => Role::None,
            };
            let is_request =
                matches!(inst.op, Op::Drain(_) | Op::Await(_) | Op::Boundary(_) | Op::Priority(_));
            let duration =
                if pipe == Pipe::Matrix { inst.mma(target).map_or(0, |(_, clocks)| clocks) } else { 0 };
            mma_clocks += duration;
            Node {
                unit,
                pipe,
                role,
                is_free,
                effect: inst.effect,
                touches_lds: pipe == Pipe::Lds && inst.effect != Effect::None,
                needs_matrix_pipe: inst.needs_matrix_pipe(target),
                issue: if is_free || is_request { 0 } else { slot },
                port: if is_free { 0 } else { latencies.issue.of(unit) * slot },
                duration,
                mma_clocks_before: mma_clocks - duration,
            }
        };
        let nodes = insts.iter().enumerate().map(node).collect();
        Timing {
            nodes,
            latencies,
            mma_clocks,
            is_paced: may_pace && mma_clocks > 0,
            barriers_drain: target.caps().drains_before_barrier,
        }
    }

    /// Whether the second instruction of an edge waits for the first to come back from global memory.
    pub fn awaits_memory(&self, edge: Edge) -> bool {
        let (from, to) = (&self.nodes[edge.from as usize], &self.nodes[edge.to as usize]);
        let awaits_dma = || match to.role {
            Role::Await | Role::AwaitAtBarrier => to.effect == from.effect,
            _ => to.touches_lds,
        };
        from.pipe == Pipe::Memory && (edge.carries_value || from.role == Role::Dma && awaits_dma())
    }

    /// Whether an edge leads from a *prefetch*: a global load that the source puts some MMAs ahead of its use.
    ///
    /// Its latency is often longer than all those MMAs. Taken at face value, that would push the load to the top of the
    /// block, and with it all that must precede the load, such as a barrier and the LDS stores before that. So the
    /// edge has no latency. The load goes as early as it can, and its user as late.
    pub fn is_prefetch(&self, edge: Edge) -> bool {
        let (from, to) = (&self.nodes[edge.from as usize], &self.nodes[edge.to as usize]);
        self.awaits_memory(edge) && from.mma_clocks_before != to.mma_clocks_before
    }

    /// The clocks by which the first instruction of an edge must precede the second, if the second is not to stall.
    pub fn latency(&self, edge: Edge) -> u32 {
        let (from, to) = (&self.nodes[edge.from as usize], &self.nodes[edge.to as usize]);
        let (latencies, clocks) = (self.latencies, &self.latencies.clocks);
        let slots = || latencies.of(from.unit) + latencies.forwarding_delay(from.unit, to.unit);
        match from.pipe {
            _ if from.is_free => 0,
            // An accumulator is forwarded from one MMA to the next with no further delay.
            Pipe::Matrix if edge.carries_value && to.pipe == Pipe::Matrix => from.duration,
            Pipe::Matrix if edge.carries_value => from.duration + MMA_RESULT_SLOTS * clocks.slot,
            _ if !self.is_paced => u32::from(edge.carries_value) * slots() * clocks.slot,
            Pipe::Lds if edge.carries_value => clocks.lds,
            // A barrier's wait, or a DMA that overwrites the array, needs the access to have finished.
            Pipe::Lds
                if from.touches_lds && matches!(to.role, Role::Drain | Role::AwaitAtBarrier | Role::Dma) =>
            {
                clocks.lds_drain
            }
            Pipe::Memory if self.awaits_memory(edge) && !self.is_prefetch(edge) => clocks.memory,
            Pipe::Memory => 0,
            Pipe::Control if from.role == Role::Signal => clocks.barrier,
            _ if !edge.carries_value => 0,
            _ if to.pipe == Pipe::Matrix => slots().max(VALU_TO_MMA_SLOTS) * clocks.slot,
            _ => slots() * clocks.slot,
        }
    }
}
