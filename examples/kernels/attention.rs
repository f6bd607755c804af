use wavesmith::prelude::*;

/// `o = softmax(scale * q * kᵀ) * v`, fused, with a running maximum and sum.
///
/// Each tensor is [batch, head, position, D], with any strides. The heads of `q` share those of `k` and `v` in equal
/// groups. If it is `CAUSAL`, the last query is at the last key, and no query sees a later one; a query that sees no
/// key gives zeros. `scale` is positive. The grid is (queries / BM rounded up, heads of `q`, batch).
#[kernel(workgroup = 256)]
pub fn attention<
    const D: u32 = 128,
    const BM: u32 = 128,
    const BN: u32 = WAVE_SIZE,
    const STAGES: u32 = 1,
    const CAUSAL: bool = true,
>(
    #[aligned(16)] q: &Tensor<f16, 4>,
    #[aligned(16)] k: &Tensor<f16, 4>,
    #[aligned(16)] v: &Tensor<f16, 4>,
    #[aligned(16)] o: &mut Tensor<f16, 4>,
    scale: f32,
) {
    let (first, head, batch) = (group_id().x * BM, group_id().y, group_id().z);
    let shared_head = head / (q.size(1) / k.size(1));
    let keys = k.at(batch).at(shared_head);
    let values = v.at(batch).at(shared_head);
    let query = q.at(batch).at(head).load::<BM, D>(first, 0);
    let scale = scale * std::f32::consts::LOG2_E;

    // How many keys the group's first query sees, and its last; and each query.
    let (queries, count) = (q.size(2), k.size(2));
    let fewest = if CAUSAL { (count + first + 1).saturating_sub(queries).min(count) } else { count };
    let most = if CAUSAL { (count + first + BM).saturating_sub(queries).min(count) } else { count };
    let own = (Tile::<u32, BM, 1>::row_index() + (count + first + 1)).saturating_sub(queries).min(count);
    let seen = if CAUSAL { own } else { Tile::splat(count) };

    let mut sk = lds_tile::<f16, BN, D>();
    let mut sv = lds_tile::<f16, BN, D>();
    let mut acc = Tile::<f32, BM, D>::zeros();
    let mut top = Tile::<f32, BM, 1>::splat(-1e30);
    let mut total = Tile::<f32, BM, 1>::zeros();
    #[pipeline(stages = STAGES)]
    for key in (0..most).step_by(BN) {
        sk.copy_from(keys, key, 0);
        sv.copy_from(values, key, 0);
        let mut scores = mma(query, sk.load().t(), Tile::<f32, BM, BN>::zeros());
        if key + BN > fewest {
            let is_seen = Tile::<u32, 1, BN>::col_index() < seen.saturating_sub(key);
            scores = is_seen.select(scores, f32::NEG_INFINITY);
        }
        let new_top = top.fast_max(scores.row_max() * scale);
        let weights = scores.mul_add(scale, -new_top).fast_exp2();
        let shrink = (top - new_top).fast_exp2();
        total = total.mul_add(shrink, weights.row_sum());
        acc = mma(weights.cast::<f16>(), sv.load(), acc * shrink);
        top = new_top;
    }
    let share = (total > 0.0).select(total.fast_recip(), 0.0);
    o.at(batch).at(head).store(first, 0, (acc * share).cast());
}
