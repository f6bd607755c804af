//! Hoist: moves pure operations out of the loops that do not change their operands.
//!
//! Runs after the last rebuild. Vector operations stay in their priority block, and nothing leaves a
//! conditional inside the loop, where it might seldom have run.

use crate::check::uniformity::Uniformity;
use crate::graph::*;
use cranelift_entity::EntitySet;

/// `None` for a graph without loops. Values and nodes keep their identities.
pub fn hoist(graph: &Graph, uniformity: &Uniformity) -> Option<Graph> {
    graph.nodes.values().any(|node| node.operation.is_loop()).then(|| {
        let mut hoisted = graph.clone();
        hoist_in(&mut hoisted, uniformity, graph.body());
        hoisted
    })
}

fn hoist_in(graph: &mut Graph, uniformity: &Uniformity, region: Region) {
    let mut nodes = Vec::new();
    for node in std::mem::take(&mut graph.regions[region].nodes) {
        for inner in graph.nodes[node].regions.clone() {
            hoist_in(graph, uniformity, inner);
        }
        if graph.nodes[node].operation.is_loop() {
            take_invariants(graph, uniformity, node, &mut nodes);
        }
        nodes.push(node);
    }
    graph.regions[region].nodes = nodes;
}

fn take_invariants(graph: &mut Graph, uniformity: &Uniformity, of: Node, invariants: &mut Vec<Node>) {
    let (body, priority) = (graph.nodes[of].regions[0], graph.nodes[of].origin.priority);
    let mut varying = EntitySet::<Value>::new();
    varying.extend(graph.regions[body].parameters.iter().copied());
    graph.regions[body].nodes.retain(|&node| {
        let data = &mut graph.nodes[node];
        let is_scalar =
            |&value: &Value| uniformity.is_uniform(value) && graph.values[value].ty.scalar().is_integer();
        let moves = matches!(data.operation, Operation::Assign(_) | Operation::Window)
            && !data.operands.iter().any(|&operand| varying.contains(operand))
            && (data.origin.priority == priority
                || data.origin.floats
                || data.operands.iter().chain(&data.results).all(is_scalar));
        if moves {
            data.origin.priority = priority;
            invariants.push(node);
        } else {
            varying.extend(data.results.iter().copied());
        }
        !moves
    });
}
