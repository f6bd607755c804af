//! Loop-invariant code motion (LICM): moves pure operations out of loops that do not change their operands.
//!
//! Loops are visited innermost first, so an operation can move out of several. In SSA one scan of the body is
//! enough: an operation is invariant if no operand is a loop parameter or the result of an operation that stays.
//!
//! ```text
//! loop {                        %1 = row * stride
//!     %1 = row * stride   =>    loop {
//!     %2 = %1 + k                   %2 = %1 + k
//! }                             }
//! ```
//!
//! Hoisting lengthens live ranges, so it is limited:
//!
//! - Nothing leaves a cold loop.
//! - Vector operations stay in their priority block.
//! - Code in a nested region may seldom run. It moves only if it is uniform and includes a reciprocal, which is the
//!   costly part of dividing by an invariant. But a short divergent `if` of arithmetic alone counts as always running,
//!   since a wave usually takes both arms.
//!
//! Takes a legalised graph, and changes it in place. Where registers are short, `regalloc/pressure` moves the
//! computation back to its uses.

use crate::analysis::uniformity::Uniformity;
use crate::ir::*;
use cranelift_entity::EntitySet;

/// Values and nodes keep their numbers, so ranges and uniformity stay valid.
pub fn hoist_invariants(graph: &mut Graph, uniformity: &Uniformity) {
    hoist_in(graph, uniformity, graph.body());
}

fn hoist_in(graph: &mut Graph, uniformity: &Uniformity, region: Region) {
    let mut nodes = Vec::with_capacity(graph.regions[region].nodes.len());
    for node in std::mem::take(&mut graph.regions[region].nodes) {
        for index in 0..graph.nodes[node].regions.len() {
            hoist_in(graph, uniformity, graph.nodes[node].regions[index]);
        }
        if graph.nodes[node].operation.is_loop() && !graph.nodes[node].origin.cold {
            take_invariants(graph, uniformity, node, &mut nodes);
        }
        nodes.push(node);
    }
    graph.regions[region].nodes = nodes;
}

/// Whether a node is a divergent conditional whose arms are a little arithmetic.
fn is_divergent_arithmetic(graph: &Graph, uniformity: &Uniformity, data: &NodeData) -> bool {
    const MAX_OPERATIONS: usize = 32;
    let is_short_arithmetic = |&arm: &Region| {
        let RegionData { nodes, exit, .. } = &graph.regions[arm];
        exit.kind == ExitKind::Yield
            && nodes.len() <= MAX_OPERATIONS
            && nodes.iter().all(|&node| matches!(graph.nodes[node].operation, Operation::Assign(_)))
    };
    matches!(data.operation, Operation::Conditional(_))
        && !uniformity.is_uniform(data.operands[0])
        && data.regions.iter().all(is_short_arithmetic)
}

/// Moves the invariant nodes of the loop `of` to the end of `invariants`.
fn take_invariants(graph: &mut Graph, uniformity: &Uniformity, of: Node, invariants: &mut Vec<Node>) {
    let priority = graph.nodes[of].origin.priority;
    let mut varying = EntitySet::<Value>::with_capacity(graph.values.len());
    let mut regions = vec![(graph.nodes[of].regions[0], true)];
    while let Some((region, always_runs)) = regions.pop() {
        varying.extend(graph.regions[region].parameters.iter().copied());
        let mut moved = Vec::new();
        for &node in &graph.regions[region].nodes {
            let data = &graph.nodes[node];
            let is_uniform = |&value: &Value| uniformity.is_uniform(value);
            let is_scalar =
                |value: &Value| is_uniform(value) && graph.values[*value].ty.scalar().is_integer();
            let moves = matches!(data.operation, Operation::Assign(_) | Operation::BufferDescriptor)
                && !data.operands.iter().any(|&operand| varying.contains(operand))
                && (always_runs || data.results.iter().all(is_uniform))
                && (data.origin.priority == priority
                    || data.origin.floats
                    || data.operands.iter().chain(&data.results).all(is_scalar));
            if moves {
                moved.push(node)
            } else {
                varying.extend(data.results.iter().copied())
            }
            let runs_too = always_runs && is_divergent_arithmetic(graph, uniformity, data);
            regions.extend(data.regions.iter().map(|&inner| (inner, runs_too)));
        }
        if always_runs
            || moved.iter().any(|&node| graph.nodes[node].operation == Operation::Assign(Operator::FastRecip))
        {
            let mut next = moved.iter().peekable();
            graph.regions[region].nodes.retain(|node| next.next_if_eq(&node).is_none());
            moved.iter().for_each(|&node| graph.nodes[node].origin.priority = priority);
            invariants.extend(moved);
        } else {
            varying.extend(moved.iter().flat_map(|&node| &graph.nodes[node].results).copied());
        }
    }
}
