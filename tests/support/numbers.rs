//! What conversions of small floats and `Prng` must give, as `docs/maths.md` says. The formats' values and their
//! rounding are the `microfloat` crate's.

use half::{bf16, f16};
use microfloat::{f4e2m1fn, f6e2m3fn, f6e3m2fn, f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f8e8m0fnu};
use wavesmith::graph::Scalar::{self, *};

pub const SMALL_FLOATS: [Scalar; 8] = [F8E4M3, F8E5M2, F8E4M3Fnuz, F8E5M2Fnuz, F6E2M3, F6E3M2, F4E2M1, E8M0];

/// Evaluates `$body` with `$T` as the crate's type for a small float.
macro_rules! with_type {
    ($scalar:expr, $T:ident => $body:expr) => {
        with_type!(@match $scalar, $T, $body, F8E4M3 f8e4m3fn, F8E5M2 f8e5m2, F8E4M3Fnuz f8e4m3fnuz, F8E5M2Fnuz f8e5m2fnuz,
            F6E2M3 f6e2m3fn, F6E3M2 f6e3m2fn, F4E2M1 f4e2m1fn, E8M0 f8e8m0fnu)
    };
    (@match $scalar:expr, $T:ident, $body:expr, $($variant:ident $ty:ty),*) => {
        match $scalar {
            $($variant => { type $T = $ty; $body })*
            other => panic!("{other} is no small float"),
        }
    };
}

pub fn widen(ty: Scalar, code: u8) -> f32 {
    with_type!(ty, T => T::from_bits(code & ty.mask() as u8).to_f32())
}

pub fn narrow(ty: Scalar, value: f32) -> u8 {
    match ty {
        F8E4M3 | F8E5M2 if value.is_nan() => 0x7f,
        F6E2M3 | F6E3M2 | F4E2M1 if value.is_nan() => 0,
        _ => with_type!(ty, T => T::from_f32(value.clamp(T::MIN.to_f32(), T::MAX.to_f32())).to_bits()),
    }
}

/// Of the two values of `ty` around `value`, the greater in magnitude if the way there is no longer than `random`, as
/// a fraction of 2^32, of the way between them.
pub fn round_stochastically(ty: Scalar, value: f32, random: u32) -> f32 {
    let value_of = |code: u16| match ty {
        F16 => f16::from_bits(code).to_f32(),
        Bf16 => bf16::from_bits(code).to_f32(),
        _ => widen(ty, code as u8),
    };
    let (mut below, mut beyond) = (0, ty.sign_bit() as u16);
    while beyond - below > 1 {
        let middle = below.midpoint(beyond);
        *if value_of(middle).is_finite() && value_of(middle) <= value.abs() {
            &mut below
        } else {
            &mut beyond
        } = middle;
    }
    let (low, high) = (f64::from(value_of(below)), value_of(below + 1));
    let is_last = u64::from(below) + 1 == ty.sign_bit() || !high.is_finite();
    let step = if is_last { low - f64::from(value_of(below - 1)) } else { f64::from(high) - low };
    let way = (f64::from(value.abs()) - low) / step * 2f64.powi(32);
    let goes_up = way.floor() + f64::from(random) >= 2f64.powi(32) && !(is_last && ty.is_small_float());
    let rounded =
        if value.is_nan() { value } else { if goes_up { high } else { low as f32 }.copysign(value) };
    if ty.is_small_float() { widen(ty, narrow(ty, rounded)) } else { rounded }
}

fn mix(word: u32) -> u32 {
    let word = (word ^ word >> 16).wrapping_mul(0x85eb_ca6b);
    let word = (word ^ word >> 13).wrapping_mul(0xc2b2_ae35);
    word ^ word >> 16
}

/// A `Prng`'s state. One that is not seeded per item is that of item 0.
#[derive(Clone, Copy)]
pub struct Generator(pub u32);

impl Generator {
    pub fn new(seed: u32, item: u32) -> Self {
        let start = u64::from(Generator(seed).number().max(1));
        Generator(mix(((start - 1 + u64::from(item)) % u64::from(u32::MAX)) as u32 + 1))
    }

    pub fn advanced(self) -> Self {
        Generator(self.0 << 1 ^ if self.0 >> 31 == 1 { 0xc5 } else { 0 })
    }

    pub fn number(self) -> u32 {
        mix(self.0.wrapping_add(0x9e37_79b9))
    }
}
