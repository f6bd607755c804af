//! The GPUs that we compile for, and tables of what each can do.
//!
//! Takes a [`Target`], and gives facts about it through [`Target::caps`]. Passes ask for those facts; they never
//! match on a target's name. A hardware rule belongs here as a row with its source, and not as a branch inside a
//! pass.
//!
//! - `capabilities.rs`: one row for each target, with its sizes, features and errata. It points to the tables below.
//! - `hazards.rs`: the pairs of instructions that need wait states between them, and how to add one.
//! - `counters.rs`: the waitcnt counters, and which operations count on which.
//! - `coherence.rs`: cache modifiers, and the instructions that make a fence.
//! - `latencies.rs`: the scheduler's estimates of how long instructions take.
//! - `matrix.rs`: the MMA instructions, and how their operands are laid out.
//! - `sharing.rs`: how lanes share data: LDS banks, LDS DMA, transposing loads and lane swaps.
//! - `names.rs`: parses the names of targets and of cards.

mod capabilities;
pub mod coherence;
pub mod counters;
pub mod hazards;
pub mod latencies;
pub mod matrix;
mod names;
pub mod sharing;

pub(crate) use capabilities::SRAM_ECC_POSSIBLE;
pub use capabilities::{Capabilities, DescriptorFormat, Generation};
pub use names::UnknownTarget;

use std::fmt;

/// An AMD GPU architecture.
///
/// It parses from its name in any case (`gfx942`), from a target id (`amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-`) and
/// from a card's name (`MI300X`, `Radeon RX 9070 XT`). [`Target::parse_list`] reads several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Target {
    /// CDNA 1: MI100.
    Gfx908,
    /// CDNA 2: MI210, MI250.
    Gfx90a,
    /// CDNA 3: MI300, MI325.
    Gfx942,
    /// CDNA 4: MI350, MI355.
    Gfx950,
    /// RDNA 2: RX 6800, RX 6900. It has no matrix instructions.
    Gfx1030,
    /// RDNA 3: RX 7900.
    Gfx1100,
    /// RDNA 3: RX 7700, RX 7800.
    Gfx1101,
    /// RDNA 3: RX 7600.
    Gfx1102,
    /// RDNA 3.5: Strix Point.
    Gfx1150,
    /// RDNA 3.5: Strix Halo.
    Gfx1151,
    /// RDNA 4: RX 9060.
    Gfx1200,
    /// RDNA 4: RX 9070.
    Gfx1201,
    /// CDNA 5. Experimental: several of its rules rest on a single source.
    Gfx1250,
}

impl Target {
    /// Every target. Later releases add to it.
    pub const ALL: &'static [Target] = &[
        Self::Gfx908,
        Self::Gfx90a,
        Self::Gfx942,
        Self::Gfx950,
        Self::Gfx1030,
        Self::Gfx1100,
        Self::Gfx1101,
        Self::Gfx1102,
        Self::Gfx1150,
        Self::Gfx1151,
        Self::Gfx1200,
        Self::Gfx1201,
        Self::Gfx1250,
    ];

    /// The name that LLVM and ROCm use, such as `gfx942`.
    pub fn name(self) -> &'static str {
        self.caps().name
    }

    /// Lanes in a wave: the value of `WAVE_SIZE` in a kernel.
    pub fn wave_size(self) -> u32 {
        self.caps().wave_size
    }

    #[doc(hidden)]
    pub fn caps(self) -> &'static Capabilities {
        capabilities::of(self)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The targets' names, separated by commas.
pub fn list(targets: impl Iterator<Item = Target>) -> String {
    targets.map(Target::name).collect::<Vec<_>>().join(", ")
}
