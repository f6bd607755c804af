//! Lists the names that a function binds and uses, in order and by scope, from its syntax alone.

use crate::free_names::{has_expressions, is_capitalised};
use crate::macro_calls::{Arguments, captures};
use crate::syntax::name_of;
use crate::syntax::{as_ident, ungroup};
use proc_macro2::{TokenStream, TokenTree};
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, Ident, Item, Pat, Signature, Stmt, parse_quote};

pub enum Mention {
    Open,
    Close,
    Bind(Binding),
    /// With the serial number of the local that is meant, if several of that name are in scope.
    Use(Ident, Option<usize>),
    /// The rest serve only an editor.
    Detail(Box<Detail>),
}

pub struct Binding {
    pub name: Ident,
    pub serial: usize,
    /// The innermost attribute around it that says what to do if it is unused.
    pub lint: Option<Box<Attribute>>,
    /// Its type, if that is written beside it.
    pub written: Option<Box<syn::Type>>,
}

pub enum Detail {
    /// A path that is no local.
    Path(syn::ExprPath),
    Type(syn::Type),
    Field(Expr, syn::Member),
    /// With the number of its arguments.
    Method(Expr, Ident, usize),
    /// A field in a struct's literal or pattern.
    Member(syn::Path, syn::Member),
    Item(Item),
}

#[derive(Default)]
struct Walker {
    mentions: Vec<Mention>,
    /// Those in scope, innermost last.
    locals: Vec<(Ident, usize)>,
    lint: Option<Attribute>,
    wants_details: bool,
    /// Inside an attribute or `instruction!`, which have words of their own.
    among_words: bool,
    /// In a later alternative of a pattern, whose names are those of the first.
    is_repeating: bool,
}

/// `attributes` are those of the function and of any `impl` around it, outermost first.
pub fn of_function(
    attributes: &[Attribute],
    signature: &Signature,
    body: &Block,
    wants_details: bool,
) -> Vec<Mention> {
    let mut walker = Walker { wants_details, ..Walker::default() };
    walker.function(attributes, signature, body);
    walker.mentions
}

/// The level that the attribute gives the lint for unused variables, as an attribute for that lint alone.
fn lint_level(attribute: &Attribute) -> Option<Attribute> {
    let list = attribute.meta.require_list().ok()?;
    let level = list
        .path
        .get_ident()
        .filter(|level| ["allow", "expect", "warn", "deny"].iter().any(|word| level == word))?;
    let covers = |token| matches!(token, TokenTree::Ident(lint) if lint == "unused" || lint == "unused_variables" || lint == "warnings");
    let level = if level == "expect" { Ident::new("allow", level.span()) } else { level.clone() };
    list.tokens.clone().into_iter().any(covers).then(|| parse_quote!(#[#level(unused_variables)]))
}

impl Walker {
    fn function(&mut self, attributes: &[Attribute], signature: &Signature, body: &Block) {
        let outer = std::mem::take(&mut self.locals);
        self.annotated(attributes, |this| {
            this.scoped(|this| {
                for input in &signature.inputs {
                    if let syn::FnArg::Typed(input) = input {
                        this.annotated(&input.attrs, |this| this.visit_pat_type(input));
                    }
                }
                this.visit_block(body);
            })
        });
        self.locals = outer;
    }

    fn detail(&mut self, detail: impl FnOnce() -> Detail) {
        if self.wants_details && !self.among_words {
            self.mentions.push(Mention::Detail(Box::new(detail())));
        }
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let count = self.locals.len();
        self.mentions.push(Mention::Open);
        visit(self);
        self.mentions.push(Mention::Close);
        self.locals.truncate(count);
    }

    fn annotated(&mut self, attributes: &[Attribute], visit: impl FnOnce(&mut Self)) {
        let outer = self.lint.clone();
        let mut coordinates = Vec::new();
        for attribute in attributes {
            self.lint = lint_level(attribute).or(self.lint.take());
            if attribute.path().is_ident("set_coordinate") {
                coordinates.extend(crate::attrs::coordinates(attribute).into_iter().flatten());
            } else if let (syn::Meta::List(list), true) = (&attribute.meta, has_expressions(attribute)) {
                self.words(list.tokens.clone());
            }
        }
        if coordinates.is_empty() {
            visit(self);
        } else {
            self.scoped(|this| {
                for (name, value) in &coordinates {
                    this.visit_expr(value);
                    this.bind(name, None);
                    // It may be there for the graph's readers alone.
                    this.use_local(name);
                }
                visit(this);
            });
        }
        self.lint = outer;
    }

    fn words(&mut self, tokens: TokenStream) {
        let outer = std::mem::replace(&mut self.among_words, true);
        match syn::parse::Parser::parse2(Punctuated::parse_terminated, tokens.clone()) {
            Ok(list) => self.arguments(&Arguments::List(list)),
            Err(_) => self.tokens(tokens),
        }
        self.among_words = outer;
    }

    /// Any word of syntax that is not understood may be a use.
    fn tokens(&mut self, tokens: TokenStream) {
        for token in tokens {
            match token {
                TokenTree::Group(group) => self.tokens(group.stream()),
                TokenTree::Ident(word) => self.use_loosely(&name_of(&word), word.span()),
                _ => {}
            }
        }
    }

    fn arguments(&mut self, arguments: &Arguments) {
        match arguments {
            Arguments::List(list) => list.iter().for_each(|argument| match ungroup(argument) {
                Expr::Assign(named) if as_ident(&named.left).is_some() => self.visit_expr(&named.right),
                Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => captures(&text.value())
                    .iter()
                    .for_each(|name| self.use_loosely(name, proc_macro2::Span::call_site())),
                _ => self.visit_expr(argument),
            }),
            Arguments::Matches(subject, pattern, guard) => {
                self.visit_expr(subject);
                self.scoped(|this| {
                    this.visit_pat(pattern);
                    guard.iter().for_each(|guard| this.visit_expr(guard));
                });
            }
        }
    }

    fn bind(&mut self, name: &Ident, written: Option<&syn::Type>) {
        let (serial, lint) = (self.mentions.len(), self.lint.clone().map(Box::new));
        let written = written.filter(|_| self.wants_details).cloned().map(Box::new);
        self.mentions.push(Mention::Bind(Binding { name: name.clone(), serial, lint, written }));
        self.locals.push((name.clone(), serial));
    }

    /// Returns whether the name is a local's.
    fn use_local(&mut self, name: &Ident) -> bool {
        let mut namesakes = self.locals.iter().rev().filter(|(local, _)| local == name);
        let Some(&(_, serial)) = namesakes.next() else { return false };
        let is_shadowing = namesakes.next().is_some();
        self.mentions.push(Mention::Use(name.clone(), is_shadowing.then_some(serial)));
        true
    }

    /// Counts as a use of any local of that name, whatever its hygiene.
    fn use_loosely(&mut self, name: &str, site: proc_macro2::Span) {
        if let Some((local, _)) = self.locals.iter().rfind(|(local, _)| name_of(local) == name) {
            let mut local = local.clone();
            local.set_span(local.span().located_at(site));
            self.mentions.push(Mention::Use(local, None));
        }
    }
}

impl Visit<'_> for Walker {
    fn visit_attribute(&mut self, _: &Attribute) {}

    fn visit_block(&mut self, block: &Block) {
        self.scoped(|this| visit::visit_block(this, block));
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Local(local) => self.annotated(&local.attrs, |this| {
                local.init.iter().for_each(|init| this.visit_local_init(init));
                this.visit_pat(&local.pat);
            }),
            Stmt::Macro(call) => self.annotated(&call.attrs, |this| this.visit_macro(&call.mac)),
            _ => visit::visit_stmt(self, statement),
        }
    }

    fn visit_item(&mut self, item: &Item) {
        self.detail(|| Detail::Item(item.clone()));
        for (attributes, signature, body) in crate::items::functions(item) {
            self.function(&attributes, signature, body);
        }
    }

    fn visit_type(&mut self, ty: &syn::Type) {
        self.detail(|| Detail::Type(ty.clone()));
    }

    fn visit_pat_type(&mut self, typed: &syn::PatType) {
        self.visit_type(&typed.ty);
        match &*typed.pat {
            Pat::Ident(binding) if !is_capitalised(&binding.ident) => {
                self.bind(&binding.ident, Some(&typed.ty))
            }
            pattern => self.visit_pat(pattern),
        }
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        let name = &pattern.ident;
        if is_capitalised(name) {
            self.detail(|| Detail::Path(parse_quote!(#name)));
        } else if !self.is_repeating {
            self.bind(name, None);
        } else if self.wants_details {
            self.use_local(name);
        }
        pattern.subpat.iter().for_each(|(_, inner)| self.visit_pat(inner));
    }

    fn visit_pat_or(&mut self, pattern: &syn::PatOr) {
        let outer = self.is_repeating;
        for case in &pattern.cases {
            self.visit_pat(case);
            self.is_repeating = true;
        }
        self.is_repeating = outer;
    }

    fn visit_pat_struct(&mut self, pattern: &syn::PatStruct) {
        for field in &pattern.fields {
            if field.colon_token.is_some() {
                self.detail(|| Detail::Member(pattern.path.clone(), field.member.clone()));
            }
            self.visit_pat(&field.pat);
        }
    }

    fn visit_pat_tuple_struct(&mut self, pattern: &syn::PatTupleStruct) {
        let path = &pattern.path;
        self.detail(|| Detail::Path(parse_quote!(#path)));
        pattern.elems.iter().for_each(|element| self.visit_pat(element));
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        self.annotated(&arm.attrs, |this| this.scoped(|this| visit::visit_arm(this, arm)));
    }

    fn visit_expr_path(&mut self, path: &syn::ExprPath) {
        let is_local = path.qself.is_none() && path.path.get_ident().is_some_and(|name| self.use_local(name));
        if !is_local {
            self.detail(|| Detail::Path(syn::ExprPath { attrs: Vec::new(), ..path.clone() }));
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        match Arguments::of(call) {
            _ if call.path.segments.last().is_some_and(|name| name.ident == "instruction") => {
                self.words(call.tokens.clone())
            }
            Some(arguments) => self.arguments(&arguments),
            None => self.tokens(call.tokens.clone()),
        }
    }

    fn visit_expr(&mut self, expr: &Expr) {
        // A loop's annotations may use its variable.
        if let Expr::ForLoop(repeat) = expr {
            self.visit_expr(&repeat.expr);
            return self.scoped(|this| {
                let outer = this.lint.clone();
                this.lint = repeat.attrs.iter().filter_map(lint_level).next_back().or(this.lint.take());
                this.visit_pat(&repeat.pat);
                this.annotated(&repeat.attrs, |this| this.visit_block(&repeat.body));
                this.lint = outer;
            });
        }
        self.annotated(crate::statement_attrs::attributes(expr), |this| match expr {
            Expr::Let(test) => {
                this.visit_expr(&test.expr);
                this.visit_pat(&test.pat);
            }
            Expr::If(branch) => {
                this.scoped(|this| {
                    this.visit_expr(&branch.cond);
                    this.visit_block(&branch.then_branch);
                });
                branch.else_branch.iter().for_each(|(_, other)| this.visit_expr(other));
            }
            Expr::Closure(_) | Expr::While(_) => this.scoped(|this| visit::visit_expr(this, expr)),
            Expr::Field(field) => {
                this.visit_expr(&field.base);
                this.detail(|| Detail::Field((*field.base).clone(), field.member.clone()));
            }
            Expr::MethodCall(call) => {
                this.visit_expr(&call.receiver);
                this.detail(|| {
                    Detail::Method((*call.receiver).clone(), call.method.clone(), call.args.len())
                });
                call.args.iter().for_each(|argument| this.visit_expr(argument));
            }
            Expr::Struct(literal) => {
                for field in literal.fields.iter().filter(|field| field.colon_token.is_some()) {
                    this.detail(|| Detail::Member(literal.path.clone(), field.member.clone()));
                }
                visit::visit_expr(this, expr);
            }
            _ => visit::visit_expr(this, expr),
        });
    }
}
