//! Type inference for operations on tiles, and for scalar operations that are applied to tiles.
//!
//! A tile's sides are inferred like types. Checks that need their numeric values, such as whether a piece fits
//! its tile, are left to `typeck::shapes`.

use super::mma::PendingMma;
use super::{Solver, Use};
use crate::ir::*;
use crate::typeck::signature::{self, Domain};
use crate::typeck::unify::{Agreement, Frame, Shape, Term};

impl Solver<'_> {
    fn side(&mut self, length: u32) -> Term {
        self.terms.side(Static::Number(length))
    }

    pub(super) fn unknown(&mut self) -> Term {
        self.terms.add(Shape::Unknown(TypeClass::Any))
    }

    pub(super) fn tile_of(&mut self, element: Term, frame: Frame) -> Term {
        match self.terms.shape(element) {
            Shape::Unknown(TypeClass::Error) => Term::ERROR,
            _ => self.terms.add(Shape::Tile(element, frame)),
        }
    }

    /// The element and frame of an operand of `name` that must be a tile. If it is none, reports an error and
    /// returns `None`.
    pub(super) fn as_tile(&mut self, found: Use, name: &str) -> Option<(Term, Frame)> {
        match self.terms.shape(found.term) {
            Shape::Tile(element, frame) => return Some((element, frame)),
            Shape::Unknown(TypeClass::Error) => {}
            _ => {
                let ty = self.terms.export(found.term);
                self.error(found.location, format!("`{name}` needs a tile, but this is `{ty}`"));
            }
        }
        None
    }

    /// Replaces each tile operand's type by its element type. Returns the frame that the tiles share once sides of
    /// 1 are broadcast, or `None` if there are no tiles.
    pub(super) fn lift(&mut self, operands: &mut [Use]) -> Option<Frame> {
        let mut shared: Option<(Term, Frame)> = None;
        for operand in operands {
            let Shape::Tile(element, frame) = self.terms.shape(operand.term) else { continue };
            let (first, so_far) = shared.get_or_insert((operand.term, frame));
            let mut agrees = so_far.spread == frame.spread;
            for (joined, side) in so_far.sides.iter_mut().zip(frame.sides) {
                match [*joined, side].map(|side| self.terms.length(side) == Static::Number(1)) {
                    [true, _] => *joined = side,
                    [_, true] => {}
                    _ => agrees &= self.terms.unify(*joined, side) != Agreement::Different,
                }
            }
            operand.term = if agrees {
                element
            } else {
                let (first, this) = (self.terms.export(*first), self.terms.export(operand.term));
                let rule = match so_far.spread == frame.spread {
                    true => "each side must be the same in both, or 1 in one",
                    false => "`wave_subtile` gives a wave its part of the group's tile",
                };
                self.error(
                    operand.location,
                    format!("a `{this}` cannot be combined with a `{first}`; {rule}"),
                )
            };
        }
        shared.map(|(_, frame)| frame)
    }

    /// `mask.select(a, b)`.
    pub(super) fn choose(&mut self, operands: &[Use]) -> Term {
        self.expect(operands[0], Scalar::Bool);
        match self.require(operands[1], Domain::Scalar, "select") {
            true => self.expect_each(&operands[2..], operands[1].term),
            false => Term::ERROR,
        }
    }

    /// The frame that the graph gives the node's result, as far as it is known.
    pub(super) fn written_frame(&mut self, node: Node) -> Option<Frame> {
        match self.terms.shape(self.types[self.graph.nodes[node].results[0]]) {
            Shape::Tile(_, frame) => Some(frame),
            _ => None,
        }
    }

    /// The type of a `broadcast` or `subtile`. The result has the sides that the user wrote, and the first
    /// operand's element and spread, which the macro cannot know.
    pub(super) fn reshape(&mut self, node: Node, name: &str) -> Term {
        let term = match self.as_tile(self.operand(node, 0), name).zip(self.written_frame(node)) {
            Some(((element, from), to)) => self.tile_of(element, Frame { spread: from.spread, ..to }),
            None => Term::ERROR,
        };
        self.types[self.graph.nodes[node].results[0]] = term;
        term
    }

    pub(super) fn splat(&mut self, node: Node) -> Term {
        let (scalar, result) = (self.operand(node, 0), self.types[self.graph.nodes[node].results[0]]);
        match (self.require(scalar, Domain::Scalar, "splat"), self.terms.shape(result)) {
            (true, Shape::Tile(element, _)) => _ = self.expect(scalar, element),
            _ => self.types[self.graph.nodes[node].results[0]] = Term::ERROR,
        }
        result
    }

    /// Requires those operands to be `u32`s.
    pub(super) fn positions(&mut self, node: Node, operands: std::ops::Range<usize>) {
        operands.for_each(|operand| self.index(self.operand(node, operand)));
    }

    pub(super) fn same_size(&mut self, found: Use, expected: Term) -> Agreement {
        let agreement = self.terms.unify(found.term, expected);
        if let (Agreement::Different, [Type::Tile(is), Type::Tile(wanted)]) =
            (agreement, [found.term, expected].map(|term| self.terms.export(term)))
        {
            self.error(
                found.location,
                format!("the function takes a size of {} where this has {}", wanted.shape[0], is.shape[0]),
            );
        }
        agreement
    }

    pub(super) fn require_rows(&mut self, node: Node) {
        let rows = self.operand(node, 0);
        if !matches!(self.terms.shape(rows.term), Shape::Tile(..) | Shape::Unknown(TypeClass::Error)) {
            let ty = self.terms.export(rows.term);
            let message = format!("the rows are given by an R x 1 tile of `u32`, but this is `{ty}`");
            self.types[self.graph.nodes[node].operands[0]] = self.error(rows.location, message);
        }
    }

    /// Checks the two operands from `first` that locate a tile with that frame in a matrix: a row or a tile of
    /// rows, then a column.
    fn matrix_position(&mut self, node: Node, first: usize, frame: Frame) {
        let row = self.operand(node, first);
        if let Shape::Tile(..) = self.terms.shape(row.term) {
            let sides = [frame.sides[0], self.side(1)];
            let rows = self.tile_of(Scalar::U32.into(), Frame { sides, ..frame });
            self.expect(row, rows);
        } else {
            self.index(row);
        }
        self.index(self.operand(node, first + 1));
    }

    /// Checks the pointer of each raw matrix. The other operands of a view need no check, since the macro makes
    /// them.
    fn raw_pointers(&mut self, node: Node, operation: &TileOp) {
        let views = operation.matrices().iter().filter(|access| !matches!(access.matrix, Base::Whole(_)));
        for (access, first) in views.zip((operation.matrix_operands().1..).step_by(VIEW_OPERANDS)) {
            if let Base::Raw { element, mutable } = access.matrix {
                let pointer = self.operand(node, first);
                let pointee = self.pointee(pointer, mutable);
                if self.terms.unify(pointee, element.into()) == Agreement::Different {
                    let ty = self.terms.export(pointer.term);
                    self.error(
                        pointer.location,
                        format!("a matrix of `{element}` cannot be made from a `{ty}`"),
                    );
                }
            }
        }
    }

    pub(super) fn matrix_element(&self, access: &MatrixAccess) -> Scalar {
        self.graph.declarations.matrix_element(access.matrix)
    }

    fn viewed(&mut self, view: &LdsView) -> Term {
        let element = self.graph.declarations.lds[view.lds].ty.scalar();
        self.terms.import(&Type::tile(element, view.shape.clone(), view.spread))
    }

    /// Checks a tile operation, and returns its result's type. One without a result returns the error type, which
    /// is ignored.
    pub(super) fn tile_operation(&mut self, node: Node, operation: &TileOp) -> Term {
        let data = &self.graph.nodes[node];
        let location = data.origin.location;
        self.raw_pointers(node, operation);
        match operation {
            TileOp::Load(access) => {
                let Some(mut frame) = self.written_frame(node) else { return Term::ERROR };
                if let Shape::Tile(_, rows) = self.terms.shape(self.operand(node, 0).term) {
                    frame.spread = rows.spread;
                }
                self.matrix_position(node, 0, frame);
                self.types[data.results[0]] = self.tile_of(self.matrix_element(access).into(), frame);
                self.types[data.results[0]]
            }
            TileOp::Store(access) => self.store_tile(node, access),
            TileOp::LoadLds(view) => {
                self.positions(node, 0..3);
                self.viewed(view)
            }
            TileOp::StoreLds(view) => {
                self.positions(node, 0..3);
                let expected = self.viewed(view);
                self.expect_all(node, 3, expected)
            }
            TileOp::Copy(TileCopy { to, from, .. }) => {
                self.positions(node, 0..3);
                let viewed = self.viewed(to);
                if let Shape::Tile(_, frame) = self.terms.shape(viewed) {
                    self.matrix_position(node, 3, frame);
                }
                let declarations = &self.graph.declarations;
                let (lds, matrix) = (&declarations.lds[to.lds], declarations.matrix_name(from.matrix));
                let (held, found) = (lds.ty.scalar(), self.matrix_element(from));
                if held != found {
                    let message = format!(
                        "`{}` holds `{held}` and `{matrix}` holds `{found}`, but a copy does not convert; \
                         load the tile, cast it and store it",
                        lds.name
                    );
                    self.error(location, message);
                }
                Term::ERROR
            }
            TileOp::Wait(_) => {
                self.positions(node, 0..1);
                Term::ERROR
            }
            TileOp::Multiply(_) => self.multiply(node).unwrap_or(Term::ERROR),
            TileOp::Contract(contraction) => {
                self.positions(node, 0..2);
                let result = self.types[data.results[0]];
                if let Shape::Tile(accumulator, _) = self.terms.shape(result) {
                    let [a, b] = contraction.ab.each_ref().map(|access| self.matrix_element(access).into());
                    self.deferred.mmas.push(PendingMma::unscaled([a, b, accumulator], location));
                }
                result
            }
            TileOp::Broadcast => match self.terms.shape(self.operand(node, 0).term) {
                Shape::Tile(..) => self.reshape(node, "broadcast"),
                _ => self.splat(node),
            },
            TileOp::Repack => self.reinterpret(node),
            TileOp::Rearrange(how) => self.rearrangement(node, *how).unwrap_or(Term::ERROR),
            TileOp::WaveSubtile(_) => {
                self.wave_subtile(node, signature::name_of_tile_method(operation)).unwrap_or(Term::ERROR)
            }
            TileOp::Element => {
                self.positions(node, 1..3);
                self.as_tile(self.operand(node, 0), "[row][col]").map_or(Term::ERROR, |tile| tile.0)
            }
            TileOp::LoadElement(_) | TileOp::StoreElement(_) => self.element_in_memory(node, operation, 2),
            TileOp::LoadLdsElement(_) | TileOp::StoreLdsElement(_) => {
                self.element_in_memory(node, operation, 5)
            }
            TileOp::Index(_) => {
                self.written_frame(node).map_or(Term::ERROR, |frame| self.tile_of(Scalar::U32.into(), frame))
            }
            TileOp::Subtile(_) => {
                self.positions(node, 1..3);
                self.reshape(node, signature::name_of_tile_method(operation))
            }
            _ => self.on_tile(node, operation).unwrap_or(Term::ERROR),
        }
    }

    pub(super) fn require_writable(&mut self, node: Node, access: &MatrixAccess) {
        let name = self.graph.declarations.matrix_name(access.matrix);
        if self.graph.declarations.is_read_only(access.matrix.memory()) {
            let message = match access.matrix {
                Base::Raw { .. } => {
                    "cannot store through this matrix; make it with `from_raw_parts_mut`".into()
                }
                _ => format!(
                    "cannot store through `{name}`, which is declared with `&`; declare it with `&mut`"
                ),
            };
            self.error(self.graph.nodes[node].origin.location, message);
        }
    }

    fn store_tile(&mut self, node: Node, access: &MatrixAccess) -> Term {
        let (stored, element) = (self.operand(node, 2), self.matrix_element(access));
        self.require_writable(node, access);
        if let Some(signature) = access.atomic.map(signature::of_atomic) {
            let location = self.graph.nodes[node].origin.location;
            self.require(Use { term: element.into(), location }, signature.first, signature.name);
        }
        if let Some((_, frame)) = self.as_tile(stored, "store") {
            self.matrix_position(node, 0, frame);
            let expected = self.tile_of(element.into(), frame);
            self.expect(stored, expected);
        }
        Term::ERROR
    }

    /// The operations whose result follows from the tile that is their first operand.
    fn on_tile(&mut self, node: Node, operation: &TileOp) -> Option<Term> {
        let (tile, name) = (self.operand(node, 0), signature::name_of_tile_method(operation));
        let (element, mut frame) = self.as_tile(tile, name)?;
        match *operation {
            TileOp::Transpose => frame.sides.reverse(),
            TileOp::Reduce(_, along) => {
                self.require(Use { term: element, ..tile }, Domain::Number, name).then_some(())?;
                frame.sides[along as usize] = self.side(1);
            }
            TileOp::WithSubtile(_) => {
                self.positions(node, 1..3);
                let sides = [self.unknown(), self.unknown()];
                let piece = self.tile_of(element, Frame { sides, ..frame });
                self.expect_all(node, 3, piece);
            }
            TileOp::Item => {
                let sides = [self.side(1); 2];
                let single = self.tile_of(element, Frame { sides, ..frame });
                return (self.expect(tile, single) != Agreement::Different).then_some(element);
            }
            _ => {}
        }
        Some(self.tile_of(element, frame))
    }
}
