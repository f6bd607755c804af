//! Type inference for the operations that change a tile's shape, and for those on single elements.
//!
//! A side that follows from others is worked out here if those are known by now. `typeck::shapes` checks the numbers.

use super::Solver;
use crate::ir::*;
use crate::typeck::unify::{Frame, Shape, Term};

impl Solver<'_> {
    pub(super) fn rearrangement(&mut self, node: Node, how: Rearrangement) -> Option<Term> {
        let (element, from) = self.as_tile(self.operand(node, 0), how.name())?;
        let result = self.graph.nodes[node].results[0];
        let written = match self.terms.shape(self.types[result]) {
            Shape::Tile(_, frame) => frame.sides,
            _ => [self.unknown(), self.unknown()],
        };
        let mut lengths = from.sides.map(|side| self.terms.length(side));
        match how {
            Rearrangement::Reshape => {
                let [rows, columns] = lengths;
                let count = combined(StaticOp::Mul, rows, columns);
                lengths = [1, 0].map(|other| {
                    combined(StaticOp::DivCeil, count.clone(), self.terms.length(written[other]))
                });
            }
            Rearrangement::RepeatEach | Rearrangement::Repeat => lengths = [const { Static::Unknown }; 2],
            Rearrangement::Join(dim, parts) => {
                let (second, along) = (self.operand(node, 1), dim as usize);
                let (_, other) = self.as_tile(second, how.name())?;
                let expected = self.tile_of(element, Frame { spread: from.spread, ..other });
                (self.expect_each(&[second], expected) != Term::ERROR).then_some(())?;
                for index in (0..2).filter(|&index| index != along || parts == Parts::Alternating) {
                    self.terms.unify(from.sides[index], other.sides[index]);
                }
                lengths = from.sides.map(|side| self.terms.length(side));
                lengths[along] =
                    combined(StaticOp::Add, lengths[along].clone(), self.terms.length(other.sides[along]));
            }
            Rearrangement::Split(dim, ..) => {
                lengths[dim as usize] =
                    combined(StaticOp::DivCeil, lengths[dim as usize].clone(), Static::Number(2));
            }
        }
        for (side, length) in written.into_iter().zip(lengths) {
            if matches!(self.terms.length(side), Static::Unknown) && !matches!(length, Static::Unknown) {
                let length = self.terms.add(Shape::Side(length));
                self.terms.unify(side, length);
            }
        }
        self.types[result] = self.tile_of(element, Frame { sides: written, ..from });
        Some(self.types[result])
    }

    pub(super) fn wave_subtile(&mut self, node: Node, name: &str) -> Option<Term> {
        self.positions(node, 1..3);
        let ((element, _), frame) =
            self.as_tile(self.operand(node, 0), name).zip(self.written_frame(node))?;
        let result = self.graph.nodes[node].results[0];
        self.types[result] = self.tile_of(element, Frame { spread: Spread::Wave, ..frame });
        Some(self.types[result])
    }

    /// A load or a store of one element in memory, whose position is in the first `position` operands.
    pub(super) fn element_in_memory(&mut self, node: Node, operation: &TileOp, position: usize) -> Term {
        self.positions(node, 0..position);
        let element = match operation.lds() {
            Some(lds) => self.graph.declarations.lds[lds].ty.scalar(),
            None => self.matrix_element(&operation.matrices()[0]),
        };
        if let TileOp::StoreElement(access) = operation {
            self.require_writable(node, access);
        }
        if !operation.only_reads() {
            self.expect(self.operand(node, position), element);
            if element.bits() < 8 {
                let message = format!(
                    "one `{element}` cannot be stored, since it shares a byte with the next; store a tile"
                );
                self.error(self.graph.nodes[node].origin.location, message);
            }
        }
        element.into()
    }
}

/// `a op b`, which is unknown if either is, or if it has no value.
fn combined(op: StaticOp, a: Static, b: Static) -> Static {
    match (&a, &b) {
        (Static::Unknown, _) | (_, Static::Unknown) => Static::Unknown,
        (&Static::Number(a), &Static::Number(b)) => op.apply(a, b).map_or(Static::Unknown, Static::Number),
        _ => Static::Binary(op, Box::new((a, b))),
    }
}
