//! Writes `NAME.TARGET.s` and `NAME.TARGET.hsaco` for every example kernel.

mod kernels;

use clap::Parser;
use std::path::PathBuf;
use wavesmith::prelude::*;

#[derive(Parser)]
#[command(about = "Writes the assembly and code object of every example kernel")]
struct Arguments {
    /// The targets to compile for; all of them if none is given.
    #[arg(long, value_delimiter = ',')]
    target: Vec<Target>,
    /// The directory to write to.
    #[arg(long)]
    out: PathBuf,
}

fn main() -> Result<(), wavesmith::Error> {
    let Arguments { target, out } = Arguments::parse();
    let targets = if target.is_empty() { Target::ALL } else { &target };
    let build = targets.iter().copied().fold(Build::new().out_dir(out), Build::target);
    kernels::all().into_iter().fold(build, Build::kernel).emit()?;
    for &target in targets {
        for kernel in kernels::all() {
            println!("{}.{target}: {}", kernel.name(), kernel.compile(target)?.stats());
        }
    }
    Ok(())
}
