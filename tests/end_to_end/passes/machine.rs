//! The passes from instruction selection to register allocation.

use super::{compare, effect_of, run};
use insta::assert_snapshot;
use wavesmith::Target::{Gfx908, Gfx942};
use wavesmith::prelude::*;

/// Uniform values go to scalar registers, and a divergent `if` becomes changes of EXEC.
#[test]
fn isel() {
    #[kernel(workgroup = 64)]
    fn some_lanes(y: &mut [u32], n: u32) {
        if local_id().x < n + 1 {
            #[cache(nontemporal)]
            {
                y[local_id().x + 4] = 7;
            }
        }
    }
    assert_snapshot!(effect_of("isel", some_lanes::kernel(), Gfx942));
}

/// Two LDS loads at a constant distance become one instruction.
#[test]
fn ds_read2() {
    #[kernel(workgroup = 64)]
    fn apart() {
        let mut words = lds::<[u32; 128]>();
        let i = local_id().x;
        words[i] = words[i] + words[i + 64];
    }
    assert_snapshot!(effect_of("ds_read2", apart::kernel(), Gfx942));
}

#[kernel(workgroup = 64)]
fn chase(next: &[u32], y: &mut [u32]) {
    let mut sum = 0;
    for k in 0..100 {
        sum += next[(local_id().x ^ k) & 63];
    }
    y[0] = sum;
}

/// The first load is peeled off. The next address is computed, and the jump back taken, while a load is in flight.
#[test]
fn rotate() {
    assert_snapshot!(effect_of("sched", chase::kernel(), Gfx942));
}

/// The loads and stores take turns, two at a time.
#[test]
fn interleave() {
    #[kernel(workgroup = 64)]
    fn in_pairs(x: &[u32], y: &mut [u32]) {
        #[interleave(global_load = 2, global_store = 2)]
        {
            #[unroll]
            for k in 0..4 {
                y[local_id().x + 64 * k] = x[local_id().x + 64 * k];
            }
        }
    }
    assert_snapshot!(effect_of("interleave", in_pairs::kernel(), Gfx942));
}

/// Selection has folded the shift into the addition, and left the shift's own instruction behind.
#[test]
fn dce() {
    #[kernel(workgroup = 64)]
    fn fused(y: &mut [u32], a: u32) {
        y[0] = (local_id().x << 3) + a;
    }
    assert_snapshot!(compare(run("dce", 1, fused::kernel(), Gfx942)));
}

/// The load for the next iteration waits until this one's value has been used, so that the two can share a register.
#[test]
fn prefetches() {
    #[kernel(workgroup = 64)]
    fn fold(x: &Matrix<u32>, y: &mut Matrix<u32>) {
        let mut state = Tile::<u32, 1, 64>::zeros();
        #[pipeline(stages = 1)]
        for k in (0..x.cols()).step_by(64) {
            state += x.load::<1, 64>(0, k);
            #[unroll]
            for _ in 0..4 {
                state = (state ^ (state >> 7)) * 31;
            }
        }
        y.store(0, 0, state);
    }
    let is_shown = |line: &&str| ["buffer_load", "v_add", "v_mul"].iter().any(|it| line.contains(it));
    let outline = |text: String| text.lines().filter(is_shown).collect::<Vec<_>>().join("\n");
    let [before, after] = run("prefetches", 0, fold::kernel(), Gfx942).map(outline);
    assert_ne!(before, after);
    assert_snapshot!(compare([before, after]));
}

#[kernel(workgroup = 64)]
fn chained() {
    let a = lds_tile::<f16, 16, 32>();
    let mut c = lds_tile::<f32, 16, 16>();
    let t = a.load();
    c.store(mma(t, t.t(), Tile::zeros()));
}

/// The accumulators of two chained MMAs become one tuple.
#[test]
fn coalesce() {
    assert_snapshot!(effect_of("coalesce", chained::kernel(), Gfx908));
}

/// gfx908 keeps that tuple in accumulation registers.
#[test]
fn classes() {
    assert_snapshot!(effect_of("classes", chained::kernel(), Gfx908));
}

/// There is no register for `near` while the four words are live, so it is computed after they have died.
#[test]
fn pressure() {
    #[kernel(workgroup = 64, max_vgprs = 6)]
    fn crowded(x: &[[u32; 4]], y: &mut [u32]) {
        let near = local_id().x ^ 1;
        let words = x[local_id().x];
        y[local_id().x] = (words[0] ^ words[1]) * (words[2] ^ words[3]) + near;
    }
    assert_snapshot!(effect_of("pressure", crowded::kernel(), Gfx942));
}

#[kernel(workgroup = 64)]
pub fn two_loads(x: &[f32], y: &mut [f32]) {
    let i = local_id().x;
    y[i] = x[i] * 3.0;
    y[i + 64] = x[i + 64] * 5.0;
}

/// The second load moves up, so that both are in flight together.
#[test]
fn sched() {
    assert_snapshot!(effect_of("sched", two_loads::kernel(), Gfx942));
}

/// The scheduler moves the loop's last MMAs to the top of its next iteration, where they cover the wait for LDS. Only
/// the blocks, the LDS loads and the MMAs are shown.
#[test]
fn software_pipeline() {
    #[kernel(workgroup = 64)]
    fn accumulate() {
        let a = lds_tile::<f16, 16, 512>();
        let mut c = lds_tile::<f32, 16, 16>();
        let mut total = Tile::<f32, 16, 16>::zeros();
        for k in 0..8 {
            let t = a.subtile::<16, 64>(0, k).load();
            total = mma(t, t.t(), total);
        }
        c.store(total);
    }
    let is_shown =
        |line: &&str| ["block", "fall through", "ds_read", "mfma"].iter().any(|it| line.contains(it));
    let outline = |text: String| text.lines().filter(is_shown).collect::<Vec<_>>().join("\n");
    assert_snapshot!(compare(run("sched", 0, accumulate::kernel(), Gfx942).map(outline)));
}

/// Virtual registers become physical ones, and the copies into the loop's variables are coalesced away.
#[test]
fn regalloc() {
    assert_snapshot!(effect_of("regalloc", chase::kernel(), Gfx942));
}
