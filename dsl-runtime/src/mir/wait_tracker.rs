//! Tracks the memory operations that may be in flight, and says what wait each instruction needs.
//!
//! The scheduler uses the tracker to price a candidate, and `late/waitcnt.rs` uses it to insert the waits.
//! [`Waits::peek`] gives the wait that an instruction needs, [`Waits::advance`] issues it, and
//! [`Waits::join`] merges two paths. The registers may be virtual or physical.
//!
//! The method is a scoreboard. It lists what each unfinished operation holds up, with the number of
//! operations issued after it on the same counter. Where operations finish in order, that number is exactly
//! the count to wait for:
//!
//! ```text
//!                   scoreboard afterwards
//! v1 = load ...     v1: 0
//! v2 = load ...     v1: 1, v2: 0
//! v3 = v1 + v1      v2: 0             needs a count of 1
//! ```
//!
//! A join keeps the smaller number, so a load stays in flight round a loop for as long as every path allows.
//!
//! LDS DMA is tracked for each LDS array. It holds up only the accesses to its own array, and only those hold
//! it up.
//!
//! Among MMAs every issue slot matters, so in a kernel that has them one wait covers a whole burst of loads.

use super::{Drain, Inst, Op, Regs};
use crate::inline_vec::InlineVec;
use crate::ir::{Effect, Lds, Location, Memory, Source};
use crate::isa::Opcode::*;
use crate::isa::{Action, Unit};
use crate::target::Target;
use crate::target::counters::{Counter, Counters, TENSOR_QUEUE};

/// A wait: for each counter, the most operations that may still be unfinished, or `None` for any number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Wait([Option<u8>; Counter::ALL.len()]);

impl Wait {
    pub fn on(self, counter: Counter) -> Option<u8> {
        self.0[counter as usize]
    }

    /// Tightens the wait on a counter to at most `count`.
    pub fn require(&mut self, counter: Counter, count: u8) {
        self.0[counter as usize] = stricter(self.on(counter), Some(count));
    }

    /// Drops the wait on this counter.
    pub fn clear(&mut self, counter: Counter) {
        self.0[counter as usize] = None;
    }
}

/// The stricter of two waits, `None` being no wait.
pub fn stricter(a: Option<u8>, b: Option<u8>) -> Option<u8> {
    a.into_iter().chain(b).min()
}

/// What an unfinished operation holds up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Held {
    /// It has yet to write these registers.
    Result(Regs),
    /// It may be replayed after a page fault, and would then read these registers again.
    Source(Regs),
    /// It is the latest operation of this kind, which a fence or barrier may have to wait for.
    Completion(Drain),
    /// It is the latest LDS DMA into the array.
    LdsDma(Lds),
    /// It is the latest ordinary access to the array, which an LDS DMA could overtake.
    Access(Lds),
    /// It is a tensor operation with no wait after it yet, so the tensor queue may be full.
    Queue,
}

/// An entry of the scoreboard: one thing that an unfinished operation holds up.
#[derive(Clone, Copy, Debug)]
struct Pending {
    counter: Counter,
    held: Held,
    /// Scalar loads finish in any order, so only a count of 0 proves that one has finished.
    unordered: bool,
    /// How many operations have been issued after it on its counter.
    later: u8,
    /// When it was issued, by [`Waits::clock`].
    issued: u32,
    location: Location,
}

/// The scoreboard at one point of the program.
#[derive(Clone)]
pub struct Waits<'a> {
    target: Target,
    source: &'a Source,
    pending: Vec<Pending>,
    /// A rough time in clocks, which wraps. It only decides which loads form a burst, and so cannot make a
    /// wait unsafe.
    clock: u32,
    /// Whether a wait is widened to cover a burst of loads.
    merges: bool,
    /// For the state at the start of a block: whether a second path has been joined into it.
    rejoined: bool,
}

/// The counter that an instruction increments, if any, and the kind of memory operation that it is.
fn event(inst: &Inst, counters: &Counters) -> Option<(Counter, Drain)> {
    let opcode = inst.opcode()?;
    let info = opcode.info();
    Some(match info.unit {
        Unit::Smem => (counters.scalar_loads, Drain::OTHER_LOADS),
        // A message that returns a value, such as `s_sendmsg_rtn`.
        Unit::Control if !inst.dsts.is_empty() => (counters.scalar_loads, Drain::OTHER_LOADS),
        Unit::Ds if inst.effect == Effect::None => (Counter::Lds, Drain::OTHER_LOADS),
        Unit::Ds => (Counter::Lds, Drain::LDS),
        Unit::Tensor => (Counter::Tensor, Drain::OTHER_LOADS),
        unit if !unit.is_vmem() => return None,
        _ if inst.is_dma() => (counters.lds_dma, Drain::OTHER_LOADS),
        _ if opcode == GlobalInv => (Counter::Load, Drain::MUTABLE_LOADS),
        // Leaving an operation uncounted is safe: it only makes other waits stricter.
        _ if info.action == Action::CacheControl && !matches!(opcode, GlobalWb | BufferWbl2) => return None,
        _ if inst.effect == Effect::Entry => return None,
        _ if inst.dsts.is_empty() => (counters.stores, Drain::STORES),
        _ if inst.effect == Effect::None => (Counter::Load, Drain::OTHER_LOADS),
        _ => (Counter::Load, Drain::MUTABLE_LOADS),
    })
}

/// The LDS array that an instruction touches or awaits.
fn array(inst: &Inst) -> Option<Lds> {
    match inst.effect {
        Effect::Read(Memory::Lds(lds))
        | Effect::Write(Memory::Lds(lds))
        | Effect::Signal(Memory::Lds(lds)) => Some(lds),
        _ => None,
    }
}

impl<'a> Waits<'a> {
    pub fn new(target: Target, source: &'a Source) -> Self {
        Waits { target, source, pending: Vec::new(), clock: 0, merges: false, rejoined: false }
    }

    /// Sets whether a wait for one load also covers the loads that were issued just after it.
    pub fn merging_bursts(self, merges: bool) -> Self {
        Waits { merges, ..self }
    }

    fn counters(&self) -> &'static Counters {
        self.target.caps().counters
    }

    fn is_unordered(&self, counter: Counter) -> bool {
        self.pending.iter().any(|pending| pending.counter == counter && pending.unordered)
    }

    /// The operations that must finish before the instruction.
    fn blockers(&self, inst: &Inst) -> impl Iterator<Item = &Pending> {
        let is_vector_load =
            inst.unit().is_vmem() && inst.opcode().is_some_and(|opcode| !opcode.info().writes_memory());
        let is_atomic = inst.unit().is_vmem()
            && matches!(inst.effect, Effect::Signal(_) | Effect::Fence)
            && !inst.srcs.is_empty();
        let (array, is_dma) = (array(inst), inst.is_dma());
        // An atomic with an ordering does not say which array it touches.
        let touches_any = inst.unit() == Unit::Ds && inst.effect == Effect::Fence;
        let drains_all = self.target.caps().drains_before_barrier && inst.opcode() == Some(SBarrier);
        let follows_in_order = is_vector_load && self.counters().loads_land_in_order;
        let (inputs, mut written): (InlineVec<Regs>, _) = (inst.inputs().collect(), InlineVec::new());
        inst.each_write(self.target, |regs| written.push(regs));
        self.pending.iter().filter(move |pending| {
            let is_overwritten = |regs: Regs| written.iter().any(|other| other.overlaps(regs));
            match pending.held {
                Held::Result(regs) => {
                    inputs.iter().any(|input| input.overlaps(regs))
                        || (is_overwritten(regs) && !(follows_in_order && pending.counter == Counter::Load))
                }
                // Vector accesses are translated in order, so a later vector load may overwrite these
                // registers. An atomic waits in any case, since a replay of the earlier access must not
                // repeat it.
                Held::Source(regs) => {
                    is_atomic || (is_overwritten(regs) && (pending.unordered || !is_vector_load))
                }
                Held::Completion(kind) => {
                    drains_all || matches!(inst.op, Op::Drain(drain) if drain.intersects(kind))
                }
                Held::LdsDma(lds) => touches_any || (array == Some(lds) && !is_dma),
                Held::Access(lds) => is_dma && array == Some(lds),
                Held::Queue => inst.unit() == Unit::Tensor,
            }
        })
    }

    /// The count to wait for so that `first` has finished. If bursts are merged and it is a load, the count
    /// also covers the loads that were issued just after it.
    fn burst_end(&self, first: &Pending) -> u8 {
        if !self.merges || !matches!(first.held, Held::Result(_)) {
            return first.later;
        }
        let clocks = &self.target.caps().latencies.clocks;
        let (length, spacing) = match first.counter {
            Counter::Lds => (clocks.lds_burst, clocks.lds_spacing),
            _ => (clocks.memory_burst, clocks.memory_spacing),
        };
        let is_member = |other: &&Pending| {
            other.counter == first.counter
                && matches!(other.held, Held::Result(_))
                && other.issued.wrapping_sub(first.issued) <= length
                && u32::from(first.later.abs_diff(other.later)) * spacing <= length
        };
        self.pending.iter().filter(is_member).fold(first.later, |count, other| count.min(other.later))
    }

    /// The wait that the instruction needs.
    pub fn peek(&self, inst: &Inst) -> Wait {
        let mut wait = Wait::default();
        if self.pending.is_empty() {
            return wait;
        }
        // Arithmetic waits only for registers.
        let is_arithmetic = matches!(inst.unit(), Unit::Salu | Unit::Valu | Unit::Trans | Unit::Matrix)
            && inst.effect == Effect::None;
        if is_arithmetic
            && !self.pending.iter().any(|pending| matches!(pending.held, Held::Result(_) | Held::Source(_)))
        {
            return wait;
        }
        for pending in self.blockers(inst) {
            wait.require(
                pending.counter,
                if self.is_unordered(pending.counter) { 0 } else { self.burst_end(pending) },
            );
        }
        // An access that has finished has also been translated, so the wait on xcnt may be redundant.
        if let Some(count) = wait.on(Counter::Translation) {
            let is_implied = match self.translated_by(wait) {
                Some((true, _)) => {
                    self.pending.iter().all(|other| other.counter != Counter::Translation || other.unordered)
                }
                Some((false, implied)) => implied <= count && !self.is_unordered(Counter::Translation),
                None => false,
            };
            if is_implied {
                wait.clear(Counter::Translation);
            }
        }
        wait
    }

    /// What a wait for results implies about address translation (xcnt): whether it concerns the scalar
    /// accesses rather than the vector ones, and how many of those may still be untranslated.
    fn translated_by(&self, wait: Wait) -> Option<(bool, u8)> {
        if self.is_unordered(Counter::Translation) {
            return wait.on(Counter::Scalar).map(|_| (true, 0));
        }
        let only_loads =
            self.pending.iter().all(|pending| !matches!(pending.counter, Counter::Store | Counter::Async));
        wait.on(Counter::Load).filter(|_| only_loads).map(|count| (false, count))
    }

    /// Applies the wait, and then issues the instruction.
    pub fn advance(&mut self, inst: &Inst, wait: Wait) {
        self.rejoined = false;
        if wait != Wait::default() {
            let translated = self.translated_by(wait);
            self.pending.retain(|pending| {
                let implied = translated.filter(|&(scalar, _)| {
                    pending.counter == Counter::Translation && scalar == pending.unordered
                });
                let count = stricter(wait.on(pending.counter), implied.map(|(_, count)| count));
                count.is_none_or(|count| pending.later < count)
            });
        }
        if self.merges {
            let slot = self.target.caps().latencies.clocks.slot;
            self.clock = self.clock.wrapping_add(inst.mma(self.target).map_or(slot, |(_, clocks)| clocks));
        }
        if self.merges && matches!(inst.opcode(), Some(SBarrier | SBarrierWait)) {
            // A barrier may take any time, so no burst spans one.
            self.clock = self.clock.wrapping_add(self.target.caps().latencies.clocks.memory_burst);
        }
        if matches!(inst.opcode(), Some(SBarrierSignal | SSetVgprMsb)) {
            // These instructions wait for every translation. Source: LLVM's pull requests 198823 and 188527.
            self.pending.retain(|pending| pending.counter != Counter::Translation);
        }
        let Some((counter, kind)) = event(inst, self.counters()) else { return };
        let (unordered, location) = (matches!(inst.unit(), Unit::Smem | Unit::Control), inst.origin.location);
        let results = inst.dsts.iter().map(|&regs| Held::Result(regs));
        let array = array(inst).map(if inst.is_dma() { Held::LdsDma } else { Held::Access });
        self.issue(counter, unordered, location, results.chain([Held::Completion(kind)]).chain(array));
        if counter == Counter::Tensor {
            self.record(Pending {
                counter,
                held: Held::Queue,
                unordered,
                later: TENSOR_QUEUE,
                issued: self.clock,
                location,
            });
        }
        if self.counters().maximum[Counter::Translation as usize] > 0
            && !matches!(inst.unit(), Unit::Ds | Unit::Tensor | Unit::Control)
            && !inst.srcs.is_empty()
        {
            // A switch between scalar and vector accesses drains the counter.
            self.pending
                .retain(|pending| pending.counter != Counter::Translation || pending.unordered == unordered);
            let exec = (!unordered).then(|| Regs::exec(self.target));
            self.issue(
                Counter::Translation,
                unordered,
                location,
                inst.inputs().chain(exec).map(Held::Source),
            );
        }
    }

    /// Counts a new operation on `counter`, and records what it holds up.
    fn issue(
        &mut self,
        counter: Counter,
        unordered: bool,
        location: Location,
        held: impl Iterator<Item = Held>,
    ) {
        let most = self.counters().maximum[counter as usize] - 1;
        for pending in self.pending.iter_mut().filter(|pending| pending.counter == counter) {
            if !unordered && !pending.unordered {
                pending.later = most.min(pending.later + 1);
            }
        }
        for held in held {
            self.record(Pending { counter, held, unordered, later: 0, issued: self.clock, location });
        }
    }

    /// Adds an entry, unless the same one is there with a count at least as strict. Returns whether anything
    /// changed.
    fn record(&mut self, new: Pending) -> bool {
        let key = |pending: &Pending| (pending.counter, pending.held, pending.unordered);
        match self.pending.iter_mut().find(|old| key(old) == key(&new)) {
            Some(old) if old.later <= new.later => return false,
            Some(old) => *old = new,
            None => self.pending.push(new),
        }
        true
    }

    /// Why the instruction waits on each counter, for the comment in the assembly.
    pub fn reasons(&self, inst: &Inst) -> impl Iterator<Item = (Counter, String)> {
        self.blockers(inst).map(|pending| {
            let line = self.source.cite(pending.location);
            let reason = match (pending.held, &inst.comment) {
                (Held::Result(regs), _) => format!("for {regs}, loaded on {line}"),
                (Held::Source(_), _) => format!("the access on {line} may be replayed"),
                (Held::LdsDma(_), _) => format!("for the copy on {line}"),
                (Held::Access(_), _) => format!("the copy overwrites what {line} uses"),
                (Held::Queue, _) => "room in the tensor queue".into(),
                (Held::Completion(_), _) if inst.opcode() == Some(SBarrier) => "for the barrier".into(),
                (Held::Completion(_), purpose) => format!("for {}", purpose.as_deref().unwrap_or("a fence")),
            };
            (pending.counter, reason)
        })
    }

    /// Merges in the state of another path, so that the result is safe for both. Returns whether it changed.
    pub fn join(&mut self, other: &Self) -> bool {
        let shift = self.clock.wrapping_sub(other.clock);
        let shifted = other
            .pending
            .iter()
            .map(|&pending| Pending { issued: pending.issued.wrapping_add(shift), ..pending });
        // In a loop the second path to arrive is the back edge. Its issue times are the steady state's, so
        // they replace those of the way in.
        let mut changed = false;
        if self.merges && !std::mem::replace(&mut self.rejoined, true) {
            for new in shifted.clone().filter(|new| matches!(new.held, Held::Result(_))) {
                if let Some(old) = self.pending.iter_mut().find(|old| old.held == new.held) {
                    changed |= std::mem::replace(&mut old.issued, new.issued) != new.issued;
                }
            }
        }
        shifted.fold(changed, |changed, pending| self.record(pending) | changed)
    }
}
