use wavesmith::prelude::*;

/// A layer of experts: adds `gate * token * weights[expert]ᵀ` to each token's row of `out`, for each of its experts.
///
/// The one row of `order` lists the tokens of each expert in turn, in blocks of BM padded with `u32::MAX`; `gates` is
/// like it, and `experts` says whose each block is. `weights` is [expert, n, k]. The grid is (n / BN rounded up, blocks).
#[kernel(workgroup = 256)]
pub fn moe_gemm<const BM: u32 = 64, const BN: u32 = 128, const BK: u32 = 32>(
    #[aligned(16)] tokens: &Matrix<f16>,
    #[aligned(16)] weights: &Tensor<f16, 3>,
    order: &Matrix<u32>,
    gates: &Matrix<f32>,
    experts: &[u32],
    out: &mut Matrix<f32>,
) {
    let (block, col) = (group_id().y, group_id().x * BN);
    let rows = order.load::<1, BM>(0, block * BM).t();
    let expert = weights.at(experts[block]);
    let mut sa = lds_tile::<f16, BM, BK>();
    let mut sb = lds_tile::<f16, BN, BK>();
    let mut acc = Tile::<f32, BM, BN>::zeros();
    #[pipeline(stages = 2)]
    for k in (0..tokens.cols()).step_by(BK) {
        sa.copy_rows_from(tokens, rows, k);
        sb.copy_from(expert, col, k);
        acc = mma(sa.load(), sb.load().t(), acc);
    }
    // Loaded again, the rows come in the result's layout, and need no exchange.
    let (rows, gate) = (order.load::<1, BM>(0, block * BM).t(), gates.load::<1, BM>(0, block * BM).t());
    out.atomic_add_rows(rows, col, acc * gate);
}
