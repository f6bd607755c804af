//! The state of one wave: registers, program counter, modes and scratch.

use std::ops::{Deref, DerefMut};

use wavesmith_runtime::isa::{File, Operand, Register};

use super::execute::NanMarks;
use super::machine::{PRIVATE_APERTURE, SHARED_APERTURE};

/// One vector register. A wave of 32 uses the first half.
pub(crate) type Lanes = [u32; 64];

/// What unwritten registers and memory hold: a NaN as any float, and wild as an address or offset.
pub(crate) const GARBAGE: u32 = 0xfff5_ffad;

/// A wave, as an observer sees it.
#[derive(Debug)]
pub struct Wave {
    pub(crate) index: usize,
    pub(crate) lanes: usize,
    /// The next instruction's address in the code object.
    pub(crate) pc: u64,
    /// By [`Register::index`], SCC included.
    pub(crate) sgprs: [u32; 256],

    pub(crate) vgprs: RegisterFile,
    /// The vector register that `a0` names.
    pub(crate) accum_offset: usize,
    pub(crate) mode: Mode,
    /// The mode of `s_set_vgpr_msb`.
    pub(crate) msb: u8,
    /// Whether `s_set_gpr_idx_on` is in force.
    pub(crate) indexing: bool,
    /// Whether `s_setvskip` has turned vector instructions off.
    pub(crate) skipping: bool,
    /// The scratch memory of lane 0, then that of lane 1, and so on.
    pub(crate) scratch: Vec<u8>,
    pub(crate) nans: NanMarks,
}

/// The vector registers, as rows of lanes. The first [`TEMPORARIES`](Self::TEMPORARIES) rows hold an instruction's
/// intermediate values, and the VGPRs and AGPRs follow.
#[derive(Debug)]
pub(crate) struct RegisterFile {
    words: Vec<u32>,
    /// The words skipped so that rows start on cache lines.
    skew: usize,
}

impl RegisterFile {
    pub const TEMPORARIES: u16 = 10;

    pub fn new(registers: usize) -> Self {
        let words = vec![GARBAGE; 64 * (usize::from(Self::TEMPORARIES) + registers) + 15];
        Self { skew: words.as_ptr().addr().wrapping_neg() % 64 / 4, words }
    }

    /// The row of a vector or accumulation register.
    #[inline]
    pub fn row(register: Register, accum_offset: usize) -> usize {
        let base = if register.file == File::Accumulator { accum_offset } else { 0 };
        usize::from(Self::TEMPORARIES) + base + usize::from(register.index)
    }

    /// The rows as halves of 32 lanes: row `r` is halves `2 * r` and `2 * r + 1`.
    #[inline(always)]
    pub fn halves_mut(&mut self) -> &mut [[u32; 32]] {
        self.words[self.skew..].as_chunks_mut().0
    }
}

impl Deref for RegisterFile {
    type Target = [Lanes];

    #[inline(always)]
    fn deref(&self) -> &[Lanes] {
        self.words[self.skew..].as_chunks().0
    }
}

impl DerefMut for RegisterFile {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Lanes] {
        self.words[self.skew..].as_chunks_mut().0
    }
}

/// The MODE register.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mode(pub u32);

impl Mode {
    pub const ROUNDING: u32 = 0xf;
    pub const DENORMALS: u32 = 0xf0;
    pub const DX10_CLAMP: u32 = 1 << 8;
    pub const IEEE: u32 = 1 << 9;
    pub const F16_OVERFLOW_CLAMPS: u32 = 1 << 23;

    /// Whether floats round to nearest and keep their denormals, as the host's do.
    #[inline]
    pub fn is_standard(self) -> bool {
        self.0 & (Self::ROUNDING | Self::DENORMALS) == Self::DENORMALS
    }

    #[inline]
    pub fn has(self, bits: u32) -> bool {
        self.0 & bits != 0
    }

    /// Whether denormal sources are flushed: those of `f32`, or those of `f16` and `f64`.
    pub fn flushes_sources(self, single: bool) -> bool {
        !self.has(if single { 1 << 4 } else { 1 << 6 })
    }

    pub fn flushes_results(self, single: bool) -> bool {
        !self.has(if single { 1 << 5 } else { 1 << 7 })
    }
}

impl Wave {
    /// Its place in its workgroup.
    #[inline]
    pub fn index(&self) -> usize {
        self.index
    }

    /// The wave size.
    #[inline]
    pub fn lanes(&self) -> usize {
        self.lanes
    }

    /// A bit for each active lane.
    #[inline]
    pub fn exec(&self) -> u64 {
        let [low, high] = [Register::EXEC_LO, Register::EXEC_HI].map(|half| u64::from(self.sgpr(half.index)));
        (low | high << 32) & self.all_lanes()
    }

    /// A scalar register, by its number in [`Register`].
    #[inline]
    pub fn sgpr(&self, index: u16) -> u32 {
        self.sgprs[usize::from(index as u8)]
    }

    /// The lanes of the first register of a vector or accumulation range; none if the wave lacks it.
    pub fn vgpr(&self, register: Register) -> &[u32] {
        self.vgprs.get(self.row(register)).map_or(&[], |lanes| &lanes[..self.lanes])
    }

    #[inline]
    pub(crate) fn all_lanes(&self) -> u64 {
        u64::MAX >> (64 - self.lanes)
    }

    /// The index in `vgprs` of a vector or accumulation register.
    #[inline]
    pub(crate) fn row(&self, register: Register) -> usize {
        RegisterFile::row(register, self.accum_offset)
    }

    /// The registers of a vector operand; none for any other.
    pub(crate) fn rows(&self, operand: Operand) -> &[Lanes] {
        match operand {
            Operand::Register(register) if register.file != File::Scalar => {
                &self.vgprs[self.row(register)..][..register.count.into()]
            }
            _ => &[],
        }
    }

    pub(crate) fn rows_mut(&mut self, operand: Operand) -> &mut [Lanes] {
        match operand {
            Operand::Register(register) if register.file != File::Scalar => {
                let row = self.row(register);
                &mut self.vgprs[row..][..register.count.into()]
            }
            _ => &mut [],
        }
    }

    #[inline]
    pub(crate) fn mask(&self, register: Register) -> u64 {
        self.scalar(register.into()) & self.all_lanes()
    }

    /// The value of a constant, or of one or two scalar registers. `Off` is 0.
    #[inline]
    pub(crate) fn scalar(&self, operand: Operand) -> u64 {
        match operand {
            Operand::Constant(bits) => bits,
            Operand::Register(register) if register.is_null() || register.index >= 128 => {
                self.special(register)
            }
            Operand::Register(Register { index, count: 1, .. }) => self.sgpr(index).into(),
            Operand::Register(Register { index, .. }) => {
                u64::from(self.sgpr(index)) | u64::from(self.sgpr(index + 1)) << 32
            }
            Operand::Off => 0,
        }
    }

    fn special(&self, register: Register) -> u64 {
        let value = match register.part(0, 1) {
            Register::SCC => self.scc().into(),
            Register::SHARED_BASE => SHARED_APERTURE,
            Register::SHARED_LIMIT => SHARED_APERTURE | 0xffff_ffff,
            Register::PRIVATE_BASE | Register::FLAT_SCRATCH_BASE_LO => PRIVATE_APERTURE,
            Register::PRIVATE_LIMIT => PRIVATE_APERTURE | 0xffff_ffff,
            Register::FLAT_SCRATCH_BASE_HI => PRIVATE_APERTURE >> 32,
            _ => 0,
        };
        if register.count == 1 { value & 0xffff_ffff } else { value }
    }

    /// Writes as many of the bits as the operand, one or two scalar registers, has room for.
    #[inline]
    pub(crate) fn set_scalar(&mut self, operand: Operand, value: u64) {
        let Some(register) = operand.register().filter(|register| !register.is_null()) else { return };
        self.sgprs[usize::from(register.index as u8)] = value as u32;
        if register.count > 1 {
            self.sgprs[usize::from((register.index + 1) as u8)] = (value >> 32) as u32;
        }
    }

    #[inline]
    pub(crate) fn set_exec(&mut self, mask: u64) {
        self.set_scalar(Register::exec(self.lanes as u32).into(), mask);
    }

    #[inline]
    pub(crate) fn scc(&self) -> bool {
        self.sgpr(Register::SCC.index) != 0
    }

    #[inline]
    pub(crate) fn set_scc(&mut self, scc: bool) {
        self.sgprs[usize::from(Register::SCC.index)] = scc.into();
    }

    pub(crate) fn m0(&self) -> u32 {
        self.sgpr(Register::M0.index)
    }
}

/// The numbers of the lanes in a mask, lowest first.
#[inline]
pub(crate) fn each_lane(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize & 63);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
