//! The machine IR as text, for dumps, snapshots and internal errors. It takes any function, even one that does not verify.
//!
//! ```text
//! block1:
//!     %v4 = buffer_load_dword %v3, %s[8:11], off offen offset:16 nt   ; reads arg1
//!     %v5 = v_fma_f32 -%v4, 2.0, %s2
//!     if any lane is active, go to block1; else fall through
//!     lanes go to block1 or block2
//! ```
//!
//! A virtual register starts with `%`. Every modifier is shown under the name of its field in [`Modifiers`], and
//! constants as their bits unless they are `f32`s. What follows a `;` is not part of the encoding, but passes heed it.
//! The last lines of a block are its terminator, which gives the linear edges, and then its logical edges. Those mean
//! nothing once registers are allocated, and are then left out. Source locations are not shown.

use super::{Block, Class, Condition, Footprint, Function, Inst, Op, Operand, Regs, Terminator, Trap, Tuple};
use crate::ir::{Effect, Memory, OneLine, Origin};
use crate::isa::{Cache, Dpp, Form, MatrixModifiers, Modifiers, Opcode, Sdwa, Type, Unit};
use crate::target::Target;
use std::fmt::{self, Display, Formatter};

/// Notes start in this column, unless the instruction is longer.
const NOTE_COLUMN: usize = 60;

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let class = |tuple: &Tuple| self.virtuals.class(tuple.regs.first);
        self.write_tuples(f, "written with all lanes active", |tuple| class(tuple) == Class::WholeWave)?;
        self.write_tuples(f, "in lanes of a VGPR", |tuple| class(tuple) == Class::Lane)?;
        self.write_tuples(f, "best placed in VCC", |tuple| tuple.likes_vcc)?;
        for (index, pattern) in self.patterns.iter().enumerate() {
            let turns = pattern.iter().map(|(class, count)| format!("{count} {class:?}"));
            writeln!(f, "; pattern{index}: [{}]", join(turns, ", "))?;
        }
        for (block, data) in &self.blocks {
            writeln!(f, "{block}:")?;
            for inst in &data.insts {
                let text = InstText { inst, target: Some(self.target) }.to_string();
                match &notes(inst)[..] {
                    [] => writeln!(f, "    {text}")?,
                    notes => writeln!(f, "    {text:NOTE_COLUMN$} ; {}", notes.join("; "))?,
                }
            }
            writeln!(f, "    {}", data.end)?;
            if !self.virtuals.tuples.is_empty() && !data.logical.is_empty() {
                writeln!(f, "    lanes go to {}", join(data.logical.iter().map(Block::to_string), " or "))?;
            }
        }
        Ok(())
    }
}

impl Function {
    fn write_tuples(&self, f: &mut Formatter<'_>, what: &str, is_so: impl Fn(&Tuple) -> bool) -> fmt::Result {
        let tuples = self.virtuals.tuples.iter().filter(|tuple| is_so(tuple));
        let list = join(tuples.map(|tuple| tuple.regs.to_string()), ", ");
        if list.is_empty() { Ok(()) } else { writeln!(f, "; {what}: {list}") }
    }
}

impl Display for Terminator {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Terminator::Next => f.write_str("fall through"),
            Terminator::Jump(to) => write!(f, "go to {to}"),
            Terminator::Branch(condition, to) => {
                let condition = match condition {
                    Condition::Scc(true) => "SCC is set",
                    Condition::Scc(false) => "SCC is clear",
                    Condition::NoLanes => "no lane is active",
                    Condition::AnyLanes => "any lane is active",
                };
                write!(f, "if {condition}, go to {to}; else fall through")
            }
            Terminator::End => f.write_str("end"),
            Terminator::Halt => f.write_str("halt"),
        }
    }
}

impl Display for Regs {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (file, first) = (["s", "v", "a"][self.file as usize], self.first.wrapping_sub(super::PHYSICAL));
        match self.as_physical() {
            Some(register) => register.fmt(f),
            None if self.count == 1 => write!(f, "%{file}{first}"),
            None => write!(f, "%{file}[{first}:{}]", first + u32::from(self.count) - 1),
        }
    }
}

/// An instruction by itself has no target, so its opcode has the name that it has in the ISA table.
impl Display for Inst {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        InstText { inst: self, target: None }.fmt(f)
    }
}

/// An instruction without its notes.
struct InstText<'a> {
    inst: &'a Inst,
    target: Option<Target>,
}

impl Display for InstText<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Inst { op, dsts, srcs, modifiers, form, .. } = self.inst;
        match (*op, form, self.target) {
            // The ISA's printer spells out the fields of an immediate, such as `vmcnt(0)`.
            (Op::Isa(opcode), None, Some(target))
                if self.inst.unit() == Unit::Control
                    && dsts.is_empty()
                    && matches!(srcs[..], [Operand::Constant(_)])
                    && opcode.info().srcs.len() == 1
                    && let Some(instruction) = self.inst.to_general_isa(opcode) =>
            {
                write!(f, "{}", instruction.display(target))?
            }
            (Op::Isa(first), &Some(Form::Dual(second) | Form::Dual3(second)), _)
                if dsts.len() == 2 && srcs.len() >= first.info().srcs.len() =>
            {
                let split = first.info().srcs.len();
                self.operation(f, &dsts[..1], *op, 0..split)?;
                f.write_str(" :: ")?;
                self.operation(f, &dsts[1..], second.into(), split..srcs.len())?
            }
            _ => self.operation(f, dsts, *op, 0..srcs.len())?,
        }
        write_modifiers(f, modifiers)?;
        form.map_or(Ok(()), |form| write_form(f, form))
    }
}

impl InstText<'_> {
    /// `dsts = op sources`, with those of the instruction's sources that have these indexes.
    fn operation(
        &self,
        f: &mut Formatter<'_>,
        dsts: &[Regs],
        op: Op,
        sources: std::ops::Range<usize>,
    ) -> fmt::Result {
        if !dsts.is_empty() {
            write!(f, "{} = ", join(dsts.iter().map(Regs::to_string), ", "))?;
        }
        match op {
            Op::Isa(opcode) => f.write_str(&self.name(opcode)),
            Op::Copy => f.write_str("copy"),
            Op::WriteLane => f.write_str("write_lane"),
            Op::ReadLane => f.write_str("read_lane"),
            Op::Undefined => f.write_str("undefined"),
            Op::Priority(level) => write!(f, "priority {level}"),
            Op::Drain(kinds) => {
                write!(f, "drain [{}]", join(kinds.iter_names().map(|(name, _)| name.to_lowercase()), ", "))
            }
            Op::Await(lds) => write!(f, "await {lds}"),
            Op::Boundary(pattern) => write!(f, "boundary pattern{pattern}"),
            Op::Trap(Trap::Assertion(text)) => write!(f, "trap(assertion {text})"),
            Op::Trap(Trap::LongSlice) => f.write_str("trap(long slice)"),
        }?;
        let slots = if let Op::Isa(opcode) = op { opcode.info().srcs } else { &[] };
        for (position, index) in sources.enumerate() {
            let is_set = |bits: u8| u32::from(bits) >> index & 1 != 0;
            let sign = if is_set(self.inst.modifiers.neg) { "-" } else { "" };
            let bar = if is_set(self.inst.modifiers.abs) { "|" } else { "" };
            let operand = operand(self.inst.srcs[index], slots.get(position).map(|slot| slot.ty));
            write!(f, "{}{sign}{bar}{operand}{bar}", if position == 0 { " " } else { ", " })?;
        }
        Ok(())
    }

    fn name(&self, opcode: Opcode) -> String {
        self.target.map_or_else(|| format!("{opcode:?}"), |target| opcode.mnemonic(target).into())
    }
}

fn operand(operand: Operand, ty: Option<Type>) -> String {
    match operand {
        Operand::Regs(regs) => regs.to_string(),
        Operand::Constant(bits @ 0..=64) => bits.to_string(),
        Operand::Constant(bits) => match u32::try_from(bits).map(f32::from_bits) {
            Ok(float) if ty == Some(Type::F32) && float.is_normal() => format!("{float:?}"),
            _ => format!("{bits:#x}"),
        },
        Operand::Off => "off".into(),
    }
}

/// Writes each of these variables that is not at its default: a `bool` as its name, and any other as `name:value`.
macro_rules! fields {
    ($f:ident; $($flag:ident)*; $($field:ident)*) => {
        $(if $flag {
            write!($f, " {}", stringify!($flag))?;
        })*
        $(if !is_default($field) {
            write!($f, " {}:{:?}", stringify!($field), $field)?;
        })*
    };
}

fn is_default<T: Default + PartialEq>(value: T) -> bool {
    value == T::default()
}

/// The patterns name every field, so that a new modifier does not compile until it is printed.
fn write_modifiers(f: &mut Formatter<'_>, modifiers: &Modifiers) -> fmt::Result {
    let Modifiers {
        // These two are written on the sources.
        abs: _,
        neg: _,
        neg_hi,
        op_sel,
        op_sel_hi,
        clamp,
        omod,
        byte_sel,
        truth_table,
        matrix:
            MatrixModifiers {
                a_format,
                b_format,
                abid,
                a_scale,
                b_scale,
                a_scale_format,
                b_scale_format,
                a_reuse,
                b_reuse,
            },
        offset,
        offset1,
        offen,
        idxen,
        scale_offset,
        cache: Cache { glc, slc, dlc, scc, sc0, sc1, nt, th, scope, nv },
    } = *modifiers;
    fields!(f; clamp; neg_hi op_sel omod byte_sel truth_table);
    op_sel_hi.map_or(Ok(()), |bits| write!(f, " op_sel_hi:{bits}"))?;
    fields!(f; a_reuse b_reuse; a_format b_format abid a_scale b_scale a_scale_format b_scale_format);
    fields!(f; idxen offen scale_offset; offset offset1);
    fields!(f; glc slc dlc scc sc0 sc1 nt nv; th scope);
    Ok(())
}

fn write_form(f: &mut Formatter<'_>, form: Form) -> fmt::Result {
    match form {
        Form::Plain | Form::Dual(_) => {}
        Form::E32 => f.write_str(" e32")?,
        Form::E64 => f.write_str(" e64")?,
        Form::Dual3(_) => f.write_str(" vopd3")?,
        Form::Dpp(dpp) | Form::E64Dpp(dpp) => {
            let Dpp { control, row_mask, bank_mask, bound_ctrl, fetch_inactive } = dpp;
            let e64 = matches!(form, Form::E64Dpp(_));
            write!(f, " dpp:{control:?} row_mask:{row_mask:#x} bank_mask:{bank_mask:#x}")?;
            fields!(f; bound_ctrl fetch_inactive e64;);
        }
        Form::Sdwa(Sdwa { dst, unused, srcs, sext }) => {
            f.write_str(" sdwa")?;
            fields!(f; ; dst unused srcs sext);
        }
    }
    Ok(())
}

/// What the passes know about an instruction beyond its encoding.
fn notes(inst: &Inst) -> Vec<String> {
    let Origin { location: _, priority, floats, cold } = inst.origin;
    let effect = match inst.effect {
        Effect::None => None,
        Effect::Read(read) => Some(format!("reads {}", memory(read))),
        Effect::Write(written) => Some(format!("writes {}", memory(written))),
        Effect::Signal(shared) => Some(format!("ordered access to {}", memory(shared))),
        Effect::LdsFence => Some("LDS fence".into()),
        Effect::Fence => Some("fence".into()),
        Effect::Entry => Some("entry sequence".into()),
    };
    let footprint = inst.footprint.map(|Footprint { base, offset, bytes }| match base {
        Some(base) => format!("{bytes} bytes at {base} + {offset}"),
        None => format!("{bytes} bytes at {offset}"),
    });
    let notes = [
        effect,
        footprint,
        inst.signals.then(|| "may synchronise".into()),
        inst.dismisses_lanes.then(|| "lanes leave here".into()),
        priority.map(|block| format!("in {block}")),
        floats.then(|| "any priority".into()),
        cold.then(|| "cold".into()),
        inst.comment.as_deref().map(|comment| OneLine(comment).to_string()),
    ];
    notes.into_iter().flatten().collect()
}

fn memory(memory: Memory) -> String {
    match memory {
        Memory::Slice(argument) | Memory::Matrix(argument) => argument.to_string(),
        Memory::Lds(lds) => lds.to_string(),
        Memory::Frozen => "read-only memory".into(),
        Memory::Pointer => "pointers' memory".into(),
    }
}

fn join(items: impl Iterator<Item = String>, separator: &str) -> String {
    items.collect::<Vec<_>>().join(separator)
}
