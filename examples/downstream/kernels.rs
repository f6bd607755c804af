//! The crate's kernels. build.rs compiles them, and the tests run them.

use wavesmith::prelude::*;

/// Multiplies every element by `factor`. Each work-item takes `EACH` of them.
#[kernel(workgroup = 256)]
pub fn scale<const EACH: u32 = 1>(values: &mut [f32], factor: f32) {
    let first = group_id().x * 256 * EACH + local_id().x;
    #[unroll]
    for i in 0..EACH {
        values[first + i * 256] *= factor;
    }
}

/// The options of the variant for long arrays.
pub fn by_four() -> Options {
    Options::new().param("EACH", 4).symbol("scale_by_four")
}
