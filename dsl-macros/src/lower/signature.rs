//! Lowers what a kernel declares: its options, `const` parameters and arguments.

use super::types::ungroup_type;
use super::{Lowerer, MISTAKE, Operand};
use crate::attrs::{Annotations, Options, Site};
use crate::scope::{Binding, Unusable, name_of};
use crate::spans::Extent;
use syn::{ConstParam, FnArg, GenericParam, Ident, ItemFn, Pat, PatType, ReturnType, Signature};
use wavesmith_runtime::ir::*;

const DEFAULT_WORKGROUP: u32 = 256;

impl Lowerer<'_> {
    /// Returns the arguments' names.
    pub(super) fn signature(
        &mut self,
        function: &ItemFn,
        types: &[Scalar],
        options: &Options,
    ) -> Vec<Option<Ident>> {
        let signature = &function.sig;
        Annotations::parse(&function.attrs, Site::Function, self.spans);
        self.refuse_extras(signature);
        let mut types = types.iter();
        for parameter in signature.generics.const_params() {
            self.scope.bind(&parameter.ident, Binding::Unusable(Unusable::Undefined));
        }
        for parameter in &signature.generics.params {
            match parameter {
                GenericParam::Const(parameter) => self.parameter(parameter),
                GenericParam::Lifetime(_) => {}
                GenericParam::Type(parameter) => {
                    self.scope
                        .bind(&parameter.ident, Binding::Type(types.next().map_or(MISTAKE, |&ty| ty.into())));
                }
            }
        }
        let mut workgroup: Vec<_> = options.workgroup.iter().map(|size| self.setting(size)).collect();
        if workgroup.is_empty() {
            let location = self.graph.declarations.location;
            workgroup.push(Setting { value: Static::Number(DEFAULT_WORKGROUP), location });
        }
        self.graph.declarations.workgroup = workgroup;
        self.graph.declarations.max_vgprs = options.max_vgprs.as_ref().map(|limit| self.setting(limit));
        self.graph.declarations.waves_per_simd = options.waves_per_simd.as_ref().map(|n| self.setting(n));
        let mut names = Vec::new();
        for argument in &signature.inputs {
            match argument {
                FnArg::Typed(argument) => names.push(self.argument(argument)),
                FnArg::Receiver(receiver) => _ = self.error(Extent::of(receiver), "a kernel has no `self`"),
            }
        }
        names
    }

    fn refuse_extras(&mut self, signature: &Signature) {
        let extras = [
            signature.constness.as_ref().map(|token| (Extent::of(token), "a kernel cannot be `const`")),
            signature.asyncness.as_ref().map(|token| (Extent::of(token), "a kernel cannot be `async`")),
            signature.abi.as_ref().map(|abi| (Extent::of(abi), "a kernel has its own ABI; remove this")),
            signature.variadic.as_ref().map(|dots| (Extent::of(dots), "a kernel cannot be variadic")),
            signature
                .generics
                .where_clause
                .as_ref()
                .map(|c| (Extent::of(c), "a kernel has no `where` clause")),
        ];
        for (extent, message) in extras.into_iter().flatten() {
            self.error(extent, message);
        }
        if let ReturnType::Type(_, ty) = &signature.output {
            self.error(
                Extent::of(ty),
                "a kernel returns nothing; store results through a `&mut [T]` argument",
            );
        }
    }

    /// Whether the name is new among the parameters and arguments.
    fn is_fresh(&mut self, ident: &Ident) -> bool {
        let taken = !self.declared.insert(name_of(ident));
        if taken {
            self.error(ident, format!("`{ident}` is declared twice"));
        }
        !taken
    }

    fn parameter(&mut self, parameter: &ConstParam) {
        let (name, location) = (name_of(&parameter.ident), self.spans.locate(&parameter.ident));
        self.is_fresh(&parameter.ident);
        let ty = match self.ty(&parameter.ty) {
            Type::Scalar(scalar) if scalar.is_integer() || scalar == Scalar::Bool => scalar,
            ty => {
                if ty != MISTAKE {
                    self.error(Extent::of(&parameter.ty), "a `const` parameter is an integer or a `bool`");
                }
                let mistake = self.mistake();
                return self.scope.define(&name, Binding::Constant(mistake, Some(Static::Number(1))));
            }
        };
        let default = parameter.default.as_ref().and_then(|(_, default)| match super::ungroup(default) {
            syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Bool(truth), .. }) if ty == Scalar::Bool => {
                Some(Static::Number(truth.value.into()))
            }
            _ => self.fixed(default),
        });
        let data = ParameterData { name: name.clone(), ty, default, given: Given::ByUser, location };
        let index = self.graph.declarations.parameters.push(data);
        let value = self.input(Input::Parameter(index), ty, location);
        self.constant_types.insert(value, ty);
        self.scope
            .define(&name, Binding::Constant(value, Some(Static::Parameter(index, name.as_str().into()))));
    }

    pub(super) fn argument_kind(&mut self, ty: &syn::Type) -> ArgumentKind {
        let problem = match ungroup_type(ty) {
            syn::Type::Reference(reference) => match ungroup_type(&reference.elem) {
                syn::Type::Slice(slice) => {
                    let element = self.element_type(&slice.elem);
                    return ArgumentKind::Slice { element, mutable: reference.mutability.is_some() };
                }
                other => match self.strided_type(other, reference.mutability.is_some()) {
                    Some(kind) => return kind.unwrap_or(ArgumentKind::Value(MISTAKE)),
                    None => "only these are passed by reference: `&[T]`, `&Matrix<T>` and `&Tensor<T, RANK>`",
                },
            },
            syn::Type::Array(_) => {
                "an array cannot be passed by value; pass a slice, or its elements one by one"
            }
            syn::Type::Infer(_) => "an argument needs its type written out",
            _ => match self.ty(ty) {
                Type::Record(_) => "a tuple or a struct cannot be an argument; pass its fields one by one",
                Type::Array(_) => {
                    "an array cannot be passed by value; pass a slice, or its elements one by one"
                }
                Type::Prng => "a `Prng` cannot be an argument; pass a `u32` seed",
                Type::Tile(_) => "a tile cannot be an argument; pass a `&Matrix<T>`, and load from it",
                ty => return ArgumentKind::Value(ty),
            },
        };
        self.error(Extent::of(ty), problem);
        ArgumentKind::Value(MISTAKE)
    }

    fn argument(&mut self, argument: &PatType) -> Option<Ident> {
        let annotations = Annotations::parse(&argument.attrs, Site::Argument, self.spans);
        let location = self.spans.locate(Extent::of(&argument.pat));
        let index = self.graph.declarations.arguments.next_key();
        let ident = match &*argument.pat {
            Pat::Ident(pattern) => Some(pattern.ident.clone()).filter(|ident| self.is_fresh(ident)),
            _ => None,
        };
        let kind = self.argument_kind(&argument.ty);
        let (is_address, is_counted) = match &kind {
            ArgumentKind::Value(Type::Scalar(scalar)) => (false, scalar.is_integer()),
            ArgumentKind::Value(Type::Pointer { .. }) => (true, false),
            _ => (true, true),
        };
        if let (Some((_, extent)), false) = (annotations.cache.first(), is_address) {
            self.error(*extent, "only a slice, a matrix or a pointer has a cache policy");
        }
        if let (Some(aligned), false) = (&annotations.aligned, is_address) {
            self.error(
                aligned,
                "only a slice, a matrix or a pointer is aligned; for an integer write `#[multiple_of(..)]`",
            );
        }
        if let (Some(factor), false) = (&annotations.multiple_of, is_counted) {
            self.error(
                factor,
                "`#[multiple_of]` goes on an integer, a slice for its length, or a matrix for its columns",
            );
        }
        let data = ArgumentData {
            name: ident.as_ref().map_or_else(|| format!("_{}", index.as_u32()), name_of),
            kind: kind.clone(),
            optional: false,
            aligned: annotations.aligned.as_ref().map(|bytes| self.setting(bytes)),
            multiple_of: annotations.multiple_of.as_ref().map(|factor| self.setting(factor)),
            location,
        };
        self.graph.declarations.arguments.push(data);
        self.declare_cache(index, &annotations.cache);
        match (kind, &ident) {
            (ArgumentKind::Matrix { .. } | ArgumentKind::Tensor { .. }, Some(ident)) => {
                let whole = self.whole_argument(index, location);
                let binding = self.keep_strided(whole);
                self.scope.bind(ident, binding);
            }
            (ArgumentKind::Slice { .. }, Some(ident)) => {
                self.scope.bind(ident, Binding::Memory { memory: Memory::Slice(index), mutable: true });
            }
            (
                ArgumentKind::Slice { .. } | ArgumentKind::Matrix { .. } | ArgumentKind::Tensor { .. },
                None,
            ) => {
                if !matches!(*argument.pat, Pat::Ident(_) | Pat::Wild(_)) {
                    self.refuse_pattern(&argument.pat, "a slice or a matrix is bound to a plain name");
                }
            }
            (ArgumentKind::Value(ty), _) => {
                let value = self.input(Input::Argument(index), ty, location);
                self.bind(&argument.pat, Some(Operand { value, location }), None);
            }
        }
        ident
    }
}
