//! Converts floats of 16 bits and fewer to and from `f32`.

use half::{bf16, f16};
use microfloat::{f4e2m1fn, f6e2m3fn, f6e3m2fn, f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz};
use wavesmith_runtime::isa::{Number, Type};

use super::float::{Float, power_of_two};

/// A 16-bit float format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Half {
    F16,
    Bf16,
}

impl Half {
    pub fn of(ty: Type) -> Option<Self> {
        match ty {
            Type::F16 => Some(Self::F16),
            Type::Bf16 => Some(Self::Bf16),
            _ => None,
        }
    }

    /// The value in the low 16 bits. Unlike a conversion instruction, this leaves a NaN signalling.
    #[inline(always)]
    pub fn widen(self, bits: u32) -> f32 {
        let (sign, rest) = ((bits & 0x8000) << 16, bits & 0x7fff);
        f32::from_bits(match (self, rest) {
            (Self::Bf16, _) => bits << 16,
            (Self::F16, 0x7c00..) => sign | 0x7f80_0000 | rest << 13,
            (Self::F16, 0x0400..) => sign | ((rest << 13) + ((127 - 15) << 23)),
            (Self::F16, _) => sign | (rest as i32 as f32 / 16_777_216.0).to_bits(),
        })
    }

    /// Rounds to nearest, ties to even.
    #[inline]
    pub fn narrow(self, value: f32) -> u32 {
        match self {
            Self::F16 => f16::from_f32(value).to_bits().into(),
            Self::Bf16 => bf16::from_f32(value).to_bits().into(),
        }
    }

    pub fn narrow_randomly(self, value: f32, random: u32) -> u32 {
        self.narrow(match self {
            Self::F16 => round_randomly(value, random, 10, -14),
            Self::Bf16 => round_randomly(value, random, 7, -126),
        })
    }

    /// The low value and the high one.
    pub fn pair(self, bits: u32) -> [f32; 2] {
        [self.widen(bits), self.widen(bits >> 16)]
    }
}

pub(super) fn f16_toward_zero(value: f32) -> u32 {
    let nearest = Half::F16.narrow(value);
    nearest - u32::from(Half::F16.widen(nearest).abs() > value.abs())
}

/// The value of a float of 8 bits or fewer, in the low bits.
pub(super) fn widen_small(format: Number, fnuz: bool, bits: u32) -> f32 {
    let bits = bits as u8;
    match (format, fnuz) {
        (Number::Fp8, false) => f8e4m3fn::from_bits(bits).to_f32(),
        (Number::Fp8, true) => f8e4m3fnuz::from_bits(bits).to_f32(),
        (Number::Bf8, false) => f8e5m2::from_bits(bits).to_f32(),
        (Number::Bf8, true) => f8e5m2fnuz::from_bits(bits).to_f32(),
        (Number::Fp6, _) => f6e2m3fn::from_bits(bits & 63).to_f32(),
        (Number::Bf6, _) => f6e3m2fn::from_bits(bits & 63).to_f32(),
        _ => f4e2m1fn::from_bits(bits & 15).to_f32(),
    }
}

/// To a float of 8 bits or fewer. A finite value that is too large becomes infinity or NaN, if the format
/// has one and unless `saturates`.
pub(super) fn narrow_small(format: Number, fnuz: bool, saturates: bool, value: f32) -> u32 {
    let within =
        |largest: f32| if saturates && value.is_finite() { value.clamp(-largest, largest) } else { value };
    u32::from(match (format, fnuz) {
        (Number::Fp6, _) => f6e2m3fn::from_f32(finite(value, 7.5)).to_bits(),
        (Number::Bf6, _) => f6e3m2fn::from_f32(finite(value, 28.0)).to_bits(),
        (Number::Fp4, _) => f4e2m1fn::from_f32(finite(value, 6.0)).to_bits(),
        (Number::Fp8, false) => f8e4m3fn::from_f32(within(448.0)).to_bits(),
        (Number::Fp8, true) => f8e4m3fnuz::from_f32(within(240.0)).to_bits(),
        (_, false) => f8e5m2::from_f32(within(57344.0)).to_bits(),
        (_, true) => f8e5m2fnuz::from_f32(within(57344.0)).to_bits(),
    })
}

/// In a format with neither infinity nor NaN, both become the largest value of their sign.
fn finite(value: f32, largest: f32) -> f32 {
    value.abs().min(largest).copysign(value)
}

/// Stochastic rounding, to a format with that many bits of fraction and that least exponent of a normal number. The
/// highest bits of `random` are added to the bits that the format drops, and the sum is cut off. A number below the
/// normal ones is first shifted to their exponent, and so loses its lowest bits.
///
/// Source: AMD's emulator, rocjitsu, whose rule for subnormal results is from captures of RDNA4.
fn round_randomly(value: f32, random: u32, fraction_bits: i32, least_exponent: i32) -> f32 {
    if !value.is_finite() {
        return value;
    }
    let (exponent, dropped) = ((value.exponent() - 127).max(least_exponent), 23 - fraction_bits);
    let significand = (f64::from(value.abs()) * power_of_two(23 - exponent)) as u32;
    let kept = (significand + (random >> (32 - dropped))) >> dropped;
    ((f64::from(kept) * power_of_two(exponent - fraction_bits)) as f32).copysign(value)
}

/// Stochastic rounding to `Fp8` or `Bf8`.
pub(super) fn narrow_randomly(format: Number, fnuz: bool, saturates: bool, value: f32, random: u32) -> u32 {
    let (fraction_bits, bias) = if format == Number::Fp8 { (3, 7) } else { (2, 15) };
    narrow_small(
        format,
        fnuz,
        saturates,
        round_randomly(value, random, fraction_bits, 1 - bias - i32::from(fnuz)),
    )
}
