//! Register allocation: gives each virtual register a physical one.
//!
//! As in Mesa's ACO and NAK, deciding *whether* values fit is kept apart from deciding *where* they go. The first is a
//! count, the [demand](demand) at each instruction, which one pass brings within the budget and the scheduler keeps
//! there. The second cannot fail, because it may split a live range anywhere. Nothing is spilled to memory.
//!
//! A *word* is one 32-bit register. A *tuple* is words that an instruction needs in consecutive registers, such as the
//! result of a wide load. A *file* is the SGPRs, the VGPRs or the AGPRs.
//!
//! Four passes run before scheduling:
//!
//! 1. `prefetches.rs` delays the loads that a loop would otherwise have to copy.
//! 2. `coalesce.rs` gives each chain of accumulators or prefetched tiles one name.
//! 3. `classes.rs` decides which tuples live in AGPRs.
//! 4. `pressure/` rematerialises or parks values wherever demand is over the budget, which `budget.rs` works out.
//!    `reserved.rs` packs the words that get VGPRs of their own.
//!
//! The scheduler asks `packing.rs` whether a loop's new order would need moves. After it, [`allocate`] runs the rest:
//!
//! 5. `homes/` plans the registers that each value should have. `bundles.rs` merges the two sides of each copy for it,
//!    unless their `live_ranges.rs` interfere.
//! 6. `assign/` walks the code, and gives each operand registers that meet its `constraints.rs`. Where the plan falls
//!    short, it moves values. Its result is in `allocation.rs`.
//! 7. `checker/` proves that result right, by an independent method, on every compilation. In a debug build it checks
//!    the first four passes too.
//! 8. `rewrite.rs` substitutes the physical registers, and turns the moves into instructions.
//!
//! If the demand is still too high after scheduling, `overflow.rs` tells the user what fills the registers.

mod allocation;
mod assign;
mod budget;
mod bundles;
mod checker;
mod classes;
mod coalesce;
mod constraints;
pub mod demand;
mod homes;
mod live_ranges;
mod overflow;
mod packing;
mod prefetches;
mod pressure;
mod reserved;
mod rewrite;

pub use budget::{RegisterBudget, registers_for};
pub use checker::Version;
pub use classes::assign_classes;
pub use coalesce::coalesce_chains;
pub use overflow::Overflow;
pub use packing::packed_vgprs;
pub use prefetches::delay_prefetches;
pub use pressure::relieve_pressure;

use crate::isa::Unit;
use crate::mir::liveness::Liveness;
use crate::mir::loops::Loops;
use crate::mir::{Class, Function};
use crate::object::Registers;
use demand::Demand;

/// What the checker found wrong. That is a bug in the compiler.
pub struct Unsound(pub String);

/// Checks that the passes before scheduling have left a function doing what it did when it was `before`.
pub fn check_equivalence(before: &Version, function: &Function) -> Result<(), Unsound> {
    checker::check_equivalence(before, function).map_err(Unsound)
}

/// Rewrites a function whose demand is within `budget` in physical registers, and gives how many of each file it uses.
pub fn allocate(
    function: &mut Function,
    liveness: &Liveness,
    budget: RegisterBudget,
) -> Result<Registers, Unsound> {
    let (capacity, loops) = (budget.capacity(function), Loops::of(function));
    let plan = homes::plan(function, liveness, &loops, capacity);
    let allocation = assign::assign(function, liveness, &loops, &plan, capacity).map_err(|block| {
        Unsound(format!("the registers ran out in {block}, although its demand is within them"))
    })?;
    checker::check_rules(function, &allocation, capacity).map_err(Unsound)?;
    checker::check_values(function, &allocation).map_err(Unsound)?;
    Ok(rewrite::rewrite(function, &allocation))
}

/// Whether a function that has just been selected needs none of the passes before scheduling in order to fit.
pub fn fits_as_it_is(function: &Function, liveness: &Liveness, budget: RegisterBudget) -> bool {
    let needs_agprs =
        function.target.caps().matrix.own_file && function.insts().any(|it| it.unit() == Unit::Matrix);
    !needs_agprs
        && !function.virtuals.has(Class::WholeWave)
        && Demand::of(function, liveness).peak.is_within(budget.capacity(function))
}
