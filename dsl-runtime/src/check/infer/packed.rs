//! The types of dot products and of `bit_cast`.

use super::Solver;
use crate::check::unify::{Agreement, Shape, Term};
use crate::graph::*;

impl Solver<'_> {
    pub(super) fn dot(&mut self, node: Node, length: u8) -> Term {
        let [a, b, addend] = [0, 1, 2].map(|index| self.operand(node, index));
        if self.expect(b, a.term) == Agreement::Different {
            return Term::ERROR;
        }
        let (element, _) = self.terms.innermost(a.term);
        let ty = self.terms.export(a.term);
        let is = |element: Scalar| ty == Type::array(element.into(), Static::Number(length.into()));
        let sum = match length {
            2 if is(Scalar::F16) || is(Scalar::Bf16) => Scalar::F32,
            4 if is(Scalar::I8) => Scalar::I32,
            4 if is(Scalar::U8) => Scalar::U32,
            _ if let Shape::Unknown(TypeClass::Error) = self.terms.shape(element) => return Term::ERROR,
            _ => {
                let wanted = if length == 2 { "`[f16; 2]` or `[bf16; 2]`" } else { "`[i8; 4]` or `[u8; 4]`" };
                return self.error(a.location, format!("`dot{length}` needs {wanted}, but this is `{ty}`"));
            }
        };
        self.expect(addend, sum);
        sum.into()
    }

    /// The sizes are compared once parameters have their values.
    pub(super) fn reinterpret(&mut self, node: Node) -> Term {
        let data = &self.graph.nodes[node];
        let (from, to) = (self.operand(node, 0), self.types[data.results[0]]);
        for (term, location) in [(from.term, from.location), (to, data.origin.location)] {
            let (element, _) = self.terms.innermost(term);
            if !matches!(self.terms.shape(element), Shape::Scalar(_) | Shape::Unknown(_)) {
                let ty = self.terms.export(term);
                return self.error(
                    location,
                    format!("`bit_cast` is for numbers and arrays of them, but this is `{ty}`"),
                );
            }
        }
        to
    }
}
