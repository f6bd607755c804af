use wavesmith::prelude::*;

/// Copies 16 bytes at a time without keeping them in the caches. Any number of groups will do.
#[kernel(workgroup = 256)]
pub fn copy_nt(src: &[[f32; 4]], dst: &mut [[f32; 4]]) {
    #[cache(nontemporal)]
    for i in (global_id().x..src.len()).step_by(group_count().x * 256) {
        dst[i] = src[i];
    }
}
