//! Lowers tiles: replaces each tile by one lane's share of it, a [`Fragment`], and each tile operation by the
//! code that one lane runs.
//!
//! Takes a graph in which every operand has the layout that its use needs, and whose async waits and barriers
//! are in place. Gives a graph with no tiles, in which LDS tiles are arrays of bytes. It fails if an LDS tile
//! is too large for the target.
//!
//! This file has the rewrite, and the operations that only rearrange a lane's own elements. The rest are in:
//!
//! | File | Job |
//! |---|---|
//! | `elements.rs` | Element-wise arithmetic |
//! | `mma.rs` | MMAs |
//! | `reduce.rs` | Reductions |
//! | `function.rs`, `fold.rs`, `sort.rs` | Maps, reductions, scans and sorts with the user's own functions |
//! | `subtile.rs` | Subtiles of tiles in registers |
//! | `rearrange.rs` | Reshapes, repeats, joins and splits, a wave's subtile, and one element of a tile in registers |
//! | `staging.rs` | Fetches of any element by any lane, through LDS |
//! | `single.rs` | Loads and stores of single elements in memory |
//! | `convert.rs` | Layout conversions: chooses a method, and makes those that go through LDS |
//! | `permute.rs` | Layout conversions within a wave |
//! | `global/` | Loads, stores and atomics in global memory |
//! | `descriptor.rs` | Buffer descriptors, and the offsets that mask lanes outside a matrix |
//! | `arrays.rs` | The LDS arrays that hold LDS tiles |
//! | `lds.rs` | Loads and stores in LDS |
//! | `lds_dma.rs` | Copies from global memory straight to LDS |
//! | `inspect.rs` | Printing a tile, and finding a true element of a mask |
//! | `threads.rs` | A work-item's position in a tile |

mod arrays;
mod convert;
mod descriptor;
mod elements;
mod fold;
mod function;
mod global;
mod inspect;
mod lds;
mod lds_dma;
mod mma;
mod permute;
mod rearrange;
mod reduce;
mod single;
mod sort;
mod staging;
mod subtile;
mod threads;

use super::assign_layouts::Layouts;
use super::copies::dma_kind;
use super::layout::{Digit, Point, index_of, positions};
use super::matrix::all;
use super::mma_layout::OUTER;
use super::rearrange::Mapping;
use super::{Context, subtile_origin};
use crate::analysis::ranges::Ranges;
use crate::ir::*;
use crate::opt::builder::Builder;
use crate::opt::fragment::{Fragment, is_carried_packed, words_for};
use crate::opt::rewrite::{Outcome, Pass, Rewriter, rewrite};
use arrays::LdsAllocation;
use convert::Converter;
pub use convert::round_bytes;
use cranelift_entity::EntitySet;
use global::GlobalTile;
use lds::LdsPiece;
use lds_dma::DmaCopy;
use mma::Scales;
use rustc_hash::FxHashMap;
use subtile::Subtile;

/// Also returns the nodes that `sink` may move: the arithmetic and the LDS loads that tile operations became.
pub fn lower(
    mut graph: Graph,
    ranges: &Ranges,
    layouts: &Layouts,
    context: Context,
) -> Outcome<(Graph, EntitySet<Node>)> {
    let mut carried = EntitySet::new();
    let mut dma_kinds = FxHashMap::default();
    graph.walk(graph.body(), &mut |node, data| {
        carried.extend(data.operands.iter().copied().filter(|_| data.operation.is_loop()));
        carried.extend(
            data.regions.iter().flat_map(|&region| graph.regions[region].exit.values.iter().copied()),
        );
        if let Some(TileOp::Copy(TileCopy { to, route: Some(route), .. })) = data.operation.tile() {
            dma_kinds
                .extend(dma_kind(&graph.declarations, context.target, to, *route).map(|kind| (node, kind)));
        }
    });
    let allocations = arrays::allocate_lds_tiles(&mut graph, ranges, layouts, context)?;
    let (converter, movable) = (Converter::new(context), EntitySet::new());
    let packs_f32 = elements::packs_f32(&graph, context.target, None);
    let mut lowerer =
        Lowerer { context, layouts, allocations, dma_kinds, carried, converter, movable, packs_f32 };
    Ok((rewrite(graph, &mut lowerer)?.0, lowerer.movable))
}

struct Lowerer<'a> {
    context: Context,
    layouts: &'a Layouts,
    allocations: FxHashMap<Lds, LdsAllocation>,
    /// The LDS DMA instruction for each `Copy`.
    dma_kinds: FxHashMap<Node, DmaKind>,
    /// The values that enter or leave a region. Both ends must agree on whether such a tile's elements are
    /// packed into words.
    carried: EntitySet<Value>,
    converter: Converter,
    movable: EntitySet<Node>,
    /// Whether to use packed `f32` arithmetic at the current node.
    packs_f32: bool,
}

impl Pass for Lowerer<'_> {
    fn prologue(&mut self, b: &mut Builder) {
        // Built once at the entry, where it dominates every use.
        b.wave_id(self.context.target.wave_size());
    }

    fn parts(&self, graph: &Graph, value: Value) -> usize {
        match graph.values[value].ty.as_tile().map(|tile| tile.element.scalar()) {
            Some(element) if is_carried_packed(element) => words_for(element, self.layouts[value].len()),
            Some(_) => self.layouts[value].len(),
            None => 1,
        }
    }

    fn node(&mut self, r: &mut Rewriter, node: Node) -> Outcome {
        let data = &r.old.nodes[node];
        let result =
            data.results.first().copied().filter(|&result| r.old.values[result].ty.as_tile().is_some());
        let first_new = r.builder.graph.nodes.len();
        let tile = match (&data.operation, result) {
            (Operation::Assign(operator), Some(result)) => {
                Some(self.each_element(r, *operator, &data.operands, result))
            }
            (operation, _) if operation.apply().is_some() => return self.function(r, data),
            (Operation::Tile(operation), _) if operation.lds().is_some() => self.in_lds(r, node, operation),
            (Operation::Tile(operation), _) => self.operation(r, node, operation),
            (Operation::Deallocate(Some(lds)), _) if let Some(allocation) = self.allocations.get(lds) => {
                for &array in &allocation.arrays {
                    r.builder.operation(Operation::Deallocate(Some(array)), &[], &[]);
                }
                None
            }
            (operation, _) => {
                let outside = self.packs_f32;
                if operation.is_loop() {
                    self.packs_f32 = elements::packs_f32(r.old, self.context.target, Some(data.regions[0]));
                }
                self.converter.loops += usize::from(operation.is_loop());
                r.copy(self, node)?;
                self.packs_f32 = outside;
                self.converter.loops -= usize::from(operation.is_loop());
                None
            }
        };
        if let (Some(result), Some(tile)) = (result, tile) {
            self.bind(r, result, tile);
        }
        if data.regions.is_empty()
            && (data.operation.tile().is_some_and(|it| !it.is_single_access()) || result.is_some())
        {
            // The user's own arithmetic keeps its priority. Address arithmetic and packing may run at any.
            let is_user_arithmetic = matches!(data.operation.tile(), None | Some(TileOp::Reduce(..)));
            for (node, added) in r.builder.graph.nodes.iter_mut().skip(first_new) {
                let is_arithmetic = matches!(
                    added.operation,
                    Operation::Assign(_) | Operation::Packed(_) | Operation::BufferDescriptor
                );
                let is_lds_load = match &added.operation {
                    Operation::Load(access) => matches!(access.memory, Memory::Lds(_)),
                    _ => false,
                };
                added.origin.floats |= is_arithmetic && !is_user_arithmetic;
                self.movable.extend((is_arithmetic || is_lds_load).then_some(node));
            }
        }
        Ok(())
    }
}

impl Lowerer<'_> {
    /// The lowered form of a tile of the old graph.
    fn tile(&self, r: &Rewriter, value: Value) -> Fragment {
        Fragment {
            element: r.old.scalar(value),
            len: self.layouts[value].len(),
            parts: r.parts(value).to_vec(),
        }
    }

    fn bind(&self, r: &mut Rewriter, result: Value, tile: Fragment) {
        // The registers that the user has placed are the packed ones.
        let is_placed = r.old.values[result].file.is_some_and(|it| it.file.is_some());
        let parts = if self.carried.contains(result) || is_placed {
            tile.carried(&mut r.builder)
        } else {
            tile.parts
        };
        r.bind(result, &parts);
    }

    /// Lowers a node that applies the user's function.
    fn function(&mut self, r: &mut Rewriter, data: &NodeData) -> Outcome {
        let (first_new, layouts) = (r.builder.graph.nodes.len(), self.layouts);
        let tiles: Vec<Fragment> =
            data.operands.iter().filter(|&&it| Self::is_tile(r, it)).map(|&it| self.tile(r, it)).collect();
        let leading = data.results.first().filter(|&&it| Self::is_tile(r, it)).unwrap_or(&data.operands[0]);
        let (tiles, carried) =
            function::apply(r, self, data, &tiles, [&layouts[data.operands[0]], &layouts[*leading]])?;
        r.bind_all(self, &data.results[tiles.len()..], &carried);
        data.results.iter().zip(tiles).for_each(|(&result, tile)| self.bind(r, result, tile));
        let added = r.builder.graph.nodes.iter().skip(first_new);
        self.movable
            .extend(added.filter(|(_, it)| matches!(it.operation, Operation::Assign(_))).map(|it| it.0));
        Ok(())
    }

    fn is_tile(r: &Rewriter, value: Value) -> bool {
        r.old.values[value].ty.as_tile().is_some()
    }

    /// Lowers an element-wise operation. A scalar operand stands for every element.
    fn each_element(
        &self,
        r: &mut Rewriter,
        operator: Operator,
        operands: &[Value],
        result: Value,
    ) -> Fragment {
        let (element, len) = (r.old.scalar(result), self.layouts[result].len());
        let elements = |&operand: &Value| {
            if Self::is_tile(r, operand) {
                self.tile(r, operand).elements(&mut r.builder)
            } else {
                vec![r.value(operand); len]
            }
        };
        let operands: Vec<Vec<Value>> = operands.iter().map(elements).collect();
        Fragment::of_elements(
            element,
            elements::apply(&mut r.builder, self.packs_f32, operator, element, &operands),
        )
    }

    /// Lowers an operation that names no LDS tile. Returns its result if that is a tile.
    fn operation(&mut self, r: &mut Rewriter, node: Node, operation: &TileOp) -> Option<Fragment> {
        let (data, layouts) = (&r.old.nodes[node], self.layouts);
        let old = &data.operands[..];
        let scalars: Values = old.iter().map(|&operand| r.parts(operand)[0]).collect();
        let tiles: Vec<Option<Fragment>> =
            old.iter().map(|&operand| Self::is_tile(r, operand).then(|| self.tile(r, operand))).collect();
        let tile = |i: usize| tiles[i].as_ref().expect("it is a tile");
        let (b, result) = (&mut r.builder, || &layouts[data.results[0]]);
        let graph = r.old;
        let subtile = |piece: Value| Subtile {
            whole: &layouts[old[0]],
            piece: &layouts[piece],
            origin: subtile_origin(graph, data).expect("it has been checked"),
        };
        let place = |b: &mut Builder, access, size| {
            let gathered = tiles[0].as_ref().map(|rows| (rows.elements(b), &layouts[old[0]].slots[..]));
            GlobalTile::new(b, access, &scalars, &scalars[operation.matrix_operands().1..], size, gathered)
        };
        Some(match operation {
            TileOp::Load(access) => place(b, access, result().size).load(b, result()),
            TileOp::Store(access) => {
                place(b, access, layouts[old[2]].size).store(b, &layouts[old[2]], tile(2));
                return None;
            }
            TileOp::Multiply(_) => {
                // Where K ends inside an instruction, both factors must be zero: the padding may hold a NaN.
                let mut factor = |i: usize, outer: Dim| {
                    Some(threads::fill_padding(b, tiles[i].as_ref()?, &layouts[old[i]], outer.other(), 0))
                };
                let ab = [0, 1].map(|i| factor(i, OUTER[i]).expect("it is a tile"));
                let scales = (old.len() > 3).then(|| {
                    [0, 1].map(|i| {
                        factor(3 + i, OUTER[i]).map_or(Scales::Single(scalars[3 + i]), Scales::Blocks)
                    })
                });
                mma::multiply(b, self.context.target.caps().matrix, &layouts.mmas[&node], ab, tile(2), scales)
            }
            TileOp::Exchange => reduce::convert_sums(
                b,
                &mut self.converter,
                self.packs_f32,
                tile(0),
                [&layouts[old[0]], result()],
            ),
            // The result has the transposed layout, so no element moves.
            TileOp::Transpose | TileOp::Hold(_) => tile(0).clone(),
            TileOp::ShowLayout => return None,
            TileOp::Append(entry) => {
                inspect::append(b, *entry, tile(0), &layouts[old[0]]);
                return None;
            }
            TileOp::FirstTrue => {
                let place = inspect::first_true(b, tile(0), &layouts[old[0]]);
                r.bind(data.results[0], &[place]);
                return None;
            }
            // The layouts agree bit for bit.
            TileOp::Repack => Fragment {
                element: graph.scalar(data.results[0]),
                len: result().len(),
                parts: tile(0).words(b),
            },
            TileOp::Broadcast => match &tiles[0] {
                Some(tile) => Fragment::of_elements(tile.element, tile.elements(b)).reordered(
                    b,
                    &layouts[old[0]].slots,
                    &result().slots,
                ),
                None => Fragment::of_elements(b.scalar(scalars[0]), vec![scalars[0]; result().len()]),
            },
            TileOp::Index(dim) => {
                let first = threads::coordinate(b, result(), *dim);
                let index = |point: Point| b.op_constant(Operator::Add, first, point[*dim].into());
                Fragment::of_elements(
                    Scalar::U32,
                    positions(&result().slots).into_iter().map(index).collect(),
                )
            }
            TileOp::Reduce(reduction, dim) => reduce::reduce(
                b,
                &mut self.converter,
                self.packs_f32,
                tile(0),
                &layouts[old[0]],
                *reduction,
                *dim,
            ),
            TileOp::Subtile(_) => subtile(data.results[0]).extract(b, &mut self.converter, tile(0)),
            TileOp::WithSubtile(_) => subtile(old[3]).replace(b, &mut self.converter, tile(0), tile(3)),
            &TileOp::Rearrange(how) => {
                let shares: Vec<_> = (0..old.len()).map(|i| (tile(i), &layouts[old[i]])).collect();
                match (0..old.len()).all(|i| Mapping::of(graph, data, how, i).is_free(shares[i].1, result()))
                {
                    true => rearrange::renumbered(b, how, &shares, result()),
                    false => rearrange::staged(b, &mut self.converter, how, &shares, result()),
                }
            }
            &TileOp::WaveSubtile(counting) => {
                let (whole, position) = ((tile(0), &layouts[old[0]]), Point([scalars[1], scalars[2]]));
                rearrange::wave_subtile(b, &mut self.converter, whole, (position, counting), result())
            }
            TileOp::Element => {
                let (whole, position) = ((tile(0), &layouts[old[0]]), Point([scalars[1], scalars[2]]));
                let element = rearrange::element(b, &mut self.converter, whole, position);
                r.bind(data.results[0], &[element]);
                return None;
            }
            TileOp::LoadElement(access) | TileOp::StoreElement(access) => {
                let element = single::in_matrix(b, access, &scalars, operation.matrix_operands().1)?;
                r.bind(data.results[0], &[element]);
                return None;
            }
            TileOp::Item => {
                let element = tile(0).elements(b)[0];
                let item = b.operation(Operation::Wave(WaveOp::First), &[element], &[tile(0).element.into()]);
                r.bind(data.results[0], &item);
                return None;
            }
            _ => unreachable!("earlier steps leave no {operation:?}"),
        })
    }

    /// Lowers a load, store, copy or wait on an LDS tile. Returns the tile that a load gives.
    fn in_lds(&self, r: &mut Rewriter, node: Node, operation: &TileOp) -> Option<Fragment> {
        let (data, allocation) = (&r.old.nodes[node], &self.allocations[&operation.lds()?]);
        let scalars: Values = data.operands.iter().map(|&operand| r.parts(operand)[0]).collect();
        let stored = data
            .operands
            .get(3)
            .filter(|&&operand| Self::is_tile(r, operand))
            .map(|&tile| (self.tile(r, tile), &self.layouts[tile]));
        let b = &mut r.builder;
        // The slot's own array, if each slot has one.
        let own_array = b
            .graph
            .constant(scalars[0])
            .filter(|_| allocation.arrays.len() > 1)
            .and_then(|slot| allocation.arrays.get(slot as usize));
        let array = *own_array.unwrap_or(&allocation.arrays[0]);
        let Some(view) = operation.lds_view() else {
            b.operation(Operation::AwaitCopies(array), &[], &[]);
            return None;
        };
        let (element, size) = (allocation.lds_layout.element, Point(view.size()));
        let steps = Point(view.counting.steps(size.0));
        let Point([down, across]) =
            Point::from_fn(|dim| (allocation.lds_layout.size[dim] - size[dim]) / steps[dim] + 1);
        // If the slot or the subtile is out of range, a load gives zeros and a store or copy does nothing.
        let tests: Values = scalars
            .iter()
            .zip([allocation.slots, down, across])
            .map(|(&index, count)| b.compare_constant(Comparison::Lt, index, count.into()))
            .collect();
        let is_inside = all(b, tests);
        let piece = |b: &mut Builder| {
            let start = b.op_constant(
                Operator::Mul,
                scalars[0],
                if own_array.is_some() { 0 } else { allocation.slot_bytes() },
            );
            let origin = Point::from_fn(|dim| {
                b.op_constant(Operator::Mul, scalars[1 + dim as usize], steps[dim].into())
            });
            LdsPiece { target: self.context.target, array, start, lds_layout: &allocation.lds_layout, origin }
        };
        if operation.is_single_access() {
            let (at, stored) = (Point([scalars[3], scalars[4]]), scalars.get(5).copied());
            let element = single::in_lds(b, (element, size, is_inside), piece, at, stored)?;
            r.bind(data.results[0], &[element]);
            return None;
        }
        let loaded = data.results.first().map(|&result| &self.layouts[result]);
        let zeros = vec![b.u32(0); loaded.map_or(0, |layout| words_for(element, layout.len()))];
        let words = b.guarded(is_inside, &zeros, |b| {
            let piece = piece(b);
            if let Some((tile, layout)) = &stored {
                piece.store(b, layout, tile);
            } else if let TileOp::Copy(copy) = operation {
                let from = GlobalTile::new(b, &copy.from, &scalars[3..], &scalars[5..], size, None);
                DmaCopy {
                    from,
                    to: piece,
                    team: self.context.team(view.spread),
                    kind: self.dma_kinds[&node],
                }
                .copy(b);
            } else if let Some(layout) = loaded {
                return piece.load(b, layout).parts.into();
            }
            Values::new()
        });
        loaded.map(|layout| Fragment { element, len: layout.len(), parts: words.into_vec() })
    }
}

impl Fragment {
    /// Renumbers the slots from the digits `from` to the digits `to`. A digit that only `to` has repeats
    /// elements, and one that only `from` has is taken as 0.
    pub fn reordered(&self, b: &mut Builder, from: &[Digit], to: &[Digit]) -> Fragment {
        if from == to {
            return self.clone();
        }
        self.gather(b, &positions(to).into_iter().map(|point| index_of(from, point)).collect::<Vec<_>>())
    }
}
