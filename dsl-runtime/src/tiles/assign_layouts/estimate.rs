//! Estimates what a plan costs: its time, its peak of registers, and the LDS that its conversions need.
//!
//! Time is the sum of each operation's clocks in one wave, weighted by how deep in loops it is. Registers come from a
//! backward liveness analysis of whole tiles. Both are rough, and only have to rank plans for one kernel.
//!
//! A tile that is loaded from LDS takes no registers, since `sink` loads each part just before its use. Nor does a
//! splat, or whatever is computed element by element from such tiles alone. A transpose or a broadcast is its operand.
//!
//! Takes the graph before conversions are inserted, and counts those that `convert_layouts` would insert.

use super::links::Links;
use super::{Layouts, destination, is_rematerialisable, tile_of};
use crate::ir::*;
use crate::tiles::Context;
use crate::tiles::convert_layouts::{Remedy, remedy};
use crate::tiles::layout::{TileLayout, parts};
use crate::tiles::lds_layout::AccessPattern;
use crate::tiles::lower::round_bytes;
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

/// How many times a loop is assumed to run, and the depth beyond which that no longer multiplies.
const TRIPS: u64 = 32;
const DEEPEST: usize = 4;

/// In clocks: a vector instruction; a word to or from LDS, which the SIMDs share; a word to or from global memory; and
/// the barriers and latency of one trip through LDS.
const ALU: u64 = 4;
const LDS_WORD: u64 = 6;
const GLOBAL_WORD: u64 = 12;
const ROUND_TRIP: u64 = 300;

/// The part of the registers that tiles may take. Addresses and operands on their way from LDS need the rest.
const SHARE_FOR_TILES: (u32, u32) = (7, 8);

#[derive(Default)]
pub struct Estimate {
    clocks: u64,
    /// By how many registers the peak is over the budget.
    pub excess: u32,
    /// Whether it needs more LDS than there is, or a barrier where there can be none.
    is_impossible: bool,
    /// Whether waves repeat an MMA's work, or a loop's data move between them.
    is_wasteful: bool,
    /// The tiles that some loop only reads, with the registers that they take throughout it.
    pub invariants: FxHashMap<Value, u32>,
}

impl Estimate {
    /// Whether a better plan is worth looking for.
    pub fn is_flawed(&self) -> bool {
        self.is_impossible || self.is_wasteful || self.excess > 0
    }

    /// The less the better.
    pub fn rank(&self) -> impl Ord + use<> {
        (self.is_impossible, self.excess, self.clocks)
    }
}

/// Unless `is_timed`, it saves the work of counting accesses to LDS, and its rank means nothing.
pub fn estimate(
    graph: &Graph,
    context: Context,
    links: &Links,
    layouts: &Layouts,
    is_timed: bool,
) -> Estimate {
    let ((streamed, converted, estimate), free_lds) =
        (Default::default(), free_lds(&graph.declarations, context));
    let mut estimator = Estimator {
        graph,
        context,
        links,
        layouts,
        streamed,
        converted,
        scratch: 0,
        free_lds,
        estimate,
        is_timed,
    };
    estimator.find_streamed();
    let peak = estimator.region(graph.root, graph.body(), &mut Live::default());
    let (Estimator { scratch, estimate, .. }, declarations) = (estimator, &graph.declarations);
    Estimate {
        excess: peak
            .saturating_sub(context.register_limit(declarations) * SHARE_FOR_TILES.0 / SHARE_FOR_TILES.1),
        is_impossible: estimate.is_impossible || scratch > free_lds,
        ..estimate
    }
}

/// The bytes of LDS that no array takes, if none shares its memory.
pub fn free_lds(declarations: &Declarations, context: Context) -> u64 {
    let bytes = |lds: &LdsData| match crate::tiles::as_tile(lds) {
        Some((tile, slots)) => tile_bytes(tile).saturating_mul(slots.into()),
        None => lds.ty.bytes(),
    };
    declarations.lds.values().map(bytes).fold(context.target.caps().lds_bytes.into(), u64::saturating_sub)
}

pub fn tile_bytes(tile: &TileType) -> u64 {
    (u64::from(tile.size()[0] * tile.size()[1]) * u64::from(tile.element.scalar().bits())).div_ceil(8)
}

/// The tiles that are live at a point inside `depth` loops.
#[derive(Clone, Default)]
struct Live {
    depth: usize,
    /// The registers of each tile, and of each copy of it in another layout.
    tiles: FxHashMap<Value, Vec<(Option<usize>, u32)>>,
    /// The sum for those that are defined inside the innermost loop. The others are live throughout it, and are added
    /// when all of them are known.
    registers: u32,
}

struct Estimator<'a> {
    graph: &'a Graph,
    context: Context,
    links: &'a Links,
    layouts: &'a Layouts,
    /// The tiles that take no registers.
    streamed: EntitySet<Value>,
    /// The conversions that have been counted, each with a number of its own.
    converted: FxHashMap<(Value, TileLayout), usize>,
    /// The most LDS that any conversion between waves needs.
    scratch: u64,
    free_lds: u64,
    estimate: Estimate,
    is_timed: bool,
}

impl Estimator<'_> {
    fn find_streamed(&mut self) {
        let (graph, streamed) = (self.graph, &mut self.streamed);
        graph.walk(graph.body(), &mut |_, data| {
            let Some(&result) = data.results.first().filter(|&&it| tile_of(graph, it).is_some()) else {
                return;
            };
            let is_streamed = match data.operation.tile() {
                Some(TileOp::LoadLds(_)) => true,
                None if matches!(data.operation, Operation::Assign(_)) => {
                    let is_small = |&it: &Value| tile_of(graph, it).is_none() || streamed.contains(it);
                    data.operands.iter().all(is_small)
                }
                Some(TileOp::Transpose | TileOp::Hold(_) | TileOp::Subtile(_) | TileOp::Repack) => {
                    streamed.contains(data.operands[0])
                }
                Some(TileOp::Rearrange(how)) => {
                    how.repeats() || data.operands.iter().all(|&it| streamed.contains(it))
                }
                operation => matches!(operation, Some(TileOp::Broadcast | TileOp::Index(_))),
            };
            streamed.extend(is_streamed.then_some(result));
        });
    }

    /// Marks a tile as live, or its converted copy number `copy`.
    fn keep(&self, live: &mut Live, tile: Value, copy: Option<usize>, registers: u32) {
        let copies = live.tiles.entry(tile).or_default();
        if copies.iter().all(|it| it.0 != copy) {
            copies.push((copy, registers));
            live.registers += if self.links.depths[tile] >= live.depth { registers } else { 0 };
        }
    }

    /// Marks a tile as live in its own layout.
    fn read(&self, live: &mut Live, mut tile: Value) {
        while let Some(data) = self.graph.producer(tile).filter(|data| {
            let repeats = matches!(data.operation.tile(), Some(TileOp::Rearrange(how)) if how.repeats());
            (repeats
                || matches!(
                    data.operation.tile(),
                    Some(TileOp::Transpose | TileOp::Broadcast | TileOp::Hold(_))
                ))
                && tile_of(self.graph, data.operands[0]).is_some()
        }) {
            tile = data.operands[0];
        }
        let element = self.graph.scalar(tile);
        if !self.streamed.contains(tile) && element != Scalar::Bool {
            self.keep(live, tile, None, self.layouts[tile].registers(element));
        }
    }

    /// Passes backwards over a tile's definition.
    fn define(&self, live: &mut Live, tile: Value) {
        let copies = live.tiles.remove(&tile).unwrap_or_default();
        live.registers -= copies.iter().map(|it| it.1).sum::<u32>();
        if copies.iter().any(|it| it.0.is_some()) && self.graph.producer(tile).is_some() {
            // A converted transpose or broadcast needs its operand up to here.
            self.read(live, tile);
            live.registers -= live.tiles.remove(&tile).iter().flatten().map(|it| it.1).sum::<u32>();
        }
    }

    /// Takes what is live at a region's end, and leaves what is live at its start. Gives the peak in between.
    fn region(&mut self, owner: Node, region: Region, live: &mut Live) -> u32 {
        let (graph, layouts) = (self.graph, self.layouts);
        let RegionData { parameters, nodes, exit } = &graph.regions[region];
        let results = &graph.nodes[destination(owner, exit)].results;
        for (&value, &result) in exit.values.iter().rev().zip(results.iter().rev()) {
            if tile_of(graph, value).is_some() {
                self.operand(owner, value, &layouts[result], live);
            }
        }
        let mut peak = live.registers;
        for &node in nodes.iter().rev() {
            let data = &graph.nodes[node];
            data.results.iter().for_each(|&result| self.define(live, result));
            if !data.regions.is_empty() {
                peak = peak.max(self.regions(node, live));
            }
            // Of several conversions for one node, only the last can load its result as that is used.
            let (mut passing, mut spared) = (0, 0);
            for (i, &operand) in data.operands.iter().enumerate().filter(|it| tile_of(graph, *it.1).is_some())
            {
                let [all, lazy] =
                    self.operand(node, operand, &layouts.wanted(graph, self.context, node, i), live);
                (passing, spared) = (passing + all, lazy.max(spared));
            }
            peak = peak.max(live.registers + passing - spared);
            if data.regions.is_empty() || data.operation.apply().is_some() {
                self.operation(node, live.depth);
            }
        }
        parameters.iter().for_each(|&parameter| self.define(live, parameter));
        peak
    }

    /// The same for all the regions of a node.
    fn regions(&mut self, node: Node, live: &mut Live) -> u32 {
        let data = &self.graph.nodes[node];
        let start = match data.operation.is_loop() {
            true => Live { depth: live.depth + 1, ..Live::default() },
            false => live.clone(),
        };
        let mut peak = 0;
        for &region in &data.regions {
            let mut inner = start.clone();
            peak = peak.max(self.region(node, region, &mut inner));
            for (tile, copies) in inner.tiles {
                if data.operation.is_loop() {
                    self.estimate.invariants.insert(tile, copies.iter().map(|it| it.1).sum());
                }
                copies.into_iter().for_each(|(copy, registers)| self.keep(live, tile, copy, registers));
            }
        }
        peak + if data.operation.is_loop() { live.registers } else { 0 }
    }

    /// Counts the use of a tile in the layout `wanted`. Gives the registers that a conversion for it fills, and how
    /// many of those need not be filled before they are used.
    fn operand(&mut self, node: Node, tile: Value, wanted: &TileLayout, live: &mut Live) -> [u32; 2] {
        let (graph, own) = (self.graph, &self.layouts[tile]);
        if own.has_same_owners(wanted) || is_rematerialisable(graph, tile) && wanted.partial == 0 {
            self.read(live, tile);
            return [0; 2];
        }
        let (source, wanted, remedy) =
            remedy(graph, self.layouts, tile, wanted.clone(), |it| self.links.depths[it] < live.depth);
        let (count, element) = (self.converted.len(), graph.scalar(source));
        let number = *self.converted.entry((source, wanted.clone())).or_insert(count);
        let depth = if matches!(remedy, Remedy::Convert | Remedy::Recompute) {
            live.depth
        } else {
            self.links.depths[source]
        };
        if number == count {
            match remedy {
                Remedy::Repeat => self.spend(depth, self.lds_access(&wanted, element, false)),
                Remedy::Recompute => self.spend(depth, ALU * wanted.len() as u64),
                _ => self.conversion(node, depth, [&self.layouts[source], &wanted], element),
            }
            self.estimate.is_wasteful |= remedy == Remedy::Hoist;
        }
        match remedy {
            Remedy::Repeat | Remedy::Recompute => return [0; 2],
            Remedy::Hoist => self.keep(live, source, Some(number), wanted.registers(element)),
            Remedy::Convert => self.read(live, source),
        }
        // What the last round of a trip through LDS brings is loaded as it is used.
        let rounds = tile_bytes(tile_of(graph, source).expect("it is a tile"))
            .div_ceil(round_bytes(self.free_lds)) as u32;
        if remedy == Remedy::Convert {
            [wanted.registers(element), wanted.registers(element) / rounds]
        } else {
            [0; 2]
        }
    }

    fn spend(&mut self, depth: usize, clocks: u64) {
        self.estimate.clocks =
            self.estimate.clocks.saturating_add(clocks * TRIPS.pow(depth.min(DEEPEST) as u32));
    }

    /// The clocks of a load or store in LDS, whose lines run whichever way suits it.
    fn lds_access(&self, layout: &TileLayout, element: Scalar, writes: bool) -> u64 {
        let [rows, columns] = Dim::BOTH.map(|along| self.lds_access_along(layout, element, writes, along));
        rows.min(columns)
    }

    fn lds_access_along(&self, layout: &TileLayout, element: Scalar, writes: bool, along: Dim) -> u64 {
        if !self.is_timed {
            return 0;
        }
        let (element, caps) =
            (if element.bits() < 8 { Scalar::U8 } else { element }, self.context.target.caps());
        let accesses =
            AccessPattern::new(layout, element, along, writes, caps.sharing).accesses(element) as u64;
        ALU * accesses + LDS_WORD * accesses.max(layout.registers(element).into())
    }

    fn conversion(&mut self, node: Node, depth: usize, [from, to]: [&TileLayout; 2], element: Scalar) {
        if from.has_same_owners(to) {
            return;
        }
        if from.partial != 0 {
            let waves = self.context.team(Spread::Group).radices().enumerate();
            let count = waves.filter(|(place, _)| from.partial >> place & 1 != 0).map(|it| it.1).product();
            self.combination(node, depth, from, count, element);
        }
        let (from, to) = (from.completed(), to.completed());
        if from.has_same_owners(&to) {
            return;
        }
        // A wave that holds a copy can pick its part without the others.
        let is_own =
            |(has, wants): (&Option<_>, &Option<_>)| has == wants || has.is_none() && !to.has_odd_owners();
        let mut clocks = self.lds_access(&from, element, true) + self.lds_access(&to, element, false);
        if !from.waves.iter().zip(&to.waves).all(is_own) {
            let common =
                from.slots.iter().chain(from.waves.iter().flatten()).filter(|digit| to.slots.contains(digit));
            let most_rounds = common.map(|digit| u64::from(digit.count)).product();
            clocks += self.trip(
                node,
                depth,
                from.extent().0.iter().product::<u32>() * element.bytes(),
                most_rounds,
            );
        } else if from.lanes == to.lanes {
            clocks = ALU * u64::from(to.registers(element));
        }
        self.spend(depth, clocks);
    }

    /// Counts combining the tiles of `count` waves, each of which has one in that layout.
    fn combination(&mut self, node: Node, depth: usize, layout: &TileLayout, count: u32, element: Scalar) {
        let bytes = layout.extent().0.iter().product::<u32>() * count * element.bytes();
        let clocks =
            u64::from(count + 1) * (self.lds_access(layout, element, false) + ALU * layout.len() as u64);
        let clocks = clocks + self.trip(node, depth, bytes, layout.len() as u64 * u64::from(count));
        self.spend(depth, clocks);
    }

    /// Notes that so many bytes pass between waves, in at most that many rounds. Gives the clocks spent waiting.
    fn trip(&mut self, node: Node, depth: usize, bytes: u32, most_rounds: u64) -> u64 {
        let rounds =
            u64::from(bytes).div_ceil(round_bytes(self.free_lds)).next_power_of_two().min(most_rounds);
        self.scratch = self.scratch.max(u64::from(bytes) / rounds);
        self.estimate.is_impossible |= self.links.staggered.contains(node);
        self.estimate.is_wasteful |= depth > 0;
        rounds * ROUND_TRIP
    }

    /// Counts the time of a node without regions, and of converting its result.
    fn operation(&mut self, node: Node, depth: usize) {
        let (graph, layouts, data) = (self.graph, self.layouts, &self.graph.nodes[node]);
        let Some(&tile) =
            data.results.iter().chain(data.operands.iter().rev()).find(|&&it| tile_of(graph, it).is_some())
        else {
            return;
        };
        let (layout, element) = (&layouts[tile], graph.scalar(tile));
        if data.results.contains(&tile) {
            self.conversion(node, depth, [&layouts.produced(graph, node), layout], element);
        }
        let clocks = match data.operation.tile() {
            None => ALU * layout.len() as u64,
            Some(TileOp::Multiply(_)) => {
                let (mma, team) =
                    (&layouts.mmas[&node], self.context.team(tile_of(graph, tile).expect("a tile").spread));
                let (grid, is_padded) =
                    (mma.grid(), Dim::BOTH.into_iter().any(|dim| mma.result.is_padded(dim)));
                let busy = grid.outer.0.into_iter().flatten().product::<u32>() * grid.depth;
                self.estimate.is_wasteful |= team.waves > 1 && (busy < team.waves || is_padded);
                mma.clocks().into()
            }
            Some(TileOp::Load(_) | TileOp::Store(_)) => {
                let accesses = layout.len() >> layout.vector(Dim::Column, element).len();
                ALU * accesses as u64 + GLOBAL_WORD * u64::from(layout.registers(element))
            }
            Some(TileOp::LoadLds(view)) if self.links.by_rows.contains(view.lds) => {
                self.lds_access_along(layout, element, false, Dim::Column)
            }
            Some(TileOp::LoadLds(_)) => self.lds_access(layout, element, false),
            Some(TileOp::StoreLds(_)) => self.lds_access(layout, element, true),
            Some(&TileOp::Reduce(_, dim)) => {
                let own = &layouts[data.operands[0]];
                let (result, waves) = (own.collapsed(dim), parts(&own.waves)[dim]);
                if waves > 1 {
                    self.combination(node, depth, &result, waves, element);
                }
                ALU * (own.len() + 2 * result.len() * parts(&own.lanes)[dim].ilog2() as usize) as u64
            }
            Some(TileOp::Apply(_)) => {
                let own = layouts.applied(graph, data);
                let bytes = own.extent().0.iter().product::<u32>() * element.bytes();
                let crosses = layouts.crosses_waves(graph, data);
                let waits = if crosses { self.trip(node, depth, bytes, own.len() as u64) } else { 0 };
                waits + ALU * (own.len() * graph.regions[data.regions[0]].nodes.len()) as u64
            }
            Some(TileOp::Exchange) => {
                return self.conversion(node, depth, [&layouts[data.operands[0]], layout], element);
            }
            Some(_) if layouts.crosses_waves(graph, data) => {
                2 * self.lds_access(layout, element, false) + ROUND_TRIP
            }
            Some(_) => 0,
        };
        self.spend(depth, clocks);
    }
}
