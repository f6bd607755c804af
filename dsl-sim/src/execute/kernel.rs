//! The frame around an operation's definition that applies it to a whole wave, in loops that vectorise.
//!
//! A kernel computes every lane, active or not, so a definition must not panic on any input.

use crate::wave::Lanes;

pub(super) type Kernel = fn(&Inputs<'_>, &mut Results);

/// Sources after their modifiers, with 16-bit values widened to 32.
pub(super) struct Inputs<'a> {
    /// Each source's low words and high words.
    pub planes: [[&'a Lanes; 2]; 3],
    /// The carry or selection.
    pub mask: u64,
    pub wave64: bool,
    pub settings: Settings,
}

/// What an operation may depend on beside its sources.
#[derive(Clone, Copy, Debug)]
pub(super) struct Settings {
    pub ieee: bool,
    pub fnuz: bool,
    /// Conversions to 8-bit floats stop at the largest finite value.
    pub saturates: bool,
    pub truth_table: u8,
    /// Whether each of an integer dot product's first two sources is signed.
    pub signed: [bool; 2],
}

#[repr(align(64))]
pub(super) struct Results {
    pub planes: [Lanes; 2],
    /// Each lane's carry or comparison, as 0 or 1.
    pub flags: Lanes,
}

/// A type that an operation's parameter can have.
pub(super) trait Parameter {
    /// `source` is the parameter's position. Those that are not sources come last.
    fn get(inputs: &Inputs<'_>, source: usize, lane: usize) -> Self;
}

/// A type that an operation can give.
pub(super) trait Value {
    fn put(self, results: &mut Results, lane: usize);
}

macro_rules! values {
    ($($narrow:ty, $wide:ty: $from_bits:expr, $from_wide_bits:expr, |$value:ident| $bits:expr;)*) => {$(
        impl Parameter for $narrow {
            #[inline(always)]
            fn get(inputs: &Inputs<'_>, source: usize, lane: usize) -> Self {
                $from_bits(inputs.planes[source][0][lane])
            }
        }

        impl Parameter for $wide {
            #[inline(always)]
            fn get(inputs: &Inputs<'_>, source: usize, lane: usize) -> Self {
                let [low, high] = inputs.planes[source];
                $from_wide_bits(u64::from(low[lane]) | u64::from(high[lane]) << 32)
            }
        }

        impl Value for $narrow {
            #[inline(always)]
            fn put(self, results: &mut Results, lane: usize) {
                let $value = self;
                results.planes[0][lane] = $bits;
            }
        }

        impl Value for $wide {
            #[inline(always)]
            fn put(self, results: &mut Results, lane: usize) {
                let $value = self;
                (results.planes[0][lane], results.planes[1][lane]) = ($bits as u32, ($bits >> 32) as u32);
            }
        }
    )*};
}

values! {
    u32, u64: u32::from, u64::from, |value| value;
    i32, i64: u32::cast_signed, u64::cast_signed, |value| value.cast_unsigned();
    f32, f64: f32::from_bits, f64::from_bits, |value| value.to_bits();
}

impl Parameter for bool {
    #[inline(always)]
    fn get(inputs: &Inputs<'_>, _source: usize, lane: usize) -> Self {
        (inputs.mask >> (lane & 32)) as u32 & 1 << (lane & 31) != 0
    }
}

impl Parameter for Settings {
    #[inline(always)]
    fn get(inputs: &Inputs<'_>, _source: usize, _lane: usize) -> Self {
        inputs.settings
    }
}

impl Value for bool {
    #[inline(always)]
    fn put(self, results: &mut Results, lane: usize) {
        results.flags[lane] = self.into();
    }
}

impl<T: Value> Value for (T, bool) {
    #[inline(always)]
    fn put(self, results: &mut Results, lane: usize) {
        self.0.put(results, lane);
        self.1.put(results, lane);
    }
}

/// Calls `each` for every lane, in runs of 32.
#[inline(always)]
pub(super) fn for_lanes(wave64: bool, mut each: impl FnMut(usize)) {
    for half in 0..1 + usize::from(wave64) {
        for lane in 0..32 {
            each(32 * (half & 1) + lane);
        }
    }
}

/// Runs `work`, compiled for the host's wider vectors and fused multiply-add if it has them. Only code
/// that is inlined into `work` gains.
#[inline(always)]
pub(super) fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        #[target_feature(enable = "avx2,fma")]
        fn wide<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: the host has both features.
        return unsafe { wide(work) };
    }
    work()
}

/// A [`Kernel`] from a definition for one lane. With `hot`, it is compiled twice, by [`vectorised`].
macro_rules! kernel {
    (hot $($definition:tt)*) => {
        |inputs: &Inputs<'_>, results: &mut Results| {
            vectorised(#[inline(always)] || kernel!(@lanes inputs results $($definition)*))
        }
    };
    (@lanes $inputs:ident $results:ident |$($name:ident: $ty:ty),*| $body:expr) => {
        for_lanes($inputs.wave64, #[inline(always)] |lane| {
            let mut sources = 0..;
            $(let $name = <$ty as Parameter>::get($inputs, sources.next().unwrap_or(0), lane);)*
            Value::put($body, $results, lane);
        })
    };
    ($($definition:tt)*) => {
        |inputs: &Inputs<'_>, results: &mut Results| kernel!(@lanes inputs results $($definition)*)
    };
}

pub(super) use kernel;
