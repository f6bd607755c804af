//! The state of one function while its body is lowered: its local variables, and where its jumps lead.
//!
//! Names are resolved by their text, because stable Rust hides hygiene from a macro. `expand::skeleton` has rustc confirm
//! the resolution.

use super::control::{EscapeId, Target};
use super::place::{Mutability, Place, Root};
use super::{Lowerer, Operand};
use crate::resolve::ScopeId;
use crate::syntax::name_of;
use std::collections::HashMap;
use syn::Ident;
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::Term;

pub struct Frame {
    /// The items that are in scope.
    pub scope: ScopeId,
    /// The locals of each name, innermost last.
    locals: HashMap<String, Vec<Local>>,
    /// Their names, in the order of their binding.
    order: Vec<String>,
    /// What `break` and `continue` can name, innermost last.
    pub targets: Vec<Target>,
    /// Where `return` leads. `None` in the kernel itself.
    pub exit: Option<EscapeId>,
    pub is_unsafe: bool,
    /// For a function of the prelude, the user's call that led to it.
    pub site: Option<Location>,
    /// Whether this is the user's code, and is being lowered for the first time.
    pub is_first: bool,
}

/// Tells a binding from all others. Later ones have greater numbers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LocalId(pub usize);

#[derive(Clone)]
pub struct Local {
    pub id: LocalId,
    pub place: Place,
    /// It hides the items of this scope, and of those around it.
    pub scope: ScopeId,
}

pub struct VariableData {
    /// `None` for one that holds the value of an expression.
    pub name: Option<Text>,
    pub ty: Term,
}

/// Where a lexical scope began.
pub struct Mark {
    names: usize,
    scope: ScopeId,
}

impl Frame {
    pub fn new(scope: ScopeId, site: Option<Location>) -> Self {
        Frame {
            scope,
            locals: HashMap::new(),
            order: Vec::new(),
            targets: Vec::new(),
            exit: None,
            is_unsafe: false,
            site,
            is_first: false,
        }
    }

    /// The local of that name, without counting as a use of it.
    pub fn local(&self, name: &str) -> Option<&Local> {
        self.locals.get(name)?.last()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.order.iter().map(String::as_str)
    }

    pub fn insert(&mut self, name: String, local: Local) {
        self.locals.entry(name.clone()).or_default().push(local);
        self.order.push(name);
    }
}

impl Lowerer<'_> {
    pub(super) fn in_frame<T>(&mut self, frame: Frame, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.callers.push(std::mem::replace(&mut self.frame, frame));
        let result = lower(self);
        self.frame = self.callers.pop().expect("it has just been pushed");
        result
    }

    /// A frame for code that is written in that scope. `site` is the user's code that leads there.
    pub(super) fn frame_in(&self, scope: ScopeId, site: Location) -> Frame {
        Frame::new(scope, self.program.is_prelude(scope).then_some(site))
    }

    pub(super) fn in_scope<T>(
        &mut self,
        scope: ScopeId,
        site: Location,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.in_frame(self.frame_in(scope, site), lower)
    }

    pub(super) fn open(&mut self) -> Mark {
        Mark { names: self.frame.order.len(), scope: self.frame.scope }
    }

    pub(super) fn close(&mut self, mark: Mark) {
        for name in self.frame.order.drain(mark.names..) {
            self.frame.locals.get_mut(&name).and_then(Vec::pop);
        }
        self.frame.scope = mark.scope;
    }

    pub(super) fn in_block<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.open();
        let result = lower(self);
        self.close(mark);
        result
    }

    /// The text that values are named by in messages, unless the name is the prelude's.
    pub(super) fn value_name(&mut self, name: &Ident) -> Option<Text> {
        self.frame.site.is_none().then(|| self.text(name_of(name)))
    }

    pub(super) fn new_variable(&mut self, name: Option<Text>, ty: Term) -> Variable {
        self.variables.push(VariableData { name, ty });
        Variable::from_u32(self.variables.len() as u32 - 1)
    }

    pub(super) fn read(&mut self, variable: Variable, location: Location) -> Operand {
        self.structural(Surface::Read(variable), &[], self.variables[variable.as_u32() as usize].ty, location)
    }

    /// The operand has the variable's type.
    pub(super) fn write(&mut self, variable: Variable, operand: Operand) {
        self.name(operand.value, self.variables[variable.as_u32() as usize].name);
        self.append(Operation::Surface(Surface::Write(variable)), &[operand], operand.location);
    }

    /// A new variable that holds the value.
    pub(super) fn variable_place(&mut self, name: Option<Text>, operand: Operand) -> Place {
        let ty = self.term(operand.value);
        let variable = self.new_variable(name, ty);
        self.write(variable, operand);
        Place::new(Root::Variable(variable), ty, Mutability::Mutable, operand.location)
    }

    /// Declares a local for what is at that place.
    pub(super) fn bind_place(&mut self, name: &Ident, place: Place) -> LocalId {
        let (id, scope) = (self.events.next_local(), self.frame.scope);
        self.observe(|| Some(crate::typed::Site::of_binding(name)), place.ty);
        self.frame.insert(name_of(name), Local { id, place, scope });
        id
    }

    /// Declares a local with that value.
    pub(super) fn bind_value(&mut self, name: &Ident, is_mutable: bool, operand: Operand) {
        let text = self.value_name(name);
        self.name(operand.value, text);
        let place = match is_mutable {
            true => self.variable_place(text, operand),
            false => Place { mutability: Mutability::Immutable, ..self.temporary(operand) },
        };
        self.bind_place(name, place);
    }

    /// The local that a name means, unless an item of an inner block hides it.
    pub(super) fn find_local(&self, name: &str) -> Option<&Local> {
        let local = self.frame.local(name)?;
        let mut inner = self.program.outwards(self.frame.scope).take_while(|&scope| scope > local.scope);
        (!inner.any(|scope| self.program.declares_value(scope, name))).then_some(local)
    }

    /// The place of the local that a name means, as it is used there.
    pub(super) fn use_local(&mut self, ident: &Ident) -> Option<Place> {
        let Local { id, place, .. } = self.find_local(&name_of(ident))?.clone();
        Some(Place { name: Some(ident.clone()), local: Some(id), location: self.locate(ident), ..place })
    }
}
