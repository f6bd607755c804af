//! The example kernels. The gallery, the tests and the benchmark all take them from here.

pub mod attention;
pub mod collatz;
pub mod copy_nt;
pub mod gemm_bias_silu;
pub mod gemm_contract;
pub mod gemm_direct_lds;
pub mod gemm_f16;
pub mod gemm_mxfp4;
pub mod gemm_pingpong;
pub mod gemm_streamk;
pub mod gemm_tdm;
pub mod gemm_types;
pub mod gemv_int4;
pub mod gemv_mxfp4;
pub mod group;
pub mod histogram;
pub mod moe_gemm;
pub mod paged_attention;
pub mod reduce_sum;
pub mod rmsnorm;
pub mod saxpy;
pub mod scan;
pub mod softmax;
pub mod stochastic_round;
pub mod transpose;

use wavesmith::Kernel;
use wavesmith::Target::{self, *};

/// Every example. Not every target runs them all: see [`targets_of`].
pub fn all() -> Vec<Kernel> {
    vec![
        saxpy::saxpy::kernel(),
        copy_nt::copy_nt::kernel(),
        reduce_sum::reduce_sum::kernel(),
        softmax::softmax::kernel(),
        transpose::transpose::kernel(),
        collatz::collatz::kernel(),
        stochastic_round::stochastic_round::kernel(),
        histogram::histogram::kernel(),
        scan::scan::kernel(),
        gemv_int4::gemv_int4::kernel(),
        gemv_mxfp4::gemv_mxfp4::kernel(),
        rmsnorm::rmsnorm::kernel(),
        gemm_f16::gemm_f16::kernel(),
        gemm_types::gemm_bf16::kernel(),
        gemm_types::gemm_f32::kernel(),
        gemm_types::gemm_f64::kernel(),
        gemm_types::gemm_i8::kernel(),
        gemm_types::gemm_fp8::kernel(),
        gemm_types::gemm_fp8_fnuz::kernel(),
        gemm_bias_silu::gemm_bias_silu::kernel(),
        gemm_contract::gemm_contract::kernel(),
        gemm_direct_lds::gemm_direct_lds::kernel(),
        gemm_tdm::gemm_tdm::kernel(),
        gemm_mxfp4::gemm_mxfp4::kernel(),
        gemm_pingpong::gemm_pingpong::kernel(),
        gemm_streamk::gemm_streamk::kernel(),
        moe_gemm::moe_gemm::kernel(),
        attention::attention::kernel(),
        paged_attention::paged_attention::kernel(),
    ]
}

/// The targets that have the instructions which an example needs.
pub fn targets_of(kernel: &Kernel) -> &'static [Target] {
    match kernel.name() {
        "gemm_f32" | "gemm_direct_lds" => &[Gfx908, Gfx90a, Gfx942, Gfx950, Gfx1250],
        "gemm_f64" => &[Gfx90a, Gfx942, Gfx950],
        "gemm_fp8" => &[Gfx950, Gfx1200, Gfx1201, Gfx1250],
        "gemm_fp8_fnuz" => &[Gfx942],
        "gemm_mxfp4" => &[Gfx950, Gfx1250],
        "gemm_tdm" => &[Gfx1250],
        name if name.contains("gemm") || name.contains("attention") => &[
            Gfx908, Gfx90a, Gfx942, Gfx950, Gfx1100, Gfx1101, Gfx1102, Gfx1150, Gfx1151, Gfx1200, Gfx1201,
            Gfx1250,
        ],
        _ => Target::ALL,
    }
}
