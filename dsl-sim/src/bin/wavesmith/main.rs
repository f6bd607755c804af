//! The `wavesmith` command: checks, runs, profiles and disassembles any code object for our targets.
//!
//! | File | Job |
//! |---|---|
//! | `list`, `check`, `run`, `profile`, `disasm` | one subcommand each |
//! | `input` | find the chosen code objects in a bundle, program or library |
//! | `words`, `arguments`, `buffers` | turn the command line into kernel arguments and buffers |
//! | `number`, `array`, `bytes` | parse and print numbers; read and save arrays; decompress |
//! | `printing` | collect what a kernel prints |
//! | `findings` | choose which findings count, group them, and print them |
//! | `outputs`, `text` | write files safely; escape what is printed |

mod arguments;
mod array;
mod buffers;
mod bytes;
mod check;
mod disasm;
mod findings;
mod input;
mod list;
mod number;
mod outputs;
mod printing;
mod profile;
mod run;
mod text;
mod words;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

use input::Input;
use text::escaped;

/// Checks, runs, profiles and disassembles AMD GPU code objects, without a GPU.
#[derive(Parser)]
#[command(name = "wavesmith", version, after_help = EXIT_STATUS)]
enum Command {
    /// Apply the wait, hazard and operand rules to every path, without running.
    Check {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        options: check::Options,
    },
    /// Run a kernel on the emulator, with the checker on.
    Run {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        options: run::Options,
    },
    /// Model the time that a launch takes, and show where it goes.
    Profile {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        options: profile::Options,
    },
    /// Print the instructions, with their Rust lines if the object has them.
    Disasm {
        #[command(flatten)]
        input: Input,
    },
    /// Print the code objects and kernels that a file holds.
    List {
        #[command(flatten)]
        input: Input,
        /// Print each kernel's arguments too, with their offsets.
        #[arg(long)]
        arguments: bool,
    },
}

const EXIT_STATUS: &str = "Exit status: 0 when clean, 1 for faults (with --strict, cautions too), 2 for input that cannot be read or run.";

/// How a subcommand ended, which decides the exit status.
enum Verdict {
    Clean,
    Findings,
    /// Why each of some kernels could not be checked.
    Unreadable(Vec<String>),
}

/// Anything that ends in exit status 2.
type Error = Box<dyn std::error::Error>;

/// Puts a file's name before an error about it.
fn about<E: std::fmt::Display>(path: &Path) -> impl Fn(E) -> Error {
    move |error| format!("{}: {error}", path.display()).into()
}

fn execute(command: &Command, out: &mut String) -> Result<Verdict, Error> {
    match command {
        Command::Check { input, options } => check::check(input, options, out),
        Command::Run { input, options } => {
            let (object, kernel) = input.one_kernel()?;
            run::run(&input.file, &object, &kernel, options, out)
        }
        Command::Profile { input, options } => {
            let (object, kernel) = input.one_kernel()?;
            profile::profile(&input.file, &object, &kernel, options, out)
        }
        Command::Disasm { input } => disasm::disassemble(input, out),
        Command::List { input, arguments } => list::list(input, *arguments, out),
    }
}

/// Parses the command line. Clap's errors quote the arguments that it refuses, so on failure we parse an escaped copy
/// and print that error instead.
fn command_line() -> Command {
    Command::try_parse().unwrap_or_else(|error| {
        let words = std::env::args_os().map(|word| escaped(word.display()));
        Command::try_parse_from(words).err().unwrap_or(error).exit()
    })
}

fn main() -> ExitCode {
    let mut out = String::new();
    let verdict = execute(&command_line(), &mut out);
    // A reader that stops early, such as `head`, does not change the verdict.
    let printed = io::stdout()
        .write_all(out.as_bytes())
        .err()
        .filter(|error| error.kind() != io::ErrorKind::BrokenPipe);
    let errors = match printed.map_or(verdict, |error| Err(error.into())) {
        Ok(Verdict::Clean) => return ExitCode::SUCCESS,
        Ok(Verdict::Findings) => return ExitCode::from(1),
        Ok(Verdict::Unreadable(errors)) => errors,
        Err(error) => vec![error.to_string()],
    };
    errors.iter().for_each(|error| eprintln!("error: {}", escaped(error)));
    ExitCode::from(2)
}
