//! The functions, types and methods that kernels have.
//!
//! These items are documentation. A kernel needs no `use` for them, since `#[kernel]` knows them by name, and an editor is
//! led here from each. The host cannot call them. Their signatures are as near as Rust's types come: where one says `T`, its
//! text says which types are meant. `docs/language.md` in the repository is the whole language.
//!
//! ```compile_fail,E0277
//! let lane = wavesmith::lang::lane_id(); // error: this can be called only in a kernel
//! ```

/// Defines functions that no host code can call. Generic parameters go in square brackets.
macro_rules! kernel_only {
    ($($(#[$attribute:meta])* fn $name:ident $([$($generics:tt)*])? ($($parameters:tt)*) $(-> $result:ty)?;)*) => {$(
        $(#[$attribute])*
        #[allow(unused_variables, reason = "the names are for the reader")]
        pub fn $name $(<$($generics)*>)? ($($parameters)*) $(-> $result)?
        where
            for<'a> &'a $crate::lang::caller::Caller: $crate::lang::caller::InKernel,
        {
            unreachable!("nothing meets this function's bound")
        }
    )*};
}

pub(crate) mod functions;
mod lds_tile;
mod matrix;
mod memory;
mod number;
mod prng;
pub mod target;
mod tile;
mod tile_functions;

#[doc(no_inline)]
pub use crate::{Matrix, Tensor};
pub use functions::*;
pub use lds_tile::{LdsRing, LdsTile};
pub use matrix::MatrixMethods;
pub use memory::MemoryMethods;
pub use number::NumberMethods;
pub use prng::Prng;
#[doc(no_inline)]
pub use std::{mem::align_of, mem::drop, mem::size_of, sync::atomic::Ordering};
pub use tile::{Tile, WaveTile};
pub use tile_functions::GatherMethods;

#[doc(inline)]
pub use crate::__instruction as instruction;

pub(crate) mod caller {
    /// Whatever calls one of the language's functions.
    #[derive(Debug)]
    pub struct Caller;

    /// Nothing has this: the calls in a kernel never reach rustc.
    #[diagnostic::on_unimplemented(
        message = "this can be called only in a kernel",
        label = "this is host code",
        note = "put the call in a `#[kernel]` function, or in a function of a `#[kernels]` module"
    )]
    pub trait InKernel {}
}

/// The lanes of a wave: 64 on CDNA up to gfx950, and 32 on the rest. It is a `u32`, and may be in lengths and annotations.
///
/// The host has no such number, since it depends on the target.
pub const WAVE_SIZE: crate::link::OnlyInKernels = crate::link::OnlyInKernels;

/// Three numbers, one for each axis. An axis that a launch does not have counts one, whose id is 0.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Axes {
    /// The axis that varies fastest.
    pub x: u32,
    /// The second.
    pub y: u32,
    /// The third.
    pub z: u32,
}

/// Which work-items an atomic operation or a fence is ordered with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// Those of the workgroup.
    Workgroup,
    /// All on the GPU.
    Device,
    /// Those of other GPUs too, and the host.
    System,
}

/// In `unsafe`, one machine instruction by name, which still gets its registers, waits and hazards from the compiler.
///
/// ```
/// use wavesmith::prelude::*;
///
/// #[kernel]
/// fn difference(y: &mut [f32], a: f32, b: f32) {
///     y[0] = unsafe { instruction!(v_add_f32(a, -b), clamp) };
/// }
/// ```
///
/// `docs/instructions.md` in the repository has the operands and modifiers.
#[doc(hidden)]
#[macro_export]
macro_rules! __instruction {
    ($($instruction:tt)*) => {
        ::core::compile_error!("`instruction!` can be used only in a kernel")
    };
}
