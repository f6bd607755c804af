//! Lowers `x.f(..)`: finds the method by the receiver's type, as rustc does, and hands the call on.
//!
//! The *steps* are the receiver, what it refers to, and so on, and last an array as a slice. At each, a method may take
//! the step itself, a `&` to it or a `&mut`. The user's `impl`s and the language's own methods are tried at every step
//! before the prelude is, so that most kernels never load that.

use super::function::{Argument, Call};
use super::place::{Intent, Mutability, Place};
use super::traits::{Candidate, Source};
use super::{Lowered, Lowerer};
use crate::resolve::Definition;
use crate::syntax::name_of;
use syn::{ExprMethodCall, ReceiverKind};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Shape, Term};

/// How a method takes `self`, or how a step is handed to it: as it is, or by a reference that may be mutable.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Passing {
    Value,
    Reference { is_mutable: bool },
}

const SHARED: Passing = Passing::Reference { is_mutable: false };
const MUTABLE: Passing = Passing::Reference { is_mutable: true };

fn passing(definition: &Definition) -> Option<Passing> {
    let Definition::Function(function) = definition else { return None };
    Some(match &function.sig.receiver()?.kind {
        ReceiverKind::Reference(.., mutability) => Passing::Reference { is_mutable: mutability.is_some() },
        ReceiverKind::Typed(_, ty) if let syn::Type::Reference(it) = &**ty => {
            Passing::Reference { is_mutable: it.mutability.is_some() }
        }
        _ => Passing::Value,
    })
}

/// A method that has been found.
struct Method {
    candidates: Vec<Candidate>,
    /// Its `Self`.
    owner: Term,
    adjustment: Passing,
}

impl Lowerer<'_> {
    pub(super) fn method_call(&mut self, written: &ExprMethodCall, hint: Option<Term>) -> Lowered {
        let receiver = self.place(&written.receiver, Intent::MayWrite);
        let arguments = written.args.iter().map(Argument::Written).collect();
        self.call_method(receiver, Call { generic: written.into(), arguments, hint })
    }

    fn steps(&mut self, receiver: Place) -> Vec<Place> {
        let mut steps = vec![receiver];
        while let Some(last) = steps.last().filter(|last| self.reference(last.ty).is_some()).cloned() {
            steps.push(self.follow(last));
        }
        let last = steps[steps.len() - 1].clone();
        if let Shape::Array(..) = self.shape(last.ty) {
            steps.push(self.as_slice(last));
        }
        steps
    }

    /// The call's arguments are those after the receiver.
    pub(super) fn call_method(&mut self, receiver: Place, mut call: Call) -> Lowered {
        let (name, steps) = (call.generic.name, self.steps(receiver));
        let innermost =
            steps.iter().find(|step| self.reference(step.ty).is_none()).expect("references end").clone();
        if self.is_error(innermost.ty) {
            return Err(self.excuse_arguments(call));
        }
        let bound = self.bounding_trait(innermost.ty, name);
        if let Some(conversion) = bound.as_ref().filter(|_| name == "into") {
            call.hint = conversion.arguments.first().copied().or(call.hint);
        }
        let is_own = self.has_builtin_method(&innermost, &call);
        let is_inherent = is_own && bound.is_none() && self.is_rusts_own(innermost.ty, &name_of(name));
        let sources = match (is_inherent, is_own) {
            (true, _) => &[],
            (_, true) => &[Source::User][..],
            _ => &[Source::User, Source::Prelude],
        };
        for &source in sources {
            for (index, step) in steps.iter().enumerate() {
                let Some(method) = self.probe(step, &call, source) else { continue };
                // The prelude may give a reference the same trait, as it does for a `&mut` to an iterator.
                let is_shared = source == Source::User && self.has_our_trait(&method.candidates[0]);
                let earlier = |step: &Place| Some((step.clone(), self.probe(step, &call, Source::Prelude)?));
                let earlier = steps[..if is_shared { index } else { 0 }].iter().find_map(earlier);
                let (step, method) = earlier.unwrap_or((step.clone(), method));
                return self.call_found(step, method, call);
            }
        }
        if is_own {
            return self.builtin_method(innermost, call);
        }
        // A reference is cloned or compared as what it refers to.
        let step = if self.is_unsized(innermost.ty) && steps.len() > 1 {
            steps[0].clone()
        } else {
            innermost.clone()
        };
        match self.probe_as(
            step.ty,
            &call,
            Source::BuiltIn,
            [Passing::Value, SHARED, MUTABLE].map(|it| [it; 2]).as_slice(),
        ) {
            Some(method) => self.call_found(step, method, call),
            None => self.unknown_method(innermost, call),
        }
    }

    fn probe(&mut self, step: &Place, call: &Call, source: Source) -> Option<Method> {
        if source == Source::User && self.program.impls.is_empty()
            || matches!(self.shape(step.ty), Shape::Unknown(TypeClass::Any))
        {
            return None;
        }
        if !self.is_unsized(step.ty)
            && let Some(method) = self.probe_as(step.ty, call, source, &[[Passing::Value, Passing::Value]])
        {
            return Some(method);
        }
        if let Some(reference) = self.reference(step.ty) {
            let own = Passing::Reference { is_mutable: reference.is_mutable };
            if let Some(method) = self.probe_as(reference.target, call, source, &[[own, Passing::Value]]) {
                return Some(method);
            }
        }
        [false, true].into_iter().find_map(|is_mutable| {
            let (borrowed, reference) =
                (Passing::Reference { is_mutable }, self.reference_type(step.ty, is_mutable));
            self.probe_as(step.ty, call, source, &[[borrowed, borrowed]])
                .or_else(|| self.probe_as(reference, call, source, &[[Passing::Value, borrowed]]))
        })
    }

    /// `ways` are how the method may take `self`, each with how the step is then handed to it.
    fn probe_as(
        &mut self,
        owner: Term,
        call: &Call,
        source: Source,
        ways: &[[Passing; 2]],
    ) -> Option<Method> {
        for &[takes, adjustment] in ways {
            let candidates =
                self.members(owner, (call.generic.name, None), &[source], &|it| passing(it) == Some(takes));
            if !candidates.is_empty() {
                return Some(Method { candidates, owner, adjustment });
            }
        }
        None
    }

    fn call_found(
        &mut self,
        step: Place,
        Method { candidates, owner, adjustment }: Method,
        mut call: Call,
    ) -> Lowered {
        let Definition::Function(function) = &candidates[0].definition else {
            unreachable!("a method is a function")
        };
        // Such a method takes `&mut self` in Rust, so an iterator that has a name goes on where it left off.
        let resumes = self.program.is_prelude(function.scope)
            && function.attrs.iter().any(|attribute| attribute.path().is_ident("resumable"))
            && step.mutability == Mutability::Mutable
            && self.reference(step.ty).is_none();
        if resumes {
            let borrowed = self.borrow(step, true);
            let borrowed = self.temporary(borrowed);
            return self.call_method(borrowed, call);
        }
        let wanted = function.sig.inputs.len() - 1;
        if candidates.len() == 1 {
            self.check_arity(call.generic.name, call.arguments.len(), wanted)?;
        }
        let receiver = match adjustment {
            Passing::Value => self.load(&step),
            Passing::Reference { is_mutable } => self.borrow(step, is_mutable),
        };
        call.arguments.insert(0, Argument::Value(receiver));
        if self.is_mistake(receiver.value) {
            return Err(self.excuse_arguments(call));
        }
        let chosen = if candidates.len() == 1 {
            candidates.into_iter().next()
        } else {
            self.choose(candidates, owner, &mut call)?
        };
        match chosen {
            Some(candidate) => self.call_candidate(&candidate, owner, call),
            None => {
                let (name, ty) = (call.generic.name, self.describe(owner));
                Err(self.error(name, format!("no `{name}` of `{ty}` takes these arguments")))
            }
        }
    }
}
