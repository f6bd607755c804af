//! The `#[kernel]` and `#[kernels]` attributes: parse, apply `cfg`, link, lower to a graph, check, expand.
//!
//! No stage stops at a mistake. Each is recorded, stands in as a value of the error type, and is reported with
//! the rest beside an expansion that still has the kernel's signature.

mod attrs;
mod builtins;
mod configure;
mod expand;
mod format_args;
mod free_names;
mod groups;
mod host;
mod imports;
mod items;
mod link;
mod lower;
mod macro_calls;
mod module;
mod nesting;
mod resolve;
mod spans;
mod statement_attrs;
mod suggest;
#[cfg(test)]
mod sweep;
mod syntax;
mod targets;
mod typed;

use link::{Job, Task, Unit};
use proc_macro2::TokenStream;
use spans::Spans;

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

/// Lets the kernels in a module share its functions, constants, types and traits.
///
/// Each function without `#[kernel]` is written in the kernels' language, and is inlined where it is called. Kernels
/// in other modules and crates can use whatever is `pub`, by its path or after a `use`. The host can use it too, unless it
/// needs the GPU.
#[proc_macro_attribute]
pub fn kernels(options: proc_macro::TokenStream, item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    module::translate(options.into(), item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Ends a chain of carriers.
#[doc(hidden)]
#[proc_macro]
pub fn link(tokens: proc_macro::TokenStream) -> proc_macro::TokenStream {
    Job::resume(tokens.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// The language's names, for the test that each is documented.
#[doc(hidden)]
#[proc_macro]
pub fn language(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    builtins::list().into()
}

fn translate(options: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    nesting::check(options.clone())?;
    nesting::check(item.clone())?;
    let options = groups::make_visible(options);
    let mut function = match syn::parse2(groups::make_visible(item))? {
        syn::Item::Fn(function) => Box::new(function),
        _ => return Err(syn::Error::new(proc_macro2::Span::call_site(), "`#[kernel]` goes on a function")),
    };
    if let Some(choice) = configure::kernel(&options, &mut function) {
        return Ok(choice);
    }
    let mut rewriter = imports::Rewriter::default();
    rewriter.kernel(&mut function);
    let job = Job { task: Task::Kernel { options, function }, module: link::Module::default() };
    Ok(rewriter.errors.into_iter().map(syn::Error::into_compile_error).chain([job.start()]).collect())
}

/// The unit has all that the kernel needs, of its own module and of others.
fn translate_kernel(options: TokenStream, mut function: syn::ItemFn, unit: &Unit) -> TokenStream {
    statement_attrs::hoist(&mut function.block);
    let mut spans = Spans::new(Some(&function), unit);
    let options = attrs::Options::parse(options, &mut spans);
    let choices = options.choices(&function, &mut spans);
    let instance = |types: Vec<_>| {
        let kernel = lower::lower(&function, unit, &types, &options, &mut spans);
        if kernel.has_uncalled && !spans.has_errors() {
            lower::audit_kernel(&function, unit, &types, &options, &mut spans);
        }
        targets::compile(&kernel.graph, &options.targets, &mut spans);
        kernel
    };
    let kernels: Vec<_> = choices.into_iter().map(instance).collect();
    // An editor completes a name only if all that is written before it is the same with any other in its place.
    let skeleton = expand::skeleton(
        (function.attrs.clone(), &function.sig, &function.block),
        None,
        &kernels[0].inferred,
        unit,
    );
    [
        expand::unless_mistaken(skeleton, spans.has_errors()),
        link::confirm::library(&kernels[0].library_names),
        expand::expand(&function, &kernels, spans.into_errors()),
    ]
    .into_iter()
    .collect()
}
