//! Quantised weights, from their load to the instruction that multiplies them.

use super::count;
use crate::Outcome;
use crate::kernels::gemm_f16::gemm_f16;
use crate::kernels::gemm_mxfp4::gemm_mxfp4;
use crate::packed::hash;
use crate::tiles::code::{self, main_loop};
use crate::tiles::{Grid, everywhere, parameters};
use wavesmith::prelude::*;

#[kernel(workgroup = 64)]
pub fn bytes(x: &[[[i8; 4]; 3]], w: &[[u8; 12]], y: &mut [[i32; 3]], pick: u32) {
    let i = local_id().x;
    let (v, q) = (x[i], w[i]);
    let high = [(q[0] >> 4) as i8, (q[1] >> 4) as i8, (q[2] >> 4) as i8, (q[3] >> 4) as i8];
    y[i] = [dot4(v[0], x[i][i % 4], 0), dot4(high, v[1], 0), q[i + pick] as i32];
}

#[test]
fn bytes_stay_packed_from_their_load_to_dot4() -> Outcome {
    let bytes_of = |index: u32| hash(index).to_le_bytes();
    let x: Vec<[[i8; 4]; 3]> =
        (0..64).map(|i| [0, 1, 2].map(|j| bytes_of(3 * i + j).map(u8::cast_signed))).collect();
    let w: Vec<[u8; 12]> =
        (0..64).map(|i| std::array::from_fn(|j| bytes_of(!i - 64 * j as u32)[0])).collect();
    let dot = |a: [i8; 4], b: [i8; 4]| (0..4).map(|j| i32::from(a[j]) * i32::from(b[j])).sum();
    let expected = (0..64).map(|i: usize| {
        let high = std::array::from_fn(|j| (w[i][j] >> 4).cast_signed());
        let picked = w[i].get(i.wrapping_sub(2)).map_or(0, |&byte| byte.into());
        [x[i].get(i % 4).map_or(0, |&other| dot(x[i][0], other)), dot(high, x[i][1]), picked]
    });
    let expected: Vec<[i32; 3]> = expected.collect();
    for target in crate::targets::kinds() {
        let (device, compiled) = (Device::emulator(target), bytes::kernel().compile(target)?);
        let mut y = device.zeros(64)?;
        bytes::launch_with(
            &device,
            &compiled,
            1,
            &device.upload(&x)?,
            &device.upload(&w)?,
            &mut y,
            u32::MAX - 1,
        )?;
        assert_eq!(y.download()?, expected, "{target}");
        let unpacking =
            ["v_perm_b32", "v_bfe_i32", "v_lshl_or", "v_cmp_eq"].map(|prefix| count(&compiled, prefix));
        assert_eq!(unpacking, [0, 0, 0, 3], "{}", compiled.assembly());
    }
    Ok(())
}

/// `c = a * wᵀ` for weights of 4 bits. Byte `j` of each 32 holds weights `j` and `j + 32`, which share a scale and a zero
/// point.
#[kernel(workgroup = 256)]
fn w4a16(a: &Matrix<f16>, w: &Matrix<u8>, scales: &Matrix<f16>, zeros: &Matrix<u8>, c: &mut Matrix<f32>) {
    let mut acc = Tile::<f32, 32, 128>::zeros();
    for k in (0..a.cols()).step_by(64) {
        let bytes = w.load::<128, 32>(0, k / 2);
        let (scale, zero) = (scales.load::<128, 1>(0, k / 64), zeros.load::<128, 1>(0, k / 64).cast::<f16>());
        acc = mma(a.load::<32, 32>(0, k), (((bytes & 15).cast::<f16>() - zero) * scale).t(), acc);
        acc = mma(a.load::<32, 32>(0, k + 32), (((bytes >> 4).cast::<f16>() - zero) * scale).t(), acc);
    }
    c.store(0, 0, acc);
}

#[test]
fn a_weight_of_4_bits_is_dequantised_in_under_two_instructions() -> Outcome {
    let number = |row: u32, col: u32, seed: u32| hash(row << 16 | col << 4 | seed) >> 24;
    let (a, scales) = (Grid::random(32, 128, 1), Grid::random(128, 2, 2));
    let w: Vec<u8> = (0..128 * 64).map(|at| number(at / 64, at % 64, 0) as u8).collect();
    let zeros: Vec<u8> = (0..128 * 2).map(|at| number(at / 2, at % 2, 1) as u8 % 16).collect();
    let weight = |n: u32, k: u32| {
        let nibble = number(n, k / 64 * 32 + k % 32, 0) >> (k / 32 % 2 * 4) & 15;
        (f64::from(nibble) - f64::from(number(n, k / 64, 1) % 16)) * scales.at(n, k / 64)
    };
    let expected = Grid::new(32, 128, |m, n| (0..128).map(|k| a.at(m, k) * weight(n, k)).sum());
    everywhere(&w4a16::kernel(), |device, compiled| {
        let (w, zeros) = (device.upload_matrix(&w, 128, 64)?, device.upload_matrix(&zeros, 128, 2)?);
        let mut c = device.zeros_matrix(32, 128)?;
        w4a16::launch_with(
            device,
            compiled,
            1,
            &a.upload(device)?,
            &w,
            &scales.upload(device)?,
            &zeros,
            &mut c,
        )?;
        expected.assert_is(&c);
        let lines = main_loop(compiled);
        let weights = 2 * code::count(&lines, &["v_pk_mul_f16"]);
        let vector = code::count(&lines, &["v_"]) - code::count(&lines, &["v_mfma", "v_wmma", "v_nop"]);
        // One permute spreads the zero point.
        assert!(weights >= 32 && vector <= weights * 15 / 8 + 2, "{lines:#?}");
        Ok(())
    })
}

#[test]
fn block_scales_are_loaded_together_and_chosen_by_the_mma() -> Outcome {
    for (side, depth) in [(128, 256), (64, 512)] {
        let options = parameters([("BM", side), ("BN", side), ("BK", depth)]);
        let compiled = gemm_mxfp4::kernel().compile_with(Target::Gfx950, &options)?;
        let lines = main_loop(&compiled);
        assert_eq!(
            [code::count(&lines, &["buffer_load_dword "]), code::count(&lines, &["buffer_load_u"])],
            [8, 0],
            "{lines:#?}"
        );
    }
    Ok(())
}

#[test]
fn the_smaller_mfma_is_chosen_where_it_saves_power_and_issue_slots_are_free() -> Outcome {
    let cases = [
        (gemm_f16::kernel(), Target::Gfx942, "v_mfma_f32_16x16x16"),
        (gemm_f16::kernel(), Target::Gfx90a, "v_mfma_f32_32x32x8"),
        (w4a16::kernel(), Target::Gfx942, "v_mfma_f32_32x32x8"),
    ];
    for (kernel, target, shape) in cases {
        let compiled = kernel.compile(target)?;
        assert_eq!(count(&compiled, shape), count(&compiled, "v_mfma"), "{} on {target}", kernel.name());
    }
    Ok(())
}

/// The 6-bit scale and minimum of block `j`, as ggml's Q4_K packs eight of each into 12 bytes.
#[kernel(workgroup = WAVE_SIZE)]
fn six_bit_scales(heads: &[[u8; 12]], q: &[u32], y: &mut [u32]) {
    let (j, mut sum) = (lane_id() % 4 * 2 + 1, 0);
    for i in 0..heads.len() {
        let s = heads[i + lane_id() / 32];
        let (scale, least) = if j < 4 {
            (s[j] & 63, s[j + 4] & 63)
        } else {
            (s[j + 4] & 15 | s[j - 4] >> 6 << 4, s[j + 4] >> 4 | s[j] >> 6 << 4)
        };
        let nibbles = bit_cast::<[u8; 4]>(q[i + lane_id()] >> 4 & 0x0f0f_0f0f);
        sum = dot4(nibbles, [1; 4], sum) + scale as u32 * least as u32;
    }
    y[lane_id()] = sum;
}

#[test]
fn a_byte_at_an_invariant_index_costs_the_loop_no_search() -> Outcome {
    let heads: Vec<[u8; 12]> =
        (0..5).map(|i| std::array::from_fn(|j| hash(12 * i + j as u32) as u8)).collect();
    let q: Vec<u32> = (0..70).map(hash).collect();
    let term = |lane: usize, i: usize| {
        let (s, j) = (heads.get(i + lane / 32).map_or([0; 12], |s| s.map(u32::from)), lane % 4 * 2 + 1);
        let product = match j {
            ..4 => (s[j] % 64) * (s[j + 4] % 64),
            _ => (s[j + 4] % 16 + s[j - 4] / 64 * 16) * (s[j + 4] / 16 + s[j] / 64 * 16),
        };
        product + q[i + lane].to_le_bytes().iter().map(|&byte| u32::from(byte / 16)).sum::<u32>()
    };
    for target in crate::targets::kinds() {
        let (device, compiled) = (Device::emulator(target), six_bit_scales::kernel().compile(target)?);
        let (size, mut y) = (target.wave_size() as usize, device.zeros(target.wave_size() as usize)?);
        six_bit_scales::launch_with(
            &device,
            &compiled,
            1,
            &device.upload(&heads)?,
            &device.upload(&q)?,
            &mut y,
        )?;
        assert!(
            y.download()?.into_iter().eq((0..size).map(|lane| (0..5).map(|i| term(lane, i)).sum::<u32>())),
            "{target}"
        );
        let searching = ["v_cmp_eq", "v_perm_b32"].map(|prefix| count(&compiled, prefix));
        assert_eq!(searching, [0; 2], "{}", compiled.assembly());
        // The `if` takes one select for each of its results, and no branch.
        let choosing = ["_cndmask", "saveexec"].map(|name| compiled.assembly().matches(name).count());
        assert_eq!(choosing, [2, 0], "{}", compiled.assembly());
    }
    Ok(())
}
