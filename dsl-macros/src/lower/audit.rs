//! Checks items without a kernel that uses them, each function once.
//!
//! A function is given *specimens* of the types that it declares, and its calls are checked against their signatures. Its
//! generic parameters have the error type, so whatever does not depend on them is checked. The graph serves for nothing
//! else.

use super::place::{Mutability, Place, Root};
use super::types::Other;
use super::{Lowerer, Operand};
use crate::attrs::Options;
use crate::link::Unit;
use crate::resolve::{Declared, Definition as Item, Function, Impl};
use crate::spans::Spans;
use crate::typed::Types;
use std::rc::Rc;
use syn::ItemFn;
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Known, Shape, Term};

#[derive(Default)]
pub struct Audit {
    /// Empty unless an editor or [`audit_item`] has asked.
    pub types: Types,
    /// The paths that were taken for the prelude's.
    pub library_names: Vec<syn::Path>,
}

/// Reports the mistakes of the last item of a unit's own module.
pub fn audit(unit: &Unit, spans: &mut Spans) -> Audit {
    audit_subject(unit, false, spans)
}

/// As [`audit`], to learn the types in the item.
pub fn audit_item(unit: &Unit, spans: &mut Spans) -> Audit {
    audit_subject(unit, true, spans)
}

fn audit_subject(unit: &Unit, wants_types: bool, spans: &mut Spans) -> Audit {
    let (mut lowerer, subject) = Lowerer::new(String::new(), &unit.name(), unit, spans);
    if wants_types {
        lowerer.observed = Some(Vec::new());
    }
    let location = lowerer.graph.declarations.location;
    lowerer.calls.is_audit = true;
    match subject {
        Some(Declared::Impl(block)) => {
            block.functions().for_each(|function| lowerer.audit_member(&function, Some(&block)));
        }
        Some(Declared::Named(Item::Function(function))) => lowerer.audit_member(&function, None),
        Some(Declared::Named(Item::Constant(constant))) => {
            _ = lowerer.lower_constant(&constant, constant.scope, None, location)
        }
        Some(Declared::Named(Item::Trait(declared))) => {
            let scope = lowerer.program.open(declared.scope);
            lowerer.program.define(scope, "Self".into(), Item::Type(Term::ERROR));
            _ = lowerer.making_specimens(|this| {
                this.bind_generics(scope, &declared.generics, (&declared.name).into())
            });
            declared.functions().for_each(|function| lowerer.audit_function(&function, scope));
        }
        Some(Declared::Named(ty)) => {
            _ = lowerer.making_specimens(|this| this.item_type(ty, (&unit.name()).into()))
        }
        None => {}
    }
    lowerer.finish_audit();
    Audit { types: lowerer.observed_types(), library_names: lowerer.program.library_names }
}

/// As [`audit`], for the functions that a kernel declares and does not call.
pub fn audit_kernel(function: &ItemFn, unit: &Unit, types: &[Scalar], options: &Options, spans: &mut Spans) {
    let (mut lowerer, _) = Lowerer::new(String::new(), &function.sig.ident, unit, spans);
    lowerer.calls.is_audit = true;
    lowerer.signature(function, types, options);
    lowerer.kernel_body(function);
    lowerer.finish_audit();
}

/// The type and the value of the last item of a unit's own module, which is a constant that [`audit`] has passed.
pub fn constant_value(unit: &Unit) -> (Type, Known) {
    let mut spans = Spans::default();
    let (mut lowerer, subject) = Lowerer::new(String::new(), &unit.name(), unit, &mut spans);
    let Some(Declared::Named(Item::Constant(constant))) = subject else {
        unreachable!("the item is a constant")
    };
    let location = lowerer.graph.declarations.location;
    let value = lowerer.lower_constant(&constant, constant.scope, None, location);
    // A bare literal is no operand of any node, and so would not be evaluated.
    let wrapped = lowerer.in_constant(|this| Some(this.tuple_of(&[Operand { value, location }], location)));
    wrapped.into_iter().for_each(|wrapped| _ = lowerer.evaluate(wrapped.value));
    let (ty, known) = (lowerer.term(value), lowerer.evaluate(value));
    (lowerer.terms().export(ty), known)
}

impl Lowerer<'_> {
    fn making_specimens<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.calls.makes_specimens = true;
        let result = lower(self);
        self.calls.makes_specimens = false;
        result
    }

    fn finish_audit(&mut self) {
        while let Some((function, block)) = self.local_functions.pop() {
            if !function.is_checked.get() {
                self.audit_member(&function, block.as_ref());
            }
        }
        self.check_uncalled_closures();
        if let Some(findings) = self.finish() {
            self.spans.report(findings.errors);
        }
    }

    fn audit_member(&mut self, function: &Function, block: Option<&Rc<Impl>>) {
        let site = self.graph.declarations.location;
        let parent =
            block.map_or(function.scope, |block| self.making_specimens(|this| this.open_impl(block, site)).0);
        self.audit_function(function, parent);
    }

    fn audit_function(&mut self, function: &Function, parent: crate::resolve::ScopeId) {
        let (signature, scope, site) =
            (&function.sig, self.program.open(parent), self.locate(&function.sig.ident));
        let body = self.graph.body();
        let node = self.graph.add_node(Operation::Block, &[], site.into());
        self.graph.regions[body].nodes.push(node);
        self.enter(node, Some(body));
        let (inputs, output) = self.making_specimens(|this| {
            _ = this.bind_generics(scope, &signature.generics, (&signature.ident).into());
            this.in_scope(scope, site, |this| {
                let inputs: Vec<_> =
                    signature.inputs.iter().map(|input| this.parameter_type(input)).collect();
                (inputs, this.output_type(&signature.output))
            })
        });
        let arguments: Vec<_> = inputs.into_iter().map(|ty| self.specimen(ty, site)).collect();
        self.inline(function, scope, &arguments, output, site);
        self.leave(ExitKind::Yield, &[], site);
        self.region = Some(body);
    }

    /// A value of that type, or a mistake if the type leaves something open.
    pub(super) fn specimen(&mut self, ty: Term, location: Location) -> Operand {
        let Some(reference) = self.reference(ty) else {
            return match self.terms().open_part(ty) {
                Some(TypeClass::Any) => Operand { value: self.mistake(), location },
                _ => self.zero(ty, location),
            };
        };
        let (target, mutable) = (reference.target, reference.is_mutable);
        let arguments = self.instance(target).map_or(Vec::new(), |instance| instance.arguments.clone());
        let is_open = self.terms().open_part(target).is_some()
            || arguments.iter().any(|&it| self.terms().open_part(it).is_some());
        let kind = match (self.other(target), arguments.first().map(|&element| self.shape(element))) {
            (Some(Other::Slice), _) if !is_open => {
                ArgumentKind::Slice { element: self.terms().export(arguments[0]), mutable: true }
            }
            (Some(Other::Strided), Some(Shape::Scalar(element)))
                if let Some(rank @ 2..=MAX_RANK) = self.terms().length(arguments[1]).number() =>
            {
                ArgumentKind::Tensor { element, mutable: true, rank: rank as u8 }
            }
            // An LDS tile may be a wave's or the group's, whose loads differ in type.
            _ if self.is_unsized(target) => return Operand { value: self.mistake(), location },
            _ => {
                let value = self.specimen(target, location);
                // An array may be in LDS, which has methods that one in registers lacks.
                let root = match self.shape(target) {
                    Shape::Array(..)
                        if !is_open
                            && self.objection_to_storing(target, Memory::Lds(Lds::from_u32(0))).is_none() =>
                    {
                        let data = LdsData {
                            name: String::new(),
                            ty: self.terms().export(target),
                            synchronised: false,
                            location,
                        };
                        Root::Memory(Memory::Lds(self.graph.declarations.lds.push(data)))
                    }
                    _ => self.variable_place(None, value).root,
                };
                let ty = self.term(value.value);
                return self.borrow(Place::new(root, ty, Mutability::Mutable, location), mutable);
            }
        };
        let data = ArgumentData {
            name: String::new(),
            kind,
            optional: false,
            aligned: None,
            multiple_of: None,
            location,
        };
        self.declare_argument(data, ty)
    }
}
