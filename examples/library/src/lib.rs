//! Functions, types and constants for the kernels of other crates. `tests/user.rs` is such a crate.

use wavesmith::kernels;

/// Keeps a division by a variance of zero finite.
const EPSILON: f32 = 0.25;
const GROUP_SIZE: usize = 128;

/// Work that a whole workgroup shares.
#[kernels]
pub mod group {
    /// The work-items that these functions expect in a group.
    pub const SIZE: u32 = 128;
    /// Its waves.
    pub const WAVES: u32 = SIZE / WAVE_SIZE;

    /// The sum of every work-item's value.
    pub fn sum<T>(value: T, partial: &mut [T]) -> T {
        publish(wave_sum(value), partial);
        let mut total = partial[0];
        #[unroll]
        for wave in 1..WAVES {
            total += partial[wave];
        }
        barrier();
        total
    }

    fn publish<T>(value: T, partial: &mut [T]) {
        if lane_id() == 0 {
            partial[wave_id()] = value;
        }
        barrier();
    }
}

#[kernels]
mod private {
    pub(crate) fn mean(value: f32) -> f32 {
        let mut partial = lds::<[f32; crate::GROUP_SIZE / WAVE_SIZE]>();
        crate::group::sum(value, &mut partial) / super::GROUP_SIZE as f32
    }
}

/// Means and variances.
#[kernels]
pub mod moments {
    use crate::private::mean as group_mean;
    use crate::EPSILON;

    /// Of the values of a group's work-items.
    #[derive(Clone, Copy, Debug)]
    pub struct Moments {
        /// Their mean.
        pub mean: f32,
        /// The mean of their squared distances from that.
        pub variance: f32,
    }

    /// Those of every work-item's value.
    pub fn of(value: f32) -> Moments {
        let mean = group_mean(value);
        Moments { mean, variance: group_mean((value - mean).powi(2)) }
    }

    /// The value's distance from the mean, in standard deviations.
    pub fn standardise(value: f32, moments: Moments) -> f32 {
        (value - moments.mean) / (moments.variance + EPSILON).sqrt()
    }
}

/// Matrix products.
#[kernels]
pub mod products {
    /// The side of a [`Sum`].
    pub const SIDE: u32 = 32;
    /// What a product is added to.
    pub type Sum = Tile<f32, SIDE, SIDE>;

    /// Adds `a * aᵀ` to the sum, through that LDS tile.
    pub fn gram<T, const STEP: u32>(a: &Matrix<T>, staging: &mut LdsTile<T, SIDE, STEP>, sum: &mut Sum) {
        for k in (0..a.cols()).step_by(STEP) {
            staging.copy_from(a, 0, k);
            *sum = mma(staging.load(), staging.load().t(), *sum);
        }
    }
}

pub use moments::standardise as z_score;
