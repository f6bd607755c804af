//! One row of [`Capabilities`] for each target: its sizes, its features, its errata, and which of the other tables it
//! uses.
//!
//! Most rows are written as their differences from an earlier one. The figures are LLVM 22's, from `llc` and
//! AMDGPUUsage, unless a field names another source.

use super::Target;
use super::coherence::{self, CacheModel};
use super::counters::{self, Counters};
use super::hazards::{self, Hazard};
use super::latencies::{self, Latencies, MmaClocks, WideMmaCost};
use super::matrix::{self, MatrixCores};
use super::sharing::{self, Sharing};

/// A family of instruction encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Generation {
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
}

/// What a target has, and what it demands.
#[derive(Debug)]
pub struct Capabilities {
    pub name: &'static str,
    pub generation: Generation,
    /// The ELF header's `e_flags`: the machine, with XNACK and SRAMECC "any" where they exist.
    pub elf_flags: u32,
    pub wave_size: u32,
    /// The VGPRs that a wave can address, not counting AGPRs.
    pub vgprs: u32,
    pub agprs: u32,
    pub sgprs: u32,
    /// The SGPRs that the allocator hands out. gfx1250 has a hazard on s102 and s103, so there it stops below them.
    pub allocatable_sgprs: u32,
    /// Vector registers per lane of a SIMD, shared by its waves.
    pub vgpr_pool: u32,
    /// A wave takes vector registers from the pool in multiples of this.
    pub vgpr_granule: u32,
    /// The unit in which the kernel descriptor counts vector registers.
    pub descriptor_granule: u32,
    pub max_waves_per_simd: u32,
    /// Vector tuples start on an even register.
    pub even_vgpr_tuples: bool,
    /// LDS bytes that one workgroup may have.
    pub lds_bytes: u32,
    /// LDS bytes shared by four SIMDs.
    pub lds_pool: u32,
    /// A workgroup takes LDS from the pool in multiples of this. On RDNA that is twice the 512 bytes that LLVM 22 takes
    /// it to be. Source: LLVM's pull request 219495.
    pub lds_granule: u32,
    /// How many different scalar registers and literals one vector instruction may read.
    pub constant_bus: usize,
    /// The 64-bit vector encodings may carry a literal.
    pub long_literals: bool,
    /// `ds_read2` and its kin, which access two addresses, are safe to use. Early gfx1250 is reported to have an
    /// erratum in them.
    pub two_address_lds: bool,
    /// One packed instruction can add or multiply two pairs of `f32`s.
    pub packs_f32: bool,
    /// The greatest immediate offset of a buffer access, and of a global one.
    pub max_buffer_offset: u32,
    pub max_global_offset: u32,
    pub descriptor: DescriptorFormat,
    pub cache: &'static CacheModel,
    pub counters: &'static Counters,
    pub hazards: &'static [Hazard],
    pub latencies: &'static Latencies,
    pub mma_clocks: &'static MmaClocks,
    pub wide_mma_cost: &'static WideMmaCost,
    pub matrix: &'static MatrixCores,
    pub sharing: &'static Sharing,
    /// Whether the hardware may issue a whole run of consecutive scalar memory instructions again after a page fault
    /// (XNACK replay). No instruction of such a run may then overwrite a source of the run.
    pub replays_scalar_runs: bool,
    /// The same for vector memory instructions.
    pub replays_vector_runs: bool,
    /// Every kernel must begin by priming the memory pipeline and turning replay mode on.
    pub needs_entry_sequence: bool,
    /// A 64-bit shift misreads its count if that is in the last register of the wave's allocation.
    pub wide_shift_erratum: bool,
    /// The halves of a VOPD instruction can miss an interlock if their corresponding sources are both odd registers
    /// or both even. Source: LLVM's pull request 220348.
    pub dual_parity_erratum: bool,
    /// Converting an 8-bit float is reliable only in the SDWA form. Source: LLVM's `cvt-fp8-vop1-bug`.
    pub fp8_convert_erratum: bool,
    /// `s_trap` may do nothing.
    pub may_ignore_traps: bool,
    /// A wave may not wait at a barrier with any access in flight. Source: such a target lacks LLVM's
    /// `back-off-barrier` feature.
    pub drains_before_barrier: bool,
    /// A work-item's three ids arrive packed in `v0`, rather than in a register each.
    pub packed_ids: bool,
    /// The atomics on floats in global memory can give the old value.
    pub float_atomics_return: bool,
    /// Every atomic works on fine-grained memory across the bus. Without this, only swap, compare-and-swap and
    /// integer addition do, and the others can be lost. Source: LLVM's `emulated-system-scope-atomics`.
    pub system_atomics: bool,
}

impl Capabilities {
    /// Whether our code may run with SRAM ECC, under which a load into half of a register clears the other half. Source:
    /// LLVM's `d16PreservesUnusedBits`.
    pub fn may_have_sram_ecc(&self) -> bool {
        self.elf_flags & SRAM_ECC_POSSIBLE != 0
    }

    /// Whether the AGPRs follow the VGPRs in one register file, and so come out of the same budget.
    pub fn shares_agprs(&self) -> bool {
        self.agprs > 0 && !self.matrix.own_file
    }
}

/// The layout of a raw buffer's descriptor.
#[derive(Clone, Copy, Debug)]
pub enum DescriptorFormat {
    /// The address, then the size in bytes, then this constant as the last word. Source: Composable Kernel.
    Words(u32),
    /// A 57-bit address, and the size in the bits after it.
    Packed,
}

/// The bit of `e_flags` that is set if SRAMECC is "any" or "on".
pub(crate) const SRAM_ECC_POSSIBLE: u32 = 0x400;

const KIB: u32 = 1024;

const GFX90A: Capabilities = Capabilities {
    name: "gfx90a",
    generation: Generation::Gfx9,
    elf_flags: 0x53f,
    wave_size: 64,
    vgprs: 256,
    agprs: 256,
    sgprs: 102,
    allocatable_sgprs: 102,
    vgpr_pool: 512,
    vgpr_granule: 8,
    descriptor_granule: 8,
    max_waves_per_simd: 8,
    even_vgpr_tuples: true,
    lds_bytes: 64 * KIB,
    lds_pool: 64 * KIB,
    lds_granule: 512,
    constant_bus: 1,
    long_literals: false,
    two_address_lds: true,
    packs_f32: true,
    max_buffer_offset: 4095,
    max_global_offset: 4095,
    descriptor: DescriptorFormat::Words(0x0002_0000),
    cache: &coherence::GFX90A,
    counters: &counters::GFX9,
    hazards: hazards::GFX90A,
    latencies: &latencies::CDNA2,
    mma_clocks: &latencies::GFX90A_MMA,
    wide_mma_cost: &latencies::EQUAL_SHAPES,
    matrix: &matrix::MFMA_FNUZ,
    sharing: &sharing::GFX90A,
    replays_scalar_runs: true,
    replays_vector_runs: true,
    needs_entry_sequence: false,
    wide_shift_erratum: true,
    dual_parity_erratum: false,
    fp8_convert_erratum: false,
    may_ignore_traps: false,
    drains_before_barrier: false,
    packed_ids: true,
    float_atomics_return: true,
    system_atomics: false,
};

const GFX908: Capabilities = Capabilities {
    name: "gfx908",
    elf_flags: 0x530,
    vgpr_pool: 256,
    vgpr_granule: 4,
    descriptor_granule: 4,
    max_waves_per_simd: 10,
    even_vgpr_tuples: false,
    packs_f32: false,
    cache: &coherence::GFX908,
    hazards: hazards::GFX908,
    matrix: &matrix::MFMA_GFX908,
    wide_shift_erratum: false,
    drains_before_barrier: true,
    packed_ids: false,
    float_atomics_return: false,
    ..GFX90A
};

const GFX942: Capabilities = Capabilities {
    name: "gfx942",
    elf_flags: 0x54c,
    cache: &coherence::GFX942,
    hazards: hazards::GFX942,
    fp8_convert_erratum: true,
    latencies: &latencies::CDNA,
    sharing: &sharing::GFX942,
    mma_clocks: &latencies::GFX942_MMA,
    wide_mma_cost: &latencies::GFX942_SHAPES,
    wide_shift_erratum: false,
    ..GFX90A
};

const GFX950: Capabilities = Capabilities {
    name: "gfx950",
    elf_flags: 0x54f,
    lds_bytes: 160 * KIB,
    lds_pool: 160 * KIB,
    lds_granule: 1280,
    hazards: hazards::GFX950,
    fp8_convert_erratum: false,
    latencies: &latencies::CDNA4,
    mma_clocks: &latencies::GFX950_MMA,
    wide_mma_cost: &latencies::GFX950_SHAPES,
    matrix: &matrix::MFMA,
    sharing: &sharing::GFX950,
    ..GFX942
};

const GFX1100: Capabilities = Capabilities {
    name: "gfx1100",
    generation: Generation::Gfx11,
    elf_flags: 0x41,
    wave_size: 32,
    vgprs: 256,
    agprs: 0,
    sgprs: 106,
    allocatable_sgprs: 106,
    vgpr_pool: 1536,
    vgpr_granule: 24,
    descriptor_granule: 8,
    max_waves_per_simd: 16,
    even_vgpr_tuples: false,
    lds_bytes: 64 * KIB,
    lds_pool: 128 * KIB,
    lds_granule: 1024,
    constant_bus: 2,
    long_literals: true,
    two_address_lds: true,
    packs_f32: false,
    max_buffer_offset: 4095,
    max_global_offset: 4095,
    descriptor: DescriptorFormat::Words(0x3100_4000),
    cache: &coherence::GFX1100,
    counters: &counters::GFX11,
    hazards: hazards::GFX1100,
    dual_parity_erratum: true,
    fp8_convert_erratum: false,
    may_ignore_traps: true,
    latencies: &latencies::RDNA,
    mma_clocks: &latencies::GFX1100_MMA,
    wide_mma_cost: &latencies::EQUAL_SHAPES,
    matrix: &matrix::WMMA_GFX11,
    sharing: &sharing::RDNA3,
    replays_scalar_runs: false,
    replays_vector_runs: false,
    needs_entry_sequence: false,
    wide_shift_erratum: false,
    drains_before_barrier: false,
    packed_ids: true,
    float_atomics_return: true,
    system_atomics: false,
};

const GFX1030: Capabilities = Capabilities {
    name: "gfx1030",
    generation: Generation::Gfx10,
    elf_flags: 0x36,
    vgpr_pool: 1024,
    vgpr_granule: 16,
    max_global_offset: 2047,
    descriptor: DescriptorFormat::Words(0x3101_4000),
    cache: &coherence::GFX1030,
    hazards: &[],
    dual_parity_erratum: false,
    may_ignore_traps: false,
    packed_ids: false,
    mma_clocks: &latencies::NO_MMA,
    sharing: &sharing::RDNA2,
    ..GFX1100
};

const GFX1101: Capabilities = Capabilities { name: "gfx1101", elf_flags: 0x46, ..GFX1100 };

const GFX1102: Capabilities =
    Capabilities { name: "gfx1102", elf_flags: 0x47, vgpr_pool: 1024, vgpr_granule: 16, ..GFX1100 };

const GFX1151: Capabilities = Capabilities {
    name: "gfx1151",
    elf_flags: 0x4a,
    hazards: hazards::GFX1150,
    may_ignore_traps: false,
    ..GFX1100
};

const GFX1150: Capabilities =
    Capabilities { name: "gfx1150", elf_flags: 0x43, vgpr_pool: 1024, vgpr_granule: 16, ..GFX1151 };

const GFX1200: Capabilities = Capabilities { name: "gfx1200", elf_flags: 0x48, ..GFX1201 };

const GFX1201: Capabilities = Capabilities {
    name: "gfx1201",
    generation: Generation::Gfx12,
    elf_flags: 0x4e,
    max_buffer_offset: (1 << 23) - 1,
    max_global_offset: (1 << 23) - 1,
    cache: &coherence::GFX1201,
    counters: &counters::GFX12,
    hazards: hazards::GFX1201,
    dual_parity_erratum: false,
    may_ignore_traps: false,
    latencies: &latencies::RDNA4,
    mma_clocks: &latencies::GFX1201_MMA,
    matrix: &matrix::WMMA_GFX12,
    sharing: &sharing::RDNA4,
    ..GFX1100
};

const GFX1250: Capabilities = Capabilities {
    name: "gfx1250",
    elf_flags: 0x549,
    vgprs: 1024,
    allocatable_sgprs: 102,
    vgpr_pool: 1024,
    vgpr_granule: 16,
    descriptor_granule: 16,
    even_vgpr_tuples: true,
    lds_bytes: 320 * KIB,
    lds_pool: 320 * KIB,
    lds_granule: 2048,
    descriptor: DescriptorFormat::Packed,
    cache: &coherence::GFX1250,
    counters: &counters::GFX1250,
    hazards: hazards::GFX1250,
    sharing: &sharing::GFX1250,
    mma_clocks: &latencies::GFX1250_MMA,
    replays_scalar_runs: true,
    needs_entry_sequence: true,
    system_atomics: true,
    two_address_lds: false,
    ..GFX1201
};

pub(super) fn of(target: Target) -> &'static Capabilities {
    match target {
        Target::Gfx908 => &GFX908,
        Target::Gfx90a => &GFX90A,
        Target::Gfx942 => &GFX942,
        Target::Gfx950 => &GFX950,
        Target::Gfx1030 => &GFX1030,
        Target::Gfx1100 => &GFX1100,
        Target::Gfx1101 => &GFX1101,
        Target::Gfx1102 => &GFX1102,
        Target::Gfx1150 => &GFX1150,
        Target::Gfx1151 => &GFX1151,
        Target::Gfx1200 => &GFX1200,
        Target::Gfx1201 => &GFX1201,
        Target::Gfx1250 => &GFX1250,
    }
}
