//! The launch ABI: what a wave finds in its registers at entry, and the other ways in which the targets' ABIs differ.
//!
//! Takes what a kernel needs ([`EntryNeeds`]), and gives the registers in which each thing arrives
//! ([`EntryRegisters`]). *User* SGPRs are filled by the launch, from `s0` up. *System* SGPRs follow them, and are
//! filled by the hardware. The figures are LLVM 22's, from `llc` and AMDGPUUsage.

use crate::target::Target;

/// One target's ABI.
pub(super) struct Abi {
    /// The least number of user and system SGPRs that may be enabled (an erratum of gfx1100 and gfx1102).
    pub min_entry_sgprs: u32,
    /// Workgroup ids arrive in trap temporaries, and take no SGPRs.
    pub group_ids_in_ttmps: bool,
    /// The most workgroups along Y, and along Z. On gfx12 those two ids have 16 bits each. On gfx1250 the dispatch
    /// packet also has only 16 bits for each count, which allows one fewer.
    pub max_groups_across: u32,
    /// The SGPRs that a wave takes beyond those that it names: VCC, and on CDNA the XNACK mask and flat scratch.
    pub hidden_sgprs: u32,
    /// The descriptor counts SGPRs, and they limit occupancy.
    pub allocates_sgprs: bool,
    /// The descriptor has a wave size, `MEM_ORDERED` and `FWD_PROGRESS`.
    pub has_wave32: bool,
    /// The descriptor has `DX10_CLAMP` and `IEEE_MODE`.
    pub has_ieee_mode: bool,
    /// A workgroup can span the two compute units of a workgroup processor.
    pub has_wgp_mode: bool,
    /// The width of the descriptor's `USER_SGPR_COUNT` field.
    pub user_sgpr_count_bits: u32,
    /// The launch can put arguments in user SGPRs, and then starts the wave [`PRELOAD_SKIP`] bytes into its code.
    pub preloads: bool,
    pub padding: Padding,
}

/// What follows the last kernel, so that instruction prefetch stays inside the segment: `word` up to a multiple of
/// `align` bytes, and then `count` more of it.
pub(super) struct Padding {
    pub align: usize,
    pub word: u32,
    pub count: usize,
}

/// The most workgroups of a launch along Y, and along Z.
pub fn max_groups_across(target: Target) -> u32 {
    Abi::of(target).max_groups_across
}

/// `s_nop 0` on every target. It fills the gaps between kernels.
pub const S_NOP: u32 = 0xbf80_0000;
const S_CODE_END: u32 = 0xbf9f_0000;

/// A kernel's first instruction is aligned to this.
pub(super) const ENTRY_ALIGN: usize = 256;

/// A launch that preloads arguments skips this many bytes of the kernel. Firmware that is too old to preload starts
/// at the first byte instead, so the code in these bytes must load the arguments itself.
pub const PRELOAD_SKIP: usize = 256;
/// The SGPR of the first preloaded word, which follows the kernarg pointer. The dispatch pointer is enabled only as
/// padding before that: it makes a slice's address and length arrive aligned, so that its buffer descriptor can be
/// built in place.
pub const FIRST_PRELOADED: u32 = 4;
const MAX_USER_SGPRS: u32 = 16;

/// How many words of its arguments a kernel can have preloaded.
pub fn max_preloaded(target: Target) -> u32 {
    if Abi::of(target).preloads { MAX_USER_SGPRS - FIRST_PRELOADED } else { 0 }
}

const CDNA: Abi = Abi {
    min_entry_sgprs: 0,
    group_ids_in_ttmps: false,
    max_groups_across: u32::MAX,
    hidden_sgprs: 6,
    allocates_sgprs: true,
    has_wave32: false,
    has_ieee_mode: true,
    has_wgp_mode: false,
    user_sgpr_count_bits: 5,
    preloads: true,
    padding: Padding { align: 64, word: S_NOP, count: 256 },
};

const GFX908: Abi = Abi { preloads: false, ..CDNA };

const GFX1100: Abi = Abi {
    min_entry_sgprs: 16,
    hidden_sgprs: 2,
    allocates_sgprs: false,
    has_wave32: true,
    has_wgp_mode: true,
    preloads: false,
    padding: Padding { align: 128, word: S_CODE_END, count: 96 },
    ..CDNA
};

const GFX1101: Abi = Abi { min_entry_sgprs: 0, ..GFX1100 };
const GFX1030: Abi = Abi { padding: Padding { align: 64, word: S_CODE_END, count: 48 }, ..GFX1101 };
const GFX1201: Abi =
    Abi { group_ids_in_ttmps: true, max_groups_across: 1 << 16, has_ieee_mode: false, ..GFX1101 };
const GFX1250: Abi =
    Abi { max_groups_across: (1 << 16) - 1, has_wgp_mode: false, user_sgpr_count_bits: 6, ..GFX1201 };

impl Abi {
    pub fn of(target: Target) -> &'static Abi {
        match target {
            Target::Gfx908 => &GFX908,
            Target::Gfx90a | Target::Gfx942 | Target::Gfx950 => &CDNA,
            Target::Gfx1030 => &GFX1030,
            Target::Gfx1100 | Target::Gfx1102 => &GFX1100,
            Target::Gfx1101 | Target::Gfx1150 | Target::Gfx1151 => &GFX1101,
            Target::Gfx1200 | Target::Gfx1201 => &GFX1201,
            Target::Gfx1250 => &GFX1250,
        }
    }
}

/// What a kernel wants set up before its first instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EntryNeeds {
    pub kernarg_pointer: bool,
    /// How many words from the start of the arguments arrive in SGPRs, from [`FIRST_PRELOADED`] up. If any do,
    /// `kernarg_pointer` must be set too.
    pub preloaded: u32,
    /// Whether the kernel needs the workgroup's id along X, Y and Z.
    pub group_ids: [bool; 3],
    /// How many of the work-item's ids X, Y and Z arrive. X always does, so 0 means 1. They are in bits 9:0, 19:10
    /// and 29:20 of `v0`, or in `v0`, `v1` and `v2` on a target that does not pack them.
    pub work_item_dimensions: u32,
    /// The kernel reads the hidden arguments at [`Arguments::group_counts_offset`](super::Arguments).
    pub group_counts: bool,
    /// The kernel has dynamic LDS, and may read its size at [`Arguments::dynamic_lds_offset`](super::Arguments).
    pub dynamic_lds: bool,
}

/// Where one workgroup id arrives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupId {
    Sgpr(u32),
    /// The whole of this trap temporary register.
    Ttmp(u32),
    /// Bits 15:0 of this trap temporary.
    TtmpLow(u32),
    /// Bits 31:16 of this trap temporary.
    TtmpHigh(u32),
}

/// Where the things in an [`EntryNeeds`] arrive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EntryRegisters {
    /// The first SGPR of the pair.
    pub kernarg_pointer: Option<u32>,
    pub group_ids: [Option<GroupId>; 3],
    /// The descriptor's `USER_SGPR_COUNT`, padding included.
    pub user_sgprs: u32,
    /// SGPRs below this one may be written by the hardware at launch.
    pub sgprs: u32,
}

/// Lays out the entry registers of one of our kernels.
pub fn entry_registers(target: Target, needs: EntryNeeds) -> EntryRegisters {
    const IN_TTMPS: [GroupId; 3] = [GroupId::Ttmp(9), GroupId::TtmpLow(7), GroupId::TtmpHigh(7)];
    let abi = Abi::of(target);
    let kernarg_pointer = (needs.kernarg_pointer || needs.group_counts).then_some(if needs.preloaded > 0 {
        FIRST_PRELOADED - 2
    } else {
        0
    });
    let ids = needs.group_ids.iter().filter(|&&needed| needed).count() as u32;
    let user_sgprs = kernarg_pointer
        .map_or(0, |first| first + 2 + needs.preloaded)
        .max(abi.min_entry_sgprs.saturating_sub(ids));
    let mut sgprs = user_sgprs;
    let group_ids = std::array::from_fn(|axis| {
        needs.group_ids[axis].then(|| {
            if abi.group_ids_in_ttmps {
                return IN_TTMPS[axis];
            }
            sgprs += 1;
            GroupId::Sgpr(sgprs - 1)
        })
    });
    EntryRegisters { kernarg_pointer, group_ids, user_sgprs, sgprs }
}
