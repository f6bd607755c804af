//! Refuses tokens that would make a syntax tree too deep to recurse over, before anything parses them.
//!
//! A tree is no deeper than the brackets, operators and keywords of one statement, summed over the brackets
//! that nest in it.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

const MAX_BRACKETS: usize = 96;
const MAX_OPERATORS: usize = 512;

pub fn check(tokens: TokenStream) -> syn::Result<()> {
    weigh(tokens, 0).map(drop)
}

/// The weight of the heaviest statement.
fn weigh(tokens: TokenStream, depth: usize) -> syn::Result<usize> {
    let (mut heaviest, mut operators, mut inner) = (0, 0, 0);
    // A comma ends an expression, except among generic arguments and a closure's parameters.
    let mut unclosed = 0;
    let mut after_block = false;
    for token in tokens {
        let starts_statement = match &token {
            TokenTree::Ident(word) => after_block && word != "else" && word != "as",
            TokenTree::Punct(punct) => {
                punct.as_char() == ';' || after_block && "#'".contains(punct.as_char())
            }
            TokenTree::Group(group) => after_block && group.delimiter() == Delimiter::None,
            TokenTree::Literal(_) => false,
        };
        if starts_statement {
            (operators, inner, unclosed) = (0, 0, 0);
        }
        after_block = false;
        match &token {
            TokenTree::Group(group) if depth == MAX_BRACKETS => {
                let message = format!("brackets nest more than {MAX_BRACKETS} deep here; flatten the code");
                return Err(syn::Error::new(group.span_open(), message));
            }
            TokenTree::Group(group) => {
                inner = inner.max(weigh(group.stream(), depth + 1)?);
                operators += 1;
                after_block = group.delimiter() == Delimiter::Brace;
            }
            TokenTree::Punct(punct) => match punct.as_char() {
                ',' => (operators, inner) = (unclosed, 0),
                '<' | '|' => (operators, unclosed) = (operators + 1, unclosed + 1),
                _ => operators += 1,
            },
            TokenTree::Ident(word) => {
                let nests = ["as", "break", "return", "yield", "become", "if", "while", "match", "in"];
                operators += usize::from(nests.contains(&word.to_string().as_str()));
            }
            TokenTree::Literal(_) => {}
        }
        heaviest = heaviest.max(operators + inner);
        if heaviest > MAX_OPERATORS {
            let message =
                format!("this statement has more than {MAX_OPERATORS} operators; split it with `let`");
            return Err(syn::Error::new(token.span(), message));
        }
    }
    Ok(heaviest)
}
