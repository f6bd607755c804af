//! `wavesmith run`: one launch, on arrays from files.

use std::fmt::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use wavesmith_runtime::object::{CodeObject, Kernel};
use wavesmith_sim::check::{Checker, RunError};
use wavesmith_sim::{Config, Memory, Program};

use crate::arguments::{Buffer, Dispatch};
use crate::{Error, Verdict, about};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    dispatch: Dispatch,
    /// Save every array, as the kernel leaves it, in this directory under its own file name.
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Go on past findings of this rule.
    #[arg(long, value_name = "RULE")]
    ignore: Vec<String>,
    /// Report a hang when a workgroup has executed this many instructions.
    #[arg(long, value_name = "N", default_value_t = Config::default().step_limit)]
    steps: u64,
    /// Threads to run workgroups on [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

/// Where each buffer is to be saved. Found before the launch, so that a long run is not wasted.
fn destinations(directory: &Path, buffers: &[Buffer<'_>]) -> Result<Vec<PathBuf>, Error> {
    std::fs::create_dir_all(directory).map_err(about(directory))?;
    let mut paths = Vec::new();
    for buffer in buffers {
        let path = directory.join(buffer.path.file_name().unwrap_or_default());
        if paths.contains(&path) {
            return Err(about(&path)("two arrays would be saved under this name"));
        }
        paths.push(path);
    }
    Ok(paths)
}

pub fn run(
    object: &CodeObject,
    kernel: &Kernel,
    options: &Options,
    out: &mut String,
) -> Result<Verdict, Error> {
    let checker = options.ignore.iter().fold(Checker::new(object, kernel)?, Checker::ignoring);
    let mut memory = Memory::new();
    let mut bound = options.dispatch.bind(kernel, &mut memory)?;
    let saved =
        options.out.as_ref().map_or(Ok(Vec::new()), |directory| destinations(directory, &bound.buffers))?;
    let (metadata, launch) = (&kernel.metadata, options.dispatch.launch(kernel, &bound));
    let mut config = Config { step_limit: options.steps, ..Config::default() };
    config.threads = options.threads.map_or(config.threads, NonZeroUsize::get);

    match checker.launch(&memory, &Program::new(object, kernel), &launch, &config) {
        Ok(summary) => {
            writeln!(out, "no findings in `{}`, after {} instructions", metadata.name, summary.instructions)?
        }
        Err(RunError::Finding(finding)) => {
            writeln!(out, "{finding}")?;
            return Ok(Verdict::Findings);
        }
        Err(error) => return Err(error.into()),
    }
    for Buffer { path, array, address } in &mut bound.buffers {
        let before = array.data().to_vec();
        memory.read(*address, array.data_mut())?;
        if before != array.data() {
            writeln!(out, "{} became {}", path.display(), array.preview())?;
        }
    }
    bound.buffers.iter().zip(&saved).try_for_each(|(buffer, path)| buffer.array.write(path))?;
    Ok(Verdict::Clean)
}
