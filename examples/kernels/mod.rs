//! The example kernels. The gallery, the tests and the benchmark all take them from here.

pub mod collatz;
pub mod copy_nt;
pub mod reduce_sum;
pub mod saxpy;
pub mod softmax;
pub mod stochastic_round;
pub mod transpose;

/// Every example.
pub fn all() -> Vec<wavesmith::Kernel> {
    vec![
        saxpy::saxpy::kernel(),
        copy_nt::copy_nt::kernel(),
        reduce_sum::reduce_sum::kernel(),
        softmax::softmax::kernel(),
        transpose::transpose::kernel(),
        collatz::collatz::kernel(),
        stochastic_round::stochastic_round::kernel(),
    ]
}
