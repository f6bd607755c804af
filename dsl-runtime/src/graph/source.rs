//! Where things are in the user's file, and messages about them.

use cranelift_entity::{EntityRef, entity_impl};
use serde::{Deserialize, Serialize};

/// An index into [`Source::positions`]. The macro keeps a span for each.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Location(u32);
entity_impl!(Location, "location");

/// A line and a column, both from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Source {
    pub file: String,
    pub positions: Vec<Position>,
    /// The kernel's text, from line `first_line` on. Empty where the compiler would not give it.
    pub lines: Vec<String>,
    pub first_line: u32,
}

impl Source {
    pub fn add(&mut self, position: Position) -> Location {
        self.positions.push(position);
        Location::new(self.positions.len() - 1)
    }

    /// Line 0 for a graph that was built without a source.
    pub fn position(&self, location: Location) -> Position {
        self.positions.get(location.index()).copied().unwrap_or_default()
    }

    pub fn line(&self, line: u32) -> Option<&str> {
        self.lines.get(line.checked_sub(self.first_line)? as usize).map(String::as_str)
    }
}

/// One mistake in a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub location: Location,
    pub message: String,
}

impl Diagnostic {
    pub fn new(location: Location, message: impl Into<String>) -> Self {
        Diagnostic { location, message: message.into() }
    }
}
