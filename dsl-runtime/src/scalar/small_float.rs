//! The formats of the floats of 8 bits or fewer, and their conversions on the host.
//!
//! A float's *code* is its bits. Narrowing rounds to nearest, ties to even; whatever is too large, infinity included,
//! becomes the largest finite value; and a NaN becomes the format's own, or zero if it has none. `e8m0` has neither sign
//! nor zero: what is too small for it becomes its least value, and a tie goes up. Kernels do the same on every target.

use super::Scalar;
use super::Scalar::*;

/// A format with a sign, an exponent, a fraction and subnormal numbers.
#[derive(Clone, Copy)]
pub(crate) struct Format {
    pub ty: Scalar,
    pub fraction: u32,
    pub bias: u32,
    /// The magnitude to which all greater ones saturate.
    pub largest: f64,
    pub nan: u32,
}

impl Format {
    pub const fn of(ty: Scalar) -> Self {
        let (fraction, bias, largest, nan) = match ty {
            F8E4M3 => (3, 7, 448.0, 0x7f),
            F8E5M2 => (2, 15, 57344.0, 0x7f),
            F8E4M3Fnuz => (3, 8, 240.0, 0x80),
            F8E5M2Fnuz => (2, 16, 57344.0, 0x80),
            F6E2M3 => (3, 1, 7.5, 0),
            F6E3M2 => (2, 3, 28.0, 0),
            F4E2M1 => (1, 1, 6.0, 0),
            // This magnitude encodes as infinity, so `f16` overflows instead of saturating.
            F16 => (10, 15, 65536.0, 0x7e00),
            _ => panic!("this type is not converted by its fields"),
        };
        Format { ty, fraction, bias, largest, nan }
    }

    /// Whether it is an FNUZ format, whose NaN has the code that would otherwise be negative zero.
    pub fn is_fnuz(self) -> bool {
        u64::from(self.nan) == self.ty.sign_bit()
    }

    /// The size of an ulp in that binade. Binade 0 holds the subnormal numbers and the least normal ones.
    fn last_place(self, binade: u32) -> f64 {
        2f64.powi((binade + 1) as i32 - (self.bias + self.fraction) as i32)
    }
}

/// The code of the small float `ty` that is nearest to `value`.
pub fn encode(ty: Scalar, value: f32) -> u8 {
    let exponent = |magnitude: f64| (magnitude.to_bits() >> 52) as i32 - 1023;
    if ty == E8M0 {
        let within = f64::from(value).clamp(2f64.powi(-127), 2f64.powi(127));
        let up = within >= 1.5 * 2f64.powi(exponent(within));
        return if value.is_nan() { 0xff } else { (exponent(within) + 127) as u8 + u8::from(up) };
    }
    let format = Format::of(ty);
    let magnitude = f64::from(value).abs().min(format.largest);
    let binade = (exponent(magnitude) + format.bias as i32 - 1).max(0) as u32;
    let code = (binade << format.fraction) + (magnitude / format.last_place(binade)).round_ties_even() as u32;
    let is_signed = value.is_sign_negative() && !(format.is_fnuz() && code == 0);
    (if value.is_nan() { format.nan } else { code | u32::from(is_signed) << (ty.bits() - 1) }) as u8
}

/// The value of a code of the small float `ty`. Bits above the type's are ignored.
pub fn decode(ty: Scalar, code: u8) -> f32 {
    let (magnitude, is_negative) =
        (u32::from(code) & (ty.mask() >> 1) as u32, u64::from(code) & ty.sign_bit() != 0);
    let value = match (ty, code, magnitude) {
        (E8M0, 0xff, _) | (F8E4M3Fnuz | F8E5M2Fnuz, 0x80, _) | (F8E4M3, _, 0x7f) | (F8E5M2, _, 0x7d..) => {
            f64::NAN
        }
        (E8M0, ..) => return 2f64.powi(i32::from(code) - 127) as f32,
        (F8E5M2, _, 0x7c) => f64::INFINITY,
        _ => {
            let format = Format::of(ty);
            let binade = (magnitude >> format.fraction).saturating_sub(1);
            f64::from(magnitude - (binade << format.fraction)) * format.last_place(binade)
        }
    };
    (if is_negative { -value } else { value }) as f32
}

/// A number that has a name, as in Rust's own floats.
#[derive(Clone, Copy)]
pub enum Constant {
    Min,
    Max,
    MinPositive,
    Epsilon,
    Zero,
    One,
    Nan,
    Infinity,
    NegInfinity,
}

impl Constant {
    pub const NAMES: [(&str, Constant); 9] = [
        ("MIN", Self::Min),
        ("MAX", Self::Max),
        ("MIN_POSITIVE", Self::MinPositive),
        ("EPSILON", Self::Epsilon),
        ("ZERO", Self::Zero),
        ("ONE", Self::One),
        ("NAN", Self::Nan),
        ("INFINITY", Self::Infinity),
        ("NEG_INFINITY", Self::NegInfinity),
    ];
}

/// The code of a constant of the small float `ty`, if the format has that number.
pub const fn constant(ty: Scalar, constant: Constant) -> Option<u8> {
    use Constant::*;
    if let E8M0 = ty {
        return match constant {
            Min | MinPositive => Some(0),
            Epsilon | One => Some(127),
            Max => Some(0xfe),
            Nan => Some(0xff),
            Zero | Infinity | NegInfinity => None,
        };
    }
    let (Format { fraction, bias, nan, .. }, sign) = (Format::of(ty), 1 << (ty.bits() - 1));
    let max = match ty {
        F8E4M3 => 0x7e,
        F8E5M2 => 0x7b,
        _ => sign - 1,
    };
    let code = match (constant, ty) {
        (Min, _) => sign | max,
        (Max, _) => max,
        (MinPositive, _) => 1 << fraction,
        (Epsilon, _) if bias > fraction => (bias - fraction) << fraction,
        (Epsilon, _) => 1 << (bias - 1),
        (Zero, _) => 0,
        (One, _) => bias << fraction,
        (Nan, _) if nan != 0 => nan,
        (Infinity, F8E5M2) => max + 1,
        (NegInfinity, F8E5M2) => sign | (max + 1),
        _ => return None,
    };
    Some(code as u8)
}
