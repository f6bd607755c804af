//! Gives each LDS tile its LDS layout, and the arrays of bytes that hold it.
//!
//! Takes the graph just before it is lowered, with its register layouts. Changes the type of each LDS tile to
//! bytes in place, and gives an [`LdsAllocation`] for each. Addresses are assigned to the arrays much later.
//!
//! If every access to a ring or a multi-buffered tile selects its slot by a constant, each slot becomes an
//! array of its own. Async waits and the scheduler can then tell the slots apart.

use crate::analysis::ranges::Ranges;
use crate::ir::*;
use crate::opt::rewrite::Outcome;
use crate::tiles::assign_layouts::Layouts;
use crate::tiles::copies::dma_kind;
use crate::tiles::layout::{MAX_VECTOR, Point};
use crate::tiles::lds_layout::{LdsAccess, LdsLayout, LdsUses, MovingSubtile};
use crate::tiles::{Context, as_tile};
use rustc_hash::FxHashMap;

/// Where and how one LDS tile or ring is stored.
pub struct LdsAllocation {
    pub lds_layout: LdsLayout,
    pub slots: u32,
    /// One array for each slot, or a single one for them all.
    pub arrays: Vec<Lds>,
}

impl LdsAllocation {
    /// The size of one slot, rounded up so that the next is aligned for the widest access.
    pub fn slot_bytes(&self) -> u64 {
        self.lds_layout.bytes().next_multiple_of(MAX_VECTOR.into())
    }
}

/// Fails if a tile is larger than the target's LDS by itself.
pub fn allocate_lds_tiles(
    graph: &mut Graph,
    ranges: &Ranges,
    layouts: &Layouts,
    context: Context,
) -> Outcome<FxHashMap<Lds, LdsAllocation>> {
    let (mut uses, mut indexed) = (FxHashMap::<Lds, LdsUses>::default(), Vec::new());
    graph.walk(graph.body(), &mut |_, data| {
        let Some((operation, lds)) =
            data.operation.tile().and_then(|operation| Some((operation, operation.lds()?)))
        else {
            return;
        };
        let uses = uses.entry(lds).or_default();
        indexed.extend(graph.constant(data.operands[0]).is_none().then_some(lds));
        let (view, access) = match operation {
            TileOp::LoadLds(view) => (view, Some(LdsAccess::load(&layouts[data.results[0]]))),
            TileOp::StoreLds(view) => (view, Some(LdsAccess::store(&layouts[data.operands[3]]))),
            TileOp::Copy(TileCopy { to, route: Some(route), .. }) => {
                uses.dma_kinds.extend(dma_kind(&graph.declarations, context.target, to, *route));
                (to, None)
            }
            _ => return,
        };
        let access = access.filter(|access| !uses.accesses.contains(access));
        uses.accesses.extend(access);
        let moves = |dim: &Dim| {
            let (position, side) = (data.operands[1 + *dim as usize], view.size()[*dim as usize]);
            let is_aligned =
                view.counting == Counting::Pieces || ranges[position].zeros >= side.trailing_zeros();
            is_aligned && graph.constant(position).is_none()
        };
        let subtile = |dim: Dim| MovingSubtile { dim, side: view.size()[dim as usize] };
        uses.moving.extend(Dim::BOTH.into_iter().filter(moves).map(subtile));
    });

    let (arrays, limit) = (&mut graph.declarations.lds, context.target.caps().lds_bytes);
    let mut allocations = FxHashMap::default();
    for lds in arrays.keys() {
        let Some((tile, slots)) = as_tile(&arrays[lds]) else { continue };
        let (element, size, uses) =
            (tile.element.scalar(), Point(tile.size()), uses.remove(&lds).unwrap_or_default());
        let least = (u64::from(size.0[0] * size.0[1]) * u64::from(element.bits()))
            .div_ceil(8)
            .saturating_mul(slots.into());
        if least > limit.into() {
            let message = format!(
                "`{}` needs {least} bytes of LDS, and {} has {limit}",
                arrays[lds].name, context.target
            );
            return Err(Diagnostic::new(arrays[lds].location, message));
        }
        let mut allocation = LdsAllocation {
            lds_layout: LdsLayout::choose(element, size, &uses, context.target.caps().sharing),
            slots,
            arrays: vec![lds],
        };
        let count = if indexed.contains(&lds) { 1 } else { slots.max(1) };
        arrays[lds].ty = bytes_type(allocation.slot_bytes() * u64::from(slots / count));
        allocation.arrays.extend((1..count).map(|_| arrays.push(arrays[lds].clone())));
        graph.declarations.lowered_tiles.extend(&allocation.arrays);
        allocations.insert(lds, allocation);
    }
    Ok(allocations)
}

/// The type of an LDS array of that many bytes.
pub fn bytes_type(bytes: u64) -> Type {
    Type::array(Scalar::U8.into(), Static::Number(bytes.try_into().unwrap_or(u32::MAX)))
}
