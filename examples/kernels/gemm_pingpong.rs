use wavesmith::prelude::*;

/// `c = a * bᵀ` by eight waves in two teams of four. While one team multiplies, the other loads.
///
/// The second team runs one barrier behind the first, so each barrier swaps their roles. A step is fetched two steps
/// ahead, into the slot that both teams finished reading at least one barrier ago.
#[kernel(workgroup = 8 * WAVE_SIZE)]
pub fn gemm_pingpong<const BM: u32 = 128, const BN: u32 = 128, const BK: u32 = 32>(
    #[aligned(16)] a: &Matrix<f16>,
    #[aligned(16)] b: &Matrix<f16>,
    c: &mut Matrix<f32>,
) {
    // A wave computes WM x WN of the result, and fetches FM rows of `a` and FN of `b` for everyone.
    const WM: u32 = BM / 2;
    const WN: u32 = BN / 4;
    const FM: u32 = BM / 8;
    const FN: u32 = BN / 8;
    let (row, col) = (group_id().y * BM, group_id().x * BN);
    let (wave, team, member) = (wave_id(), wave_id() / 4, wave_id() % 4);
    let mut sa = lds_ring::<f16, BM, BK, 3>();
    let mut sb = lds_ring::<f16, BN, BK, 3>();
    let mut acc = WaveTile::<f32, WM, WN>::zeros();

    #[unroll]
    for step in 0..2 {
        sa[step].wave_subtile::<FM, BK>(wave, 0).copy_from(a, row + wave * FM, step * BK);
        sb[step].wave_subtile::<FN, BK>(wave, 0).copy_from(b, col + wave * FN, step * BK);
    }
    barrier();
    if team == 1 {
        barrier();
    }
    let (mut now, mut next, mut ahead) = (0, 1, 2);
    for k in (0..a.cols()).step_by(BK) {
        sa[ahead].wave_subtile::<FM, BK>(wave, 0).copy_async(a, row + wave * FM, k + 2 * BK);
        sb[ahead].wave_subtile::<FN, BK>(wave, 0).copy_async(b, col + wave * FN, k + 2 * BK);
        let left = sa[now].wave_subtile::<WM, BK>(team, 0).load();
        let right = sb[now].wave_subtile::<WN, BK>(member, 0).load();
        barrier();
        #[priority(1, "multiply while the other team loads")]
        {
            acc = mma(left, right.t(), acc);
        }
        sa[ahead].wait();
        sb[ahead].wait();
        barrier();
        (now, next, ahead) = (next, ahead, now);
    }
    if team == 0 {
        barrier();
    }
    c.store(row + team * WM, col + member * WN, acc);
}
