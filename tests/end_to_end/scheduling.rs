//! The scheduler, and the waits that follow from its order.

use crate::kernels::softmax::softmax;
use crate::kernels::transpose::transpose;
use crate::listing::{code, load_waits, positions, starting};
use crate::{Outcome, examples};
use std::collections::BTreeSet;
use wavesmith::InstructionKind;
use wavesmith::prelude::*;

#[kernel]
fn four_rows(x: &[f32], y: &mut [f32]) {
    #[unroll]
    for row in 0..4 {
        let i = row * 256 + local_id().x;
        y[i] = x[i] * 3.0;
    }
}

#[kernel]
fn in_place(y: &mut [f32]) {
    #[unroll]
    for row in 0..4 {
        y[row * 256 + local_id().x] *= 3.0;
    }
}

#[test]
fn independent_loads_issue_together_and_each_wait_sinks_to_its_use() -> Outcome {
    for kernel in [four_rows::kernel(), in_place::kernel()] {
        for target in crate::targets::kinds() {
            for cost in [Cost::Latency, Cost::WaitCntNop] {
                let compiled = kernel.compile_with(target, &Options::new().cost(cost))?;
                assert!(
                    positions(&compiled, "buffer_load")[3] < positions(&compiled, "v_mul_f32")[0],
                    "{}",
                    compiled.assembly()
                );
                assert_eq!(
                    (load_waits(&compiled).len(), load_waits(&compiled)[0]),
                    (4, 3),
                    "{}",
                    compiled.assembly()
                );
            }
        }
    }
    Ok(())
}

#[test]
fn sequential_keeps_the_sources_order() -> Outcome {
    let compiled =
        four_rows::kernel().compile_with(Target::Gfx1100, &Options::new().policy(Policy::Sequential))?;
    assert_eq!(load_waits(&compiled), [0, 0, 0, 0]);
    Ok(())
}

#[kernel]
fn two_chains(y: &mut [u32]) {
    let i = local_id().x;
    let a = ((i ^ 9) * i ^ 10).count_ones();
    let b = (i as f32).fast_sqrt().floor().to_bits();
    y[i] = a - b;
}

#[test]
fn round_robin_takes_the_lines_in_turn() -> Outcome {
    let compiled =
        two_chains::kernel().compile_with(Target::Gfx90a, &Options::new().policy(Policy::RoundRobin))?;
    let is_second = |line: &&str| line.contains("f32");
    let chains = code(&compiled).into_iter().filter(|line| {
        is_second(line) || ["v_xor", "v_mul", "v_bcnt"].iter().any(|prefix| line.starts_with(prefix))
    });
    assert_eq!(
        chains.map(|line| is_second(&line)).collect::<Vec<_>>(),
        [false, true, false, true, false, true, false]
    );
    Ok(())
}

#[test]
fn a_seed_fixes_the_random_order() -> Outcome {
    let compile =
        |seed| softmax::kernel().compile_with(Target::Gfx942, &Options::new().policy(Policy::Random(seed)));
    assert_eq!(compile(1)?.code_object(), compile(1)?.code_object());
    assert_ne!(compile(1)?.code_object(), compile(2)?.code_object());
    Ok(())
}

#[test]
fn the_policies_and_costs_really_differ() -> Outcome {
    let compile = |options: &Options| {
        Ok(softmax::kernel().compile_with(Target::Gfx942, options)?.code_object().to_vec())
    };
    let distinct =
        examples::schedules().iter().map(compile).collect::<Result<BTreeSet<_>, wavesmith::Error>>()?;
    assert!(distinct.len() >= 8, "{}", distinct.len());
    Ok(())
}

#[kernel]
fn two_reductions(x: &[[f32; 2]], y: &mut [f32]) {
    let [a, b] = x[local_id().x];
    y[local_id().x] = wave_sum(a) - wave_sum(b);
}

#[test]
fn min_nops_fills_hazards_with_other_work() -> Outcome {
    let nops = |cost| {
        Ok::<_, wavesmith::Error>(
            two_reductions::kernel().compile_with(Target::Gfx942, &Options::new().cost(cost))?.stats().nops,
        )
    };
    assert!(nops(Cost::MinNops)? < nops(Cost::Uniform)?);
    Ok(())
}

#[test]
fn a_cost_of_ones_own_steers_the_order_and_cannot_break_the_code() -> Outcome {
    let loads_last =
        Cost::custom(|candidate| if candidate.kind() == InstructionKind::GlobalMemory { 9.0 } else { 1.0 });
    let steered = four_rows::kernel().compile_with(Target::Gfx1100, &Options::new().cost(loads_last))?;
    assert_eq!(load_waits(&steered), [0, 0, 0, 0]);
    for price in [f64::NAN, f64::INFINITY, -1.0] {
        let compiled = four_rows::kernel()
            .compile_with(Target::Gfx942, &Options::new().cost(Cost::custom(move |_| price)))?;
        let device = Device::emulator(Target::Gfx942);
        let mut y = device.zeros(1024)?;
        four_rows::launch_with(&device, &compiled, 1, &device.upload(&[2.0; 1024])?, &mut y)?;
        assert_eq!(y.download()?, [6.0; 1024]);
    }
    Ok(())
}

/// Each iteration uses what the one before last loaded.
#[kernel]
fn prefetching(x: &[f32], y: &mut [f32], n: u32) {
    let mut s = lds::<[f32; 256]>();
    let i = local_id().x;
    let mut a = x[i];
    let mut b = x[i + 256];
    for k in 0..n {
        s[i] = a;
        barrier();
        a = x[i + k * 512 + 512];
        s[i] = b;
        barrier();
        b = x[i + k * 512 + 768];
    }
    y[i] = s[255 - i];
}

#[test]
fn a_prefetch_stays_in_flight_across_barriers_and_the_back_edge() -> Outcome {
    for target in crate::targets::kinds() {
        let compiled = prefetching::kernel().compile(target)?;
        // gfx908 may not wait at a barrier with a load in flight.
        let in_flight = if target == Target::Gfx908 { [1, 0] } else { [1, 1] };
        assert_eq!(load_waits(&compiled)[..2], in_flight, "{}", compiled.assembly());
    }
    Ok(())
}

#[kernel]
fn drained(x: &[f32], y: &mut [f32]) {
    let v = x[local_id().x];
    y[local_id().x] = 1.0;
    wait_all();
    sleep(3);
    y[local_id().x + 256] = v;
}

#[test]
fn wait_all_drains_loads_and_stores() -> Outcome {
    let compiled = drained::kernel().compile(Target::Gfx1201)?;
    let sleep = positions(&compiled, "s_sleep 3")[0];
    assert_eq!(code(&compiled)[sleep - 2..sleep], ["s_wait_loadcnt 0", "s_wait_storecnt 0"]);
    Ok(())
}

#[kernel]
fn uniform_loop(x: &[u32], y: &mut [u32], n: u32) {
    let mut sum = 0;
    for k in 0..n {
        if x[k] > 5 {
            sum += x[k] / 7;
        }
    }
    y[local_id().x] = sum;
}

#[test]
fn uniform_work_stays_on_the_scalar_unit() -> Outcome {
    for target in crate::targets::kinds() {
        let compiled = uniform_loop::kernel().compile(target)?;
        assert!(code(&compiled).iter().all(|line| !line.contains("exec")), "{}", compiled.assembly());
        assert_eq!(
            starting(&compiled, "v_")
                .iter()
                .filter(|&&line| line != "v_nop")
                .flat_map(|line| line.split("::"))
                .count(),
            2,
            "{}",
            compiled.assembly()
        );
    }
    Ok(())
}

#[kernel]
fn widening(x: &[u32], y: &mut [u64]) {
    let i = local_id().x;
    y[i] += x[i] as u64 * x[i + 256] as u64;
}

#[test]
fn a_wide_product_and_its_sum_are_one_instruction() -> Outcome {
    for target in crate::targets::kinds() {
        let (device, compiled) = (Device::emulator(target), widening::kernel().compile(target)?);
        assert_eq!((starting(&compiled, "v_mad_").len(), starting(&compiled, "v_mul_").len()), (1, 0));
        let mut y = device.upload(&[u64::MAX; 256])?;
        widening::launch_with(&device, &compiled, 1, &device.upload(&[u32::MAX; 512])?, &mut y)?;
        assert_eq!(y.download()?, [u64::from(u32::MAX).pow(2) - 1; 256]);
    }
    Ok(())
}

#[test]
fn loads_near_each_other_go_together() -> Outcome {
    assert_eq!(starting(&transpose::kernel().compile(Target::Gfx942)?, "ds_read2_b32").len(), 2);
    assert_eq!(starting(&four_rows::kernel().compile(Target::Gfx1100)?, "s_clause"), ["s_clause 3"]);
    Ok(())
}

#[test]
fn a_delay_names_the_result_that_is_not_ready() -> Outcome {
    let compiled =
        two_chains::kernel().compile_with(Target::Gfx1201, &Options::new().policy(Policy::Sequential))?;
    let (lines, root) = (code(&compiled), positions(&compiled, "v_floor_f32")[0]);
    let delay = lines[..root].iter().rfind(|line| line.starts_with("s_delay_alu"));
    assert!(delay.is_some_and(|line| line.contains("TRANS32_DEP_1")), "{}", compiled.assembly());
    Ok(())
}

#[test]
fn nothing_waits_for_arguments_that_the_launch_preloads() -> Outcome {
    for target in [Target::Gfx90a, Target::Gfx942, Target::Gfx950] {
        let compiled = crate::kernels::saxpy::saxpy::kernel().compile(target)?;
        let start = positions(&compiled, "s_branch")[0];
        let before_loads = &code(&compiled)[start..positions(&compiled, "buffer_load")[1]];
        let is_idle = |line: &&str| line.starts_with("s_wait") || line.starts_with("s_mov_b64");
        assert!(!before_loads.iter().any(is_idle), "{before_loads:#?}");

        let plain =
            crate::kernels::saxpy::saxpy::kernel().compile_with(target, &Options::new().preload(false))?;
        assert!(
            plain.assembly().contains("kernarg_preload_length 0") && positions(&plain, "s_branch").is_empty()
        );
    }
    Ok(())
}

#[test]
fn a_short_loop_works_out_its_next_address_and_jumps_back_while_its_load_is_in_flight() -> Outcome {
    for target in crate::targets::kinds() {
        let compiled = softmax::kernel().compile(target)?;
        let (lines, load) = (code(&compiled), positions(&compiled, "buffer_load")[1]);
        let before = lines[..load].iter().rfind(|line| !line.starts_with("s_wait_xcnt")).unwrap();
        assert!(before.starts_with("s_cbranch") && lines[load + 1].starts_with("s_branch"), "{lines:#?}");
    }
    Ok(())
}
