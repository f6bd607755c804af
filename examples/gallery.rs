//! Writes `NAME.TARGET.s` and `NAME.TARGET.hsaco` for every example kernel, on each target that runs it.

mod kernels;

use clap::Parser;
use std::path::PathBuf;
use wavesmith::prelude::*;

#[derive(Parser)]
#[command(about = "Writes the assembly and code object of every example kernel")]
struct Arguments {
    /// The targets to compile for, such as `gfx942,gfx1201` or `MI300X`; all of them if none is given.
    #[arg(long, value_parser = Target::parse_list)]
    target: Vec<Vec<Target>>,
    /// The directory to write to.
    #[arg(long)]
    out: PathBuf,
}

fn main() -> Result<(), wavesmith::Error> {
    let Arguments { target, out } = Arguments::parse();
    let targets = if target.is_empty() { Target::ALL.to_vec() } else { target.concat() };
    for target in targets {
        let mut kernels = kernels::all();
        kernels.retain(|kernel| kernels::targets_of(kernel).contains(&target));
        kernels.iter().cloned().fold(Build::new().out_dir(&out).target(target), Build::kernel).emit()?;
        for kernel in kernels {
            println!("{}.{target}: {}", kernel.name(), kernel.compile(target)?.stats());
        }
    }
    Ok(())
}
