//! The kernel `everything` gives the same results through HIP, the C header, Python and the `wavesmith` command.
//!
//! Each launches it twice on `block(0)` to `block(3)`: first with a bias and an extra number, and then with neither.

use super::block;
use super::passing::*;
use crate::Outcome;
use crate::bundle::{assert_compiles, support};
use crate::hip::{LIBRARY, apart, built, emulated, succeed};
use std::fs;
use std::process::Command;
use tempfile::TempDir;
use wavesmith::Groups;
use wavesmith::prelude::*;

const BIAS: [f32; 4] = [0.25, 0.5, 0.75, 1.0];

fn expected() -> [Vec<f32>; 2] {
    let plain = |n: i8| {
        let Block { used, offset, groups: [_, group], sign } = block(n);
        let x = group.scale.to_f32() * f32::from(group.qs[2]) + offset as f32;
        f32::from(used) * x * f32::from(sign as i16) * 1.5 - 2.0
    };
    let full = |n: i8| plain(n).powi(2) + BIAS[n as usize] + 100.0 + 8.0 * BIAS[0];
    [(0..4).rev().map(full).collect(), (0..4).rev().map(plain).collect()]
}

/// As the programs in C and Python print them.
fn expected_text() -> String {
    let hex = |x: &f32| format!("{:08x}", x.to_bits().swap_bytes());
    expected().map(|y| String::from_iter(y.iter().map(hex)) + "\n").concat()
}

fn bundle() -> TempDir {
    let out = tempfile::tempdir().unwrap();
    let build = Build::new().target(Target::Gfx942).out_dir(out.path()).bundle("kernels");
    build.kernel(everything::kernel()).kernel(layers::kernel()).kernel(repack::kernel()).emit().unwrap();
    out
}

#[kernel]
fn by_lane(_weights: [f32; WAVE_SIZE]) {}

#[test]
fn one_header_cannot_have_two_layouts() {
    let out = tempfile::tempdir().unwrap();
    let build =
        Build::new().target(Target::Gfx942).target(Target::Gfx1201).out_dir(out.path()).bundle("kernels");
    let error = super::refusal(build.kernel(by_lane::kernel()).emit());
    assert!(error.contains("`by_lane` takes a struct or an array whose layout differs"), "{error}");
}

#[test]
fn through_hip() -> Outcome {
    apart(
        |program| emulated(program),
        || {
            let device = Device::hip(1)?;
            let (blocks, bias) = (device.upload(&[0, 1, 2, 3].map(block))?, device.upload(&BIAS)?);
            let cases = [(Some(&bias), Act::Square, bias.as_ptr()), (None, Act::Keep, std::ptr::null())];
            for ((bias, act, extra), expected) in cases.into_iter().zip(expected()) {
                let settings =
                    Settings { shift: -2, extra, taps: [0.0, 1.5].map(bf16::from_f32), pair: (true, 8.0) };
                let (groups, mut y) = (Groups::from(1).with_lds_bytes(16), device.zeros(4)?);
                // SAFETY: `extra` is null, or points to a number.
                unsafe { everything::launch(&device, groups, &blocks, bias, act, settings, &mut y)? };
                assert_eq!(y.download()?, expected);
            }
            Ok(())
        },
    )
}

#[test]
#[ignore = "needs LLVM 22 and HIP"]
fn through_the_c_header() {
    let out = bundle();
    assert_compiles(out.path(), "kernels.h");
    let mut clang = Command::new("clang-22");
    clang.args(["-D__HIP_PLATFORM_AMD__", "-Werror", "-I.", "-o", "main"]).arg(support("arguments.c"));
    succeed(clang.arg(&*LIBRARY).current_dir(&out));
    assert_eq!(succeed(emulated(out.path().join("main")).current_dir(&out)), expected_text());
}

#[test]
#[ignore = "needs Python 3 and NumPy"]
fn through_python() {
    let (out, mut python) = (bundle(), emulated("python3"));
    let printed = succeed(python.arg("-B").arg(support("arguments.py")).env("PYTHONPATH", out.path()));
    assert_eq!(printed, expected_text());
}

#[test]
fn through_the_command() -> Outcome {
    let (out, command, device) = (bundle(), built("--bin", "wavesmith"), Device::emulator(Target::Gfx942));
    let save = |name: &str, dtype: &str, count: usize, bytes: &[u8]| {
        let fields = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({count},), }}");
        let header =
            [b"\x93NUMPY\x01\x00", &118u16.to_le_bytes()[..], format!("{fields:117}\n").as_bytes()].concat();
        fs::write(out.path().join(name), [&header, bytes].concat()).unwrap();
    };
    let blocks = device.upload(&[0, 1, 2, 3].map(block))?;
    // SAFETY: it is the buffer's memory, and no kernel runs.
    let bytes =
        unsafe { device.buffer_from_raw::<u8>(blocks.address(), 4 * size_of::<Block>()) }.download()?;
    save("blocks.npy", "|u1", bytes.len(), &bytes);
    save("bias.npy", "<f4", 4, BIAS.map(f32::to_le_bytes).as_flattened());
    save("y.npy", "<f4", 4, &[0; 16]);
    let run = |words: &str| {
        let mut run = Command::new(&command);
        run.args(
            "run kernels.gfx942.hsaco --kernel everything --groups 1".split(' ').chain(words.split(' ')),
        );
        let output = run.current_dir(&out).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    let [full, plain] = expected().map(|y| format!("{y:?}"));
    for (words, expected) in [
        ("--lds 16 -- blocks.npy bias.npy Square -2,bias.npy,0,1.5,true,8 y.npy", &*full),
        ("--lds 16 blocks=blocks.npy settings.shift=-2 settings.taps[1]=1.5 y=y.npy", &plain),
        ("blocks=blocks.npy", "give its size with `--lds BYTES`"),
        ("--lds 16 act=Cube", "the variants are Keep, Square"),
        ("--lds 16 settings=1,2", "give 6 values"),
        ("--lds 16 settings.taps[2]=1", "there is no member `settings.taps[2]`"),
        ("--lds 16 settings.shift=128", "not a value of type i8"),
        ("--lds 16 settings.extra=blocks.npy", "holds u8"),
        ("--lds 16 blocks=bias.npy", "holds f32"),
    ] {
        let said = run(words);
        assert!(said.contains(expected), "{words}: {said}");
    }
    Ok(())
}
