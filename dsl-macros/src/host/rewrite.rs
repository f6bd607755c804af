//! Rewrites a function or a constant that lowering has accepted into Rust that means the same, by the types it inferred.
//!
//! Integer arithmetic wraps, literals get their types, an index of any type may be out of range, and halves are cast. The
//! language accepts more than rustc does, so anything that is not known to be Rust is recorded as a [`Doubt`].

use super::bounds::{self, Context};
use crate::free_names::{is_capitalised, is_in_capitals, key};
use crate::macro_calls::{Arguments, captures};
use crate::syntax::name_of;
use crate::syntax::{significant, ungroup};
use crate::typed::Ty;
use proc_macro2::{Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use std::collections::HashSet;
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, BinOp, Expr, Ident, Item, Lit, Pat, UnOp, parse_quote};
use wavesmith_runtime::ir::Scalar;
use wavesmith_runtime::typeck::float_bits;

/// Why rustc may refuse the result, from the least reason to the greatest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    None,
    /// It may break the rules of moves, borrows or bounds, as the original would.
    Rules,
    /// Some of it could not be rewritten.
    Types,
    /// It uses something that only the GPU has.
    Gpu,
}

/// What is done with a place.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub is_mutable: bool,
    /// Whether a reference to it may outlive the statement.
    pub escapes: bool,
}

pub(super) const READ: Access = Access { is_mutable: false, escapes: false };
pub(super) const WRITE: Access = Access { is_mutable: true, escapes: false };

pub struct Rewriter<'a> {
    pub(super) context: &'a Context<'a>,
    pub doubt: Doubt,
    /// The methods that it calls without naming them, as its operators do.
    pub operators: HashSet<String>,
    /// Whether rustc evaluates this code at compile time.
    pub is_constant: bool,
    /// The variables that the host could not format.
    unprintable: HashSet<String>,
}

pub(super) fn support() -> TokenStream {
    quote!(::wavesmith::__private::on_host)
}

/// The path of a scalar type.
pub(super) fn spelled(ty: &Ty) -> TokenStream {
    let name = Ident::new(ty.scalar_name().expect("it is a scalar"), Span::call_site());
    if is_primitive(ty) { quote!(::core::primitive::#name) } else { quote!(::wavesmith::#name) }
}

pub(super) fn is_primitive(ty: &Ty) -> bool {
    ty.scalar().is_some_and(crate::builtins::is_rusts)
}

pub(super) fn is_half(ty: &Ty) -> bool {
    matches!(ty, Ty::Scalar(Scalar::F16 | Scalar::Bf16))
}

/// The method of an operator's trait, and whether the operator assigns.
pub(super) fn operator_method(operator: &BinOp) -> Option<(&'static str, bool)> {
    const METHODS: [(&str, &str); 10] = [
        ("+", "add"),
        ("-", "sub"),
        ("*", "mul"),
        ("/", "div"),
        ("%", "rem"),
        ("<<", "shl"),
        (">>", "shr"),
        ("&", "bitand"),
        ("|", "bitor"),
        ("^", "bitxor"),
    ];
    let text = operator.to_token_stream().to_string();
    let plain = text.strip_suffix('=').unwrap_or(&text);
    METHODS.iter().find(|row| row.0 == plain).map(|row| (row.1, plain != text))
}

/// The operand beneath its references.
pub(super) fn dereferenced(operand: &impl ToTokens, ty: &Ty) -> TokenStream {
    let stars = vec![quote!(*); ty.referent().1];
    quote!((#(#stars)* (#operand)))
}

/// The same, to be read.
pub(super) fn read(operand: &impl ToTokens, ty: &Ty) -> TokenStream {
    let (value, (referent, depth)) = (dereferenced(operand, ty), ty.referent());
    let cast = (depth > 0 && referent.is_integer()).then(|| spelled(referent)).into_iter();
    quote!((#value #(as #cast)*))
}

pub(super) fn has_zero(ty: &Ty) -> bool {
    match ty {
        Ty::Scalar(_) | Ty::Size(_) => true,
        Ty::Array(element, _) => has_zero(element),
        Ty::Tuple(parts) => (1..=4).contains(&parts.len()) && parts.iter().all(has_zero),
        Ty::Named(named) => {
            named.arguments.is_empty() && !named.fields.is_empty() && named.fields.iter().all(has_zero)
        }
        _ => false,
    }
}

/// Whether it is a variable, or a field of one.
fn is_variable(place: &Expr) -> bool {
    match ungroup(place) {
        Expr::Field(field) => is_variable(&field.base),
        place => matches!(place, Expr::Path(_)),
    }
}

fn has_calls(expr: &Expr) -> bool {
    struct Finder(bool);
    impl syn::visit::Visit<'_> for Finder {
        fn visit_expr(&mut self, expr: &Expr) {
            self.0 |= matches!(expr, Expr::Call(_) | Expr::Block(_));
            syn::visit::visit_expr(self, expr);
        }
    }
    let mut finder = Finder(false);
    syn::visit::Visit::visit_expr(&mut finder, expr);
    finder.0
}

impl<'a> Rewriter<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        Rewriter {
            context,
            doubt: Doubt::None,
            operators: HashSet::new(),
            is_constant: false,
            unprintable: HashSet::new(),
        }
    }

    pub fn doubt(&mut self, doubt: Doubt) {
        self.doubt = self.doubt.max(doubt);
    }

    /// Has a doubt about types unless that holds.
    pub(super) fn require(&mut self, holds: bool) {
        self.doubt(if holds { Doubt::None } else { Doubt::Types });
    }

    /// The code is to call something that is no `const fn`.
    pub(super) fn at_run_time(&mut self) {
        self.require(!self.is_constant);
    }

    pub(super) fn type_of(&self, expr: &Expr) -> &'a Ty {
        self.context.types.of(expr)
    }

    pub fn function(&mut self, signature: &mut syn::Signature, body: &mut syn::Block) {
        let doubt = super::moves::check(self.context, signature, body)
            .max(bounds::check_signature(self.context, signature));
        self.doubt(doubt);
        self.visit_signature_mut(signature);
        self.visit_block_mut(body);
    }

    /// The value of a constant of that type.
    pub fn constant(&mut self, ty: &syn::Type, value: &mut Expr) {
        let is_narrowed = crate::syntax::is_size(ty) && *self.type_of(value) != Ty::Size(Scalar::U64);
        self.in_constant(|this| this.visit_expr_mut(value));
        if is_narrowed {
            *value = parse_quote!((#value) as ::core::primitive::usize);
        }
    }

    fn in_constant(&mut self, rewrite: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.is_constant, true);
        rewrite(self);
        self.is_constant = outer;
    }

    /// Takes away the annotations, which mean nothing on the host.
    fn attributes(&mut self, attributes: &mut Vec<Attribute>) {
        self.require(attributes.iter().all(|attribute| !attribute.path().is_ident("set_coordinate")));
        attributes.retain(|attribute| !crate::free_names::has_expressions(attribute));
    }

    fn check_type(&mut self, ty: &Ty) {
        let is_of_gpu = |ty: &Ty| {
            ty.library_name().is_some_and(|name| crate::builtins::KERNELS_OWN_TYPES.contains(&name))
        };
        self.doubt(if ty.any(&is_of_gpu) { Doubt::Gpu } else { Doubt::None });
        let is_lacking = |ty: &Ty| match ty {
            Ty::Pointer { .. } => true,
            Ty::Scalar(scalar) => scalar.is_integer() && !is_primitive(ty),
            _ => matches!(ty.library_name(), Some("Matrix" | "Tensor")),
        };
        self.require(!ty.any(&is_lacking));
    }

    pub(super) fn place(&mut self, expr: &mut Expr, access: Access) {
        let ty = self.type_of(expr);
        self.check_type(ty);
        // A loop or an adaptor calls these on a type of the user's, without naming them.
        if matches!(ty, Ty::Named(named) if named.home.is_some()) {
            self.operators.extend(["next", "into_iter"].map(String::from));
        }
        crate::statement_attrs::attributes_mut(expr)
            .into_iter()
            .for_each(|attributes| self.attributes(attributes));
        let rewritten = match expr {
            Expr::Group(syn::ExprGroup { expr: inner, .. })
            | Expr::Paren(syn::ExprParen { expr: inner, .. }) => {
                return self.place(inner, access);
            }
            Expr::Field(field) => return self.within(&mut field.base, access),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                self.require(self.type_of(&unary.expr).referent().1 > 0);
                return self.within(&mut unary.expr, access);
            }
            Expr::Assign(assign) => {
                let depths = [&assign.left, &assign.right].map(|side| self.type_of(side).referent().1);
                self.require(depths[0] == depths[1] || *self.type_of(&assign.left) == Ty::Unknown);
                self.assignee(&mut assign.left);
                return self.visit_expr_mut(&mut assign.right);
            }
            Expr::Reference(reference) => {
                let (is_mutable, inner) = (reference.mutability.is_some(), self.type_of(&reference.expr));
                self.place(&mut reference.expr, Access { is_mutable, escapes: true });
                // The name of a slice may be borrowed again without being a mutable variable.
                let (inner, is_again) =
                    (&reference.expr, is_mutable && inner.referent().1 == 1 && ty.referent().1 < 2);
                is_again.then(|| quote!(&mut *#inner))
            }
            Expr::Const(block) => return self.in_constant(|this| this.visit_block_mut(&mut block.block)),
            Expr::Repeat(array) => {
                self.visit_expr_mut(&mut array.expr);
                return self.length(&mut array.len);
            }
            Expr::Closure(closure) => {
                self.at_run_time();
                for input in &mut closure.inputs {
                    if let Pat::Ident(name) = input
                        && let ty @ (Ty::Scalar(_) | Ty::Size(_)) = self.context.types.of_binding(&name.ident)
                        && *ty != Ty::Scalar(Scalar::U32)
                    {
                        let ty = spelled(ty);
                        *input = Pat::Type(parse_quote!(#name: #ty));
                    }
                }
                return visit_mut::visit_expr_closure_mut(self, closure);
            }
            Expr::Lit(literal) => self.literal(&literal.lit, false, ty),
            // The index that `enumerate` gives is a `usize` on the host, whatever it has been taken for.
            Expr::Path(path)
                if ty.is_integer() && path.path.get_ident().is_some_and(|name| !is_capitalised(name)) =>
            {
                let ty = spelled(ty);
                (!access.is_mutable && !access.escapes).then(|| quote!(#path as #ty))
            }
            Expr::Path(path) => self.path(path, ty),
            Expr::Unary(unary) => self.unary(unary, ty),
            Expr::Binary(binary) => self.binary(binary),
            Expr::Cast(cast) => self.cast(cast, ty),
            Expr::Index(index) => self.index(index, access),
            Expr::Call(call) => self.call(call, ty),
            Expr::MethodCall(call) => self.method(call, ty),
            Expr::ForLoop(_) | Expr::Try(_) => {
                self.at_run_time();
                self.operators.extend(matches!(expr, Expr::Try(_)).then(|| "from".into()));
                return visit_mut::visit_expr_mut(self, expr);
            }
            Expr::Array(_)
            | Expr::Block(_)
            | Expr::Break(_)
            | Expr::Continue(_)
            | Expr::If(_)
            | Expr::Let(_)
            | Expr::Loop(_)
            | Expr::Macro(_)
            | Expr::Match(_)
            | Expr::Range(_)
            | Expr::Return(_)
            | Expr::Struct(_)
            | Expr::Tuple(_)
            | Expr::While(_)
            | Expr::Infer(_) => return visit_mut::visit_expr_mut(self, expr),
            _ => {
                self.require(false);
                return visit_mut::visit_expr_mut(self, expr);
            }
        };
        if let Some(tokens) = rewritten {
            *expr = Expr::Verbatim(quote!((#tokens)));
        }
    }

    /// Something whose part or referent is accessed.
    pub(super) fn within(&mut self, whole: &mut Expr, access: Access) {
        let is_shared = matches!(self.type_of(whole), Ty::Reference { mutable: false, .. });
        self.place(whole, if is_shared { READ } else { access });
    }

    fn assignee(&mut self, left: &mut Expr) {
        match left {
            Expr::Array(syn::ExprArray { elems, .. }) | Expr::Tuple(syn::ExprTuple { elems, .. }) => {
                elems.iter_mut().for_each(|element| self.assignee(element))
            }
            _ => self.place(left, WRITE),
        }
    }

    fn length(&mut self, length: &mut Expr) {
        super::widen_length(length, &self.context.constant_parameters);
    }

    fn literal(&mut self, literal: &Lit, is_negated: bool, ty: &Ty) -> Option<TokenStream> {
        let digits = match literal {
            Lit::Int(number) => number.base10_digits(),
            Lit::Float(number) => number.base10_digits(),
            _ => return None,
        };
        let (digits, is_negative) =
            digits.strip_prefix('-').map_or((digits, is_negated), |rest| (rest, !is_negated));
        let sign = if is_negative { "-" } else { "" };
        match ty {
            _ if is_primitive(ty) => {
                format!("{sign}{}{}", digits.trim_end_matches('.'), ty.scalar_name()?).parse().ok()
            }
            Ty::Scalar(scalar) if is_half(ty) => {
                let bits = float_bits(*scalar, format!("{sign}{digits}").parse().ok()?);
                let (ty, bits) = (spelled(ty), Literal::u64_unsuffixed(bits));
                Some(quote!(#ty::from_bits(#bits)))
            }
            _ => {
                self.require(*ty == Ty::Unknown);
                None
            }
        }
    }

    fn path(&mut self, expr: &mut syn::ExprPath, ty: &Ty) -> Option<TokenStream> {
        self.check_member(&expr.path);
        self.visit_expr_path_mut(expr);
        let segments = significant(&expr.path);
        let name = &segments[segments.len() - 1].ident;
        if ty.scalar().is_none() || !is_in_capitals(&name_of(name)) {
            return None;
        }
        let is_limit = ["MIN", "MAX", "MIN_POSITIVE", "EPSILON", "INFINITY", "NEG_INFINITY", "NAN", "BITS"]
            .iter()
            .any(|limit| name == limit);
        let is_of_scalar = segments.len() > 1 && self.context.is_scalar(&expr.path);
        let spelled = spelled(ty);
        match ty {
            Ty::Scalar(float @ (Scalar::F32 | Scalar::F64)) if is_of_scalar && !is_limit => {
                let module = format_ident!("{}", float.name());
                Some(quote!(::core::#module::consts::#name))
            }
            Ty::Scalar(Scalar::Bool) => None,
            // A `usize` may have been taken for a `u32`.
            _ if is_primitive(ty) => Some(quote!(#expr as #spelled)),
            _ if is_of_scalar => {
                self.require(is_half(ty));
                Some(quote!(#spelled::#name))
            }
            _ => None,
        }
    }

    /// `T::name` needs a bound that has it.
    pub(super) fn check_member(&mut self, path: &syn::Path) {
        let mut parameters = self.context.generics.iter().flat_map(|generics| generics.type_params());
        if let [owner, member] = Vec::from_iter(&path.segments)[..]
            && parameters.any(|parameter| parameter.ident == owner.ident)
        {
            self.doubt(bounds::check_method(self.context, &name_of(&owner.ident), &member.ident));
        }
    }

    fn unary(&mut self, unary: &mut syn::ExprUnary, ty: &Ty) -> Option<TokenStream> {
        let is_negation = matches!(unary.op, UnOp::Neg(_));
        if is_negation && let Expr::Lit(literal) = ungroup(&unary.expr) {
            return self.literal(&literal.lit, true, ty);
        }
        let operand = self.type_of(&unary.expr);
        self.visit_expr_mut(&mut unary.expr);
        self.overloaded(operand.referent().0, if is_negation { "neg" } else { "not" });
        let operand = dereferenced(&unary.expr, operand);
        (is_negation && ty.is_integer()).then(|| quote!(#operand.wrapping_neg()))
    }

    /// Notes what Rust's own operator needs of the type, for the method of that name.
    fn overloaded(&mut self, ty: &Ty, method: &str) {
        match ty {
            _ if is_primitive(ty) => return,
            Ty::Scalar(_) => self.require(is_half(ty) || method == "eq"),
            Ty::Unknown => self.require(false),
            _ if ty.any(&|ty| matches!(ty, Ty::Parameter(_))) => {
                self.doubt(bounds::check_operator(self.context, ty, method))
            }
            _ => {}
        }
        self.operators.insert(method.into());
        self.at_run_time();
    }

    fn binary(&mut self, binary: &mut syn::ExprBinary) -> Option<TokenStream> {
        let [left_ty, right_ty] = [&binary.left, &binary.right].map(|side| self.type_of(side));
        let (method, assigns) = operator_method(&binary.op).unwrap_or(match binary.op {
            BinOp::And(_) | BinOp::Or(_) => ("", false),
            BinOp::Eq(_) | BinOp::Ne(_) => ("eq", false),
            _ => ("partial_cmp", false),
        });
        let is_simple = is_variable(&binary.left);
        self.place(&mut binary.left, if assigns { WRITE } else { READ });
        self.visit_expr_mut(&mut binary.right);
        if method.is_empty() {
            return None;
        }
        let ty = left_ty.referent().0;
        self.overloaded(ty, &if assigns { format!("{method}_assign") } else { method.into() });
        if ty.scalar().is_none() || right_ty.referent().0.scalar().is_none() {
            self.require(*right_ty != Ty::Unknown);
            self.operators.insert(method.into());
            return None;
        }
        let plain: TokenStream = match assigns {
            true => binary.op.to_token_stream().to_string().trim_end_matches('=').parse().ok()?,
            false => binary.op.to_token_stream(),
        };
        let apply = |left: TokenStream, right: TokenStream| {
            let (wrapping, spelled) = (format_ident!("wrapping_{method}"), spelled(ty));
            match method {
                "shl" | "shr" => quote!(#spelled::#wrapping(#left, #right as ::core::primitive::u32)),
                "add" | "sub" | "mul" | "div" | "rem" if ty.is_integer() => {
                    quote!(#spelled::#wrapping(#left, #right))
                }
                _ => quote!(#left #plain #right),
            }
        };
        let (left, right) = (
            if assigns { dereferenced(&binary.left, left_ty) } else { read(&binary.left, left_ty) },
            read(&binary.right, right_ty),
        );
        let [value, place] = ["value", "place"].map(|name| Ident::new(name, Span::mixed_site()));
        Some(match assigns {
            false => apply(left, right),
            // A field of a packed struct cannot be borrowed.
            true if is_simple => {
                let result = apply(left.clone(), quote!(#value));
                quote!(match #right { #value => #left = #result })
            }
            true => {
                let result = apply(quote!(*#place), quote!(#value));
                quote!(match (#right, &mut #left) { (#value, #place) => *#place = #result })
            }
        })
    }

    fn cast(&mut self, cast: &mut syn::ExprCast, to: &Ty) -> Option<TokenStream> {
        let from = self.type_of(&cast.expr);
        let is_constant = matches!(ungroup(&cast.expr), Expr::Path(path) if path.path.segments.last().is_some_and(|name| is_capitalised(&name.ident)));
        self.visit_expr_mut(&mut cast.expr);
        match from.referent().0 {
            scalar if scalar.scalar().is_some() && to.scalar().is_some() => {
                Some(self.converted(read(&cast.expr, from), scalar, to))
            }
            other => {
                // rustc works out the cast of an outer constant.
                self.require(
                    matches!(other, Ty::Named(_)) && to.is_integer() || is_constant && is_primitive(to),
                );
                None
            }
        }
    }

    /// `as`, from any scalar to any other.
    pub(super) fn converted(&mut self, mut value: TokenStream, from: &Ty, to: &Ty) -> TokenStream {
        if from == to {
            return value;
        }
        self.require(*to != Ty::Scalar(Scalar::Bool));
        let (spelled, support) = (spelled(to), support());
        if *from == Ty::Scalar(Scalar::Bool) {
            value = quote!((#value as ::core::primitive::u8));
        }
        if !is_primitive(from) || !is_primitive(to) {
            self.at_run_time();
        }
        match (is_primitive(from), is_primitive(to)) {
            (true, true) => quote!(#value as #spelled),
            (false, true) => quote!(#value.to_f32() as #spelled),
            (_, false) => quote!(#spelled::from_f32(#support::to_odd(#value))),
        }
    }

    /// An index or a bound of any type of integer, as a `u64`.
    pub(super) fn position(&mut self, index: &mut Expr) -> TokenStream {
        let ty = self.type_of(index);
        self.require(ty.referent().0.is_integer());
        self.visit_expr_mut(index);
        let index = dereferenced(index, ty);
        quote!((#index as ::core::primitive::u64))
    }

    fn index(&mut self, index: &mut syn::ExprIndex, access: Access) -> Option<TokenStream> {
        let whole = self.type_of(&index.expr);
        let (Ty::Array(element, _) | Ty::Slice(element)) = whole.referent().0 else {
            self.require(matches!(whole.referent().0, Ty::Named(_)));
            self.operators.extend(["index".into(), "index_mut".into()]);
            self.within(&mut index.expr, access);
            self.visit_expr_mut(&mut index.index);
            return None;
        };
        // The index is evaluated first.
        self.require(!(has_calls(&index.expr) && has_calls(&index.index)));
        self.within(&mut index.expr, access);
        let (base, support) = (dereferenced(&index.expr, whole), support());
        let (mutability, suffix) = if access.is_mutable { (quote!(mut), "_mut") } else { (quote!(), "") };
        let [part, lend, at] = ["part", "lend", "at"].map(|name| format_ident!("{name}{suffix}"));
        if let Expr::Range(range) = &mut *index.index {
            self.at_run_time();
            let start = range.start.as_mut().map_or(quote!(0), |start| self.position(start));
            let end =
                range.end.as_mut().map_or(quote!(::core::primitive::u64::MAX), |end| self.position(end));
            let past =
                matches!(range.limits, syn::RangeLimits::Closed(_)).then(|| quote!(.saturating_add(1)));
            return Some(quote!(*#support::#part(#start..#end #past, &#mutability #base)));
        }
        let position = self.position(&mut index.index);
        Some(if self.is_constant || !has_zero(element) || !self.context.has_zeros(element) {
            quote!(#base[#position as ::core::primitive::usize])
        } else if access.escapes {
            quote!(*#support::#lend(#position, &#mutability #base))
        } else {
            quote!(*#support::#at(#position, &#mutability #base, &#mutability #support::Zero::zero()))
        })
    }
}

/// What patterns do with the place that they are matched against: `ref` and `ref mut` borrow it.
fn access_of<'p>(patterns: impl IntoIterator<Item = &'p Pat>) -> Access {
    struct Borrows(Access);
    impl Visit<'_> for Borrows {
        fn visit_pat_ident(&mut self, name: &syn::PatIdent) {
            self.0.escapes |= name.by_ref.is_some();
            self.0.is_mutable |= name.by_ref.is_some() && name.mutability.is_some();
            syn::visit::visit_pat_ident(self, name);
        }
        fn visit_expr(&mut self, _: &Expr) {}
    }
    let mut borrows = Borrows(READ);
    patterns.into_iter().for_each(|pattern| borrows.visit_pat(pattern));
    borrows.0
}

impl VisitMut for Rewriter<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.place(expr, READ);
    }

    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        self.attributes(attributes);
    }

    fn visit_item_mut(&mut self, item: &mut Item) {
        match item {
            Item::Fn(function) => {
                self.require(function.sig.generics.params.is_empty());
                function.sig.constness = None;
                self.attributes(&mut function.attrs);
                let outer = std::mem::take(&mut self.is_constant);
                self.function(&mut function.sig, &mut function.block);
                self.is_constant = outer;
            }
            Item::Const(constant) => {
                self.visit_type_mut(&mut constant.ty);
                self.constant(&constant.ty, &mut constant.expr);
            }
            Item::Struct(syn::ItemStruct { generics, fields, .. }) => {
                self.require(generics.const_params().next().is_none());
                fields.iter_mut().for_each(|field| self.visit_type_mut(&mut field.ty));
            }
            Item::Type(alias) => {
                self.require(alias.generics.const_params().next().is_none());
                self.visit_type_mut(&mut alias.ty);
            }
            Item::Use(_) => {}
            _ => self.require(matches!(item, Item::Enum(_))),
        }
    }

    fn visit_signature_mut(&mut self, signature: &mut syn::Signature) {
        let has_holes = crate::items::words(signature.output.to_token_stream()).iter().any(|word| word == "_")
            || signature.inputs.iter().any(|input| {
                matches!(input, syn::FnArg::Typed(input) if crate::items::words(input.ty.to_token_stream()).iter().any(|word| word == "_"))
            });
        self.require(!has_holes && matches!(signature.safety, syn::Safety::Default));
        visit_mut::visit_signature_mut(self, signature);
    }

    fn visit_type_array_mut(&mut self, array: &mut syn::TypeArray) {
        self.visit_type_mut(&mut array.elem);
        self.length(&mut array.len);
    }

    /// A constant among the arguments may have another type of integer than its parameter.
    fn visit_generic_argument_mut(&mut self, argument: &mut syn::GenericArgument) {
        match argument {
            syn::GenericArgument::Const(value) => self.require(matches!(ungroup(value), Expr::Lit(_))),
            syn::GenericArgument::Type(syn::Type::Path(ty)) if self.context.is_constant(&ty.path) => {
                self.doubt(Doubt::Rules)
            }
            _ => visit_mut::visit_generic_argument_mut(self, argument),
        }
    }

    /// A name of the standard library's need not be imported into a kernel.
    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        visit_mut::visit_path_mut(self, path);
        let first = name_of(&path.segments[0].ident);
        let is_library = crate::builtins::LIBRARY.contains(&&*first);
        if self.context.library_names.iter().any(|name| key(name) == first)
            && (is_library || crate::builtins::named(&path.segments[0].ident).is_none())
        {
            self.doubt(if is_library { Doubt::None } else { Doubt::Gpu });
            *path = parse_quote!(::wavesmith::__private::library::#path);
        }
    }

    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        match pattern {
            Pat::Lit(literal) => {
                let ty = self.type_of(&Expr::Lit(literal.clone()));
                self.require(!matches!(ty, Ty::Scalar(_)) || is_primitive(ty));
            }
            Pat::Range(_) => {}
            Pat::Ident(binding) => {
                let ty = self.context.types.of_binding(&binding.ident);
                self.check_type(ty);
                self.unprintable.extend((!self.context.is_printable(ty)).then(|| name_of(&binding.ident)));
                visit_mut::visit_pat_ident_mut(self, binding);
            }
            _ => visit_mut::visit_pat_mut(self, pattern),
        }
    }

    fn visit_expr_match_mut(&mut self, cases: &mut syn::ExprMatch) {
        let ty = self.type_of(&cases.expr);
        self.require(!ty.any(&|ty| matches!(ty, Ty::Scalar(_)) && !is_primitive(ty)));
        // A constant in a pattern cannot be cast.
        let words = cases
            .arms
            .iter()
            .flat_map(|arm| crate::items::words(crate::syntax::split_guard(arm).0.to_token_stream()));
        let has_size = words.into_iter().any(|word| self.context.is_size_constant(&word));
        self.require(!has_size || matches!(ty, Ty::Size(_)));
        let access = access_of(cases.arms.iter().map(|arm| &arm.pat));
        self.within(&mut cases.expr, access);
        cases.arms.iter_mut().for_each(|arm| self.visit_arm_mut(arm));
    }

    fn visit_expr_let_mut(&mut self, test: &mut syn::ExprLet) {
        self.visit_pat_mut(&mut test.pat);
        self.within(&mut test.expr, access_of([&*test.pat]));
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        self.attributes(&mut local.attrs);
        self.visit_pat_mut(&mut local.pat);
        if let Some(init) = &mut local.init {
            self.within(&mut init.expr, access_of([&local.pat]));
            init.diverge.iter_mut().for_each(|(_, otherwise)| self.visit_expr_mut(otherwise));
        }
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        visit_mut::visit_field_value_mut(self, field);
        field.colon_token.get_or_insert_default();
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        let Some(mut arguments) = Arguments::of(call) else { return self.require(false) };
        match &mut arguments {
            Arguments::List(list) => {
                for argument in list {
                    let value = if let Expr::Assign(named) = argument { &mut *named.right } else { argument };
                    let is_printable = match ungroup(value) {
                        Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => {
                            captures(&text.value()).iter().all(|name| !self.unprintable.contains(name))
                        }
                        value => self.context.is_printable(self.type_of(value)),
                    };
                    self.doubt(if is_printable { Doubt::None } else { Doubt::Rules });
                    self.visit_expr_mut(value);
                }
            }
            Arguments::Matches(subject, pattern, guard) => {
                self.within(subject, access_of([&*pattern as &Pat]));
                self.visit_pat_mut(pattern);
                guard.iter_mut().for_each(|guard| self.visit_expr_mut(guard));
            }
        }
        // rustc would quote the rewritten condition.
        let is_bare_assertion =
            matches!(&arguments, Arguments::List(list) if list.len() == 1) && call.path.is_ident("assert");
        let message = is_bare_assertion.then(|| format!("assertion failed: {}", call.tokens));
        if let (Some(message), Arguments::List(list)) = (message, &mut arguments) {
            list.extend::<[Expr; 2]>([parse_quote!("{}"), parse_quote!(#message)]);
        }
        call.tokens = arguments.into_token_stream();
    }
}
