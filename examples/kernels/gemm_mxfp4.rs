use wavesmith::prelude::*;

/// `c = a * bᵀ` in MXFP4: 4-bit floats, of which each 32 along k share a scale.
#[kernel(workgroup = 256)]
pub fn gemm_mxfp4<const BM: u32 = 128, const BN: u32 = 128, const BK: u32 = 256>(
    #[aligned(16)] a: &Matrix<f4e2m1>,     // m x k
    #[aligned(4)] a_scales: &Matrix<e8m0>, // m x k/32, rounded up
    #[aligned(16)] b: &Matrix<f4e2m1>,     // n x k
    #[aligned(4)] b_scales: &Matrix<e8m0>, // n x k/32, rounded up
    c: &mut Matrix<f32>,
) {
    let (row, col) = (group_id().y * BM, group_id().x * BN);
    let mut sa = lds_tile::<f4e2m1, BM, BK>();
    let mut sb = lds_tile::<f4e2m1, BN, BK>();
    let mut acc = Tile::<f32, BM, BN>::zeros();
    #[pipeline(stages = 2)]
    for k in (0..a.cols()).step_by(BK) {
        sa.copy_from(a, row, k);
        sb.copy_from(b, col, k);
        let (a_scale, b_scale) = (a_scales.load(row, k / 32), b_scales.load(col, k / 32));
        acc = mma_scaled(sa.load(), a_scale, sb.load().t(), b_scale.t(), acc);
    }
    c.store(row, col, acc);
}
