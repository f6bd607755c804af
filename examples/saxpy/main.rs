//! Compiles the README's kernel, prints its assembly, runs it on the emulator and compares the result with the host's.

mod kernel;

use clap::Parser;
use kernel::saxpy;
use wavesmith::prelude::*;

#[derive(Parser)]
#[command(about = "Compiles saxpy, prints its assembly and runs it on the emulator")]
struct Arguments {
    /// The target to compile for.
    #[arg(long, default_value = "gfx942")]
    target: Target,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Arguments { target } = Arguments::parse();
    let compiled = saxpy::kernel().compile(target)?;
    println!("{}; {}", compiled.assembly(), compiled.stats());

    let (n, a) = (1000u32, 2.5f32);
    let xs: Vec<f32> = (0..n).map(|i| (i as f32).sin()).collect();
    let ys: Vec<f32> = (0..n).map(|i| (i as f32).cos()).collect();
    let device = Device::emulator(target);
    let (x, mut y) = (device.upload(&xs)?, device.upload(&ys)?);
    saxpy::launch(&device, n.div_ceil(256), &x, &mut y, a)?;

    let expected: Vec<f32> = xs.iter().zip(&ys).map(|(&x, &y)| a.mul_add(x, y)).collect();
    if y.download()? != expected {
        return Err("the emulator's result differs from the host's".into());
    }
    println!("; On an emulated {target}, all {n} results equal the host's.");
    Ok(())
}
