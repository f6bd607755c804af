//! Origins of any integer type, slices as matrices, and permuted tensors.

use super::{Grid, on};
use crate::Outcome;
use wavesmith::prelude::*;

#[test]
fn an_origin_has_any_integer_type() -> Outcome {
    #[kernel(workgroup = 64)]
    fn k(a: &Matrix<f32>, c: &mut Matrix<f32>, back: i8, far: i64) {
        let mut s = lds_tile::<f32, 4, 8>();
        s.copy_from(a, back, 2u16);
        c.store(0usize, 0i64, a.load::<4, 8>(back as i32 - 1, -1));
        c.store(4, 0, s.load());
        c.store(8, 0, a.load::<4, 8>(group_id().x as usize - 1, back as i64));
        c.store(12, 0, a.view(-2, back as isize, 3, 5).load::<4, 8>(0, 0));
        c.store(16, 0, a.load::<4, 8>(far, 0) + a.view(0, far, 4, u32::MAX).load::<4, 8>(0, 40_000));
        c.store(far, 0, Tile::<f32, 4, 8>::splat(7.0));
        c[20u64][lane_id() as i32 + back as i32] = a[1i16][lane_id() as usize] + a[far][0];
    }
    let a = Grid::numbered(6, 9);
    let at = |row: u32, col: u32, [down, across]: [i32; 2]| {
        a.at(row.wrapping_add_signed(down), col.wrapping_add_signed(across))
    };
    let expected = Grid::new(21, 8, |row, col| match (row / 4, row % 4) {
        (0, row) => at(row, col, [-2, -1]),
        (1, row) => at(row, col, [-1, 2]),
        (2, row) => at(row, col, [-1, -1]),
        (3, row) if row < 3 && col < 5 => at(row, col, [-2, -1]),
        (5, _) => a.at(1, col + 1),
        _ => 0.0,
    });
    on(&[Target::Gfx942], &k::kernel(), &Options::new(), |device, compiled| {
        for far in [1 << 32, -1 << 32, i64::MAX, i64::MIN + 1] {
            let mut c = device.zeros_matrix(21, 8)?;
            k::launch_with(device, compiled, 1, &a.upload(device)?, &mut c, -1, far)?;
            expected.assert_is(&c);
        }
        Ok(())
    })
}

#[test]
fn a_slice_is_a_matrix_of_its_whole_rows() -> Outcome {
    #[kernel(workgroup = 64)]
    fn k(x: &[f32], y: &mut [f32], cols: u32) {
        let raw = unsafe { Matrix::from_raw_parts(x.as_ptr(), 1, 8, 8) };
        let t = x[2..].as_matrix(8, cols).load::<8, 8>(0, 0) + raw.load::<1, 8>(0, 0);
        y[lane_id()] = -1.0;
        y.as_matrix(u32::MAX, 8).store(0, 0, t);
        y[lane_id()] *= 2.0;
    }
    let x = Vec::from_iter((0..30).map(|index| index as f32));
    on(&[Target::Gfx942], &k::kernel(), &Options::new(), |device, compiled| {
        for cols in [5, 0] {
            let mut y = device.zeros(60)?;
            k::launch_with(device, compiled, 1, &device.upload(&x)?, &mut y, cols as u32)?;
            let expected = (0..60).map(|index| match (index / 8, index % 8) {
                (7, _) => -2.0,
                (row, col) => {
                    2.0 * (x[col] + if row < 5 && col < cols { x[2 + row * cols + col] } else { 0.0 })
                }
            });
            assert_eq!(y.download()?, Vec::from_iter(expected));
        }
        Ok(())
    })
}

#[test]
fn a_tensor_is_permuted() -> Outcome {
    #[kernel(workgroup = 64)]
    fn k(q: &Tensor<f32, 4>, c: &mut Matrix<f32>) {
        let p = q.permute([2, 0, 1, 3]);
        c.store(0, 0, p.at(3).at(1).load::<4, 8>(0, 0));
        c[4][lane_id()] = p[2][1][0][lane_id()] + (p.size(0) * 1000) as f32;
    }
    let value =
        |[i, j, k, l]: [u32; 4]| if j < 3 && l < 5 { f64::from(((i * 3 + j) * 4 + k) * 5 + l) } else { 0.0 };
    let expected =
        Grid::new(
            5,
            8,
            |row, col| if row < 4 { value([1, row, 3, col]) } else { value([1, 0, 2, col]) + 4000.0 },
        );
    on(&[Target::Gfx942], &k::kernel(), &Options::new(), |device, compiled| {
        let q = device.upload_tensor(&Vec::from_iter((0..120).map(|index| index as f32)), [2, 3, 4, 5])?;
        let mut c = device.zeros_matrix(5, 8)?;
        k::launch_with(device, compiled, 1, &q, &mut c)?;
        expected.assert_is(&c);
        Ok(())
    })
}
