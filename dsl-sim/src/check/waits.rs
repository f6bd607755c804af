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

/// The instructions whose results have not arrived.
#[derive(Clone, Default)]
pub(super) struct Results(Vec<Pending>);

#[derive(Clone)]
struct Pending {
    node: Node,
    stream: Stream,
    /// The fewest operations issued on its stream since, on any path.
    later: u8,
}

impl Pending {
    /// The highest count that proves it complete.
    fn needs(&self) -> u8 {
        if self.stream.is_ordered() { self.later } else { 0 }
    }
}

/// Before gfx12, vector memory returns data in order, so one load may overwrite another's destination.
fn lands_after(load: &Op, earlier: &Op) -> bool {
    let in_order = |op: &Op| op.streams == [Stream::Load];
    in_order(load) && in_order(earlier) && load.target().caps().generation < Generation::Gfx12
}

impl Tracker for Results {
    fn step(&mut self, flow: &Flow, node: Node, found: &mut Vec<Violation>) {
        let op = &flow[node];
        for &(counter, remaining) in &op.waits {
            self.0.retain(|pending| pending.stream.counter() != counter || pending.needs() < remaining);
        }
        for pending in &mut self.0 {
            let load = &flow[pending.node];
            // A load of half a register only merges with the other half when it lands.
            let at_issue = |register: &Register| {
                !lands_after(op, load) || op.sources().any(|source| source.overlaps(*register))
            };
            let read = shared(&op.reads, &load.writes)
                .filter(at_issue)
                .map(|register| ("read-before-wait", "read", register));
            let written = || shared(&op.writes, &load.writes).filter(|_| !lands_after(op, load));
            if let Some((rule, verb, register)) =
                read.or_else(|| Some(("write-before-wait", "written", written()?)))
            {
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
        if !op.writes.is_empty() {
            for &stream in op.streams {
                self.0.retain(|pending| pending.stream != stream || flow[pending.node].writes != op.writes);
                self.0.push(Pending { node, stream, later: 0 });
            }
        }
    }

    fn join(&mut self, other: &Self) -> bool {
        let same = |a: &Pending, b: &Pending| (a.node, a.stream) == (b.node, b.stream);
        join_lists(&mut self.0, &other.0, same, |a, b| lower(&mut a.later, b.later))
    }
}

/// gfx1250: the instructions whose addresses may not be translated yet. Source: `llc` 22 and, for what
/// drains the counter, later versions of LLVM's `SIInsertWaitcnts`.
#[derive(Clone, Default)]
pub(super) struct Translations(Vec<Untranslated>);

#[derive(Clone)]
struct Untranslated {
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
    fn survives(&self, scalar: bool, (counter, remaining): (Counter, u8)) -> bool {
        if scalar {
            return remaining > 0 || !matches!(counter, Counter::Translation | Counter::Km);
        }
        PROOFS.iter().zip(self.since).all(|(&proof, since)| proof != counter || since <= remaining)
    }
}

impl Tracker for Translations {
    fn step(&mut self, flow: &Flow, node: Node, found: &mut Vec<Violation>) {
        let op = &flow[node];
        self.0.retain(|pending| {
            let scalar = !flow[pending.node].is_vmem();
            let switches = translates(op) && op.is_vmem() == scalar;
            !drains(op) && !switches && op.waits.iter().all(|&wait| pending.survives(scalar, wait))
        });
        if op.is_vmem() {
            // LLVM takes a load that overwrites an earlier instruction's source to wait for its translation.
            let overwritten =
                self.0.iter().filter(|pending| shared(&op.writes, &flow[pending.node].reads).is_some());
            if let Some(youngest) = overwritten.map(|pending| pending.since[0]).min() {
                self.0.retain(|pending| pending.since[0] < youngest);
            }
        }
        for pending in &self.0 {
            let earlier = &flow[pending.node];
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
            } else if let Some(register) = shared(&op.writes, &earlier.reads) {
                let count = if earlier.is_vmem() { pending.since[0] - 1 } else { 0 };
                let message =
                    format!("{register} is written while a replay may read it; wait for xcnt({count})");
                report("write-before-translation", message);
            }
        }
        // LLVM does not keep the sources of an asynchronous copy, nor Triton's those of its first prefetch.
        if translates(op) && op.streams.iter().any(|stream| stream.counter() != Counter::Async) {
            self.0.retain(|pending| flow[pending.node].reads != op.reads);
            self.0.push(Untranslated { node, since: [0; 3] });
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
        join_lists(&mut self.0, &other.0, |a, b| a.node == b.node, younger)
    }
}
