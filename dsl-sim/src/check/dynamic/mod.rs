//! The dynamic checker: watches a launch on the emulator, and stops it at the first finding.
//!
//! An access is safe only if waits, barriers, fences and atomics order it, whenever the emulator happens to run it.
//! It runs the static checker first, and follows the wait and hazard rules along each wave's path only if some path
//! breaks them. So those rules cost nothing in a correct kernel.
//!
//! | File | Job |
//! |---|---|
//! | `group` | receives one workgroup's events and drives the analyses below |
//! | `undefined`, `propagate` | which lanes and bits hold undefined values, and how instructions pass them on |
//! | `quotient` | finds integer divisions by zero, whose results are undefined |
//! | `settled` | skips the instructions of a loop that have nothing left to check |
//! | `races` | the race detector, which drives the files below |
//! | `clock`, `order` | vector clocks, and the happens-before relation that they give |
//! | `signals` | release and acquire |
//! | `fences` | the cache model |
//! | `shadow`, `clash` | the earlier accesses to each byte, and the verdict on a pair of accesses |
//! | `piles` | keeps a long list of accesses quick to search |
//! | `guesses` | the loads that seed a loop of compare-and-swaps |
//! | `halves` | the bytes that an atomic on a 16-bit element can race on |
//! | `lanes` | races between the lanes of one wave |

mod clash;
mod clock;
mod fences;
mod group;
mod guesses;
mod halves;
mod lanes;
mod order;
mod piles;
mod propagate;
mod quotient;
mod races;
mod settled;
mod shadow;
mod signals;
mod undefined;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use wavesmith_runtime::object::{Access, ArgumentKind, CodeObject, Kernel, WorkItemAccess};

use super::cfg::Node;
use super::report::{Finding, FindingKind, FindingSite, Position, Unreadable};
use super::static_check::DecodedKernel;
use super::tracker::Violation;
use crate::emulate::{
    Cause, Config, Fault, GroupInfo, Launch, LaunchError, Memory, Observer, Program, Summary,
};
use fences::{AtomicScope, CacheModel, Fence};
use group::GroupChecker;
use quotient::ScaleRegisters;
use races::LaunchRaces;
use undefined::{Footprint, SlotMap};

/// The dynamic checker for one kernel. It is built once, and can check any number of launches.
pub struct Checker {
    decoded: DecodedKernel,
    /// Indexed by [`Node`].
    summaries: Vec<OpSummary>,
    /// The instruction at each address.
    nodes: FxHashMap<u64, Node>,
    slot_map: SlotMap,
    /// The addresses that the kernel's loops span.
    loops: Range<u64>,
    caches: CacheModel,
    /// What the static checker found. If it found anything, the trackers are run along each wave's own path.
    static_violations: Vec<Violation>,
    ignored: Vec<String>,
}

/// The little that the fast path needs to know of an instruction, kept apart from [`CheckedOp`](super::op::CheckedOp) to stay in
/// cache.
struct OpSummary {
    address: u64,
    footprint: Footprint,
    /// It affects happens-before: it is a memory operation, a wait or a fence.
    orders: bool,
    fence: Fence,
    /// The scope of its accesses to global memory.
    scope: AtomicScope,
    work_item: Option<WorkItemAccess>,
    /// It may start an integer division.
    divides: bool,
    /// It is a load that may seed a loop of compare-and-swaps.
    is_guess: bool,
    /// The static checker found fault with its operands.
    is_malformed: bool,
}

/// Why a checked launch failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// The kernel is at fault.
    #[error(transparent)]
    Finding(Box<Finding>),
    /// The launch does not suit the kernel, or the emulator cannot run it.
    #[error(transparent)]
    Launch(LaunchError),
}

impl Checker {
    pub fn new(object: &CodeObject, kernel: &Kernel) -> Result<Self, Unreadable> {
        let decoded = DecodedKernel::new(object, kernel)?;
        let ops = &decoded.cfg.ops;
        let slot_map = SlotMap::new(ops, &kernel.descriptor);
        let scales = ScaleRegisters::new(ops);
        let guesses = guesses::find_guesses(&decoded.cfg);
        let static_violations = decoded.violations();
        let malformed = static_violations.iter().filter(|violation| violation.kind == FindingKind::Operands);
        let malformed: FxHashSet<_> = malformed.map(|violation| decoded.cfg[violation.at].address).collect();
        let summaries = ops.iter().map(|op| {
            let fence = Fence::of(op);
            let orders = !op.streams.is_empty() || !op.waits.is_empty() || fence != Fence::None;
            let divides = scales.may_divide(op);
            OpSummary {
                address: op.address,
                footprint: slot_map.footprint(op, divides),
                orders,
                fence,
                scope: AtomicScope::of(op, kernel.source.lists_accesses()),
                work_item: decoded
                    .offset(op.address)
                    .and_then(|offset| kernel.source.work_item_access(offset)),
                divides,
                is_guess: guesses.contains(&op.address),
                is_malformed: malformed.contains(&op.address),
            }
        });
        let summaries = summaries.collect();
        Ok(Self {
            summaries,
            nodes: ops.iter().map(|op| op.address).zip((0..).map(Node)).collect(),
            slot_map,
            loops: settled::loops(&decoded.cfg, kernel.entry..kernel.entry + kernel.size),
            caches: CacheModel::new(object.target, &kernel.descriptor, ops, !guesses.is_empty()),
            static_violations,
            ignored: Vec::new(),
            decoded,
        })
    }

    /// What [`check_kernel`](super::check_kernel) finds. A launch reports only what its waves run into.
    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        self.static_violations.iter().map(|violation| self.decoded.finding(violation.clone(), None))
    }

    /// Leaves out the findings of this rule, and lets launches go on past them. A fault that stops a wave cannot be ignored.
    pub fn ignoring(mut self, rule: impl Into<String>) -> Self {
        let rule = rule.into();
        self.static_violations.retain(|violation| violation.rule != rule);
        self.ignored.push(rule);
        self
    }

    /// Runs `program`, which must be the same kernel, up to its first finding.
    pub fn launch(
        &self,
        memory: &Memory,
        program: &Program,
        launch: &Launch<'_>,
        config: &Config,
    ) -> Result<Summary, RunError> {
        let shared = LaunchChecker {
            checker: self,
            memory,
            groups: launch.groups,
            read_only: self.read_only_buffers(memory, launch.arguments),
            races: LaunchRaces::new(self.caches, launch.groups),
        };
        crate::emulate::launch(memory, program, launch, config, &shared).map_err(|error| match error {
            LaunchError::Fault(fault) => self.explain(*fault),
            other => RunError::Launch(other),
        })
    }

    /// The buffers that the kernel gets only through arguments that it promises not to write.
    fn read_only_buffers(&self, memory: &Memory, arguments: &[u8]) -> Vec<Range<u64>> {
        let pointers = self.decoded.kernel.metadata.arguments.iter().filter_map(|argument| {
            let ArgumentKind::Buffer(access) = argument.kind else { return None };
            Some((u64::from_le_bytes(*arguments.get(argument.offset as usize..)?.first_chunk()?), access))
        });
        let only_read = |buffer: &Range<u64>| {
            let mut accesses = pointers.clone().filter(|pointer| buffer.contains(&pointer.0)).peekable();
            accesses.peek().is_some() && accesses.all(|pointer| pointer.1 == Access::Read)
        };
        memory.buffers().map(|(address, size)| address..address + size).filter(only_read).collect()
    }

    /// Converts a fault of the emulator to a finding with a source line, if the kernel is to blame for it.
    fn explain(&self, fault: Fault) -> RunError {
        let offset = self.decoded.offset(fault.address);
        let source = &self.decoded.kernel.source;
        let mut message = fault.cause.to_string();
        let (kind, rule, lane) = match fault.cause {
            Cause::Observer(ref finding) if let Some(finding) = finding.downcast_ref::<Finding>() => {
                return RunError::Finding(Box::new(finding.clone()));
            }
            Cause::WildAddress { lane, .. } => (FindingKind::Address, "wild-address", lane),
            Cause::MisalignedAtomic { lane, .. } => (FindingKind::Address, "misaligned-atomic", Some(lane)),
            Cause::OutOfRange { lane, .. } => (FindingKind::Stop, "out-of-range", lane),
            Cause::Nan { lane } => (FindingKind::Stop, "nan", Some(lane)),
            Cause::OutsideCode => (FindingKind::Address, "wild-jump", None),
            Cause::RegisterBeyondCount { .. } => (FindingKind::Operands, "register-count", None),
            Cause::Undefined(_) => (FindingKind::Operands, "undefined-behaviour", None),
            Cause::StepLimit(_) => (FindingKind::Hang, "step-limit", None),
            Cause::Deadlock => (FindingKind::Barrier, "barrier-deadlock", None),
            Cause::Trap(_) => (FindingKind::Trap, "trap", None),
            _ => return RunError::Launch(LaunchError::Fault(Box::new(fault))),
        };
        if let Some(text) =
            offset.filter(|_| kind == FindingKind::Trap).and_then(|offset| source.trap(offset))
        {
            message = format!("assertion failed: {text}");
        }
        let at = FindingSite {
            address: fault.address,
            text: fault.instruction,
            source: offset.and_then(|offset| source.line(offset)).map(|line| line.to_string()),
            position: Some(Position {
                group: fault.group,
                wave: fault.wave as u32,
                lane: lane.map(|lane| lane as u32),
            }),
        };
        let kernel = self.decoded.kernel.metadata.name.clone();
        RunError::Finding(Box::new(Finding { kind, rule, kernel, message, at, earlier: None }))
    }
}

/// The dynamic checker's state for one launch, which all its workgroups share.
struct LaunchChecker<'a> {
    checker: &'a Checker,
    memory: &'a Memory,
    groups: [u32; 3],
    /// The read-only buffers. Reads of them cannot race, and are not recorded.
    read_only: Vec<Range<u64>>,
    races: LaunchRaces,
}

impl LaunchChecker<'_> {
    fn position(&self, group: u64, wave: usize, lane: Option<u32>) -> Position {
        let [width, height, _] = self.groups.map(u64::from);
        let group = [group % width, group / width % height, group / width / height].map(|id| id as u32);
        Position { group, wave: wave as u32, lane }
    }
}

impl Observer for LaunchChecker<'_> {
    type Group<'a>
        = GroupChecker<'a>
    where
        Self: 'a;

    fn start_group(&self, info: &GroupInfo) -> GroupChecker<'_> {
        GroupChecker::new(self, info)
    }
}
