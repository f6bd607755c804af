//! Wavesmith's compiler: from a typed control graph to a code object.
//!
//! Nothing here is stable. Programs depend on the `wavesmith` crate, which names what is.

pub mod check;
pub mod graph;
pub mod isa;
pub mod object;
pub mod target;
