//! Register pressure as the scheduler builds a new order: whether an instruction may be issued now.
//!
//! It is not enough that an instruction fits where it is issued. A load that goes early holds its registers through
//! everything that it has passed, and a greedy scheduler would find that out too late. So the scheduler keeps a
//! *fallback order*, which is known to fit, and issues an instruction only if the rest would still fit in that order.
//! This is the banker's algorithm. The first of the rest can always be issued, so the scheduler never has to go back.
//!
//! ```text
//! fallback order     demand     with `c = load` issued first
//! a = load           4          8
//! b = f(a)           6          10        over a limit of 8, so `c` has to wait until `b` has been issued
//! c = load           5
//! ```
//!
//! The demand of the rest is a running sum of what each instruction adds and frees. A [`SumTree`] gives its greatest
//! value up to any position in logarithmic time. It can be a little off, so `mod.rs` measures an order that comes near the limit.

use crate::isa::File;
use crate::mir::{Class, Function, Inst, Regs};
use crate::regalloc::demand::Pressure;

const NONE: u32 = u32::MAX;
/// In [`PressureTracker::current`], a word whose value outlives the block.
const LIVE_OUT: u32 = u32::MAX - 1;

/// One word, from its write to its last read in the block.
struct Value {
    file: File,
    /// How many of its readers are yet to be issued, and the exclusive or of their indices, which names the last.
    readers: u32,
    reader_bits: u32,
    /// The position of its last reader in the fallback order.
    dies_at: u32,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    /// Its position in the fallback order.
    position: u32,
    /// The live registers that it writes, and that less those of which it is now the last reader.
    adds: Pressure,
    change: Pressure,
    /// The values that it reads, as a range of [`PressureTracker::reads`].
    reads: (u32, u32),
}

/// Tracks one block after another. Its tables are reused, so that a small block takes little time.
pub struct PressureTracker {
    /// While a block is being read backwards, the value that each word holds. All are [`NONE`] between blocks.
    current: Vec<u32>,
    values: Vec<Value>,
    reads: Vec<u32>,
    /// One for each instruction.
    entries: Vec<Entry>,
    rest: SumTree,
    now: Pressure,
    /// No demand of the rest is greater. Far from the limit, this saves asking the tree.
    bound: Pressure,
    /// The most that has been live before an instruction, together with all that it writes.
    most: Pressure,
}

impl PressureTracker {
    pub fn new(function: &Function) -> Self {
        PressureTracker {
            current: vec![NONE; function.virtuals.end() as usize],
            values: Vec::new(),
            reads: Vec::new(),
            entries: Vec::new(),
            rest: SumTree::default(),
            now: Pressure::default(),
            bound: Pressure::default(),
            most: Pressure::default(),
        }
    }

    /// Moves to the start of a block. `fallback` has the instructions' indices, and `demand` the demand at each of
    /// those.
    pub fn start(
        &mut self,
        function: &Function,
        insts: &[Inst],
        (fallback, demand): (&[u32], &[Pressure]),
        live_out: &[u32],
    ) {
        let counts = |regs: &Regs| function.virtuals.is_allocated(regs.first);
        let Self { current, values, reads, entries, rest, .. } = self;
        values.clear();
        reads.clear();
        entries.clear();
        entries.resize(insts.len(), Entry::default());
        rest.reset(insts.len());
        let (mut live, mut bound, mut touched) = (Pressure::default(), Pressure::default(), Vec::new());
        for &word in live_out {
            if let Class::Any(file) = function.virtuals.class(word) {
                current[word as usize] = LIVE_OUT;
                live[file] += 1;
            }
        }
        for (position, &index) in fallback.iter().enumerate().rev() {
            let (inst, first_read) = (&insts[index as usize], reads.len());
            // An MMA that accumulates in place neither starts a value nor ends one.
            let in_place = inst.accumulated().filter(|(result, old)| result == old).map(|(result, _)| result);
            let in_place = in_place.filter(|regs| regs.numbers().all(|word| current[word as usize] != NONE));
            let (mut adds, mut frees) = (Pressure::default(), Pressure::default());
            for regs in inst.dsts.iter().filter(|&regs| counts(regs) && Some(*regs) != in_place) {
                for word in regs.numbers() {
                    adds[regs.file] +=
                        i32::from(std::mem::replace(&mut current[word as usize], NONE) != NONE);
                }
            }
            for regs in inst.inputs().filter(|regs| counts(regs) && Some(*regs) != in_place) {
                for word in regs.numbers() {
                    let value = match current[word as usize] {
                        LIVE_OUT => continue,
                        NONE => {
                            let (file, dies_at) = (regs.file, position as u32);
                            current[word as usize] = values.len() as u32;
                            values.push(Value { file, readers: 1, reader_bits: index, dies_at });
                            touched.push(word);
                            frees[file] += 1;
                            values.len() as u32 - 1
                        }
                        value if reads[first_read..].contains(&value) => continue,
                        value => {
                            let own = &mut values[value as usize];
                            if own.readers == 1 {
                                entries[own.reader_bits as usize].change[own.file] += 1;
                            }
                            own.readers += 1;
                            own.reader_bits ^= index;
                            value
                        }
                    };
                    reads.push(value);
                }
            }
            let reads = (first_read as u32, reads.len() as u32);
            entries[index as usize] = Entry { position: position as u32, adds, change: adds - frees, reads };
            live = live - adds + frees;
            *rest.leaf(position) = Sums { total: adds - frees, most: demand[position] - live };
            bound = bound.max(demand[position]);
        }
        for &word in touched.iter().chain(live_out) {
            current[word as usize] = NONE;
        }
        (self.now, self.bound, self.most) = (live, bound, live);
    }

    /// What issuing the instruction would do to the pressure.
    pub fn change(&self, index: usize) -> Pressure {
        self.entries[index].change
    }

    /// Whether, with the instruction issued now, the demand of all that it passes stays within the limit or is not
    /// raised.
    pub fn allows(&mut self, index: usize, limit: Pressure) -> bool {
        let Entry { position, change, .. } = self.entries[index];
        let fits = |Pressure(peak): Pressure| {
            let fits = |file: usize| change.0[file] <= 0 || peak[file] + change.0[file] <= limit.0[file];
            fits(0) && fits(1) && fits(2)
        };
        fits(self.bound) || fits(self.now) && fits(self.now + self.rest.most_before(position as usize))
    }

    /// No demand of the instructions issued so far is greater.
    pub fn peak_bound(&self) -> Pressure {
        /// An instruction has at most 8 operands, and aligning one wastes at most 3 SGPRs or 1 vector register.
        const GAPS: Pressure = Pressure([24, 8, 8]);
        Pressure::from_fn(|file| if self.most[file] > 0 { self.most[file] + GAPS[file] } else { 0 })
    }

    /// Moves past an instruction.
    pub fn issue(&mut self, index: usize, inst: &Inst) {
        let mut during = self.now;
        inst.dsts.iter().for_each(|dst| during[dst.file] += i32::from(dst.count));
        self.most = self.most.max(during);
        let Entry { position, adds, change, reads: (start, end) } = self.entries[index];
        let leaf = self.rest.leaf(position as usize);
        // What it would have freed stays in the tree until the other readers have gone too.
        *leaf = Sums { total: leaf.total - adds, most: Sums::NOTHING.most };
        for &value in &self.reads[start as usize..end as usize] {
            let value = &mut self.values[value as usize];
            value.readers -= 1;
            value.reader_bits ^= index as u32;
            match value.readers {
                0 => self.rest.leaf(value.dies_at as usize).total[value.file] += 1,
                1 => self.entries[value.reader_bits as usize].change[value.file] -= 1,
                _ => {}
            }
        }
        self.now = self.now + change;
        self.bound = self.bound + change.max(Pressure::default());
    }
}

/// For a run of the fallback order: its change in pressure, and its greatest demand above the pressure at its start.
#[derive(Clone, Copy)]
struct Sums {
    total: Pressure,
    most: Pressure,
}

impl Sums {
    const NOTHING: Sums = Sums { total: Pressure([0; 3]), most: Pressure([i32::MIN / 2; 3]) };

    fn then(self, next: Sums) -> Sums {
        Sums { total: self.total + next.total, most: self.most.max(self.total + next.most) }
    }
}

/// A segment tree of [`Sums`]. Node `n` has the children `2n` and `2n + 1`, and is recomputed only when it is read.
#[derive(Default)]
struct SumTree {
    nodes: Vec<Sums>,
    is_stale: Vec<bool>,
    first_leaf: usize,
}

impl SumTree {
    fn reset(&mut self, leaves: usize) {
        self.first_leaf = leaves.next_power_of_two();
        self.nodes.clear();
        self.nodes.resize(2 * self.first_leaf, Sums::NOTHING);
        self.is_stale.clear();
        self.is_stale.resize(self.first_leaf, true);
    }

    /// A leaf, to be changed.
    fn leaf(&mut self, position: usize) -> &mut Sums {
        let mut node = (self.first_leaf + position) / 2;
        while !std::mem::replace(&mut self.is_stale[node], true) {
            node /= 2;
        }
        &mut self.nodes[self.first_leaf + position]
    }

    fn get(&mut self, node: usize) -> Sums {
        if node < self.first_leaf && std::mem::take(&mut self.is_stale[node]) {
            self.nodes[node] = self.get(2 * node).then(self.get(2 * node + 1));
        }
        self.nodes[node]
    }

    /// The greatest demand before a position, above the present pressure.
    fn most_before(&mut self, position: usize) -> Pressure {
        let (mut node, mut sums) = (self.first_leaf + position, Sums::NOTHING);
        while node > 1 {
            if node % 2 == 1 {
                sums = self.get(node - 1).then(sums);
            }
            node /= 2;
        }
        sums.most
    }
}
