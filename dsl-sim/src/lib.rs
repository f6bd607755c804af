//! An emulator and checker for AMD GPU code objects.
//!
//! This library is not stable. Use the `wavesmith` command, which this package installs, or `Device::emulator` and
//! `Profiler` of the `wavesmith` crate.
//!
//! Inside, a kernel is loaded as a `Program`, its buffers go in a `Memory`, and `launch` runs it. The emulator
//! executes the object's bytes a wave at a time; an `Observer`, such as the checker, sees each step.

#[doc(hidden)]
pub mod check;
#[doc(hidden)]
pub mod timing;

mod entry;
mod execute;
mod fault;
mod group;
mod launch;
mod machine;
mod memory;
mod observer;
mod program;
mod wave;

#[doc(hidden)]
pub use fault::{Cause, Fault, LaunchError, Space};
#[doc(hidden)]
pub use launch::{Config, Launch, Summary, launch};
#[doc(hidden)]
pub use memory::{Memory, MemoryError};
#[doc(hidden)]
pub use observer::{Access, AccessKind, Finding, GroupInfo, GroupObserver, Observer};
#[doc(hidden)]
pub use program::{Decoded, Program};
#[doc(hidden)]
pub use wave::Wave;
