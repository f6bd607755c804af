use wavesmith::prelude::*;

/// Each row of `x` over its root mean square, times the one row of `weight`. A group takes `ROWS` rows.
#[kernel(workgroup = 256)]
pub fn rmsnorm<const ROWS: u32 = 4, const STEP: u32 = 512>(
    #[aligned(16)] x: &Matrix<f16>,
    #[aligned(16)] weight: &Matrix<f16>,
    #[aligned(16)] y: &mut Matrix<f16>,
    epsilon: f32,
) {
    let row = group_id().x * ROWS;
    let mut squares = Tile::<f32, ROWS, STEP>::zeros();
    for col in (0..x.cols()).step_by(STEP) {
        let part = x.load(row, col).cast::<f32>();
        squares = part.mul_add(part, squares);
    }
    let scale = (squares.row_sum() / x.cols() as f32 + epsilon).fast_rsqrt();
    for col in (0..x.cols()).step_by(STEP) {
        let part = x.load::<ROWS, STEP>(row, col).cast::<f32>();
        let gain = weight.load::<1, STEP>(0, col).cast::<f32>();
        y.store(row, col, (part * scale * gain).cast());
    }
}
