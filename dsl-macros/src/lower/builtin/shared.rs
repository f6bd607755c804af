//! Lowers LDS tiles, rings of them, and views of their parts.
//!
//! Each is only ever behind a reference, but for the name that declares it.

use super::tiles::operation;
use crate::lower::initialisation::Event;
use crate::lower::place::{Mutability, Place, Root};
use crate::lower::{Lowered, Lowerer, Operand};
use crate::spans::Extent;
use crate::syntax::Generic;
use syn::Expr;
use wavesmith_runtime::ir::*;

pub const METHODS: [&str; 11] = [
    "load",
    "store",
    "copy_from",
    "copy_async",
    "copy_rows_from",
    "copy_rows_async",
    "wait",
    "subtile",
    "subtile_at",
    "wave_subtile",
    "wave_subtile_at",
];

/// A ring, an LDS tile, or a part of one.
#[derive(Clone)]
pub struct Shared {
    view: LdsView,
    /// `None` for a whole ring.
    slot: Option<Operand>,
    /// Where it lies in the whole tile, down and across, counted as the view says. `None` for a whole tile.
    piece: Option<[Operand; 2]>,
}

/// What is known of a [`Shared`] at compile time.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SharedKind {
    view: LdsView,
    has_slot: bool,
    has_piece: bool,
}

impl SharedKind {
    /// `part` gives each of the [`Shared::parts`] in turn.
    pub fn with(self, mut part: impl FnMut() -> Operand) -> Shared {
        let slot = self.has_slot.then(&mut part);
        Shared { view: self.view, slot, piece: self.has_piece.then(|| [part(), part()]) }
    }
}

impl Shared {
    pub fn kind(&self) -> SharedKind {
        SharedKind { view: self.view.clone(), has_slot: self.slot.is_some(), has_piece: self.piece.is_some() }
    }

    /// What is known only at run time.
    pub fn parts(&self) -> Vec<Operand> {
        self.slot.into_iter().chain(self.piece.into_iter().flatten()).collect()
    }

    pub fn lds(&self) -> Lds {
        self.view.lds
    }

    pub fn is_ring(&self) -> bool {
        self.slot.is_none()
    }
}

impl Lowerer<'_> {
    fn shared_place(&mut self, shared: Shared, mutability: Mutability, location: Location) -> Place {
        let Type::Array(ring) = self.graph.declarations.lds[shared.lds()].ty.clone() else {
            unreachable!("an LDS tile is an array")
        };
        let numbers = shared.view.shape.clone().into_iter().chain(shared.slot.is_none().then_some(ring.1));
        let arguments =
            [ring.0.scalar().into()].into_iter().chain(numbers.map(|it| self.terms().side(it))).collect();
        Place::new(Root::Shared(shared), self.shared_type(arguments), mutability, location)
    }

    /// `lds_tile::<T, R, C>()`, or `lds_ring::<T, R, C, N>()`.
    pub(super) fn lds_tiles(
        &mut self,
        name: String,
        function: Generic,
        location: Location,
    ) -> Result<Place, Value> {
        let is_ring = function.name == "lds_ring";
        let ([element, rows, columns], slots) = if is_ring {
            let [element, rows, columns, slots] = self.generics(function, ["T", "ROWS", "COLS", "SLOTS"])?;
            ([element, rows, columns], self.generic_number(slots))
        } else {
            (self.generics(function, ["T", "ROWS", "COLS"])?, Ok(Static::Number(1)))
        };
        let (element, rows, columns) = (
            self.generic_element(element).and_then(|ty| self.stored_element(ty, Extent::of(element))),
            self.generic_number(rows),
            self.generic_number(columns),
        );
        let (shape, spread) = ([rows?, columns?], Spread::Group);
        let ty = Type::array(Type::tile(element?, shape.clone(), spread), slots?);
        let lds = self.graph.declarations.lds.push(LdsData { name, ty, synchronised: !is_ring, location });
        let slot = (!is_ring).then(|| self.number(0, location));
        Ok(self.shared_place(
            Shared { view: LdsView::whole(lds, shape), slot, piece: None },
            Mutability::Mutable,
            location,
        ))
    }

    /// `ring[index]`.
    pub(in crate::lower) fn slot(&mut self, place: Place, index: &Expr, location: Location) -> Place {
        let Root::Shared(ring) = place.root else { unreachable!("the caller has a ring") };
        let index = self.operand(index);
        let slot = Some(self.narrowed(index, Surface::Index));
        Place { name: place.name, ..self.shared_place(Shared { slot, ..ring }, place.mutability, location) }
    }

    /// The view of an LDS tile that is no ring, and the three operands that it takes.
    pub(super) fn lds_operands(&mut self, shared: &Shared, location: Location) -> (LdsView, Vec<Operand>) {
        let piece = shared.piece.unwrap_or_else(|| [self.number(0, location); 2]);
        (shared.view.clone(), shared.slot.into_iter().chain(piece).collect())
    }

    fn part(&mut self, whole: Shared, generic: Generic, arguments: &[&Expr]) -> Result<Shared, Value> {
        let (name, location) = (generic.name, self.locate(generic.name));
        self.check_arity(name, arguments.len(), 2)?;
        let [rows, columns] = self.generics(generic, ["ROWS", "COLS"])?.map(|side| self.generic_number(side));
        let word = name.to_string();
        let spread = if word.starts_with("wave") { Spread::Wave } else { whole.view.spread };
        let counting = if word.ends_with("_at") { Counting::Elements } else { Counting::Pieces };
        let mut view = LdsView { lds: whole.view.lds, shape: [rows?, columns?], spread, counting };
        let mut piece = [0, 1].map(|dim| {
            let position = self.operand(arguments[dim]);
            self.narrowed(position, Surface::Index)
        });
        if let Some(outer) = whole.piece {
            let tiles = [&view, &whole.view].map(|view| Operand {
                value: self.graph.add_value(
                    Type::tile(Scalar::U8, view.shape.clone(), spread),
                    Definition::Constant(0),
                    location,
                ),
                location,
            });
            self.emit(Operation::Surface(Surface::Fits), &tiles, location);
            piece =
                [0, 1].map(|dim| self.nested_start(dim, [(&whole.view, outer[dim]), (&view, piece[dim])]));
            view.counting = Counting::Elements;
        }
        Ok(Shared { view, piece: Some(piece), ..whole })
    }

    /// The row or column of the whole tile at which a view of a view starts, given the position of each. It is out of
    /// range if either is.
    fn nested_start(&mut self, dim: usize, views: [(&LdsView, Operand); 2]) -> Operand {
        use Operator::*;
        let (ty, location) = (&self.graph.declarations.lds[views[0].0.lds].ty, views[1].1.location);
        let Type::Array(ring) = ty else { unreachable!("an LDS tile is an array") };
        let whole = ring.0.as_tile().expect("its slots are tiles").shape[dim].clone();
        let (mut room, mut sum) = (self.fixed_value(&whole, location), self.number(0, location));
        let beyond = self.number(MAX_TILE_SIDE, location);
        for (view, position) in views {
            let (mut start, side) = (
                self.assign(Min, &[position, beyond], location),
                self.fixed_value(&view.shape[dim], location),
            );
            if view.counting == Counting::Pieces {
                start = self.assign(Mul, &[start, side], location);
            }
            let end = self.assign(Add, &[start, side], location);
            let is_inside = self.assign(Compare(Comparison::Le), &[end, room], location);
            let start = self.assign(Select, &[is_inside, start, beyond], location);
            (room, sum) = (side, self.assign(Add, &[sum, start], location));
        }
        sum
    }

    pub(super) fn shared_method(
        &mut self,
        shared: Shared,
        place: &Place,
        generic: Generic,
        arguments: &[&Expr],
    ) -> Lowered {
        let (name, location, word) = (generic.name, self.locate(generic.name), generic.name.to_string());
        let Some(slot) = shared.slot else {
            return Err(
                self.error_at(place.location, "a ring has several tiles; choose one, as in `ring[slot]`")
            );
        };
        let count = match word.as_str() {
            "load" | "wait" => 0,
            "store" => 1,
            _ if word.starts_with("copy") => 3,
            _ => {
                let part = self.part(shared, generic, arguments)?;
                let part = self.shared_place(part, place.mutability, location);
                return Ok(Some(self.load(&part).value));
            }
        };
        self.check_arity(name, arguments.len(), count)?;
        self.generics(generic, [])?;
        let (view, mut operands) = self.lds_operands(&shared, location);
        if count > 0 && place.mutability != Mutability::Mutable {
            let owner = &self.graph.declarations.lds[view.lds].name;
            self.error_at(place.location, format!("cannot write to `{owner}`, which is not `mut` here"));
        }
        let (matrix, values) = arguments.split_at(usize::from(count == 3));
        let from = matrix.first().map(|matrix| self.matrix(matrix)).transpose()?;
        operands.extend(if from.is_some() {
            self.placed_operands(name, values)
        } else {
            self.operands_of(values)
        });
        self.note(Event::Use, place);
        match (from, word.as_str()) {
            (Some(from), _) => {
                let (route, asynchronous) = (self.choices.route, word.ends_with("async"));
                let copy = TileCopy { to: view, from: from.access(), route, asynchronous };
                self.access_matrices(TileOp::Copy(copy), &[from], operands, None, location);
            }
            (None, "store") => _ = self.emit(operation(TileOp::StoreLds(view)), &operands, location),
            (None, "wait") => _ = self.emit(operation(TileOp::Wait(view.lds)), &[slot], location),
            _ => return Ok(Some(self.compute(operation(TileOp::LoadLds(view)), &operands, location).value)),
        }
        Ok(None)
    }
}
