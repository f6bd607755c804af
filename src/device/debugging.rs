//! Runs a launch with what its device was asked for: tests that stop the kernel, and buffers for what it prints.

use super::{Device, Driver, Groups};
use crate::compiled::inner;
use crate::{Compiled, Error, ErrorKind, Stop};
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};
use wavesmith_runtime::object::printing::{
    Buffers, COUNTERS_BYTES, DEFAULT_CAPACITY, Grid, Printed, Printing, Stream,
};

/// A device's settings for debugging. Its streams, and the devices that it lends, inherit them.
#[derive(Clone)]
pub(crate) struct Debugging {
    stops: BTreeSet<Stop>,
    /// The room for one launch's output, in bytes. With `None`, kernels get no buffers and so print nothing.
    capacity: Option<u32>,
    /// Where the text goes, if not to the process's own streams.
    captured: Option<Arc<Mutex<String>>>,
}

impl Default for Debugging {
    fn default() -> Self {
        Debugging { stops: BTreeSet::new(), capacity: Some(DEFAULT_CAPACITY), captured: None }
    }
}

impl Debugging {
    /// For a device whose memory cannot be read after a launch.
    #[cfg(feature = "sim")]
    pub fn silent() -> Self {
        Debugging { capacity: None, ..Debugging::default() }
    }

    /// `print!` is used, and no handle, because only that is captured by `cargo test`.
    fn show(&self, symbol: &str, printed: &Printed) {
        let loss = printed.loss.as_ref().map(|loss| (Stream::Err, format!("`{symbol}`: {loss}")));
        let lines = Vec::from_iter(printed.lines.iter().chain(&loss));
        for run in lines.chunk_by(|a, b| a.0 == b.0) {
            let text = String::from_iter(run.iter().flat_map(|(_, line)| [line, "\n"]));
            match &self.captured {
                Some(captured) => *captured.lock().unwrap_or_else(PoisonError::into_inner) += &text,
                None if run[0].0 == Stream::Out => print!("{text}"),
                None => eprint!("{text}"),
            }
        }
    }
}

/// Zeroed memory that kernels can write, and that is freed when this is dropped.
pub(crate) trait Readable {
    /// The device's address.
    fn address(&self) -> u64;
    /// No kernel may be running.
    fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<(), Error>;
}

/// A device's ordinary memory.
pub(super) struct Allocation<'a, D: Driver + ?Sized>(&'a D, u64);

impl<'a, D: Driver + ?Sized> Allocation<'a, D> {
    pub fn new(driver: &'a D, bytes: u64) -> Result<Self, Error> {
        Ok(Allocation(driver, driver.allocate(bytes)?))
    }
}

impl<D: Driver + ?Sized> Readable for Allocation<'_, D> {
    fn address(&self) -> u64 {
        self.1
    }

    fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<(), Error> {
        self.0.read(self.1 + offset, bytes)
    }
}

impl<D: Driver + ?Sized> Drop for Allocation<'_, D> {
    fn drop(&mut self) {
        self.0.free(self.1);
    }
}

impl Device {
    /// The same device, whose launches also fail at the first such event, with its line and its work-item.
    ///
    /// Each kernel is compiled again with [`Options::stop_at`](crate::Options::stop_at), so it works on a GPU too.
    ///
    /// ```
    /// use wavesmith::{Stop, prelude::*};
    ///
    /// #[kernel(workgroup = 64)]
    /// fn clear(y: &mut [f32]) {
    ///     y[global_id().x] = 0.0;
    /// }
    ///
    /// let device = Device::emulator(Target::Gfx942).stopping_at(Stop::OutOfRange);
    /// let error = clear::launch(&device, 1, &mut device.zeros(60)?).unwrap_err().to_string();
    /// assert!(error.ends_with("lane 60):\nindex 60 is out of range of `y`, whose length is 60"));
    /// # Ok::<(), wavesmith::Error>(())
    /// ```
    #[must_use]
    pub fn stopping_at(&self, stop: Stop) -> Device {
        let mut device = self.clone();
        device.1.stops.insert(stop);
        device
    }

    /// The same device, with room for that many bytes of each launch's output. The default is 4 MiB.
    #[must_use]
    pub fn with_print_buffer(&self, bytes: u32) -> Device {
        let capacity = self.1.capacity.map(|_| bytes);
        Device(self.0.clone(), Debugging { capacity, ..self.1.clone() })
    }

    /// Calls `work`, and gives its result with the text of the kernels that were launched on the device that it is lent.
    ///
    /// That is this device, with the same buffers, except that nothing is printed. The text has the lines of both
    /// `println!` and `eprintln!`, also from a launch that fails.
    pub fn capture<T>(&self, work: impl FnOnce(&Device) -> T) -> (T, String) {
        let text = Arc::new(Mutex::default());
        let result =
            work(&Device(self.0.clone(), Debugging { captured: Some(text.clone()), ..self.1.clone() }));
        (result, std::mem::take(&mut text.lock().unwrap_or_else(PoisonError::into_inner)))
    }

    /// Runs a kernel on arguments that have been checked. If it prints, this waits for it even on a stream.
    pub(super) fn run(
        &self,
        compiled: &Compiled,
        groups: Groups,
        mut arguments: Vec<u8>,
    ) -> Result<(), Error> {
        let compiled = &compiled.stopping_at(&self.1.stops)?;
        let kernel = &inner(compiled).kernel;
        arguments.resize(kernel.arguments.end() as usize, 0);
        let run = |arguments: &[u8]| self.0.run(compiled, groups, arguments);
        let Some((printing, capacity)) = kernel.source.printing.as_ref().zip(self.1.capacity) else {
            return run(&arguments);
        };
        let records = self.0.allocate_readable(Buffers::records_bytes(capacity))?;
        let counters = Allocation::new(&*self.0, COUNTERS_BYTES as u64)?;
        let buffers = Buffers { records: records.address(), counters: counters.address(), capacity };
        printing.lay_out(buffers, &mut arguments);
        let outcome = run(&arguments).and_then(|()| self.synchronize());

        let grid = Grid {
            groups: groups.counts,
            workgroup: compiled.workgroup(),
            wave_size: compiled.target().wave_size(),
        };
        let printed = read(printing, grid, capacity, &*records, &counters)?;
        self.1.show(compiled.symbol(), &printed);
        match printed.failure {
            Some(failure) => Err(Error::new(ErrorKind::Fault, format!("`{}` {failure}", compiled.symbol()))),
            None => outcome,
        }
    }
}

fn read(
    printing: &Printing,
    grid: Grid,
    capacity: u32,
    records: &dyn Readable,
    counters: &dyn Readable,
) -> Result<Printed, Error> {
    // After a fault on a GPU this copy fails, and the records must speak for themselves.
    let mut counts = [0; COUNTERS_BYTES];
    let counts = counters.read(0, &mut counts).ok().map(|()| counts);
    printing.read(grid, capacity, counts, |offset, bytes| records.read(offset, bytes))
}
