//! The race detector: takes one workgroup's accesses, waits, fences and barriers, and gives the races among them.
//!
//! Each access goes through three steps. [`lanes`](super::lanes) compares it with those of its own wave's other lanes.
//! The [`shadow`](super::shadow) memory compares it with those of other waves. If it is atomic,
//! [`signals`](super::signals) then releases and acquires.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::OpSummary;
use super::clash::{self, Clash, OTHER_LANE, Relation, Space};
use super::clock::MemoryEvent;
use super::fences::{AtomicScope, CacheModel};
use super::lanes::{LaneRace, LaneShadow};
use super::order::{Knowledge, Visibility, WaveOrder};
use super::shadow::{
    AccessClass, AccessRecord, GlobalShadow, Judge, LINE_BYTES, LinePiece, ShadowLine, Sharing,
};
use super::signals::{FarFlags, NearFlags, Signal};
use crate::check::cfg::Node;
use crate::check::counters::Stream;
use crate::check::op::CheckedOp;
use crate::emulate::{Access, AccessKind, GroupInfo};

/// The state that all the workgroups of a launch share.
pub(super) struct LaunchRaces {
    caches: CacheModel,
    groups: u64,
    shadow: GlobalShadow,
    flags: Mutex<FarFlags>,
}

impl LaunchRaces {
    pub fn new(caches: CacheModel, groups: [u32; 3]) -> Self {
        let groups = groups.into_iter().map(u64::from).fold(1, u64::saturating_mul);
        Self { caches, groups, shadow: GlobalShadow::default(), flags: Mutex::default() }
    }
}

/// One access of a wave, with its instruction.
pub(super) struct WaveAccess<'a> {
    pub wave: usize,
    pub node: Node,
    pub op: &'a CheckedOp,
    pub summary: &'a OpSummary,
    pub space: Space,
    /// The bytes that can race. For an atomic on [half of a word](super::halves), they may be of no lane at all.
    pub access: &'a Access<'a>,
    /// The access as the hardware makes it.
    pub whole: &'a Access<'a>,
    pub pieces: &'a [LinePiece],
}

/// An earlier access that a new one races with.
pub(super) struct Race {
    pub clash: Clash,
    pub address: u64,
    pub earlier: Node,
    pub kind: AccessKind,
    /// The workgroup and the wave that made the earlier access.
    pub by: (u64, u8),
    /// A lane of the new access.
    pub lane: Option<u32>,
}

/// The race detector's state for one workgroup.
pub(super) struct GroupRaces<'a> {
    launch: &'a LaunchRaces,
    waves: Vec<WaveRaces>,
    lds: Vec<ShadowLine>,
    flags: NearFlags,
    /// The lock on the launch's flags, from an atomic access's hook until it has taken effect. It ensures that the
    /// clocks which a read acquires belong to the value that it gets.
    far_flags: Option<MutexGuard<'a, FarFlags>>,
    /// The joined knowledge of the waves that have arrived at the barrier, or have ended and so will not.
    arriving: Knowledge,
    /// The knowledge that a wave gains by leaving the barrier that completed last.
    released: Knowledge,
    /// What `released` was when every wave had last gained it or ended.
    common: Knowledge,
}

struct WaveRaces {
    order: WaveOrder,
    lanes: LaneShadow,
    /// It has arrived at a barrier that has not completed.
    has_arrived: bool,
    /// A barrier has completed that it has not yet left.
    is_behind: bool,
    has_ended: bool,
}

impl<'a> GroupRaces<'a> {
    pub fn new(launch: &'a LaunchRaces, info: &GroupInfo) -> Self {
        let wave = |wave| WaveRaces {
            order: WaveOrder::new(info.index, wave as u8, info.waves, launch.caches),
            lanes: LaneShadow::default(),
            has_arrived: false,
            is_behind: false,
            has_ended: false,
        };
        Self {
            launch,
            waves: (0..info.waves).map(wave).collect(),
            lds: vec![ShadowLine::default(); u64::from(info.lds_bytes).div_ceil(LINE_BYTES) as usize],
            flags: NearFlags::default(),
            far_flags: None,
            arriving: Knowledge::new(info.waves),
            released: Knowledge::new(info.waves),
            common: Knowledge::new(info.waves),
        }
    }

    /// Applies a memory instruction, a wait or a fence, before any access that it makes.
    pub fn step(&mut self, wave: usize, op: &CheckedOp, summary: &OpSummary) {
        self.waves[wave].order.step(op, summary.fence);
        if summary.work_item.is_some_and(|access| access.follows_fence) {
            self.waves[wave].lanes.fence();
        }
    }

    /// Checks and records an access. Gives the first race that it finds for each rule.
    pub fn access(&mut self, new: &WaveAccess<'_>) -> Vec<Race> {
        let (launch, access, streams) = (self.launch, new.access, new.op.streams);
        let (stream, scope) = match new.space {
            Space::Global => (streams.first(), new.summary.scope),
            Space::Lds if access.kind == AccessKind::Atomic || new.op.marked_atomic => {
                (streams.last(), AtomicScope::Device)
            }
            Space::Lds => (streams.last(), AtomicScope::Plain),
        };
        let Some(&stream) = stream else { return Vec::new() };
        let WaveRaces { order, lanes, .. } = &mut self.waves[new.wave];
        let class =
            AccessClass { kind: access.kind, scope, tears: access.bytes > 8, is_guess: new.summary.is_guess };
        let event = order.latest(stream);
        let mut found = Vec::new();

        if new.summary.work_item.is_some() {
            let value = |address: u64| match new.space {
                Space::Lds => self.lds[(address / LINE_BYTES) as usize].value(address),
                Space::Global => launch.shadow.value(address),
            };
            let guesses =
                if access.kind == AccessKind::Read { class.is_guess } else { launch.caches.guesses };
            let race = lanes.record(new.node, access, guesses, value);
            found.extend(race.map(|LaneRace { address, earlier, kind, lane }| Race {
                clash: new.space.race(OTHER_LANE),
                address,
                earlier,
                kind,
                by: (event.group, event.wave),
                lane: Some(lane),
            }));
        }

        let sharing = match new.space {
            Space::Lds => Sharing::Workgroup,
            Space::Global if launch.caches.acquires => Sharing::Ordered,
            Space::Global => Sharing::Unordered,
        };
        let mut visit = |piece: &LinePiece, line: &mut ShadowLine| {
            let record = AccessRecord {
                bytes: piece.bytes,
                event,
                node: new.node,
                class,
                is_witness: false,
                is_overwritten: false,
            };
            let mut judge = PieceJudge {
                new,
                piece,
                record,
                order,
                common: &self.common,
                caches: launch.caches,
                found: &mut found,
            };
            line.record(record, (piece, access), sharing, &mut judge);
            if piece.overlaps && access.kind == AccessKind::Write {
                // The shadow now holds the last lane's values, so any that differ are another lane's.
                let lost = AccessRecord { bytes: line.changed_by(piece, access), ..record };
                judge.tolerates(&lost, &|| lost.bytes == 0);
            }
        };
        match new.space {
            Space::Lds => {
                new.pieces.iter().for_each(|piece| visit(piece, &mut self.lds[piece.line as usize]))
            }
            Space::Global => launch.shadow.visit(new.pieces, visit),
        }

        if scope > AtomicScope::Plain && !class.tears {
            self.signal(new, event, scope);
        }
        self.waves[new.wave].order.note_access(event);
        found
    }

    /// Releases and acquires, unless no instruction of the kernel could hear it.
    fn signal(&mut self, new: &WaveAccess<'_>, event: MemoryEvent, scope: AtomicScope) {
        let (launch, caches) = (self.launch, self.launch.caches);
        let is_heard = match new.space {
            Space::Lds => caches.listens_to_lds,
            Space::Global if scope == AtomicScope::Unmarked => caches.acquires,
            Space::Global => caches.listens_to_memory,
        };
        let is_near = is_heard && self.waves.len() > 1;
        let is_far = new.space == Space::Global && caches.acquires && launch.groups > 1;
        if !is_near && !is_far {
            return;
        }
        let signal = Signal::new(event, new.whole, !new.op.writes.is_empty());
        let order = &mut self.waves[new.wave].order;
        if is_near {
            self.flags.apply(&signal, order);
        }
        if is_far {
            let lock = || launch.flags.lock().unwrap_or_else(PoisonError::into_inner);
            self.far_flags.get_or_insert_with(lock).apply(&signal, order, launch.groups);
        }
    }

    /// The current instruction has taken effect.
    #[inline]
    pub fn executed(&mut self) {
        if self.far_flags.is_some() {
            self.unlock();
        }
    }

    #[cold]
    fn unlock(&mut self) {
        self.far_flags = None;
    }

    /// Whether a signal from this wave could, in another order, be its second for one barrier: it has not waited since its
    /// last, and the barrier may have needed other waves.
    pub fn would_signal_twice(&self, wave: usize) -> bool {
        self.waves[wave].is_behind && self.waves.len() > 1
    }

    pub fn barrier_arrive(&mut self, wave: usize) {
        self.waves[wave].has_arrived = true;
        self.arriving.join(self.waves[wave].order.release_at_barrier());
    }

    /// A wave that has ended counts as having arrived at each later barrier.
    pub fn barrier_release(&mut self) {
        for wave in &mut self.waves {
            wave.is_behind = true;
            if !std::mem::take(&mut wave.has_arrived) && wave.has_ended {
                wave.order.end();
                self.arriving.join(wave.order.release_at_barrier());
            }
        }
        self.released.join(&self.arriving);
    }

    pub fn barrier_leave(&mut self, wave: usize) {
        self.waves[wave].order.leave_barrier(&self.released);
        self.waves[wave].lanes.fence();
        self.waves[wave].is_behind = false;
        if self.waves.iter().all(|wave| !wave.is_behind || wave.has_ended) {
            self.common.join(&self.released);
        }
    }

    pub fn wave_end(&mut self, wave: usize) {
        self.waves[wave].has_ended = true;
        self.waves[wave].lanes = LaneShadow::default();
    }
}

/// Judges one piece of an access against the records of its line, and notes the races.
struct PieceJudge<'a> {
    new: &'a WaveAccess<'a>,
    piece: &'a LinePiece,
    record: AccessRecord,
    order: &'a WaveOrder,
    /// What every wave of the workgroup knows.
    common: &'a Knowledge,
    caches: CacheModel,
    found: &'a mut Vec<Race>,
}

impl PieceJudge<'_> {
    #[cold]
    fn note(&mut self, clash: Clash, old: &AccessRecord) {
        if self.found.iter().any(|race| race.clash.1 == clash.1) {
            return;
        }
        let byte = (old.bytes & self.record.bytes).trailing_zeros();
        let has_lanes = !matches!(self.record.event.stream, Stream::Scalar | Stream::Tensor);
        let lane = self.piece.lanes_on(self.new.access, 1 << byte).last().filter(|_| has_lanes);
        self.found.push(Race {
            clash,
            address: self.piece.line * LINE_BYTES + u64::from(byte),
            earlier: old.node,
            kind: old.class.kind,
            by: (old.event.group, old.event.wave),
            lane: lane.map(|lane| lane as u32),
        });
    }
}

impl Judge for PieceJudge<'_> {
    #[inline]
    fn tolerates(&mut self, old: &AccessRecord, repeats: &dyn Fn() -> bool) -> bool {
        let relation = match self.new.space {
            space if old.event == self.record.event => clash::within_store(space, old.class, repeats),
            Space::Lds => clash::in_lds(self.order, [old, &self.record], repeats),
            Space::Global => clash::in_global_memory(self.order, [old, &self.record], self.caches, repeats),
        };
        if let Relation::Clash(clash) = relation {
            self.note(clash, old);
        }
        matches!(relation, Relation::Tolerated)
    }

    fn tolerates_all(&self, class: AccessClass) -> bool {
        clash::are_atomic([class, self.record.class], AtomicScope::Device)
    }

    #[inline]
    fn follows(&self, event: MemoryEvent) -> bool {
        if event.group != self.record.event.group {
            return self.order.visibility(event, None, false) != Visibility::Unordered;
        }
        (self.order.is_own(event) && event.stream == self.record.event.stream)
            || self.order.is_complete(event)
    }

    #[inline]
    fn is_past(&self, event: MemoryEvent) -> bool {
        self.new.space == Space::Lds && self.common.has_completed(event)
    }
}
