//! The `#[kernel]` and `#[kernels]` attributes: parse, lower to a graph, check, expand.
//!
//! No stage stops at a mistake. Each is recorded, stands in as a value of the error type, and is reported with
//! the rest beside an expansion that still has the kernel's signature.

mod attrs;
mod expand;
mod hoist;
mod items;
mod lower;
mod module;
mod nesting;
mod scope;
mod spans;
mod suggest;
mod targets;

use proc_macro2::TokenStream;
use spans::Spans;
use wavesmith_runtime::check::check_located;

/// Turns a function into a GPU kernel, which runs once for each work-item.
///
/// The function's name becomes a type with three functions: `kernel()` gives its graph, `launch` compiles it
/// once and runs it, and `launch_with` runs what you compiled with options of your own.
///
/// | Option | Meaning |
/// |---|---|
/// | `workgroup = N` or `(X, Y[, Z])` | Work-items in a group; 256 if left out |
/// | `max_vgprs = N` | It is an error to need more vector registers |
/// | `waves_per_simd = N` | It is an error if fewer waves fit |
/// | `types(f16, bf16)` or `types((f16, f32), ..)` | The choices for the kernel's type parameters: `name::<f16>::launch(..)` |
/// | `targets(gfx942, ..)` | Compiles for these now, so that their errors are rustc's |
///
/// `docs/language.md` in the repository describes the body's language.
#[proc_macro_attribute]
pub fn kernel(options: proc_macro::TokenStream, item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    translate(options.into(), item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Lets the kernels in a module share its functions, constants, type aliases and structs.
///
/// Each function without `#[kernel]` is written in the kernels' language, and is inlined where it is called; the host
/// does not see it. The host does see the constants, types and structs that are `pub`.
#[proc_macro_attribute]
pub fn kernels(options: proc_macro::TokenStream, item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    module::translate(options.into(), item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

fn translate(options: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    nesting::check(options.clone())?;
    nesting::check(item.clone())?;
    let mut function = match syn::parse2(item)? {
        syn::Item::Fn(function) => function,
        _ => return Err(syn::Error::new(proc_macro2::Span::call_site(), "`#[kernel]` goes on a function")),
    };
    hoist::hoist(&mut function.block);
    Ok(translate_function(options, &function, &[]))
}

/// `items` are those of its module that the kernel needs.
fn translate_function(options: TokenStream, function: &syn::ItemFn, items: &[&syn::Item]) -> TokenStream {
    let mut spans = Spans::new(function, items.iter().copied());
    let options = attrs::Options::parse(options, &mut spans);
    let choices = options.choices(function, &mut spans);
    let instance = |types| {
        let mut kernel = lower::lower(function, items, types, &options, &mut spans);
        spans.report(check_located(&mut kernel.graph, &kernel.operands));
        kernel.check_imports(!options.targets.is_empty(), &mut spans);
        targets::compile(&kernel.graph, &options.targets, &mut spans);
        kernel
    };
    let kernels: Vec<_> = choices.into_iter().map(instance).collect();
    expand::expand(function, &kernels, spans.into_errors())
}
