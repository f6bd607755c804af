//! Refuses tokens that would make a syntax tree too deep to recurse over, before anything parses them.
//!
//! A tree is no deeper than the brackets, operators and keywords of one statement, summed over the brackets
//! that nest in it.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

const MAX_BRACKETS: usize = 96;
const MAX_WEIGHT: usize = 512;
/// What a token that may nest one type in another weighs. Parsing a type takes much more stack than an operator.
const TYPE_WEIGHT: usize = 5;

pub fn check(tokens: TokenStream) -> syn::Result<()> {
    weigh(tokens, 0).map(drop)
}

/// The last token, as far as it bears on the next.
#[derive(Clone, Copy, PartialEq, Eq)]
enum After {
    Block,
    Name,
    /// A literal or brackets; or, as in `&&`, the first half of an operator that follows an operand.
    Operand,
    Quote,
    Other,
}

/// The weight of the heaviest statement.
fn weigh(tokens: TokenStream, depth: usize) -> syn::Result<usize> {
    let (mut heaviest, mut weight, mut inner) = (0, 0, 0);
    // A comma ends an expression, except among generic arguments and a closure's parameters.
    let mut unclosed = 0;
    let mut after = After::Other;
    for token in tokens {
        let starts_statement = match &token {
            TokenTree::Punct(punct) if punct.as_char() == ';' => true,
            _ if after != After::Block => false,
            TokenTree::Ident(word) => word != "else" && word != "as",
            TokenTree::Punct(punct) => "#'".contains(punct.as_char()),
            TokenTree::Group(group) => group.delimiter() == Delimiter::None,
            TokenTree::Literal(_) => false,
        };
        if starts_statement {
            (weight, inner, unclosed) = (0, 0, 0);
        }
        after = match &token {
            TokenTree::Group(group) if depth == MAX_BRACKETS => {
                let message = format!("brackets nest more than {MAX_BRACKETS} deep here; flatten the code");
                return Err(syn::Error::new(group.span_open(), message));
            }
            TokenTree::Group(group) => {
                inner = inner.max(weigh(group.stream(), depth + 1)?);
                weight += 1;
                if group.delimiter() == Delimiter::Brace { After::Block } else { After::Operand }
            }
            TokenTree::Punct(punct) => {
                let (symbol, is_infix) = (punct.as_char(), !matches!(after, After::Quote | After::Other));
                let may_nest_type =
                    "&*<".contains(symbol) && !is_infix || symbol == '<' && after == After::Name;
                let own = if may_nest_type { TYPE_WEIGHT } else { 1 };
                unclosed += if "<|".contains(symbol) { own } else { 0 };
                (weight, inner) = if symbol == ',' { (unclosed, 0) } else { (weight + own, inner) };
                match punct.spacing() {
                    _ if symbol == '\'' => After::Quote,
                    Spacing::Joint if is_infix && after != After::Operand && "&<".contains(symbol) => {
                        After::Operand
                    }
                    _ => After::Other,
                }
            }
            TokenTree::Ident(word) => {
                let own = match word.to_string().as_str() {
                    "fn" | "dyn" | "impl" => Some(TYPE_WEIGHT),
                    "as" | "break" | "return" | "yield" | "become" | "if" | "while" | "match" | "in" => {
                        Some(1)
                    }
                    "const" | "mut" => Some(0),
                    _ => None,
                };
                weight += own.unwrap_or(0);
                if own.is_some() || after == After::Quote { After::Other } else { After::Name }
            }
            TokenTree::Literal(_) => After::Operand,
        };
        heaviest = heaviest.max(weight + inner);
        if heaviest > MAX_WEIGHT {
            return Err(syn::Error::new(
                token.span(),
                "this statement has too many operators; split it with `let`",
            ));
        }
    }
    Ok(heaviest)
}
