//! Gives a kernel that prints its buffers in the emulator's memory, and afterwards reads what it has said.

use wavesmith_runtime::object::Kernel;
use wavesmith_runtime::object::printing::{Buffers, COUNTERS_BYTES, Grid, Printed, Printing};
use wavesmith_sim::emulate::{Launch, Memory};

use crate::Error;

pub struct Printer<'a> {
    printing: &'a Printing,
    buffers: Buffers,
    wave_size: u32,
}

impl<'a> Printer<'a> {
    /// `None` if the kernel does not print. `capacity` is the room for output, in bytes.
    pub fn new(
        kernel: &'a Kernel,
        capacity: u32,
        memory: &mut Memory,
        kernarg: &mut [u8],
    ) -> Result<Option<Self>, Error> {
        let Some(printing) = &kernel.source.printing else { return Ok(None) };
        let records = memory.allocate(Buffers::records_bytes(capacity))?;
        let buffers = Buffers { records, counters: memory.allocate(COUNTERS_BYTES as u64)?, capacity };
        printing.lay_out(buffers, kernarg);
        Ok(Some(Printer { printing, buffers, wave_size: kernel.descriptor.wave_size }))
    }

    pub fn read(&self, memory: &Memory, launch: &Launch<'_>) -> Result<Printed, Error> {
        let grid = Grid { groups: launch.groups, workgroup: launch.workgroup, wave_size: self.wave_size };
        let mut counters = [0; COUNTERS_BYTES];
        memory.read(self.buffers.counters, &mut counters)?;
        let fetch = |offset, bytes: &mut [u8]| memory.read(self.buffers.records + offset, bytes);
        Ok(self.printing.read(grid, self.buffers.capacity, Some(counters), fetch)?)
    }
}
