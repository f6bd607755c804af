//! The passes that lower and optimise the control graph, apart from tile lowering. `pipeline.rs` gives their order,
//! and each says what it takes and what it leaves.
//!
//! | Pass | Job |
//! |---|---|
//! | `specialise` | Gives parameters and the wave size their values |
//! | `stops` | On request, asserts that indexes are in range and that no NaN is made |
//! | `thread_jumps` | Joins a branch that sets a tag to the one that tests it |
//! | `narrow` | Computes 64-bit integers in 32 bits where it can |
//! | `unroll` (with `rings`) | Unrolls loops |
//! | `scalarise` (with `packed`, `inline_asm`, `templates`) | Splits arrays into scalars, and turns indexes into byte offsets |
//! | `merge_loads` | Merges loads of neighbouring parts of a slice's element |
//! | `records` | Turns printing into stores to a buffer |
//! | `lds_alloc`, `abi` | Give LDS arrays and arguments their offsets |
//! | `legalise` | Leaves only the types and operators that the hardware has |
//! | `dce` | Dead code elimination |
//! | `vectorise` | Merges neighbouring LDS loads |
//! | `licm` | Loop-invariant code motion |
//! | `if_convert` | Turns short divergent `if`s into selects |
//! | `invert_loops` | Moves the exit test of a `while` or a `loop` to its bottom |
//!
//! | Shared by the passes | Job |
//! |---|---|
//! | `rewrite` | Rebuilds a graph, letting a pass replace some nodes |
//! | `builder` | Builds a graph, simplifying as it goes |
//! | `simplify` | The peephole rules that the builder applies |
//! | `fragment` | Packs elements into words, and unpacks them |
//!
//! Most passes rebuild the graph through `rewrite`, and so through the builder. That is why there is no separate
//! pass for constant folding, peepholes or common subexpressions: each pass's output is already simplified.

pub mod abi;
pub(crate) mod builder;
pub(crate) mod dce;
pub(crate) mod fragment;
mod if_convert;
mod image;
mod inline_asm;
mod invert_loops;
mod lds_alloc;
mod legalise;
mod licm;
mod merge_loads;
mod narrow;
mod packed;
mod records;
pub(crate) mod rewrite;
mod rings;
mod scalarise;
mod simplify;
mod specialise;
mod stops;
mod templates;
mod thread_jumps;
mod unroll;
mod vectorise;

pub use if_convert::convert_ifs;
pub use inline_asm::check_inline_asm;
pub use invert_loops::invert_loops;
pub use lds_alloc::{LdsMap, place_lds};
pub use legalise::{decode_opcode, float_atomic_opcodes, legalise, packed_opcode};
pub use licm::hoist_invariants;
pub use merge_loads::merge_loads;
pub use narrow::narrow;
pub use records::{take_printing, write_records};
pub use scalarise::scalarise;
pub use specialise::specialise;
pub use stops::{Stop, insert_stops};
pub use thread_jumps::thread_jumps;
pub use unroll::unroll;
pub use vectorise::vectorise_loads;

/// The most operations that a kernel may have once it is unrolled.
pub const MAX_OPERATIONS: usize = 200_000;
