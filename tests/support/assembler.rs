//! Holds a compiled kernel to LLVM's assembler and linker.

use std::process::Command;
use wavesmith::Compiled;
use wavesmith_runtime::object::CodeObject;

pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

pub fn assert_llvm_agrees(compiled: &Compiled) {
    let scratch = tempfile::tempdir().unwrap();
    let [text, relocatable, theirs, ours] =
        ["k.s", "k.o", "theirs.hsaco", "ours.hsaco"].map(|name| scratch.path().join(name));
    std::fs::write(&text, compiled.assembly()).unwrap();
    std::fs::write(&ours, compiled.code_object()).unwrap();
    let cpu = format!("-mcpu={}", compiled.target());
    run(Command::new("llvm-mc-22")
        .args(["-triple=amdgcn-amd-amdhsa", "-filetype=obj", &cpu, "-o"])
        .args([&relocatable, &text]));
    run(Command::new("ld.lld-22").args(["-shared", "-o"]).args([&theirs, &relocatable]));

    let facts = |file: &std::path::Path| {
        let object = CodeObject::read(&std::fs::read(file).unwrap()).unwrap();
        let kernel = object.kernel(compiled.symbol()).unwrap();
        // By LLVM's own tools too, so that nothing rests on our reader.
        let notes = run(Command::new("llvm-readelf-22").arg("--notes").arg(file));
        let metadata = notes.split_once("---").unwrap().1.split_once("...").unwrap().0.to_owned();
        let descriptor = run(Command::new("llvm-objdump-22").args(["-D", "-j", ".rodata"]).arg(file));
        let descriptor = descriptor.split_once(".amdhsa_kernel").unwrap().1.to_owned();
        (object.target, object.code(kernel).to_vec(), descriptor, metadata)
    };
    assert_eq!(facts(&ours), facts(&theirs), "{compiled:?}");
}
