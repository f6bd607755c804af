//! Square roots, exponentials and logarithms of `f32` and `f64`. docs/maths.md states their errors.
//!
//! The hardware's `f32` forms are good to 1 ulp but flush subnormal numbers, so small operands are scaled around
//! them. For `f64` it has only a rough reciprocal square root.

use super::floats::{constant, with};
use super::integers::halves;
use crate::graph::Comparison::*;
use crate::graph::Operator::*;
use crate::graph::Scalar::{F32, F64, I32, U32};
use crate::graph::{Comparison, Value};
use crate::passes::builder::Builder;
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// What `LN_2` lacks of the true value.
const LN_2_TAIL: f64 = 2.319_046_813_846_299_6e-17;

/// `c - x * y`, rounded once.
fn residual(b: &mut Builder, x: Value, y: Value, c: Value) -> Value {
    let minus_x = b.op(Neg, &[x]);
    b.op(MulAdd, &[minus_x, y, c])
}

/// `x * factor + c`, rounded once.
fn scale_add(b: &mut Builder, x: Value, factor: f64, c: Value) -> Value {
    let factor = constant(b, b.scalar(x), factor);
    b.op(MulAdd, &[x, factor, c])
}

/// `x * 2^power` where the condition holds, else `x`.
fn scale_if(b: &mut Builder, condition: Value, x: Value, power: i32) -> Value {
    let [power, none] = [power, 0].map(|power| b.constant(I32, power as u64));
    let power = b.select(condition, power, none);
    b.op(Ldexp, &[x, power])
}

/// `x + amount` where the condition holds, else `x`.
fn add_if(b: &mut Builder, condition: Value, x: Value, amount: f64) -> Value {
    let [amount, none] = [amount, 0.0].map(|amount| constant(b, b.scalar(x), amount));
    let amount = b.select(condition, amount, none);
    b.op(Add, &[x, amount])
}

/// `value` where `x test bound`, else `otherwise`.
fn replace_if(
    b: &mut Builder,
    x: Value,
    (test, bound): (Comparison, f64),
    value: f64,
    otherwise: Value,
) -> Value {
    let (condition, value) = (with(b, Compare(test), x, bound), constant(b, b.scalar(x), value));
    b.select(condition, value, otherwise)
}

/// An `f32` times an `f64` constant, as the rounded product and what that lacks.
fn long_product(b: &mut Builder, x: Value, factor: f64) -> (Value, Value) {
    let head = f64::from(factor as f32);
    let product = with(b, Mul, x, head);
    let minus_product = b.op(Neg, &[product]);
    let error = scale_add(b, x, head, minus_product);
    (product, scale_add(b, x, factor - head, error))
}

/// Horner's rule; the coefficients come highest first.
fn polynomial(b: &mut Builder, x: Value, coefficients: impl Iterator<Item = f64>) -> Value {
    let coefficients: Vec<Value> = coefficients.map(|value| constant(b, F64, value)).collect();
    coefficients[1..].iter().fold(coefficients[0], |sum, &next| b.op(MulAdd, &[sum, x, next]))
}

/// Correctly rounded.
pub fn sqrt(b: &mut Builder, x: Value) -> Value {
    let (least, power) = if b.scalar(x) == F32 { (-96, 32) } else { (-767, 256) };
    let is_small = with(b, Compare(Lt), x, 2f64.powi(least));
    let scaled = scale_if(b, is_small, x, power);
    let root = if b.scalar(x) == F32 { sqrt_by_neighbours(b, scaled) } else { sqrt_by_iteration(b, scaled) };
    let root = scale_if(b, is_small, root, -power / 2);
    let fixed_points = [0.0, f64::INFINITY].map(|value| with(b, Compare(Eq), x, value));
    let is_own_root = b.op(Or, &fixed_points);
    b.select(is_own_root, x, root)
}

/// The estimate is at most one float away, and the residuals' signs say which way.
fn sqrt_by_neighbours(b: &mut Builder, x: Value) -> Value {
    let estimate = b.op(FastSqrt, &[x]);
    let bits = b.bitcast(estimate, U32);
    [(Sub, Le), (Add, Gt)].into_iter().fold(estimate, |best, (step, test)| {
        let neighbour = b.op_constant(step, bits, 1);
        let neighbour = b.bitcast(neighbour, F32);
        let residual = residual(b, neighbour, estimate, x);
        let is_better = with(b, Compare(test), residual, 0.0);
        b.select(is_better, neighbour, best)
    })
}

/// One step of Goldschmidt's method, then two of Newton's.
fn sqrt_by_iteration(b: &mut Builder, x: Value) -> Value {
    let (inverse, half) = (b.op(FastRsqrt, &[x]), constant(b, F64, 0.5));
    let estimates = [x, half].map(|factor| b.op(Mul, &[inverse, factor]));
    let error = residual(b, estimates[1], estimates[0], half);
    let [root, half_inverse] = estimates.map(|estimate| b.op(MulAdd, &[estimate, error, estimate]));
    (0..2).fold(root, |root, _| {
        let error = residual(b, root, root, x);
        b.op(MulAdd, &[error, half_inverse, root])
    })
}

/// `e^x` if natural, else `2^x`.
pub fn exponential(b: &mut Builder, x: Value, natural: bool) -> Value {
    let ty = b.scalar(x);
    if ty == F32 && !natural {
        let is_small = with(b, Compare(Lt), x, -126.0);
        let raised = add_if(b, is_small, x, 64.0);
        let power = b.op(FastExp2, &[raised]);
        return scale_if(b, is_small, power, -64);
    }
    let (whole, rest) = if ty == F32 {
        let (power, error) = long_product(b, x, LOG2_E);
        let whole = b.op(RoundTiesEven, &[power]);
        let fraction = b.op(Sub, &[power, whole]);
        let fraction = b.op(Add, &[fraction, error]);
        (whole, b.op(FastExp2, &[fraction]))
    } else {
        let power = if natural { with(b, Mul, x, LOG2_E) } else { x };
        let whole = b.op(RoundTiesEven, &[power]);
        let reduced = if natural {
            [LN_2, LN_2_TAIL].into_iter().fold(x, |rest, part| scale_add(b, whole, -part, rest))
        } else {
            let fraction = b.op(Sub, &[x, whole]);
            let tail = with(b, Mul, fraction, LN_2_TAIL);
            scale_add(b, fraction, LN_2, tail)
        };
        let taylor = (0..=13u32).rev().map(|n| (1..=n).map(f64::from).product::<f64>().recip());
        (whole, polynomial(b, reduced, taylor))
    };
    let whole = b.cast(whole, I32);
    let result = b.op(Ldexp, &[rest, whole]);
    // Far beyond the results that the type can hold, the reduction itself breaks down.
    let far = if ty == F32 { 128.0 } else { 2048.0 };
    let result = replace_if(b, x, (Lt, -far), 0.0, result);
    replace_if(b, x, (Gt, far), f64::INFINITY, result)
}

/// To base e if natural, else to base 2.
pub fn logarithm(b: &mut Builder, x: Value, natural: bool) -> Value {
    let single = b.scalar(x) == F32;
    let is_small = with(b, Compare(Lt), x, if single { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE });
    let scaled = scale_if(b, is_small, x, 64);
    if single {
        let log = b.op(FastLog2, &[scaled]);
        let log = add_if(b, is_small, log, -64.0);
        if !natural {
            return log;
        }
        let (product, error) = long_product(b, log, LN_2);
        let (sum, magnitude) = (b.op(Add, &[product, error]), b.op(Abs, &[log]));
        let is_finite = with(b, Compare(Lt), magnitude, f64::INFINITY);
        return b.select(is_finite, sum, log);
    }

    // x = m 2^e, with m within a factor of root 2 of 1.
    let [low, high] = halves(b, scaled);
    let above = b.op_constant(Sub, high, FRAC_1_SQRT_2.to_bits() >> 32);
    let exponent_bits = b.op_constant(And, above, 0xfff0_0000);
    let high = b.op(Sub, &[high, exponent_bits]);
    let mantissa = b.assign(Join, F64, &[low, high]);
    let above = b.bitcast(above, I32);
    let exponent = b.op_constant(Shr, above, 20);
    let exponent = b.cast(exponent, F64);
    let exponent = add_if(b, is_small, exponent, -64.0);

    // With f = m - 1 and s = f / (m + 1): ln m = 2 atanh s = f - s (f - 2s²/3 - 2s⁴/5 - ...).
    let (f, sum) = (with(b, Sub, mantissa, 1.0), with(b, Add, mantissa, 1.0));
    let s = b.op(Div, &[f, sum]);
    let square = b.op(Mul, &[s, s]);
    let series = polynomial(b, square, (1..=11).rev().map(|k| 2.0 / f64::from(2 * k + 1)));
    let bracket = residual(b, square, series, f);
    let log = residual(b, s, bracket, f);
    let result = if natural {
        [LN_2_TAIL, LN_2].into_iter().fold(log, |sum, part| scale_add(b, exponent, part, sum))
    } else {
        scale_add(b, log, LOG2_E, exponent)
    };
    let (is_positive, nan) = (with(b, Compare(Gt), x, 0.0), b.constant(F64, f64::NAN.to_bits()));
    let result = b.select(is_positive, result, nan);
    let result = replace_if(b, x, (Eq, 0.0), f64::NEG_INFINITY, result);
    replace_if(b, x, (Eq, f64::INFINITY), f64::INFINITY, result)
}
