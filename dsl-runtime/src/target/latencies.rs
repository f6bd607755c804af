//! How long results take, in issue slots, for the scheduler. These are weights and not measurements: the figures
//! of LLVM 22's scheduling models.

use crate::isa::Unit;

#[derive(Debug)]
pub struct Latencies {
    valu: u32,
    trans: u32,
    lds: u32,
    scalar_memory: u32,
    vector_memory: u32,
}

pub(super) const CDNA: Latencies =
    Latencies { valu: 1, trans: 4, lds: 5, scalar_memory: 5, vector_memory: 80 };
pub(super) const RDNA: Latencies =
    Latencies { valu: 5, trans: 10, lds: 20, scalar_memory: 20, vector_memory: 320 };

impl Latencies {
    pub fn of(&self, unit: Unit) -> u32 {
        match unit {
            Unit::Valu => self.valu,
            Unit::Trans => self.trans,
            Unit::Ds => self.lds,
            Unit::Smem => self.scalar_memory,
            _ if unit.is_vmem() => self.vector_memory,
            _ => 1,
        }
    }
}
