//! Plans a *home* for each bundle: the registers that it should have for its whole life.
//!
//! Takes scheduled machine IR, and gives a [`Plan`]. The plan is advice to `assign`, which sees only one instruction at
//! a time and would otherwise fragment the file. A value that stays at home is never moved. Where the file is crowded,
//! some bundles get no home, and `assign` finds room for them as it goes.
//!
//! The method is greedy first fit. The widest bundles go first, while long runs of
//! registers are still free. Bundles of one width go in the order in which they become live. For live ranges without
//! holes, that is interval colouring, which needs no more registers than are ever live at once.
//!
//! ```text
//! bundle   width   live at points   gets
//! t        2       4..9             v[0:1]   the widest goes first
//! a        1       1..4             v0       it dies as t is written
//! b        1       3..7             v2       v0 and v1 are taken from point 4
//! ```
//!
//! Each bundle takes the first of these that is free throughout its live range:
//!
//! 1. VCC, if it is a lane mask whose users have shorter encodings with VCC.
//! 2. A register that a [`Hint`] suggests.
//! 3. A fresh SGPR, if that avoids a hazard: see [`Planner::wants_fresh_sgprs`].
//! 4. The lowest registers of its file.
//!
//! `busy_map.rs` speeds up that search. If any bundle is left without a home, `backtrack.rs` makes room for it.

mod backtrack;
mod busy_map;

use super::bundles::{Bundle, BundleId, BundleSlot, Bundles, Refusal, coalesce};
use super::constraints::{Constraint, each_constrained_source};
use super::demand::{Positions, Pressure};
use super::live_ranges::{LiveRange, LiveRangeTable, LiveRanges, LiveSegment, RangePolicy};
use crate::inline_vec::InlineVec;
use crate::isa::{File, Opcode, Unit};
use crate::mir::liveness::Liveness;
use crate::mir::loops::Loops;
use crate::mir::{BANK, Block, Class, Function, Inst, PHYSICAL, Regs};
use crate::target::hazards::Remedy;
use busy_map::BusyMap;
use cranelift_entity::{EntitySet, SecondaryMap};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

/// Fresh SGPRs are taken from here up. That leaves those below to values that only the scalar unit reads, which can
/// then reuse them with no wait.
const FIRST_FRESH_SGPR: u32 = 16;

/// The bundles of a function, and their homes.
pub struct Plan {
    pub live_ranges: LiveRanges,
    pub bundles: Bundles,
    pub homes: Homes,
}

pub struct Homes {
    /// The first register of each bundle that has a home.
    pub starts: SecondaryMap<BundleId, Option<u32>>,
    /// When each physical register is some bundle's home.
    pub taken: LiveRangeTable,
    pub homeless: Vec<BundleId>,
}

/// Says that a bundle's slot at `offset` would do well to get the same register as `other`.
#[derive(Clone, Copy)]
struct Hint {
    offset: u32,
    other: Regs,
}

/// `capacity` is how many registers of each file there are to give.
pub fn plan(function: &Function, liveness: &Liveness, loops: &Loops, capacity: Pressure) -> Plan {
    let attempt = |policy| {
        let live_ranges = LiveRanges::of(function, liveness, policy);
        let bundles = coalesce(function, &live_ranges, Inst::copied, trace_refusal);
        let planner = Planner::new(function, &live_ranges, &bundles, capacity);
        let mut homes = planner.place_all();
        let shortfall = match homes.homeless.is_empty() {
            true => Shortfall::default(),
            false => backtrack::backtrack(&planner, &Heat::of(function, loops), &mut homes),
        };
        (shortfall, Plan { live_ranges, bundles, homes })
    };
    let relaxed = attempt(RangePolicy::AvoidStalls);
    if relaxed.0.registers == 0 || !relaxed.0.is_hot {
        return relaxed.1;
    }
    // Moves cost more than the waits and nops that longer live ranges avoid.
    std::cmp::min_by_key(relaxed, attempt(RangePolicy::Exact), |(shortfall, _)| shortfall.registers).1
}

/// What a plan has found no home for.
#[derive(Default)]
struct Shortfall {
    /// The registers, each weighted by how often the hottest code runs in which it is live.
    registers: u64,
    /// Whether any is live in a loop, or the function has none.
    is_hot: bool,
}

/// Says on standard error why a copy stays, if `WAVESMITH_TRACE_COPIES` is set in the environment. Blocks and
/// registers have the names that they have in the dump after scheduling.
fn trace_refusal(block: Block, copy: &Inst, refusal: Refusal) {
    static WANTED: LazyLock<bool> = LazyLock::new(|| std::env::var_os("WAVESMITH_TRACE_COPIES").is_some());
    if *WANTED {
        eprintln!("; {block}: `{copy}` is not coalesced: {refusal}");
    }
}

/// For each weight that a loop has, the points of those loops.
struct Heat(BTreeMap<u32, LiveRange>);

impl Heat {
    fn of(function: &Function, loops: &Loops) -> Heat {
        let (positions, mut segments) = (Positions::of(function), BTreeMap::<u32, Vec<LiveSegment>>::new());
        for data in loops.iter().filter(|data| data.weight > 1) {
            let (start, end) = (2 * positions.start(data.header), 2 * positions.terminator(data.latch) + 2);
            segments.entry(data.weight).or_default().push(LiveSegment { start, end });
        }
        Heat(segments.into_iter().map(|(weight, all)| (weight, LiveRange::union(all.into_iter()))).collect())
    }

    /// Whether code of this weight is among the code that matters: a loop's, or any if there is no loop.
    fn is_hot(&self, weight: u32) -> bool {
        weight > 1 || self.0.is_empty()
    }

    /// How often the hottest code runs in which the bundle is live.
    fn weight(&self, bundle: &Bundle) -> u32 {
        let is_live_in = |range: &LiveRange| bundle.slots.iter().any(|slot| slot.interferes_with(range));
        self.0.iter().rev().find(|(_, range)| is_live_in(range)).map_or(1, |(&weight, _)| weight)
    }
}

/// What each bundle asks for.
struct Planner<'a> {
    function: &'a Function,
    live_ranges: &'a LiveRanges,
    bundles: &'a Bundles,
    capacity: Pressure,
    hints: SecondaryMap<BundleId, InlineVec<Hint>>,
    /// The bundles that must be among the first [`BANK`] VGPRs.
    needs_first_bank: EntitySet<BundleId>,
    /// The bundles that prefer SGPRs that no other such bundle has had.
    ///
    /// On gfx1200 and gfx1201, once a vector instruction has read a pair of SGPRs, each later write of that pair
    /// costs a wait (`Remedy::WaitIfMarked`). So a pair that a vector instruction reads is not reused until it must
    /// be.
    wants_fresh_sgprs: EntitySet<BundleId>,
}

/// The homes that have been given so far.
struct Progress {
    homes: Homes,
    /// A quick, coarse summary of the registers that are taken.
    busy: BusyMap,
    next_fresh_sgpr: u32,
}

impl<'a> Planner<'a> {
    fn new(
        function: &'a Function,
        live_ranges: &'a LiveRanges,
        bundles: &'a Bundles,
        capacity: Pressure,
    ) -> Self {
        let hazards = function.target.caps().hazards;
        let marks_sgprs = hazards.iter().any(|hazard| matches!(hazard.remedy, Remedy::WaitIfMarked(_)));
        Planner {
            function,
            live_ranges,
            bundles,
            capacity,
            hints: hints(function, bundles),
            needs_first_bank: mma_scales(function, bundles),
            wants_fresh_sgprs: if marks_sgprs {
                scalars_read_by_valu(function, bundles)
            } else {
                EntitySet::new()
            },
        }
    }

    fn place_all(&self) -> Homes {
        let mut order: Vec<_> =
            self.bundles.iter().filter(|(_, it)| matches!(it.class, Class::Any(_))).collect();
        order.sort_by_cached_key(|&(id, bundle)| {
            let has_physical_hint = self.hints[id].iter().any(|hint| hint.other.first < PHYSICAL);
            let is_unconstrained = !has_physical_hint && !self.needs_first_bank.contains(id);
            (is_unconstrained, Reverse(bundle.width()), bundle.extent().start)
        });
        let homes =
            Homes { starts: SecondaryMap::new(), taken: self.live_ranges.physical(), homeless: Vec::new() };
        let busy = BusyMap::new(self.live_ranges.points());
        let mut progress = Progress { homes, busy, next_fresh_sgpr: FIRST_FRESH_SGPR };
        for (id, bundle) in order {
            match self.find_registers(&progress, id, bundle) {
                Some(start) => self.place(&mut progress, id, bundle, start),
                None => progress.homes.homeless.push(id),
            }
        }
        progress.homes
    }

    /// The registers of a bundle's file.
    fn registers(&self, bundle: &Bundle) -> Range<u32> {
        let file = bundle.class.file();
        Regs::base(file)..Regs::base(file) + self.capacity[file].max(0) as u32
    }

    fn constraint(&self, id: BundleId, bundle: &Bundle) -> Constraint {
        Constraint { alignment: bundle.alignment, in_first_bank: self.needs_first_bank.contains(id) }
    }

    /// The first register of the most preferred run that the bundle fits in.
    fn find_registers(&self, progress: &Progress, id: BundleId, bundle: &Bundle) -> Option<u32> {
        let (range, constraint, width) =
            (self.registers(bundle), self.constraint(id, bundle), bundle.width());

        let vcc = Regs::vcc(self.function.target);
        let vcc = (bundle.likes_vcc && width == u32::from(vcc.count)).then_some(vcc.first);
        let hinted = self.hints[id].iter().filter_map(|&hint| self.hinted_start(&progress.homes, hint));
        let fresh =
            if self.wants_fresh_sgprs.contains(id) { progress.next_fresh_sgpr..range.end } else { 0..0 };
        // Testing one slot at one point is cheap, and rules out most registers before `fits` looks at them.
        let (offset, point) = (0..)
            .zip(&bundle.slots)
            .find_map(|(offset, slot)| Some((offset, slot.segments().first()?.start)))?;
        let lowest = progress
            .busy
            .maybe_free(point, range.start + offset..range.end)
            .map(|register| register - offset);

        let in_range = |&start: &u32| start >= range.start && start + width <= range.end;
        let is_taken =
            |(slot, register): (&LiveRange, u32)| slot.interferes_with(progress.homes.taken.of(register));
        let fits =
            |&start: &u32| constraint.allows(start, width) && !bundle.slots.iter().zip(start..).any(is_taken);
        vcc.into_iter().chain(hinted.chain(fresh).chain(lowest).filter(in_range)).find(fits)
    }

    /// Where a bundle must start to satisfy a hint, or `None` if the other side has not been placed yet.
    fn hinted_start(&self, homes: &Homes, Hint { offset, other }: Hint) -> Option<u32> {
        let register = match self.bundles.slot(self.function, other) {
            Some(slot) => homes.starts[slot.bundle]? + slot.offset,
            None => other.first,
        };
        register.checked_sub(offset)
    }

    fn place(&self, progress: &mut Progress, id: BundleId, bundle: &Bundle, start: u32) {
        for (register, slot) in (start..).zip(&bundle.slots) {
            progress.homes.taken.of_mut(register).add_all(slot);
            progress.busy.add(register, slot);
        }
        if self.wants_fresh_sgprs.contains(id)
            && self.function.virtuals.class(start) == Class::Any(File::Scalar)
        {
            progress.next_fresh_sgpr =
                progress.next_fresh_sgpr.max((start + bundle.width()).next_multiple_of(2));
        }
        progress.homes.starts[id] = Some(start);
    }
}

/// The bundles from which an MMA reads its scales, if the target has several banks. Scales can be read only from the
/// first.
fn mma_scales(function: &Function, bundles: &Bundles) -> EntitySet<BundleId> {
    let mut found = EntitySet::new();
    if function.target.caps().vgprs > BANK {
        for inst in function.insts().filter(|inst| inst.unit() == Unit::Matrix) {
            each_constrained_source(inst, function.target, |regs, constraint| {
                found.extend(
                    bundles.slot(function, regs).filter(|_| constraint.in_first_bank).map(|it| it.bundle),
                );
            });
        }
    }
    found
}

/// The scalar bundles that a vector instruction reads.
fn scalars_read_by_valu(function: &Function, bundles: &Bundles) -> EntitySet<BundleId> {
    let insts = function.insts().filter(|inst| inst.unit().is_valu());
    let scalars = insts.flat_map(|inst| inst.inputs()).filter(|regs| regs.is_scalar());
    let mut found = EntitySet::new();
    found.extend(scalars.filter_map(|regs| bundles.slot(function, regs)).map(|slot| slot.bundle));
    found
}

/// The hints of each bundle. The two sides of a copy hint at each other, since the copy vanishes if they meet. So do
/// the result and the addend of a `v_fma_f32`, which then has a shorter encoding.
fn hints(function: &Function, bundles: &Bundles) -> SecondaryMap<BundleId, InlineVec<Hint>> {
    let mut hints = SecondaryMap::with_default(InlineVec::new());
    for inst in function.insts() {
        let result_and_addend =
            || inst.srcs[2].regs().filter(|addend| !addend.is_scalar()).map(|addend| (inst.dsts[0], addend));
        let pair = if inst.opcode() == Some(Opcode::VFmaF32) { result_and_addend() } else { inst.copied() };
        for (own, other) in pair.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]) {
            if let Some(BundleSlot { bundle, offset }) = bundles.slot(function, own) {
                hints[bundle].push(Hint { offset, other });
            }
        }
    }
    hints
}
