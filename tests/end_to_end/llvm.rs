//! Our assembly text, put through llvm-mc and ld.lld, gives what our own encoder and ELF writer give.

#[path = "../support/assembler.rs"]
mod assembler;

use assembler::{assert_llvm_agrees, run};

use crate::{Outcome, examples, kernels};
use std::process::Command;
use wavesmith::Target;

/// The bytes that llvm-mc makes of instructions alone.
pub fn assembled(target: Target, text: &str) -> Vec<u8> {
    let scratch = tempfile::tempdir().unwrap();
    let [source, object, code] = ["k.s", "k.o", "k.bin"].map(|name| scratch.path().join(name));
    std::fs::write(&source, text).unwrap();
    run(Command::new("llvm-mc-22")
        .args(["-triple=amdgcn-amd-amdhsa", "-filetype=obj", &format!("-mcpu={target}"), "-o"])
        .args([&object, &source]));
    run(Command::new("llvm-objcopy-22").args(["-O", "binary", "-j", ".text"]).args([&object, &code]));
    std::fs::read(code).unwrap()
}

#[test]
#[ignore = "needs LLVM 22"]
fn every_example_assembles_and_links_to_our_code_object() -> Outcome {
    examples::COMPILED.iter().for_each(assert_llvm_agrees);
    for (turn, kernel) in kernels::all().iter().enumerate() {
        let targets = crate::targets::kinds_among(kernels::targets_of(kernel), turn);
        for target in targets.into_iter().filter(|&target| !examples::leads(target)) {
            assert_llvm_agrees(&kernel.compile(target)?);
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs LLVM 22"]
fn so_do_kernels_with_packed_numbers_and_fixed_shuffles() -> Outcome {
    for kernel in crate::selection::kernels() {
        for target in crate::targets::kinds() {
            assert_llvm_agrees(&kernel.compile(target)?);
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs LLVM 22"]
fn so_do_kernels_with_fences_policies_maths_and_awkward_text() -> Outcome {
    let random = &examples::schedules()[2];
    for kernel in [
        crate::sharing::hand_over::kernel(),
        crate::cache::every_word::kernel(),
        crate::maths::functions::<f32>::kernel(),
        crate::maths::functions::<f64>::kernel(),
        crate::users_text::in_awkward_files(),
    ] {
        for target in crate::targets::kinds() {
            assert_llvm_agrees(&kernel.compile_with(target, random)?);
        }
    }
    Ok(())
}
