//! Lowers types, and the numbers that are fixed at compile time: array lengths and those in annotations.

use super::constant::is_size;
use super::tiles::spread_named;
use super::{Lowerer, MISTAKE, Operand, UNKNOWN, random, ungroup};
use crate::scope::{Binding, Unusable, name_of};
use crate::spans::Extent;
use crate::suggest;
use syn::{BinOp, Expr, Lit, PathSegment, Stmt};
use wavesmith_runtime::ir::*;

/// How many operators a fixed number may have once its `const` items are written out.
const MAX_STATIC_SIZE: usize = 128;

pub fn ungroup_type(mut ty: &syn::Type) -> &syn::Type {
    loop {
        ty = match ty {
            syn::Type::Group(group) => &group.elem,
            syn::Type::Paren(paren) => &paren.elem,
            _ => return ty,
        };
    }
}

pub fn scalar_named(name: &str) -> Option<Scalar> {
    Scalar::ALL.into_iter().find(|scalar| scalar.name() == name)
}

/// The scalar that a type names outright.
pub fn scalar_type(ty: &syn::Type) -> Option<Scalar> {
    let syn::Type::Path(path) = ungroup_type(ty) else { return None };
    scalar_of(&path.path)
}

fn scalar_of(path: &syn::Path) -> Option<Scalar> {
    let [segment] = significant(path)[..] else { return None };
    scalar_named(&name_of(&segment.ident))
}

/// The segments of a path, less the crates and modules that the language's own names can come through.
pub fn significant(path: &syn::Path) -> Vec<&PathSegment> {
    let modules =
        ["std", "core", "primitive", "half", "wavesmith", "prelude", "lang", "sync", "atomic", "mem"];
    let is_module = |segment: &&PathSegment| modules.iter().any(|module| segment.ident == module);
    // The crate may have been renamed.
    let root = usize::from(
        path.segments.get(1).is_some_and(|second| second.ident == "prelude" || second.ident == "lang"),
    );
    let skipped =
        (root + path.segments.iter().skip(root).take_while(is_module).count()).min(path.segments.len() - 1);
    path.segments.iter().skip(skipped).collect()
}

/// Why a word is no type.
pub fn unknown_type(name: &str) -> String {
    match name {
        "usize" => "kernels have no `usize`: indexes and lengths are `u32`".into(),
        "isize" => "kernels have no `isize`; write `i32` or `i64`".into(),
        "LdsTile" | "LdsRing" => format!("an `{name}` is lent to a function by reference"),
        "Tensor" => "a tensor is an argument, passed by reference: write `&Tensor<T, RANK>`".into(),
        "Matrix" => {
            "a matrix is an argument, passed by reference: write `&Matrix<T>` or `&mut Matrix<T>`".into()
        }
        _ => suggest::unknown(
            "type",
            name,
            &[&Scalar::ALL.map(Scalar::name)[..], &["Tile", "WaveTile"]].concat(),
        ),
    }
}

fn size(number: &Static) -> usize {
    match number {
        Static::Binary(_, operands) => 1 + size(&operands.0) + size(&operands.1),
        _ => 0,
    }
}

/// Why an expression is no fixed number; `None` if that has been reported.
type NotFixed = Option<(Extent, String)>;

impl Lowerer<'_> {
    /// A scalar, an alias, a struct or a type parameter.
    pub(super) fn type_named(&self, path: &syn::Path) -> Option<Type> {
        match self.declared_type(path) {
            Some((Binding::Type(ty), segments)) => (segments.len() == 1).then_some(ty),
            Some((Binding::Unusable(Unusable::Undefined), _)) => None,
            _ => scalar_of(path).map(Type::from),
        }
    }

    /// As [`Self::declared`], where only a type can stand. No constant or function hides one.
    fn declared_type<'a>(&self, path: &'a syn::Path) -> Option<(Binding, Vec<&'a PathSegment>)> {
        match path.get_ident().and_then(|name| self.scope.peek_type(&name_of(name))) {
            Some(binding) => Some((binding.clone(), path.segments.iter().collect())),
            None => self.declared(path),
        }
    }

    pub(super) fn needs_turbofish(&mut self, name: &syn::Ident) -> Value {
        self.error(
            name,
            format!(
                "`{name}` is needed here before it can be inferred; give it in the call, as in `f::<..>(..)`"
            ),
        )
    }

    pub(super) fn ty(&mut self, ty: &syn::Type) -> Type {
        let problem = match ungroup_type(ty) {
            syn::Type::Infer(_) => return UNKNOWN,
            syn::Type::Array(array) => {
                return match (self.ty(&array.elem), self.fixed(&array.len)) {
                    (MISTAKE, _) | (_, None) => MISTAKE,
                    (Type::Record(_), _) => {
                        self.error(
                            Extent::of(ty),
                            "an array cannot hold tuples or structs; keep an array in each field",
                        );
                        MISTAKE
                    }
                    (element, Some(length)) => Type::array(element, length),
                };
            }
            syn::Type::Ptr(pointer) => {
                let mutable = matches!(pointer.mutability, syn::PointerMutability::Mut(_));
                return Type::Pointer { element: Box::new(self.element_type(&pointer.elem)), mutable };
            }
            syn::Type::Path(path) if path.qself.is_none() => {
                let segments = significant(&path.path);
                let name =
                    segments.iter().map(|segment| name_of(&segment.ident)).collect::<Vec<_>>().join("::");
                match self.type_named(&path.path) {
                    Some(ty) if segments.iter().all(|segment| segment.arguments.is_none()) => return ty,
                    Some(_) => format!("`{name}` takes no generic arguments"),
                    _ if let Some((Binding::Unusable(why @ Unusable::Undefined), _)) =
                        self.declared_type(&path.path) =>
                    {
                        why.message(&name)
                    }
                    _ if let ([segment], Some(spread)) =
                        (&segments[..], spread_named(&segments[0].ident)) =>
                    {
                        return self.tile_type((*segment).into(), spread).unwrap_or(MISTAKE);
                    }
                    _ if name == random::TYPE && segments[0].arguments.is_none() => return Type::Prng,
                    _ if self.unknown_names.contains(&name) => return MISTAKE,
                    _ => unknown_type(&name),
                }
            }
            syn::Type::Reference(_) | syn::Type::Slice(_) => {
                "only an argument can be a slice or a reference".into()
            }
            syn::Type::Tuple(tuple) if !tuple.elems.is_empty() => {
                let record = super::records::tuple(tuple.elems.iter().map(|field| self.ty(field)));
                return self.record_type(record, Extent::of(ty));
            }
            _ => {
                "a kernel's types are numbers, `bool`, arrays, tiles, tuples, structs and raw pointers".into()
            }
        };
        self.error(Extent::of(ty), problem);
        MISTAKE
    }

    /// The type of something in memory, which is written in full and holds no pointer.
    pub(super) fn element_type(&mut self, syntax: &syn::Type) -> Type {
        let ty = self.ty(syntax);
        let mut innermost = &ty;
        while let Type::Array(array) = innermost {
            innermost = &array.0;
        }
        let problem = match innermost {
            Type::Pointer { .. } => "memory cannot hold pointers; keep offsets in it",
            Type::Prng => "a `Prng` cannot be in memory; keep a `u32` seed there",
            Type::Tile(_) => "tiles in memory are parts of a `Matrix`, an `lds_tile` or an `lds_ring`",
            Type::Scalar(scalar) if scalar.is_code() && scalar.bits() < 8 => {
                "numbers of 4 and 6 bits are packed, so in memory they are only in a `Matrix` or an LDS tile"
            }
            Type::Record(_) => {
                "memory cannot hold tuples or structs; use an array, or a slice for each field"
            }
            Type::Unknown(TypeClass::Shared(_)) => {
                "a type in memory cannot be inferred; give it in the call, as in `f::<..>(..)`"
            }
            Type::Unknown(TypeClass::Any) => "a type in memory must be written out",
            _ => return ty,
        };
        self.error(Extent::of(syntax), problem);
        MISTAKE
    }

    /// After a mistake, a number that every annotation accepts.
    pub(super) fn setting(&mut self, expr: &Expr) -> Setting {
        Setting { value: self.fixed(expr).unwrap_or(Static::Number(1)), location: self.spans.locate(expr) }
    }

    /// `None` after a mistake.
    pub(super) fn fixed(&mut self, expr: &Expr) -> Option<Static> {
        self.try_fixed(expr).map_err(|why| why.map(|(extent, message)| self.error(extent, message))).ok()
    }

    pub(super) fn try_fixed(&mut self, expr: &Expr) -> Result<Static, NotFixed> {
        self.fixed_as(expr, Scalar::U32)
    }

    /// The type of an integer expression, where a suffix or a constant's declaration shows it.
    fn written_type(&self, expr: &Expr) -> Option<Scalar> {
        match ungroup(expr) {
            Expr::Lit(literal) => scalar_named(literal.lit.suffix()),
            Expr::Path(path) => match self.declared(&path.path)? {
                (Binding::Constant(value, _), _) => self.constant_types.get(&value).copied(),
                _ => None,
            },
            Expr::Binary(shift) if matches!(shift.op, BinOp::Shl(_) | BinOp::Shr(_)) => {
                self.written_type(&shift.left)
            }
            Expr::Binary(binary) => {
                self.written_type(&binary.left).or_else(|| self.written_type(&binary.right))
            }
            Expr::MethodCall(call) => self.written_type(&call.receiver),
            _ => None,
        }
    }

    /// A fixed number whose arithmetic is in `ty`. Each step must fit in that and in `u32`, so it has the same value in both.
    pub(super) fn fixed_as(&mut self, expr: &Expr, ty: Scalar) -> Result<Static, NotFixed> {
        let ty = if ty.is_integer() && ty.bits() <= 32 { ty } else { Scalar::U32 };
        let refuse = |message: &str| Err(Some((expr.into(), message.to_owned())));
        let not_fixed = || {
            refuse(
                "this must be known at compile time: use numbers that are not negative, `const` parameters, \
                 `WAVE_SIZE` and arithmetic",
            )
        };
        let (op, a, b) = match ungroup(expr) {
            Expr::Lit(literal) => {
                let Lit::Int(number) = &literal.lit else { return refuse("expected a whole number") };
                return number
                    .base10_parse()
                    .map(Static::Number)
                    .or_else(|_| refuse("this does not fit in `u32`"));
            }
            Expr::Block(block) => {
                let [Stmt::Expr(inner, None)] = &block.block.stmts[..] else { return not_fixed() };
                return self.fixed_as(inner, ty);
            }
            Expr::Path(path) if self.is_outer_constant(path) => return Ok(self.imported_count(path)),
            Expr::Path(path) if path.qself.is_some() || self.is_local(&path.path) => return not_fixed(),
            Expr::Path(path) => {
                let declared = self.declared(&path.path).map(|(binding, _)| binding);
                let name = match significant(&path.path)[..] {
                    [segment] => name_of(&segment.ident),
                    _ if declared.is_some() => crate::free_names::key(&path.path),
                    _ => return not_fixed(),
                };
                return match declared {
                    Some(Binding::Constant(_, Some(number))) => Ok(number),
                    Some(Binding::Side(_)) => refuse(&format!(
                        "`{name}` is needed here before it can be inferred; give it in the call, as in `f::<..>(..)`"
                    )),
                    Some(Binding::Unusable(why @ Unusable::Undefined)) => refuse(&why.message(&name)),
                    Some(_) => not_fixed(),
                    None if name == "WAVE_SIZE" => Ok(Static::WaveSize),
                    None if self.unknown_names.contains(&name) => Err(None),
                    None => refuse(&self.unknown_name(&name)),
                };
            }
            Expr::Binary(binary) => {
                let op = match binary.op {
                    BinOp::Add(_) => StaticOp::Add,
                    BinOp::Sub(_) => StaticOp::Sub,
                    BinOp::Mul(_) => StaticOp::Mul,
                    BinOp::Div(_) => StaticOp::Div,
                    BinOp::Rem(_) => StaticOp::Rem,
                    BinOp::Shl(_) => StaticOp::Shl,
                    BinOp::Shr(_) => StaticOp::Shr,
                    _ => return not_fixed(),
                };
                (op, &*binary.left, &*binary.right)
            }
            Expr::MethodCall(call) if call.args.len() == 1 => {
                let op = match call.method.to_string().as_str() {
                    "min" => StaticOp::Min,
                    "max" => StaticOp::Max,
                    "div_ceil" => StaticOp::DivCeil,
                    _ => return not_fixed(),
                };
                (op, &*call.receiver, &call.args[0])
            }
            Expr::Cast(cast) if self.is_length_type(&cast.ty) => {
                // `as usize` keeps the bits that `as u32` would cut off.
                let to = if is_size(&cast.ty) { Scalar::U64 } else { Scalar::U32 };
                let (import, from) = (self.imported_cast(cast, to, true), self.written_type(&cast.expr));
                return import
                    .map(|import| Ok(self.count_of(import)))
                    .unwrap_or_else(|| self.fixed_as(&cast.expr, from.unwrap_or(Scalar::U32)));
            }
            _ => return not_fixed(),
        };
        let combined = |op: StaticOp, a: Static, b: Static| match (a, b) {
            (Static::Number(a), Static::Number(b)) => match op.apply(a, b) {
                Some(number) => Ok(Static::Number(number)),
                None => refuse(&format!("this overflows `{ty}`, or divides by zero")),
            },
            (a, b) if size(&a) + size(&b) >= MAX_STATIC_SIZE => {
                refuse("this constant has too many operators")
            }
            operands => Ok(Static::Binary(op, Box::new(operands))),
        };
        let at_most = |number: Static, limit: u32| match ty {
            Scalar::U32 => Ok(number),
            _ => combined(StaticOp::AtMost, number, Static::Number(limit)),
        };
        let (a, b) = match op {
            StaticOp::Shl | StaticOp::Shr => {
                (self.fixed_as(a, ty)?, at_most(self.try_fixed(b)?, ty.bits() - 1)?)
            }
            _ => (self.fixed_as(a, ty)?, self.fixed_as(b, ty)?),
        };
        at_most(combined(op, a, b)?, *ty.range().end() as u32)
    }

    /// `[T; N as usize]` is how Rust spells a `u32` length, and means the same here.
    fn is_length_type(&self, ty: &syn::Type) -> bool {
        let syn::Type::Path(ty) = ungroup_type(ty) else { return false };
        ["usize", "u32"].iter().any(|name| ty.path.is_ident(name) && self.scope.peek_type(name).is_none())
    }

    /// A fixed number as a `u32` value.
    pub(super) fn fixed_value(&mut self, number: &Static, location: Location) -> Operand {
        let value = match number {
            Static::Number(number) => self.constant(Scalar::U32, (*number).into(), location),
            Static::Unknown(_) => unreachable!("a number that is written out is known"),
            Static::WaveSize => self.input(Input::WaveSize, Scalar::U32, location),
            Static::Parameter(parameter, _) => {
                let operand = Operand { value: self.inputs[&Input::Parameter(*parameter)], location };
                self.compute(Operation::Assign(Operator::Cast), &[operand], Scalar::U32.into(), location)
                    .value
            }
            Static::Binary(op, operands) => {
                use Operator::*;
                let operator = [Add, Sub, Mul, Div, Rem, Shl, Shr, Min, Max, DivCeil, Min][*op as usize];
                let operands =
                    [self.fixed_value(&operands.0, location), self.fixed_value(&operands.1, location)];
                self.assign(operator, &operands, location).value
            }
        };
        Operand { value, location }
    }
}
