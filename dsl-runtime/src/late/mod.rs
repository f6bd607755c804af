//! The passes that follow register allocation, and the emitter.
//!
//! They take machine IR whose registers are all physical, and follow only the linear control-flow graph. Some
//! add what the hardware needs for correct results, and the rest only save time. `pipeline.rs` runs them in
//! this order, and each file says why it must come where it does.
//!
//! | File | What it does |
//! |---|---|
//! | `setprio` | Removes the priority markers that change nothing |
//! | `branch_fold` | Removes needless branches and unreachable code |
//! | `scalar_dce` | Removes dead scalar instructions, as a step of branch folding |
//! | `vgpr_msb` | Inserts `s_set_vgpr_msb`, to reach VGPRs past the first 256 |
//! | `waitcnt` | Inserts the waits for memory operations |
//! | `work_items` | Tells the checker which accesses follow a fence, as a step of `waitcnt` |
//! | `vopd` | Pairs neighbouring vector instructions for dual issue |
//! | `hazards` | Inserts `s_nop` and other padding for hazards, and says how to add a hazard |
//! | `clauses` | Inserts `s_clause` before runs of loads |
//! | `delay_alu` | Inserts `s_delay_alu` hints |
//! | `traps` | Follows `s_trap` with a fallback, on targets that may ignore it |
//! | `branch_relax` | Lets branches reach beyond their 16-bit offset |
//! | `emit` | Produces the machine words, the assembly text and the source map |
//!
//! `inserter` is the dataflow driver that `waitcnt` and `hazards` share.

mod branch_fold;
mod branch_relax;
mod clauses;
mod delay_alu;
mod emit;
mod hazards;
mod inserter;
pub mod listing;
mod scalar_dce;
mod setprio;
mod traps;
mod vgpr_msb;
mod vopd;
mod waitcnt;
mod work_items;

pub use branch_fold::fold_branches;
pub use branch_relax::relax_branches;
pub use clauses::form_clauses;
pub use delay_alu::insert_delays;
pub use emit::{Emitted, emit};
pub use hazards::insert_hazard_padding;
pub use setprio::{PriorityMode, place_setprio};
pub use traps::back_up_traps;
pub use vgpr_msb::insert_vgpr_msb;
pub use vopd::form_vopd;
pub use waitcnt::insert_waits;
