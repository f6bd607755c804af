//! Arguments, and launches that must be refused or must fail.

use crate::Outcome;
use crate::kernels::saxpy::saxpy;
use wavesmith::ErrorKind;
use wavesmith::prelude::*;

#[kernel(workgroup = 1)]
fn mixed(a: u8, b: i16, y: &mut [f64], c: bool, d: f16, e: i64, f: i8, g: bf16, h: f64) {
    y[0] = a as f64;
    y[1] = b as f64;
    y[2] = c as u32 as f64;
    y[3] = d.to_f32() as f64;
    y[4] = e as f64;
    y[5] = f as f64;
    y[6] = g.to_f32() as f64;
    y[7] = h + (group_count().x + y.len()) as f64;
}

#[test]
fn arguments_of_every_size_arrive() -> Outcome {
    for target in crate::targets::kinds() {
        let device = Device::emulator(target);
        let mut y = device.zeros(8)?;
        mixed::launch(
            &device,
            1,
            200,
            -300,
            &mut y,
            true,
            f16::from_f32(1.5),
            -1 << 40,
            -7,
            bf16::from_f32(-2.5),
            0.25,
        )?;
        assert_eq!(y.download()?, [200.0, -300.0, 1.0, 1.5, (-1i64 << 40) as f64, -7.0, -2.5, 9.25]);
    }
    Ok(())
}

#[kernel(workgroup = (4, 3, 2))]
fn positions(y: &mut [[u32; 4]]) {
    let i = (global_id().z * 3 * group_count().y + global_id().y) * 4 * group_count().x + global_id().x;
    y[i] = [group_id().x, group_id().y, group_id().z, lane_id()];
}

#[test]
fn ids_count_along_three_axes() -> Outcome {
    for target in crate::targets::kinds() {
        let device = Device::emulator(target);
        let mut y = device.zeros(8 * 9 * 4)?;
        positions::launch(&device, (2, 3, 2), &mut y)?;
        let at = |i: u32| (i % 8, i / 8 % 9, i / 72);
        let expected =
            (0..8 * 9 * 4).map(at).map(|(x, y, z)| [x / 4, y / 3, z / 2, (z % 2 * 3 + y % 3) * 4 + x % 4]);
        assert_eq!(y.download()?, expected.collect::<Vec<_>>());
    }
    Ok(())
}

#[kernel(workgroup = 1)]
fn promised(#[multiple_of(4)] y: &mut [u32], #[multiple_of(8)] n: i32) {
    assert!(n >= 0, "n must not be negative");
    y[0] = (n % 8) as u32 + 1;
}

#[kernel(workgroup = 1)]
unsafe fn trusting(y: &mut [u32], n: i32) {
    y.set_unchecked(n as u32, 1);
}

#[test]
fn a_bad_launch_is_refused_before_anything_runs() -> Outcome {
    let (device, other) = (Device::emulator(Target::Gfx942), Device::emulator(Target::Gfx942));
    let (mut y, floats) = (device.zeros(4)?, device.zeros(1)?);
    let elsewhere = promised::kernel().compile(Target::Gfx1100)?;
    let refusals = [
        (promised::launch(&device, 1, &mut y, 12), "argument `n` is 12, and is declared `#[multiple_of(8)]`"),
        (promised::launch(&device, 1, &mut device.zeros(5)?, 8), "argument `y` has 5 elements"),
        (promised::launch(&other, 1, &mut y, 8), "argument `y` is a buffer of another device"),
        (
            promised::launch_with(&device, &elsewhere, 1, &mut y, 8),
            "compiled for gfx1100, and the device is a gfx942",
        ),
        (
            promised::launch_with(&device, &saxpy::kernel().compile(Target::Gfx942)?, 1, &mut y, 8),
            "it takes 3 arguments",
        ),
        (
            promised::launch_with(&device, &trusting::kernel().compile(Target::Gfx942)?, 1, &mut y, 8),
            "cannot launch `trusting` as a safe kernel; call `trusting::launch_with`",
        ),
        (saxpy::launch(&device, 1 << 24, &floats, &mut device.zeros(1)?, 1.0), "16777216 groups of 256"),
        (
            saxpy::launch(&device, 1, &floats, &mut device.zeros(1 << 30)?, 1.0),
            "at most 1073741823 (under 4 GiB)",
        ),
    ];
    for (outcome, expected) in refusals {
        let error = outcome.unwrap_err();
        assert!(error.kind() == ErrorKind::Usage && error.to_string().contains(expected), "{error}");
    }
    promised::launch(&device, 0, &mut y, 8)?;
    assert_eq!(y.download()?, [0; 4]);
    Ok(())
}

#[test]
fn a_failed_assert_traps_with_its_text_and_line() -> Outcome {
    for target in crate::targets::kinds() {
        let device = Device::emulator(target);
        let error = promised::launch(&device, 1, &mut device.zeros(4)?, -8).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Fault);
        assert!(
            ["n must not be negative", "launch.rs:"].iter().all(|part| error.to_string().contains(part)),
            "{error}"
        );
    }
    Ok(())
}

#[kernel(workgroup = 64)]
fn wild(x: &[[u32; 3]], indexes: &[u32], y: &mut [u32]) {
    let i = local_id().x;
    let index = indexes[i];
    let mut s = lds::<[u32; 2]>();
    if i < 2 {
        s[i] = 10;
    }
    barrier();
    let registers = [100, 100];
    y[i] = x[index][1] + x[index + 1][0] + x[uniform(indexes[3])][0] + s[index] + registers[index];
    y[index.max(64)] = 7;
}

#[test]
fn an_index_out_of_range_loads_zero_however_large() -> Outcome {
    let indexes = [0, 1, 2, 1 << 30, 0x1555_5555, 0x1555_5556, 1 << 31, u32::MAX];
    for target in crate::targets::kinds() {
        let device = Device::emulator(target);
        let mut y = device.zeros(8)?;
        wild::launch(
            &device,
            1,
            &device.upload(&[[1, 2, 3], [4, 5, 6]])?,
            &device.upload(&indexes)?,
            &mut y,
        )?;
        assert_eq!(y.download()?, [116, 115, 0, 0, 0, 0, 0, 1]);
    }
    Ok(())
}
