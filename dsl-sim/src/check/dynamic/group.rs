//! The dynamic checker's observer for one workgroup. It takes the emulator's events, passes each to the analysis that
//! it concerns, and turns what they find into findings.

use rustc_hash::FxHashMap;
use wavesmith_runtime::isa::{Action, AtomicOp, File, Part, Register, Type, Unit};

use super::clash::Space;
use super::races::{GroupRaces, Race, WaveAccess};
use super::settled::Settled;
use super::shadow::{DefinedLds, LinePiece, cut};
use super::undefined::{Origin, STORED, UndefinedState, UndefinedUse, has_split_pair_rule, scalar_value};
use super::{LaunchChecker, halves};
use crate::check::cfg::Node;
use crate::check::op::CheckedOp;
use crate::check::report::{FindingKind, Position};
use crate::check::static_check::SequenceTrackers;
use crate::check::tracker::{Tracker, Violation};
use crate::emulate::wave::each_lane;
use crate::emulate::{Access, AccessKind, Decoded, GroupInfo, GroupObserver, Wave};

type Verdict = Result<(), crate::emulate::ObserverError>;

/// The dynamic checker's state for one workgroup.
pub(super) struct GroupChecker<'a> {
    shared: &'a LaunchChecker<'a>,
    index: u64,
    waves: Vec<WaveState<'a>>,
    races: GroupRaces<'a>,
    lds: DefinedLds,
    /// The undefined words of LDS that hold a quotient by zero, with where each came from.
    quotients: FxHashMap<u64, Origin>,
    /// The current access, cut into lines. The vector is kept to reuse its allocation.
    pieces: Vec<LinePiece>,
}

struct WaveState<'a> {
    /// The last instruction that was examined, which is any that [`Settled`] did not skip.
    node: Node,
    /// The address after that instruction. The wave has jumped if it executes any other next.
    next_address: u64,
    /// How many LDS accesses that instruction has made so far.
    lds_accesses: u8,
    undefined: UndefinedState,
    settled: Settled,
    /// `None` if the static checker found nothing, since no path can then break these rules.
    sequences: Option<Box<SequenceTrackers<'a>>>,
}

impl<'a> GroupChecker<'a> {
    pub fn new(shared: &'a LaunchChecker<'a>, info: &GroupInfo) -> Self {
        let (checker, decoded) = (shared.checker, &shared.checker.decoded);
        let wave = |_| WaveState {
            node: Node(0),
            next_address: decoded.kernel.entry,
            lds_accesses: 0,
            undefined: UndefinedState::new(checker.slot_map, decoded.target, &decoded.kernel.descriptor),
            settled: Settled::new(&checker.loops),
            sequences: (!checker.static_violations.is_empty()).then(|| Box::new(decoded.sequences())),
        };
        Self {
            shared,
            index: info.index,
            waves: (0..info.waves).map(wave).collect(),
            races: GroupRaces::new(&shared.races, info),
            lds: DefinedLds::new(info.lds_bytes),
            quotients: FxHashMap::default(),
            pieces: Vec::new(),
        }
    }

    fn op(&self, wave: &Wave) -> (Node, &'a CheckedOp) {
        let node = self.waves[wave.index()].node;
        (node, &self.shared.checker.decoded.cfg[node])
    }

    /// Stops the launch with a finding, unless the rule is ignored. `earlier` is the position of the wave that executed
    /// the earlier instruction; `None` means the same wave.
    #[cold]
    fn report(
        &self,
        violation: Violation,
        wave: usize,
        lane: Option<u32>,
        earlier: Option<Position>,
    ) -> Verdict {
        let checker = self.shared.checker;
        if checker.ignored.iter().any(|rule| rule == violation.rule) {
            return Ok(());
        }
        let mut finding =
            checker.decoded.finding(violation, Some(self.shared.position(self.index, wave, lane)));
        finding.earlier.iter_mut().for_each(|site| site.position = earlier);
        Err(Box::new(finding))
    }

    #[cold]
    fn report_use(&self, UndefinedUse { rule, what, lane, origin }: UndefinedUse, wave: usize) -> Verdict {
        let at = self.waves[wave].node;
        let (first, message) = match origin {
            Origin::Register(node, register) => {
                (node, format!("{what} depends on {register}, which was never written"))
            }
            Origin::Lds(node) => (node, format!("{what} depends on LDS that was never written")),
            Origin::Quotient { start, .. } => {
                (start, format!("{what} depends on an integer division by zero"))
            }
        };
        let earlier = (first != at).then_some(first);
        self.report(Violation { kind: FindingKind::Undefined, rule, message, at, earlier }, wave, lane, None)
    }

    /// Cuts an access into `pieces`, and has the race detector check it.
    fn check_races(
        &mut self,
        wave: &Wave,
        instruction: &Decoded,
        space: Space,
        whole: &Access<'_>,
    ) -> Verdict {
        let (node, op) = self.op(wave);
        let (mut addresses, half);
        let access = if instruction.is_for_half {
            addresses = [0; 64];
            half = halves::changed(op, wave, whole, &mut addresses);
            &half
        } else {
            whole
        };
        cut(access, &mut self.pieces);
        let summary = &self.shared.checker.summaries[node.0 as usize];
        let new =
            WaveAccess { wave: wave.index(), node, op, summary, space, access, whole, pieces: &self.pieces };
        self.races.access(&new).into_iter().try_for_each(|race| self.report_race(race, &new))
    }

    #[cold]
    fn report_race(&self, race: Race, new: &WaveAccess<'_>) -> Verdict {
        let Race { clash: (kind, rule, why), address, by: (group, wave), .. } = race;
        let place = match (new.space, self.shared.memory.locate(address)) {
            (Space::Lds, _) => format!("LDS byte {address:#x}"),
            (Space::Global, Some((buffer, offset))) => format!("byte {offset:#x} of buffer {buffer}"),
            (Space::Global, None) => format!("the byte at {address:#x}"),
        };
        let verb = |kind| if kind == AccessKind::Read { "read" } else { "written" };
        let message = format!("{place} is {}, then {}, {why}", verb(race.kind), verb(new.access.kind));
        let violation = Violation { kind, rule, message, at: new.node, earlier: Some(race.earlier) };
        self.report(violation, new.wave, race.lane, Some(self.shared.position(group, wave.into(), None)))
    }

    /// Finds the instruction's node, and takes the fast path if it is an ordinary ALU instruction with defined inputs.
    #[inline(never)]
    fn follow(&mut self, wave: &Wave, instruction: &Decoded) -> Verdict {
        let checker = self.shared.checker;
        let state = &mut self.waves[wave.index()];
        let step = match checker.summaries.get(state.node.0 as usize + 1) {
            Some(step) if step.address == instruction.address => {
                state.node.0 += 1;
                step
            }
            _ => {
                let unknown = "the wave jumped to an instruction that the checker did not foresee";
                state.node = *checker.nodes.get(&instruction.address).ok_or(unknown)?;
                &checker.summaries[state.node.0 as usize]
            }
        };
        let values_done = state.undefined.try_step(&step.footprint, wave.exec());
        if values_done && !step.orders && checker.static_violations.is_empty() {
            let undefined = &state.undefined;
            state.settled.record(instruction.address, undefined.epoch(), || {
                undefined.unsettled(&step.footprint, wave.lanes())
            });
            return Ok(());
        }
        self.examine(wave, instruction, values_done)
    }

    /// The slow path, which applies every analysis. `values_done` says that definedness has been propagated already.
    #[inline(never)]
    fn examine(&mut self, wave: &Wave, instruction: &Decoded, values_done: bool) -> Verdict {
        let checker = self.shared.checker;
        let (node, op) = self.op(wave);
        let step = &checker.summaries[node.0 as usize];
        let state = &mut self.waves[wave.index()];
        state.lds_accesses = 0;
        if step.orders {
            self.races.step(wave.index(), op, step);
        }
        let mut found = Vec::new();
        if let Some(sequences) = &mut state.sequences {
            if std::mem::replace(&mut state.next_address, instruction.address + 4 * instruction.words as u64)
                != op.address
            {
                sequences.jump();
            }
            if step.is_malformed {
                let is_own = |fault: &&Violation| {
                    fault.kind == FindingKind::Operands && checker.decoded.cfg[fault.at].address == op.address
                };
                found.extend(checker.static_violations.iter().filter(is_own).cloned());
            }
            sequences.step(&checker.decoded.cfg, node, &mut found);
        }
        let values = if values_done { Ok(()) } else { state.undefined.step(op, node, wave, step.divides) };
        found.extend(split_pair(op, node, wave));
        let lane = Some(wave.exec().trailing_zeros()).filter(|&lane| op.unit().is_vector() && lane < 64);
        found.into_iter().try_for_each(|violation| self.report(violation, wave.index(), lane, None))?;
        values.or_else(|used| self.report_use(used, wave.index()))
    }

    /// Carries undefined values into and out of LDS.
    fn move_undefined(&mut self, wave: &Wave, access: &Access<'_>) {
        let (node, op) = self.op(wave);
        let state = &mut self.waves[wave.index()];
        let (half, words) = (state.lds_accesses, access.bytes.div_ceil(4) as u16);
        state.lds_accesses = half.saturating_add(1);
        let word_of =
            |lane: usize, word: u16| (access.addresses[lane] + 4 * u64::from(word), access.bytes.min(4));
        let plain = match op.info.action {
            Action::Load(element) => element.part == Part::Whole,
            action => matches!(action, Action::LoadPair(..) | Action::Atomic(..)),
        };
        if let Some(result) = op.result().filter(|_| plain && !self.lds.all_defined(&self.pieces)) {
            let first =
                if matches!(op.info.action, Action::LoadPair(..)) { u16::from(half) * words } else { 0 };
            for word in 0..words {
                let unwritten = |&lane: &usize| {
                    let (address, bytes) = word_of(lane, word);
                    !self.lds.any_defined(address, bytes)
                };
                let lanes =
                    each_lane(access.lanes).filter(unwritten).fold(0, |lanes, lane| lanes | 1 << lane);
                let quotient = each_lane(lanes).find_map(|lane| self.quotients.get(&word_of(lane, word).0));
                let origin = quotient.copied().unwrap_or(Origin::Lds(node));
                state.undefined.taint(result.part(first + word, 1), lanes, origin);
            }
        }
        if access.kind == AccessKind::Write || matches!(op.info.action, Action::Atomic(AtomicOp::Swap, _)) {
            self.lds.define(&self.pieces);
            let Some(data) = op.data().nth(half.into()).filter(|_| access.kind == AccessKind::Write) else {
                return;
            };
            for (word, lanes) in (0..words).zip(state.undefined.lanes(data)) {
                for (address, bytes) in each_lane(lanes & access.lanes).map(|lane| word_of(lane, word)) {
                    self.lds.undefine(address, bytes);
                    match state.undefined.origin(data.part(word, 1), node) {
                        origin if origin.is_quotient() => self.quotients.insert(address, origin),
                        _ => self.quotients.remove(&address),
                    };
                }
            }
        }
    }

    /// Whether a read is all of memory that the launch never writes, so that it cannot race.
    fn is_constant(&self, access: &Access<'_>, op: &CheckedOp) -> bool {
        let (shared, first) = (self.shared, access.addresses[access.lanes.trailing_zeros() as usize]);
        match shared.read_only.iter().find(|buffer| buffer.contains(&first)) {
            // A descriptor's lanes share a buffer, but each lane's pointer may lead to another.
            Some(_) if op.unit() == Unit::Buffer => true,
            Some(buffer) => each_lane(access.lanes).all(|lane| buffer.contains(&access.addresses[lane])),
            None => op.unit() == Unit::Smem && shared.memory.locate(first).is_none(),
        }
    }
}

/// Checks `packed-sgpr-pair`, the only operand rule that depends on values and so cannot be checked statically.
fn split_pair(op: &CheckedOp, at: Node, wave: &Wave) -> Option<Violation> {
    if !op.is_valu() || !has_split_pair_rule(op) {
        return None;
    }
    let takes_high = op.instruction.modifiers.op_sel | op.instruction.op_sel_hi();
    let differs = |pair: &Register| {
        scalar_value(wave, pair.part(0, 1).into()) != scalar_value(wave, pair.part(1, 1).into())
    };
    let packed = (0..op.info.srcs.len())
        .filter(|&index| op.info.srcs[index].ty == Type::PackedF32 && takes_high >> index & 1 != 0);
    let pair = packed
        .filter_map(|index| op.source(index))
        .filter(|pair| pair.file == File::Scalar && !pair.is_null())
        .find(differs)?;
    let message = format!("the halves of {pair} differ, and a packed f32 instruction reads only the low one");
    Some(Violation { kind: FindingKind::Operands, rule: "packed-sgpr-pair", message, at, earlier: None })
}

impl GroupObserver for GroupChecker<'_> {
    #[inline]
    fn instruction(&mut self, wave: &Wave, instruction: &Decoded) -> Verdict {
        let state = &self.waves[wave.index()];
        if state.settled.holds(instruction.address, state.undefined.epoch(), || wave.exec()) {
            return Ok(());
        }
        self.follow(wave, instruction)
    }

    #[inline]
    fn executed(&mut self) {
        self.races.executed();
    }

    fn lds(&mut self, wave: &Wave, instruction: &Decoded, access: &Access<'_>) -> Verdict {
        self.check_races(wave, instruction, Space::Lds, access)?;
        self.move_undefined(wave, access);
        Ok(())
    }

    fn global(&mut self, wave: &Wave, instruction: &Decoded, access: &Access<'_>) -> Verdict {
        let (node, op) = self.op(wave);
        if access.kind == AccessKind::Read && self.is_constant(access, op) {
            return Ok(());
        }
        for data in op.data().filter(|_| !matches!(op.info.action, Action::StoreFromLds(_))) {
            let stored = self.waves[wave.index()].undefined.require(data, access.lanes, node, STORED);
            stored.or_else(|used| self.report_use(used, wave.index()))?;
        }
        self.check_races(wave, instruction, Space::Global, access)
    }

    fn barrier_arrive(&mut self, wave: &Wave, _: &Decoded) -> Verdict {
        if self.races.would_signal_twice(wave.index()) {
            let (kind, rule, at) = (FindingKind::Operands, "undefined-behaviour", self.op(wave).0);
            let message = "the wave signals the barrier twice with no wait in between".to_owned();
            self.report(Violation { kind, rule, message, at, earlier: None }, wave.index(), None, None)?;
        }
        self.races.barrier_arrive(wave.index());
        Ok(())
    }

    fn barrier_release(&mut self) -> Verdict {
        self.races.barrier_release();
        Ok(())
    }

    fn barrier_leave(&mut self, wave: &Wave) -> Verdict {
        self.races.barrier_leave(wave.index());
        Ok(())
    }

    fn wave_end(&mut self, wave: &Wave, _: &Decoded) -> Verdict {
        self.races.wave_end(wave.index());
        Ok(())
    }
}
