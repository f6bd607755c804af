//! Takes a seed, and gives the text of a program. This file keeps track of what is in scope.
//!
//! The borrow checker is satisfied by whole variables: while one may be borrowed it is read-only, and while it may be
//! borrowed mutably it is hidden. A program ends since each loop has a bound, and a function calls only finished ones.

use super::types::{Type, U32, U64};
use crate::random::Random;
use std::collections::BTreeMap;
use std::fmt::Display;

/// How many elements of each slice a work-item has.
pub const INPUTS: u32 = 6;
pub const OUTPUTS: u32 = 12;
pub const RECORDS: u32 = 2;

pub struct Program {
    /// Items, among them `fn run(x: &[u32], y: &mut [u64], r: &mut [Record])`.
    pub text: String,
    pub record: Type,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Access {
    Hidden,
    Read,
    Write,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    /// That of what it refers to, if it is a reference, and that of its result, if it is a closure.
    pub ty: Type,
    pub kind: Kind,
    pub access: Access,
}

#[derive(Clone, PartialEq)]
pub enum Kind {
    Value,
    Reference,
    /// A call needs the given access.
    Closure(Vec<Type>, Access),
}

/// What `break` can leave.
#[derive(Clone)]
pub struct Exit {
    pub label: String,
    pub is_loop: bool,
    pub value: Option<Type>,
}

/// Where `break`, `continue`, `return` and `?` can go from here.
#[derive(Clone, Default)]
pub struct Jumps {
    pub exits: Vec<Exit>,
    pub result: Option<Type>,
}

#[derive(Clone)]
enum Step {
    Field(String),
    Index(u32),
}

#[derive(Clone)]
pub struct Place {
    pub root: usize,
    pub ty: Type,
    steps: Vec<Step>,
}

pub struct Writer {
    pub random: Random,
    pub items: Vec<String>,
    pub named: Vec<Type>,
    /// The headers of the trait implementations, each with whether its body is finished.
    pub implemented: BTreeMap<String, bool>,
    pub digests: BTreeMap<String, String>,
    pub scope: Vec<Variable>,
    pub jumps: Jumps,
    /// How many more constructs the current statement of `run` may have.
    pub fuel: u32,
    pub depth: u32,
    names: u32,
    outputs: u32,
}

pub fn list(parts: impl IntoIterator<Item = impl Display>) -> String {
    parts.into_iter().map(|it| it.to_string()).collect::<Vec<_>>().join(", ")
}

pub fn program(seed: u64) -> Program {
    let mut writer = Writer {
        random: Random::new(seed),
        items: Vec::new(),
        named: Vec::new(),
        implemented: BTreeMap::new(),
        digests: BTreeMap::new(),
        scope: Vec::new(),
        jumps: Jumps::default(),
        fuel: 0,
        depth: 0,
        names: 0,
        outputs: 0,
    };
    let record = writer.record_type(true);
    writer.bind("x", &Type::Slice(U32.into(), INPUTS), Kind::Reference, Access::Read);
    writer.bind("y", &Type::Slice(U64.into(), OUTPUTS), Kind::Reference, Access::Write);
    writer.bind("r", &Type::Slice(record.clone().into(), RECORDS), Kind::Reference, Access::Write);
    let mut body = String::new();
    for _ in 0..3 {
        let (name, ty) = (writer.name("v"), writer.new_type(2));
        body += &format!("let mut {name} = {};\n", writer.expression(&ty));
        writer.bind(&name, &ty, Kind::Value, Access::Write);
    }
    for _ in 0..writer.random.between(3, 5) {
        writer.fuel = writer.random.between(3, 8);
        body += &writer.statement();
    }
    body += &writer.observe(3);
    let items = writer.items.join("\n");
    let text = format!(
        "use std::cmp::Ordering;\nuse std::mem;\nuse std::ops::{{Add, Mul, Neg, SubAssign}};\n{items}\n\
         fn run(x: &[u32], y: &mut [u64], r: &mut [{record}]) {{\n{body}}}\n"
    );
    Program { text, record }
}

impl Writer {
    pub fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn bind(&mut self, name: &str, ty: &Type, kind: Kind, access: Access) {
        self.scope.iter_mut().filter(|it| it.name == name).for_each(|it| it.access = Access::Hidden);
        self.scope.push(Variable { name: name.into(), ty: ty.clone(), kind, access });
    }

    /// Whatever `write` binds, borrows or makes a target of jumps lasts only until it returns.
    pub fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let before = (self.scope.clone(), self.jumps.clone());
        let written = write(self);
        (self.scope, self.jumps) = before;
        written
    }

    pub fn limit(&mut self, variable: usize, most: Access) {
        if self.scope[variable].access > most {
            self.scope[variable].access = most;
        }
    }

    pub fn freeze(&mut self) {
        (0..self.scope.len()).for_each(|it| self.limit(it, Access::Read));
    }

    /// For code that runs while anything may be borrowed.
    pub fn frozen<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(|it| {
            it.freeze();
            write(it)
        })
    }

    /// Writes something that keeps its borrows, such as a closure or an iterator, and so sees only some variables.
    /// Those stay borrowed to the end of the scope.
    pub fn capturing<T>(&mut self, may_write: bool, write: impl FnOnce(&mut Self) -> T) -> T {
        let choices = [Access::Hidden, Access::Read, if may_write { Access::Write } else { Access::Read }];
        let taken: Vec<_> = (self.scope.iter())
            .map(|it| if it.name == "y" { Access::Hidden } else { self.random.pick(&choices) })
            .collect();
        let written = self.scoped(|it| {
            taken.iter().enumerate().for_each(|(variable, &access)| it.limit(variable, access));
            write(it)
        });
        for (variable, access) in taken.into_iter().enumerate() {
            match access {
                Access::Write if self.scope[variable].access == Access::Write => {
                    self.limit(variable, Access::Hidden)
                }
                Access::Write | Access::Read => self.limit(variable, Access::Read),
                Access::Hidden => {}
            }
        }
        written
    }

    /// A variable or a part of one. Later variables are likelier.
    pub fn place(&mut self, suits: impl Fn(&Type) -> bool, is_written: bool) -> Option<Place> {
        fn gather(place: Place, found: &mut Vec<Place>) {
            let mut parts = Vec::from_iter(place.ty.elements().map(|(ty, length)| (Step::Index(length), ty)));
            if let [only] = &place.ty.variants()[..] {
                let fields = only.fields.iter().enumerate();
                parts.extend(fields.map(|(index, ty)| (Step::Field(only.field_name(index)), ty.clone())));
            }
            for (step, ty) in parts {
                gather(Place { root: place.root, ty, steps: [&place.steps[..], &[step]].concat() }, found);
            }
            found.push(place);
        }
        let (mut found, least) = (Vec::new(), if is_written { Access::Write } else { Access::Read });
        for (root, it) in self.scope.iter().enumerate() {
            // Only `observe` writes to `y`, so that no result is lost.
            if it.access >= least && !matches!(it.kind, Kind::Closure(..)) && it.name != "y" {
                gather(Place { root, ty: it.ty.clone(), steps: Vec::new() }, &mut found);
            }
        }
        found.retain(|it| suits(&it.ty));
        let count = found.len() as u32;
        (count > 0)
            .then(|| found.swap_remove(self.random.below(count).max(self.random.below(count)) as usize))
    }

    pub fn spell(&mut self, place: &Place) -> String {
        let Variable { name: mut text, kind, .. } = self.scope[place.root].clone();
        if kind == Kind::Reference && place.steps.is_empty() {
            return format!("(*{text})");
        }
        for step in &place.steps {
            text += &match step {
                Step::Field(name) => format!(".{name}"),
                Step::Index(length) => self.scoped(|it| {
                    it.limit(place.root, Access::Read);
                    format!("[{}]", it.index(*length))
                }),
            };
        }
        text
    }

    /// As the receiver of a method, which needs no `*`.
    pub fn receiver(&mut self, place: &Place) -> String {
        if place.steps.is_empty() { self.scope[place.root].name.clone() } else { self.spell(place) }
    }

    /// A `usize` below `length`.
    pub fn index(&mut self, length: u32) -> String {
        if self.depth > 5 || self.random.percent(if self.fuel == 0 { 75 } else { 35 }) {
            return self.random.below(length).to_string();
        }
        let ty = self.integer_type();
        format!("{} as usize % {length}", self.operand(&ty))
    }

    /// Statements that mix the variables from `first` on into the output, if that can be written here.
    pub fn observe(&mut self, first: usize) -> String {
        let mut text = String::new();
        if self.scope.iter().any(|it| it.name == "y" && it.access == Access::Write) {
            let variables = self.scope[first..].to_vec();
            for Variable { name, ty, kind, access } in variables {
                if access > Access::Hidden
                    && !matches!(kind, Kind::Closure(..))
                    && !matches!(ty, Type::Slice(..))
                {
                    let value = if kind == Kind::Reference { format!("(*{name})") } else { name };
                    let (slot, digest) = (self.outputs % OUTPUTS, self.digest(&value, &ty));
                    self.outputs += 1;
                    text += &format!("y[{slot}] = y[{slot}] * 3 + {digest};\n");
                }
            }
        }
        text
    }
}
