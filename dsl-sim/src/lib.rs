//! An emulator and checker for AMD GPU code objects.
//!
//! Load a kernel as a [`Program`], put its buffers in a [`Memory`], and [`launch`] it. The emulator
//! executes the object's bytes a wave at a time; an [`Observer`], such as the checker, sees each step.

pub mod check;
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

pub use fault::{Cause, Fault, LaunchError, Space};
pub use launch::{Config, Launch, Summary, launch};
pub use memory::{Memory, MemoryError};
pub use observer::{Access, AccessKind, Finding, GroupInfo, GroupObserver, Observer};
pub use program::{Decoded, Program};
pub use wave::Wave;
