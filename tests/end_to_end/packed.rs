//! Words of several numbers, and the examples that multiply by quantised weights.

use crate::Outcome;
use crate::kernels::gemv_int4::gemv_int4;
use crate::kernels::gemv_mxfp4::gemv_mxfp4;
use wavesmith::prelude::*;

const FP4: [f32; 8] = [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0];

pub fn hash(index: u32) -> u32 {
    let mixed = (index ^ index >> 15).wrapping_add(1).wrapping_mul(0x9e37_79b9);
    (mixed ^ mixed >> 13).wrapping_mul(0x85eb_ca6b)
}

fn nibbles(word: u32) -> [u32; 8] {
    std::array::from_fn(|index| word >> (4 * index) & 15)
}

fn fp4(code: u32) -> f32 {
    FP4[code as usize % 8] * if code < 8 { 1.0 } else { -1.0 }
}

/// A whole number from -8 to 7, so that sums are exact in any order.
fn small(index: u32) -> f32 {
    (hash(index) >> 28) as f32 - 8.0
}

#[kernel(workgroup = 32)]
fn words(x: &[[u32; 3]], y: &mut [[u32; 10]]) {
    let (a, b, c) = (x[lane_id()][0], x[lane_id()][1], x[lane_id()][2]);
    let (p, q) = (bit_cast::<[u8; 4]>(a), bit_cast::<[u8; 4]>(b));
    let sixes = bit_cast::<[f6e2m3; 16]>([a, b, c]);
    y[lane_id()] = [
        dot4(p, q, c),
        dot4(bit_cast::<[i8; 4]>(a), bit_cast::<[i8; 4]>(b), dot4(p, p, c) as i32) as u32,
        permute_bytes(a, b, c & 0x0f0f_0f0f),
        permute_bytes(0x8001_0203, 0x0405_8607, 0x0d0a_0804),
        bit_cast::<u32>([p[3], q[0], 0, p[1]]),
        bit_cast::<u32>([p[2], q[2], c as u8, q[3]]),
        (bit_cast::<u64>([p, q]) >> 8) as u32,
        sixes[5].to_bits() as u32,
        bit_cast::<[u32; 3]>(sixes)[1],
        bit_cast::<[f4e2m1; 8]>(a)[3].to_bits() as u32,
    ];
}

#[test]
fn bytes_are_multiplied_permuted_and_regrouped() -> Outcome {
    let x: Vec<[u32; 3]> = (0..32).map(|lane| [0, 1, 2].map(|i| hash(3 * lane + i))).collect();
    let expected = x.iter().map(|&[a, b, c]| {
        let (p, q) = (a.to_le_bytes(), b.to_le_bytes());
        let dot = |p: [u8; 4], q: [u8; 4], value: fn(u8) -> i32, c: u32| {
            (0..4).fold(c, |sum, i| sum.wrapping_add_signed(value(p[i]) * value(q[i])))
        };
        let sign = |byte: u8| if byte < 128 { 0 } else { 255 };
        let picks = [p, q, [p[1], p[3], q[1], q[3]].map(sign), [0, 255, 255, 255]];
        [
            dot(p, q, i32::from, c),
            dot(p, q, |byte| byte.cast_signed().into(), dot(p, p, i32::from, c)),
            u32::from_le_bytes(c.to_le_bytes().map(|pick| picks.as_flattened()[usize::from(pick % 16)])),
            0xffff_0007,
            u32::from_le_bytes([p[3], q[0], 0, p[1]]),
            u32::from_le_bytes([p[2], q[2], c as u8, q[3]]),
            a >> 8 | b << 24,
            (a >> 30 | b << 2) & 63,
            b,
            a >> 12 & 15,
        ]
    });
    let expected: Vec<_> = expected.collect();
    for target in crate::targets::kinds() {
        let device = Device::emulator(target);
        let mut y = device.upload(&[[0; 10]; 32])?;
        words::launch_with(&device, &words::kernel().compile(target)?, 1, &device.upload(&x)?, &mut y)?;
        assert_eq!(y.download()?, expected, "{target}");
    }
    Ok(())
}

#[kernel(workgroup = 64)]
fn pairs(x: &[[f32; 4]], halves: &mut [[f16; 2]], brains: &mut [[bf16; 2]], sums: &mut [[f32; 2]]) {
    let i = local_id().x;
    let v = x[i];
    let (h, b) = ([v[0] as f16, v[1] as f16], [v[0] as bf16, v[1] as bf16]);
    halves[i] = h;
    brains[i] = b;
    sums[i] =
        [dot2(h, [v[2] as f16, 2.0], v[3]), dot2(b, [1.0, 0.0], dot2(b, [v[2] as bf16, v[3] as bf16], 1.0))];
}

#[test]
fn pairs_are_rounded_and_multiplied() -> Outcome {
    let mut x: Vec<[f32; 4]> = (0..64).map(|i| [0, 1, 2, 3].map(|j| small(4 * i + j))).collect();
    // Ties, overflow and subnormal numbers, for the rounding alone.
    let edges =
        [[1.000_488_3, 1.003_906_3], [1.011_718_8, -65520.0], [1e-40, -3e-8], [f32::MAX, 1.001_464_8]];
    x.iter_mut().zip(edges).for_each(|(v, edge)| v[..2].copy_from_slice(&edge));
    for target in crate::targets::kinds() {
        let (device, compiled) = (Device::emulator(target), pairs::kernel().compile(target)?);
        let converts_pairs = matches!(target, Target::Gfx950 | Target::Gfx1250);
        for name in ["v_cvt_pk_f16_f32", "v_cvt_pk_bf16_f32"] {
            assert_eq!(compiled.assembly().contains(name), converts_pairs, "{name} on {target}");
        }
        let (mut halves, mut brains, mut sums) = (
            device.upload(&[[f16::ZERO; 2]; 64])?,
            device.upload(&[[bf16::ZERO; 2]; 64])?,
            device.upload(&[[0.0; 2]; 64])?,
        );
        pairs::launch_with(&device, &compiled, 1, &device.upload(&x)?, &mut halves, &mut brains, &mut sums)?;
        assert!(x.iter().map(|v| [v[0], v[1]].map(f16::from_f32)).eq(halves.download()?), "{target}");
        assert!(x.iter().map(|v| [v[0], v[1]].map(bf16::from_f32)).eq(brains.download()?), "{target}");
        let expected = x.iter().map(|&[a, b, c, d]| [a * c + b * 2.0 + d, a + a * c + b * d + 1.0]);
        assert!(expected.skip(edges.len()).eq(sums.download()?.split_off(edges.len())), "{target}");
    }
    Ok(())
}

#[kernel(workgroup = 256)]
fn conversions(x: &[u32], y: &[[f16; 8]], unpacked: &mut [[[f16; 8]; 3]], packed: &mut [[u32; 3]]) {
    let i = local_id().x;
    unpacked[i] = [unpack_u4(x[i]), unpack_i4(x[i]), unpack_f4(x[i])];
    packed[i] = [pack_u4(y[i]), pack_i4(y[i]), pack_f4(y[i])];
}

#[test]
fn nibbles_are_unpacked_exactly_and_packed_to_the_nearest() -> Outcome {
    let x: Vec<u32> = (0..256).map(|i| if i < 16 { i * 0x1111_1111 } else { hash(i) }).collect();
    let mut y: Vec<[f32; 8]> = (0..256)
        .map(|i| std::array::from_fn(|j| (hash(8 * i + j as u32) >> 25) as f32 / 4.0 - 12.0))
        .collect();
    y[0][..3].copy_from_slice(&[f32::NAN, f32::INFINITY, f32::NEG_INFINITY]);
    let values: [fn(u32) -> f32; 3] = [|code| code as f32, |code| ((code ^ 8) as f32) - 8.0, fp4];
    let codes: [fn(f32) -> u32; 3] = [
        |x| (x.round_ties_even() as u32).min(15),
        |x| (x.round_ties_even() as i32).clamp(-8, 7) as u32 & 15,
        |x| {
            let distance = |&code: &u32| (((x.abs().min(6.0) - fp4(code)).abs() * 4.0) as u32, code % 2);
            if x.is_nan() { 0 } else { (0..8).min_by_key(distance).unwrap() | u32::from(x < 0.0) << 3 }
        },
    ];
    let halves: Vec<_> = y.iter().map(|y| y.map(f16::from_f32)).collect();
    for target in crate::targets::kinds() {
        let (device, compiled) = (Device::emulator(target), conversions::kernel().compile(target)?);
        let (mut unpacked, mut packed) =
            (device.upload(&[[[f16::ZERO; 8]; 3]; 256])?, device.upload(&[[0; 3]; 256])?);
        let (words, halves) = (device.upload(&x)?, device.upload(&halves)?);
        conversions::launch_with(&device, &compiled, 1, &words, &halves, &mut unpacked, &mut packed)?;
        for (found, &word) in unpacked.download()?.into_iter().zip(&x) {
            let expected = values.map(|value| nibbles(word).map(|code| f16::from_f32(value(code)).to_bits()));
            assert_eq!(found.map(|halves| halves.map(f16::to_bits)), expected, "{word:#x} on {target}");
        }
        for (found, y) in packed.download()?.into_iter().zip(&y) {
            assert_eq!(
                found,
                codes.map(|code| y.iter().rev().fold(0, |word, &x| word << 4 | code(x))),
                "{y:?} on {target}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_bit_cast_keeps_the_size() {
    #[kernel(workgroup = 64)]
    fn k<const N: u32 = 2>(x: u32, y: &mut [f16]) {
        y[local_id().x] = bit_cast::<[f16; N]>(x)[1];
    }
    assert!(k::kernel().compile(Target::Gfx942).is_ok());
    let error =
        k::kernel().compile_with(Target::Gfx942, &Options::new().param("N", 3)).unwrap_err().to_string();
    assert!(error.contains("`u32` has 32 bits and `[f16; 3]` has 48"), "{error}");
}

#[test]
fn a_written_type_decides_that_of_a_literal() -> Outcome {
    #[kernel(workgroup = 2)]
    fn k(y: &mut [f64]) {
        y[0] = wave_sum::<u8>(200) as f64;
        y[1] = fast_max::<f16>(0.1, 0.0) as f64;
        y[2] = dot4::<i8, i32>([-1; 4], [2; 4], 1) as f64;
    }
    let device = Device::emulator(Target::Gfx942);
    let mut y = device.zeros(3)?;
    k::launch(&device, 1, &mut y)?;
    assert_eq!(y.download()?, [144.0, f16::from_f32(0.1).to_f64(), -7.0]);
    Ok(())
}

/// The weights and the vector of a product with so many rows and columns.
struct Mma {
    w: Vec<[u32; 4]>,
    x: Vec<[[f16; 8]; 4]>,
    rows: u32,
    columns: u32,
}

impl Mma {
    fn ragged() -> impl Iterator<Item = Mma> {
        [(0, 128), (3, 0), (1, 128), (37, 384), (5, 8320)].into_iter().map(|(rows, columns)| {
            let x: Vec<f16> = (0..columns).map(|k| f16::from_f32(small(!k))).collect();
            let w: Vec<u32> = (0..rows * columns / 8).map(hash).collect();
            Mma { w: w.as_chunks().0.to_vec(), x: x.as_chunks().0.as_chunks().0.to_vec(), rows, columns }
        })
    }

    /// `weight` is given a nibble and its place in the matrix.
    fn expected(&self, weight: impl Fn(u32, u32) -> f32) -> Vec<f32> {
        let term = |at: u32| weight(nibbles(hash(at / 8))[at as usize % 8], at) * small(!(at % self.columns));
        (0..self.rows).map(|row| (0..self.columns).map(|k| term(row * self.columns + k)).sum()).collect()
    }

    fn groups(&self, target: Target) -> u32 {
        self.rows.div_ceil(4 * 256 / target.wave_size()).max(1)
    }
}

#[test]
fn gemv_int4_is_exact() -> Outcome {
    let scale = |block: u32| small(block) / 4.0;
    for target in crate::targets::kinds() {
        let (device, compiled) = (Device::emulator(target), gemv_int4::kernel().compile(target)?);
        for product in Mma::ragged() {
            let scales: Vec<f16> =
                (0..product.w.len() as u32 / 4).map(|block| f16::from_f32(scale(block))).collect();
            let (w, scales, x) =
                (device.upload(&product.w)?, device.upload(&scales)?, device.upload(&product.x)?);
            let mut y = device.upload(&vec![f32::NAN; product.rows as usize])?;
            gemv_int4::launch_with(&device, &compiled, product.groups(target), &w, &scales, &x, &mut y)?;
            assert_eq!(
                y.download()?,
                product.expected(|code, at| (code as f32 - 8.0) * scale(at / 128)),
                "{target}"
            );
        }
    }
    Ok(())
}

#[test]
fn gemv_mxfp4_is_exact() -> Outcome {
    let power = |block: u32| hash(block) >> 30;
    for target in crate::targets::kinds() {
        let (device, compiled) = (Device::emulator(target), gemv_mxfp4::kernel().compile(target)?);
        for product in Mma::ragged() {
            let scales: Vec<_> =
                (0..product.w.len() as u32).map(|block| e8m0::from_bits(126 + power(block) as u8)).collect();
            let (w, scales, x) =
                (device.upload(&product.w)?, device.upload(&scales)?, device.upload(&product.x)?);
            let mut y = device.upload(&vec![f32::NAN; product.rows as usize])?;
            gemv_mxfp4::launch_with(&device, &compiled, product.groups(target), &w, &scales, &x, &mut y)?;
            let expected = product.expected(|code, at| fp4(code) * (1 << power(at / 32)) as f32 / 2.0);
            assert_eq!(y.download()?, expected, "{target}");
        }
    }
    Ok(())
}
