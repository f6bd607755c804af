//! The user's own functions on tiles: maps, gathers and scatters, reductions, scans and sorts.
//!
//! The random tile programs try these in every layout. Here are their spellings, and what only a real closure can do.

use super::{Grid, count, on, parameters};
use crate::Outcome;
use wavesmith::prelude::*;

/// One target for each wave size.
const TARGETS: [Target; 2] = [Target::Gfx942, Target::Gfx1201];

#[kernels]
mod kernels {
    #[kernel(workgroup = 128)]
    pub fn scaled<const MAPS: bool = true>(a: &Matrix<f32>, c: &mut Matrix<f32>, by: f32) {
        let (t, bias) = (a.load::<64, 192>(0, 0), a.load::<1, 192>(128, 0));
        c.store(0, 0, if MAPS { t.map(|x| by * x).zip(bias, |x, y| x + y) } else { by * t + bias });
    }

    /// Both tiles together have more elements than there are registers.
    #[kernel(workgroup = 64, max_vgprs = 96)]
    pub fn large(a: &Matrix<u32>, c: &mut Matrix<u32>) {
        let quotients = a.load::<32, 128>(0, 0).zip(a.load::<32, 128>(32, 0), |x, y| {
            assert!(y > 0);
            x ^ y
        });
        c.store(0, 0, quotients);
    }

    fn steps_to_one(mut n: u32) -> u32 {
        let mut steps = 0;
        while n != 1 {
            n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
            steps += 1;
        }
        steps
    }

    /// Padding would trap, or never reach 1.
    #[kernel(workgroup = 192)]
    pub fn anything(a: &Matrix<u32>, table: &[f32], c: &mut Matrix<u32>, d: &mut Matrix<f32>) {
        const LEVELS: [f32; 4] = [0.5, -1.0, 2.0, 8.0];
        let t = a.load::<5, 75>(0, 0);
        let (steps, levels) = t.map(|n| match n {
            0 => unreachable!(),
            n if n > 300 => return (0, table[n - 301]),
            n => (steps_to_one(n), LEVELS[n % 4]),
        });
        c.store(0, 0, t.map(steps_to_one) + steps);
        let [low, high] = levels.map(|x| [x, unsafe { instruction!(v_floor_f32(x)) }]);
        d.store(0, 0, low + high);
    }

    /// Most lanes, and every wave but the first, hold copies of the 3 x 1 tile.
    #[kernel(workgroup = 192)]
    pub fn once(seen: &mut [u32], c: &mut Matrix<u32>) {
        let (mut random, mut visits) = (Prng::seed_per_item(7), 0u32);
        let noise = Tile::<u32, 3, 1>::from_fn(|row, _| {
            visits += 1;
            seen.atomic_add(row, 1);
            random.next()
        });
        let wide = noise + Tile::<u32, 3, 200>::zeros();
        wide.for_each_indexed(|row, col, _| {
            visits += 1;
            seen.atomic_add(4 + row * 200 + col, 1);
        });
        seen.atomic_add(3, visits);
        c.store(0, 0, wide);
    }

    /// Reverses `x` through LDS, and scatters it with a stride.
    #[kernel(workgroup = 128)]
    pub fn moves(x: &[f32], y: &mut [f32], a: &Matrix<f32>, c: &mut Matrix<f32>) {
        let mut s = lds::<[f32; 90]>();
        let mut tile = lds_tile::<f32, 3, 30>();
        let places = Tile::<u32, 3, 30>::from_fn(|row, col| row * 30 + col);
        s.scatter(89 - places, x.gather(places));
        barrier();
        y.scatter(places * 2, s.gather(places));
        tile.copy_from(a, 0, 0);
        c.store(0, 0, places.map_indexed(|row, col, _| tile[2 - row][col] + a[row][29 - col]));
    }

    #[kernel(workgroup = 192)]
    pub fn folds(a: &Matrix<f32>, c: &mut Matrix<f32>, places: &mut Matrix<u32>) {
        let t = a.load::<3, 300>(0, 0);
        c.store(0, 0, t.row_cumsum());
        c.store(3, 0, t.col_cumsum());
        // `h = decay * h + x` does not commute.
        let decays = t.map(|x| if x > 2.0 { 0.0f32 } else { -1.0 });
        c.store(6, 0, (decays, t).row_scan(|(f, x), (g, y)| (f * g, x * g + y)).1);
        c.store(9, 0, t.col_reduce(|first, second| if second == 0.0 { first } else { second }));
        let holes = t.map(|x| if x == 0.0 { f32::NAN } else { x });
        places.store(0, 0, holes.row_argmax());
        places.store(0, 1, holes.row_argmin());
        places.store(3, 0, holes.col_argmax());
    }

    #[kernel(workgroup = 128)]
    pub fn sorts(a: &Matrix<f32>, c: &mut Matrix<f32>, places: &mut Matrix<u32>) {
        let row = wave_id() * 2;
        let t = a.load_wave::<2, 50>(row, 0).map(|x| if x == 0.0 { f32::NAN } else { x });
        let (values, columns) = t.row_top_k::<11>();
        c.store(row, 0, t.row_sort().map(|x| if x.is_nan() { 9.0 } else { x }));
        c.store(row, 50, values);
        places.store(row, 0, columns);
    }
}

use kernels::*;

fn each_target(kernel: &Kernel, run: impl Fn(&Device, &Compiled) -> Outcome) -> Outcome {
    on(&TARGETS, kernel, &Options::new(), run)
}

#[test]
fn a_closure_of_arithmetic_gives_the_code_of_the_operators() -> Outcome {
    let code = |maps| scaled::kernel().compile_with(Target::Gfx942, &Options::new().param("MAPS", maps));
    let [mapped, plain] = [code(true)?, code(false)?];
    assert!(count(&mapped, "v_pk_mul_f32") > 0);
    assert_eq!(crate::listing::starting(&mapped, ""), crate::listing::starting(&plain, ""));
    Ok(())
}

#[test]
fn a_large_map_is_done_in_pieces() -> Outcome {
    let a = Grid::numbered(64, 128).map(|x| x * x % 1000.0 + 1.0);
    on(&[Target::Gfx1100], &large::kernel(), &parameters([]), |device, compiled| {
        let mut c = device.zeros_matrix(32, 128)?;
        large::launch_with(device, compiled, 1, &a.upload(device)?, &mut c)?;
        Grid::new(32, 128, |row, col| (a.at(row, col) as u32 ^ a.at(32 + row, col) as u32).into())
            .assert_is(&c);
        Ok(())
    })
}

#[test]
fn a_closure_may_loop_trap_load_and_give_several_tiles() -> Outcome {
    let steps = |n: f64| {
        let next = |&n: &u32| (n != 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
        std::iter::successors(Some(n as u32), next).count() as f64 - 1.0
    };
    let (a, table) = (Grid::numbered(5, 75), Grid::random(1, 75, 1));
    let level =
        |n: f64| if n > 300.0 { table.at(0, n as u32 - 301) } else { [0.5, -1.0, 2.0, 8.0][n as usize % 4] };
    each_target(&anything::kernel(), |device, compiled| {
        let (mut c, mut d) = (device.zeros_matrix(5, 75)?, device.zeros_matrix(5, 75)?);
        let table = device.upload(&table.elements())?;
        anything::launch_with(device, compiled, 1, &a.upload(device)?, &table, &mut c, &mut d)?;
        a.map(|n| if n > 300.0 { steps(n) } else { 2.0 * steps(n) }).assert_is(&c);
        a.map(|n| level(n) + level(n).floor()).assert_is(&d);
        let zeros = device.zeros_matrix(5, 75)?;
        let trap = anything::launch_with(device, compiled, 1, &zeros, &table, &mut c, &mut d).unwrap_err();
        assert!(trap.to_string().contains("unreachable"), "{trap}");
        Ok(())
    })
}

#[test]
fn a_closure_runs_once_for_each_element_and_its_copies_agree() -> Outcome {
    each_target(&once::kernel(), |device, compiled| {
        let (mut seen, mut c) = (device.zeros(700)?, device.zeros_matrix(3, 200)?);
        once::launch_with(device, compiled, 1, &mut seen, &mut c)?;
        let expected: Vec<u32> = (0..700).map(|i| if i == 3 { 603 } else { u32::from(i < 604) }).collect();
        assert_eq!(seen.download()?, expected);
        let mut noise = c.download()?;
        assert!(noise.chunks(200).all(|row| row.iter().all(|&x| x == row[0])), "{noise:?}");
        noise.dedup();
        assert_eq!(noise.len(), 3);
        Ok(())
    })
}

#[test]
fn tiles_of_indexes_gather_and_scatter() -> Outcome {
    let (x, a): (Vec<f32>, _) = (Grid::numbered(1, 80).elements(), Grid::numbered(3, 30));
    each_target(&moves::kernel(), |device, compiled| {
        let (mut y, mut c) = (device.upload(&[-1.0; 170])?, device.zeros_matrix(3, 30)?);
        moves::launch_with(device, compiled, 1, &device.upload(&x)?, &mut y, &a.upload(device)?, &mut c)?;
        let reversed = |i: usize| if i % 2 == 1 { -1.0 } else { x.get(89 - i / 2).copied().unwrap_or(0.0) };
        assert_eq!(y.download()?, (0..170).map(reversed).collect::<Vec<_>>());
        Grid::new(3, 30, |row, col| a.at(2 - row, col) + a.at(row, 29 - col)).assert_is(&c);
        Ok(())
    })
}

/// The positions of a line's elements from the greatest down, with zeros last, and the lower first among equals.
fn ranked(line: impl Iterator<Item = f64>) -> Vec<u32> {
    let mut items: Vec<(u32, f64)> = (0..).zip(line).collect();
    items.sort_by_key(|&(_, x)| (x == 0.0, -x as i32));
    items.into_iter().map(|item| item.0).collect()
}

#[test]
fn reductions_and_scans_keep_their_order() -> Outcome {
    let a = Grid::random(3, 300, 2);
    let (row_of, column_of) =
        (|row| a.row(row).iter().copied(), |col| [0, 1, 2].map(|row| a.at(row, col)).into_iter());
    let values = Grid::new(10, 300, |row, col| match row {
        0..3 => row_of(row).take(col as usize + 1).sum(),
        3..6 => column_of(col).take(row as usize - 2).sum(),
        6..9 => row_of(row - 6).take(col as usize + 1).fold(0.0, |h, x| if x > 2.0 { x } else { x - h }),
        _ => column_of(col).rfind(|&x| x != 0.0).unwrap_or(0.0),
    });
    let places = Grid::new(4, 300, |row, col| match (row, col) {
        (3, _) => ranked(column_of(col))[0].into(),
        (_, 0) => ranked(row_of(row))[0].into(),
        (_, 1) => ranked(row_of(row).map(|x| -x))[0].into(),
        _ => 0.0,
    });
    each_target(&folds::kernel(), |device, compiled| {
        let (mut c, mut d) = (device.zeros_matrix(10, 300)?, device.zeros_matrix(4, 300)?);
        folds::launch_with(device, compiled, 1, &a.upload(device)?, &mut c, &mut d)?;
        values.assert_is(&c);
        places.assert_is(&d);
        Ok(())
    })
}

#[test]
fn each_wave_sorts_its_own_rows() -> Outcome {
    let a = Grid::random(4, 50, 3);
    let order = |row: u32, sign: f64, place: u32| ranked(a.row(row).iter().map(|x| sign * x))[place as usize];
    let values = Grid::new(4, 61, |row, col| match col {
        0..50 => Some(a.at(row, order(row, -1.0, col))).filter(|&x| x != 0.0).unwrap_or(9.0),
        _ => a.at(row, order(row, 1.0, col - 50)),
    });
    each_target(&sorts::kernel(), |device, compiled| {
        let (mut c, mut places) = (device.zeros_matrix(4, 61)?, device.zeros_matrix(4, 11)?);
        sorts::launch_with(device, compiled, 1, &a.upload(device)?, &mut c, &mut places)?;
        values.assert_is(&c);
        Grid::new(4, 11, |row, col| order(row, 1.0, col).into()).assert_is(&places);
        Ok(())
    })
}
