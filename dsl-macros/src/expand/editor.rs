//! Writes what rust-analyzer gets in place of the skeleton and of a module's items. rustc never sees it.
//!
//! A body cannot be given to the editor as it is, which would find mistakes in all that is not Rust. So each variable is
//! declared with the type that lowering inferred, and each other name is used in a statement of its own.

use super::mentions::{Binding, Detail, Mention};
use crate::builtins::Owner;
use crate::link::{Link, Unit};

use crate::syntax::as_ident;
use crate::typed::{Named, Ty, Types};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use std::sync::LazyLock;
use syn::{Expr, Ident, ImplItem, Item, TraitItem, parse_quote};

/// Whether the macro is running for rust-analyzer, which has a process of its own for that.
pub fn is_active() -> bool {
    static IS_ACTIVE: LazyLock<bool> = LazyLock::new(|| {
        let program = std::env::current_exe().unwrap_or_default();
        program.file_name().is_some_and(|name| name.to_string_lossy().contains("rust-analyzer"))
    });
    *IS_ACTIVE
}

/// What the editor puts where a name is missing.
pub const MISSING: &str = "__ra_fixup";
/// What it puts at the cursor, to see where that goes in the expansion.
const CURSOR: &str = "raCompletionMarker";

/// The editor mends unfinished code before a macro sees it, and takes its mends out of the result again. This keeps them, for
/// tokens that another macro is to parse.
pub fn mended(tokens: TokenStream) -> TokenStream {
    let keep = |token: &mut TokenTree| {
        if format!("{:?}", token.span()).contains("Fixup") {
            token.set_span(Span::call_site());
        }
    };
    if is_active() { changed(tokens, &keep) } else { tokens }
}

/// The item for any job but its own. The editor completes at the first copy of the cursor, which must be in the skeleton.
pub fn without_cursor(item: &Item) -> Item {
    let remove = |token: &mut TokenTree| {
        if let TokenTree::Ident(name) = token
            && let Some((before, after)) = name.to_string().trim_start_matches("r#").split_once(CURSOR)
        {
            let rest = syn::parse_str(&format!("{before}{after}"));
            *name = rest.unwrap_or_else(|_| Ident::new(MISSING, Span::call_site()));
        }
    };
    syn::parse2(changed(mended(item.to_token_stream()), &remove)).unwrap_or_else(|_| item.clone())
}

/// Imports all the language's names.
pub fn language() -> TokenStream {
    quote!(
        #[allow(unused_imports)]
        use ::wavesmith::__private::{builtins::*, floats::*};
    )
}

/// The item without the bodies that have skeletons: its own, or those of the members that `has_skeleton` accepts by their
/// places.
pub fn outline(item: &Item, has_skeleton: impl Fn(usize) -> bool) -> Item {
    let empty = |signature: &mut syn::Signature, body: &mut syn::Block| {
        for input in &mut signature.inputs {
            if let syn::FnArg::Typed(input) = input {
                // The skeleton has the variable itself.
                let name =
                    if let syn::Pat::Ident(name) = &*input.pat { name.ident.to_string() } else { "_".into() };
                *input.pat = syn::Pat::Verbatim(name.parse().unwrap_or_default());
                input.attrs.clear();
            }
        }
        let arguments = signature.inputs.iter().filter_map(|input| match input {
            syn::FnArg::Typed(input) => {
                Some(&input.pat).filter(|name| name.to_token_stream().to_string() != "_")
            }
            syn::FnArg::Receiver(_) => None,
        });
        *body = parse_quote!({ let _ = (#(#arguments,)*); loop {} });
    };
    let mut item = item.clone();
    match &mut item {
        Item::Fn(function) => empty(&mut function.sig, &mut function.block),
        Item::Impl(block) => {
            for (_, member) in block.items.iter_mut().enumerate().filter(|(index, _)| has_skeleton(*index)) {
                if let ImplItem::Fn(member) = member {
                    empty(&mut member.sig, &mut member.block);
                }
            }
        }
        Item::Trait(block) => {
            for (_, member) in block.items.iter_mut().enumerate().filter(|(index, _)| has_skeleton(*index)) {
                if let TraitItem::Fn(syn::TraitItemFn { sig, default: Some(body), .. }) = member {
                    empty(sig, body);
                }
            }
        }
        _ => {}
    }
    item
}

pub struct Writer<'a> {
    pub types: &'a Types,
    pub unit: &'a Unit,
}

impl Writer<'_> {
    /// `generics` are all those that the function sees.
    pub fn function(&self, generics: TokenStream, mentions: &[Mention]) -> TokenStream {
        let (language, body) = (language(), self.block(&mut mentions.iter()));
        quote! {
            const _: () = {
                #language
                fn __any<T>() -> T { loop {} }
                fn __number<T>() -> impl NumberMethods + ::core::ops::Deref<Target = T> { loop {} }
                fn __memory<T: ?Sized, E>() -> impl MemoryMethods<E> + ::core::ops::Deref<Target = T> { loop {} }
                fn __matrix<E>() -> impl MatrixMethods<E> { loop {} }
                #[allow(nonstandard_style)]
                fn __names<#generics>() #body
            };
        }
    }

    fn block<'m>(&self, mentions: &mut impl Iterator<Item = &'m Mention>) -> TokenStream {
        let mut statements = TokenStream::new();
        while let Some(mention) = mentions.next() {
            statements.extend(match mention {
                Mention::Open => self.block(mentions),
                Mention::Close => break,
                Mention::Bind(Binding { name, lint, written, .. }) => {
                    let ty = match (self.types.of_binding(name), written) {
                        (Ty::Unknown, Some(written)) => unplaced(written.to_token_stream()),
                        (ty, _) => self.spelled(ty),
                    };
                    quote!(#lint let #name: #ty = __any();)
                }
                Mention::Use(name, _) => quote!(let _ = #name;),
                Mention::Detail(detail) => self.detail(detail),
            });
        }
        quote!({ #statements })
    }

    fn detail(&self, detail: &Detail) -> TokenStream {
        match detail {
            Detail::Path(path) if path.path.segments[0].ident == "self" && path.path.segments.len() == 1 => {
                quote!()
            }
            Detail::Path(path) => quote!(let _ = #path;),
            Detail::Type(ty) => quote!(let _: #ty;),
            Detail::Member(path, member) => quote!(let #path { #member: _, .. } = __any() else { loop {} };),
            Detail::Item(item) => outline(item, |_| true).into_token_stream(),
            Detail::Field(base, member) => {
                let base = self.receiver(base).0;
                quote!(let _ = #base.#member;)
            }
            Detail::Method(receiver, name, count) => match self.receiver(receiver) {
                // Their documentation does not have every number of arguments that they take.
                (_, Some(owner)) if name.to_string().starts_with("atomic_") => {
                    let owner = format_ident!("{}", owner.name());
                    quote!(let _ = #owner::#name;)
                }
                (receiver, _) => {
                    let arguments = vec![quote!(__any()); *count];
                    quote!(let _ = #receiver.#name(#(#arguments),*);)
                }
            },
        }
    }

    /// An expression that has the members of this one, and the trait that documents those which only kernels have.
    fn receiver(&self, expr: &Expr) -> (TokenStream, Option<Owner>) {
        let ty = self.types.of(expr).referent().0;
        let spelled = self.spelled(ty);
        match ty {
            Ty::Unknown if let Some(name) = as_ident(expr) => (unplaced(name.to_token_stream()), None),
            Ty::Scalar(_) | Ty::Size(_) => (quote!(__number::<#spelled>()), Some(Owner::Number)),
            Ty::Array(element, _) | Ty::Slice(element) | Ty::Pointer { to: element, .. } => {
                let element = self.spelled(element);
                (quote!(__memory::<#spelled, #element>()), Some(Owner::Memory))
            }
            Ty::Named(Named { name, home: None, arguments, .. }) => match &**name {
                "Tile" | "WaveTile" => (quote!(__number::<#spelled>()), Some(Owner::Number)),
                "Matrix" | "Tensor" => {
                    let element = self.spelled(arguments.first().unwrap_or(&Ty::Unknown));
                    (quote!(__matrix::<#element>()), Some(Owner::Matrix))
                }
                _ => (quote!(__any::<#spelled>()), None),
            },
            _ => (quote!(__any::<#spelled>()), None),
        }
    }

    fn spelled(&self, ty: &Ty) -> TokenStream {
        let all = |types: &[Ty]| Vec::from_iter(types.iter().map(|ty| self.spelled(ty)));
        let text = |text: &str| text.parse().unwrap_or_else(|_| quote!(_));
        match ty {
            Ty::Unknown | Ty::Callable => quote!(_),
            Ty::Scalar(_) | Ty::Size(_) => text(ty.scalar_name().unwrap_or("_")),
            Ty::Parameter(name) => text(name),
            Ty::Number(number)
                if syn::parse_str::<Ident>(number).is_ok() || number.parse::<u64>().is_ok() =>
            {
                text(number)
            }
            Ty::Number(_) => quote!(_),
            Ty::Array(element, length) => {
                let (element, length) = (self.spelled(element), self.spelled(length));
                quote!([#element; #length])
            }
            Ty::Slice(element) => {
                let element = self.spelled(element);
                quote!([#element])
            }
            Ty::Reference { to, mutable } => {
                let (to, mutability) = (self.spelled(to), mutable.then(|| quote!(mut)));
                quote!(&#mutability #to)
            }
            Ty::Pointer { to, mutable } => {
                let (to, mutability) = (self.spelled(to), if *mutable { quote!(mut) } else { quote!(const) });
                quote!(*#mutability #to)
            }
            Ty::Tuple(parts) => {
                let parts = all(parts);
                quote!((#(#parts,)*))
            }
            Ty::Named(named) => {
                let (path, arguments) = (text(&self.path(named)), all(&named.arguments));
                if arguments.is_empty() { path } else { quote!(#path<#(#arguments),*>) }
            }
        }
    }

    /// A type of another module is found by its own path, or beside any item of that module that has one.
    fn path(&self, Named { name, home, .. }: &Named) -> String {
        let mut links =
            Vec::from_iter(self.unit.modules[0].links.iter().filter_map(|(path, link)| match link {
                Link::Item(id, item) if Some(*id) == *home => Some((item != name, path)),
                _ => None,
            }));
        links.sort();
        let path = links.into_iter().find_map(|(is_other, path)| match is_other {
            false => Some(path.clone()),
            true => path.rsplit_once("::").map(|(module, _)| format!("{module}::{name}")),
        });
        path.unwrap_or_else(|| name.clone())
    }
}

/// The same tokens, at no place that an editor would take for the user's.
fn unplaced(tokens: TokenStream) -> TokenStream {
    changed(tokens, &|token| token.set_span(token.span().located_at(Span::call_site())))
}

fn changed(tokens: TokenStream, change: &impl Fn(&mut TokenTree)) -> TokenStream {
    let each = |token| {
        let mut token = match token {
            TokenTree::Group(group) => crate::groups::refilled(&group, changed(group.stream(), change)),
            token => token,
        };
        change(&mut token);
        token
    };
    tokens.into_iter().map(each).collect()
}
