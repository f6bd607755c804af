//! Tiles behave as if the workgroup did each operation whole, in program order, however a loop is rearranged.

use super::{Grid, everywhere};
use crate::Outcome;
use wavesmith::prelude::*;

#[kernel(workgroup = 256)]
fn sliding(a: &Matrix<f32>, c: &mut Matrix<f32>, out: &mut Matrix<f32>) {
    c.store(0, 0, a.load::<1, 1024>(0, 0));
    let mut sum = Tile::<f32, 1, 1024>::zeros();
    #[pipeline(stages = 2)]
    for k in (0..a.cols()).step_by(256) {
        sum += a.load::<1, 1024>(0, k) * c.load::<1, 1024>(0, k);
    }
    out.store(0, 0, sum);
}

#[test]
fn a_moving_load_sees_what_other_waves_stored() -> Outcome {
    let a = Grid::random(1, 2048, 1);
    let term = |col: u32| if col < 1024 { a.at(0, col).powi(2) } else { 0.0 };
    everywhere(&sliding::kernel(), |device, compiled| {
        let (mut c, mut out) = (device.zeros_matrix(1, 2048)?, device.zeros_matrix(1, 1024)?);
        sliding::launch_with(device, compiled, 1, &a.upload(device)?, &mut c, &mut out)?;
        Grid::new(1, 1024, |_, col| (0..8).map(|step| term(col + 256 * step)).sum()).assert_is(&out);
        Ok(())
    })
}

#[kernel(workgroup = 64)]
fn until_the_end(t: &Tensor<f32, 3>, weights: &[f32], out: &mut Matrix<f32>, n: u32) {
    let mut sum = Tile::<f32, 16, 16>::zeros();
    #[pipeline(stages = 2)]
    for j in 0..n {
        if j < t.size(0) {
            sum += t.at(j).load::<16, 16>(0, 0) * weights[j];
        } else {
            break;
        }
    }
    out.store(0, 0, sum);
}

#[test]
fn nothing_is_fetched_from_a_view_that_a_break_guards() -> Outcome {
    let whole = Grid::random(48, 16, 2);
    everywhere(&until_the_end::kernel(), |device, compiled| {
        let (t, mut out) =
            (device.upload_tensor(&whole.elements::<f32>(), [3, 16, 16])?, device.zeros_matrix(16, 16)?);
        until_the_end::launch_with(device, compiled, 1, &t, &device.upload(&[1.0, 2.0, 3.0])?, &mut out, 10)?;
        Grid::new(16, 16, |row, col| (0..3).map(|j| whole.at(16 * j + row, col) * f64::from(j + 1)).sum())
            .assert_is(&out);
        Ok(())
    })
}

#[kernel(workgroup = 256)]
fn either_slot(a: &Matrix<f32>, c: &mut Matrix<f32>, slot: u32) {
    let mut ring = lds_ring::<f32, 32, 32, 2>();
    ring[0].copy_async(a, 0, 0);
    ring[1].copy_async(a, 32, 0);
    ring[0].wait();
    barrier();
    c.store(0, 0, ring[slot].load().t());
}

#[test]
fn a_wait_on_a_ring_with_a_varying_slot_is_for_every_slot() -> Outcome {
    let a = Grid::numbered(64, 32);
    everywhere(&either_slot::kernel(), |device, compiled| {
        let mut c = device.zeros_matrix(32, 32)?;
        either_slot::launch_with(device, compiled, 1, &a.upload(device)?, &mut c, 1)?;
        Grid::new(32, 32, |row, col| a.at(32 + col, row)).assert_is(&c);
        Ok(())
    })
}

#[kernel(workgroup = 64)]
fn squared(a: &mut Matrix<f16>, c: &mut Matrix<f32>) {
    c.store(0, 0, contract::<f32, 32, 32, 32>(a, a, (1, 1), (0, 0)));
}

#[test]
fn a_contraction_may_read_what_the_kernel_can_write() -> Outcome {
    let a = Grid::random(30, 70, 3);
    everywhere(&squared::kernel(), |device, compiled| {
        let mut c = device.zeros_matrix(30, 30)?;
        squared::launch_with(device, compiled, 1, &mut a.upload(device)?, &mut c)?;
        a.times(&a).assert_is(&c);
        Ok(())
    })
}

#[kernel(workgroup = 256)]
fn staggered(a: &Matrix<f32>, c: &mut Matrix<f32>) {
    if wave_id() >= 2 {
        barrier();
    }
    let sums = a.load::<64, 64>(0, 0).col_sum();
    if wave_id() < 2 {
        barrier();
    }
    c.store(0, 0, sums);
}

#[kernel(workgroup = 64)]
fn in_mid_byte(a: &Matrix<f4e2m1>, b: &Matrix<f4e2m1>, c: &mut Matrix<f32>) {
    c.store(0, 0, contract::<f32, 32, 32, 128>(a, b, (1, 0), (0, 1)));
}

#[test]
fn what_cannot_be_kept_in_order_or_addressed_is_refused() {
    for (kernel, reason) in
        [(staggered::kernel(), "may be staggered"), (in_mid_byte::kernel(), "must start on a byte")]
    {
        let error = kernel.compile(Target::Gfx950).unwrap_err().to_string();
        assert!(error.contains(reason), "{error}");
    }
}
