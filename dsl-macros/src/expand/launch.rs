//! Writes `launch` and `launch_with`, whose arguments mirror the kernel's.

use super::host_types::{TypeParameters, host_type, optional_part, part};
use crate::lower::Kernel;
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::{FnArg, ItemFn};
use wavesmith_runtime::ir::{ArgumentKind, Type};

/// One argument of `launch`.
struct HostArgument {
    ty: TokenStream,
    /// The expression that hands it over.
    handed: TokenStream,
    /// What a struct must implement. As a `where` clause it fails only a call, so that a kernel whose struct Rust cannot
    /// pass can still be compiled and bundled.
    bound: Option<TokenStream>,
}

fn host_argument(
    name: &Ident,
    kind: &ArgumentKind,
    written: Option<&syn::Type>,
    types: TypeParameters,
) -> HostArgument {
    let named = |ty: &Type, written, bound: TokenStream| match types.host_type(ty, written) {
        Some(named) if ty.contains(&|part| matches!(part, Type::Record(_))) => {
            (named.clone(), Some(quote!(for<'__any> #named: #bound)))
        }
        named => (named.unwrap_or_else(|| quote!(impl #bound)), None),
    };
    let buffer = |element: &Type, mutable: bool| {
        let (element, bound) =
            named(element, written.and_then(|it| part(it, 0)), quote!(::wavesmith::Element));
        (quote!(Buffer<#element>), quote!(buffer), mutable, bound)
    };
    let (ty, constructor, mutable, bound) = match kind {
        &ArgumentKind::Matrix { element, mutable } => {
            let element = host_type(&element.into());
            (quote!(Matrix<#element>), quote!(matrix), mutable, None)
        }
        &ArgumentKind::Tensor { element, mutable, rank } => {
            let (element, rank) = (host_type(&element.into()), usize::from(rank));
            (quote!(Tensor<#element, #rank>), quote!(tensor), mutable, None)
        }
        ArgumentKind::Slice { element, mutable } => buffer(element, *mutable),
        ArgumentKind::Value(Type::Pointer { element, mutable }) => buffer(element, *mutable),
        // After a mistake, a caller may pass anything.
        ArgumentKind::Value(Type::Unknown(_)) => {
            return HostArgument { ty: quote!(impl ::core::marker::Sized), handed: quote!(), bound: None };
        }
        ArgumentKind::Value(ty) => {
            let (ty, bound) = named(ty, written, quote!(::wavesmith::__private::Bytes));
            return HostArgument { ty, handed: quote!(::wavesmith::__private::Arg::value(#name)), bound };
        }
    };
    // `launch_with` may be given another kernel's code, so it must know what that code may not write.
    let (mutability, shared) = if mutable { (quote!(mut), quote!()) } else { (quote!(), quote!(.shared())) };
    let handed = quote!(::wavesmith::__private::Arg::#constructor(#name) #shared);
    HostArgument { ty: quote!(&#mutability ::wavesmith::#ty), handed, bound }
}

pub fn launchers(function: &ItemFn, kernel: &Kernel, is_sound: bool) -> TokenStream {
    // Hygiene keeps our names apart from the user's.
    let own = |name: &str| Ident::new(name, Span::mixed_site());
    let [device, groups, compiled, cache] = ["device", "groups", "compiled", "cache"].map(own);
    let chosen =
        Vec::from_iter(super::type_parameters(function).into_iter().zip(kernel.types.iter().copied()));
    let written = function.sig.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(argument) => Some(&*argument.ty),
        FnArg::Receiver(_) => None,
    });
    let declared = kernel.graph.declarations.arguments.values();
    let (mut parameters, mut arguments, mut bounds) = (Vec::new(), Vec::new(), Vec::new());
    for ((data, argument), written) in declared.zip(&kernel.arguments).zip(written) {
        let name = argument.name.clone().unwrap_or_else(|| own(&data.name));
        let written = if data.optional { optional_part(written) } else { Some(written) };
        let HostArgument { mut ty, mut handed, bound } =
            host_argument(&name, &argument.kind, written, TypeParameters(&chosen));
        if data.optional {
            ty = quote!(::core::option::Option<#ty>);
            handed = quote!(::wavesmith::__private::Arg::optional(#name.map(|#name| #handed)));
        }
        parameters.push(quote!(#name: #ty));
        arguments.extend(is_sound.then_some(handed));
        bounds.extend(bound);
    }
    let is_unsafe = kernel.graph.declarations.is_unsafe;
    let launch = if is_unsafe { quote!(launch) } else { quote!(launch_safely) };
    let safety = is_unsafe.then(|| {
        let promise = " # Safety\n\n The arguments must meet what the kernel's unsafe code assumes of them.";
        (quote!(#[doc = ""] #[doc = #promise]), quote!(unsafe))
    });
    let (safety, keyword) = safety.unzip();
    let visibility = &function.vis;
    let tolerance = (!is_sound).then(|| quote!(#[allow(unused_variables)]));
    let rest = quote!(#groups: impl ::core::convert::Into<::wavesmith::Groups>, #(#parameters),*);
    let result = quote!(::core::result::Result<(), ::wavesmith::Error> where #(#bounds),*);
    let handed = quote!(::core::convert::Into::into(#groups), &[#(#arguments),*]);
    quote! {
        /// Runs the kernel on that many workgroups, compiling it the first time for each target.
        #safety
        #tolerance
        #visibility #keyword fn launch(#device: &::wavesmith::Device, #rest) -> #result {
            let #cache = {
                static CACHE: ::wavesmith::__private::Cache = ::wavesmith::__private::Cache::new();
                &CACHE
            };
            #cache.launch(Self::kernel, #device, #handed)
        }

        /// Runs this kernel as it was compiled, perhaps with options.
        #safety
        #tolerance
        #visibility #keyword fn launch_with(
            #device: &::wavesmith::Device,
            #compiled: &::wavesmith::Compiled,
            #rest
        ) -> #result {
            ::wavesmith::__private::#launch(#device, #compiled, #handed)
        }
    }
}
