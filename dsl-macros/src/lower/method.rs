//! Lowers method calls. A method is found by its name alone, and `check` tests the receiver's type.

use super::place::Place;
use super::{Lowered, Lowerer, Operand, UNKNOWN, matrices, shared, tiles, ungroup};
use crate::builtins::Owner;
use crate::spans::Extent;
use crate::suggest;
use syn::{Expr, ExprMethodCall, Ident, Lit};
use wavesmith_runtime::ir::*;

#[derive(Clone, Copy)]
enum Method {
    Operator(Operator),
    Surface(Surface),
    Widen(Scalar),
    Power(fn(u8) -> Surface),
    SinCos,
    Offset { backward: bool },
    Read,
    Write,
    Length,
    IsEmpty,
    SetUnchecked,
    StoreUniform,
    Atomic(AtomicOp),
    Next,
}

/// Each method, and how many arguments follow the receiver (an atomic's ordering and scope aside).
const METHODS: &[(&str, Method, usize)] = {
    use self::{Operator::*, Surface::*};
    use Method::{Atomic, Operator as Op, Surface as Composed};
    &[
        ("min", Op(Min), 1),
        ("max", Op(Max), 1),
        ("abs", Op(Abs), 0),
        ("clamp", Composed(Clamp), 2),
        ("signum", Composed(Signum), 0),
        ("into", Composed(From), 0),
        ("next", Method::Next, 0),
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
        ("wrapping_pow", Method::Power(Pow), 1),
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
        ("add", Method::Offset { backward: false }, 1),
        ("offset", Method::Offset { backward: false }, 1),
        ("sub", Method::Offset { backward: true }, 1),
        ("read", Method::Read, 0),
        ("write", Method::Write, 1),
        ("len", Method::Length, 0),
        ("is_empty", Method::IsEmpty, 0),
        ("set_unchecked", Method::SetUnchecked, 2),
        ("store_uniform", Method::StoreUniform, 2),
        ("atomic_load", Atomic(AtomicOp::Load), 1),
        ("atomic_store", Atomic(AtomicOp::Store), 2),
        ("atomic_swap", Atomic(AtomicOp::Swap), 2),
        ("atomic_compare_exchange", Atomic(AtomicOp::CompareExchange), 3),
        ("atomic_add", Atomic(AtomicOp::Add), 2),
        ("atomic_sub", Atomic(AtomicOp::Sub), 2),
        ("atomic_min", Atomic(AtomicOp::Min), 2),
        ("atomic_max", Atomic(AtomicOp::Max), 2),
        ("atomic_and", Atomic(AtomicOp::And), 2),
        ("atomic_or", Atomic(AtomicOp::Or), 2),
        ("atomic_xor", Atomic(AtomicOp::Xor), 2),
    ]
};

/// What to write for the methods of Rust that kernels lack.
const SUBSTITUTES: &[(&[&str], &str)] = &[
    (&["cbrt"], "write `x.abs().powf(1.0 / 3.0).copysign(x)`"),
    (&["rsqrt"], "write `x.sqrt().recip()`, or `x.fast_rsqrt()` for the hardware's"),
    (&["to_radians", "to_degrees"], "scale it by `PI / 180.0`, or the inverse"),
    (
        &["get", "get_mut", "first", "last"],
        "index it: out of range, a load gives zero and a store is dropped",
    ),
    (&["get_unchecked", "get_unchecked_mut"], "it takes one index"),
    (&["iter", "iter_mut", "into_iter", "map", "fill"], "loop with `for i in 0..x.len()`"),
    (&["as_ptr", "as_mut_ptr"], "declare the argument as a pointer"),
    (&["transpose"], "a tile's is `t()`"),
    (&["sum"], "a tile has `row_sum` and `col_sum`, and a wave `wave_sum(x)`"),
    (&["clone"], "every value is `Copy`, so leave it out"),
];

pub fn names<'a>() -> impl Iterator<Item = &'a str> {
    METHODS.iter().map(|row| row.0)
}

pub fn owner(name: &str) -> Option<Owner> {
    METHODS.iter().find(|row| row.0 == name).map(|row| match row.1 {
        Method::Operator(_) | Method::Surface(_) | Method::Widen(_) | Method::Power(_) | Method::SinCos => {
            Owner::Number
        }
        Method::Next => Owner::Prng,
        _ => Owner::Memory,
    })
}

fn find(name: &Ident) -> Option<(Method, usize)> {
    let name = name.to_string();
    METHODS.iter().find(|row| row.0 == name).map(|&(_, method, count)| (method, count))
}

pub fn arity(name: &Ident) -> Option<usize> {
    find(name).map(|(_, count)| count)
}

impl Lowerer<'_> {
    pub(super) fn method_call(&mut self, call: &ExprMethodCall) -> Option<Value> {
        let arguments: Vec<_> = call.args.iter().collect();
        let result = if self.names_shared(&call.receiver) {
            self.shared_method(call, &arguments)
        } else if self.names_strided(&call.receiver) {
            self.strided_method(call, &arguments)
        } else if let Some(result) = self.tile_method(call, &arguments) {
            result
        } else {
            let result = self.method(&call.method, &call.receiver, &arguments);
            if let (Some(generics), Ok(_)) = (&call.turbofish, result) {
                self.error(Extent::of(generics), format!("`{}` takes no generic arguments", call.method));
            }
            result
        };
        result.unwrap_or_else(Some)
    }

    pub(super) fn unknown_method(&mut self, ident: &Ident) -> Value {
        let name = ident.to_string();
        let owners = match [
            matrices::method_names().any(|known| known == name),
            shared::METHODS.contains(&name.as_str()),
        ] {
            [true, true] => Some("matrices and LDS tiles"),
            [true, false] => Some("matrices"),
            [false, true] => Some("LDS tiles"),
            [false, false] => None,
        };
        if let Some(owners) = owners {
            return self.error(ident, format!("`{name}` is a method of {owners}"));
        }
        let help = match SUBSTITUTES.iter().find(|(names, _)| names.contains(&name.as_str())) {
            Some((_, advice)) => format!("; {advice}"),
            None if name.starts_with("checked_") || name.starts_with("overflowing_") => {
                "; use the wrapping form, and compare".into()
            }
            None => suggest::nearest(&name, names().chain(tiles::method_names())).unwrap_or_default(),
        };
        self.error(ident, format!("kernels have no method `{name}`{help}"))
    }

    pub(super) fn method(&mut self, name: &Ident, receiver: &Expr, arguments: &[&Expr]) -> Lowered {
        self.note_member(owner(&name.to_string()).unwrap_or(Owner::Number), name);
        let mut place = self.place(receiver);
        if self.is_mistaken(&place) {
            return Err(self.mistake());
        }
        let (method, count) = find(name).ok_or_else(|| self.unknown_method(name))?;
        if let Method::Atomic(op) = method {
            return self.atomic_method(name, op, place, arguments);
        }
        self.check_arity(name, arguments.len(), count)?;
        let location = self.spans.locate(name);
        match method {
            Method::Length => return Ok(Some(self.length(&place, location).value)),
            Method::Next => return Ok(Some(self.next_number(&place, location))),
            Method::IsEmpty => {
                let zero = self.number(0, location);
                let operands = [self.length(&place, location), zero];
                return Ok(Some(self.assign(Operator::Compare(Comparison::Eq), &operands, location).value));
            }
            Method::SetUnchecked => {
                self.require_unsafe(name, "`set_unchecked`");
                self.index(&mut place, arguments[0], Addressing::Unchecked);
            }
            Method::StoreUniform => {
                place = self.memory_element(name, place, arguments[0])?;
                place.once_per_wave = true;
            }
            _ => {
                let receiver = self.load(&place);
                return self.value_method(name, receiver, arguments);
            }
        }
        let value = self.operand(arguments[1]);
        self.store(&place, value);
        Ok(None)
    }

    /// A method whose receiver is a number or a pointer, given the right number of arguments.
    pub(super) fn value_method(&mut self, name: &Ident, receiver: Operand, arguments: &[&Expr]) -> Lowered {
        let (method, _) = find(name).expect("the caller knows the method");
        let location = self.spans.locate(name);
        let mut operands = vec![receiver];
        if !matches!(method, Method::Power(_)) {
            operands.extend(arguments.iter().map(|argument| self.operand(argument)));
        }
        if let Method::Offset { .. } | Method::Read | Method::Write = method {
            self.require_unsafe(name, &format!("`{name}` is a method of pointers, and"));
        }
        let (operation, ty) = match method {
            Method::Operator(operator) => (Operation::Assign(operator), UNKNOWN),
            Method::Surface(surface) => (Operation::Surface(surface), UNKNOWN),
            Method::Widen(to) => (Operation::Surface(Surface::Widen), to.into()),
            Method::Power(power) => (Operation::Surface(power(self.exponent(arguments[0])?)), UNKNOWN),
            Method::SinCos => {
                let both = [Operator::Sin, Operator::Cos].map(|it| self.assign(it, &operands, location));
                return Ok(Some(self.tuple_of(&both, Extent::of(name))));
            }
            Method::Offset { backward } => {
                let count = if backward { self.negated_count(operands[1]) } else { operands[1] };
                return Ok(Some(self.offset(receiver, count, location).value));
            }
            Method::Read => return Ok(Some(self.load(&Place::behind(receiver, location)).value)),
            Method::Write => {
                self.store(&Place::behind(receiver, location), operands[1]);
                return Ok(None);
            }
            _ => return Err(self.error(name, format!("`{name}` is no method of numbers"))),
        };
        Ok(Some(self.compute(operation, &operands, ty, location).value))
    }

    fn exponent(&mut self, expr: &Expr) -> Result<u8, Value> {
        let digits = match ungroup(expr) {
            Expr::Lit(syn::ExprLit { lit: Lit::Int(number), .. }) => number.base10_parse().ok(),
            _ => None,
        };
        digits.ok_or_else(|| {
            self.error(expr, "an exponent is a literal from 0 to 255; for any other, use a loop")
        })
    }

    fn negated_count(&mut self, count: Operand) -> Operand {
        self.ascribe(count, Type::Unknown(TypeClass::Integer));
        let wide =
            self.compute(Operation::Assign(Operator::Cast), &[count], Scalar::I64.into(), count.location);
        self.assign(Operator::Neg, &[wide], count.location)
    }

    pub(super) fn offset(&mut self, pointer: Operand, count: Operand, location: Location) -> Operand {
        let result = self.assign(Operator::Offset, &[pointer, count], location);
        self.caches.derive(pointer.value, result.value);
        result
    }

    /// An element of a slice, of an LDS array, or of what follows a pointer.
    fn memory_element(&mut self, name: &Ident, mut place: Place, index: &Expr) -> Result<Place, Value> {
        let location = self.spans.locate(name);
        if place.memory().is_some() {
            self.index(&mut place, index, Addressing::Checked);
            place.location = location;
            Ok(place)
        } else if self.is_unsafe {
            let (pointer, count) = (self.load(&place), self.operand(index));
            Ok(Place::behind(self.offset(pointer, count, location), location))
        } else {
            Err(self.error(name, format!("`{name}` works on slices, on LDS and, in `unsafe`, on pointers")))
        }
    }

    fn atomic_method(&mut self, name: &Ident, op: AtomicOp, place: Place, arguments: &[&Expr]) -> Lowered {
        let count = 1 + op.data_operands();
        let is_ordered = matches!(op, AtomicOp::Load | AtomicOp::Store | AtomicOp::CompareExchange);
        let (ordering, scope) = match arguments.get(count..) {
            Some([]) if !is_ordered => (Ordering::Relaxed, Scope::Device),
            Some([ordering, scope]) => self.ordering_and_scope(ordering, scope)?,
            _ => {
                let data = ["", ", value", ", expected, new"][op.data_operands()];
                let rest = if is_ordered { ", ordering, scope" } else { "[, ordering, scope]" };
                return Err(self.error(name, format!("the arguments are `{name}(index{data}{rest})`")));
            }
        };
        if let (AtomicOp::Load, Ordering::Release | Ordering::AcqRel)
        | (AtomicOp::Store, Ordering::Acquire | Ordering::AcqRel) = (op, ordering)
        {
            return Err(self.error(arguments[count], format!("`{name}` cannot be `{ordering:?}`")));
        }
        let place = self.memory_element(name, place, arguments[0])?;
        let data: Vec<_> = arguments[1..count].iter().map(|argument| self.operand(argument)).collect();
        Ok(self.atomic(&place, Atomic { op, ordering, scope }, &data))
    }
}
