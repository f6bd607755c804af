//! Type inference for indexing and for memory accesses: takes the operands of an address, and gives the type that is there.

use super::{Solver, Use};
use crate::ir::*;
use crate::typeck::unify::{Agreement, Shape, Term};

impl Solver<'_> {
    pub(super) fn index(&mut self, index: Use) {
        if self.terms.unify(index.term, Scalar::U32.into()) == Agreement::Different {
            let ty = self.terms.export(index.term);
            self.error(index.location, format!("an index is a `u32`, but this is `{ty}`"));
        }
    }

    /// The type that results from indexing `term` by the node's operands in that range.
    pub(super) fn element(&mut self, node: Node, mut term: Term, indexes: std::ops::Range<usize>) -> Term {
        for index in indexes {
            self.index(self.operand(node, index));
            term = match self.terms.shape(term) {
                Shape::Array(element, _) => element,
                Shape::Unknown(TypeClass::Error) => Term::ERROR,
                shape => {
                    let ty = self.terms.export(term);
                    let advice = match shape {
                        Shape::Pointer { .. } => "; write `*p.add(i)`",
                        _ => "",
                    };
                    let location = self.graph.nodes[node].origin.location;
                    self.error(location, format!("cannot index into a value of type `{ty}`{advice}"))
                }
            };
        }
        term
    }

    pub(super) fn pointee(&mut self, pointer: Use, writes: bool) -> Term {
        let problem = match self.terms.shape(pointer.term) {
            Shape::Pointer { element, mutable } if mutable || !writes => return element,
            Shape::Unknown(TypeClass::Error) => return Term::ERROR,
            Shape::Pointer { .. } => "a store needs a `*mut` pointer",
            _ => "expected a pointer",
        };
        let ty = self.terms.export(pointer.term);
        self.error(pointer.location, format!("{problem}, but this is `{ty}`"))
    }

    /// The type at an address made of the first `count` operands.
    pub(super) fn accessed(&mut self, node: Node, access: &Access, count: usize, writes: bool) -> Term {
        let declarations = &self.graph.declarations;
        let (term, first) = match access.memory {
            Memory::Pointer => (self.pointee(self.operand(node, 0), writes), 1),
            Memory::Lds(lds) => (self.terms.import(&declarations.lds[lds].ty), 0),
            Memory::Matrix(_) | Memory::Frozen => unreachable!("a matrix is accessed by tiles"),
            Memory::Slice(argument) => {
                let ArgumentData { name, kind, .. } = &declarations.arguments[argument];
                let ArgumentKind::Slice { element, mutable } = kind else {
                    unreachable!("only a slice argument is memory");
                };
                if writes && !mutable {
                    let message = format!(
                        "cannot store through `{name}`, which is a `&[{element}]`; declare it `&mut [{element}]`"
                    );
                    self.error(self.graph.nodes[node].origin.location, message);
                }
                self.index(self.operand(node, 0));
                (self.terms.import(element), 1)
            }
        };
        let Some(path) = &access.path else { return self.element(node, term, first..count) };
        let skipped = usize::from(matches!(access.memory, Memory::Slice(_)));
        path[skipped..].iter().fold(term, |term, step| match (step, self.terms.shape(term)) {
            (Step::Index, Shape::Array(element, _)) => element,
            (&Step::Field(field), Shape::Record(instance)) => instance.field(field as usize),
            _ => Term::ERROR,
        })
    }

    /// A load or a store in memory that holds records. The front end has found the path and the data by their types,
    /// and only lengths that depend on parameters are left to compare.
    pub(super) fn record_access(&mut self, node: Node, access: &Access) {
        let data = &self.graph.nodes[node];
        let length = access.address_length(data.operands.len(), 0);
        let whole = self.accessed(node, access, length, matches!(data.operation, Operation::Store(_)));
        let (leaves, moved) =
            (self.terms.export(whole).leaves(), data.operands[length..].iter().chain(&data.results));
        for (&value, leaf) in moved.zip(leaves) {
            if let Type::Array(_) = self.graph.values[value].ty {
                let expected = self.terms.import(&leaf);
                self.expect(Use { term: self.types[value], location: data.origin.location }, expected);
            }
        }
    }
}
