//! Barrier placement: makes a workgroup's accesses to tiles in memory take effect in program order.
//!
//! Problem: the waves of a workgroup run independently, and one wave often reads what another wrote. Two
//! accesses *conflict* if they may touch the same memory from different waves and one of them writes. A
//! barrier must separate every such pair, and each barrier costs time.
//!
//! Method: a forward scan keeps the set of accesses since the last barrier, and inserts a barrier just before
//! the first access that conflicts with one of them, as Triton's membar analysis does. Regions are handled
//! from the inside out, and each is reduced to an [`AccessSummary`]. So a conflict between a loop and the
//! code before it costs one barrier outside the loop, not one in each iteration. A loop's body is scanned
//! again with the accesses that the previous iteration leaves pending, until no more barriers are needed.
//!
//! ```text
//! loop {
//!     LdsBarrier        inserted: the store must not overtake the previous iteration's load
//!     StoreLds s, x
//!     LdsBarrier        inserted: the load reads what other waves stored
//!     y = LoadLds s
//! }
//! ```
//!
//! Accesses to single elements are often made where lanes have parted ways, so three pairs of them get no barrier: two
//! stores, two at the same position by the same lanes, and any two in global memory, where elements are like a slice's.
//!
//! Takes a graph with its layouts and async waits, and changes it in place. It covers `lds_tile`s, and each
//! `&mut Matrix` that a workgroup's tiles are loaded from or stored to; the user synchronises an `lds_ring`.
//! It fails if a barrier is needed where not all waves are sure to arrive together.

use super::Context;
use super::assign_layouts::Layouts;
use super::layout::Owners;
use crate::analysis::ranges::Ranges;
use crate::analysis::uniformity::Uniformity;
use crate::ir::*;
use crate::opt::rewrite::Outcome;
use cranelift_entity::EntitySet;
use rustc_hash::FxHashSet;

pub fn place_barriers(graph: &mut Graph, ranges: &Ranges, layouts: &Layouts, context: Context) -> Outcome {
    let (waves, mut break_targets) = (Uniformity::across_waves(graph), EntitySet::new());
    for region in graph.regions.values() {
        if let ExitKind::Break(target) = region.exit.kind {
            break_targets.insert(target);
        }
    }
    let (root, body) = (graph.root, graph.body());
    let staggered = waves.staggered(graph);
    BarrierPlacer { graph, ranges, layouts, context, waves, staggered, break_targets }
        .region(root, body)
        .map(drop)
}

/// One access to a tile in LDS or global memory.
#[derive(Clone, PartialEq, Eq, Hash)]
struct TileAccess {
    memory: Memory,
    /// Which buffer of a multi-buffered LDS tile it is.
    slot: Option<u64>,
    writes: bool,
    /// Which wave accesses each element, if the element's position alone decides that.
    owner: Option<Ownership>,
    /// For an access to a single element: its region, and the branch at which lanes have left that. Those decide which
    /// lanes make it.
    lanes: Option<(Region, Option<Location>)>,
}

/// The map from an element's address to the wave that accesses it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Ownership {
    /// The digits of a position that select the wave.
    waves: Owners,
    /// The values that positions are relative to: the matrix's address and stride, and the tile's origin.
    relative_to: Values,
}

impl TileAccess {
    /// Two accesses with the same owner do not conflict, because each element stays with one wave.
    fn conflicts_with(&self, other: &TileAccess) -> bool {
        let has_one_owner = self.owner.is_some() && self.owner == other.owner && self.lanes == other.lanes;
        let are_single = self.lanes.is_some() && other.lanes.is_some();
        self.memory == other.memory
            && self.slot == other.slot
            && (self.writes || other.writes)
            && !has_one_owner
            && !(are_single && (self.is_global() || self.writes && other.writes))
    }

    fn is_global(&self) -> bool {
        !matches!(self.memory, Memory::Lds(_))
    }
}

type TileAccesses = FxHashSet<TileAccess>;

/// The accesses and barriers in a stretch of code, as far as they matter to the code around it.
#[derive(Default)]
struct AccessSummary {
    /// The accesses that some path makes before its first barrier.
    exposed: TileAccesses,
    /// The accesses that some path makes after its last barrier.
    pending: TileAccesses,
    /// Every access.
    all: TileAccesses,
    /// Whether every path has a barrier that orders LDS, and whether every path has one that orders global
    /// memory.
    has_barrier: [bool; 2],
}

impl AccessSummary {
    /// The summary of a barrier. It orders LDS accesses, and global ones too if `covers_global`.
    fn barrier(covers_global: bool) -> AccessSummary {
        AccessSummary { has_barrier: [true, covers_global], ..AccessSummary::default() }
    }

    /// If the code needs a barrier after those accesses: whether it must order global memory.
    fn conflict_with(&self, earlier: &TileAccesses) -> Option<bool> {
        let conflicting =
            self.exposed.iter().filter(|access| earlier.iter().any(|earlier| access.conflicts_with(earlier)));
        conflicting.map(TileAccess::is_global).max()
    }

    /// Appends code that runs afterwards.
    fn then(&mut self, next: &AccessSummary) {
        let passes =
            |has_barrier: [bool; 2], access: &TileAccess| !has_barrier[usize::from(access.is_global())];
        self.exposed.extend(next.exposed.iter().filter(|access| passes(self.has_barrier, access)).cloned());
        self.pending.retain(|access| passes(next.has_barrier, access));
        self.pending.extend(next.pending.iter().cloned());
        self.all.extend(next.all.iter().cloned());
        self.has_barrier = [0, 1].map(|i| self.has_barrier[i] || next.has_barrier[i]);
    }

    /// Joins two alternative paths.
    fn or(mut self, other: AccessSummary) -> AccessSummary {
        self.exposed.extend(other.exposed);
        self.pending.extend(other.pending);
        self.all.extend(other.all);
        AccessSummary { has_barrier: [0, 1].map(|i| self.has_barrier[i] && other.has_barrier[i]), ..self }
    }
}

struct BarrierPlacer<'a> {
    graph: &'a mut Graph,
    ranges: &'a Ranges,
    layouts: &'a Layouts,
    context: Context,
    /// What is the same in all waves of the workgroup.
    waves: Uniformity,
    /// The nodes at which waves may have passed different numbers of the user's barriers.
    staggered: EntitySet<Node>,
    /// The nodes that a `break` leaves.
    break_targets: EntitySet<Node>,
}

impl BarrierPlacer<'_> {
    /// Places the barriers in a region of the node `owner`, and summarises it.
    fn region(&mut self, owner: Node, region: Region) -> Outcome<AccessSummary> {
        let mut steps = Vec::new();
        for node in std::mem::take(&mut self.graph.regions[region].nodes) {
            steps.push((node, self.node(node, region)?));
        }
        let first_barrier = self.graph.nodes.next_key();
        let mut summary = self.insert_barriers(&mut steps, TileAccesses::default())?;
        if self.graph.nodes[owner].operation.is_loop() {
            // The first scan found what one iteration leaves pending for the next. A barrier for that may
            // make later ones unnecessary, so remove those just inserted and scan again until nothing
            // changes.
            steps.retain(|&(node, _)| node < first_barrier);
            let mut count = None;
            while count.replace(steps.len()) != Some(steps.len()) {
                let carried =
                    summary.pending.iter().map(|access| self.in_next_iteration(access, owner)).collect();
                self.insert_barriers(&mut steps, carried)?;
                summary = self.insert_barriers(&mut steps, TileAccesses::default())?;
            }
        }
        self.graph.regions[region].nodes = steps.into_iter().map(|(node, _)| node).collect();
        Ok(summary)
    }

    /// An access as the next iteration of the loop `of` sees it. A value computed in the loop may differ by
    /// then, so an owner that depends on one is forgotten.
    fn in_next_iteration(&self, access: &TileAccess, of: Node) -> TileAccess {
        let owner = access
            .owner
            .clone()
            .filter(|owner| !owner.relative_to.iter().any(|&value| self.is_inside(value, of)));
        TileAccess { owner, ..access.clone() }
    }

    /// Whether a value that is in scope in the loop `of` is defined inside it. Comparing numbers is enough: a
    /// rebuilt graph numbers a node before everything inside it, and no later value is in scope.
    fn is_inside(&self, value: Value, of: Node) -> bool {
        match self.graph.values[value].definition {
            Definition::Result(node) => node > of,
            Definition::Parameter(region) => region >= self.graph.nodes[of].regions[0],
            _ => false,
        }
    }

    /// Scans a sequence of nodes and inserts barriers into it, given the accesses that are pending at its
    /// start.
    fn insert_barriers(
        &mut self,
        steps: &mut Vec<(Node, AccessSummary)>,
        pending: TileAccesses,
    ) -> Outcome<AccessSummary> {
        let start = || AccessSummary { pending: pending.clone(), ..AccessSummary::default() };
        let mut so_far = start();
        for (node, summary) in std::mem::take(steps) {
            if let Some(is_global) = summary.conflict_with(&so_far.pending) {
                let origin = Origin { floats: true, ..self.graph.nodes[node].origin };
                let place = self.place_for_barrier(steps, node, &summary, is_global)?;
                self.check_in_step(node)?;
                let barrier = self.graph.add_node(
                    if is_global { Operation::Barrier } else { Operation::LdsBarrier },
                    &[],
                    origin,
                );
                if place < steps.len() {
                    so_far = start();
                    steps[..place].iter().for_each(|step| so_far.then(&step.1));
                }
                steps.insert(place, (barrier, AccessSummary::barrier(is_global)));
                steps[place..].iter().for_each(|step| so_far.then(&step.1));
            }
            so_far.then(&summary);
            steps.push((node, summary));
        }
        Ok(so_far)
    }

    /// Where among the `steps` before a node its barrier goes. That is at their end unless some lanes have left by then, as
    /// they do with an early `return`. It then goes before they leave, if no access in between needs it.
    fn place_for_barrier(
        &self,
        steps: &[(Node, AccessSummary)],
        node: Node,
        summary: &AccessSummary,
        is_global: bool,
    ) -> Outcome<usize> {
        let Some(cause) = self.waves.parting(node) else { return Ok(steps.len()) };
        let place = steps
            .iter()
            .rposition(|step| self.waves.is_converged(step.0) && !self.staggered.contains(step.0));
        let is_clear =
            |&place: &usize| steps[place..].iter().all(|step| summary.conflict_with(&step.1.all).is_none());
        place.filter(is_clear).ok_or_else(|| {
            let line = self.graph.declarations.source.cite(cause);
            let advice = if is_global { "" } else { "; use an `lds_ring`, and place the barriers yourself" };
            let message = format!("this needs a barrier, but the waves part ways on {line}{advice}");
            Diagnostic::new(self.graph.nodes[node].origin.location, message)
        })
    }

    /// Fails if the waves may be staggered at a node, because a new barrier would pair up with the wrong one.
    fn check_in_step(&self, node: Node) -> Outcome {
        const MESSAGE: &str = "this needs a barrier, but the waves may be staggered here by a `barrier()` that only some of them \
                           reach; use `WaveTile`s and an `lds_ring`, and place the barriers yourself";
        if self.staggered.contains(node) {
            Err(Diagnostic::new(self.graph.nodes[node].origin.location, MESSAGE))
        } else {
            Ok(())
        }
    }

    /// Places the barriers inside a node, and summarises it.
    fn node(&mut self, node: Node, region: Region) -> Outcome<AccessSummary> {
        let data = &self.graph.nodes[node];
        let (regions, may_not_run) =
            (data.regions.clone(), matches!(data.operation, Operation::ForLoop { .. }));
        match &data.operation {
            Operation::Barrier if self.waves.is_converged(node) => return Ok(AccessSummary::barrier(true)),
            // It leaves LDS accesses unfinished, so it cannot stand in for the barrier that an `lds_tile` needs.
            Operation::BarrierThenLdsWait if self.waves.is_converged(node) => {
                return Ok(AccessSummary { has_barrier: [false, true], ..AccessSummary::default() });
            }
            Operation::Tile(operation) if operation.is_single_access() => {
                return Ok(self.single_access(node, region, operation));
            }
            Operation::Tile(operation) => {
                // A conversion or reduction across waves gets barriers of its own when it is lowered.
                if self.layouts.crosses_waves(self.graph, data) {
                    self.check_in_step(node)?;
                }
                return match regions.first() {
                    Some(&function) => self.function(function),
                    None => Ok(self.access(data, operation)),
                };
            }
            _ => {}
        }
        let inner: Vec<AccessSummary> =
            regions.iter().map(|&region| self.region(node, region)).collect::<Outcome<_>>()?;
        let mut summary = inner.into_iter().reduce(AccessSummary::or).unwrap_or_default();
        // A `break` may skip any of the barriers inside.
        if self.break_targets.contains(node) {
            summary.pending = summary.all.clone();
        }
        if may_not_run || self.break_targets.contains(node) {
            summary.has_barrier = [false; 2];
        }
        Ok(summary)
    }

    /// Summarises one tile operation. An asynchronous copy is a write in two halves: the `Copy` conflicts
    /// with earlier accesses, and its `Wait` with later ones.
    fn access(&self, data: &NodeData, operation: &TileOp) -> AccessSummary {
        let declarations = &self.graph.declarations;
        let writes = !operation.only_reads();
        let access = match operation {
            _ if let Some(lds) = operation.lds() => declarations.lds[lds].synchronised.then(|| TileAccess {
                memory: Memory::Lds(lds),
                slot: self.graph.constant(data.operands[0]),
                writes,
                owner: None,
                lanes: None,
            }),
            TileOp::Load(access) | TileOp::Store(access)
                if !declarations.is_read_only(access.matrix.memory()) =>
            {
                let tile = if writes { data.operands[2] } else { data.results[0] };
                let spread = self.graph.values[tile].ty.as_tile().expect("it is a tile").spread;
                (self.context.team(spread).waves > 1).then(|| TileAccess {
                    memory: access.matrix.memory(),
                    slot: None,
                    writes,
                    owner: self.owner(data, tile, writes),
                    lanes: None,
                })
            }
            _ => None,
        };
        let all: TileAccesses = access.into_iter().collect();
        let unless = |hidden: bool| if hidden { TileAccesses::default() } else { all.clone() };
        let (exposed, pending) =
            (unless(matches!(operation, TileOp::Wait(_))), unless(matches!(operation, TileOp::Copy(_))));
        AccessSummary { exposed, pending, all, has_barrier: [false; 2] }
    }

    /// Summarises the accesses to single elements in a user's function, which can have no barrier between them.
    fn function(&self, function: Region) -> Outcome<AccessSummary> {
        let (mut summary, mut racing) = (AccessSummary::default(), None);
        self.graph.walk(function, &mut |node, data| {
            if let Some(own) = data.operation.tile().map(|it| self.single_access(node, function, it)) {
                racing = racing.or(own.conflict_with(&summary.all).map(|_| data.origin.location));
                summary.then(&own);
            }
        });
        const MESSAGE: &str = "this needs a barrier, since the function both reads and writes the LDS tile; read it in \
                               one `map`, and write it in another";
        racing.map_or(Ok(summary), |location| Err(Diagnostic::new(location, MESSAGE)))
    }

    /// Summarises a load or a store of a single element.
    fn single_access(&self, node: Node, region: Region, operation: &TileOp) -> AccessSummary {
        let (declarations, operands) = (&self.graph.declarations, &self.graph.nodes[node].operands);
        let (writes, lanes) = (!operation.only_reads(), Some((region, self.waves.parting(node))));
        let access = match operation.lds() {
            Some(lds) => declarations.lds[lds].synchronised.then(|| {
                let owner = Some(Ownership { waves: Owners::new(), relative_to: operands[..5].into() })
                    .filter(|_| {
                        operands[1..3].iter().all(|&position| self.graph.constant(position) == Some(0))
                    });
                TileAccess {
                    memory: Memory::Lds(lds),
                    slot: self.graph.constant(operands[0]),
                    writes,
                    owner,
                    lanes,
                }
            }),
            None => Some(operation.matrices()[0].matrix.memory())
                .filter(|&memory| self.context.waves > 1 && !declarations.is_read_only(memory))
                .map(|memory| TileAccess { memory, slot: None, writes, owner: None, lanes }),
        };
        let all: TileAccesses = access.into_iter().collect();
        AccessSummary { exposed: all.clone(), pending: all.clone(), all, has_barrier: [false; 2] }
    }

    /// Which wave accesses each element in a global load or store, if its position alone decides that. It
    /// does not for gathered rows, nor if pipelining moves the tile along its rows, nor for a load by waves
    /// that hold copies: all of those load, though only the first would store.
    fn owner(&self, data: &NodeData, tile: Value, writes: bool) -> Option<Ownership> {
        let (waves, (_, view)) = (&self.layouts[tile].waves, data.operation.tile()?.matrix_operands());
        // The view's address and stride.
        let mut from: Values = [0, 3].map(|i| data.operands[view + i])[..].into();
        for (dim, &origin) in Dim::BOTH.into_iter().zip(&data.operands) {
            let is_aligned = waves
                .iter()
                .flatten()
                .all(|it| it.dim != dim || it.is_bit() && it.step.ilog2() < self.ranges[origin].zeros);
            // An origin that is aligned beyond all the wave digits does not affect which wave has an element.
            // The address stands in for it, so that all such origins compare equal.
            from.push(if is_aligned { from[0] } else { origin });
        }
        let gathers = self.graph.values[data.operands[0]].ty.as_tile().is_some();
        let moves =
            data.operation.tile()?.matrices()[0].tested.is_some_and(|moves| moves[Dim::Column as usize]);
        (!gathers && !moves && (writes || waves.iter().all(Option::is_some)))
            .then(|| Ownership { waves: waves.clone(), relative_to: from })
    }
}
