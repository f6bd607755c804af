//! The checker's output: a finding, the instructions involved, and where in the grid it happened.

use std::fmt;

use super::names;

/// One place where a kernel breaks a rule.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    pub kind: FindingKind,
    /// The name of the rule that is broken, such as `trans-result`.
    pub rule: &'static str,
    pub kernel: String,
    pub message: String,
    /// The instruction at which the problem shows.
    pub at: FindingSite,
    /// The earlier instruction involved, if there is one: the load, the other access of a race, or the instruction that
    /// opened a hazard.
    pub earlier: Option<FindingSite>,
}

impl Finding {
    pub fn severity(&self) -> Severity {
        names::severity(self.rule)
    }
}

/// How strong the evidence is that breaking a rule gives wrong results. Each rule has one severity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// AMD's guides or a measurement say that it goes wrong.
    Fault,
    /// Only compilers avoid it, or it rests on one report, or AMD's own code does it all the time.
    Caution,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Fault => "fault",
            Self::Caution => "caution",
        })
    }
}

/// A family of rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    /// A register or a range of LDS is used before the wait that it needs.
    Wait,
    /// Two instructions are too close together.
    Hazard,
    /// One instruction has operands that the hardware does not allow.
    Operands,
    /// Two waves touch the same bytes with nothing to order them.
    Race,
    /// Something that was never written decides an address, a branch or a stored value.
    Undefined,
    /// An address lies outside every allocation.
    Address,
    /// The waves of a workgroup do not all reach a barrier.
    Barrier,
    Trap,
    Hang,
    /// Something that is no error, but at which the launch was asked to stop.
    Stop,
}

impl fmt::Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Wait => "missing wait",
            Self::Hazard => "hazard",
            Self::Operands => "bad operands",
            Self::Race => "race",
            Self::Undefined => "undefined value",
            Self::Address => "wild address",
            Self::Barrier => "barrier mismatch",
            Self::Trap => "trap",
            Self::Hang => "hang",
            Self::Stop => "stop",
        })
    }
}

/// An instruction that a finding points to, and the wave that executed it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FindingSite {
    /// Its address in the code object, as disassemblers print it.
    pub address: u64,
    pub text: String,
    /// `file:line`, for a kernel written in Rust.
    pub source: Option<String>,
    /// `None` in a finding of the static checker.
    pub position: Option<Position>,
}

/// A wave of the grid, and perhaps one of its lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Position {
    pub group: [u32; 3],
    pub wave: u32,
    pub lane: Option<u32>,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.group;
        write!(f, "workgroup ({x}, {y}, {z}), wave {}", self.wave)?;
        self.lane.map_or(Ok(()), |lane| write!(f, ", lane {lane}"))
    }
}

impl fmt::Display for FindingSite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#06x}  {}", self.address, self.text)?;
        if let Some(source) = &self.source {
            write!(f, "\n          from {source}")?;
        }
        self.position.map_or(Ok(()), |position| write!(f, "\n          in {position}"))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.severity() == Severity::Caution {
            f.write_str("caution: ")?;
        }
        write!(f, "{} in `{}`: {} [{}]", self.kind, self.kernel, self.message, self.rule)?;
        match &self.earlier {
            Some(earlier) => write!(f, "\n   first  {earlier}\n    then  {}", self.at),
            None => write!(f, "\n      at  {}", self.at),
        }
    }
}

impl std::error::Error for Finding {}

/// Why a kernel's code, or the paths through one place in it, cannot be checked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot check `{kernel}`: at {address:#x}, {cause}")]
#[non_exhaustive]
pub struct Unreadable {
    pub kernel: String,
    pub address: u64,
    pub cause: String,
}
