//! What each vector ALU operation gives for one lane, from AMD's ISA guides.
//!
//! Sources of 16 bits arrive widened, floats to `f32`, and results are narrowed afterwards, so most
//! 16-bit operations share a 32-bit definition. For floats that rounds twice, which is harmless for
//! everything but a fused multiply-add. The transcendental functions are correctly rounded, or nearly;
//! the hardware's are within 1 ULP.

use wavesmith_runtime::isa::{Condition, Number, Opcode, Opcode::*, Type};

use super::float::*;
use super::lane_loop::{
    Lane, LaneLoop, LaneOperands, LaneSettings, Parameter, apply, has_wide_vectors, lane_loop,
    with_wide_vectors,
};
use super::narrow::{Half, f16_toward_zero, narrow_randomly, narrow_small, widen_small};
use crate::emulate::Wave;

/// Defines a function from an opcode to its lane loop. Definitions marked `hot` are also compiled for wide host
/// vectors.
macro_rules! operations {
    ($(#[$doc:meta])* fn $table:ident { $($opcodes:pat => $($hot:ident)? |$($name:ident: $ty:ty),*| $body:expr,)* }) => {
        $(#[$doc])*
        pub(super) fn $table(opcode: Opcode) -> Option<LaneLoop> {
            Some(match opcode {
                $($opcodes => lane_loop!($($hot)? |$($name: $ty),*| $body),)*
                _ => return None,
            })
        }
    };
}

operations! {
    fn integer {
        VMovB16 | VMovB32 | VCvtU32U16 | VCvtI32I16 | VAccvgprMovB32 | VAccvgprReadB32 | VAccvgprWriteB32 =>
            hot |a: u32| a,
        VMovB64 => |a: u64| a,
        VCndmaskB16 | VCndmaskB32 => hot |a: u32, b: u32, second: bool| if second { b } else { a },

        VAddNcU16 | VAddNcI16 | VAddNcU32 | VAddNcI32 => hot |a: u32, b: u32| a.wrapping_add(b),
        VSubNcU16 | VSubNcI16 | VSubNcU32 | VSubNcI32 => hot |a: u32, b: u32| a.wrapping_sub(b),
        VSubrevU16 | VSubrevNcU32 => hot |a: u32, b: u32| b.wrapping_sub(a),
        VAddCoU32 => hot |a: u32, b: u32| (a.wrapping_add(b), a > !b),
        VSubCoU32 => |a: u32, b: u32| (a.wrapping_sub(b), a < b),
        VSubrevCoU32 => |a: u32, b: u32| (b.wrapping_sub(a), b < a),
        VAddCoCiU32 => hot |a: u32, b: u32, carry: bool| a.carrying_add(b, carry),
        VSubCoCiU32 => |a: u32, b: u32, borrow: bool| a.borrowing_sub(b, borrow),
        VSubrevCoCiU32 => |a: u32, b: u32, borrow: bool| b.borrowing_sub(a, borrow),
        VAddNcU64 => |a: u64, b: u64| a.wrapping_add(b),
        VSubNcU64 => |a: u64, b: u64| a.wrapping_sub(b),
        VAdd3U32 => hot |a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c),
        VXadU32 => hot |a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c),
        VLshlAddU32 => hot |a: u32, b: u32, c: u32| a.wrapping_shl(b).wrapping_add(c),
        VAddLshlU32 => hot |a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_shl(c),
        // Counts from 5 to 7 are not supported, and act as 0.
        VLshlAddU64 => hot |a: u64, b: u32, c: u64| (a << if b & 7 > 4 { 0 } else { b & 7 }).wrapping_add(c),

        VMulLoU16 | VMulLoU32 => hot |a: u32, b: u32| a.wrapping_mul(b),
        VMulHiU32 => hot |a: u32, b: u32| ((u64::from(a) * u64::from(b)) >> 32) as u32,
        VMulHiI32 => |a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> 32) as i32,
        VMulU64 => |a: u64, b: u64| a.wrapping_mul(b),
        VMulU32U24 => hot |a: u32, b: u32| (u24(a) * u24(b)) as u32,
        VMulI32I24 => |a: i32, b: i32| (i24(a) * i24(b)) as i32,
        VMulHiU32U24 => |a: u32, b: u32| ((u24(a) * u24(b)) >> 32) as u32,
        VMulHiI32I24 => |a: i32, b: i32| ((i24(a) * i24(b)) >> 32) as i32,
        VMadU32U24 => hot |a: u32, b: u32, c: u32| ((u24(a) * u24(b)) as u32).wrapping_add(c),
        VMadI32I24 => |a: i32, b: i32, c: i32| ((i24(a) * i24(b)) as i32).wrapping_add(c),
        VMadU16 | VMadLegacyU16 | VMadI16 | VMadU32U16 | VMadI32I16 | VMadU32 =>
            hot |a: u32, b: u32, c: u32| a.wrapping_mul(b).wrapping_add(c),
        VMadU64U32 | VMadNcU64U32 => hot |a: u32, b: u32, c: u64| (u64::from(a) * u64::from(b)).overflowing_add(c),
        // The flag is bit 64 of the exact sum.
        VMadI64I32 | VMadNcI64I32 => |a: i32, b: i32, c: i64| {
            let sum = i128::from(a) * i128::from(b) + i128::from(c);
            (sum as i64, sum < 0)
        },

        VMinU16 | VMinU32 => hot |a: u32, b: u32| a.min(b),
        VMaxU16 | VMaxU32 => hot |a: u32, b: u32| a.max(b),
        VMinI16 | VMinI32 => hot |a: i32, b: i32| a.min(b),
        VMaxI16 | VMaxI32 => hot |a: i32, b: i32| a.max(b),
        VMinU64 => |a: u64, b: u64| a.min(b),
        VMaxU64 => |a: u64, b: u64| a.max(b),
        VMinI64 => |a: i64, b: i64| a.min(b),
        VMaxI64 => |a: i64, b: i64| a.max(b),
        VMin3U16 | VMin3U32 => |a: u32, b: u32, c: u32| a.min(b).min(c),
        VMax3U16 | VMax3U32 => |a: u32, b: u32, c: u32| a.max(b).max(c),
        VMin3I16 | VMin3I32 => |a: i32, b: i32, c: i32| a.min(b).min(c),
        VMax3I16 | VMax3I32 => |a: i32, b: i32, c: i32| a.max(b).max(c),
        VMed3U16 | VMed3U32 => |a: u32, b: u32, c: u32| a.min(b).max(a.max(b).min(c)),
        VMed3I16 | VMed3I32 => |a: i32, b: i32, c: i32| a.min(b).max(a.max(b).min(c)),
        VMinmaxU32 => |a: u32, b: u32, c: u32| a.min(b).max(c),
        VMaxminU32 => |a: u32, b: u32, c: u32| a.max(b).min(c),
        VMinmaxI32 => |a: i32, b: i32, c: i32| a.min(b).max(c),
        VMaxminI32 => |a: i32, b: i32, c: i32| a.max(b).min(c),
        VAddMinU32 => |a: u32, b: u32, c: u32| a.saturating_add(b).min(c),
        VAddMaxU32 => |a: u32, b: u32, c: u32| a.saturating_add(b).max(c),
        VAddMinI32 => |a: i32, b: i32, c: i32| a.saturating_add(b).min(c),
        VAddMaxI32 => |a: i32, b: i32, c: i32| a.saturating_add(b).max(c),
        VPkAddMinU16 => |a: u32, b: u32, c: u32| to_u16(i64::from(a) + i64::from(b)).min(c),
        VPkAddMaxU16 => |a: u32, b: u32, c: u32| to_u16(i64::from(a) + i64::from(b)).max(c),
        VPkAddMinI16 => |a: i32, b: i32, c: i32| to_i16(i64::from(a) + i64::from(b)).min(c),
        VPkAddMaxI16 => |a: i32, b: i32, c: i32| to_i16(i64::from(a) + i64::from(b)).max(c),

        VAndB16 | VAndB32 => hot |a: u32, b: u32| a & b,
        VOrB16 | VOrB32 => hot |a: u32, b: u32| a | b,
        VXorB16 | VXorB32 => hot |a: u32, b: u32| a ^ b,
        VXnorB32 => |a: u32, b: u32| !(a ^ b),
        VNotB16 | VNotB32 => |a: u32| !a,
        VOr3B32 => hot |a: u32, b: u32, c: u32| a | b | c,
        VXor3B32 => hot |a: u32, b: u32, c: u32| a ^ b ^ c,
        VAndOrB32 => hot |a: u32, b: u32, c: u32| a & b | c,
        VBfiB32 => |a: u32, b: u32, c: u32| a & b | !a & c,
        VBitop3B16 | VBitop3B32 => hot |a: u32, b: u32, c: u32, with: LaneSettings| bitop(with.truth_table, a, b, c),
        VBitop2B32 => hot |a: u32, b: u32, with: LaneSettings| bitop(with.truth_table, a, b, 0),
        VLshlOrB32 => hot |a: u32, b: u32, c: u32| a.wrapping_shl(b) | c,
        VLshlrevB16 => |count: u32, a: u32| a << (count & 15),
        VLshrrevB16 => |count: u32, a: u32| a >> (count & 15),
        VAshrrevI16 => |count: u32, a: i32| a >> (count & 15),
        VLshlrevB32 => hot |count: u32, a: u32| a.wrapping_shl(count),
        VLshrrevB32 => hot |count: u32, a: u32| a.wrapping_shr(count),
        VAshrrevI32 => hot |count: u32, a: i32| a.wrapping_shr(count),
        VLshlrevB64 => hot |count: u32, a: u64| a.wrapping_shl(count),
        VLshrrevB64 => |count: u32, a: u64| a.wrapping_shr(count),
        VAshrrevI64 => |count: u32, a: i64| a.wrapping_shr(count),
        VAlignbitB32 => hot |a: u32, b: u32, count: u32| (join(a, b) >> (count & 31)) as u32,
        VAlignbyteB32 => |a: u32, b: u32, count: u32| (join(a, b) >> (8 * (count & 3))) as u32,
        VBfeU32 => hot |a: u32, at: u32, width: u32| a.wrapping_shr(at) & !(u32::MAX << (width & 31)),
        VBfeI32 => |a: i32, at: u32, width: u32| extract_signed(a.into(), at & 31, width & 31) as i32,
        VBfmB32 => |width: u32, at: u32| (!(u32::MAX << (width & 31))).wrapping_shl(at),
        VBfrevB32 => |a: u32| a.reverse_bits(),
        VBcntU32B32 => |a: u32, b: u32| a.count_ones().wrapping_add(b),
        VClzI32U32 => |a: u32| or_minus_one(a != 0, a.leading_zeros()),
        VCtzI32B32 => |a: u32| or_minus_one(a != 0, a.trailing_zeros()),
        VClsI32 => |a: i32| leading_sign_bits(a.into(), 32),
        VPermB32 => |a: u32, b: u32, picks: u32| u32::from_le_bytes(picks.to_le_bytes().map(|pick| permute(join(a, b), pick))),
        VPrngB32 => |a: u32| a << 1 ^ if a >> 31 == 0 { 0 } else { 197 },
        VMbcntLoU32B32 => |a: u32, b: u32, below: LanesBelow| (a & below.0 as u32).count_ones().wrapping_add(b),
        VMbcntHiU32B32 => |a: u32, b: u32, below: LanesBelow| (a & (below.0 >> 32) as u32).count_ones().wrapping_add(b),

        VLerpU8 => |a: u32, b: u32, c: u32| (0..4).map(|n| ((byte(a, n) + byte(b, n) + (byte(c, n) & 1)) / 2) << (8 * n)).sum::<u32>(),
        VSadU8 => |a: u32, b: u32, c: u32| byte_differences(a, b, false).wrapping_add(c),
        VSadHiU8 => |a: u32, b: u32, c: u32| (byte_differences(a, b, false) << 16).wrapping_add(c),
        VMsadU8 => |a: u32, b: u32, c: u32| byte_differences(a, b, true).wrapping_add(c),
        VSadU16 => |a: u32, b: u32, c: u32| ((a & 0xffff).abs_diff(b & 0xffff) + (a >> 16).abs_diff(b >> 16)).wrapping_add(c),
        VSadU32 => |a: u32, b: u32, c: u32| a.abs_diff(b).wrapping_add(c),
        VDot2I32I16 | VDot2cI32I16 => |a: u32, b: u32, c: i32| dot(16, [true; 2], a, b, c.into()) as i32,
        VDot2U32U16 => |a: u32, b: u32, c: u32| dot(16, [false; 2], a, b, c.into()) as u32,
        VDot4I32I8 | VDot4cI32I8 => |a: u32, b: u32, c: i32| dot(8, [true; 2], a, b, c.into()) as i32,
        VDot4U32U8 => |a: u32, b: u32, c: u32| dot(8, [false; 2], a, b, c.into()) as u32,
        VDot8I32I4 | VDot8cI32I4 => |a: u32, b: u32, c: i32| dot(4, [true; 2], a, b, c.into()) as i32,
        VDot8U32U4 => |a: u32, b: u32, c: u32| dot(4, [false; 2], a, b, c.into()) as u32,
        VDot4I32Iu8 => |a: u32, b: u32, c: i32, with: LaneSettings| dot(8, with.signed, a, b, c.into()) as i32,
        VDot8I32Iu4 => |a: u32, b: u32, c: i32, with: LaneSettings| dot(4, with.signed, a, b, c.into()) as i32,

        VCvtPkU16U32 => |a: u32, b: u32| pack(to_u16(a.into()), to_u16(b.into())),
        VCvtPkI16I32 => |a: i32, b: i32| pack(to_i16(a.into()) as u32, to_i16(b.into()) as u32),
        VSatPkU8I16 => |a: i32| (a << 16 >> 16).clamp(0, 255) | (a >> 16).clamp(0, 255) << 8,
        VAshrPkU8I32 => |a: i32, b: i32, count: u32| a.wrapping_shr(count).clamp(0, 255) | b.wrapping_shr(count).clamp(0, 255) << 8,
        VAshrPkI8I32 => |a: i32, b: i32, count: u32| {
            a.wrapping_shr(count).clamp(-128, 127) & 255 | b.wrapping_shr(count).clamp(-128, 127) << 8
        },
    }
}

operations! {
    /// The integer operations under `clamp`.
    fn saturating {
        VAddNcU16 => |a: u32, b: u32| to_u16(i64::from(a) + i64::from(b)),
        VAddNcI16 => |a: i32, b: i32| to_i16(i64::from(a) + i64::from(b)),
        VSubNcI16 => |a: i32, b: i32| to_i16(i64::from(a) - i64::from(b)),
        VAddNcU32 => |a: u32, b: u32| a.saturating_add(b),
        VSubNcU16 | VSubNcU32 => |a: u32, b: u32| a.saturating_sub(b),
        VSubrevU16 | VSubrevNcU32 => hot |a: u32, b: u32| b.saturating_sub(a),
        VAddNcI32 => |a: i32, b: i32| a.saturating_add(b),
        VSubNcI32 => |a: i32, b: i32| a.saturating_sub(b),
        VAddCoU32 => |a: u32, b: u32| (a.saturating_add(b), a > !b),
        VSubCoU32 => |a: u32, b: u32| (a.saturating_sub(b), a < b),
        VSubrevCoU32 => |a: u32, b: u32| (b.saturating_sub(a), b < a),
        VAddNcU64 => |a: u64, b: u64| a.saturating_add(b),
        VSubNcU64 => |a: u64, b: u64| a.saturating_sub(b),
        VMadU16 | VMadLegacyU16 => |a: u32, b: u32, c: u32| a.saturating_mul(b).saturating_add(c).min(0xffff),
        VMadI16 => |a: i32, b: i32, c: i32| to_i16(i64::from(a) * i64::from(b) + i64::from(c)),
        VMadU32U16 => |a: u32, b: u32, c: u32| a.saturating_mul(b).saturating_add(c),
        VMadI32I16 => |a: i32, b: i32, c: i32| a.wrapping_mul(b).saturating_add(c),
        VMulU32U24 => |a: u32, b: u32| to_u32((u24(a) * u24(b)) as i64),
        VMulI32I24 => |a: i32, b: i32| to_i32(i24(a) * i24(b)),
        VMadU32U24 => |a: u32, b: u32, c: u32| to_u32((u24(a) * u24(b)) as i64 + i64::from(c)),
        VMadI32I24 => |a: i32, b: i32, c: i32| to_i32(i24(a) * i24(b) + i64::from(c)),
        VDot2I32I16 => |a: u32, b: u32, c: i32| to_i32(dot(16, [true; 2], a, b, c.into())),
        VDot2U32U16 => |a: u32, b: u32, c: u32| to_u32(dot(16, [false; 2], a, b, c.into())),
        VDot4I32I8 => |a: u32, b: u32, c: i32| to_i32(dot(8, [true; 2], a, b, c.into())),
        VDot4U32U8 => |a: u32, b: u32, c: u32| to_u32(dot(8, [false; 2], a, b, c.into())),
        VDot8I32I4 => |a: u32, b: u32, c: i32| to_i32(dot(4, [true; 2], a, b, c.into())),
        VDot8U32U4 => |a: u32, b: u32, c: u32| to_u32(dot(4, [false; 2], a, b, c.into())),
        VDot4I32Iu8 => |a: u32, b: u32, c: i32, with: LaneSettings| to_i32(dot(8, with.signed, a, b, c.into())),
        VDot8I32Iu4 => |a: u32, b: u32, c: i32, with: LaneSettings| to_i32(dot(4, with.signed, a, b, c.into())),
        VAddMinU32 => |a: u32, b: u32, c: u32| a.saturating_add(b).min(c),
        VAddMaxU32 => |a: u32, b: u32, c: u32| a.saturating_add(b).max(c),
        VAddMinI32 => |a: i32, b: i32, c: i32| a.saturating_add(b).min(c),
        VAddMaxI32 => |a: i32, b: i32, c: i32| a.saturating_add(b).max(c),
    }
}

operations! {
    fn float {
        VAddF16 | VAddF32 => hot |a: f32, b: f32| a + b,
        VSubF16 | VSubF32 => hot |a: f32, b: f32| a - b,
        VSubrevF16 | VSubrevF32 => |a: f32, b: f32| b - a,
        VMulF16 | VMulF32 => hot |a: f32, b: f32| a * b,
        VAddF64 => |a: f64, b: f64| a + b,
        VMulF64 => |a: f64, b: f64| a * b,
        VFmaF32 | VFmacF32 | VFmaakF32 | VFmamkF32 | VFmaMixF32 | VFmaMixloF16 | VFmaMixhiF16 | VFmaMixF32Bf16
        | VFmaMixloBf16 | VFmaMixhiBf16 => hot |a: f32, b: f32, c: f32| a.mul_add(b, c),
        VFmaF16 | VFmacF16 | VFmaakF16 | VFmamkF16 => |a: f32, b: f32, c: f32| fused_for_narrowing(a, b, c),
        VFmaF64 | VFmacF64 | VFmaakF64 | VFmamkF64 => hot |a: f64, b: f64, c: f64| a.mul_add(b, c),
        VMadF32 | VMacF32 | VMadakF32 | VMadmkF32 => |a: f32, b: f32, c: f32| (a * b).flushed() + c,
        VMulDx9ZeroF32 => |a: f32, b: f32| multiply_dx9(a, b),
        VFmaDx9ZeroF32 | VFmacDx9ZeroF32 => |a: f32, b: f32, c: f32| if a == 0.0 || b == 0.0 { c } else { a.mul_add(b, c) },

        VMinF16 | VMinF32 => hot |a: f32, b: f32, with: LaneSettings| min(a, b, with.ieee),
        VMaxF16 | VMaxF32 => hot |a: f32, b: f32, with: LaneSettings| max(a, b, with.ieee),
        VMinF64 => |a: f64, b: f64, with: LaneSettings| min(a, b, with.ieee),
        VMaxF64 => |a: f64, b: f64, with: LaneSettings| max(a, b, with.ieee),
        VMin3F16 | VMin3F32 => |a: f32, b: f32, c: f32, with: LaneSettings| min(min(a, b, with.ieee), c, with.ieee),
        VMax3F16 | VMax3F32 => |a: f32, b: f32, c: f32, with: LaneSettings| max(max(a, b, with.ieee), c, with.ieee),
        VMinmaxF16 | VMinmaxF32 => |a: f32, b: f32, c: f32, with: LaneSettings| max(min(a, b, with.ieee), c, with.ieee),
        VMaxminF16 | VMaxminF32 => |a: f32, b: f32, c: f32, with: LaneSettings| min(max(a, b, with.ieee), c, with.ieee),
        VMed3F16 | VMed3F32 => |a: f32, b: f32, c: f32, with: LaneSettings| median(a, b, c, with.ieee),
        VMinimumF16 | VMinimumF32 => |a: f32, b: f32| minimum(a, b),
        VMaximumF16 | VMaximumF32 => |a: f32, b: f32| maximum(a, b),
        VMinimumF64 => |a: f64, b: f64| minimum(a, b),
        VMaximumF64 => |a: f64, b: f64| maximum(a, b),
        VMinimum3F16 | VMinimum3F32 => |a: f32, b: f32, c: f32| minimum(minimum(a, b), c),
        VMaximum3F16 | VMaximum3F32 => |a: f32, b: f32, c: f32| maximum(maximum(a, b), c),
        VMinimummaximumF16 | VMinimummaximumF32 => |a: f32, b: f32, c: f32| maximum(minimum(a, b), c),
        VMaximumminimumF16 | VMaximumminimumF32 => |a: f32, b: f32, c: f32| minimum(maximum(a, b), c),

        VFloorF16 | VFloorF32 => hot |a: f32| a.floor(),
        VCeilF16 | VCeilF32 => |a: f32| a.ceil(),
        VTruncF16 | VTruncF32 => hot |a: f32| a.trunc(),
        VRndneF16 | VRndneF32 => hot |a: f32| a.round_ties_even(),
        VFloorF64 => |a: f64| a.floor(),
        VCeilF64 => |a: f64| a.ceil(),
        VTruncF64 => |a: f64| a.trunc(),
        VRndneF64 => |a: f64| a.round_ties_even(),
        VFractF16 => |a: f32| fract(a, a.floor(), Half::F16.widen(0x3bff)),
        VFractF32 => |a: f32| fract(a, a.floor(), 1.0_f32.next_down()),
        VFractF64 => |a: f64| fract(a, a.floor(), 1.0_f64.next_down()),
        VLdexpF16 | VLdexpF32 => hot |a: f32, power: i32| a.scaled(power),
        VLdexpF64 => |a: f64, power: i32| a.scaled(power),
        VFrexpMantF16 | VFrexpMantF32 => |a: f32| frexp(a).0,
        VFrexpMantF64 => |a: f64| frexp(a).0,
        VFrexpExpI16F16 | VFrexpExpI32F32 => |a: f32| frexp(a).1,
        VFrexpExpI32F64 => |a: f64| frexp(a).1,

        VRcpF16 | VRcpBf16 | VRcpF32 | VRcpIflagF32 => |a: f32| 1.0 / a,
        VSqrtF16 | VSqrtBf16 | VSqrtF32 => |a: f32| a.sqrt(),
        VRsqF16 | VRsqBf16 | VRsqF32 => |a: f32| (1.0 / f64::from(a).sqrt()) as f32,
        VExpF16 | VExpBf16 | VExpF32 => |a: f32| f64::from(a).exp2() as f32,
        VLogF16 | VLogBf16 | VLogF32 => |a: f32| f64::from(a).log2() as f32,
        VTanhF16 | VTanhBf16 | VTanhF32 => |a: f32| f64::from(a).tanh() as f32,
        VSinF16 | VSinBf16 | VSinF32 => |a: f32| sin_turns(a.into()),
        VCosF16 | VCosBf16 | VCosF32 => |a: f32| sin_turns(f64::from(a % 1.0) + 0.25),
        VRcpF64 => |a: f64| 1.0 / a,
        VSqrtF64 => |a: f64| a.sqrt(),
        VRsqF64 => |a: f64| 1.0 / a.sqrt(),
        VTrigPreopF64 => |a: f64, segment: u32| trig_preop(a, segment),
        VDivScaleF32 => |a: f32, denominator: f32, numerator: f32| div_scale(a, denominator, numerator),
        VDivScaleF64 => |a: f64, denominator: f64, numerator: f64| div_scale(a, denominator, numerator),
        VDivFmasF32 => |a: f32, b: f32, c: f32, scaled: bool| div_fmas_f32(a, b, c, scaled),
        VDivFmasF64 => |a: f64, b: f64, c: f64, scaled: bool| div_fmas_f64(a, b, c, scaled),
        VDivFixupF16 | VDivFixupF32 => |a: f32, denominator: f32, numerator: f32| div_fixup(a, denominator, numerator),
        VDivFixupF64 => |a: f64, denominator: f64, numerator: f64| div_fixup(a, denominator, numerator),

        VDot2F32F16 | VDot2accF32F16 => |a: u32, b: u32, c: f32| dot_floats(Half::F16.pair(a), Half::F16.pair(b), c) as f32,
        VDot2F32Bf16 | VDot2accF32Bf16 => |a: u32, b: u32, c: f32| dot_floats(Half::Bf16.pair(a), Half::Bf16.pair(b), c) as f32,
        VDot2F16F16 => |a: u32, b: u32, c: f32| for_narrowing(dot_floats(Half::F16.pair(a), Half::F16.pair(b), c)),
        // It rounds towards zero. Source: Triton's issue 11217, measured on a gfx1200.
        VDot2Bf16Bf16 => |a: u32, b: u32, c: f32| {
            f32::from_bits((dot_floats(Half::Bf16.pair(a), Half::Bf16.pair(b), c) as f32).to_bits() & 0xffff_0000)
        },
        VDot4F32Fp8Fp8 => |a: u32, b: u32, c: f32| dot_floats(quad(Number::Fp8, a), quad(Number::Fp8, b), c) as f32,
        VDot4F32Fp8Bf8 => |a: u32, b: u32, c: f32| dot_floats(quad(Number::Fp8, a), quad(Number::Bf8, b), c) as f32,
        VDot4F32Bf8Fp8 => |a: u32, b: u32, c: f32| dot_floats(quad(Number::Bf8, a), quad(Number::Fp8, b), c) as f32,
        VDot4F32Bf8Bf8 => |a: u32, b: u32, c: f32| dot_floats(quad(Number::Bf8, a), quad(Number::Bf8, b), c) as f32,
    }
}

operations! {
    /// Conversions to integers saturate and turn NaN into 0, as Rust's `as` does.
    fn conversion {
        VCvtF16F32 | VCvtF32F16 => hot |a: f32| a.quieted(),
        VCvtF32Bf16 => |a: f32| a,
        VCvtF32F64 => |a: f64| a as f32,
        VCvtF64F32 => |a: f32| f64::from(a),
        VCvtF16I16 | VCvtF32I32 => hot |a: i32| a as f32,
        VCvtF16U16 | VCvtF32U32 => hot |a: u32| a as f32,
        VCvtF64I32 => |a: i32| f64::from(a),
        VCvtF64U32 => |a: u32| f64::from(a),
        VCvtI16F16 => |a: f32| i32::from(a as i16),
        VCvtU16F16 => |a: f32| u32::from(a as u16),
        VCvtI32F32 => |a: f32| a as i32,
        VCvtU32F32 => |a: f32| a as u32,
        VCvtI32F64 => |a: f64| a as i32,
        VCvtU32F64 => |a: f64| a as u32,
        VCvtFloorI32F32 => |a: f32| a.floor() as i32,
        VCvtNearestI32F32 => |a: f32| (f64::from(a) + 0.5).floor() as i32,
        VCvtF32Ubyte0 => |a: u32| byte(a, 0) as f32,
        VCvtF32Ubyte1 => |a: u32| byte(a, 1) as f32,
        VCvtF32Ubyte2 => |a: u32| byte(a, 2) as f32,
        VCvtF32Ubyte3 => |a: u32| byte(a, 3) as f32,
        VCvtOffF32I4 => |a: i32| (a << 28 >> 28) as f32 / 16.0,
        VCvtPkU8F32 => |a: f32, n: u32, old: u32| old & !(255 << (8 * (n & 3))) | u32::from(a.round_ties_even() as u8) << (8 * (n & 3)),
        VCvtPkI16F32 => |a: f32, b: f32| pack(a as i16 as u32, b as i16 as u32),
        VCvtPkU16F32 => |a: f32, b: f32| pack((a as u16).into(), (b as u16).into()),
        VCvtPkNormI16F16 | VCvtPkNormI16F32 => |a: f32, b: f32| pack(normalise(a, -1.0, 32767.0), normalise(b, -1.0, 32767.0)),
        VCvtPkNormU16F16 | VCvtPkNormU16F32 => |a: f32, b: f32| pack(normalise(a, 0.0, 65535.0), normalise(b, 0.0, 65535.0)),
        VPackB32F16 | VCvtPkF16F32 => |a: f32, b: f32| pack(Half::F16.narrow(a), Half::F16.narrow(b)),
        VCvtPkBf16F32 => |a: f32, b: f32| pack(Half::Bf16.narrow(a), Half::Bf16.narrow(b)),
        VCvtPkRtzF16F32 => |a: f32, b: f32| pack(f16_toward_zero(a), f16_toward_zero(b)),
        VCvtF16Fp8 | VCvtF32Fp8 => |a: u32, with: LaneSettings| widen_small(Number::Fp8, with.fnuz, a),
        VCvtF16Bf8 | VCvtF32Bf8 => |a: u32, with: LaneSettings| widen_small(Number::Bf8, with.fnuz, a),
        VCvtPkF32Fp8 => |a: u32, with: LaneSettings| widen_pair(Number::Fp8, with, a, f32::to_bits, 32),
        VCvtPkF32Bf8 => |a: u32, with: LaneSettings| widen_pair(Number::Bf8, with, a, f32::to_bits, 32),
        VCvtPkF16Fp8 => |a: u32, with: LaneSettings| widen_pair(Number::Fp8, with, a, |value| Half::F16.narrow(value), 16),
        VCvtPkF16Bf8 => |a: u32, with: LaneSettings| widen_pair(Number::Bf8, with, a, |value| Half::F16.narrow(value), 16),
        VCvtPkFp8F32 => |a: f32, b: f32, with: LaneSettings| narrow_pair(Number::Fp8, with, [a, b]),
        VCvtPkBf8F32 => |a: f32, b: f32, with: LaneSettings| narrow_pair(Number::Bf8, with, [a, b]),
        VCvtSrFp8F32 => |a: f32, b: u32, with: LaneSettings| narrow_randomly(Number::Fp8, with.fnuz, with.saturates, a, b),
        VCvtSrBf8F32 => |a: f32, b: u32, with: LaneSettings| narrow_randomly(Number::Bf8, with.fnuz, with.saturates, a, b),
        VCvtSrF16F32 => |a: f32, b: u32| Half::F16.narrow_randomly(a, b),
        VCvtSrBf16F32 => |a: f32, b: u32| Half::Bf16.narrow_randomly(a, b),
        VCvtPkFp8F16 => |a: u32, with: LaneSettings| narrow_pair(Number::Fp8, with, Half::F16.pair(a)),
        VCvtPkBf8F16 => |a: u32, with: LaneSettings| narrow_pair(Number::Bf8, with, Half::F16.pair(a)),
    }
}

/// The lane loop that compares sources of type `ty`.
pub(super) fn comparison(condition: Condition, ty: Type) -> Option<LaneLoop> {
    macro_rules! by_order {
        ($($hot:ident)? : $ty:ty) => {
            match condition {
                Condition::Lt => lane_loop!($($hot)? |a: $ty, b: $ty| a < b),
                Condition::Le => lane_loop!($($hot)? |a: $ty, b: $ty| a <= b),
                Condition::Gt => lane_loop!($($hot)? |a: $ty, b: $ty| a > b),
                Condition::Ge => lane_loop!($($hot)? |a: $ty, b: $ty| a >= b),
                Condition::Eq => lane_loop!($($hot)? |a: $ty, b: $ty| a == b),
                Condition::Ne => lane_loop!($($hot)? |a: $ty, b: $ty| (a < b) != (a > b)),
                Condition::Ordered => lane_loop!(|a: $ty, b: $ty| (a < b) != (a >= b)),
                _ => return None,
            }
        };
    }
    Some(match (condition, ty) {
        (Condition::Class, Type::F16) => {
            lane_loop!(|a: f32, classes: u32| class(a, Half::F16.widen(0x400)) & classes != 0)
        }
        (Condition::Class, Type::F32) => {
            lane_loop!(|a: f32, classes: u32| class(a, f32::MIN_POSITIVE) & classes != 0)
        }
        (Condition::Class, _) => {
            lane_loop!(|a: f64, classes: u32| class(a, f64::MIN_POSITIVE) & classes != 0)
        }
        (_, Type::F16 | Type::F32) => by_order!(hot: f32),
        (_, Type::F64) => by_order!(: f64),
        (_, Type::I16 | Type::I32) => by_order!(hot: i32),
        (_, Type::I64) => by_order!(: i64),
        (_, Type::B64) => by_order!(: u64),
        _ => by_order!(hot: u32),
    })
}

/// A mask of the lanes before this one.
struct LanesBelow(u64);

impl Parameter for LanesBelow {
    fn get(lane: &Lane, _position: usize) -> Self {
        Self((1 << lane.number) - 1)
    }
}

pub(super) fn extract_unsigned(value: u64, at: u32, width: u32) -> u64 {
    value >> at & !u64::MAX.unbounded_shl(width)
}

pub(super) fn extract_signed(value: i64, at: u32, width: u32) -> i64 {
    let spare = 64_u32.saturating_sub(width);
    (value >> at).unbounded_shl(spare).unbounded_shr(spare)
}

/// The result of an instruction that searches for a bit: its position, or -1 if there is none.
pub(super) fn or_minus_one(found: bool, position: u32) -> u32 {
    if found { position } else { u32::MAX }
}

/// How many of the top bits of a value of `bits` bits equal its sign, if not all do.
pub(super) fn leading_sign_bits(value: i64, bits: u32) -> u32 {
    let differing = value ^ value >> 63;
    or_minus_one(differing != 0, differing.leading_zeros() - (64 - bits))
}

fn u24(value: u32) -> u64 {
    (value & 0xff_ffff).into()
}

fn i24(value: i32) -> i64 {
    (value << 8 >> 8).into()
}

fn to_u16(value: i64) -> u32 {
    value.clamp(0, 0xffff) as u32
}

fn to_i16(value: i64) -> i32 {
    value.clamp(-0x8000, 0x7fff) as i32
}

fn to_u32(value: i64) -> u32 {
    value.clamp(0, u32::MAX.into()) as u32
}

fn to_i32(value: i64) -> i32 {
    value.clamp(i32::MIN.into(), i32::MAX.into()) as i32
}

fn join(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn pack(low: u32, high: u32) -> u32 {
    low & 0xffff | high << 16
}

fn byte(word: u32, n: u32) -> u32 {
    word >> (8 * n) & 0xff
}

#[inline(always)]
fn bitop(table: u8, a: u32, b: u32, c: u32) -> u32 {
    let entry = |row: u32| (u32::from(table) >> row & 1).wrapping_neg();
    let choose = |by: u32, clear: u32, set: u32| clear ^ by & (clear ^ set);
    let by_c = |row: u32| choose(c, entry(row), entry(row + 1));
    choose(a, choose(b, by_c(0), by_c(2)), choose(b, by_c(4), by_c(6)))
}

/// One byte of `v_perm_b32`: a byte of `bytes`, the sign of one of its halves, or a constant.
fn permute(bytes: u64, pick: u8) -> u8 {
    match pick {
        0..8 => (bytes >> (8 * pick)) as u8,
        8..12 => ((bytes >> (16 * (pick - 8) + 15)) as u8 & 1) * 0xff,
        12 => 0,
        _ => 0xff,
    }
}

/// With `masked`, bytes whose reference in `b` is zero do not count.
fn byte_differences(a: u32, b: u32, masked: bool) -> u32 {
    (0..4).filter(|&n| !masked || byte(b, n) != 0).map(|n| byte(a, n).abs_diff(byte(b, n))).sum()
}

fn dot(bits: u32, signed: [bool; 2], a: u32, b: u32, c: i64) -> i64 {
    let element = |word: u32, signed, n| match signed {
        true => extract_signed(word.into(), n * bits, bits),
        false => extract_unsigned(word.into(), n * bits, bits) as i64,
    };
    (0..32 / bits).map(|n| element(a, signed[0], n) * element(b, signed[1], n)).sum::<i64>() + c
}

fn dot_floats<const N: usize>(a: [f32; N], b: [f32; N], c: f32) -> f64 {
    a.into_iter().zip(b).map(|(a, b)| f64::from(a) * f64::from(b)).sum::<f64>() + f64::from(c)
}

fn quad(format: Number, word: u32) -> [f32; 4] {
    [0, 1, 2, 3].map(|n| widen_small(format, false, byte(word, n)))
}

fn normalise(value: f32, least: f32, scale: f64) -> u32 {
    (f64::from(value.clamp(least, 1.0)) * scale).round_ties_even() as i32 as u32
}

fn widen_pair(format: Number, with: LaneSettings, bytes: u32, encode: fn(f32) -> u32, width: u32) -> u64 {
    let [low, high] = [0, 1].map(|n| u64::from(encode(widen_small(format, with.fnuz, byte(bytes, n)))));
    low | high << width
}

fn narrow_pair(format: Number, with: LaneSettings, values: [f32; 2]) -> u32 {
    let [low, high] = values.map(|value| narrow_small(format, with.fnuz, with.saturates, value));
    low | high << 8
}
