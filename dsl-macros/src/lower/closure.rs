//! Closures, and functions that are used as values.
//!
//! Each has a type of its own, which knows its code, so a call of it is inlined as any other is. Its fields are the
//! values that it captures. A variable that it borrows needs none: the type knows that too.

use super::frame::{Frame, Local};
use super::function::{Argument, Call};
use super::place::{Mutability, Place, Projection, Root};
use super::types::Other;
use super::{Lowered, Lowerer, Operand};
use crate::resolve::ScopeId;
use crate::syntax::{last_segment, name_of};
use proc_macro2::{TokenStream, TokenTree};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;
use syn::visit::{self, Visit};
use syn::{ExprClosure, ExprPath, Ident, Pat, ReturnType};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::Term;

pub struct Closure {
    code: Code,
    scope: ScopeId,
    site: Option<Location>,
    is_unsafe: bool,
    /// Each with the number of the field that has its value, unless it is borrowed.
    captures: Vec<(String, Local, Option<usize>)>,
    /// Whether its body has yet to be checked.
    is_unchecked: Cell<bool>,
}

enum Code {
    Written(ExprClosure),
    Function(ExprPath),
}

/// The names in some code that may be those of locals.
#[derive(Default)]
struct Names(BTreeMap<String, Ident>);

impl Names {
    fn tokens(&mut self, tokens: TokenStream) {
        for token in tokens {
            match token {
                TokenTree::Ident(name) => _ = self.0.insert(name_of(&name), name),
                TokenTree::Group(group) => self.tokens(group.stream()),
                TokenTree::Literal(text) => {
                    let captured = crate::macro_calls::captures(&text.to_string());
                    self.0.extend(
                        captured.into_iter().map(|name| (name.clone(), Ident::new(&name, text.span()))),
                    );
                }
                TokenTree::Punct(_) => {}
            }
        }
    }
}

impl Visit<'_> for Names {
    fn visit_expr_path(&mut self, path: &ExprPath) {
        self.0.extend(path.path.get_ident().map(|name| (name_of(name), name.clone())));
        visit::visit_expr_path(self, path);
    }

    fn visit_token_stream(&mut self, tokens: &TokenStream) {
        self.tokens(tokens.clone());
    }
}

impl Lowerer<'_> {
    /// The tuple of a closure's parameters, and its result.
    pub(super) fn signature_of(&mut self, ty: Term) -> Option<[Term; 2]> {
        let ty = self.referent(ty);
        let Other::Closure(_) = self.other(ty)? else { return None };
        self.instance(ty).map(|instance| [instance.arguments[0], instance.arguments[1]])
    }

    fn callable(
        &mut self,
        closure: Closure,
        fields: &[Operand],
        signature: [Term; 2],
        location: Location,
    ) -> Operand {
        let name = if let Code::Written(_) = closure.code { "closure" } else { "function" };
        let (kind, types) = (
            self.types.new_kind(Other::Closure(Rc::new(closure))),
            Vec::from_iter(fields.iter().map(|it| self.term(it.value))),
        );
        let ty = self.terms().record(Record::numbered(kind, format!("{{{name}}}"), types), signature.into());
        let ty = self.within_limit(ty, location);
        self.record(fields, ty, location)
    }

    pub(super) fn function_value(&mut self, path: &ExprPath, location: Location) -> Operand {
        let Frame { scope, site, .. } = self.frame;
        let (code, signature) = (Code::Function(path.clone()), [(); 2].map(|()| self.terms().unknown()));
        let closure = Closure {
            code,
            scope,
            site,
            is_unsafe: false,
            captures: Vec::new(),
            is_unchecked: Cell::new(false),
        };
        self.callable(closure, &[], signature, location)
    }

    pub(super) fn closure(&mut self, written: &ExprClosure, location: Location) -> Operand {
        if let Some(word) = &written.asyncness {
            return self.refuse(word.span, "a kernel has nothing to await");
        }
        let (mut names, mut captures, mut fields) = (Names::default(), Vec::new(), Vec::new());
        names.visit_expr(&written.body);
        for name in names.0.into_keys() {
            let Some(local) = self.find_local(&name).cloned() else { continue };
            let is_copied = match local.place.root {
                Root::Value(_) => true,
                Root::Variable(_) => written.capture.is_some(),
                _ => false,
            };
            if is_copied {
                fields.push(self.load(&Place { local: Some(local.id), location, ..local.place.clone() }));
            }
            captures.push((name, local, is_copied.then(|| fields.len() - 1)));
        }
        let input = |input: &Pat| {
            if let Pat::Type(typed) = input { self.ty(&typed.ty) } else { self.terms().unknown() }
        };
        let inputs: Vec<_> = written.inputs.iter().map(input).collect();
        let output =
            if let ReturnType::Type(_, ty) = &written.output { self.ty(ty) } else { self.terms().unknown() };
        let Frame { scope, site, is_unsafe, is_first, .. } = self.frame;
        let (code, is_unchecked) = (Code::Written(written.clone()), Cell::new(is_first));
        let (closure, signature) = (
            Closure { code, scope, site, is_unsafe, captures, is_unchecked },
            [self.terms().tuple(inputs), output],
        );
        let closure = self.callable(closure, &fields, signature, location);
        self.calls.closures.push(closure);
        closure
    }

    /// Lowers each closure that nothing has called, for its names.
    pub(super) fn check_uncalled_closures(&mut self) {
        let region = self.region.take();
        while let Some(operand) = self.calls.closures.pop() {
            let place = self.temporary(operand);
            if let Some(Other::Closure(closure)) = self.other(place.ty)
                && let (Code::Written(written), true) = (&closure.code, closure.is_unchecked.get())
            {
                let unknown = vec![Operand { value: self.mistake(), ..operand }; written.inputs.len()];
                self.inline_closure(&closure, written, place, &unknown, Term::ERROR);
            }
        }
        self.region = region;
    }

    /// Calls what is at that place.
    pub(super) fn call_value(&mut self, place: Place, call: Call) -> Lowered {
        let (place, name) = (self.follow_all(place), call.generic.name);
        let (closure, location) = match self.other(place.ty) {
            Some(Other::Closure(closure)) => (closure, self.locate(name)),
            Some(Other::LoopBody(body)) => {
                let item = self.evaluate_argument(call.arguments[0], None);
                self.call_loop_body(&body, item);
                return Ok(None);
            }
            _ if self.is_error(place.ty) => return Err(self.excuse_arguments(call)),
            _ => {
                let ty = self.describe(place.ty);
                return Err(self.error_at(
                    place.location,
                    format!("expected a closure or a function, but this is `{ty}`"),
                ));
            }
        };
        // Each call may be given references into other things.
        let [inputs, output] = self.signature_of(place.ty).expect("it is a closure");
        let unknown: Vec<_> = call.arguments.iter().map(|_| self.terms().unknown()).collect();
        if let Some(declared) = self.instance(inputs) {
            let (given, wanted) = (unknown.len(), declared.fields().len());
            if given != wanted {
                return Err(self.error_at(
                    location,
                    format!("the closure takes {wanted} arguments, but is given {given}"),
                ));
            }
        }
        let shape = self.terms().tuple(unknown);
        self.terms().unify(inputs, shape);
        let declared = self.instance(inputs).expect("it has just been made a tuple");
        let mut arguments = Vec::new();
        for (&argument, declared) in call.arguments.iter().zip(declared.fields()) {
            let ty = self.terms().with_new_origins(declared);
            arguments.push(self.argument(argument, ty));
        }
        self.apply_hint(output, call.hint, location);
        let output = self.terms().with_new_origins(output);
        self.admit(location)?;
        let result = match &closure.code {
            _ if self.region.is_none() => return Err(self.mistake()),
            Code::Written(written) => self.inline_closure(&closure, written, place, &arguments, output),
            Code::Function(path) => self.in_frame(Frame::new(closure.scope, closure.site), |this| {
                let arguments = arguments.into_iter().map(Argument::Value).collect();
                let call = Call { generic: last_segment(&path.path).into(), arguments, hint: Some(output) };
                let (result, location) =
                    (this.call_path(path, call), this.locate(&last_segment(&path.path).ident));
                let result = this.value_of(result, location);
                Some(this.coerce(result, output))
            }),
        };
        Ok(result.map(|result| result.value))
    }

    fn inline_closure(
        &mut self,
        closure: &Closure,
        written: &ExprClosure,
        mut place: Place,
        arguments: &[Operand],
        output: Term,
    ) -> Option<Operand> {
        let mut frame = Frame::new(closure.scope, closure.site);
        (frame.is_unsafe, frame.is_first) = (closure.is_unsafe, closure.is_unchecked.take());
        let changes = |(_, local, field): &(String, Local, Option<usize>)| {
            field.is_some() && local.place.mutability == Mutability::Mutable
        };
        // One that is called for the last time may change what it owns, without being `mut`.
        if let (Root::Value(_), true) = (&place.root, closure.captures.iter().any(changes)) {
            let whole = self.load(&place);
            place = self.variable_place(None, whole);
        }
        let instance = self.instance(place.ty).expect("it is a closure");
        for (name, local, field) in &closure.captures {
            let mut local = local.clone();
            if let Some(field) = *field {
                let own = place.clone().project(Projection::Field(field), instance.field(field));
                (local.id, local.place) =
                    (self.events.next_local(), Place { mutability: local.place.mutability, ..own });
            }
            frame.insert(name.clone(), local);
        }
        self.in_frame(frame, |this| {
            let location = this.locate(written.inputs_begin.span);
            this.returning(output, location, |this| {
                for (input, &argument) in written.inputs.iter().zip(arguments) {
                    this.bind(if let Pat::Type(typed) = input { &typed.pat } else { input }, argument);
                }
                let value = this.expression(&written.body, Some(output));
                if value.is_none() {
                    this.unify(Term::UNIT, output, location);
                }
                value
            })
        })
    }
}
