//! Type inference for dot products and `bit_cast`, which treat arrays as packed bits.

use super::{Solver, Use};
use crate::ir::*;
use crate::typeck::unify::{Agreement, Frame, Shape, Term};

impl Solver<'_> {
    pub(super) fn dot(&mut self, node: Node, length: u8) -> Term {
        let [a, b, accumulator] = [0, 1, 2].map(|index| self.operand(node, index));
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
        self.expect(accumulator, sum);
        sum.into()
    }

    /// `bit_cast`. The result for a tile has the same rows, of as many bits. The other checks wait for
    /// [`Self::check_reinterpretation`], since either type may still be unknown.
    pub(super) fn reinterpret(&mut self, node: Node) -> Term {
        let (from, to) = (self.operand(node, 0).term, self.types[self.graph.nodes[node].results[0]]);
        if let Some(frame) = self.reinterpreted_frame(from, to) {
            self.unify_frame(to, frame);
        }
        self.deferred.reinterpretations.push(node);
        to
    }

    /// The frame that a tile has as the elements of `to`. Until both element types are known, it is the tile's own.
    /// `None` if there is no tile, or its rows do not make whole elements.
    fn reinterpreted_frame(&mut self, from: Term, to: Term) -> Option<Frame> {
        let Shape::Tile(old, mut frame) = self.terms.shape(from) else { return None };
        if let Shape::Tile(new, written) = self.terms.shape(to)
            && let [Shape::Scalar(old), Shape::Scalar(new)] =
                [old, new].map(|element| self.terms.shape(element))
            && old.bits() != new.bits()
        {
            let (old, new) = (old.bits(), new.bits());
            let columns = match self.terms.length(frame.sides[1]) {
                Static::Unknown => {
                    return Some(Frame { sides: [frame.sides[0], written.sides[1]], ..frame });
                }
                Static::Number(columns) => {
                    let bits = columns.checked_mul(old).filter(|bits| bits.is_multiple_of(new))?;
                    Static::Number(bits / new)
                }
                columns => {
                    let (operator, ratio) =
                        if old > new { (StaticOp::Mul, old / new) } else { (StaticOp::Div, new / old) };
                    Static::Binary(operator, Box::new((columns, Static::Number(ratio))))
                }
            };
            frame.sides[1] = self.terms.add(Shape::Side(columns));
        }
        Some(frame)
    }

    /// Makes the term a tile with that frame, of any element.
    fn unify_frame(&mut self, term: Term, frame: Frame) -> Agreement {
        let element = self.terms.add(Shape::Unknown(TypeClass::Any));
        let tile = self.tile_of(element, frame);
        self.terms.unify(term, tile)
    }

    /// Checks a `bit_cast` once its types are known. The sizes of arrays are compared later, in scalarisation, when
    /// parameters have their values.
    pub(super) fn check_reinterpretation(&mut self, node: Node) {
        let data = &self.graph.nodes[node];
        let (from, to) = (
            self.operand(node, 0),
            Use { term: self.types[data.results[0]], location: data.origin.location },
        );
        if let Some(wrong) = [from, to].into_iter().find(|side| !self.has_bits(side.term)) {
            let ty = self.terms.export(wrong.term);
            self.error(
                wrong.location,
                format!("`bit_cast` is for numbers, and arrays or tiles of them, but this is `{ty}`"),
            );
            return;
        }
        let problem = match [from, to].map(|side| self.terms.shape(side.term)) {
            [Shape::Unknown(_), _] | [_, Shape::Unknown(_)] => return,
            [Shape::Tile(old, _), Shape::Tile(new, _)] => {
                let is_multiple = |a: Scalar, b: Scalar| a.bits().is_multiple_of(b.bits());
                match (
                    [old, new].map(|it| self.terms.shape(it)),
                    self.reinterpreted_frame(from.term, to.term),
                ) {
                    ([Shape::Scalar(Scalar::Bool), _] | [_, Shape::Scalar(Scalar::Bool)], _) => {
                        "a mask has no bits; convert it with `cast::<u8>()`, or compare with `!= 0`"
                    }
                    ([Shape::Scalar(old), Shape::Scalar(new)], _)
                        if !is_multiple(old, new) && !is_multiple(new, old) =>
                    {
                        "the width of one element must be a multiple of the other's"
                    }
                    (_, Some(frame)) if self.unify_frame(to.term, frame) != Agreement::Different => return,
                    _ => "it keeps a tile's kind, its rows, and the number of bits in a row",
                }
            }
            [Shape::Tile(..), _] => "a tile gives a tile, as in `bit_cast::<Tile<f16, _, _>>(t)`",
            [_, Shape::Tile(..)] => "only a tile gives a tile; make one with `splat`",
            _ => return,
        };
        let [old, new] = [from, to].map(|side| self.terms.export(side.term));
        self.error(to.location, format!("`bit_cast` cannot turn a `{old}` into a `{new}`: {problem}"));
    }

    fn has_bits(&mut self, term: Term) -> bool {
        match self.terms.shape(term) {
            Shape::Array(element, _) => {
                !matches!(self.terms.shape(element), Shape::Tile(..)) && self.has_bits(element)
            }
            Shape::Record(_) | Shape::Prng => false,
            _ => true,
        }
    }
}
