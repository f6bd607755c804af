//! Devices, their memory, and launching kernels on them.

pub mod aggregate;
mod buffer;
mod debugging;
#[cfg(feature = "sim")]
mod emulator;
#[cfg(feature = "hip")]
mod hip;
mod launch;
mod loan;
mod matrix;
mod stopwatch;
mod tensor;

pub use buffer::sealed::Bytes;
pub use buffer::{Buffer, Element};
pub use launch::{Arg, Cache, Groups, bits, launch, launch_safely};
pub use matrix::{Matrix, MatrixElement, MatrixView, MatrixViewMut};
pub use tensor::Tensor;

pub(crate) use debugging::Debugging;

use crate::{Compiled, Error, Target};
use debugging::{Allocation, Readable};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// What each kind of device provides. Addresses are the device's own.
pub(crate) trait Driver: Send + Sync {
    fn target(&self) -> Target;
    /// Zeroed memory.
    fn allocate(&self, bytes: u64) -> Result<u64, Error>;

    /// Zeroed memory that can be read even after a kernel has faulted.
    fn allocate_readable(&self, bytes: u64) -> Result<Box<dyn Readable + '_>, Error> {
        Ok(Box::new(Allocation::new(self, bytes)?))
    }

    fn free(&self, address: u64);
    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error>;
    fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Error>;
    /// Returns when the kernel has finished, unless the device is a stream.
    fn run(&self, compiled: &Compiled, groups: Groups, arguments: &[u8]) -> Result<(), Error>;

    /// Runs the kernel to its end, and gives its time.
    fn run_timed(&self, _compiled: &Compiled, _groups: Groups, _arguments: &[u8]) -> Result<Duration, Error> {
        Err(Error::usage("only a GPU can time a launch; a `Profiler` models its time"))
    }

    fn synchronize(&self) -> Result<(), Error> {
        Ok(())
    }

    /// Equal for devices that can use each other's buffers.
    fn address_space(&self) -> *const () {
        std::ptr::from_ref(self).cast()
    }

    #[cfg(feature = "hip")]
    fn as_hip(&self) -> Option<&hip::Hip> {
        None
    }
}

/// Something that runs kernels. A clone is the same device.
///
/// ```
/// use wavesmith::prelude::*;
///
/// #[kernel(workgroup = 64)]
/// fn count(out: &mut [u32]) {
///     out[global_id().x] = global_id().x;
/// }
///
/// let device = Device::emulator(Target::Gfx1201); // Or `Device::hip(0)?`.
/// let mut out = device.zeros(100)?;
/// count::launch(&device, 100u32.div_ceil(64), &mut out)?;
/// assert_eq!(out.download()?, Vec::from_iter(0..100));
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(pub(crate) Arc<dyn Driver>, pub(crate) Debugging);

impl Device {
    /// An emulated GPU, which decodes and runs a code object's bytes. A launch fails if the kernel breaks a rule of the
    /// hardware, even where a real GPU would only now and then give a wrong result.
    #[cfg(feature = "sim")]
    pub fn emulator(target: Target) -> Device {
        Device(Arc::new(emulator::Emulator::new(target)), Debugging::default())
    }

    /// An [emulator](Self::emulator) whose launches go on past the findings of these rules. A finding names its rule in
    /// brackets, as in `[global-race]`, and any other name is an error. A trap, a wild address or anything else that
    /// stops a wave still fails the launch.
    #[cfg(feature = "sim")]
    pub fn emulator_ignoring(target: Target, rules: &[&str]) -> Result<Device, Error> {
        Ok(Device(Arc::new(emulator::Emulator::ignoring(target, rules)?), Debugging::default()))
    }

    /// Waits for the launches that have returned early, as a stream's do, and reports their faults.
    pub fn synchronize(&self) -> Result<(), Error> {
        self.0.synchronize()
    }

    /// The target that kernels must be compiled for.
    pub fn target(&self) -> Target {
        self.0.target()
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device").field("target", &self.target()).finish_non_exhaustive()
    }
}
