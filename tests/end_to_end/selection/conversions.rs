//! Conversions of whole words of small floats.

use super::count;
use crate::Outcome;
use crate::numbers::{narrow, widen};
use crate::small_floats::{bits, every_case};
use wavesmith::Target::*;
use wavesmith::graph::Scalar::{self, *};
use wavesmith::prelude::*;

const FORMATS: [Scalar; 5] = [F8E4M3, F8E5M2, F8E4M3Fnuz, F8E5M2Fnuz, F4E2M1];

macro_rules! kernels {
    ($($ty:ident $count:literal),*) => {
        #[kernel(workgroup = 256)]
        pub fn narrow_words(x: &[[f32; 8]], words: &mut [[u32; 5]]) {
            let v = x[global_id().x];
            words[global_id().x] = [$({
                let mut codes = [$ty::from_bits(0); $count];
                #[unroll]
                for j in 0..$count {
                    codes[j] = v[j] as $ty;
                }
                bit_cast::<u32>(codes)
            }),*];
        }

        /// For each format, the last four codes of a word: as they are, and with a scale.
        #[kernel(workgroup = 256)]
        pub fn widen_words(x: &[u32], scales: &[e8m0], singles: &mut [[[[f32; 4]; 3]; 5]], pairs: &mut [[[[u32; 2]; 5]; 5]]) {
            let i = global_id().x;
            let (word, scale) = (x[i], scales[i]);
            let (mut all_singles, mut all_pairs) = ([[[0.0; 4]; 3]; 5], [[[0; 2]; 5]; 5]);
            let mut format = 0;
            $({
                let codes = bit_cast::<[$ty; $count]>(word);
                let (mut halves, mut brains) = ([[0.0 as f16; 4]; 2], [[0.0 as bf16; 4]; 3]);
                #[unroll]
                for j in 0..4 {
                    let code = codes[$count - 4 + j];
                    all_singles[format][0][j] = code as f32;
                    all_singles[format][1][j] = code as f32 * scale as f32;
                    all_singles[format][2][j] = code as f32 / scale as f32;
                    halves[0][j] = code as f16;
                    halves[1][j] = (code as f32 * scale as f32) as f16;
                    brains[0][j] = code as bf16;
                    brains[1][j] = code as bf16 * scale as bf16;
                    brains[2][j] = codes[$count - 1 - j] as bf16;
                }
                let (halves, brains) = (bit_cast::<[[u32; 2]; 2]>(halves), bit_cast::<[[u32; 2]; 3]>(brains));
                all_pairs[format] = [halves[0], halves[1], brains[0], brains[1], brains[2]];
                format += 1;
            })*
            singles[i] = all_singles;
            pairs[i] = all_pairs;
        }
    };
}

kernels!(f8e4m3 4, f8e5m2 4, f8e4m3fnuz 4, f8e5m2fnuz 4, f4e2m1 8);

#[test]
fn words_of_small_floats_round_and_saturate_as_single_ones_do() -> Outcome {
    // Each case comes in one of the first four places, and the places turn.
    let cases = every_case();
    let x: Vec<[f32; 8]> = (0..cases.len() / 4)
        .map(|i| std::array::from_fn(|j| cases[(4 * i + (i + j) % 4) ^ (j / 4) << 9]))
        .collect();
    let word = |ty: Scalar, x: &[f32; 8]| {
        x[..32 / ty.bits() as usize]
            .iter()
            .rev()
            .fold(0, |word, &x| word << ty.bits() | u32::from(narrow(ty, x)))
    };
    let expected: Vec<_> = x.iter().map(|x| FORMATS.map(|ty| word(ty, x))).collect();
    for target in crate::targets::kinds() {
        let device = Device::emulator(target);
        let mut words = device.zeros(x.len())?;
        narrow_words::launch(&device, x.len() as u32 / 256, &device.upload(&x)?, &mut words)?;
        for ((found, expected), x) in words.download()?.iter().zip(&expected).zip(&x) {
            assert_eq!(found, expected, "{x:?} on {target}");
        }
    }
    Ok(())
}

#[kernel(workgroup = 64, types(f8e4m3, f8e4m3fnuz))]
fn eight<T, const CLAMPS: bool = false>(x: &[[f32; 8]], y: &mut [[T; 8]]) {
    let v = x[local_id().x];
    let mut codes = [v[0] as T; 8];
    #[unroll]
    for j in 0..8 {
        codes[j] = (if CLAMPS { v[j].fast_max(-240.0).fast_min(240.0) } else { v[j] }) as T;
    }
    y[local_id().x] = codes;
}

#[test]
fn eight_f32s_take_four_conversions_and_their_clamps() -> Outcome {
    for (target, most) in [(Gfx942, 28), (Gfx950, 26), (Gfx1201, 18)] {
        let kernel = if target == Gfx942 { eight::<f8e4m3fnuz>::kernel() } else { eight::<f8e4m3>::kernel() };
        for (clamps, most) in [(false, most), (true, 12)] {
            let compiled = kernel.compile_with(target, &Options::new().param("CLAMPS", clamps))?;
            assert_eq!(count(&compiled, "v_cvt_pk_fp8_f32"), 4);
            // Two more make the addresses.
            assert!(count(&compiled, "v_") <= most + 2, "{}", compiled.assembly());
        }
    }
    Ok(())
}

#[kernel(workgroup = 64)]
fn repeats(a: f32, b: f32, words: &mut [u32]) {
    let (a, b, zero) = (a as f8e4m3, b as f8e4m3, f8e4m3::from_bits(0));
    words[0] = bit_cast::<u32>([a, b, b, f8e4m3::from_bits(0x11)]);
    words[1] = bit_cast::<u32>([a, b, zero, zero]);
    words[2] = bit_cast::<u32>([a, a, a, zero]);
    words[3] = bit_cast::<u32>([a, a, zero, zero]);
}

#[test]
fn words_that_differ_only_in_how_often_a_code_repeats_are_kept_apart() -> Outcome {
    for target in crate::targets::kinds() {
        let device = Device::emulator(target);
        let mut words = device.zeros(4)?;
        repeats::launch(&device, 1, 1.0, 2.0, &mut words)?;
        assert_eq!(words.download()?, [0x1140_4038, 0x4038, 0x38_3838, 0x3838], "on {target}");
    }
    Ok(())
}

#[test]
fn every_code_is_widened_in_pairs_with_scales_of_every_size() -> Outcome {
    let scales = [0, 1, 2, 9, 100, 110, 126, 127, 128, 140, 245, 253, 254, 255];
    let inputs = scales
        .into_iter()
        .flat_map(|scale| (0..256u32).map(move |code| (code.wrapping_mul(0x0b07_0301), scale)));
    let (x, scales): (Vec<u32>, Vec<u8>) = inputs.unzip();
    let e8m0s: Vec<_> = scales.iter().map(|&scale| e8m0::from_bits(scale)).collect();
    for target in crate::targets::kinds() {
        let (device, compiled) = (Device::emulator(target), widen_words::kernel().compile(target)?);
        let (mut singles, mut pairs) = (device.zeros(x.len())?, device.zeros(x.len())?);
        let (words, e8m0s) = (device.upload(&x)?, device.upload(&e8m0s)?);
        widen_words::launch_with(
            &device,
            &compiled,
            x.len() as u32 / 256,
            &words,
            &e8m0s,
            &mut singles,
            &mut pairs,
        )?;
        let (singles, pairs) = (singles.download()?, pairs.download()?);
        for (i, (&word, &scale)) in x.iter().zip(&scales).enumerate() {
            for (format, ty) in FORMATS.into_iter().enumerate() {
                let numbers =
                    [4, 3, 2, 1].map(|from_end| widen(ty, (word >> (32 - from_end * ty.bits())) as u8));
                let scale = widen(E8M0, scale);
                let scaled = numbers.map(|number| number * scale);
                let expected = [
                    numbers,
                    scaled,
                    numbers.map(|number| number / scale),
                    numbers,
                    scaled.map(|number| f16::from_f32(number).to_f32()),
                    numbers,
                    scaled.map(|number| bf16::from_f32(number).to_f32()),
                    [3, 2, 1, 0].map(|j| numbers[j]),
                ];
                let found: [[f32; 4]; 8] = std::array::from_fn(|row| {
                    let half = |j: usize| (pairs[i][format][row - 3][j / 2] >> (j % 2 * 16)) as u16;
                    match row {
                        0..3 => singles[i][format][row],
                        3..5 => std::array::from_fn(|j| f16::from_bits(half(j)).to_f32()),
                        _ => std::array::from_fn(|j| bf16::from_bits(half(j)).to_f32()),
                    }
                });
                let [found, expected] = [found, expected].map(|rows| rows.map(|row| row.map(bits)));
                assert_eq!(found, expected, "{word:#x} as {ty} times {scale:e} on {target}");
            }
        }
        if target == Gfx950 {
            let kinds = ["f32_fp8", "f16_fp8", "bf16_fp8", "f32_fp4", "f16_fp4"];
            assert_eq!(
                kinds.map(|kind| count(&compiled, &format!("v_cvt_scalef32_pk_{kind}"))),
                [2, 2, 0, 4, 2]
            );
        }
    }
    Ok(())
}

#[kernel(workgroup = 64)]
fn at_least_one(x: &[u32], pairs: &mut [u32]) {
    let codes = bit_cast::<[f8e5m2; 4]>(x[global_id().x]);
    let one = 1.0 as f16;
    pairs[global_id().x] = bit_cast::<u32>([(codes[0] as f16).max(one), (codes[1] as f16).max(one)]);
}

/// `0x7d` is the upper byte of a signalling `f16` NaN, which the hardware's maximum does not ignore.
#[test]
fn a_maximum_ignores_a_nan_that_was_widened_by_moving_its_bits() -> Outcome {
    for target in crate::targets::kinds() {
        let device = Device::emulator(target);
        let mut pairs = device.zeros(2)?;
        at_least_one::launch(&device, 1, &device.upload(&[0x407d, 0xfd40])?, &mut pairs)?;
        assert_eq!(pairs.download()?, [0x4000_3c00, 0x3c00_4000], "on {target}");
    }
    Ok(())
}
