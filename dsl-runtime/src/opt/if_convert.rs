//! If-conversion: replaces a short divergent `if` of arithmetic by both its arms and a select for each result.
//!
//! A wave usually runs both arms of such an `if` anyway. Without the branches it saves the instructions that switch
//! EXEC, and what is before and after becomes one block, in which the scheduler can start the later loads early.
//!
//! ```text
//! r = if c { x & 63 } else { x >> 4 | y }   =>   a = x & 63;  b = x >> 4 | y;  r = select(c, a, b)
//! ```
//!
//! The builder converts the very shortest `if`s, uniform or not. This pass takes a legalised graph, in which the true
//! length of an arm is known, after LICM has taken the invariants out. Values keep their numbers, so ranges and
//! uniformity stay valid.

use crate::analysis::uniformity::Uniformity;
use crate::ir::Operator::*;
use crate::ir::*;

/// The most instructions that a wave may come to run for nothing, if all its lanes take the same arm.
const MAX_ARM: usize = 16;
/// The most words to select. An arm under EXEC writes its results for nothing.
const MAX_WORDS: u64 = 4;

pub fn convert_ifs(graph: &mut Graph, uniformity: &Uniformity) {
    convert_in(graph, uniformity, graph.body());
}

fn convert_in(graph: &mut Graph, uniformity: &Uniformity, region: Region) {
    let mut nodes = Vec::with_capacity(graph.regions[region].nodes.len());
    for node in std::mem::take(&mut graph.regions[region].nodes) {
        for index in 0..graph.nodes[node].regions.len() {
            convert_in(graph, uniformity, graph.nodes[node].regions[index]);
        }
        if !is_worth_converting(graph, uniformity, &graph.nodes[node]) {
            nodes.push(node);
            continue;
        }
        let NodeData { operands, results, regions, origin, .. } = graph.nodes[node].clone();
        let [yes, no] = [0, 1].map(|arm| std::mem::take(&mut graph.regions[regions[arm]]));
        nodes.extend(yes.nodes.into_iter().chain(no.nodes));
        for ((result, yes), no) in results.into_iter().zip(yes.exit.values).zip(no.exit.values) {
            let select = graph.add_node(Operation::Assign(Select), &[operands[0], yes, no], origin);
            graph.nodes[select].results.push(result);
            graph.values[result].definition = Definition::Result(select);
            nodes.push(select);
        }
    }
    graph.regions[region].nodes = nodes;
}

fn is_worth_converting(graph: &Graph, uniformity: &Uniformity, data: &NodeData) -> bool {
    let is_short = |&arm: &Region| {
        let RegionData { nodes, exit, .. } = &graph.regions[arm];
        let length = nodes.iter().map(|&node| instructions(graph, &graph.nodes[node])).sum::<Option<usize>>();
        exit.kind == ExitKind::Yield && length.is_some_and(|length| length <= MAX_ARM)
    };
    let types = || data.results.iter().map(|&result| graph.scalar(result));
    matches!(data.operation, Operation::Conditional(_))
        && !uniformity.is_uniform(data.operands[0])
        && types().all(|ty| ty != Scalar::Bool)
        && types().map(|ty| ty.bytes().div_ceil(4) as u64).sum::<u64>() <= MAX_WORDS
        && data.regions.iter().all(is_short)
}

/// About how many plain instructions' time a node takes. `None` if it may not run for nothing, or seldom runs.
fn instructions(graph: &Graph, data: &NodeData) -> Option<usize> {
    let (&Operation::Assign(operator), false) = (&data.operation, data.origin.cold) else { return None };
    let is_wide = data.operands.iter().any(|&operand| graph.scalar(operand).bits() == 64);
    Some(match operator {
        Bitcast | Low | High | Join | AsHalf | HalfBits => 0,
        Div => return None,
        FastRecip | FastSqrt | FastRsqrt | FastExp2 | FastLog2 | FastTanh | SinTurns | CosTurns | MulHigh => {
            4
        }
        _ if is_wide => 4,
        _ => 1,
    })
}
