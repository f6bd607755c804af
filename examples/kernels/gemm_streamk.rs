use wavesmith::prelude::*;

/// `c = a * bᵀ` by any number of groups, each of which takes an equal share of all the steps of all the tiles.
///
/// A group that stops in the midst of a tile leaves its sum in its BM rows of `partials` and raises its flag, and the
/// group that ends the tile adds those sums. Each works backwards through its share, so it hands over first, and only
/// ever waits for groups that were launched before it. `flags` starts as zeros. Without `RELEASE` the hand-over is a
/// race, which the checker reports.
#[kernel(workgroup = 256)]
pub fn gemm_streamk<
    const BM: u32 = 128,
    const BN: u32 = 128,
    const BK: u32 = 32,
    const RELEASE: bool = true,
>(
    #[aligned(16)] a: &Matrix<f16>,
    #[aligned(16)] b: &Matrix<f16>,
    c: &mut Matrix<f32>,
    #[cache(coherent)]
    #[multiple_of(4)]
    partials: &mut Matrix<f32>,
    flags: &mut [u32],
) {
    let (across, steps) = (c.cols().div_ceil(BN), a.cols().div_ceil(BK).max(1));
    let total = c.rows().div_ceil(BM) * across * steps;
    let (me, share) = (group_id().x, total.div_ceil(group_count().x));
    let (first, mut end) = (me * share, ((me + 1) * share).min(total));
    let mut sa = lds_tile::<f16, BM, BK>();
    let mut sb = lds_tile::<f16, BN, BK>();
    while end > first {
        let tile = (end - 1) / steps;
        let (row, col, tile_start) = (tile / across * BM, tile % across * BN, tile * steps);
        let start = first.max(tile_start);
        let mut acc = Tile::<f32, BM, BN>::zeros();
        #[pipeline(stages = 2)]
        for step in start - tile_start..end - tile_start {
            sa.copy_from(a, row, step * BK);
            sb.copy_from(b, col, step * BK);
            acc = mma(sa.load(), sb.load().t(), acc);
        }
        if end < tile_start + steps {
            partials.store(me * BM, 0, acc);
            if RELEASE {
                fence(Ordering::Release, Scope::Device);
                barrier();
            }
            if local_id().x == 0 {
                flags.atomic_store(me, 1, Ordering::Relaxed, Scope::Device);
            }
        } else {
            for other in tile_start / share..me {
                while flags.atomic_load(other, Ordering::Acquire, Scope::Device) == 0 {
                    sleep(1);
                }
                acc += partials.load::<BM, BN>(other * BM, 0);
            }
            c.store(row, col, acc);
        }
        end = start;
    }
}
