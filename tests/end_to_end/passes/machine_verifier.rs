//! The machine IR's verifier refuses broken functions, and its printer hides nothing.

use cranelift_entity::EntityRef;
use wavesmith::Target;
use wavesmith_runtime::isa::Opcode::*;
use wavesmith_runtime::isa::{File, Register};
use wavesmith_runtime::mir::MirStage::{self, *};
use wavesmith_runtime::mir::{
    Block, BlockData, Class, Condition, Drain, Function, Inst, Op, Regs, Terminator, Virtuals, verify,
};

/// Virtual registers: a scalar, two vectors and a vector pair.
fn virtuals() -> (Virtuals, [Regs; 4]) {
    let mut virtuals = Virtuals::default();
    let regs = [(File::Scalar, 1), (File::Vector, 1), (File::Vector, 1), (File::Vector, 2)]
        .map(|(file, count)| virtuals.add(Class::Any(file), count));
    (virtuals, regs)
}

fn block(insts: &[Inst], end: Terminator, logical: &[usize]) -> BlockData {
    let logical = logical.iter().copied().map(Block::new).collect();
    BlockData { insts: insts.to_vec(), end, logical, ..BlockData::default() }
}

fn function(blocks: impl IntoIterator<Item = BlockData>) -> Function {
    let (blocks, virtuals) = (blocks.into_iter().collect(), virtuals().0);
    Function { target: Target::Gfx942, blocks, virtuals, patterns: Vec::new() }
}

fn alone(inst: Inst) -> Function {
    function([block(&[inst], Terminator::End, &[])])
}

fn v(index: u16, count: u8) -> Regs {
    Regs::physical(Register::vector(index, count))
}

fn s(index: u16) -> Regs {
    Regs::physical(Register::scalar(index, 1))
}

#[track_caller]
fn assert_refused(function: Function, stage: MirStage, expected: &str) {
    let fault = verify(&function, stage).unwrap_err();
    assert!(fault.contains(expected), "{fault}");
}

#[test]
fn edges_lead_to_blocks() {
    let branch = |to| Terminator::Branch(Condition::NoLanes, Block::new(to));
    assert_refused(function([]), Virtual, "no entry block");
    assert_refused(function([block(&[], Terminator::Jump(Block::new(1)), &[])]), Physical, "edge to block1");
    assert_refused(function([block(&[], Terminator::End, &[3])]), Virtual, "edge to block3");
    assert_refused(function([block(&[], Terminator::Next, &[])]), Virtual, "block0 falls off the end");
    assert_refused(function([block(&[], branch(0), &[])]), Physical, "block0 falls off the end");
    // Branch folding leaves unreachable blocks so.
    let unreachable = function([block(&[], Terminator::End, &[]), block(&[], Terminator::Next, &[])]);
    assert_eq!(verify(&unreachable, Physical), Ok(()));
}

#[test]
fn operands_are_those_of_the_isa_table() {
    let [scalar, vector, other, pair] = virtuals().1;
    for (inst, expected) in [
        (Inst::new(VAddF32, &[vector], &[0.into()]), "wrong number of operands"),
        (Inst::new(VAddF32, &[vector], &[0.into(); 7]), "wrong number of operands"),
        (Inst::new(SMovB32, &[scalar], &[vector.into()]), "operand 1 cannot be of that kind"),
        (Inst::new(VMovB32, &[scalar], &[0.into()]), "operand 0 cannot be of that kind"),
        (Inst::new(VMovB32, &[pair], &[0.into()]), "operand 0 has the wrong number of registers"),
        (Inst::new(SDelayAlu, &[], &[0.into()]), "the target does not have it"),
        (Inst::new(VMovB64, &[Regs { count: 2, ..other }], &[0.into()]), "is not within one tuple"),
        (Inst::new(VMovB32, &[pair.word(2)], &[0.into()]), "is not within one tuple"),
        (Inst::new(SMovB32, &[Regs { file: File::Scalar, ..vector }], &[0.into()]), "another register file"),
        (Inst::new(Op::Copy, &[scalar], &[vector.into()]), "wrong operands"),
        (Inst::new(Op::Copy, &[pair], &[vector.into()]), "wrong operands"),
        (Inst::new(Op::Boundary(0), &[], &[]), "wrong operands"),
        (Inst::new(Op::Priority(4), &[], &[]), "wrong operands"),
    ] {
        assert_refused(alone(inst), Virtual, expected);
    }
}

#[test]
fn allocated_code_can_be_encoded() {
    let vector = virtuals().1[1];
    for (inst, expected) in [
        (Inst::new(VMovB32, &[vector], &[0.into()]), "%v1 is still virtual"),
        (Inst::new(VMovB64, &[v(1, 2)], &[0.into()]), "operand 0 is misaligned"),
        (Inst::new(VAddF32, &[v(0, 1)], &[s(0).into(), s(1).into()]), "too many scalar registers"),
    ] {
        assert_refused(alone(inst), Physical, expected);
    }
}

#[test]
fn pseudo_instructions_are_gone_by_their_stage() {
    for (inst, last, next) in [
        (Inst::new(Op::Copy, &[v(0, 1)], &[v(1, 1).into()]), Classified, Physical),
        (Inst::new(Op::Undefined, &[v(0, 1)], &[]), Classified, Physical),
        (Inst::new(Op::Drain(Drain::LDS), &[], &[]), Physical, WaitsInserted),
    ] {
        assert_eq!(verify(&alone(inst.clone()), last), Ok(()));
        assert_refused(alone(inst), next, "no such pseudo-instruction");
    }
}

/// A divergent `if` whose arm writes `regs`, which is read after it. The lanes may skip the arm, or all enter it.
fn written_in_an_arm(regs: Regs, entry_edges: &[usize]) -> Function {
    function([
        block(&[], Terminator::Branch(Condition::NoLanes, Block::new(2)), entry_edges),
        block(&[Inst::new(Op::Copy, &[regs], &[1.into()])], Terminator::Next, &[2]),
        block(
            &[Inst::new(VCmpEqU32, &[Regs::exec(Target::Gfx942)], &[regs.into(), 0.into()])],
            Terminator::Branch(Condition::NoLanes, Block::new(3)),
            &[3],
        ),
        block(&[], Terminator::End, &[]),
    ])
}

#[test]
fn definitions_reach_uses_on_every_path() {
    let [scalar, vector, ..] = virtuals().1;
    assert_refused(written_in_an_arm(vector, &[1, 2]), Virtual, "%v1 is read on a path on which nothing");
    // A vector register follows the lanes, and a scalar one follows the wave.
    assert_eq!(verify(&written_in_an_arm(vector, &[1]), Virtual), Ok(()));
    assert_refused(written_in_an_arm(scalar, &[1]), Virtual, "%s0 is read on a path on which nothing");
    let on_scc = block(&[], Terminator::Branch(Condition::Scc(true), Block::new(1)), &[1]);
    assert_refused(function([on_scc, block(&[], Terminator::End, &[])]), Virtual, "scc is read");
}

#[test]
fn the_printer_shows_modifiers_and_edges() {
    let [scalar, vector, other, pair] = virtuals().1;
    let mut load = Inst::new(GlobalLoadB32, &[vector], &[pair.into(), Default::default()]);
    (load.modifiers.offset, load.modifiers.cache.nt, load.origin.cold) = (-16, true, true);
    let mut fma = Inst::new(VFmaF32, &[other], &[vector.into(), 2f32.to_bits().into(), scalar.into()]);
    (fma.modifiers.neg, fma.modifiers.abs, fma.modifiers.clamp) = (0b001, 0b101, true);
    let again = Terminator::Branch(Condition::AnyLanes, Block::new(0));
    let text = function([block(&[load, fma], again, &[0, 1]), block(&[], Terminator::End, &[])]).to_string();
    let lines: Vec<String> =
        text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let expected = [
        "block0:",
        "%v1 = global_load_dword %v[3:4], off offset:-16 nt ; cold",
        "%v2 = v_fma_f32 -|%v1|, 2.0, |%s0| clamp",
        "if any lane is active, go to block0; else fall through",
        "lanes go to block0 or block1",
        "block1:",
        "end",
    ];
    assert_eq!(lines, expected);
}
