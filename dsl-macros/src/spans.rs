//! The map between the graph's locations and the compiler's spans, and the errors reported at them.

use crate::link::Unit;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use std::ops::RangeInclusive;
use syn::spanned::Spanned;
use syn::{Expr, Item, ItemFn};
use wavesmith_runtime::ir::{Diagnostic, Line, Location, Position, Source, SourceFile};

/// The first and last tokens of some syntax. Stable Rust cannot join them into one span.
#[derive(Clone, Copy)]
pub struct Extent(Span, Span);

impl From<Span> for Extent {
    fn from(span: Span) -> Self {
        Extent(span, span)
    }
}

impl From<&Ident> for Extent {
    fn from(ident: &Ident) -> Self {
        ident.span().into()
    }
}

impl From<&Expr> for Extent {
    fn from(expr: &Expr) -> Self {
        Extent(first_span(expr), last_span(expr))
    }
}

impl Extent {
    pub fn start(self) -> Span {
        self.0
    }
    /// Takes time in proportion to the syntax, which converting an `&Expr` does not.
    pub fn of(syntax: &impl ToTokens) -> Self {
        let mut spans = syntax.to_token_stream().into_iter().map(|token| token.span());
        let first = spans.next().unwrap_or_else(Span::call_site);
        Extent(first, spans.last().unwrap_or(first))
    }
}

fn first_span(mut expr: &Expr) -> Span {
    loop {
        expr = match expr {
            Expr::Assign(assign) => &assign.left,
            Expr::Binary(binary) => &binary.left,
            Expr::Call(call) => &call.func,
            Expr::Cast(cast) => &cast.expr,
            Expr::Field(field) => &field.base,
            Expr::Group(group) => &group.expr,
            Expr::Index(index) => &index.expr,
            Expr::MethodCall(call) => &call.receiver,
            Expr::Block(block) => return block.block.brace_token.span.open(),
            Expr::ForLoop(repeat) => return repeat.for_token.span,
            Expr::If(branch) => return branch.if_token.span,
            Expr::Lit(literal) => return literal.lit.span(),
            Expr::Loop(repeat) => return repeat.loop_token.span,
            Expr::Paren(paren) => return paren.paren_token.span.open(),
            Expr::Unary(unary) => return unary.op.span(),
            Expr::Unsafe(block) => return block.unsafe_token.span,
            Expr::While(repeat) => return repeat.while_token.span,
            _ => return Extent::of(expr).0,
        };
    }
}

/// A loop or an `if` ends at its keyword, so that a message does not quote its whole body.
fn last_span(mut expr: &Expr) -> Span {
    loop {
        expr = match expr {
            Expr::Assign(assign) => &assign.right,
            Expr::Binary(binary) => &binary.right,
            Expr::Group(group) => &group.expr,
            Expr::Unary(unary) => &unary.expr,
            Expr::Block(block) => return block.block.brace_token.span.close(),
            Expr::Call(call) => return call.paren_token.span.close(),
            Expr::Cast(cast) => return Extent::of(&cast.ty).1,
            Expr::Field(field) => return field.member.span(),
            Expr::Index(index) => return index.bracket_token.span.close(),
            Expr::MethodCall(call) => return call.paren_token.span.close(),
            Expr::Paren(paren) => return paren.paren_token.span.close(),
            Expr::Unsafe(block) => return block.block.brace_token.span.close(),
            Expr::Match(cases) => return cases.match_token.span,
            Expr::ForLoop(_) | Expr::If(_) | Expr::Lit(_) | Expr::Loop(_) | Expr::While(_) => {
                return first_span(expr);
            }
            _ => return Extent::of(expr).1,
        };
    }
}

#[derive(Default)]
pub struct Spans {
    source: Source,
    /// One for each of the source's positions.
    extents: Vec<Extent>,
    errors: Vec<(Position, Extent, String)>,
    /// The kernel or function that is being lowered, and where the items that it has from other modules are.
    borrowed: Option<(Ident, Vec<RangeInclusive<Position>>)>,
}

impl Spans {
    /// It keeps the text of the kernel, and of the items that it needs.
    pub fn new(kernel: Option<&ItemFn>, unit: &Unit) -> Self {
        let (mut spans, mut pieces, linked) = (Spans::default(), Vec::new(), unit.linked_items());
        let mut located = |span| (spans.position(span), span);
        if let Some(ItemFn { sig, block, .. }) = kernel {
            let (body, keyword) = (located(block.brace_token.span.join()), located(sig.fn_token.span));
            let lines = keyword.0.line.min(body.0.line)..=body.0.line;
            pieces.extend(sig.to_token_stream().into_iter().map(|token| located(token.span())).chain([body]));
            pieces.retain(|(position, _)| lines.contains(&position.line));
        }
        let tokens =
            unit.modules[0].items.iter().chain(linked.iter().copied()).flat_map(Item::to_token_stream);
        pieces.extend(tokens.map(|token| located(token.span())));
        let extent = |item: &Item| {
            let Extent(first, last) = Extent::of(item);
            let keyword = if let Item::Impl(block) = item { block.impl_token.span } else { first };
            Extent(crate::items::name(item).map_or(keyword, Ident::span), last)
        };
        let ranges = linked.iter().map(|item| spans.range(extent(item))).collect();
        spans.borrowed =
            Some((kernel.map_or_else(|| unit.name(), |kernel| kernel.sig.ident.clone()), ranges));
        // A doc comment is two tokens that have one span.
        pieces.sort_by_key(|&(position, _)| position);
        pieces.dedup_by_key(|&mut (position, _)| position);
        // The compiler gives text only for one token or group at a time.
        for (Position { line, column }, span) in pieces {
            let file = &mut spans.source.files[line.file as usize];
            if file.lines.is_empty() {
                file.first_line = line.number;
            }
            for (offset, text) in span.source_text().unwrap_or_default().lines().enumerate() {
                let index = (line.number - file.first_line) as usize + offset;
                file.lines.resize(file.lines.len().max(index + 1), String::new());
                let (row, indent) =
                    (&mut file.lines[index], if offset == 0 { column as usize - 1 } else { 0 });
                row.extend(std::iter::repeat_n(' ', indent.saturating_sub(row.chars().count())));
                row.push_str(text);
            }
        }
        spans
    }

    pub fn source(&self) -> Source {
        self.source.clone()
    }

    fn position(&mut self, span: Span) -> Position {
        let (path, start, files) = (span.file(), span.start(), &mut self.source.files);
        let file = files.iter().position(|file| file.path == path).unwrap_or_else(|| {
            files.push(SourceFile { path, ..SourceFile::default() });
            files.len() - 1
        });
        Position {
            line: Line { file: file as u32, number: start.line as u32 },
            column: start.column as u32 + 1,
        }
    }

    /// To the end of the last token.
    fn range(&mut self, Extent(first, last): Extent) -> RangeInclusive<Position> {
        let (start, line) = (self.position(first), self.position(last).line);
        start..=Position {
            line: Line { number: last.end().line as u32, ..line },
            column: last.end().column as u32,
        }
    }

    pub fn start(&mut self, extent: Extent) -> Position {
        self.position(extent.0)
    }

    pub fn locate(&mut self, extent: impl Into<Extent>) -> Location {
        let extent = extent.into();
        self.extents.push(extent);
        let position = self.position(extent.0);
        self.source.add(position)
    }

    /// The expression as written, on one short line.
    pub fn text(&mut self, expr: &Expr) -> String {
        const LIMIT: usize = 60;
        let Extent(first, last) = expr.into();
        let (start, end) = (self.position(first), last.end());
        let is_one_line = self.position(last).line == start.line && start.line.number as usize == end.line;
        let text = match self.source.text(start.line).filter(|line| is_one_line && !line.is_empty()) {
            Some(line) => line.chars().take(end.column).skip(start.column as usize - 1).collect(),
            None => expr.to_token_stream().to_string().split_whitespace().collect::<Vec<_>>().join(" "),
        };
        match text.char_indices().nth(LIMIT) {
            Some((cut, _)) => format!("{}...", &text[..cut]),
            None => text,
        }
    }

    pub fn extent(&self, location: Location) -> Extent {
        self.extents[location.as_u32() as usize]
    }

    /// The same message at the same place counts once.
    pub fn error(&mut self, extent: impl Into<Extent>, message: impl Into<String>) {
        let (extent, message) = (extent.into(), message.into());
        let position = self.position(extent.0);
        self.errors.push((position, extent, message));
    }

    pub fn syntax_error(&mut self, errors: syn::Error) {
        for error in errors {
            self.error(error.span(), error.to_string());
        }
    }

    pub fn report(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        for Diagnostic { location, message } in diagnostics {
            self.error(self.extent(location), message);
        }
    }

    /// Forgets the errors that are in none of these pieces of code.
    pub fn keep_errors_within(&mut self, pieces: &[TokenStream]) {
        let ranges: Vec<_> = pieces.iter().map(|piece| self.range(Extent::of(piece))).collect();
        self.errors.retain(|(position, ..)| ranges.iter().any(|range| range.contains(position)));
    }

    /// Whether each of the pieces of code has an error. One that is in none of them counts for all.
    pub fn faulty(&mut self, pieces: &[TokenStream]) -> Vec<bool> {
        let ranges: Vec<_> = pieces.iter().map(|piece| self.range(Extent::of(piece))).collect();
        let blames = |range: &RangeInclusive<Position>, position| {
            range.contains(position) || !ranges.iter().any(|any| any.contains(position))
        };
        ranges.iter().map(|range| self.errors.iter().any(|(position, ..)| blames(range, position))).collect()
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    /// A `compile_error!` for each mistake, in source order.
    pub fn into_errors(mut self) -> TokenStream {
        // The editor has reported that a name is missing there.
        self.errors.retain(|(.., message)| !message.contains(crate::expand::editor::MISSING));
        self.errors.sort_by(|a, b| (a.0, &a.2).cmp(&(b.0, &b.2)));
        self.errors.dedup_by(|a, b| (a.0, &a.2) == (b.0, &b.2));
        let errors = self.errors.into_iter().map(|(position, Extent(mut first, mut last), mut message)| {
            // rustc would blame a carrier, or move the error out of another crate's file to the kernel's attribute.
            if let Some((user, ranges)) = &self.borrowed
                && ranges.iter().any(|range| range.contains(&position))
            {
                (first, last) = (first.resolved_at(user.span()), last.resolved_at(user.span()));
                message += &format!(" (as used by `{user}`)");
            }
            let (first, last) = (Ident::new("first", first), Ident::new("last", last));
            syn::Error::new_spanned(quote!(#first #last), message).into_compile_error()
        });
        errors.collect()
    }
}
