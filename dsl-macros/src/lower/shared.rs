//! Lowers LDS tiles, rings of them, and views of their parts.
//!
//! None of these is a value. An expression that names one is recognised by its syntax and the name at its root.

use super::drops::Local;
use super::tiles::{Generic, operation};
use super::{Lowered, Lowerer, Operand, UNKNOWN, as_ident, unborrowed};
use crate::builtins::Owner;
use crate::scope::{Binding, name_of};
use crate::suggest;
use syn::{Expr, ExprMethodCall, PatIdent};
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
    mutable: bool,
    /// The names that it is reached through and that are dropped somewhere.
    locals: Vec<Local>,
    /// Whether it is what `lds_tile` or `lds_ring` gave, so that dropping it frees the memory.
    is_owner: bool,
}

impl Shared {
    /// `None` if it cannot be written, and must be.
    pub fn lend(self, mutable: bool) -> Option<Shared> {
        (self.mutable || !mutable).then_some(Shared { mutable, ..self })
    }

    /// The name, element and numbers of its type, as a function's parameter has it.
    pub fn written_type(&self, declarations: &Declarations) -> (&'static str, Scalar, Vec<Static>) {
        let (ty, shape) = (&declarations.lds[self.view.lds].ty, self.view.shape.to_vec());
        match (ty, self.slot) {
            (Type::Array(ring), None) => ("LdsRing", ty.scalar(), [shape, vec![ring.1.clone()]].concat()),
            _ => ("LdsTile", ty.scalar(), shape),
        }
    }

    pub fn owned(&self) -> Option<Lds> {
        self.is_owner.then_some(self.view.lds)
    }
}

fn is_view(call: &ExprMethodCall) -> bool {
    METHODS.iter().any(|name| name.contains("subtile") && call.method == name)
}

impl Lowerer<'_> {
    /// `let name = lds_tile::<T, R, C>()`, or `lds_ring::<T, R, C, N>()`.
    pub(super) fn declare_shared(&mut self, name: &PatIdent, function: Generic, call: &Expr) -> Binding {
        let location = self.spans.locate(call);
        self.allocate(name, function, location).map_or_else(Binding::Value, |shared| self.keep_shared(shared))
    }

    pub(super) fn keep_shared(&mut self, shared: Shared) -> Binding {
        self.shared.push(shared);
        Binding::Shared(self.shared.len() - 1)
    }

    fn allocate(&mut self, name: &PatIdent, function: Generic, location: Location) -> Result<Shared, Value> {
        let is_ring = function.name == "lds_ring";
        let ([element, rows, columns], slots) = if is_ring {
            let [element, rows, columns, slots] = self.generics(function, ["T", "ROWS", "COLS", "SLOTS"])?;
            ([element, rows, columns], self.generic_number(slots))
        } else {
            (self.generics(function, ["T", "ROWS", "COLS"])?, Ok(Static::Number(1)))
        };
        let (element, rows, columns) =
            (self.stored_element(element), self.generic_number(rows), self.generic_number(columns));
        let (shape, spread) = ([rows?, columns?], Spread::Group);
        let ty = Type::array(Type::tile(element?, shape.clone(), spread), slots?);
        let data = LdsData { name: name_of(&name.ident), ty, synchronised: !is_ring, location };
        Ok(Shared {
            view: LdsView::whole(self.graph.declarations.lds.push(data), shape),
            slot: (!is_ring).then(|| self.number(0, location)),
            piece: None,
            mutable: name.mutability.is_some(),
            locals: Vec::new(),
            is_owner: true,
        })
    }

    pub(super) fn names_shared(&self, mut expr: &Expr) -> bool {
        loop {
            expr = match unborrowed(expr) {
                Expr::Index(index) => &index.expr,
                Expr::MethodCall(call) if is_view(call) => &call.receiver,
                root => {
                    let binding = as_ident(root).and_then(|name| self.scope.peek(&name_of(name)));
                    return matches!(binding, Some(Binding::Shared(_)));
                }
            };
        }
    }

    /// An expression for which [`Self::names_shared`] holds.
    pub(super) fn shared(&mut self, expr: &Expr) -> Result<Shared, Value> {
        match unborrowed(expr) {
            Expr::Index(index) => match self.shared(&index.expr)? {
                ring @ Shared { slot: None, .. } => {
                    Ok(Shared { slot: Some(self.operand(&index.index)), ..ring })
                }
                _ => Err(self.error(expr, "only a ring is indexed; a part of an LDS tile is a `subtile`")),
            },
            Expr::MethodCall(call) => {
                let (whole, _) = self.shared_tile(&call.receiver)?;
                self.part(whole, call)
            }
            root => {
                let name = as_ident(root).expect("the root is a name");
                let Some(Binding::Shared(index)) = self.scope.resolve(name) else {
                    unreachable!("the root names LDS");
                };
                let shared = self.shared[index].clone();
                Ok(Shared { is_owner: false, locals: self.reached_through(name, &shared.locals), ..shared })
            }
        }
    }

    /// With its slot, since it is no whole ring.
    fn shared_tile(&mut self, expr: &Expr) -> Result<(Shared, Operand), Value> {
        let shared = self.shared(expr)?;
        let slot = shared
            .slot
            .ok_or_else(|| self.error(expr, "a ring has several tiles; choose one, as in `ring[slot]`"))?;
        Ok((shared, slot))
    }

    fn part(&mut self, whole: Shared, call: &ExprMethodCall) -> Result<Shared, Value> {
        let (name, location) = (&call.method, self.spans.locate(&call.method));
        self.note_member(Owner::LdsTile, name);
        self.check_arity(name, call.args.len(), 2)?;
        let [rows, columns] =
            self.generics(call.into(), ["ROWS", "COLS"])?.map(|side| self.generic_number(side));
        let word = name.to_string();
        let spread = if word.starts_with("wave") { Spread::Wave } else { whole.view.spread };
        let counting = if word.ends_with("_at") { Counting::Elements } else { Counting::Pieces };
        let mut view = LdsView { lds: whole.view.lds, shape: [rows?, columns?], spread, counting };
        let mut piece = [0, 1].map(|dim| self.operand(&call.args[dim]));
        if let Some(outer) = whole.piece {
            let tiles = [&view, &whole.view].map(|view| Operand {
                value: self.witness(Type::tile(Scalar::U8, view.shape.clone(), spread)),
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
            self.ascribe(position, Scalar::U32);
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

    pub(super) fn shared_method(&mut self, call: &ExprMethodCall, arguments: &[&Expr]) -> Lowered {
        let (name, location) = (&call.method, self.spans.locate(&call.method));
        let (Shared { view, piece, mutable, locals, .. }, slot) = self.shared_tile(&call.receiver)?;
        self.note_member(Owner::LdsTile, name);
        let word = name.to_string();
        let count = match word.as_str() {
            "load" | "wait" => 0,
            "store" => 1,
            _ if word.starts_with("copy") && METHODS.contains(&word.as_str()) => 3,
            _ if is_view(call) => {
                return Err(self.error(name, "a part of an LDS tile is not a value; `load()` it"));
            }
            _ => return Err(self.error(name, suggest::unknown("method of LDS tiles", &word, &METHODS))),
        };
        self.check_arity(name, arguments.len(), count)?;
        self.generics(call.into(), [])?;
        if count > 0 && !mutable {
            let owner = &self.graph.declarations.lds[view.lds].name;
            self.error(&*call.receiver, format!("cannot write to `{owner}`, which is not `mut` here"));
        }
        let mut operands = vec![slot];
        operands.extend(piece.unwrap_or_else(|| [self.number(0, location); 2]));
        let (matrix, values) = arguments.split_at(usize::from(count == 3));
        let from = matrix.first().map(|matrix| self.matrix(matrix)).transpose()?;
        operands.extend(if from.is_some() {
            self.placed_operands(name, values)
        } else {
            self.operands_of(values)
        });
        self.note_uses(&locals);
        match (from, word.as_str()) {
            (Some(from), _) => {
                let copy = TileCopy {
                    to: view,
                    from: from.access(),
                    route: self.choices.route,
                    asynchronous: word.ends_with("async"),
                };
                self.access_matrices(TileOp::Copy(copy), &[from], operands, location)
            }
            (None, "store") => self.emit(operation(TileOp::StoreLds(view)), &operands, location),
            (None, "wait") => self.emit(operation(TileOp::Wait(view.lds)), &[slot], location),
            _ => {
                return Ok(Some(
                    self.compute(operation(TileOp::LoadLds(view)), &operands, UNKNOWN, location).value,
                ));
            }
        };
        Ok(None)
    }
}
