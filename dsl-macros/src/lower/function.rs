//! Lowers a call of a function: makes the instance for the call's types, and lowers its body in the call's place.
//!
//! The body has a frame of its own, so it sees its parameters and the items around its definition, and nothing of its
//! caller's. In an audit, a call is checked against the function's signature alone.

use super::place::{Intent, Root, is_place};
use super::{Lowered, Lowerer, Operand};
use crate::attrs::{Annotations, Site};
use crate::resolve::{Definition, Function, Namespace, ScopeId};
use crate::spans::Extent;
use crate::syntax::{Generic, last_segment, name_of, ungroup};
use std::rc::Rc;
use syn::visit::{self, Visit};
use syn::{Expr, FnArg, Ident, ReceiverKind, ReturnType};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Shape, Term};

/// A call is refused inside more expressions than this, those around the calls that lead to it included.
const MAX_CALL_DEPTH: usize = 200;
/// A call is refused once the kernel has this many values.
const MAX_VALUES: usize = 200_000;
/// Or once it has taken this many terms to infer their types.
const MAX_TERMS: usize = 10 * MAX_VALUES;

#[derive(Clone, Copy)]
pub enum Argument<'a> {
    Written(&'a Expr),
    Value(Operand),
}

pub struct Call<'a> {
    pub generic: Generic<'a>,
    pub arguments: Vec<Argument<'a>>,
    /// The type that its value is expected to have.
    pub hint: Option<Term>,
}

impl<'a> Call<'a> {
    pub fn of_values(name: &'a Ident, values: &[Operand]) -> Self {
        Call {
            generic: name.into(),
            arguments: values.iter().copied().map(Argument::Value).collect(),
            hint: None,
        }
    }
}

#[derive(Default)]
pub struct Calls {
    /// The functions whose bodies are being lowered, outermost first, each with its generic and its parameters' types.
    active: Vec<(Rc<Function>, Vec<Term>)>,
    /// How many expressions are being lowered, one inside another.
    pub depth: usize,
    /// Whether a limit has been reported. Nothing more is inlined then.
    is_exhausted: bool,
    /// The closures that have been made.
    pub closures: Vec<Operand>,
    pub is_audit: bool,
    /// Whether the signature of a function is being lowered for its audit.
    pub makes_specimens: bool,
    /// Whether the kernel's signature has a result. That is one mistake, however many values are returned.
    pub kernel_declares_result: bool,
}

impl Lowerer<'_> {
    /// A name for something that the user has not written, at what led to it.
    pub(super) fn word(&self, word: &str, location: Location) -> Ident {
        Ident::new(word, self.spans.extent(location).start())
    }

    /// What a call gave, as a value even if it is `()`.
    pub(super) fn value_of(&mut self, lowered: Lowered, location: Location) -> Operand {
        match lowered.unwrap_or_else(Some) {
            Some(value) => Operand { value, location },
            None => self.record(&[], Term::UNIT, location),
        }
    }

    /// Reports a call that has some other number of arguments.
    pub(super) fn check_arity(&mut self, name: &Ident, given: usize, wanted: usize) -> Result<(), Value> {
        let plural = if wanted == 1 { "" } else { "s" };
        let message = || format!("`{name}` takes {wanted} argument{plural}, but is given {given}");
        if given == wanted { Ok(()) } else { Err(self.error(name, message())) }
    }

    /// Lowers the arguments of a call that cannot be made, for their own mistakes.
    pub(super) fn excuse_arguments(&mut self, call: Call) -> Value {
        for argument in call.arguments {
            match argument {
                Argument::Written(expr) if is_place(ungroup(expr)) => _ = self.place(expr, Intent::Read),
                // The parameter may have settled a type that the argument leaves open.
                _ => {
                    let operand = self.evaluate_argument(argument, Some(Term::ERROR));
                    let ty = self.term(operand.value);
                    self.excuse_numbers(ty);
                }
            }
        }
        self.mistake()
    }

    /// Keeps the integers of a type that are still open from becoming `i32`, which their literals may not fit.
    fn excuse_numbers(&mut self, ty: Term) {
        match self.shape(ty) {
            Shape::Unknown(TypeClass::Integer) => _ = self.terms().unify(ty, Term::ERROR),
            Shape::Array(element, _) => self.excuse_numbers(element),
            Shape::Record(instance) => instance.fields().for_each(|field| self.excuse_numbers(field)),
            _ => {}
        }
    }

    pub(super) fn evaluate_argument(&mut self, argument: Argument, hint: Option<Term>) -> Operand {
        match argument {
            Argument::Written(expr) => self.value(expr, hint),
            Argument::Value(operand) => operand,
        }
    }

    /// The argument for a parameter of that type. Memory may be lent by its bare name.
    pub(super) fn argument(&mut self, argument: Argument, ty: Term) -> Operand {
        let operand = match (argument, self.reference(ty)) {
            (Argument::Written(expr), Some(wanted)) if is_place(ungroup(expr)) => {
                let place = self.place(expr, Intent::Read);
                let is_memory =
                    matches!(place.root, Root::Memory(_)) && place.path.is_empty() || self.is_slice(place.ty);
                if is_memory { self.borrow(place, wanted.is_mutable) } else { self.load(&place) }
            }
            _ => self.evaluate_argument(argument, Some(ty)),
        };
        let found = self.term(operand.value);
        match self.reference(ty) {
            Some(wanted)
                if self.reference(found).is_none()
                    && !self.terms().may_unify(found, ty)
                    && self.terms().may_unify(found, wanted.target) =>
            {
                let borrow = if wanted.is_mutable { "&mut " } else { "&" };
                let message = format!("the function takes a reference here; write `{borrow}` before this");
                Operand { value: self.error_at(operand.location, message), ..operand }
            }
            _ if matches!(self.shape(ty), Shape::Scalar(_))
                && let Err(value) = self.refuse_tiles(&[operand], "a function of numbers") =>
            {
                Operand { value, ..operand }
            }
            _ => self.coerce(operand, ty),
        }
    }

    /// Whether more may be inlined at that place.
    pub(super) fn admit(&mut self, location: Location) -> Result<(), Value> {
        self.admit_values(0, location)
    }

    fn admit_values(&mut self, more: usize, location: Location) -> Result<(), Value> {
        let problem = if self.calls.is_exhausted {
            return Err(self.mistake());
        } else if self.calls.depth > MAX_CALL_DEPTH {
            format!("with the calls that lead here, this is inside more than {MAX_CALL_DEPTH} expressions")
        } else if self.graph.values.len() + more > MAX_VALUES || self.terms().count() > MAX_TERMS {
            format!("with its functions written out, the kernel has more than {MAX_VALUES} values")
        } else {
            return Ok(());
        };
        self.calls.is_exhausted = true;
        self.spans.error(self.spans.extent(location), problem);
        Err(self.mistake())
    }

    pub(super) fn parameter_type(&mut self, input: &FnArg) -> Term {
        let receiver = match input {
            FnArg::Typed(typed) => return self.ty(&typed.ty),
            FnArg::Receiver(receiver) => receiver,
        };
        let location = self.locate(receiver.self_token.span);
        let own = match self
            .find_item(&self.word("Self", location).into(), Namespace::Types)
            .map(|it| it.definition)
        {
            Some(Definition::Type(own)) => self.terms().with_new_origins(own),
            _ => {
                return self.type_error(
                    Extent::of(receiver),
                    "only a function of an `impl` or a trait has a `self`",
                );
            }
        };
        match &receiver.kind {
            ReceiverKind::Reference(.., mutability) => self.reference_type(own, mutability.is_some()),
            ReceiverKind::Typed(_, ty) => self.ty(ty),
            _ => own,
        }
    }

    /// `parent` is the scope that the function is declared in, or the instance of its `impl`.
    pub(super) fn call_function(&mut self, function: &Rc<Function>, parent: ScopeId, call: Call) -> Lowered {
        let (signature, name, site) = (&function.sig, call.generic.name, self.locate(call.generic.name));
        self.check_arity(name, call.arguments.len(), signature.inputs.len())?;
        if let syn::Safety::Unsafe(_) = signature.safety {
            self.require_unsafe(name, &format!("`{name}` is an `unsafe fn`, and"));
        }
        let scope = self.program.open(parent);
        let mut types = self.bind_generics(scope, &signature.generics, call.generic)?;
        if let Some(Definition::Type(own)) = self.program.find_own(parent, "Self") {
            types.push(own);
        }
        if call.hint.is_some() && !types.is_empty() {
            let output = self.in_scope(scope, site, |this| this.output_type(&signature.output));
            self.apply_hint(output, call.hint, site);
        }
        let mut arguments = Vec::new();
        for (input, &argument) in signature.inputs.iter().zip(&call.arguments) {
            let ty = self.in_scope(scope, site, |this| this.parameter_type(input));
            arguments.push(self.argument(argument, ty));
            types.push(ty);
        }
        if self.region.is_none() {
            return Err(self.mistake());
        }
        self.check_aliasing(&arguments);
        let (applied, output) = self.in_scope(scope, site, |this| {
            this.add_where_clause(&signature.generics);
            this.apply_bounds(0, site);
            (this.program[scope].bounds.len(), this.output_type(&signature.output))
        });
        // Only a call gives types to what is inside a closure.
        let is_observed = self.observed.is_some()
            && arguments.iter().any(|argument| {
                let ty = self.term(argument.value);
                self.signature_of(ty).is_some()
            });
        let is_skipped = self.calls.is_audit
            && !is_observed
            && !self.constants.is_open()
            && !self.program.is_prelude(scope);
        if is_skipped && self.terms().open_part(output).is_none_or(|class| class == TypeClass::Error) {
            return Ok(Some(self.zero(output, site).value));
        }
        if is_skipped && arguments.iter().any(|argument| self.is_mistake(argument.value)) {
            return Err(self.mistake());
        }
        self.refuse_recursion(function, &types, name)?;
        let size =
            if is_skipped || self.program.is_prelude(scope) { 0 } else { self.least_size(function, 0) };
        self.admit_values(size, site)?;
        self.calls.active.push((Rc::clone(function), types));
        let result = self.inline(function, scope, &arguments, output, site);
        self.calls.active.pop();
        self.in_scope(scope, site, |this| this.apply_bounds(applied, site));
        // Whoever gave a wrong argument may expect another result too, as of a tile for a number.
        if result.is_some() && !self.calls.is_audit && arguments.iter().any(|it| self.is_mistake(it.value)) {
            return Err(self.mistake());
        }
        Ok(result.map(|result| result.value))
    }

    /// A function may be reached again through a closure, or through an `impl` for a part of its type. Its types then
    /// differ.
    fn refuse_recursion(
        &mut self,
        function: &Rc<Function>,
        types: &[Term],
        name: &Ident,
    ) -> Result<(), Value> {
        let terms = &mut self.inference.terms;
        let is_same = |(other, others): &(Rc<Function>, Vec<Term>)| {
            Rc::ptr_eq(other, function) && others.iter().zip(types).all(|(&a, &b)| terms.may_unify(a, b))
        };
        // The prelude's `into` is one function for all results. A true cycle passes through one of the user's too.
        if !self.program.is_prelude(function.scope) && self.calls.active.iter().any(is_same) {
            return Err(
                self.error(name, format!("`{name}` calls itself, and a kernel has no stack; write a loop"))
            );
        }
        Ok(())
    }

    /// Lowers the function's body in an instance of its scope.
    pub(super) fn inline(
        &mut self,
        function: &Function,
        scope: ScopeId,
        arguments: &[Operand],
        output: Term,
        site: Location,
    ) -> Option<Operand> {
        let (signature, body) = (&function.sig, function.body.as_ref()?);
        let mut frame = self.frame_in(scope, site);
        frame.is_unsafe = matches!(signature.safety, syn::Safety::Unsafe(_));
        let is_first = !function.is_checked.replace(true) && frame.site.is_none();
        frame.is_first = is_first;
        // A call that computes nothing still counts.
        self.witness(Term::UNIT);
        self.in_frame(frame, |this| {
            if is_first {
                Annotations::parse(&function.attrs, Site::Function, this.spans);
            }
            let location = this.locate(&signature.ident);
            this.returning(output, location, |this| {
                for (input, &argument) in signature.inputs.iter().zip(arguments) {
                    match input {
                        FnArg::Receiver(own) => {
                            this.bind_value(&own.self_token.into(), own.mutability.is_some(), argument)
                        }
                        FnArg::Typed(typed) => {
                            Annotations::parse(&typed.attrs, Site::Function, this.spans);
                            this.bind(&typed.pat, argument)
                        }
                    }
                }
                let value = this.block(body, Some(output));
                match (&signature.output, value) {
                    (ReturnType::Default, _) => {
                        this.expect_nothing(value);
                        None
                    }
                    (ReturnType::Type(_, ty), None)
                        if this.region.is_some() && !this.terms().may_unify(output, Term::UNIT) =>
                    {
                        Some(this.refuse(
                            Extent::of(ty),
                            "the function's body gives no value; leave out its last `;`",
                        ))
                    }
                    _ => value,
                }
            })
        })
    }

    /// A lower bound on the values that a call takes, from the syntax alone. It is worked out once for each function, so
    /// calls that multiply are refused before they are inlined.
    fn least_size(&mut self, function: &Function, depth: usize) -> usize {
        struct Counter<'a> {
            values: usize,
            callees: Vec<&'a syn::Path>,
            members: Vec<&'a Ident>,
        }
        impl<'a> Visit<'a> for Counter<'a> {
            fn visit_item(&mut self, _: &syn::Item) {}

            fn visit_expr(&mut self, expr: &'a Expr) {
                match expr {
                    Expr::Closure(_) => return,
                    Expr::Call(call) if let Expr::Path(callee) = ungroup(&call.func) => {
                        self.callees.push(&callee.path)
                    }
                    Expr::MethodCall(call) => self.members.push(&call.method),
                    Expr::Binary(_) | Expr::Lit(_) => self.values += 1,
                    _ => {}
                }
                visit::visit_expr(self, expr);
            }
        }
        if let Some(size) = function.least_size.get().or((depth > MAX_CALL_DEPTH).then_some(0)) {
            return size;
        }
        function.least_size.set(Some(0));
        let mut counter = Counter { values: 1, callees: Vec::new(), members: Vec::new() };
        function.body.iter().for_each(|body| counter.visit_block(body));
        for path in counter.callees {
            let found = self.program.find(function.scope, path, Namespace::Values, self.spans);
            match found.map(|found| found.definition) {
                Some(Definition::Function(callee)) => counter.values += self.least_size(&callee, depth + 1),
                _ if path.segments.len() > 1 => counter.members.push(&last_segment(path).ident),
                _ => {}
            }
        }
        // Types are not known here, so a method counts as the smallest of the user's that has its name.
        for name in counter.members.into_iter().map(name_of).filter(|name| !super::builtin::is_method(name)) {
            let members = Vec::from_iter(
                self.program.impls.iter().filter_map(|block| block.members.get(&name).cloned()),
            );
            let size = |member| match member {
                Definition::Function(callee) => self.least_size(&callee, depth + 1),
                _ => 0,
            };
            counter.values += members.into_iter().map(size).min().unwrap_or(0);
        }
        counter.values = counter.values.min(2 * MAX_VALUES);
        function.least_size.set(Some(counter.values));
        counter.values
    }
}
