//! Declares items: constants, type aliases, structs and helper functions. Imports the constants of the Rust around a
//! kernel, and asks about its target.

use super::constant::is_size;
use super::helpers::Helper;
use super::types::{scalar_named, significant};
use super::{Lowered, Lowerer, MISTAKE, UNKNOWN, ungroup};
use crate::attrs::{Annotations, Site, choose};
use crate::free_names::is_in_capitals;
use crate::scope::{Binding, Names, Unusable, name_of};
use crate::spans::Extent;
use proc_macro2::{TokenStream, TokenTree};

use quote::ToTokens;
use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;
use syn::{Expr, ExprPath, Fields, Ident, Item, ItemStruct};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::target::Target;
use wavesmith_runtime::target::matrix::{Formats, mma_instructions};

/// A constant expression that rustc evaluates. In the graph it is a parameter that users cannot set.
pub struct Import {
    /// As it is written.
    pub name: String,
    pub origin: Origin,
    /// The type after its `as`.
    pub cast: Option<Scalar>,
    pub value: Value,
    /// Whether it is a fixed number, which may have any integer type. Otherwise it must have its value's.
    pub is_count: bool,
    pub extent: Extent,
    parameter: Parameter,
    home: Option<usize>,
}

pub enum Origin {
    /// A path that means the constant where the kernel is.
    Here(ExprPath),
    /// An expression for its entry in the table of another module's item.
    Table(TokenStream),
}

/// What `target::has` can ask for.
#[derive(Clone, Copy)]
enum Feature {
    Copy { tensor: bool },
    Mma(Scalar, Scalar, bool),
}

const FEATURES: [(&str, Feature); 8] = [
    ("copy_direct", Feature::Copy { tensor: false }),
    ("copy_tensor", Feature::Copy { tensor: true }),
    ("mma_f16", Feature::Mma(Scalar::F16, Scalar::F32, false)),
    ("mma_f32", Feature::Mma(Scalar::F32, Scalar::F32, false)),
    ("mma_f64", Feature::Mma(Scalar::F64, Scalar::F64, false)),
    ("mma_fp8", Feature::Mma(Scalar::F8E4M3, Scalar::F32, false)),
    ("mma_fp8_fnuz", Feature::Mma(Scalar::F8E4M3Fnuz, Scalar::F32, false)),
    ("mma_scaled", Feature::Mma(Scalar::F4E2M1, Scalar::F32, true)),
];

impl Feature {
    fn is_on(self, target: Target) -> bool {
        match self {
            Feature::Copy { tensor } => {
                target.caps().sharing.dma_kinds.iter().any(|&kind| (kind == DmaKind::Tensor) == tensor)
            }
            Feature::Mma(factor, accumulator, scaled) => {
                !mma_instructions(target, Formats { ab: [factor; 2], accumulator, scaled }).is_empty()
            }
        }
    }
}

fn identifiers(tokens: TokenStream) -> Vec<Ident> {
    let within = |token| match token {
        TokenTree::Ident(name) => vec![name],
        TokenTree::Group(group) => identifiers(group.stream()),
        _ => Vec::new(),
    };
    tokens.into_iter().flat_map(within).collect()
}

impl Lowerer<'_> {
    /// Items are visible throughout their block, so all their names are bound first. They come in the order of
    /// [`crate::items::needed`].
    pub(super) fn declare_items(&mut self, items: &[&Item], is_module: bool) {
        let (surroundings, mut names) = (Rc::<RefCell<Names>>::default(), HashSet::new());
        let paths = |item: &Item| {
            let name = name_of(crate::items::name(item).expect("only items with names are needed"));
            is_module.then(|| format!("self::{name}")).into_iter().chain([name])
        };
        for &item in items {
            if let Some(name) = crate::items::name(item).filter(|name| !names.insert(name_of(name))) {
                self.error(name, format!("`{name}` is declared twice"));
            }
            Annotations::parse(crate::items::attributes(item), Site::Function, self.spans);
            let binding = if let Item::Fn(item) = item {
                self.helpers.push(Helper {
                    function: Rc::new(item.clone()),
                    has_been_called: false,
                    surroundings: Rc::clone(&surroundings),
                });
                Binding::Helper(self.helpers.len() - 1)
            } else {
                Binding::Unusable(Unusable::Undefined)
            };
            paths(item).for_each(|path| self.scope.bind_path(path, binding.clone()));
        }
        let has_functions = items.iter().any(|item| matches!(item, Item::Fn(_)));
        for &item in items {
            let binding = match item {
                Item::Const(item) => {
                    // It may call one of the functions.
                    if has_functions {
                        surroundings.replace(self.scope.items());
                    }
                    let ty = self.constant_type(&item.ty);
                    self.typed_constant(&item.expr, ty, is_size(&item.ty))
                }
                Item::Struct(item) => Binding::Type(self.structure(item)),
                Item::Type(item) => Binding::Type(self.plain(&item.generics, |this| this.ty(&item.ty))),
                _ => continue,
            };
            paths(item).for_each(|path| self.scope.define(&path, binding.clone()));
        }
        if has_functions {
            surroundings.replace(self.scope.items());
        }
    }

    fn plain(&mut self, generics: &syn::Generics, lower: impl FnOnce(&mut Self) -> Type) -> Type {
        if generics.params.is_empty() {
            return lower(self);
        }
        self.error(Extent::of(generics), "only functions are generic in a kernel");
        MISTAKE
    }

    fn structure(&mut self, item: &ItemStruct) -> Type {
        self.plain(&item.generics, |this| {
            let fields = match &item.fields {
                Fields::Named(fields) if !fields.named.is_empty() => &fields.named,
                _ => {
                    this.error(&item.ident, "a kernel's struct has one or more fields, with names");
                    return MISTAKE;
                }
            };
            let fields = fields
                .iter()
                .filter_map(|field| Some((name_of(field.ident.as_ref()?).into(), this.ty(&field.ty))));
            let record = Record { name: Some(name_of(&item.ident).into()), fields: fields.collect() };
            this.record_type(record, (&item.ident).into())
        })
    }

    /// Whether a path that the kernel does not know looks like a constant's.
    pub(super) fn is_outer_constant(&self, path: &ExprPath) -> bool {
        let segments = significant(&path.path);
        let [first, last] =
            [segments[0], segments[segments.len() - 1]].map(|segment| name_of(&segment.ident));
        let is_known = self.declared(&path.path).is_some()
            || self.is_local(&path.path)
            || self.unknown_names.contains(&first);
        let is_ours = first == "WAVE_SIZE" || segments.len() > 1 && scalar_named(&first).is_some();
        let is_reachable = self.home().is_none_or(|home| home.entry(&path.path).is_some());
        path.qself.is_none() && !is_known && !is_ours && is_in_capitals(&last) && is_reachable
    }

    /// `CONSTANT as T` for one of Rust's own number types, which rustc can work out whatever the constant's type.
    pub(super) fn imported_cast(
        &mut self,
        cast: &syn::ExprCast,
        ty: Scalar,
        is_count: bool,
    ) -> Option<usize> {
        let Expr::Path(path) = ungroup(&cast.expr) else { return None };
        let is_primitive = ty.is_integer() || matches!(ty, Scalar::F32 | Scalar::F64);
        (is_primitive && self.is_outer_constant(path)).then(|| self.import(path, Some(ty), is_count))
    }

    /// rustc reads an outer constant's generic arguments where the kernel's own names mean something else, or nothing. A
    /// library's table knows its constants by their paths alone.
    fn check_outer_arguments(&mut self, path: &ExprPath) {
        for arguments in
            path.path.segments.iter().map(|segment| &segment.arguments).filter(|it| !it.is_none())
        {
            let is_bound = |name: &Ident| self.scope.peek(&name_of(name)).is_some();
            let problem = match identifiers(arguments.to_token_stream()).into_iter().find(is_bound) {
                _ if self.home().is_some() => {
                    "in a library, an outer constant cannot have generic arguments".into()
                }
                Some(name) => {
                    format!("an outer constant's generic arguments cannot use the kernel's `{name}`")
                }
                None => continue,
            };
            self.error(
                Extent::of(arguments),
                format!("{problem}; give it a name with a `const` of plain Rust"),
            );
        }
    }

    /// An index into the imports.
    fn import(&mut self, path: &ExprPath, cast: Option<Scalar>, is_count: bool) -> usize {
        self.check_outer_arguments(path);
        let name = path.to_token_stream().to_string().replace(" :: ", "::");
        let entry = self.home().or(self.own_entries.as_ref()).and_then(|home| home.entry(&path.path));
        let origin = entry.map_or_else(|| Origin::Here(path.clone()), Origin::Table);
        let is_same = |import: &Import| {
            (&import.name, import.cast, import.is_count) == (&name, cast, is_count)
                && import.home == self.scope.home()
        };
        self.imports.iter().position(is_same).unwrap_or_else(|| {
            let ty = cast.or(is_count.then_some(Scalar::U32)).map_or(UNKNOWN, Type::from);
            let (extent, home) = (Extent::of(path), self.scope.home());
            let written =
                cast.filter(|_| !is_count).map_or_else(|| name.clone(), |ty| format!("{name} as {ty}"));
            let (parameter, value) = self.hidden_parameter(written, Given::Outside(0), ty, extent);
            self.imports.push(Import { name, origin, cast, value, is_count, extent, parameter, home });
            self.imports.len() - 1
        })
    }

    fn hidden_parameter(
        &mut self,
        name: String,
        given: Given,
        ty: Type,
        extent: Extent,
    ) -> (Parameter, Value) {
        let location = self.spans.locate(extent);
        let data = ParameterData { name, ty: Scalar::U64, default: None, given, location };
        let parameter = self.graph.declarations.parameters.push(data);
        (parameter, self.input(Input::Parameter(parameter), ty, location))
    }

    pub(super) fn imported_value(&mut self, path: &ExprPath) -> Value {
        let import = self.import(path, None, false);
        self.imports[import].value
    }

    pub(super) fn imported_count(&mut self, path: &ExprPath) -> Static {
        let import = self.import(path, None, true);
        self.count_of(import)
    }

    pub(super) fn count_of(&self, import: usize) -> Static {
        let parameter = self.imports[import].parameter;
        Static::Parameter(parameter, self.graph.declarations.parameters[parameter].name.as_str().into())
    }

    /// `target::is(gfx942, ..)`, true on any of them, or `target::has(feature, ..)`, true where all of them are.
    pub(super) fn target_test(&mut self, name: &Ident, arguments: &[&Expr]) -> Lowered {
        let words: Option<Vec<_>> = arguments.iter().map(|argument| super::as_ident(argument)).collect();
        let Some(words) = words.filter(|words| !words.is_empty() && (name == "is" || name == "has")) else {
            return Err(self.error(name, "write `target::is(gfx942, ..)` or `target::has(mma_fp8, ..)`"));
        };

        let chosen: syn::Result<Vec<Target>> = if name == "is" {
            words.iter().map(|word| crate::attrs::target(word)).collect()
        } else {
            let features: syn::Result<Vec<_>> =
                words.iter().map(|word| choose("feature", word, &FEATURES)).collect();
            features.map(|features| {
                Target::ALL
                    .iter()
                    .copied()
                    .filter(|&target| features.iter().all(|feature| feature.is_on(target)))
                    .collect()
            })
        };
        let chosen = chosen.map_err(|error| self.error(error.span(), error.to_string()))?;
        let text = format!(
            "target::{name}({})",
            words.iter().map(|word| word.to_string()).collect::<Vec<_>>().join(", ")
        );
        let given = Given::Targets(chosen.into_iter().map(|target| target.name().into()).collect());
        Ok(Some(self.hidden_parameter(text, given, Scalar::Bool.into(), name.into()).1))
    }
}
