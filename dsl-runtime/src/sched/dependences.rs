//! The dependence graph of one block: the pairs of instructions that must keep their order.
//!
//! Takes a block's instructions in the source's order, and gives edges that all point forwards in it. Any order that
//! respects them computes the same results, so this file alone makes scheduling safe. The edges come from:
//!
//! - Registers, EXEC and VCC among them: read after write, write after read, and write after write.
//! - SCC, which is treated apart because most writes of it are never read.
//! - Memory: two accesses that may touch the same bytes, if one writes; and fences.
//! - Markers. Nothing crosses a schedule barrier or the kernel's entry sequence, no access crosses `wait_all()`, and
//!   an instruction that must run at its block's priority does not cross a priority marker.
//! - `#[interleave]` patterns, whose order `interleave.rs` has already put the instructions in.
//!
//! ```text
//! 0: a = load x[i]
//! 1: b = a + 1          0 -> 1   reads a, so the edge carries a value and has the load's latency
//! 2: store x[j], c      0 -> 2   may overwrite what 0 reads; it only orders the two
//! ```
//!
//! Registers, SCC and markers all use one mechanism: see [`LastUses`].

use super::interleave::named_classes;
use crate::analysis::alias;
use crate::ir::{Effect, Memory};
use crate::isa::Unit;
use crate::mir::{Function, Inst, Op, Pattern, Regs};
use crate::target::Target;

/// Comparing every pair of accesses is quadratic. So they are compared within groups of at most this many, and the
/// groups keep their order.
const ACCESS_GROUP: usize = 128;
/// Stands for a missing index.
const NONE: u32 = u32::MAX;

/// Says that instruction `from` must come before instruction `to`. Both are indices in the block.
#[derive(Clone, Copy, Default)]
pub struct Edge {
    pub from: u32,
    pub to: u32,
    /// The later instruction reads the earlier one's result, and so must wait out its latency.
    pub carries_value: bool,
}

/// The graph as a scheduler walks it: for each instruction, the edges to its successors, or those from its
/// predecessors.
pub struct Adjacency {
    /// Where each instruction's edges start in `edges`, and then where the last one's end.
    starts: Vec<u32>,
    edges: Vec<Edge>,
    /// For each instruction, the number of edges that must be followed to it before it is ready.
    pub blockers: Vec<u32>,
}

impl Adjacency {
    /// The edges to follow once this instruction has been scheduled.
    pub fn of(&self, index: usize) -> &[Edge] {
        &self.edges[self.starts[index] as usize..self.starts[index + 1] as usize]
    }
}

/// The last writer of a resource, and its readers since then. A reader must follow that writer. The next writer must
/// follow them all. Readers are free to pass each other.
#[derive(Clone, Copy, PartialEq, Eq)]
struct LastUses {
    writer: u32,
    /// The head of the list of readers, as an index in [`Dependences::readers`].
    reader: u32,
}

/// An entry of a linked list of readers.
#[derive(Clone, Copy, PartialEq, Eq)]
struct ReaderLink {
    inst: u32,
    /// The entry of the reader before it, or [`NONE`].
    earlier: u32,
}

const UNUSED: LastUses = LastUses { writer: NONE, reader: NONE };

/// Builds the graph of one block after another. Its tables are reused, so that a small block takes little time.
pub struct Dependences {
    target: Target,
    edges: Vec<Edge>,
    /// For each instruction, the index of the last edge that was added from it, which serves to merge duplicates.
    last_edge_from: Vec<u32>,
    /// One for each register number. All are [`UNUSED`] between blocks.
    uses: Vec<LastUses>,
    /// The entries of all the lists of readers.
    readers: Vec<ReaderLink>,
}

impl Dependences {
    pub fn new(function: &Function) -> Self {
        let uses = vec![UNUSED; function.virtuals.end() as usize];
        Dependences {
            target: function.target,
            edges: Vec::new(),
            last_edge_from: Vec::new(),
            uses,
            readers: Vec::new(),
        }
    }

    /// Replaces the graph by that of these instructions. `read_at_end` is what the block's terminator reads.
    pub fn build(&mut self, insts: &[Inst], read_at_end: Option<Regs>) {
        self.edges.clear();
        self.readers.clear();
        self.last_edge_from.clear();
        self.last_edge_from.resize(insts.len(), NONE);
        self.add_register_edges(insts);
        self.add_scc_edges(insts, read_at_end == Some(Regs::SCC));
        self.add_memory_edges(insts);
        self.add_marker_edges(insts, |inst| matches!(inst.op, Op::Priority(_)), Inst::heeds_priority);
        self.add_marker_edges(
            insts,
            |inst| inst.effect == Effect::Entry || matches!(inst.op, Op::Boundary(_)),
            |_| true,
        );
        // `wait_all()` waits even for loads of read-only memory, which have no memory edges.
        self.add_marker_edges(insts, |inst| matches!(inst.op, Op::Drain(drain) if drain.is_all()), is_access);
    }

    /// Keeps the instructions that each `#[interleave]` pattern names in their present order.
    pub fn add_pattern_edges(&mut self, insts: &[Inst], patterns: &[Pattern]) {
        if patterns.iter().all(Vec::is_empty) {
            return;
        }
        let mut last = NONE;
        for (_, index) in named_classes(insts, patterns).zip(0..).filter(|(class, _)| class.is_some()) {
            self.add(std::mem::replace(&mut last, index), index, false);
        }
    }

    /// For each instruction, the edges from it.
    pub fn successors(&self) -> Adjacency {
        self.grouped(|edge| (edge.from, edge.to))
    }

    /// For each instruction, the edges to it.
    pub fn predecessors(&self) -> Adjacency {
        self.grouped(|edge| (edge.to, edge.from))
    }

    /// A counting sort of the edges. `ends` gives the end to group an edge by, and then its other end.
    fn grouped(&self, ends: fn(&Edge) -> (u32, u32)) -> Adjacency {
        let count = self.last_edge_from.len();
        let (mut starts, mut blockers) = (vec![0; count + 1], vec![0; count]);
        for (own, other) in self.edges.iter().map(ends) {
            starts[own as usize] += 1;
            blockers[other as usize] += 1;
        }
        (1..=count).for_each(|index| starts[index] += starts[index - 1]);
        let mut edges = vec![Edge::default(); self.edges.len()];
        for edge in &self.edges {
            let start = &mut starts[ends(edge).0 as usize];
            *start -= 1;
            edges[*start as usize] = *edge;
        }
        Adjacency { starts, edges, blockers }
    }

    fn add(&mut self, from: u32, to: u32, carries_value: bool) {
        if from == NONE || from == to {
            return;
        }
        match self.edges.get_mut(self.last_edge_from[from as usize] as usize) {
            Some(last) if last.to == to => last.carries_value |= carries_value,
            _ => {
                self.last_edge_from[from as usize] = self.edges.len() as u32;
                self.edges.push(Edge { from, to, carries_value });
            }
        }
    }

    /// Records that instruction `index` reads a resource, and gives the resource's new state.
    fn read(&mut self, uses: LastUses, index: u32, carries_value: bool) -> LastUses {
        self.add(uses.writer, index, carries_value);
        // The words of a tuple mostly have the same readers, and then share one list.
        let link = ReaderLink { inst: index, earlier: uses.reader };
        if self.readers.last() != Some(&link) {
            self.readers.push(link);
        }
        LastUses { reader: self.readers.len() as u32 - 1, ..uses }
    }

    /// Orders instruction `index` after each reader, in the list that starts at `next`, that precedes it in the
    /// source.
    fn follow_readers(&mut self, mut next: u32, index: u32) {
        while let Some(&ReaderLink { inst: reader, earlier }) = self.readers.get(next as usize) {
            if reader < index {
                self.add(reader, index, false);
            }
            next = earlier;
        }
    }

    /// Records that instruction `index` writes a resource, and gives the resource's new state.
    fn write(&mut self, uses: LastUses, index: u32) -> LastUses {
        self.follow_readers(uses.reader, index);
        self.add(uses.writer, index, false);
        LastUses { writer: index, reader: NONE }
    }

    /// Changes the state of each of these registers. Neighbours in the same state share the work.
    fn update(&mut self, regs: Regs, change: impl Fn(&mut Self, LastUses) -> LastUses) {
        let mut last = None;
        for number in regs.numbers() {
            let old = self.uses[number as usize];
            let new = match last {
                Some((same, new)) if same == old => new,
                _ => change(self, old),
            };
            (self.uses[number as usize], last) = (new, Some((old, new)));
        }
    }

    fn add_register_edges(&mut self, insts: &[Inst]) {
        let mut touched = Vec::with_capacity(4 * insts.len());
        for (inst, index) in insts.iter().zip(0..) {
            inst.each_read(self.target, |regs| {
                if regs != Regs::SCC {
                    touched.push(regs);
                    self.update(regs, |this, uses| this.read(uses, index, true));
                }
            });
            // For a copy `variable = next` to be coalesced, `next` must be computed after the last read of the
            // variable's old value. Where the source has that order, these edges keep it. They do so even if `next`
            // is a load, which would gain nothing by going earlier: the copy that remained would have to wait for it.
            if let Some((variable, next)) = inst.copied()
                && let writer = self.uses[next.first as usize].writer
                && writer != NONE
            {
                self.follow_readers(self.uses[variable.first as usize].reader, writer);
            }
            inst.each_write(self.target, |regs| {
                if regs != Regs::SCC {
                    touched.push(regs);
                    self.update(regs, |this, uses| this.write(uses, index));
                }
            });
        }
        touched.into_iter().flat_map(Regs::numbers).for_each(|number| self.uses[number as usize] = UNUSED);
    }

    /// Adds the edges for SCC. `is_live` says whether the block's terminator reads it.
    ///
    /// Most scalar instructions write SCC, and few of those writes are read. To order them all, as for any other
    /// register, would fix the order of nearly all scalar code. A dead write need only stay out from between a live
    /// write and its readers. So the instructions that need SCC act as the writers of [`LastUses`], and keep their
    /// order. The dead writes act as its readers, and can pass each other.
    fn add_scc_edges(&mut self, insts: &[Inst], mut is_live: bool) {
        // For each instruction: whether it reads SCC or makes a live write of it, and whether it writes it at all.
        let mut roles = vec![(false, false); insts.len()];
        for (role, inst) in roles.iter_mut().zip(insts).rev() {
            let (reads, clobbers) = inst.uses_scc();
            *role = (reads || (clobbers && is_live), clobbers);
            is_live = reads || (is_live && !clobbers);
        }
        let mut uses = UNUSED;
        for ((needs_scc, clobbers), index) in roles.into_iter().zip(0..) {
            if needs_scc {
                uses = self.write(uses, index);
            } else if clobbers {
                uses = self.read(uses, index, false);
            }
        }
    }

    /// Orders the accesses that may conflict. A fence, or the access that finds its group full, is a *cut*: it
    /// follows all the accesses before it, and precedes all those after it.
    fn add_memory_edges(&mut self, insts: &[Inst]) {
        // The accesses since the last cut that a later one may still need an edge from.
        let mut group: Vec<u32> = Vec::new();
        let mut last_cut = NONE;
        for (inst, index) in insts.iter().zip(0..).filter(|(inst, _)| inst.effect != Effect::None) {
            // A wait for DMA that leads into a barrier gains nothing by going before anything that the barrier follows.
            let effect = barrier_after(insts, index as usize).map_or(inst.effect, |barrier| barrier.effect);
            let cuts = effect == Effect::Fence || group.len() == ACCESS_GROUP;
            group.retain(|&earlier| {
                let other = &insts[earlier as usize];
                let is_ordered =
                    cuts || (alias::conflicts(effect, other.effect) && !are_disjoint(inst, other));
                if is_ordered {
                    self.add(earlier, index, false);
                }
                !(cuts || (is_ordered && supersedes(inst, other)))
            });
            self.add(last_cut, index, false);
            if cuts {
                last_cut = index;
            } else {
                group.push(index);
            }
        }
    }

    /// Keeps markers in their order, and keeps each instruction that `is_bound` between the same two markers.
    fn add_marker_edges(
        &mut self,
        insts: &[Inst],
        is_marker: fn(&Inst) -> bool,
        is_bound: fn(&Inst) -> bool,
    ) {
        if !insts.iter().any(is_marker) {
            return;
        }
        let mut uses = UNUSED;
        for (inst, index) in insts.iter().zip(0..) {
            if is_marker(inst) {
                uses = self.write(uses, index);
            } else if is_bound(inst) {
                uses = self.read(uses, index, false);
            }
        }
    }
}

/// If the instruction at `index` is a wait for DMA, and only more of those come before a barrier, that barrier's wait.
pub fn barrier_after(insts: &[Inst], index: usize) -> Option<&Inst> {
    /// The most instructions that are looked through.
    const REACH: usize = 8;
    let is_await = |inst: &Inst| matches!(inst.op, Op::Await(_));
    let mut later = insts[index..].iter().take(REACH).filter(|inst| inst.effect != Effect::None);
    let next = later.find(|inst| !is_await(inst)).filter(|_| is_await(&insts[index]))?;
    matches!(next.op, Op::Drain(_)).then_some(next)
}

/// Whether two plain accesses are known to touch different bytes, because their addresses differ by a constant.
fn are_disjoint(a: &Inst, b: &Inst) -> bool {
    let is_plain = |inst: &Inst| matches!(inst.effect, Effect::Read(_) | Effect::Write(_));
    is_plain(a) && is_plain(b) && a.footprint.zip(b.footprint).is_some_and(|(a, b)| a.is_apart_from(b))
}

/// Whether everything that must follow `earlier` must follow `later` too. Once `later` is ordered after it, `earlier`
/// then needs no further edges.
fn supersedes(later: &Inst, earlier: &Inst) -> bool {
    match (later.effect, earlier.effect) {
        (
            Effect::LdsFence,
            Effect::LdsFence | Effect::Read(Memory::Lds(_)) | Effect::Write(Memory::Lds(_)),
        ) => true,
        (Effect::Write(_), Effect::Read(_) | Effect::Write(_)) => later.footprint.is_none(),
        _ => false,
    }
}

/// Whether an instruction goes to a memory pipe, whatever its effect.
pub fn is_access(inst: &Inst) -> bool {
    inst.unit().is_vmem() || matches!(inst.unit(), Unit::Ds | Unit::Smem | Unit::Tensor)
}
