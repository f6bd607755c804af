//! Loop rotation: overlaps the end of one iteration with the start of the next. It is the one pass that moves code
//! across a back edge.
//!
//! Takes a loop of one block, in virtual registers, and gives a loop of two blocks with a prologue and an epilogue.
//!
//! A loop tends to start by waiting: for a barrier and its first LDS reads, or for an address and then a load. Work of
//! the neighbouring iteration can fill that time. It takes three steps:
//!
//! 1. [`Rotation::of`] gives each instruction a [`Stage`], and moves those of another iteration to the other end of the
//!    block.
//! 2. The scheduler orders the block as usual.
//! 3. [`finish`] cuts the new order into a *head* and a *rest*. The first iteration runs a copy of the head.
//!
//! In a loop of MMAs this is software pipelining. The last MMAs, the *tail*, run in the head of the next iteration, and
//! those of the last iteration run after the loop:
//!
//! ```text
//! top:  head, rest, tail            head; jump to entry
//!       branch to top         top:  tail and head, interleaved
//!                           entry:  rest; branch to top
//!                                   tail
//! ```
//!
//! In a loop that waits for memory, the head is its first loads. Their address is worked out an iteration ahead, and
//! the jump back is taken, while loads are in flight:
//!
//! ```text
//! top:  address = f(i)              address = f(i); x = load address
//!       x = load address      top:  i = i + 1; address = f(i)
//!       use x                       use x; branch to exit, if done
//!       i = i + 1                   x = load address; jump to top
//!       branch to top        exit:
//! ```
//!
//! The address is computed once more than before, which has no side effects. All else runs exactly as often.

use super::interleave::starts_pattern;
use crate::isa::{Flags, Unit};
use crate::mir::liveness::LiveSet;
use crate::mir::{Block, BlockData, Condition, Function, Inst, Op, Pattern, Regs, Terminator};
use crate::target::Target;
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashSet;

/// The most instructions of an address that are moved, and the most that the head of a loop without MMAs may have. More
/// would tie up registers and lengthen the code, in a loop that is not waiting for memory anyway.
const MAX_MOVED: usize = 6;
/// In a longer loop without MMAs, one branch is too small a part of the time to be worth a second copy of the head.
const MAX_BODY: usize = 48;

/// The iteration that an instruction of a rotated loop belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Previous,
    Current,
    Next,
}

/// A loop's instructions, with some moved across its back edge.
pub struct Rotation {
    pub insts: Vec<Inst>,
    pub stages: Vec<Stage>,
}

/// For each block, whether it is a whole loop that is entered only from the block before it, and is the only way to
/// the block after it.
pub fn rotatable_loops(function: &Function) -> SecondaryMap<Block, bool> {
    let (mut entrances, mut loops) = (SecondaryMap::<Block, u32>::new(), SecondaryMap::new());
    for (block, data) in &function.blocks {
        let linear = function.linear(block);
        let only_logical = data.logical.iter().filter(|to| !linear.contains(to));
        linear.iter().chain(only_logical).for_each(|&to| entrances[to] += 1);
    }
    for (block, data) in function.blocks.iter().skip(1) {
        loops[block] = matches!(data.end, Terminator::Branch(_, top) if top == block)
            && function.blocks[Block::new(block.index() - 1)].end == Terminator::Next
            && (entrances[block], entrances[block.next()]) == (2, 1);
    }
    loops
}

impl Rotation {
    /// `None` if nothing should move. `live_out` is what is live at the loop's end, and `spare_vgprs` is how many more
    /// may be.
    pub fn of(function: &Function, block: Block, live_out: &LiveSet, spare_vgprs: i32) -> Option<Rotation> {
        let (data, target) = (&function.blocks[block], function.target);
        if !data.insts.iter().any(is_mma) {
            return advance_address(&data.insts, target, live_out, spare_vgprs);
        }
        let is_uniform = matches!(data.end, Terminator::Branch(Condition::Scc(_), _))
            && !data.insts.iter().any(|inst| inst.writes(Regs::exec(target), target));
        is_uniform.then(|| delay_tail(&data.insts, target, &function.patterns, spare_vgprs))?
    }

    /// The instructions of one stage.
    pub fn in_stage(&self, stage: Stage) -> impl Iterator<Item = &Inst> {
        self.insts.iter().zip(&self.stages).filter(move |&(_, &own)| own == stage).map(|(inst, _)| inst)
    }
}

fn is_mma(inst: &Inst) -> bool {
    inst.unit() == Unit::Matrix
}

fn is_marker(inst: &Inst) -> bool {
    matches!(inst.op, Op::Priority(_))
}

fn is_boundary(inst: &Inst) -> bool {
    matches!(inst.op, Op::Boundary(_))
}

fn is_global_load(inst: &Inst) -> bool {
    inst.unit().is_vmem() && !inst.dsts.is_empty()
}

fn last_marker(insts: &[Inst]) -> Option<Inst> {
    insts.iter().rfind(|inst| is_marker(inst)).cloned()
}

/// Where in a loop its tail may go, and where the stretch starts that the tail may come from.
///
/// The tail crosses no `schedule_barrier()`. If all the MMAs are in one `#[interleave]` block, it goes to the start of
/// that block in the next iteration, and takes its turns there.
fn tail_bounds(insts: &[Inst], patterns: &[Pattern]) -> Option<(usize, usize)> {
    let boundaries: Vec<usize> = (0..insts.len()).filter(|&index| is_boundary(&insts[index])).collect();
    let opens = |index: usize| starts_pattern(&insts[index], patterns);
    let (first, last) = (insts.iter().position(is_mma)?, insts.iter().rposition(is_mma)?);
    match boundaries[..] {
        [] => Some((0, 0)),
        [.., end] if end < last && !opens(end) => Some((0, end + 1)),
        [start] if start < first && opens(start) => Some((start + 1, start + 1)),
        [start, end] if start < first && last < end && opens(start) && !opens(end) => {
            Some((start + 1, start + 1))
        }
        _ => None,
    }
}

/// An estimate of how long the matrix pipe would stand idle before a loop's first MMA. There is a barrier and the first
/// reads, and there may be LDS stores with a second barrier.
fn idle_clocks(insts: &[Inst], target: Target) -> u32 {
    let clocks = &target.caps().latencies.clocks;
    let is_store = |inst: &&Inst| inst.unit() == Unit::Ds && inst.dsts.is_empty();
    let before = &insts[..insts.iter().position(is_mma).unwrap_or(0)];
    let last_barrier = before.iter().rposition(|inst| matches!(inst.op, Op::Drain(_))).unwrap_or(0);
    clocks.tail
        + match before[..last_barrier].iter().filter(is_store).count() as u32 {
            0 => 0,
            stores => stores * clocks.lds_store_spacing + clocks.lds_drain + clocks.barrier,
        }
}

/// Moves the tail of a loop that reads LDS before its first MMA.
///
/// The tail is gathered backwards from the last MMA. It ends when it is long enough, when its A and B operands would
/// take too many registers, or at an MMA that cannot move past the instructions that it would have to.
fn delay_tail(insts: &[Inst], target: Target, patterns: &[Pattern], spare_vgprs: i32) -> Option<Rotation> {
    let (to, from) = tail_bounds(insts, patterns)?;
    if !insts[to..].iter().take_while(|inst| !is_mma(inst)).any(|inst| inst.unit() == Unit::Ds) {
        return None;
    }
    let clocks = |inst: &Inst| inst.mma(target).map_or(0, |(_, clocks)| clocks);
    let total: u32 = insts.iter().map(clocks).sum();
    let wanted = idle_clocks(&insts[to..], target).min(total / 2);
    let (mut tail, mut taken, mut is_pinned) = (Vec::new(), 0, false);
    let mut ab = FxHashSet::default();
    // The registers that are read and written by the instructions that the tail passes.
    let (mut read, mut written) = (Vec::<Regs>::new(), Vec::<Regs>::new());
    for (index, inst) in insts.iter().enumerate().take(to).chain(insts.iter().enumerate().skip(from).rev()) {
        // The tail must run at one priority, so it ends at a marker that governs anything after it.
        is_pinned |= index >= from && inst.heeds_priority();
        if taken >= wanted || (is_pinned && is_marker(inst)) {
            break;
        }
        if !is_mma(inst) {
            read.extend(inst.inputs().filter(|regs| !regs.is_scalar()));
            written.extend(&inst.dsts);
            continue;
        }
        let touches = |list: &[Regs], regs: Regs| list.iter().any(|other| other.overlaps(regs));
        if touches(&read, inst.dsts[0]) || inst.registers().any(|regs| touches(&written, regs)) {
            break;
        }
        // The other half of the spare registers is left for the reads that overlap the tail.
        ab.extend(inst.inputs().take(2).flat_map(Regs::numbers));
        if ab.len() as i32 > spare_vgprs / 2 {
            break;
        }
        taken += clocks(inst);
        tail.push(index);
    }
    let first = *tail.last()?;
    // A copy of the priority marker that governs the tail goes with it, and one of the marker that it interrupts.
    let marker = last_marker(&insts[..first]).filter(|_| insts[first].heeds_priority());
    let mut rotated: Vec<Inst> = Vec::with_capacity(insts.len() + 2);
    rotated.extend(insts[..to].iter().cloned().chain(marker));
    rotated.extend(tail.iter().rev().map(|&index| insts[index].clone()).chain(last_marker(&insts[..to])));
    rotated.extend(
        insts[to..first]
            .iter()
            .chain(
                insts[first..]
                    .iter()
                    .enumerate()
                    .filter(|(offset, _)| !tail.contains(&(first + offset)))
                    .map(|(_, inst)| inst),
            )
            .cloned(),
    );
    drop_redundant_markers(&mut rotated);
    let mut mmas = 0;
    let stage = |inst: &Inst| {
        mmas += usize::from(is_mma(inst));
        if is_mma(inst) && mmas <= tail.len() { Stage::Previous } else { Stage::Current }
    };
    Some(Rotation { stages: rotated.iter().map(stage).collect(), insts: rotated })
}

/// Removes the priority markers that govern no instruction, and then those that repeat the `#[priority]` block of the
/// marker before. The scheduler moves little across a marker, so this lets the tail and the head interleave if they
/// come from the same block.
fn drop_redundant_markers(insts: &mut Vec<Inst>) {
    if !insts.iter().any(is_marker) {
        return;
    }
    let mut governs = false;
    let mut needed: Vec<bool> = (insts.iter().rev())
        .map(|inst| {
            governs |= inst.heeds_priority();
            !is_marker(inst) || std::mem::take(&mut governs)
        })
        .collect();
    let mut block = None;
    insts.retain(|inst| {
        needed.pop() == Some(true)
            && (!is_marker(inst) || block.replace(inst.origin.priority) != Some(inst.origin.priority))
    });
}

/// Moves the instructions that compute the vector operands of a loop's first global load to the loop's end.
fn advance_address(insts: &[Inst], target: Target, live_out: &LiveSet, spare_vgprs: i32) -> Option<Rotation> {
    // In a divergent loop, the last instruction removes the finished lanes from EXEC. It must stay last.
    let (body, exit) = insts.split_at(insts.len() - usize::from(insts.last()?.dismisses_lanes));
    let load = body.iter().position(is_global_load)?;
    let mut wanted: Vec<Regs> = body[load].inputs().filter(|regs| !regs.is_scalar()).collect();
    let mut stages = vec![Stage::Current; body.len()];
    let mut moved = 0;
    for (index, inst) in body[..load].iter().enumerate().rev() {
        let Some(&dst) = inst.dsts.iter().find(|dst| wanted.iter().any(|regs| regs.overlaps(**dst))) else {
            continue;
        };
        let is_arithmetic =
            inst.opcode()?.info().flags.intersection(Flags::READS_DST | Flags::READS_VCC).is_empty()
                && (inst.unit(), inst.form, inst.dsts.len()) == (Unit::Valu, None, 1)
                && !dst.is_scalar();
        let is_temporary = || {
            body.iter().filter(|other| other.writes(dst, target)).count() == 1
                && !dst.numbers().any(|word| live_out.contains(word))
        };
        // If the result is also copied, moving it would make it interfere with the copy, which could then not be
        // coalesced.
        let is_copied = || body.iter().filter_map(Inst::copied).any(|(_, src)| src.overlaps(dst));
        moved += 1;
        if !is_arithmetic || moved > MAX_MOVED || moved as i32 > spare_vgprs || !is_temporary() || is_copied()
        {
            return None;
        }
        wanted.extend(inst.inputs());
        stages[index] = Stage::Next;
    }
    let is_pinned =
        |inst: &Inst| is_marker(inst) || is_boundary(inst) || inst.writes(Regs::exec(target), target);
    if moved == 0 || body.iter().any(is_pinned) {
        return None;
    }
    let staged = || body.iter().zip(stages.iter().copied());
    let ordered =
        staged().filter(|it| it.1 == Stage::Current).chain(staged().filter(|it| it.1 == Stage::Next));
    let (insts, stages) = ordered
        .chain(exit.iter().map(|inst| (inst, Stage::Current)))
        .map(|(inst, stage)| (inst.clone(), stage))
        .unzip();
    Some(Rotation { insts, stages })
}

/// A loop that has been scheduled, and is still to get its prologue and epilogue.
pub struct RotatedLoop {
    pub block: Block,
    /// The stage of each instruction, in the scheduled order.
    stages: Vec<Stage>,
    /// How many instructions its head has. With none, it stays one block.
    pub head: usize,
}

impl RotatedLoop {
    /// `None` if the loop stays as it is. `stages` is empty if no instruction was moved.
    pub fn of(function: &Function, block: Block, mut stages: Vec<Stage>) -> Option<RotatedLoop> {
        let insts = &function.blocks[block].insts;
        let head = match stages.iter().rposition(|&stage| stage == Stage::Previous) {
            Some(last) => last + 1,
            None => first_loads(insts, function.target).unwrap_or(0),
        };
        let is_rotated = head > 0 || !stages.is_empty();
        stages.resize(insts.len(), Stage::Current);
        is_rotated.then_some(RotatedLoop { block, stages, head })
    }
}

/// The length of a short loop up to the last load before the first load's result is used, if that is short too.
fn first_loads(insts: &[Inst], target: Target) -> Option<usize> {
    let size = |insts: &[Inst]| insts.iter().filter(|inst| !inst.is_free()).count();
    if size(insts) > MAX_BODY || insts.iter().any(is_mma) {
        return None;
    }
    let first = insts.iter().position(is_global_load)?;
    let is_waiting = |inst: &Inst| !inst.is_free() && inst.reads(insts[first].dsts[0], target);
    let waits = first + 1 + insts[first + 1..].iter().position(is_waiting)?;
    let length = insts[..waits].iter().rposition(is_global_load)? + 1;
    let keeps_exec = insts[..length].iter().all(|inst| !inst.writes(Regs::exec(target), target));
    (size(&insts[..length]) <= MAX_MOVED && keeps_exec).then_some(length)
}

/// Splits each loop after its head, and adds its prologue and epilogue. The loops must be in the order of their blocks.
pub fn finish(function: &mut Function, loops: &[RotatedLoop]) {
    let mut order: Vec<Block> = Vec::with_capacity(function.blocks.len() + loops.len());
    let mut loops = loops.iter().peekable();
    for block in function.blocks.keys() {
        let Some(RotatedLoop { stages, head, .. }) = loops.next_if(|rotated| rotated.block == block) else {
            order.push(block);
            continue;
        };
        let (before, exit) = (order[order.len() - 1], block.next());
        let mut rest = std::mem::take(&mut function.blocks[block]);
        let staged = || rest.insts.iter().zip(stages.iter().copied());
        let address = staged().filter(|it| it.1 == Stage::Next);
        let prologue = address.chain(staged().take(*head).filter(|it| it.1 != Stage::Previous));
        function.blocks[before].insts.extend(prologue.map(|(inst, _)| inst.clone()));
        let has_tail = stages.contains(&Stage::Previous);
        let epilogue = staged()
            .take(*head)
            .filter(|&(inst, stage)| stage == Stage::Previous || has_tail && is_marker(inst));
        function.blocks[exit].insts.splice(..0, epilogue.map(|(inst, _)| inst.clone()));

        if *head == 0 {
            function.blocks[block] = rest;
            order.push(block);
            continue;
        }

        let insts: Vec<Inst> = rest.insts.drain(..head).collect();
        rest.insts.splice(..0, last_marker(&insts));
        let entry = function.blocks.next_key();
        let mut head = BlockData {
            insts,
            logical: [entry][..].into(),
            end_origin: rest.end_origin,
            ..BlockData::default()
        };
        function.blocks[before].logical = [entry][..].into();
        if has_tail {
            function.blocks[before].end = Terminator::Jump(entry);
            order.extend([block, entry]);
        } else if let Terminator::Branch(again, _) = rest.end {
            (rest.end, head.end) = (Terminator::Branch(again.opposite(), exit), Terminator::Jump(entry));
            order.extend([entry, block]);
        }
        function.blocks[block] = head;
        function.blocks.push(rest);
    }
    function.reorder_blocks(&order);
}
