//! The methods of numbers.

use super::caller::InKernel;

/// The methods that numbers have in a kernel. On a [`Tile`](super::Tile), each works element by element.
///
/// Those that Rust has mean what they do in a release build. The `fast_` ones treat a subnormal `f32` as zero, and on `f64`
/// are good to about 23 bits.
pub trait NumberMethods: Copy + InKernel {
    /// The lesser. A NaN is ignored.
    fn min(self, other: Self) -> Self;
    /// The greater. A NaN is ignored.
    fn max(self, other: Self) -> Self;
    /// The nearest number within the bounds. It traps if they are reversed.
    fn clamp(self, min: Self, max: Self) -> Self;
    /// The magnitude of a signed integer or a float.
    fn abs(self) -> Self;
    /// The sign of a signed integer or a float, as Rust gives it.
    fn signum(self) -> Self;
    /// The same number in a type that holds every value of this one.
    fn into<T>(self) -> T;
    /// The same number, from a type whose every value this one holds.
    fn from<T>(value: T) -> Self;
    /// Zero.
    fn default() -> Self;
    /// Integers: the sum, wrapping as `+` does.
    fn wrapping_add(self, other: Self) -> Self;
    /// Integers: the difference, wrapping as `-` does.
    fn wrapping_sub(self, other: Self) -> Self;
    /// Integers: the product, wrapping as `*` does.
    fn wrapping_mul(self, other: Self) -> Self;
    /// Integers: the negation, wrapping.
    fn wrapping_neg(self) -> Self;
    /// Signed integers: the magnitude, where that of `MIN` is `MIN`.
    fn wrapping_abs(self) -> Self;
    /// Integers: shifted left, by the count modulo the width.
    fn wrapping_shl(self, count: u32) -> Self;
    /// Integers: shifted right, by the count modulo the width.
    fn wrapping_shr(self, count: u32) -> Self;
    /// Integers: the sum, stopping at the type's limits.
    fn saturating_add(self, other: Self) -> Self;
    /// Integers: the difference, stopping at the type's limits.
    fn saturating_sub(self, other: Self) -> Self;
    /// Integers: the distance between the two.
    fn abs_diff<Unsigned>(self, other: Self) -> Unsigned;
    /// Signed integers: the magnitude, in the unsigned type.
    fn unsigned_abs<Unsigned>(self) -> Unsigned;
    /// The whole quotient whose remainder is not negative.
    fn div_euclid(self, other: Self) -> Self;
    /// The remainder that is not negative.
    fn rem_euclid(self, other: Self) -> Self;
    /// Unsigned integers: the quotient, rounded up.
    fn div_ceil(self, other: Self) -> Self;
    /// Integers: a power, wrapping. The exponent is a literal from 0 to 255.
    fn pow(self, exponent: u32) -> Self;
    /// The same as [`pow`](Self::pow).
    fn wrapping_pow(self, exponent: u32) -> Self;
    /// Integers: the logarithm to base 2, rounded down. It traps unless the number is positive.
    fn ilog2(self) -> u32;
    /// Integers: the bits, rotated left.
    fn rotate_left(self, count: u32) -> Self;
    /// Integers: the bits, rotated right.
    fn rotate_right(self, count: u32) -> Self;
    /// Integers: how many bits are set.
    fn count_ones(self) -> u32;
    /// Integers: how many bits are clear.
    fn count_zeros(self) -> u32;
    /// Integers: how many clear bits are at the top.
    fn leading_zeros(self) -> u32;
    /// Integers: how many set bits are at the top.
    fn leading_ones(self) -> u32;
    /// Integers: how many clear bits are at the bottom.
    fn trailing_zeros(self) -> u32;
    /// Integers: how many set bits are at the bottom.
    fn trailing_ones(self) -> u32;
    /// Integers: the bits in the opposite order.
    fn reverse_bits(self) -> Self;
    /// Integers: the bytes in the opposite order.
    fn swap_bytes(self) -> Self;
    /// Signed integers: whether it is above zero.
    fn is_positive(self) -> bool;
    /// Signed integers: whether it is below zero.
    fn is_negative(self) -> bool;
    /// Unsigned integers: whether exactly one bit is set.
    fn is_power_of_two(self) -> bool;
    /// Unsigned integers: the least power of two that is no less.
    fn next_power_of_two(self) -> Self;
    /// Unsigned integers: whether the other divides it.
    fn is_multiple_of(self, other: Self) -> bool;
    /// Unsigned integers: the least multiple of the other that is no less.
    fn next_multiple_of(self, other: Self) -> Self;
    /// Floats: `self * a + b`, rounded once; on `bf16`, twice.
    fn mul_add(self, a: Self, b: Self) -> Self;
    /// Floats: the square root, correctly rounded.
    fn sqrt(self) -> Self;
    /// Floats: `1 / self`, correctly rounded.
    fn recip(self) -> Self;
    /// Floats: a power. The exponent is a literal from 0 to 255.
    fn powi(self, exponent: i32) -> Self;
    /// Floats: rounded down to a whole number.
    fn floor(self) -> Self;
    /// Floats: rounded up to a whole number.
    fn ceil(self) -> Self;
    /// Floats: rounded towards zero to a whole number.
    fn trunc(self) -> Self;
    /// Floats: `self - self.trunc()`.
    fn fract(self) -> Self;
    /// Floats: the nearest whole number, a tie going away from zero.
    fn round(self) -> Self;
    /// Floats: the nearest whole number, a tie going to the even one.
    fn round_ties_even(self) -> Self;
    /// Floats: this magnitude with the other's sign.
    fn copysign(self, other: Self) -> Self;
    /// Floats: whether it is a NaN.
    fn is_nan(self) -> bool;
    /// Floats: whether it is either infinity.
    fn is_infinite(self) -> bool;
    /// Floats: whether it is neither infinite nor a NaN.
    fn is_finite(self) -> bool;
    /// Floats: whether the sign bit is set.
    fn is_sign_negative(self) -> bool;
    /// Floats: whether the sign bit is clear.
    fn is_sign_positive(self) -> bool;
    /// Floats: e to this power, within 2 ulp.
    fn exp(self) -> Self;
    /// Floats: two to this power, within 1 ulp.
    fn exp2(self) -> Self;
    /// Floats: the natural logarithm, within 2 ulp.
    fn ln(self) -> Self;
    /// Floats: the logarithm to base 2, within 2 ulp.
    fn log2(self) -> Self;
    /// Floats: `self.exp() - 1.0`, within 3 ulp however small it is.
    fn exp_m1(self) -> Self;
    /// Floats: any power, within 2 ulp.
    fn powf(self, exponent: Self) -> Self;
    /// Floats: the logarithm to base 10, within 2 ulp.
    fn log10(self) -> Self;
    /// Floats: `self.ln() / base.ln()`.
    fn log(self, base: Self) -> Self;
    /// Floats: `(1.0 + self).ln()`, within 3 ulp however small it is.
    fn ln_1p(self) -> Self;
    /// Floats: the sine of any number of radians, within 2 ulp.
    fn sin(self) -> Self;
    /// Floats: the cosine of any number of radians, within 2 ulp.
    fn cos(self) -> Self;
    /// Floats: the sine and the cosine.
    fn sin_cos(self) -> (Self, Self);
    /// Floats: the tangent of any number of radians, within 4 ulp.
    fn tan(self) -> Self;
    /// Floats: the inverse sine, within 3 ulp.
    fn asin(self) -> Self;
    /// Floats: the inverse cosine, within 3 ulp.
    fn acos(self) -> Self;
    /// Floats: the inverse tangent, within 2 ulp.
    fn atan(self) -> Self;
    /// Floats: the angle of the point `(other, self)`, within 2 ulp.
    fn atan2(self, other: Self) -> Self;
    /// Floats: the hyperbolic sine, within 3 ulp.
    fn sinh(self) -> Self;
    /// Floats: the hyperbolic cosine, within 2 ulp.
    fn cosh(self) -> Self;
    /// Floats: the hyperbolic tangent, within 2 ulp.
    fn tanh(self) -> Self;
    /// Floats: the error function, within 2 ulp.
    fn erf(self) -> Self;
    /// Floats: the length of the vector, within 1 ulp. No square overflows.
    fn hypot(self, other: Self) -> Self;
    /// Floats: the bits.
    fn to_bits<Unsigned>(self) -> Unsigned;
    /// Floats: the one with those bits.
    fn from_bits<Unsigned>(bits: Unsigned) -> Self;
    /// Floats of 16 bits or fewer: the same number.
    fn to_f32(self) -> f32;
    /// Floats of 16 bits or fewer: the same number.
    fn to_f64(self) -> f64;
    /// Floats of 16 bits or fewer: `value as Self`.
    fn from_f32(value: f32) -> Self;
    /// Floats of 16 bits or fewer: `value as Self`.
    fn from_f64(value: f64) -> Self;
    /// Signed floats of 16 bits or fewer: rounded up or down by the random number, so that the mean is `value`.
    fn from_f32_stochastic(value: f32, random: u32) -> Self;
    /// Floats: the lesser, in one instruction. A signalling NaN may give NaN.
    fn fast_min(self, other: Self) -> Self;
    /// Floats: the greater, in one instruction. A signalling NaN may give NaN.
    fn fast_max(self, other: Self) -> Self;
    /// Floats: the quotient, by the hardware's reciprocal: 2.5 ulp on `f32`, while that is a normal number.
    fn fast_div(self, other: Self) -> Self;
    /// Floats: the hardware's reciprocal: 1 ulp on `f32`.
    fn fast_recip(self) -> Self;
    /// Floats: the hardware's square root: 1 ulp on `f32`.
    fn fast_sqrt(self) -> Self;
    /// Floats: the hardware's reciprocal square root: 1 ulp on `f32`.
    fn fast_rsqrt(self) -> Self;
    /// Floats: e to this power, within 2 + 1.2 |x| ulp on `f32`. Not for `f64`.
    fn fast_exp(self) -> Self;
    /// Floats: the hardware's power of two: 1 ulp on `f32`. Not for `f64`.
    fn fast_exp2(self) -> Self;
    /// Floats: the natural logarithm, within 2.5 ulp on `f32`. Not for `f64`.
    fn fast_ln(self) -> Self;
    /// Floats: the hardware's logarithm to base 2: 1 ulp on `f32`. Not for `f64`.
    fn fast_log2(self) -> Self;
    /// Floats: the hardware's sine, for radians up to 512 π. Not for `f64`.
    fn fast_sin(self) -> Self;
    /// Floats: the hardware's cosine, for radians up to 512 π. Not for `f64`.
    fn fast_cos(self) -> Self;
    /// Floats: the hyperbolic tangent, with an absolute error of at most 2⁻²¹. Not for `f64`.
    fn fast_tanh(self) -> Self;
}
