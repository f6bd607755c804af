//! Applies the `use` declarations that rustc cannot apply for a kernel, by writing out the paths that they abbreviate.
//!
//! Those are all that stand in a body, and those of a `#[kernels]` module that lead to no carrier: into the standard library,
//! to a variant, or to an item of the module itself. Two simple forms remain in a body afterwards. `use path::*;` is a glob,
//! and `use Path as _;` is something that may be a trait, whose methods the body can call without naming it.

use crate::free_names::{is_capitalised, is_in_capitals, is_standard};
use crate::items;
use crate::macro_calls::Arguments;
use crate::syntax::name_of;
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Error, Expr, Ident, Item, ItemFn, ItemUse, Pat, Path, Stmt, UseTree, parse_quote};

/// One leaf of a `use`.
#[derive(Clone)]
pub struct Import {
    pub path: Path,
    /// `None` for a glob.
    pub name: Option<Ident>,
}

impl Import {
    pub fn all_of(item: &ItemUse) -> Vec<Import> {
        let (mut imports, start) =
            (Vec::new(), Path { leading_colon: item.leading_colon, segments: Default::default() });
        let mut pending = vec![(start, &item.tree)];
        while let Some((mut path, tree)) = pending.pop() {
            let (last, name) = match tree {
                UseTree::Path(step) => {
                    path.segments.push(step.ident.clone().into());
                    pending.push((path, &step.tree));
                    continue;
                }
                UseTree::Group(group) => {
                    pending.extend(group.items.iter().rev().map(|tree| (path.clone(), tree)));
                    continue;
                }
                UseTree::Name(leaf) => (Some(&leaf.ident), None),
                UseTree::Rename(leaf) => (Some(&leaf.ident), Some(&leaf.rename)),
                UseTree::Glob(_) => (None, None),
            };
            let is_own_step = |last: &&Ident| *last != "self" || path.segments.is_empty();
            let step = last.filter(is_own_step).cloned();
            path.segments.extend(step.map(syn::PathSegment::from));
            if let Some(end) = path.segments.last() {
                imports.push(Import { name: last.map(|_| name.unwrap_or(&end.ident).clone()), path });
            }
        }
        imports
    }

    fn last(&self) -> &Ident {
        &self.path.segments[self.path.segments.len() - 1].ident
    }

    pub fn is_glob_of_enum(&self) -> bool {
        self.name.is_none() && is_capitalised(self.last())
    }

    fn is_variant(&self) -> bool {
        self.path.segments.iter().rev().nth(1).is_some_and(|parent| is_capitalised(&parent.ident))
    }

    pub fn may_be_trait(&self) -> bool {
        let is_constant = is_in_capitals(&name_of(self.last()));
        self.name.is_some() && is_capitalised(self.last()) && !is_constant && !self.is_variant()
    }

    /// One of the two forms that remain.
    pub fn remainder(&self) -> Option<Item> {
        let path = &self.path;
        match self.name {
            None => Some(parse_quote!(use #path::*;)),
            Some(_) => self.may_be_trait().then(|| parse_quote!(use #path as _;)),
        }
    }
}

enum Meaning {
    Local,
    /// A function or a constant.
    Value,
    Type,
    /// With the number of names that were in scope where it was written, and its path.
    Import(usize, Path),
}

/// The names in scope, innermost last.
#[derive(Default)]
pub struct Rewriter {
    names: Vec<(String, Meaning)>,
    /// How many of them are the module's.
    in_module: usize,
    /// Whether a path has been rewritten since this was last cleared.
    has_changed: bool,
    pub errors: Vec<Error>,
}

impl Rewriter {
    /// For the code of a module with those items.
    pub fn of_module(items: &[Item], imports: &[Import]) -> Self {
        let mut rewriter = Rewriter::default();
        rewriter.declare(items);
        let is_own = |path: &Path| {
            let first = path.segments.iter().find(|segment| segment.ident != "self");
            first.is_some_and(|first| items.iter().filter_map(items::name).any(|name| *name == first.ident))
        };
        // rustc knows more of the standard library's constants than the language does.
        let is_constant =
            |import: &Import| import.last() == "consts" || is_in_capitals(&name_of(import.last()));
        let is_ours = |import: &&Import| {
            import.is_variant() || is_own(&import.path) || is_standard(&import.path) && !is_constant(import)
        };
        rewriter.import(&mut imports.iter().filter(is_ours).cloned().collect::<Vec<_>>());
        rewriter.in_module = rewriter.names.len();
        rewriter
    }

    pub fn item(&mut self, item: &mut Item) {
        self.visit_item_mut(item);
    }

    pub fn kernel(&mut self, function: &mut ItemFn) {
        self.visit_item_fn_mut(function);
    }

    fn declare<'a>(&mut self, items: impl IntoIterator<Item = &'a Item>) {
        for item in items {
            let Some(name) = items::name(item).map(name_of) else { continue };
            if !items::is_type(item)
                || matches!(item, Item::Struct(item) if !matches!(item.fields, syn::Fields::Named(_)))
            {
                self.names.push((name.clone(), Meaning::Value));
            }
            self.names.extend(items::is_type(item).then_some((name, Meaning::Type)));
        }
    }

    /// Brings the imports of one scope into it. They may lead through each other, in any order.
    fn import(&mut self, imports: &mut [Import]) {
        let mut waiting = Vec::from_iter(0..imports.len());
        let depth = self.names.len() + imports.iter().filter(|import| import.name.is_some()).count();
        while !waiting.is_empty() {
            let is_ready = |&index: &usize| {
                let first = Some(&imports[index].path.segments[0].ident);
                waiting.iter().all(|&other| other == index || imports[other].name.as_ref() != first)
            };
            let next = waiting.iter().position(is_ready).unwrap_or(0);
            let import = &mut imports[waiting.remove(next)];
            self.rewrite(&mut import.path, true);
            let meaning = Meaning::Import(depth, import.path.clone());
            self.names.extend(import.name.as_ref().map(|name| (name_of(name), meaning)));
        }
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let count = self.names.len();
        visit(self);
        self.names.truncate(count);
    }

    /// The place among the names of what a path starts with.
    fn find(&self, first: &Ident, is_type: bool) -> Option<usize> {
        let first = name_of(first);
        self.names.iter().rposition(|(name, meaning)| match meaning {
            _ if *name != first => false,
            Meaning::Local | Meaning::Value => !is_type,
            Meaning::Type => is_type,
            Meaning::Import(..) => true,
        })
    }

    fn rewrite(&mut self, path: &mut Path, is_type: bool) {
        let is_type = is_type || path.segments.len() > 1;
        let Some(first) = path.segments.first().filter(|_| path.leading_colon.is_none()).cloned() else {
            return;
        };
        let found = self.find(&first.ident, is_type).map(|index| &self.names[index].1);
        let Some(Meaning::Import(depth, target)) = found else { return };
        let (depth, mut target) = (*depth, target.clone());
        let (start, starts_with_type) =
            (target.segments[0].ident.clone(), is_type || target.segments.len() > 1);
        let hider = self.find(&start, starts_with_type).filter(|&index| index >= depth);
        // A function `f` that is imported from a module `f` hides nothing, and nor does `use f;`.
        let hides = |index: usize| match &self.names[index].1 {
            Meaning::Import(_, other) => other.segments[0].ident != start,
            _ => true,
        };
        if target.leading_colon.is_none() && hider.is_some_and(hides) {
            match self.names[..depth].iter().rposition(|(name, _)| start == name) {
                Some(index) if index < self.in_module => target.segments.insert(0, parse_quote!(self)),
                _ => {
                    let message = format!(
                        "`{}` is imported through `{start}`, which has another meaning here; rename one",
                        first.ident
                    );
                    self.errors.push(Error::new(first.ident.span(), message));
                }
            }
        }
        for segment in &mut target.segments {
            segment.ident.set_span(segment.ident.span().located_at(first.ident.span()));
        }
        target.leading_colon = target.leading_colon.map(|_| syn::Token![::](first.ident.span()));
        target.segments.last_mut().expect("an import has a path").arguments = first.arguments;
        target.segments.extend(path.segments.iter().skip(1).cloned());
        (*path, self.has_changed) = (target, true);
    }

    /// In `<T as Trait>::f`, the path starts with the trait's.
    fn rewrite_qualified(&mut self, qself: &mut Option<syn::QSelf>, path: &mut Path, is_type: bool) {
        let length = path.segments.len();
        match qself {
            None => self.rewrite(path, is_type),
            Some(qself) if qself.position > 0 => {
                self.rewrite(path, true);
                qself.position += path.segments.len() - length;
            }
            Some(_) => {}
        }
    }

    fn has_imports(&self) -> bool {
        self.names.iter().any(|(_, meaning)| matches!(meaning, Meaning::Import(..)))
    }

    fn arguments(&mut self, arguments: &mut Arguments) {
        match arguments {
            Arguments::List(list) => list.iter_mut().for_each(|argument| match argument {
                Expr::Assign(named) => self.visit_expr_mut(&mut named.right),
                _ => self.visit_expr_mut(argument),
            }),
            Arguments::Matches(subject, pattern, guard) => {
                self.visit_expr_mut(subject);
                self.scoped(|this| {
                    this.visit_pat_mut(pattern);
                    guard.iter_mut().for_each(|guard| this.visit_expr_mut(guard));
                });
            }
        }
    }

    /// The tokens, if they have changed.
    fn rewritten(&mut self, mut arguments: Arguments) -> Option<proc_macro2::TokenStream> {
        let outer = std::mem::take(&mut self.has_changed);
        self.arguments(&mut arguments);
        let tokens = self.has_changed.then(|| arguments.into_token_stream());
        self.has_changed |= outer;
        tokens
    }
}

impl VisitMut for Rewriter {
    fn visit_item_mut(&mut self, item: &mut Item) {
        if items::is_in_language(item) {
            self.scoped(|this| visit_mut::visit_item_mut(this, item));
        }
    }

    fn visit_item_fn_mut(&mut self, function: &mut ItemFn) {
        self.scoped(|this| visit_mut::visit_item_fn_mut(this, function));
    }

    fn visit_impl_item_mut(&mut self, member: &mut syn::ImplItem) {
        self.scoped(|this| visit_mut::visit_impl_item_mut(this, member));
    }

    fn visit_trait_item_mut(&mut self, member: &mut syn::TraitItem) {
        self.scoped(|this| visit_mut::visit_trait_item_mut(this, member));
    }

    fn visit_item_impl_mut(&mut self, block: &mut syn::ItemImpl) {
        block.trait_.iter_mut().for_each(|(path, _)| self.rewrite(path, true));
        visit_mut::visit_item_impl_mut(self, block);
    }

    fn visit_generics_mut(&mut self, generics: &mut syn::Generics) {
        self.names.extend(generics.type_params().map(|parameter| (name_of(&parameter.ident), Meaning::Type)));
        self.names
            .extend(generics.const_params().map(|parameter| (name_of(&parameter.ident), Meaning::Value)));
        visit_mut::visit_generics_mut(self, generics);
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        self.scoped(|this| {
            this.declare(items::in_block(block));
            let mut imports = Vec::new();
            block.stmts.retain(|statement| {
                let Stmt::Item(Item::Use(item)) = statement else { return true };
                imports.extend(Import::all_of(item));
                false
            });
            this.import(&mut imports);
            visit_mut::visit_block_mut(this, block);
            block.stmts.splice(..0, imports.iter().filter_map(Import::remainder).map(Stmt::Item));
        });
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        local.attrs.iter_mut().for_each(|attribute| self.visit_attribute_mut(attribute));
        local.init.iter_mut().for_each(|init| self.visit_local_init_mut(init));
        self.visit_pat_mut(&mut local.pat);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Let(test) => {
                self.visit_expr_mut(&mut test.expr);
                self.visit_pat_mut(&mut test.pat);
            }
            Expr::If(branch) => {
                self.scoped(|this| {
                    this.visit_expr_mut(&mut branch.cond);
                    this.visit_block_mut(&mut branch.then_branch);
                });
                branch.else_branch.iter_mut().for_each(|(_, other)| self.visit_expr_mut(other));
            }
            Expr::ForLoop(repeat) => {
                repeat.attrs.iter_mut().for_each(|attribute| self.visit_attribute_mut(attribute));
                self.visit_expr_mut(&mut repeat.expr);
                self.scoped(|this| {
                    this.visit_pat_mut(&mut repeat.pat);
                    this.visit_block_mut(&mut repeat.body);
                });
            }
            Expr::Closure(_) | Expr::While(_) => self.scoped(|this| visit_mut::visit_expr_mut(this, expr)),
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.scoped(|this| visit_mut::visit_arm_mut(this, arm));
    }

    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        match pattern {
            Pat::Ident(binding) => {
                let mut path = Path::from(binding.ident.clone());
                if is_capitalised(&binding.ident) {
                    self.rewrite(&mut path, false);
                }
                if !path.is_ident(&binding.ident) {
                    *pattern = Pat::Path(parse_quote!(#path));
                    return;
                }
                self.names.push((name_of(&binding.ident), Meaning::Local));
            }
            Pat::Struct(pattern) => self.rewrite_qualified(&mut pattern.qself, &mut pattern.path, true),
            Pat::TupleStruct(pattern) => self.rewrite_qualified(&mut pattern.qself, &mut pattern.path, false),
            _ => {}
        }
        visit_mut::visit_pat_mut(self, pattern);
    }

    fn visit_expr_path_mut(&mut self, expr: &mut syn::ExprPath) {
        visit_mut::visit_expr_path_mut(self, expr);
        self.rewrite_qualified(&mut expr.qself, &mut expr.path, false);
    }

    fn visit_type_path_mut(&mut self, ty: &mut syn::TypePath) {
        visit_mut::visit_type_path_mut(self, ty);
        self.rewrite_qualified(&mut ty.qself, &mut ty.path, true);
    }

    /// Rust's grammar takes a `const` parameter for a type here.
    fn visit_generic_argument_mut(&mut self, argument: &mut syn::GenericArgument) {
        let is_value = matches!(argument, syn::GenericArgument::Type(syn::Type::Path(ty))
            if ty.path.get_ident().is_some_and(|name| self.find(name, false) > self.find(name, true)));
        if !is_value {
            visit_mut::visit_generic_argument_mut(self, argument);
        }
    }

    fn visit_expr_struct_mut(&mut self, literal: &mut syn::ExprStruct) {
        visit_mut::visit_expr_struct_mut(self, literal);
        self.rewrite_qualified(&mut literal.qself, &mut literal.path, true);
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        visit_mut::visit_field_value_mut(self, field);
        if !matches!((&field.member, &field.expr), (syn::Member::Named(name), Expr::Path(value)) if value.path.is_ident(name))
        {
            field.colon_token.get_or_insert_default();
        }
    }

    fn visit_trait_bound_mut(&mut self, bound: &mut syn::TraitBound) {
        visit_mut::visit_trait_bound_mut(self, bound);
        self.rewrite(&mut bound.path, true);
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        if self.has_imports()
            && let Some(tokens) = Arguments::of(call).and_then(|arguments| self.rewritten(arguments))
        {
            call.tokens = tokens;
        }
    }

    fn visit_attribute_mut(&mut self, attribute: &mut syn::Attribute) {
        if self.has_imports()
            && crate::free_names::has_expressions(attribute)
            && let syn::Meta::List(list) = &mut attribute.meta
            && let Ok(words) = list.parse_args_with(syn::punctuated::Punctuated::parse_terminated)
            && let Some(tokens) = self.rewritten(Arguments::List(words))
        {
            list.tokens = tokens;
        }
    }
}

/// Takes away all of a body's imports that linking has dealt with, which leaves the globs of enums.
pub struct Stripper;

impl VisitMut for Stripper {
    fn visit_block_mut(&mut self, block: &mut Block) {
        block.stmts.retain(|statement| match statement {
            Stmt::Item(Item::Use(item)) => Import::all_of(item).iter().all(Import::is_glob_of_enum),
            _ => true,
        });
        visit_mut::visit_block_mut(self, block);
    }
}
