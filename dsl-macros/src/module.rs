//! `#[kernels]`: a module whose kernels share its items, and lend the `pub` ones to others.

use crate::expand::editor;
use crate::free_names::FreeNames;
use crate::host::{self, Division, Share};
use crate::imports::{Import, Rewriter};
use crate::items::{self, Index};
use crate::link::{self, Job, Module, ModuleId, Task, Unit, confirm};
use crate::spans::Spans;
use crate::syntax::name_of;
use crate::{configure, groups, lower, nesting};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use std::collections::HashSet;
use syn::{Attribute, Error, Item, ItemFn, ItemMod, Meta, Result, Stmt};

fn is_kernel(attribute: &Attribute) -> bool {
    attribute.path().segments.last().is_some_and(|name| name.ident == "kernel")
}

pub fn translate(options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    nesting::check(item.clone())?;
    if !options.is_empty() {
        return Err(Error::new_spanned(
            options,
            "`#[kernels]` takes no options; each `#[kernel]` has its own",
        ));
    }
    let Item::Mod(mut module @ ItemMod { content: Some(_), .. }) = syn::parse2(groups::make_visible(item))?
    else {
        return Err(Error::new(
            Span::call_site(),
            "`#[kernels]` goes on a module that is written out in braces",
        ));
    };
    if let Some(choice) = configure::module(&mut module) {
        return Ok(choice);
    }
    let content = &mut module.content.as_mut().expect("it has been matched").1;
    let (mut kernels, mut written, mut imports, mut output) =
        (Vec::new(), Vec::new(), Vec::new(), TokenStream::new());
    for item in std::mem::take(content) {
        match item {
            Item::Fn(mut function) if let Some(index) = function.attrs.iter().position(is_kernel) => {
                kernels.push((function.attrs.remove(index), function));
            }
            Item::Use(item) => {
                imports.extend(Import::all_of(&item));
                output.extend(quote!(#[allow(unused_imports)] #item));
            }
            _ if items::is_in_language(&item) => written.push(item),
            _ => item.to_tokens(&mut output),
        }
    }
    written.extend(imports.iter().filter(|import| import.is_glob_of_enum()).filter_map(Import::remainder));

    let (mut rewriter, mut items) = (Rewriter::of_module(&written, &imports), written.clone());
    items.iter_mut().for_each(|item| rewriter.item(item));
    kernels.iter_mut().for_each(|(_, function)| rewriter.kernel(function));
    output.extend(rewriter.errors.into_iter().map(Error::into_compile_error));
    import_traits(&mut items, kernels.iter_mut().map(|(_, function)| function), &imports);

    let inputs = kernels.iter().map(|(_, function)| &function.sig.inputs);
    let division = Division::new(&mut items, &imports, &items::words(quote!(#(#inputs)*)));
    for (item, _) in items.iter_mut().zip(&division.shares).filter(|(_, share)| **share == Share::Host) {
        if let Item::Impl(_) = item {
            *item = Item::Verbatim(TokenStream::new());
        }
    }
    let index = Index::new(&Vec::from_iter(&items));
    output.extend(division.write(&written));
    let copies = editor::is_active().then(|| items.iter().map(editor::without_cursor).collect());
    let shared = Shared { id: ModuleId::new(&module.ident, &items), items, copies, index, division };

    for (attribute, function) in kernels {
        // The attribute is not expanded, but whatever imports it is used.
        let claim = attribute.path().get_ident().map(|name| link::claim(&[(name, false)]));
        output.extend(
            quote!(#[allow(unused, non_camel_case_types, unreachable_pub)] const _: () = { #claim };),
        );
        let options = match attribute.meta {
            Meta::Path(_) => TokenStream::new(),
            meta => meta.require_list()?.tokens.clone(),
        };
        let module = shared.part(shared.index.needed(&items::words(quote!(#options #function))));
        output.extend(Job { task: Task::Kernel { options, function: Box::new(function) }, module }.start());
    }
    output.extend((0..shared.items.len()).map(|serial| shared.start_jobs(serial)));
    let owned =
        written.into_iter().enumerate().filter(|&(serial, _)| shared.division.shares[serial] == Share::Job);
    let owned = Vec::from_iter(owned.filter(|_| !editor::is_active()));
    if !owned.is_empty() {
        let module = shared.part(shared.index.needed_by_all(owned.iter().map(|&(serial, _)| serial)));
        output.extend(Job { task: Task::Host(owned), module }.start());
    }
    content.push(Item::Verbatim(output));
    Ok(module.into_token_stream())
}

/// Repeats the module's imports of what may be traits, in each function that calls a method which is neither the language's
/// nor the module's. To ask about them everywhere would make carriers wait for each other.
fn import_traits<'a>(
    items: &'a mut [Item],
    kernels: impl Iterator<Item = &'a mut ItemFn>,
    imports: &[Import],
) {
    let traits =
        Vec::from_iter(imports.iter().filter(|import| import.may_be_trait()).filter_map(Import::remainder));
    if traits.is_empty() {
        return;
    }
    let mut known: HashSet<_> = crate::builtins::member_names().map(String::from).collect();
    known.extend(items.iter().flat_map(host::member_names).map(name_of));
    let helpers =
        items.iter_mut().filter_map(|item| if let Item::Fn(function) = item { Some(function) } else { None });
    for function in helpers.chain(kernels) {
        if !FreeNames::of(&[], Some((&TokenStream::new(), function))).calls.is_subset(&known) {
            function.block.stmts.splice(..0, traits.iter().cloned().map(Stmt::Item));
        }
    }
}

/// The items of a module as jobs get them. An item's place among them is its serial number.
struct Shared {
    id: ModuleId,
    items: Vec<Item>,
    /// For an editor, what other jobs than an item's own get.
    copies: Option<Vec<Item>>,
    index: Index,
    division: Division,
}

impl Shared {
    fn part(&self, serials: Vec<usize>) -> Module {
        Module::part(self.id, self.copies.as_ref().unwrap_or(&self.items), serials)
    }

    /// Exports the item if it is `pub`, and audits it if it has code that rustc does not see.
    fn start_jobs(&self, serial: usize) -> TokenStream {
        let (item, is_hosted) = (&self.items[serial], self.division.shares[serial] != Share::Kernels);

        let mut output = TokenStream::new();
        match item {
            _ if items::is_private(item) || self.division.shares[serial] == Share::Host => {}
            Item::Const(_) if is_hosted => output.extend(self.export_constant(serial)),
            _ => {
                let (beside, check) = confirm::identity(item, self.id.key(serial), is_hosted);
                let module = self.part(self.index.needed_by(serial));
                output.extend([beside, Job { task: Task::Export { check }, module }.start()]);
            }
        }
        // Any other function is audited as it is exported, or by the job for the host.
        let is_left = editor::is_active() || items::is_private(item) && !is_hosted;
        if matches!(item, Item::Fn(_)) && is_left || !host::kernel_only_members(item).is_empty() {
            let mut module = self.part(self.index.needed_by(serial));
            module.items.last_mut().expect("it has the item").clone_from(item);
            output.extend(Job { task: Task::Audit, module }.start());
        }
        output
    }

    /// A constant that the host sees has a carrier only if rustc can confirm its value wherever it is used. Any other is
    /// still a constant of plain Rust.
    fn export_constant(&self, serial: usize) -> Option<TokenStream> {
        let (named, all) = (self.index.named_by(serial), self.index.needed_by(serial));
        let has_methods =
            named.iter().any(|&serial| matches!(self.items[serial], Item::Enum(_) | Item::Struct(_)));
        let check = value_check(self.part(named.clone()))
            .or_else(|| has_methods.then(|| value_check(self.part(all.clone()))).flatten())?;
        Some(
            Job { task: Task::Export { check }, module: self.part(if has_methods { all } else { named }) }
                .start(),
        )
    }
}

/// `None` unless the last item is a constant in the kernels' language that needs nothing from outside its module, and has a
/// value that the macro knows.
fn value_check(module: Module) -> Option<TokenStream> {
    let (free_names, mut spans) = (FreeNames::of(&module.items, None), Spans::default());
    if !free_names.questions.is_empty() || !free_names.constants.is_empty() {
        return None;
    }
    let unit = Unit::from(module).hoisted();
    lower::audit(&unit, &mut spans);
    let (ty, value) = (!spans.has_errors()).then(|| lower::constant_value(&unit))?;
    value.is_complete().then(|| confirm::same_constant(&unit, &ty, &value))
}
