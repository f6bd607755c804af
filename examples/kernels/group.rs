//! Functions that several kernels share.

/// Reductions over a workgroup of 256. Every work-item must make the call, and each gets the result.
///
/// Each call has LDS of its own, so one in a loop needs a `barrier()` before the next iteration's.
#[wavesmith::kernels]
pub mod reduce {
    const WAVES: u32 = 256 / WAVE_SIZE;

    /// Of finite numbers.
    pub fn group_max(value: f32) -> f32 {
        let mut tops = lds::<[f32; WAVES]>();
        share(wave_max(value), &mut tops);
        let mut top = tops[0];
        #[unroll]
        for wave in 1..WAVES {
            top = top.fast_max(tops[wave]);
        }
        top
    }

    pub fn group_sum(value: f32) -> f32 {
        let mut sums = lds::<[f32; WAVES]>();
        share(wave_sum(value), &mut sums);
        let mut sum = sums[0];
        #[unroll]
        for wave in 1..WAVES {
            sum += sums[wave];
        }
        sum
    }

    fn share(value: f32, each_wave: &mut [f32]) {
        if lane_id() == 0 {
            each_wave[wave_id()] = value;
        }
        barrier();
    }
}
