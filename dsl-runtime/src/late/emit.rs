//! The emitter: turns finished machine IR into machine words, a [listing](super::listing) and a map back to the source.
//!
//! One walk makes all three, so that they agree. Branch offsets are patched in at the end. Every register
//! must be physical, and priority markers and traps are the only pseudo-instructions that may be left.

use super::PriorityMode;
use super::listing::{Comment, Entry};
use crate::ir::{Declarations, Diagnostic, Line, Origin, internal};
use crate::isa::{self, Form, Instruction, Opcode, Operand, Register, Waitcnt};
use crate::mir::{Block, Function, Inst, LaneRole, Op, Terminator, Trap};
use crate::object::{FIRST_PRELOADED, PRELOAD_SKIP, S_NOP, SourceMap};
use crate::target::Target;
use cranelift_entity::SecondaryMap;

#[derive(Default)]
pub struct Emitted {
    pub code: Vec<u32>,
    pub listing: Vec<Entry>,
    pub source: SourceMap,
    pub opcodes: Vec<Opcode>,
}

struct Emitter<'a> {
    target: Target,
    declarations: &'a Declarations,
    out: Emitted,
    /// The source line of the last instruction.
    line: Option<Line>,
}

/// Emits a kernel. `preloaded` is how many words of its arguments the code expects to find in SGPRs.
pub fn emit(
    function: &Function,
    preloaded: u32,
    declarations: &Declarations,
    priorities: PriorityMode,
) -> Result<Emitted, Diagnostic> {
    let out = Emitted { source: SourceMap::listing_accesses(), ..Emitted::default() };
    let mut emitter = Emitter { target: function.target, declarations, out, line: None };
    emitter.out.listing.reserve(function.blocks.values().map(|data| data.insts.len() * 3 / 2 + 2).sum());
    let mut labelled = function.branch_targets();
    let mut starts = SecondaryMap::<Block, usize>::new();
    let mut branches = Vec::new();
    if preloaded > 0 {
        let origin = declarations.location.into();
        emitter.load_arguments(preloaded, origin)?;
        branches.push((emitter.out.code.len(), Opcode::SBranch, Block::ENTRY, origin));
        emitter.instruction(&Instruction::branch(Opcode::SBranch, 0), origin, Some(Block::ENTRY), None)?;
        emitter.out.code.resize(PRELOAD_SKIP / 4, S_NOP);
        emitter.out.listing.push(Entry::Align(PRELOAD_SKIP));
        labelled.insert(Block::ENTRY);
    }
    for (block, data) in &function.blocks {
        starts[block] = emitter.out.code.len();
        if labelled.contains(block) {
            emitter.out.listing.push(Entry::Label(block));
        }
        for inst in &data.insts {
            if priorities != PriorityMode::Constant || !matches!(inst.op, Op::Priority(_)) {
                emitter.inst(inst)?;
            }
        }
        let opcode = match data.end {
            Terminator::Next => continue,
            Terminator::Jump(_) => Opcode::SBranch,
            Terminator::Branch(condition, _) => condition.opcode(),
            Terminator::End | Terminator::Halt => Opcode::SEndpgm,
        };
        let to = data.end.destination();
        branches.extend(to.map(|to| (emitter.out.code.len(), opcode, to, data.end_origin)));
        let instruction =
            if to.is_some() { Instruction::branch(opcode, 0) } else { Instruction::new(opcode, &[], &[]) };
        emitter.instruction(&instruction, data.end_origin, to, None)?;
    }
    for (at, opcode, to, origin) in branches {
        let words = i16::try_from(starts[to] as isize - at as isize - 1).map_err(|_| {
            Diagnostic::new(
                origin.location,
                "too many branches span more than 128 KiB of code; the limit is 4,000 at any one place",
            )
        })?;
        let mut word = Vec::new();
        isa::encode(function.target, &Instruction::branch(opcode, words), &mut word)
            .map_err(|error| internal(origin, error))?;
        emitter.out.code[at] = word[0];
    }
    Ok(emitter.out)
}

impl Emitter<'_> {
    /// Loads the first `words` of the arguments into the SGPRs that preloading would fill. Firmware that can
    /// preload skips this code, and older firmware runs it.
    fn load_arguments(&mut self, words: u32, origin: Origin) -> Result<(), Diagnostic> {
        const LOADS: [(u32, Opcode); 4] =
            [(8, Opcode::SLoadB256), (4, Opcode::SLoadB128), (2, Opcode::SLoadB64), (1, Opcode::SLoadB32)];
        let pointer = Register::scalar(FIRST_PRELOADED as u16 - 2, 2);
        let (mut word, mut comment) = (0, Some("skipped where the launch preloads the arguments".into()));
        while let Some((count, opcode)) = LOADS.into_iter().find(|&(count, _)| word + count <= words) {
            let dst = Register::scalar((FIRST_PRELOADED + word) as u16, count as u8);
            let mut load = Instruction::new(opcode, &[dst.into()], &[pointer.into(), Operand::Off]);
            load.modifiers.offset = 4 * word as i32;
            self.instruction(&load, origin, None, comment.take())?;
            word += count;
        }
        let arrived = Waitcnt { lgkm: Some(0), ..Waitcnt::default() }.pack(self.target).expect("0 fits");
        self.instruction(
            &Instruction::with_immediate(Opcode::SWaitcnt, arrived),
            origin,
            None,
            Some("for the arguments".into()),
        )
    }

    /// Emits an instruction of the machine IR, in its shortest encoding.
    fn inst(&mut self, inst: &Inst) -> Result<(), Diagnostic> {
        if inst.signals {
            self.out.source.set_atomic(4 * self.out.code.len() as u32);
        }
        if inst.is_for_half {
            self.out.source.set_for_half(4 * self.out.code.len() as u32);
        }
        if let LaneRole::Access(access) = inst.lane_role {
            self.out.source.set_work_item_access(4 * self.out.code.len() as u32, access);
        }
        let mut comment = inst.comment.clone();
        let instruction = match inst.op {
            Op::Isa(opcode) if inst.form.is_none() => inst.to_general_isa(opcode),
            Op::Isa(opcode) => inst.to_isa(opcode, self.target),
            Op::Priority(level) => Some(Instruction::with_immediate(Opcode::SSetprio, level.into())),
            Op::Trap(cause) => {
                let text = match cause {
                    Trap::Assertion(text) => &self.declarations.texts[text],
                    Trap::LongSlice => "a slice must be under 4 GiB",
                };
                self.out.source.set_trap(4 * self.out.code.len() as u32, text);
                comment = Some(text.to_owned().into());
                inst.to_general_isa(Opcode::STrap)
            }
            Op::Copy | Op::WriteLane | Op::ReadLane | Op::Undefined | Op::Boundary(_) => None,
            Op::Drain(_) | Op::Await(_) => None,
        };
        let instruction =
            instruction.ok_or_else(|| internal(inst.origin, format_args!("`{inst}` was left unlowered")))?;
        // The only way to find out whether the short form will do is to encode it.
        if inst.form.is_none() && instruction.form == Form::E64 {
            let short = instruction.with_form(Form::E32);
            self.quote(inst.origin);
            if isa::encode(self.target, &short, &mut self.out.code).is_ok() {
                self.list(&short, None, comment);
                return Ok(());
            }
        }
        self.instruction(&instruction, inst.origin, None, comment)
    }

    /// Encodes an instruction and lists it. `to` is the block that a branch goes to.
    fn instruction(
        &mut self,
        instruction: &Instruction,
        origin: Origin,
        to: Option<Block>,
        comment: Comment,
    ) -> Result<(), Diagnostic> {
        self.quote(origin);
        isa::encode(self.target, instruction, &mut self.out.code).map_err(|error| internal(origin, error))?;
        self.list(instruction, to, comment);
        Ok(())
    }

    fn list(&mut self, instruction: &Instruction, to: Option<Block>, comment: Comment) {
        self.out.opcodes.push(instruction.opcode);
        self.out.listing.push(Entry::Instruction(*instruction, to, comment));
    }

    /// Records which source line the next instructions come from.
    fn quote(&mut self, origin: Origin) {
        let source = &self.declarations.source;
        let line = source.position(origin.location).line;
        if self.line.replace(line) != Some(line) {
            self.out.source.set_line(4 * self.out.code.len() as u32, source.path(line), line.number);
            self.out.listing.push(Entry::Source(line));
        }
    }
}
