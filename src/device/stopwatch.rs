//! Times launches by the device's own clock.

use super::{Device, Driver, Groups, Readable};
use crate::{Compiled, Error, Target};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// Another device, whose launches are each timed.
struct Stopwatch {
    device: Arc<dyn Driver>,
    total: Mutex<Option<Duration>>,
}

impl Driver for Stopwatch {
    fn target(&self) -> Target {
        self.device.target()
    }

    fn allocate(&self, bytes: u64) -> Result<u64, Error> {
        self.device.allocate(bytes)
    }

    fn allocate_readable(&self, bytes: u64) -> Result<Box<dyn Readable + '_>, Error> {
        self.device.allocate_readable(bytes)
    }

    fn free(&self, address: u64) {
        self.device.free(address);
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        self.device.write(address, bytes)
    }

    fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        self.device.read(address, bytes)
    }

    fn run(&self, compiled: &Compiled, groups: Groups, arguments: &[u8]) -> Result<(), Error> {
        self.run_timed(compiled, groups, arguments).map(drop)
    }

    fn run_timed(&self, compiled: &Compiled, groups: Groups, arguments: &[u8]) -> Result<Duration, Error> {
        let time = self.device.run_timed(compiled, groups, arguments)?;
        *self.total.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_default() += time;
        Ok(time)
    }

    fn address_space(&self) -> *const () {
        self.device.address_space()
    }
}

impl Device {
    /// Calls `work`, and gives the time that the GPU spent in the kernels launched on the device that it is lent.
    ///
    /// That is this device, with the same buffers, except that each launch is timed by a pair of events and waited for.
    /// Compiling, loading, allocating and copying do not count. An emulator has no clock: use a `Profiler`.
    pub fn time(&self, work: impl FnOnce(&Device) -> Result<(), Error>) -> Result<Duration, Error> {
        let stopwatch = Arc::new(Stopwatch { device: self.0.clone(), total: Mutex::default() });
        work(&Device(stopwatch.clone(), self.1.clone()))?;
        let total = *stopwatch.total.lock().unwrap_or_else(PoisonError::into_inner);
        total.ok_or_else(|| Error::usage("nothing was launched to time"))
    }
}
