//! Checks what the user's functions on tiles hold (see [`Apply`]).
//!
//! Takes a graph with known types and no records, and gives at most one diagnostic for each function. A lane runs a function
//! as often as the layout has it, so nothing in one may need other lanes to run it too. An operator or a comparison also
//! runs for partial results, and in several lanes at once, so it may change nothing.

use crate::ir::*;

pub fn check_functions(graph: &Graph) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    graph.walk(graph.body(), &mut |_, data| {
        let Some(apply) = data.operation.apply() else { return };
        let (body, mut first) = (data.regions[0], None);
        graph.walk(body, &mut |_, inner| {
            let mut error = || Some(Diagnostic::new(inner.origin.location, objection(graph, apply, inner)?));
            first = first.take().or_else(&mut error);
        });
        let exit = &graph.regions[body].exit;
        let is_tile = exit.values.iter().any(|&value| holds_tile(&graph.values[value].ty));
        errors.extend(first.or_else(|| is_tile.then(|| Diagnostic::new(exit.origin.location, WHOLE_TILE))));
    });
    errors
}

pub(super) const WHOLE_TILE: &str = "a function of a tile's elements cannot use a whole tile; to use another tile's elements, pass it with `zip`";

/// Why a node cannot be in a function.
fn objection(graph: &Graph, apply: Apply, data: &NodeData) -> Option<String> {
    const ALONE: &str = "each lane runs it for its own elements, apart from the others";
    let has_tile = data.operands.iter().chain(&data.results).any(|&it| holds_tile(&graph.values[it].ty));
    let changes = !matches!(graph.declarations.effect(&data.operation), Effect::None | Effect::Read(_));
    Some(match &data.operation {
        Operation::Surface(_) if data.results.is_empty() => return None,
        Operation::Assert(_) if !has_tile => return None,
        operation if has_tile || operation.is_on_whole_tile() => WHOLE_TILE.into(),
        operation if operation.is_user_barrier() => {
            format!("a function of a tile's elements cannot have a barrier: {ALONE}")
        }
        operation
            if matches!(operation, Operation::Wave(_))
                || operation.access().is_some_and(|access| access.once_per_wave) =>
        {
            format!("a function of a tile's elements cannot use an operation of the whole wave: {ALONE}")
        }
        Operation::Deallocate(Some(_)) => {
            "a function of a tile's elements runs many times, so it cannot drop memory".into()
        }
        operation
            if apply.along().is_some()
                && (changes || *operation == Operation::SeedPrng { per_item: true }) =>
        {
            format!(
                "the function of `{}` may only compute its result from its arguments, since it runs any number of \
                 times and in any lane",
                apply.name()
            )
        }
        _ => return None,
    })
}

fn holds_tile(ty: &Type) -> bool {
    match ty {
        Type::Array(array) => holds_tile(&array.0),
        _ => ty.as_tile().is_some(),
    }
}
