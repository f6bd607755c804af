//! Follows values that nothing has written.
//!
//! Compilers move, select and even compute on garbage, as long as it is thrown away. So reading it is no
//! fault: it spreads, by lane in vector registers and by bit in scalar ones, and is reported where it
//! decides something: an address, a branch, EXEC, or what is stored in global memory. Where following it
//! exactly would take the instruction's whole meaning, as with parts of registers and exchanges between
//! lanes, a result is undefined only if all that could go into it is.

use smallvec::SmallVec;
use wavesmith_runtime::isa::{
    Action, File, Flags, Instruction, Opcode, Operand, Place, Register, Type, Unit,
};
use wavesmith_runtime::object::Descriptor;
use wavesmith_runtime::target::{Generation, Target};

use crate::Wave;
use crate::check::flow::Node;
use crate::check::op::{Op, is_vector};

/// Where each register is in a wave's table: scalars, then VGPRs, then AGPRs.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    agprs: usize,
    len: usize,
}

const VGPRS: usize = 256;
/// Slots that pad a [`Footprint`]: no scalar register has these numbers.
const NEVER_WRITTEN: u16 = 254;
const NEVER_READ: u16 = 255;
const ALL_BITS: u64 = u32::MAX as u64;

/// The slots that an ordinary ALU instruction reads and writes.
pub(super) struct Footprint {
    ordinary: bool,
    vector_reads: [u16; 4],
    scalar_reads: [u16; 4],
    vector_writes: [u16; 2],
    scalar_writes: [u16; 3],
}

impl Layout {
    pub fn new(ops: &[Op], descriptor: &Descriptor) -> Self {
        let end = |file| {
            let named = ops.iter().flat_map(|op| op.reads.iter().chain(&op.writes));
            named
                .filter(|register| register.file == file)
                .map(|register| register.indices().end)
                .max()
                .unwrap_or(0)
        };
        let agprs = VGPRS + end(File::Vector).max(descriptor.vgprs as usize);
        Self { agprs, len: agprs + end(File::Accumulator) }
    }

    /// An indexed access can name a register past the table's end, which has no slots.
    fn slots(self, register: Register) -> impl Iterator<Item = usize> + Clone {
        let (start, end) = match register.file {
            File::Scalar if register.is_null() => (0, 0),
            File::Scalar => (0, NEVER_WRITTEN.into()),
            File::Vector => (VGPRS, self.agprs),
            File::Accumulator => (self.agprs, self.len),
        };
        start + register.indices().start..(start + register.indices().end).min(end)
    }

    pub fn footprint(self, op: &Op) -> Footprint {
        fn fill<const N: usize>(
            mut slots: impl Iterator<Item = usize>,
            padding: u16,
            fits: &mut bool,
        ) -> [u16; N] {
            let array = std::array::from_fn(|_| slots.next().map_or(padding, |slot| slot as u16));
            *fits &= slots.next().is_none();
            array
        }
        let slots = |registers: &[Register], vector: bool| {
            let wanted =
                |register: &&Register| is_vector(register) == vector && !register.overlaps(Register::EXEC);
            registers
                .iter()
                .filter(wanted)
                .flat_map(|&register| self.slots(register))
                .collect::<Vec<_>>()
                .into_iter()
        };
        let special =
            op.info.has(Flags::IGNORES_EXEC) || op.info.has(Flags::READS_M0) || sets_indexing(op.opcode());
        let mut fits = (op.is_salu() || op.is_valu()) && !special && !has_split_pair_rule(op);
        Footprint {
            vector_reads: fill(slots(&op.reads, true), NEVER_WRITTEN, &mut fits),
            scalar_reads: fill(slots(&op.reads, false), NEVER_WRITTEN, &mut fits),
            vector_writes: fill(slots(&op.writes, true), NEVER_READ, &mut fits),
            scalar_writes: fill(slots(&op.writes, false), NEVER_READ, &mut fits),
            ordinary: fits,
        }
    }
}

fn sets_indexing(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::SSetGprIdxOn | Opcode::SSetGprIdxOff)
}

/// gfx1250's packed `f32` instructions read only the low half of an SGPR pair. Source: `llc` 22.
pub(super) fn has_split_pair_rule(op: &Op) -> bool {
    op.target() == Target::Gfx1250
        && op
            .info
            .srcs
            .iter()
            .zip(&*op.instruction.srcs)
            .any(|(slot, source)| slot.ty == Type::PackedF32 && source.is_in(File::Scalar))
}

/// Where an undefined value was first read.
#[derive(Clone, Copy)]
pub(super) enum Origin {
    Register(Node, Register),
    Lds(Node),
}

/// An undefined value that decides something.
pub(super) struct Use {
    pub rule: &'static str,
    pub what: &'static str,
    pub lane: Option<u32>,
    pub origin: Origin,
}

/// One wave's undefined lanes and bits.
pub(super) struct Undefined {
    layout: Layout,
    table: Vec<u64>,
    /// By slot, once an instruction has put an undefined value there. Made on first need.
    origins: Vec<Option<Origin>>,
    /// `s_set_gpr_idx_on`'s mask of operands, and its index.
    indexing: Option<(u16, u16)>,
}

impl Undefined {
    /// A wave at its entry.
    pub fn new(layout: Layout, target: Target, descriptor: &Descriptor) -> Self {
        let generation = target.caps().generation;
        let mut table = vec![u64::MAX; layout.len];
        table[..VGPRS].fill(0);
        table[..target.caps().sgprs as usize].fill(ALL_BITS);
        let user =
            descriptor.user_sgprs.iter().map(|user| user.width()).sum::<u32>() + descriptor.preload.length;
        let ids =
            descriptor.group_ids.iter().filter(|&&enabled| enabled && generation < Generation::Gfx12).count();
        let system = ids
            + usize::from(descriptor.group_info)
            + usize::from(descriptor.scratch && target == Target::Gfx90a);
        table[..user as usize].fill(0);
        table[descriptor.user_sgpr_count as usize..][..system].fill(0);
        for register in [Register::VCC, Register::M0, Register::SCC] {
            table[register.indices()].fill(ALL_BITS);
        }
        table[VGPRS] = 0;
        Self { layout, table, origins: Vec::new(), indexing: None }
    }

    /// Executes an ordinary instruction whose inputs are all defined; false if this is not one.
    #[inline]
    pub fn try_step(&mut self, footprint: &Footprint, exec: u64) -> bool {
        let gather =
            |slots: [u16; 4]| slots.into_iter().fold(0, |all, slot| all | self.table[usize::from(slot)]);
        let undefined = gather(footprint.vector_reads) & exec | gather(footprint.scalar_reads);
        if undefined != 0 || !footprint.ordinary || self.indexing.is_some() {
            return false;
        }
        footprint.vector_writes.into_iter().for_each(|slot| self.table[usize::from(slot)] &= !exec);
        footprint.scalar_writes.into_iter().for_each(|slot| self.table[usize::from(slot)] = 0);
        true
    }

    /// Executes any instruction. What an LDS load brings is left to [`Undefined::taint`].
    pub fn step(&mut self, op: &Op, node: Node, wave: &Wave) -> Result<(), Use> {
        let instruction = self.resolve_indices(op, wave);
        let mut step = Step { state: self, op, node, wave, exec: wave.exec(), results: SmallVec::new() };
        match op.unit() {
            _ if op.is_valu() => match instruction.halves() {
                Some(halves) => halves.iter().for_each(|half| step.vector(half)),
                None => step.vector(&instruction),
            },
            Unit::Salu | Unit::Control => step.scalar(&instruction),
            Unit::Branch => step.branch()?,
            _ => step.memory()?,
        }
        let results = step.results;
        results.into_iter().try_for_each(|result| self.apply(result))
    }

    /// The lanes in which a register is undefined: all of them, for a scalar with an undefined bit.
    pub fn lanes(&self, register: Register) -> impl Iterator<Item = u64> {
        let spread = move |slot: usize| {
            if is_vector(&register) || self.table[slot] == 0 { self.table[slot] } else { u64::MAX }
        };
        self.layout.slots(register).map(spread)
    }

    /// Fails if any part of `register` is undefined in one of `lanes`.
    pub fn require(
        &self,
        register: Register,
        lanes: u64,
        node: Node,
        (rule, what): (&'static str, &'static str),
    ) -> Result<(), Use> {
        let Some((part, undefined)) =
            (0..).zip(self.lanes(register)).find(|(_, undefined)| undefined & lanes != 0)
        else {
            return Ok(());
        };
        let lane = is_vector(&register).then(|| (undefined & lanes).trailing_zeros());
        Err(Use { rule, what, lane, origin: self.origin(register.part(part, 1), node) })
    }

    /// Makes some lanes of one vector register undefined.
    pub fn taint(&mut self, register: Register, lanes: u64, origin: Origin) {
        for slot in self.layout.slots(register).filter(|_| lanes != 0) {
            self.table[slot] |= lanes;
            self.set_origin(slot, origin);
        }
    }

    fn set_origin(&mut self, slot: usize, origin: Origin) {
        self.origins.resize(self.layout.len, None);
        self.origins[slot] = Some(origin);
    }

    fn origin(&self, register: Register, reader: Node) -> Origin {
        let recorded = self.layout.slots(register).find_map(|slot| *self.origins.get(slot)?);
        recorded.unwrap_or(Origin::Register(reader, register))
    }

    fn apply(&mut self, Outcome { register, written, undefined, origin }: Outcome) -> Result<(), Use> {
        if let Some(origin) = origin.filter(|_| undefined != 0 && register.overlaps(Register::EXEC)) {
            let lane = Some(undefined.trailing_zeros());
            return Err(Use { rule: "undefined-branch", what: "which lanes are active", lane, origin });
        }
        for (part, slot) in self.layout.slots(register).enumerate() {
            let new = if is_vector(&register) {
                undefined & written
            } else {
                undefined >> (32 * (part % 2)) & ALL_BITS
            };
            self.table[slot] = self.table[slot] & !written | new;
            if let Some(origin) = origin.filter(|_| new != 0) {
                self.set_origin(slot, origin);
            }
        }
        Ok(())
    }

    /// The instruction with the registers that M0 or the index mode makes it use.
    fn resolve_indices(&mut self, op: &Op, wave: &Wave) -> Instruction {
        use Opcode::*;
        const SOURCE: u16 = 1;
        const RESULT: u16 = 8;
        let mut instruction = op.instruction;
        let m0 = || scalar_value(wave, Register::M0.into()) as u16 & 0x3ff;
        let indexing = match op.opcode() {
            VMovrelsB32 | SMovrelsB32 | SMovrelsB64 => Some((SOURCE, m0())),
            VMovreldB32 | SMovreldB32 | SMovreldB64 => Some((RESULT, m0())),
            VMovrelsdB32 => Some((SOURCE | RESULT, m0())),
            SSetGprIdxOn | SSetGprIdxOff => {
                self.indexing = instruction
                    .immediate()
                    .map(|mask| (mask, scalar_value(wave, instruction.srcs[0]) as u16 & 0xff));
                None
            }
            _ => self.indexing.filter(|_| op.is_valu()),
        };
        let Some((mask, index)) = indexing else { return instruction };
        let sources = instruction.srcs.iter_mut().zip([SOURCE, SOURCE << 1, SOURCE << 2]);
        for (operand, bit) in sources.chain(instruction.dsts.iter_mut().zip([RESULT])) {
            if let Operand::Register(register) = operand
                && mask & bit != 0
                && is_vector(register) == op.is_valu()
            {
                register.index += index;
            }
        }
        instruction
    }
}

/// A scalar operand of up to 64 bits. A special register whose value does not matter here gives 0.
pub(super) fn scalar_value(wave: &Wave, operand: Operand) -> u64 {
    match operand {
        Operand::Constant(bits) => bits,
        Operand::Register(register)
            if register.file == File::Scalar
                && register.index <= Register::EXEC_HI.index
                && !register.is_null() =>
        {
            register
                .indices()
                .take(2)
                .rev()
                .fold(0, |value, index| value << 32 | u64::from(wave.sgpr(index as _)))
        }
        _ => 0,
    }
}

/// What an instruction does to one destination.
struct Outcome {
    register: Register,
    /// Lanes of a vector register; all ones for a scalar.
    written: u64,
    /// Lanes of each vector register, or bits of a scalar or a pair.
    undefined: u64,
    origin: Option<Origin>,
}

/// One instruction being executed. All its sources are read before any result is applied.
struct Step<'a> {
    state: &'a Undefined,
    op: &'a Op,
    node: Node,
    wave: &'a Wave,
    exec: u64,
    results: SmallVec<[Outcome; 4]>,
}

impl Step<'_> {
    /// The lanes in which every register of an operand is undefined.
    fn lanes(&self, operand: Operand) -> u64 {
        operand.register().and_then(|register| self.state.lanes(register).reduce(|a, b| a & b)).unwrap_or(0)
    }

    /// The undefined bits of a scalar or a pair.
    fn bits(&self, operand: Operand) -> u64 {
        let slots = operand.register().into_iter().flat_map(|register| self.state.layout.slots(register));
        slots.zip([0, 32]).fold(0, |bits, (slot, shift)| bits | self.state.table[slot] << shift)
    }

    /// All lanes if the operand is undefined in every lane of the wave, and otherwise none.
    fn wholly(&self, operand: Operand) -> u64 {
        all_if(self.lanes(operand).trailing_ones() >= self.op.dialect.wave_size)
    }

    fn give(&mut self, instruction: &Instruction, register: Register, written: u64, undefined: u64) {
        let origin = (undefined != 0).then(|| {
            let parts = instruction
                .reads(self.op.dialect)
                .flat_map(|read| (0..read.count).map(move |part| read.part(part.into(), 1)));
            let culprit = parts.max_by_key(|&part| {
                let lanes = self.lanes(part.into());
                (lanes & undefined & self.exec != 0, lanes != 0)
            });
            self.state.origin(culprit.unwrap_or(register), self.node)
        });
        self.results.push(Outcome { register, written, undefined, origin });
    }

    fn vector(&mut self, instruction: &Instruction) {
        use Opcode::*;
        let (info, srcs, dsts) = (instruction.opcode.info(), &instruction.srcs, &instruction.dsts);
        let lane_bit =
            |operand| 1 << (scalar_value(self.wave, operand) % u64::from(self.op.dialect.wave_size));
        let source = |index: usize| match (info.srcs[index].ty, instruction.form.dpp()) {
            (Type::Mask, _) => self.bits(srcs[index]),
            (_, Some(_)) if index == 0 => self.wholly(srcs[0]),
            _ => self.lanes(srcs[index]),
        };
        let sources = || (0..srcs.len()).map(source);
        let mut written = self.exec;
        let mut undefined = match instruction.opcode {
            VCndmaskB32 | VCndmaskB16 => {
                let chosen = scalar_value(self.wave, srcs[2]);
                source(0) & !chosen | source(1) & chosen | source(2)
            }
            VReadfirstlaneB32 => all_if(source(0) & self.exec & self.exec.wrapping_neg() != 0),
            VReadlaneB32 => all_if(source(0) & lane_bit(srcs[1]) != 0 || source(1) != 0),
            VWritelaneB32 => {
                written = lane_bit(srcs[1]);
                all_if(self.bits(srcs[0]) == ALL_BITS)
            }
            VSwapB32 | VPermlane16SwapB32 | VPermlane32SwapB32 => self.wholly(dsts[0]) & self.wholly(dsts[1]),
            VPermB32 | VPackB32F16 | VAlignbitB32 | VAlignbyteB32 | VPkMovB32 => source(0) & source(1),
            VBfiB32 => source(1) & source(2),
            VLshlOrB32 | VAndOrB32 => source(0) & source(2),
            _ if self.op.is_permlane() => self.wholly(srcs[0]),
            _ if self.op.is_matrix() => self.wholly(srcs[0]) | self.wholly(srcs[1]) | source(2),
            _ if packs_two(instruction) => source(0) & source(1),
            _ => sources().fold(0, |all, lanes| all | lanes),
        };
        if let (Some(slot), Some(&old)) = (info.dsts.first(), dsts.first()) {
            if info.has(Flags::READS_DST) && slot.ty.is_float() {
                undefined |= self.lanes(old);
            } else if slot.ty.is_16_bit() && self.op.target().caps().generation > Generation::Gfx9 {
                undefined &= self.lanes(old);
            }
        }
        for (slot, register) in
            info.dsts.iter().zip(&**dsts).filter_map(|(slot, dst)| Some((slot, dst.register()?)))
        {
            match (register.file, slot.ty) {
                (File::Scalar, Type::Mask) => {
                    self.give(instruction, register, u64::MAX, undefined & self.exec)
                }
                (File::Scalar, _) => self.give(instruction, register, u64::MAX, undefined),
                _ => self.give(instruction, register, written, undefined & written),
            }
        }
        if info.has(Flags::WRITES_EXEC) {
            self.give(
                instruction,
                Register::exec(self.op.dialect.wave_size),
                u64::MAX,
                undefined & self.exec,
            );
        }
    }

    fn scalar(&mut self, instruction: &Instruction) {
        use Opcode::*;
        let (info, srcs) = (instruction.opcode.info(), &instruction.srcs);
        let scc = self.lanes(Register::SCC.into()) & all_if(info.has(Flags::READS_SCC));
        let width =
            if info.dsts.first().is_some_and(|slot| slot.ty.is_64_bit()) { u64::MAX } else { ALL_BITS };
        let operand = |operand| (scalar_value(self.wave, operand), self.bits(operand));
        let second = || srcs.get(1).map_or((self.exec, 0), |&source| operand(source));
        let (undefined, sure_ones) = match (instruction.opcode, truth_table(instruction.opcode)) {
            (_, Some(table)) => bitwise(table, operand(srcs[0]), second()),
            (SCselectB32 | SCselectB64, _) => (scc | self.bits(srcs[0]) & self.bits(srcs[1]), 0),
            (SPackLlB32B16 | SPackLhB32B16 | SPackHlB32B16 | SPackHhB32B16, _) => {
                (self.lanes(srcs[0]) & self.lanes(srcs[1]), 0)
            }
            _ => {
                let tied =
                    instruction.dsts.iter().filter(|_| matches!(instruction.opcode, SAddkI32 | SMulkI32));
                (srcs.iter().chain(tied).fold(scc, |all, &source| all | self.lanes(source)), 0)
            }
        };
        let (undefined, sure_ones) = (undefined & width, sure_ones & width);
        for register in instruction.writes(self.op.dialect) {
            let saves_exec = info.has(Flags::WRITES_EXEC) && !register.overlaps(Register::EXEC);
            let undefined = match register {
                Register::SCC => all_if(undefined != 0 && sure_ones == 0),
                _ if saves_exec => 0,
                _ => undefined,
            };
            self.give(instruction, register, u64::MAX, undefined);
        }
    }

    fn branch(&mut self) -> Result<(), Use> {
        for &read in &self.op.reads {
            let surely_not_zero = self.op.info.has(Flags::READS_VCC)
                && scalar_value(self.wave, read.into()) & !self.bits(read.into()) != 0;
            if !surely_not_zero {
                self.state.require(read, u64::MAX, self.node, ("undefined-branch", "a branch"))?;
            }
        }
        self.op.writes.iter().for_each(|&register| self.give(&self.op.instruction, register, u64::MAX, 0));
        Ok(())
    }

    fn memory(&mut self) -> Result<(), Use> {
        let (op, srcs) = (self.op, &self.op.instruction.srcs);
        let lanes = if op.unit().is_vector() { self.exec } else { u64::MAX };
        let exchanges = op.unit() == Unit::Ds && op.info.action == Action::Other;
        let undefined = srcs.last().filter(|_| exchanges).map_or(0, |&data| self.wholly(data));
        if !exchanges && op.info.action != Action::CacheControl {
            let addresses = op.info.srcs.iter().zip(&**srcs).filter(|(slot, _)| slot.place != Place::Data);
            let m0 = op.info.has(Flags::READS_M0).then_some(Register::M0);
            for register in addresses.filter_map(|(_, operand)| operand.register()).chain(m0) {
                self.state.require(register, lanes, self.node, ("undefined-address", "an address"))?;
            }
        }
        op.writes.iter().for_each(|&register| self.give(&op.instruction, register, lanes, undefined));
        Ok(())
    }
}

fn all_if(condition: bool) -> u64 {
    if condition { u64::MAX } else { 0 }
}

/// Whether it converts two sources into the two halves of its result.
fn packs_two(instruction: &Instruction) -> bool {
    let info = instruction.opcode.info();
    let packed = |ty| matches!(ty, Type::PackedB16 | Type::PackedF16 | Type::PackedBf16);
    info.dsts.first().is_some_and(|slot| packed(slot.ty)) && info.srcs.len() == 2 && !packed(info.srcs[0].ty)
}

/// For a bitwise scalar opcode, bit `2a + b` is its result for the bits `a` and `b`. With one source, `b`
/// is EXEC.
fn truth_table(opcode: Opcode) -> Option<u8> {
    use Opcode::*;
    Some(match opcode {
        SMovB32 | SMovB64 => 0b1100,
        SNotB32 | SNotB64 => 0b0011,
        SAndB32 | SAndB64 | SAndSaveexecB32 | SAndSaveexecB64 => 0b1000,
        SOrB32 | SOrB64 | SOrSaveexecB32 | SOrSaveexecB64 => 0b1110,
        SXorB32 | SXorB64 | SXorSaveexecB32 | SXorSaveexecB64 => 0b0110,
        SXnorB32 | SXnorB64 | SXnorSaveexecB32 | SXnorSaveexecB64 => 0b1001,
        SNandB32 | SNandB64 | SNandSaveexecB32 | SNandSaveexecB64 => 0b0111,
        SNorB32 | SNorB64 | SNorSaveexecB32 | SNorSaveexecB64 => 0b0001,
        SAndNot1B32 | SAndNot1B64 | SAndNot1SaveexecB32 | SAndNot1SaveexecB64 | SAndNot1WrexecB32
        | SAndNot1WrexecB64 => 0b0100,
        SAndNot0SaveexecB32 | SAndNot0SaveexecB64 | SAndNot0WrexecB32 | SAndNot0WrexecB64 => 0b0010,
        SOrNot1B32 | SOrNot1B64 | SOrNot1SaveexecB32 | SOrNot1SaveexecB64 => 0b1101,
        SOrNot0SaveexecB32 | SOrNot0SaveexecB64 => 0b1011,
        _ => return None,
    })
}

/// Takes each source's value and undefined bits. Gives the bits that could go either way, and those that
/// are sure to be set.
fn bitwise(table: u8, a: (u64, u64), b: (u64, u64)) -> (u64, u64) {
    let may_be = |(value, undefined): (u64, u64), bit: u8| undefined | if bit == 1 { value } else { !value };
    let may_give = |result: u8| {
        let rows = (0..4).filter(|row| table >> row & 1 == result);
        rows.fold(0, |bits, row| bits | may_be(a, row >> 1) & may_be(b, row & 1))
    };
    (may_give(0) & may_give(1), !may_give(0))
}
