//! The rules that an instruction must satisfy, beyond fitting its fields. They are those of `llvm-mc` 22.
//!
//! [`operands`] is checked on both encoding and decoding, so the emulator may index its register files with a decoded
//! instruction's operands. [`modifiers`] and [`limits`] are checked only on encoding. Some rules exist only because
//! `llvm-mc` cannot spell a combination, since our assembly must always give the same words as our encoder.

use super::binding::{bindings, implied_mask};
use super::constant::is_inverse_tau;
use super::encode::lower;
use super::layout::{self, Field};
use super::{
    Action, Dialect, DppControl, Encoding, File, Flags, Form, Immediate, Info, Instruction, Modifiers,
    Number, Opcode, Operand, OutputScale, Place, Problem, Register, Scope, Select, Slot, Type, Unit, Unused,
    is_inline,
};
use crate::target::Generation;

fn require(holds: bool, problem: Problem) -> Result<(), Problem> {
    if holds { Ok(()) } else { Err(problem) }
}

/// Checks that the operands match the table's row in number, kind and width, and that each register exists and is
/// aligned.
pub(super) fn operands(dialect: Dialect, instruction: &Instruction) -> Result<(), Problem> {
    let Instruction { opcode, form, dsts, srcs, modifiers } = instruction;
    let info = opcode.info();
    let expected = match form {
        Form::Dual(second) | Form::Dual3(second) => (2, info.srcs.len() + second.info().srcs.len()),
        _ if info.may_return() && dsts.is_empty() => (0, info.srcs.len()),
        _ => (info.dsts.len(), info.srcs.len()),
    };
    require((dsts.len(), srcs.len()) == expected, Problem::OperandCount)?;
    let signs = modifiers.abs | modifiers.neg | modifiers.neg_hi;
    require(signs >> srcs.len() == 0, Problem::Modifier("signs on a source that it does not have"))?;

    let bound = dsts.iter().chain(&**srcs).zip(bindings(*opcode, *form, dsts.len()));
    for (index, (&operand, binding)) in bound.enumerate() {
        let width = instruction.width(dialect, binding.slot);
        require(kind_fits(info, binding.slot, index < dsts.len(), operand, width), Problem::Kind(index))?;
        require(
            !dialect.confines_accumulators() || is_confined(*opcode, binding.slot, operand),
            Problem::Kind(index),
        )?;
        // In the base field, the code of `exec_hi` is gfx10's way to say that there is no address at all.
        require(
            binding.slot.place != Place::Base || operand != Register::EXEC_HI.into(),
            Problem::Kind(index),
        )?;
        if let Operand::Register(register) = operand {
            // The registers from `null` up have whatever width they are read at.
            let elastic = register.is_null() || register.file == File::Scalar && register.index >= 128;
            require(register.count == width || elastic && register.count == 1, Problem::Width(index))?;
            require(exists(dialect, register, index < dsts.len()), Problem::NoSuchRegister(index))?;
            require(elastic || aligned(dialect, info, register), Problem::Alignment(index))?;
        }
    }
    Ok(())
}

/// gfx908's rules for where AGPRs must and must not be. A constant accumulator is also refused, because of an erratum.
fn is_confined(opcode: Opcode, slot: Slot, operand: Operand) -> bool {
    match (slot.ty, slot.place) {
        (Type::MatrixC, _) => operand.is_in(File::Accumulator),
        (_, Place::Data) => !operand.is_in(File::Accumulator),
        _ => opcode != Opcode::VAccvgprWriteB32 || !operand.is_in(File::Scalar),
    }
}

fn kind_fits(info: &Info, slot: Slot, result: bool, operand: Operand, width: u8) -> bool {
    let own = if info.unit.is_vector() { File::Vector } else { File::Scalar };
    let file = match operand {
        Operand::Register(register) => register.file,
        Operand::Off => {
            return match slot.place {
                Place::Address => info.unit == Unit::Scratch || width == 0,
                Place::Base => info.unit != Unit::Smem,
                Place::Offset | Place::Group => true,
                _ => false,
            };
        }
        Operand::Constant(bits) => {
            return match slot.place {
                _ if result => false,
                Place::Any => !matches!(slot.ty, Type::MatrixA | Type::MatrixB),
                Place::Scalar => info.encoding != Encoding::Sopk,
                Place::Offset => info.unit == Unit::Buffer || bits == 0,
                Place::Vector => info.unit == Unit::Matrix && !info.is_sparse(),
                Place::Literal | Place::Immediate(_) => true,
                _ => false,
            };
        }
    };
    match slot.place {
        Place::Any if info.unit == Unit::Matrix => file != File::Scalar,
        Place::Any => file == own || !result && file == File::Scalar,
        Place::Data => file == own || own == File::Vector && file == File::Accumulator,
        Place::Vector if info.encoding == Encoding::WmmaScaled => file != File::Accumulator,
        Place::Vector | Place::Address | Place::LdsAddress => file == File::Vector,
        Place::Accumulator => file == File::Accumulator,
        Place::Scalar | Place::Base | Place::Resource | Place::Offset | Place::Group => file == File::Scalar,
        Place::Literal | Place::Immediate(_) => false,
    }
}

fn exists(dialect: Dialect, register: Register, written: bool) -> bool {
    let (caps, range) = (dialect.target.caps(), register.indices());
    let gfx9 = caps.generation == Generation::Gfx9;
    let end = match (register.file, range.start) {
        (File::Vector, _) => caps.vgprs as usize,
        (File::Accumulator, _) => caps.agprs as usize,
        (File::Scalar, 102..104) if gfx9 => 104,
        (File::Scalar, 0..106) => caps.sgprs as usize,
        (File::Scalar, 106..108) => 108,
        (File::Scalar, 108..124) => 124,
        (File::Scalar, 124) => return !gfx9,
        (File::Scalar, 125) => 126,
        (File::Scalar, 126..128) => 128,
        (File::Scalar, 230 | 231) => return !written && dialect.features().flat_scratch_base,
        (File::Scalar, 235..=238 | 253) => return !written,
        (File::Scalar, _) => 0,
    };
    register.count > 0 && range.end <= end
}

fn aligned(dialect: Dialect, info: &Info, register: Register) -> bool {
    let alignment = match (register.file, register.count) {
        (_, 1) => 1,
        (File::Scalar, 2) => 2,
        (File::Scalar, _) => 4,
        _ if matches!(info.action, Action::LoadTransposed(_, 6)) && register.count == 3 => 1,
        _ => 1 + u16::from(dialect.target.caps().even_vgpr_tuples),
    };
    register.index.is_multiple_of(alignment)
}

/// Whether the hardware looks for a literal after the instruction.
pub(super) fn has_room_for_literal(dialect: Dialect, instruction: &Instruction) -> bool {
    let unit = instruction.opcode.info().unit;
    match instruction.form {
        Form::Plain => matches!(unit, Unit::Salu | Unit::Branch | Unit::Control),
        Form::E32 | Form::Dual(_) => true,
        Form::E64 => dialect.features().long_literals && unit != Unit::Matrix,
        Form::Dpp(_) | Form::E64Dpp(_) | Form::Sdwa(_) | Form::Dual3(_) => false,
    }
}

/// Whether this slot may hold a literal: the hardware must look for one, and the assembler must allow it there.
pub(super) fn takes_literal(dialect: Dialect, instruction: &Instruction, slot: Slot) -> bool {
    let info = instruction.opcode.info();

    has_room_for_literal(dialect, instruction)
        && (slot.place == Place::Any || slot.ty.is_float())
        && info.encoding != Encoding::Mixed
}

/// Checks that the opcode takes the instruction's form and each of its modifiers.
pub(super) fn modifiers(dialect: Dialect, instruction: &Instruction) -> Result<(), Problem> {
    form(dialect, instruction)?;
    if instruction.modifiers == Modifiers::default() {
        return Ok(());
    }
    if let Some(halves) = instruction.halves() {
        return halves.iter().try_for_each(|half| alu_modifiers(dialect, half));
    }
    match instruction.opcode.info().unit {
        Unit::Matrix => matrix_modifiers(dialect, instruction),
        unit if unit.is_valu() => alu_modifiers(dialect, instruction),
        _ => memory_modifiers(dialect, instruction),
    }
}

fn form(dialect: Dialect, instruction: &Instruction) -> Result<(), Problem> {
    let (info, generation) = (instruction.opcode.info(), dialect.generation());
    let early = generation < Generation::Gfx11;
    let fits = match instruction.form {
        Form::E64 if instruction.opcode == Opcode::VDot4cI32I8 => generation == Generation::Gfx9,
        Form::Dpp(dpp) if dpp.fetch_inactive && generation == Generation::Gfx9 => false,
        Form::Dpp(_) if early => info.has(Flags::DPP) && !matches!(info.action, Action::Compare(_)),
        Form::Dpp(_) => info.has(Flags::DPP),
        Form::E64Dpp(_) => {
            info.has(Flags::DPP)
                && !early
                && instruction
                    .srcs
                    .iter()
                    .take(if info.encoding == Encoding::Packed { 3 } else { 2 })
                    .all(|src| src.is_in(File::Vector))
        }
        Form::Sdwa(_) if !early || !info.has(Flags::SDWA) => false,
        Form::Sdwa(sdwa) => {
            let extends = |index: usize| info.srcs.get(index).is_some_and(|slot| !slot.ty.is_float());
            let narrow_float = info.dsts[0].ty != Type::Mask && !selects_result(info);
            let whole = (sdwa.dst, sdwa.unused) == (Select::Dword, Unused::Pad);
            (0..2).all(|index| !sdwa.sext[index] || extends(index) && !info.takes_neg(index) && !narrow_float)
                && (whole || selects_result(info))
        }
        // The assembler picks VOPD3 only when VOPD cannot hold the instruction, so we must too. A negated constant does
        // not force VOPD3, because the assembler folds the sign into the constant.
        Form::Dual3(second) => {
            let is_folded = |(at, src): (usize, &Operand)| {
                instruction.modifiers.neg >> at & 1 != 0 && src.constant().is_some()
            };
            !instruction.srcs.iter().enumerate().any(is_folded)
                && lower(dialect, &instruction.with_form(Form::Dual(second))).is_err()
        }
        _ => true,
    };
    require(fits, Problem::Form)
}

/// Whether the SDWA form has `dst_sel`.
pub(super) fn selects_result(info: &Info) -> bool {
    let masked_or_paired = info.dsts.first().is_none_or(|dst| matches!(dst.ty, Type::Mask | Type::PackedF32));
    !masked_or_paired && info.encoding != Encoding::ValuByteSource
}

fn alu_modifiers(dialect: Dialect, instruction: &Instruction) -> Result<(), Problem> {
    let (info, given) = (instruction.opcode.info(), &instruction.modifiers);
    let sources =
        |takes: &dyn Fn(usize) -> bool| (0..info.srcs.len()).map(|at| u8::from(takes(at)) << at).sum::<u8>();
    let (every, signed) = (sources(&|_| true), sources(&|at| info.takes_neg(at)));
    let floats = sources(&|at| info.srcs[at].ty.is_float());
    let vectors = sources(&|at| instruction.srcs[at].is_in(File::Vector));
    let halves = sources(&|at| info.srcs[at].ty.is_16_bit())
        | if info.dsts.first().is_some_and(|dst| dst.ty.is_16_bit()) { Modifiers::RESULT_HIGH } else { 0 };
    // Before gfx12, these choose their source's half by SDWA.
    let widens_pair = matches!(instruction.opcode, Opcode::VCvtPkF32Fp8 | Opcode::VCvtPkF32Bf8)
        && dialect.generation() >= Generation::Gfx12;
    let op_sel = match info.encoding {
        Encoding::Packed if !info.has(Flags::OP_SEL) => 0,
        Encoding::Packed | Encoding::Mixed => every,
        _ if matches!(info.action, Action::Scale(2, _, Number::Fp4)) => info.result_op_sel(),
        // These choose a source's byte with two bits, or are the lane permutations, which keep `fi` and `bound_ctrl` there.
        _ if info.has(Flags::OP_SEL) && halves == 0 => 0b11,
        _ if instruction.opcode == Opcode::VSwapB16 => Modifiers::RESULT_HIGH | 1,
        _ if dialect.features().spells_halves => halves & (vectors | Modifiers::RESULT_HIGH),
        _ if (info.has(Flags::OP_SEL) || widens_pair) && !instruction.form.is_short() => halves,
        _ => 0,
    };
    let gfx9 = dialect.generation() == Generation::Gfx9;
    let sdwa = matches!(instruction.form, Form::Sdwa(_));
    let dpp8 = matches!(instruction.form, Form::Dpp(dpp) if matches!(dpp.control, DppControl::Dpp8(_)));
    let float_result = info.dsts.first().is_some_and(|dst| dst.ty.is_float());
    let op_sel_hi = given.op_sel_hi.is_none_or(|bits| op_sel == every && bits & !every == 0);
    require(
        given.abs & !signed == 0 && (given.abs == 0 || info.has(Flags::ABS) && !dpp8),
        Problem::Modifier("abs"),
    )?;
    require(given.neg & !signed == 0 && given.neg_hi & !(signed & floats) == 0, Problem::Modifier("neg"))?;
    require(given.op_sel & !op_sel == 0 && op_sel_hi, Problem::Modifier("op_sel"))?;
    require(!given.clamp || info.has(Flags::CLAMP), Problem::Modifier("clamp"))?;
    require(
        given.omod == OutputScale::One || info.has(Flags::OMOD) && (float_result || !sdwa),
        Problem::Modifier("omod"),
    )?;
    require(
        given.byte_sel == 0 || !gfx9 || info.encoding == Encoding::ValuByteResult,
        Problem::Modifier("byte_sel"),
    )
}

fn matrix_modifiers(dialect: Dialect, instruction: &Instruction) -> Result<(), Problem> {
    let (info, given) = (instruction.opcode.info(), &instruction.modifiers);
    let Action::Matrix(shape) = info.action else { return Ok(()) };
    let (neg, neg_hi) = match shape.a {
        Number::I8 | Number::I4 => (0b011, 0),
        Number::F16 | Number::Bf16 => (0b111, 0b111),
        Number::F32 => (0b111, 0b100),
        _ => (0b100, 0b100),
    };
    let op_sel = if dialect.features().replicated_matrices && shape.c.bits() == 16 { 0b100 } else { 0 };
    // The third source of a sparse MMA holds indices, which have no sign.
    let signed = if shape.sparse { 0b011 } else { 0b111 };
    require(
        given.neg & !(neg & signed) == 0 && given.neg_hi & !(neg_hi & signed) == 0,
        Problem::Modifier("neg"),
    )?;
    require(given.op_sel & !op_sel == 0, Problem::Modifier("op_sel"))?;
    let last_abid = match (info.encoding, shape.a) {
        (_, Number::Selected) => 0,
        (Encoding::Wmma, Number::I4) => u8::from(shape.k < 64),
        (Encoding::Wmma, _) => 1,
        _ => u8::MAX,
    };
    let matrix = given.matrix;
    require(matrix.abid <= last_abid, Problem::Modifier("abid"))?;
    require(matrix.b_format == 0 || !shape.sparse, Problem::Modifier("blgp"))?;
    require(
        matrix.a_scale_format.max(matrix.b_scale_format) < 3,
        Problem::Modifier("that format of scales"),
    )?;
    require(!given.clamp || info.has(Flags::CLAMP), Problem::Modifier("clamp"))
}

fn memory_modifiers(dialect: Dialect, instruction: &Instruction) -> Result<(), Problem> {
    let (info, given) = (instruction.opcode.info(), &instruction.modifiers);
    if info.srcs.is_empty() && info.unit != Unit::Ds {
        // A cache-control instruction takes only the modifiers that say which caches it acts on.
        let (cache, mut only) = (given.cache, Modifiers::default());
        if info.unit.is_vmem() {
            (only.cache.sc0, only.cache.sc1, only.cache.scope) = (cache.sc0, cache.sc1, cache.scope);
        }
        return require(*given == only, Problem::Modifier("modifiers of an access"));
    }
    if info.is_scalar_prefetch() {
        let only = Modifiers { offset: given.offset, ..Modifiers::default() };
        return require(*given == only, Problem::Modifier("modifiers of an access"));
    }
    let hint = match (info.action, given.cache.th) {
        (Action::Atomic(..), _) if instruction.dsts.is_empty() => true,
        // The assembler mistakes hint 2 at system scope for a bypass.
        (Action::Atomic(..), th) => th < 4 && (th, given.cache.scope) != (2, Scope::System),
        (_, th) => th != 7 || writes_with_hint(instruction.opcode),
    };
    require(hint, Problem::Modifier("that temporal hint"))?;
    let float_atomic = matches!(info.action, Action::Atomic(_, ty) if ty.is_float());
    require(!(given.cache.scc && float_atomic), Problem::Modifier("scc"))?;
    // The assembler drops `sc1` from some float atomics on AGPRs.
    let accumulated = float_atomic && instruction.srcs.iter().any(|src| src.is_in(File::Accumulator));
    require(!(given.cache.sc1 && accumulated), Problem::Modifier("sc1"))?;
    // It drops `dlc` from all of gfx10's buffer atomics.
    let loses_dlc =
        dialect.generation() == Generation::Gfx10 && info.unit == Unit::Buffer && info.may_return();
    require(!(given.cache.dlc && loses_dlc), Problem::Modifier("dlc"))?;
    let has = |place| {
        info.srcs
            .iter()
            .zip(&*instruction.srcs)
            .any(|(slot, src)| slot.place == place && src.register().is_some())
    };
    let scalable = match info.unit {
        Unit::Smem => true,
        Unit::Scratch => has(Place::Address),
        _ => has(Place::Base) && info.action != Action::CacheControl,
    };
    require(!given.scale_offset || scalable, Problem::Modifier("scale_offset"))
}

/// Whether the opcode's temporal hints are a store's.
pub(super) fn writes_with_hint(opcode: Opcode) -> bool {
    opcode.info().writes_memory() || opcode == Opcode::TensorStoreFromLds
}

/// Checks the limits that concern several operands at once, such as the constant bus, and the per-opcode exceptions.
pub(super) fn limits(dialect: Dialect, instruction: &Instruction, literal: bool) -> Result<(), Problem> {
    let Instruction { opcode, dsts, srcs, .. } = instruction;
    let info = opcode.info();
    let last = dsts.len() + srcs.len().saturating_sub(1);
    if let Some(index) = (0..info.srcs.len()).find(|&index| !source_is_allowed(dialect, instruction, index)) {
        return Err(Problem::Kind(dsts.len() + index));
    }
    if let Some(index) =
        info.dsts.iter().zip(&**dsts).position(|(&slot, &dst)| is_barred(*opcode, slot, true, dst))
    {
        return Err(Problem::Kind(index));
    }
    if info.unit.is_vmem() && matches!(info.action, Action::Atomic(_, ty) if ty.is_float()) {
        let may_return = dialect.target.caps().float_atomics_return;
        require(may_return || dsts.is_empty(), Problem::OperandCount)?;
    }
    // On gfx10, these atomics must return the old value.
    let is_clamped = matches!(opcode, Opcode::BufferAtomicCsubU32 | Opcode::GlobalAtomicCsubU32);
    require(
        !is_clamped || !dsts.is_empty() || dialect.generation() > Generation::Gfx10,
        Problem::OperandCount,
    )?;
    match info.unit {
        Unit::Valu | Unit::Trans => {
            if info.has(Flags::WRITES_EXEC) && !dialect.features().cmpx_writes_mask {
                require(dsts[0] == implied_mask(dialect, info).into(), Problem::Kind(0))?;
            }
            constant_bus(dialect, instruction, literal)?;
            instruction.halves().map_or(Ok(()), |halves| banks(dialect, instruction.form, &halves))
        }
        Unit::Matrix => match (dsts[0], srcs[2]) {
            (Operand::Register(d), Operand::Register(c)) if d.count > 4 => {
                require(d == c || !d.overlaps(c), Problem::Overlap)
            }
            _ => Ok(()),
        },
        _ if info.returns_in_data() && !dsts.is_empty() => {
            let start = |operand: Operand| operand.register().map(|register| register.part(0, 1));
            require(start(dsts[0]) == start(srcs[0]), Problem::Kind(0))
        }
        Unit::Flat => require(
            dialect.features().flat_scratch_base || srcs.last() == Some(&Operand::Off),
            Problem::Kind(last),
        ),
        Unit::Scratch => {
            let number = opcode.number(dialect.target).ok_or(Problem::Absent)?;
            let free = layout::base(dialect, info, number, Form::Plain)
                .is_some_and(|(layout, _)| layout.has(Field::HasAddress));
            require(
                free || (srcs[0] == Operand::Off) != (srcs.last() == Some(&Operand::Off)),
                Problem::Kind(last),
            )
        }
        Unit::Tensor => {
            let off = [0, 1, 2, 3].map(|group| srcs[group] == Operand::Off);
            require(!off[0] && !off[1] && off[2] == off[3], Problem::Kind(last))
        }
        Unit::Control | Unit::Salu | Unit::Smem => immediate(instruction),
        _ => Ok(()),
    }
}

/// Whether `operand` is a special scalar register that this slot does not take.
fn is_barred(opcode: Opcode, slot: Slot, result: bool, operand: Operand) -> bool {
    use Opcode::*;
    let is_special =
        |register: &Register| register.file == File::Scalar && register.index >= Register::M0.index;
    let Some(register) = operand.register().filter(is_special) else { return false };
    let (is_m0, is_exec) = (register == Register::M0, register.overlaps(Register::EXEC));
    let is_read_only = !is_m0 && !is_exec;
    match (opcode, opcode.info().unit, slot.place) {
        (VReadlaneB32 | VReadfirstlaneB32, ..) => result && is_m0,
        (SSetpcB64 | SMovrelsB32 | SMovrelsB64, ..) => is_read_only,
        (_, Unit::Trans, _) => result && is_exec,
        (_, Unit::Smem, Place::Base | Place::Offset) => is_read_only,
        (_, Unit::Smem, place) => result || place == Place::Data,
        (_, _, Place::Base) => is_exec,
        _ => false,
    }
}

/// The exceptions to what a source's slot allows.
fn source_is_allowed(dialect: Dialect, instruction: &Instruction, index: usize) -> bool {
    use Opcode::*;
    let slot = instruction.opcode.info().srcs[index];
    let (ty, Modifiers { abs, neg, op_sel, .. }) = (slot.ty, instruction.modifiers);
    match (instruction.opcode, instruction.srcs[index]) {
        (opcode, src) if is_barred(opcode, slot, false, src) => false,
        (SWaitcntVscnt | SWaitcntVmcnt | SWaitcntExpcnt | SWaitcntLgkmcnt, Operand::Register(register)) => {
            register.is_null()
        }
        (SBarrierSignal | SBarrierSignalIsfirst, Operand::Register(register)) => register == Register::M0,
        (SSetpcB64 | SMovrelsB32 | SMovrelsB64, Operand::Constant(_)) => false,
        // What a constant means to these differs between targets.
        (VPkFmacF16 | VCvtPkF32Fp8 | VCvtPkF32Bf8 | VCvtPkFp8F16 | VCvtPkBf8F16, Operand::Constant(_)) => {
            false
        }
        // The assembler reads this exponent as a float.
        (VLdexpF16, Operand::Constant(exponent)) if index == 1 => {
            is_inline(ty, exponent) && !matches!(instruction.form, Form::Sdwa(_))
        }
        // On gfx11 the assembler does not take 1 / 2π as an accumulator.
        (_, Operand::Constant(bits)) if ty == Type::MatrixC && dialect.features().replicated_matrices => {
            !is_inverse_tau(instruction.constant_type(dialect, index), bits)
        }
        (GlobalAtomicAddF32 | GlobalAtomicPkAddF16, data) if data.is_in(File::Accumulator) => {
            instruction.dsts.is_empty()
        }
        (VCmpClassF16 | VCmpxClassF16, Operand::Constant(classes)) if index == 1 => classes < 1 << 10,
        (_, Operand::Constant(_))
            if index == 0 && matches!(instruction.opcode.info().action, Action::Scale(..)) =>
        {
            false
        }
        // The assembler has no spelling for this.
        (_, Operand::Constant(bits)) if ty == Type::F64 => {
            (abs | neg) >> index & 1 == 0 || is_inline(ty, bits)
        }
        (_, Operand::Register(register)) if ty == Type::PackedF32 && register.file == File::Scalar => {
            dialect.features().packed_scalar_pairs || (op_sel | instruction.op_sel_hi()) >> index & 1 == 0
        }
        _ => true,
    }
}

/// Checks that an immediate fits the hardware's counter or level, which the assembler does not do.
fn immediate(instruction: &Instruction) -> Result<(), Problem> {
    use Opcode::*;
    let largest = match instruction.opcode {
        SSetprio => 3,
        SWaitcntExpcnt => 7,
        SNop | SSetGprIdxOn | SSetGprIdxMode => 15,
        SWaitKmcnt => 31,
        opcode if opcode.info().is_scalar_prefetch() => 31,
        SWaitLoadcnt | SWaitStorecnt | SWaitDscnt | SWaitXcnt | SWaitAsynccnt | SWaitTensorcnt
        | SWaitcntVscnt | SWaitcntVmcnt | SWaitcntLgkmcnt => 63,
        _ if instruction
            .opcode
            .info()
            .srcs
            .last()
            .is_some_and(|slot| slot.place == Place::Immediate(Immediate::Delay)) =>
        {
            0x7ff
        }
        _ => return Ok(()),
    };
    require(instruction.immediate() <= Some(largest), Problem::Field("immediate"))
}

/// Checks that a VALU instruction reads no more distinct scalar registers and literals than the constant bus carries.
fn constant_bus(dialect: Dialect, instruction: &Instruction, literal: bool) -> Result<(), Problem> {
    let info = instruction.opcode.info();
    let implicit = [(Flags::READS_VCC, Register::vcc(dialect.wave_size)), (Flags::READS_M0, Register::M0)];
    let implicit = implicit.into_iter().filter_map(|(flag, register)| info.has(flag).then_some(register));
    let scalar = |register: &Register| register.file == File::Scalar && !register.is_null();
    // gfx9's `v_writelane` has a path of its own for a lane number in M0.
    let counted = match instruction.opcode {
        Opcode::VWritelaneB32 if instruction.srcs[1] == Register::M0.into() => &instruction.srcs[..1],
        _ => &instruction.srcs[..],
    };
    let registers = counted.iter().filter_map(|src| src.register()).filter(scalar).chain(implicit);
    let distinct = registers
        .clone()
        .enumerate()
        .filter(|&(at, register)| !registers.clone().take(at).any(|earlier| earlier == register));
    let limit = match instruction.opcode {
        Opcode::VLshlrevB64 | Opcode::VLshrrevB64 | Opcode::VAshrrevI64 => 1,
        _ => dialect.features().constant_bus,
    };
    // A VCC that the encoding implies takes its own place on the bus, even if VCC is also an explicit source.
    let selections =
        instruction.halves().into_iter().flatten().filter(|half| half.opcode == Opcode::VCndmaskB32).count();
    let named = instruction.srcs.iter().filter(|&&src| src == Register::VCC_LO.into()).count();
    let twice = match instruction.form {
        Form::Dual(_) => selections > 0 && named > selections,
        Form::Sdwa(_) if info.srcs.iter().any(|slot| slot.ty == Type::Mask) => named > 1,
        _ => info.has(Flags::READS_VCC) && named > 0,
    };
    // The literal takes one place for each width at which it is read.
    let is_read = |wide: bool| {
        info.srcs.iter().zip(&*instruction.srcs).any(|(slot, src)| {
            slot.ty.is_64_bit() == wide && src.constant().is_some_and(|bits| !is_inline(slot.ty, bits))
        })
    };
    let literals = usize::from(literal) + usize::from(literal && is_read(true) && is_read(false));
    require(distinct.count() + literals + usize::from(twice) <= limit, Problem::ConstantBus)
}

/// Checks that the halves of a VOPD instruction read each source position from different VGPR banks, and that their
/// results do not overlap.
pub(super) fn banks(dialect: Dialect, form: Form, [x, y]: &[Instruction; 2]) -> Result<(), Problem> {
    let vopd3 = matches!(form, Form::Dual3(_));
    let vector = |half: &Instruction, position: usize| {
        let tied = half.dsts.iter().filter(|_| half.opcode.info().has(Flags::READS_DST));
        let operand = half.srcs.iter().chain(tied).nth(position)?;
        operand.register().filter(|register| register.file == File::Vector)
    };
    let moves =
        dialect.generation() >= Generation::Gfx12 && !vopd3 && [x.opcode, y.opcode] == [Opcode::VMovB32; 2];
    for position in 0..3 {
        let (Some(a), Some(b)) = (vector(x, position), vector(y, position)) else { continue };
        let banks = if position == 2 && !vopd3 { 2 } else { 4 };
        let shared = a.indices().any(|a| b.indices().any(|b| a % banks == b % banks));
        require(!shared || moves || dialect.features().shared_dual_sources && a == b, Problem::Banks)?;
    }
    let apart = x.dsts[0].register().zip(y.dsts[0].register()).is_some_and(|(a, b)| !a.overlaps(b));
    require(apart, Problem::Banks)
}
