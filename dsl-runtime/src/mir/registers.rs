//! Physical and virtual registers in one numbering, so that an analysis works before and after allocation.
//!
//! Each number names 32 bits. The scalar registers come first, then the VGPRs, the AGPRs and the virtual
//! registers. A virtual *tuple* is a run of numbers that must get consecutive physical registers. Any part of
//! a tuple can be an operand, so extracting a word needs no copy, and each word has its own live range.

use crate::ir::{FileRequest, Value, VectorFile};
use crate::isa::{File, Register};
use crate::target::Target;
use std::ops::Range;

const FIRST_SPECIAL: u32 = Register::VCC.index as u32;
const FIRST_VECTOR: u32 = 256;
const FIRST_ACCUMULATOR: u32 = FIRST_VECTOR + 1024;
/// Numbers below this are physical.
pub const PHYSICAL: u32 = FIRST_ACCUMULATOR + 256;

/// The VGPRs that an 8-bit operand field can name. No operand may straddle two such banks.
pub const BANK: u32 = 256;

/// Consecutive registers of one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Regs {
    pub first: u32,
    pub count: u8,
    pub file: File,
}

const fn base(file: File) -> u32 {
    match file {
        File::Scalar => 0,
        File::Vector => FIRST_VECTOR,
        File::Accumulator => FIRST_ACCUMULATOR,
    }
}

impl Regs {
    pub const SCC: Regs = Regs::physical(Register::SCC);

    pub const fn physical(register: Register) -> Regs {
        Regs {
            first: base(register.file) + register.index as u32,
            count: register.count,
            file: register.file,
        }
    }

    /// The number of a file's first physical register.
    pub const fn base(file: File) -> u32 {
        base(file)
    }

    pub fn exec(target: Target) -> Regs {
        Regs::physical(Register::exec(target.wave_size()))
    }

    pub fn vcc(target: Target) -> Regs {
        Regs::physical(Register::vcc(target.wave_size()))
    }

    /// The hardware's register, or `None` if these are virtual.
    pub fn as_physical(self) -> Option<Register> {
        let index = (self.first - base(self.file)) as u16;
        (self.first < PHYSICAL).then_some(Register { file: self.file, index, count: self.count })
    }

    pub fn numbers(self) -> Range<u32> {
        self.first..self.first + u32::from(self.count)
    }

    pub fn word(self, index: usize) -> Regs {
        Regs { first: self.first + index as u32, count: 1, ..self }
    }

    /// The `count` registers from the one at `index`.
    pub fn part(self, index: usize, count: usize) -> Regs {
        Regs { count: count as u8, ..self.word(index) }
    }

    pub fn words(self) -> impl Iterator<Item = Regs> {
        (0..self.count.into()).map(move |index| self.word(index))
    }

    pub fn overlaps(self, other: Regs) -> bool {
        self.first < other.numbers().end && other.first < self.numbers().end
    }

    pub fn is_scalar(self) -> bool {
        self.file == File::Scalar
    }

    /// What the first register's number must be a multiple of.
    pub fn alignment(self, target: Target) -> u32 {
        match (self.file, self.count) {
            (_, 1) => 1,
            (File::Scalar, 2) => 2,
            (File::Scalar, _) => 4,
            _ => 1 + u32::from(target.caps().even_vgpr_tuples),
        }
    }
}

/// A register class: the physical registers that a value may be given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Any register of this file. These are the values that register pressure counts, and that the allocator may move.
    Any(File),
    /// A VGPR that is written with every lane enabled. It cannot share a register with any value that an inactive
    /// lane may still hold, so VGPRs are reserved for this class.
    WholeWave,
    /// One lane of a reserved VGPR, in which a scalar is parked.
    Lane,
    /// A physical register with a purpose of its own, such as VCC, M0 or EXEC.
    Special,
}

impl Class {
    pub fn file(self) -> File {
        match self {
            Class::Any(file) => file,
            Class::WholeWave => File::Vector,
            Class::Lane | Class::Special => File::Scalar,
        }
    }
}

/// Virtual registers that must be consecutive.
#[derive(Clone, Copy, Debug)]
pub struct Tuple {
    pub regs: Regs,
    /// Whether it is a lane mask that vector instructions use, whose encodings are shorter if it gets VCC.
    pub likes_vcc: bool,
    /// What the user has asked about its file.
    pub request: Option<FileRequest>,
}

impl Tuple {
    /// The file that it must stay in, if the user has chosen one.
    pub fn required_file(self) -> Option<File> {
        Some(if self.request?.file? == VectorFile::Agprs { File::Accumulator } else { File::Vector })
    }
}

/// A function's virtual registers.
#[derive(Default)]
pub struct Virtuals {
    pub tuples: Vec<Tuple>,
    /// For each virtual register, the index of its tuple, and the graph's value that it holds, for messages.
    words: Vec<(u32, Option<Value>)>,
    classes: Vec<Class>,
    has_accumulators: bool,
    /// The most AGPRs that the tuples which the user wants there take at once.
    pub required_agprs: u32,
    /// Once the registers of [`Class::WholeWave`] have been packed, their numbers: one for each reserved VGPR.
    pub whole_wave: Range<u32>,
    /// Likewise for [`Class::Lane`]: one number for each lane.
    pub lanes: Range<u32>,
}

impl Virtuals {
    /// Makes a new tuple of `count` registers.
    pub fn add(&mut self, class: Class, count: u8) -> Regs {
        let regs = Regs { first: self.end(), count, file: class.file() };
        self.words.extend(std::iter::repeat_n((self.tuples.len() as u32, None), count.into()));
        self.classes.resize(self.words.len(), class);
        self.tuples.push(Tuple { regs, likes_vcc: false, request: None });
        self.has_accumulators |= regs.file == File::Accumulator;
        regs
    }

    /// Makes a new tuple that is like the one at this index in all but its numbers.
    pub fn add_like(&mut self, tuple: usize) -> Regs {
        let old = self.tuples[tuple];
        let regs = self.add(self.class(old.regs.first), old.regs.count);
        *self.tuples.last_mut().expect("just added") = Tuple { regs, ..old };
        regs.numbers().zip(old.regs.numbers()).for_each(|(heir, number)| self.inherit_value(heir, number));
        regs
    }

    /// Puts a tuple in AGPRs. The caller must correct the file of each operand that names it.
    pub fn move_to_accumulators(&mut self, tuple: usize) {
        let regs = &mut self.tuples[tuple].regs;
        regs.file = File::Accumulator;
        self.classes[(regs.first - PHYSICAL) as usize..][..regs.count.into()].fill(Class::Any(regs.file));
        self.has_accumulators = true;
    }

    /// Records the user's request for the tuple of this register, if it is a virtual VGPR.
    pub fn request(&mut self, number: u32, request: FileRequest) {
        if let Some(tuple) = self.tuple(number).filter(|_| self.class(number) == Class::Any(File::Vector)) {
            self.tuples[tuple].request = Some(request.or(self.tuples[tuple].request));
        }
    }

    /// The user's request for the tuple of this register.
    pub fn request_for(&self, number: u32) -> Option<FileRequest> {
        self.tuples[self.tuple(number)?].request
    }

    /// Whether any tuple has been put in AGPRs.
    pub fn has_accumulators(&self) -> bool {
        self.has_accumulators
    }

    pub fn has(&self, class: Class) -> bool {
        self.classes.contains(&class)
    }

    /// One more than the highest register number.
    pub fn end(&self) -> u32 {
        PHYSICAL + self.words.len() as u32
    }

    /// The index of a virtual register's tuple.
    pub fn tuple(&self, number: u32) -> Option<usize> {
        Some(self.words[number.checked_sub(PHYSICAL)? as usize].0 as usize)
    }

    /// The class of a register, be it virtual or physical.
    #[inline(always)]
    pub fn class(&self, number: u32) -> Class {
        match number {
            PHYSICAL.. => self.classes[(number - PHYSICAL) as usize],
            FIRST_ACCUMULATOR.. => Class::Any(File::Accumulator),
            FIRST_VECTOR.. => Class::Any(File::Vector),
            FIRST_SPECIAL.. => Class::Special,
            _ => Class::Any(File::Scalar),
        }
    }

    /// Whether the allocator chooses this register's place, and so whether it counts towards register pressure.
    #[inline(always)]
    pub fn is_allocated(&self, number: u32) -> bool {
        matches!(self.class(number), Class::Any(_))
    }

    pub fn is_scalar(&self, number: u32) -> bool {
        matches!(self.class(number), Class::Any(File::Scalar) | Class::Lane | Class::Special)
    }

    pub fn file(&self, number: u32) -> File {
        self.class(number).file()
    }

    /// The graph's value that a virtual register holds, if the user gave it a name.
    pub fn value(&self, number: u32) -> Option<Value> {
        self.words[number.checked_sub(PHYSICAL)? as usize].1
    }

    /// Makes messages call `heir` by the value that `number` holds, unless it has one of its own.
    pub fn inherit_value(&mut self, heir: u32, number: u32) {
        self.words[(heir - PHYSICAL) as usize].1 = self.value(heir).or(self.value(number));
    }

    pub fn set_value(&mut self, regs: Regs, value: Value) {
        for number in regs.numbers().filter_map(|number| number.checked_sub(PHYSICAL)) {
            self.words[number as usize].1 = Some(value);
        }
    }
}
