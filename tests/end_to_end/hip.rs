//! `Device::hip`, over the emulated runtime in tests/hip.
//!
//! The library is named by the environment, which belongs to a whole process, so each test runs itself again.

use crate::Outcome;
use crate::debugging::printing::{counted, counts, too_many};
use crate::kernels::saxpy::saxpy;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use wavesmith::prelude::*;
use wavesmith::{ErrorKind, Tuner, Variant};

pub const LIBRARY_VARIABLE: &str = "WAVESMITH_HIP_LIBRARY";
const DEVICES: &str = "gfx942:sramecc+:xnack- gfx1201 gfx803";

/// Builds a target as `cargo test --workspace` does, so that after that there is nothing to do.
pub fn built(kind: &str, name: &str) -> PathBuf {
    let printed = succeed(Command::new(env!("CARGO")).args([
        "build",
        "--profile=test",
        "--workspace",
        "--message-format=json",
        "--example",
        "emulated_hip",
        kind,
        name,
    ]));
    let mut messages = printed.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let artifact = messages.find(|message| {
        message["target"]["name"] == name
            && message["target"]["kind"][0] == kind[2..]
            && message["filenames"].is_array()
    });
    artifact.unwrap()["filenames"][0].as_str().unwrap().into()
}

pub static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| built("--example", "emulated_hip"));

pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [printed, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{command:?}\n{printed}{errors}");
    printed
}

pub fn emulated(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env(LIBRARY_VARIABLE, &*LIBRARY).env("EMULATED_HIP_DEVICES", DEVICES);
    // The stand-in for PyTorch loads this one, as PyTorch knows nothing of our variable.
    command.env("EMULATED_HIP_LIBRARY", &*LIBRARY);
    command
}

/// Makes the emulated runtime available as PyTorch's wheels have HIP: by a versioned name alone, off the loader's path.
pub fn as_in_a_wheel(directory: &Path) -> PathBuf {
    let library = directory.join("libamdhip64.so.7");
    let mut clang = Command::new("clang-22");
    clang.args(["-shared", "-Wl,-soname,libamdhip64.so.7,--no-as-needed"]).arg(&*LIBRARY);
    succeed(clang.arg("-o").arg(&library));
    library
}

/// Runs `test` in another process, which `prepare` gives its environment.
pub fn apart(prepare: impl FnOnce(&Path) -> Command, test: impl FnOnce() -> Outcome) -> Outcome {
    const INSIDE: &str = "WAVESMITH_TEST_APART";
    if std::env::var_os(INSIDE).is_some() {
        return test();
    }
    let (thread, mut command) = (std::thread::current(), prepare(&std::env::current_exe().unwrap()));
    let printed =
        succeed(command.env(INSIDE, "1").args(["--exact", thread.name().unwrap(), "--include-ignored"]));
    assert!(printed.contains("1 passed"), "{printed}");
    Ok(())
}

/// Calls a function of the emulated runtime that takes one word or none.
fn call(name: &str, argument: usize) -> u32 {
    // SAFETY: the library is ours, and in the C calling convention a function may ignore an argument.
    unsafe {
        let library = std::mem::ManuallyDrop::new(
            libloading::Library::new(std::env::var_os(LIBRARY_VARIABLE).unwrap()).unwrap(),
        );
        library.get::<unsafe extern "C" fn(usize) -> u32>(name.as_bytes()).unwrap()(argument)
    }
}

/// Also demands that the test leaves nothing allocated, and the thread's device as it was.
fn on_emulated_hip(test: impl FnOnce() -> Outcome) -> Outcome {
    apart(
        |program| emulated(program),
        || {
            test()?;
            let mut current = -1;
            assert_eq!((call("hipGetDevice", &raw mut current as usize), current), (0, 0));
            assert_eq!(call("emulatedObjects", 0), 0);
            Ok(())
        },
    )
}

#[track_caller]
fn fails<T: std::fmt::Debug>(outcome: Result<T, wavesmith::Error>, kind: ErrorKind, text: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(text), "{:?}: {error}", error.kind());
}

#[test]
fn each_gpu_runs_kernels_for_its_own_target() -> Outcome {
    on_emulated_hip(|| {
        for (index, target) in [(0, Target::Gfx942), (1, Target::Gfx1201)] {
            let device = Device::hip(index)?;
            assert_eq!(device.target(), target);
            let (x, mut y) = (device.upload(&[1.0; 300])?, device.zeros(300)?);
            saxpy::launch(&device, 2, &x, &mut y, 2.0)?;
            saxpy::launch(&device, 2, &device.zeros(0)?, &mut y, 2.0)?;
            assert_eq!(y.download()?, [2.0; 300]);
            fails(
                device.zeros::<u8>(1 << 40),
                ErrorKind::Device,
                "hipMalloc failed with hipErrorOutOfMemory",
            );
        }
        fails(Device::hip(2), ErrorKind::Device, "HIP device 2 has an unknown target \"gfx803\"");
        fails(Device::hip(3), ErrorKind::Device, "there is no HIP device 3: the last is 2");
        Ok(())
    })
}

#[test]
fn a_stream_queues_launches_until_something_needs_them() -> Outcome {
    on_emulated_hip(|| {
        let (device, mut raw) = (Device::hip(0)?, 0_usize);
        assert_eq!(call("hipStreamCreate", &raw mut raw as usize), 0);
        // SAFETY: the stream is destroyed after its last use.
        let (own, foreign) = (device.stream()?, unsafe { device.stream_from_raw(raw as *mut _) }?);
        let (x, mut y) = (device.upload(&[1.0; 4])?, own.zeros(4)?);
        saxpy::launch(&foreign, 1, &x, &mut y, 2.0)?;
        assert_ne!(call("hipStreamQuery", raw), 0);
        foreign.synchronize()?;
        assert_eq!(call("hipStreamQuery", raw), 0);
        // Each of these kernels is dropped while it is still queued.
        for _ in 0..20 {
            saxpy::launch_with(&own, &saxpy::kernel().compile(own.target())?, 1, &x, &mut y, 1.0)?;
        }
        assert_eq!(y.download()?, [22.0; 4]);
        assert!(call("emulatedObjects", 0) < 10, "kernels that were dropped stay loaded");
        fails(saxpy::launch(&Device::hip(1)?, 1, &x, &mut y, 1.0), ErrorKind::Usage, "another device");
        drop(foreign);
        assert_eq!(call("hipStreamDestroy", raw), 0);
        Ok(())
    })
}

#[test]
fn foreign_memory_is_used_and_not_freed() -> Outcome {
    on_emulated_hip(|| {
        let device = Device::hip(0)?;
        let owner = device.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0])?;
        // SAFETY: these parts of `owner` do not overlap, and it outlives them.
        let (x, mut y) = unsafe {
            (device.buffer_from_raw(owner.address(), 2), device.buffer_from_raw(owner.address() + 8, 2))
        };
        saxpy::launch(&device, 1, &x, &mut y, 10.0)?;
        drop((x, y));
        // SAFETY: its last element is `owner`'s.
        let matrix = unsafe { device.matrix_from_raw::<f32>(owner.address(), 2, 2, 3) }?;
        assert_eq!(matrix.download()?, [1.0, 2.0, 24.0, 5.0]);
        drop(matrix);
        assert_eq!(owner.download()?, [1.0, 2.0, 13.0, 24.0, 5.0]);
        Ok(())
    })
}

#[kernel(workgroup = 64)]
fn count<const STEPS: u32 = 1>(out: &mut [u32], limit: u32) {
    assert!(limit > 0, "no limit");
    #[unroll]
    for step in 0..STEPS {
        out[64 * step + local_id().x] = step;
    }
}

#[test]
fn events_time_launches_and_rank_variants() -> Outcome {
    on_emulated_hip(|| {
        let device = Device::hip(0)?;
        let mut out = device.zeros(64)?;
        // The emulated clock counts instructions.
        let once = device.time(|device| count::launch(device, 1, &mut out, 1))?.as_nanos();
        let thrice =
            device.time(|device| (0..3).try_for_each(|_| count::launch(device, 1, &mut out, 1)))?.as_nanos();
        assert!((5..40).contains(&once) && thrice == 3 * once, "{once} {thrice}");
        fails(device.time(|_| Ok(())), ErrorKind::Usage, "nothing was launched");

        let run = |device: &Device, variant: &Variant| {
            let mut out = device.zeros(1024)?;
            count::launch_with(device, variant.compiled(), 1, &mut out, 1).and_then(|()| out.download())
        };
        let tuned = Tuner::on_device(count::kernel(), &device).param("STEPS", [8, 1, 4]).tune(
            |device, variant| run(device, variant).map(drop),
            |device, variant| Ok(run(device, variant)?[64] == 1),
        )?;
        assert_eq!(Vec::from_iter(tuned.ranking().map(|row| row.0)), ["STEPS = 4", "STEPS = 8"]);
        assert!(tuned.profile().is_none() && tuned.to_string().contains("nanoseconds"));
        Ok(())
    })
}

#[test]
fn an_emulator_has_no_clock_and_no_streams() -> Outcome {
    let device = Device::emulator(Target::Gfx942);
    let mut out = device.zeros(64)?;
    fails(
        device.time(|device| count::launch(device, 1, &mut out, 1)),
        ErrorKind::Usage,
        "only a GPU can time",
    );
    count::launch(&device.stream()?, 1, &mut out, 1)?;
    device.synchronize()
}

#[test]
fn a_fault_is_reported_by_what_waits_for_it_and_by_every_later_call() -> Outcome {
    apart(
        |program| emulated(program),
        || {
            let (other, stream) = (Device::hip(0)?, Device::hip(1)?.stream()?);
            let (mut elsewhere, mut out) = (other.zeros(64)?, stream.zeros(64)?);
            count::launch(&stream, 1, &mut out, 0)?;
            let outcomes = [
                out.download().map(drop),
                stream.synchronize(),
                count::launch(&other, 1, &mut elsewhere, 1),
                other.time(|device| count::launch(device, 1, &mut elsewhere, 1)).map(drop),
                elsewhere.upload(&[0; 64]),
                other.zeros::<u8>(1).map(drop),
                other.stream().map(drop),
                Device::hip(0).map(drop),
            ];
            for outcome in outcomes {
                fails(outcome.clone(), ErrorKind::Fault, "hipErrorLaunchFailure");
                fails(outcome, ErrorKind::Fault, "a kernel faulted: hip");
            }
            Ok(())
        },
    )
}

#[test]
fn a_search_blames_a_fault_on_the_variant_that_caused_it() -> Outcome {
    apart(
        |program| emulated(program),
        || {
            let tuned = Tuner::on_device(count::kernel(), &Device::hip(0)?).param("STEPS", [1, 2, 3]).tune(
                |device, variant| {
                    let limit = variant.param::<u32>("STEPS")? % 2;
                    count::launch_with(device, variant.compiled(), 1, &mut device.zeros(256)?, limit)
                },
                |_, _| unreachable!("nothing can run after the fault"),
            );
            fails(tuned, ErrorKind::Fault, "with STEPS = 2: a kernel faulted");
            Ok(())
        },
    )
}

/// The system's runtime, which CI installs, would not have the emulated devices.
#[test]
#[ignore = "needs LLVM 22 and HIP"]
fn a_runtime_that_is_already_loaded_comes_first() -> Outcome {
    let wheel = tempfile::tempdir().unwrap();
    let prepare = |program: &Path| {
        let mut command = emulated(program);
        command.env_remove(LIBRARY_VARIABLE).env("LD_PRELOAD", as_in_a_wheel(wheel.path()));
        command
    };
    apart(prepare, || {
        assert_eq!(Device::hip(1)?.target(), Target::Gfx1201);
        Ok(())
    })
}

#[test]
fn a_missing_runtime_is_explained() -> Outcome {
    let prepare = |program: &Path| {
        let mut command = Command::new(program);
        command.env(LIBRARY_VARIABLE, Path::new(env!("CARGO_TARGET_TMPDIR")).join("absent.so"));
        command
    };
    apart(prepare, || {
        fails(Device::hip(0), ErrorKind::Device, "cannot load the HIP runtime: install ROCm");
        fails(Device::hip(0), ErrorKind::Device, "absent.so");
        Ok(())
    })
}

#[test]
#[ignore = "needs HIP"]
fn the_real_runtime_says_when_there_is_no_such_gpu() {
    let why = if Path::new("/dev/kfd").exists() { "" } else { "HIP finds no AMD GPU" };
    fails(Device::hip(1000), ErrorKind::Device, &format!("there is no HIP device 1000: {why}"));
}

#[test]
fn one_command_runs_and_times_every_example() {
    let printed = succeed(emulated(built("--example", "on_gpu")).args(["--size", "40"]));
    for kernel in crate::kernels::all()
        .iter()
        .filter(|kernel| crate::kernels::targets_of(kernel).contains(&Target::Gfx942))
    {
        let row = printed.lines().find(|line| line.split(' ').next() == Some(kernel.name()));
        assert!(row.is_some_and(|row| row.contains("agrees")), "{}\n{printed}", kernel.name());
    }
}

#[test]
fn kernels_print_even_on_a_stream_and_when_timed() -> Outcome {
    on_emulated_hip(|| {
        let stream = Device::hip(1)?.stream()?;
        let mut y = stream.zeros(144)?;
        let (outcome, text) = stream.capture(|stream| {
            counts::launch(&stream.stream()?, 2, &mut y, 2)?;
            stream.time(|timed| counts::launch(timed, 1, &mut y, 2))
        });
        assert_eq!(outcome.map(|_| text)?, counted(2) + &counted(1));
        Ok(())
    })
}

/// The emulated runtime refuses every call after the trap, as HIP does.
#[test]
fn messages_survive_a_trap() -> Outcome {
    apart(
        |program| emulated(program),
        || {
            let device = Device::hip(0)?.with_print_buffer(400);
            let mut y = device.zeros(72)?;
            let (outcome, text) = device.capture(|device| counts::launch(device, 1, &mut y, 3));
            fails(outcome, ErrorKind::Fault, &too_many(Target::Gfx942));
            assert!(text.starts_with("[workgroup 0, work-item 0] 0,1,2,\n"), "{text}");
            assert!(text.ends_with("some of its messages did not fit in 400 bytes\n"), "{text}");
            fails(y.download(), ErrorKind::Fault, "a kernel faulted");
            Ok(())
        },
    )
}

#[test]
fn what_a_kernel_prints_is_captured_by_the_test_harness() -> Outcome {
    const INSIDE: &str = "WAVESMITH_TEST_PRINTS";
    if std::env::var_os(INSIDE).is_some() {
        let device = Device::emulator(Target::Gfx942);
        return counts::launch(&device, 1, &mut device.zeros(72)?, 2);
    }
    let printed = |flag: &str| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.env(INSIDE, "1").args(["--exact", std::thread::current().name().unwrap(), flag]);
        succeed(&mut command)
    };
    let shown = printed("--nocapture");
    assert!(shown.contains("[workgroup 0, work-item 35] 0,1,\n") && !shown.contains("i * 2"), "{shown}");
    assert!(!printed("--quiet").contains("workgroup"));
    Ok(())
}
