//! LDS tiles and rings: copies by each route, views, and the reuse of what is dropped.

use super::{Framed, Grid, everywhere, on, parameters};
use crate::Outcome;
use crate::kernels::{gemm_direct_lds::gemm_direct_lds, targets_of};
use wavesmith::prelude::*;

#[kernel(workgroup = 128)]
fn transpose<const R: u32 = 32, const C: u32 = 64>(a: &Matrix<f16>, c: &mut Matrix<f16>) {
    let mut s = lds_tile::<f16, R, C>();
    for row in (0..a.rows()).step_by(R) {
        s.copy_from(a, row, 0);
        s.store(s.load() + 1.0);
        c.store(0, row, s.load().t());
    }
}

#[test]
fn the_compiler_places_every_barrier() -> Outcome {
    for (rows, cols) in [(32, 64), (24, 40), (3, 5)] {
        let grid = Grid::numbered(2 * rows + 1, cols - 1).map(|x| x - 1.0);
        on(
            Target::ALL,
            &transpose::kernel(),
            &parameters([("R", rows), ("C", cols)]),
            |device, compiled| {
                let (a, mut c) = (Framed::odd(device, &grid)?, Framed::odd(device, &grid.t())?);
                transpose::launch_with(device, compiled, 1, &a.view(), &mut c.view_mut())?;
                c.assert_is(&grid.t().map(|x| x + 1.0));
                Ok(())
            },
        )?;
    }
    Ok(())
}

#[kernel(workgroup = 2 * WAVE_SIZE)]
fn parts(a: &Matrix<f32>, c: &mut Matrix<f32>, outer: u32, inner: u32) {
    let mut s = lds_tile::<f32, 32, 32>();
    s.copy_from(a, 0, 0);
    let half = s.subtile::<16, 32>(outer, 0);
    half.wave_subtile::<8, 16>(inner, wave_id()).store(WaveTile::splat(-1.0 - wave_id() as f32));
    c.store(0, 0, s.load());
    c.store(32, 0, half.subtile::<8, 32>(1 - inner, 0).load());
}

#[test]
fn a_view_out_of_range_loads_zeros_and_drops_stores() -> Outcome {
    let grid = Grid::numbered(32, 32);
    everywhere(&parts::kernel(), |device, compiled| {
        for (outer, inner) in [(0, 1), (1, 0), (0, 2), (2, 0), (1 << 31, 1), (1, u32::MAX)] {
            let mut c = device.zeros_matrix(40, 32)?;
            parts::launch_with(device, compiled, 1, &grid.upload(device)?, &mut c, outer, inner)?;
            let is_inside = outer < 2 && inner < 2;
            let expected = Grid::new(40, 32, |row, col| match row.checked_sub(32) {
                None if is_inside && row / 8 == 2 * outer + inner => -1.0 - f64::from(col / 16),
                None => grid.at(row, col),
                Some(row) if is_inside => grid.at(16 * outer + 8 * (1 - inner) + row, col),
                Some(_) => 0.0,
            });
            expected.assert_is(&c);
        }
        Ok(())
    })
}

/// Sums the 32 x 64 tiles along a matrix, each fetched while the one before it is added.
macro_rules! prefetchers {
    ($($test:ident: $route:ident on $targets:expr;)*) => {$(
        #[test]
        fn $test() -> Outcome {
            #[kernel(workgroup = 128)]
            fn sum(#[aligned(16)] a: &Matrix<f16>, c: &mut Matrix<f32>) {
                let mut ring = lds_ring::<f16, 32, 64, 2>();
                let mut total = Tile::zeros();
                #[copy(via = $route)]
                {
                    ring[0].copy_async(a, 0, 0);
                    for step in 0..a.cols().div_ceil(64) {
                        let now = ring[step % 2];
                        now.wait();
                        barrier();
                        ring[(step + 1) % 2].copy_async(a, 0, (step + 1) * 64);
                        total += now.load().cast();
                    }
                }
                c.store(0, 0, total);
            }
            on($targets, &sum::kernel(), &Options::new(), |device, compiled| {
                for cols in [0, 1, 64, 100, 259] {
                    let grid = Grid::random(29, cols, 1);
                    let (a, mut c) = (Framed::aligned(device, &grid)?, device.zeros_matrix(32, 64)?);
                    sum::launch_with(device, compiled, 1, &a.view(), &mut c)?;
                    Grid::new(32, 64, |row, col| (0..5).map(|step| grid.at(row, 64 * step + col)).sum()).assert_is(&c);
                }
                Ok(())
            })
        }
    )*};
}

prefetchers! {
    a_ring_is_filled_through_registers: registers on Target::ALL;
    a_ring_is_filled_directly: direct on targets_of(&gemm_direct_lds::kernel());
    a_ring_is_filled_by_the_tensor_mover: tensor on &[Target::Gfx1250];
}

#[kernel(workgroup = 256)]
fn in_turn(a: &Matrix<f32>, c: &mut Matrix<f32>) {
    let mut first = lds_tile::<f32, 96, 128>();
    first.copy_from(a, 0, 0);
    let kept = first.subtile::<16, 128>(5, 0).load();
    drop(first);

    let mut second = lds::<[f32; 12288]>();
    second[255 - local_id().x] = local_id().x as f32;
    barrier();
    let last = uniform(second[0]);
    drop(second);

    let mut third = lds_tile::<f32, 96, 128>();
    third.copy_from(a, 1, 0);
    c.store(0, 0, kept + last + third.subtile::<16, 128>(0, 0).load());
}

#[test]
fn dropped_lds_is_used_again() -> Outcome {
    let grid = Grid::numbered(97, 128);
    everywhere(&in_turn::kernel(), |device, compiled| {
        assert!(compiled.stats().lds_bytes <= 1 << 16, "{}", compiled.stats());
        let mut c = device.zeros_matrix(16, 128)?;
        in_turn::launch_with(device, compiled, 1, &grid.upload(device)?, &mut c)?;
        Grid::new(16, 128, |row, col| grid.at(80 + row, col) + 255.0 + grid.at(1 + row, col)).assert_is(&c);
        Ok(())
    })
}
