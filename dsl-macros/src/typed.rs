//! The types that lowering has inferred for expressions and variables, as Rust would spell them.
//!
//! Lowering works on copies of the syntax, and parses the arguments of macros anew. So a node is known by its kind and by
//! the span of one token that is its own.

use crate::link::ModuleId;
use proc_macro2::Span;
use std::collections::HashMap;
use std::mem::{Discriminant, discriminant};
use syn::spanned::Spanned;
use syn::{Expr, Ident};
use wavesmith_runtime::ir::Scalar;

#[derive(Clone, PartialEq)]
pub enum Ty {
    /// It was never inferred, or it differs from one instance to the next.
    Unknown,
    Scalar(Scalar),
    /// `usize` or `isize`, by the integer of that width.
    Size(Scalar),
    Array(Box<Ty>, Box<Ty>),
    Slice(Box<Ty>),
    Reference {
        to: Box<Ty>,
        mutable: bool,
    },
    Pointer {
        to: Box<Ty>,
        mutable: bool,
    },
    Tuple(Vec<Ty>),
    Named(Named),
    /// A generic parameter of the function that is being checked.
    Parameter(String),
    /// A closure or a function.
    Callable,
    /// A length or a `const` argument, as it is written.
    Number(String),
}

/// A struct or an enum, or one of the language's own types.
#[derive(Clone, PartialEq)]
pub struct Named {
    pub name: String,
    /// The module that declares it, unless the language does.
    pub home: Option<ModuleId>,
    pub arguments: Vec<Ty>,
    /// Those of a struct.
    pub fields: Vec<Ty>,
}

impl Ty {
    /// The type beneath any references, and how many there are.
    pub fn referent(&self) -> (&Ty, usize) {
        let (mut ty, mut depth) = (self, 0);
        while let Ty::Reference { to, .. } = ty {
            (ty, depth) = (to, depth + 1);
        }
        (ty, depth)
    }

    pub fn scalar(&self) -> Option<Scalar> {
        if let Ty::Scalar(scalar) | Ty::Size(scalar) = self { Some(*scalar) } else { None }
    }

    pub fn is_integer(&self) -> bool {
        self.scalar().is_some_and(Scalar::is_integer)
    }

    /// The name of a scalar.
    pub fn scalar_name(&self) -> Option<&'static str> {
        match self {
            Ty::Scalar(scalar) => Some(scalar.name()),
            Ty::Size(scalar) => Some(if scalar.is_unsigned() { "usize" } else { "isize" }),
            _ => None,
        }
    }

    /// The name of one of the language's own types.
    pub fn library_name(&self) -> Option<&str> {
        if let Ty::Named(Named { name, home: None, .. }) = self { Some(name) } else { None }
    }

    /// Whether the test holds of it, or of any type that it is written with.
    pub fn any(&self, test: &impl Fn(&Ty) -> bool) -> bool {
        test(self)
            || match self {
                Ty::Array(inner, _) | Ty::Slice(inner) => inner.any(test),
                Ty::Reference { to, .. } | Ty::Pointer { to, .. } => to.any(test),
                Ty::Tuple(parts) | Ty::Named(Named { arguments: parts, .. }) => {
                    parts.iter().any(|part| part.any(test))
                }
                _ => false,
            }
    }
}

/// An expression, or else the name that a pattern binds.
#[derive(Clone, Copy)]
pub struct Site(Option<Discriminant<Expr>>, Span);

impl Site {
    pub fn of_binding(name: &Ident) -> Self {
        Site(None, name.span())
    }

    /// `None` for the kinds whose types nothing asks about.
    pub fn of(expr: &Expr) -> Option<Self> {
        let span = match expr {
            Expr::Group(group) => return Site::of(&group.expr),
            Expr::Paren(paren) => return Site::of(&paren.expr),
            Expr::Array(array) => array.bracket_token.span.join(),
            Expr::Binary(binary) => binary.op.span(),
            Expr::Block(block) => block.block.brace_token.span.join(),
            Expr::Call(call) => call.paren_token.span.join(),
            Expr::Cast(cast) => cast.as_token.span,
            Expr::Closure(closure) => closure.inputs_begin.span,
            Expr::Const(block) => block.const_token.span,
            Expr::Field(field) => field.member.span(),
            Expr::If(branch) => branch.if_token.span,
            Expr::Index(index) => index.bracket_token.span.join(),
            Expr::Lit(literal) => literal.lit.span(),
            Expr::Loop(repeat) => repeat.loop_token.span,
            Expr::Macro(call) => call.mac.bang_token.span,
            Expr::Match(cases) => cases.match_token.span,
            Expr::MethodCall(call) => call.paren_token.span.join(),
            Expr::Path(path) => path.path.segments.last()?.ident.span(),
            Expr::Range(range) => range.limits.span(),
            Expr::Reference(reference) => reference.and_token.span,
            Expr::Repeat(array) => array.bracket_token.span.join(),
            Expr::Struct(literal) => literal.brace_token.span.join(),
            Expr::Try(attempt) => attempt.question_token.span,
            Expr::Tuple(tuple) => tuple.paren_token.span.join(),
            Expr::Unary(unary) => unary.op.span(),
            Expr::Unsafe(block) => block.unsafe_token.span,
            _ => return None,
        };
        Some(Site(Some(discriminant(expr)), span))
    }

    /// Spans cannot be compared, and an editor gives them no lines or columns. What they print tells them apart.
    fn key(self) -> Key {
        (self.0, format!("{:?}", self.1))
    }
}

type Key = (Option<Discriminant<Expr>>, String);

#[derive(Default)]
pub struct Types(HashMap<Key, Ty>);

impl FromIterator<(Site, Ty)> for Types {
    fn from_iter<I: IntoIterator<Item = (Site, Ty)>>(found: I) -> Self {
        let mut types = HashMap::new();
        for (site, ty) in found {
            let known = types.entry(site.key()).or_insert_with(|| ty.clone());
            if *known != ty {
                *known = Ty::Unknown;
            }
        }
        Types(types)
    }
}

impl Types {
    /// Turns the user's structs of those names into parameters, and likewise each of the stand-ins.
    pub fn take_for_parameters(&mut self, names: &[String], stand_ins: &[(Ty, String)]) {
        let mut pending = Vec::from_iter(self.0.values_mut());
        while let Some(ty) = pending.pop() {
            if let Ty::Named(Named { name, home: Some(_), .. }) = ty
                && names.contains(name)
            {
                *ty = Ty::Parameter(std::mem::take(name));
            } else if let Some((_, name)) = stand_ins.iter().find(|(stand_in, _)| stand_in == ty) {
                *ty = if let Ty::Number(_) = ty {
                    Ty::Number(name.clone())
                } else {
                    Ty::Parameter(name.clone())
                };
            }
            match ty {
                Ty::Array(element, length) => pending.extend([&mut **element, &mut **length]),
                Ty::Slice(element) => pending.push(element),
                Ty::Reference { to, .. } | Ty::Pointer { to, .. } => pending.push(to),
                Ty::Tuple(parts) | Ty::Named(Named { arguments: parts, .. }) => pending.extend(parts),
                _ => {}
            }
        }
    }

    pub fn of(&self, expr: &Expr) -> &Ty {
        Site::of(expr).map_or(&Ty::Unknown, |site| self.at(site))
    }

    pub fn of_binding(&self, name: &Ident) -> &Ty {
        self.at(Site::of_binding(name))
    }

    fn at(&self, site: Site) -> &Ty {
        if self.0.is_empty() { &Ty::Unknown } else { self.0.get(&site.key()).unwrap_or(&Ty::Unknown) }
    }
}
