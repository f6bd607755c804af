//! What `compile` gives: a kernel compiled for one target, with its figures and remarks, or else the errors.

use crate::ir::{Declarations, Diagnostic, Position, Source};
use crate::isa::Opcode;
use crate::late::listing;
use crate::object::{self, KernelCode, occupancy};
use crate::target::Target;
use std::fmt;
use std::sync::OnceLock;

/// One kernel, compiled for one target.
#[derive(Clone, Debug)]
pub struct Compiled {
    pub target: Target,
    pub symbol: String,
    pub code_object: Vec<u8>,
    pub stats: Stats,
    pub remarks: Vec<Message>,
    /// The kernel's declarations with its parameters filled in, which say what a launch must pass.
    pub declarations: Declarations,
    /// Each instruction's opcode, in order.
    pub opcodes: Vec<Opcode>,
    /// The code before it was written as an object, so that a bundle can put several kernels in one.
    pub kernel: KernelCode,
    pub(crate) listing: Vec<listing::Entry>,
    pub(crate) assembly: OnceLock<String>,
}

impl Compiled {
    /// A whole assembly file. It is printed when it is first asked for.
    pub fn assembly(&self) -> &str {
        self.assembly.get_or_init(|| {
            let text = listing::Text {
                listing: &self.listing,
                target: self.target,
                source: &self.declarations.source,
            };
            let file = object::assembly(self.target, &[(&self.kernel, &text.to_string())]);
            file.expect("the code object has passed the same checks")
        })
    }
}

/// Static figures of a compiled kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Instructions of every kind.
    pub instructions: u32,
    /// The size of the code.
    pub code_bytes: u32,
    /// Vector registers.
    pub vgprs: u32,
    /// Accumulation registers.
    pub agprs: u32,
    /// Scalar registers, without VCC and the others that the hardware adds.
    pub sgprs: u32,
    /// LDS for each workgroup.
    pub lds_bytes: u32,
    /// The waves that fit on a SIMD.
    pub occupancy: u32,
    /// Instructions that wait on a memory counter.
    pub waits: u32,
    /// Instructions that only resolve a hazard: `s_nop`, `v_nop` and `s_wait_alu`.
    pub nops: u32,
}

impl Stats {
    pub(crate) fn of(target: Target, kernel: &KernelCode, opcodes: &[Opcode]) -> Stats {
        use Opcode::*;
        let count = |kinds: &[Opcode]| opcodes.iter().filter(|opcode| kinds.contains(opcode)).count() as u32;
        let waits = [
            SWaitcnt,
            SWaitcntVscnt,
            SWaitLoadcnt,
            SWaitStorecnt,
            SWaitDscnt,
            SWaitKmcnt,
            SWaitXcnt,
            SWaitAsynccnt,
            SWaitTensorcnt,
            SWaitLoadcntDscnt,
            SWaitStorecntDscnt,
        ];
        Stats {
            instructions: opcodes.len() as u32,
            code_bytes: 4 * kernel.code.len() as u32,
            vgprs: kernel.registers.vgprs,
            agprs: kernel.registers.agprs,
            sgprs: kernel.registers.sgprs,
            lds_bytes: kernel.lds_bytes,
            occupancy: occupancy(
                target,
                kernel.registers,
                kernel.lds_bytes,
                kernel.workgroup.iter().product(),
            ),
            waits: count(&waits),
            nops: count(&[SNop, VNop, SWaitcntDepctr]),
        }
    }
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Stats { instructions, waits, nops, vgprs, agprs, sgprs, lds_bytes, occupancy, .. } = self;
        write!(f, "{instructions} instructions ({waits} waits, {nops} nops), {vgprs} VGPRs, ")?;
        if *agprs > 0 {
            write!(f, "{agprs} AGPRs, ")?;
        }
        write!(f, "{sgprs} SGPRs, {lds_bytes} bytes of LDS, {occupancy} waves per SIMD")
    }
}

/// An error or a remark, with its place in the kernel's source looked up.
///
/// `Display` gives one line. The `wavesmith` crate adds the source line, so that the macro need not build a renderer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    file: String,
    position: Position,
    text: String,
    source_line: Option<String>,
}

impl Message {
    pub(crate) fn new(source: &Source, diagnostic: &Diagnostic) -> Self {
        let position = source.position(diagnostic.location);
        Message {
            file: source.path(position.line).into(),
            position,
            text: diagnostic.message.clone(),
            source_line: source.text(position.line).map(Into::into),
        }
    }

    /// The file, as rustc names it.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, from 1.
    pub fn line(&self) -> u32 {
        self.position.line.number
    }

    /// The column, in characters from 1.
    pub fn column(&self) -> u32 {
        self.position.column
    }

    /// The text of the line, if the macro was given it.
    pub fn source_line(&self) -> Option<&str> {
        self.source_line.as_deref()
    }

    /// What is said, without the place.
    pub fn text(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}: {}", self.file, self.line(), self.position.column, self.text)
    }
}

/// Why a kernel did not compile. Each mistake is kept twice: by its location, which the macro turns into a span, and
/// as a message for a person.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", messages.iter().map(Message::to_string).collect::<Vec<_>>().join("\n"))]
pub struct CompileError {
    diagnostics: Vec<Diagnostic>,
    messages: Vec<Message>,
}

impl CompileError {
    pub fn new(source: &Source, diagnostics: Vec<Diagnostic>) -> Self {
        CompileError {
            messages: diagnostics.iter().map(|diagnostic| Message::new(source, diagnostic)).collect(),
            diagnostics,
        }
    }

    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    pub fn messages(&self) -> &[Message] {
        &self.messages
    }
}
