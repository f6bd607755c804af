//! The listing: a kernel's instructions as the emitter encoded them, with their labels, comments and source lines.
//!
//! It becomes assembly text only when someone asks for that. A program that just launches its kernels never does.

use crate::ir::{Line, OneLine, Source};
use crate::isa::Instruction;
use crate::mir::Block;
use crate::target::Target;
use rustc_hash::FxHashSet;
use std::borrow::Cow;
use std::fmt::{self, Write};

/// Comments start in this column, unless the instruction is longer.
const COMMENT_COLUMN: usize = 44;

pub type Comment = Option<Cow<'static, str>>;

#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "most entries are instructions")]
pub enum Entry {
    /// The instructions that follow come from this line.
    Source(Line),
    Label(Block),
    /// Padding to a multiple of so many bytes.
    Align(usize),
    /// With the block that it goes to, if it is a branch.
    Instruction(Instruction, Option<Block>, Comment),
}

/// Displays a listing as lines of assembly. It quotes each source line's text only the first time.
pub struct Text<'a> {
    pub listing: &'a [Entry],
    pub target: Target,
    pub source: &'a Source,
}

struct Label(Block);

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, ".L{}", self.0)
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut quoted, mut text) = (FxHashSet::default(), String::new());
        for entry in self.listing {
            match *entry {
                Entry::Source(line) => {
                    let (file, number) = (OneLine(self.source.file_name(line)), line.number);
                    match self.source.text(line) {
                        Some(text) if quoted.insert(line) => {
                            writeln!(f, "\t; {file}:{number}: {}", OneLine(text.trim()))?
                        }
                        _ if number > 0 => writeln!(f, "\t; {file}:{number}")?,
                        _ => {}
                    }
                }
                Entry::Label(block) => writeln!(f, "{}:", Label(block))?,
                Entry::Align(bytes) => writeln!(f, "\t.p2align {}", bytes.ilog2())?,
                Entry::Instruction(ref instruction, to, ref comment) => {
                    text.clear();
                    match (instruction.display(self.target), to.map(Label)) {
                        (display, Some(label)) => write!(text, "\t{}", display.with_label(&label))?,
                        (display, None) => write!(text, "\t{display}")?,
                    }
                    match comment {
                        Some(comment) => writeln!(f, "{text:COMMENT_COLUMN$} ; {}", OneLine(comment))?,
                        None => writeln!(f, "{text}")?,
                    }
                }
            }
        }
        Ok(())
    }
}
