//! What one family has and another lacks.

use crate::Outcome;
use crate::kernels::gemm_types::{gemm_fp8, gemm_fp8_fnuz};
use crate::kernels::{self, targets_of};
use crate::tiles::everywhere;
use wavesmith::prelude::*;

#[kernel(workgroup = 1)]
fn narrowing(x: f32, y: &mut [[u8; 3]]) {
    y[0] = [(x as f8e4m3fnuz).to_bits(), (x as f8e5m2fnuz).to_bits(), (x as f8e4m3).to_bits()];
}

/// sgl-project/sglang 28455. The formats are distinct types, and in FNUZ a tiny negative is 0x00, since 0x80 is NaN.
/// `tests/ui/cases/small_float_misuse.rs` mixes them in one kernel.
#[test]
fn ocp_fp8_data_used_on_an_fnuz_target() -> Outcome {
    for (kernel, target, able) in
        [(gemm_fp8::kernel(), Target::Gfx942, "gfx950"), (gemm_fp8_fnuz::kernel(), Target::Gfx950, "gfx942")]
    {
        let error = kernel.compile(target).unwrap_err().to_string();
        assert!(error.contains("`f8e4m3") && error.contains(able), "{error}");
    }

    let (device, fnuz) = (Device::emulator(Target::Gfx942), gemm_fp8_fnuz::kernel().compile(Target::Gfx942)?);
    let ocp = device.zeros_matrix::<f8e4m3>(16, 16)?;
    let error =
        gemm_fp8::launch_with(&device, &fnuz, 1, &ocp, &ocp, &mut device.zeros_matrix(16, 16)?).unwrap_err();
    assert!(error.to_string().contains("of `f8e4m3fnuz`, and is a matrix of `f8e4m3`"), "{error}");

    let on_host = [f8e4m3fnuz::from_f32(-1e-9).to_bits(), f8e5m2fnuz::from_f32(-1e-9).to_bits()];
    assert_eq!(on_host, [0, 0]);
    everywhere(&narrowing::kernel(), |device, compiled| {
        let mut y = device.zeros(1)?;
        for tiny in [-1e-9, -0.0, -1e-45] {
            narrowing::launch_with(device, compiled, 1, tiny, &mut y)?;
            assert_eq!(y.download()?, [[0, 0, 0x80]]);
        }
        Ok(())
    })
}

/// tracel-ai/cubecl 1365. The error lists the targets that have them.
#[test]
fn matrix_instructions_offered_on_a_gpu_without_them() {
    for kernel in kernels::all() {
        let able = targets_of(&kernel);
        for target in Target::ALL.iter().filter(|target| !able.contains(target)) {
            let error = kernel.compile(*target).unwrap_err();
            let text = error.messages()[0].text();
            let named = Target::ALL.iter().filter(|other| *other != target && text.contains(other.name()));
            assert!(named.eq(able), "{} on {target}: {text}", kernel.name());
        }
    }
}
