use wavesmith::prelude::*;

/// `y[i] = x[0] + .. + x[i]`, wrapping, in one pass. A group takes `256 * EACH` elements.
///
/// `states` starts as zeros, and has one more element than there are groups. The first hands out blocks, so that a group
/// waits only for groups that have started. Each of the others holds a block's sum, or the sum of all up to its end,
/// and in its upper half which of the two that is. One atomic carries both, so none needs an ordering.
#[kernel(workgroup = 256)]
pub fn scan<const EACH: u32 = 4>(x: &[u32], y: &mut [u32], states: &mut [u64]) {
    let (own_sum, whole_sum) = (1u64 << 32, 2u64 << 32);
    let mut shared = lds::<[u32; 2]>();
    let mut wave_sums = lds::<[u32; 256 / WAVE_SIZE]>();
    if local_id().x == 0 {
        shared[0] = states.atomic_add(0, 1) as u32;
    }
    barrier();
    let block = shared[0];
    let first = (block * 256 + local_id().x) * EACH;

    let mut sums = [0; EACH];
    let mut sum = 0;
    #[unroll]
    for i in 0..EACH {
        sum += x[first + i];
        sums[i] = sum;
    }
    let through = wave_scan(sum);
    if lane_id() == WAVE_SIZE - 1 {
        wave_sums[wave_id()] = through;
    }
    barrier();
    let mut before = through - sum;
    #[unroll]
    for wave in 0..256 / WAVE_SIZE - 1 {
        before += if wave < wave_id() { wave_sums[wave] } else { 0 };
    }

    if local_id().x == 255 {
        let total = before + sum;
        states.atomic_store(block + 1, own_sum | total as u64, Ordering::Relaxed, Scope::Device);
        let mut earlier = 0;
        let mut left = block;
        while left > 0 {
            let state = states.atomic_load(left, Ordering::Relaxed, Scope::Device);
            if state >= own_sum {
                earlier += state as u32;
                left = if state >= whole_sum { 0 } else { left - 1 };
            }
        }
        states.atomic_store(
            block + 1,
            whole_sum | (earlier + total) as u64,
            Ordering::Relaxed,
            Scope::Device,
        );
        shared[1] = earlier;
    }
    barrier();
    #[unroll]
    for i in 0..EACH {
        y[first + i] = shared[1] + before + sums[i];
    }
}
