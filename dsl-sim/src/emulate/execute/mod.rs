//! Executes one instruction for one wave.
//!
//! When an instruction is decoded, it gets a [`Handler`] that says which code executes it. By then the decoder and
//! [`Program::handler`](super::Program::handler) have checked its operands, so execution may index the register files with
//! them. Memory operations complete at once; it is for the checker to find a missing wait.
//!
//! | File | Job |
//! |---|---|
//! | `control`, `scalar` | branches, barriers and modes; the scalar ALU |
//! | `operations` | what each vector ALU opcode computes for one lane; most new opcodes go here |
//! | `lane_loop` | turns such a definition into a loop over the lanes |
//! | `alu_plan`, `alu` | prepare and execute a vector ALU instruction with its modifiers |
//! | `cross_lane` | DPP, permutes and lane accesses |
//! | `mma`, `mfma` | MFMA and WMMA; the MFMAs that are sparse, broadcast or of several blocks |
//! | `scaled` | conversions with a block scale |
//! | `address`, `access`, `atomic` | vector memory and LDS: addresses, data movement, atomic arithmetic |
//! | `scalar_memory` | scalar loads, stores and atomics |
//! | `tensor`, `transpose` | gfx1250's tensor copies; transposing LDS loads |
//! | `nans` | finding the instruction that made a NaN, on request |
//! | `float`, `narrow`, `bits` | helpers for floats, small floats and bit fields |

mod access;
mod address;
mod alu;
mod alu_plan;
mod atomic;
mod bits;
mod control;
mod cross_lane;
mod float;
mod lane_loop;
mod mfma;
mod mma;
mod nans;
mod narrow;
mod operations;
mod scalar;
mod scalar_memory;
mod scaled;
mod tensor;
mod transpose;

pub(crate) use mma::Workspace;
pub(crate) use nans::{NanMarks, execute_watching_nans};

use wavesmith_runtime::isa::{Action, Dialect, File, Flags, Instruction, Operand, Register, Unit};

use super::launch::Dispatch;
use super::machine::Machine;
use super::{Cause, Decoded, GroupObserver, Wave};

pub(crate) type Outcome<T = ()> = Result<T, Box<Cause>>;

fn unsupported<T>(what: &'static str) -> Outcome<T> {
    Err(Cause::Unsupported(what).into())
}

/// How an instruction is executed.
#[derive(Debug)]
#[expect(
    clippy::large_enum_variant,
    reason = "the large variant is the commonest, and is read in the hottest loop"
)]
#[repr(u8)]
pub(crate) enum Handler {
    /// A wait or a hint, which changes timing but no result.
    Nothing,
    /// A wait for all of the wave's loads from global memory.
    AwaitLoads,
    Scalar,
    Control,
    /// An operation on each lane separately, after any DPP. Scalar float instructions use this too, and keep one lane's
    /// result.
    Alu(alu_plan::AluPlan),
    /// Moves between lanes, or between registers chosen at run time.
    CrossLane,
    Mma(Box<mma::Mma>),
    Scaled(scaled::ScaledConversion),
    Access,
    Tensor,
    Unsupported(&'static str),
    /// The instruction names a register beyond the `count` that the kernel descriptor allocates.
    BeyondCount {
        register: Register,
        count: u32,
    },
}

impl Handler {
    pub fn new(machine: &Machine, dialect: Dialect, accum_offset: usize, instruction: &Instruction) -> Self {
        let info = instruction.opcode.info();
        if info.has(Flags::UNMODELLED) {
            return Self::Unsupported("this instruction");
        }
        if let Action::Scale(count, from, to) = info.action {
            return Self::Scaled(scaled::ScaledConversion { count: count.into(), from, to });
        }
        match info.unit {
            _ if control::awaits_all_loads(dialect.target, instruction) => Self::AwaitLoads,
            _ if control::is_timing_only(instruction.opcode) => Self::Nothing,
            Unit::Branch | Unit::Control => Self::Control,
            Unit::Salu if alu_plan::vector_twin(instruction.opcode).is_none() => Self::Scalar,

            _ if cross_lane::handles(instruction.opcode) => Self::CrossLane,
            Unit::Salu | Unit::Valu | Unit::Trans => {
                alu_plan::AluPlan::new(machine, accum_offset, instruction)
                    .map_or_else(Self::Unsupported, Self::Alu)
            }
            Unit::Matrix => mma::Mma::new(machine, dialect, instruction)
                .map(Box::new)
                .map_or_else(Self::Unsupported, Self::Mma),
            Unit::Tensor => Self::Tensor,
            Unit::Smem | Unit::Ds | Unit::Buffer | Unit::Flat | Unit::Global | Unit::Scratch => Self::Access,
        }
    }
}

/// What an instruction asks of its workgroup.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GroupRequest {
    None,
    /// Let the workgroup's other waves run first.
    Yield,
    Sleep,
    /// Arrive at the barrier. With `sets_scc`, SCC is set to whether this wave is the first to arrive.
    Signal {
        sets_scc: bool,
    },
    /// Wait for the barrier to complete.
    Wait,
    /// Arrive, then wait.
    Barrier,
    End,
}

/// Everything that an instruction can touch. The wave's `pc` is already past it.
pub(crate) struct Context<'a> {
    pub dispatch: &'a Dispatch<'a>,
    pub wave: &'a mut Wave,
    pub lds: &'a mut [u8],
    pub workspace: &'a mut Workspace,
    pub observer: &'a mut dyn GroupObserver,
    pub decoded: &'a Decoded,
    /// If not, a vector memory or LDS instruction only shows its accesses to the observer.
    pub moves_data: bool,
}

/// Executes the instruction. The commonest handlers are inlined into the caller's loop, so that they need not build the
/// whole context in memory.
#[inline(always)]
pub(crate) fn execute(context: Context<'_>) -> Outcome<GroupRequest> {
    let Decoded { instruction, handler, .. } = context.decoded;
    match handler {
        Handler::Nothing => {}
        Handler::Alu(plan) if !context.wave.indexing => alu::execute(context.wave, plan)?,
        Handler::Scalar => scalar::execute(context.dispatch.machine, context.wave, instruction)?,
        Handler::Control => return control::execute(context.wave, instruction),
        _ if context.wave.indexing && instruction.opcode.info().unit.is_valu() => {
            let instruction = indexed(context.wave, instruction);
            return execute_instead(&mut { context }, &instruction);
        }
        _ => return follow(&mut { context }, instruction, handler),
    }
    Ok(GroupRequest::None)
}

fn follow(context: &mut Context<'_>, instruction: &Instruction, handler: &Handler) -> Outcome<GroupRequest> {
    match handler {
        // The wait takes hundreds of cycles, in which the other waves finish what they began. Hand-written kernels
        // rely on that instead of a barrier before they reuse LDS. The checker still reports it as a race.
        Handler::AwaitLoads if !context.lds.is_empty() => return Ok(GroupRequest::Yield),
        Handler::Nothing | Handler::AwaitLoads => {}
        Handler::Control => return control::execute(context.wave, instruction),
        Handler::Scalar => scalar::execute(context.dispatch.machine, context.wave, instruction)?,
        Handler::Alu(plan) => alu::execute(context.wave, plan)?,
        Handler::CrossLane => cross_lane::execute(context, instruction)?,
        Handler::Mma(mma) => mma.execute(context.wave, context.workspace, instruction)?,
        Handler::Scaled(conversion) => conversion.execute(context.wave, instruction)?,
        Handler::Access => access::execute(context)?,
        Handler::Tensor => tensor::execute(context)?,
        Handler::Unsupported(what) => return unsupported(what),
        &Handler::BeyondCount { register, count } => {
            return Err(Cause::RegisterBeyondCount { register, count }.into());
        }
    }
    Ok(GroupRequest::None)
}

/// Executes an instruction whose registers depend on M0, and which therefore could not be prepared when it was decoded.
#[cold]
fn execute_instead(context: &mut Context<'_>, instruction: &Instruction) -> Outcome<GroupRequest> {
    let handler = context.dispatch.program.handler(context.dispatch.machine, instruction);
    follow(context, instruction, &handler)
}

/// A vector operand moved up by `distance` registers.
fn displaced(operand: Operand, distance: u32) -> Operand {
    match operand {
        Operand::Register(register) if register.file != File::Scalar => {
            let distance = distance.try_into().unwrap_or(u16::MAX);
            Register { index: register.index.saturating_add(distance), ..register }.into()
        }
        other => other,
    }
}

/// Under `s_set_gpr_idx_on`, M0 holds an index, and in bits 12 to 15 the operands that it applies to.
fn indexed(wave: &Wave, instruction: &Instruction) -> Instruction {
    let mut indexed = *instruction;
    let operands = indexed.srcs.iter_mut().zip(12..15).chain(indexed.dsts.iter_mut().zip([15]));
    for (operand, _) in operands.filter(|(_, bit)| wave.m0() >> bit & 1 != 0) {
        *operand = displaced(*operand, wave.m0() & 0xff);
    }
    indexed
}
