//! The kernels of arithmetic.cl.

use std::array::from_fn;

use half::f16;

use super::*;

pub fn cases() -> Vec<Case> {
    integer_cases().into_iter().chain(float_cases()).collect()
}

fn integer_cases() -> Vec<Case> {
    let dot = |x: u32, y: u32| (0..4).map(|n| (x >> (8 * n) & 255) * (y >> (8 * n) & 255)).sum::<u32>();
    vec![
        map("int_ops", |x: u32, y| {
            [
                x.wrapping_mul(y).wrapping_add(7),
                ((u64::from(x) * u64::from(y)) >> 32) as u32,
                ((i64::from(x as i32) * i64::from(y as i32)) >> 32) as u32,
                x.wrapping_shl(y) ^ (x as i32).wrapping_shr(y) as u32,
                ((x as i32).min(y as i32) as u32).wrapping_add(x.max(y)),
                (x & 0xff_ffff).wrapping_mul(y & 0xff_ffff),
                (x & y) | (!x & 0x1234_5678),
                x.saturating_add(y) - x.saturating_sub(y),
            ]
        }),
        map("bit_ops", |x: u32, y| {
            [
                x.count_ones().wrapping_add(y),
                x.leading_zeros(),
                y.trailing_zeros(),
                x.reverse_bits(),
                x.rotate_left(y),
                x.swap_bytes() ^ (y >> 5 & 0x3ff),
            ]
        }),
        map("divide32", |x: u32, y| {
            let d = y.wrapping_shr(x) | 1;
            [x / d, x % d, (x as i32 / if d == u32::MAX { 3 } else { d as i32 }) as u32, x / 10]
        }),
        map("divide64", |x: u64, y| x / (y >> (x & 63) | 1)),
        map("wide_ops", |x: u64, y| {
            [
                x.wrapping_add(y),
                x.wrapping_mul(y).wrapping_sub(x),
                x << (y & 63) ^ x >> (y >> 6 & 63),
                (x as i64 >> (y & 63)) as u64,
                if (x as i64) < y as i64 { x } else { !y },
            ]
        }),
        map("byte_ops", |x: [u8; 4], y| -> [[u8; 4]; 2] {
            [from_fn(|n| x[n].wrapping_add(y[3 - n])), from_fn(|n| x[n].max(y[n]).wrapping_mul(x[n] >> 3))]
        }),
        map("short_ops", |x: [i16; 2], y| -> [[i16; 2]; 3] {
            [
                from_fn(|n| x[n].wrapping_mul(y[n]).wrapping_add(y[1 - n])),
                from_fn(|n| x[n].min(y[n]) >> [1, 5][n]),
                from_fn(|n| x[n].saturating_add(y[n])),
            ]
        }),
        map("dot_products", |x: u32, y| (dot(x, y) + dot(y, y) + 5) ^ x),
    ]
}

fn inputs<T>(convert: impl Fn(f32, f32) -> T) -> [Vec<T>; 2] {
    [1, 2].map(|seed| floats(seed, 2 * ITEMS).chunks(2).map(|pair| convert(pair[0], pair[1])).collect())
}

fn float_cases() -> Vec<Case> {
    let [a, b] = inputs(|x, _| x);
    let rough = a.iter().zip(&b).flat_map(|(x, y)| {
        let size = x.abs() + 2.0;
        [(y * 0.125).exp2() * size.log2(), size.sqrt(), size.sqrt() + 1.0]
    });
    vec![
        map_over("float_ops", inputs(|x, _| x), |x, y| {
            [
                x / y,
                x.abs().sqrt(),
                x.floor() - y.round_ties_even(),
                (-x).mul_add(y, 0.3),
                x.min(y) * 2f32.copysign(y),
                if x < y { x.trunc() } else { y.ceil() },
            ]
        }),
        map_over("float_pairs", inputs(|x, y| [x, y]), |x, y| -> [f32; 2] {
            from_fn(|n| x[n].mul_add(y[1 - n], x[n] * y[n]) + y[n])
        }),
        map_over("double_ops", inputs(|x, y| f64::from(x) / f64::from(y)), |x, y| {
            [x / y, x.mul_add(y, 1.5) + x * 0.1, y.abs().sqrt(), if x > y { x.floor() } else { y.max(0.25) }]
        }),
        map_over("half_ops", inputs(|x, y| [x, y].map(|x| f16::from_f32(x).to_bits())), |x, y| {
            let (x, y) = (x.map(f16::from_bits), y.map(f16::from_bits));
            [x[0] * y[0] + x[1], x[1] * y[1] + x[0], x[0] - y[1], x[1] * f16::from_f32(3.0)].map(f16::to_bits)
        }),
        map_over("conversions", inputs(|x, _| x), |x, y| {
            [
                (x * 1000.0) as i32 as u32,
                (y.to_bits() as f32).to_bits(),
                (x * y).to_bits(),
                f16::from_f32(x).to_bits().into(),
                ((y * 1e12) as i64 >> 16) as u32,
                ((x.to_bits() >> 8 & 255) as f32).to_bits(),
            ]
        }),
        case(
            "transcendentals",
            2,
            [input(&a), input(&b), approximately(rough.collect(), 1e-6), count(ITEMS)],
        ),
    ]
}
