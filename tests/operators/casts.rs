//! `as` between every two number types.

use crate::table::EXACT;
use wavesmith::{bf16, f16};

/// Rounds to an `f32` whose last bit is set if anything was lost, so that rounding it again to a 16-bit float is
/// the same as rounding once.
pub fn odd(number: f64) -> f32 {
    let nearest = number as f32;
    let inward = nearest.to_bits() - u32::from(f64::from(nearest).abs() > number.abs());
    f32::from_bits(inward | u32::from(f64::from(nearest) != number))
}

fn odd_integer(number: impl Into<i128>) -> f32 {
    let number: i128 = number.into();
    let (size, nearest) = (number.unsigned_abs(), number.unsigned_abs() as f32);
    let inward = nearest.to_bits() - u32::from(nearest as u128 > size);
    f32::from_bits(inward | u32::from(nearest as u128 != size)).copysign(number as f32)
}

/// `$host` is the operand as a type that Rust can cast, and `$odd` is the same on its way to 16 bits.
macro_rules! casts {
    ($module:ident, $ty:ident, $edges:tt, |$a:ident| $host:expr, $odd:expr) => {
        mod $module {
            use super::*;

            table! {
                to_integers($a, b, c: $ty) -> u64, |r| r as u64, EXACT, $edges;
                $a as u8 => $host as u8;
                $a as u16 => $host as u16;
                $a as u32 => $host as u32;
                $a as u64 => $host as u64;
                $a as i8 => $host as i8;
                $a as i16 => $host as i16;
                $a as i32 => $host as i32;
                $a as i64 => $host as i64;
            }

            table! {
                to_floats($a, b, c: $ty) -> f64, |r| f64::from(r), EXACT, $edges;
                $a as f16 => f16::from_f32($odd);
                $a as bf16 => bf16::from_f32($odd);
                $a as f32 => $host as f32;
                $a as f64 => $host as f64;
            }
        }
    };
}

macro_rules! integers {
    ($($module:ident: $ty:ident $edges:tt)*) => { $(casts!($module, $ty, $edges, |a| a, odd_integer(a));)* };
}

// The odd-looking numbers are just past a tie of a narrower float, where rounding twice goes wrong.
integers! {
    from_u8: u8 [0, 1, 127, 128, 255]
    from_i8: i8 [0, 1, -1, 127, -128]
    from_u16: u16 [0, 255, 257, 2049, 2051, 32768, 65519, 65520, 65535]
    from_i16: i16 [0, -1, 128, -129, 2049, -2051, 32767, -32768]
    from_u32: u32 [0, 257, 65519, 65520, 0x0100_0001, 0x0101_0001, 0x8000_0000, 0x8080_0001, u32::MAX]
    from_i32: i32 [0, -1, 257, -65520, 0x0100_0003, -0x0101_0001, i32::MAX, i32::MIN]
    from_u64: u64 [0, 2049, 0xffff_ffff, 0x1_0000_0101, 0x20_0000_0000_0001, 0x8000_0080_0000_0001, 0x8080_0000_0000_0001, u64::MAX]
    from_i64: i64 [0, -1, -2049, 0x8000_0000, -0x20_0000_0000_0003, -0x4000_0040_0000_0001, 0x4040_0000_0000_0001, i64::MAX, i64::MIN]
}

casts!(
    from_f16,
    f16,
    [
        f16::NEG_ZERO,
        f16::from_bits(1),
        f16::NEG_ONE,
        f16::PI,
        f16::from_f32(255.5),
        f16::MAX,
        f16::MIN,
        f16::INFINITY,
        f16::NAN
    ],
    |a| a.to_f32(),
    a.to_f32()
);
casts!(
    from_bf16,
    bf16,
    [
        bf16::NEG_ZERO,
        bf16::from_bits(1),
        bf16::PI,
        bf16::from_f32(-129.0),
        bf16::from_f32(3e9),
        bf16::MAX,
        bf16::NEG_INFINITY,
        bf16::NAN
    ],
    |a| a.to_f32(),
    a.to_f32()
);
casts!(
    from_f32,
    f32,
    [
        -0.0,
        1e-40,
        3e-8,
        -0.99,
        1.0039063,
        -128.5,
        65519.996,
        2147483648.0,
        -3e9,
        1e19,
        -1e19,
        f32::MAX,
        f32::NEG_INFINITY,
        f32::NAN
    ],
    |a| a,
    a
);
casts!(
    from_f64,
    f64,
    [
        -0.0,
        1e-310,
        1e-40,
        -0.99,
        1.0004882812500002,
        1.0039062500000002,
        65519.999999999,
        4294967295.5,
        -2147483648.5,
        9.3e18,
        -9.3e18,
        1e300,
        f64::INFINITY,
        f64::NAN
    ],
    |a| a,
    odd(a)
);
