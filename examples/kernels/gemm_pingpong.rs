use wavesmith::prelude::*;

/// `c = a * bᵀ` by eight waves in two teams of four. While one team multiplies, the other loads.
///
/// The second team runs one barrier behind the first, so each barrier swaps their roles. In its turn to load, a wave
/// reads this step from one slot, writes its part of the next step to the other, and fetches the step after that.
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
    let mut sa = lds_ring::<f16, BM, BK, 2>();
    let mut sb = lds_ring::<f16, BN, BK, 2>();
    let mut acc = WaveTile::<f32, WM, WN>::zeros();

    sa[0].wave_subtile::<FM, BK>(wave, 0).copy_from(a, row + wave * FM, 0);
    sb[0].wave_subtile::<FN, BK>(wave, 0).copy_from(b, col + wave * FN, 0);
    let mut next_a = a.load_wave::<FM, BK>(row + wave * FM, BK);
    let mut next_b = b.load_wave::<FN, BK>(col + wave * FN, BK);
    barrier();
    if team == 1 {
        barrier();
    }
    for k in (0..a.cols()).step_by(2 * BK) {
        #[unroll]
        for slot in 0..2 {
            let left = sa[slot].wave_subtile::<WM, BK>(team, 0).load();
            let right = sb[slot].wave_subtile::<WN, BK>(member, 0).load();
            sa[1 - slot].wave_subtile::<FM, BK>(wave, 0).store(next_a);
            sb[1 - slot].wave_subtile::<FN, BK>(wave, 0).store(next_b);
            next_a = a.load_wave(row + wave * FM, k + (slot + 2) * BK);
            next_b = b.load_wave(col + wave * FN, k + (slot + 2) * BK);
            barrier();
            #[priority(1, "multiply while the other team loads")]
            {
                acc = mma(left, right.t(), acc);
            }
            barrier();
        }
    }
    if team == 0 {
        barrier();
    }
    c.store(row + team * WM, col + member * WN, acc);
}
