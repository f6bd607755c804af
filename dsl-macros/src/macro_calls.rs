//! Parses the arguments of the standard macros, so that the names among them can be found and rewritten.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Expr, Macro, Pat, Token};

pub enum Arguments {
    /// Those of a format macro may be `name = value`.
    List(Punctuated<Expr, Token![,]>),
    /// The subject, the pattern and the guard of `matches!`.
    Matches(Box<Expr>, Box<Pat>, Option<Box<Expr>>),
}

impl Arguments {
    pub fn of(call: &Macro) -> Option<Self> {
        if call.path.segments.last().is_some_and(|name| name.ident != "matches") {
            return call.parse_body_with(Punctuated::parse_terminated).ok().map(Arguments::List);
        }
        let parse = |input: ParseStream| {
            let (subject, _) = (input.parse()?, input.parse::<Token![,]>()?);
            let pattern = Box::new(Pat::parse_multi_with_leading_vert(input)?);
            let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse()).transpose()?;
            input.parse::<Option<Token![,]>>()?;
            Ok(Arguments::Matches(subject, pattern, guard))
        };
        call.parse_body_with(parse).ok()
    }
}

impl ToTokens for Arguments {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match self {
            Arguments::List(list) => list.to_tokens(tokens),
            Arguments::Matches(subject, pattern, guard) => {
                let guard = guard.iter();
                tokens.extend(quote!(#subject, #pattern #(if #guard)*));
            }
        }
    }
}

/// The names that a format string takes from around it, as in `{x}` and `{:width$}`.
pub fn captures(text: &str) -> Vec<String> {
    let is_part = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let (text, mut names) = (text.replace("{{", ""), Vec::new());
    for (field, _) in text.split('{').skip(1).filter_map(|rest| rest.split_once('}')) {
        let (name, format) = field.split_once(':').unwrap_or((field, ""));
        let counts =
            format.rsplit('$').skip(1).filter_map(|before| before.rsplit(|letter| !is_part(letter)).next());
        names.extend([name.trim()].into_iter().chain(counts).map(String::from));
    }
    names.retain(|name| {
        name.chars().all(is_part) && name.starts_with(|first: char| first.is_ascii_alphabetic())
    });
    names
}
