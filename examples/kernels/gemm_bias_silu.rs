use wavesmith::prelude::*;

/// A linear layer: `c = silu(a * bᵀ + bias)`, rounded to `f16`. The bias is one row, added to every row.
#[kernel(workgroup = 256)]
pub fn gemm_bias_silu<const BM: u32 = 128, const BN: u32 = 128, const BK: u32 = 32>(
    #[aligned(16)] a: &Matrix<f16>,
    #[aligned(16)] b: &Matrix<f16>,
    bias: &Matrix<f32>,
    c: &mut Matrix<f16>,
) {
    let (row, col) = (group_id().y * BM, group_id().x * BN);
    #[pipeline(stages = 2)]
    let product = contract::<f32, BM, BN, BK>(a, b, (1, 1), (row, col));
    let x = product + bias.load::<1, BN>(0, col);
    c.store(row, col, x.fast_div(1.0 + (-x).fast_exp()).cast());
}
