//! A new user's crate, which ../../packages builds outside the checkout. It runs its kernel on each target that its build
//! script compiled for, and prints that target; with `--object`, the path of the code object.

mod kernel;

use kernel::count_below;
use wavesmith::prelude::*;

const MANIFEST: &str = include_str!(concat!(env!("OUT_DIR"), "/ops.json"));

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for &target in Target::ALL.iter().filter(|target| MANIFEST.contains(&format!("\"{target}\""))) {
        let device = Device::emulator(target);
        let values = device.upload(&Vec::from_iter((0..200u8).map(f32::from)))?;
        let mut counts = device.zeros(2)?;
        count_below::launch(&device, 2, &values, &mut counts, 150.0)?;
        assert_eq!(counts.download()?, [128, 22]);

        let object = format!("{}/count_below.{target}.hsaco", env!("OUT_DIR"));
        assert_eq!(std::fs::read(&object)?, count_below::kernel().compile(target)?.code_object());
        println!("{}", if std::env::args().any(|it| it == "--object") { &object } else { target.name() });
    }
    Ok(())
}
