//! Merges loads of neighbouring parts of one element of a read-only slice into wider loads.
//!
//! A kernel reads a struct or an array through a reference one field at a time, and each read is a load of its own.
//!
//! ```text
//! a = load x at p as u16            w = load x at p as u32
//! b = load x at p + 2 as u16   =>   a = w as u16;  b = (w >> 16) as u16
//! ```
//!
//! An element is wholly in range or wholly out of it, so the wide load gives what the narrow ones would. Global memory
//! accepts any alignment. Loads are gathered from each stretch of a region that no loop or fence interrupts, and the
//! wide load takes the place of the earliest.
//!
//! Works in place on a scalarised graph. Values keep their numbers, so ranges stay valid. It comes before legalisation,
//! which then finds that the parts are one word.

use crate::analysis::ranges::{Range, Ranges};
use crate::ir::Operator::*;
use crate::ir::Scalar::{I32, U32};
use crate::ir::*;
use rustc_hash::FxHashMap;

/// What loads must have in common to be merged.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Group {
    memory: Memory,
    cache: CachePolicy,
    priority: Option<Priority>,
    base: Option<Value>,
    /// How many whole elements the constant part of the offset skips.
    element: u64,
    unit_bytes: u32,
}

#[derive(Clone, Copy)]
struct Part {
    node: Node,
    /// Its index among the region's nodes.
    position: usize,
    offset: u64,
    bytes: u64,
}

pub fn merge_loads(graph: &mut Graph, ranges: &mut Ranges) {
    let mut regions = vec![graph.body()];
    while let Some(region) = regions.pop() {
        let nodes = graph.regions[region].nodes.clone();
        let (mut groups, mut numbers) = (Vec::<(Option<Value>, Vec<Part>)>::new(), FxHashMap::default());
        for (position, &node) in nodes.iter().enumerate() {
            let data = &graph.nodes[node];
            regions.extend(&data.regions);
            if data.operation.is_loop() || graph.declarations.effect(&data.operation) == Effect::Fence {
                numbers.clear();
            } else if let Some((group, part)) = part(graph, ranges, node, position) {
                let number = *numbers.entry(group).or_insert_with_key(|group: &Group| {
                    groups.push((group.base, Vec::new()));
                    groups.len() - 1
                });
                groups[number].1.push(part);
            }
        }
        let mut replaced = FxHashMap::<Node, Vec<Node>>::default();
        for (base, mut parts) in groups {
            parts.sort_by_key(|part| part.offset);
            let mut rest = &parts[..];
            while !rest.is_empty() {
                let (run, later) = rest.split_at(run_length(rest));
                if run.len() > 1 {
                    merge(graph, ranges, base, run, &mut replaced);
                }
                rest = later;
            }
        }
        if !replaced.is_empty() {
            let replacement = |node: Node| replaced.remove(&node).unwrap_or_else(|| vec![node]);
            graph.regions[region].nodes = nodes.into_iter().flat_map(replacement).collect();
        }
    }
}

/// The node as a part of an element, if it is a load that is known to stay inside one.
fn part(graph: &Graph, ranges: &Ranges, node: Node, position: usize) -> Option<(Group, Part)> {
    let data = &graph.nodes[node];
    let Operation::Load(access) = &data.operation else { return None };
    let (Memory::Slice(slice), Addressing::Bytes { unit, .. }) = (access.memory, access.addressing) else {
        return None;
    };
    let (stride, (base, offset)) =
        (graph.declarations.element(slice).bytes(), graph.split_constant(data.operands[0]));
    let bytes = u64::from(unit.bytes()) * data.results.len() as u64;
    let (within, most) = base.map_or((0, 0), |base| (reach(graph, ranges, base, stride), ranges[base].max));
    let never_wraps = stride.is_power_of_two() || most + offset <= U32.mask();
    let is_constant = graph.declarations.effect(&data.operation) == Effect::None;
    (is_constant && never_wraps && within + offset.checked_rem(stride)? + bytes <= stride).then(|| {
        let (memory, cache, priority) = (access.memory, access.cache.clone(), data.origin.priority);
        let group =
            Group { memory, cache, priority, base, element: offset / stride, unit_bytes: unit.bytes() };
        (group, Part { node, position, offset, bytes })
    })
}

/// How far an offset can be past the start of its element.
fn reach(graph: &Graph, ranges: &Ranges, offset: Value, stride: u64) -> u64 {
    let Range { max, zeros, .. } = ranges[offset];
    if stride.is_power_of_two() && zeros >= stride.ilog2() {
        return 0;
    }
    let Some((operator, &[a, b])) = graph.expression(offset) else { return max };
    let (x, y) = (ranges[a].max, ranges[b].max);
    match (operator, graph.constant(b)) {
        (Mul, Some(factor)) if factor.is_multiple_of(stride) && x * factor <= U32.mask() => 0,
        (Add, _) if stride.is_power_of_two() || x + y <= U32.mask() => {
            // An offset is a sum of scaled indexes, and only those sums are taken apart.
            let is_start = |term: Value| !matches!(graph.expression(term), Some((Add, _)));
            let starts = [(a, y), (b, x)].into_iter().filter(|&(term, _)| is_start(term));
            starts.map(|(term, other)| reach(graph, ranges, term, stride) + other).fold(max, u64::min)
        }
        _ => max,
    }
}

/// How many of the first parts adjoin and fill one, two or four words. It is 1 if none do.
fn run_length(parts: &[Part]) -> usize {
    let (mut bytes, mut length) = (0, 1);
    for (index, part) in parts.iter().enumerate() {
        if part.offset != parts[0].offset + bytes || bytes >= 16 {
            break;
        }
        bytes += part.bytes;
        length = if matches!(bytes, 4 | 8 | 16) { index + 1 } else { length };
    }
    length
}

/// Builds the wide load, and the nodes that take each part's results from it.
fn merge(
    graph: &mut Graph,
    ranges: &mut Ranges,
    base: Option<Value>,
    run: &[Part],
    replaced: &mut FxHashMap<Node, Vec<Node>>,
) {
    let (start, earliest) =
        (run[0].offset, run.iter().min_by_key(|part| part.position).expect("it has two").node);
    let NodeData { mut operation, operands, .. } = graph.nodes[run[0].node].clone();
    if let Some(Access { addressing: Addressing::Bytes { unit, .. }, .. }) = operation.access_mut() {
        *unit = U32;
    }
    let origin = graph.nodes[earliest].origin;
    let mut address = operands[0];
    let mut head = Vec::new();
    if let (Some(base), true) = (base, start > 0 && earliest != run[0].node) {
        let offset = constant(graph, start);
        address = assign(graph, &mut head, origin, Add, U32, &[base, offset]);
        ranges[address] = ranges[operands[0]];
    }
    let load = graph.add_node(operation, &[address], origin);
    let bytes: u64 = run.iter().map(|part| part.bytes).sum();
    let words: Values = (0..bytes / 4).map(|_| graph.add_result(load, U32.into())).collect();
    head.push(load);
    for part in run {
        let NodeData { operation, results, origin, .. } = graph.nodes[part.node].clone();
        let unit = operation.access().and_then(|access| access.addressing.unit()).expect("it is a load");
        let mut nodes = if part.node == earliest { std::mem::take(&mut head) } else { Vec::new() };
        for (result, byte) in results.into_iter().zip((part.offset - start..).step_by(4)) {
            let (word, below, spare) = (words[byte as usize / 4], byte % 4 * 8, u64::from(32 - unit.bits()));
            let mut step = |operator, ty, value, count: Option<u64>| {
                let operands: Values =
                    [value].into_iter().chain(count.map(|it| constant(graph, it))).collect();
                assign(graph, &mut nodes, origin, operator, ty, &operands)
            };
            let narrow = if unit.is_signed() {
                let signed = step(Bitcast, I32, word, None);
                let top = step(Shl, I32, signed, Some(spare - below));
                step(Shr, I32, top, Some(spare))
            } else {
                let shifted = step(Shr, U32, word, Some(below));
                step(Cast, unit, shifted, None)
            };
            let extension = graph.add_node(Operation::Assign(Cast), &[narrow], origin);
            graph.nodes[extension].results.push(result);
            graph.values[result].definition = Definition::Result(extension);
            nodes.push(extension);
        }
        replaced.insert(part.node, nodes);
    }
}

fn constant(graph: &mut Graph, number: u64) -> Value {
    graph.add_value(U32.into(), Definition::Constant(number), graph.declarations.location)
}

fn assign(
    graph: &mut Graph,
    nodes: &mut Vec<Node>,
    origin: Origin,
    operator: Operator,
    ty: Scalar,
    operands: &[Value],
) -> Value {
    let node = graph.add_node(Operation::Assign(operator), operands, origin);
    nodes.push(node);
    graph.add_result(node, ty.into())
}
