//! Counts the registers that are live as a block's instructions are issued in a new order.

use crate::isa::File;
use crate::machine::liveness::{LiveSet, Liveness};
use crate::machine::{Block, Function, Inst, PHYSICAL, Regs};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Demand {
    pub scalar: i32,
    pub vector: i32,
}

impl Demand {
    fn add(&mut self, file: File, count: i32) {
        *if file == File::Scalar { &mut self.scalar } else { &mut self.vector } += count;
    }

    fn of(function: &Function, numbers: &[u32]) -> Demand {
        let mut demand = Demand::default();
        numbers
            .iter()
            .filter(|&&number| number >= PHYSICAL)
            .for_each(|&number| demand.add(function.virtuals.file(number), 1));
        demand
    }
}

/// The most registers that are live at once, in the present order.
pub fn peak(function: &Function, liveness: &Liveness, live: &mut LiveSet) -> Demand {
    let mut peak = Demand::default();
    for (block, data) in &function.blocks {
        liveness.at_end(function, block, live);
        let mut now = Demand::of(function, live.members());
        for inst in data.insts.iter().rev() {
            peak = Demand { scalar: peak.scalar.max(now.scalar), vector: peak.vector.max(now.vector) };
            words(inst.dsts.iter().copied())
                .for_each(|word| now.add(word.file, -i32::from(live.remove(word.first))));
            words(inst.inputs()).for_each(|word| now.add(word.file, i32::from(live.insert(word.first))));
        }
    }
    peak
}

fn words(regs: impl Iterator<Item = Regs>) -> impl Iterator<Item = Regs> {
    regs.filter(|regs| regs.first >= PHYSICAL).flat_map(Regs::words)
}

#[derive(Clone, Copy, Default)]
struct Word {
    /// Reads yet to come, counting one for being live at the block's end.
    reads: u32,
    is_live: bool,
}

pub struct Pressure {
    words: Vec<Word>,
    touched: Vec<u32>,
    now: Demand,
}

impl Pressure {
    pub fn new(function: &Function) -> Self {
        Pressure {
            words: vec![Word::default(); function.virtuals.end() as usize],
            touched: Vec::new(),
            now: Demand::default(),
        }
    }

    pub fn start(&mut self, function: &Function, block: Block, live_in: &[u32], live_out: &LiveSet) {
        self.touched.drain(..).for_each(|number| self.words[number as usize] = Word::default());
        let read = words(function.blocks[block].insts.iter().flat_map(Inst::inputs)).map(|word| word.first);
        self.touched.extend(read.chain(live_out.members().iter().copied()));
        self.touched.iter().for_each(|&number| self.words[number as usize].reads += 1);
        live_in.iter().for_each(|&number| self.words[number as usize].is_live = true);
        self.now = Demand::of(function, live_in);
    }

    /// What issuing the instruction would do to the counts, roughly: an operand that it reads twice is not seen to die.
    pub fn change(&self, inst: &Inst) -> Demand {
        let mut change = Demand::default();
        for word in words(inst.inputs()) {
            change.add(word.file, -i32::from(self.words[word.first as usize].reads == 1));
        }
        for word in words(inst.dsts.iter().copied()) {
            change.add(word.file, i32::from(!self.words[word.first as usize].is_live));
        }
        change
    }

    /// Whether nothing else is left to read what the instruction reads.
    pub fn ends_inputs(&self, inst: &Inst) -> bool {
        words(inst.inputs()).all(|word| self.words[word.first as usize].reads == 1)
    }

    /// Whether the instruction keeps each count within its limit, or at least does not raise it.
    pub fn allows(&self, inst: &Inst, limit: Demand) -> bool {
        const WIDEST_RESULT: i32 = 32;
        if self.now.scalar + WIDEST_RESULT <= limit.scalar && self.now.vector + WIDEST_RESULT <= limit.vector
        {
            return true;
        }
        let change = self.change(inst);
        (change.scalar <= 0 || self.now.scalar + change.scalar <= limit.scalar)
            && (change.vector <= 0 || self.now.vector + change.vector <= limit.vector)
    }

    pub fn issue(&mut self, inst: &Inst) {
        for word in words(inst.inputs()) {
            let state = &mut self.words[word.first as usize];
            state.reads -= 1;
            if state.reads == 0 && std::mem::take(&mut state.is_live) {
                self.now.add(word.file, -1);
            }
        }
        for word in words(inst.dsts.iter().copied()) {
            let state = &mut self.words[word.first as usize];
            if state.reads > 0 && !std::mem::replace(&mut state.is_live, true) {
                self.now.add(word.file, 1);
            }
        }
    }
}
