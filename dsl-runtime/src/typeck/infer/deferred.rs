//! The last phase of type inference, after the walk over the graph: gives default types to whatever is still unknown, and
//! then runs the checks that had to wait for them.

use super::{Solver, Use};
use crate::ir::*;
use crate::typeck::signature;
use crate::typeck::unify::{Shape, Term};

impl Solver<'_> {
    /// Applies the defaults and runs the deferred checks. Returns whether all reachable code has types.
    pub(super) fn finish(&mut self) -> bool {
        self.default_inline_asm();
        let mmas = std::mem::take(&mut self.deferred.mmas);
        mmas.iter().for_each(|mma| self.default_mma_types(mma));
        for (of, result) in std::mem::take(&mut self.deferred.unsigned) {
            self.terms.apply_default(of);
            if let Some(term) = self.terms.unsigned(of) {
                self.expect(Use { term, ..result }, result.term);
            }
        }
        // No other integer converts to a byte, so rustc takes a literal for one.
        for &(node, [source, target]) in &self.deferred.conversions {
            if self.graph.nodes[node].operation == Operation::Surface(Surface::From)
                && matches!(self.terms.shape(source), Shape::Unknown(TypeClass::Integer))
                && matches!(self.terms.shape(target), Shape::Scalar(Scalar::U8 | Scalar::I8))
            {
                _ = self.terms.unify(source, target);
            }
        }
        for &term in self.types.values() {
            self.terms.apply_default(term);
        }
        for (found, domain, name) in std::mem::take(&mut self.deferred.domains) {
            self.require(found, domain, name);
        }
        for (node, types) in std::mem::take(&mut self.deferred.conversions) {
            self.conversion(node, types);
        }
        for node in std::mem::take(&mut self.deferred.reinterpretations) {
            self.check_reinterpretation(node);
        }
        mmas.into_iter().for_each(|mma| self.check_mma(mma));
        let (mut unknown, mut mistaken) = (None, !self.errors.is_empty());
        self.graph.walk(self.graph.body(), &mut |_, data| {
            for &value in data.operands.iter().chain(&data.results) {
                match self.terms.open_part(self.types[value]) {
                    Some(TypeClass::Error) => mistaken = true,
                    Some(_) => unknown = unknown.or(Some((value, data.origin.location))),
                    None => {}
                }
            }
        });
        if let (Some((value, location)), false) = (unknown, mistaken) {
            let message = match self.terms.export(self.types[value]) {
                ty @ Type::Tile(_) => {
                    format!("cannot infer all of `{ty}`; write it out, as in `load::<64, 32>(..)`")
                }
                _ => "cannot infer the type of this; write it out".into(),
            };
            self.error(location, message);
        }
        unknown.is_none() && !mistaken
    }

    fn conversion(&mut self, node: Node, [source, target]: [Term; 2]) {
        let data = &self.graph.nodes[node];
        let Shape::Scalar(from) = self.terms.shape(source) else { return };
        // Rust does not assume that a `usize` has more than 16 bits, nor that it has only 64.
        let [is_from_size, is_to_size] =
            [source, target].map(|term| matches!(self.terms.root(term), Term::USIZE | Term::ISIZE));
        let is_portable = if is_from_size { is_to_size } else { !is_to_size || from.bits() <= 16 };
        let advice = match (&data.operation, self.terms.shape(target)) {
            (_, Shape::Unknown(_)) => return,
            (Operation::Surface(Surface::From), Shape::Scalar(to))
                if signature::is_lossless(from, to) && is_portable =>
            {
                return;
            }
            (_, Shape::Scalar(Scalar::Bool)) => "compare it instead, as in `x != 0`",
            (Operation::Surface(Surface::From), Shape::Scalar(_)) => {
                "that can lose information, so write `as`"
            }
            (Operation::Assign(Operator::Bitcast), Shape::Scalar(to)) if from.bytes() != to.bytes() => {
                "their sizes differ"
            }
            (_, Shape::Scalar(to)) if from == Scalar::Bool && !to.is_integer() => "go through an integer",
            (_, Shape::Scalar(_)) => return,
            _ => "only numbers convert",
        };
        let [from, to] = [source, target].map(|term| self.terms.export(term));
        self.error(data.origin.location, format!("cannot convert `{from}` to `{to}`; {advice}"));
    }
}
