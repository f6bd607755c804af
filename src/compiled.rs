//! A kernel after it is compiled.

use crate::{Error, Kernel, Message, Options, Stats, Stop, Target};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

/// A kernel compiled for one target.
///
/// ```
/// use wavesmith::prelude::*;
///
/// #[kernel(workgroup = 4 * WAVE_SIZE)]
/// fn clear(x: &mut [f32]) {
///     #[cache(hint = nt)]
///     {
///         x[global_id().x] = 0.0;
///     }
/// }
///
/// let compiled = clear::kernel().compile(Target::Gfx1100)?;
/// assert_eq!((compiled.symbol(), compiled.workgroup()), ("clear", [128, 1, 1]));
/// assert!(compiled.assembly().contains("buffer_store_b32") && compiled.code_object().starts_with(b"\x7fELF"));
/// assert_eq!(compiled.remarks()[0].text(), "`hint = nt` is left out: gfx1100 has no temporal hints");
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone)]
pub struct Compiled(Arc<Shared>);

struct Shared {
    record: wavesmith_runtime::Compiled,
    remarks: Vec<Message>,
    was_launched: AtomicBool,
    /// What it was compiled from, and what that has become for devices that were asked to stop.
    recipe: (Kernel, Options),
    with_stops: Mutex<BTreeMap<BTreeSet<Stop>, Compiled>>,
}

/// The compiler's own record.
pub fn inner(compiled: &Compiled) -> &wavesmith_runtime::Compiled {
    &compiled.0.record
}

impl Compiled {
    pub(crate) fn new(record: wavesmith_runtime::Compiled, recipe: (Kernel, Options)) -> Self {
        let remarks = Message::all(&record.remarks);
        let (was_launched, with_stops) = Default::default();
        Compiled(Arc::new(Shared { record, remarks, was_launched, recipe, with_stops }))
    }

    /// The same kernel with these stops as well, which is compiled the first time.
    pub(crate) fn stopping_at(&self, stops: &BTreeSet<Stop>) -> Result<Compiled, Error> {
        if stops.is_empty() {
            return Ok(self.clone());
        }
        let mut known = self.0.with_stops.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.contains_key(stops) {
            let (kernel, options) = &self.0.recipe;
            let options = stops.iter().copied().fold(options.clone(), Options::stop_at);
            known.insert(stops.clone(), kernel.compile_with(self.target(), &options)?);
        }
        Ok(known[stops].clone())
    }

    pub(crate) fn note_launch(&self) {
        self.0.was_launched.store(true, Ordering::Relaxed);
    }

    /// Whether any device has taken a launch of it, or of a clone, with at least one workgroup.
    #[cfg(feature = "sim")]
    pub(crate) fn was_launched(&self) -> bool {
        self.0.was_launched.load(Ordering::Relaxed)
    }

    /// Whether one is a clone of the other.
    #[cfg(feature = "hip")]
    pub(crate) fn is(&self, other: &Compiled) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Whether it has no clones.
    #[cfg(feature = "hip")]
    pub(crate) fn is_last(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }

    /// The target that it runs on.
    pub fn target(&self) -> Target {
        inner(self).target
    }

    /// The kernel's name in the code object.
    pub fn symbol(&self) -> &str {
        &inner(self).symbol
    }

    /// The work-items in a group, along x, y and z. A launcher must use these.
    pub fn workgroup(&self) -> [u32; 3] {
        inner(self).declarations.workgroup_size()
    }

    /// A whole assembly file, which `llvm-mc` turns into the same code, descriptor and metadata.
    pub fn assembly(&self) -> &str {
        inner(self).assembly()
    }

    /// The bytes of an `.hsaco` file.
    pub fn code_object(&self) -> &[u8] {
        &inner(self).code_object
    }

    /// Registers, LDS, occupancy, waits and nops.
    pub fn stats(&self) -> Stats {
        inner(self).stats
    }

    /// What was asked for but left out, such as a cache hint that the target cannot encode.
    pub fn remarks(&self) -> &[Message] {
        &self.0.remarks
    }
}

impl fmt::Debug for Compiled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiled")
            .field("symbol", &self.symbol())
            .field("target", &self.target())
            .finish_non_exhaustive()
    }
}
