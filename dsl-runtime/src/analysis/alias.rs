//! Alias analysis: takes the effects of two operations, and says whether they must keep their order.
//!
//! It looks only at which [`Memory`] each one touches, never at addresses. That is enough because Rust's borrow rules
//! keep arguments apart, and each LDS array is a memory of its own. A caller that knows the addresses may do better.

use crate::ir::{Effect, Memory};

/// Whether operations with these effects must keep their order.
pub fn conflicts(first: Effect, second: Effect) -> bool {
    use Effect::*;
    match (first, second) {
        (None, _) | (_, None) | (Read(_), Read(_)) => false,
        (Fence | Entry, _) | (_, Fence | Entry) | (Signal(_), Signal(_)) | (LdsFence, LdsFence) => true,
        (LdsFence, Read(a) | Write(a) | Signal(a)) | (Read(a) | Write(a) | Signal(a), LdsFence) => {
            matches!(a, Memory::Lds(_))
        }
        // A `&mut` argument aliases nothing, so distinct `Memory`s never overlap. Pointers may alias each
        // other, and so they all share `Memory::Pointer`.
        (Read(a) | Write(a) | Signal(a), Read(b) | Write(b) | Signal(b)) => match (a, b) {
            // A slice may also be accessed as a matrix.
            (Memory::Slice(a) | Memory::Matrix(a), Memory::Slice(b) | Memory::Matrix(b)) => a == b,
            _ => a == b,
        },
    }
}
