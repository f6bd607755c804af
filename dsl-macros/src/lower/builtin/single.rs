//! Lowers `m[row][col]`: one element of a matrix, a tensor, an LDS tile or a tile in registers, as a place.
//!
//! None of these has rows that could be a value or a slice. So the first index gives a [`Row`], which only a second index can take.

use super::matrices::{Strided, StridedKind};
use super::shared::{Shared, SharedKind};
use super::tiles::operation;
use crate::lower::place::{Mutability, Place, Root};
use crate::lower::{Lowerer, Operand};
use syn::Expr;
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Shape, Term};

/// What an element is a part of.
#[derive(Clone)]
enum Whole {
    Matrix(Strided),
    Lds(Shared),
    Tile(Operand),
}

/// `m[row]`.
pub struct Row {
    of: Place,
    row: Operand,
}

/// An element at a row and a column, which are `u32`s.
#[derive(Clone)]
pub struct Single {
    whole: Whole,
    position: [Operand; 2],
}

/// What is known at compile time of a [`Single`] in memory.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum SingleKind {
    Matrix(StridedKind),
    Lds(SharedKind),
}

impl SingleKind {
    /// `part` gives each of the parts of [`Single::taken_apart`] in turn.
    pub fn with(self, mut part: impl FnMut() -> Operand) -> Single {
        let whole = match self {
            SingleKind::Matrix(kind) => Whole::Matrix(kind.with(&mut part)),
            SingleKind::Lds(kind) => Whole::Lds(kind.with(&mut part)),
        };
        Single { whole, position: [part(), part()] }
    }
}

impl Single {
    /// Its kind, and what is known only at run time.
    pub fn taken_apart(&self) -> (SingleKind, Vec<Operand>) {
        let (kind, parts) = match &self.whole {
            Whole::Matrix(matrix) => (SingleKind::Matrix(matrix.kind()), matrix.parts()),
            Whole::Lds(shared) => (SingleKind::Lds(shared.kind()), shared.parts()),
            Whole::Tile(_) => unreachable!("it cannot be written, so a reference to it is a copy"),
        };
        (kind, parts.into_iter().chain(self.position).collect())
    }

    pub fn lds(&self) -> Option<Lds> {
        if let Whole::Lds(shared) = &self.whole { Some(shared.lds()) } else { None }
    }
}

impl Lowerer<'_> {
    /// Whether an index into the place selects a row.
    pub(in crate::lower) fn has_rows(&mut self, place: &Place) -> bool {
        match &place.root {
            Root::Strided(view) => view.rank() == 2,
            Root::Shared(shared) => !shared.is_ring(),
            _ => matches!(self.shape(place.ty), Shape::Tile(..)),
        }
    }

    pub(in crate::lower) fn row(&mut self, of: Place, index: &Expr) -> Row {
        let row = self.operand(index);
        Row { of, row: self.narrowed(row, Surface::Index) }
    }

    /// Reports a row that is used without a column.
    pub(in crate::lower) fn refuse_row(&mut self, row: Row, location: Location) -> Place {
        let part = match row.of.root {
            Root::Strided(_) => "view(row, 0, 1, cols)",
            _ => "subtile::<1, COLS>(row, 0)",
        };
        if !self.is_mistake(row.row.value) {
            self.error_at(location, format!("this takes two indexes, `[row][col]`; a whole row is `{part}`"));
        }
        self.mistaken_place(location)
    }

    pub(in crate::lower) fn single(
        &mut self,
        Row { of, row }: Row,
        index: &Expr,
        location: Location,
    ) -> Place {
        let column = self.operand(index);
        let position = [row, self.narrowed(column, Surface::Index)];
        let (whole, element, mutability) = match (of.root.clone(), self.shape(of.ty)) {
            (Root::Strided(view), Shape::Record(it)) => (Whole::Matrix(view), it.arguments[0], of.mutability),
            (Root::Shared(view), Shape::Record(it)) => (Whole::Lds(view), it.arguments[0], of.mutability),
            (_, Shape::Tile(element, _)) => (Whole::Tile(self.load(&of)), element, Mutability::Shared),
            _ => return self.mistaken_place(location),
        };
        let place = Place::new(Root::Single(Single { whole, position }), element, mutability, location);
        Place { name: of.name, local: of.local, ..place }
    }

    pub(in crate::lower) fn load_single(&mut self, single: &Single, ty: Term, location: Location) -> Operand {
        let (own, whole) = match &single.whole {
            Whole::Matrix(view) => {
                let (own, position) = (TileOp::LoadElement(view.access()), single.position.into());
                let value =
                    self.access_matrices(own, std::slice::from_ref(view), position, Some(ty), location);
                return Operand { value: value.expect("a load has a result"), location };
            }
            Whole::Lds(shared) => {
                let (view, operands) = self.lds_operands(shared, location);
                (TileOp::LoadLdsElement(view), operands)
            }
            &Whole::Tile(tile) => (TileOp::Element, vec![tile]),
        };
        self.compute_as(operation(own), &[&whole[..], &single.position].concat(), ty, location)
    }

    pub(in crate::lower) fn store_single(&mut self, single: &Single, place: &Place, value: Operand) {
        if let Whole::Tile(_) = single.whole {
            let advice = "use `set_subtile_at`, or a mask's `select`";
            self.error_at(
                place.location,
                format!("one element of a tile in registers cannot be assigned to; {advice}"),
            );
            return;
        }
        if !self.require_mutable(place) {
            return;
        }
        let operands = [&single.position[..], &[self.coerce(value, place.ty)]].concat();
        if let Whole::Matrix(view) = &single.whole {
            let own = TileOp::StoreElement(view.access());
            self.access_matrices(own, std::slice::from_ref(view), operands, None, place.location);
        } else if let Whole::Lds(shared) = &single.whole {
            let (view, whole) = self.lds_operands(shared, place.location);
            self.emit(operation(TileOp::StoreLdsElement(view)), &[whole, operands].concat(), place.location);
        }
    }
}
