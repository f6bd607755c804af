use wavesmith::prelude::*;

/// Adds to `counts[v]` how many bytes of `x` are `v`. Each group counts in LDS first. Any number of groups will do.
#[kernel(workgroup = 256)]
pub fn histogram(x: &[u8], counts: &mut [u32]) {
    let mut own = lds::<[u32; 256]>();
    own[local_id().x] = 0;
    barrier();
    for i in (global_id().x..x.len()).step_by(group_count().x * 256) {
        own.atomic_add(x[i] as u32, 1);
    }
    barrier();
    let count = own[local_id().x];
    if count != 0 {
        counts.atomic_add(local_id().x, count);
    }
}
