//! Kernels of several MMAs, whose layouts must be chosen together.

use super::{Grid, count, on, parameters, remarks};
use crate::Outcome;
use wavesmith::Target::{Gfx942, Gfx950, Gfx1100, Gfx1201, Gfx1250};
use wavesmith::prelude::*;

/// The MMAs of attention's backward pass for one operand: `k` is both an A and a B operand, and `sq` is read both ways.
#[kernel(workgroup = 256, max_vgprs = REGISTERS)]
fn backward<const BM: u32 = 32, const BN: u32 = 128, const REGISTERS: u32 = 512>(
    q: &Matrix<f16>,
    keys: &Matrix<f16>,
    dq: &mut Matrix<f32>,
    dk: &mut Matrix<f32>,
) {
    let k = keys.load::<BN, 128>(0, 0);
    let (mut sq, mut acc) = (lds_tile::<f16, BM, 128>(), Tile::<f32, BN, 128>::zeros());
    for m in (0..q.rows()).step_by(BM) {
        sq.copy_from(q, m, 0);
        let query = sq.load();
        let s = mma(k, query.t(), Tile::<f32, BN, BM>::zeros()).cast::<f16>();
        acc = mma(s, query, acc);
        dq.atomic_add(m, 0, mma(s.t(), k, Tile::<f32, BM, 128>::zeros()));
    }
    dk.store(0, 0, acc);
}

fn run_backward(device: &Device, compiled: &Compiled, keys: u32) -> Outcome {
    let (q, k) = (Grid::random(70, 128, 1), Grid::random(keys, 128, 2));
    let (s, mut dq, mut dk) = (k.times(&q), device.zeros_matrix(70, 128)?, device.zeros_matrix(keys, 128)?);
    backward::launch_with(device, compiled, 1, &q.upload(device)?, &k.upload(device)?, &mut dq, &mut dk)?;
    s.t().times(&k.t()).assert_is(&dq);
    s.times(&q.t()).assert_is(&dk);
    Ok(())
}

#[test]
fn an_lds_tile_that_is_read_both_ways_gets_wide_reads() -> Outcome {
    for (target, keys) in [(Gfx942, 128), (Gfx950, 128), (Gfx1201, 64), (Gfx1250, 128)] {
        on(&[target], &backward::kernel(), &parameters([("BN", keys)]), |device, compiled| {
            assert_eq!(count(compiled, "ds_read_u16") + count(compiled, "ds_load_u16"), 0);
            assert!(!remarks(compiled).contains(&format!("a {keys} x 128 tile")), "{}", remarks(compiled));
            run_backward(device, compiled, keys)
        })?;
    }
    Ok(())
}

#[test]
fn a_tile_that_a_loop_only_reads_goes_to_lds_when_registers_are_short() -> Outcome {
    on(&[Gfx950], &backward::kernel(), &parameters([("BN", 256), ("REGISTERS", 216)]), |device, compiled| {
        assert!(remarks(compiled).contains("`k` is kept in LDS"), "{}", remarks(compiled));
        run_backward(device, compiled, 256)
    })
}

#[test]
fn waves_divide_k_where_the_result_is_too_small_to_share() -> Outcome {
    /// The MMAs of decoding with a latent head. In every wave, `q` alone would take 128 registers or more.
    #[kernel(workgroup = 256)]
    fn decode(q: &Matrix<f16>, kv: &Matrix<f16>, o: &mut Matrix<f32>) {
        let q = q.load::<16, 512>(0, 0);
        let (mut s, mut acc) = (lds_tile::<f16, 16, 512>(), Tile::<f32, 16, 512>::zeros());
        for n in (0..kv.rows()).step_by(16) {
            s.copy_from(kv, n, 0);
            acc = mma(mma(q, s.load().t(), Tile::<f32, 16, 16>::zeros()).cast::<f16>(), s.load(), acc);
        }
        o.store(0, 0, acc);
    }
    let (q, kv) = (Grid::random(16, 512, 1), Grid::random(40, 512, 2));
    on(&[Gfx942, Gfx1100], &decode::kernel(), &Options::new(), |device, compiled| {
        assert!(remarks(compiled).contains("waves divide K of a 16 x 16 MMA"), "{}", remarks(compiled));
        let mut o = device.zeros_matrix(16, 512)?;
        decode::launch_with(device, compiled, 1, &q.upload(device)?, &kv.upload(device)?, &mut o)?;
        q.times(&kv).times(&kv.t()).assert_is(&o);
        Ok(())
    })
}
