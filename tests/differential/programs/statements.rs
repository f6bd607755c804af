//! Writes statements, blocks and loops.

use super::expressions::{head, tight};
use super::forms;
use super::types::{Type, USIZE};
use super::writer::{Access, Exit, Kind, Writer};

impl Writer {
    pub fn block(&mut self, result: Option<&Type>) -> String {
        self.block_observing(self.scope.len(), result)
    }

    /// The variables from `first` on, such as those of a pattern, go into the output at its end.
    pub fn block_observing(&mut self, first: usize, result: Option<&Type>) -> String {
        self.scoped(|it| format!("{{ {} }}", it.body(first, result)))
    }

    pub fn body(&mut self, first: usize, result: Option<&Type>) -> String {
        let count = match result {
            Some(_) => u32::from(self.random.percent(if self.fuel > 0 { 40 } else { 15 }) && self.depth < 5),
            None => self.random.between(1, if self.fuel > 0 { 2 } else { 1 }),
        };
        let text = (0..count).map(|_| self.statement()).collect::<String>() + &self.observe(first);
        let value = result.map(|ty| self.expression(ty)).unwrap_or_default();
        // At the start of a statement, an expression would end with its first block.
        text + &if value.contains('{') { tight(value) } else { value }
    }

    pub fn statement(&mut self) -> String {
        self.depth += 1;
        let mut text = None;
        if self.fuel > 0 {
            self.fuel -= 1;
            text = (0..4).find_map(|_| self.compound_statement());
        } else if self.random.percent(25) {
            text = self.conditional_jump();
        }
        let text = text.or_else(|| self.assignment()).unwrap_or_else(|| self.declaration());
        self.depth -= 1;
        text + "\n"
    }

    fn compound_statement(&mut self) -> Option<String> {
        Some(match self.random.below(30) {
            0..6 => self.declaration(),
            6..10 => self.assignment()?,
            10 | 11 => self.form(forms::STATEMENTS, &Type::Bool)?,
            12 => format!("if {} {} else {}", self.condition(), self.block(None), self.block(None)),
            13 | 14 => self.matching(None),
            15 => self.if_let(None),
            16 => self.counted_loop(None),
            17..20 => self.scoped(Self::for_loop),
            20 => self.scoped(Self::mutating_loop)?,
            21 => self.scoped(Self::named_iterator),
            22 | 23 => self.scoped(Self::borrow)?,
            24 | 25 => self.scoped(Self::named_closure),
            26 => self.conditional_jump()?,
            27 => {
                let (jump, ty) = (self.jump()?, self.any_type().optional());
                let value = self.operand(&ty);
                format!("let {} = {value} else {{ {jump} }};", self.pattern(&ty, true, None))
            }
            28 => self.compound_assignment()?,
            _ => {
                let (name, ty, condition) = (self.name("v"), self.any_type(), self.condition());
                let (a, b) = (self.expression(&ty), self.inferred(&ty));
                self.bind(&name, &ty, Kind::Value, Access::Read);
                format!("let {name}; if {condition} {{ {name} = {a}; }} else {{ {name} = {b}; }}")
            }
        })
    }

    fn declaration(&mut self) -> String {
        let ty = self.any_type();
        let (annotation, value) = if self.random.percent(40) {
            (format!(": {ty}"), self.inferred(&ty))
        } else {
            (String::new(), self.expression(&ty))
        };
        if self.random.percent(25) {
            return format!("let {}{annotation} = {value};", self.pattern(&ty, false, None));
        }
        let names: Vec<_> =
            self.scope.iter().map(|it| it.name.clone()).filter(|it| it.starts_with(['v', 'p'])).collect();
        let name = if !names.is_empty() && self.random.percent(20) {
            self.random.pick(&names)
        } else {
            self.name("v")
        };
        self.bind(&name, &ty, Kind::Value, Access::Write);
        format!("let mut {name}{annotation} = {value};")
    }

    fn assignment(&mut self) -> Option<String> {
        let place = self.place(|it| !matches!(it, Type::Slice(..)), true)?;
        let sign = match place.ty {
            Type::Integer(_) => self.random.pick(&["=", "+=", "+=", "-=", "^=", "*=", "|="]),
            Type::Float => self.random.pick(&["=", "+=", "*="]),
            Type::Bool => self.random.pick(&["=", "^=", "&="]),
            _ => "=",
        };
        let value = if sign == "=" { self.inferred(&place.ty) } else { self.expression(&place.ty) };
        Some(format!("{} {sign} {value};", self.spell(&place)))
    }

    fn conditional_jump(&mut self) -> Option<String> {
        let jump = self.jump()?;
        Some(format!("if {} {{ {jump}; }}", self.condition()))
    }

    fn jump(&mut self) -> Option<String> {
        let count = self.jumps.exits.len() as u32;
        if count == 0 || self.random.percent(20) {
            let ty = self.jumps.result.clone()?;
            return Some(format!("return {}", self.inferred(&ty)));
        }
        let index = self.random.below(count);
        let Exit { label, is_loop, value } = self.jumps.exits[index as usize].clone();
        let label = if is_loop && index + 1 == count && self.random.percent(60) { "" } else { &label };
        Some(match value {
            _ if is_loop && self.random.percent(45) => format!("continue {label}"),
            Some(ty) => format!("break {label} {}", self.operand(&ty)),
            None => format!("break {label}"),
        })
    }

    /// Gives the label.
    fn enter_loop(&mut self, value: Option<&Type>) -> String {
        let label = self.name("'l");
        self.jumps.exits.push(Exit { label: label.clone(), is_loop: true, value: value.cloned() });
        label
    }

    pub fn counted_loop(&mut self, result: Option<&Type>) -> String {
        self.scoped(|it| {
            let (counter, bound) = (it.name("n"), it.index(4));
            it.bind(&counter, &USIZE, Kind::Value, Access::Read);
            let start = format!("let mut {counter}: usize = {bound};");
            let last = result.map(|ty| it.operand(ty));
            let (label, body) = (it.enter_loop(result), it.block(None));
            match last {
                Some(last) => {
                    format!("{{ {start} {label}: loop {{ if {counter} == 0 {{ break {label} {last}; }} {counter} -= 1; {body} }} }}")
                }
                None => format!("{{ {start} {label}: while {counter} > 0 {{ {counter} -= 1; {body} }} }}"),
            }
        })
    }

    fn for_loop(&mut self) -> String {
        let (chain, first) = (self.capturing(true, |it| it.chain(false)), self.scope.len());
        let (pattern, label) = (self.pattern(&chain.item, false, None), self.enter_loop(None));
        format!("{label}: for {pattern} in {} {}", head(chain.text), self.block_observing(first, None))
    }

    /// A loop over references to the elements of an array or a slice.
    fn mutating_loop(&mut self) -> Option<String> {
        let place = self.place(|it| it.elements().is_some(), true)?;
        let ((element, length), array, first) = (place.ty.elements()?, self.spell(&place), self.scope.len());
        self.limit(place.root, Access::Hidden);
        let (count, name) = (self.index(length), self.name("e"));
        let (items, pattern) = match self.random.below(7) {
            0 => (format!("&mut {array}"), name.clone()),
            1 => (format!("&mut {array}[{count}..]"), name.clone()),
            2 => (format!("{array}.iter_mut().rev().skip({count})"), name.clone()),
            3 => (format!("{array}.iter_mut().step_by(1 + {count})"), name.clone()),
            4 => (format!("{array}.chunks_mut(1 + {count}).map(|chunk| &mut chunk[0])"), name.clone()),
            5 => {
                let (other, index) = (self.capturing(false, |it| it.chain(true)), self.name("p"));
                self.bind(&index, &other.item, Kind::Value, Access::Read);
                (format!("{array}.iter_mut().zip({})", other.text), format!("({name}, {index})"))
            }
            _ => {
                let index = self.name("p");
                self.bind(&index, &USIZE, Kind::Value, Access::Read);
                (format!("{array}.iter_mut().enumerate()"), format!("({index}, {name})"))
            }
        };
        self.bind(&name, &element, Kind::Reference, Access::Write);
        let label = self.enter_loop(None);
        Some(format!("{label}: for {pattern} in {} {}", head(items), self.block_observing(first, None)))
    }

    /// An iterator that is used in parts.
    fn named_iterator(&mut self) -> String {
        let (chain, name, first) =
            (self.capturing(true, |it| it.chain(true)), self.name("i"), self.scope.len());
        let mut text = format!("let mut {name} = {};\n", chain.text);
        for _ in 0..self.random.below(3) {
            let step = match self.random.below(5) {
                0 if chain.is_double_ended => "next_back()".into(),
                1 => format!("nth({})", self.index(3)),
                2 => format!("find({})", self.closure(&[(chain.item.clone(), true)], &Type::Bool, false)),
                3 => "by_ref().take(2).last()".into(),
                _ => "next()".into(),
            };
            let taken = self.name("v");
            text += &format!("let {taken} = {name}.{step};\n");
            self.bind(&taken, &chain.item.optional(), Kind::Value, Access::Read);
        }
        let rest = self.scoped(|it| {
            let first = it.scope.len();
            let is_while = it.random.percent(60);
            let (pattern, label) = (it.pattern(&chain.item, false, None), it.enter_loop(None));
            let start = if is_while {
                format!("while let Some({pattern}) = {name}.next()")
            } else {
                format!("for {pattern} in {name}")
            };
            format!("{label}: {start} {}", it.block_observing(first, None))
        });
        format!("{{ {text}{}{rest} }}", self.observe(first))
    }

    fn borrow(&mut self) -> Option<String> {
        let is_written = self.random.percent(75);
        let place = self.place(|_| true, is_written)?;
        let (name, mut text, mut ty, first) =
            (self.name("b"), self.spell(&place), place.ty.clone(), self.scope.len());
        self.limit(place.root, if is_written { Access::Hidden } else { Access::Read });
        if let Some((element, length)) = ty.elements()
            && self.random.percent(50)
        {
            let part = self.random.between(1, length);
            let start = self.frozen(|it| it.index(length - part + 1));
            (text, ty) = (format!("{text}[{start}..][..{part}]"), Type::Slice(element.into(), part));
        }
        self.bind(&name, &ty, Kind::Reference, if is_written { Access::Write } else { Access::Read });
        let word = if is_written { "mut " } else { "" };
        let start = if self.random.percent(20) {
            format!("ref {word}{name} = ")
        } else {
            format!("{name} = &{word}")
        };
        Some(format!("{{ let {start}{text};\n{}{} }}", self.statement(), self.body(first, None)))
    }

    /// A closure that is called before and after other statements.
    fn named_closure(&mut self) -> String {
        let (name, result, first) = (self.name("c"), self.any_type(), self.scope.len());
        let parameters: Vec<_> = (0..self.random.below(3)).map(|_| self.any_type()).collect();
        let may_write = self.random.percent(60);
        let closure =
            match self.random.percent(25).then(|| self.returned_closure(&parameters, &result, may_write)) {
                Some(Some(call)) => call,
                _ => {
                    let parameters: Vec<_> = parameters.iter().map(|it| (it.clone(), false)).collect();
                    self.capturing(may_write, |it| it.closure(&parameters, &result, true))
                }
            };
        let access = if may_write { Access::Write } else { Access::Read };
        self.bind(&name, &result, Kind::Closure(parameters, access), access);
        let mut text = format!("let mut {name} = {closure};\n");
        for is_first in [true, false] {
            let (value, call) = (self.name("v"), self.closure_call(&result).expect("it is in scope"));
            self.bind(&value, &result, Kind::Value, Access::Read);
            text += &format!(
                "let {value} = {call};\n{}",
                if is_first { self.statement() } else { self.observe(first) }
            );
        }
        format!("{{ {text} }}")
    }
}
