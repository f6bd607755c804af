//! Tiles in registers: arithmetic, masks, reductions and changes of shape.

use super::{Grid, everywhere, on, parameters};
use crate::Outcome;
use wavesmith::ErrorKind;
use wavesmith::prelude::*;

/// Defines a test that a kernel's tile, made from the R x C tile `t`, is what the host makes of the same grid.
macro_rules! tiles {
    ($($test:ident: $shapes:expr, |$t:ident| $body:block == |$grid:ident| $reference:expr;)*) => {$(
        #[test]
        fn $test() -> Outcome {
            #[kernel(workgroup = 128)]
            fn run<const R: u32 = 32, const C: u32 = 32>(a: &Matrix<f32>, c: &mut Matrix<f32>) {
                let $t = a.load::<R, C>(0, 0);
                c.store(0, 0, $body);
            }
            for (rows, cols) in $shapes {
                let $grid = Grid::numbered(rows, cols).map(|x| x * 37.0 % 101.0 - 50.0);
                let expected: Grid = $reference;
                on(Target::ALL, &run::kernel(), &parameters([("R", rows), ("C", cols)]), |device, compiled| {
                    let mut c = device.zeros_matrix(expected.rows, expected.cols)?;
                    run::launch_with(device, compiled, 1, &$grid.upload(device)?, &mut c)?;
                    expected.assert_is(&c);
                    Ok(())
                })?;
            }
            Ok(())
        }
    )*};
}

const SHAPES: [(u32, u32); 4] = [(32, 32), (2, 512), (48, 6), (1, 1)];

fn along_rows(grid: &Grid, combine: fn(f64, f64) -> f64) -> Grid {
    Grid::new(grid.rows, 1, |row, _| grid.row(row).iter().copied().reduce(combine).unwrap())
}

fn along_columns(grid: &Grid, combine: fn(f64, f64) -> f64) -> Grid {
    along_rows(&grid.t(), combine).t()
}

/// The sum of three grids, in which a side of 1 is broadcast.
fn weighted([a, b, c]: [Grid; 3]) -> Grid {
    let at = |grid: &Grid, row: u32, col: u32| grid.at(row % grid.rows, col % grid.cols);
    Grid::new(a.rows.max(b.rows), a.cols.max(b.cols), |row, col| {
        at(&a, row, col) + 3.0 * at(&b, row, col) + 7.0 * at(&c, row, col)
    })
}

tiles! {
    operators_take_scalars_on_either_side: [(16, 32)], |t| {
        let mut u = 100.0 - t * 2.0;
        u += t.abs().max(7.0) / 4.0;
        u.mul_add(2.0, -t) + f32::min(t, 3.0)
    } == |grid| grid.map(|x| (100.0 - x * 2.0 + x.abs().max(7.0) / 4.0) * 2.0 - x + x.min(3.0));

    composed_methods_work_on_each_element: [(16, 32)], |t| {
        let whole = t.cast::<i32>();
        let mixed = whole.rem_euclid(7) + whole.signum() + whole.pow(0) + whole.clamp(-5, whole.abs());
        f32::from_bits(t.to_bits() ^ 1 << 31).powi(2) + mixed.cast() + t.cast::<f16>().to_f32()
    } == |grid| grid.map(|x| x * x + x.rem_euclid(7.0) + x.clamp(-1.0, 1.0) + 1.0 + x.max(-5.0) + x);

    masks_select: [(32, 32), (3, 20)], |t| {
        let below = Tile::<u32, R, 1>::row_index() >= Tile::<u32, 1, C>::col_index();
        (below & !(t == 0.0) | (t > 40.0)).select(t, -1.0)
    } == |grid| Grid::new(grid.rows, grid.cols, |row, col| {
        let x = grid.at(row, col);
        if row >= col && x != 0.0 || x > 40.0 { x } else { -1.0 }
    });

    rows_reduce: SHAPES, |t| { t.row_sum() + 3.0 * t.row_max() + 7.0 * t.row_min() }
        == |grid| weighted([|a, b| a + b, f64::max, f64::min].map(|combine| along_rows(&grid, combine)));

    columns_reduce: SHAPES, |t| { t.col_sum() + 3.0 * t.col_max() + 7.0 * t.col_min() }
        == |grid| weighted([|a, b| a + b, f64::max, f64::min].map(|combine| along_columns(&grid, combine)));

    sides_of_one_are_broadcast: SHAPES, |t| { t + 3.0 * t.row_max() + 7.0 * t.col_min().broadcast::<R, C>() }
        == |grid| weighted([grid.clone(), along_rows(&grid, f64::max), along_columns(&grid, f64::min)]);

    an_item_is_a_scalar: [(32, 32), (5, 3)], |t| {
        let total = t.cast::<i32>().row_sum().col_sum().item();
        if total > 1 << 20 { Tile::zeros() } else { t + total as f32 }
    } == |grid| grid.map(|x| x + grid.values.iter().sum::<f64>());

    tiles_transpose: SHAPES, |t| { t.t() } == |grid| grid.t();

    a_tile_meets_its_transpose: [(32, 32), (24, 24)], |t| { t.exchange() * 2.0 - t.t() }
        == |grid| Grid::new(grid.rows, grid.cols, |row, col| 2.0 * grid.at(row, col) - grid.at(col, row));

    pieces_are_taken_and_replaced: [(32, 32), (6, 64)], |t| {
        let mut turned = Tile::<f32, R, C>::splat(9.0);
        #[unroll]
        for i in 0..3 {
            #[set_coordinate(down = i / 2, across = i % 2)]
            {
                turned.set_subtile(1 - down, 1 - across, t.subtile::<{ R / 2 }, { C / 2 }>(down, across));
            }
        }
        turned
    } == |grid| Grid::new(grid.rows, grid.cols, |row, col| {
        let (down, across) = (grid.rows / 2, grid.cols / 2);
        if row < down && col < across { 9.0 } else { grid.at((row + down) % grid.rows, (col + across) % grid.cols) }
    });

    arrays_and_loops_carry_tiles: [(16, 32)], |t| {
        let mut pair = [t, Tile::splat(1.0)];
        for i in 0..group_count().x + 2 {
            pair[i % 2] += pair[1 - i % 2];
        }
        let [first, second] = pair;
        drop(pair);
        first * 10.0 + second
    } == |grid| grid.map(|x| (2.0 * x + 3.0) * 10.0 + x + 2.0);
}

#[kernel(workgroup = 4 * WAVE_SIZE)]
fn by_waves(a: &Matrix<f32>, c: &mut Matrix<f32>) {
    let row = wave_id() * 8;
    let own = a.load_wave::<8, 32>(row, 0);
    if wave_id() != 2 {
        c.store(0, row, (own - own.row_max() + WaveTile::<u32, 8, 32>::col_index().cast()).t());
    }
}

#[test]
fn each_wave_has_its_own_tile() -> Outcome {
    let grid = Grid::random(32, 32, 1);
    let tops = along_rows(&grid, f64::max);
    let expected = Grid::new(32, 32, |row, col| {
        if row / 8 == 2 { 0.0 } else { grid.at(row, col) - tops.at(row, 0) + f64::from(col) }
    });
    everywhere(&by_waves::kernel(), |device, compiled| {
        let mut c = device.zeros_matrix(32, 32)?;
        by_waves::launch_with(device, compiled, 1, &grid.upload(device)?, &mut c)?;
        expected.t().assert_is(&c);
        Ok(())
    })
}

#[kernel(workgroup = 64)]
fn logarithms(a: &Matrix<u32>, c: &mut Matrix<u32>) {
    c.store(0, 0, a.load::<8, 16>(0, 0).ilog2());
}

#[test]
fn one_bad_element_traps() -> Outcome {
    let grid = Grid::numbered(8, 16);
    everywhere(&logarithms::kernel(), |device, compiled| {
        let (a, mut c) = (grid.upload(device)?, device.zeros_matrix(8, 16)?);
        logarithms::launch_with(device, compiled, 1, &a, &mut c)?;
        grid.map(|x| x.log2().floor()).assert_is(&c);
        let holed = grid.map(|x| if x == 77.0 { 0.0 } else { x }).upload(device)?;
        let error = logarithms::launch_with(device, compiled, 1, &holed, &mut c).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Fault && error.to_string().contains("ilog2 needs a positive number"),
            "{error}"
        );
        Ok(())
    })
}

#[kernel]
fn tunable<
    const R: u32 = 16,
    const OTHER: u32 = 16,
    const PIECE: u32 = 8,
    const PART: u32 = 4,
    const STAGES: u32 = 1,
>(
    a: &Matrix<f32>,
    c: &mut Matrix<f32>,
) {
    let mut s = lds_tile::<f32, 16, 16>();
    #[pipeline(stages = STAGES)]
    for col in 0..a.cols() {
        s.copy_from(a, 0, col);
        c.store(0, col, s.subtile::<8, 16>(0, 0).subtile::<PART, 16>(1, 0).load());
    }
    let sum = a.load::<R, 16>(0, 0) + a.load::<OTHER, 16>(0, 0);
    c.store(0, 0, sum.subtile::<PIECE, 16>(0, 0));
}

#[test]
fn shapes_are_checked_again_once_parameters_have_values() -> Outcome {
    tunable::kernel().compile(Target::Gfx942)?;
    for (name, value, expected) in [
        ("OTHER", 32, "a `Tile<f32, 32, 16>` cannot be combined with a `Tile<f32, 16, 16>`"),
        ("PIECE", 17, "a piece of 17 rows does not fit in a tile of 16"),
        ("PIECE", 0, "a tile has 1 to 32768 rows and columns, but this has 0"),
        ("PART", 16, "a piece of 16 rows does not fit in a tile of 8"),
        ("STAGES", 0, "a pipeline has 1 to 8 stages, but this is 0"),
    ] {
        let error = tunable::kernel().compile_with(Target::Gfx942, &parameters([(name, value)])).unwrap_err();
        assert!(matches!(error.messages(), [message] if message.text().starts_with(expected)), "{error}");
    }
    Ok(())
}
