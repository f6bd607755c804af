//! Splits each copy in two, and defers the second half.
//!
//! Problem: a copy is a load from global memory followed by a store to LDS, or an LDS DMA followed by a wait.
//! If the second half came straight after the first, neighbouring copies would pay the latency of memory one
//! after another.
//!
//! Method: build the first half at once, and keep the second in a list until something needs it. A
//! synchronous copy is finished before a fence, and before a load, store or wait on any LDS tile; an
//! asynchronous one only before an access to its own slot. All are finished before control flow and at the
//! end of their region, and stores also when their data take too many registers.
//!
//! ```text
//! sa.copy_from(a, ..)        x = Load a
//! sb.copy_from(b, ..)        y = Load b          both loads are in flight together
//! t = sa.load()              StoreLds sa, x
//!                            StoreLds sb, y
//!                            t = LoadLds sa
//! ```
//!
//! The rewrite must call this for every node of a region in order, and finish everything at the region's end.

use super::CopyExpander;
use crate::ir::*;
use crate::opt::builder::Builder;
use crate::opt::rewrite::Outcome;

/// Stores are deferred only until their data fill this many bits of each lane: 32 registers.
const MAX_STAGED_BITS: u64 = 32 * 32;

/// The second half of a copy, a `StoreLds` or a `Wait`, which has not been built yet.
pub(super) struct DeferredCopy {
    operation: TileOp,
    operands: Values,
    origin: Origin,
    /// The user wrote `copy_async`, so it may stay deferred past fences and past accesses to other slots.
    asynchronous: bool,
    /// How many bits of each lane's registers hold its data meanwhile.
    staged_bits: u64,
}

impl DeferredCopy {
    /// Whether this copy may write that slot of that LDS tile.
    fn touches(&self, b: &Builder, lds: Lds, slot: Value) -> bool {
        let slots = [self.operands[0], slot].map(|slot| b.graph.constant(slot));
        self.operation.lds() == Some(lds) && !matches!(slots, [Some(own), Some(other)] if own != other)
    }
}

impl CopyExpander {
    /// Builds the first half of a copy, and defers the second. `operands` are those of a [`TileOp::Copy`].
    pub(super) fn copy(&mut self, b: &mut Builder, copy: TileCopy, operands: &[Value]) -> Outcome {
        let (lds, asynchronous) = (copy.to.lds, copy.asynchronous);
        let route = self
            .route(b, &copy, &operands[3..])
            .map_err(|message| Diagnostic::new(b.origin.location, message))?;
        // An earlier copy to the same slot must finish first, unless it fills a different subtile.
        let is_other_piece = |b: &Builder, earlier: &DeferredCopy| {
            let differ = |i: usize| {
                let indices = [earlier.operands[i], operands[i]].map(|index| b.graph.constant(index));
                let (step, side) = (copy.to.counting.steps(copy.to.size())[i - 1], copy.to.size()[i - 1]);
                matches!(indices, [Some(x), Some(y)] if x.abs_diff(y) * u64::from(step) >= side.into())
            };
            matches!(&earlier.operation, TileOp::StoreLds(view) if *view == copy.to)
                && (differ(1) || differ(2))
        };
        let is_full = self.deferred.iter().map(|copy| copy.staged_bits).sum::<u64>() >= MAX_STAGED_BITS;
        self.finish(b, |b, earlier| {
            is_full && !earlier.asynchronous
                || earlier.touches(b, lds, operands[0]) && !is_other_piece(b, earlier)
        });
        if route == Route::Registers {
            let ([rows, columns], team) = (copy.to.size(), self.context.team(copy.to.spread));
            let element = b.graph.declarations.matrix_element(copy.from.matrix);
            let ty = Type::tile(element, copy.to.shape.clone(), copy.to.spread);
            let tile = b.tile(TileOp::Load(copy.from), &operands[3..], Some(ty));
            let staged_bits =
                u64::from(rows * columns) * u64::from(element.bits()) / u64::from(team.lanes * team.waves);
            let operands = operands[..3].iter().copied().chain(tile).collect();
            self.deferred.push(DeferredCopy {
                operation: TileOp::StoreLds(copy.to),
                operands,
                origin: b.origin,
                asynchronous,
                staged_bits,
            });
        } else {
            b.tile(TileOp::Copy(TileCopy { route: Some(route), asynchronous: true, ..copy }), operands, None);
            let wait = DeferredCopy {
                operation: TileOp::Wait(lds),
                operands: operands[..1].into(),
                origin: b.origin,
                asynchronous,
                staged_bits: 0,
            };
            self.deferred.extend((!asynchronous).then_some(wait));
        }
        Ok(())
    }

    /// Builds the deferred operations that must precede the node `data`, whose new operands are `operands`.
    pub(super) fn finish_before(&mut self, b: &mut Builder, data: &NodeData, operands: &[Value]) {
        let operation = data.operation.tile();
        let effect = b.graph.declarations.effect(&data.operation);
        if let Some(lds) = operation.and_then(TileOp::lds) {
            let awaits_all = matches!(operation, Some(TileOp::Wait(_))) && self.indexed.contains(lds);
            if awaits_all {
                remark_on_slots(&mut b.graph.declarations, lds, data.origin.location);
            }
            self.finish(b, |b, copy| {
                !copy.asynchronous
                    || copy.touches(b, lds, operands[0])
                    || awaits_all && copy.operation.lds() == Some(lds)
            });
        } else if !data.regions.is_empty()
            || matches!(
                data.operation,
                Operation::Pipeline(_) | Operation::Deallocate(_) | Operation::WaitZero
            )
        {
            self.finish_all(b);
        } else if effect == Effect::Fence {
            self.finish(b, |_, copy| !copy.asynchronous);
        }
    }

    /// Builds every deferred operation.
    pub(super) fn finish_all(&mut self, b: &mut Builder) {
        self.finish(b, |_, _| true);
    }

    /// Builds the deferred operations that `is_due` selects, in their original order.
    fn finish(&mut self, b: &mut Builder, is_due: impl Fn(&Builder, &DeferredCopy) -> bool) {
        let origin = b.origin;
        for copy in self.deferred.extract_if(.., |copy| is_due(b, copy)).collect::<Vec<_>>() {
            b.origin = copy.origin;
            b.tile(copy.operation, &copy.operands, None);
        }
        b.origin = origin;
    }
}

/// Tells the user that a `wait()` for one slot of a ring waits for all of them.
fn remark_on_slots(declarations: &mut Declarations, ring: Lds, location: Location) {
    let name = &declarations.lds[ring].name;
    let text = format!(
        "this waits for every slot of `{name}`, since not all of its slots are constants once loops are unrolled"
    );
    declarations.remark(location, text);
}
