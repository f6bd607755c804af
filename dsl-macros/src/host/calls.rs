//! Rewrites calls of functions and methods for the host, and knows which of the language's the host has.

use super::bounds;
use super::rewrite::{
    Access, Doubt, READ, Rewriter, WRITE, dereferenced, has_zero, is_half, is_primitive, read, spelled,
    support,
};
use crate::free_names::is_capitalised;
use crate::syntax::name_of;
use crate::syntax::ungroup;
use crate::typed::{Named, Ty};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprCall, ExprMethodCall, Ident};
use wavesmith_runtime::ir::Scalar;

/// Whether the name is one of the words.
pub(super) fn is_among(name: &Ident, words: &str) -> bool {
    words.split_whitespace().any(|word| name == word)
}

const CONVERSIONS: &str = "into from to_f32 to_f64 from_f32 from_f64";
const OF_INTEGERS: &str = "min max clamp signum wrapping_add wrapping_sub wrapping_mul wrapping_neg wrapping_abs wrapping_shl
    wrapping_shr wrapping_pow saturating_add saturating_sub abs_diff unsigned_abs div_euclid rem_euclid div_ceil ilog2
    rotate_left rotate_right count_ones count_zeros leading_zeros leading_ones trailing_zeros trailing_ones reverse_bits
    swap_bytes is_positive is_negative is_power_of_two next_power_of_two is_multiple_of next_multiple_of checked_add
    checked_sub checked_mul checked_div overflowing_add overflowing_sub overflowing_mul checked_neg checked_rem checked_shl
    checked_shr saturating_mul wrapping_div wrapping_rem";
/// The halves lack these, or treat a NaN in another way, and compute them in `f32`.
const OF_FLOATS: &str =
    "min max clamp abs signum sqrt recip powi floor ceil trunc fract round round_ties_even copysign exp exp2
    ln log2 exp_m1 powf log10 log ln_1p sin cos tan asin acos atan atan2 sinh cosh tanh hypot";
const OF_WIDE_FLOATS: &str = "mul_add sin_cos rem_euclid div_euclid to_radians to_degrees";
const TESTS_OF_FLOATS: &str = "is_nan is_infinite is_finite is_sign_negative is_sign_positive";
const OF_BYTES: &str = "to_le_bytes to_be_bytes to_ne_bytes from_le_bytes from_be_bytes from_ne_bytes";
const OF_ANY_SCALAR: &str = "to_bits from_bits default clone";
/// The second argument of each is a `u32`.
const WITH_COUNTS: &str = "pow wrapping_pow wrapping_shl wrapping_shr rotate_left rotate_right";

const OF_SLICES: &str = "is_empty iter into_iter map first last contains clone as_slice split_first";
const OF_MUTABLE_SLICES: &str = "iter_mut fill reverse copy_from_slice first_mut last_mut as_mut_slice";
/// The methods of slices and iterators whose only argument is a `usize`.
const WITH_SIZES: &str = "step_by take skip nth get get_mut chunks chunks_mut chunks_exact chunks_exact_mut windows split_at split_at_mut";

/// Floats have no total order in Rust.
fn is_float(ty: &Ty) -> bool {
    ty.scalar().is_some_and(Scalar::is_float)
}

fn is_of_gpu(name: &Ident) -> bool {
    let text = name_of(name);
    text.starts_with("fast_")
        || text.starts_with("atomic_")
        || is_among(name, "erf from_f32_stochastic store_uniform set_unchecked")
}

impl Rewriter<'_> {
    pub(super) fn call(&mut self, call: &mut ExprCall, result: &Ty) -> Option<TokenStream> {
        let types = Vec::from_iter(call.args.iter().map(|argument| self.type_of(argument)));
        let Expr::Path(mut callee) = ungroup(&call.func).clone() else {
            self.require(false);
            return None;
        };
        let name = callee.path.segments[callee.path.segments.len() - 1].ident.clone();
        let is_of_scalar = match &callee.qself {
            Some(qself) => qself.position == 0 && crate::syntax::scalar_type(&qself.ty).is_some(),
            None => callee.path.segments.len() > 1 && self.context.is_scalar(&callee.path),
        };
        // A kernel may lend a subslice without a `&`.
        self.require(!types.iter().any(|ty| matches!(ty, Ty::Slice(_))));
        self.doubt(bounds::check_call(self.context, &callee.path, &types));
        call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
        let arguments = Vec::from_iter(call.args.iter().map(ToTokens::to_token_stream).zip(types));
        if is_of_scalar && !self.context.declares_member(&name) {
            let is_constructor = name == "default" || name_of(&name).starts_with("from");
            let owner =
                arguments.first().filter(|_| !is_constructor).map_or(result, |first| first.1.referent().0);
            return self.of_scalar(&name, owner, arguments, result);
        }
        self.check_member(&callee.path);
        self.visit_expr_path_mut(&mut callee);
        if is_among(&name, "size_of align_of") && result.is_integer() {
            return Some(self.converted(quote!(#callee()), &Ty::Size(Scalar::U64), result));
        }
        if let Some(count) = call.args.last_mut().filter(|_| name == "repeat_n") {
            *count = Expr::Verbatim(quote!((#count) as ::core::primitive::usize));
        }
        if is_among(&name, "min max") && result.any(&is_float) && callee.path.segments.len() > 1 {
            self.doubt(Doubt::Rules);
        }
        if !is_capitalised(&name) && !self.context.is_constant_member(&name) {
            self.at_run_time();
        }
        *call.func = Expr::Path(callee);
        None
    }

    /// A function of a scalar type, with its receiver among the arguments.
    fn of_scalar(
        &mut self,
        name: &Ident,
        owner: &Ty,
        arguments: Vec<(TokenStream, &Ty)>,
        result: &Ty,
    ) -> Option<TokenStream> {
        let Some(scalar) = owner.scalar() else {
            self.require(false);
            return None;
        };
        let (ty, is_float) = (spelled(owner), scalar.is_float());
        let mut values = Vec::from_iter(arguments.iter().map(|(value, ty)| read(value, ty)));
        if let ([(_, from)], true) = (&arguments[..], is_among(name, CONVERSIONS)) {
            // It may be a conversion of the user's.
            let is_cast = from.referent().0.scalar().is_some() && result.scalar().is_some();
            self.require(*result != Ty::Unknown && **from != Ty::Unknown);
            return is_cast.then(|| self.converted(values.remove(0), from.referent().0, result));
        }
        if let [_, count] = &mut values[..] {
            // A cast would hide from rustc what type is expected.
            if is_among(name, WITH_COUNTS) && *arguments[1].1 != Ty::Scalar(Scalar::U32) {
                *count = quote!(#count as ::core::primitive::u32);
            } else if name == "powi" {
                *count = quote!(#count as ::core::primitive::i32);
            }
        }
        if is_among(name, "min max clamp default clone") && !is_float
            || is_float && !is_among(name, "to_bits from_bits min max abs")
        {
            self.at_run_time();
        }
        let is_rusts = match name {
            _ if let ([left, right], true) = (&values[..], is_among(name, "cmp partial_cmp total_cmp")) => {
                self.at_run_time();
                self.require(name != "cmp" || !is_float);
                return Some(quote!(#ty::#name(&#left, &#right)));
            }
            _ if name == "clone" => return values.pop(),
            _ if scalar.is_integer() && is_among(name, "abs pow") => {
                let name = format_ident!("wrapping_{name}");
                return Some(quote!(#ty::#name(#(#values),*)));
            }
            _ if is_half(owner) && is_among(name, OF_FLOATS) => {
                self.at_run_time();
                let widened =
                    values.iter().zip(&arguments).map(|(value, (_, ty))| match is_half(ty.referent().0) {
                        true => quote!(#value.to_f32()),
                        false => value.clone(),
                    });
                return Some(quote!(#ty::from_f32(::core::primitive::f32::#name(#(#widened),*))));
            }
            _ if is_among(name, OF_ANY_SCALAR) => true,
            _ if scalar.is_integer() => is_among(name, OF_INTEGERS) || is_among(name, OF_BYTES),
            _ if is_float => {
                is_among(name, TESTS_OF_FLOATS)
                    || is_among(name, OF_BYTES)
                    || is_primitive(owner) && (is_among(name, OF_FLOATS) || is_among(name, OF_WIDE_FLOATS))
            }
            _ => scalar == Scalar::Bool && is_among(name, "then then_some"),
        };
        self.require(is_rusts);
        self.doubt(if is_of_gpu(name) { Doubt::Gpu } else { Doubt::None });
        is_rusts.then(|| quote!(#ty::#name(#(#values),*)))
    }

    /// The type of a range that is only stepped and reversed, and whether it is stepped. A `for` makes no value of one.
    fn counted_range(&self, expr: &Expr) -> Option<(Ty, bool)> {
        match ungroup(expr) {
            Expr::MethodCall(call) if is_among(&call.method, "rev step_by") => self
                .counted_range(&call.receiver)
                .map(|(ty, is_stepped)| (ty, is_stepped || call.method == "step_by")),
            Expr::Range(range) => {
                let name =
                    if let syn::RangeLimits::Closed(_) = range.limits { "RangeInclusive" } else { "Range" };
                let arguments = vec![self.type_of(range.end.as_ref()?).clone()];
                Some((
                    Ty::Named(Named { name: name.into(), home: None, arguments, fields: Vec::new() }),
                    false,
                ))
            }
            _ => None,
        }
    }

    pub(super) fn method(&mut self, call: &mut ExprMethodCall, result: &Ty) -> Option<TokenStream> {
        let (name, whole) = (call.method.clone(), self.type_of(&call.receiver));
        let (receiver, is_declared) = (whole.referent().0, self.context.declares_member(&name));
        let types = Vec::from_iter(call.args.iter().map(|argument| self.type_of(argument)));
        self.operators.extend((name == "into" && receiver.scalar().is_none()).then(|| "from".into()));
        let range = self.counted_range(&call.receiver);
        let is_slice = matches!(receiver, Ty::Array(..) | Ty::Slice(_));
        let is_mutable = match is_slice {
            true if is_among(&name, OF_MUTABLE_SLICES)
                || name == "swap"
                || name_of(&name).ends_with("_mut") =>
            {
                true
            }
            _ if receiver.library_name().is_some() => {
                is_among(&name, "next take replace as_mut insert get_or_insert")
            }
            _ => self
                .context
                .receivers(&name)
                .any(|receiver| matches!(receiver.kind, syn::ReceiverKind::Reference(_, _, Some(_)))),
        };
        let escapes =
            result.any(&|ty| matches!(ty, Ty::Reference { .. } | Ty::Unknown) || ty.library_name().is_some());
        self.within(&mut call.receiver, Access { escapes, ..if is_mutable { WRITE } else { READ } });
        let support = support();
        if let (Ty::Array(element, _) | Ty::Slice(element), true) = (receiver, name == "swap") {
            self.at_run_time();
            let places = Vec::from_iter(call.args.iter_mut().map(|index| self.position(index)));
            let slice = dereferenced(&call.receiver, whole);
            return Some(match has_zero(element) && self.context.has_zeros(element) {
                true => quote!(#support::swap(#(#places,)* &mut #slice)),
                false => quote!(#slice.swap(#(#places as ::core::primitive::usize),*)),
            });
        }
        call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
        call.turbofish.iter_mut().for_each(|list| self.visit_angle_bracketed_generic_arguments_mut(list));
        let is_languages = crate::builtins::member_names().any(|known| name == known);
        if receiver.scalar().is_some() && (is_languages || !is_declared) {
            let given = call.args.iter().map(ToTokens::to_token_stream).zip(types);
            let arguments = [(call.receiver.to_token_stream(), whole)].into_iter().chain(given).collect();
            return self.of_scalar(&name, receiver, arguments, result);
        }
        if !(is_slice && is_among(&name, "len is_empty") || self.context.is_constant_member(&name)) {
            self.at_run_time();
        }
        match receiver {
            Ty::Unknown | Ty::Pointer { .. } => self.require(range.is_some()),
            Ty::Parameter(parameter) => self.doubt(bounds::check_method(self.context, parameter, &name)),
            _ if is_slice => {
                let lists = [OF_SLICES, OF_MUTABLE_SLICES, WITH_SIZES, "len"];
                self.require(is_declared || lists.iter().any(|list| is_among(&name, list)));
                self.doubt(if is_of_gpu(&name) { Doubt::Gpu } else { Doubt::None });
            }
            _ => {}
        }
        if matches!(receiver, Ty::Named(named) if named.home.is_some()) && is_declared {
            return None;
        }
        if let ([count], true) = (&types[..], is_among(&name, WITH_SIZES)) {
            self.require(count.is_integer());
            let count = &call.args[0];
            call.args[0] = Expr::Verbatim(quote!((#count) as ::core::primitive::usize));
        }
        // Rust can run these backwards only if it can count them in a `usize`.
        let (receiver, is_counted) = match &range {
            Some((range, is_stepped)) => (range, *is_stepped),
            None => {
                (receiver, matches!(receiver.library_name(), Some("Stride" | "Enumerate" | "Zip" | "Take")))
            }
        };
        if name == "rev" && is_counted {
            let is_uncounted = |ty: &Ty| {
                let is_wide = |least: u32| {
                    ty.any(&|ty| ty.is_integer() && ty.scalar().is_some_and(|scalar| scalar.bits() >= least))
                };
                ty.library_name() == Some("Range") && is_wide(64)
                    || ty.library_name() == Some("RangeInclusive") && is_wide(32)
            };
            self.doubt(if receiver.any(&is_uncounted) { Doubt::Rules } else { Doubt::None });
        }
        let (iterator, is_integer) = (&call.receiver, result.is_integer());
        match &*name_of(&name) {
            "len" | "count" if is_integer => {
                Some(self.converted(call.to_token_stream(), &Ty::Size(Scalar::U64), result))
            }
            "position"
                if let Ty::Named(option) = result
                    && let [index] = &option.arguments[..]
                    && index.is_integer() =>
            {
                let ty = spelled(index);
                Some(quote!(#call.map(|index| index as #ty)))
            }
            // The halves' own `sum` rounds only once.
            "sum" | "product" if is_half(result) => {
                let (ty, is_sum) = (spelled(result), name == "sum");
                let (start, operator) =
                    if is_sum { (quote!(NEG_ZERO), quote!(+)) } else { (quote!(ONE), quote!(*)) };
                Some(quote!(#support::fold(#iterator, #ty::#start, |a, b| a #operator b)))
            }
            "sum" | "product" if is_primitive(result) && !is_integer => {
                let ty = spelled(result);
                Some(quote!(#iterator.#name::<#ty>()))
            }
            "min" | "max" if result.any(&is_float) => {
                self.doubt(Doubt::Rules);
                None
            }
            "sum" | "product" if is_integer => {
                let (ty, is_sum) = (spelled(result), name == "sum");
                let (start, operation) = if is_sum {
                    (quote!(0), quote!(wrapping_add))
                } else {
                    (quote!(1), quote!(wrapping_mul))
                };
                Some(quote!(#support::fold(#iterator, #start, #ty::#operation)))
            }
            _ => None,
        }
    }
}
