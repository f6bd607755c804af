//! Lowers what a kernel declares: its options, `const` parameters and arguments.

use super::place::{Mutability, Place, Root};
use super::types::Other;
use super::{KernelArgument, Lowerer, Operand};
use crate::attrs::{Annotations, Options, Site};
use crate::resolve::Definition as Item;
use crate::spans::Extent;
use crate::syntax::{identifiers, name_of, ungroup};
use quote::ToTokens;
use std::collections::HashSet;
use syn::{ConstParam, Expr, FnArg, GenericParam, Ident, ItemFn, Pat, PatType, ReturnType, Signature};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Shape, Term};

const DEFAULT_WORKGROUP: u32 = 256;

const MISTAKEN: ArgumentKind = ArgumentKind::Value(Type::Unknown(TypeClass::Error));

/// A `Tensor<T, 2>` is a matrix to the kernel, but not to the host.
fn names_tensor(written: &syn::Type) -> bool {
    identifiers(written.to_token_stream()).iter().any(|name| name == "Tensor")
}

impl Lowerer<'_> {
    pub(super) fn signature(
        &mut self,
        function: &ItemFn,
        types: &[Scalar],
        options: &Options,
    ) -> Vec<KernelArgument> {
        let (signature, scope) = (&function.sig, self.frame.scope);
        self.frame.is_unsafe = matches!(signature.safety, syn::Safety::Unsafe(_));
        self.calls.kernel_declares_result = matches!(signature.output, ReturnType::Type(..));
        Annotations::parse(&function.attrs, Site::Function, self.spans);
        self.refuse_extras(signature);
        let (mut types, mut names) = (types.iter(), HashSet::new());
        let mut is_fresh = |this: &mut Self, name: &Ident| {
            let is_fresh = names.insert(name_of(name));
            if !is_fresh {
                this.error(name, format!("`{name}` is declared twice"));
            }
            is_fresh
        };
        for parameter in &signature.generics.params {
            match parameter {
                GenericParam::Const(parameter) => {
                    is_fresh(self, &parameter.ident);
                    let definition = self.parameter(parameter, signature);
                    self.program.define(scope, name_of(&parameter.ident), definition);
                }
                GenericParam::Type(parameter) => {
                    let ty = types.next().map_or(Term::ERROR, |&ty| ty.into());
                    self.program.define(scope, name_of(&parameter.ident), Item::Type(ty));
                    self.add_bounds(ty, &parameter.bounds);
                }
                GenericParam::Lifetime(_) => {}
            }
        }
        self.add_where_clause(&signature.generics);
        let mut workgroup: Vec<_> = options.workgroup.iter().map(|size| self.setting(size)).collect();
        if workgroup.is_empty() {
            let location = self.graph.declarations.location;
            workgroup.push(Setting { value: Static::Number(DEFAULT_WORKGROUP), location });
        }
        self.graph.declarations.workgroup = workgroup;
        self.graph.declarations.max_vgprs = options.max_vgprs.as_ref().map(|limit| self.setting(limit));
        self.graph.declarations.waves_per_simd = options.waves_per_simd.as_ref().map(|n| self.setting(n));
        let mut arguments = Vec::new();
        for input in &signature.inputs {
            match input {
                FnArg::Typed(argument) => {
                    let name = if let Pat::Ident(name) = &*argument.pat { Some(&name.ident) } else { None };
                    let name = name.filter(|name| is_fresh(self, name)).cloned();
                    arguments
                        .push(KernelArgument { kind: self.kernel_argument(argument, name.as_ref()), name });
                }
                FnArg::Receiver(receiver) => _ = self.error(Extent::of(receiver), "a kernel has no `self`"),
            }
        }
        arguments
    }

    fn refuse_extras(&mut self, signature: &Signature) {
        let extras = [
            signature.constness.as_ref().map(|token| (Extent::of(token), "a kernel cannot be `const`")),
            signature.asyncness.as_ref().map(|token| (Extent::of(token), "a kernel cannot be `async`")),
            signature.abi.as_ref().map(|abi| (Extent::of(abi), "a kernel has its own ABI; remove this")),
            signature.variadic.as_ref().map(|dots| (Extent::of(dots), "a kernel cannot be variadic")),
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

    /// An enum is given by its discriminant.
    fn parameter(&mut self, parameter: &ConstParam, signature: &Signature) -> Item {
        let (name, location, ty) =
            (name_of(&parameter.ident), self.locate(&parameter.ident), self.ty(&parameter.ty));
        let choices =
            self.adt_of(ty).filter(|adt| adt.is_enum && adt.variants.iter().all(|it| it.fields.is_empty()));
        let tags = choices.map(|adt| self.tags(&adt));
        let (scalar, own) = match (self.shape(ty), &tags) {
            (Shape::Scalar(scalar), _) if scalar.is_integer() || scalar == Scalar::Bool => (scalar, ty),
            (_, Some(tags)) if tags.ty == Scalar::Bool => (Scalar::U32, Scalar::U32.into()),
            (_, Some(tags)) => (tags.ty, tags.ty.into()),
            _ => {
                if !self.is_error(ty) {
                    self.error(
                        Extent::of(&parameter.ty),
                        "a `const` parameter is an integer, a `bool`, or an enum without fields",
                    );
                }
                return Item::Number { number: Term::ERROR, ty: Term::ERROR };
            }
        };
        let default = parameter
            .default
            .as_ref()
            .and_then(|(_, default)| self.default_of(parameter, default, ty, signature));
        let data = ParameterData { name: name.clone(), ty: scalar, default, given: Given::ByUser, location };
        let index = self.graph.declarations.parameters.push(data);
        let value = self.input(Input::Parameter(index), own, location);
        if let Some(tags) = tags {
            let text = format!("`{name}` is the discriminant of a variant of `{}`", self.describe(ty));
            self.in_constant(|this| {
                let is = |this: &mut Self, &number: &i128| {
                    let number = this.constant(own, number as u64 & scalar.mask(), location);
                    this.assign(Operator::Compare(Comparison::Eq), &[value, number], location)
                };
                let tests: Vec<_> = tags.numbers.iter().map(|number| is(this, number)).collect();
                let is_valid =
                    tests.into_iter().reduce(|a, b| this.assign(Operator::Or, &[a, b], location))?;
                let text = this.text(text);
                this.emit(Operation::Assert(text), &[is_valid], location);
                None
            });
        }
        Item::Number { number: self.terms().side(Static::Parameter(index, name.into())), ty }
    }

    fn default_of(
        &mut self,
        parameter: &ConstParam,
        default: &Expr,
        ty: Term,
        signature: &Signature,
    ) -> Option<Static> {
        let later: Vec<_> =
            signature.generics.const_params().skip_while(|it| it.ident != parameter.ident).collect();
        let mut mentioned = identifiers(default.to_token_stream()).into_iter();
        if let Some(name) = mentioned.find(|name| later.iter().any(|later| later.ident == *name)) {
            self.error(&name, format!("`{name}` is needed here before it is defined"));
            return None;
        }
        let number = match ungroup(default) {
            Expr::Lit(syn::ExprLit { lit: syn::Lit::Bool(truth), .. }) if ty == Scalar::Bool.into() => {
                Static::Number(truth.value.into())
            }
            _ if self.instance(ty).is_some() => self.computed(default, Some(ty))?,
            _ => self.fixed(default)?,
        };
        if number.is_computed() {
            self.error(
                default,
                "a default is a number that is not negative, or arithmetic on earlier parameters",
            );
        }
        Some(number)
    }

    /// How an argument of that type is passed.
    fn argument_kind(&mut self, ty: Term, written: &syn::Type) -> Result<ArgumentKind, Value> {
        let extent = Extent::of(written);
        let problem = match (self.reference(ty), self.shape(ty)) {
            (Some(reference), _) => {
                let (mutable, arguments) =
                    (reference.is_mutable, self.instance(reference.target).map(|it| it.arguments.clone()));
                match (self.other(reference.target), arguments.as_deref()) {
                    (Some(Other::Slice), Some(&[element])) => {
                        match self.objection_to_storing(element, Memory::Pointer) {
                            Some(problem) => problem,
                            None => {
                                return Ok(ArgumentKind::Slice {
                                    element: self.settled(element, extent)?,
                                    mutable,
                                });
                            }
                        }
                    }
                    (Some(Other::Strided), Some(&[element, rank])) => {
                        let (element, rank) =
                            (self.stored_element(element, extent)?, self.terms().length(rank));
                        let is_matrix = rank.number() == Some(2) && !names_tensor(written);
                        match rank.number() {
                            _ if is_matrix => return Ok(ArgumentKind::Matrix { element, mutable }),
                            Some(rank @ 2..=MAX_RANK) => {
                                return Ok(ArgumentKind::Tensor { element, mutable, rank: rank as u8 });
                            }
                            _ => format!("a tensor's rank is a number from 2 to {MAX_RANK}"),
                        }
                    }
                    _ => "only these are passed by reference: `&[T]`, `&Matrix<T>` and `&Tensor<T, RANK>`"
                        .into(),
                }
            }
            (_, Shape::Unknown(TypeClass::Any)) => "an argument needs its type written out".into(),
            (_, Shape::Array(..)) => {
                "an array cannot be passed by value; pass a slice, or its elements one by one".into()
            }
            (_, Shape::Record(_)) => {
                "a tuple or a struct cannot be an argument; pass its fields one by one".into()
            }
            (_, Shape::Prng) => "a `Prng` cannot be an argument; pass a `u32` seed".into(),
            (_, Shape::Tile(..)) => {
                "a tile cannot be an argument; pass a `&Matrix<T>`, and load from it".into()
            }
            _ => return Ok(ArgumentKind::Value(self.settled(ty, extent)?)),
        };
        Err(self.error(extent, problem))
    }

    /// Adds an argument to the graph, and gives its value, which has the type `ty`.
    pub(super) fn declare_argument(&mut self, data: ArgumentData, ty: Term) -> Operand {
        let (kind, location) = (data.kind.clone(), data.location);
        let index = self.graph.declarations.arguments.push(data);
        let Some(reference) = self.reference(ty).filter(|_| kind != MISTAKEN) else {
            return self.input(
                Input::Argument(index),
                if kind == MISTAKEN { Term::ERROR } else { ty },
                location,
            );
        };
        let root = match kind {
            ArgumentKind::Slice { .. } => Root::Memory(Memory::Slice(index)),
            _ => Root::Strided(self.whole_argument(index, location)),
        };
        self.borrow(Place::new(root, reference.target, Mutability::Mutable, location), reference.is_mutable)
    }

    fn kernel_argument(&mut self, argument: &PatType, name: Option<&Ident>) -> ArgumentKind {
        let annotations = Annotations::parse(&argument.attrs, Site::Argument, self.spans);
        let (location, ty) = (self.locate(Extent::of(&argument.pat)), self.ty(&argument.ty));
        let index = self.graph.declarations.arguments.next_key();
        let kind = self.argument_kind(ty, &argument.ty).unwrap_or(MISTAKEN);
        let (is_address, is_counted) = match &kind {
            ArgumentKind::Value(Type::Scalar(scalar) | Type::Size(scalar)) => (false, scalar.is_integer()),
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
            name: name.map_or_else(|| format!("_{}", index.as_u32()), name_of),
            kind: kind.clone(),
            optional: false,
            aligned: annotations.aligned.as_ref().map(|bytes| self.setting(bytes)),
            multiple_of: annotations.multiple_of.as_ref().map(|factor| self.setting(factor)),
            location,
        };
        let value = self.declare_argument(data, ty);
        self.declare_cache(index, &annotations.cache);
        self.bind(&argument.pat, value);
        kind
    }
}
