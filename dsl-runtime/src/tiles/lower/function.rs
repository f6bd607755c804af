//! Lowers the operations that apply a user's function (see [`Apply`]), by copying the function for each use that a lane
//! has for it. This file has those copies, and maps. `fold.rs` has reductions and scans, and `sort.rs` sorts.
//!
//! Two kinds of slot need care:
//!
//! - Padding holds unspecified values. Arithmetic may run on them, but a function that could trap, loop for ever or touch
//!   memory is branched around.
//! - Where several lanes hold an element and [`Copies::First`] applies, the others skip the function, and then fetch its
//!   results from the first.
//!
//! Takes the lane's shares of the operands, all in one layout, and gives its shares of the results.

use super::Lowerer;
use super::convert::Converter;
use super::fold::{self, Items};
use super::sort;
use super::threads::{Edge, is_first_copy};
use crate::ir::*;
use crate::opt::builder::Builder;
use crate::opt::fragment::Fragment;
use crate::opt::rewrite::{Outcome, Rewriter};
use crate::tiles::layout::{Point, TileLayout, positions};

/// The tiles that a node gives, and its last carried values. `produced` is the layout of those tiles.
pub(super) fn apply(
    r: &mut Rewriter,
    lowerer: &mut Lowerer,
    data: &NodeData,
    tiles: &[Fragment],
    [layout, produced]: [&TileLayout; 2],
) -> Outcome<(Vec<Fragment>, Values)> {
    let (apply, body) = (data.operation.apply().expect("it applies a function"), data.regions[0]);
    let carried = r.flatten(&data.operands[tiles.len()..]);
    let items = Items::of(&mut r.builder, tiles, layout.clone());
    let is_total = is_total(r.old, &r.builder.graph.declarations, body);
    let mut function = Function { r, lowerer, body, is_total };
    let items = match apply {
        Apply::Map { copies, .. } => {
            let made = &data.results[..data.results.len() - carried.len()];
            let types: Vec<Scalar> = made.iter().map(|&result| function.r.old.scalar(result)).collect();
            return function.map(items, carried, &types, copies);
        }
        Apply::Reduce(dim) => fold::reduce(&mut function, items, dim)?,
        Apply::Scan(dim) => fold::scan(&mut function, items, dim)?,
        Apply::Sort(dim) => sort::sort(&mut function, items, dim, produced.size[dim])?,
    };
    let (tiles, b) = (items.tiles(&function.r.builder), &mut function.r.builder);
    let tiles = tiles.iter().map(|tile| function.lowerer.converter.convert(b, tile, &items.layout, produced));
    Ok((tiles.collect(), carried))
}

/// Whether a function is harmless on any arguments.
fn is_total(graph: &Graph, declarations: &Declarations, body: Region) -> bool {
    graph.all_operations(body, |operation| {
        let touches_memory = operation.access().is_some() || operation.tile().is_some();
        !operation.is_loop() && !touches_memory && declarations.effect(operation) == Effect::None
    })
}

/// A user's function, with the means to build code around it.
pub(super) struct Function<'a, 'old, 'layouts> {
    pub r: &'a mut Rewriter<'old>,
    pub lowerer: &'a mut Lowerer<'layouts>,
    body: Region,
    is_total: bool,
}

impl Function<'_, '_, '_> {
    /// Builds one copy of the function. `like` are any values of the types that it yields.
    fn call(&mut self, arguments: &[Value], like: &[Value]) -> Outcome<Values> {
        let (origin, r) = (self.r.builder.origin, &mut *self.r);
        let block = r.builder.open(Operation::Block, &[]);
        r.builder.enter(&block);
        // The `return` after a trap never runs. Leaving only this block shows that all lanes reach what follows.
        r.retarget_with(r.old.root, block.node, like);
        r.bind_all(self.lowerer, &r.old.regions[self.body].parameters, arguments);
        let yielded = r.inline(self.lowerer, self.body)?;
        r.retarget(r.old.root, r.builder.graph.root);
        r.builder.leave(&yielded);
        let results = r.builder.close(block);
        r.builder.origin = origin;
        match r.builder.reachable() {
            true => Ok(results),
            false => Err(Diagnostic::new(origin.location, "this function of a tile's elements never ends")),
        }
    }

    /// What `build` gives where the condition holds, and `otherwise` elsewhere.
    fn when(
        &mut self,
        condition: Value,
        otherwise: &[Value],
        build: impl FnOnce(&mut Self) -> Outcome<Values>,
    ) -> Outcome<Values> {
        let known = self.r.builder.ranges[condition].single();
        if known == Some(0) {
            return Ok(otherwise.into());
        }
        if known.is_some() || self.is_total {
            let built = build(self)?;
            return Ok(built
                .iter()
                .zip(otherwise)
                .map(|(&yes, &no)| self.r.builder.select(condition, yes, no))
                .collect());
        }
        let open = self.r.builder.open(Operation::Conditional(None), &[condition]);
        self.r.builder.enter(&open);
        let built = build(self)?;
        let b = &mut self.r.builder;
        b.leave(&built);
        b.enter(&open);
        b.leave(otherwise);
        Ok(b.close(open))
    }

    /// The function of two items where the condition holds, and `otherwise` elsewhere. The second item is in the slot `at`.
    /// If that is padding, the result is unspecified.
    pub fn of_pair(
        &mut self,
        pair: [&Values; 2],
        (layout, at): (&TileLayout, Point),
        condition: Value,
        otherwise: &[Value],
    ) -> Outcome<Values> {
        let is_safe = self.is_safe(layout, at);
        let condition = self.r.builder.op(Operator::And, &[condition, is_safe]);
        self.when(condition, otherwise, |this| this.call(&[&pair[0][..], pair[1]].concat(), otherwise))
    }

    /// Whether the function may run for the slot `at`.
    fn is_safe(&mut self, layout: &TileLayout, at: Point) -> Value {
        if self.is_total { self.r.builder.bool(true) } else { is_element(&mut self.r.builder, layout, at) }
    }

    /// Runs the function for each slot. `types` are the elements of the tiles that it makes.
    fn map(
        &mut self,
        Items { slots, layout }: Items,
        mut carried: Values,
        types: &[Scalar],
        copies: Copies,
    ) -> Outcome<(Vec<Fragment>, Values)> {
        let b = &mut self.r.builder;
        let zeros: Values = types.iter().map(|&ty| b.constant(ty, 0)).collect();
        let is_runner = if copies == Copies::First { is_first_copy(b, &layout) } else { b.bool(true) };
        let mut work = Vec::new();
        for (at, item) in positions(&layout.slots).into_iter().zip(slots) {
            let is_wanted = if carried.is_empty() {
                self.is_safe(&layout, at)
            } else {
                is_element(&mut self.r.builder, &layout, at)
            };
            work.push((self.r.builder.op(Operator::And, &[is_runner, is_wanted]), item));
        }
        let mut made = Vec::new();
        // Neighbouring slots with one condition share a branch, so that their loads overlap.
        for run in work.chunk_by(|a, b| a.0 == b.0) {
            let skipped: Values = run.iter().flat_map(|_| &zeros).chain(&carried).copied().collect();
            let results = self.when(run[0].0, &skipped, |this| {
                let (mut made, mut carried) = (Values::new(), carried.clone());
                for (_, item) in run {
                    let like = [&zeros[..], &carried].concat();
                    let yielded = this.call(&[&item[..], &carried].concat(), &like)?;
                    made.extend_from_slice(&yielded[..zeros.len()]);
                    carried = yielded[zeros.len()..].into();
                }
                made.extend(carried);
                Ok(made)
            })?;
            let (elements, last) = results.split_at(results.len() - carried.len());
            made.extend_from_slice(elements);
            carried = last.into();
        }
        let b = &mut self.r.builder;
        let tile = |(index, &ty): (usize, &Scalar)| {
            let tile =
                Fragment::of_elements(ty, made.iter().copied().skip(index).step_by(types.len()).collect());
            if copies == Copies::First {
                from_first_copy(b, &mut self.lowerer.converter, tile, &layout)
            } else {
                tile
            }
        };
        Ok((types.iter().enumerate().map(tile).collect(), carried))
    }
}

/// Whether the slot `at` lies before the tile's edge along `dim`.
pub fn is_inside(b: &mut Builder, layout: &TileLayout, at: Point, dim: Dim) -> Value {
    match Edge::of(b, layout, dim) {
        Some(edge) => edge.contains(b, at[dim]),
        None => b.bool(true),
    }
}

/// Whether the slot `at` holds an element, and not padding.
fn is_element(b: &mut Builder, layout: &TileLayout, at: Point) -> Value {
    let tests = Dim::BOTH.map(|dim| is_inside(b, layout, at, dim));
    b.op(Operator::And, &tests)
}

/// Gives each lane the share of the first lane that holds the same elements.
fn from_first_copy(
    b: &mut Builder,
    converter: &mut Converter,
    mut tile: Fragment,
    layout: &TileLayout,
) -> Fragment {
    if layout.lanes.contains(&None) {
        let owned =
            layout.lanes.iter().enumerate().map(|(bit, owner)| u64::from(owner.is_some()) << bit).sum();
        let number = b.number_in_group();
        let first = b.op_constant(Operator::And, number, owned);
        let words = tile.words(b).into_iter();
        let fetch =
            |word| b.operation(Operation::Wave(WaveOp::Shuffle), &[word, first], &[Scalar::U32.into()])[0];
        tile.parts = words.map(fetch).collect();
        tile.parts = tile.elements(b);
    }
    if layout.waves.contains(&None) { converter.share_first_wave(b, &tile, layout) } else { tile }
}
