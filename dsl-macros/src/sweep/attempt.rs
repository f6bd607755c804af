//! Makes a kernel of one expression, and takes it through the macro and the compiler.

use super::operands::Filler;
use crate::link::Unit;
use crate::spans::Spans;
use crate::typed::{Ty, Types};
use crate::{attrs, lower, statement_attrs};
use quote::quote;
use wavesmith_runtime::ir::Graph;
use wavesmith_runtime::{Options, Target};

/// An expression, and what its operands need.
#[derive(Clone, Default)]
pub struct Case {
    arguments: String,
    setup: String,
    expression: String,
    holes: usize,
}

pub enum Verdict {
    Compiled,
    Refused,
    /// A panic or an internal error.
    Fault(String),
}

impl Case {
    pub fn push_text(&mut self, text: &str) {
        self.expression += text;
    }

    pub fn push_filler(&mut self, filler: &Filler) {
        let name = format!("v{}", self.holes);
        self.holes += 1;
        self.arguments += &filler.arguments.replace('@', &name);
        self.setup += &filler.setup.replace('@', &name);
        self.expression += &filler.text.replace('@', &name);
    }

    /// A kernel that ends with these statements. To save time it declares only what it mentions.
    fn source(&self, statements: &str) -> String {
        let body = format!("{} {statements}", self.setup);
        let common = [
            ("input", "&[i32]"),
            ("matrix", "&Matrix<i32>"),
            ("output", "&mut [u64]"),
            ("tiles", "&mut Matrix<u32>"),
        ];
        let mentioned = common.iter().filter(|(name, _)| body.contains(name));
        let arguments: String = mentioned.map(|(name, ty)| format!("{name}: {ty}, ")).collect();
        let parameters = if body.contains("SIZE") { "<const SIZE: u32 = 32>" } else { "" };
        format!("unsafe fn k{parameters}({arguments}{}) {{ {body} }}", self.arguments)
    }

    /// The kernel that evaluates the expression and drops its value.
    pub fn plain_source(&self) -> String {
        self.source(&format!("{};", self.expression))
    }

    pub fn attempt(&self, target: Target) -> Verdict {
        let outcome = std::panic::catch_unwind(|| self.compile(target));
        // The parser keeps the text of all that it has read, for the sake of spans.
        proc_macro2::extra::invalidate_current_thread_spans();
        outcome.unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            Verdict::Fault(text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic").into())
        })
    }

    fn compile(&self, target: Target) -> Verdict {
        let binding = format!("let result = {};", self.expression);
        let Some((mut graph, ty)) = checked(&self.source(&binding)) else { return Verdict::Refused };
        // A value that is not stored would be dropped before most passes see it.
        let stores = stores("result", &ty);
        if !stores.is_empty() {
            match checked(&self.source(&(binding + &stores))) {
                Some((storing, _)) => graph = storing,
                None => return Verdict::Fault(format!("a result cannot be stored by `{stores}`")),
            }
        }
        match wavesmith_runtime::compile(&graph, target, &Options::new()) {
            Ok(_) => Verdict::Compiled,
            Err(error) => match error.messages()[0].text() {
                text if text.contains("internal error") => Verdict::Fault(text.into()),
                _ => Verdict::Refused,
            },
        }
    }
}

/// The graph that the macro would embed, unless it finds a mistake, and the type of the kernel's variable `result`.
fn checked(source: &str) -> Option<(Graph, Ty)> {
    // Some operands are not Rust in some places.
    let (mut function, unit): (syn::ItemFn, _) = (syn::parse_str(source).ok()?, Unit::default());
    statement_attrs::hoist(&mut function.block);
    let mut spans = Spans::new(Some(&function), &unit);
    let options = attrs::Options::parse(quote!(workgroup = 64), &mut spans);
    let kernel = lower::lower(&function, &unit, &[], &options, &mut spans);
    (!spans.has_errors()).then(|| (kernel.graph, type_of_result(&function.block, &kernel.inferred)))
}

fn type_of_result(body: &syn::Block, types: &Types) -> Ty {
    let name = body.stmts.iter().find_map(|statement| match statement {
        syn::Stmt::Local(syn::Local { pat: syn::Pat::Ident(it), .. }) if it.ident == "result" => {
            Some(&it.ident)
        }
        _ => None,
    });
    name.map_or(Ty::Unknown, |name| types.of_binding(name).clone())
}

/// Statements that write a value of that type to memory.
fn stores(value: &str, ty: &Ty) -> String {
    match ty {
        Ty::Scalar(_) | Ty::Size(_) => format!("output[lane_id()] ^= {value} as u64;"),
        Ty::Array(element, _) | Ty::Slice(element) => stores(&format!("{value}[group_id().x]"), element),
        Ty::Pointer { to, .. } | Ty::Reference { to, .. } => stores(&format!("(*{value})"), to),
        Ty::Tuple(parts) => {
            parts.iter().enumerate().map(|(field, ty)| stores(&format!("({value}.{field})"), ty)).collect()
        }
        _ => match ty.library_name() {
            Some("Tile" | "WaveTile") => format!("tiles.store(0, 0, {value}.cast::<u32>());"),
            Some("Prng") => format!("{{ let mut prng = {value}; output[lane_id()] ^= prng.next() as u64; }}"),
            _ => String::new(),
        },
    }
}
