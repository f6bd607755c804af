//! Runs other programs, and times work.

use crate::Outcome;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Instant;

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

/// The least wall-clock time of so many runs, which other load on the machine disturbs least.
pub fn best_milliseconds<T>(runs: usize, mut work: impl FnMut() -> Outcome<T>) -> Outcome<f64> {
    (0..runs).try_fold(f64::INFINITY, |best, _| {
        let start = Instant::now();
        std::hint::black_box(work()?);
        Ok(best.min(1e3 * start.elapsed().as_secs_f64()))
    })
}
