use wavesmith::prelude::*;

/// `y = w * x`. A weight is a nibble less 8, times the scale that 128 of a row share; rows are whole such blocks.
/// A wave takes `ROWS` rows, and a lane 32 weights of each at a time.
#[kernel(workgroup = 256)]
pub fn gemv_int4<const ROWS: u32 = 4>(
    #[aligned(16)] w: &[[u32; 4]],
    scales: &[f16],
    #[aligned(16)] x: &[[[f16; 8]; 4]],
    y: &mut [f32],
) {
    let first = (group_id().x * (256 / WAVE_SIZE) + wave_id()) * ROWS;
    let mut sums = [0.0; ROWS];
    // The waves share `x` through LDS, where neighbouring lanes' vectors lie side by side.
    let mut staged = lds::<[[[f16; 8]; 256]; 4]>();
    for base in (0..x.len()).step_by(256) {
        let own = x[base + local_id().x];
        barrier();
        #[unroll]
        for i in 0..4 {
            staged[i][local_id().x] = own[i];
        }
        barrier();
        for start in (0..(x.len() - base).min(256)).step_by(WAVE_SIZE) {
            let place = start + lane_id();
            let inputs = [staged[0][place], staged[1][place], staged[2][place], staged[3][place]];
            // Past the end `x` is zero, and the weights are the row's last again.
            let column = (base + place).min(x.len() - 1);
            #[unroll]
            for row in 0..ROWS {
                let at = (first + row) * x.len() + column;
                let words = w[at];
                let mut sum = 0.0;
                #[unroll]
                for i in 0..4 {
                    // The flipped bit takes 8 away. Nibbles 4 apart come out in one register.
                    let weights = unpack_i4(words[i] ^ 0x8888_8888);
                    #[unroll]
                    for j in 0..4 {
                        sum = dot2([weights[j], weights[j + 4]], [inputs[i][j], inputs[i][j + 4]], sum);
                    }
                }
                sums[row] = sum.mul_add(scales[at / 4] as f32, sums[row]);
            }
        }
    }
    #[unroll]
    for row in 0..ROWS {
        y.store_uniform(first + row, wave_sum(sums[row]));
    }
}
