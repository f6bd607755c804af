//! `Device::stopping_at`.

use super::TARGETS;
use crate::Outcome;
use wavesmith::prelude::*;
use wavesmith::{ErrorKind, Stop};

/// Work-item 37 uses the indexes of `at`, and the others use 0.
#[kernel(workgroup = 64)]
pub fn indexes(at: &[u32], x: &[[f32; 2]], y: &mut [f32]) {
    let i = local_id().x;
    let on = (i == 37) as u32;
    let mut shared = lds::<[f32; 64]>();
    let mut own = [1.0f32; 4];
    shared[i] = x[at[0] * on][at[1] * on]; // load
    barrier();
    own[at[2] * on] = shared[at[3] * on]; // arrays
    y[i + at[5] * on] = own[at[4] * on]; // store
}

#[kernel(workgroup = 64)]
fn tiles(a: &Matrix<f32>, c: &mut Matrix<f32>, row: u32, piece: u32, gathered: u32) {
    let mut shared = lds_tile::<f32, 8, 16>();
    shared.store(a.load::<8, 16>(row, 0)); // tile
    let rows = Tile::<u32, 4, 1>::row_index() + gathered;
    c.store_rows(rows, 0, shared.subtile::<4, 16>(piece, 0).load()); // scatter
}

#[kernel(workgroup = 64)]
pub fn floats(x: &[f32], y: &mut [f32]) {
    let v = x[local_id().x];
    let root = if v >= 0.0 { v.fast_sqrt() } else { 0.0 };
    let harmless = root.min(1.0) + (1.0 / v).min(1.0) + (-v.abs()).exp();
    let ratio = (v - 2.0) / (v * 0.5 - 1.0).min(1.0); // ratio
    y[local_id().x] = wave_sum(ratio) + harmless.max(0.0).min(1.0); // sum
}

#[kernel(workgroup = 64)]
fn products(a: &Matrix<f16>, c: &mut Matrix<f32>) {
    let t = a.load::<16, 16>(0, 0);
    let product = mma(t, t, Tile::<f32, 16, 16>::zeros()); // mma
    c.store(0, 0, product.subtile_at::<5, 3>(0, 0).sqrt()); // root
}

#[kernels]
mod blocks {
    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct Block {
        pub scale: f32,
        pub codes: [u8; 4],
    }

    /// What tests its own indexes must not stop.
    #[kernel(workgroup = 1)]
    pub fn sums(x: &[f32], y: &mut [f32], code: usize, within: u32) {
        let mut shared = lds::<[Block; 2]>();
        shared[1] = Block { scale: x.iter().zip(&x[1..]).map(|(a, b)| a * b).sum(), codes: [1, 2, 3, 4] };
        let found = x.get(100).copied().unwrap_or(0.0) + x.iter().rev().skip(1).fold(0.0, |sum, v| sum + v);
        y[0] = found + shared[1].scale * shared[1].codes[code] as f32; // field
        y[0] += x[1..3][within]; // part
    }
}

#[track_caller]
fn assert_stops(outcome: Outcome, comment: &str, by: &str, message: &str) {
    let (error, place) = (outcome.unwrap_err(), super::place(file!(), include_str!("stops.rs"), comment));
    let text = error.to_string();
    assert_eq!(error.kind(), ErrorKind::Fault, "{text}");
    assert!(
        text.contains(&format!(" at {place}, in workgroup 0, {by}")) && text.ends_with(message),
        "{text}"
    );
}

#[test]
fn an_index_out_of_range_is_named_with_its_line_and_lane() -> Outcome {
    for (target, lane) in TARGETS.into_iter().zip(["wave 0, lane 37", "wave 1, lane 5"]) {
        let plain = Device::emulator(target);
        let (device, x, mut y) = (plain.stopping_at(Stop::OutOfRange), plain.zeros(3)?, plain.zeros(65)?);
        let greatest = [2, 1, 3, 63, 3, 27];
        let cases = [
            ("load", "index 3 is out of range of `x`, whose length is 3"),
            ("load", "index 2 is out of range of an array in `x`, whose length is 2"),
            ("arrays", "index 4 is out of range of `own`, whose length is 4"),
            ("arrays", "index 64 is out of range of `shared`, whose length is 64"),
            ("store", "index 4 is out of range of `own`, whose length is 4"),
            ("store", "index 65 is out of range of `y`, whose length is 65"),
        ];
        indexes::launch(&device, 1, &device.upload(&greatest)?, &x, &mut y)?;
        for (index, (comment, message)) in cases.into_iter().enumerate() {
            let mut at = greatest;
            at[index] += 1;
            let at = device.upload(&at)?;
            let outcome = indexes::launch(&device, 1, &at, &x, &mut y);
            assert_stops(outcome, comment, &format!("work-item 37 ({lane})"), message);
            indexes::launch(&plain, 1, &at, &x, &mut y)?;
        }
    }
    Ok(())
}

#[test]
fn fields_and_subslices_have_ranges_of_their_own() -> Outcome {
    let device = Device::emulator(Target::Gfx942).stopping_at(Stop::OutOfRange);
    let (x, mut y) = (device.upload(&[1.0, 2.0, 3.0, 4.0])?, device.zeros(1)?);
    let mut launch = |code, within| blocks::sums::launch(&device, 1, &x, &mut y, code, within);
    assert_stops(
        launch(4, 1),
        "field",
        "",
        "index 4 is out of range of an array in `shared`, whose length is 4",
    );
    assert_stops(launch(3, 2), "part", "", "index 2 is out of range of a part of `x`, whose length is 2");
    launch(3, 1)?;
    assert_eq!(y.download()?, [6.0 + 20.0 * 4.0 + 3.0]);
    Ok(())
}

#[test]
fn a_tile_must_be_wholly_in_range() -> Outcome {
    let device = Device::emulator(Target::Gfx1201).stopping_at(Stop::OutOfRange);
    let (a, mut c) = (device.zeros_matrix(10, 16)?, device.zeros_matrix(6, 16)?);
    let mut launch = |row, piece, gathered| tiles::launch(&device, 1, &a, &mut c, row, piece, gathered);
    launch(2, 1, 2)?;
    assert_stops(launch(3, 1, 2), "tile", "", "8 rows from 3 on are out of range of `a`, which has 10");
    assert_stops(
        launch(u32::MAX, 1, 2),
        "tile",
        "",
        "from 4294967295 on are out of range of `a`, which has 10",
    );
    assert_stops(
        launch(2, 2, 2),
        "scatter",
        "",
        "4 rows from 8 on are out of range of `shared`, which has 8",
    );
    assert_stops(launch(2, 1, 3), "scatter", "", "of the 6 rows of `c`, in row 3 and column 0 of a tile");
    Ok(())
}

#[test]
fn only_a_nan_that_the_source_makes_stops_a_launch() -> Outcome {
    for target in TARGETS {
        let device = Device::emulator(target).stopping_at(Stop::Nan);
        let launch = |x: &[f32]| floats::launch(&device, 1, &device.upload(x)?, &mut device.zeros(64)?);
        launch(&[0.0, -1.0, f32::INFINITY, f32::NAN, 5.0])?;
        assert_stops(
            launch(&[0.0, f32::NAN, 2.0]),
            "ratio",
            "work-item 2 ",
            "a NaN is made from 0.0 and 0.0",
        );
    }
    Ok(())
}

#[test]
fn a_nan_in_a_tile_is_named_by_its_element() -> Outcome {
    let device = Device::emulator(Target::Gfx942).stopping_at(Stop::Nan);
    // The square of the identity matrix with a few other elements has a negative one just where that has.
    let launch = |elements: &[(usize, usize, f32)]| {
        let mut a = [f16::ZERO; 256];
        (0..16).for_each(|i| a[17 * i] = f16::ONE);
        elements.iter().for_each(|&(row, column, value)| a[16 * row + column] = f16::from_f32(value));
        products::launch(&device, 1, &device.upload_matrix(&a, 16, 16)?, &mut device.zeros_matrix(5, 3)?)
    };
    launch(&[(4, 3, -1.0), (5, 2, -1.0)])?;
    launch(&[(1, 1, f32::NAN)])?;
    assert_stops(launch(&[(4, 2, -1.0)]), "root", "", "a NaN is made, in row 4 and column 2 of a tile");
    assert_stops(
        launch(&[(0, 0, f32::INFINITY)]),
        "mma",
        "",
        "a NaN is made, in row 0 and column 1 of a tile",
    );
    Ok(())
}
