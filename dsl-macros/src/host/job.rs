//! Audits the functions of a module that seem not to need the GPU, and writes those that the host can run.
//!
//! A function is *hosted* if rustc surely accepts its rewritten form, and all that it uses is hosted too. Any other gets a
//! stand-in. A member of an `impl` or a trait is plain Rust unless it needs the GPU, so if it cannot be rewritten it goes to
//! rustc as it was written.

use super::bounds::Context;
use super::rewrite::{Doubt, Rewriter};
use super::{Only, Verdict, members, specimens};
use crate::free_names::{FreeNames, key};
use crate::items;
use crate::link::{Link, Unit};
use crate::spans::Spans;
use crate::syntax::name_of;
use crate::{expand, groups, lower};
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use syn::visit::Visit;
use syn::visit_mut::VisitMut;
use syn::{Generics, ImplItem, Item, TraitItem, Visibility, parse_quote};

/// An item by its module's and its own places in the unit, or one of its members.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Part {
    module: usize,
    item: usize,
    member: Option<usize>,
}

/// What is known of a part from its own text.
#[derive(Clone)]
struct Finding {
    doubt: Doubt,
    /// As in [`Rewriter`].
    operators: HashSet<String>,
}

thread_local! {
    /// By the key of the item, those of the item and then of each member. Every module that reaches an item asks.
    static FINDINGS: RefCell<HashMap<u64, Vec<Finding>>> = RefCell::default();
}

/// An item that has been audited and rewritten.
struct Study {
    rewritten: Item,
    findings: Vec<Finding>,
    /// Whether it is known to have no mistakes. One that only an instance has may be no mistake of the generic function.
    is_audited: bool,
    library_names: Vec<syn::Path>,
}

/// Audits the unit's subject, or an instance of it.
pub fn typed(mut unit: Unit, spans: &mut Spans) -> lower::Audit {
    let items = &mut unit.modules[0].items;
    let mut subject = items.pop().expect("the unit has a subject");
    if let Item::Impl(block) = &mut subject {
        block
            .items
            .retain(|member| !matches!(member, ImplItem::Fn(member) if Only::Host.is_marked(&member.attrs)));
    }
    let specimens = specimens::instantiate(&mut subject);
    items.extend(specimens.items.into_iter().chain([subject]));
    if !specimens.names.is_empty() {
        unit.modules.iter_mut().flat_map(|module| &mut module.items).for_each(specimens::complete);
    }
    let mut audit = lower::audit_item(&unit, spans);
    audit.types.take_for_parameters(&specimens.names, &specimens.stand_ins);
    audit
}

fn study(unit: &Unit, hoisted: &Unit, Part { module, item, .. }: Part) -> Study {
    let (original, mut spans) = (&unit.modules[module].items[item], Spans::default());
    let has_code = matches!(original, Item::Const(_)) || !items::functions(original).is_empty();
    let audit =
        if has_code { typed(hoisted.about(module, item), &mut spans) } else { lower::Audit::default() };
    let mut rewritten = original.clone();
    let find = |own: Option<&Generics>, is_sound: bool, rewrite: &mut dyn FnMut(&mut Rewriter)| {
        let generics = Vec::from_iter(items::outer_generics(original).into_iter().chain(own));
        let constant_parameters =
            generics.iter().flat_map(|it| it.const_params()).map(|it| name_of(&it.ident)).collect();
        let (types, library_names) = (&audit.types, &audit.library_names);
        let context = Context {
            unit,
            module: &unit.modules[module],
            types,
            library_names,
            generics,
            constant_parameters,
        };
        let mut rewriter = Rewriter::new(&context);
        if is_sound {
            rewrite(&mut rewriter)
        } else {
            rewriter.doubt(Doubt::Types)
        }
        Finding { doubt: rewriter.doubt, operators: rewriter.operators }
    };
    let own = if let Item::Fn(function) = original { Some(&function.sig.generics) } else { None };
    let is_sound = !spans.has_errors() || items::outer_generics(original).is_some();
    let mut findings = vec![find(own, is_sound, &mut |rewriter| match &mut rewritten {
        Item::Fn(function) => {
            function.sig.constness = None;
            rewriter.visit_attributes_mut(&mut function.attrs);
            rewriter.function(&mut function.sig, &mut function.block);
        }
        Item::Impl(_) | Item::Trait(_) => {}
        item => rewriter.visit_item_mut(item),
    })];
    let pieces = Vec::from_iter(
        members(original).into_iter().map(|member| member.map(|it| it.tokens).unwrap_or_default()),
    );
    let faulty = spans.faulty(&pieces);
    for (index, member) in members(original).into_iter().enumerate() {
        let is_sound =
            member.as_ref().is_some_and(|member| !Only::Host.is_marked(member.attributes)) && !faulty[index];
        let own = member.and_then(|member| member.signature).map(|signature| &signature.generics);
        findings.push(find(own, is_sound, &mut |rewriter| rewrite_member(rewriter, &mut rewritten, index)));
    }
    FINDINGS.with_borrow_mut(|known| known.insert(unit.modules[module].key_of(item), findings.clone()));
    Study { rewritten, findings, is_audited: !spans.has_errors(), library_names: audit.library_names }
}

fn rewrite_member(rewriter: &mut Rewriter, item: &mut Item, index: usize) {
    let (attributes, signature, body) = match item {
        Item::Impl(block) => match &mut block.items[index] {
            ImplItem::Fn(member) => (&mut member.attrs, &mut member.sig, &mut member.block),
            ImplItem::Const(member) => {
                rewriter.is_constant = true;
                rewriter.visit_type_mut(&mut member.ty);
                return rewriter.constant(&member.ty, &mut member.expr);
            }
            _ => return rewriter.doubt(Doubt::Types),
        },
        Item::Trait(block) => match &mut block.items[index] {
            TraitItem::Fn(syn::TraitItemFn { attrs, sig, default: Some(body), .. }) => (attrs, sig, body),
            _ => return rewriter.doubt(Doubt::Types),
        },
        _ => return,
    };
    rewriter.is_constant = signature.constness.is_some();
    rewriter.visit_attributes_mut(attributes);
    attributes
        .extend(syn::parse::Parser::parse2(syn::Attribute::parse_outer, tolerance()).into_iter().flatten());
    rewriter.function(signature, body);
}

/// For rewritten code, whose form is not the user's.
fn tolerance() -> TokenStream {
    quote! {
        #[allow(unused_parens, unused_braces, unused_imports, unused_qualifications, trivial_numeric_casts)]
        #[allow(dropping_copy_types, dropping_references, unused_comparisons)]
        #[allow(unconditional_panic, unconditional_recursion, clippy::all, clippy::pedantic, clippy::nursery)]
    }
}

/// What the parts of a unit use, and which of them the host cannot have.
struct Graph<'a> {
    unit: &'a Unit,
    hoisted: &'a Unit,
    members: HashMap<String, Vec<Part>>,
    uses: HashMap<Part, Vec<Part>>,
    lacking: HashSet<Part>,
}

impl<'a> Graph<'a> {
    fn new(unit: &'a Unit, hoisted: &'a Unit, roots: Vec<Part>) -> Self {
        let mut graph =
            Graph { unit, hoisted, members: HashMap::new(), uses: HashMap::new(), lacking: HashSet::new() };
        for (module, own) in unit.modules.iter().enumerate() {
            for (item, own) in own.items.iter().enumerate() {
                for (index, member) in members(own).into_iter().enumerate() {
                    let part = Part { module, item, member: Some(index) };
                    member
                        .into_iter()
                        .for_each(|member| graph.members.entry(name_of(member.name)).or_default().push(part));
                }
            }
        }
        let mut pending = roots;
        while let Some(part) = pending.pop() {
            if !graph.uses.contains_key(&part) {
                let uses = graph.visit(part);
                pending.extend(&uses);
                graph.uses.insert(part, uses);
            }
        }
        let is_newly_lacking =
            |graph: &Graph, part: &Part| !graph.lacking.contains(part) && graph.uses_lacking(*part);
        while let Some(&part) = graph.uses.keys().find(|part| is_newly_lacking(&graph, part)) {
            graph.lacking.insert(part);
        }
        graph
    }

    fn uses_lacking(&self, part: Part) -> bool {
        self.uses[&part].iter().any(|used| self.lacking.contains(used))
    }

    fn finding(&self, part: Part) -> Finding {
        let known = FINDINGS
            .with_borrow(|known| known.get(&self.unit.modules[part.module].key_of(part.item)).cloned());
        let mut findings = known.unwrap_or_else(|| study(self.unit, self.hoisted, part).findings);
        findings.swap_remove(part.member.map_or(0, |member| member + 1))
    }

    /// Notes whether the part is lacking in itself, and gives those that it uses.
    fn visit(&mut self, part: Part) -> Vec<Part> {
        let module = &self.unit.modules[part.module];
        let (item, all) = (&module.items[part.item], members(&module.items[part.item]));
        let own =
            part.member.and_then(|index| all[index].as_ref()).map_or(&[][..], |member| member.attributes);
        if Only::Kernels.is_marked(own) || Only::Kernels.is_marked(items::attributes(item)) {
            self.lacking.insert(part);
            return Vec::new();
        }
        let is_as_written = Only::Host.is_marked(own) || !Only::Job.is_marked(items::attributes(item));
        let finding = if is_as_written {
            Finding { doubt: Doubt::None, operators: HashSet::new() }
        } else {
            self.finding(part)
        };
        let is_wanted = part.member.is_some() || Only::Wanted.is_marked(items::attributes(item));
        if finding.doubt == Doubt::Gpu || finding.doubt != Doubt::None && !is_wanted {
            self.lacking.insert(part);
            return Vec::new();
        }
        let names = FreeNames::within(&module.items, |names| match part.member {
            Some(index) => names.visit_member(item, index),
            None if items::outer_generics(item).is_some() => names.visit_outline(item),
            None => names.visit_item(item),
        });
        let named = |module: usize, name: &str| {
            let item = self.unit.modules[module]
                .items
                .iter()
                .position(|item| items::name(item).is_some_and(|own| name_of(own) == name));
            Some(Part { module, item: item?, member: None })
        };
        let linked = names.questions.iter().filter_map(|path| match module.links.get(&key(path))? {
            Link::Item(id, name) => {
                named(self.unit.modules.iter().position(|module| module.id == *id)?, name)
            }
            _ => None,
        });
        let called = names
            .members
            .iter()
            .chain(&finding.operators)
            .filter_map(|name| self.members.get(name))
            .flatten();
        let own = names.own_items.iter().filter_map(|name| named(part.module, name));
        own.chain(linked).chain(called.copied()).collect()
    }
}

/// `owned` are the items to write, as they were written and by their serial numbers. `depth` is how many modules further
/// in than theirs the result will be.
pub fn write(unit: &Unit, owned: &[(usize, Item)], depth: usize) -> TokenStream {
    let (hoisted, mut output) = (unit.clone().hoisted(), TokenStream::new());
    let part = |serial| Part { module: 0, item: unit.modules[0].place_of(serial), member: None };
    let studies = Vec::from_iter(owned.iter().map(|&(serial, _)| study(unit, &hoisted, part(serial))));
    let with_members = |(serial, item): &(usize, Item)| {
        let whole = part(*serial);
        (0..members(item).len()).map(move |index| Part { member: Some(index), ..whole }).chain([whole])
    };
    let graph = Graph::new(unit, &hoisted, owned.iter().flat_map(with_members).collect());
    for ((serial, written), study) in owned.iter().zip(studies) {
        let (whole, tolerance) = (part(*serial), tolerance());
        let marked = &hoisted.modules[0].items[whole.item];
        let mut checks = crate::link::confirm::library(&study.library_names);
        if let Item::Fn(_) = marked {
            checks.extend(match study.is_audited {
                false => crate::link::audit(unit.about(0, whole.item)),
                true => items::functions(marked)
                    .into_iter()
                    .map(|it| expand::skeleton(it, None, &Default::default(), unit))
                    .collect(),
            });
        }
        let item = match study.rewritten {
            Item::Impl(_) if graph.lacking.contains(&whole) => continue,
            _ if graph.lacking.contains(&whole) => super::stand_in(written, true),
            Item::Impl(_) | Item::Trait(_) => {
                let mut item = written.clone();
                let verdicts = members(marked).into_iter().enumerate().map(|(index, member)| {
                    let is_lacking = graph.lacking.contains(&Part { member: Some(index), ..whole });
                    if !is_lacking && study.findings[index + 1].doubt <= Doubt::Rules {
                        replace_member(&mut item, &study.rewritten, index);
                    }
                    Verdict {
                        is_kernel_only: is_lacking,
                        has_kernel_signature: member
                            .is_some_and(|it| Only::Signature.is_marked(it.attributes)),
                    }
                });
                let verdicts = Vec::from_iter(verdicts);
                super::shown(&item, &verdicts)
            }
            _ if study.findings[0].doubt != Doubt::None => super::shown(written, &[]),
            mut item => {
                super::unmark(&mut item);
                if let Item::Fn(function) = &mut item {
                    super::brand(&function.vis, &mut function.sig.generics);
                }
                let zero = super::zero(&item);
                quote!(#tolerance #[allow(warnings, unused, nonstandard_style, missing_docs, private_interfaces, private_bounds, unreachable_pub)] #item #zero)
            }
        };
        output.extend([checks, if depth == 0 { item } else { moved_in(item, depth) }]);
    }
    output
}

fn replace_member(item: &mut Item, rewritten: &Item, index: usize) {
    match (item, rewritten) {
        (Item::Impl(block), Item::Impl(rewritten)) => block.items[index] = rewritten.items[index].clone(),
        (Item::Trait(block), Item::Trait(rewritten)) => block.items[index] = rewritten.items[index].clone(),
        _ => {}
    }
}

/// The items, made to mean the same that many modules further in, given a glob of their own.
fn moved_in(items: TokenStream, depth: usize) -> TokenStream {
    struct Publisher;
    impl VisitMut for Publisher {
        fn visit_visibility_mut(&mut self, visibility: &mut Visibility) {
            *visibility = match &*visibility {
                Visibility::Inherited => parse_quote!(pub(in self)),
                Visibility::Restricted(syn::VisRestricted { path, .. }) => parse_quote!(pub(in #path)),
                Visibility::Public(_) => return,
            };
        }
        fn visit_item_impl_mut(&mut self, block: &mut syn::ItemImpl) {
            if block.trait_.is_none() {
                syn::visit_mut::visit_item_impl_mut(self, block);
            }
        }
        fn visit_variant_mut(&mut self, _: &mut syn::Variant) {}
        fn visit_block_mut(&mut self, _: &mut syn::Block) {}
    }
    let Ok(mut file) = syn::parse2::<syn::File>(items.clone()) else { return items };
    Publisher.visit_file_mut(&mut file);
    relative(file.into_token_stream(), depth)
}

/// Lengthens the paths that start with `self` or `super`.
fn relative(tokens: TokenStream, depth: usize) -> TokenStream {
    let (tokens, mut output) = (Vec::from_iter(tokens), TokenStream::new());
    let starts_separator = |index: usize| matches!(tokens.get(index), Some(TokenTree::Punct(first)) if first.as_char() == ':' && first.spacing() == proc_macro2::Spacing::Joint);
    let supers = vec![quote!(super); depth];
    for (index, token) in tokens.iter().enumerate() {
        let is_first = index < 2 || !starts_separator(index - 2);
        let is_visibility = tokens.len() == 2 && matches!(&tokens[0], TokenTree::Ident(word) if word == "in");
        output.extend(match token {
            TokenTree::Group(group) => groups::refilled(group, relative(group.stream(), depth)).into(),
            TokenTree::Ident(word) if word == "super" && is_first => quote!(#(#supers::)* #word),
            TokenTree::Ident(word) if word == "self" && (starts_separator(index + 1) || is_visibility) => {
                quote!(#(#supers)::*)
            }
            _ => TokenStream::from(token.clone()),
        });
    }
    output
}
