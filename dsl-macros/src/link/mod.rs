//! Brings a kernel the items of other `#[kernels]` modules, which a macro cannot see.
//!
//! Beside each item that is `pub`, its module defines a *carrier*: a `macro_rules!` macro of the same name, which `use`,
//! renames and globs take wherever the item goes. Code that names something it does not declare expands to a chain of
//! calls of those names. Each carrier appends its item, as a [`Unit`], and calls the next; a name without one appends
//! nothing. The last call is of `link!`, which merges the units and finishes the [`Job`].
//!
//! A carrier is itself made by such a chain, in its own module. So it holds all that its item needs, found where that was
//! written, and nothing has to be visible to the kernel but the item. Constants of plain Rust cannot travel as tokens:
//! they are in a table beside the carrier. That is the `impl` of a trait for a type that the item's key names, so it can be
//! reached from anywhere without a path.

mod ask;
pub mod confirm;
mod export;
mod unit;

pub use ask::claim;
pub use export::NAMESAKES;
pub use unit::{Link, Module, ModuleId, Unit};

use crate::free_names::{FreeNames, item_path, key};
use crate::imports::Stripper;
use crate::spans::Spans;
use crate::syntax::name_of;
use crate::{expand, host, items, lower};
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::VisitMut;
use syn::{Error, Ident, Item, ItemFn, Path, Result};
use unit::Answer;

pub enum Task {
    Kernel {
        options: TokenStream,
        function: Box<ItemFn>,
    },
    /// Checks the last of the items if it is a kernel-only function, and makes its carrier.
    Export {
        /// As in [`Answer`].
        check: TokenStream,
    },
    /// Only checks it.
    Audit,
    /// Writes these items for the host. They are as they were written, each with its serial number.
    Host(Vec<(usize, Item)>),
}

/// What to do, and the items of its module that this needs.
pub struct Job {
    pub task: Task,
    pub module: Module,
}

impl Job {
    pub fn free_names(&self) -> FreeNames {
        match &self.task {
            Task::Kernel { options, function } => {
                FreeNames::of(&self.module.items, Some((options, function)))
            }
            _ => FreeNames::of(&self.module.items, None),
        }
    }

    /// What is written in the job's place: its result, or the questions that lead there.
    pub fn start(self) -> TokenStream {
        let free_names = self.free_names();
        let mut output = expand::builtins(&free_names);
        output.extend(confirm::builtins(&free_names));
        if let Task::Kernel { function, .. } = &self.task {
            output.extend(expand::declaration(function));
        }
        output.extend(match (&self.task, self.module.items.last()) {
            (Task::Export { .. }, Some(item)) => {
                let (item, is_ready) = (item.clone(), free_names.questions.is_empty());
                let body = if is_ready {
                    let output = self.finish(&free_names, Vec::new());
                    quote!(use super::*; #output)
                } else {
                    ask::from_module(&self, &free_names)
                };
                export::place(&item, ask::in_module(&free_names), body)
            }
            (Task::Host(owned), _) if !free_names.questions.is_empty() => export::place_hosted(
                owned,
                &free_names,
                ask::in_module(&free_names),
                ask::from_module(&self, &free_names),
            ),
            _ if free_names.questions.is_empty() => self.finish(&free_names, Vec::new()),
            _ => ask::in_block(&self, &free_names),
        });
        output
    }

    /// From what [`ToTokens`] gave, and then the answers.
    pub fn resume(tokens: TokenStream) -> Result<TokenStream> {
        let parse = |input: ParseStream| {
            let task = match input.parse::<Ident>()?.to_string().as_str() {
                "kernel" => {
                    Task::Kernel { options: contents(input)?, function: syn::parse2(contents(input)?)? }
                }
                "export" => Task::Export { check: contents(input)? },
                "host" => Task::Host(unit::repeated(input, unit::numbered_item)?),
                _ => Task::Audit,
            };
            let (job, mut answers) = (Job { task, module: input.parse()? }, Vec::new());
            while !input.is_empty() {
                answers.push(Answer::parse(input)?);
            }
            Ok((job, answers))
        };
        let (job, answers) = parse.parse2(tokens)?;
        let free_names = job.free_names();
        Ok(job.finish(&free_names, answers))
    }

    fn finish(self, free_names: &FreeNames, answers: Vec<Option<Answer>>) -> TokenStream {
        let mut output = confirm::links(free_names, &answers);
        let Job { task, mut module } = self;
        let globs = &free_names.globs;
        let globs = quote!(#(#globs)*).to_string();
        for (path, answer) in free_names.questions.iter().zip(&answers) {
            let item = |Answer { unit, .. }: &Answer| Link::Item(unit.modules[0].id, name_of(&unit.name()));
            module.link(key(path), answer.as_ref().map_or(Link::Absent, item), &globs);
        }
        let constants = outer_constants(free_names, &module, &answers);
        for (index, path) in constants.iter().enumerate() {
            let entry = match task {
                Task::Export { .. } => Some(export::entry(module.key(), index)),
                _ => export::entry_beneath_globs(path, free_names),
            };
            module.link(key(path), Link::Constant(entry), &globs);
        }
        let mut unit = Unit::from(module);
        for (alias, answer) in ask::aliases(free_names).zip(answers) {
            for name in answer.into_iter().flat_map(|answer| unit.merge(answer.unit)) {
                let message = format!(
                    "a glob in a function that this needs gives `{name}` a second meaning in its module; import it by name"
                );
                output.extend(Error::new(alias.span(), message).into_compile_error());
            }
        }
        output.extend(match task {
            Task::Kernel { options, mut function } => {
                Stripper.visit_item_fn_mut(&mut function);
                crate::translate_kernel(options, *function, &unit.hoisted())
            }
            Task::Export { check } => {
                let answer = Answer { check, unit };
                let carrier = export::carrier(&answer, &constants, free_names);
                let is_function = matches!(answer.unit.subject(), Item::Fn(it) if !host::Only::Job.is_marked(&it.attrs)) && !expand::editor::is_active();
                [carrier].into_iter().chain(is_function.then(|| audit(answer.unit))).collect()
            }
            Task::Audit => audit(unit),
            Task::Host(owned) if free_names.questions.is_empty() => host::job::write(&unit, &owned, 0),
            Task::Host(owned) => export::hosted(host::job::write(&unit, &owned, export::DEPTH)),
        });
        output
    }
}

/// Those of the names that look like constants and have turned out to be no item, nor a variant that a glob brings.
fn outer_constants<'a>(
    free_names: &'a FreeNames,
    module: &Module,
    answers: &[Option<Answer>],
) -> Vec<&'a Path> {
    let is_variant = |name: &Ident| {
        let globbed = free_names
            .questions
            .iter()
            .zip(answers)
            .filter(|(path, _)| free_names.globbed_enums.contains(&key(path)));
        globbed.filter_map(|(_, answer)| answer.as_ref()).any(|answer| {
            matches!(answer.unit.subject(), Item::Enum(item) if item.variants.iter().any(|variant| variant.ident == *name))
        })
    };
    let is_item = |path: &Path| matches!(module.links.get(&key(&item_path(path))), Some(Link::Item(..)));
    free_names
        .constants
        .iter()
        .filter(|path| !is_item(path) && !path.get_ident().is_some_and(is_variant))
        .collect()
}

/// The mistakes of the unit's subject, and its skeleton.
pub fn audit(unit: Unit) -> TokenStream {
    let mut spans = Spans::new(None, &unit);
    let unit = unit.hoisted();
    let (lower::Audit { mut types, library_names }, subject) =
        (lower::audit(&unit, &mut spans), unit.subject());
    if expand::editor::is_active() && items::is_generic(subject) {
        types = host::job::typed(unit.clone(), &mut Spans::default()).types;
    }
    let mut functions = items::functions(subject);
    if !matches!(subject, Item::Fn(_)) {
        spans.keep_errors_within(&host::kernel_only_members(subject));
        functions.retain(|function| host::Only::Kernels.is_marked(&function.0));
    }
    let skeleton = |function| expand::skeleton(function, items::outer_generics(subject), &types, &unit);
    let skeletons =
        expand::unless_mistaken(functions.into_iter().map(skeleton).collect(), spans.has_errors());
    [skeletons, spans.into_errors(), confirm::library(&library_names)].into_iter().collect()
}

impl ToTokens for Job {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(match &self.task {
            Task::Kernel { options, function } => quote!(kernel { #options } { #function }),
            Task::Export { check } => quote!(export { #check }),
            Task::Audit => quote!(audit),
            Task::Host(owned) => {
                let owned = owned.iter().map(|(serial, item)| quote!(#serial #item));
                quote!(host { #(#owned)* })
            }
        });
        self.module.to_tokens(tokens);
    }
}

/// What the next brackets hold.
fn contents(input: ParseStream) -> Result<TokenStream> {
    match input.parse()? {
        TokenTree::Group(group) => Ok(group.stream()),
        other => Err(Error::new(other.span(), "this was written by another version of Wavesmith")),
    }
}
