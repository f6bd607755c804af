//! Wavesmith's compiler: from a typed control graph to a code object.
//!
//! Nothing here is stable. Programs depend on the `wavesmith` crate, which names what is.
//!
//! Start with `pipeline.rs`, which lists every pass. The modules are in layers, and each imports only those above it in
//! this table; `tests/layers.rs` holds them to that.
//!
//! | Module | Job |
//! |---|---|
//! | `scalar` | the scalar types |
//! | `target`, `isa` | what each GPU has, and the instruction table with its encoder, decoder and printer |
//! | `object` | reading and writing code objects |
//! | `ir` | the control graph, a structured SSA form, and its verifier |
//! | `typeck` | type inference, and the checks of the language's rules |
//! | `analysis` | uniformity and value ranges |
//! | `inspect` | the graph as users see it, and its printer |
//! | `opt` | the passes over the graph, from specialising to legalising |
//! | `tiles` | the passes that lower tiles to what each lane does |
//! | `mir` | the machine IR, with its liveness, printer and verifier |
//! | `regalloc`, `sched`, `isel` | register allocation, scheduling and instruction selection |
//! | `late` | the passes after allocation, and the emitter |
//! | `options`, `compiled` | what `compile` takes and gives |
//! | `pipeline` | the order of the passes |

#[doc(hidden)]
pub mod analysis;
mod compiled;
mod inline_vec;
#[doc(hidden)]
pub mod inspect;
#[doc(hidden)]
pub mod ir;
#[doc(hidden)]
pub mod isa;
#[doc(hidden)]
pub mod isel;
mod late;
#[doc(hidden)]
pub mod mir;
#[doc(hidden)]
pub mod object;
#[doc(hidden)]
pub mod opt;
mod options;
mod pipeline;
mod regalloc;
#[doc(hidden)]
pub mod scalar;
mod sched;
#[doc(hidden)]
pub mod target;
mod tiles;
#[doc(hidden)]
pub mod typeck;

#[doc(hidden)]
pub use compiled::{CompileError, Compiled};
pub use compiled::{Message, Stats};
pub use late::PriorityMode;
pub use opt::Stop;
pub use options::Options;
#[doc(hidden)]
pub use pipeline::{Observer, check, compile, compile_observed, conclude, diagnose, peak_vgprs};
#[doc(hidden)]
pub use sched::splitmix64;
pub use sched::{Candidate, Cost, InstructionKind, Policy};
pub use target::Target;
