//! One row of capabilities for each target. The figures are LLVM 22's, from `llc` and AMDGPUUsage.

use super::Target;

/// A family of instruction encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Generation {
    Gfx9,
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
    /// Vector registers that an instruction can reach, accumulation registers aside.
    pub vgprs: u32,
    pub agprs: u32,
    pub sgprs: u32,
    /// Vector registers per lane of a SIMD, shared by its waves.
    pub vgpr_pool: u32,
    /// A wave takes vector registers from the pool in multiples of this.
    pub vgpr_granule: u32,
    /// The unit of the descriptor's register count.
    pub descriptor_granule: u32,
    pub max_waves_per_simd: u32,
    /// Vector tuples start on an even register.
    pub even_vgpr_tuples: bool,
    /// LDS bytes that one workgroup may have.
    pub lds_bytes: u32,
    /// LDS bytes shared by four SIMDs.
    pub lds_pool: u32,
    pub lds_granule: u32,
}

const KIB: u32 = 1024;

const GFX90A: Capabilities = Capabilities {
    name: "gfx90a",
    generation: Generation::Gfx9,
    elf_flags: 0x53f,
    wave_size: 64,
    vgprs: 256,
    agprs: 256,
    sgprs: 102,
    vgpr_pool: 512,
    vgpr_granule: 8,
    descriptor_granule: 8,
    max_waves_per_simd: 8,
    even_vgpr_tuples: true,
    lds_bytes: 64 * KIB,
    lds_pool: 64 * KIB,
    lds_granule: 512,
};

const GFX942: Capabilities = Capabilities { name: "gfx942", elf_flags: 0x54c, ..GFX90A };

const GFX950: Capabilities = Capabilities {
    name: "gfx950",
    elf_flags: 0x54f,
    lds_bytes: 160 * KIB,
    lds_pool: 160 * KIB,
    lds_granule: 1280,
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
    vgpr_pool: 1536,
    vgpr_granule: 24,
    descriptor_granule: 8,
    max_waves_per_simd: 16,
    even_vgpr_tuples: false,
    lds_bytes: 64 * KIB,
    lds_pool: 128 * KIB,
    lds_granule: 512,
};

const GFX1201: Capabilities =
    Capabilities { name: "gfx1201", generation: Generation::Gfx12, elf_flags: 0x4e, ..GFX1100 };

const GFX1250: Capabilities = Capabilities {
    name: "gfx1250",
    elf_flags: 0x549,
    vgprs: 1024,
    vgpr_pool: 1024,
    vgpr_granule: 16,
    descriptor_granule: 16,
    even_vgpr_tuples: true,
    lds_bytes: 320 * KIB,
    lds_pool: 320 * KIB,
    lds_granule: 2048,
    ..GFX1201
};

pub(super) fn of(target: Target) -> &'static Capabilities {
    match target {
        Target::Gfx90a => &GFX90A,
        Target::Gfx942 => &GFX942,
        Target::Gfx950 => &GFX950,
        Target::Gfx1100 => &GFX1100,
        Target::Gfx1201 => &GFX1201,
        Target::Gfx1250 => &GFX1250,
    }
}
