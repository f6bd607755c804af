//! LDS allocation: gives each LDS array its address.
//!
//! LDS is small and limits occupancy, so arrays whose live ranges do not overlap should share it. The method is
//! linear scan with first fit: arrays are taken in order of their first access, and each gets the lowest aligned
//! gap among those that are still live.
//!
//! ```text
//! array  bytes  live    offset
//! a      4096   1..=5   0
//! b      2048   2..=9   4096
//! c      1024   7..=9   0        reuses the space of `a`, after a wait for its LDS DMAs and a barrier
//! ```
//!
//! A live range starts at the first access. It ends at the last access if the array is dropped or is an `lds_tile`,
//! and otherwise lasts to the end of the kernel. A whole loop counts as one point in time.
//!
//! The dynamic array shares nothing. It starts where the kernel's own LDS ends, which is where a launch adds its bytes.
//!
//! Takes a graph whose tiles have been lowered, and gives an [`LdsMap`], or an error if the arrays do not fit. It
//! inserts the waits and barriers in place, and removes every `Deallocate`.

use super::rewrite::Outcome;
use crate::analysis::uniformity::Uniformity;
use crate::ir::*;
use crate::target::Target;
use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

/// The alignment of every array, in bytes: that of the widest access.
const ALIGN: u64 = 16;

/// The byte offset of each LDS array, and the total size.
pub struct LdsMap {
    pub offsets: PrimaryMap<Lds, u32>,
    pub bytes: u32,
}

/// The point just before a node, at which a barrier could be inserted.
#[derive(Clone, Copy)]
struct ProgramPoint {
    region: Region,
    node: Node,
    /// Its number in program order, from 1.
    time: usize,
}

/// When an LDS array is in use.
#[derive(Clone, Default)]
struct LdsLiveRange {
    /// The chain of nodes from the kernel's body down towards the first access. It goes only as deep as regions
    /// that contain every access, are outside all loops, and are reached by every wave. The live range starts just
    /// before the last of these nodes, which is where a barrier can go.
    path: Vec<ProgramPoint>,
    /// The time of the last access, or 0 if there is none.
    last: usize,
    /// Whether the array is dropped.
    is_dropped: bool,
}

pub fn place_lds(graph: &mut Graph, target: Target) -> Outcome<LdsMap> {
    let is_drop = |data: &NodeData| matches!(data.operation, Operation::Deallocate(_));
    let may_share =
        graph.declarations.lds.values().any(|lds| lds.synchronised) || graph.nodes.values().any(is_drop);
    let mut live_ranges = SecondaryMap::new();
    if may_share {
        let waves = Uniformity::across_waves(graph);
        LiveRangeFinder {
            graph,
            staggered: waves.staggered(graph),
            waves,
            live_ranges: &mut live_ranges,
            path: Vec::new(),
            time: 0,
        }
        .region(graph.body());
    }
    let arrays = &graph.declarations.lds;
    let start = |lds: Lds| live_ranges[lds].path.last().map_or(0, |point| point.time);
    let has_ended = |lds: Lds, time: usize| {
        (live_ranges[lds].is_dropped || arrays[lds].synchronised) && live_ranges[lds].last < time
    };
    let mut order: Vec<Lds> =
        arrays.keys().filter(|&lds| Some(lds) != graph.declarations.dynamic_lds).collect();
    order.sort_by_key(|&lds| start(lds));

    let mut map = LdsMap { offsets: arrays.keys().map(|_| 0).collect(), bytes: 0 };
    let (mut placed, mut reuses) =
        (Vec::<(std::ops::Range<u64>, Lds)>::new(), FxHashMap::<(Region, Node), Vec<Lds>>::default());
    for lds in order {
        let (bytes, mut offset) = (arrays[lds].ty.bytes(), 0u64);
        for (taken, _) in placed.iter().filter(|(_, other)| !has_ended(*other, start(lds))) {
            if taken.start < offset.saturating_add(bytes) {
                offset = offset.max(taken.end.next_multiple_of(ALIGN));
            }
        }
        let (end, limit) = (offset.saturating_add(bytes), target.caps().lds_bytes);
        if end > limit.into() {
            let message = format!(
                "with `{}` the kernel needs {end} bytes of LDS, and {target} has {limit}",
                arrays[lds].name
            );
            return Err(Diagnostic::new(arrays[lds].location, message));
        }
        let former = placed.iter().filter(|(taken, other)| {
            taken.start < end && offset < taken.end && !live_ranges[*other].path.is_empty()
        });
        if let Some(&ProgramPoint { region, node, .. }) = live_ranges[lds].path.last() {
            former.for_each(|&(_, other)| reuses.entry((region, node)).or_default().push(other));
        }
        placed.insert(placed.partition_point(|(taken, _)| taken.start <= offset), (offset..end, lds));
        (map.offsets[lds], map.bytes) = (offset as u32, map.bytes.max(end as u32));
    }
    if let Some(lds) = graph.declarations.dynamic_lds {
        map.bytes = map.bytes.next_multiple_of(ALIGN as u32);
        map.offsets[lds] = map.bytes;
    }

    for region in graph.regions.keys().filter(|_| may_share) {
        for node in std::mem::take(&mut graph.regions[region].nodes) {
            let former = reuses.get(&(region, node));
            let waits = former.into_iter().flatten().map(|&lds| Operation::AwaitCopies(lds));
            for operation in waits.chain(former.map(|_| Operation::LdsBarrier)) {
                let added = graph.add_node(operation, &[], graph.nodes[node].origin);
                graph.regions[region].nodes.push(added);
            }
            graph.regions[region].nodes.extend((!is_drop(&graph.nodes[node])).then_some(node));
        }
    }
    Ok(map)
}

/// Walks the graph in program order to find each array's live range.
struct LiveRangeFinder<'a> {
    graph: &'a Graph,
    waves: Uniformity,
    staggered: EntitySet<Node>,
    live_ranges: &'a mut SecondaryMap<Lds, LdsLiveRange>,
    path: Vec<ProgramPoint>,
    time: usize,
}

impl LiveRangeFinder<'_> {
    fn region(&mut self, region: Region) {
        let graph = self.graph;
        for &node in &graph.regions[region].nodes {
            let data = &graph.nodes[node];
            // Time advances only at nodes before which a barrier could go, so no live range starts anywhere else.
            let allows_barrier = self.waves.is_converged(node) && !self.staggered.contains(node);
            if allows_barrier {
                self.time += 1;
                self.path.push(ProgramPoint { region, node, time: self.time });
            }
            self.record_access(data);
            for &inner in &data.regions {
                if data.operation.is_loop() {
                    graph.walk(inner, &mut |_, data| self.record_access(data));
                } else {
                    self.region(inner);
                }
            }
            if allows_barrier {
                self.path.pop();
            }
        }
    }

    fn record_access(&mut self, data: &NodeData) {
        let lds = match (&data.operation, data.operation.access().map(|access| access.memory)) {
            (Operation::Deallocate(Some(lds)), _) => return self.live_ranges[*lds].is_dropped = true,
            (operation, _) if let Some(lds) = operation.landing() => lds,
            (_, Some(Memory::Lds(lds))) => lds,
            _ => return,
        };
        let live = &mut self.live_ranges[lds];
        if live.last == 0 {
            live.path = self.path.clone();
        }
        let shared = live.path.iter().zip(&self.path).take_while(|(first, now)| first.region == now.region);
        let depth = shared.count();
        live.path.truncate(depth);
        live.last = self.time.max(1);
    }
}
