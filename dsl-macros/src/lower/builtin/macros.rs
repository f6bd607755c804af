//! Lowers the standard macros that kernels have. `configure` has already turned `debug_assert!` and its kin into these.

use super::printing::Message;
use crate::format_args::FormatArgs;
use crate::lower::{Lowerer, Operand};
use crate::macro_calls::Arguments;
use crate::syntax::last_segment;
use syn::punctuated::Punctuated;
use syn::{Expr, Ident, Macro, Token};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Shape, Term};

pub fn macro_arguments(call: &Macro) -> syn::Result<Punctuated<Expr, Token![,]>> {
    call.parse_body_with(Punctuated::parse_terminated)
}

/// What a macro that may trap tests.
#[derive(Clone, Copy)]
enum Test {
    Holds,
    Compare(Comparison),
    /// It always traps. These words come before the user's.
    Never(&'static str),
}

enum Kind {
    Trap(Test),
    Print,
    Dbg,
}

impl Lowerer<'_> {
    pub(in crate::lower) fn macro_call(&mut self, call: &Macro, hint: Option<Term>) -> Option<Operand> {
        let name = &last_segment(&call.path).ident;
        let location = self.locate(name);
        let kind = match name.to_string().as_str() {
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
            "assert" => Kind::Trap(Test::Holds),
            "assert_eq" => Kind::Trap(Test::Compare(Comparison::Eq)),
            "assert_ne" => Kind::Trap(Test::Compare(Comparison::Ne)),
            "panic" => Kind::Trap(Test::Never("")),
            "unreachable" => Kind::Trap(Test::Never("internal error: entered unreachable code: ")),
            "todo" => Kind::Trap(Test::Never("not yet implemented: ")),
            "unimplemented" => Kind::Trap(Test::Never("not implemented: ")),
            "print" | "println" | "eprint" | "eprintln" => Kind::Print,
            "dbg" => Kind::Dbg,
            "vec" | "format" => {
                return Some(self.refuse(name, format!("a kernel cannot allocate, so it has no `{name}!`")));
            }
            _ => {
                let known =
                    "Rust's for assertions, panics and printing, `dbg!`, `matches!` and `instruction!`";
                return Some(
                    self.refuse(name, format!("a kernel cannot expand `{name}!`; its macros are {known}")),
                );
            }
        };
        let arguments: Vec<_> = match macro_arguments(call) {
            Ok(arguments) => arguments.into_iter().collect(),
            Err(error) => return Some(self.refuse(error.span(), error.to_string())),
        };
        match kind {
            Kind::Trap(test) => self.assertion(name, test, &arguments, location),
            Kind::Print => self.print(name, &arguments, location),
            Kind::Dbg => Some(self.dbg(&arguments, hint, location)),
        }
    }

    /// It has a value only if it is a mistake. A message that shows no value is only the trap's text, and costs nothing.
    fn assertion(
        &mut self,
        name: &Ident,
        test: Test,
        arguments: &[Expr],
        location: Location,
    ) -> Option<Operand> {
        let (tested, symbol) = match test {
            Test::Never(_) => (0, ""),
            Test::Holds => (1, ""),
            Test::Compare(comparison) => (2, comparison.symbol()),
        };
        let Some((tests, message)) = arguments.split_at_checked(tested) else {
            return Some(self.refuse(name, format!("`{name}!` needs something to test")));
        };
        let operands: Vec<_> = tests.iter().map(|test| self.operand(test)).collect();
        let condition = self.tested(test, &operands, location);
        let format = match (!message.is_empty()).then(|| FormatArgs::parse(name.span(), message)).transpose()
        {
            Ok(format) => format,
            Err(error) => return Some(self.refuse_format(&error, message)),
        };
        let text = match &format {
            Some(format) => format.plain_text().unwrap_or(&format.written).to_owned(),
            None if tests.is_empty() => name.to_string(),
            None => tests
                .iter()
                .map(|test| self.spans.text(test))
                .collect::<Vec<_>>()
                .join(&format!(" {symbol} ")),
        };
        let format = format.filter(|format| format.plain_text().is_none());
        let Some(condition) = condition else {
            if let Some(format) = format {
                self.say_failure(test, &format, &operands, location);
            }
            self.trap(text, location);
            return None;
        };
        if let Some(format) = format {
            self.branch_on((condition, None), None, location, |this, holds, _| {
                if !holds {
                    this.say_failure(test, &format, &operands, location);
                }
                None
            });
        }
        let text = self.text(text);
        self.emit(Operation::Assert(text), &[condition], location);
        None
    }

    /// The `bool` that must be true. All of a mask must be, and two tiles are equal if all their elements are.
    fn tested(&mut self, test: Test, operands: &[Operand], location: Location) -> Option<Operand> {
        let has_tile = operands.iter().any(|operand| matches!(self.shape_of(operand.value), Shape::Tile(..)));
        let condition = match test {
            Test::Never(_) => return None,
            Test::Holds => operands[0],
            Test::Compare(_) if has_tile => {
                self.compare(Comparison::Eq, [operands[0], operands[1]], location)
            }
            Test::Compare(comparison) => self.compare(comparison, [operands[0], operands[1]], location),
        };
        let Shape::Tile(element, _) = self.shape_of(condition.value) else { return Some(condition) };
        if !self.unify(element, Scalar::Bool.into(), condition.location) {
            return Some(Operand { value: self.mistake(), location });
        }
        let all = self.call_prelude("all_of_mask", &[condition], None, location);
        Some(if let Test::Compare(Comparison::Ne) = test {
            self.assign(Operator::Not, &[all], location)
        } else {
            all
        })
    }

    /// In the words of Rust's own macros.
    fn say_failure(&mut self, test: Test, format: &FormatArgs, operands: &[Operand], location: Location) {
        let mut message = Message::default();
        match test {
            Test::Never(words) => message.text(words),
            Test::Compare(it) => message.text(format!("assertion `left {} right` failed: ", it.symbol())),
            Test::Holds => {}
        }
        self.format(&mut message, format);
        if let [left, right] = *operands {
            for (label, side) in [("\n  left: ", left), ("\n right: ", right)] {
                message.text(label);
                self.show(&mut message, side, Style::debug());
            }
        }
        self.say(message, Stream::Failure, location);
    }

    /// Ends the current path.
    pub(super) fn trap(&mut self, text: String, location: Location) {
        let (text, never) = (self.text(text), self.constant(Scalar::Bool, 0, location));
        self.emit(Operation::Assert(text), &[never], location);
        self.leave_kernel(location);
    }
}
