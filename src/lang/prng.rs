//! Random numbers.

/// A generator of random numbers, in one register. Its sequence is the same on every target. It is not for cryptography.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Prng {}

#[expect(clippy::should_implement_trait, reason = "a kernel has no iterators")]
impl Prng {
    kernel_only! {
        /// A generator that depends on the seed alone.
        fn seed(seed: u32) -> Self;
        /// A different generator in each work-item. The kernel then has hidden arguments.
        fn seed_per_item(seed: u32) -> Self;
        /// The next number.
        fn next(&mut self) -> u32;
    }
}
