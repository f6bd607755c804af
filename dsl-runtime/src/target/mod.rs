//! The GPUs that we compile for, and tables of what each can do.
//!
//! Passes ask [`Target::caps`]; they never match on a target's name.

pub mod cache;
mod capabilities;
pub mod coherence;
pub mod counters;
pub mod hazards;
pub mod latencies;
pub mod matrix;
pub mod sharing;

pub use capabilities::{BufferDescriptor, Capabilities, Generation};

use std::fmt;
use std::str::FromStr;

/// An AMD GPU architecture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Target {
    /// CDNA 2: MI210, MI250.
    Gfx90a,
    /// CDNA 3: MI300, MI325.
    Gfx942,
    /// CDNA 4: MI350, MI355.
    Gfx950,
    /// RDNA 3: RX 7900.
    Gfx1100,
    /// RDNA 4: RX 9070.
    Gfx1201,
    /// CDNA 5. Experimental: several of its rules rest on a single source.
    Gfx1250,
}

impl Target {
    /// Every target. Later releases add to it.
    pub const ALL: &'static [Target] =
        &[Self::Gfx90a, Self::Gfx942, Self::Gfx950, Self::Gfx1100, Self::Gfx1201, Self::Gfx1250];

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

/// A name that is no [`Target`]'s.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown target {name:?}; the targets are {}", list(Target::ALL.iter().copied()))]
pub struct UnknownTarget {
    name: String,
}

impl FromStr for Target {
    type Err = UnknownTarget;

    /// Takes any case, and ignores feature suffixes (`gfx942:sramecc+:xnack-`): our code objects run
    /// under either setting of each.
    fn from_str(text: &str) -> Result<Self, UnknownTarget> {
        let name = text.split(':').next().unwrap_or(text).trim();
        let found = Self::ALL.iter().find(|target| target.name().eq_ignore_ascii_case(name));
        found.copied().ok_or_else(|| UnknownTarget { name: text.to_owned() })
    }
}

/// The targets' names, separated by commas.
pub fn list(targets: impl Iterator<Item = Target>) -> String {
    targets.map(Target::name).collect::<Vec<_>>().join(", ")
}
