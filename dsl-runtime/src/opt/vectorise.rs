//! Load vectorising: merges LDS loads of neighbouring words into one wider load.
//!
//! Loads are gathered from each stretch of nodes that no store, fence or region interrupts, and sorted by address.
//! Neighbours are then merged greedily, up to 16 bytes and as far as the known alignment allows.
//!
//! ```text
//! a = load lds at p          =>   a, b = load lds at p        if p is a multiple of 8
//! b = load lds at p + 4
//! ```
//!
//! Works in place on a legalised graph. Each load that it merges is already known to be in range, so the wider one
//! is too.

use crate::analysis::ranges::Ranges;
use crate::ir::*;

/// A load of whole words at `base + offset`.
#[derive(Clone, Copy)]
struct WordLoad {
    node: Node,
    /// Its index among the region's nodes.
    position: usize,
    lds: Lds,
    base: Option<Value>,
    offset: u64,
    priority: Option<Priority>,
}

pub fn vectorise_loads(graph: &mut Graph, ranges: &Ranges) {
    if graph.declarations.lds.is_empty() {
        return;
    }
    let mut regions = vec![graph.body()];
    while let Some(region) = regions.pop() {
        let mut nodes: Vec<Option<Node>> = graph.regions[region].nodes.iter().copied().map(Some).collect();
        let mut run = Vec::new();
        for position in 0..nodes.len() {
            let node = graph.regions[region].nodes[position];
            let data = &graph.nodes[node];
            regions.extend(&data.regions);
            run.extend(word_load(graph, node, position));
            let only_reads =
                matches!(graph.declarations.effect(&data.operation), Effect::None | Effect::Read(_));
            if !only_reads || !data.regions.is_empty() || position + 1 == nodes.len() {
                merge_run(graph, ranges, &mut run, &mut nodes);
                run.clear();
            }
        }
        graph.regions[region].nodes = nodes.into_iter().flatten().collect();
    }
}

fn word_load(graph: &Graph, node: Node, position: usize) -> Option<WordLoad> {
    let data = &graph.nodes[node];
    let Operation::Load(access) = &data.operation else { return None };
    let (Memory::Lds(lds), Addressing::Bytes { unit: Scalar::U32, .. }) = (access.memory, access.addressing)
    else {
        return None;
    };
    let (base, offset) = graph.split_constant(data.operands[0]);
    Some(WordLoad { node, position, lds, base, offset, priority: data.origin.priority })
}

fn merge_run(graph: &mut Graph, ranges: &Ranges, run: &mut [WordLoad], nodes: &mut [Option<Node>]) {
    run.sort_by_key(|load| (load.lds, load.base, load.priority, load.offset));
    let mut rest = &*run;
    while let [first, ..] = rest {
        let zeros = first.base.map_or(4, |base| ranges[base].zeros).min(first.offset.trailing_zeros()).min(4);
        let (mut bytes, mut count) = (0, 1);
        for (i, load) in rest.iter().enumerate().take(4) {
            // The load with the lowest address must also come first, since the merged load takes its position.
            let follows = (load.lds, load.base, load.priority) == (first.lds, first.base, first.priority)
                && load.offset == first.offset + bytes
                && load.position >= first.position;
            if !follows {
                break;
            }
            bytes += 4 * graph.nodes[load.node].results.len() as u64;
            if bytes.next_power_of_two() <= 1 << zeros {
                count = i + 1;
            }
        }
        for load in &rest[1..count] {
            nodes[load.position] = None;
            for result in std::mem::take(&mut graph.nodes[load.node].results) {
                graph.values[result].definition = Definition::Result(first.node);
                graph.nodes[first.node].results.push(result);
            }
        }
        rest = &rest[count..];
    }
}
