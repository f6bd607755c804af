//! The register budget: how many registers a kernel may have, and how many of those are left for ordinary values.
//!
//! A few registers are *reserved*. The VGPRs among them come after the ordinary ones, in this order:
//!
//! | Reserved | For |
//! |---|---|
//! | VGPRs, if EXEC is ever widened | The values that are written with every lane enabled |
//! | VGPRs, if SGPRs are short | The scalars that are parked, one to a lane |
//! | A VGPR, or two on gfx908, if AGPRs are used | Exchanging two AGPRs, which no instruction does |
//! | The last SGPR | Exchanging two SGPRs without changing SCC |

use super::demand::Pressure;
use crate::ir::{Declarations, Diagnostic};
use crate::isa::File;
use crate::mir::Function;
use crate::object::{ACCUM_GRANULE, Registers, occupancy, vgpr_budget, waves_per_simd};
use crate::target::Target;

/// The facts about a kernel that decide how many vector registers it may use.
#[derive(Clone, Copy)]
pub struct RegisterBudget {
    /// The most vector registers that the kernel may have. It includes the AGPRs if they share the file.
    pub vgprs: u32,
    /// The LDS and the size of a workgroup, which limit occupancy too.
    pub lds_bytes: u32,
    pub work_items: u32,
}

impl RegisterBudget {
    /// The registers that the kernel's workgroup size, `waves_per_simd` and `max_vgprs` leave it.
    pub fn of(declarations: &Declarations, lds_bytes: u32, target: Target) -> Result<Self, Diagnostic> {
        let most = target.caps().max_waves_per_simd;
        let waves = match &declarations.waves_per_simd {
            Some(waves) if waves.value.known() > most => {
                let text = format!("a SIMD of {target} holds at most {most} waves");
                return Err(Diagnostic::new(waves.location, text));
            }
            waves => waves.as_ref().map_or(1, |waves| waves.value.known()),
        };
        let limit = declarations.max_vgprs.as_ref().map_or(u32::MAX, |limit| limit.value.known().max(1));
        let work_items = declarations.workgroup_size().iter().product();
        Ok(RegisterBudget { vgprs: vgpr_budget(target, work_items, waves).min(limit), lds_bytes, work_items })
    }

    /// The registers of each file that the kernel may have, the reserved ones included.
    ///
    /// Where the AGPRs share a file with the VGPRs, they are only what the budget has beyond the last VGPR: a VGPR
    /// can do all that an AGPR can. The exception is the AGPRs that the user asks for.
    pub fn files(self, function: &Function) -> Pressure {
        let (caps, required) = (function.target.caps(), function.virtuals.required_agprs);
        let vgprs = match caps.shares_agprs() && required > 0 {
            true => self.vgprs.saturating_sub(required) / ACCUM_GRANULE * ACCUM_GRANULE,
            false => self.vgprs,
        };
        let vgprs = vgprs.min(caps.vgprs);
        let agprs = if caps.shares_agprs() { self.vgprs - vgprs } else { self.vgprs };
        Pressure([caps.allocatable_sgprs, vgprs, agprs.min(caps.agprs)].map(|it| it as i32))
    }

    /// The registers of each file that are left for ordinary values.
    pub fn capacity(self, function: &Function) -> Pressure {
        self.capacity_given(function, function.virtuals.has_accumulators())
    }

    /// The same, for a function that is about to use AGPRs, or not to.
    pub fn capacity_given(self, function: &Function, uses_agprs: bool) -> Pressure {
        let (mut capacity, reserved) = (self.files(function), ReservedVgprs::of(function, uses_agprs));
        capacity[File::Scalar] -= 1;
        capacity[File::Vector] -= reserved.count() as i32;
        capacity[File::Vector] -= capacity[File::Vector].rem_euclid(reserved.alignment as i32);
        capacity
    }

    /// The budget less the registers that would cost a wave of occupancy, for a function with this peak of demand.
    ///
    /// Occupancy falls in steps, so the registers up to the next step are free:
    ///
    /// ```text
    /// gfx942 has 512 vector registers per lane, handed out in multiples of 8. Take workgroups of 256 with no LDS.
    ///
    /// the peak is 100             512 / 104 = 4 waves fit
    /// 4 waves still fit with      512 / 4   = 128 registers
    /// ```
    pub fn keeping_occupancy(self, function: &Function, peak: Pressure) -> RegisterBudget {
        let target = function.target;
        if function.virtuals.has_accumulators()
            && function.virtuals.required_agprs == 0
            && target.caps().shares_agprs()
        {
            // It has more than half of the file already.
            return self;
        }
        let waves = occupancy(target, registers_for(function, peak), self.lds_bytes, self.work_items);
        let whole_groups = waves - waves % waves_per_simd(target, self.work_items);
        RegisterBudget { vgprs: vgpr_budget(target, self.work_items, whole_groups).min(self.vgprs), ..self }
    }
}

/// The least vector registers in which a function with this peak of demand can be allocated.
pub fn registers_for(function: &Function, peak: Pressure) -> Registers {
    let reserved = ReservedVgprs::of(function, function.virtuals.has_accumulators());
    let vgprs = (peak[File::Vector] as u32).next_multiple_of(reserved.alignment) + reserved.count();
    Registers { vgprs, agprs: peak[File::Accumulator] as u32, sgprs: 0 }
}

/// How many VGPRs are reserved for each purpose.
pub struct ReservedVgprs {
    pub whole_wave: u32,
    pub for_lanes: u32,
    pub spares: u32,
    /// What the number of the first must be a multiple of.
    pub alignment: u32,
}

impl ReservedVgprs {
    pub fn of(function: &Function, uses_agprs: bool) -> ReservedVgprs {
        let (virtuals, caps) = (&function.virtuals, function.target.caps());
        let whole_wave = virtuals.whole_wave.len() as u32;
        ReservedVgprs {
            whole_wave,
            for_lanes: (virtuals.lanes.len() as u32).div_ceil(caps.wave_size),
            spares: if uses_agprs { 1 + u32::from(caps.matrix.own_file) } else { 0 },
            alignment: 1 + u32::from(whole_wave > 1 && caps.even_vgpr_tuples),
        }
    }

    fn count(&self) -> u32 {
        self.whole_wave + self.for_lanes + self.spares
    }
}
