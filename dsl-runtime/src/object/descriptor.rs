//! The kernel descriptor: the 64 bytes from which the hardware sets up a wave.
//!
//! Converts between those bytes and a [`Descriptor`], in both directions. The layout is AMDGPUUsage's. Any 64 bytes
//! can be decoded; fields that change neither a kernel's results nor its resources (exception enables, prefetch size)
//! are dropped.

use super::abi::Abi;
use crate::target::Target;

/// A kernel descriptor, with counts in registers rather than in granules.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Descriptor {
    /// LDS bytes per workgroup, dynamic LDS aside.
    pub lds_bytes: u32,
    /// Scratch bytes per work-item.
    pub scratch_bytes: u32,
    pub kernarg_bytes: u32,
    /// The entry point's address minus the descriptor's.
    pub entry_offset: i64,
    pub wave_size: u32,
    /// The vector registers that a wave is given, AGPRs included: a multiple of the descriptor's granule. On gfx908
    /// it is given this many VGPRs and as many AGPRs.
    pub vgprs: u32,
    /// From gfx90a to gfx950, the vector register that `a0` names. VGPRs end there.
    pub accum_offset: Option<u32>,
    /// On CDNA, the SGPRs that a wave is given, hidden ones included. Elsewhere it is given them all.
    pub sgprs: Option<u32>,
    /// The enabled user SGPRs, in the order in which they are packed from `s0`.
    pub user_sgprs: Vec<UserSgpr>,
    /// The number of user SGPRs, and so the index of the first system SGPR. It counts `user_sgprs`, then preloaded
    /// arguments, then any padding.
    pub user_sgpr_count: u32,
    pub preload: Preload,
    /// Scratch is enabled. On gfx908, gfx90a and gfx1030, the last system SGPR is then the wave's scratch offset.
    pub scratch: bool,
    pub dynamic_stack: bool,
    pub group_ids: [bool; 3],
    pub group_info: bool,
    /// How many of the work-item's ids arrive, from 1 to 3.
    pub work_item_dimensions: u32,
    pub float_mode: FloatMode,
    /// A workgroup's waves may run on different compute units, and so behind different first-level caches:
    /// `WGP_MODE` on RDNA, `TG_SPLIT` on CDNA.
    pub split_workgroups: bool,
}

/// A value that the launch can put in user SGPRs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UserSgpr {
    ScratchBuffer,
    DispatchPointer,
    QueuePointer,
    KernargPointer,
    DispatchId,
    FlatScratchInit,
    ScratchSize,
}

impl UserSgpr {
    const ALL: [Self; 7] = [
        Self::ScratchBuffer,
        Self::DispatchPointer,
        Self::QueuePointer,
        Self::KernargPointer,
        Self::DispatchId,
        Self::FlatScratchInit,
        Self::ScratchSize,
    ];

    /// How many SGPRs it takes.
    pub fn width(self) -> u32 {
        match self {
            Self::ScratchBuffer => 4,
            Self::ScratchSize => 1,
            _ => 2,
        }
    }

    fn enable(self) -> Field {
        Field::new(PROPERTIES, self as u32, 1)
    }
}

/// Arguments that the launch copies into the SGPRs after [`Descriptor::user_sgprs`], in dwords.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Preload {
    pub offset: u32,
    pub length: u32,
}

/// The initial floating-point mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatMode {
    pub rounding_32: Rounding,
    pub rounding_16_64: Rounding,
    pub denormals_32: Denormals,
    pub denormals_16_64: Denormals,
    /// Never set on gfx12, which lacks the bit.
    pub dx10_clamp: bool,
    /// Never set on gfx12, which lacks the bit.
    pub ieee: bool,
    pub fp16_overflow_clamps: bool,
}

impl FloatMode {
    /// Round to nearest even and keep denormals, as Rust does.
    pub fn ieee(target: Target) -> Self {
        let has_bits = Abi::of(target).has_ieee_mode;
        Self {
            rounding_32: Rounding::NearestEven,
            rounding_16_64: Rounding::NearestEven,
            denormals_32: Denormals::Keep,
            denormals_16_64: Denormals::Keep,
            dx10_clamp: has_bits,
            ieee: has_bits,
            fp16_overflow_clamps: false,
        }
    }
}

/// A rounding mode, numbered as in the descriptor and the MODE register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    Up,
    Down,
    TowardZero,
}

/// What is flushed to zero, numbered as in the descriptor and the MODE register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Denormals {
    FlushBoth,
    FlushResults,
    FlushSources,
    Keep,
}

const ROUNDINGS: [Rounding; 4] = [Rounding::NearestEven, Rounding::Up, Rounding::Down, Rounding::TowardZero];
const DENORMALS: [Denormals; 4] =
    [Denormals::FlushBoth, Denormals::FlushResults, Denormals::FlushSources, Denormals::Keep];

/// Some bits of one of the descriptor's sixteen dwords.
#[derive(Clone, Copy)]
struct Field {
    dword: usize,
    shift: u32,
    bits: u32,
}

impl Field {
    const fn new(dword: usize, shift: u32, bits: u32) -> Self {
        Self { dword, shift, bits }
    }

    fn mask(self) -> u32 {
        u32::MAX >> (32 - self.bits)
    }
}

const RSRC3: usize = 11;
const RSRC1: usize = 12;
const RSRC2: usize = 13;
const PROPERTIES: usize = 14;

const LDS_BYTES: Field = Field::new(0, 0, 32);
const SCRATCH_BYTES: Field = Field::new(1, 0, 32);
const KERNARG_BYTES: Field = Field::new(2, 0, 32);
const ENTRY_LOW: Field = Field::new(4, 0, 32);
const ENTRY_HIGH: Field = Field::new(5, 0, 32);
const ACCUM_OFFSET: Field = Field::new(RSRC3, 0, 6);
const TG_SPLIT: Field = Field::new(RSRC3, 16, 1);
const VGPR_BLOCKS: Field = Field::new(RSRC1, 0, 6);
const SGPR_BLOCKS: Field = Field::new(RSRC1, 6, 4);
const ROUND_32: Field = Field::new(RSRC1, 12, 2);
const ROUND_16_64: Field = Field::new(RSRC1, 14, 2);
const DENORM_32: Field = Field::new(RSRC1, 16, 2);
const DENORM_16_64: Field = Field::new(RSRC1, 18, 2);
const DX10_CLAMP: Field = Field::new(RSRC1, 21, 1);
const IEEE_MODE: Field = Field::new(RSRC1, 23, 1);
const FP16_OVERFLOW: Field = Field::new(RSRC1, 26, 1);
const WGP_MODE: Field = Field::new(RSRC1, 29, 1);
const MEM_ORDERED: Field = Field::new(RSRC1, 30, 1);
const FWD_PROGRESS: Field = Field::new(RSRC1, 31, 1);
const SCRATCH: Field = Field::new(RSRC2, 0, 1);
const GROUP_IDS: [Field; 3] = [Field::new(RSRC2, 7, 1), Field::new(RSRC2, 8, 1), Field::new(RSRC2, 9, 1)];
const GROUP_INFO: Field = Field::new(RSRC2, 10, 1);
const WORK_ITEM_IDS: Field = Field::new(RSRC2, 11, 2);
const WAVE32: Field = Field::new(PROPERTIES, 10, 1);
const DYNAMIC_STACK: Field = Field::new(PROPERTIES, 11, 1);
const PRELOAD_LENGTH: Field = Field::new(PROPERTIES, 16, 7);
const PRELOAD_OFFSET: Field = Field::new(PROPERTIES, 23, 9);

pub(super) const SGPR_GRANULE: u32 = 8;
pub const ACCUM_GRANULE: u32 = 4;

fn user_sgpr_count(abi: &Abi) -> Field {
    Field::new(RSRC2, 1, abi.user_sgpr_count_bits)
}

/// The unit of the descriptor's VGPR count. The capability table gives it for the target's usual wave size, and it is
/// half that for a wave with twice the lanes.
fn vgpr_granule(target: Target, wave_size: u32) -> u32 {
    target.caps().descriptor_granule * target.wave_size() / wave_size
}

impl Descriptor {
    /// Its size, and its alignment.
    pub const BYTES: usize = 64;

    pub fn from_bytes(target: Target, bytes: &[u8; Self::BYTES]) -> Self {
        let abi = Abi::of(target);
        let dwords = bytes.as_chunks().0;
        let get = |field: Field| u32::from_le_bytes(dwords[field.dword]) >> field.shift & field.mask();
        let flag = |field: Field| get(field) != 0;
        let has_agprs = target.caps().shares_agprs();
        let wave_size = if abi.has_wave32 && flag(WAVE32) { 32 } else { 64 };
        Self {
            lds_bytes: get(LDS_BYTES),
            scratch_bytes: get(SCRATCH_BYTES),
            kernarg_bytes: get(KERNARG_BYTES),
            entry_offset: i64::from(get(ENTRY_HIGH)) << 32 | i64::from(get(ENTRY_LOW)),
            wave_size,
            vgprs: (get(VGPR_BLOCKS) + 1) * vgpr_granule(target, wave_size),
            accum_offset: has_agprs.then(|| (get(ACCUM_OFFSET) + 1) * ACCUM_GRANULE),
            sgprs: abi.allocates_sgprs.then(|| (get(SGPR_BLOCKS) + 1) * SGPR_GRANULE),
            user_sgprs: UserSgpr::ALL.into_iter().filter(|user| flag(user.enable())).collect(),
            user_sgpr_count: get(user_sgpr_count(abi)),
            preload: Preload { offset: get(PRELOAD_OFFSET), length: get(PRELOAD_LENGTH) },
            scratch: flag(SCRATCH),
            dynamic_stack: flag(DYNAMIC_STACK),
            group_ids: GROUP_IDS.map(flag),
            group_info: flag(GROUP_INFO),
            work_item_dimensions: (get(WORK_ITEM_IDS) + 1).min(3),
            float_mode: FloatMode {
                rounding_32: ROUNDINGS[get(ROUND_32) as usize],
                rounding_16_64: ROUNDINGS[get(ROUND_16_64) as usize],
                denormals_32: DENORMALS[get(DENORM_32) as usize],
                denormals_16_64: DENORMALS[get(DENORM_16_64) as usize],
                dx10_clamp: abi.has_ieee_mode && flag(DX10_CLAMP),
                ieee: abi.has_ieee_mode && flag(IEEE_MODE),
                fp16_overflow_clamps: flag(FP16_OVERFLOW),
            },
            split_workgroups: (abi.has_wgp_mode && flag(WGP_MODE)) || (has_agprs && flag(TG_SPLIT)),
        }
    }

    /// How many VGPRs a wave may name, and how many AGPRs.
    pub fn vector_files(&self, target: Target) -> (u32, u32) {
        let vgprs = self.accum_offset.map_or(self.vgprs, |offset| offset.min(self.vgprs));
        (vgprs, if target.caps().matrix.own_file { vgprs } else { self.vgprs - vgprs })
    }

    /// Assumes that every count fits its field, as those of a checked [`KernelCode`](super::KernelCode) do.
    pub fn to_bytes(&self, target: Target) -> [u8; Self::BYTES] {
        let abi = Abi::of(target);
        let mut dwords = [0; Self::BYTES / 4];
        let mut set = |field: Field, value: u32| {
            debug_assert!(value <= field.mask());
            dwords[field.dword] |= value << field.shift;
        };
        let mode = self.float_mode;
        set(LDS_BYTES, self.lds_bytes);
        set(SCRATCH_BYTES, self.scratch_bytes);
        set(KERNARG_BYTES, self.kernarg_bytes);
        set(ENTRY_LOW, self.entry_offset as u32);
        set(ENTRY_HIGH, (self.entry_offset >> 32) as u32);
        set(VGPR_BLOCKS, self.vgprs / vgpr_granule(target, self.wave_size) - 1);
        set(ACCUM_OFFSET, self.accum_offset.map_or(0, |offset| offset / ACCUM_GRANULE - 1));
        set(SGPR_BLOCKS, self.sgprs.map_or(0, |sgprs| sgprs / SGPR_GRANULE - 1));
        set(user_sgpr_count(abi), self.user_sgpr_count);
        set(PRELOAD_OFFSET, self.preload.offset);
        set(PRELOAD_LENGTH, self.preload.length);
        set(WORK_ITEM_IDS, self.work_item_dimensions - 1);
        set(ROUND_32, mode.rounding_32 as u32);
        set(ROUND_16_64, mode.rounding_16_64 as u32);
        set(DENORM_32, mode.denormals_32 as u32);
        set(DENORM_16_64, mode.denormals_16_64 as u32);
        let flags = [
            (DX10_CLAMP, mode.dx10_clamp),
            (IEEE_MODE, mode.ieee),
            (FP16_OVERFLOW, mode.fp16_overflow_clamps),
            (if abi.has_wgp_mode { WGP_MODE } else { TG_SPLIT }, self.split_workgroups),
            (MEM_ORDERED, abi.has_wave32),
            (FWD_PROGRESS, abi.has_wave32),
            (WAVE32, self.wave_size == 32),
            (SCRATCH, self.scratch),
            (DYNAMIC_STACK, self.dynamic_stack),
            (GROUP_INFO, self.group_info),
        ];
        let ids = GROUP_IDS.into_iter().zip(self.group_ids);
        let users = self.user_sgprs.iter().map(|user| (user.enable(), true));
        flags.into_iter().chain(ids).chain(users).for_each(|(field, on)| set(field, on.into()));
        std::array::from_fn(|byte| dwords[byte / 4].to_le_bytes()[byte % 4])
    }
}
