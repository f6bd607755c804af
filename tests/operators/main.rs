//! Every operator, method and cast on edge values, against what rustc makes of the same text on the host.
//!
//! A table of expressions becomes one kernel and one host function. The kernel's parameters choose whether its
//! operands are per-lane, uniform or constant, since each takes another path through the compiler.

#[macro_use]
mod table;

mod casts;
mod floats;
mod integers;
#[path = "../support/targets.rs"]
#[expect(dead_code, reason = "the tables choose their own turns")]
mod targets;
