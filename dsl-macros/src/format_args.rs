//! Parses the arguments of `println!` and its kin, by the grammar in the documentation of `std::fmt`.
//!
//! Takes a format string and the expressions after it. Gives the string's parts, with every reference to an argument,
//! whether by position, by name or by capture, resolved to an index in one list of expressions.

use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::{Error, Expr, ExprLit, Ident, Lit, LitStr, Result};
use wavesmith_runtime::ir::{Align, Count, Notation, Style};

pub struct FormatArgs {
    /// The format string as the user wrote it, but for the escapes of its literal.
    pub written: String,
    pub parts: Vec<Part>,
    /// In the order in which Rust evaluates them: those that are written, and then those that are captured.
    pub arguments: Vec<Expr>,
}

pub enum Part {
    Text(String),
    /// The index of an argument. So is each [`Count::Given`] of the style.
    Value(u32, Style),
}

impl FormatArgs {
    /// `span` is blamed if there is no format string.
    pub fn parse(span: Span, given: &[Expr]) -> Result<FormatArgs> {
        let (literal, given) = match given {
            [first, rest @ ..] => {
                (string_literal(first).ok_or_else(|| Error::new_spanned(first, NO_LITERAL))?, rest)
            }
            [] => return Err(Error::new(span, NO_LITERAL)),
        };
        let written = literal.value();
        let mut parser = FormatParser {
            rest: &written,
            span: literal.span(),
            arguments: Vec::new(),
            given: given.len(),
            next: 0,
        };
        given.iter().try_for_each(|argument| parser.declare(argument))?;
        let parts = parser.parts()?;
        if let Some(unused) = parser.arguments.iter().find(|argument| !argument.is_used) {
            return Err(Error::new_spanned(&unused.value, "the format string never uses this argument"));
        }
        let arguments = parser.arguments.into_iter().map(|argument| argument.value).collect();
        Ok(FormatArgs { written, parts, arguments })
    }

    /// The message, if it shows no value.
    pub fn plain_text(&self) -> Option<&str> {
        match &self.parts[..] {
            [] => Some(""),
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }
}

const NO_LITERAL: &str = "a string literal must come first, as in `\"{}\", x`";

pub fn string_literal(expr: &Expr) -> Option<&LitStr> {
    match expr {
        Expr::Group(group) => string_literal(&group.expr),
        Expr::Lit(ExprLit { lit: Lit::Str(literal), .. }) => Some(literal),
        _ => None,
    }
}

struct FormatArgument {
    name: Option<String>,
    value: Expr,
    is_used: bool,
}

struct FormatParser<'a> {
    rest: &'a str,
    /// The literal's. A captured name is looked up as if it were written there.
    span: Span,
    arguments: Vec<FormatArgument>,
    /// How many of those follow the string. Only they have positions.
    given: usize,
    /// The position that the next `{}` takes.
    next: usize,
}

impl<'a> FormatParser<'a> {
    fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::new(self.span, message)
    }

    fn declare(&mut self, argument: &Expr) -> Result<()> {
        let named = match argument {
            Expr::Assign(assign) if let Expr::Path(path) = &*assign.left => {
                path.path.get_ident().map(|name| (name.unraw().to_string(), &*assign.right))
            }
            _ => None,
        };
        let (name, value) = named.map_or((None, argument), |(name, value)| (Some(name), value));
        let mut names = self.arguments.iter().filter_map(|earlier| earlier.name.as_ref());
        let mistake = match &name {
            Some(name) => {
                names.any(|it| it == name).then(|| format!("there are two arguments named `{name}`"))
            }
            None => names.next().map(|_| "an argument without a name cannot follow one with a name".into()),
        };
        self.arguments.push(FormatArgument { name, value: value.clone(), is_used: false });
        mistake.map_or(Ok(()), |message| Err(Error::new_spanned(argument, message)))
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, keeps: impl Fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(|c| !keeps(c)).unwrap_or(self.rest.len()));
        taken
    }

    fn parts(&mut self) -> Result<Vec<Part>> {
        let (mut parts, mut text) = (Vec::new(), String::new());
        loop {
            text += self.take_while(|c| !matches!(c, '{' | '}'));
            if let Some(brace) = ["{{", "}}"].into_iter().find(|pair| self.eat(pair)) {
                text += &brace[1..];
                continue;
            }
            parts.extend((!text.is_empty()).then(|| Part::Text(std::mem::take(&mut text))));
            if self.rest.is_empty() {
                return Ok(parts);
            } else if !self.eat("{") {
                return Err(
                    self.error("the format string has a `}` that closes nothing; write `}}` to print one")
                );
            }
            parts.push(self.placeholder()?);
        }
    }

    /// After the `{`.
    fn placeholder(&mut self) -> Result<Part> {
        let word = self.word();
        self.take_while(char::is_whitespace);
        let style = if self.eat(":") { self.style()? } else { Style::default() };
        self.take_while(char::is_whitespace);
        match self.rest.chars().next() {
            _ if self.eat("}") => Ok(Part::Value(self.argument(word)?, style)),
            Some('.' | '[' | '(') if !word.is_empty() && style == Style::default() => Err(self.error(
                "a format string can hold only a name; write `{}` there, and the expression after the string",
            )),
            Some(other) => Err(self.error(format!("the format string has {other:?} where a `}}` should be"))),
            None => {
                Err(self.error("the format string has a `{` that is not closed; write `{{` to print one"))
            }
        }
    }

    /// A number or a name, or nothing.
    fn word(&mut self) -> &'a str {
        let is_number = self.rest.starts_with(|c: char| c.is_ascii_digit());
        self.take_while(|c| if is_number { c.is_ascii_digit() } else { c.is_alphanumeric() || c == '_' })
    }

    /// The argument that a word stands for. The empty word stands for the next.
    fn argument(&mut self, word: &str) -> Result<u32> {
        let index = if word.is_empty() || word.starts_with(|c: char| c.is_ascii_digit()) {
            let position = if word.is_empty() { self.next } else { word.parse().unwrap_or(usize::MAX) };
            self.next += usize::from(word.is_empty());
            if position >= self.given {
                let (needed, given) = (position as u128 + 1, self.given);
                return Err(self.error(format!(
                    "the format string needs {needed} or more arguments after it, and has {given}"
                )));
            }
            position
        } else if let Some(index) = self.arguments.iter().position(|it| it.name.as_deref() == Some(word)) {
            index
        } else {
            let name = Ident::parse_any.parse_str(word).ok().filter(|_| word != "_");
            let mut name = name.ok_or_else(|| self.error(format!("`{word}` cannot name an argument")))?;
            name.set_span(self.span);
            let value = Expr::Path(syn::ExprPath { attrs: Vec::new(), qself: None, path: name.into() });
            self.arguments.push(FormatArgument { name: Some(word.into()), value, is_used: false });
            self.arguments.len() - 1
        };
        self.arguments[index].is_used = true;
        Ok(index as u32)
    }

    /// After the `:`.
    fn style(&mut self) -> Result<Style> {
        let mut style = Style { align: self.alignment(), ..Style::default() };
        // Rust accepts a `-` here, and gives it no meaning.
        style.plus = !self.eat("-") && self.eat("+");
        style.alternate = self.eat("#");
        style.zero = !self.rest.starts_with("0$") && self.eat("0");
        style.width = self.count()?;
        if self.eat(".*") {
            style.precision = Some(Count::Given(self.argument("")?));
        } else if self.eat(".") {
            style.precision = self.count()?;
        }
        let letters = self.word();
        let notation = Notation::LETTERS.iter().find(|row| letters.chars().eq([row.0]));
        style.notation = notation.map_or(Notation::Decimal, |row| row.1);
        if notation.is_none() && !letters.is_empty() {
            return Err(
                self.error(format!("there is no format `{letters}`; there are ?, x, X, o, b, e, E and p"))
            );
        }
        style.debug = matches!(letters, "" | "x" | "X") && self.eat("?");
        Ok(style)
    }

    fn alignment(&mut self) -> Option<(char, Align)> {
        let of = |c| {
            [('<', Align::Left), ('^', Align::Centre), ('>', Align::Right)].into_iter().find(|row| row.0 == c)
        };
        let mut chars = self.rest.chars();
        let (first, after_first) = (chars.next()?, chars.as_str());
        let (fill, (_, align), rest) = match chars.next().and_then(of) {
            Some(second) => (first, second, chars.as_str()),
            None => (' ', of(first)?, after_first),
        };
        self.rest = rest;
        Some((fill, align))
    }

    /// A number, or a word and a `$`. A name without one is the notation, and is left.
    fn count(&mut self) -> Result<Option<Count>> {
        let (start, word) = (self.rest, self.word());
        if !word.is_empty() && self.eat("$") {
            Ok(Some(Count::Given(self.argument(word)?)))
        } else if word.starts_with(|c: char| c.is_ascii_digit()) {
            let count = word
                .parse()
                .map_err(|_| self.error(format!("a width or a precision is at most {}", u16::MAX)));
            Ok(Some(Count::Fixed(count?)))
        } else {
            self.rest = start;
            Ok(None)
        }
    }
}
