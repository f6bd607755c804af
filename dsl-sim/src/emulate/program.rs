//! A kernel loaded for execution: its object's memory image, and its instructions, each decoded once.
//!
//! Instructions are decoded when a wave first reaches them, so data among the code does no harm.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use wavesmith_runtime::isa::{self, Dialect, File, Instruction, Register};
use wavesmith_runtime::object::{CodeObject, Kernel};
use wavesmith_runtime::target::Target;

use super::execute::{Handler, Outcome};
use super::machine::{IMAGE_BASE, Machine};
use super::memory::Region;
use super::{Cause, Wave};

/// One kernel of a code object, ready to launch any number of times. The object's variables keep their
/// values from one launch to the next.
#[derive(Debug)]
pub struct Program {
    kernel: Kernel,
    pub(crate) dialect: Dialect,
    /// A load into half of a register clears the other half.
    pub(crate) sram_ecc: bool,
    /// The object's segments, by rising address.
    pub(crate) image: Vec<Region>,
    code: Code,
}

/// The segment that holds the kernel, and whatever it calls.
#[derive(Debug)]
struct Code {
    address: u64,
    words: Vec<u32>,
    /// The instruction that starts at each word. They are dropped in this order, so no drop recurses through `next`.
    decoded: Box<[OnceLock<Arc<Decoded>>]>,
    next_serial: AtomicUsize,
}

/// An instruction of a [`Program`].
#[derive(Debug)]
pub struct Decoded {
    /// Its address in the code object.
    pub address: u64,
    pub words: usize,
    /// On gfx1250, with the registers that it names under the wave's `s_set_vgpr_msb` mode.
    pub instruction: Instruction,
    pub(crate) handler: Handler,
    /// It accesses a word for the sake of one half, so the upper half need not exist unless it is changed.
    pub(crate) is_for_half: bool,
    /// A small number that no other instruction of the program has, for observers' tables.
    pub(crate) serial: usize,
    msb: u8,
    /// The same words under another mode.
    alternative: OnceLock<Arc<Decoded>>,
    /// The next instruction, once a wave has fallen through to it. This link takes one load, where a look-up takes
    /// three.
    next: OnceLock<Arc<Decoded>>,
}

impl Program {
    /// `kernel` is one of `object`'s.
    pub fn new(object: &CodeObject, kernel: &Kernel) -> Self {
        let load = |segment: &wavesmith_runtime::object::Segment| {
            let region = Region::new(IMAGE_BASE + segment.address, segment.size, segment.writable);
            region.write(region.address, &segment.bytes);
            region
        };
        let image: Vec<_> = object.segments.iter().map(load).collect();
        for relocation in &object.relocations {
            let address = IMAGE_BASE + relocation.address;
            if let Some(region) = Region::find(&image, address, 8) {
                region.write(address, &IMAGE_BASE.wrapping_add(relocation.value).to_le_bytes());
            }
        }
        let (address, bytes) =
            object.segment(kernel.entry).map_or((0, &[][..]), |segment| (segment.address, &segment.bytes));
        let words: Vec<_> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        let decoded = words.iter().map(|_| OnceLock::new()).collect();
        let code = Code { address, words, decoded, next_serial: AtomicUsize::new(0) };
        let dialect = Dialect { target: object.target, wave_size: kernel.descriptor.wave_size };
        Self { kernel: kernel.clone(), dialect, sram_ecc: object.sram_ecc, image, code }
    }

    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    pub fn target(&self) -> Target {
        self.dialect.target
    }

    /// The instruction that a wave executes after `last`.
    #[inline(always)]
    pub(crate) fn fetch_after<'a>(
        &'a self,
        machine: &Machine,
        last: &'a Decoded,
        wave: &Wave,
    ) -> Outcome<&'a Decoded> {
        match last.next.get() {
            Some(next) if (next.address, next.msb) == (wave.pc, wave.msb) => Ok(next),
            linked => {
                let found = self.fetch(machine, wave.pc, wave.msb)?;
                if linked.is_none() && found.address == last.address + 4 * last.words as u64 {
                    last.next.get_or_init(|| Arc::clone(found));
                }
                Ok(found)
            }
        }
    }

    /// The instruction at an address of the object, under an `s_set_vgpr_msb` mode.
    pub(crate) fn fetch(&self, machine: &Machine, address: u64, msb: u8) -> Outcome<&Arc<Decoded>> {
        // The rotation puts a misaligned address out of range.
        let index = address.wrapping_sub(self.code.address).rotate_right(2).try_into().unwrap_or(usize::MAX);
        let Some(mut slot) = self.code.decoded.get(index) else { return Err(Cause::OutsideCode.into()) };
        loop {
            match slot.get() {
                Some(decoded) if decoded.msb == msb => return Ok(decoded),
                Some(decoded) => slot = &decoded.alternative,
                // Another thread may get there first, perhaps with another mode.
                None => drop(slot.set(self.decode(machine, address, &self.code.words[index..], msb)?)),
            }
        }
    }

    #[cold]
    fn decode(&self, machine: &Machine, address: u64, words: &[u32], msb: u8) -> Outcome<Arc<Decoded>> {
        let (instruction, length) = isa::decode(self.dialect, words).map_err(|error| {
            let bytes = words.iter().take(3).flat_map(|word| word.to_le_bytes()).collect();
            Cause::Undecodable { error, bytes }
        })?;
        let instruction = instruction.under_vgpr_msb(msb);
        let handler = self.handler(machine, &instruction);
        Ok(Arc::new(Decoded {
            address,
            words: length,
            instruction,
            handler,
            is_for_half: u32::try_from(address.wrapping_sub(self.kernel.entry))
                .is_ok_and(|offset| self.kernel.source.is_for_half(offset)),
            serial: self.code.next_serial.fetch_add(1, Ordering::Relaxed),
            msb,
            alternative: OnceLock::new(),
            next: OnceLock::new(),
        }))
    }

    /// The handler for an instruction, which is a fault if the instruction names a register that the wave lacks.
    pub(crate) fn handler(&self, machine: &Machine, instruction: &Instruction) -> Handler {
        let operands = instruction.dsts.iter().chain(&*instruction.srcs);
        let mut registers = operands.filter_map(|operand| operand.register());
        match registers.find_map(|register| Some((register, self.exceeded_count(register)?))) {
            Some((register, count)) => Handler::BeyondCount { register, count },
            None => {
                let accum_offset = self.kernel.descriptor.vector_files(self.target()).0 as usize;
                Handler::new(machine, self.dialect, accum_offset, instruction)
            }
        }
    }

    /// How many registers of its file the kernel has, if `register` is not among them.
    fn exceeded_count(&self, register: Register) -> Option<u32> {
        let descriptor = &self.kernel.descriptor;
        let count = match register.file {
            // The VGPRs from `accum_offset` up are the AGPRs under another name.
            File::Vector => descriptor.vgprs,
            File::Accumulator => descriptor.vector_files(self.target()).1,
            File::Scalar if u32::from(register.index) < self.target().caps().sgprs => descriptor.sgprs?,
            File::Scalar => return None,
        };
        (register.indices().end > count as usize).then_some(count)
    }
}
