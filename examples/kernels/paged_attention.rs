use wavesmith::prelude::*;

/// One step of decoding: each sequence has one query for each head, and its keys and values lie in pages.
///
/// `q` and `o` are [sequence, head, D], and `k` and `v` are [page, shared head, PAGE, D]. Row `s` of `table`, which is
/// `max_pages` wide, lists the pages of sequence `s`, of which the first `lengths[s]` positions count. Up to 16 heads
/// share each head of `k`. The grid is (heads of `k`, sequences), and a group is one wave.
#[kernel(workgroup = WAVE_SIZE)]
pub fn paged_attention<const D: u32 = 128, const PAGE: u32 = 32>(
    #[aligned(16)] q: &Tensor<f16, 3>,
    #[aligned(16)] k: &Tensor<f16, 4>,
    #[aligned(16)] v: &Tensor<f16, 4>,
    table: &[u32],
    max_pages: u32,
    lengths: &[u32],
    #[aligned(16)] o: &mut Tensor<f16, 3>,
    scale: f32,
) {
    let (shared_head, sequence) = (group_id().x, group_id().y);
    let (heads, length) = (q.size(1) / k.size(1), lengths[sequence]);
    let query = q.at(sequence).view(shared_head * heads, 0, heads, D).load::<16, D>(0, 0);
    let pages = &table[sequence * max_pages..(sequence + 1) * max_pages];
    let scale = scale * std::f32::consts::LOG2_E;

    let mut sk = lds_tile::<f16, PAGE, D>();
    let mut sv = lds_tile::<f16, PAGE, D>();
    let mut acc = Tile::<f32, 16, D>::zeros();
    let mut top = Tile::<f32, 16, 1>::splat(-1e30);
    let mut total = Tile::<f32, 16, 1>::zeros();
    for first in (0..length).step_by(PAGE) {
        // The views end with the sequence, so whatever is in the rest of its last page reads as zero.
        let (page, left) = (pages[first / PAGE], length - first);
        sk.copy_from(k.at(page).at(shared_head).view(0, 0, left, D), 0, 0);
        sv.copy_from(v.at(page).at(shared_head).view(0, 0, left, D), 0, 0);
        let scores = mma(query, sk.load().t(), Tile::<f32, 16, PAGE>::zeros()) * scale;
        let scores = (Tile::<u32, 1, PAGE>::col_index() < left).select(scores, f32::NEG_INFINITY);
        let new_top = top.fast_max(scores.row_max());
        let (weights, shrink) = ((scores - new_top).fast_exp2(), (top - new_top).fast_exp2());
        total = total.mul_add(shrink, weights.row_sum());
        acc = mma(weights.cast::<f16>(), sv.load(), acc * shrink);
        top = new_top;
    }
    let share = (total > 0.0).select(total.fast_recip(), 0.0);
    o.at(sequence).view(shared_head * heads, 0, heads, D).store(0, 0, (acc * share).cast());
}
