//! Memory effects: takes an operation, and says which memory it reads or writes and whether it is a fence.
//!
//! `analysis::alias` compares two effects, to tell whether their operations may be reordered.

use super::{Declarations, MatrixAccess, Memory, Operation, Ordering, TileOp};

/// The memory that an operation touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It touches no memory, or only memory that nothing writes while the kernel runs.
    None,
    Read(Memory),
    /// A write, which may read as well.
    Write(Memory),
    /// An access that communicates with other waves, such as a relaxed atomic. All such accesses keep their order.
    Signal(Memory),
    /// No LDS access and no other fence may move across it.
    LdsFence,
    /// No access may move across it.
    Fence,
    /// No instruction at all may move across it: it is part of the sequence that a kernel must start with.
    Entry,
}

impl Declarations {
    /// The effect of an operation. The declarations say which arguments are read-only.
    pub fn effect(&self, operation: &Operation) -> Effect {
        match operation {
            Operation::Load(access) | Operation::Store(access) if access.cache.is_scoped() => {
                Effect::Signal(access.memory)
            }
            Operation::Load(access) if self.is_read_only(access.memory) => Effect::None,
            Operation::Load(access) => Effect::Read(access.memory),
            Operation::Store(access) => Effect::Write(access.memory),
            Operation::Atomic(access, atomic) if atomic.ordering == Ordering::Relaxed => {
                Effect::Signal(access.memory)
            }
            Operation::Atomic(..)
            | Operation::Barrier
            | Operation::BarrierThenLdsWait
            | Operation::WaitZero
            | Operation::Fence(..)
            | Operation::Sleep(_)
            | Operation::ScheduleBarrier(_)
            | Operation::Deallocate(Some(_))
            | Operation::Print(_)
            | Operation::Append(_)
            | Operation::Assert(_) => Effect::Fence,
            Operation::LdsBarrier => Effect::LdsFence,
            Operation::LdsDma(dma) => Effect::Write(Memory::Lds(dma.to)),
            Operation::AwaitCopies(lds) => Effect::Write(Memory::Lds(*lds)),
            Operation::Tile(operation) => self.tile_effect(operation),
            Operation::InlineAsm(asm) => asm.effect(),
            Operation::Instruction(instruction) => instruction.effect(),
            _ => Effect::None,
        }
    }

    fn tile_effect(&self, operation: &TileOp) -> Effect {
        let is_constant =
            |access: &MatrixAccess| self.is_read_only(access.matrix.memory()) && !access.cache.is_scoped();
        match operation {
            TileOp::Append(_) => Effect::Fence,
            TileOp::LoadLds(view) | TileOp::LoadLdsElement(view) => Effect::Read(Memory::Lds(view.lds)),
            _ if operation.matrices().iter().all(is_constant) => {
                operation.lds().map_or(Effect::None, |lds| Effect::Write(Memory::Lds(lds)))
            }
            TileOp::Load(access)
            | TileOp::Store(access)
            | TileOp::LoadElement(access)
            | TileOp::StoreElement(access)
                if access.cache.is_scoped() =>
            {
                Effect::Signal(access.matrix.memory())
            }
            TileOp::Load(access) | TileOp::LoadElement(access) => Effect::Read(access.matrix.memory()),
            TileOp::Store(access) | TileOp::StoreElement(access) => Effect::Write(access.matrix.memory()),
            // It touches both LDS and a matrix that may change, or two matrices, and an `Effect` names only one
            // memory.
            _ => Effect::Fence,
        }
    }
}
