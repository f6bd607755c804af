//! Finds the member of a type that has some name, among the `impl` blocks and the defaults of their traits.
//!
//! An `impl` applies if its header matches the type, and its bounds hold. The user's are tried before the prelude's.
//! If several apply, as `From<u8>` and `From<f32>` may, the types of the call's arguments decide.

use super::function::{Argument, Call};
use super::{Lowered, Lowerer, Operand};
use crate::resolve::{Bound, Definition, Impl, Namespace, ScopeId, Trait};
use crate::syntax::{Generic, last_segment, name_of};
use std::rc::Rc;
use syn::{Ident, Path, TypeParamBound};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Shape, Term, Terms};

/// A trait with its generic arguments. Any that are left out are unknown.
#[derive(Clone)]
pub struct TraitRef {
    pub of: Rc<Trait>,
    pub arguments: Vec<Term>,
}

/// An instance of an `impl`, or of a built-in trait without one.
#[derive(Clone)]
pub struct Applied {
    block: Option<(Rc<Impl>, ScopeId)>,
    self_ty: Term,
    of: Option<TraitRef>,
}

#[derive(Clone)]
pub struct Candidate {
    pub definition: Definition,
    applied: Applied,
    is_default: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    User,
    Prelude,
    /// The defaults of the prelude's built-in traits.
    BuiltIn,
}

pub const SOURCES: [Source; 3] = [Source::User, Source::Prelude, Source::BuiltIn];

impl Definition {
    /// Whether a trait gives this member a default.
    fn is_provided(&self) -> bool {
        match self {
            Definition::Function(function) => function.body.is_some(),
            Definition::Constant(constant) => constant.value.is_some(),
            Definition::Alias(alias) => alias.ty.is_some(),
            _ => false,
        }
    }
}

impl Lowerer<'_> {
    pub(super) fn trait_named(&mut self, path: &Path, owner: Term) -> Option<TraitRef> {
        let Definition::Trait(of) = self.find_item(path, Namespace::Types)?.definition else { return None };
        Some(self.trait_ref(of, last_segment(path).into(), owner))
    }

    pub(super) fn trait_ref(&mut self, of: Rc<Trait>, generic: Generic, owner: Term) -> TraitRef {
        let scope = self.program.open(of.scope);
        self.program.define(scope, "Self".into(), Definition::Type(owner));
        // `Mul::mul(a, b)` infers the right side, where `T: Mul` means `Mul<T>`.
        let is_inferred =
            generic.given().is_empty() && matches!(self.shape(owner), Shape::Unknown(TypeClass::Any));
        let arguments =
            if is_inferred { Ok(Vec::new()) } else { self.bind_generics(scope, &of.generics, generic) };
        TraitRef { of, arguments: arguments.unwrap_or_default() }
    }

    fn our_trait(&mut self, name: &str) -> TraitRef {
        let Some(Definition::Trait(of)) = self.program.prelude_item(name, Namespace::Types, self.spans)
        else {
            unreachable!("the prelude has the trait {name}")
        };
        TraitRef { of, arguments: Vec::new() }
    }

    /// `None` for an inherent `impl`, and for one of a trait that only the host has.
    fn trait_of(&mut self, block: &Impl) -> Option<Rc<Trait>> {
        let path = block.trait_path.as_ref()?;
        if block.of_trait.get().is_none() {
            let found = self.in_scope(block.scope, self.graph.declarations.location, |this| {
                this.find_item(path, Namespace::Types)
            });
            let of = if let Some(Definition::Trait(of)) = found.map(|found| found.definition) {
                Some(of)
            } else {
                None
            };
            _ = block.of_trait.set(of);
        }
        block.of_trait.get()?.clone()
    }

    /// Defines an `impl`'s parameters and `Self` in a new scope, and gives that with the type.
    pub(super) fn open_impl(&mut self, block: &Rc<Impl>, site: Location) -> (ScopeId, Term) {
        let (scope, word) = (self.program.open(block.scope), self.word("impl_block", site));
        self.program[scope].within = Some((Rc::clone(block), scope));
        _ = self.bind_generics(scope, &block.generics, (&word).into());
        let self_ty = self.in_scope(scope, site, |this| this.referent_type(&block.self_ty));
        self.program.define(scope, "Self".into(), Definition::Type(self_ty));
        (scope, self_ty)
    }

    /// The instance of the `impl` for that type, if it applies. Nothing is concluded about the type yet.
    fn apply(
        &mut self,
        block: &Rc<Impl>,
        owner: Term,
        wanted: Option<&TraitRef>,
        site: Location,
    ) -> Option<Applied> {
        let kind = |this: &mut Self, ty| this.instance(ty).map(|instance| instance.record.kind);
        let is_open = matches!(self.shape(owner), Shape::Unknown(TypeClass::Any));
        if block.head.get().is_some_and(|&head| head.is_some() && !is_open && head != kind(self, owner)) {
            return None;
        }
        let (count, of) = (self.terms().count(), self.trait_of(block));
        let (scope, self_ty) = self.quietly(|this| this.open_impl(block, site));
        _ = block.head.set(kind(self, self_ty));
        if self.is_error(self_ty) || !self.terms().matches(self_ty, owner, count) {
            return None;
        }
        self.in_scope(scope, site, |this| {
            let written = of.zip(block.trait_path.as_ref());
            let of = written.map(|(of, path)| {
                this.quietly(|this| this.trait_ref(of, last_segment(path).into(), self_ty))
            });
            let pairs =
                of.iter().zip(wanted).flat_map(|(own, wanted)| own.arguments.iter().zip(&wanted.arguments));
            let agrees = pairs.into_iter().all(|(&own, &wanted)| this.terms().matches(own, wanted, count));
            this.add_where_clause(&block.generics);
            let holds =
                agrees && this.program[scope].bounds.clone().iter().all(|bound| this.holds(bound, site));
            holds.then(|| Applied { block: Some((Rc::clone(block), scope)), self_ty, of })
        })
    }

    /// Only the traits that have `impl`s of their own can fail to hold.
    fn holds(&mut self, bound: &Bound, site: Location) -> bool {
        let Some(Definition::Trait(of)) =
            self.find_item(&bound.path, Namespace::Types).map(|it| it.definition)
        else {
            return true;
        };
        let (is_integer, is_float) = match self.shape(bound.ty) {
            Shape::Unknown(TypeClass::Any | TypeClass::Error) => return true,
            Shape::Unknown(class) => (class != TypeClass::Float, class == TypeClass::Float),
            Shape::Scalar(scalar) => (scalar.is_integer(), scalar.is_float()),
            _ => (false, false),
        };
        match of.name.to_string().as_str() {
            "Integer" if of.is_private => is_integer,
            "Float" if of.is_private => is_float,
            "Number" if of.is_private => is_integer || is_float,
            _ if of.is_built_in => true,
            _ if self.admit(site).is_err() => false,
            _ => {
                self.calls.depth += 1;
                let holds =
                    !self.impls_of(bound.ty, &TraitRef { of, arguments: Vec::new() }, site).is_empty();
                self.calls.depth -= 1;
                holds
            }
        }
    }

    fn impls(&mut self, source: Source) -> Vec<Rc<Impl>> {
        if source == Source::User {
            self.program.impls.clone()
        } else {
            self.program.prelude_impls(self.spans)
        }
    }

    /// The user's `impl`s of the trait that apply to the type, or else the first of the prelude's.
    fn impls_of(&mut self, owner: Term, wanted: &TraitRef, site: Location) -> Vec<Applied> {
        let applied = |this: &mut Self, block: &Rc<Impl>| {
            this.trait_of(block).filter(|of| Rc::ptr_eq(of, &wanted.of))?;
            this.apply(block, owner, Some(wanted), site)
        };
        let own: Vec<_> = self.impls(Source::User).iter().filter_map(|block| applied(self, block)).collect();
        if !own.is_empty() || !self.program.is_prelude(wanted.of.scope) {
            return own;
        }
        self.impls(Source::Prelude).iter().find_map(|block| applied(self, block)).into_iter().collect()
    }

    /// Whether some `impl` gives the type the prelude's trait of that name.
    pub(super) fn implements(&mut self, owner: Term, name: &str) -> bool {
        let (wanted, site) = (self.our_trait(name), self.graph.declarations.location);
        !self.impls_of(owner, &wanted, site).is_empty()
    }

    /// As [`Self::implements`], for a trait that only the user's `impl`s give. It spares the loading of the prelude.
    pub(super) fn user_implements(&mut self, owner: Term, name: &str) -> bool {
        let is_named =
            |block: &Rc<Impl>| block.trait_path.as_ref().is_some_and(|path| last_segment(path).ident == name);
        self.program.impls.iter().any(is_named) && self.implements(owner, name)
    }

    /// Settles a bound's arguments, if the type has only one `impl` of its trait.
    pub(super) fn infer_trait_arguments(&mut self, owner: Term, wanted: &TraitRef, location: Location) {
        if let [Applied { of: Some(own), .. }] = &self.impls_of(owner, wanted, location)[..]
            && !wanted.of.is_built_in
        {
            own.arguments
                .iter()
                .zip(&wanted.arguments)
                .for_each(|(&own, &it)| _ = self.unify_loosely(own, it, location));
        }
    }

    /// The members of that name that the type has from one source. `accepts` passes over those of the wrong kind.
    pub(super) fn candidates(
        &mut self,
        owner: Term,
        (name, wanted): (&Ident, Option<&TraitRef>),
        source: Source,
        accepts: &dyn Fn(&Definition) -> bool,
    ) -> Vec<Candidate> {
        let (word, site, mut found) = (name_of(name), self.locate(name), Vec::new());
        let is_wanted = |this: &Self, of: Option<&Rc<Trait>>| match wanted {
            Some(wanted) => of.is_some_and(|of| Rc::ptr_eq(of, &wanted.of)),
            None => this.frame.site.is_some() || of.is_none_or(|of| !of.is_private),
        };
        let default = |of: &Trait| of.members.get(&word).filter(|member| member.is_provided()).cloned();
        if source == Source::BuiltIn {
            for of in self.program.built_in_traits(self.spans) {
                if let Some(definition) = default(&of).filter(|it| accepts(it) && is_wanted(self, Some(&of)))
                {
                    let arguments = wanted.map_or(Vec::new(), |wanted| wanted.arguments.clone());
                    let applied =
                        Applied { block: None, self_ty: owner, of: Some(TraitRef { of, arguments }) };
                    return vec![Candidate { definition, applied, is_default: true }];
                }
            }
            return found;
        }
        for block in self.impls(source) {
            let (of, own) = (self.trait_of(&block), block.members.get(&word).cloned());
            let is_default = own.is_none();
            if let Some(definition) = own.or_else(|| default(of.as_ref()?))
                && accepts(&definition)
                && is_wanted(self, of.as_ref())
                && let Some(applied) = self.apply(&block, owner, wanted, site)
            {
                found.push(Candidate { definition, applied, is_default });
                if source == Source::Prelude {
                    break;
                }
            }
        }
        if found.iter().any(|candidate| candidate.applied.of.is_none()) {
            found.retain(|candidate| candidate.applied.of.is_none());
        }
        found
    }

    /// Whether the candidate is a member of one of the prelude's traits.
    pub(super) fn has_our_trait(&self, candidate: &Candidate) -> bool {
        candidate.applied.of.as_ref().is_some_and(|it| self.program.is_prelude(it.of.scope))
    }

    /// The scope in which the candidate's own syntax is lowered.
    fn scope_of(&mut self, candidate: &Candidate, site: Location) -> ScopeId {
        let Applied { block, self_ty, of } = &candidate.applied;
        let Some(TraitRef { of, arguments }) = of.as_ref().filter(|_| candidate.is_default) else {
            return block.as_ref().expect("a member that is no default is an `impl`'s").1;
        };
        let scope = self.program.open(of.scope);
        self.program.define(scope, "Self".into(), Definition::Type(*self_ty));
        let undefaulted = syn::Generics {
            params: of.generics.params.iter().cloned().map(without_default).collect(),
            ..syn::Generics::default()
        };
        let word = self.word("a_trait", site);
        let own = self.bind_generics(scope, &undefaulted, (&word).into()).unwrap_or_default();
        own.into_iter().zip(arguments).for_each(|(own, &given)| _ = self.terms().unify(own, given));
        self.program[scope].within = block.clone();
        self.program[scope].bounds.push(Bound { ty: *self_ty, path: Rc::new(of.name.clone().into()) });
        scope
    }

    /// Concludes that the candidate is the type's member, and gives its scope.
    pub(super) fn commit(&mut self, candidate: &Candidate, owner: Term, location: Location) -> ScopeId {
        self.unify_loosely(owner, candidate.applied.self_ty, location);
        if let Some((_, scope)) = candidate.applied.block {
            self.in_scope(scope, location, |this| this.apply_bounds(0, location));
        }
        self.scope_of(candidate, location)
    }

    /// The trait of the `impl` that the current code is in, if `Self::name` is a type or a constant of it.
    pub(super) fn own_trait(&mut self, name: &Ident) -> Option<TraitRef> {
        let (block, scope) =
            self.program.outwards(self.frame.scope).find_map(|scope| self.program[scope].within.clone())?;
        let (of, site) = (self.trait_of(&block)?, self.locate(name));
        of.members.get(&name_of(name)).filter(|member| !matches!(member, Definition::Function(_)))?;
        let segment = last_segment(block.trait_path.as_ref()?);
        Some(self.in_scope(scope, site, |this| {
            let owner = this.path_type(None, &this.word("Self", site).into());
            this.trait_ref(of, segment.into(), owner)
        }))
    }

    /// The user's trait that the bounds in scope give the type, and that has a member of that name. In generic code
    /// rustc knows no other, even if the instance's type has one of its own.
    pub(super) fn bounding_trait(&mut self, owner: Term, name: &Ident) -> Option<TraitRef> {
        let (word, site) = (name_of(name), self.locate(name));
        for scope in Vec::from_iter(self.program.outwards(self.frame.scope)) {
            for Bound { ty, path } in self.program[scope].bounds.clone() {
                let is_conversion = word == "into" && last_segment(&path).ident == "Into";
                if !is_conversion && self.program.impls.is_empty()
                    || self.is_error(ty)
                    || !self.is_same_type(ty, owner)
                {
                    continue;
                }
                let found = self.in_scope(scope, site, |this| this.trait_with(&path, owner, &word, 0));
                if found.as_ref().is_some_and(|it| is_conversion || !self.program.is_prelude(it.of.scope)) {
                    return found;
                }
            }
        }
        None
    }

    fn is_same_type(&mut self, a: Term, b: Term) -> bool {
        let is_known = |this: &mut Self, ty| !matches!(this.shape(ty), Shape::Unknown(_));
        self.terms().root(a) == self.terms().root(b)
            || is_known(self, a) && is_known(self, b) && self.terms().may_unify(a, b)
    }

    /// The trait at that path, or the supertrait of it, that has the member.
    fn trait_with(&mut self, path: &Path, owner: Term, member: &str, depth: usize) -> Option<TraitRef> {
        const MAX_SUPERTRAITS: usize = 16;
        let found = self.quietly(|this| this.trait_named(path, owner)).filter(|_| depth < MAX_SUPERTRAITS)?;
        if found.of.members.contains_key(member) {
            return Some(found);
        }
        self.in_scope(found.of.scope, self.graph.declarations.location, |this| {
            found.of.supertraits.iter().find_map(|bound| match bound {
                TypeParamBound::Trait(bound) => this.trait_with(&bound.path, owner, member, depth + 1),
                _ => None,
            })
        })
    }

    /// The names of the functions that `impl`s give the type, for suggestions.
    pub(super) fn method_names(&mut self, owner: Term, near: &Ident) -> Vec<String> {
        let (site, mut names) = (self.locate(near), Vec::new());
        for block in [self.impls(Source::User), self.impls(Source::Prelude)].concat() {
            let of = self.trait_of(&block);
            if of.as_ref().is_none_or(|of| !of.is_private) && self.apply(&block, owner, None, site).is_some()
            {
                let functions = block.functions().chain(of.iter().flat_map(|of| of.functions()));
                names.extend(functions.map(|function| name_of(&function.sig.ident)));
            }
        }
        names
    }

    /// The candidates from the first source that has any.
    pub(super) fn members(
        &mut self,
        owner: Term,
        (name, wanted): (&Ident, Option<&TraitRef>),
        sources: &[Source],
        accepts: &dyn Fn(&Definition) -> bool,
    ) -> Vec<Candidate> {
        let wanted = wanted.cloned().or_else(|| self.bounding_trait(owner, name));
        let mut each =
            sources.iter().map(|&source| self.candidates(owner, (name, wanted.as_ref()), source, accepts));
        each.find(|found| !found.is_empty()).unwrap_or_default()
    }

    pub(super) fn associated_type(&mut self, owner: Term, of: Option<&TraitRef>, generic: Generic) -> Term {
        let (name, location) = (generic.name, self.locate(generic.name));
        match self.shape(owner) {
            Shape::Unknown(TypeClass::Error) => return owner,
            Shape::Unknown(TypeClass::Any) => return self.terms().unknown(),
            _ if let (Some([_, output]), true) = (self.signature_of(owner), name == "Output") => {
                return self.terms().with_new_origins(output);
            }
            _ => {}
        }
        match &self.members(owner, (name, of), &SOURCES, &|it| matches!(it, Definition::Alias(_)))[..] {
            [candidate @ Candidate { definition: Definition::Alias(alias), .. }]
                if self.admit(location).is_ok() =>
            {
                let scope = self.commit(candidate, owner, location);
                self.calls.depth += 1;
                let ty = self.alias_type(alias, scope, generic);
                self.calls.depth -= 1;
                ty
            }
            [] => {
                let owner = self.describe(owner);
                self.type_error(name, format!("`{owner}` has no type `{name}`"))
            }
            _ => self.terms().unknown(),
        }
    }

    /// The user's constant of that name, with its scope.
    pub(super) fn find_constant(
        &mut self,
        owner: Term,
        of: Option<&TraitRef>,
        name: &Ident,
    ) -> Option<(Rc<crate::resolve::Constant>, ScopeId)> {
        if self.is_error(owner) {
            return None;
        }
        let found =
            self.members(owner, (name, of), &[Source::User], &|it| matches!(it, Definition::Constant(_)));
        let candidate = self.one_of(found, owner, name).ok()??;
        let Definition::Constant(constant) = &candidate.definition else {
            unreachable!("only constants are accepted")
        };
        let location = self.locate(name);
        Some((Rc::clone(constant), self.commit(&candidate, owner, location)))
    }

    /// `T::NAME`. A number's own constants hide a trait's, except in generic code.
    pub(super) fn associated_constant(
        &mut self,
        owner: Term,
        of: Option<&TraitRef>,
        name: &Ident,
        hint: Option<Term>,
    ) -> Option<Operand> {
        let location = self.locate(name);
        if self.bounding_trait(owner, name).is_none() && of.is_none() {
            if let (Some(hint), Shape::Unknown(TypeClass::Integer | TypeClass::Float)) =
                (hint, self.shape(owner))
            {
                self.apply_hint(owner, Some(hint).filter(|_| name != "BITS"), location);
            }
            if let Some(constant) = self.number_constant(owner, name, location) {
                return Some(constant);
            }
        }
        let (constant, scope) = self.find_constant(owner, of, name)?;
        Some(self.constant_named(&constant, scope, Some(owner), location))
    }

    /// The only candidate, or the one for the type that a literal has by default.
    fn one_of(
        &mut self,
        mut found: Vec<Candidate>,
        owner: Term,
        name: &Ident,
    ) -> Result<Option<Candidate>, Value> {
        if found.len() > 1 {
            let default = self.defaulted(owner);
            let is_default = |it: &&Candidate| self.terms().may_unify(it.applied.self_ty, default);
            let preferred: Vec<_> = found.iter().filter(is_default).cloned().collect();
            found = if preferred.is_empty() { found } else { preferred };
        }
        // A block's `impl` is declared again each time that its function is inlined.
        let written = |this: &mut Self, it: &Candidate| {
            it.applied
                .block
                .as_ref()
                .map(|(block, _)| this.spans.start(crate::spans::Extent::of(&block.self_ty)))
        };
        let places: Vec<_> = found.iter().map(|candidate| written(self, candidate)).collect();
        if places.iter().all(|place| *place == places[0])
            && (found.len() < 2 || self.terms().open_part(owner).is_none())
        {
            return Ok(found.pop());
        }
        let message = format!(
            "several `impl`s have a `{name}` that could be meant here; write out the types, or `<Type as Trait>::{name}`"
        );
        Err(self.error(name, message))
    }

    fn defaulted(&mut self, ty: Term) -> Term {
        if let Shape::Unknown(class) = self.shape(ty) { Terms::default_of(class).unwrap_or(ty) } else { ty }
    }

    /// Whether the candidate, a function, may take arguments of those types and give the one that is expected.
    fn fits(
        &mut self,
        candidate: &Candidate,
        arguments: &[Term],
        hint: Option<Term>,
        site: Location,
    ) -> bool {
        let Definition::Function(function) = &candidate.definition else { return false };
        let (parent, name) = (self.scope_of(candidate, site), self.word("a_function", site));
        let scope = self.program.open(parent);
        _ = self.bind_generics(scope, &function.sig.generics, (&name).into());
        self.in_scope(scope, site, |this| {
            this.quietly(|this| {
                let takes = |(input, &argument): (&syn::FnArg, &Term)| {
                    let declared = this.parameter_type(input);
                    let is_coerced = this.reference(declared).is_some() && this.reference(argument).is_some();
                    let [declared, argument] =
                        [declared, argument].map(|ty| if is_coerced { this.referent(ty) } else { ty });
                    let elements = this
                        .element_of(declared)
                        .zip(this.element_of(argument))
                        .filter(|_| this.is_slice(declared));
                    let (declared, argument) = elements.unwrap_or((declared, argument));
                    this.terms().may_unify(declared, argument)
                };
                function.sig.inputs.len() == arguments.len()
                    && function.sig.inputs.iter().zip(arguments).all(takes)
                    && hint.is_none_or(|hint| {
                        let output = this.output_type(&function.sig.output);
                        this.reference(hint).is_some() || this.terms().may_unify(output, hint)
                    })
            })
        })
    }

    /// The function that a call means. If it takes the arguments to tell, they are evaluated.
    pub(super) fn choose(
        &mut self,
        mut found: Vec<Candidate>,
        owner: Term,
        call: &mut Call,
    ) -> Result<Option<Candidate>, Value> {
        let (name, site) = (call.generic.name, self.locate(call.generic.name));
        let is_certain = |it: &Candidate| {
            it.applied.of.as_ref().is_none_or(|of| !of.of.is_built_in || of.of.generics.params.is_empty())
        };
        if found.is_empty()
            || found.len() == 1
                && is_certain(&found[0])
                && !matches!(self.shape(owner), Shape::Unknown(TypeClass::Any))
        {
            return Ok(found.pop());
        }
        let mut types = Vec::new();
        for argument in &mut call.arguments {
            let operand = self.evaluate_argument(*argument, None);
            types.push(self.term(operand.value));
            *argument = Argument::Value(operand);
        }
        if types.iter().any(|&ty| self.is_error(ty)) {
            return Err(self.mistake());
        }
        let is_open = matches!(self.shape(owner), Shape::Unknown(TypeClass::Any));
        found.retain(|candidate| self.fits(candidate, &types, call.hint.filter(|_| is_open), site));
        let defaults: Vec<_> = types.iter().map(|&ty| self.defaulted(ty)).collect();
        for (types, hint) in [(&types, call.hint), (&defaults, None)] {
            let preferred: Vec<_> = found
                .iter()
                .filter(|it| found.len() > 1 && self.fits(it, types, hint, site))
                .cloned()
                .collect();
            found = if preferred.is_empty() { found } else { preferred };
        }
        self.one_of(found, owner, name)
    }

    pub(super) fn call_candidate(&mut self, candidate: &Candidate, owner: Term, call: Call) -> Lowered {
        let Definition::Function(function) = &candidate.definition else {
            unreachable!("only functions are called")
        };
        let location = self.locate(call.generic.name);
        let scope = self.commit(candidate, owner, location);
        self.call_function(function, scope, call)
    }

    /// The function of that name that the type has from the first of the sources that has one for these arguments.
    pub(super) fn find_function(
        &mut self,
        owner: Term,
        of: Option<&TraitRef>,
        sources: &[Source],
        call: &mut Call,
    ) -> Result<Option<Candidate>, Value> {
        for &source in sources {
            let found = self.members(owner, (call.generic.name, of), &[source], &|it| {
                matches!(it, Definition::Function(_))
            });
            let chosen = if source == Source::User {
                self.choose(found, owner, call)?
            } else {
                found.into_iter().next()
            };
            if chosen.is_some() {
                return Ok(chosen);
            }
        }
        Ok(None)
    }

    /// Calls a function of one of the prelude's traits, which some `impl` must give the type.
    pub(super) fn call_trait(&mut self, owner: Term, name: &str, mut call: Call) -> Lowered {
        if self.is_error(owner) {
            return Err(self.mistake());
        }
        let of = self.our_trait(name);
        if let Some(candidate) = self.find_function(owner, Some(&of), &SOURCES[..2], &mut call)? {
            return self.call_candidate(&candidate, owner, call);
        }
        let other = match call.arguments[..] {
            [_, Argument::Value(other)] if !of.of.generics.params.is_empty() => Some(self.term(other.value)),
            _ => None,
        };
        let (owner, other) = (
            self.describe(owner),
            other.map_or(String::new(), |other| format!("<{}>", self.describe(other))),
        );
        Err(self.error(call.generic.name, format!("`{owner}` has no `impl` of `{name}{other}`")))
    }
}

fn without_default(mut parameter: syn::GenericParam) -> syn::GenericParam {
    if let syn::GenericParam::Type(own) = &mut parameter {
        own.default = None;
    }
    parameter
}
