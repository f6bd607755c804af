//! Lowers `println!`, its kin and `dbg!`, and the messages of assertions. Takes a format string with its arguments, and
//! gives a `Print` whose operands are the numbers, arrays and tiles that those hold.

use crate::format_args::{FormatArgs, Part, string_literal};
use crate::lower::{Lowerer, Operand};
use crate::resolve::Adt;
use crate::syntax::name_of;
use syn::{Expr, Fields, Ident};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Shape, Term};

/// The most fields and elements of tuples, structs and enums in one message.
const MAX_PARTS: usize = 4096;

/// A `Print` that is being put together.
#[derive(Default)]
pub struct Message {
    segments: Vec<Segment>,
    operands: Vec<Operand>,
    parts: usize,
}

impl Message {
    pub fn text(&mut self, text: impl Into<String>) {
        self.segments.push(Segment::Text(text.into()));
    }

    fn operand(&mut self, operand: Operand) -> u32 {
        self.operands.push(operand);
        self.operands.len() as u32 - 1
    }
}

/// The mistake has been reported.
type Outcome<T> = Result<T, Value>;

impl Lowerer<'_> {
    /// `print!`, `println!`, `eprint!` or `eprintln!`.
    pub(super) fn print(&mut self, name: &Ident, arguments: &[Expr], location: Location) -> Option<Operand> {
        let (word, mut message) = (name.to_string(), Message::default());
        if !arguments.is_empty() || !word.ends_with("ln") {
            match FormatArgs::parse(name.span(), arguments) {
                Ok(format) => self.format(&mut message, &format),
                Err(error) => return Some(self.refuse_format(&error, arguments)),
            }
        }
        if word.ends_with("ln") {
            message.text("\n");
        }
        self.say(message, if word.starts_with('e') { Stream::Err } else { Stream::Out }, location);
        None
    }

    /// The arguments are still lowered, so that their own mistakes show.
    pub(super) fn refuse_format(&mut self, error: &syn::Error, arguments: &[Expr]) -> Operand {
        for argument in arguments.iter().skip(1).filter(|it| string_literal(it).is_none()) {
            self.value(if let Expr::Assign(named) = argument { &named.right } else { argument }, None);
        }
        self.refuse(error.span(), error.to_string())
    }

    /// Gives its argument back, or a tuple of several.
    pub(super) fn dbg(&mut self, arguments: &[Expr], hint: Option<Term>, location: Location) -> Operand {
        let mut values = Vec::new();
        for argument in arguments.iter().map(Some).chain(arguments.is_empty().then_some(None)) {
            let mut message = Message::default();
            message.segments.extend([Segment::Text("[".into()), Segment::Place, Segment::Text("]".into())]);
            if let Some(argument) = argument {
                let value = self.value(argument, hint.filter(|_| arguments.len() == 1));
                message.text(format!(" {} = ", self.spans.text(argument)));
                self.show(&mut message, value, Style::debug());
                values.push(value);
            }
            message.text("\n");
            self.say(message, Stream::Err, location);
        }
        if let [value] = values[..] { value } else { self.tuple_of(&values, location) }
    }

    pub(super) fn say(
        &mut self,
        Message { segments, operands, .. }: Message,
        stream: Stream,
        location: Location,
    ) {
        self.emit(Operation::Print(Format { stream, segments }.into()), &operands, location);
    }

    /// Evaluates each argument once, and adds the formatted text to the message.
    pub(super) fn format(&mut self, message: &mut Message, format: &FormatArgs) {
        let evaluate = |argument| match string_literal(argument) {
            Some(literal) => Err(literal),
            None => Ok(self.value(argument, None)),
        };
        let arguments: Vec<_> = format.arguments.iter().map(evaluate).collect();
        for part in &format.parts {
            let (index, style) = match *part {
                Part::Text(ref text) => {
                    message.text(text);
                    continue;
                }
                Part::Value(index, style) => (index, style),
            };
            let style = style.map_counts(|count| {
                let operand = match arguments[count as usize] {
                    Ok(operand) => self.peeled(operand),
                    Err(literal) => self
                        .refuse(literal.span(), "a width or a precision is an integer, but this is a string"),
                };
                Count::Given(message.operand(operand))
            });
            match arguments[index as usize] {
                Ok(operand) => self.show(message, operand, style),
                Err(literal) if !style.debug && style.notation != Notation::Decimal => {
                    self.error(literal.span(), style.refusal("&str"));
                }
                Err(literal) => message.segments.push(Segment::Value(Shown::Str(literal.value()), style)),
            }
        }
    }

    pub(super) fn show(&mut self, message: &mut Message, operand: Operand, style: Style) {
        let shown = self.shown(message, operand, None);
        match shown {
            Ok(shown) if style.debug || matches!(shown, Shown::Operand(_)) => {
                message.segments.push(Segment::Value(shown, style))
            }
            Ok(_) => {
                let ty = self.term(operand.value);
                let refusal = style.refusal(self.describe(ty));
                self.error_at(operand.location, refusal);
            }
            Err(_) => {}
        }
    }

    /// `is_live` says whether the enums around the value hold the variants that it is in.
    fn shown(&mut self, message: &mut Message, operand: Operand, is_live: Option<Operand>) -> Outcome<Shown> {
        let (ty, location) = (self.term(operand.value), operand.location);
        let referent = self.referent(ty);
        message.parts += 1;
        if message.parts > MAX_PARTS {
            return Err(
                self.error_at(location, format!("a message can show {MAX_PARTS} fields, and this has more"))
            );
        } else if self.is_unsized(referent) {
            let advice =
                if self.is_slice(referent) { "print its elements in a loop" } else { "load a tile of it" };
            let ty = self.describe(referent);
            return Err(self.error_at(location, format!("a `{ty}` cannot be printed whole; {advice}")));
        }
        // A reference in another variant points nowhere, so it must not be followed.
        let operand = match is_live.filter(|_| self.reference(ty).is_some()) {
            Some(is_live) => {
                let arm = |this: &mut Self, holds, _| {
                    Some(if holds { this.peeled(operand) } else { this.zero(referent, location) })
                };
                self.branch_on((is_live, None), None, location, arm).unwrap_or(operand)
            }
            None => self.peeled(operand),
        };
        let (operand, innermost) = (Operand { location, ..operand }, self.terms().innermost(referent).0);
        match self.shape_of(operand.value) {
            Shape::Array(_, length) if self.instance(innermost).is_some() => {
                let Some(length) = self.terms().length(length).number() else {
                    let problem =
                        "an array of tuples or structs is printed whole only if its length is no parameter";
                    return Err(self.error_at(location, format!("{problem}; print its elements in a loop")));
                };
                let element = |index| {
                    let index = self.number(index, location);
                    let element = self.assign(Operator::Extract, &[operand, index], location);
                    self.shown(message, element, is_live)
                };
                Ok(Shown::List((0..length).map(element).collect::<Outcome<_>>()?))
            }
            Shape::Record(instance) => match self.adt_of(referent) {
                Some(adt) if adt.is_enum => self.shown_enum(message, &adt, operand, is_live),
                Some(adt) => {
                    self.shown_fields(message, name_of(&adt.name), &adt.variants[0].fields, operand, is_live)
                }
                None if instance.record.kind == RecordKind::Tuple => {
                    self.shown_fields(message, String::new(), &Fields::Unit, operand, is_live)
                }
                None => {
                    let ty = self.describe(referent);
                    Err(self.error_at(location, format!("`{ty}` cannot be printed")))
                }
            },
            _ => Ok(Shown::Operand(message.operand(operand))),
        }
    }

    fn shown_enum(
        &mut self,
        message: &mut Message,
        adt: &Adt,
        value: Operand,
        is_live: Option<Operand>,
    ) -> Outcome<Shown> {
        let (tag, mut which, mut variants) =
            (self.field(value, 0), self.number(0, value.location), Vec::new());
        for (index, variant) in adt.variants.iter().enumerate() {
            let is_own = self.is_variant(adt, index, tag);
            if let Some(is_own) = is_own {
                let number = self.number(index as u32, value.location);
                which = self.assign(Operator::Select, &[is_own, number, which], value.location);
            }
            let both = is_live
                .zip(is_own)
                .map(|(outer, own)| self.assign(Operator::And, &[outer, own], value.location));
            let (payload, is_live) = (self.field(value, 1 + index), both.or(is_own).or(is_live));
            variants.push(self.shown_fields(
                message,
                name_of(&variant.ident),
                &variant.fields,
                payload,
                is_live,
            )?);
        }
        Ok(Shown::Enum(message.operand(which), variants))
    }

    /// The names of the record's fields are shown if they were declared.
    fn shown_fields(
        &mut self,
        message: &mut Message,
        name: String,
        declared: &Fields,
        record: Operand,
        is_live: Option<Operand>,
    ) -> Outcome<Shown> {
        let Shape::Record(instance) = self.shape_of(record.value) else { return Err(self.mistake()) };
        let mut fields = Vec::new();
        for (index, (field, _)) in instance.record.fields.iter().enumerate() {
            let value = self.field(record, index);
            fields.push((field.to_string(), self.shown(message, value, is_live)?));
        }
        Ok(match declared {
            Fields::Named(_) => Shown::Struct(name, fields),
            _ => Shown::Tuple(name, fields.into_iter().map(|(_, shown)| shown).collect()),
        })
    }
}
