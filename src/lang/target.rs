//! Questions about the target. Each answer is a constant, and a branch that it rules out may use what the target lacks.

kernel_only! {
    /// Whether the target is any of those named, as in `target::is(gfx942, gfx950)`.
    fn is[Names](targets: Names) -> bool;
    /// Whether the target has all of those named, as in `target::has(mma_fp8)`.
    ///
    /// The products are `mma_f16`, `mma_f32`, `mma_f64`, `mma_fp8`, `mma_fp8_fnuz` and `mma_scaled`, and the routes to
    /// LDS `copy_direct` and `copy_tensor`.
    fn has[Names](features: Names) -> bool;
}
