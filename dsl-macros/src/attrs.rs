//! Parses `#[kernel(..)]`'s options and the annotations inside a kernel. Numbers stay expressions, since they
//! may name parameters.

use crate::spans::{Extent, Spans};
use crate::suggest;
use proc_macro2::{Span, TokenStream};
use syn::meta::ParseNestedMeta;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, Ident, LitStr, Meta, Result, Token};
use wavesmith_runtime::ir::{Hint, Issue, Route, Scalar, Scope};
use wavesmith_runtime::target::Target;

#[derive(Default)]
pub struct Options {
    pub workgroup: Vec<Expr>,
    pub max_vgprs: Option<Expr>,
    pub waves_per_simd: Option<Expr>,
    pub targets: Vec<Target>,
    /// Each choice of types for the kernel's type parameters.
    types: Vec<(Vec<Scalar>, Extent)>,
}

/// Parses `word, word = value, word(..)`, going on to the next word after a mistake.
fn parse_words(
    tokens: TokenStream,
    what: &str,
    known: &[&str],
    spans: &mut Spans,
    mut parse: impl FnMut(&str, &ParseNestedMeta) -> Result<()>,
) {
    let mut seen = Vec::new();
    let mut errors = Vec::new();
    let parser = syn::meta::parser(|meta| {
        let word = meta.path.require_ident()?.to_string();
        let at_end = || meta.input.is_empty() || meta.input.peek(Token![,]);
        let complain = |message| Err(Error::new(meta.path.span(), message));
        let result = if !known.contains(&word.as_str()) {
            complain(suggest::unknown(what, &word, known))
        } else if seen.contains(&word) {
            complain(format!("`{word}` is given twice"))
        } else {
            parse(&word, &meta)
        };
        if let Err(error) = result {
            errors.push(error);
            while !at_end() {
                meta.input.parse::<proc_macro2::TokenTree>()?;
            }
        }
        seen.push(word);
        Ok(())
    });
    let result = parser.parse2(tokens);
    errors.into_iter().chain(result.err()).for_each(|error| spans.syntax_error(error));
}

/// What follows `word =`.
fn value<T: Parse>(word: &str, meta: &ParseNestedMeta) -> Result<T> {
    let missing = |_| Error::new(meta.path.span(), format!("`{word}` needs a value: `{word} = ..`"));
    meta.value().map_err(missing)?.parse()
}

/// The thing that an identifier names.
pub fn choose<T: Copy>(what: &str, ident: &Ident, choices: &[(&str, T)]) -> Result<T> {
    choices.iter().find(|(word, _)| ident == word).map(|&(_, choice)| choice).ok_or_else(|| {
        let words: Vec<_> = choices.iter().map(|&(word, _)| word).collect();
        Error::new(ident.span(), suggest::unknown(what, &ident.to_string(), &words))
    })
}

impl Options {
    pub fn parse(tokens: TokenStream, spans: &mut Spans) -> Self {
        let mut options = Options::default();
        let known = ["workgroup", "max_vgprs", "waves_per_simd", "targets", "types"];
        parse_words(tokens, "option", &known, spans, |word, meta| {
            match word {
                "workgroup" => options.workgroup = dimensions(value(word, meta)?)?,
                "max_vgprs" => options.max_vgprs = Some(value(word, meta)?),
                "waves_per_simd" => options.waves_per_simd = Some(value(word, meta)?),
                "types" => options.types = types(meta.input)?,
                _ => options.targets = targets(meta.input)?,
            }
            Ok(())
        });
        options
    }

    /// At least one. It has no types if the kernel has no type parameters, or after a mistake.
    pub fn choices(&self, function: &syn::ItemFn, spans: &mut Spans) -> Vec<Vec<Scalar>> {
        let mut parameters = function.sig.generics.type_params();
        let (count, mut choices) = (function.sig.generics.type_params().count(), Vec::new());
        if let (Some(first), []) = (parameters.next(), &self.types[..]) {
            spans.error(&first.ident, "list the types that this may be, as in `#[kernel(types(f16, f32))]`");
        }
        for (types, extent) in &self.types {
            if types.len() != count {
                spans.error(
                    *extent,
                    format!("the kernel has {count} type parameters, and this gives {}", types.len()),
                );
            } else if !choices.contains(types) {
                choices.push(types.clone());
            }
        }
        if choices.is_empty() { vec![Vec::new()] } else { choices }
    }
}

fn types(input: ParseStream) -> Result<Vec<(Vec<Scalar>, Extent)>> {
    let list;
    syn::parenthesized!(list in input);
    let scalar = |ty: &syn::Type| {
        crate::syntax::scalar_type(ty)
            .ok_or_else(|| Error::new_spanned(ty, "expected a number type, or `bool`"))
    };
    let choice = |ty: &syn::Type| match ty {
        syn::Type::Tuple(tuple) => {
            Ok((tuple.elems.iter().map(scalar).collect::<Result<_>>()?, Extent::of(ty)))
        }
        _ => Ok((vec![scalar(ty)?], Extent::of(ty))),
    };
    Punctuated::<syn::Type, Token![,]>::parse_terminated(&list)?.iter().map(choice).collect()
}

fn dimensions(size: Expr) -> Result<Vec<Expr>> {
    match crate::syntax::ungroup(&size) {
        Expr::Tuple(tuple) if (1..=3).contains(&tuple.elems.len()) => {
            Ok(tuple.elems.iter().cloned().collect())
        }
        Expr::Tuple(tuple) => Err(Error::new(tuple.span(), "a workgroup has one to three dimensions")),
        _ => Ok(vec![size]),
    }
}

/// A target or a card by name. A misspelling gets a suggestion.
pub fn target(name: &Ident) -> Result<Target> {
    let known: Vec<_> = Target::ALL.iter().map(|&target| (target.name(), target)).collect();
    name.to_string().parse().or_else(|_| choose("target", name, &known))
}

fn targets(input: ParseStream) -> Result<Vec<Target>> {
    let list;
    syn::parenthesized!(list in input);
    let item = |input: ParseStream| {
        if !input.peek(syn::LitStr) {
            return Ok(vec![target(&input.parse()?)?]);
        }
        let names: syn::LitStr = input.parse()?;
        Target::parse_list(&names.value()).map_err(|error| Error::new(names.span(), error))
    };
    let mut targets: Vec<_> = list.parse_terminated(item, Token![,])?.into_iter().flatten().collect();
    targets.sort();
    targets.dedup();
    Ok(targets)
}

/// The words of one `#[cache(..)]`.
#[derive(Default)]
pub struct CacheWords {
    pub nontemporal: bool,
    pub scope: Option<Scope>,
    pub bits: Option<Expr>,
    pub hint: Option<(Hint, Span)>,
    pub non_volatile: bool,
    pub coherent: bool,
}

impl CacheWords {
    fn parse(tokens: TokenStream, spans: &mut Spans) -> Self {
        let mut words = CacheWords::default();
        let known = ["nontemporal", "scope", "bits", "hint", "non_volatile", "coherent"];
        parse_words(tokens, "cache word", &known, spans, |word, meta| {
            match word {
                "scope" => {
                    use Scope::*;
                    let scopes = [("workgroup", Workgroup), ("device", Device), ("system", System)];
                    words.scope = Some(choose("scope", &value(word, meta)?, &scopes)?);
                }
                "hint" => {
                    let hints: Vec<_> = Hint::ALL.iter().map(|&hint| (hint.word(), hint)).collect();
                    let name: Ident = value(word, meta)?;
                    words.hint = Some((choose("hint", &name, &hints)?, name.span()));
                }
                "bits" => words.bits = Some(value(word, meta)?),
                _ if meta.input.peek(Token![=]) => return Err(meta.error(format!("`{word}` takes no value"))),
                "nontemporal" => words.nontemporal = true,
                "non_volatile" => words.non_volatile = true,
                _ => words.coherent = true,
            }
            Ok(())
        });
        words
    }
}

/// What an annotation is attached to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Site {
    Function,
    Argument,
    Statement,
    Block,
    Loop,
}

const IN_BODY: &[Site] = &[Site::Statement, Site::Block, Site::Loop];

/// Each annotation, where it may go, and those places in words.
const ANNOTATIONS: [(&str, &[Site], &str); 10] = [
    (
        "cache",
        &[Site::Argument, Site::Statement, Site::Block, Site::Loop],
        "an argument, a statement or a block",
    ),
    ("priority", &[Site::Block, Site::Loop], "a block or a loop; put braces around the statements"),
    ("unroll", &[Site::Loop], "a loop"),
    ("pipeline", IN_BODY, "a `for` loop, or on a statement with `contract`"),
    ("mma", IN_BODY, "a statement or a block"),
    ("copy", IN_BODY, "a statement or a block"),
    ("set_coordinate", &[Site::Block, Site::Loop], "a block or a loop; put braces around the statements"),
    ("interleave", &[Site::Block], "a block; put braces around the statements, inside any loop"),
    ("aligned", &[Site::Argument], "an argument"),
    ("multiple_of", &[Site::Argument], "an argument"),
];

/// Whether the attribute speaks to a tool or a reader, and not to us.
pub fn is_inert(attribute: &Attribute) -> bool {
    let inert = [
        "doc", "allow", "expect", "warn", "deny", "forbid", "rustfmt", "clippy", "inline", "must_use",
        "derive",
    ];
    attribute.path().segments.first().is_some_and(|first| inert.iter().any(|word| first.ident == word))
}

#[derive(Default)]
pub struct Annotations {
    /// Outermost first.
    pub cache: Vec<(CacheWords, Extent)>,
    pub priority: Option<(Expr, Option<String>)>,
    pub unroll: Option<(Option<Expr>, Span)>,
    /// The stages.
    pub pipeline: Option<(Expr, Span)>,
    pub shape: Option<[Expr; 3]>,
    pub route: Option<Route>,
    /// Outermost first.
    pub coordinates: Vec<(Ident, Expr)>,
    pub interleave: Option<(Vec<(Issue, Expr)>, Span)>,
    pub aligned: Option<Expr>,
    pub multiple_of: Option<Expr>,
}

impl Annotations {
    pub fn parse(attributes: &[Attribute], site: Site, spans: &mut Spans) -> Self {
        let mut annotations = Annotations::default();
        for attribute in attributes.iter().filter(|attribute| !is_inert(attribute)) {
            if let Err(error) = annotations.add(attribute, site, spans) {
                spans.syntax_error(error);
            }
        }
        annotations
    }

    fn add(&mut self, attribute: &Attribute, site: Site, spans: &mut Spans) -> Result<()> {
        let name = &attribute.path().segments.last().expect("a path has a segment").ident;
        let complain = |message: String| Err(Error::new(name.span(), message));
        let word = name.to_string();
        if word == "cfg" || word == "cfg_attr" {
            return complain(
                "this cannot be left out by `cfg`; put the condition on its statement, or write `if cfg!(..)`".into(),
            );
        }
        let rules = ANNOTATIONS.map(|(word, sites, places)| (word, (sites, places)));
        let (sites, places) = choose("annotation", name, &rules)?;
        if !sites.contains(&site) {
            return complain(format!("`#[{word}]` goes on {places}"));
        }
        let repeated = match word.as_str() {
            "cache" => {
                let words = CacheWords::parse(attribute.meta.require_list()?.tokens.clone(), spans);
                self.cache.push((words, Extent::of(&attribute.meta)));
                false
            }
            "priority" => self.priority.replace(attribute.parse_args_with(priority)?).is_some(),
            "unroll" => {
                let factor =
                    if let Meta::Path(_) = attribute.meta { None } else { Some(attribute.parse_args()?) };
                self.unroll.replace((factor, name.span())).is_some()
            }
            "pipeline" => {
                self.pipeline.replace((only_word(attribute, "stages", "2")?, name.span())).is_some()
            }
            "mma" => self.shape.replace(mma_shape(only_word(attribute, "shape", "(32, 32, 8)")?)?).is_some(),
            "copy" => self
                .route
                .replace(choose("route", &only_word(attribute, "via", "direct")?, &ROUTES)?)
                .is_some(),
            "set_coordinate" => {
                self.coordinates.extend(coordinates(attribute)?);
                if self.coordinates.len() > MAX_COORDINATES {
                    self.coordinates.clear();
                    return complain(format!("one block pins at most {MAX_COORDINATES} coordinates"));
                }
                false
            }
            "interleave" => {
                let classed =
                    |(class, count)| Ok((choose("class of instructions", &class, &CLASSES)?, count));
                let pattern = assignments(attribute, "mma = 1, lds_load = 2")?
                    .into_iter()
                    .map(classed)
                    .collect::<Result<_>>()?;
                self.interleave.replace((pattern, name.span())).is_some()
            }
            "aligned" => self.aligned.replace(attribute.parse_args()?).is_some(),
            _ => self.multiple_of.replace(attribute.parse_args()?).is_some(),
        };
        if repeated { complain(format!("`#[{word}]` is given twice")) } else { Ok(()) }
    }
}

const MAX_COORDINATES: usize = 8;

const ROUTES: [(&str, Route); 3] =
    [("registers", Route::Registers), ("direct", Route::Direct), ("tensor", Route::Tensor)];

const CLASSES: [(&str, Issue); 7] = [
    ("mma", Issue::Mma),
    ("valu", Issue::Valu),
    ("salu", Issue::Salu),
    ("lds_load", Issue::LdsLoad),
    ("lds_store", Issue::LdsStore),
    ("global_load", Issue::GlobalLoad),
    ("global_store", Issue::GlobalStore),
];

fn misspelt(attribute: &Attribute, example: &str) -> Error {
    let name = &attribute.path().segments.last().expect("a path has a segment").ident;
    Error::new(name.span(), format!("write it as in `#[{name}({example})]`"))
}

/// One or more of `word = value`.
fn assignments<T: Parse>(attribute: &Attribute, example: &str) -> Result<Vec<(Ident, T)>> {
    let one = |input: ParseStream| {
        let (word, _, value) = (input.parse()?, input.parse::<Token![=]>()?, input.parse()?);
        Ok((word, value))
    };
    match attribute.parse_args_with(|input: ParseStream| input.parse_terminated(one, Token![,])) {
        Ok(list) if !list.is_empty() => Ok(list.into_iter().collect()),
        _ => Err(misspelt(attribute, example)),
    }
}

/// The value in `#[name(word = value)]`.
fn only_word<T: Parse>(attribute: &Attribute, word: &str, value: &str) -> Result<T> {
    let example = format!("{word} = {value}");
    match <[_; 1]>::try_from(assignments(attribute, &example)?) {
        Ok([(found, value)]) if found == word => Ok(value),
        _ => Err(misspelt(attribute, &example)),
    }
}

pub fn coordinates(attribute: &Attribute) -> Result<Vec<(Ident, Expr)>> {
    assignments(attribute, "step = k")
}

fn mma_shape(shape: Expr) -> Result<[Expr; 3]> {
    match crate::syntax::ungroup(&shape) {
        Expr::Tuple(tuple) if tuple.elems.len() == 3 => Ok([0, 1, 2].map(|side| tuple.elems[side].clone())),
        _ => Err(Error::new_spanned(shape, "a matrix instruction's shape is `(M, N, K)`")),
    }
}

fn priority(input: ParseStream) -> Result<(Expr, Option<String>)> {
    let level = input.parse()?;
    let mut comment = None;
    if input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
        comment = Some(input.parse::<LitStr>()?.value());
        input.parse::<Option<Token![,]>>()?;
    }
    Ok((level, comment))
}
