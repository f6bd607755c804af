//! The kernels of benches/peers/sources.

use half::f16;

use super::*;

pub fn cases() -> Vec<Case> {
    vec![saxpy(), copy_nt(), reduce_sum(), softmax(), transpose(), gemm_f16()]
}

fn saxpy() -> Case {
    let (x, y) = (floats(1, ITEMS), floats(2, ITEMS));
    let after: Vec<f32> = x.iter().zip(&y).map(|(x, &y)| x.mul_add(1.7, y)).collect();
    case("saxpy", 2, [input(&x), changes(&y, &after), value(1.7f32), count(ITEMS)])
}

fn copy_nt() -> Case {
    let data = random::<[u32; 4]>(1, 700);
    case("copy_nt", 2, [input(&data), output(data.clone()), count(700), count(2 * WG)])
}

/// Small integers, whose sums and products are exact in any order.
fn integers(seed: u64, count: usize) -> Vec<f32> {
    random::<i8>(seed, count).into_iter().map(|n| f32::from(n / 16)).collect()
}

fn reduce_sum() -> Case {
    let x = integers(1, 1500);
    case(
        "reduce_sum",
        3,
        [input(&x), changes(&[2.0], &[2.0 + x.iter().sum::<f32>()]), count(1500), count(3 * WG)],
    )
}

fn softmax() -> Case {
    let x: Vec<f32> = floats(1, 2 * ITEMS).iter().map(|x| x / 8.0).collect();
    let row = |row: &[f32]| {
        let sum: f64 = row.iter().map(|&x| f64::from(x).exp()).sum();
        row.iter().map(|&x| (f64::from(x).exp() / sum) as f32).collect::<Vec<_>>()
    };
    case(
        "softmax",
        2,
        [input(&x), approximately(x.chunks(ITEMS).flat_map(row).collect(), 1e-5), count(ITEMS)],
    )
}

fn transpose() -> Case {
    let (rows, cols) = (45, 70);
    let x = floats(1, rows * cols);
    let after = output((0..rows * cols).map(|n| x[n % rows * cols + n / rows]));
    Case { groups: [3, 2, 1], ..case("transpose", 0, [input(&x), after, count(rows), count(cols)]) }
}

fn gemm_f16() -> Case {
    let (m, n, k) = (128, 128, 128);
    let (a, b) = (integers(1, m * k), integers(2, n * k));
    let halves =
        |values: &[f32]| input(&values.iter().map(|&x| f16::from_f32(x).to_bits()).collect::<Vec<_>>());
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).fold(0.0, |sum, (x, y)| sum + x * y);
    let c = output(a.chunks(k).flat_map(|row| b.chunks(k).map(move |column| dot(row, column))));
    case("gemm_f16", 1, [halves(&a), halves(&b), c, count(m), count(n), count(k)])
}
