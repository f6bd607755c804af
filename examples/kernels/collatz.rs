use wavesmith::prelude::*;

/// How many steps of `n / 2` and `3 n + 1` take each number to 1; `u32::MAX` for 0, or if it takes over `limit`.
/// Each lane's loop is as long as its own number needs.
#[kernel(workgroup = 64)]
pub fn collatz(numbers: &[u32], steps: &mut [u32], limit: u32) {
    let i = global_id().x;
    if i >= numbers.len() {
        return;
    }
    let mut n = numbers[i] as u64;
    let mut taken = 0;
    #[priority(1, "the slowest lane holds up its wave")]
    while n != 1 {
        if taken == limit || n == 0 {
            taken = u32::MAX;
            break;
        }
        n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
        taken += 1;
    }
    steps[i] = taken;
}
