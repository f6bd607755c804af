//! Lowers each `for` loop to a bottom-tested `DoWhile`, guarded by a test that it runs at all (loop inversion).
//!
//! ```text
//! for i in a..b { body }   =>   if a < b { i = a; do { body; i += 1 } while i < b }
//! ```
//!
//! The graph must not be rebuilt after this, since only a `ForLoop` tells the builder its counter's range.

use super::Legaliser;
use crate::analysis::ranges;
use crate::ir::Operator::*;
use crate::ir::*;
use crate::opt::builder::Builder;
use crate::opt::rewrite::{Outcome, Rewriter};

pub fn lower(
    pass: &mut Legaliser,
    r: &mut Rewriter,
    node: Node,
    name: Option<Text>,
    inclusive: bool,
) -> Outcome {
    let data = &r.old.nodes[node];

    let [start, end, step] = [0, 1, 2].map(|i| r.value(data.operands[i]));
    let initial = r.flatten(&data.operands[3..]);
    let test = if inclusive { Comparison::Le } else { Comparison::Lt };
    let runs = r.builder.compare(test, start, end);
    let known = r.builder.graph.constant(runs);
    if known == Some(0) {
        r.bind_all(pass, &data.results, &initial);
        return Ok(());
    }
    let guard = known.is_none().then(|| r.builder.open(Operation::Conditional(None), &[runs]));
    if let Some(guard) = &guard {
        r.builder.enter(guard);
    }

    let b = &mut r.builder;
    let range = ranges::of_counter([start, end, step].map(|v| b.ranges[v]), inclusive, b.scalar(start));
    let operands: Values = initial.iter().copied().chain([start]).collect();
    let open = b.open(Operation::DoWhile { name }, &operands);
    pass.counted.insert(open.node);
    let mut parameters = b.enter(&open);
    b.ranges[parameters[initial.len()]] = range;
    parameters.rotate_right(1);
    let counter = parameters[0];
    r.retarget_with(node, open.node, &[counter]);
    r.bind_parameters(pass, node, &parameters);
    let mut yielded = r.inline(pass, data.regions[0])?;
    r.set_origin(data.origin);
    let b = &mut r.builder;
    if b.reachable() {
        let (again, next) = advance(b, counter, end, step, test);
        yielded.insert(0, again);
        yielded.push(next);
    }
    b.leave(&yielded);
    let mut results = b.close(open);
    results.pop();

    if let Some(guard) = guard {
        b.leave(&results);
        b.enter(&guard);
        b.leave(&initial);
        results = b.close(guard);
    }
    r.bind_all(pass, &data.results, &results);
    Ok(())
}

/// Returns whether the loop continues after this iteration, and the next value of the counter. Where adding the
/// step might wrap, the sum saturates, or the test compares the step with the distance that is left.
fn advance(b: &mut Builder, counter: Value, end: Value, step: Value, test: Comparison) -> (Value, Value) {
    let ty = b.scalar(counter);
    let (range, most) = (b.ranges[counter], b.ranges[step].max);
    let wide_step = if ty.bits() == 64 {
        let zero = b.u32(0);
        b.assign(Join, ty, &[step, zero])
    } else {
        b.bitcast(step, ty)
    };
    let stays_in_type = (test == Comparison::Lt && most == 1)
        || (range.is_natural(ty) && i128::from(range.max) + i128::from(most) <= *ty.range().end());
    if stays_in_type || (test == Comparison::Lt && ty == Scalar::U32) {
        let next = b.op(if stays_in_type { Add } else { SaturatingAdd }, &[counter, wide_step]);
        // The scalar unit compares 64 bits only for equality, which is enough for a counter that cannot skip its end.
        let meets_end = ty.bits() == 64 && test == Comparison::Lt && most == 1;
        return (b.compare(if meets_end { Comparison::Ne } else { test }, next, end), next);
    }
    let distance = b.op(Sub, &[end, counter]);
    let [distance, unsigned_step] = [distance, wide_step].map(|value| b.bitcast(value, ty.unsigned()));
    (b.compare(test, unsigned_step, distance), b.op(Add, &[counter, wide_step]))
}
