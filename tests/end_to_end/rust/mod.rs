//! Rust's own constructs in kernels. The oracle is rustc, which compiles the same source for the host.

mod closures;
mod enums;
mod iterators;
mod library;
mod memory;
mod references;
mod sizes;
mod traits;

/// Defines a test that `f`, with those items, gives the same in a kernel as on the host, for each `u32` up to 100.
macro_rules! same_as_rust {
    ($($name:ident { $($item:item)* })*) => {$(
        #[test]
        fn $name() -> Outcome {
            #[kernels]
            mod device {
                $($item)*

                #[kernel(workgroup = 64)]
                pub fn run(output: &mut [u32]) {
                    output[global_id().x] = f(global_id().x);
                }
            }
            $($item)*
            for target in [Target::Gfx942, Target::Gfx1201] {
                let device = Device::emulator(target);
                let mut output = device.zeros(100)?;
                device::run::launch(&device, 2, &mut output)?;
                assert_eq!(output.download()?, (0..100).map(f).collect::<Vec<_>>());
            }
            Ok(())
        }
    )*};
}
pub(crate) use same_as_rust;
