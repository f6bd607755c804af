//! Subtiles that do not divide their tile, or start anywhere in it.

use super::{Grid, count, on, parameters};
use crate::Outcome;
use wavesmith::Target::{Gfx942, Gfx1201};
use wavesmith::prelude::*;

#[kernel(workgroup = 256)]
fn swap<const ROW: u32 = 0, const COL: u32 = 0>(a: &Matrix<f16>, c: &mut Matrix<f16>) {
    let mut t = a.load::<48, 96>(0, 0);
    let (first, second) = (t.subtile::<16, 40>(0, 0), t.subtile_at::<16, 40>(ROW, COL));
    t.set_subtile(0, 0, second);
    t.set_subtile_at(ROW, COL, first);
    c.store(0, 0, t);
}

#[test]
fn a_subtile_in_registers_starts_anywhere() -> Outcome {
    let a = Grid::numbered(48, 96);
    for (top, left) in [(32, 0), (16, 56), (21, 3)] {
        let expected = Grid::new(48, 96, |row, col| match (row.wrapping_sub(top), col.wrapping_sub(left)) {
            (row @ ..16, col @ ..40) => a.at(row, col),
            _ if row < 16 && col < 40 => a.at(row + top, col + left),
            _ => a.at(row, col),
        });
        on(
            &[Gfx942, Gfx1201],
            &swap::kernel(),
            &parameters([("ROW", top), ("COL", left)]),
            |device, compiled| {
                let mut c = device.zeros_matrix(48, 96)?;
                swap::launch_with(device, compiled, 1, &a.upload(device)?, &mut c)?;
                expected.assert_is(&c);
                Ok(())
            },
        )?;
    }
    let error = swap::kernel().compile_with(Gfx942, &parameters([("COL", 57)])).unwrap_err();
    assert_eq!(error.messages()[0].text(), "40 columns from 57 on do not fit in a tile of 96");
    Ok(())
}

#[test]
fn a_head_of_576_is_512_and_64_for_nothing() -> Outcome {
    #[kernel(workgroup = 64)]
    fn k(q: &Matrix<f16>, keys: &Matrix<f16>, c: &mut Matrix<f32>) {
        let (q, mut s) = (q.load::<16, 576>(0, 0), lds_tile::<f16, 16, 576>());
        s.copy_from(keys, 0, 0);
        let x = mma(q.subtile::<16, 512>(0, 0), s.subtile::<16, 512>(0, 0).load().t(), Tile::zeros());
        c.store(0, 0, mma(q.subtile_at::<16, 64>(0, 512), s.subtile_at::<16, 64>(0, 512).load().t(), x));
    }
    let (q, keys) = (Grid::random(16, 576, 1), Grid::random(16, 576, 2));
    on(&[Gfx942], &k::kernel(), &Options::new(), |device, compiled| {
        assert_eq!(compiled.stats().lds_bytes, 16 * 576 * 2);
        assert_eq!([count(compiled, "ds_read"), count(compiled, "ds_read_b128")], [18; 2]);
        let mut c = device.zeros_matrix(16, 16)?;
        k::launch_with(device, compiled, 1, &q.upload(device)?, &keys.upload(device)?, &mut c)?;
        q.times(&keys).assert_is(&c);
        Ok(())
    })
}

#[test]
fn a_view_of_lds_starts_where_the_launch_says() -> Outcome {
    #[kernel(workgroup = 128)]
    fn k(a: &Matrix<f16>, c: &mut Matrix<f16>, top: u32, left: u32, piece: u32) {
        let mut s = lds_tile::<f16, 32, 64>();
        s.copy_from(a, 0, 0);
        c.store(0, 0, s.subtile_at::<20, 40>(top, left).subtile::<20, 16>(0, piece).load());
    }
    let a = Grid::numbered(32, 64);
    on(&[Gfx942, Gfx1201], &k::kernel(), &Options::new(), |device, compiled| {
        // The last three are out of range: the outer view's rows, its columns, and the inner view.
        for (top, left, piece) in [(0, 0, 0), (7, 13, 1), (12, 24, 1), (13, 0, 0), (0, 25, 0), (0, 0, 2)] {
            let is_inside = top <= 12 && left <= 24 && piece < 2;
            let mut c = Grid::new(20, 16, |_, _| 0.5).upload(device)?;
            k::launch_with(device, compiled, 1, &a.upload(device)?, &mut c, top, left, piece)?;
            Grid::new(
                20,
                16,
                |row, col| if is_inside { a.at(top + row, left + 16 * piece + col) } else { 0.0 },
            )
            .assert_is(&c);
        }
        Ok(())
    })
}
