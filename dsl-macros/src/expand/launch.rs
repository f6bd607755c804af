//! Writes `launch` and `launch_with`, whose arguments mirror the kernel's.

use crate::builtins::is_rusts;
use crate::lower::{Kernel, KernelArgument};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::ItemFn;
use wavesmith_runtime::ir::{ArgumentKind, Type};

/// `None` if the type waits for a parameter, or is a mistake.
pub fn host_type(ty: &Type) -> Option<TokenStream> {
    match ty {
        Type::Scalar(scalar) => {
            let name = format_ident!("{}", scalar.name());
            Some(if is_rusts(*scalar) {
                quote!(::core::primitive::#name)
            } else {
                quote!(::wavesmith::#name)
            })
        }
        Type::Size(_) => {
            let name = format_ident!("{ty}");
            Some(quote!(::core::primitive::#name))
        }
        Type::Array(array) => {
            let (element, length) = (host_type(&array.0)?, array.1.number()? as usize);
            Some(quote!([#element; #length]))
        }
        _ => None,
    }
}

/// An argument's type on the host, and the expression that hands it over.
fn host_argument(name: &Ident, kind: &ArgumentKind) -> (TokenStream, TokenStream) {
    // `launch_with` may be given another kernel's code, so it must know what that code may not write.
    let lent = |constructor: TokenStream, mutable: bool| {
        let shared = (!mutable).then(|| quote!(.shared()));
        quote!(::wavesmith::__private::Arg::#constructor(#name) #shared)
    };
    let (element, mutable) = match kind {
        &ArgumentKind::Matrix { element, mutable } => {
            let (element, mutability) = (host_type(&element.into()), mutable.then(|| quote!(mut)));
            return (quote!(&#mutability ::wavesmith::Matrix<#element>), lent(quote!(matrix), mutable));
        }
        &ArgumentKind::Tensor { element, mutable, rank } => {
            let (element, mutability, rank) =
                (host_type(&element.into()), mutable.then(|| quote!(mut)), usize::from(rank));
            return (
                quote!(&#mutability ::wavesmith::Tensor<#element, #rank>),
                lent(quote!(tensor), mutable),
            );
        }
        ArgumentKind::Slice { element, mutable } => (element, *mutable),
        ArgumentKind::Value(Type::Pointer { element, mutable }) => (&**element, *mutable),
        ArgumentKind::Value(ty) => {
            let ty = host_type(ty).unwrap_or_else(|| quote!(impl ::core::marker::Sized));
            return (ty, quote!(::wavesmith::__private::Arg::value(#name)));
        }
    };
    let element = host_type(element).unwrap_or_else(|| quote!(impl ::wavesmith::Element));
    let mutability = mutable.then(|| quote!(mut));
    (quote!(&#mutability ::wavesmith::Buffer<#element>), lent(quote!(buffer), mutable))
}

pub fn launchers(function: &ItemFn, kernel: &Kernel, is_sound: bool) -> TokenStream {
    // Hygiene keeps our names apart from the user's.
    let own = |name: &str| Ident::new(name, Span::mixed_site());
    let [device, groups, compiled, cache] = ["device", "groups", "compiled", "cache"].map(own);
    let declared = kernel.graph.declarations.arguments.values();
    let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
    for (data, KernelArgument { name, kind }) in declared.zip(&kernel.arguments) {
        let name = name.clone().unwrap_or_else(|| own(&data.name));
        let (ty, argument) = host_argument(&name, kind);
        parameters.push(quote!(#name: #ty));
        arguments.extend(is_sound.then_some(argument));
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
    let result = quote!(::core::result::Result<(), ::wavesmith::Error>);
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
