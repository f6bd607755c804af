//! Exponentials on `f32` and `f64`, and the functions that are built from them: the hyperbolic functions, `erf` and
//! `powf`.

use super::logarithms::long_logarithm;
use super::pair::{LN_2, LOG2_E, Pair};
use super::series::{ERF, ERFC, EXP_M1, TANH, polynomial};
use super::{Base, add_if, constant, negate_if, reciprocal, replace_if, residual, scale_add, scale_if, with};
use crate::ir::Comparison::*;
use crate::ir::Operator::*;
use crate::ir::Scalar::{F32, F64, I32};
use crate::ir::Value;
use crate::opt::builder::Builder;
use crate::opt::legalise::floats::{compare_size, copy_sign, is_sign_negative, nan};
use std::f64::consts;

/// `base^x`, where the base is e or 2.
pub fn exponential(b: &mut Builder, x: Value, base: Base) -> Value {
    if base == Base::E {
        return natural(b, Pair::exact(x), 0.0);
    }
    if b.scalar(x) == F32 {
        let is_small = with(b, Compare(Lt), x, -126.0);
        let raised = add_if(b, is_small, x, 64.0);
        let power = b.op(FastExp2, &[raised]);
        return scale_if(b, is_small, power, -64);
    }
    let ([head, tail, _], whole) = (LN_2.parts(F64), b.op(RoundTiesEven, &[x]));
    let fraction = b.op(Sub, &[x, whole]);
    let tail = with(b, Mul, fraction, tail);
    let reduced = scale_add(b, fraction, head, tail);
    let rest = near_zero(b, reduced);
    scaled(b, x, rest, whole)
}

/// `e^x 2^shift`.
fn natural(b: &mut Builder, x: Pair, shift: f64) -> Value {
    let (whole, rest) = if b.scalar(x.head) == F32 {
        let factor = LOG2_E.pair(b, F32);
        let power = x.times(b, factor);
        let whole = b.op(RoundTiesEven, &[power.head]);
        let fraction = Pair { head: b.op(Sub, &[power.head, whole]), ..power }.rounded(b);
        (whole, b.op(FastExp2, &[fraction]))
    } else {
        let power = with(b, Mul, x.head, consts::LOG2_E);
        let ([head, tail, _], whole) = (LN_2.parts(F64), b.op(RoundTiesEven, &[power]));
        let head = [head, tail].into_iter().fold(x.head, |rest, part| scale_add(b, whole, -part, rest));
        let reduced = Pair { head, ..x }.rounded(b);
        (whole, near_zero(b, reduced))
    };
    let whole = if shift == 0.0 { whole } else { with(b, Add, whole, shift) };
    scaled(b, x.head, rest, whole)
}

/// `e^x` for an `f64` within half of `ln 2` of zero.
fn near_zero(b: &mut Builder, x: Value) -> Value {
    polynomial(b, x, (0..=13u32).rev().map(|n| (1..=n).map(f64::from).product::<f64>().recip()))
}

/// `rest * 2^whole`, the last step in computing an exponential of `x`.
fn scaled(b: &mut Builder, x: Value, rest: Value, whole: Value) -> Value {
    let whole = b.cast(whole, I32);
    let result = b.op(Ldexp, &[rest, whole]);
    // Far outside the range in which the result is finite and not zero, the argument reduction breaks down.
    let far = if b.scalar(x) == F32 { 128.0 } else { 2048.0 };
    let result = replace_if(b, x, (Lt, -far), 0.0, result);
    replace_if(b, x, (Gt, far), f64::INFINITY, result)
}

/// A cheaper `e^(factor x)`, which loses its last digits when `x` is far from zero and may flush subnormal results.
fn rough(b: &mut Builder, x: Value, factor: f64) -> Value {
    if b.scalar(x) == F32 {
        let power = with(b, Mul, x, factor * consts::LOG2_E);
        b.op(FastExp2, &[power])
    } else {
        let power = with(b, Mul, x, factor);
        natural(b, Pair::exact(power), 0.0)
    }
}

/// `near` where the magnitude of `x` is under the bound, else `far`.
fn by_size(b: &mut Builder, x: Value, bound: f64, near: Value, far: Value) -> Value {
    let is_near = compare_size(b, Lt, x, bound);
    b.select(is_near, near, far)
}

pub fn exp_m1(b: &mut Builder, x: Value) -> Value {
    let series = EXP_M1.at(b, x);
    let series = b.op(Mul, &[series, x]);
    let (near, power) = (b.op(MulAdd, &[x, series, x]), natural(b, Pair::exact(x), 0.0));
    let far = with(b, Sub, power, 1.0);
    let result = by_size(b, x, 0.75, near, far);
    copy_sign(b, result, x)
}

/// `sinh x` if `is_odd`, and otherwise `cosh x`.
pub fn hyperbolic(b: &mut Builder, x: Value, is_odd: bool) -> Value {
    let magnitude = b.op(Abs, &[x]);
    let half = natural(b, Pair::exact(magnitude), -1.0);
    let inverse = reciprocal(b, half);
    let far = scale_add(b, inverse, if is_odd { -0.25 } else { 0.25 }, half);
    if !is_odd {
        return far;
    }
    let (terms, square) = (if b.scalar(x) == F32 { 4 } else { 8u32 }, b.op(Mul, &[x, x]));
    let taylor = (1..=terms).rev().map(|k| (1..=2 * k + 1).map(f64::from).product::<f64>().recip());
    let series = polynomial(b, square, taylor);
    let series = b.op(Mul, &[series, square]);
    let near = b.op(MulAdd, &[x, series, x]);
    let result = by_size(b, x, 1.0, near, far);
    copy_sign(b, result, x)
}

/// `1 / (e^2x + 1)`, and 1.
fn logistic_of_double(b: &mut Builder, x: Value) -> (Value, Value) {
    let power = rough(b, x, 2.0);
    let sum = with(b, Add, power, 1.0);
    (reciprocal(b, sum), constant(b, b.scalar(x), 1.0))
}

/// `tanh x` with a small absolute error, which near zero is a large relative one.
pub fn fast_tanh(b: &mut Builder, x: Value) -> Value {
    let (inverse, one) = logistic_of_double(b, x);
    scale_add(b, inverse, -2.0, one)
}

pub fn tanh(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.op(Abs, &[x]);
    let (inverse, one) = logistic_of_double(b, magnitude);
    let (near, far) = (TANH.odd_at(b, x), scale_add(b, inverse, -2.0, one));
    let result = by_size(b, x, 0.64, near, far);
    copy_sign(b, result, x)
}

pub fn error_function(b: &mut Builder, x: Value) -> Value {
    let (ty, magnitude, square) = (b.scalar(x), b.op(Abs, &[x]), b.op(Mul, &[x, x]));
    let series = ERF.at(b, square);
    let near = b.op(MulAdd, &[x, series, x]);

    let sum = with(b, Add, magnitude, 2.0);
    let (inverse, one) = (reciprocal(b, sum), constant(b, ty, 1.0));
    let ratio = scale_add(b, inverse, -4.0, one);
    let (series, power) = (ERFC.at(b, ratio), rough(b, square, -1.0));
    // Beyond its interval the polynomial stays small, and the exponential makes the product vanish.
    let far = residual(b, power, series, one);
    let result = by_size(b, x, 1.0, near, far);
    copy_sign(b, result, x)
}

/// `x^y`, with the special cases of IEEE 754's `pow`.
pub fn power(b: &mut Builder, x: Value, y: Value) -> Value {
    let (ty, magnitude) = (b.scalar(x), b.op(Abs, &[x]));
    let exponent = long_logarithm(b, magnitude).times(b, Pair::exact(y));
    let result = natural(b, exponent, 0.0);

    let half = with(b, Mul, y, 0.5);
    let [is_whole, is_even] = [y, half].map(|number| {
        let whole = b.op(Trunc, &[number]);
        b.compare(Eq, whole, number)
    });
    // An infinite exponent counts as even.
    let is_unit = with(b, Compare(Eq), magnitude, 1.0);
    let (is_unit, one) = (b.op(And, &[is_unit, is_whole]), constant(b, ty, 1.0));
    let result = b.select(is_unit, one, result);

    let (is_negative, is_odd) = (is_sign_negative(b, x), b.op(Not, &[is_even]));
    let is_odd = b.op(And, &[is_odd, is_whole]);
    let flips = b.op(And, &[is_negative, is_odd]);
    let result = negate_if(b, flips, result);

    let bounds = [(Lt, 0.0), (Gt, f64::NEG_INFINITY)].map(|(test, bound)| with(b, Compare(test), x, bound));
    let conditions = [b.op(And, &bounds), b.op(Not, &[is_whole])];
    let (is_complex, nan) = (b.op(And, &conditions), nan(b, ty));
    let result = b.select(is_complex, nan, result);
    let result = replace_if(b, x, (Eq, 1.0), 1.0, result);
    replace_if(b, y, (Eq, 0.0), 1.0, result)
}
