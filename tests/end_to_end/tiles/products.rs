//! Products that the examples do not show: other formats, scale modes, operands and instructions.

use super::{Framed, Grid, everywhere, on, parameters};
use crate::Outcome;
use crate::listing::starting;
use wavesmith::Target::*;
use wavesmith::prelude::*;

/// Defines a test of one product of unaligned matrices, straight from global memory.
macro_rules! formats {
    ($($test:ident: $a:ty, $b:ty => $c:ty, $data:expr, $targets:expr;)*) => {$(
        #[test]
        fn $test() -> Outcome {
            #[kernel(workgroup = 128)]
            fn product(a: &Matrix<$a>, b: &Matrix<$b>, c: &mut Matrix<$c>) {
                c.store(0, 0, mma(a.load::<32, 128>(0, 0), b.load(0, 0).t(), c.load::<32, 32>(0, 0)));
            }
            let (a, b, c) = (Grid::random(30, 100, 1).map($data), Grid::random(27, 100, 2), Grid::random(30, 27, 3));
            let product = a.times(&b);
            on($targets, &product::kernel(), &Options::new(), |device, compiled| {
                let (left, right) = (Framed::new(device, &a, 4, 108)?, Framed::new(device, &b, 4, 116)?);
                let mut sum = Framed::odd(device, &c)?;
                product::launch_with(device, compiled, 1, &left.view(), &right.view(), &mut sum.view_mut())?;
                sum.assert_is(&Grid::new(30, 27, |row, col| c.at(row, col) + product.at(row, col)));
                Ok(())
            })
        }
    )*};
}

formats! {
    halves_multiply: f16, f16 => f32, |x| x, Target::ALL;
    unsigned_bytes_multiply: u8, i8 => i32, |x| x + 200.0, &[Gfx1100, Gfx1151, Gfx1200, Gfx1201, Gfx1250];
    bf8_multiplies_fp8: f8e5m2, f8e4m3 => f32, |x| x * 512.0, &[Gfx950, Gfx1201, Gfx1250];
    so_do_their_fnuz_forms: f8e5m2fnuz, f8e4m3fnuz => f32, |x| x * 512.0, &[Gfx942];
    fp6_multiplies_bf6: f6e2m3, f6e3m2 => f32, |x| x / 8.0, &[Gfx950, Gfx1250];
    fp4_multiplies_fp8: f4e2m1, f8e4m3 => f32, |x| x / 2.0, &[Gfx950, Gfx1250];
}

#[kernel(workgroup = 128)]
fn scaled(
    #[aligned(16)] a: &Matrix<f8e4m3>,
    #[aligned(16)] b: &Matrix<f6e2m3>,
    scales: &Matrix<e8m0>,
    c: &mut Matrix<f32>,
    one: e8m0,
) {
    let mut sb = lds_tile::<f6e2m3, 32, 256>();
    sb.copy_from(b, 0, 0);
    let (left, right) = (a.load::<32, 256>(0, 0), sb.load().t());
    let single = mma_scaled(left, one, right, 0.5f32 as e8m0, Tile::zeros());
    c.store(0, 0, mma_scaled(left, scales.load(0, 0).exchange(), right, one, single));
}

#[test]
fn a_scale_may_cover_a_whole_factor() -> Outcome {
    let (a, b, scales) =
        (Grid::random(32, 256, 1), Grid::random(32, 256, 2), Grid::random(32, 8, 3).map(f64::exp2));
    let expected =
        Grid::new(32, 256, |row, col| a.at(row, col) * 8.0 * (0.5 + scales.at(row, col / 32))).times(&b);
    on(&[Gfx950, Gfx1250], &scaled::kernel(), &Options::new(), |device, compiled| {
        let (a, b, scales) = (a.upload(device)?, b.upload(device)?, scales.upload(device)?);
        let mut c = device.zeros_matrix(32, 32)?;
        scaled::launch_with(device, compiled, 1, &a, &b, &scales, &mut c, e8m0::from_f32(8.0))?;
        expected.assert_is(&c);
        Ok(())
    })
}

macro_rules! contractions {
    ($($test:ident: $first:literal, $second:literal;)*) => {$(
        #[test]
        fn $test() -> Outcome {
            #[kernel(workgroup = 128)]
            fn product(a: &Matrix<bf16>, b: &Matrix<bf16>, c: &mut Matrix<f32>) {
                let row = group_id().x * 32;
                c.store(row, 0, contract::<f32, 32, 64, 32>(a, b, ($first, $second), (row, 0)));
            }
            let (a, b) = (Grid::random(45, 71, 1), Grid::random(50, 71, 2));
            let expected = a.times(&b);
            let [a, b] = [(a, $first), (b, $second)].map(|(grid, summed)| if summed == 0 { grid.t() } else { grid });
            everywhere(&product::kernel(), |device, compiled| {
                let (a, b, mut c) = (Framed::odd(device, &a)?, Framed::odd(device, &b)?, device.zeros_matrix(45, 50)?);
                product::launch_with(device, compiled, 2, &a.view(), &b.view(), &mut c)?;
                expected.assert_is(&c);
                Ok(())
            })
        }
    )*};
}

contractions! {
    rows_contract_with_rows: 0, 0;
    rows_contract_with_columns: 0, 1;
    columns_contract_with_columns: 1, 1;
}

/// Attention's shape: a product's result, masked and shifted by its rows' maxima, is the next one's factor.
#[kernel(workgroup = 128)]
fn chained(q: &Matrix<f16>, k: &Matrix<f16>, v: &Matrix<f16>, out: &mut Matrix<f32>) {
    let scores = mma(q.load::<64, 32>(0, 0), k.load::<32, 32>(0, 0).t(), Tile::zeros());
    let causal = Tile::<u32, 64, 32>::row_index() >= Tile::col_index();
    let weights = causal.select(scores - scores.row_max(), 0.0);
    out.store(0, 0, mma(weights.cast(), v.load::<32, 32>(0, 0), Tile::zeros()) + weights.row_sum());
}

#[test]
fn a_result_is_the_next_factor() -> Outcome {
    let (q, k, v) = (Grid::random(64, 32, 1), Grid::random(32, 32, 2), Grid::random(32, 32, 3));
    let scores = q.times(&k);
    let top = |row| scores.row(row).iter().copied().fold(f64::MIN, f64::max);
    let weights = Grid::new(64, 32, |row, col| if row >= col { scores.at(row, col) - top(row) } else { 0.0 });
    let expected = weights.times(&v.t().map(|x| x + 1.0));
    everywhere(&chained::kernel(), |device, compiled| {
        let mut out = device.zeros_matrix(64, 32)?;
        chained::launch_with(
            device,
            compiled,
            1,
            &q.upload(device)?,
            &k.upload(device)?,
            &v.upload(device)?,
            &mut out,
        )?;
        expected.assert_is(&out);
        Ok(())
    })
}

#[kernel(workgroup = 256)]
fn steered<const M: u32 = 32, const K: u32 = 8>(
    #[aligned(16)] a: &Matrix<f16>,
    #[aligned(16)] b: &Matrix<f16>,
    c: &mut Matrix<f32>,
) {
    let mut sa = lds_tile::<f16, 64, 64>();
    let mut sb = lds_tile::<f16, 64, 64>();
    let mut acc = Tile::zeros();
    for k in (0..a.cols()).step_by(64) {
        sa.copy_from(a, 0, k);
        sb.copy_from(b, 0, k);
        schedule_barrier();
        #[mma(shape = (M, M, K))]
        #[interleave(mma = 1, lds_load = 2)]
        {
            #[unroll]
            for half in 0..2 {
                acc =
                    mma(sa.subtile::<64, 32>(0, half).load(), sb.subtile::<64, 32>(0, half).load().t(), acc);
            }
        }
    }
    c.store(0, 0, acc);
}

#[test]
fn the_instruction_is_the_one_that_is_asked_for() -> Outcome {
    let (a, b) = (Grid::random(64, 130, 1), Grid::random(61, 130, 2));
    let expected = a.times(&b);
    for (target, m, k) in
        [(Gfx90a, 32, 8), (Gfx942, 16, 16), (Gfx950, 32, 16), (Gfx950, 16, 32), (Gfx1201, 16, 16)]
    {
        on(&[target], &steered::kernel(), &parameters([("M", m), ("K", k)]), |device, compiled| {
            let products = [starting(compiled, "v_mfma"), starting(compiled, "v_wmma")].concat();
            assert!(
                !products.is_empty() && products.iter().all(|line| line.contains(&format!("_{m}x{m}x{k}")))
            );
            let mut c = device.zeros_matrix(64, 61)?;
            steered::launch_with(device, compiled, 1, &a.upload(device)?, &b.upload(device)?, &mut c)?;
            expected.assert_is(&c);
            Ok(())
        })?;
    }
    Ok(())
}
