//! Type inference for MMA. The shapes of A, B, the accumulator and the scales are unified during the walk. The element
//! types are checked at the end, against the instructions that any target has.

use super::{Solver, Use};
use crate::ir::*;
use crate::target::Target;
use crate::target::matrix::{Formats, mma_instructions};
use crate::typeck::unify::{Agreement, Frame, Shape, Term};

/// An MMA that can only be checked once its element types are known.
pub(super) struct PendingMma {
    /// The element types of the A operand, the B operand and the accumulator.
    elements: [Term; 3],
    /// K, and each tile of scales with its side along K. `None` if there are no scales.
    scaling: Option<(Term, Vec<(Use, Term)>)>,
    location: Location,
}

fn exists(formats: Formats) -> bool {
    Target::ALL.iter().any(|&target| !mma_instructions(target, formats).is_empty())
}

/// The accumulator types that some target supports for these A and B operands.
fn accumulators(ab: [Scalar; 2], scaled: bool) -> impl Iterator<Item = Scalar> {
    Scalar::ALL.into_iter().filter(move |&accumulator| exists(Formats { ab, accumulator, scaled }))
}

impl PendingMma {
    pub(super) fn unscaled(elements: [Term; 3], location: Location) -> Self {
        PendingMma { elements, scaling: None, location }
    }
}

impl Solver<'_> {
    pub(super) fn multiply(&mut self, node: Node) -> Option<Term> {
        let data = &self.graph.nodes[node];
        let name = if data.operands.len() > 3 { "mma_scaled" } else { "mma" };
        let uses = [0, 1, 2].map(|index| self.operand(node, index));
        let [a, b, c] = uses.map(|operand| self.as_tile(operand, name));
        let ((a, left), (b, right), (c, sum)) = (a?, b?, c?);
        let ([m, k], spread) = (left.sides, left.spread);
        if right.spread != spread || self.terms.unify(right.sides[0], k) == Agreement::Different {
            let [left, right] = [0, 1].map(|index| self.terms.export(uses[index].term));
            let message = format!(
                "a `{left}` cannot be multiplied by a `{right}`; the operands are M x K and K x N, and of one \
                 kind of tile (`t()` transposes)"
            );
            return Some(self.error(uses[1].location, message));
        }
        let n = right.sides[1];
        let result = self.tile_of(c, Frame { sides: [m, n], spread });
        if self.expect(uses[2], result) == Agreement::Different {
            return None;
        }
        let scaling = (data.operands.len() > 3).then(|| {
            let mut tiles = Vec::new();
            for (index, dim, across) in [(3, Dim::Column, m), (4, Dim::Row, n)] {
                let (scale, mut expected) = (self.operand(node, index), Scalar::E8M0.into());
                if let Shape::Tile(..) = self.terms.shape(scale.term) {
                    let mut sides = [across; 2];
                    sides[dim as usize] = self.blocks(k).unwrap_or_else(|| self.unknown());
                    expected = self.tile_of(expected, Frame { sides, spread });
                    tiles.push((scale, sides[dim as usize]));
                }
                self.expect(scale, expected);
            }
            (k, tiles)
        });
        self.deferred.mmas.push(PendingMma { elements: [a, b, c], scaling, location: data.origin.location });
        Some(self.tile_of(c, sum))
    }

    /// The number of scales along K. `None` while K is unknown, or if it is not a multiple of the scale block.
    fn blocks(&mut self, depth: Term) -> Option<Term> {
        let blocks = match self.terms.length(depth) {
            Static::Unknown => return None,
            Static::Number(depth) => {
                Static::Number(depth.is_multiple_of(SCALE_BLOCK).then_some(depth)? / SCALE_BLOCK)
            }
            depth => Static::Binary(StaticOp::Div, Box::new((depth, Static::Number(SCALE_BLOCK)))),
        };
        Some(self.terms.add(Shape::Side(blocks)))
    }

    /// Applies an MMA's defaults: an unknown A or B operand gets the other's element type, and an unknown
    /// accumulator the first that suits them.
    pub(super) fn default_mma_types(
        &mut self,
        &PendingMma { elements: [a, b, sum], ref scaling, .. }: &PendingMma,
    ) {
        if self.terms.open_part(a).or(self.terms.open_part(b)).is_some() {
            self.terms.unify(a, b);
        }
        if let [Shape::Scalar(a), Shape::Scalar(b), Shape::Unknown(_)] =
            [a, b, sum].map(|term| self.terms.shape(term))
            && let Some(accumulator) = accumulators([a, b], scaling.is_some()).next()
        {
            self.terms.unify(sum, accumulator.into());
        }
    }

    /// Checks an MMA's scales, and that some target has an instruction for its element types.
    pub(super) fn check_mma(&mut self, PendingMma { elements, scaling, location }: PendingMma) {
        let scaled = scaling.is_some();
        if let Some((depth, tiles)) = scaling {
            if let Some(depth) = self.terms.length(depth).number().filter(|k| !k.is_multiple_of(SCALE_BLOCK))
            {
                self.error(
                    location,
                    format!("a scale covers {SCALE_BLOCK} elements along K, but K is {depth}"),
                );
            }
            for (scale, side) in tiles {
                if let Some(blocks) = self.blocks(depth)
                    && self.terms.unify(side, blocks) == Agreement::Different
                {
                    let (ty, blocks) = (self.terms.export(scale.term), self.terms.length(blocks));
                    self.error(scale.location, format!("K takes {blocks} scales, but this is `{ty}`"));
                }
            }
        }
        let [Shape::Scalar(a), Shape::Scalar(b), Shape::Scalar(accumulator)] =
            elements.map(|element| self.terms.shape(element))
        else {
            return;
        };
        if !exists(Formats { ab: [a, b], accumulator, scaled }) {
            let message = match accumulators([a, b], scaled).next() {
                Some(other) => format!("`{a}` times `{b}` accumulates in `{other}`, not in `{accumulator}`"),
                None if scaled => format!(
                    "no target multiplies `{a}` by `{b}` with scales; those go with the OCP floats of 8, 6 and 4 bits"
                ),
                None => format!("no target multiplies `{a}` by `{b}`; cast them first"),
            };
            self.error(location, message);
        }
    }
}
