//! Finds the names that some code uses and does not declare, from its syntax alone.

use crate::attrs::is_inert;
use crate::builtins::{self, Builtin};
use crate::host::Only;
use crate::imports::Import;
use crate::macro_calls::{Arguments, captures};
use crate::syntax::name_of;
use crate::syntax::significant;
use proc_macro2::TokenStream;
use std::collections::{HashMap, HashSet};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Expr, Ident, Item, Path, PathSegment, Token};

/// Crates that hold nothing written in the kernels' language.
const CRATES: [&str; 4] = ["std", "core", "half", "wavesmith"];
/// Rust's types and keywords that no `use` can name.
const UNNAMEABLE: [&str; 10] =
    ["usize", "isize", "u128", "i128", "char", "str", "Self", "self", "super", "crate"];
/// A call of one of these has lost its `!`.
const MACROS: [&str; 9] =
    ["assert", "assert_eq", "assert_ne", "dbg", "panic", "print", "println", "todo", "unreachable"];
/// The macros that kernels share with Rust.
const SHARED_MACROS: [&str; 16] = [
    "assert",
    "assert_eq",
    "assert_ne",
    "dbg",
    "debug_assert",
    "debug_assert_eq",
    "debug_assert_ne",
    "eprint",
    "eprintln",
    "matches",
    "panic",
    "print",
    "println",
    "todo",
    "unimplemented",
    "unreachable",
];
/// Traits that commonly come with a derive macro of their name, which a chain would try to call.
const DERIVABLE: [&str; 16] = [
    "Debug",
    "Display",
    "Error",
    "Hash",
    "Serialize",
    "Deserialize",
    "Pod",
    "Zeroable",
    "NoUninit",
    "AnyBitPattern",
    "FromBytes",
    "IntoBytes",
    "Immutable",
    "KnownLayout",
    "FromPrimitive",
    "ToPrimitive",
];

/// Each question is one more level of macros, of which rustc allows 128 unless told otherwise. Beyond this many, constants
/// are taken for plain Rust without asking.
const MAX_QUESTIONS: usize = 100;

#[derive(Default)]
pub struct FreeNames {
    /// What may be an item of another `#[kernels]` module, each once and without generic arguments.
    pub questions: Vec<Path>,
    /// What is a constant of plain Rust, unless it or its type turns out to be such an item.
    pub constants: Vec<Path>,
    /// The keys of those that must be numbers. Any other is in code that perhaps only the host runs.
    pub strict_constants: HashSet<String>,
    /// The keys of the questions that are asked where a type may stand.
    pub asked_as_types: HashSet<String>,
    /// The same for a function or a constant.
    pub asked_as_values: HashSet<String>,
    /// The modules that bodies import everything from. All questions are asked beneath all of them.
    pub globs: Vec<Path>,
    /// The module's items that are used where such a glob might hide them.
    pub beneath_globs: Vec<Ident>,
    /// The keys of the enums whose variants a glob imports.
    pub globbed_enums: HashSet<String>,
    pub builtins: Vec<BuiltinUse>,
    /// Those of Rust's that it calls and that kernels have, each once.
    pub macros: Vec<Path>,
    /// The module's items that it uses.
    pub own_items: HashSet<String>,
    /// The methods and the associated functions that it calls.
    pub calls: HashSet<String>,
    /// Those, and the associated constants.
    pub members: HashSet<String>,
    /// Whether it has something that rustc would refuse: a name that only kernels have, or a length that is no `usize`.
    needs_kernel: bool,
    /// Whether, outside any member, it calls a function that a block declares.
    pub calls_inner: bool,
    locals: Vec<String>,
    /// Functions and constants.
    values: Vec<String>,
    types: Vec<String>,
    /// Those of the module, which `self::` reaches.
    items: HashSet<String>,
    /// How many of the values and of the types are the module's.
    in_module: (usize, usize),
    /// The variants of each enum that has been declared.
    variants: HashMap<String, Vec<String>>,
    /// The `const` parameters, each with whether it is a `usize`.
    parameters: HashMap<String, bool>,
    /// Inside an item that may be meant for the host alone, where a name may mean anything.
    is_lenient: bool,
    in_member: bool,
    is_beneath_glob: bool,
    in_refutable_pattern: bool,
    /// Inside an attribute or `instruction!`, which have words of their own.
    among_words: bool,
}

/// A use of one of the language's own names.
pub struct BuiltinUse {
    /// As it is written, up to the name.
    pub path: Path,
    pub builtin: Builtin,
}

impl BuiltinUse {
    pub fn name(&self) -> &Ident {
        &self.path.segments[self.path.segments.len() - 1].ident
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Callee,
    Value,
    Type,
    /// A generic argument, which Rust's grammar takes for a type.
    TypeOrValue,
}

/// A path's text, without generic arguments.
pub fn key(path: &Path) -> String {
    let names: Vec<_> = path.segments.iter().map(|segment| name_of(&segment.ident)).collect();
    format!("{}{}", if path.leading_colon.is_some() { "::" } else { "" }, names.join("::"))
}

fn is_within(path: &Path, crates: &[&str]) -> bool {
    path.segments.len() > 1 && crates.iter().any(|name| path.segments[0].ident == name)
}

/// Whether it leads into a crate that has no carriers.
pub fn is_foreign(path: &Path) -> bool {
    is_within(path, &CRATES)
}

/// Whether it leads into Rust's standard library.
pub fn is_standard(path: &Path) -> bool {
    is_within(path, &["std", "core"])
}

pub fn is_in_capitals(name: &str) -> bool {
    !name.contains(char::is_lowercase) && name.contains(char::is_uppercase)
}

pub fn is_capitalised(name: &Ident) -> bool {
    name_of(name).starts_with(char::is_uppercase)
}

/// Whether it is an annotation of the language's, whose arguments may use constants.
pub fn has_expressions(attribute: &syn::Attribute) -> bool {
    !is_inert(attribute) && !["repr", "deprecated", "cfg"].iter().any(|word| attribute.path().is_ident(word))
}

fn prefix(path: &Path, length: usize) -> Path {
    let segments = path.segments.iter().take(length).map(|segment| PathSegment::from(segment.ident.clone()));
    Path { leading_colon: path.leading_colon, segments: segments.collect() }
}

/// The part of a path that names an item, which ends at the first name with a capital: `lib::Block` in
/// `lib::Block::zeros`.
pub fn item_path(path: &Path) -> Path {
    let end = path.segments.iter().position(|segment| is_capitalised(&segment.ident));
    prefix(path, end.map_or(usize::MAX, |index| index + 1))
}

/// Its arguments are words, and `MI300X` among them no constant.
fn is_target_test(path: &Path) -> bool {
    matches!(significant(path)[..], [module, test] if module.ident == "target" && builtins::TARGET_TESTS.iter().any(|name| test.ident == name))
}

fn note(paths: &mut Vec<Path>, path: Path) {
    if paths.iter().all(|other| key(other) != key(&path)) {
        paths.push(path);
    }
}

impl FreeNames {
    /// Of items of one module, and of a kernel in it with its options.
    pub fn of(items: &[Item], kernel: Option<(&TokenStream, &syn::ItemFn)>) -> Self {
        let mut free_names = FreeNames::within(items, |_| {});
        for item in items {
            free_names.is_lenient = match item {
                Item::Struct(item) => {
                    !item.generics.params.is_empty() || !matches!(item.fields, syn::Fields::Named(_))
                }
                _ => matches!(item, Item::Enum(_) | Item::Impl(_) | Item::Trait(_)),
            };
            free_names.visit_item(item);
        }
        free_names.is_lenient = false;
        if let Some((options, function)) = kernel {
            free_names.visit_item_fn(function);
            // The options see its parameters.
            free_names.visit_generics(&function.sig.generics);
            free_names.visit_words(options.clone());
        }
        if free_names.questions.len() > MAX_QUESTIONS {
            let constants: HashSet<_> = free_names.constants.iter().map(key).collect();
            free_names.questions.retain(|path| !constants.contains(&key(path)));
        }
        free_names
    }

    /// Of whatever is visited, in a module with those items.
    pub fn within(items: &[Item], visit: impl FnOnce(&mut Self)) -> Self {
        let mut free_names = FreeNames::default();
        free_names.declare(items);
        free_names.items = items.iter().filter_map(crate::items::name).map(name_of).collect();
        free_names.in_module = (free_names.values.len(), free_names.types.len());
        visit(&mut free_names);
        free_names
    }

    pub fn needs_kernel(&self) -> bool {
        self.needs_kernel
    }

    /// Visits an item without its members, and leaves its generic parameters in scope.
    pub fn visit_outline(&mut self, item: &Item) {
        match item {
            Item::Impl(block) => {
                self.visit_generics(&block.generics);
                block.trait_.iter().for_each(|(path, _)| self.refer(path, Role::Type));
                self.visit_type(&block.self_ty);
            }
            Item::Trait(block) => {
                self.visit_generics(&block.generics);
                block.supertraits.iter().for_each(|bound| self.visit_type_param_bound(bound));
            }
            Item::Use(item) => Import::all_of(item).iter().for_each(|import| self.visit_import(import)),
            _ => visit::visit_item(self, item),
        }
    }

    /// Visits one member of an `impl` or a trait, with the outline.
    pub fn visit_member(&mut self, item: &Item, index: usize) {
        self.visit_outline(item);
        match item {
            Item::Impl(block) => self.visit_impl_item(&block.items[index]),
            Item::Trait(block) => self.visit_trait_item(&block.items[index]),
            _ => {}
        }
    }

    /// One of those that [`crate::imports`] leaves.
    fn visit_import(&mut self, import: &Import) {
        if import.name.is_none() && !import.is_glob_of_enum() {
            return note(&mut self.globs, import.path.clone());
        }
        self.globbed_enums.extend(import.is_glob_of_enum().then(|| key(&import.path)));
        let outer = std::mem::replace(&mut self.is_lenient, true);
        self.refer(&import.path, Role::Type);
        self.is_lenient = outer;
    }

    fn declare<'a>(&mut self, items: impl IntoIterator<Item = &'a Item>) {
        let mut globs = Vec::new();
        for item in items {
            let names = if crate::items::is_type(item) { &mut self.types } else { &mut self.values };
            names.extend(crate::items::name(item).map(name_of));
            match item {
                Item::Enum(item) => {
                    let variants = item.variants.iter().map(|variant| name_of(&variant.ident));
                    self.variants.insert(name_of(&item.ident), variants.collect());
                }
                Item::Use(item) => {
                    globs.extend(Import::all_of(item).into_iter().filter(|import| import.name.is_none()))
                }
                _ => {}
            }
        }
        for glob in globs {
            self.is_beneath_glob |= !glob.is_glob_of_enum();
            let variants = self.variants.get(key(&glob.path).trim_start_matches("self::"));
            self.values.extend(variants.into_iter().flatten().cloned());
        }
    }

    /// Rust takes a parameter for the length of an array only if it stands alone, and is a `usize`.
    fn visit_length(&mut self, length: &Expr) {
        let is_alone = crate::syntax::as_ident(length).is_some();
        let words = crate::items::words(quote::ToTokens::to_token_stream(length));
        self.needs_kernel |=
            words.iter().any(|word| self.parameters.get(word).is_some_and(|&is_size| !(is_size && is_alone)));
        self.visit_expr(length);
    }

    fn member(&mut self, attributes: &[syn::Attribute], visit: impl FnOnce(&mut Self)) {
        if !Only::Host.is_marked(attributes) {
            let outer = std::mem::replace(&mut self.in_member, true);
            self.scoped(visit);
            self.in_member = outer;
        }
    }

    fn visit_refutable(&mut self, pattern: &syn::Pat) {
        let outer = std::mem::replace(&mut self.in_refutable_pattern, true);
        self.visit_pat(pattern);
        self.in_refutable_pattern = outer;
    }

    /// `<T as Trait>::f` needs the type and the trait.
    fn refer_qualified(&mut self, qself: &Option<syn::QSelf>, path: &Path, role: Role) {
        let Some(qself) = qself else { return self.refer(path, role) };
        self.visit_type(&qself.ty);
        self.visit_arguments(path, true);
        self.note_member(path, role);
        if qself.position > 0 {
            self.refer(&prefix(path, qself.position), Role::Type);
        }
    }

    fn note_member(&mut self, path: &Path, role: Role) {
        let name = &path.segments[path.segments.len() - 1].ident;
        self.calls.extend((role == Role::Callee && !is_capitalised(name)).then(|| name_of(name)));
        self.members.insert(name_of(name));
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let (locals, values, types) = (self.locals.len(), self.values.len(), self.types.len());
        let is_beneath_glob = self.is_beneath_glob;
        visit(self);
        self.is_beneath_glob = is_beneath_glob;
        self.locals.truncate(locals);
        self.values.truncate(values);
        self.types.truncate(types);
    }

    fn is_declared(&self, path: &Path, role: Role) -> bool {
        let first = name_of(&path.segments[0].ident);
        match path.segments.get(1) {
            _ if path.leading_colon.is_some() => false,
            Some(second) if first == "self" => self.items.contains(&name_of(&second.ident)),
            _ if first == "Self" => true,
            None if first == "self" => true,
            Some(_) => self.types.contains(&first),
            None if role != Role::Type && self.locals.contains(&first) => true,
            // The wrong kind of thing is for the lowering to report.
            None => self.types.contains(&first) || self.values.contains(&first),
        }
    }

    fn visit_arguments(&mut self, path: &Path, takes_numbers: bool) {
        for segment in &path.segments {
            let syn::PathArguments::AngleBracketed(list) = &segment.arguments else {
                self.visit_path_arguments(&segment.arguments);
                continue;
            };
            for argument in &list.args {
                match argument {
                    syn::GenericArgument::Type(syn::Type::Path(ty))
                        if takes_numbers && ty.qself.is_none() =>
                    {
                        self.refer(&ty.path, Role::TypeOrValue)
                    }
                    _ => self.visit_generic_argument(argument),
                }
            }
        }
    }

    fn refer(&mut self, path: &Path, role: Role) {
        let is_rusts =
            is_standard(path) || builtins::named(&path.segments[0].ident) == Some(Builtin::Prelude);
        self.visit_arguments(path, matches!(role, Role::Callee | Role::Value) || !is_rusts);
        let is_of_scalar = path.segments.len() == 2 && builtins::is_primitive(&path.segments[0].ident);
        if role != Role::Type && (is_of_scalar || item_path(path).segments.len() < path.segments.len()) {
            self.note_member(path, role);
        }
        if !self.is_declared(path, role) {
            return self.undeclared(path, role);
        }
        let is_through_self = path.segments.len() > 1 && path.segments[0].ident == "self";
        let first = &path.segments[usize::from(is_through_self)].ident;
        let name = name_of(first);
        let is_inner =
            self.values[self.in_module.0..].contains(&name) || self.types[self.in_module.1..].contains(&name);
        let is_local = role != Role::Type && path.segments.len() == 1 && self.locals.contains(&name);
        if self.items.contains(&name) && (is_through_self || !is_inner && !is_local) {
            if self.is_beneath_glob && !is_through_self && !self.beneath_globs.contains(first) {
                self.beneath_globs.push(first.clone());
            }
            self.own_items.insert(name);
        } else {
            self.calls_inner |= role == Role::Callee && is_inner && !self.in_member && !is_capitalised(first);
        }
    }

    fn undeclared(&mut self, path: &Path, role: Role) {
        let (segments, item) = (significant(path), item_path(path));
        let (first, last) = (&segments[0].ident, name_of(&segments[segments.len() - 1].ident));
        let is_qualified = segments.len() < path.segments.len();
        let is_foreign = is_foreign(path);
        let builtin = builtins::named(first).filter(|builtin| match builtin {
            Builtin::Function => {
                segments.len() == 1
                    && matches!(role, Role::Callee | Role::Value)
                    && !self.among_words_as_value(role)
            }
            Builtin::Module => is_target_test(path),
            Builtin::Macro => false,
            Builtin::Prelude => !is_qualified,
            // Any other is that of `std::cmp`.
            Builtin::Type if first == "Ordering" => {
                ["Relaxed", "Acquire", "Release", "AcqRel", "SeqCst"].contains(&&*last)
            }
            // The language's types have no constants, so `Tile::ROWS` is the host's.
            Builtin::Type => segments.len() == 1 || !is_in_capitals(&last),
            _ => true,
        });
        if path.is_ident("usize") || path.is_ident("isize") {
            self.builtins.push(BuiltinUse { path: path.clone(), builtin: Builtin::Primitive });
        }
        if let Some(builtin) = builtin {
            let is_kernels_own = match builtin {
                Builtin::Type => builtins::KERNELS_OWN_TYPES.iter().any(|own| first == own),
                Builtin::Function => first != "drop",
                Builtin::Primitive | Builtin::Float | Builtin::Prelude => false,
                _ => true,
            };
            self.needs_kernel |= is_kernels_own;
            // The host's code may have a `Result` or an `Ordering` of its own.
            if !self.is_lenient || is_kernels_own || matches!(builtin, Builtin::Primitive | Builtin::Float) {
                let path = prefix(path, path.segments.len() - segments.len() + 1);
                self.builtins.push(BuiltinUse { path, builtin });
            }
            // A module of the user's may be called `sync` too.
            if !is_qualified || is_foreign || matches!(builtin, Builtin::Primitive | Builtin::Float) {
                return;
            }
        }
        let is_constant = builtin.is_none() && is_in_capitals(&last);
        let has_arguments = path.segments.iter().any(|segment| !segment.arguments.is_none());
        if is_constant
            && matches!(role, Role::Value | Role::TypeOrValue)
            && !(self.is_lenient && has_arguments)
        {
            note(&mut self.constants, prefix(path, usize::MAX));
            self.strict_constants.extend((!self.is_lenient).then(|| key(path)));
        }
        let name = &item.segments[item.segments.len() - 1].ident;
        let is_unnameable = UNNAMEABLE.iter().any(|word| name == word)
            || UNNAMEABLE[..6].iter().any(|word| first == word)
            || path.get_ident().is_some_and(|name| MACROS.iter().any(|word| name == word));
        // The macro of that name would be taken for a carrier.
        let is_macro = DERIVABLE.iter().any(|word| name == word)
            || role == Role::Value
                && crate::link::NAMESAKES
                    .iter()
                    .any(|(_, names)| names.iter().any(|word| path.is_ident(word)));
        let is_through_scalar =
            path.segments.iter().rev().nth(1).is_some_and(|ty| builtins::is_extra_float(&name_of(&ty.ident)));
        let is_word = self.among_words_as_value(role) && !is_constant;
        if is_foreign || is_unnameable || is_macro || is_word || self.is_lenient && is_through_scalar {
            return;
        }
        let is_whole = item.segments.len() == path.segments.len();
        let is_type = match role {
            Role::Type | Role::TypeOrValue => true,
            // It is the constructor of a struct.
            Role::Callee | Role::Value => {
                !is_whole || is_capitalised(name) && (role == Role::Callee || !is_constant)
            }
        };
        self.asked_as_types.extend(is_type.then(|| key(&item)));
        self.asked_as_values
            .extend((!is_type || is_whole && is_constant && role == Role::TypeOrValue).then(|| key(&item)));
        note(&mut self.questions, item);
    }

    fn among_words_as_value(&self, role: Role) -> bool {
        self.among_words && role == Role::Value
    }

    /// `word, word = value, word(..)`, where the words are not names of Rust's.
    fn visit_words(&mut self, tokens: TokenStream) {
        let outer = std::mem::replace(&mut self.among_words, true);
        for word in Punctuated::<Expr, Token![,]>::parse_terminated.parse2(tokens).iter().flatten() {
            match crate::syntax::ungroup(word) {
                // `MI300X` is no constant.
                Expr::Call(call)
                    if crate::syntax::as_ident(&call.func).is_some_and(|word| word == "targets") => {}
                Expr::Call(call)
                    if crate::syntax::as_ident(&call.func).is_some_and(|word| word == "types") =>
                {
                    call.args.iter().for_each(|choice| self.visit_choice(choice))
                }
                Expr::Call(call) => call.args.iter().for_each(|argument| self.visit_expr(argument)),
                _ => self.visit_expr(word),
            }
        }
        self.among_words = outer;
    }

    /// A choice in `types(..)`. Only the language's own types may be there, whatever the module declares.
    fn visit_choice(&mut self, choice: &Expr) {
        match crate::syntax::ungroup(choice) {
            Expr::Tuple(tuple) => tuple.elems.iter().for_each(|ty| self.visit_choice(ty)),
            Expr::Path(ty) => self.undeclared(&ty.path, Role::Value),
            _ => {}
        }
    }
}

impl Visit<'_> for FreeNames {
    fn visit_item(&mut self, item: &Item) {
        self.scoped(|this| {
            if crate::items::is_in_language(item) {
                this.visit_outline(item);
            }
            match item {
                Item::Impl(block) => block.items.iter().for_each(|member| this.visit_impl_item(member)),
                Item::Trait(block) => block.items.iter().for_each(|member| this.visit_trait_item(member)),
                _ => {}
            }
        });
    }

    fn visit_impl_item(&mut self, member: &syn::ImplItem) {
        let attributes = match member {
            syn::ImplItem::Const(member) => &member.attrs,
            syn::ImplItem::Fn(member) => &member.attrs,
            syn::ImplItem::Type(member) => &member.attrs,
            _ => return,
        };
        self.member(attributes, |this| visit::visit_impl_item(this, member));
    }

    fn visit_trait_item(&mut self, member: &syn::TraitItem) {
        let attributes = match member {
            syn::TraitItem::Const(member) => &member.attrs,
            syn::TraitItem::Fn(member) => &member.attrs,
            syn::TraitItem::Type(member) => &member.attrs,
            _ => return,
        };
        self.member(attributes, |this| visit::visit_trait_item(this, member));
    }

    /// The attributes of a type, its fields and its variants are for rustc and for derive macros.
    fn visit_item_struct(&mut self, item: &syn::ItemStruct) {
        self.visit_generics(&item.generics);
        item.fields.iter().for_each(|field| self.visit_type(&field.ty));
    }

    fn visit_item_enum(&mut self, item: &syn::ItemEnum) {
        self.visit_generics(&item.generics);
        for variant in &item.variants {
            variant.fields.iter().for_each(|field| self.visit_type(&field.ty));
            variant.discriminant.iter().for_each(|(_, value)| self.visit_expr(value));
        }
    }

    fn visit_item_fn(&mut self, function: &syn::ItemFn) {
        self.scoped(|this| visit::visit_item_fn(this, function));
    }

    fn visit_generics(&mut self, generics: &syn::Generics) {
        self.types.extend(generics.type_params().map(|parameter| name_of(&parameter.ident)));
        self.values.extend(generics.const_params().map(|parameter| name_of(&parameter.ident)));
        self.parameters
            .extend(generics.const_params().map(|it| (name_of(&it.ident), crate::syntax::is_size(&it.ty))));
        visit::visit_generics(self, generics);
    }

    fn visit_trait_bound(&mut self, bound: &syn::TraitBound) {
        self.refer(&bound.path, Role::Type);
    }

    fn visit_type_array(&mut self, array: &syn::TypeArray) {
        self.visit_type(&array.elem);
        self.visit_length(&array.len);
    }

    fn visit_expr_repeat(&mut self, array: &syn::ExprRepeat) {
        self.visit_expr(&array.expr);
        self.visit_length(&array.len);
    }

    fn visit_expr_closure(&mut self, closure: &syn::ExprClosure) {
        self.scoped(|this| visit::visit_expr_closure(this, closure));
    }

    fn visit_expr_let(&mut self, test: &syn::ExprLet) {
        self.visit_expr(&test.expr);
        self.visit_refutable(&test.pat);
    }

    fn visit_expr_if(&mut self, branch: &syn::ExprIf) {
        branch.attrs.iter().for_each(|attribute| self.visit_attribute(attribute));
        self.scoped(|this| {
            this.visit_expr(&branch.cond);
            this.visit_block(&branch.then_branch);
        });
        branch.else_branch.iter().for_each(|(_, other)| self.visit_expr(other));
    }

    fn visit_expr_while(&mut self, repeat: &syn::ExprWhile) {
        self.scoped(|this| visit::visit_expr_while(this, repeat));
    }

    fn visit_block(&mut self, block: &syn::Block) {
        self.scoped(|this| {
            this.declare(crate::items::in_block(block));
            visit::visit_block(this, block);
        });
    }

    fn visit_local(&mut self, local: &syn::Local) {
        local.attrs.iter().for_each(|attribute| self.visit_attribute(attribute));
        local.init.iter().for_each(|init| self.visit_local_init(init));
        match local.init.as_ref().is_some_and(|init| init.diverge.is_some()) {
            true => self.visit_refutable(&local.pat),
            false => self.visit_pat(&local.pat),
        }
    }

    fn visit_expr_for_loop(&mut self, repeat: &syn::ExprForLoop) {
        self.visit_expr(&repeat.expr);
        self.scoped(|this| {
            repeat.attrs.iter().for_each(|attribute| this.visit_attribute(attribute));
            this.visit_pat(&repeat.pat);
            this.visit_block(&repeat.body);
        });
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        let (pattern, guard) = crate::syntax::split_guard(arm);
        self.scoped(|this| {
            this.visit_refutable(pattern);
            guard.into_iter().chain([&*arm.body]).for_each(|expr| this.visit_expr(expr));
        });
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        let name = name_of(&pattern.ident);
        match self.in_refutable_pattern && is_capitalised(&pattern.ident) {
            true => self.refer(&pattern.ident.clone().into(), Role::Value),
            false => self.locals.push(name),
        }
        pattern.subpat.iter().for_each(|(_, inner)| self.visit_pat(inner));
    }

    fn visit_pat_tuple_struct(&mut self, pattern: &syn::PatTupleStruct) {
        self.refer_qualified(&pattern.qself, &pattern.path, Role::Type);
        pattern.elems.iter().for_each(|element| self.visit_pat(element));
    }

    fn visit_pat_struct(&mut self, pattern: &syn::PatStruct) {
        self.refer_qualified(&pattern.qself, &pattern.path, Role::Type);
        pattern.fields.iter().for_each(|field| self.visit_pat(&field.pat));
    }

    fn visit_expr_struct(&mut self, literal: &syn::ExprStruct) {
        self.refer_qualified(&literal.qself, &literal.path, Role::Type);
        visit::visit_expr_struct(self, literal);
    }

    fn visit_expr_call(&mut self, call: &syn::ExprCall) {
        call.attrs.iter().for_each(|attribute| self.visit_attribute(attribute));
        match crate::syntax::ungroup(&call.func) {
            Expr::Path(callee) => {
                self.refer_qualified(&callee.qself, &callee.path, Role::Callee);
                if is_target_test(&callee.path) {
                    return;
                }
            }
            callee => self.visit_expr(callee),
        }
        call.args.iter().for_each(|argument| self.visit_expr(argument));
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        call.attrs.iter().for_each(|attribute| self.visit_attribute(attribute));
        self.visit_expr(&call.receiver);
        self.note_member(&call.method.clone().into(), Role::Callee);
        for argument in call.turbofish.iter().flat_map(|list| &list.args) {
            match argument {
                syn::GenericArgument::Type(syn::Type::Path(ty)) if ty.qself.is_none() => {
                    self.refer(&ty.path, Role::TypeOrValue)
                }
                _ => self.visit_generic_argument(argument),
            }
        }
        call.args.iter().for_each(|argument| self.visit_expr(argument));
    }

    fn visit_expr_path(&mut self, path: &syn::ExprPath) {
        path.attrs.iter().for_each(|attribute| self.visit_attribute(attribute));
        self.refer_qualified(&path.qself, &path.path, Role::Value);
    }

    fn visit_type_path(&mut self, ty: &syn::TypePath) {
        self.refer_qualified(&ty.qself, &ty.path, Role::Type);
    }

    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        if let Ok(coordinates) = crate::attrs::coordinates(attribute)
            && attribute.path().is_ident("set_coordinate")
        {
            for (name, value) in coordinates {
                self.visit_expr(&value);
                self.locals.push(name_of(&name));
            }
        } else if let (syn::Meta::List(list), true) = (&attribute.meta, has_expressions(attribute)) {
            self.visit_words(list.tokens.clone());
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let name = &call.path.segments[call.path.segments.len() - 1].ident;
        if builtins::named(name) == Some(Builtin::Macro) {
            self.builtins.push(BuiltinUse { path: call.path.clone(), builtin: Builtin::Macro });
            self.needs_kernel = true;
            return self.visit_words(call.tokens.clone());
        }
        if SHARED_MACROS.iter().all(|known| name != known) {
            return;
        }
        if !self.is_lenient {
            note(&mut self.macros, call.path.clone());
        }
        match Arguments::of(call) {
            Some(Arguments::List(list)) => self.scoped(|this| {
                let (mut texts, mut named) = (Vec::new(), Vec::new());
                for argument in &list {
                    match crate::syntax::ungroup(argument) {
                        Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => texts.push(text),
                        Expr::Assign(argument) => {
                            named.extend(crate::syntax::as_ident(&argument.left).map(name_of));
                            this.visit_expr(&argument.right);
                        }
                        _ => this.visit_expr(argument),
                    }
                }
                for text in texts {
                    let constants = captures(&text.value())
                        .into_iter()
                        .filter(|name| is_in_capitals(name) && !named.contains(name));
                    constants
                        .for_each(|name| this.refer(&Ident::new(&name, text.span()).into(), Role::Value));
                }
            }),
            Some(Arguments::Matches(subject, pattern, guard)) => {
                self.visit_expr(&subject);
                self.scoped(|this| {
                    this.visit_refutable(&pattern);
                    guard.iter().for_each(|guard| this.visit_expr(guard));
                });
            }
            None => {}
        }
    }
}
