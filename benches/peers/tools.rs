//! Runs other programs, and times work.

use crate::Outcome;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use nix::time::{ClockId, clock_gettime};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A path in a directory that lasts from run to run.
pub fn scratch(name: &str) -> Outcome<PathBuf> {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("peers");
    std::fs::create_dir_all(&directory)?;
    Ok(directory.join(name))
}

pub fn output(command: &mut Command) -> Outcome<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.output().map_err(|error| format!("cannot run {program}: {error}"))?;
    printed(&program, output)
}

/// What a program that succeeded wrote.
pub fn printed(program: &str, output: Output) -> Outcome<String> {
    if !output.status.success() {
        return Err(format!("{program} failed: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

/// The CPU time of this process, and of the programs that it has run.
fn cpu_milliseconds() -> Outcome<f64> {
    let (own, children) =
        (clock_gettime(ClockId::CLOCK_PROCESS_CPUTIME_ID)?, getrusage(UsageWho::RUSAGE_CHILDREN)?);
    Ok(own.num_nanoseconds() as f64 / 1e6
        + (children.user_time() + children.system_time()).num_microseconds() as f64 / 1e3)
}

/// The least CPU time of so many runs. By the wall clock, other load would slow long runs more than short ones.
pub fn best_milliseconds<T>(runs: usize, mut work: impl FnMut() -> Outcome<T>) -> Outcome<f64> {
    (0..runs).try_fold(f64::INFINITY, |best, _| {
        let start = cpu_milliseconds()?;
        std::hint::black_box(work()?);
        Ok(best.min(cpu_milliseconds()? - start))
    })
}

/// The least of each of several times, which are taken in turns: a machine's speed drifts, and would otherwise do so
/// between the times that are subtracted or divided.
pub fn least_in_turns<const N: usize>(mut round: impl FnMut() -> Outcome<[f64; N]>) -> Outcome<[f64; N]> {
    const ROUNDS: usize = 21;
    (0..ROUNDS).try_fold([f64::INFINITY; N], |least, _| {
        let times = round()?;
        Ok(std::array::from_fn(|i| least[i].min(times[i])))
    })
}
