//! How many waves fit on a SIMD, given what each takes. The formulas are LLVM 22's.

use super::Registers;
use super::abi::Abi;
use crate::target::Target;

const SIMDS: u32 = 4;

/// On CDNA, the waves that fit when each has up to so many SGPRs, hidden ones included.
const SGPR_STEPS: [(u32, u32); 4] = [(80, 10), (88, 9), (100, 8), (u32::MAX, 7)];

/// Waves per SIMD for workgroups of `work_items`; 0 if not even one workgroup fits.
pub fn occupancy(target: Target, registers: Registers, lds_bytes: u32, work_items: u32) -> u32 {
    let (caps, abi) = (target.caps(), Abi::of(target));
    let by_vgprs = caps.vgpr_pool / registers.vector_total(target).max(1).next_multiple_of(caps.vgpr_granule);
    let sgprs = registers.sgprs + abi.hidden_sgprs;
    let by_sgprs = SGPR_STEPS.iter().find(|step| abi.allocates_sgprs && sgprs <= step.0);
    let waves = caps.max_waves_per_simd.min(by_vgprs).min(by_sgprs.map_or(u32::MAX, |step| step.1));

    let group_waves = work_items.max(1).div_ceil(caps.wave_size);
    if waves * SIMDS < group_waves {
        return 0;
    }
    match caps.lds_pool.checked_div(lds_bytes.next_multiple_of(caps.lds_granule)) {
        Some(groups) => waves.min((groups * group_waves).div_ceil(SIMDS)),
        None => waves,
    }
}

/// The waves of one workgroup on each SIMD.
pub fn waves_per_simd(target: Target, work_items: u32) -> u32 {
    work_items.div_ceil(target.wave_size()).div_ceil(SIMDS).max(1)
}

/// The most vector registers, VGPRs and AGPRs together if they share a file, with which so many `waves` on each SIMD and a whole
/// workgroup of `work_items` still fit.
pub fn vgpr_budget(target: Target, work_items: u32, waves: u32) -> u32 {
    let caps = target.caps();
    let waves = waves.max(waves_per_simd(target, work_items));
    (caps.vgpr_pool / waves / caps.vgpr_granule * caps.vgpr_granule).min(caps.vgprs + caps.agprs)
}
