//! Numbers that are fixed when a kernel is compiled: array lengths, the sides of tiles, and those in annotations.
//!
//! They may depend on the kernel's parameters and the wave size. `opt::specialise` turns each into a number.

use super::{Node, Parameter, Setting, Surface, Value, Values};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::Range;

/// The parts of a graph that are Rust constant expressions, in which overflow is an error. `typeck::constants`
/// evaluates them. Specialisation does so for the last time, and then clears this.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Constants {
    /// The nodes of each `const` item, `const` block and generic argument.
    pub nodes: Vec<Range<Node>>,
    /// The values of each [`Static::Computed`].
    pub computed: Vec<Value>,
    /// The generic arguments that are compile-time numbers. Each must evaluate without error even if no length uses
    /// it.
    pub arguments: Vec<Setting>,
    /// `None` until the graph has been checked.
    pub written: Option<Written>,
}

impl Constants {
    pub fn contains(&self, node: Node) -> bool {
        self.nodes.iter().any(|range| range.contains(&node))
    }
}

/// The constant expressions as they were before type checking replaced their surface operations.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Written {
    /// The first of the nodes that type checking added.
    pub end: Node,
    /// Each node that it changed, with its original operation and operands.
    pub surface: Vec<(Node, Surface, Values)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Static {
    /// A length that is left to inference. A checked graph has none.
    Unknown,
    Number(u32),
    /// The name is for printing.
    Parameter(Parameter, Box<str>),
    WaveSize,
    Binary(StaticOp, Box<(Static, Static)>),
    /// The `u64` result of any other constant expression, with its text.
    Computed(Value, Box<str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum StaticOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Min,
    Max,
    DivCeil,
    /// The first operand, which is an error if it exceeds the second. This detects overflow in a type that is
    /// narrower than `u32`.
    AtMost,
}

impl StaticOp {
    /// `None` on overflow and on division by zero, which are errors in a constant. Shifting bits out counts as
    /// overflow, since in Rust a length is a `usize`, which would keep them.
    pub fn apply(self, a: u32, b: u32) -> Option<u32> {
        match self {
            Self::Add => a.checked_add(b),
            Self::Sub => a.checked_sub(b),
            Self::Mul => a.checked_mul(b),
            Self::Div => a.checked_div(b),
            Self::Rem => a.checked_rem(b),
            Self::Shl => a.checked_shl(b).filter(|shifted| shifted >> b == a),
            Self::Shr => a.checked_shr(b),
            Self::Min => Some(a.min(b)),
            Self::Max => Some(a.max(b)),
            Self::DivCeil => (b != 0).then(|| a.div_ceil(b)),
            Self::AtMost => (a <= b).then_some(a),
        }
    }
}

impl Static {
    /// The number, if it depends on nothing.
    pub fn number(&self) -> Option<u32> {
        match self {
            Static::Number(number) => Some(*number),
            _ => None,
        }
    }

    /// Whether any part of it is [`Static::Computed`].
    pub fn is_computed(&self) -> bool {
        matches!(self, Static::Computed(..))
            || matches!(self, Static::Binary(_, terms) if terms.0.is_computed() || terms.1.is_computed())
    }

    /// The number. The graph must have been specialised.
    pub fn known(&self) -> u32 {
        self.number().expect("a specialised graph has only numbers")
    }
}

impl fmt::Display for Static {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (op, (a, b)) = match self {
            Static::Unknown => return f.write_str("_"),
            Static::Number(number) => return number.fmt(f),
            Static::Parameter(_, name) | Static::Computed(_, name) => return name.fmt(f),
            Static::WaveSize => return f.write_str("WAVE_SIZE"),
            Static::Binary(StaticOp::AtMost, operands) => return operands.0.fmt(f),
            Static::Binary(op, operands) => (op, &**operands),
        };
        let term = |term: &Static| match term {
            Static::Binary(..) => format!("({term})"),
            _ => term.to_string(),
        };
        let spelling = ["+", "-", "*", "/", "%", "<<", ">>", "min", "max", "div_ceil"][*op as usize];
        match op {
            StaticOp::Min | StaticOp::Max | StaticOp::DivCeil => write!(f, "{}.{spelling}({b})", term(a)),
            _ => write!(f, "{} {spelling} {}", term(a), term(b)),
        }
    }
}
