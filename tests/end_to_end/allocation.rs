//! Kernels that use every register: each way in which the allocator makes room, and the error when it cannot.

use crate::Outcome;
use crate::kernels::gemm_f16::gemm_f16;
use crate::listing::code;
use crate::tiles::code::{count, main_loop};
use crate::tiles::{on, parameters};
use wavesmith::Target::*;
use wavesmith::prelude::*;

/// The sums fill the AGPRs. `EPILOGUE` stores them, stores them doubled, or adds them doubled.
#[kernel(workgroup = 256)]
fn full<const EPILOGUE: u32, const BK: u32>(
    #[aligned(16)] a: &Matrix<bf16>,
    #[aligned(16)] b: &Matrix<bf16>,
    #[aligned(16)] c: &mut Matrix<f32>,
) {
    let (row, col) = (group_id().y * 256, group_id().x * 256);
    #[pipeline(stages = 2)]
    let sums = contract::<f32, 256, 256, BK>(a, b, (1, 1), (row, col));
    if EPILOGUE == 0 {
        c.store(row, col, sums);
    } else if EPILOGUE == 1 {
        c.store(row, col, sums * 2.0);
    } else {
        c.atomic_add(row, col, sums * 2.0);
    }
}

#[test]
fn a_crowded_epilogue_fits_and_leaves_the_main_loop_alone() -> Outcome {
    let (m, n, k) = (250, 253, 128);
    let number = |seed: usize| (seed * seed % 7) as f32 - 3.0;
    let factor = |rows: usize, seed: usize| {
        (0..rows * k).map(|it| bf16::from_f32(number(it + seed))).collect::<Vec<_>>()
    };
    let sum = |at: usize| (0..k).map(|it| number(at / n * k + it) * number(at % n * k + it + 1)).sum::<f32>();
    let sums: Vec<f32> = (0..m * n).map(sum).collect();
    for (target, depth) in [(Gfx942, 32), (Gfx950, 64)] {
        let mut loops = Vec::new();
        for epilogue in 0..3 {
            let options = parameters([("EPILOGUE", epilogue), ("BK", depth)]);
            let (compiled, device) =
                (full::kernel().compile_with(target, &options)?, Device::emulator(target));
            let lines = main_loop(&compiled);
            assert_eq!(
                count(&lines, &["v_accvgpr", "v_mov", "v_swap", "v_readlane", "v_writelane"]),
                0,
                "{lines:#?}"
            );
            assert!(compiled.remarks().is_empty(), "{:?}", compiled.remarks());
            loops.push(lines.iter().filter(|line| line.starts_with(['v', 'd', 'b'])).count());

            let (a, b) =
                (device.upload_matrix(&factor(m, 0), m, k)?, device.upload_matrix(&factor(n, 1), n, k)?);
            let mut c = device.zeros_matrix(m, 256)?;
            full::launch_with(&device, &compiled, 1, &a, &b, &mut c)?;
            let (stored, scale) = (c.download()?, if epilogue == 0 { 1.0 } else { 2.0 });
            assert!(sums.iter().enumerate().all(|(at, sum)| stored[at / n * 256 + at % n] == scale * sum));
        }
        assert_eq!(loops, [loops[0]; 3]);
    }
    Ok(())
}

#[test]
fn a_256_by_256_by_64_loop_has_no_copies() -> Outcome {
    let options = parameters([("BM", 256), ("BN", 256), ("BK", 64)]);
    for (target, stages) in [(Gfx942, 1), (Gfx950, 2)] {
        let compiled = gemm_f16::kernel().compile_with(target, &options.clone().param("STAGES", stages))?;
        let lines = main_loop(&compiled);
        assert_eq!(
            count(&lines, &["v_accvgpr", "v_mov", "v_swap", "s_mov_b32 s", "s_mov_b64"]),
            0,
            "{lines:#?}"
        );
    }
    Ok(())
}

/// Keeps `COUNT` uniform values through a divergent loop.
#[kernel(workgroup = 64)]
fn many_scalars<const COUNT: u32>(seeds: &[u32], y: &mut [u32], n: u32) {
    let mut kept = [0; COUNT];
    #[unroll]
    for k in 0..COUNT {
        kept[k] = seeds[k];
    }
    for step in 0..n {
        if local_id().x % 3 == step {
            y[local_id().x] += 1;
        }
        #[unroll]
        for k in 0..COUNT {
            kept[k] = kept[k] * 3 + step;
        }
    }
    let mut sum = y[local_id().x];
    #[unroll]
    for k in 0..COUNT {
        sum = sum * 5 + kept[k];
    }
    y[local_id().x] = sum;
}

#[test]
fn scalars_that_do_not_fit_are_parked_in_lanes() -> Outcome {
    let seeds: Vec<u32> = (0..180).map(|k| k * k + 1).collect();
    let kept = seeds.iter().map(|&seed| (0..2).fold(seed, |value, step| value * 3 + step));
    let sum = |lane: u32| {
        kept.clone().fold(u32::from(lane % 3 < 2), |sum, it| sum.wrapping_mul(5).wrapping_add(it))
    };
    on(Target::ALL, &many_scalars::kernel(), &parameters([("COUNT", 180)]), |device, compiled| {
        assert!(
            count(&code(compiled), &["v_writelane"]) > 0 && compiled.stats().vgprs < 12,
            "{}",
            compiled.stats()
        );
        assert!(compiled.remarks()[0].text().starts_with("to fit its registers, this loop"));
        let mut y = device.zeros(64)?;
        many_scalars::launch_with(device, compiled, 1, &device.upload(&seeds)?, &mut y, 2)?;
        assert_eq!(y.download()?, (0..64).map(sum).collect::<Vec<_>>());
        Ok(())
    })
}

/// Holds 400 values across a barrier, and reverses some lanes' in between.
#[kernel(workgroup = 64)]
fn many_vectors(y: &mut [u32]) {
    let mut kept = [0; 400];
    #[unroll]
    for k in 0..400 {
        kept[k] = y[k * 64 + local_id().x] + 1;
    }
    barrier();
    if local_id().x % 2 == 1 {
        #[unroll]
        for k in 0..8 {
            (kept[k], kept[399 - k]) = (kept[399 - k], kept[k]);
        }
    }
    #[unroll]
    for k in 0..400 {
        y[k * 64 + local_id().x] = kept[k] * 2;
    }
}

#[test]
fn vectors_that_do_not_fit_are_parked_in_agprs() -> Outcome {
    let source = |at: u32| {
        if at % 2 == 1 && !(8..392).contains(&(at / 64)) { (399 - at / 64) * 64 + at % 64 } else { at }
    };
    on(&[Gfx908, Gfx942], &many_vectors::kernel(), &Options::new(), |device, compiled| {
        assert!(compiled.stats().agprs >= 400 - 256, "{}", compiled.stats());
        let mut y = device.upload(&Vec::from_iter(0..400 * 64))?;
        many_vectors::launch_with(device, compiled, 1, &mut y)?;
        assert!(y.download()? == Vec::from_iter((0..400 * 64).map(|at| 2 * (source(at) + 1))));
        Ok(())
    })
}

/// Each of the 40 factors is invariant, so it is hoisted out of the loop.
#[kernel(workgroup = 64, max_vgprs = REGISTERS)]
fn invariants<const REGISTERS: u32>(y: &mut [u32], n: u32) {
    let mut sum = y[local_id().x];
    for _ in 0..n {
        #[unroll]
        for k in 0..40 {
            sum = (sum ^ (local_id().x * (2 * k + 3))) + 1;
        }
    }
    y[local_id().x] = sum;
}

#[test]
fn only_as_many_invariants_go_back_into_a_loop_as_must() -> Outcome {
    let sum = |lane: u32| (0..3 * 40).fold(0, |sum, k| (sum ^ (lane * (2 * (k % 40) + 3))) + 1);
    for (registers, recomputed) in [(64, 0..=0), (32, 10..=14), (8, 34..=38)] {
        on(
            &[Gfx942, Gfx1201],
            &invariants::kernel(),
            &parameters([("REGISTERS", registers)]),
            |device, compiled| {
                let lines = compiled.assembly().lines().skip_while(|line| !line.contains("v_xor"));
                let lines = lines.take_while(|line| !line.contains("s_cbranch"));
                let count =
                    lines.filter(|line| line.contains("v_") && line.contains("to save registers")).count();
                assert!(
                    recomputed.contains(&count) && compiled.stats().vgprs <= registers,
                    "{}",
                    compiled.assembly()
                );
                let mut y = device.zeros(64)?;
                invariants::launch_with(device, compiled, 1, &mut y, 3)?;
                assert_eq!(y.download()?, (0..64).map(sum).collect::<Vec<_>>());
                Ok(())
            },
        )?;
    }
    Ok(())
}

#[kernel(workgroup = 256, max_vgprs = 128)]
fn too_large(#[aligned(16)] a: &Matrix<f16>, c: &mut Matrix<f32>) {
    let keys = a.load::<128, 128>(0, 0);
    let mut acc = Tile::<f32, 128, 128>::zeros();
    for k in (0..a.rows()).step_by(128) {
        acc = mma(a.load::<128, 128>(k, 0), keys.t(), acc);
    }
    c.store(0, 0, acc);
}

#[test]
fn the_error_describes_the_large_tiles_and_says_what_to_change() {
    let error = too_large::kernel().compile(Gfx942).unwrap_err();
    // Line numbers would change with every edit of this file.
    let parts = error.messages()[0].text().split("line ");
    let text: Vec<_> = parts.map(|part| part.trim_start_matches(|it: char| it.is_ascii_digit())).collect();
    insta::assert_snapshot!(text.join("line N"));
}

/// Attention's backward pass for one head of 128. A group keeps `KEYS` keys, and takes `QUERIES` queries at a time.
#[kernel(workgroup = 256)]
fn backward<const QUERIES: u32, const KEYS: u32, const STAGES: u32>(
    #[aligned(16)]
    #[multiple_of(128)]
    inputs: &Tensor<bf16, 3>,
    rows: &Matrix<f32>,
    #[aligned(16)]
    #[multiple_of(128)]
    gradients: &mut Tensor<f32, 3>,
    scale: f32,
) {
    let first = group_id().x * KEYS;
    let (k, v) = (inputs.at(0).load::<KEYS, 128>(first, 0), inputs.at(1).load::<KEYS, 128>(first, 0));
    let (mut q, mut d_out) = (lds_tile::<bf16, QUERIES, 128>(), lds_tile::<bf16, QUERIES, 128>());
    let (mut dk, mut dv) = (Tile::<f32, KEYS, 128>::zeros(), Tile::<f32, KEYS, 128>::zeros());
    #[pipeline(stages = STAGES)]
    for query in (0..inputs.size(1)).step_by(QUERIES) {
        q.copy_from(inputs.at(2), query, 0);
        d_out.copy_from(inputs.at(3), query, 0);
        let zeros = Tile::<f32, KEYS, QUERIES>::zeros();
        let p = (mma(k, q.load().t(), zeros) * scale - rows.load::<1, QUERIES>(0, query)).fast_exp2();
        dv = mma(p.cast::<bf16>(), d_out.load(), dv);
        let ds = (p * (mma(v, d_out.load().t(), zeros) - rows.load::<1, QUERIES>(1, query))).cast::<bf16>();
        dk = mma(ds, q.load(), dk);
        gradients.at(2).atomic_add(query, 0, mma(ds.t(), k, Tile::<f32, QUERIES, 128>::zeros()) * scale);
    }
    gradients.at(0).store(first, 0, dk * scale);
    gradients.at(1).store(first, 0, dv);
}

/// The aim is none. A word that goes into a tuple and is read again later is still copied, and the loop over a vast
/// matrix's bands sets its counter.
#[test]
fn copies_in_the_loop_of_attention_backward() -> Outcome {
    let mut table = Vec::new();
    for (target, queries, stages) in [(Gfx942, 32, 1), (Gfx942, 64, 1), (Gfx950, 32, 2), (Gfx950, 64, 2)] {
        let options = parameters([("QUERIES", queries), ("KEYS", 128), ("STAGES", stages)]);
        let compiled = backward::kernel().compile_with(target, &options)?;
        let lines = main_loop(&compiled);
        assert_eq!(count(&lines, &["v_accvgpr_write", "v_accvgpr_mov", "v_readlane", "v_writelane"]), 0);
        let [vector, scalar] = [&["v_mov"][..], &["s_mov_b32 s", "s_mov_b64"]].map(|it| count(&lines, it));
        table.push(format!(
            "{queries} queries on {target}: {vector} vector and {scalar} scalar, among {}",
            lines.len()
        ));
    }
    insta::assert_snapshot!(table.join("\n"));
    Ok(())
}
