//! AMD GPU kernels written in Rust syntax, compiled to code objects without LLVM or ROCm.
//!
//! ```
//! use wavesmith::prelude::*;
//!
//! #[kernel(workgroup = 256)]
//! fn saxpy(x: &[f32], y: &mut [f32], a: f32) {
//!     let i = global_id().x;
//!     y[i] = a.mul_add(x[i], y[i]);
//! }
//!
//! let compiled = saxpy::kernel().compile(Target::Gfx942)?;
//! assert!(compiled.assembly().contains("buffer_load_dword"));
//!
//! let device = Device::emulator(Target::Gfx942);
//! let (x, mut y) = (device.upload(&[1.0, 2.0, 3.0])?, device.upload(&[0.5; 3])?);
//! saxpy::launch(&device, 1, &x, &mut y, 2.0)?;
//! assert_eq!(y.download()?, [2.5, 4.5, 6.5]);
//! # Ok::<(), wavesmith::Error>(())
//! ```

#![warn(missing_docs)]

mod build;
mod bundle;
mod compiled;
mod device;
mod error;
pub mod graph;
mod hygiene;
mod kernel;
pub mod lang;
mod link;
#[cfg(doctest)]
mod manual;
mod message;
mod nibble;
mod on_host;
#[cfg(feature = "sim")]
mod profile;
mod small_float;
#[cfg(feature = "sim")]
mod tune;

pub use build::Build;
pub use compiled::Compiled;
pub use device::{Buffer, Device, Element, Groups, Matrix, MatrixElement, MatrixView, MatrixViewMut, Tensor};
pub use error::{Error, ErrorKind};
pub use half::{bf16, f16};
pub use kernel::Kernel;
pub use message::Message;
pub use nibble::{i4, u4};
#[cfg(feature = "sim")]
pub use profile::{Profile, Profiler};
pub use small_float::{e8m0, f4e2m1, f6e2m3, f6e3m2, f8e4m3, f8e4m3fnuz, f8e5m2, f8e5m2fnuz};
#[cfg(feature = "sim")]
pub use tune::{Tuned, Tuner, Variant};
pub use wavesmith_macros::{kernel, kernels};
/// ```
/// use wavesmith::prelude::*;
///
/// #[kernel]
/// fn fill<const VALUE: u32 = 0>(y: &mut [u32]) {
///     y[global_id().x] = VALUE;
/// }
///
/// let options = Options::new().param("VALUE", 7).symbol("fill_7");
/// assert!(fill::kernel().compile_with(Target::Gfx942, &options)?.assembly().contains("fill_7:"));
/// # Ok::<(), wavesmith::Error>(())
/// ```
///
pub use wavesmith_runtime::Options;
pub use wavesmith_runtime::target::UnknownTarget;
pub use wavesmith_runtime::{Candidate, Cost, InstructionKind, Policy, PriorityMode, Stats, Stop, Target};
#[cfg(feature = "sim")]
pub use wavesmith_sim::perf::{CacheState, Card, UnknownCard};

/// Tensile's cache modifiers, for those who bring its settings with them.
pub mod cache {
    pub use wavesmith_runtime::ir::Hint;
    pub use wavesmith_runtime::isel::cache_policy::{
        CacheModifiers, CacheScope, decode_non_temporal, force_coherent,
    };
}

/// What a file that writes, compiles or launches kernels needs.
pub mod prelude {
    pub use crate::lang::functions::*;
    #[doc(no_inline)]
    pub use crate::lang::{LdsRing, LdsTile, Prng, Scope, Tile, WAVE_SIZE, WaveTile, instruction, target};
    #[doc(no_inline)]
    pub use crate::{
        Buffer, Build, Compiled, Cost, Device, Kernel, Matrix, Options, Policy, PriorityMode, Target, Tensor,
        bf16, e8m0, f4e2m1, f6e2m3, f6e3m2, f8e4m3, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f16, i4, kernel, kernels,
        u4,
    };
}

/// For generated code. Nothing here is stable.
#[doc(hidden)]
pub mod __private {
    pub use crate::compiled::inner as compiled_of;
    pub use crate::device::aggregate::{CLayout, Tag};
    pub use crate::device::{Arg, Bytes, Cache, bits, launch, launch_safely};
    pub use crate::hygiene::{
        Local, Names, SameValue, builtins, floats, is_carried, is_named, is_unhidden, library, same_local,
        same_type,
    };
    pub use crate::kernel::{count, from_graph, graph_of, kernel};
    pub use crate::lang::caller::{Caller, InKernel};
    pub use crate::link::{Carried, Entry, Key, NotNumber, OnlyInKernels, Probe, Table, Wide, entry};
    #[cfg(feature = "sim")]
    pub use crate::profile::inner as profile_of;
    pub use crate::{__absent as absent, __if_carried as if_carried, __unless_carried as unless_carried};
    pub use wavesmith_macros::{language, link};

    pub mod on_host {
        pub use crate::on_host::*;
    }
    pub use wavesmith_runtime::object::DataType;
}
