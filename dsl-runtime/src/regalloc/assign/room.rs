//! Finds registers for a run of words, and moves the words that are in the way.
//!
//! A run goes to its home if that costs nothing. Otherwise every place in its file is priced, in moves, and the cheapest
//! is taken:
//!
//! | What | Moves |
//! |---|---|
//! | Each word of the run that is elsewhere now | 1 |
//! | Each word in the way | 1, and 1 more if it must later go back to its home |
//! | Each of those that a load has yet to write | [`WAIT`] more |
//! | Each register that will be another bundle's home before the run dies | 1 |
//! | Being away from the rest of its bundle | 1 for each word |
//! | For a bundle with no home, each of its other words that would find its register taken | 1 |

use super::{Assigner, NONE};
use crate::mir::{BANK, PHYSICAL, Regs};
use crate::regalloc::allocation::sequentialise;
use crate::regalloc::bundles::{Bundle, BundleSlot};
use crate::regalloc::constraints::Constraint;
use std::cmp::Reverse;
use std::ops::Range;

/// What waiting for a load is taken to cost, in moves.
const WAIT: u32 = 16;

/// Words that need consecutive registers.
#[derive(Clone, Copy)]
pub struct Run {
    pub regs: Regs,
    pub constraint: Constraint,
    /// Whether the instruction only writes them. Otherwise it reads those that are live.
    pub is_new: bool,
}

impl Run {
    /// The union with a run that overlaps it. Operands are aligned within their tuple, so the union's start is too.
    pub fn merged(self, other: Run) -> Run {
        let (a, b) = (self.regs.numbers(), other.regs.numbers());
        let first = a.start.min(b.start);
        let regs = Regs { first, count: (a.end.max(b.end) - first) as u8, ..self.regs };
        Run { regs, constraint: self.constraint.and(other.constraint), is_new: self.is_new && other.is_new }
    }
}

/// Which registers a run may be given. Each includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Free,
    /// Those of words that die in the instruction, for its results.
    Dying,
    /// Those of words that can be moved away.
    Taken,
}

impl<'a> Assigner<'a> {
    fn file_of(&self, regs: Regs) -> Range<u32> {
        Regs::base(regs.file)..Regs::base(regs.file) + self.capacity[regs.file].max(0) as u32
    }

    fn slot(&self, word: u32) -> Option<BundleSlot> {
        self.plan.bundles.slot_of_word(self.function, word)
    }

    fn bundle(&self, word: u32) -> Option<&'a Bundle> {
        self.plan.bundles.get(self.slot(word)?.bundle)
    }

    /// The home that the plan gives a word. A physical word's is the register that it arrives in.
    pub(super) fn planned_home(&self, word: u32) -> Option<u32> {
        let Some(slot) = self.slot(word) else { return Some(word) };
        Some(self.plan.homes.starts[slot.bundle]? + slot.offset)
    }

    fn home(&self, word: u32) -> Option<u32> {
        self.planned_home(word)
            .or_else(|| self.slot(word).and_then(|it| Some(self.lodgings[it.bundle]? + it.offset)))
    }

    /// Notes where a word of a bundle with no home has been put, so that the rest of the bundle follows it.
    fn lodge(&mut self, word: u32, register: u32) {
        if let Some(slot) = self.slot(word).filter(|slot| self.plan.homes.starts[slot.bundle].is_none()) {
            self.lodgings[slot.bundle] = register.checked_sub(slot.offset);
        }
    }

    fn is_dying(&self, word: u32) -> bool {
        word != NONE && self.dying[word as usize] == self.turn
    }

    /// Whether the instruction reads this word of a run.
    fn is_read(&self, run: Run, word: u32) -> bool {
        !run.is_new && self.holding(word).is_some()
    }

    /// Where a run of sources is, if it can be read there.
    pub(super) fn present_start(&self, run: Run) -> Option<u32> {
        let start = self.holding(run.regs.first)?;
        let is_whole =
            run.regs.numbers().zip(start..).all(|(word, it)| self.holders.get(it as usize) == Some(&word));
        (is_whole && run.constraint.allows(start, run.regs.count.into())).then_some(start)
    }

    /// Keeps other runs of the instruction from disturbing this one.
    pub(super) fn pin(&mut self, run: Run, start: u32) {
        for (word, register) in run.regs.numbers().zip(start..) {
            let marks = if self.is_read(run, word) { &mut self.pinned } else { &mut self.claimed };
            marks[register as usize] = self.turn;
        }
    }

    /// The register of a copy's dying source, if the destination is better off there than at a home that is taken.
    pub(super) fn inherited_register(&self, word: u32, source: u32) -> Option<u32> {
        let run = self.single(word);
        let register =
            self.holding(source).filter(|it| self.is_dying(source) && self.file_of(run.regs).contains(it))?;
        let can_go_home = self.home(word).is_some_and(|home| self.is_open(run, home));
        let belongs_there =
            self.slot(word) == self.slot(source) || self.bundle(word).is_some_and(|it| it.width() == 1);
        (!can_go_home && belongs_there && self.claimed[register as usize] != self.turn).then_some(register)
    }

    /// Whether a run may start here at all. VCC is only for those whose planned home it is.
    fn is_allowed(&self, run: Run, start: u32) -> bool {
        let (file, count) = (self.file_of(run.regs), u32::from(run.regs.count));
        (start >= file.start && start + count <= file.end || Some(start) == self.planned_home(run.regs.first))
            && run.constraint.allows(start, count)
    }

    /// Whether a run can start here with no move.
    fn is_open(&self, run: Run, start: u32) -> bool {
        self.is_allowed(run, start) && self.moves_to_start(run, start, Reach::Dying) == Some(0)
    }

    /// The cheapest start for a run.
    pub(super) fn choose(&self, run: Run, mut reach: Reach) -> Option<u32> {
        let home = self.home(run.regs.first).filter(|&home| self.is_allowed(run, home));
        if home.is_some_and(|home| self.moves_to_start(run, home, reach.min(Reach::Dying)) == Some(0)) {
            return home;
        }
        let file = self.file_of(run.regs);
        // In a full file, a result must take the register of an operand. Sources can still change places.
        if run.is_new && !file.clone().any(|register| self.is_vacant(register)) {
            reach = reach.min(Reach::Dying);
        }
        let ranges = run.regs.numbers().map(|word| self.plan.live_ranges.of_word(word));
        let until =
            ranges.filter_map(|range| range.segment_from(self.point)).map(|it| it.end).max().unwrap_or(0);
        let is_alone = self.bundle(run.regs.first).is_none_or(|bundle| bundle.is_alone(run.regs.count));
        let away = if is_alone || home.is_none() { 0 } else { run.regs.count.into() };

        // Of places that cost the same, the one that the plan needs last is best.
        let mut best =
            home.and_then(|home| Some((self.moves_to_start(run, home, reach)?, Reverse(until), home)));
        for start in file.filter(|&start| self.is_allowed(run, start)) {
            let Some(mut moves) = self.moves_to_start(run, start, reach).map(|moves| moves + away) else {
                continue;
            };
            if best.is_some_and(|(least, ..)| least <= moves) {
                continue;
            }
            let mut kept_until = until;
            for wanted in
                (start..start + u32::from(run.regs.count)).filter_map(|it| self.wanted_from(it, until))
            {
                (moves, kept_until) = (moves + 1, kept_until.min(wanted));
            }
            moves += if home.is_none() { self.blocked_neighbours(run, start, until) } else { 0 };
            if best.is_none_or(|(least, latest, _)| (moves, Reverse(kept_until)) < (least, latest)) {
                best = Some((moves, Reverse(kept_until), start));
            }
            if moves == away {
                break;
            }
        }
        best.map(|(.., start)| start)
    }

    fn is_vacant(&self, register: u32) -> bool {
        self.holders[register as usize] == NONE && self.claimed[register as usize] != self.turn
    }

    /// The first point between now and `until` at which the plan needs a register for some bundle.
    fn wanted_from(&self, register: u32, until: u32) -> Option<u32> {
        let segment = self.plan.homes.taken.of(register).segment_from(self.point)?;
        (segment.start < until).then_some(segment.start.max(self.point))
    }

    /// What it costs to have a run at `start` now, or `None` if that is out of reach.
    fn moves_to_start(&self, run: Run, start: u32, reach: Reach) -> Option<u32> {
        let mut moves = 0;
        for (word, register) in run.regs.numbers().zip(start..) {
            let (holder, is_read) = (self.holders[register as usize], self.is_read(run, word));
            if holder == word && is_read {
                continue;
            }
            if self.claimed[register as usize] == self.turn {
                return None;
            }
            moves += if is_read { self.moves_to_move(word) } else { 0 };
            if holder == NONE || reach >= Reach::Dying && !is_read && self.is_dying(holder) {
                continue;
            }
            if reach < Reach::Taken || self.pinned[register as usize] == self.turn {
                return None;
            }
            moves += self.moves_to_move(holder) + u32::from(self.planned_home(holder) == Some(register));
        }
        Some(moves)
    }

    fn moves_to_move(&self, word: u32) -> u32 {
        if self.is_in_flight[word as usize] { 1 + WAIT } else { 1 }
    }

    /// How many other words of a run's bundle would find their registers taken, if the run went to `start`.
    fn blocked_neighbours(&self, run: Run, start: u32, until: u32) -> u32 {
        let Some((slot, bundle)) = self.slot(run.regs.first).zip(self.bundle(run.regs.first)) else {
            return 0;
        };
        let (file, width) = (self.file_of(run.regs), bundle.width());
        let fits = |first: &u32| {
            (file.start..=file.end.saturating_sub(width)).contains(first)
                && first.is_multiple_of(bundle.alignment)
                && first % BANK + width <= BANK
        };
        let Some(first) = start.checked_sub(slot.offset).filter(fits) else { return width };
        let is_blocked = |&offset: &u32| match self.holders[(first + offset) as usize] {
            _ if (slot.offset..slot.offset + u32::from(run.regs.count)).contains(&offset) => false,
            NONE => self.wanted_from(first + offset, until).is_some(),
            holder => self.slot(holder) != Some(BundleSlot { offset, ..slot }),
        };
        (0..width).filter(is_blocked).count() as u32
    }

    /// Brings the words of a run that are read to `start`, clears the registers of the others, and pins it there.
    pub(super) fn settle(&mut self, run: Run, start: u32) -> Option<()> {
        let (mut wanted, mut cleared) = (Vec::new(), Vec::new());
        for (word, register) in run.regs.numbers().zip(start..) {
            let holder = self.holders[register as usize];
            if self.is_read(run, word) {
                wanted.push((word, register));
                continue;
            }
            self.claimed[register as usize] = self.turn;
            if holder != NONE && !self.is_dying(holder) {
                cleared.push(register);
            }
        }
        if !(wanted.is_empty() && cleared.is_empty()) {
            self.shuffle(&wanted, &cleared)?;
            self.pin(run, start);
        }
        self.lodge(run.regs.first, start);
        Some(())
    }

    /// Makes the parallel copy that puts each `wanted` word in its register and empties the `cleared` registers. The
    /// words that it displaces go to free registers.
    pub(super) fn shuffle(&mut self, wanted: &[(u32, u32)], cleared: &[u32]) -> Option<()> {
        // Each word that moves, with where from.
        let mut moved = Vec::new();
        for &(word, to) in wanted {
            moved.extend(Some((word, self.holding(word)?)).filter(|&(_, from)| from != to));
        }
        if moved.is_empty() && cleared.is_empty() {
            return Some(());
        }
        moved.iter().for_each(|&(_, from)| self.holders[from as usize] = NONE);
        let mut displaced = Vec::new();
        for (word, register) in wanted.iter().copied().chain(cleared.iter().map(|&register| (NONE, register)))
        {
            let holder = std::mem::replace(&mut self.holders[register as usize], word);
            displaced.extend((holder != NONE && holder != word).then_some((holder, register)));
        }
        wanted.iter().for_each(|&(word, register)| self.occupy(word, register));
        displaced.sort_unstable();
        let virtuals = &self.function.virtuals;
        for together in displaced
            .chunk_by(|a, b| a.0 + 1 == b.0 && a.0 >= PHYSICAL && virtuals.tuple(a.0) == virtuals.tuple(b.0))
        {
            self.rehouse(Regs { count: together.len() as u8, ..self.single(together[0].0).regs })?;
        }
        moved.append(&mut displaced);
        let copies: Vec<_> =
            moved.iter().map(|&(word, from)| (self.registers[word as usize], from)).collect();
        sequentialise(&copies, |step| self.moves.push((self.index, step)));
        moved.iter().for_each(|&(word, _)| self.is_in_flight[word as usize] = false);
        Some(())
    }

    /// Gives free registers to displaced words of one tuple: a run if there is one, and otherwise any.
    fn rehouse(&mut self, regs: Regs) -> Option<()> {
        let is_aligned = self.slot(regs.first).is_some_and(|slot| slot.offset.is_multiple_of(2));
        let constraint =
            if is_aligned { Constraint::of(regs, self.function.target) } else { Constraint::NONE };
        match self.choose(Run { regs, constraint, is_new: true }, Reach::Free) {
            Some(start) => {
                regs.numbers().zip(start..).for_each(|(word, register)| self.occupy(word, register));
                if self.bundle(regs.first).is_some_and(|bundle| bundle.width() == regs.count.into()) {
                    self.lodge(regs.first, start);
                }
                Some(())
            }
            None if regs.count > 1 => regs.words().try_for_each(|word| self.rehouse(word)),
            None => None,
        }
    }
}
