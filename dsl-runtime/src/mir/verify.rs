//! The machine IR's verifier. Takes any function, and names the first of these invariants that it breaks.
//!
//! At every stage:
//!
//! - There is an entry block. Every jump and branch names a block, and no block that the wave can reach falls off the
//!   end of the function.
//! - An ISA instruction exists on the target, and has the operands of its row in the ISA table: as many, in the right
//!   register files, and of the right widths.
//! - A pseudo-instruction has the operands that its [`Op`] describes, and its stage still allows it.
//!
//! Before register allocation:
//!
//! - Every logical edge names a block.
//! - A virtual operand lies within one tuple, and is in that tuple's register file.
//! - Definitions reach uses: on every path to an instruction that is not dead, each virtual register that it reads
//!   has been written, and so has SCC.
//!
//! After it:
//!
//! - Every register is physical, and every instruction can be encoded, which takes alignment, the constant bus and
//!   VOPD's register banks into account.
//!
//! The time is linear in the size of the function, plus one liveness analysis before allocation.

use super::liveness::Liveness;
use super::{Block, Class, Function, Inst, Op, Operand, PHYSICAL, Regs, Terminator};
use crate::isa::{self, File, Opcode, Problem, Register, Unit};
use cranelift_entity::EntitySet;

/// How far a function has come. Each stage keeps the restrictions of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MirStage {
    /// Instructions are selected, in virtual registers.
    Virtual,
    /// Register classes are assigned: an MMA's accumulator is in the file that the target demands.
    Classified,
    /// Registers are allocated. No `Copy`, `WriteLane`, `ReadLane`, `Undefined` or `Boundary` is left.
    Physical,
    /// No `Drain` or `Await` is left.
    WaitsInserted,
}

pub fn verify(function: &Function, stage: MirStage) -> Result<(), String> {
    check_edges(function, stage)?;
    let mut checker = InstChecker { function, stage, words: Vec::new() };
    for (block, data) in &function.blocks {
        for inst in &data.insts {
            checker.check(inst).map_err(|fault| format!("`{inst}` in {block}: {fault}"))?;
        }
    }
    if stage < MirStage::Physical { check_definitions(function) } else { Ok(()) }
}

fn check_edges(function: &Function, stage: MirStage) -> Result<(), String> {
    if function.blocks.is_empty() {
        return Err("there is no entry block".into());
    }
    for (block, data) in &function.blocks {
        let logical = data.logical.iter().copied().filter(|_| stage < MirStage::Physical);
        if let Some(to) = logical.chain(data.end.destination()).find(|&to| !function.blocks.is_valid(to)) {
            return Err(format!("{block} has an edge to {to}, which does not exist"));
        }
    }
    let (mut reached, mut pending) = (EntitySet::new(), vec![Block::ENTRY]);
    while let Some(block) = pending.pop() {
        let falls = matches!(function.blocks[block].end, Terminator::Next | Terminator::Branch(..));
        if falls && !function.blocks.is_valid(block.next()) {
            return Err(format!("{block} falls off the end of the function"));
        }
        pending.extend(function.linear(block).iter().copied().filter(|&next| reached.insert(next)));
    }
    Ok(())
}

/// A register that is live at the entry is read, on some path, before it is written.
fn check_definitions(function: &Function) -> Result<(), String> {
    let liveness = Liveness::of(function);
    let is_undefined = |&&number: &&u32| number >= PHYSICAL || number == Regs::SCC.first;
    match liveness.at_start(Block::ENTRY).iter().find(is_undefined) {
        Some(&first) => {
            let regs = Regs { first, count: 1, file: function.virtuals.file(first) };
            Err(format!("{regs} is read on a path on which nothing has written it"))
        }
        None => Ok(()),
    }
}

struct InstChecker<'a> {
    function: &'a Function,
    stage: MirStage,
    /// Scratch space for the encoder.
    words: Vec<u32>,
}

impl InstChecker<'_> {
    fn check(&mut self, inst: &Inst) -> Result<(), String> {
        inst.registers().try_for_each(|regs| self.check_register(regs))?;
        let (is_well_formed, gone_by) = match (inst.op, &inst.dsts[..], &inst.srcs[..]) {
            (Op::Isa(opcode), ..) => {
                return self.check_isa(inst, opcode).map_err(|problem| problem.to_string());
            }
            (Op::Copy, &[dst], &[src]) => (can_copy(dst, src), Some(MirStage::Physical)),
            (Op::WriteLane, &[lane], &[Operand::Regs(scalar)])
            | (Op::ReadLane, &[scalar], &[Operand::Regs(lane)]) => {
                let is_word =
                    |regs: Regs, class| regs.count == 1 && self.function.virtuals.class(regs.first) == class;
                (
                    is_word(lane, Class::Lane) && is_word(scalar, Class::Any(File::Scalar)),
                    Some(MirStage::Physical),
                )
            }
            (Op::Undefined, [_], []) => (true, Some(MirStage::Physical)),
            (Op::Boundary(pattern), [], []) => {
                ((pattern as usize) < self.function.patterns.len(), Some(MirStage::Physical))
            }
            (Op::Drain(_) | Op::Await(_), [], []) => (true, Some(MirStage::WaitsInserted)),
            (Op::Priority(level), [], []) => (level <= 3, None),
            (Op::Trap(_), [], [Operand::Constant(_)]) => (true, None),
            _ => (false, None),
        };
        if !is_well_formed {
            Err("it has the wrong operands".into())
        } else if gone_by.is_some_and(|stage| self.stage >= stage) {
            Err(format!("the stage {:?} allows no such pseudo-instruction", self.stage))
        } else {
            Ok(())
        }
    }

    fn check_register(&self, regs: Regs) -> Result<(), String> {
        let (virtuals, numbers) = (&self.function.virtuals, regs.numbers());
        let fault = if numbers.is_empty() {
            "is empty"
        } else if numbers.end > PHYSICAL && self.stage >= MirStage::Physical {
            "is still virtual"
        } else if numbers.end > virtuals.end()
            || virtuals.tuple(numbers.start) != virtuals.tuple(numbers.end - 1)
        {
            "is not within one tuple"
        } else if virtuals.file(regs.first) != regs.file {
            "belongs to another register file"
        } else {
            return Ok(());
        };
        Err(format!("{regs} {fault}"))
    }

    /// Asks the encoder, so that what the table means is stated in one place.
    fn check_isa(&mut self, inst: &Inst, opcode: Opcode) -> Result<(), Problem> {
        let (target, is_virtual) = (self.function.target, self.stage < MirStage::Physical);
        // No instruction has more operands than these, and an `isa::Instruction` has room for no more.
        if inst.dsts.len() > 2 || inst.srcs.len() > 6 {
            return Err(Problem::OperandCount);
        }
        let mut instruction = isa::Instruction::new(opcode, &[], &[]).with_modifiers(inst.modifiers);
        instruction.form = inst.form.unwrap_or(instruction.form);
        // Until classes are assigned, an accumulator is a vector register even where the target has a file for it.
        let awaits_class =
            self.stage < MirStage::Classified && inst.unit() == Unit::Matrix && target.caps().matrix.own_file;
        let stand_in = |regs: Regs, is_accumulator: bool| {
            let file = if awaits_class && is_accumulator { File::Accumulator } else { regs.file };
            isa::Operand::from(regs.as_physical().unwrap_or(Register { file, index: 0, count: regs.count }))
        };
        inst.dsts.iter().for_each(|&dst| instruction.dsts.push(stand_in(dst, true)));
        for (index, &src) in inst.srcs.iter().enumerate() {
            instruction.srcs.push(match src {
                Operand::Regs(regs) => stand_in(regs, index == 2),
                Operand::Constant(bits) => isa::Operand::Constant(bits),
                Operand::Off => isa::Operand::Off,
            });
        }
        self.words.clear();
        // Some operands, such as a literal on gfx9, fit only the short form.
        let encoded = isa::encode(target, &instruction, &mut self.words)
            .or_else(|_| isa::encode(target, &instruction.shortest(target), &mut self.words));
        match encoded.map_err(|error| error.problem) {
            // These depend on which registers the allocator picks.
            Err(Problem::ConstantBus | Problem::Overlap | Problem::Constant(_)) if is_virtual => Ok(()),
            outcome => outcome,
        }
    }
}

/// Whether moves can do it. Only `v_readfirstlane` gets from a vector register to a scalar one.
fn can_copy(dst: Regs, src: Operand) -> bool {
    match src {
        Operand::Regs(src) => src.count == dst.count && (src.is_scalar() || !dst.is_scalar()),
        Operand::Constant(_) => true,
        Operand::Off => false,
    }
}
