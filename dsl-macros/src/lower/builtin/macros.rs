//! Lowers the standard macros that kernels have.

use crate::lower::{Lowerer, Operand};
use crate::macro_calls::Arguments;
use crate::syntax::{last_segment, ungroup};
use syn::punctuated::Punctuated;
use syn::{Expr, Lit, Macro, Token};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::Term;

pub fn macro_arguments(call: &Macro) -> syn::Result<Punctuated<Expr, Token![,]>> {
    call.parse_body_with(Punctuated::parse_terminated)
}

impl Lowerer<'_> {
    pub(in crate::lower) fn macro_call(&mut self, call: &Macro, _hint: Option<Term>) -> Option<Operand> {
        let name = &last_segment(&call.path).ident;
        let location = self.locate(name);
        let (tested, comparison) = match name.to_string().as_str() {
            "instruction" => {
                let value = self.instruction(call, name).unwrap_or_else(Some);
                return value.map(|value| Operand { value, location });
            }
            "matches" => {
                return Some(match Arguments::of(call) {
                    Some(Arguments::Matches(subject, pattern, guard)) => {
                        self.matches(&subject, &pattern, guard.as_deref(), location)
                    }
                    _ => self.refuse(name, "write it as in `matches!(x, Some(1..=9))`"),
                });
            }
            "assert" => (1, None),
            "assert_eq" => (2, Some(Comparison::Eq)),
            "assert_ne" => (2, Some(Comparison::Ne)),
            "panic" | "unreachable" => (0, None),
            "vec" | "format" => {
                return Some(self.refuse(name, format!("a kernel cannot allocate, so it has no `{name}!`")));
            }
            _ => {
                let known = "`assert!`, `assert_eq!`, `assert_ne!`, `panic!`, `unreachable!`, `matches!` and `instruction!`";
                return Some(
                    self.refuse(name, format!("a kernel cannot expand `{name}!`; its macros are {known}")),
                );
            }
        };
        let arguments: Vec<_> = match macro_arguments(call) {
            Ok(arguments) if arguments.len() >= tested => arguments.into_iter().collect(),
            Ok(_) => return Some(self.refuse(name, format!("`{name}!` needs something to test"))),
            Err(error) => return Some(self.refuse(error.span(), error.to_string())),
        };
        let (tests, message) = arguments.split_at(tested);
        let operands: Vec<_> = tests.iter().map(|test| self.operand(test)).collect();
        let condition = comparison
            .map(|it| self.compare(it, [operands[0], operands[1]], location))
            .or(operands.first().copied());
        let text = match (message, tests) {
            ([], []) => name.to_string(),
            ([], _) => {
                let separator = format!(" {} ", comparison.map_or("", Comparison::symbol));
                tests.iter().map(|test| self.spans.text(test)).collect::<Vec<_>>().join(&separator)
            }
            _ => self.message(message),
        };
        match condition {
            Some(condition) => {
                let text = self.text(text);
                self.emit(Operation::Assert(text), &[condition], location);
            }
            None => self.trap(text, location),
        }
        None
    }

    /// Ends the current path.
    pub(super) fn trap(&mut self, text: String, location: Location) {
        let (text, never) = (self.text(text), self.constant(Scalar::Bool, 0, location));
        self.emit(Operation::Assert(text), &[never], location);
        self.leave_kernel(location);
    }

    fn message(&mut self, arguments: &[Expr]) -> String {
        if let ([_], Expr::Lit(literal)) = (arguments, ungroup(&arguments[0]))
            && let Lit::Str(text) = &literal.lit
            && !text.value().replace("{{", "").replace("}}", "").contains(['{', '}'])
        {
            return text.value().replace("{{", "{").replace("}}", "}");
        }
        self.error(&arguments[0], "a kernel cannot format values; the message is one plain string");
        String::new()
    }
}
