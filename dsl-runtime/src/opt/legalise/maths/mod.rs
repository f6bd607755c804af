//! The maths library: expands square roots and transcendental functions on `f32` and `f64` into the hardware's
//! operators. docs/maths.md states their errors.
//!
//! The hardware's `f32` instructions are accurate to 1 ulp but flush subnormal numbers, so small operands are
//! scaled up before them and the results scaled back. For `f64` it has only a rough reciprocal and reciprocal
//! square root.
//!
//! | File | Holds |
//! |---|---|
//! | `roots`, `exponentials`, `logarithms`, `angles`, `remainder` | The functions |
//! | `quadrants` | Argument reduction for the trigonometric functions |
//! | `series` | Polynomial approximations |
//! | `pair` | Double-word arithmetic |

mod angles;
mod exponentials;
mod logarithms;
mod pair;
mod quadrants;
mod remainder;
mod roots;
mod series;

pub use angles::{arc_sine, arc_tangent, sine, tangent};
pub use exponentials::{error_function, exp_m1, exponential, fast_tanh, hyperbolic, power, tanh};
pub use logarithms::{ln_1p, logarithm};
pub use remainder::remainder;
pub use roots::{hypot, sqrt};

use super::floats::{constant, with};
use crate::ir::Operator::*;
use crate::ir::Scalar::{F32, I32};
use crate::ir::{Comparison, Value};
use crate::opt::builder::Builder;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Base {
    E,
    Two,
    Ten,
}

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

/// `1 / x` within 1 ulp, where both are normal numbers.
fn reciprocal(b: &mut Builder, x: Value) -> Value {
    if b.scalar(x) == F32 && b.graph.constant(x).is_none() {
        return b.op(FastRecip, &[x]);
    }
    let one = constant(b, b.scalar(x), 1.0);
    b.op(Div, &[one, x])
}

/// `-x` where the condition holds, else `x`.
fn negate_if(b: &mut Builder, condition: Value, x: Value) -> Value {
    let negated = b.op(Neg, &[x]);
    b.select(condition, negated, x)
}

/// The two, exchanged where the condition holds.
fn swap_if(b: &mut Builder, condition: Value, [x, y]: [Value; 2]) -> [Value; 2] {
    [b.select(condition, y, x), b.select(condition, x, y)]
}
