//! Padding that is missing or too short. `dsl-sim/tests/corpus/sweeps.rs` sweeps each of the checker's rules against llc.

use crate::Outcome;
use crate::listing::code;
use crate::tiles::{on, parameters};
use wavesmith::Target::*;
use wavesmith::prelude::*;

/// The lines between the last instruction that has `first` in it, and the next that has `second`.
fn between<'a>(compiled: &'a Compiled, first: &str, second: &str) -> Vec<&'a str> {
    let lines = code(compiled);
    let start = lines.iter().rposition(|line| line.contains(first)).unwrap() + 1;
    let length = lines[start..].iter().position(|line| line.contains(second));
    lines[start..][..length.unwrap_or_else(|| panic!("no {second} in {lines:#?}"))].to_vec()
}

fn wait_states(lines: &[&str]) -> u32 {
    lines
        .iter()
        .map(|line| line.strip_prefix("s_nop ").map_or(1, |more| 1 + more.parse::<u32>().unwrap()))
        .sum()
}

/// Two instructions with a hazard between them, and `GAP` others.
#[kernel(workgroup = 64)]
fn apart<const RULE: u32, const GAP: u32>(x: &[f32], y: &mut [[f32; 2]]) {
    let (v, mut filler) = (x[local_id().x], group_id().x);
    let (factor, zeros) = ([v as f16; 4], [0.0f32; 4]);
    wait_all();
    schedule_barrier();
    unsafe {
        let first: f32 = match RULE {
            0 => instruction!(v_mfma_f32_16x16x16_f16(factor, factor, zeros))[0],
            1 => instruction!(v_rcp_f32(v)),
            2 => instruction!(v_floor_f32(v)),
            _ => instruction!(v_readfirstlane_b32(v)),
        };
        #[unroll]
        for _ in 0..GAP {
            schedule_barrier();
            filler = instruction!(s_not_b32(filler));
        }
        schedule_barrier();
        let second = match RULE {
            2 => instruction!(v_ceil_f32(first), row_mirror, bound_ctrl),
            _ => instruction!(v_ceil_f32(first)),
        };
        schedule_barrier();
        y[local_id().x] = [second, filler as f32];
    }
}

/// Each rule's first instruction, and the wait states that `llc` 22 puts after it on gfx942.
const RULES: [(&str, u32); 4] = [("v_mfma", 7), ("v_rcp", 1), ("v_floor", 2), ("v_readfirstlane", 2)];

/// facebookexperimental/triton 3168. Instructions that the user names pass through the same wait and hazard passes.
#[test]
fn inline_assembly_got_no_hazard_nops() -> Outcome {
    for (rule, expected) in (0..).zip([64.0, 1.0, 2.0, 2.0]) {
        on(
            &[Gfx90a, Gfx942, Gfx950],
            &apart::kernel(),
            &parameters([("RULE", rule), ("GAP", 0)]),
            |device, compiled| {
                // The launch is under the checker.
                let mut y = device.zeros(1)?;
                apart::launch_with(device, compiled, 1, &device.upload(&[2.0; 64])?, &mut y)?;
                assert_eq!(y.download()?, [[expected, 0.0]]);
                let padding = between(compiled, RULES[rule as usize].0, "v_ceil");
                assert!(compiled.target() == Gfx90a || padding.iter().any(|line| line.starts_with("s_nop")));
                Ok(())
            },
        )?;
    }
    Ok(())
}

/// llvm/llvm-project 222040. From distance 0 to one past the limit, the padding is just what is lacking.
#[test]
fn a_hazard_scan_one_instruction_too_short() -> Outcome {
    for (rule, (first, needed)) in (0..).zip(RULES) {
        for gap in 0..=needed + 1 {
            let compiled =
                apart::kernel().compile_with(Gfx942, &parameters([("RULE", rule), ("GAP", gap)]))?;
            let lines = between(&compiled, first, "v_ceil");
            assert_eq!(wait_states(&lines), needed.max(gap), "{first}: {lines:?}");
        }
    }
    Ok(())
}

#[kernel(workgroup = 64)]
fn consuming<const ENCODING: u32>(x: &[[u32; 8]], y: &mut [[f32; 2]]) {
    let v = x[local_id().x];
    let other = f32::from_bits(v[1]);
    wait_all();
    schedule_barrier();
    unsafe {
        let d: f32 = if target::is(gfx1250) {
            instruction!(v_wmma_f32_16x16x32_f16(v, v, [0.0; 8]))[0]
        } else {
            instruction!(v_mfma_f32_16x16x16_f16([v[0], v[1]], [v[0], v[1]], [0.0; 4]))[0]
        };
        schedule_barrier();
        let pair = match ENCODING {
            0 => [instruction!(v_ceil_f32(d)), other],
            1 => [instruction!(v_ceil_f32(d), clamp), other],
            2 => [instruction!(v_ceil_f32(d), row_mirror, bound_ctrl), other],
            3 => [instruction!(v_ceil_f32(d), src0_sel = WORD_1), other],
            4 => [instruction!(v_add_f32(other, other)), instruction!(v_mul_f32(d, d))],
            _ => [instruction!(v_mul_f32(d, d)), instruction!(v_add_f32(other, other))],
        };
        schedule_barrier();
        y[local_id().x] = pair;
    }
}

/// llvm/llvm-project 183573. The same padding for every encoding, and for either half of a VOPD pair.
#[test]
fn a_hazard_missed_for_one_encoding_of_the_consumer() -> Outcome {
    let plain = [(0, "v_ceil_f32_e32"), (1, "v_ceil_f32_e64"), (2, "v_ceil_f32_dpp")];
    let own: [&[_]; 2] = [&[(3, "v_ceil_f32_sdwa")], &[(4, "v_dual_mul_f32"), (5, "v_dual_mul_f32")]];
    for (target, own) in [Gfx942, Gfx1250].into_iter().zip(own) {
        for &(encoding, consumer) in plain.iter().chain(own) {
            let options = parameters([("ENCODING", encoding)]).policy(Policy::Sequential);
            let compiled = consuming::kernel().compile_with(target, &options)?;
            let lines = between(&compiled, "ma_f32_16x16", consumer);
            match target {
                Gfx942 => assert_eq!(wait_states(&lines), 7, "{consumer}: {lines:?}"),
                _ => assert_eq!(
                    lines.iter().filter(|line| line.starts_with("v_")).count(),
                    4,
                    "{consumer}: {lines:?}"
                ),
            }
        }
    }
    Ok(())
}
