//! Small questions about Rust's syntax, which every stage asks.

use proc_macro2::{TokenStream, TokenTree};
use syn::{
    AngleBracketedGenericArguments, Arm, Expr, ExprMethodCall, GenericArgument, Ident, Pat, PathArguments,
    PathSegment,
};
use wavesmith_runtime::ir::Scalar;

pub fn name_of(ident: &Ident) -> String {
    let name = ident.to_string();
    name.strip_prefix("r#").map(String::from).unwrap_or(name)
}

/// The expression inside any parentheses, and the invisible ones of `macro_rules!`.
pub fn ungroup(mut expr: &Expr) -> &Expr {
    loop {
        expr = match expr {
            Expr::Group(group) if group.attrs.is_empty() => &group.expr,
            Expr::Paren(paren) if paren.attrs.is_empty() => &paren.expr,
            _ => return expr,
        };
    }
}

pub fn ungroup_type(mut ty: &syn::Type) -> &syn::Type {
    loop {
        ty = match ty {
            syn::Type::Group(group) => &group.elem,
            syn::Type::Paren(paren) => &paren.elem,
            _ => return ty,
        };
    }
}

/// The expression's one identifier, if that is all it is.
pub fn as_ident(expr: &Expr) -> Option<&Ident> {
    match ungroup(expr) {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        _ => None,
    }
}

pub fn last_segment(path: &syn::Path) -> &PathSegment {
    path.segments.last().expect("a path has a segment")
}

pub fn member_name(member: &syn::Member) -> String {
    match member {
        syn::Member::Named(name) => name_of(name),
        syn::Member::Unnamed(index) => index.index.to_string(),
    }
}

pub fn split_guard(arm: &Arm) -> (&Pat, Option<&Expr>) {
    match &arm.pat {
        Pat::Guard(guarded) => (&guarded.pat, Some(&guarded.guard)),
        pattern => (pattern, None),
    }
}

pub fn scalar_named(name: &str) -> Option<Scalar> {
    Scalar::ALL.into_iter().find(|scalar| scalar.name() == name)
}

/// The scalar that a type names outright.
pub fn scalar_type(ty: &syn::Type) -> Option<Scalar> {
    let syn::Type::Path(path) = ungroup_type(ty) else { return None };
    let [segment] = significant(&path.path)[..] else { return None };
    scalar_named(&name_of(&segment.ident))
}

pub fn is_size(ty: &syn::Type) -> bool {
    matches!(ungroup_type(ty), syn::Type::Path(path) if path.path.is_ident("usize"))
}

/// The segments of a path, less the crates and modules that the language's own names can come through.
pub fn significant(path: &syn::Path) -> Vec<&PathSegment> {
    let modules =
        ["std", "core", "primitive", "half", "wavesmith", "prelude", "lang", "sync", "atomic", "mem"];
    let is_module = |segment: &&PathSegment| modules.iter().any(|module| segment.ident == module);
    if path.segments.len() == 1 {
        return vec![&path.segments[0]];
    }
    // The crate may have been renamed.
    let root = usize::from(path.segments[1].ident == "prelude" || path.segments[1].ident == "lang");
    let skipped =
        (root + path.segments.iter().skip(root).take_while(is_module).count()).min(path.segments.len() - 1);
    path.segments.iter().skip(skipped).collect()
}

/// A name, and the generic arguments after it.
#[derive(Clone, Copy)]
pub struct Generic<'a> {
    pub name: &'a Ident,
    pub arguments: Option<&'a AngleBracketedGenericArguments>,
}

impl<'a> Generic<'a> {
    /// Those that are types or numbers.
    pub fn given(self) -> Vec<&'a GenericArgument> {
        let all = self.arguments.iter().flat_map(|list| &list.args);
        all.filter(|argument| matches!(argument, GenericArgument::Type(_) | GenericArgument::Const(_)))
            .collect()
    }
}

impl<'a> From<&'a Ident> for Generic<'a> {
    fn from(name: &'a Ident) -> Self {
        Generic { name, arguments: None }
    }
}

impl<'a> From<&'a PathSegment> for Generic<'a> {
    fn from(segment: &'a PathSegment) -> Self {
        let arguments =
            if let PathArguments::AngleBracketed(list) = &segment.arguments { Some(list) } else { None };
        Generic { name: &segment.ident, arguments }
    }
}

impl<'a> From<&'a ExprMethodCall> for Generic<'a> {
    fn from(call: &'a ExprMethodCall) -> Self {
        Generic { name: &call.method, arguments: call.turbofish.as_ref() }
    }
}

/// All those among the tokens, at any depth.
pub fn identifiers(tokens: TokenStream) -> Vec<Ident> {
    let within = |token| match token {
        TokenTree::Ident(name) => vec![name],
        TokenTree::Group(group) => identifiers(group.stream()),
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(within).collect()
}
