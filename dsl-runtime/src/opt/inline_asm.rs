//! Resolves inline assembly for the target: takes an [`InlineAsm`] node, and gives an [`Instruction`] node or an
//! error that says why the target cannot run it.
//!
//! The user writes a mnemonic with typed values, while instruction selection needs one opcode and whole registers.
//! So [`resolve`] picks the target's opcode, evaluates modifiers and immediates, asks the encoder whether that
//! combination exists, checks each operand's size, and packs the operands into `u32` words and unpacks the results:
//!
//! ```text
//! r: [f16; 2] = v_pk_add_f16(a, b)   =>   %1 = a[0] | a[1] << 16
//!                                         %2 = b[0] | b[1] << 16
//!                                         %3 = v_pk_add_f16 %1, %2
//!                                         r  = [low half of %3, high half of %3]
//! ```
//!
//! It runs as part of scalarisation, so branches for other targets have gone, and an unrolled loop's counter is a
//! constant. The checks that need uniformity are in [`check_inline_asm`], which takes the final graph just before
//! instruction selection.

use super::builder::Builder;
use super::packed;
use super::rewrite::{Outcome, Rewriter};
use crate::analysis::uniformity::Uniformity;
use crate::ir::inline_asm::{InlineAsm, Instruction, Modifier, Port, Signature};
use crate::ir::*;
use crate::isa::keeps_destination;
use crate::isa::{
    self, Action, Flags, Form, HardwareRegister, Immediate, Modifiers, Opcode, Place, Problem, Unit,
};
use crate::target::{Generation, Target, list};

/// `MSG_RTN_GET_REALTIME`. The other messages belong to the trap handler.
const REAL_TIME: i128 = 0x83;
/// gfx12's STATUS, STATE_PRIV and exception flags, which may be read only when no ALU instruction is in flight.
/// Source: `GCNHazardRecognizer`.
const UNSETTLED_REGISTERS: [u8; 4] = [2, 4, 17, 18];

/// The target's opcode for the mnemonic. One that the target spells the same way is preferred to one that only
/// other targets do.
fn row_on(asm: &InlineAsm, target: Target) -> Option<Opcode> {
    asm.rows().filter(|row| row.exists_on(target)).min_by_key(|row| *row.mnemonic(target) != *asm.mnemonic)
}

/// Builds the instruction, and returns the scalars that make up its results. `addresses` correspond to
/// [`InlineAsm::accesses`]; each is a byte offset or a pointer's address.
pub fn resolve(
    r: &mut Rewriter,
    data: &NodeData,
    asm: &InlineAsm,
    addresses: [Option<Value>; 2],
    target: Target,
) -> Outcome<Values> {
    let name = &asm.mnemonic;
    let message = match row_on(asm, target) {
        Some(row) => match (Resolver { r, asm, row, target }).build(data, addresses) {
            Ok(results) => return Ok(results),
            Err(problem) => format!("`{name}` on {target}: {problem}"),
        },
        None => {
            let others = Target::ALL.iter().copied().filter(|&other| row_on(asm, other).is_some());
            let kind = if asm.landing.is_some() { " to LDS" } else { "" };
            format!("{target} has no `{name}`{kind}; it is on {}", list(others))
        }
    };
    Err(Diagnostic::new(data.origin.location, message))
}

struct Resolver<'a, 'b> {
    r: &'a mut Rewriter<'b>,
    asm: &'a InlineAsm,
    row: Opcode,
    target: Target,
}

impl Resolver<'_, '_> {
    fn build(&mut self, data: &NodeData, [address, landing]: [Option<Value>; 2]) -> Result<Values, String> {
        let (asm, row, old) = (self.asm, self.row, self.r.old);
        let (signature, [_, inputs, values]) = (asm.signature(), asm.split(&data.operands));
        let mut instruction = self.modified(values)?;
        let pattern = self.pattern(&instruction)?;
        if matches!(row.info().action, isa::Action::Load(element) if element.part != isa::Part::Whole)
            && self.target.caps().may_have_sram_ecc()
        {
            return Err(
                "with SRAM ECC it clears the half that it should keep; load the whole register, and merge"
                    .into(),
            );
        }
        let mut operands = Values::from_iter(address.into_iter().chain(landing));
        instruction.inputs.extend(landing.map(|_| (Port::Landing, 1)));

        let mut inputs: Vec<_> = signature.values().zip(inputs.iter().copied()).collect();
        if let [(Port::Field(_), id), (_, offset), (_, size)] = inputs[..] {
            let bits = self.hardware_register([id, offset, size])?;
            operands.push(self.r.builder.u32(bits.into()));
            instruction.inputs.push((Port::Source(0), 1));
            inputs.clear();
        }
        let kept = asm.settings(values).find(|(modifier, _)| *modifier == Modifier::Old);
        let keeps = keeps_destination(row, instruction.form, &instruction.modifiers);
        match (kept, keeps && !row.info().has(Flags::READS_DST)) {
            (Some((_, old)), true) => inputs.push((Port::Destination(0), old[0])),
            (None, true) => {
                operands.push(self.r.builder.u32(0));
                instruction.inputs.push((Port::Destination(0), 1));
            }
            (Some(_), false) => {
                return Err(
                    "`old` is for a result of which DPP, SDWA or `op_sel` leaves a part unwritten".into()
                );
            }
            (None, false) => {}
        }
        for (port, value) in inputs {
            let position = signature.inputs.iter().position(|&other| other == port);
            let what = position.map_or("`old`".into(), |index| format!("operand {}", index + 1));
            let words = self.input(&pattern, port, value).map_err(|problem| format!("{what} {problem}"))?;
            instruction.inputs.push((port, words.len() as u8));
            operands.extend(words);
        }

        let mut types = Vec::new();
        for (&port, &result) in signature.outputs.iter().zip(&data.results) {
            let ty = &old.values[result].ty;
            let count =
                self.words(&pattern, port, ty, keeps).map_err(|problem| format!("its result {problem}"))?;
            let word = if ty.scalar() == Scalar::Bool { Scalar::Bool } else { Scalar::U32 };
            types.extend(std::iter::repeat_n(Type::from(word), count.into()));
            instruction.outputs.push((port, count));
        }
        let b = &mut self.r.builder;
        let words = b.operation(Operation::Instruction(Box::new(instruction.clone())), &operands, &types);
        let results = instruction.results(&words).zip(&data.results);
        Ok(results.flat_map(|((_, words), &result)| parts(b, words, &old.values[result].ty)).collect())
    }

    fn constant(&mut self, value: Value) -> Option<i128> {
        let Type::Scalar(ty) = self.r.old.values[value].ty else { return None };
        let value = self.r.value(value);
        self.r.builder.graph.constant(value).map(|bits| ty.integer(bits))
    }

    /// The instruction with its modifiers set, but no operands yet.
    fn modified(&mut self, values: &[Value]) -> Result<Instruction, String> {
        let asm = self.asm;
        let mut settings = Vec::new();
        for (modifier, values) in
            asm.settings(values).filter(|(modifier, _)| !matches!(modifier, Modifier::Old | Modifier::Lds))
        {
            let name = modifier.name();
            let number = |&value: &Value| {
                let number = self.constant(value).ok_or(format!("`{name}` {MUST_BE_CONSTANT}"))?;
                let objection = modifier.objection(number);
                objection
                    .map_or(Ok(number), |range| Err(format!("`{name}` takes {range}, but this is {number}")))
            };
            settings.push((modifier, values.iter().map(number).collect::<Result<_, _>>()?));
        }
        let addressing = Addressing::Bytes { align: 1, unit: Scalar::U32 };
        let access = asm.access.clone().map(|access| Access { addressing, ..access });
        // A minus sign on a packed source negates both of its halves.
        let is_packed = matches!(self.row.info().encoding, isa::Encoding::Packed | isa::Encoding::Wmma);
        let (neg, abs) = (asm.signs.neg, asm.signs.abs);
        let modifiers =
            Modifiers { neg, abs, neg_hi: if is_packed { neg } else { 0 }, ..Modifiers::default() };
        let (inputs, outputs) = Default::default();
        let mut instruction = Instruction {
            row: self.row,
            form: None,
            modifiers,
            access,
            landing: asm.landing,
            inputs,
            outputs,
        };
        instruction.modify(&settings, asm.signs.sext)?;
        if instruction.access.as_ref().is_some_and(|access| !access.cache.is_default()) {
            if instruction.modifiers.cache != isa::Cache::default() {
                return Err("it has cache bits of its own, and is under `#[cache(..)]` too".into());
            } else if self.row.info().unit == Unit::Smem {
                return Err("a scalar load has no cache policy, but is under `#[cache(..)]`".into());
            }
        }
        Ok(instruction)
    }

    fn pattern(&self, instruction: &Instruction) -> Result<isa::Instruction, String> {
        let problem = match instruction.pattern(self.target) {
            Ok(pattern) => match instruction.ignored_modifier(self.target) {
                Some(reason) => reason.into(),
                None => return Ok(pattern),
            },
            Err(problem) => match (problem, instruction.form) {
                (Problem::Form | Problem::Kind(_), Some(Form::Sdwa(_))) => "it has no such SDWA form".into(),
                (Problem::Form | Problem::Kind(_), Some(_)) => "it has no such DPP form".into(),
                (Problem::NoSuchRegister(_), _) if self.row.info().unit == Unit::Matrix => {
                    "it has no such format".into()
                }
                (Problem::NoSuchRegister(_), _) => "its encoding reaches only some of the registers".into(),
                _ => problem.to_string(),
            },
        };
        let works = |&other: &Target| {
            instruction.pattern(other).is_ok() && instruction.ignored_modifier(other).is_none()
        };
        let others = list(Target::ALL.iter().copied().filter(works));
        Err(if others.is_empty() { problem } else { format!("{problem}; as written, it is on {others}") })
    }

    fn hardware_register(&mut self, fields: [Value; 3]) -> Result<u16, String> {
        let [Some(id), Some(offset), Some(size)] = fields.map(|field| self.constant(field)) else {
            return Err(format!("each operand {MUST_BE_CONSTANT}"));
        };
        let [id, offset, size] = [id, offset, size].map(|field| u8::try_from(field).unwrap_or(u8::MAX));
        if self.target.caps().generation >= Generation::Gfx12 && UNSETTLED_REGISTERS.contains(&id) {
            return Err(format!(
                "register {id} depends on the instructions in flight, which the compiler orders"
            ));
        }
        let bits = HardwareRegister { id, offset, size }.pack().filter(|_| offset + size <= 32);
        bits.ok_or(
            "it takes a register's number, 0 to 63, then the first and the count of its 32 bits".into(),
        )
    }

    fn input(&mut self, pattern: &isa::Instruction, port: Port, value: Value) -> Result<Values, String> {
        let ty = &self.r.old.values[value].ty;
        if let Some(Place::Immediate(meaning)) = port.slot(self.row).map(|slot| slot.place) {
            let number = self.constant(value).ok_or(MUST_BE_CONSTANT)?;
            let (least, most) = match meaning {
                Immediate::Message if number != REAL_TIME => {
                    return Err(format!("must be {REAL_TIME}, which asks for the real time"));
                }
                Immediate::Signed => (i16::MIN.into(), i16::MAX.into()),
                _ => (0, u16::MAX.into()),
            };
            if !(least..=most).contains(&number) {
                return Err(format!("takes {least} to {most}, but this is {number}"));
            }
            return Ok(Values::from_elem(self.r.builder.u32((number as u16).into()), 1));
        }
        self.words(pattern, port, ty, true)?;
        let parts = self.r.flatten(&[value]);
        if port.is_immediate(self.row)
            && parts.iter().any(|&part| self.r.builder.ranges[part].single().is_none())
        {
            return Err(MUST_BE_CONSTANT.into());
        }
        Ok(match ty {
            // These already sit in the low bits of a register, and the instruction does not read the bits above.
            Type::Scalar(
                Scalar::Bool | Scalar::U8 | Scalar::I8 | Scalar::U16 | Scalar::I16 | Scalar::F16,
            ) => parts,
            _ => packed::words(&mut self.r.builder, &parts).into(),
        })
    }

    /// Checks that the port can hold the type, and returns how many values the port takes. `is_whole` allows a
    /// 16-bit port to have a type that fills its register; otherwise the other half is undefined.
    fn words(&self, pattern: &isa::Instruction, port: Port, ty: &Type, is_whole: bool) -> Result<u8, String> {
        if std::iter::successors(Some(ty), |&ty| Some(ty.as_array()?.0)).any(|ty| ty.as_tile().is_some()) {
            return Err(format!("is one lane's own value, but this is `{ty}`"));
        }
        let (info, modifiers) = (self.row.info(), &pattern.modifiers);
        let Some(slot) = port.slot(self.row).filter(|slot| slot.ty != isa::Type::Mask) else { return Ok(1) };
        let count = pattern.width(self.target, slot);
        let (full, half) = match port {
            Port::Source(index) => (32 * u64::from(count), 1 << index),
            _ => (32 * u64::from(count), Modifiers::RESULT_HIGH),
        };
        let part = match (pattern.form, port) {
            (Form::Sdwa(sdwa), Port::Source(index)) => sdwa.srcs.get(usize::from(index)).copied(),
            (Form::Sdwa(sdwa), _) => Some(sdwa.dst),
            _ => None,
        };
        let part = part.filter(|&part| part != isa::Select::Dword).map(isa::Select::bits);
        let sizes = match (info.action, port) {
            _ if slot.ty.is_16_bit() && modifiers.op_sel & half != 0 => [full; 2],
            _ if let Some((first, bits)) = part => [(first + bits).next_power_of_two().into(), full],
            _ if slot.ty.is_16_bit() => [16, if is_whole { full } else { 16 }],
            (Action::Load(element) | Action::Store(element), _) if element.part != isa::Part::High => {
                [8 * u64::from(element.bytes), full]
            }
            (_, Port::Source(_)) if info.encoding == isa::Encoding::Mixed => {
                [if pattern.op_sel_hi() & !modifiers.op_sel & half != 0 { 16 } else { full }, full]
            }
            _ => [full; 2],
        };
        let bits = ty.count().saturating_mul(ty.scalar().bits().into());
        match sizes {
            _ if ty.scalar() == Scalar::Bool => Err(format!("is a number, but this is `{ty}`")),
            _ if sizes.contains(&bits) => Ok(count),
            [least, most] if least < most => {
                Err(format!("has {least} or {most} bits, but `{ty}` has {bits}"))
            }
            [_, most] => Err(format!("has {most} bits, but `{ty}` has {bits}")),
        }
    }
}

const MUST_BE_CONSTANT: &str = "must be a constant once loops are unrolled";

fn parts(b: &mut Builder, words: &[Value], ty: &Type) -> Values {
    match ty.scalar() {
        Scalar::Bool => words.into(),
        element => packed::elements(b, words.to_vec(), element, ty.count() as usize),
    }
}

/// Reports the first inline assembly instruction that has a divergent value in a scalar operand, that needs all
/// lanes where some may be inactive, or whose result is used although the target returns none.
pub fn check_inline_asm(graph: &Graph, target: Target) -> Outcome {
    let mut found = Vec::new();
    graph.walk(graph.body(), &mut |node, data| {
        if let Operation::Instruction(instruction) = &data.operation {
            found.push((node, data, instruction));
        }
    });
    if found.is_empty() {
        return Ok(());
    }
    let (uniformity, used) = (Uniformity::of(graph), graph.used_values());
    let group: u32 = graph.declarations.workgroup_size().iter().product();
    for (node, data, instruction) in found {
        let (row, info) = (instruction.row, instruction.row.info());
        let address = instruction.access.as_ref().map(|_| (Port::Address, &data.operands[..1]));
        let is_divergent = |&(port, values): &(Port, &[Value])| {
            port.is_scalar(row) && values.iter().any(|&value| !uniformity.is_uniform(value))
        };
        let exchanges = info.unit == Unit::Matrix || matches!(info.action, Action::LoadTransposed(..));
        let problem = if let Some((port, _)) =
            instruction.sources(&data.operands).chain(address).find(is_divergent)
        {
            let position = Signature::of(row, false).inputs.iter().position(|&other| other == port);
            let what = position.map_or("`lds`".into(), |index| format!("operand {}", index + 1));
            format!(
                "has one value of {what} for the whole wave, but this may differ between lanes; `uniform(..)` gives the first lane's"
            )
        } else if let Some(cause) =
            uniformity.parting(node).filter(|_| exchanges || row == Opcode::VWritelaneB32)
        {
            // An inactive lane's register may hold a different live value, from the path that the lane has taken.
            let line = graph.declarations.source.cite(cause);
            format!("may write to any lane, so all must be active, but lanes part ways on {line}")
        } else if exchanges && !group.is_multiple_of(target.wave_size()) {
            format!("needs whole waves of {}, but a workgroup has {group} work-items", target.wave_size())
        } else if info.may_return()
            && data.results.iter().any(|&result| used.contains(result))
            && instruction.pattern(target).is_ok_and(|pattern| pattern.dsts.is_empty())
        {
            format!("cannot return the old value on {target}")
        } else {
            continue;
        };
        return Err(Diagnostic::new(data.origin.location, format!("`{}` {problem}", row.mnemonic(target))));
    }
    Ok(())
}
