use wavesmith::prelude::*;

/// `y = w * x`. A weight is an `f4e2m1`, times the power of two that 32 of a row share; rows are whole such blocks.
/// A wave takes `ROWS` rows, and a lane 32 weights of each at a time.
#[kernel(workgroup = 256)]
pub fn gemv_mxfp4<const ROWS: u32 = 4>(
    #[aligned(16)] w: &[[u32; 4]],
    scales: &[e8m0],
    #[aligned(16)] x: &[[[f16; 8]; 4]],
    y: &mut [f32],
) {
    let first = (group_id().x * (256 / WAVE_SIZE) + wave_id()) * ROWS;
    let mut sums = [0.0; ROWS];
    for start in (0..x.len()).step_by(WAVE_SIZE) {
        // Past the end `x` is zero, and the weights are the row's last again.
        let inputs = x[start + lane_id()];
        let column = (start + lane_id()).min(x.len() - 1);
        #[unroll]
        for row in 0..ROWS {
            let at = (first + row) * x.len() + column;
            let words = w[at];
            let mut sum = 0.0;
            #[unroll]
            for i in 0..4 {
                let weights = unpack_f4(words[i]);
                #[unroll]
                for j in 0..4 {
                    sum = dot2(
                        [weights[2 * j], weights[2 * j + 1]],
                        [inputs[i][2 * j], inputs[i][2 * j + 1]],
                        sum,
                    );
                }
            }
            sums[row] = sum.mul_add(scales[at] as f32, sums[row]);
        }
    }
    #[unroll]
    for row in 0..ROWS {
        y.store_uniform(first + row, wave_sum(sums[row]));
    }
}
