use wavesmith::prelude::*;

/// Adds all of `x` to `out[0]`, with one atomic addition for each group. Any number of groups will do.
#[kernel(workgroup = 256)]
pub fn reduce_sum(x: &[f32], out: &mut [f32]) {
    let mut sum = 0.0;
    for i in (global_id().x..x.len()).step_by(group_count().x * 256) {
        sum += x[i];
    }

    let mut sums = lds::<[f32; 256 / WAVE_SIZE]>();
    let sum = wave_sum(sum);
    if lane_id() == 0 {
        sums[wave_id()] = sum;
    }
    barrier();
    if local_id().x == 0 {
        let mut total = sums[0];
        #[unroll]
        for wave in 1..256 / WAVE_SIZE {
            total += sums[wave];
        }
        out.atomic_add(0, total);
    }
}
