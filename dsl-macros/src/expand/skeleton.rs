//! Writes the kernel's names alone, as a function that is never called.
//!
//! It lets an editor find and rename variables. It also has rustc, which can see hygiene, confirm each use
//! where two locals print alike: every local has a type of its own, and the use demands the one that we chose.

use crate::scope::Mention;
use proc_macro2::TokenStream;
use quote::quote;

pub fn skeleton(mentions: &[Mention]) -> TokenStream {
    let body = block(&mut mentions.iter());
    quote! {
        const _: () = {
            #[allow(unused, non_snake_case, clippy::all, clippy::pedantic, clippy::nursery)]
            fn __names() #body
        };
    }
}

fn block<'a>(mentions: &mut impl Iterator<Item = &'a Mention>) -> TokenStream {
    let mut statements = TokenStream::new();
    while let Some(mention) = mentions.next() {
        statements.extend(match mention {
            Mention::Open => block(mentions),
            Mention::Close => break,
            Mention::Bind(name, serial) => quote!(let #name = ::wavesmith::__private::Local::<#serial>;),
            Mention::Use(name, None) => quote!(let _ = #name;),
            Mention::Use(name, Some(serial)) => quote!(::wavesmith::__private::same_local::<#serial>(#name);),
        });
    }
    quote!({ #statements })
}
