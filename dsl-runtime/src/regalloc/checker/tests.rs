//! The checker accepts right allocations, and refuses each kind of wrong one.

use super::*;
use crate::isa::File::{self, Scalar, Vector};
use crate::isa::Opcode::*;
use crate::mir::{BlockData, Class, Condition, Terminator, Virtuals};
use crate::regalloc::allocation::BlockAllocation;
use crate::regalloc::demand::Pressure;
use crate::target::Target;
use cranelift_entity::EntityRef;

const V0: u32 = Regs::base(Vector);
const V1: u32 = V0 + 1;

fn words<const N: usize>(file: File, count: u8) -> (Virtuals, [Regs; N]) {
    let mut virtuals = Virtuals::default();
    let regs = [(); N].map(|()| virtuals.add(Class::Any(file), count));
    (virtuals, regs)
}

fn write(regs: Regs) -> Inst {
    Inst::new(if regs.is_scalar() { SMovB32 } else { VMovB32 }, &[regs], &[7.into()])
}

fn read(regs: Regs) -> Inst {
    Inst::new(if regs.is_scalar() { SMovB32 } else { VMovB32 }, &[], &[regs.into()])
}

fn block(insts: &[Inst], end: Terminator, logical: &[usize]) -> BlockData {
    let logical = logical.iter().copied().map(Block::new).collect();
    BlockData { insts: insts.to_vec(), end, logical, ..BlockData::default() }
}

fn given(entry: &[(Regs, u32)], operands: &[u32], moves: &[(usize, Move)]) -> BlockAllocation {
    let entry = entry.iter().map(|&(regs, register)| (regs.first, register)).collect();
    BlockAllocation { entry, operands: operands.to_vec(), moves: moves.to_vec() }
}

fn check<const N: usize>(
    virtuals: Virtuals,
    blocks: [(BlockData, BlockAllocation); N],
) -> Result<(), String> {
    let (blocks, tables): (Vec<_>, Vec<_>) = blocks.into_iter().unzip();
    let blocks = blocks.into_iter().collect();
    let function = Function { target: Target::Gfx942, blocks, virtuals, patterns: Vec::new() };
    let allocation = tables.into_iter().enumerate().map(|(index, it)| (Block::new(index), it)).collect();
    check_rules(&function, &allocation, Pressure([16; 3]))?;
    check_values(&function, &allocation)
}

#[test]
fn a_value_is_followed_through_copies_and_moves() {
    let verdict = |last: u32, moves: &[(usize, Move)]| {
        let (virtuals, [a, b, c]) = words(Vector, 1);
        let insts = [write(a), Inst::new(Op::Copy, &[b], &[a.into()]), write(c), read(b)];
        check(virtuals, [(block(&insts, Terminator::End, &[]), given(&[], &[V0, V0, last], moves))])
    };
    let saved = Move::Copy { to: V1, from: V0 };
    assert_eq!(verdict(V1, &[(2, saved)]), Ok(()));
    assert_eq!(verdict(V0, &[(2, saved), (3, Move::Swap(V0, V1))]), Ok(()));
    let fault = Err("%v1 is not in its register at `VMovB32 %v1` in block0".into());
    assert_eq!(verdict(V0, &[(2, saved)]), fault);
    assert_eq!(verdict(V1, &[(3, saved)]), fault);
    assert_eq!(verdict(V1, &[]), fault);
}

#[test]
fn a_copy_of_a_constant_needs_that_constant() {
    let verdict = |bits| {
        let (virtuals, [a]) = words(Vector, 1);
        let insts = [Inst::new(Op::Copy, &[a], &[5.into()]), read(a)];
        let moves = [(0, Move::Constant { to: V0, bits })];
        check(virtuals, [(block(&insts, Terminator::End, &[]), given(&[], &[V0], &moves))]).is_ok()
    };
    assert_eq!([verdict(5), verdict(6)], [true, false]);
}

/// The first arm of a divergent `if` overwrites the register that the second arm reads.
#[test]
fn arms_may_share_a_vector_register_but_not_a_scalar_one() {
    let verdict = |file| {
        let ((virtuals, [outer, inner]), register) = (words(file, 1), Regs::base(file));
        let skip = Terminator::Branch(Condition::NoLanes, Block::new(2));
        check(
            virtuals,
            [
                (block(&[write(outer)], skip, &[1, 2]), given(&[], &[register], &[])),
                (
                    block(&[write(inner)], Terminator::Next, &[]),
                    given(&[(outer, register)], &[register], &[]),
                ),
                (block(&[read(outer)], Terminator::End, &[]), given(&[(outer, register)], &[register], &[])),
            ],
        )
    };
    assert_eq!(verdict(Vector), Ok(()));
    assert_eq!(verdict(Scalar), Err("%s0 is not in its register on the way from block1 to block2".into()));
}

/// A loop computes its variable in another register, and must move it back while all its lanes are still there.
#[test]
fn a_back_edge_must_restore_the_loops_registers() {
    let verdict = |moves: &[(usize, Move)]| {
        let ((virtuals, [a]), exec) = (words(Vector, 1), Regs::exec(Target::Gfx942));
        let leave = Inst { dismisses_lanes: true, ..Inst::new(SMovB64, &[exec], &[0.into()]) };
        let body = [Inst::new(VMovB32, &[a], &[a.into()]), leave];
        let again = Terminator::Branch(Condition::AnyLanes, Block::new(1));
        check(
            virtuals,
            [
                (block(&[write(a)], Terminator::Next, &[1]), given(&[], &[V0], &[])),
                (block(&body, again, &[1, 2]), given(&[(a, V0)], &[V0, V1, exec.first], moves)),
                (block(&[], Terminator::End, &[]), given(&[], &[], &[])),
            ],
        )
    };
    let back = Move::Copy { to: V0, from: V1 };
    assert_eq!(verdict(&[(1, back)]), Ok(()));
    assert!(verdict(&[]).unwrap_err().contains("from block1 to block1"));
    assert!(verdict(&[(2, back)]).unwrap_err().contains("wrong lanes"));
}

#[test]
fn a_claim_about_the_entry_is_not_believed() {
    let (virtuals, [a]) = words(Vector, 1);
    let verdict = check(virtuals, [(block(&[read(a)], Terminator::End, &[]), given(&[(a, V0)], &[V0], &[]))]);
    assert_eq!(verdict, Err("%v0 is not in its register at the start".into()));
}

#[test]
fn a_pair_must_be_aligned_and_within_its_file_and_the_budget() {
    let verdict = |first| {
        let (virtuals, [pair]) = words(Scalar, 2);
        let insts = [Inst::new(SMovB64, &[pair], &[0.into()])];
        check(virtuals, [(block(&insts, Terminator::End, &[]), given(&[], &[first], &[]))]).is_ok()
    };
    assert_eq!([4, 106, 5, 16, 126, V0].map(verdict), [true, true, false, false, false, false]);
}

#[test]
fn an_mma_may_overwrite_only_exactly_its_accumulator() {
    let verdict = |result| {
        let (virtuals, [ab, c, d]) = words(Vector, 4);
        let sources = [ab.part(0, 2), ab.part(2, 2), c].map(Operand::from);
        let insts = [write(ab), write(c), Inst::new(VMfmaF3216x16x16F16, &[d], &sources)];
        let operands = [0, 4, 0, 2, 4, result].map(|index| V0 + index);
        check(virtuals, [(block(&insts, Terminator::End, &[]), given(&[], &operands, &[]))]).is_ok()
    };
    assert_eq!([8, 4, 6, 0].map(verdict), [true, true, false, false]);
}

/// Whether two versions of a loop are equivalent. Each is the instructions before it and those in it, and is given the
/// same four words. The loop's last instruction has a side effect.
fn are_equivalent(versions: impl Fn([Regs; 4]) -> [(Vec<Inst>, Vec<Inst>); 2]) -> bool {
    let [before, after] = [0, 1].map(|version| {
        let (virtuals, words) = words(Vector, 1);
        let (first, mut body) = versions(words)[version].clone();
        body.last_mut().unwrap().effect = crate::ir::Effect::Fence;
        let blocks = [
            block(&first, Terminator::Next, &[1]),
            block(&body, Terminator::Branch(Condition::AnyLanes, Block::new(1)), &[1, 2]),
            block(&[], Terminator::End, &[]),
        ];
        Function {
            target: Target::Gfx942,
            blocks: blocks.into_iter().collect(),
            virtuals,
            patterns: Vec::new(),
        }
    });
    check_equivalence(&Version::of(&before), &after).is_ok()
}

fn add(dst: Regs, src: Regs, constant: u32) -> Inst {
    Inst::new(VAddNcU32, &[dst], &[constant.into(), src.into()])
}

fn copy(dst: Regs, src: Regs) -> Inst {
    Inst::new(Op::Copy, &[dst], &[src.into()])
}

#[test]
fn a_value_may_be_computed_again_only_from_operands_that_have_not_changed() {
    let sunk = |constant: u32, counts: bool| {
        are_equivalent(|[a, b, ..]| {
            let step = || counts.then(|| add(a, a, 1));
            [
                (vec![write(a), add(b, a, 64)], step().into_iter().chain([read(b)]).collect()),
                (vec![write(a)], step().into_iter().chain([add(b, a, constant), read(b)]).collect()),
            ]
        })
    };
    assert!(sunk(64, false));
    assert!(!sunk(65, false));
    assert!(!sunk(64, true));
}

#[test]
fn a_parked_variable_must_be_stored_after_every_write() {
    let parked = |stores: bool| {
        are_equivalent(|[a, slot, ..]| {
            let store = stores.then(|| copy(slot, a));
            [
                (vec![write(a)], vec![add(a, a, 1), read(a)]),
                (
                    vec![write(a), copy(slot, a)],
                    [copy(a, slot), add(a, a, 1)].into_iter().chain(store).chain([read(a)]).collect(),
                ),
            ]
        })
    };
    assert!(parked(true));
    assert!(!parked(false));
}

/// The two variables start equal, and differ only from the third iteration on.
#[test]
fn a_difference_is_found_however_late_it_shows() {
    let reading = |last: usize| {
        are_equivalent(|words @ [a, b, c, _]| {
            let version = |seen: Regs| {
                (
                    vec![write(a), write(b), write(c)],
                    vec![copy(words[3], seen), copy(c, b), copy(b, a), add(a, a, 1), read(words[3])],
                )
            };
            [version(c), version(words[last])]
        })
    };
    assert!(reading(2));
    assert!(!reading(1));
}
