//! What each name means at the point being lowered, and what each variable holds there.
//!
//! Names are resolved by their text, because stable Rust hides hygiene from a macro. Every binding and use is
//! recorded as a [`Mention`], from which `expand::skeleton` has rustc confirm the resolution.

use proc_macro2::Ident;
use std::collections::HashMap;
use syn::ext::IdentExt;
use wavesmith_runtime::graph::{Axis, Input, Memory, Static, Text, Value};

#[derive(Clone)]
pub enum Binding {
    /// An immutable variable that was given its value at once.
    Value(Value),
    /// Any other variable: an index into [`Scope::variables`] and [`Scope::states`].
    Variable(usize),
    /// A slice or an LDS array. A slice's mutability is a matter of its type, and left to `check`.
    Memory { memory: Memory, mutable: bool },
    /// A range of one. This and the next two are indexes into the lowerer's lists.
    Subslice(usize),
    /// A matrix, a tensor or a view.
    Strided(usize),
    /// An LDS tile, a ring or a view.
    Shared(usize),
    /// `global_id()` and its kin, before an axis is chosen.
    Position(fn(Axis) -> Input),
    /// A `const` parameter or item, with its value as a length if it can be one.
    Constant(Value, Option<Static>),
}

pub struct Variable {
    pub name: Text,
    pub mutable: bool,
    /// A constant of the variable's type.
    pub witness: Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Unset,
    /// Assigned on some paths only.
    Maybe,
    Set(Value),
}

pub enum Mention {
    Open,
    Close,
    /// A local, and its serial number.
    Bind(Ident, usize),
    /// With the number of the local that was meant, if several of that name are in scope.
    Use(Ident, Option<usize>),
}

#[derive(Default)]
pub struct Scope {
    /// The bindings of each name with their serial numbers, innermost last.
    bindings: HashMap<String, Vec<(Binding, usize)>>,
    names: Vec<String>,
    pub variables: Vec<Variable>,
    pub states: Vec<State>,
    pub mentions: Vec<Mention>,
}

/// Where a lexical scope began.
pub struct Mark {
    names: usize,
    variables: usize,
}

pub fn name_of(ident: &Ident) -> String {
    ident.unraw().to_string()
}

impl Scope {
    pub fn open(&mut self) -> Mark {
        self.mentions.push(Mention::Open);
        Mark { names: self.names.len(), variables: self.variables.len() }
    }

    pub fn close(&mut self, mark: Mark) {
        self.mentions.push(Mention::Close);
        for name in self.names.drain(mark.names..) {
            self.bindings.get_mut(&name).and_then(Vec::pop);
        }
        self.variables.truncate(mark.variables);
        self.states.truncate(mark.variables);
    }

    pub fn bind(&mut self, ident: &Ident, binding: Binding) {
        let (name, serial) = (name_of(ident), self.mentions.len());
        if !matches!(binding, Binding::Constant(..)) {
            self.mentions.push(Mention::Bind(ident.clone(), serial));
        }
        self.bindings.entry(name.clone()).or_default().push((binding, serial));
        self.names.push(name);
    }

    pub fn declare(&mut self, ident: &Ident, variable: Variable, state: State) {
        self.bind(ident, Binding::Variable(self.variables.len()));
        self.variables.push(variable);
        self.states.push(state);
    }

    /// The meaning of a name, without counting as a use of it.
    pub fn peek(&self, name: &str) -> Option<&Binding> {
        self.bindings.get(name)?.last().map(|(binding, _)| binding)
    }

    /// The serial number of the local that a name means. Later locals have greater ones.
    pub fn serial(&self, name: &str) -> Option<usize> {
        self.bindings.get(name)?.last().map(|&(_, serial)| serial)
    }

    pub fn next_serial(&self) -> usize {
        self.mentions.len()
    }

    pub fn resolve(&mut self, ident: &Ident) -> Option<Binding> {
        let candidates = self.bindings.get(&name_of(ident))?;
        let (binding, serial) = candidates.last()?;
        if !matches!(binding, Binding::Constant(..)) {
            self.mentions.push(Mention::Use(ident.clone(), (candidates.len() > 1).then_some(*serial)));
        }
        Some(binding.clone())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }
}
