//! Lowers what a kernel declares: its options, `const` parameters and arguments.

use super::place::{Mutability, Place, Root};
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

    /// An `Option` of that reference to an argument, which is `None` if its address is null.
    fn unless_null(&mut self, argument: Argument, reference: Operand, option: Term) -> Operand {
        let location = reference.location;
        let address = self.input(Input::Address(argument), Scalar::U64, location);
        let null = self.constant(Scalar::U64, 0, location);
        let is_some = self.assign(Operator::Compare(Comparison::Ne), &[address, null], location);
        let payload = self.instance(option).expect("it is an `Option`").field(2);
        let payload = self.record(&[reference], payload, location);
        self.enum_value(option, is_some, Some((1, payload)))
    }

    /// Adds an argument to the graph, and gives its value, which has the type `ty`.
    pub(super) fn declare_argument(&mut self, data: ArgumentData, ty: Term) -> Operand {
        let (kind, location) = (data.kind.clone(), data.location);
        let index = self.graph.declarations.arguments.push(data);
        if kind.is_aggregate() {
            return self.compute_as(Operation::ReadArgument(index), &[], ty, location);
        }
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
        let inner = self.optional_reference(ty);
        let kind = self.argument_kind(inner.unwrap_or(ty), &argument.ty).unwrap_or(MISTAKEN);
        let optional = inner.is_some() && kind != MISTAKEN;
        let (is_address, is_counted) = match &kind {
            ArgumentKind::Value(Type::Scalar(scalar) | Type::Size(scalar)) => (false, scalar.is_integer()),
            ArgumentKind::Value(Type::Pointer { .. }) => (true, false),
            kind if kind.is_aggregate() => (false, false),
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
            optional,
            aligned: annotations.aligned.as_ref().map(|bytes| self.setting(bytes)),
            multiple_of: annotations.multiple_of.as_ref().map(|factor| self.setting(factor)),
            location,
        };
        let value = self.declare_argument(data, inner.unwrap_or(ty));
        let value = if optional { self.unless_null(index, value, ty) } else { value };
        self.declare_cache(index, &annotations.cache);
        self.bind(&argument.pat, value);
        kind
    }
}
