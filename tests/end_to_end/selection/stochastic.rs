//! Stochastic rounding of whole words, by the targets' instructions.

use super::count;
use crate::Outcome;
use crate::numbers::{narrow, round_stochastically};
use crate::packed::hash;
use wavesmith::Target::*;
use wavesmith::graph::Scalar::{self, *};
use wavesmith::prelude::*;

const FORMATS: [Scalar; 6] = [F8E4M3, F8E5M2, F8E4M3Fnuz, F8E5M2Fnuz, F16, Bf16];

macro_rules! kernel {
    ($($ty:ident [$($j:literal)*]),*) => {
        #[kernel(workgroup = 64)]
        pub fn round_words(x: &[[f32; 4]], random: &[[u32; 4]], words: &mut [[u32; 6]]) {
            let (v, r) = (x[global_id().x], random[global_id().x]);
            words[global_id().x] = [$(bit_cast::<u32>([$($ty::from_f32_stochastic(v[$j], r[$j])),*])),*];
        }
    };
}

kernel!(f8e4m3 [0 1 2 3], f8e5m2 [0 1 2 3], f8e4m3fnuz [0 1 2 3], f8e5m2fnuz [0 1 2 3], f16 [0 1], bf16 [0 1]);

/// All NaNs of a 16-bit float count as one.
fn canonical(ty: Scalar, code: u32) -> u32 {
    let infinity = if ty == F16 { 0x7c00 } else { 0x7f80 };
    if ty.bits() == 16 && code & 0x7fff > infinity { 0x7fff } else { code }
}

fn code(ty: Scalar, x: f32, random: u32) -> u32 {
    let rounded = round_stochastically(ty, x, random);
    match ty {
        F16 => f16::from_f32(rounded).to_bits().into(),
        Bf16 => bf16::from_f32(rounded).to_bits().into(),
        _ => narrow(ty, rounded).into(),
    }
}

#[test]
fn words_are_rounded_exactly_whether_or_not_a_lane_has_a_subnormal_result() -> Outcome {
    const SPECIAL: [f32; 8] = [0.0, -0.0, f32::NAN, f32::INFINITY, -447.9, 65_520.0, 1e-40, 0.015_625];
    // Every other wave has only normal results. In the rest, one number in eight is small or special, and a random
    // word of all ones shows whether its lowest bits count.
    let number = |n: u32| match (n / 256 % 2, hash(n) % 16) {
        (1, 0) => SPECIAL[hash(!n) as usize % 8],
        (1, 1) => f32::from_bits(hash(!n) & 0x807f_ffff | (80 + n % 42) << 23),
        _ => f32::from_bits(hash(!n) & 0x807f_ffff | (121 + n % 24) << 23),
    };
    let random = |n: u32| if n.is_multiple_of(3) { u32::MAX } else { hash(n + 0x10_0000) };
    let x: Vec<[f32; 4]> = (0..2048).map(|i| [0, 1, 2, 3].map(|j| number(4 * i + j))).collect();
    let r: Vec<[u32; 4]> = (0..2048).map(|i| [0, 1, 2, 3].map(|j| random(4 * i + j))).collect();
    for (target, instructions) in [(Gfx90a, 0), (Gfx942, 8), (Gfx950, 12), (Gfx1201, 8), (Gfx1250, 8)] {
        let (device, compiled) = (Device::emulator(target), round_words::kernel().compile(target)?);
        assert_eq!(count(&compiled, "v_cvt_sr_"), instructions, "on {target}");
        let mut words = device.zeros(x.len())?;
        round_words::launch_with(
            &device,
            &compiled,
            32,
            &device.upload(&x)?,
            &device.upload(&r)?,
            &mut words,
        )?;
        for ((words, x), r) in words.download()?.into_iter().zip(&x).zip(&r) {
            for (word, ty) in words.into_iter().zip(FORMATS) {
                for j in 0..32 / ty.bits() as usize {
                    let codes = [word >> (j as u32 * ty.bits()) & ty.mask() as u32, code(ty, x[j], r[j])];
                    let [found, expected] = codes.map(|code| canonical(ty, code));
                    assert_eq!(found, expected, "{:e} with {:#x} as {ty} on {target}", x[j], r[j]);
                }
            }
        }
    }
    Ok(())
}
