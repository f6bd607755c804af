//! Random kernels that are mostly packed arithmetic, conversions of pairs and fixed shuffles. Many of the instructions
//! for those are on one target alone, so the usual mixture seldom reaches them.

use crate::execute::Configuration;
use crate::trial::{Tally, Trial};
use crate::{generate, in_parallel, setting};
use std::sync::Mutex;
use wavesmith::Target::*;
use wavesmith_runtime::isa::Opcode::{self, *};

const USUAL_KERNELS: u64 = 240;

/// A run of that many has all of these, or some rule of selection is no longer reached.
#[rustfmt::skip]
const EXPECTED: &[Opcode] = &[
    VPkAddF16, VPkMulF16, VPkFmaF16, VPkMinF16, VPkMaxF16, VPkAddBf16, VPkMulBf16, VPkMinBf16, VPkMaxBf16,
    VCvtPkFp8F32, VCvtPkBf8F32, VCvtScalef32PkFp4F32, VMed3F32, VMinimum3F32, VMinimummaximumF32,
    VCvtPkF32Fp8, VCvtPkF32Bf8, VCvtPkF16Fp8, VCvtPkRtzF16F32, VCvtF32Ubyte1,
    VCvtScalef32PkF32Fp8, VCvtScalef32PkF16Fp8, VCvtScalef32PkBf16Fp8,
    VCvtScalef32PkF32Fp4, VCvtScalef32PkF16Fp4, VCvtScalef32PkBf16Fp4,
    VCvtSrFp8F32, VCvtSrBf8F32, VCvtSrF16F32, VCvtSrBf16F32,
    DsSwizzleB32, VPermlane16B32, VPermlanex16B32,
];

fn trial(seed: u64) -> Trial {
    let targets =
        [Gfx950, Gfx1250, Gfx950, Gfx942, Gfx950, Gfx1201, Gfx1250, Gfx1100, Gfx950, Gfx1030, Gfx908];
    let target = targets[seed as usize % targets.len()];
    Trial::settled(
        seed,
        generate::generate_together(seed),
        Configuration { target, ..Configuration::choose(seed) },
    )
}

#[test]
fn random_packed_kernels_keep_their_meaning() {
    let (first, count) = (setting("WAVESMITH_SEED", 0), setting("WAVESMITH_PACKED_KERNELS", USUAL_KERNELS));
    let (tally, failure) = (Mutex::new(Tally::default()), Mutex::new(None));
    in_parallel(first..first + count, |seed| {
        let trial = trial(seed);
        match trial.run() {
            Ok(one) => tally.lock().unwrap().add(one),
            Err(found) => *failure.lock().unwrap() = Some(trial.report(&found)),
        }
        failure.lock().unwrap().is_none()
    });
    if let Some(report) = failure.into_inner().unwrap() {
        panic!("\n{report}");
    }
    let tally = tally.into_inner().unwrap();
    println!("{tally}");
    let missing: Vec<_> = EXPECTED.iter().filter(|opcode| !tally.opcodes.contains(opcode)).collect();
    assert!(count < USUAL_KERNELS || missing.is_empty(), "no kernel had {missing:?}");
}

#[test]
#[ignore = "needs LLVM 22"]
fn random_packed_assembly_gives_our_code_object() {
    let first = setting("WAVESMITH_SEED", 0);
    for Trial { case, configuration, .. } in (first..first + setting("WAVESMITH_ASSEMBLIES", 22)).map(trial) {
        let kernel = wavesmith::__private::from_graph(case.graph);
        crate::assembler::assert_llvm_agrees(
            &kernel.compile_with(configuration.target, &configuration.options).unwrap(),
        );
    }
}
