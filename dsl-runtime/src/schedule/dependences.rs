//! The dependence graph of one block: the pairs of instructions that must keep their order.
//!
//! Edges come from registers (EXEC, SCC and VCC among them), from memory effects, and from priority markers, which only
//! scalar ALU instructions may cross. All point forwards in the source's order.

use crate::graph::Effect;
use crate::isa::Unit;
use crate::machine::{Function, Inst, Op, Regs};
use crate::target::Target;
use smallvec::SmallVec;

/// Accesses are compared in pairs within groups of this many, and the groups keep their order.
const ACCESS_GROUP: usize = 128;

#[derive(Clone, Copy)]
pub struct Edge {
    pub to: u32,
    /// The later instruction reads the earlier one's result.
    pub carries_value: bool,
}

pub struct Dependences {
    pub successors: Vec<SmallVec<[Edge; 4]>>,
    /// How many edges lead to each instruction.
    pub waiting: Vec<u32>,
    /// The longest chain of memory latency from each instruction to the block's end.
    pub urgency: Vec<u32>,
    pub greatest_urgency: u32,
}

/// The last writer of something, and its readers since.
#[derive(Clone, Default)]
struct Uses {
    writer: Option<u32>,
    readers: SmallVec<[u32; 2]>,
}

/// Kept from block to block, and left clean, so that a small block takes little time.
pub struct Scratch(Vec<Uses>);

impl Scratch {
    pub fn new(function: &Function) -> Self {
        Scratch(vec![Uses::default(); function.virtuals.end() as usize])
    }
}

impl Dependences {
    pub fn of(insts: &[Inst], read_at_end: Option<Regs>, target: Target, scratch: &mut Scratch) -> Self {
        let count = insts.len();
        let mut graph = Dependences {
            successors: vec![SmallVec::new(); count],
            waiting: vec![0; count],
            urgency: vec![0; count],
            greatest_urgency: 0,
        };
        graph.through_registers(insts, target, scratch);
        graph.through_scc(insts, read_at_end == Some(Regs::SCC), target);
        graph.through_memory(insts);
        graph.through_markers(insts, |inst| matches!(inst.op, Op::Priority(_)), Inst::heeds_priority);
        graph.through_markers(insts, |inst| inst.effect == Effect::Entry, |_| true);
        // `wait_all()` covers loads that nothing else orders.
        graph.through_markers(insts, |inst| matches!(inst.op, Op::Drain(drain) if drain.is_all()), is_access);
        for (index, inst) in insts.iter().enumerate().rev() {
            let after = graph.successors[index].iter().map(|edge| graph.urgency[edge.to as usize]).max();
            let is_load = is_access(inst) && !inst.dsts.is_empty();
            graph.urgency[index] =
                after.unwrap_or(0) + if is_load { target.caps().latencies.of(inst.unit()) } else { 0 };
            graph.greatest_urgency = graph.greatest_urgency.max(graph.urgency[index]);
        }
        graph
    }

    fn add(&mut self, from: u32, to: u32, carries_value: bool) {
        match self.successors[from as usize].last_mut() {
            _ if from == to => {}
            Some(last) if last.to == to => last.carries_value |= carries_value,
            _ => {
                self.successors[from as usize].push(Edge { to, carries_value });
                self.waiting[to as usize] += 1;
            }
        }
    }

    fn read(&mut self, uses: &mut Uses, index: u32, carries_value: bool) {
        uses.writer.into_iter().for_each(|writer| self.add(writer, index, carries_value));
        uses.readers.push(index);
    }

    fn write(&mut self, uses: &mut Uses, index: u32) {
        uses.readers
            .drain(..)
            .chain(uses.writer.replace(index))
            .for_each(|earlier| self.add(earlier, index, false));
    }

    /// A variable's next value can be computed in place only after the last use of its present one. Where the source has
    /// that order it is kept, even for a load: a copy of what it loads would have to wait for it.
    fn spare_copy(&mut self, variable: &Uses, next: &Uses) {
        if let Some(writer) = next.writer {
            variable
                .readers
                .iter()
                .filter(|&&reader| reader < writer)
                .for_each(|&reader| self.add(reader, writer, false));
        }
    }

    fn through_registers(&mut self, insts: &[Inst], target: Target, Scratch(uses): &mut Scratch) {
        let mut touched = Vec::new();
        let numbers = |list: &[Regs]| {
            list.iter()
                .filter(|&&regs| regs != Regs::SCC)
                .flat_map(|regs| regs.numbers())
                .collect::<SmallVec<[u32; 16]>>()
        };
        for (inst, index) in insts.iter().zip(0..) {
            for number in numbers(&inst.reads(target)) {
                self.read(&mut uses[number as usize], index, true);
                touched.push(number);
            }
            if let Some((dst, src)) = inst.copied() {
                self.spare_copy(&uses[dst.first as usize], &uses[src.first as usize]);
            }
            for number in numbers(&inst.writes(target)) {
                self.write(&mut uses[number as usize], index);
                touched.push(number);
            }
        }
        touched.into_iter().for_each(|number| uses[number as usize] = Uses::default());
    }

    /// Most scalar instructions set SCC, and few of those settings are read. The unread ones need only stay out from
    /// between another's writer and readers, which is just how readers stand to writers: so they count as readers, of
    /// the last instruction that needed SCC.
    fn through_scc(&mut self, insts: &[Inst], mut is_live: bool, target: Target) {
        let mut needs_scc = vec![false; insts.len()];
        let mut clobbers = vec![false; insts.len()];
        for (index, inst) in insts.iter().enumerate().rev().filter(|(_, inst)| inst.unit() == Unit::Salu) {
            clobbers[index] = inst.writes(target).contains(&Regs::SCC);
            let reads = inst.reads(target).contains(&Regs::SCC);
            needs_scc[index] = reads || (clobbers[index] && is_live);
            is_live = reads || (is_live && !clobbers[index]);
        }
        let mut uses = Uses::default();
        for index in 0..insts.len() {
            if needs_scc[index] {
                self.write(&mut uses, index as u32);
            } else if clobbers[index] {
                self.read(&mut uses, index as u32, false);
            }
        }
    }

    fn through_memory(&mut self, insts: &[Inst]) {
        let mut group: Vec<u32> = Vec::new();
        let mut cut = None;
        for (inst, index) in insts.iter().zip(0..).filter(|(inst, _)| inst.effect != Effect::None) {
            let cuts = inst.effect == Effect::Fence || group.len() == ACCESS_GROUP;
            for &earlier in &group {
                let other = &insts[earlier as usize];
                let is_plain = |inst: &Inst| matches!(inst.effect, Effect::Read(_) | Effect::Write(_));
                let is_apart = is_plain(inst)
                    && is_plain(other)
                    && inst
                        .footprint
                        .zip(other.footprint)
                        .is_some_and(|(own, other)| own.is_apart_from(other));
                if cuts || (inst.effect.conflicts(other.effect) && !is_apart) {
                    self.add(earlier, index, false);
                }
            }
            cut.into_iter().for_each(|cut| self.add(cut, index, false));
            if cuts {
                group.clear();
                cut = Some(index);
            } else {
                group.push(index);
            }
        }
    }

    /// Keeps markers in order, and keeps what is bound by them from crossing one.
    fn through_markers(&mut self, insts: &[Inst], is_marker: fn(&Inst) -> bool, is_bound: fn(&Inst) -> bool) {
        if !insts.iter().any(is_marker) {
            return;
        }
        let mut uses = Uses::default();
        for (inst, index) in insts.iter().zip(0..) {
            if is_marker(inst) {
                self.write(&mut uses, index);
            } else if is_bound(inst) {
                self.read(&mut uses, index, false);
            }
        }
    }
}

fn is_access(inst: &Inst) -> bool {
    inst.unit().is_vmem() || matches!(inst.unit(), Unit::Ds | Unit::Smem)
}
