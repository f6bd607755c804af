//! `#[interleave]`: puts instructions in the order of a user's pattern.
//!
//! A *pattern* is a list of classes, each with a count. It starts at a schedule barrier (`Op::Boundary`), and holds
//! until the next one. The classes take turns, round and round:
//!
//! ```text
//! #[interleave(mma = 1, lds_load = 2)]      mma, load, load, mma, load, load, mma, mma
//!                                           (with four of each, and no dependences)
//! ```
//!
//! A pattern never overrides a dependence. A class loses its turn if it has nothing left, or if all that it has must
//! follow an instruction of another class. When an MMA first loses its turn to LDS loads, enough of those go first to
//! hide their latency from then on.
//!
//! [`apply_patterns`] runs before the pressure pass, which can then make room for the order that the user wants. After
//! that, the dependence graph has an edge from each instruction that a pattern names to the next. So every policy and
//! cost keeps the pattern, and still places the other instructions.

use super::dependences::{Adjacency, Dependences};
use super::permute;
use super::timing::{Pipe, Timing};
use crate::ir::{Diagnostic, Issue, Location};
use crate::isa::{File, Unit};
use crate::mir::liveness::{LiveSet, Liveness};
use crate::mir::{Function, Inst, Op, Pattern, Regs};
use crate::regalloc::demand::DemandTracker;
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

const CLASSES: usize = Issue::GlobalStore as usize + 1;

/// The class by which a pattern can name an instruction, if it has one.
fn class(inst: &Inst) -> Option<Issue> {
    Some(match inst.unit() {
        _ if inst.is_free() => return None,
        Unit::Matrix => Issue::Mma,
        Unit::Valu | Unit::Trans => Issue::Valu,
        Unit::Salu => Issue::Salu,
        Unit::Ds if inst.dsts.is_empty() => Issue::LdsStore,
        Unit::Ds => Issue::LdsLoad,
        _ if inst.is_dma() => Issue::GlobalLoad,
        unit if unit.is_vmem() && inst.dsts.is_empty() => Issue::GlobalStore,
        unit if unit.is_vmem() => Issue::GlobalLoad,
        _ => return None,
    })
}

/// The pattern that an instruction starts, which may be empty, if it is a schedule barrier.
pub fn started_by<'a>(inst: &Inst, patterns: &'a [Pattern]) -> Option<&'a Pattern> {
    let Op::Boundary(index) = inst.op else { return None };
    Some(&patterns[index as usize])
}

/// Whether an instruction starts a pattern that is not empty.
pub fn starts_pattern(inst: &Inst, patterns: &[Pattern]) -> bool {
    started_by(inst, patterns).is_some_and(|pattern| !pattern.is_empty())
}

/// For each of a block's instructions, its class if the pattern in force there names it.
pub fn named_classes(insts: &[Inst], patterns: &[Pattern]) -> impl Iterator<Item = Option<Issue>> {
    insts.iter().scan(&[][..], |pattern, inst| {
        *pattern = started_by(inst, patterns).map_or(*pattern, Vec::as_slice);
        Some(class(inst).filter(|class| pattern.iter().any(|(named, _)| named == class)))
    })
}

/// Reorders every block that a pattern governs. Gives the patterns whose order needs more vector registers than the
/// source's did.
pub fn apply_patterns(function: &mut Function, liveness: &Liveness) -> BTreeSet<Location> {
    let mut costly = BTreeSet::new();
    if !function.has_patterns() {
        return costly;
    }
    let (mut graph, mut live) = (Dependences::new(function), LiveSet::new(function));
    let mut open: Option<Inst> = None;
    for block in function.blocks.keys() {
        let Function { blocks, patterns, .. } = function;
        let insts = &mut blocks[block].insts;
        // After a branch the pattern starts again, except in the code for a matrix's edges.
        if insts.iter().any(|inst| !inst.origin.cold) {
            insts.splice(..0, open.clone());
        }
        if let Some(last) = insts.iter().rfind(|inst| matches!(inst.op, Op::Boundary(_))) {
            open = starts_pattern(last, patterns).then(|| last.clone());
        }
        let starts = insts.iter().filter(|inst| starts_pattern(inst, patterns));
        let locations: Vec<Location> = starts.map(|inst| inst.origin.location).collect();
        if locations.is_empty() {
            continue;
        }
        let mut peak = |function: &Function| {
            liveness.at_end(function, block, &mut live);
            let mut tracker = DemandTracker::new(function, &mut live);
            function.blocks[block].insts.iter().rev().map(|inst| tracker.step_back(inst)[File::Vector]).max()
        };
        let (before, data) = (peak(function), &function.blocks[block]);
        let order = arrange(function, &data.insts, data.end.reads(function.target), &mut graph);
        permute(&mut function.blocks[block].insts, &order);
        if peak(function) > before {
            costly.extend(locations);
        }
    }
    costly
}

/// Moves the error for a kernel that does not fit its registers to the pattern that has raised its demand, if one has.
pub fn blame_pattern(overflow: Diagnostic, pattern: Option<Location>) -> Diagnostic {
    let Some(location) = pattern else { return overflow };
    let advice = "`#[interleave]` cannot be kept, because its order has more values live than the source's; \
                  use smaller counts, or remove it";
    Diagnostic::new(location, format!("{advice}\n{}", overflow.message))
}

/// The indices of a block's instructions, in an order that follows its patterns and otherwise stays near the source's.
pub fn arrange(
    function: &Function,
    insts: &[Inst],
    read_at_end: Option<Regs>,
    graph: &mut Dependences,
) -> Vec<u32> {
    graph.build(insts, read_at_end);
    let (successors, timing) = (graph.successors(), Timing::of(insts, function.target, true));
    let classes: Vec<_> = named_classes(insts, &function.patterns).collect();
    let mut turns = Turns::new(&classes, &successors, &timing);
    // A named instruction's place is twice its number in the pattern's order. The others go between those.
    let (mut places, mut count) = (vec![0; insts.len()], 0);
    let boundaries = insts
        .iter()
        .enumerate()
        .filter_map(|(index, inst)| Some((index, started_by(inst, &function.patterns)?)));
    let mut boundaries = boundaries.peekable();
    while let Some((start, pattern)) = boundaries.next() {
        let end = boundaries.peek().map_or(insts.len(), |&(next, _)| next);
        for index in turns.follow(pattern, start, end) {
            count += 2;
            places[index] = count;
        }
    }
    let mut latest = 0;
    for (place, class) in places.iter_mut().zip(&classes) {
        if class.is_some() { latest = latest.max(*place) } else { *place = latest + 1 }
    }
    for index in (0..insts.len()).rev().filter(|&index| classes[index].is_none()) {
        let before = |to: usize| places[to] - u32::from(classes[to].is_some());
        places[index] =
            successors.of(index).iter().map(|edge| before(edge.to as usize)).fold(places[index], u32::min);
    }
    let mut order: Vec<u32> = (0..insts.len() as u32).collect();
    order.sort_by_key(|&index| places[index as usize]);
    order
}

/// A topological walk, in which the instructions that no pattern names are passed as soon as they are ready.
struct Turns<'a> {
    classes: &'a [Option<Issue>],
    successors: &'a Adjacency,
    timing: &'a Timing,
    blockers: Vec<u32>,
    /// For each instruction, the first MMA that its result goes into; if there is none, a greater number.
    users: Vec<usize>,
    /// For each class, its ready instructions, each after the key that they are taken by.
    ready: [BinaryHeap<Reverse<(usize, usize)>>; CLASSES],
}

impl<'a> Turns<'a> {
    fn new(classes: &'a [Option<Issue>], successors: &'a Adjacency, timing: &'a Timing) -> Self {
        let mut users = vec![usize::MAX; classes.len()];
        for (index, node) in timing.nodes.iter().enumerate().rev() {
            let readers = successors.of(index).iter().filter(|edge| edge.carries_value);
            let first = readers.map(|edge| users[edge.to as usize]).min();
            users[index] = if node.pipe == Pipe::Matrix { index } else { first.unwrap_or(usize::MAX) };
        }
        let blockers = successors.blockers.iter().map(|count| count + 1).collect();
        let mut turns = Turns { classes, successors, timing, blockers, users, ready: Default::default() };
        (0..classes.len()).for_each(|index| turns.release(vec![index]));
        turns
    }

    /// Takes one blocker off each of these instructions.
    fn release(&mut self, mut pending: Vec<usize>) {
        while let Some(index) = pending.pop() {
            self.blockers[index] -= 1;
            match self.classes[index] {
                _ if self.blockers[index] > 0 => {}
                None => pending.extend(self.successors.of(index).iter().map(|edge| edge.to as usize)),
                // LDS loads go in the order in which they are needed, and the others in the source's.
                Some(class @ Issue::LdsLoad) => {
                    self.ready[class as usize].push(Reverse((self.users[index], index)))
                }
                Some(class) => self.ready[class as usize].push(Reverse((index, index))),
            }
        }
    }

    /// Takes the class's next instruction, if it is before `end` and its key is at most `last_key`.
    fn take(&mut self, class: Issue, end: usize, last_key: usize) -> Option<usize> {
        let queue = &mut self.ready[class as usize];
        let Reverse((_, index)) =
            *queue.peek().filter(|&&Reverse((key, index))| key <= last_key && index < end)?;
        queue.pop();
        self.release(self.successors.of(index).iter().map(|edge| edge.to as usize).collect());
        Some(index)
    }

    /// The named instructions from `start` to `end`, in the pattern's order.
    fn follow(&mut self, pattern: &[(Issue, u32)], start: usize, end: usize) -> Vec<usize> {
        let (nodes, classes) = (&self.timing.nodes, &self.classes[start..end]);
        // The last of the MMAs that start within one LDS latency of the first.
        let horizon = nodes[start].mma_clocks_before + self.timing.latencies.clocks.lds;
        let mut lead_in = (start..end)
            .rfind(|&index| nodes[index].pipe == Pipe::Matrix && nodes[index].mma_clocks_before <= horizon);
        let (total, mut order) = (classes.iter().flatten().count(), Vec::new());
        for &(class, count) in pattern.iter().cycle() {
            if order.len() == total {
                break;
            }
            let before = order.len();
            order.extend((0..count).map_while(|_| self.take(class, end, usize::MAX)));
            if class == Issue::Mma
                && let Some(last) = lead_in.take()
                && order.len() == before
            {
                order.extend(std::iter::from_fn(|| self.take(Issue::LdsLoad, end, last)));
            }
        }
        order
    }
}
