//! Arithmetic on pairs of 16-bit floats.

use super::count;
use crate::Outcome;
use crate::packed::hash;
use crate::small_floats::bits;
use wavesmith::prelude::*;

#[kernel(workgroup = 256, types(f16, bf16))]
pub fn arithmetic<T>(x: &[[T; 4]], y: &mut [[[T; 2]; 6]], scale: T) {
    let i = global_id().x;
    let v = x[i];
    let mut results = [[scale; 2]; 6];
    #[unroll]
    for j in 0..2 {
        let (a, b, swapped) = (v[j], v[2 + j], v[3 - j]);
        results[0][j] = (a + b) * scale;
        results[1][j] = a - swapped;
        results[2][j] = (-a).mul_add(v[3], b);
        results[3][j] = a.min(b);
        results[4][j] = (a * b).abs().max(scale);
        results[5][j] = if i % 3 == 0 { a * 3.0 } else { b };
    }
    y[i] = results;
}

macro_rules! check_arithmetic {
    ($ty:ident, $mul_add:expr) => {{
        // Random bits have many subnormal numbers, and some NaNs of both kinds.
        let mut x: Vec<[$ty; 4]> =
            (0..1024).map(|i| [0, 1, 2, 3].map(|j| $ty::from_bits(hash(4 * i + j) as u16))).collect();
        x[0] = [$ty::INFINITY, $ty::from_bits($ty::INFINITY.to_bits() + 1), $ty::INFINITY, $ty::ONE];
        let scale = $ty::from_f32(0.3);
        let single = |x: $ty| if x.is_nan() { f32::NAN } else { x.to_f32() };
        let expected = x.iter().zip(0..).map(|(v, i)| {
            let both = [0, 1].map(|j| {
                let (a, b) = (v[j], v[2 + j]);
                let results = [(a + b) * scale, a - v[3 - j], $mul_add(-a, v[3], b)].map(single);
                let chosen = single(if i % 3 == 0 { a * $ty::from_f32(3.0) } else { b });
                [results, [single(a).min(single(b)), single(a * b).abs().max(single(scale)), chosen]].concat()
            });
            std::array::from_fn(|row| [0, 1].map(|j| bits(both[j][row])))
        });
        let expected: Vec<[[u32; 2]; 6]> = expected.collect();
        let mut counts = Vec::new();
        for target in crate::targets::kinds() {
            let (device, compiled) = (Device::emulator(target), arithmetic::<$ty>::kernel().compile(target)?);
            let mut y = device.zeros(x.len())?;
            arithmetic::<$ty>::launch_with(&device, &compiled, 4, &device.upload(&x)?, &mut y, scale)?;
            for ((found, expected), x) in y.download()?.into_iter().zip(&expected).zip(&x) {
                assert_eq!(
                    &found.map(|pair| pair.map(|half| bits(half.to_f32()))),
                    expected,
                    "{x:?} on {target}"
                );
            }
            counts.push(compiled);
        }
        counts
    }};
}

#[test]
fn pairs_of_f16_take_one_instruction_and_no_permute() -> Outcome {
    // Halves are so short that an `f64` holds the exact result, unless the addend dwarfs the product or the reverse.
    let fused = |a: f16, b: f16, c: f16| {
        let exact = a.to_f64().mul_add(b.to_f64(), c.to_f64());
        let nearest = exact as f32;
        let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > exact.abs());
        f16::from_f32(f32::from_bits(toward_zero | u32::from(f64::from(nearest) != exact)))
    };
    for compiled in check_arithmetic!(f16, fused) {
        let counts = ["v_pk_add_f16", "v_pk_mul_f16", "v_pk_fma_f16", "v_perm_b32", "v_add_f16", "v_mul_f16"];
        assert_eq!(
            counts.map(|prefix| count(&compiled, prefix)),
            [2, 3, 1, 0, 0, 0],
            "{}",
            compiled.assembly()
        );
    }
    Ok(())
}

#[test]
fn pairs_of_bf16_do_where_the_target_has_them() -> Outcome {
    let twice_rounded =
        |a: bf16, b: bf16, c: bf16| bf16::from_f32(a.to_f32().mul_add(b.to_f32(), c.to_f32()));
    for compiled in check_arithmetic!(bf16, twice_rounded) {
        let target = compiled.target();
        assert_eq!(count(&compiled, "v_pk_add_bf16"), if target == Target::Gfx1250 { 2 } else { 0 });
        // These two round in hardware, and so need no test for NaN.
        let rounds = matches!(target, Target::Gfx950 | Target::Gfx1250);
        assert_eq!(count(&compiled, "v_cmp_neq_f32") == 0, rounds, "{}", compiled.assembly());
    }
    Ok(())
}

#[kernel(workgroup = 256)]
pub fn integers(x: &[u32], y: &mut [[[f16; 4]; 5]]) {
    let i = local_id().x;
    let (word, other) = (x[i], x[i ^ 1]);
    let (unsigned, signed) = (bit_cast::<[u8; 4]>(word), bit_cast::<[i8; 4]>(word));
    let mut results = [[0.0; 4]; 5];
    #[unroll]
    for j in 0..4 {
        results[0][j] = unsigned[j] as f16;
        results[1][j] = signed[j] as f16;
        results[2][j] = (unsigned[j] >> 4) as f16 - (other as u8) as f16;
        results[3][j] = (word >> (j % 2 * 16 + j / 2 * 3) & 7) as f16;
        results[4][j] = ((if j % 2 == 0 { word } else { other }) >> (7 * j) & 1023) as f16;
    }
    y[i] = results;
}

#[test]
fn small_integers_become_pairs_with_no_conversion_instruction() -> Outcome {
    let x: Vec<u32> = (0..256).map(|i| hash(i) << 8 | i).collect();
    let expected = (0..256).map(|i| {
        let (word, other) = (x[i], x[i ^ 1]);
        let rows: [&dyn Fn(usize) -> i32; 5] = [
            &|j| word.to_le_bytes()[j].into(),
            &|j| word.to_le_bytes()[j].cast_signed().into(),
            &|j| i32::from(word.to_le_bytes()[j] >> 4) - i32::from(other as u8),
            &|j| (word >> (j % 2 * 16 + j / 2 * 3) & 7) as i32,
            &|j| ([word, other][j % 2] >> (7 * j) & 1023) as i32,
        ];
        rows.map(|row| [0, 1, 2, 3].map(|j| f16::from_f32(row(j) as f32).to_bits()))
    });
    let expected: Vec<_> = expected.collect();
    for target in crate::targets::kinds() {
        let (device, compiled) = (Device::emulator(target), integers::kernel().compile(target)?);
        let mut y = device.zeros(256)?;
        integers::launch_with(&device, &compiled, 1, &device.upload(&x)?, &mut y)?;
        let found: Vec<_> =
            y.download()?.into_iter().map(|rows| rows.map(|row| row.map(f16::to_bits))).collect();
        assert_eq!(found, expected, "{target}");
        // One addition for each pair, and one that gives the zero point the bias of the upper nibbles.
        assert_eq!(
            [count(&compiled, "v_cvt"), count(&compiled, "v_pk_add_f16")],
            [0, 11],
            "{}",
            compiled.assembly()
        );
    }
    Ok(())
}

#[kernel(workgroup = 64)]
pub fn widened_products(pairs: &[[f16; 2]], singles: &[f32], y: &mut [[f32; 2]]) {
    let i = global_id().x;
    let ([low, high], single) = (pairs[i], singles[i]);
    y[i] = [low as f32 * -single, single.mul_add(high as f32, low as f32)];
}

#[test]
fn a_product_converts_its_f16_operands_for_nothing() -> Outcome {
    let edges = [0, 0x8000, 1, 0x3c00, 0xfbff, 0x7c00, 0x7e00, 0x3555].map(f16::from_bits);
    let pairs: Vec<[f16; 2]> = (0..256).map(|i| [edges[i % 8], edges[i / 8 % 8]]).collect();
    let singles: Vec<f32> = (0..256).map(|i| [0.0, -0.0, 1e-38, -1.0 / 3.0][i / 64]).collect();
    let expected = pairs.iter().zip(&singles).map(|(pair, single)| {
        let [low, high] = pair.map(f16::to_f32);
        [low * -single, single.mul_add(high, low)].map(crate::small_floats::bits)
    });
    let expected: Vec<_> = expected.collect();
    for target in crate::targets::kinds() {
        let (device, compiled) = (Device::emulator(target), widened_products::kernel().compile(target)?);
        let (mut y, pairs, singles) = (device.zeros(256)?, device.upload(&pairs)?, device.upload(&singles)?);
        widened_products::launch_with(&device, &compiled, 4, &pairs, &singles, &mut y)?;
        let found: Vec<_> =
            y.download()?.into_iter().map(|both| both.map(crate::small_floats::bits)).collect();
        assert_eq!(found, expected, "{target}");
        assert_eq!([count(&compiled, "v_cvt"), count(&compiled, "v_fma_mix_f32")], [0, 2], "{target}");
    }
    Ok(())
}
