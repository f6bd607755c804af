//! Looks for the choices under which propagation gives the cheapest plan.
//!
//! Method: steepest descent. A *move* forces how the waves divide one MMA site, and makes that site choose first, so
//! that the others follow it. Or it changes whether tiles are held in a second layout, or loaded vectors are spread.
//! Each step tries every move, and takes the one that lowers the estimate most.
//!
//! Takes a graph, and gives its best plan. The number of trials is bounded, so the time is linear in the graph.

use super::estimate::{Estimate, estimate};
use super::links::Links;
use super::propagate::propagate;
use super::{Choices, Layouts};
use crate::ir::*;
use crate::opt::rewrite::Outcome;
use crate::tiles::Context;
use crate::tiles::layout::Point;
use crate::tiles::mma_layout::{MmaLayout, WaveGrid};

const MOST_TRIALS: usize = 96;

pub struct Plan {
    pub layouts: Layouts,
    pub estimate: Estimate,
    /// Whether waves are never staggered.
    pub may_add_barriers: bool,
    choices: Choices,
}

/// If `must_rank`, even a plan without flaws gets an estimate that can be compared with others.
pub fn best_plan(graph: &Graph, context: Context, must_rank: bool) -> Outcome<Plan> {
    let links = Links::new(graph, context);
    let may_add_barriers = links.staggered.is_empty();
    let plan = |choices: Choices, is_timed: bool| -> Outcome<Plan> {
        let layouts = propagate(graph, context, &links, &choices)?;
        Ok(Plan {
            estimate: estimate(graph, context, &links, &layouts, is_timed),
            layouts,
            may_add_barriers,
            choices,
        })
    };
    let mut best =
        plan(Choices { grids: Vec::new(), hoists: may_add_barriers, spreads_vectors: false }, false)?;
    if best.estimate.is_flawed() || must_rank {
        best.estimate = estimate(graph, context, &links, &best.layouts, true);
    }
    let mut tried = vec![best.choices.clone()];
    while best.estimate.is_flawed() {
        let mut untried = moves(&best, &links, context);
        untried.retain(|choices| !tried.contains(choices));
        untried.truncate(MOST_TRIALS - tried.len());
        tried.extend(untried.iter().cloned());
        // A grid that no instruction fits is an error, and no plan.
        let plans = untried.into_iter().filter_map(|choices| plan(choices, true).ok());
        match plans.min_by_key(|plan| plan.estimate.rank()) {
            Some(better) if better.estimate.rank() < best.estimate.rank() => best = better,
            _ => break,
        }
    }
    Ok(best)
}

/// The choices that are one move away from a plan's, those for the most deeply nested sites first.
fn moves(plan: &Plan, links: &Links, context: Context) -> Vec<Choices> {
    let (own, is_crowded) = (&plan.choices, plan.estimate.excess > 0);
    let mut moves = vec![Choices { spreads_vectors: !own.spreads_vectors, ..own.clone() }];
    moves.extend(is_crowded.then(|| Choices { hoists: false, ..own.clone() }));
    for (site, mma) in links.sites.iter().map(|nodes| &plan.layouts.mmas[&nodes[0]]).enumerate() {
        let grids = if mma.result.waves.is_empty() { Vec::new() } else { grids(mma, context.waves) };
        for grid in grids.into_iter().filter(|&grid| grid != mma.grid()) {
            let others = own.grids.iter().copied().filter(|it| it.0 != site);
            // Where registers are short, a division is judged with the vectors out of its way.
            let spreads_vectors = own.spreads_vectors || is_crowded;
            moves.push(Choices {
                grids: std::iter::once((site, grid)).chain(others).collect(),
                spreads_vectors,
                ..*own
            });
        }
    }
    moves
}

/// The divisions worth trying for an MMA. They use as many waves as M and N have room for, or else divide K as well.
fn grids(mma: &MmaLayout, waves: u32) -> Vec<WaveGrid> {
    // No instruction has a smaller M.
    const LEAST_SIDE: u32 = 16;
    let Point([down, across]) = Point::from_fn(|dim| mma.result.size[dim].div_ceil(LEAST_SIDE));
    let divisors = |of: u32, most: u32| (1..=of.min(most)).filter(move |it| of.is_multiple_of(*it));
    let outer: Vec<[u32; 2]> = divisors(waves, down)
        .flat_map(|rows| divisors(waves / rows, across).map(move |it| [rows, it]))
        .collect();
    let most = outer.iter().map(|[rows, columns]| rows * columns).max().expect("one part will do");
    let is_even = |&[rows, columns]: &[u32; 2]| down.is_multiple_of(rows) && across.is_multiple_of(columns);
    let is_busy = outer.iter().any(|parts| parts[0] * parts[1] == waves && is_even(parts));
    let grid = |parts: [u32; 2], depth: u32| WaveGrid { outer: Point(parts.map(Some)), depth };
    let whole = outer
        .iter()
        .filter(|[rows, columns]| rows * columns == most || !is_busy && 2 * rows * columns > most);
    let split = outer.iter().filter(|&it| !is_busy && is_even(it) && it[0] * it[1] < waves);
    // A result too small for its waves may be best repeated in all of them, if that is how it is next used.
    let repeated = (!is_busy).then_some(grid([1, 1], 1));
    let split = split.map(|&parts| grid(parts, waves / parts[0] / parts[1]));
    whole.map(|&parts| grid(parts, 1)).chain(split).chain(repeated).collect()
}
