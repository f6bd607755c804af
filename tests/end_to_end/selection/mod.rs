//! Work that is selected for several elements or lanes at once: it gives the host's bits on every target, and takes the
//! instructions that it should.

mod conversions;
mod halves;
mod lanes;
mod loops;
mod quantised;
mod stochastic;

use crate::listing::starting;
use wavesmith::prelude::*;

/// The kernels whose assembly is held to LLVM's.
pub fn kernels() -> [Kernel; 10] {
    [
        halves::arithmetic::<f16>::kernel(),
        halves::arithmetic::<bf16>::kernel(),
        halves::integers::kernel(),
        halves::widened_products::kernel(),
        conversions::narrow_words::kernel(),
        conversions::widen_words::kernel(),
        lanes::patterns::kernel(),
        lanes::far_rows::kernel(),
        quantised::bytes::kernel(),
        stochastic::round_words::kernel(),
    ]
}

/// How many instructions start with `prefix`.
fn count(compiled: &Compiled, prefix: &str) -> usize {
    starting(compiled, prefix).len()
}
