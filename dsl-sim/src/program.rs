//! A kernel loaded for execution: its object's memory image, and its instructions, each decoded once.
//!
//! Instructions are decoded when a wave first reaches them, so data among the code does no harm.

use std::sync::OnceLock;

use wavesmith_runtime::isa::{self, Dialect, File, Instruction, Register};
use wavesmith_runtime::object::{CodeObject, Kernel};
use wavesmith_runtime::target::Target;

use crate::Cause;
use crate::execute::{Outcome, Plan};
use crate::machine::{IMAGE_BASE, Machine};
use crate::memory::Region;

/// One kernel of a code object, ready to launch any number of times. The object's variables keep their
/// values from one launch to the next.
#[derive(Debug)]
pub struct Program {
    kernel: Kernel,
    pub(crate) dialect: Dialect,
    /// The object's segments, by rising address.
    pub(crate) image: Vec<Region>,
    code: Vec<Code>,
}

/// An executable segment.
#[derive(Debug)]
struct Code {
    address: u64,
    words: Vec<u32>,
    decoded: Box<[OnceLock<Box<Decoded>>]>,
}

/// An instruction of a [`Program`].
#[derive(Debug)]
pub struct Decoded {
    /// In the code object.
    pub address: u64,
    pub words: usize,
    /// On gfx1250, with the registers that it names under the wave's `s_set_vgpr_msb` mode.
    pub instruction: Instruction,
    pub(crate) plan: Plan,
    msb: u8,
    /// The same words under another mode.
    alternative: OnceLock<Box<Decoded>>,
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
        let code = object.segments.iter().filter(|segment| segment.executable).map(|segment| {
            let words: Vec<_> =
                segment.bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
            Code { address: segment.address, decoded: words.iter().map(|_| OnceLock::new()).collect(), words }
        });
        let dialect = Dialect { target: object.target, wave_size: kernel.descriptor.wave_size };
        Self { kernel: kernel.clone(), dialect, image, code: code.collect() }
    }

    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    pub fn target(&self) -> Target {
        self.dialect.target
    }

    /// The instruction at an address of the object, under an `s_set_vgpr_msb` mode.
    #[inline]
    pub(crate) fn fetch(&self, machine: &Machine, address: u64, msb: u8) -> Outcome<&Decoded> {
        let found = self.code.iter().find_map(|code| {
            let offset = address.checked_sub(code.address).filter(|offset| offset.is_multiple_of(4))?;
            let index = usize::try_from(offset / 4).ok()?;
            Some((code.decoded.get(index)?, &code.words[index..]))
        });
        let Some((mut slot, words)) = found else { return Err(Cause::OutsideCode.into()) };
        loop {
            match slot.get() {
                Some(decoded) if decoded.msb == msb => return Ok(decoded),
                Some(decoded) => slot = &decoded.alternative,
                // Another thread may get there first, perhaps with another mode.
                None => drop(slot.set(self.decode(machine, address, words, msb)?)),
            }
        }
    }

    #[cold]
    fn decode(&self, machine: &Machine, address: u64, words: &[u32], msb: u8) -> Outcome<Box<Decoded>> {
        let (instruction, length) = isa::decode(self.dialect, words).map_err(|error| {
            let bytes = words.iter().take(3).flat_map(|word| word.to_le_bytes()).collect();
            Cause::Undecodable { error, bytes }
        })?;
        let instruction = instruction.under_vgpr_msb(msb);
        let plan = self.plan(machine, &instruction);
        Ok(Box::new(Decoded { address, words: length, instruction, plan, msb, alternative: OnceLock::new() }))
    }

    /// A plan that names only registers that a wave has.
    pub(crate) fn plan(&self, machine: &Machine, instruction: &Instruction) -> Plan {
        let operands = instruction.dsts.iter().chain(&*instruction.srcs);
        let mut registers = operands.filter_map(|operand| operand.register());
        match registers.find_map(|register| Some((register, self.exceeded_count(register)?))) {
            Some((register, count)) => Plan::BeyondCount { register, count },
            None => Plan::new(machine, self.dialect, instruction),
        }
    }

    /// How many registers of its file the kernel has, if `register` is not among them.
    fn exceeded_count(&self, register: Register) -> Option<u32> {
        let descriptor = &self.kernel.descriptor;
        let vgprs = descriptor.accum_offset.map_or(descriptor.vgprs, |offset| offset.min(descriptor.vgprs));
        let count = match register.file {
            File::Vector => vgprs,
            File::Accumulator => descriptor.vgprs - vgprs,
            File::Scalar if u32::from(register.index) < self.target().caps().sgprs => descriptor.sgprs?,
            File::Scalar => return None,
        };
        (register.indices().end > count as usize).then_some(count)
    }
}
