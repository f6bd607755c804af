//! Small kernels written as instructions.
//!
//! Each takes a slice of `u32` and an `f32`. It starts with the buffer's address in `s[4:5]`, the work-item's
//! index in `v0`, and four times that in `v1`. Instruction `n` of its body is line `n + 1` of `test.rs`.

use wavesmith_runtime::isa::{
    HardwareRegister, Instruction, Modifiers, Opcode, Operand, Register, Waitcnt, encode,
};
use wavesmith_runtime::object::{
    self, Access, ArgumentKind, Arguments, EntryNeeds, KernelCode, Registers, SourceMap,
};
use wavesmith_runtime::target::{Generation, Target};

pub const LDS_BYTES: u32 = 1024;
const REPLAY_MODE: HardwareRegister = HardwareRegister { id: HardwareRegister::MODE, offset: 25, size: 1 };
pub const FEW: Registers = Registers { vgprs: 16, agprs: 0, sgprs: 24 };

pub fn v(index: u16) -> Operand {
    Register::vector(index, 1).into()
}

pub fn s(index: u16, count: u8) -> Operand {
    Register::scalar(index, count).into()
}

pub fn k(bits: u32) -> Operand {
    Operand::Constant(bits.into())
}

pub fn op(opcode: Opcode, dsts: &[Operand], srcs: &[Operand]) -> Instruction {
    Instruction::new(opcode, dsts, srcs)
}

pub fn at(offset: i32, instruction: Instruction) -> Instruction {
    instruction.with_modifiers(Modifiers { offset, ..instruction.modifiers })
}

pub fn load(result: u16, offset: u16) -> Instruction {
    op(Opcode::GlobalLoadB32, &[v(result)], &[v(offset), s(4, 2)])
}

pub fn store(offset: u16, data: u16) -> Instruction {
    op(Opcode::GlobalStoreB32, &[], &[v(offset), v(data), s(4, 2)])
}

/// `s_waitcnt` on a target before gfx12.
pub fn wait(target: Target, vm: Option<u8>, lgkm: Option<u8>) -> Instruction {
    Instruction::with_immediate(Opcode::SWaitcnt, Waitcnt { vm, exp: None, lgkm }.pack(target).unwrap())
}

pub fn words(target: Target, instruction: &Instruction) -> Vec<u32> {
    let mut words = Vec::new();
    encode(target, instruction, &mut words).unwrap();
    words
}

/// A code object whose kernel `test` has two waves.
pub fn file(target: Target, body: &[Instruction]) -> Vec<u8> {
    file_of_words(target, FEW, &body.iter().map(|instruction| words(target, instruction)).collect::<Vec<_>>())
}

/// The same, from each instruction's words: the decoder takes more than the encoder will write.
pub fn file_of_words(target: Target, registers: Registers, body: &[Vec<u32>]) -> Vec<u8> {
    file_of_waves(target, registers, 2, body)
}

pub fn file_of_waves(target: Target, registers: Registers, waves: u32, body: &[Vec<u32>]) -> Vec<u8> {
    let arrived = match target.caps().generation {
        Generation::Gfx12 => Instruction::with_immediate(Opcode::SWaitKmcnt, 0),
        _ => wait(target, None, Some(0)),
    };
    let entry = [
        op(Opcode::GlobalWb, &[], &[]),
        op(Opcode::VNop, &[], &[]),
        op(Opcode::SSetregImm32B32, &[], &[k(REPLAY_MODE.pack().unwrap().into()), k(1)]),
    ];
    let prologue = [
        op(Opcode::SLoadB64, &[s(4, 2)], &[s(0, 2), Operand::Off]),
        op(Opcode::VLshlrevB32, &[v(1)], &[k(2), v(0)]),
        arrived,
    ];
    let prologue = entry.iter().filter(|_| target == Target::Gfx1250).chain(&prologue);
    let prologue: Vec<_> = prologue.map(|instruction| words(target, instruction)).collect();
    let (mut code, mut source) = (Vec::new(), SourceMap::default());
    let [end, trap] = [op(Opcode::SEndpgm, &[], &[]), Instruction::with_immediate(Opcode::STrap, 2)]
        .map(|instruction| words(target, &instruction));
    let lines = prologue.iter().map(|_| 0).chain(1..);
    for (instruction, line) in prologue.iter().chain(body).chain([&end]).zip(lines) {
        source.set_line(4 * code.len() as u32, "test.rs", line);
        if *instruction == trap {
            source.set_trap(4 * code.len() as u32, "n is even");
        }
        code.extend(instruction);
    }
    let mut arguments = Arguments::default();
    arguments.push("data", "u32*", 8, ArgumentKind::Buffer(Access::ReadWrite));
    arguments.push("data.len", "u32", 4, ArgumentKind::Value);
    arguments.push("scale", "f32", 4, ArgumentKind::Value);
    let kernel = KernelCode {
        symbol: "test".into(),
        code,
        registers,
        lds_bytes: LDS_BYTES,
        workgroup: [waves * target.wave_size(), 1, 1],
        arguments,
        needs: EntryNeeds { kernarg_pointer: true, group_ids: [true, false, false], ..EntryNeeds::default() },
        source,
    };
    object::write(target, &[kernel]).unwrap()
}
