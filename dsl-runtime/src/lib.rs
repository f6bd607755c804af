//! Wavesmith's compiler: from a typed control graph to a code object.
//!
//! Nothing here is stable. Programs depend on the `wavesmith` crate, which names what is.

mod allocate;
pub mod check;
mod compile;
mod compiled;
mod emit;
mod fit;
pub mod graph;
pub mod isa;
pub mod machine;
pub mod object;
mod options;
mod passes;
mod schedule;
pub mod small_float;
pub mod target;
mod timing;

pub use compile::{compile, diagnose};
pub use compiled::{CompileError, Compiled, Message, Stats};
pub use options::{Options, PriorityMode};
pub use schedule::{Candidate, Cost, InstructionKind, Policy};
pub use target::Target;
