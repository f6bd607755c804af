use wavesmith::prelude::*;

#[kernels]
mod lanes {
    pub fn count(holds: bool) -> u32 {
        ballot(holds).count_ones()
    }
}

/// Counts the values below `limit`, for each workgroup.
#[kernel(workgroup = 128, targets(gfx942))]
pub fn count_below(values: &[f32], counts: &mut [u32], limit: f32) {
    let i = global_id().x;
    let in_wave = lanes::count(i < values.len() && values[i] < limit);
    if lane_id() == 0 {
        counts.atomic_add(group_id().x, in_wave);
    }
}
