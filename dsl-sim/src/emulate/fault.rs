//! The emulator's errors: why a launch did not start, or did not finish.

use std::fmt;

use wavesmith_runtime::isa::{DecodeError, Register};

use super::ObserverError;

#[derive(Debug, thiserror::Error)]
pub enum LaunchError {
    /// The launch does not suit the kernel; nothing ran.
    #[error("cannot launch the kernel: {0}")]
    Invalid(String),
    #[error(transparent)]
    Fault(#[from] Box<Fault>),
}

/// What stopped a running kernel, and where.
#[derive(Debug, thiserror::Error)]
pub struct Fault {
    pub cause: Cause,
    /// The instruction's address in the code object.
    pub address: u64,
    /// Its text; empty if it could not be decoded.
    pub instruction: String,
    pub group: [u32; 3],
    pub wave: usize,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cause, address, instruction, group: [x, y, z], wave } = self;
        write!(f, "{cause}\n  in wave {wave} of workgroup ({x}, {y}, {z}), at {address:#x}")?;
        if instruction.is_empty() { Ok(()) } else { write!(f, ": {instruction}") }
    }
}

/// Why a wave cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum Cause {
    #[error("{error}, with the bytes {bytes:02x?}")]
    Undecodable { error: DecodeError, bytes: Vec<u8> },
    #[error("the wave left the object's code")]
    OutsideCode,
    #[error("the emulator does not support {0}")]
    Unsupported(&'static str),
    /// The hardware's behaviour is undefined, or unknown.
    #[error("{0}")]
    Undefined(&'static str),
    #[error("{register} is beyond the {count} registers that the kernel's descriptor asks for")]
    RegisterBeyondCount { register: Register, count: u32 },
    /// `lane` is `None` for a scalar instruction.
    #[error("{} {bytes} bytes at {address:#x}, {space}", accessor(*.lane))]
    WildAddress { space: Space, address: u64, bytes: u32, lane: Option<usize> },
    #[error("lane {lane} has an atomic at the misaligned address {address:#x}")]
    MisalignedAtomic { address: u64, lane: usize },
    #[error("{} byte {offset} of a buffer of {bytes} bytes", accessor(*.lane))]
    OutOfRange { lane: Option<usize>, offset: u64, bytes: u64 },
    #[error("lane {lane} makes a NaN of operands that have none")]
    Nan { lane: usize },
    #[error("the kernel trapped with code {0}")]
    Trap(u16),
    #[error("the workgroup is still running after {0} instructions")]
    StepLimit(u64),
    #[error("the wave waits at a barrier that can never complete")]
    Deadlock,
    /// An observer stopped the run.
    #[error("{0}")]
    Observer(ObserverError),
}

fn accessor(lane: Option<usize>) -> String {
    lane.map_or("the wave accesses".into(), |lane| format!("lane {lane} accesses"))
}

/// The memory that a wild address missed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Space {
    #[error("outside every buffer")]
    Global,
    #[error("which are read-only")]
    ReadOnly,
    #[error("outside the workgroup's {0} bytes of LDS")]
    Lds(u32),
    #[error("outside the work-item's {0} bytes of scratch")]
    Scratch(u32),
}

impl From<ObserverError> for Box<Cause> {
    fn from(error: ObserverError) -> Self {
        Self::new(Cause::Observer(error))
    }
}
