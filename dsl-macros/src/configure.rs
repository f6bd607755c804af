//! Applies `#[cfg]`, `#[cfg_attr]` and `cfg!` inside a kernel, which rustc leaves to the macro. A `debug_assert!` is an
//! `assert!` under `cfg!(debug_assertions)`.
//!
//! A macro cannot test a condition, but it can write itself out again for either answer, under that condition and its
//! opposite. Each round settles one, leaving `#[cfg(false)]` on what is to go; the last takes those away.

use crate::{groups, items, statement_attrs};
use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, ImplItem, Item, ItemFn, ItemMod, Stmt, TraitItem};

/// What to write in place of a kernel that has conditions to settle.
pub fn kernel(options: &TokenStream, function: &mut ItemFn) -> Option<TokenStream> {
    let tokens = quote!(#[::wavesmith::kernel(#options)] #function);
    let Some(condition) = first_condition(tokens.clone()) else {
        Pruner.visit_item_fn_mut(function);
        return None;
    };
    let [met, unmet] = [true, false].map(|holds| settle(tokens.clone(), &condition.to_string(), holds));
    Some(quote!(#[cfg(#condition)] #met #[cfg(not(#condition))] #unmet))
}

/// The same for a module. Those of its items that are the host's alone are left to rustc.
pub fn module(module: &mut ItemMod) -> Option<TokenStream> {
    let is_ours = items::is_in_language;
    let content = &mut module.content.as_mut().expect("it is written out").1;
    let mut ours = content.iter().filter(|item| is_ours(item));
    let Some(condition) = ours.find_map(|item| first_condition(item.to_token_stream())) else {
        content.retain(|item| !is_dead(items::attributes(item)));
        content.iter_mut().filter(|item| is_ours(item)).for_each(|item| Pruner.visit_item_mut(item));
        return None;
    };
    let [met, unmet] = [true, false].map(|holds| {
        let mut module = module.clone();
        for item in module.content.iter_mut().flat_map(|(_, content)| content).filter(|item| is_ours(item)) {
            *item = Item::Verbatim(settle(item.to_token_stream(), &condition.to_string(), holds));
        }
        quote!(#[::wavesmith::kernels] #module)
    });
    Some(quote!(#[cfg(#condition)] #met #[cfg(not(#condition))] #unmet))
}

/// One of the forms, taken apart.
struct Conditional {
    /// How many tokens it is.
    length: usize,
    word: Ident,
    is_macro: bool,
    condition: TokenStream,
    /// Those of `cfg_attr`.
    attributes: Vec<TokenStream>,
    /// For `debug_assert!` and its kin, the call of the plain assertion.
    assertion: Option<TokenStream>,
}

/// What is inside the invisible brackets of `macro_rules!`, if that is all there is.
fn unwrapped(tokens: TokenStream) -> Vec<TokenTree> {
    match &tokens.into_iter().collect::<Vec<_>>()[..] {
        [TokenTree::Group(group)] if group.delimiter() == Delimiter::None => unwrapped(group.stream()),
        tokens => tokens.to_vec(),
    }
}

fn is_punct(token: &TokenTree, symbol: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == symbol)
}

impl Conditional {
    /// The one that the tokens start with, unless it is settled.
    fn at(tokens: &[TokenTree]) -> Option<Self> {
        Conditional::cfg(tokens).or_else(|| Conditional::debug_assertion(tokens))
    }

    fn debug_assertion(tokens: &[TokenTree]) -> Option<Self> {
        let is_prefix = |token: &&TokenTree| {
            is_punct(token, ':') || matches!(token, TokenTree::Ident(name) if name == "std" || name == "core")
        };
        let (path, call) = tokens.split_at(tokens.iter().take_while(is_prefix).count());
        let [TokenTree::Ident(word), bang, TokenTree::Group(arguments), ..] = call else { return None };
        let plain = ["assert", "assert_eq", "assert_ne"]
            .into_iter()
            .find(|plain| is_punct(bang, '!') && *word == format!("debug_{plain}"))?;
        // The colon after a field's name is no part of a path.
        if path.iter().take_while(|token| is_punct(token, ':')).count() % 2 == 1 {
            return None;
        }
        let plain = Ident::new(plain, word.span());
        Some(Conditional {
            length: path.len() + 3,
            word: word.clone(),
            is_macro: true,
            condition: quote!(debug_assertions),
            attributes: Vec::new(),
            assertion: Some(quote!(#(#path)* #plain #bang #arguments)),
        })
    }

    fn cfg(tokens: &[TokenTree]) -> Option<Self> {
        let (word, list, is_macro) = match tokens {
            [TokenTree::Ident(word), bang, TokenTree::Group(list), ..]
                if word == "cfg" && is_punct(bang, '!') =>
            {
                (word.clone(), list.stream(), true)
            }
            [hash, TokenTree::Group(group), ..] if is_punct(hash, '#') => {
                match &unwrapped(group.stream())[..] {
                    [TokenTree::Ident(word), TokenTree::Group(list)]
                        if word == "cfg" || word == "cfg_attr" =>
                    {
                        (word.clone(), list.stream(), false)
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        let list: Vec<_> = list.into_iter().collect();
        let mut parts =
            list.split(|token| is_punct(token, ',')).map(|part| TokenStream::from_iter(part.to_vec()));
        let condition = parts.next()?;
        let attributes: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
        let is_settled = word == "cfg" && !is_macro && condition.to_string() == "false";
        let is_sound = !condition.is_empty() && (word == "cfg_attr" || attributes.is_empty());
        let length = 2 + usize::from(is_macro);
        (is_sound && !is_settled).then_some(Conditional {
            length,
            word,
            is_macro,
            condition,
            attributes,
            assertion: None,
        })
    }

    fn settled(&self, holds: bool) -> TokenStream {
        let (span, attributes) = (self.word.span(), &self.attributes);
        match holds {
            // One that is switched off is still checked, as in Rust.
            _ if let Some(call) = &self.assertion => {
                if holds {
                    call.clone()
                } else {
                    quote_spanned!(span=> if false { #call })
                }
            }
            _ if self.is_macro => syn::LitBool::new(holds, span).into_token_stream(),
            true => quote_spanned!(span=> #(#[#attributes])*),
            false if self.word == "cfg" => quote_spanned!(span=> #[cfg(false)]),
            false => TokenStream::new(),
        }
    }
}

fn first_condition(tokens: TokenStream) -> Option<TokenStream> {
    let tokens: Vec<_> = tokens.into_iter().collect();
    (0..tokens.len()).find_map(|index| match (Conditional::at(&tokens[index..]), &tokens[index]) {
        (Some(conditional), _) => Some(conditional.condition),
        (None, TokenTree::Group(group)) => first_condition(group.stream()),
        _ => None,
    })
}

fn settle(tokens: TokenStream, condition: &str, holds: bool) -> TokenStream {
    let (tokens, mut output) = (tokens.into_iter().collect::<Vec<_>>(), TokenStream::new());
    let mut rest = &tokens[..];
    while let Some(token) = rest.first() {
        let found = Conditional::at(rest).filter(|found| found.condition.to_string() == condition);
        rest = &rest[found.as_ref().map_or(1, |found| found.length)..];
        match (found, token) {
            (Some(found), _) => output.extend(found.settled(holds)),
            (None, TokenTree::Group(group)) if first_condition(group.stream()).is_some() => {
                output.extend([groups::refilled(group, settle(group.stream(), condition, holds))]);
            }
            (None, _) => output.extend([token.clone()]),
        }
    }
    output
}

fn is_dead(attributes: &[Attribute]) -> bool {
    let is_false = |list: &syn::MetaList| list.path.is_ident("cfg") && list.tokens.to_string() == "false";
    attributes.iter().any(|attribute| attribute.meta.require_list().is_ok_and(is_false))
}

fn prune<T, P: Default>(list: &mut Punctuated<T, P>, attributes: impl Fn(&T) -> &[Attribute]) {
    if list.iter().any(|element| is_dead(attributes(element))) {
        *list = std::mem::take(list).into_iter().filter(|element| !is_dead(attributes(element))).collect();
    }
}

/// Takes away all that Rust would.
struct Pruner;

impl VisitMut for Pruner {
    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        block.stmts.retain(|statement| {
            !is_dead(match statement {
                Stmt::Local(local) => &local.attrs,
                Stmt::Item(item) => items::attributes(item),
                Stmt::Expr(expr, _) => statement_attrs::leading_attributes(expr),
                Stmt::Macro(call) => &call.attrs,
            })
        });
        visit_mut::visit_block_mut(self, block);
    }

    fn visit_signature_mut(&mut self, signature: &mut syn::Signature) {
        prune(&mut signature.inputs, |input| match input {
            syn::FnArg::Typed(typed) => &typed.attrs,
            syn::FnArg::Receiver(receiver) => &receiver.attrs,
        });
        visit_mut::visit_signature_mut(self, signature);
    }

    fn visit_generics_mut(&mut self, generics: &mut syn::Generics) {
        prune(&mut generics.params, |parameter| match parameter {
            syn::GenericParam::Const(parameter) => &parameter.attrs,
            syn::GenericParam::Type(parameter) => &parameter.attrs,
            syn::GenericParam::Lifetime(parameter) => &parameter.attrs,
        });
        visit_mut::visit_generics_mut(self, generics);
    }

    fn visit_fields_named_mut(&mut self, fields: &mut syn::FieldsNamed) {
        prune(&mut fields.named, |field| &field.attrs);
        visit_mut::visit_fields_named_mut(self, fields);
    }

    fn visit_fields_unnamed_mut(&mut self, fields: &mut syn::FieldsUnnamed) {
        prune(&mut fields.unnamed, |field| &field.attrs);
        visit_mut::visit_fields_unnamed_mut(self, fields);
    }

    fn visit_item_enum_mut(&mut self, item: &mut syn::ItemEnum) {
        prune(&mut item.variants, |variant| &variant.attrs);
        visit_mut::visit_item_enum_mut(self, item);
    }

    fn visit_item_impl_mut(&mut self, block: &mut syn::ItemImpl) {
        block.items.retain(|member| {
            !is_dead(match member {
                ImplItem::Const(member) => &member.attrs,
                ImplItem::Fn(member) => &member.attrs,
                ImplItem::Type(member) => &member.attrs,
                _ => &[],
            })
        });
        visit_mut::visit_item_impl_mut(self, block);
    }

    fn visit_item_trait_mut(&mut self, block: &mut syn::ItemTrait) {
        block.items.retain(|member| {
            !is_dead(match member {
                TraitItem::Const(member) => &member.attrs,
                TraitItem::Fn(member) => &member.attrs,
                TraitItem::Type(member) => &member.attrs,
                _ => &[],
            })
        });
        visit_mut::visit_item_trait_mut(self, block);
    }

    fn visit_pat_struct_mut(&mut self, pattern: &mut syn::PatStruct) {
        prune(&mut pattern.fields, |field| &field.attrs);
        visit_mut::visit_pat_struct_mut(self, pattern);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Array(syn::ExprArray { elems: list, .. })
            | Expr::Tuple(syn::ExprTuple { elems: list, .. })
            | Expr::Call(syn::ExprCall { args: list, .. })
            | Expr::MethodCall(syn::ExprMethodCall { args: list, .. }) => {
                prune(list, statement_attrs::attributes)
            }
            Expr::Match(cases) => cases.arms.retain(|arm| !is_dead(&arm.attrs)),
            Expr::Struct(literal) => prune(&mut literal.fields, |field| &field.attrs),
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }
}
