//! Lowers `instruction!(mnemonic(operands), modifiers)`.
//!
//! All that holds on every target is reported here: an unknown or refused name, the number of operands, the kind of an
//! address, and the form of each modifier.

use super::macros::macro_arguments;
use crate::lower::initialisation::Event;
use crate::lower::place::Intent;
use crate::lower::{Lowered, Lowerer, Operand};
use crate::resolve::Namespace;
use crate::suggest;
use crate::syntax::{as_ident, name_of, ungroup};
use syn::{Expr, Ident, Lit, Macro, UnOp};
use wavesmith_runtime::ir::inline_asm::{self, InlineAsm, Modifier, ModifierArgument, Port, Signs};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::isa::{Flags, Opcode, Place, Unit};

const EXAMPLE: &str =
    "expected an instruction and its operands, as in `instruction!(v_add_f32(a, b), clamp)`";

/// Suffixes by which assembly names an encoding.
const ENCODINGS: [&str; 5] = ["_e64_dpp", "_e32", "_e64", "_dpp", "_sdwa"];

/// `f(x)` as `f` and `x`.
fn applied(expr: &Expr) -> Option<(String, &Expr)> {
    let Expr::Call(call) = ungroup(expr) else { return None };
    (call.args.len() == 1).then(|| Some((name_of(as_ident(&call.func)?), &call.args[0])))?
}

impl Lowerer<'_> {
    pub(super) fn instruction(&mut self, call: &Macro, word: &Ident) -> Lowered {
        self.require_unsafe(word, "`instruction!`");
        let arguments = macro_arguments(call).map_err(|error| self.error(error.span(), error.to_string()))?;
        let (name, written) = match arguments.first().map(ungroup) {
            Some(Expr::Call(call)) if let Some(name) = as_ident(&call.func) => (name, &call.args),
            Some(other) => return Err(self.error(other, EXAMPLE)),
            None => return Err(self.error(word, EXAMPLE)),
        };
        self.check_name(name)?;
        let location = self.locate(name);
        let mut named = InlineAsm {
            mnemonic: name_of(name).into(),
            access: None,
            landing: None,
            signs: Signs::default(),
            modifiers: Vec::new(),
        };
        let modifiers = arguments.iter().skip(1).map(|modifier| self.modifier(modifier, &mut named));
        let modifiers = modifiers.collect::<Result<Vec<_>, _>>()?;
        let Some(row) = named.rows().next() else {
            let problem = if named.has(Modifier::Lds) {
                "does not load straight to LDS"
            } else {
                "needs `lds = &mut s[i]`, to say where its data go"
            };
            return Err(self.error(name, format!("`{name}` {problem}")));
        };
        let signature = named.signature();
        if written.len() != signature.inputs.len() {
            return Err(self.error(name, wrong_count(name, &signature.inputs, written.len())));
        }

        let (mut operands, mut inputs) = (Vec::new(), Vec::new());
        for (&port, expr) in signature.inputs.iter().zip(written) {
            match port {
                Port::Address => operands = self.address(expr, row, &mut named)?,
                Port::Source(index) => inputs.push(self.signed_source(expr, index, &mut named)),
                _ => inputs.push(self.operand(expr)),
            }
        }
        operands.append(&mut inputs);
        self.refuse_tiles(&operands, "an instruction")?;
        for (index, (modifier, value)) in modifiers.into_iter().enumerate() {
            let values = match value {
                Some(element) if modifier == Modifier::Lds => self.landing(element, &mut named)?,
                _ => self.modifier_values(modifier, value, location)?,
            };
            named.modifiers[index].1 = values.len() as u8;
            operands.extend(values);
        }

        // Atomics and LDS have no cache policy.
        let is_cached = named.access.is_some() && row.info().unit != Unit::Ds && !row.info().may_return();
        let node = self.append(Operation::InlineAsm(Box::new(named)), &operands, location);
        let result = |_| {
            let ty = self.terms().unknown();
            self.add_result(node, ty)
        };
        let results: Vec<_> = signature.outputs.iter().map(result).collect();
        self.infer(node);
        if is_cached {
            self.note_access(node);
        }
        Ok(match results[..] {
            [] | [_] => results.first().map(|result| result.value),
            _ => Some(self.tuple_of(&results, location).value),
        })
    }

    /// The memory and the address of an element that is borrowed. `None` if the expression is no such element.
    fn element_address(
        &mut self,
        expr: &Expr,
        mutable: bool,
    ) -> Result<Option<(Memory, Vec<Operand>)>, Value> {
        let place = self.place(expr, Intent::Read);
        self.note(Event::Use, &place);
        let (element, _) = self.terms().innermost(place.ty);
        let is_in_struct = place.steps().iter().any(|step| matches!(step, Step::Field(_)))
            || self.instance(element).is_some();
        match place.memory().zip(Some(place.address()).filter(|address| !address.is_empty() && !is_in_struct))
        {
            _ if self.is_error(place.ty) => Err(self.mistake()),
            Some(_) if mutable && !self.require_mutable(&place) => Err(self.mistake()),
            found => Ok(found),
        }
    }

    /// Whether the user has given the word a meaning.
    fn is_declared(&mut self, word: &str, location: Location) -> bool {
        let path = self.word(word, location).into();
        self.find_local(word).is_some()
            || self.program.find(self.frame.scope, &path, Namespace::Values, self.spans).is_some()
    }

    fn check_name(&mut self, ident: &Ident) -> Result<(), Value> {
        let name = name_of(ident);
        let bare = ENCODINGS.iter().find_map(|suffix| name.strip_suffix(suffix));
        let message = match inline_asm::rows_named(&name).first() {
            Some(&row) => match inline_asm::refusal(row) {
                Some(reason) => format!("`{name}` cannot be named: {reason}"),
                None => return Ok(()),
            },
            None if let Some(bare) = bare.filter(|bare| !inline_asm::rows_named(bare).is_empty()) => {
                format!("write `{bare}`: the compiler chooses the encoding, from the operands and modifiers")
            }
            None => {
                let help = suggest::nearest(&name, inline_asm::mnemonics()).unwrap_or_default();
                format!("no target has an instruction `{name}`{help}")
            }
        };
        Err(self.error(ident, message))
    }

    /// Adds the modifier to `named`, and returns it with what follows its `=`.
    fn modifier<'e>(
        &mut self,
        expr: &'e Expr,
        named: &mut InlineAsm,
    ) -> Result<(Modifier, Option<&'e Expr>), Value> {
        let (word, value) = match ungroup(expr) {
            Expr::Assign(assign) => (as_ident(&assign.left), Some(&*assign.right)),
            word => (as_ident(word), None),
        };
        let word =
            word.ok_or_else(|| self.error(expr, "expected a modifier, such as `clamp` or `offset = 16`"))?;
        let (name, known) = (name_of(word), Modifier::ALL.iter().map(|modifier| modifier.name()));
        let problem = match Modifier::ALL.iter().find(|modifier| modifier.name() == name) {
            None => suggest::unknown("modifier", &name, &known.collect::<Vec<_>>()),
            Some(&modifier) if named.has(modifier) => format!("`{name}` is given twice"),
            Some(Modifier::WithScc) if !named.usual_row().info().has(Flags::WRITES_SCC) => {
                format!("`{}` does not write SCC", named.mnemonic)
            }
            Some(Modifier::WithScc) if value.is_some() => format!("`{name}` takes no value"),
            Some(modifier) if value.is_none() && !matches!(modifier.argument(), ModifierArgument::Flag) => {
                format!("`{name}` needs a value: `{name} = ..`")
            }
            Some(&modifier) => {
                named.modifiers.push((modifier, 0));
                return Ok((modifier, value));
            }
        };
        Err(self.error(word, problem))
    }

    fn modifier_values(
        &mut self,
        modifier: Modifier,
        value: Option<&Expr>,
        location: Location,
    ) -> Result<Vec<Operand>, Value> {
        let Some(value) = value else { return Ok(vec![self.number(1, location)]) };
        let name = modifier.name();
        let numbers = match (modifier.argument(), ungroup(value)) {
            (ModifierArgument::Word(words), _) => {
                let word = as_ident(value).map_or_else(|| self.spans.text(value), name_of);
                let index = words.iter().position(|known| *known == word);
                let index = index
                    .ok_or_else(|| self.error(value, suggest::unknown(&format!("`{name}`"), &word, words)))?;
                return Ok(vec![self.number(index as u32, location)]);
            }
            (ModifierArgument::List(lengths, _), Expr::Array(list))
                if lengths.contains(&list.elems.len()) =>
            {
                list.elems.iter().collect()
            }
            (ModifierArgument::List(lengths, _), _) => {
                let most = if lengths.start() < lengths.end() { "at most " } else { "" };
                return Err(self.error(
                    value,
                    format!("`{name}` takes a list of {most}{} numbers, in `[..]`", lengths.end()),
                ));
            }
            _ => vec![value],
        };
        for &expr in &numbers {
            if let Expr::Lit(literal) = ungroup(expr)
                && let Lit::Int(number) = &literal.lit
                && let Some(range) = number.base10_parse().ok().and_then(|number| modifier.objection(number))
            {
                return Err(self.error(expr, format!("`{name}` takes {range}, but this is {number}")));
            }
        }
        Ok(self.operands_of(&numbers))
    }

    /// A source inside `neg(..)`, `abs(..)` or `sext(..)`. A minus sign on a float is `neg` where the instruction has that.
    fn signed_source(&mut self, mut expr: &Expr, index: u8, named: &mut InlineAsm) -> Operand {
        let takes_minus = named.usual_row().info().takes_neg(index.into())
            && named.exact_type(Port::Source(index)).is_some_and(Scalar::is_float);
        if let Expr::Unary(unary) = ungroup(expr)
            && matches!(unary.op, UnOp::Neg(_))
            && takes_minus
            && !matches!(ungroup(&unary.expr), Expr::Lit(_))
        {
            named.signs.neg |= 1 << index;
            expr = &unary.expr;
        }
        let (Signs { neg, abs, sext }, location) = (&mut named.signs, self.locate(expr));
        for (word, bits) in [("neg", neg), ("abs", abs), ("sext", sext)] {
            if let Some((_, inner)) =
                applied(expr).filter(|(name, _)| name == word && !self.is_declared(name, location))
            {
                *bits ^= 1 << index;
                expr = inner;
            }
        }
        self.operand(expr)
    }

    /// Gives `named` the array of `lds = &mut s[i]`, and returns the indexes.
    fn landing(&mut self, expr: &Expr, named: &mut InlineAsm) -> Result<Vec<Operand>, Value> {
        if let Expr::Reference(borrow) = ungroup(expr)
            && borrow.mutability.is_some()
            && let Some((Memory::Lds(lds), indexes)) = self.element_address(&borrow.expr, true)?
        {
            named.landing = Some(lds);
            return Ok(indexes);
        }
        Err(self.error(expr, "`lds` takes an element of an LDS array, as in `lds = &mut s[i]`"))
    }

    /// Gives `named` its access, and returns the operands of the address.
    fn address(&mut self, expr: &Expr, row: Opcode, named: &mut InlineAsm) -> Result<Vec<Operand>, Value> {
        let (info, name) = (row.info(), &named.mnemonic);
        let takes_slice = info.srcs.iter().any(|slot| slot.place == Place::Resource);
        let (memory, operands) = match ungroup(expr) {
            Expr::Reference(borrow) if info.writes_memory() && borrow.mutability.is_none() => {
                return Err(self.error(expr, format!("`{name}` writes there, so it needs `&mut`")));
            }
            Expr::Reference(borrow) => {
                self.element_address(&borrow.expr, borrow.mutability.is_some())?.unzip()
            }
            _ if info.unit == Unit::Ds || takes_slice => (None, None),
            _ => (Some(Memory::Pointer), Some(vec![self.operand(expr)])),
        };
        let wanted = match memory {
            Some(Memory::Lds(_)) if info.unit == Unit::Ds => None,
            _ if info.unit == Unit::Ds => Some("an element of an LDS array, as in `&s[i]`"),
            Some(memory @ Memory::Slice(_)) if takes_slice => match info.unit {
                _ if self.graph.declarations.is_read_only(memory) => None,
                Unit::Smem => Some("a slice that is not `&mut`, since the scalar cache does not see stores"),
                _ => named
                    .has(Modifier::Lds)
                    .then_some("a slice that is not `&mut`, since a load to LDS may be overtaken"),
            },
            _ if takes_slice => Some("an element of a slice, as in `&x[i]`"),
            Some(Memory::Pointer) if operands.iter().flatten().count() == 1 => None,
            _ => Some("a pointer; a slice is for the `buffer_` instructions"),
        };
        if let Some(wanted) = wanted {
            return Err(self.error(expr, format!("`{name}` takes {wanted}")));
        }
        named.access = memory.map(Access::unchecked);
        Ok(operands.unwrap_or_default())
    }
}

fn wrong_count(name: &Ident, inputs: &[Port], given: usize) -> String {
    let note = match inputs {
        [Port::Field(_), ..] => ": the register's number, the first bit, and how many bits",
        [Port::Destination(_), ..] => ", the first being what its destination holds beforehand",
        [.., Port::Scc] => ", the last being SCC, as a `bool`",
        [.., Port::Vcc] => ", the last being VCC, as a `bool`",
        _ if inputs.contains(&Port::Address) => ", the whole address being one",
        _ if given > inputs.len() => "; the destination is none of them",
        _ => "",
    };
    let plural = if inputs.len() == 1 { "" } else { "s" };
    format!("`{name}` is given {given}, but takes {} operand{plural}{note}", inputs.len())
}
