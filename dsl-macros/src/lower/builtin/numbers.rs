//! Lowers the methods and the associated functions of numbers. On a tile, each works element by element.

use crate::lower::function::Argument;
use crate::lower::{Lowered, Lowerer, Operand};
use crate::syntax::{Generic, name_of, ungroup};
use syn::{Expr, Lit};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{self, Shape, Term};

#[derive(Clone, Copy)]
enum Method {
    Operator(Operator),
    Surface(Surface),
    Widen(Scalar),
    Power(fn(u8) -> Surface),
    SinCos,
}

/// Each method, and how many arguments follow the receiver.
const METHODS: &[(&str, Method, usize)] = {
    use self::{Operator::*, Surface::*};
    use Method::{Operator as Op, Surface as Composed};
    &[
        ("min", Op(Min), 1),
        ("max", Op(Max), 1),
        ("abs", Op(Abs), 0),
        ("clamp", Composed(Clamp), 2),
        ("signum", Composed(Signum), 0),
        ("into", Composed(From), 0),
        ("rotate_left", Op(RotateLeft), 1),
        ("rotate_right", Op(RotateRight), 1),
        ("saturating_add", Op(SaturatingAdd), 1),
        ("saturating_sub", Op(SaturatingSub), 1),
        ("div_ceil", Op(DivCeil), 1),
        ("abs_diff", Op(AbsDiff), 1),
        ("count_ones", Op(CountOnes), 0),
        ("leading_zeros", Op(LeadingZeros), 0),
        ("trailing_zeros", Op(TrailingZeros), 0),
        ("reverse_bits", Op(ReverseBits), 0),
        ("swap_bytes", Op(SwapBytes), 0),
        ("pow", Method::Power(Pow), 1),
        ("wrapping_pow", Method::Power(WrappingPow), 1),
        ("wrapping_add", Composed(WrappingAdd), 1),
        ("wrapping_sub", Composed(WrappingSub), 1),
        ("wrapping_mul", Composed(WrappingMul), 1),
        ("wrapping_neg", Composed(WrappingNeg), 0),
        ("wrapping_abs", Composed(WrappingAbs), 0),
        ("wrapping_shl", Composed(WrappingShl), 1),
        ("wrapping_shr", Composed(WrappingShr), 1),
        ("div_euclid", Composed(DivEuclid), 1),
        ("rem_euclid", Composed(RemEuclid), 1),
        ("count_zeros", Composed(CountZeros), 0),
        ("leading_ones", Composed(LeadingOnes), 0),
        ("trailing_ones", Composed(TrailingOnes), 0),
        ("ilog2", Composed(Ilog2), 0),
        ("unsigned_abs", Composed(UnsignedAbs), 0),
        ("is_positive", Composed(IsPositive), 0),
        ("is_negative", Composed(IsNegative), 0),
        ("is_power_of_two", Composed(IsPowerOfTwo), 0),
        ("next_power_of_two", Composed(NextPowerOfTwo), 0),
        ("is_multiple_of", Composed(IsMultipleOf), 1),
        ("next_multiple_of", Composed(NextMultipleOf), 1),
        ("mul_add", Op(MulAdd), 2),
        ("sqrt", Op(Sqrt), 0),
        ("floor", Op(Floor), 0),
        ("ceil", Op(Ceil), 0),
        ("trunc", Op(Trunc), 0),
        ("round", Op(Round), 0),
        ("round_ties_even", Op(RoundTiesEven), 0),
        ("copysign", Op(CopySign), 1),
        ("is_nan", Op(IsNan), 0),
        ("is_infinite", Op(IsInfinite), 0),
        ("is_finite", Op(IsFinite), 0),
        ("is_sign_negative", Op(IsSignNegative), 0),
        ("is_sign_positive", Composed(IsSignPositive), 0),
        ("recip", Composed(Recip), 0),
        ("fract", Composed(Fract), 0),
        ("powi", Method::Power(Powi), 1),
        ("to_bits", Composed(ToBits), 0),
        ("to_f32", Method::Widen(Scalar::F32), 0),
        ("to_f64", Method::Widen(Scalar::F64), 0),
        ("exp", Op(Exp), 0),
        ("exp2", Op(Exp2), 0),
        ("ln", Op(Ln), 0),
        ("log2", Op(Log2), 0),
        ("exp_m1", Op(ExpM1), 0),
        ("powf", Op(Powf), 1),
        ("log10", Op(Log10), 0),
        ("ln_1p", Op(Ln1p), 0),
        ("sin", Op(Sin), 0),
        ("cos", Op(Cos), 0),
        ("tan", Op(Tan), 0),
        ("asin", Op(Asin), 0),
        ("acos", Op(Acos), 0),
        ("atan", Op(Atan), 0),
        ("atan2", Op(Atan2), 1),
        ("sinh", Op(Sinh), 0),
        ("cosh", Op(Cosh), 0),
        ("tanh", Op(Tanh), 0),
        ("erf", Op(Erf), 0),
        ("hypot", Op(Hypot), 1),
        ("log", Composed(Log), 1),
        ("sin_cos", Method::SinCos, 0),
        ("fast_min", Op(FastMin), 1),
        ("fast_max", Op(FastMax), 1),
        ("fast_div", Op(FastDiv), 1),
        ("fast_recip", Op(FastRecip), 0),
        ("fast_sqrt", Op(FastSqrt), 0),
        ("fast_rsqrt", Op(FastRsqrt), 0),
        ("fast_exp", Op(FastExp), 0),
        ("fast_exp2", Op(FastExp2), 0),
        ("fast_ln", Op(FastLn), 0),
        ("fast_log2", Op(FastLog2), 0),
        ("fast_sin", Op(FastSin), 0),
        ("fast_cos", Op(FastCos), 0),
        ("fast_tanh", Op(FastTanh), 0),
    ]
};

pub const ASSOCIATED: [&str; 6] =
    ["default", "from", "from_bits", "from_f32", "from_f64", "from_f32_stochastic"];

pub fn method_names<'a>() -> impl Iterator<Item = &'a str> {
    METHODS.iter().map(|row| row.0)
}

fn find(name: &str) -> Option<(Method, usize)> {
    METHODS.iter().find(|row| row.0 == name).map(|&(_, method, count)| (method, count))
}

fn exponent(expr: &Expr) -> Option<u8> {
    let Expr::Lit(syn::ExprLit { lit: Lit::Int(number), .. }) = ungroup(expr) else { return None };
    number.base10_parse().ok()
}

/// Whether there is a method of that name for that first argument. The prelude has the powers whose exponent is no small
/// literal.
pub fn takes(name: &str, argument: Option<&Argument>) -> bool {
    match (find(name), argument) {
        (Some((Method::Power(_), _)), Some(Argument::Written(expr))) => exponent(expr).is_some(),
        (Some((Method::Power(_), _)), Some(Argument::Value(_))) => false,
        (method, _) => method.is_some(),
    }
}

/// Whether the method or function is the scalar's own in Rust, or in the `half` crate.
pub fn is_inherent(name: &str, scalar: Scalar) -> bool {
    let is_half = scalar.bits() <= 16 && !scalar.is_integer();
    let operation = match find(name) {
        _ if name == "erf" || name == "into" || name.starts_with("fast_") => return false,
        Some((Method::Operator(operator), _)) => Operation::Assign(operator),
        Some((Method::Surface(surface), _)) => Operation::Surface(surface),
        Some((Method::Power(power), _)) => Operation::Surface(power(0)),
        Some((Method::Widen(_), _)) => return is_half,
        Some((Method::SinCos, _)) => return scalar.is_float(),
        None => return name == "from_bits" && !scalar.is_integer() || name.starts_with("from_f") && is_half,
    };
    typeck::applies_to(&operation, scalar)
}

impl Lowerer<'_> {
    pub(super) fn number_method(
        &mut self,
        receiver: Operand,
        generic: Generic,
        arguments: &[&Expr],
        hint: Option<Term>,
    ) -> Lowered {
        let (name, location) = (generic.name, self.locate(generic.name));
        let (method, count) = find(&name_of(name)).expect("the caller knows the method");
        self.check_arity(name, arguments.len(), count)?;
        self.generics(generic, [])?;
        let mut operands = vec![receiver];
        if !matches!(method, Method::Power(_)) {
            let takes_count = matches!(
                method,
                Method::Operator(Operator::RotateLeft | Operator::RotateRight)
                    | Method::Surface(Surface::WrappingShl | Surface::WrappingShr)
            );
            let expected = if takes_count { Scalar::U32.into() } else { self.term(receiver.value) };
            for &argument in arguments {
                // A call such as `Default::default()` has nothing else to take its type from.
                let is_open = matches!(ungroup(argument), Expr::Call(call) if call.args.is_empty())
                    && !matches!(self.shape(expected), Shape::Tile(..));
                let operand =
                    if is_open { self.value(argument, Some(expected)) } else { self.operand(argument) };
                operands.push(self.peeled(operand));
            }
        }
        let hint = hint.filter(|&hint| matches!(self.shape(hint), Shape::Scalar(_)));
        let (operation, ty) = match method {
            Method::Operator(operator) => (Operation::Assign(operator), None),
            Method::Surface(Surface::From) => (Operation::Surface(Surface::From), hint),
            Method::Surface(surface) => (Operation::Surface(surface), None),
            Method::Widen(to) => (Operation::Surface(Surface::Widen), Some(to.into())),
            Method::Power(power) => {
                (Operation::Surface(power(exponent(arguments[0]).expect("it is a literal"))), None)
            }
            Method::SinCos => {
                let both = [Operator::Sin, Operator::Cos].map(|it| self.assign(it, &operands, location));
                return Ok(Some(self.tuple_of(&both, location).value));
            }
        };
        let ty = ty.unwrap_or_else(|| self.terms().unknown());
        Ok(Some(self.compute_as(operation, &operands, ty, location).value))
    }

    /// A method that is called as a function, with its receiver first. That must be an `owner`, or a tile of them.
    pub(super) fn method_as_function(
        &mut self,
        owner: Term,
        generic: Generic,
        arguments: &[&Expr],
        hint: Option<Term>,
    ) -> Lowered {
        let (_, count) = find(&name_of(generic.name)).expect("the caller knows the method");
        self.check_arity(generic.name, arguments.len(), count + 1)?;
        let receiver = self.operand(arguments[0]);
        self.expect_element(receiver, owner);
        self.number_method(receiver, generic, &arguments[1..], hint)
    }

    pub(super) fn number_function(
        &mut self,
        owner: Term,
        generic: Generic,
        arguments: &[&Expr],
        hint: Option<Term>,
    ) -> Lowered {
        let (name, location, word) = (generic.name, self.locate(generic.name), name_of(generic.name));
        if !ASSOCIATED.contains(&&*word) {
            return self.method_as_function(owner, generic, arguments, hint);
        }
        self.apply_hint(owner, hint, location);
        let scalar = if let Shape::Scalar(scalar) = self.shape(owner) { Some(scalar) } else { None };
        let float = scalar.filter(|scalar| scalar.is_float() || scalar.is_small_float());
        let (operation, from) = match (word.as_str(), float) {
            ("default", _) => {
                self.check_arity(name, arguments.len(), 0)?;
                return Ok(Some(self.constant(owner, 0, location).value));
            }
            ("from", _) => (Operation::Surface(Surface::From), None),
            ("from_f32_stochastic", _) if let Some(to) = scalar => {
                return self.round_stochastically(to, name, arguments);
            }
            ("from_bits", Some(float)) => (Operation::Assign(Operator::Bitcast), Some(float.unsigned())),
            ("from_f32", Some(float)) if float.bits() <= 16 => {
                (Operation::Assign(Operator::Cast), Some(Scalar::F32))
            }
            ("from_f64", Some(float)) if float.bits() <= 16 => {
                (Operation::Assign(Operator::Cast), Some(Scalar::F64))
            }
            _ if scalar.is_none() => return Err(self.needs_turbofish(name)),
            _ => {
                let owner = self.describe(owner);
                return Err(self.error(name, format!("`{owner}` has no function `{name}` in kernels")));
            }
        };
        self.check_arity(name, arguments.len(), 1)?;
        let operand = self.operand(arguments[0]);
        from.into_iter().for_each(|from| self.expect_element(operand, from));
        Ok(Some(self.compute_as(operation, &[operand], owner, location).value))
    }
}
