//! Reshapes, repeats, joins and splits, and parts of a tile that waves and lanes pick for themselves. The random tile programs
//! try these with many more sizes.

use super::{Grid, count, on, parameters};
use crate::Outcome;
use wavesmith::Target::{Gfx942, Gfx1201};
use wavesmith::prelude::*;

#[track_caller]
fn assert_no_element_changes_lane(compiled: &Compiled) {
    let moves = ["ds_", "v_permlane"].map(|start| count(compiled, start));
    assert!(moves == [0; 2] && !compiled.assembly().contains("_dpp"), "{}", compiled.assembly());
}

#[test]
fn a_reshape_keeps_the_row_major_order() -> Outcome {
    #[kernel(workgroup = 256)]
    fn k<const R: u32 = 4, const C: u32 = 512, const ROWS: u32 = 16>(a: &Matrix<f32>, c: &mut Matrix<f32>) {
        c.store(0, 0, a.load::<R, C>(0, 0).reshape::<ROWS, _>());
    }
    // The last is larger than the scratch array.
    for (target, [rows, cols, new_rows], is_free) in
        [(Gfx942, [4, 512, 16], true), (Gfx1201, [35, 33, 21], false), (Gfx942, [70, 66, 55], false)]
    {
        let (a, new_cols) = (Grid::numbered(rows, cols), rows * cols / new_rows);
        on(
            &[target],
            &k::kernel(),
            &parameters([("R", rows), ("C", cols), ("ROWS", new_rows)]),
            |device, compiled| {
                let mut c = device.zeros_matrix(new_rows, new_cols)?;
                k::launch_with(device, compiled, 1, &a.upload(device)?, &mut c)?;
                Grid::numbered(new_rows, new_cols).assert_is(&c);
                if is_free {
                    assert_no_element_changes_lane(compiled);
                }
                Ok(())
            },
        )?;
    }
    let error = k::kernel().compile_with(Gfx942, &parameters([("ROWS", 3)])).unwrap_err();
    assert_eq!(
        error.messages()[0].text(),
        "`reshape` keeps the number of elements, but 4 x 512 has 2048 and 3 x 683 has 2049"
    );
    Ok(())
}

#[test]
fn repeats_joins_and_splits_are_free() -> Outcome {
    #[kernel(workgroup = 256)]
    fn k(a: &Matrix<f32>, c: &mut Matrix<f32>) {
        let t = a.load::<32, 128>(0, 0);
        let (left, right) = t.split_cols();
        let (even, odd) = t.deinterleave_cols();
        c.store(0, 0, (-right).join_cols(left));
        c.store(32, 0, odd.interleave_cols(-even));
        c.store(64, 0, t * a.load::<32, 8>(0, 0).repeat_each());
        c.store(96, 0, a.load::<8, 32>(0, 0).repeat::<32, 128>());
        let (top, bottom) = t.split_rows();
        c.store(128, 0, bottom.join_rows(top));
    }
    let a = Grid::numbered(32, 128);
    let expected = Grid::new(160, 128, |row, col| match (row / 32, row % 32) {
        (0, row) => a.at(row, col ^ 64) * if col < 64 { -1.0 } else { 1.0 },
        (1, row) => a.at(row, col ^ 1) * if col % 2 == 1 { -1.0 } else { 1.0 },
        (2, row) => a.at(row, col) * a.at(row, col / 16),
        (3, row) => a.at(row % 8, col % 32),
        (_, row) => a.at(row ^ 16, col),
    });
    on(&[Gfx942], &k::kernel(), &Options::new(), |device, compiled| {
        let mut c = device.zeros_matrix(160, 128)?;
        k::launch_with(device, compiled, 1, &a.upload(device)?, &mut c)?;
        expected.assert_is(&c);
        assert_no_element_changes_lane(compiled);
        Ok(())
    })
}

#[test]
fn waves_and_lanes_pick_their_own_parts() -> Outcome {
    #[kernel(workgroup = 4 * WAVE_SIZE)]
    fn k(a: &Matrix<f32>, c: &mut Matrix<f32>, picked: &mut [[f32; 3]]) {
        let (t, i) = (a.load::<48, 40>(0, 0), local_id().x);
        // The last wave's piece is out of range.
        let own = t.wave_subtile::<16, 20>(wave_id(), 1);
        c.store(16 * wave_id(), 0, own);
        picked[i] = [t[35][7], t[i / 2][i % 41], own[3][5]];
    }
    let a = Grid::numbered(48, 40);
    on(&[Gfx942, Gfx1201], &k::kernel(), &Options::new(), |device, compiled| {
        let lanes = compiled.target().wave_size();
        let (mut c, mut picked) =
            (Grid::new(64, 20, |_, _| 0.5).upload(device)?, device.zeros(4 * lanes as usize)?);
        k::launch_with(device, compiled, 1, &a.upload(device)?, &mut c, &mut picked)?;
        Grid::new(64, 20, |row, col| a.at(row, 20 + col)).assert_is(&c);
        let expected =
            |i: u32| [a.at(35, 7), a.at(i / 2, i % 41), a.at(i / lanes * 16 + 3, 25)].map(|x| x as f32);
        assert_eq!(picked.download()?, Vec::from_iter((0..4 * lanes).map(expected)));
        Ok(())
    })
}
