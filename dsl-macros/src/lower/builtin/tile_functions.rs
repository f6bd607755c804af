//! Lowers the application of a closure or a function to the elements of tiles (see [`Apply`]). The prelude's `tiles.rs` has
//! the methods that lead here.
//!
//! The node takes the tiles one by one, however the user has put them in tuples, and the call is inlined into its region.
//! `ssa` later has a map carry the variables that the call changes, as it does a loop.

use super::tiles::operation;
use crate::lower::function::Call;
use crate::lower::{Lowered, Lowerer, Operand};
use wavesmith_runtime::ir::*;
use wavesmith_runtime::typeck::{Shape, Term};

impl Lowerer<'_> {
    /// `apply` is `None` for a map.
    pub(super) fn apply_to_tiles(
        &mut self,
        apply: Option<Apply>,
        [given, function]: [Operand; 2],
        location: Location,
    ) -> Lowered {
        let (Some(outer), tiles) = (self.region, self.tuple_leaves(given)) else {
            return Err(self.mistake());
        };
        for tile in &tiles {
            let ty = self.term(tile.value);
            if self.is_error(ty) {
                return Err(self.mistake());
            } else if !matches!(self.shape(ty), Shape::Tile(..)) {
                let ty = self.describe(ty);
                return Err(self.error_at(location, format!("this takes tiles, but is given a `{ty}`")));
            }
        }
        let apply = apply.unwrap_or(Apply::Map { tiles: tiles.len() as u16, copies: Copies::First });
        // A closure may change what it owns, and the next element must see that.
        let (function, name) = (self.variable_place(None, function), self.word("closure", location));
        let node = self.append(operation(TileOp::Apply(apply)), &tiles, location);
        self.events.open_loop(node);
        let region = self.enter(node, Some(outer));
        let items = if apply.along().is_some() { 2 } else { 1 };
        for _ in 0..items * tiles.len() {
            let element = self.terms().unknown();
            let parameter = self.add_value(element, Definition::Parameter(region), location);
            self.graph.regions[region].parameters.push(parameter);
        }
        self.inference.enter_function(&self.graph, &self.operands, node);
        let (shape, mut elements) =
            (self.term(given.value), self.graph.regions[region].parameters.clone().into_iter());
        let arguments: Vec<_> = (0..items).map(|_| self.tuple_like(shape, &mut elements, location)).collect();

        let returned = self.call_value(function, Call::of_values(&name, &arguments));
        let returned = self.value_of(returned, location);
        let item = self.term(arguments[0].value);
        let is_sound = !self.is_mistake(returned.value) || self.region.is_none();
        let yields = match apply {
            Apply::Map { .. } | Apply::Sort(_) => vec![returned],
            _ if is_sound && self.expect(returned, item) => self.tuple_leaves(returned),
            _ => vec![Operand { value: self.mistake(), location }; tiles.len()],
        };
        self.leave(ExitKind::Yield, &Vec::from_iter(yields.iter().map(|it| it.value)), location);

        self.region = Some(outer);
        for _ in 0..if apply.along().is_some() { tiles.len() } else { 1 } {
            let unknown = self.terms().unknown();
            self.add_result(node, unknown);
        }
        self.inference.leave_function(&self.graph, &self.operands, node);
        let mut results = self.graph.nodes[node].results.clone().into_iter();
        Ok(if apply.along().is_some() {
            Some(self.tuple_like(shape, &mut results, location).value)
        } else {
            results.next()
        })
    }

    /// Reports the first tile among the operands of `name`, which takes only numbers.
    pub(in crate::lower) fn refuse_tiles(&mut self, operands: &[Operand], name: &str) -> Result<(), Value> {
        let Some(tile) = operands.iter().find(|it| matches!(self.shape_of(it.value), Shape::Tile(..))) else {
            return Ok(());
        };
        let message = format!(
            "{name} cannot take a whole tile; apply it to each element with `map`, as in `t.map(|x| ..)`"
        );
        Err(self.error_at(tile.location, message))
    }

    /// The types of a tuple's fields. `None` for `()`, and for any other type.
    fn field_terms(&mut self, ty: Term) -> Option<Vec<Term>> {
        let tuple =
            self.instance(ty).filter(|it| it.record.kind == RecordKind::Tuple && it.fields().len() > 0)?;
        Some(tuple.fields().collect())
    }

    /// The value itself, or all that is in it if it is a tuple.
    fn tuple_leaves(&mut self, whole: Operand) -> Vec<Operand> {
        let ty = self.term(whole.value);
        let Some(fields) = self.field_terms(ty) else { return vec![whole] };
        let leaves = |index| {
            let field = self.field(whole, index);
            self.tuple_leaves(field)
        };
        (0..fields.len()).flat_map(leaves).collect()
    }

    /// The inverse: puts the next values in tuples that nest as those of `shape` do.
    fn tuple_like(
        &mut self,
        shape: Term,
        leaves: &mut impl Iterator<Item = Value>,
        location: Location,
    ) -> Operand {
        let Some(fields) = self.field_terms(shape) else {
            return Operand { value: leaves.next().expect("there is one for each tile"), location };
        };
        let fields: Vec<_> =
            fields.into_iter().map(|field| self.tuple_like(field, leaves, location)).collect();
        self.tuple_of(&fields, location)
    }
}
