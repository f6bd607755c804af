mod kernels;

use kernels::{by_four, scale};
use wavesmith::prelude::*;

/// The same kernel and options always give the same bytes, so running them here is running what is embedded.
#[test]
fn the_embedded_kernels_scale() -> Result<(), wavesmith::Error> {
    for embedded in wavesmith_downstream::KERNELS {
        let (options, each) = if embedded.symbol == "scale" { (Options::new(), 1) } else { (by_four(), 4) };
        let compiled = scale::kernel().compile_with(embedded.target.parse()?, &options)?;
        assert_eq!(compiled.code_object(), embedded.code_object);
        assert_eq!(compiled.assembly(), embedded.assembly);

        let device = Device::emulator(compiled.target());
        let mut values = device.upload(&(0..1500).map(|i| i as f32).collect::<Vec<_>>())?;
        scale::launch_with(&device, &compiled, 1500u32.div_ceil(256 * each), &mut values, 0.5)?;
        assert_eq!(values.download()?, (0..1500).map(|i| i as f32 / 2.0).collect::<Vec<_>>());
    }
    Ok(())
}
