//! Registers that a memory instruction still owns.
//!
//! Nothing stalls an instruction that touches the destination of an unfinished load. On gfx1250, nothing
//! stalls one that overwrites the sources of an instruction that may yet be replayed, either.

use wavesmith_runtime::isa::{Action, Opcode, Register, Unit};
use wavesmith_runtime::target::Generation;

use super::counters::{Counter, Stream};
use super::flow::{Flow, Node};
use super::op::{Op, shared};
use super::report::Kind;
use super::tracker::{Tracker, Violation, join_lists, lower};

/// No wait can name a count this high, so counting further would only delay the fixed point.
const MAX_LATER: u8 = 63;

fn count(later: &mut u8) {
    *later = (*later + 1).min(MAX_LATER);
}

/// The registers whose values have not arrived. There is one entry for each, however many loads it may be
/// waiting for on different paths, so the state is no larger than the register file.
#[derive(Clone, Default)]
pub(super) struct Results(Vec<Pending>);

#[derive(Clone, Copy)]
struct Pending {
    register: Register,
    stream: Stream,
    /// A load of vector memory before gfx12, whose data arrive in order: another such may overwrite it.
    lands_in_order: bool,
    /// The fewest operations issued on its stream since, on any path, and the load on that path.
    later: u8,
    node: Node,
}

impl Pending {
    fn key(&self) -> (Register, Stream, bool) {
        (self.register, self.stream, self.lands_in_order)
    }

    /// The highest count that proves it complete.
    fn needs(&self) -> u8 {
        if self.stream.is_ordered() { self.later } else { 0 }
    }

    /// The rule that `op` breaks by touching it, what `op` does, and to which part.
    fn conflict(&self, op: &Op) -> Option<(&'static str, &'static str, Register)> {
        let follows = self.lands_in_order && lands_in_order(op);
        // A load of half a register merges with the other half only when it lands.
        let at_issue = |read: &Register| !follows || op.sources().any(|source| source.overlaps(*read));
        match shared(&op.reads, &[self.register]).filter(at_issue) {
            Some(read) => Some(("read-before-wait", "read", read)),
            None => Some((
                "write-before-wait",
                "written",
                shared(&op.writes, &[self.register]).filter(|_| !follows)?,
            )),
        }
    }
}

fn lands_in_order(op: &Op) -> bool {
    op.streams == [Stream::Load] && op.target().caps().generation < Generation::Gfx12
}

impl Tracker for Results {
    fn step(&mut self, flow: &Flow, node: Node, found: &mut Vec<Violation>) {
        let op = &flow[node];
        for &(counter, remaining) in &op.waits {
            self.0.retain(|pending| pending.stream.counter() != counter || pending.needs() < remaining);
        }
        for pending in &mut self.0 {
            if let Some((rule, verb, register)) = pending.conflict(op) {
                let (counter, count) = (pending.stream.counter().name(op.target()), pending.needs());
                let message = format!(
                    "{register} is {verb} while its load may be in flight; wait for {counter}({count})"
                );
                found.push(Violation {
                    kind: Kind::Wait,
                    rule,
                    message,
                    at: node,
                    earlier: Some(pending.node),
                });
            }
            if op.streams.contains(&pending.stream) {
                count(&mut pending.later);
            }
        }
        for (&stream, &register) in
            op.streams.iter().flat_map(|stream| op.writes.iter().map(move |written| (stream, written)))
        {
            let new = Pending { register, stream, lands_in_order: lands_in_order(op), later: 0, node };
            self.0.retain(|pending| pending.key() != new.key());
            self.0.push(new);
        }
    }

    fn join(&mut self, other: &Self) -> bool {
        join_lists(&mut self.0, &other.0, Pending::key, |ours, theirs| {
            let younger = theirs.later < ours.later;
            if younger {
                *ours = *theirs;
            }
            younger
        })
    }
}

/// gfx1250: the sources of instructions whose addresses may not be translated yet. Source: `llc` 22 and, for what
/// drains the counter, later versions of LLVM's `SIInsertWaitcnts`.
#[derive(Clone, Default)]
pub(super) struct Translations(Vec<Untranslated>);

#[derive(Clone)]
struct Untranslated {
    register: Register,
    scalar: bool,
    node: Node,
    /// The vector memory instructions since, of each kind in [`PROOFS`], this one included. Translation
    /// is in order, so it is done once one of those is.
    since: [u8; 3],
}

const PROOFS: [Counter; 3] = [Counter::Translation, Counter::Load, Counter::Store];

fn translates(op: &Op) -> bool {
    let prefetches = matches!(op.opcode(), Opcode::GlobalPrefetchB8 | Opcode::FlatPrefetchB8);
    (op.is_vmem() || op.unit() == Unit::Smem) && (op.info.action != Action::CacheControl || prefetches)
}

fn drains(op: &Op) -> bool {
    use Opcode::*;
    matches!(op.opcode(), SBarrierSignal | SBarrierSignalIsfirst | SBarrierWait | SSetVgprMsb)
        || matches!(op.opcode(), SSendmsg | SSendmsgRtnB32 | SSendmsgRtnB64)
}

impl Untranslated {
    fn survives(&self, (counter, remaining): (Counter, u8)) -> bool {
        if self.scalar {
            return remaining > 0 || !matches!(counter, Counter::Translation | Counter::Km);
        }
        PROOFS.iter().zip(self.since).all(|(&proof, since)| proof != counter || since <= remaining)
    }
}

impl Tracker for Translations {
    fn step(&mut self, flow: &Flow, node: Node, found: &mut Vec<Violation>) {
        let op = &flow[node];
        self.0.retain(|pending| {
            let switches = translates(op) && op.is_vmem() == pending.scalar;
            !drains(op) && !switches && op.waits.iter().all(|&wait| pending.survives(wait))
        });
        if op.is_vmem() {
            // LLVM takes a load that overwrites an earlier instruction's source to wait for its translation.
            let overwritten = self.0.iter().filter(|pending| op.writes(pending.register));
            if let Some(youngest) = overwritten.map(|pending| pending.since[0]).min() {
                self.0.retain(|pending| pending.since[0] < youngest);
            }
        }
        for pending in &self.0 {
            let mut report = |rule, message| {
                found.push(Violation {
                    kind: Kind::Wait,
                    rule,
                    message,
                    at: node,
                    earlier: Some(pending.node),
                });
            };
            if op.is_atomic() && matches!(op.unit(), Unit::Global | Unit::Flat) {
                report("atomic-replay", "a replay would repeat this atomic; wait for xcnt(0)".to_owned());
            } else if let Some(register) = shared(&op.writes, &[pending.register]) {
                let count = if pending.scalar { 0 } else { pending.since[0] - 1 };
                let message =
                    format!("{register} is written while a replay may read it; wait for xcnt({count})");
                report("write-before-translation", message);
            }
        }
        // LLVM does not keep the sources of an asynchronous copy, nor Triton's those of its first prefetch.
        if translates(op) && op.streams.iter().any(|stream| stream.counter() != Counter::Async) {
            self.0.retain(|pending| !op.reads.contains(&pending.register));
            let scalar = !op.is_vmem();
            self.0.extend(op.reads.iter().map(|&register| Untranslated {
                register,
                scalar,
                node,
                since: [0; 3],
            }));
        }
        for (index, proof) in PROOFS.into_iter().enumerate() {
            let counts =
                proof == Counter::Translation || op.streams.iter().any(|stream| stream.counter() == proof);
            if counts && translates(op) {
                self.0.iter_mut().for_each(|pending| count(&mut pending.since[index]));
            }
        }
    }

    fn jump(&mut self) {
        self.0.clear();
    }

    fn join(&mut self, other: &Self) -> bool {
        let younger = |a: &mut Untranslated, b: &Untranslated| {
            a.since.iter_mut().zip(b.since).fold(false, |fell, (ours, theirs)| lower(ours, theirs) | fell)
        };
        join_lists(&mut self.0, &other.0, |pending| (pending.register, pending.scalar), younger)
    }
}
