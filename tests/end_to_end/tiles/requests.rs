//! What a user can ask of the schedule: each request is kept or is an error, and leaves the rest of the scheduler at work.

use super::code::{count, is_mma, main_loop};
use super::{Grid, on, parameters};
use crate::kernels::gemm_f16::gemm_f16;
use crate::listing::{code, starting};
use crate::{Outcome, examples};
use wavesmith::Target::*;
use wavesmith::prelude::*;

/// A letter for each MMA, LDS read, global load, global store and barrier, in order.
fn outline(lines: &[&str]) -> String {
    let letters = [("ds_read", 'r'), ("buffer_load", 'l'), ("buffer_store", 's'), ("s_barrier", '|')];
    let letter = |line: &&str| match is_mma(line) {
        true => Some('m'),
        false => letters.iter().find(|(prefix, _)| line.starts_with(prefix)).map(|&(_, letter)| letter),
    };
    lines.iter().filter_map(letter).collect()
}

#[kernel(workgroup = 64, max_vgprs = REGISTERS)]
fn batches<const REGISTERS: u32 = 128, const SPLIT: u32 = 0>(x: &[f32], y: &mut [f32], n: u32) {
    #[interleave(global_load = 16, global_store = 16)]
    {
        if SPLIT == 1 && n > 0 {
            y[n] = 0.0;
        }
        #[unroll]
        for k in 0..32 {
            y[local_id().x + k * 64] = x[local_id().x + k * 64];
        }
    }
}

#[test]
fn a_pattern_holds_under_every_policy_and_cost_and_after_a_branch() -> Outcome {
    let expected = ("l".repeat(16) + &"s".repeat(16)).repeat(2);
    for options in examples::schedules() {
        for split in [0, 1] {
            let compiled = batches::kernel().compile_with(Gfx942, &options.clone().param("SPLIT", split))?;
            assert_eq!(outline(&code(&compiled)), "s".repeat(split) + &expected, "{options:?}");
            assert!(compiled.remarks().is_empty());
        }
    }
    Ok(())
}

#[test]
fn a_pattern_that_does_not_fit_is_an_error_at_its_line() {
    let error =
        batches::kernel().compile_with(Gfx942, &parameters([("REGISTERS", 12)])).unwrap_err().to_string();
    let line = include_str!("requests.rs")
        .lines()
        .position(|line| line.contains("#[interleave(global_load"))
        .unwrap();
    assert!(error.contains(&format!("requests.rs:{}:", line + 1)), "{error}");
    assert!(error.contains("`#[interleave]` cannot be kept") && error.contains("may have 12"), "{error}");
}

/// `c = a * bᵀ`, with a pattern, or a schedule barrier between the reads and the MMAs or after them.
#[kernel(workgroup = 256)]
fn asking<const REQUEST: u32>(
    #[aligned(16)] a: &Matrix<f16>,
    #[aligned(16)] b: &Matrix<f16>,
    c: &mut Matrix<f32>,
) {
    let (mut sa, mut sb) = (lds_tile::<f16, 128, 32>(), lds_tile::<f16, 128, 32>());
    let mut acc = Tile::<f32, 128, 128>::zeros();
    #[mma(shape = (32, 32, 8))]
    for k in (0..a.cols()).step_by(32) {
        sa.store(a.load(0, k));
        sb.store(b.load(0, k));
        if REQUEST == 0 {
            #[interleave(mma = 1, lds_load = 1)]
            {
                acc = mma(sa.load(), sb.load().t(), acc);
            }
        } else {
            let (x, y) = (sa.load(), sb.load());
            if REQUEST == 1 {
                schedule_barrier();
            }
            acc = mma(x, y.t(), acc);
            if REQUEST == 2 {
                schedule_barrier();
            }
        }
    }
    c.store(0, 0, acc);
}

/// Checks the product, and gives the outline of the loop.
fn loop_asking(request: u32) -> Result<String, wavesmith::Error> {
    let compiled = asking::kernel().compile_with(Gfx942, &parameters([("REQUEST", request)]))?;
    let (device, a, b) = (Device::emulator(Gfx942), Grid::random(128, 96, 1), Grid::random(128, 96, 2));
    let mut c = device.zeros_matrix(128, 128)?;
    asking::launch_with(&device, &compiled, 1, &a.upload(&device)?, &b.upload(&device)?, &mut c)?;
    a.times(&b).assert_is(&c);
    Ok(outline(&main_loop(&compiled)))
}

#[test]
fn a_loop_with_a_pattern_is_pipelined_and_keeps_the_pattern_from_its_first_turn() -> Outcome {
    let order = loop_asking(0)?.replace(['l', '|'], "");
    assert_eq!(order, "mr".repeat(8) + &"m".repeat(8));
    Ok(())
}

#[test]
fn a_loop_is_pipelined_unless_that_would_cross_a_schedule_barrier() -> Outcome {
    let starts_with_mmas = |order: &str| order.find('m') < order.find('r');
    let (between, after) = (loop_asking(1)?, loop_asking(2)?);
    assert!(starts_with_mmas(&between) && between.ends_with(&"m".repeat(8)), "{between}");
    assert!(!starts_with_mmas(&after), "{after}");
    // The reads are still spread among the MMAs.
    assert!(after.find('m') < after.rfind('r'), "{after}");
    Ok(())
}

#[test]
fn every_cost_keeps_software_pipelining_and_read_ahead() -> Outcome {
    let own = Cost::custom(|candidate| Cost::Latency.of(candidate) + 1.0);
    for cost in [Cost::Uniform, Cost::MinNops, Cost::WaitCntNop, own] {
        let compiled = gemm_f16::kernel().compile_with(Gfx942, &Options::new().cost(cost.clone()))?;
        let lines = main_loop(&compiled);
        for step in lines.split(|line| *line == "s_barrier").skip(1) {
            let first_wait =
                step.iter().position(|line| line.contains("lgkmcnt")).expect("it waits for its reads");
            let reading = outline(&step[..first_wait]);
            assert!(reading.contains('m') && reading.matches('r').count() > 2, "{cost:?}: {lines:#?}");
        }
    }
    Ok(())
}

/// Each wave reads the other's slot. `LATE` picks which of the three barriers has its LDS wait after it: the one before
/// the reads, the one after them, or the one before the slot is written again.
#[kernel(workgroup = 2 * WAVE_SIZE)]
fn handing_over<const LATE: u32>(y: &mut [u32]) {
    let (i, mut slots) = (local_id().x, lds::<[u32; 2 * WAVE_SIZE]>());
    slots[i] = i;
    if LATE == 0 {
        barrier_then_lds_wait();
    } else {
        barrier();
    }
    let other = slots[i ^ WAVE_SIZE];
    if LATE > 0 {
        barrier_then_lds_wait();
    } else {
        barrier();
    }
    if LATE < 2 {
        barrier_then_lds_wait();
    }
    slots[i] = 0;
    barrier();
    y[i] = other + slots[i ^ 1];
}

#[test]
fn a_barriers_lds_wait_may_come_after_it_if_another_barrier_follows() -> Outcome {
    on(
        &[Gfx942, Gfx1100, Gfx1201],
        &handing_over::kernel(),
        &parameters([("LATE", 1)]),
        |device, compiled| {
            let lines = code(compiled);
            let after_read =
                lines.iter().skip_while(|line| !line.starts_with("ds_read") && !line.starts_with("ds_load"));
            let first = after_read
                .copied()
                .find(|line| ["s_barrier", "lgkmcnt", "dscnt"].iter().any(|it| line.contains(it)));
            assert!(first.is_some_and(|line| line.starts_with("s_barrier")), "{lines:#?}");
            let (lanes, mut y) = (compiled.target().wave_size(), device.zeros(128)?);
            handing_over::launch_with(device, compiled, 1, &mut y)?;
            assert_eq!(
                y.download()?[..2 * lanes as usize],
                Vec::from_iter((0..2 * lanes).map(|i| i ^ lanes))
            );
            Ok(())
        },
    )
}

#[test]
fn the_checker_reports_a_late_wait_that_another_wave_overtakes() -> Outcome {
    for (late, race) in [(0, "written, then read"), (2, "read, then written")] {
        on(
            &[Gfx942, Gfx1100, Gfx1201],
            &handing_over::kernel(),
            &parameters([("LATE", late)]),
            |device, compiled| {
                let error = handing_over::launch_with(device, compiled, 1, &mut device.zeros(128)?)
                    .unwrap_err()
                    .to_string();
                assert!(error.contains(race) && error.contains("requests.rs:"), "{error}");
                Ok(())
            },
        )?;
    }
    Ok(())
}

#[kernel(workgroup = WAVES * WAVE_SIZE)]
fn transposing<const WAVES: u32>(a: &Matrix<f32>, c: &mut Matrix<f32>) {
    let mut s = lds_tile::<f32, 32, 32>();
    s.store(a.load(0, 0));
    barrier_then_lds_wait();
    c.store(0, 0, s.load().t());
}

#[test]
fn an_lds_tile_still_gets_its_own_barrier_and_a_lone_wave_gets_none() -> Outcome {
    let a = Grid::numbered(32, 32);
    for (waves, barriers) in [(1, 0), (4, 2)] {
        on(
            &[Gfx942, Gfx1100],
            &transposing::kernel(),
            &parameters([("WAVES", waves)]),
            |device, compiled| {
                assert_eq!(starting(compiled, "s_barrier").len(), barriers);
                let mut c = device.zeros_matrix(32, 32)?;
                transposing::launch_with(device, compiled, 1, &a.upload(device)?, &mut c)?;
                Grid::new(32, 32, |row, col| a.at(col, row)).assert_is(&c);
                Ok(())
            },
        )?;
    }
    Ok(())
}

#[test]
fn a_loop_of_f64_mfmas_needs_no_nop() -> Outcome {
    let compiled = crate::kernels::gemm_types::gemm_f64::kernel().compile(Gfx90a)?;
    assert_eq!(count(&main_loop(&compiled), &["s_nop"]), 0);
    Ok(())
}
