use wavesmith::prelude::*;

/// `c = a * b`, where `a` is m x k and `b` is k x n. The compiler writes the loop.
#[kernel(workgroup = 256)]
pub fn gemm_contract<const BM: u32 = 128, const BN: u32 = 128, const BK: u32 = 32>(
    #[aligned(16)] a: &Matrix<f16>,
    #[aligned(16)] b: &Matrix<f16>,
    c: &mut Matrix<f32>,
) {
    let (row, col) = (group_id().y * BM, group_id().x * BN);
    // The sum runs over dimension 1 of `a`, its columns, and dimension 0 of `b`, its rows.
    #[pipeline(stages = 2)]
    let product = contract::<f32, BM, BN, BK>(a, b, (1, 0), (row, col));
    c.store(row, col, product);
}
