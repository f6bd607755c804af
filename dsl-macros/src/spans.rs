//! The map between the graph's locations and the compiler's spans, and the errors reported at them.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Expr, ItemFn};
use wavesmith_runtime::graph::{Diagnostic, Location, Position, Source};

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

fn position(span: Span) -> Position {
    let start = span.start();
    Position { line: start.line as u32, column: start.column as u32 + 1 }
}

pub struct Spans {
    source: Source,
    /// One for each of the source's positions.
    extents: Vec<Extent>,
    /// Where the body opens. It stands for tokens that come from another file.
    body: Position,
    errors: Vec<(Position, Extent, String)>,
}

impl Spans {
    /// It keeps the text of the kernel, and of the items that it needs.
    pub fn new(function: &ItemFn, items: &[&syn::Item]) -> Self {
        let (signature, body) = (&function.sig, function.block.brace_token.span.join());
        let file = body.file();
        let own_line = position(signature.fn_token.span).line.min(position(body).line);
        let header = signature.to_token_stream().into_iter().map(|token| token.span()).chain([body]);
        let mut pieces: Vec<_> =
            header.filter(|&span| (own_line..=position(body).line).contains(&position(span).line)).collect();
        // A doc comment is two tokens that have one span.
        pieces.extend(items.iter().flat_map(|item| item.to_token_stream()).map(|token| token.span()));
        pieces.retain(|span| span.file() == file);
        pieces.sort_by_key(|&span| position(span));
        pieces.dedup_by_key(|span| position(*span));
        let first_line = pieces.first().map_or(own_line, |&span| position(span).line.min(own_line));
        let mut source = Source { file, first_line, ..Source::default() };
        // The compiler gives text only for one token or group at a time.
        for span in pieces {
            let Position { line, column } = position(span);

            for (offset, text) in span.source_text().unwrap_or_default().lines().enumerate() {
                let index = (line - first_line) as usize + offset;
                source.lines.resize(source.lines.len().max(index + 1), String::new());
                let (row, indent) =
                    (&mut source.lines[index], if offset == 0 { column as usize - 1 } else { 0 });
                row.extend(std::iter::repeat_n(' ', indent.saturating_sub(row.chars().count())));
                row.push_str(text);
            }
        }
        Spans { source, extents: Vec::new(), body: position(body), errors: Vec::new() }
    }

    pub fn source(&self) -> Source {
        self.source.clone()
    }

    fn position(&self, span: Span) -> Position {
        if span.file() == self.source.file { position(span) } else { self.body }
    }

    pub fn locate(&mut self, extent: impl Into<Extent>) -> Location {
        let extent = extent.into();
        self.extents.push(extent);
        self.source.add(self.position(extent.0))
    }

    /// The expression as written, on one short line.
    pub fn text(&self, expr: &Expr) -> String {
        const LIMIT: usize = 60;
        let Extent(first, last) = expr.into();
        let (start, end) = (self.position(first), last.end());
        let line =
            self.source.line(start.line).filter(|_| start != self.body && start.line as usize == end.line);
        let text = match line {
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
        self.errors.push((self.position(extent.0), extent, message));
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

    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    /// A `compile_error!` for each mistake, in source order.
    pub fn into_errors(mut self) -> TokenStream {
        self.errors.sort_by(|a, b| (a.0, &a.2).cmp(&(b.0, &b.2)));
        self.errors.dedup_by(|a, b| (a.0, &a.2) == (b.0, &b.2));
        let errors = self.errors.into_iter().map(|(_, Extent(first, last), message)| {
            let (first, last) = (Ident::new("first", first), Ident::new("last", last));
            syn::Error::new_spanned(quote!(#first #last), message).into_compile_error()
        });
        errors.collect()
    }
}
