//! The pressure pass: brings the [demand](super::demand) at every instruction within the register budget.
//!
//! Takes machine IR in the source's order, before scheduling. It changes nothing in a kernel that fits already.
//! Otherwise it *evicts* values where the file is crowded, and brings each back before its next use. Memory is never
//! used. There are two methods:
//!
//! ```text
//! the source          rematerialised       parked
//! a = b + 64                               a = load ..
//!                                          slot = a
//! (crowded code)      (crowded code)       (crowded code)
//!                     a' = b + 64          a = slot
//! use a               use a'               use a
//! ```
//!
//! If no use comes before the crowded code, rematerialising sinks the computation. A VGPR is parked in an AGPR, an AGPR
//! in a VGPR, and an SGPR in a lane of a reserved VGPR.
//!
//! The pass works in rounds, each on one file:
//!
//! 1. `uses.rs` finds where each value is written and read.
//! 2. `choose.rs` picks the evictions, the cheapest first, so that they fall outside loops. `recipe.rs` tells it what
//!    can be rematerialised.
//! 3. `apply.rs` adds the instructions, and dead-code elimination removes those that they replace.
//!
//! The choice rests on estimates, and an eviction from one file may crowd another. So demand is measured again after
//! each round. If some is left over, the scheduler may yet find an order that fits, and otherwise that is an error.

mod apply;
mod choose;
mod recipe;
mod uses;

use super::budget::RegisterBudget;
use super::demand::Demand;
use super::reserved;
use crate::ir::Location;
use crate::isa::File;
use crate::mir::liveness::Liveness;
use crate::mir::{Class, Function, remove_dead_code};
use std::collections::BTreeSet;

/// The most rounds on each file, which keeps the time linear. Two or three nearly always suffice.
const MAX_ROUNDS: u32 = 8;
/// A round that does not lower the peak counts as this many, so that a kernel which cannot fit is soon refused.
const FRUITLESS_ROUND: u32 = 3;

/// Keeps `liveness` and `demand` up to date. Gives the loops to which it has added work.
pub fn relieve_pressure(
    function: &mut Function,
    liveness: &mut Liveness,
    demand: &mut Demand,
    budget: RegisterBudget,
) -> BTreeSet<Location> {
    if function.virtuals.has(Class::WholeWave) {
        reserved::pack(function, liveness, Class::WholeWave);
        *demand = Demand::of(function, liveness);
    }
    let (mut history, mut rounds) = (apply::History::default(), [0; 3]);
    loop {
        let capacity = budget.capacity(function);
        // VGPRs go last, since the other two files are parked in them.
        let crowded = [File::Scalar, File::Accumulator, File::Vector]
            .into_iter()
            .find(|&file| demand.peak[file] > capacity[file] && rounds[file as usize] < MAX_ROUNDS);
        if crowded != Some(File::Scalar) && history.forget_lanes(function) {
            reserved::pack(function, liveness, Class::Lane);
            *demand = Demand::of(function, liveness);
            continue;
        }
        let Some(file) = crowded else { return history.slowed_loops };

        // To park a VGPR in an AGPR takes the spare that comes with using AGPRs.
        let capacity =
            budget.capacity_given(function, capacity[File::Accumulator] > 0 && file != File::Scalar);
        let layout = uses::Layout::of(function);
        let evictions = choose::choose(&uses::Uses::of(function, liveness, &layout), demand, capacity, file);
        if evictions.is_empty() {
            rounds[file as usize] = MAX_ROUNDS;
            continue;
        }
        let peak = demand.peak[file];
        apply::apply(function, &layout, evictions, &mut history);
        *liveness = remove_dead_code(function);
        *demand = Demand::of(function, liveness);
        rounds[file as usize] += if demand.peak[file] < peak { 1 } else { FRUITLESS_ROUND };
    }
}
