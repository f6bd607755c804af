//! Integer narrowing: computes 64-bit integers in 32 bits wherever that gives the same results.
//!
//! A `usize` has 64 bits, but the hardware has few 64-bit instructions, and most such numbers are small. Range
//! analysis finds those that *fit* a `u32`. Of the others, a use often needs only one of two 32-bit *forms*:
//!
//! - The *low* form is the value's lower half. It is all that a truncation needs.
//! - The form that is *capped* at a limit equals the value if that is below the limit, and is otherwise any number
//!   from the limit up. It is all that an index needs, or a comparison with a number that fits.
//!
//! ```text
//! i = global_id().x as u64             i = global_id().x
//! a = i / 32                      =>   a = i / 32                       both fit
//! x[i * 4 + 1]                         x[min(i, 1 << 28) * 4 + 1]       no `&[f32]` has 1 << 30 elements
//! ```
//!
//! Which forms are needed spreads backwards from uses to definitions, as liveness does, and through branches and
//! loops. A value is *kept* in 64 bits if some use needs all of it, or if no rule gives the form that is needed.
//!
//! | File | Job |
//! |---|---|
//! | `survey` | Finds the range of each value at each of its uses |
//! | `differences` | Finds the differences that cannot be negative, such as `n - 1 - i` where `i < n` |
//! | `rules` | Says how an operation gives a form from the forms of its operands |
//! | `plan` | Finds which forms of each value are needed |
//! | `edit` | Replaces the values by those forms |
//!
//! Takes a specialised graph without unknown types. It runs before unrolling, so that loops are counted in 32 bits,
//! and again after it, when more is known. The next rebuild simplifies what it leaves.

mod differences;
mod edit;
mod plan;
mod rules;
mod survey;

use super::rewrite::{Outcome, simplified};
use crate::ir::*;

/// The greatest number that fits.
const WORD_MAX: u64 = u32::MAX as u64;

/// A graph in which nothing can be narrowed is returned as it is.
pub fn narrow(graph: Graph) -> Outcome<Graph> {
    let mut has_wide = false;
    graph.walk(graph.body(), &mut |_, data| {
        has_wide |= matches!(data.operation, Operation::Assign(_) | Operation::ForLoop { .. })
            && data.operands.iter().any(|&operand| is_wide(&graph, operand));
    });
    if !has_wide {
        return Ok(graph);
    }
    let (copy, ranges) = simplified(graph.clone())?;
    let (mut narrowed, survey) = survey::survey(copy, ranges);
    let plan = plan::Plan::new(&narrowed, survey);
    Ok(if edit::apply(&mut narrowed, &plan) { narrowed } else { graph })
}

fn is_wide(graph: &Graph, value: Value) -> bool {
    matches!(graph.values[value].ty, Type::Scalar(Scalar::U64 | Scalar::I64))
}
