//! Which memory accesses are sure to have happened before a wave's next one.
//!
//! An access is named by its wave, its stream and its index on that stream. A wave learns that its own
//! accesses are complete by waiting, and of its workgroup's at barriers: a vector clock. It learns of other
//! workgroups' through the [`Board`]: an atomic write *posts* the writer's clock under its address, and a
//! wave that has read that address atomically has *heard* everything posted there until then.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::fences::{Caches, Fence, Reach};
use crate::check::counters::Stream;
use crate::check::op::Op;

/// One execution of a memory instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Event {
    pub group: u64,
    pub wave: u8,
    pub stream: Stream,
    pub index: u32,
}

type Counts = [u32; Stream::ALL.len()];

/// How far one wave has come on each stream.
#[derive(Clone, Copy, Default)]
struct Progress {
    issued: Counts,
    done: Counts,
}

/// By wave.
#[derive(Clone)]
struct Clock(Vec<Progress>);

impl Clock {
    fn join(&mut self, other: &Self) {
        let raise = |ours: &mut Counts, theirs: &Counts| {
            ours.iter_mut().zip(theirs).for_each(|(a, b)| *a = *b.max(a))
        };
        for (ours, theirs) in self.0.iter_mut().zip(&other.0) {
            raise(&mut ours.issued, &theirs.issued);
            raise(&mut ours.done, &theirs.done);
        }
    }

    /// With `issue_order`, a vector memory access need only have been issued.
    fn covers(&self, event: Event, issue_order: bool) -> bool {
        let progress = &self.0[usize::from(event.wave)];
        let counts =
            if issue_order && event.stream != Stream::Scalar { &progress.issued } else { &progress.done };
        event.index < counts[event.stream as usize]
    }

    fn with(&self, wave: u8, counts: Counts) -> Self {
        let mut clock = self.clone();
        clock.0[usize::from(wave)] = Progress { issued: counts, done: counts };
        clock
    }
}

/// For each address, the time up to which its posts have been heard.
#[derive(Clone, Default)]
struct Heard(FxHashMap<u64, u64>);

impl Heard {
    fn hear(&mut self, address: u64, time: u64) {
        let known = self.0.entry(address).or_default();
        *known = time.max(*known);
    }

    fn join(&mut self, other: &Self) {
        other.0.iter().for_each(|(&address, &time)| self.hear(address, time));
    }
}

/// What a wave knows, and passes on at a barrier.
#[derive(Clone)]
pub(super) struct Knowledge {
    complete: Clock,
    /// What has been written back as well.
    flushed: Clock,
    heard: Heard,
    /// What had been heard when the far cache was last invalidated.
    acquired: Heard,
}

impl Knowledge {
    pub fn new(waves: usize) -> Self {
        let nothing = Clock(vec![Progress::default(); waves]);
        Self {
            complete: nothing.clone(),
            flushed: nothing,
            heard: Heard::default(),
            acquired: Heard::default(),
        }
    }

    pub fn join(&mut self, other: &Self) {
        self.complete.join(&other.complete);
        self.flushed.join(&other.flushed);
        self.heard.join(&other.heard);
        self.acquired.join(&other.acquired);
    }
}

struct Post {
    complete: Clock,
    flushed: Clock,
}

/// The posts of a whole launch.
#[derive(Default)]
pub(super) struct Board(Mutex<Posts>);

#[derive(Default)]
struct Posts {
    time: u64,
    /// By workgroup, then address, with rising times.
    by_group: FxHashMap<u64, FxHashMap<u64, History>>,
    /// By address: what those who posted there had themselves heard.
    relayed: FxHashMap<u64, Heard>,
}

type History = Vec<(u64, Arc<Post>)>;

/// A history is kept this short by dating its second post back to its first, which can only hide a race.
const MAX_HISTORY: usize = 8;

impl Board {
    fn lock(&self) -> MutexGuard<'_, Posts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether a post that `heard` includes says that `event` is complete and, if asked, written back.
    fn tells(&self, heard: &Heard, event: Event, flushed: bool, caches: Caches) -> bool {
        if heard.0.is_empty() {
            return false;
        }
        let posts = self.lock();
        let Some(histories) = posts.by_group.get(&event.group) else { return false };
        let tells = |history: &History, until: u64| {
            let post = history.iter().rev().find(|post| post.0 <= until);
            post.is_some_and(|(_, post)| {
                if flushed { &post.flushed } else { &post.complete }.covers(event, caches.issue_order)
            })
        };
        if heard.0.len() < histories.len() {
            heard
                .0
                .iter()
                .any(|(address, &until)| histories.get(address).is_some_and(|history| tells(history, until)))
        } else {
            histories
                .iter()
                .any(|(address, history)| heard.0.get(address).is_some_and(|&until| tells(history, until)))
        }
    }
}

/// What happens when an operation in flight completes.
enum Arrival {
    Hear(Vec<u64>),
    Flush(Clock),
    /// An atomic read of LDS finds what those who wrote there knew.
    Learn(Box<Knowledge>),
}

/// How an earlier access by another wave stands to a new one in global memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    Unordered,
    /// It is complete, but may sit in a cache on the writer's side.
    NotWrittenBack,
    /// It is ordered, but a cache on the reader's side may hold the old value.
    Stale,
    Visible,
}

/// One wave's place in the order.
pub(super) struct Order {
    group: u64,
    wave: u8,
    caches: Caches,
    own: Progress,
    known: Knowledge,
    /// What it knew when its own cache was last invalidated.
    fresh: Knowledge,
    in_flight: Vec<(Event, Arrival)>,
}

impl Order {
    pub fn new(group: u64, wave: u8, waves: usize, caches: Caches) -> Self {
        let known = Knowledge::new(waves);
        Self {
            group,
            wave,
            caches,
            own: Progress::default(),
            fresh: known.clone(),
            known,
            in_flight: Vec::new(),
        }
    }

    /// The last operation issued on a stream.
    pub fn latest(&self, stream: Stream) -> Event {
        let index = self.own.issued[stream as usize].saturating_sub(1);
        Event { group: self.group, wave: self.wave, stream, index }
    }

    pub fn step(&mut self, op: &Op, fence: Fence, board: &Board) {
        for &(counter, remaining) in &op.waits {
            let proved =
                |stream: &Stream| stream.counter() == counter && (stream.is_ordered() || remaining == 0);
            for stream in Stream::ALL.into_iter().filter(proved).map(|stream| stream as usize) {
                let done = self.own.issued[stream].saturating_sub(remaining.into());
                self.own.done[stream] = self.own.done[stream].max(done);
            }
        }
        if !op.waits.is_empty() && !self.in_flight.is_empty() {
            self.land(board);
        }
        for &stream in op.streams {
            let issued = &mut self.own.issued[stream as usize];
            *issued = issued.saturating_add(1);
        }
        if matches!(fence, Fence::WriteBack | Fence::WriteBackAndInvalidate) {
            let covered = self.known.complete.with(self.wave, self.own.issued);
            self.in_flight.push((self.latest(op.streams[0]), Arrival::Flush(covered)));
        }
        if matches!(fence, Fence::InvalidateFar | Fence::InvalidateBoth | Fence::WriteBackAndInvalidate) {
            self.known.acquired.join(&self.known.heard);
        }
        if matches!(fence, Fence::InvalidateNear | Fence::InvalidateBoth | Fence::WriteBackAndInvalidate) {
            self.fresh.join(&self.known);
        }
    }

    fn land(&mut self, board: &Board) {
        let done = self.own.done;
        for (_, arrival) in
            self.in_flight.extract_if(.., |(event, _)| event.index < done[event.stream as usize])
        {
            match arrival {
                Arrival::Flush(covered) => self.known.flushed.join(&covered),
                Arrival::Learn(knowledge) => self.known.join(&knowledge),
                Arrival::Hear(addresses) => {
                    let posts = board.lock();
                    for (address, relayed) in
                        addresses.into_iter().filter_map(|at| Some((at, posts.relayed.get(&at)?)))
                    {
                        self.known.heard.hear(address, posts.time);
                        self.known.heard.join(relayed);
                    }
                }
            }
        }
    }

    /// `event` is an atomic read of these addresses. It is heard when it is waited for, and so after any
    /// post that came with the value it read.
    pub fn listen(&mut self, event: Event, addresses: Vec<u64>) {
        self.in_flight.push((event, Arrival::Hear(addresses)));
    }

    /// `event` is an atomic read of an LDS word whose writers left this knowledge there.
    pub fn learn(&mut self, event: Event, knowledge: &Knowledge) {
        self.in_flight.push((event, Arrival::Learn(Box::new(knowledge.clone()))));
    }

    /// The wave is about to write these addresses atomically.
    pub fn post(&self, addresses: &[u64], board: &Board) {
        let complete = self.known.complete.with(self.wave, self.own.done);
        let post = Arc::new(Post { complete, flushed: self.known.flushed.clone() });
        let posts = &mut *board.lock();
        posts.time += 1;
        let histories = posts.by_group.entry(self.group).or_default();
        for &address in addresses {
            posts.relayed.entry(address).or_default().join(&self.known.heard);
            let history = histories.entry(address).or_default();
            if history.len() == MAX_HISTORY {
                history[0].1 = history.remove(1).1;
            }
            history.push((posts.time, Arc::clone(&post)));
        }
    }

    pub fn arrive(&mut self, barrier: &mut Knowledge) {
        self.known.complete.0[usize::from(self.wave)] = self.own;
        barrier.join(&self.known);
    }

    pub fn leave(&mut self, barrier: &Knowledge) {
        self.known.join(barrier);
    }

    pub fn is_own(&self, event: Event) -> bool {
        (event.group, event.wave) == (self.group, self.wave)
    }

    /// Whether an access by this workgroup is known to be complete.
    pub fn is_complete(&self, event: Event) -> bool {
        if self.is_own(event) {
            return event.index < self.own.done[event.stream as usize];
        }
        event.group == self.group && self.known.complete.covers(event, false)
    }

    /// Whether its wave has met this one at a barrier since, whatever it waited for.
    pub fn is_before_barrier(&self, event: Event) -> bool {
        let issued = || self.known.complete.0[usize::from(event.wave)].issued[event.stream as usize];
        event.group == self.group && event.index < issued()
    }

    /// `written` is the reach of the earlier access if it is a write; `cached` says that the new access
    /// is a read that a cache may serve.
    pub fn standing(&self, event: Event, written: Option<Reach>, cached: bool, board: &Board) -> Standing {
        let caches = self.caches;
        let near = event.group == self.group;
        let tells = |heard, flushed| board.tells(heard, event, flushed, caches);
        let ordered = |known: &Knowledge, heard| {
            (near && known.complete.covers(event, caches.issue_order)) || tells(heard, false)
        };
        if !ordered(&self.known, &self.known.heard) {
            return Standing::Unordered;
        }
        let Some(reach) = written else { return Standing::Visible };
        if !near && caches.write_back && reach < Reach::Device && !tells(&self.known.heard, true) {
            return Standing::NotWrittenBack;
        }
        let seen = if caches.split { &self.fresh } else { &self.known };
        if cached && !ordered(seen, if near { &seen.heard } else { &seen.acquired }) {
            return Standing::Stale;
        }
        Standing::Visible
    }
}
