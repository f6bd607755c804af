//! Expands a `Contract` into the loop that a user would write by hand:
//!
//! ```text
//! assert(a and b are equally long along K)
//! acc = 0
//! #[pipeline(stages = 2)]
//! for k in (0..K).step_by(depth) {
//!     sa.copy_from(a, row, k)
//!     sb.copy_from(b, k, column)
//!     acc = mma(sa.load(), sb.load(), acc)
//! }
//! ```
//!
//! Takes the operation with both matrices as views, and no copy deferred. Gives the loop's result, and
//! declares the two LDS tiles. The loop is pipelined unasked only if one of the matrices can be read ahead.

use super::CopyExpander;
use crate::ir::*;
use crate::opt::builder::Builder;
use crate::opt::rewrite::Outcome;
use crate::tiles::layout::Point;
use crate::tiles::matrix::MatrixView;
use crate::tiles::mma_layout::OUTER;

/// The pipeline depth of a `contract` that has no `#[pipeline]`.
const DEFAULT_STAGES: u32 = 2;

impl CopyExpander {
    /// Builds the loop, and returns its result. `given` is the result's row and column, and then the operands
    /// of both views.
    pub(super) fn contract(
        &mut self,
        b: &mut Builder,
        contraction: &Contraction,
        given: &[Value],
        ty: &Type,
    ) -> Outcome<Value> {
        let Contraction { ab, summed, depth, stages, shape, route } = contraction;
        let (result, location) = (ty.as_tile().expect("it gives a tile"), b.origin.location);
        let view = |i: usize| &given[2 + i * VIEW_OPERANDS..][..VIEW_OPERANDS];
        let extents = [0, 1].map(|i| MatrixView::new(b, &ab[i], view(i)).extent[summed[i]]);
        let names = ab.each_ref().map(|operand| b.graph.declarations.matrix_name(operand.matrix).to_string());
        let text = format!("`contract` needs {} and {} to be equally long where it sums", names[0], names[1]);
        let (text, is_equal) =
            (b.graph.declarations.texts.push(text), b.compare(Comparison::Eq, extents[0], extents[1]));
        b.operation(Operation::Assert(text), &[is_equal], &[]);
        let (zero, end, step) = (b.u32(0), extents[0], b.u32(depth.value.known()));
        let initial = b.zero(ty);
        let can_prefetch = ab.iter().any(|operand| {
            b.graph.declarations.is_read_only(operand.matrix.memory()) && !operand.cache.is_scoped()
        });
        if let Some(stages) = stages
            .clone()
            .or(can_prefetch.then_some(Setting { value: Static::Number(DEFAULT_STAGES), location }))
        {
            self.has_one_stage = stages.value.known() == 1;
            b.operation(Operation::Pipeline(stages), &[], &[]);
        }
        let open = b.open(Operation::ForLoop { name: None, inclusive: false }, &[zero, end, step, initial]);
        let &[k, accumulator] = &b.enter(&open)[..] else { unreachable!("the loop carries one value") };
        // Copy a tile of A and one of B to LDS.
        let mut views = Vec::new();
        for (i, from) in ab.iter().enumerate() {
            let declarations = &mut b.graph.declarations;
            let shape = Point([0, 1].map(|_| result.shape[i].clone())).with(summed[i], depth.value.clone()).0;
            let ty = Type::tile(declarations.matrix_element(from.matrix), shape.clone(), Spread::Group);
            let name = format!("contract's tile of {}", declarations.matrix_name(from.matrix));
            let lds = declarations.lds.push(LdsData {
                name,
                ty: Type::array(ty.clone(), Static::Number(1)),
                synchronised: true,
                location,
            });
            let (to, Point([row, column])) =
                (LdsView::whole(lds, shape), Point([given[i]; 2]).with(summed[i], k));
            let copy = TileCopy { to: to.clone(), from: from.clone(), route: *route, asynchronous: false };
            self.copy(b, copy, &[&[zero, zero, zero, row, column], view(i)].concat())?;
            views.push((to, ty));
        }
        self.finish_all(b);
        // Load them back, transposing one whose matrix has K the other way round.
        let mut operands = Values::new();
        for (i, (view, stored)) in views.into_iter().enumerate() {
            let flipped =
                Type::tile(stored.scalar(), Point(view.shape.clone()).transposed().0, Spread::Group);
            let tile = b.tile(TileOp::LoadLds(view), &[zero; 3], Some(stored));
            operands.extend(if summed[i] == OUTER[i] {
                b.tile(TileOp::Transpose, &tile, Some(flipped))
            } else {
                tile
            });
        }
        operands.push(accumulator);
        let next = b.tile(TileOp::Multiply(shape.clone()), &operands, Some(ty.clone()));
        b.leave(&next);
        Ok(b.close(open)[0])
    }
}
