//! `wavesmith run`: one launch, on arrays from files.

use std::fmt::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use wavesmith_runtime::object::printing::DEFAULT_CAPACITY;
use wavesmith_runtime::object::{CodeObject, Kernel};
use wavesmith_sim::check::{Checker, RunError};
use wavesmith_sim::emulate::{Config, LaunchError, Memory, Program};

use crate::arguments::Dispatch;
use crate::buffers::Loaded;
use crate::findings::{Rules, counted};
use crate::outputs::Outputs;
use crate::printing::Printer;
use crate::text::{self, escaped};
use crate::{Error, Verdict, about};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    dispatch: Dispatch,
    /// Save every array, as the kernel leaves it, in this directory under its own file name.
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    rules: Rules,
    /// Report a hang when a workgroup has executed this many instructions.
    #[arg(long, value_name = "N", default_value_t = Config::default().step_limit)]
    steps: u64,
    /// Threads to run workgroups on [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Also stop at the first instruction that does this. It may be given twice.
    #[arg(long, value_name = "EVENT")]
    stop_at: Vec<Stop>,
    /// The room for what the kernel prints.
    #[arg(long, value_name = "BYTES", default_value_t = DEFAULT_CAPACITY)]
    print_buffer: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Stop {
    /// An access fails the range check of its slice or buffer.
    OutOfRange,
    /// A NaN is made of operands that have none.
    Nan,
}

pub fn run(
    file: &Path,
    object: &CodeObject,
    kernel: &Kernel,
    options: &Options,
    out: &mut String,
) -> Result<Verdict, Error> {
    let (checker, cautions) = options.rules.apply(Checker::new(object, kernel)?);
    let mut memory = Memory::new();
    let mut bound = options.dispatch.bind(object.target, kernel, &mut memory)?;
    let mut saved = Vec::new();
    if let Some(directory) = &options.out {
        std::fs::create_dir_all(directory).map_err(about(directory))?;
        saved.extend(
            bound.buffer_files().iter().map(|path| directory.join(path.file_name().unwrap_or_default())),
        );
    }
    let outputs = Outputs::plan(saved, &Vec::from_iter(bound.files().chain([file])))?;
    let printer = Printer::new(kernel, options.print_buffer, &mut memory, &mut bound.kernarg)?;
    let (name, launch) = (escaped(&kernel.metadata.name), options.dispatch.launch(kernel, &bound));
    let mut config = Config { step_limit: options.steps, ..Config::default() };
    config.threads = options.threads.map_or(config.threads, NonZeroUsize::get);
    config.stop_out_of_range = options.stop_at.contains(&Stop::OutOfRange);
    config.stop_at_nan = options.stop_at.contains(&Stop::Nan);

    let outcome = checker.launch(&memory, &Program::new(object, kernel), &launch, &config);
    if let Some(printer) =
        printer.filter(|_| !matches!(outcome, Err(RunError::Launch(LaunchError::Invalid(_)))))
    {
        let printed = printer.read(&memory, &launch)?;
        for line in printed.lines.iter().map(|(_, line)| line) {
            writeln!(out, "{}", escaped(line))?;
        }
        printed.loss.iter().try_for_each(|loss| writeln!(out, "`{name}`: {loss}"))?;
        if let Some(failure) = printed.failure {
            writeln!(out, "`{name}` {}", Vec::from_iter(failure.lines().map(escaped)).join("\n    "))?;
            return Ok(Verdict::Findings);
        }
    }
    match outcome {
        Ok(summary) if cautions > 0 => {
            let (count, cautions) = (summary.instructions, counted(cautions, "caution"));
            writeln!(
                out,
                "no faults in `{name}`, after {count} instructions; `wavesmith check` shows {cautions}"
            )?
        }
        Ok(summary) => writeln!(out, "no findings in `{name}`, after {} instructions", summary.instructions)?,
        Err(RunError::Finding(finding)) => {
            writeln!(out, "{}", text::finding(&finding))?;
            if options.rules.ignores(&finding) {
                writeln!(out, "the wave cannot go on from here, even with --ignore")?;
            }
            return Ok(Verdict::Findings);
        }
        Err(error) => return Err(error.into()),
    }
    for Loaded { word, array, address, .. } in &mut bound.arrays {
        let before = array.data.clone();
        memory.read(*address, &mut array.data)?;
        if before != array.data {
            writeln!(out, "{} became {}", escaped(word), array.preview())?;
        }
    }
    if options.out.is_some() {
        outputs.write(bound.saved_files()?.iter())?;
    }
    Ok(Verdict::Clean)
}
