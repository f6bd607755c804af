//! Imports the constants of the plain Rust around a kernel. rustc evaluates them after the macro has run, so each is a
//! parameter of the graph that users cannot set.

use super::{Lowerer, Operand};
use crate::free_names::is_in_capitals;
use crate::link::Link;
use crate::resolve::Namespace;
use crate::spans::Extent;
use crate::syntax::{identifiers, last_segment, name_of, significant, ungroup};
use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{Expr, ExprPath, Ident, Path};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Shape, Term};

/// A constant expression that rustc evaluates.
pub struct Import {
    /// As it is written.
    pub name: String,
    pub origin: Origin,
    /// The type after its `as`.
    pub cast: Option<Type>,
    /// The type that its uses need, once the kernel has been checked.
    pub ty: Type,
    /// Whether it is a fixed number, which may have any integer type. Otherwise it must have `ty`.
    pub is_count: bool,
    pub extent: Extent,
    pub(super) value: Value,
    parameter: Parameter,
    module: Option<usize>,
}

pub enum Origin {
    /// A path that means the constant where the kernel is.
    Here(ExprPath),
    /// An expression for its entry in the table of another module's item.
    Table(TokenStream),
}

impl Lowerer<'_> {
    /// Whether a path that leads to no item looks like a constant's.
    pub(super) fn is_outer_constant(&self, path: &Path) -> bool {
        let (segments, scope) = (significant(path), self.frame.scope);
        let first = name_of(&segments[0].ident);
        let is_ours =
            first == "WAVE_SIZE" || segments.len() > 1 && super::types::primitive_named(&first).is_some();
        let is_reachable = self.program.module_of(scope) == Some(0)
            || matches!(self.program.link(scope, path), Some(Link::Constant(_)));
        !is_ours
            && is_in_capitals(&name_of(&last_segment(path).ident))
            && is_reachable
            && !self.unknown_names.contains(&first)
            && !self.constants.hides(&first, &self.callers)
    }

    /// `CONSTANT as T` for one of Rust's own number types, which rustc can work out whatever the constant's type.
    pub(super) fn imported_cast(&mut self, cast: &syn::ExprCast, ty: Term, is_count: bool) -> Option<usize> {
        let Expr::Path(path @ ExprPath { qself: None, .. }) = ungroup(&cast.expr) else { return None };
        let is_primitive = matches!(self.shape(ty), Shape::Scalar(ty) if ty.is_integer() || matches!(ty, Scalar::F32 | Scalar::F64));
        let is_outer = is_primitive
            && self.is_outer_constant(&path.path)
            && path.path.get_ident().is_none_or(|name| self.find_local(&name_of(name)).is_none())
            && self.program.find(self.frame.scope, &path.path, Namespace::Values, self.spans).is_none();
        is_outer.then(|| self.import(path, Some(ty), is_count))
    }

    /// rustc reads an outer constant's generic arguments where the kernel's own names mean something else, or nothing. A
    /// library's table knows its constants by their paths alone.
    fn check_outer_arguments(&mut self, path: &ExprPath, is_in_table: bool) {
        for arguments in
            path.path.segments.iter().map(|segment| &segment.arguments).filter(|it| !it.is_none())
        {
            let mut is_bound = |name: &Ident| {
                let mut finds = |namespace| {
                    self.program.find(self.frame.scope, &name.clone().into(), namespace, self.spans)
                };
                self.frame.local(&name_of(name)).is_some()
                    || finds(Namespace::Types).or_else(|| finds(Namespace::Values)).is_some()
            };
            let problem = match identifiers(arguments.to_token_stream())
                .into_iter()
                .find(|name| is_bound(name))
            {
                _ if is_in_table => "in a library, an outer constant cannot have generic arguments".into(),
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
    fn import(&mut self, path: &ExprPath, cast: Option<Term>, is_count: bool) -> usize {
        let (name, module) = (
            path.to_token_stream().to_string().replace(" :: ", "::"),
            self.program.module_of(self.frame.scope),
        );
        let origin = match self.program.link(self.frame.scope, &path.path) {
            Some(Link::Constant(Some(entry))) => Origin::Table(entry.clone()),
            _ => Origin::Here(path.clone()),
        };
        self.check_outer_arguments(path, matches!(origin, Origin::Table(_)));
        let ty = cast.filter(|_| !is_count).or(is_count.then_some(Scalar::U32.into()));
        let cast = cast.map(|cast| self.terms().export(cast));
        let is_same =
            |it: &Import| (&it.name, &it.cast, it.is_count, it.module) == (&name, &cast, is_count, module);
        self.imports.iter().position(is_same).unwrap_or_else(|| {
            let (ty, extent) = (ty.unwrap_or_else(|| self.terms().unknown()), Extent::of(path));
            let written = cast
                .as_ref()
                .filter(|_| !is_count)
                .map_or_else(|| name.clone(), |ty| format!("{name} as {ty}"));
            let (parameter, value) = self.hidden_parameter(written, Given::Outside(0), ty, extent);
            self.imports.push(Import {
                name,
                origin,
                cast,
                ty: super::UNKNOWN,
                is_count,
                extent,
                value,
                parameter,
                module,
            });
            self.imports.len() - 1
        })
    }

    pub(super) fn hidden_parameter(
        &mut self,
        name: String,
        given: Given,
        ty: Term,
        extent: Extent,
    ) -> (Parameter, Value) {
        let location = self.locate(extent);
        let data = ParameterData { name, ty: Scalar::U64, default: None, given, location };
        let parameter = self.graph.declarations.parameters.push(data);
        (parameter, self.input(Input::Parameter(parameter), ty, location).value)
    }

    pub(super) fn imported_value(&mut self, path: &ExprPath) -> Operand {
        let import = self.import(path, None, false);
        Operand { value: self.imports[import].value, location: self.locate(Extent::of(path)) }
    }

    pub(super) fn imported_count(&mut self, path: &ExprPath) -> Static {
        let import = self.import(path, None, true);
        self.count_of(import)
    }

    pub(super) fn count_of(&self, import: usize) -> Static {
        let parameter = self.imports[import].parameter;
        Static::Parameter(parameter, self.graph.declarations.parameters[parameter].name.as_str().into())
    }

    /// Gives the imports with their types, and reports what rustc cannot supply. Inference must have finished.
    pub(super) fn finish_imports(&mut self, lists_targets: bool) -> Vec<Import> {
        let mut imports = std::mem::take(&mut self.imports);
        for import in &mut imports {
            let ty = self.term(import.value);
            import.ty = self.terms().export(ty);
            if !matches!(import.ty, Type::Scalar(_) | Type::Size(_) | Type::Unknown(_)) {
                let message =
                    "only a number or a `bool` comes from outside; declare this in a `#[kernels]` module";
                self.spans.error(import.extent, message);
            } else if lists_targets {
                let message = "`targets(..)` compiles before rustc knows outer constants; declare this inside the kernel \
                               or a `#[kernels]` module, or compile with `Build`";
                self.spans.error(import.extent, message);
            }
        }
        imports
    }
}
