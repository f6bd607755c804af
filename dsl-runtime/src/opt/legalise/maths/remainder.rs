//! The exact remainder of two floats, as Rust's `%` gives it.
//!
//! It is long division, with a whole float as each digit. If `q` is the rounded quotient `r / d`, truncated, then
//! `r - q * d` is itself a float, so one fused multiply-add gives it exactly. That takes all the digits of a float off
//! `r`, and may change its sign. A quotient below 2^24 in `f32`, or 2^53 in `f64`, needs only one such step.
//!
//! ```text
//! r = |x|
//! do { d = |y| * 2^k;  r -= trunc(r / d) * d } while |r| >= |y|        k is 0 unless r / |y| could overflow
//! if r < 0 { r += |y| }
//! ```
//!
//! An infinite `x` or a zero `y` makes a NaN, which ends the loop.

use super::{residual, with};
use crate::ir::Comparison::{Ge, Lt};
use crate::ir::Operator::*;
use crate::ir::Scalar::{F32, I32};
use crate::ir::{Node, Operation, Value};
use crate::opt::builder::Builder;
use crate::opt::legalise::floats::{copy_sign, sign_word};
use crate::scalar::float_value;
use cranelift_entity::EntitySet;

/// The divisor is scaled up until its exponent is within this of the dividend's.
const MAX_GAP: u64 = 64;

/// `x % y` on `f32` or `f64`. Its loop is added to those that are known to end.
pub fn remainder(b: &mut Builder, x: Value, y: Value, finite: &mut EntitySet<Node>) -> Value {
    let [dividend, modulus] = [x, y].map(|value| b.op(Abs, &[value]));
    let cannot_overflow = b.graph.constant(modulus).is_some_and(|bits| float_value(b.scalar(y), bits) >= 1.0);
    let open = b.open(Operation::DoWhile { name: None }, &[dividend]);
    finite.insert(open.node);
    let rest = b.enter(&open)[0];
    let divisor = if cannot_overflow { modulus } else { scaled_towards(b, y, rest) };
    let quotient = b.op(Div, &[rest, divisor]);
    let digit = b.op(Trunc, &[quotient]);
    let rest = residual(b, digit, divisor, rest);
    let size = b.op(Abs, &[rest]);
    let again = b.compare(Ge, size, modulus);
    b.leave(&[again, rest]);
    let rest = b.close(open)[0];

    let (is_over, restored) = (with(b, Compare(Lt), rest, 0.0), b.op(Add, &[rest, modulus]));
    let rest = b.select(is_over, restored, rest);
    // An infinite `y` has made a NaN too, but leaves a finite `x` as it is.
    let (is_small, signed) = (b.compare(Lt, dividend, modulus), copy_sign(b, rest, x));
    b.select(is_small, x, signed)
}

/// `|y|`, times a power of two that keeps the quotient of `rest` by it finite.
fn scaled_towards(b: &mut Builder, y: Value, rest: Value) -> Value {
    let (fraction, mask) = if b.scalar(y) == F32 { (23, 0xff) } else { (20, 0x7ff) };
    let [own, other] = [y, rest].map(|value| {
        let word = sign_word(b, value).0;
        let exponent = b.op_constant(Shr, word, fraction);
        b.op_constant(And, exponent, mask)
    });
    let (reach, modulus) = (b.op_constant(Add, own, MAX_GAP), b.op(Abs, &[y]));
    let power = b.op(SaturatingSub, &[other, reach]);
    let power = b.bitcast(power, I32);
    b.op(Ldexp, &[modulus, power])
}
