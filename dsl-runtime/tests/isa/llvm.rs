//! `llvm-mc` agrees with the table: on the bytes of what a target has, and on what it has not.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use wavesmith_runtime::isa::{Dialect, Opcode, Unit};
use wavesmith_runtime::target::Target;

use crate::samples;

/// The words of each line, or the assembler's complaint.
fn assemble(dialect: Dialect, lines: &[String]) -> Vec<Result<Vec<u32>, String>> {
    let source = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&source, lines.join("\n") + "\n").unwrap();
    let output = Command::new("llvm-mc-22")
        .args(["-triple=amdgcn-amd-amdhsa", "-show-encoding", &format!("-mcpu={}", dialect.target)])
        .arg(format!("-mattr=+wavefrontsize{}", dialect.wave_size))
        .arg(source.path())
        .output()
        .expect("llvm-mc-22 runs");
    let (listing, errors) =
        (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    assert!(matches!(output.status.code(), Some(0 | 1)), "llvm-mc crashed: {errors}");
    let errors: BTreeMap<usize, &str> = (errors.lines().filter_map(|line| line.split_once(": error: ")))
        .map(|(place, message)| (place.split(':').nth(1).unwrap().parse().unwrap(), message))
        .collect();
    let mut encodings = listing.lines().filter_map(|line| line.split_once("encoding: [")).map(|(_, list)| {
        let bytes =
            list.trim_end_matches(']').split(',').map(|byte| u8::from_str_radix(&byte[2..], 16).unwrap());
        bytes.collect::<Vec<_>>().as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
    });
    let outcome =
        |line| errors.get(&line).map_or_else(|| Ok(encodings.next().unwrap()), |&error| Err(error.into()));
    (1..=lines.len()).map(outcome).collect()
}

#[test]
#[ignore = "needs LLVM 22"]
fn text_assembles_to_our_words() {
    let mut faults = Vec::new();
    for dialect in samples::dialects() {
        let samples = samples::all(dialect);
        let lines: Vec<_> =
            samples.iter().map(|sample| sample.instruction.display(dialect).to_string()).collect();
        for ((sample, line), theirs) in samples.iter().zip(&lines).zip(assemble(dialect, &lines)) {
            if theirs.as_ref() != Ok(&sample.words) {
                let Dialect { target, wave_size } = dialect;
                faults.push(format!("{target}/{wave_size} | {line} | {:08x?} | {theirs:08x?}", sample.words));
            }
        }
    }
    assert!(faults.is_empty(), "{} differences:\n{}", faults.len(), faults.join("\n"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn absent_opcodes_do_not_assemble() {
    // One line for each opcode and each target that has it.
    let mut spellings = BTreeMap::new();
    for &target in Target::ALL {
        for sample in
            samples::all(target.into()).iter().filter(|sample| sample.instruction.halves().is_none())
        {
            let opcode = sample.instruction.opcode;
            spellings
                .entry((opcode, target))
                .or_insert_with(|| sample.instruction.display(target).to_string());
        }
    }
    let mut faults = Vec::new();
    for &target in Target::ALL {
        let present = Opcode::ALL.iter().filter(|opcode| opcode.exists_on(target));
        let names: BTreeSet<_> = present.map(|opcode| opcode.mnemonic(target)).collect();
        let absent = spellings.iter().filter(|((opcode, other), _)| {
            // The assembler takes gfx1201's matrix products for gfx1250, though `llc` cannot select them.
            let inherited = target == Target::Gfx1250 && opcode.info().unit == Unit::Matrix;
            !opcode.exists_on(target) && !names.contains(opcode.mnemonic(*other)) && !inherited
        });
        let lines: Vec<_> = absent.map(|(_, line)| line.clone()).collect();
        for (line, outcome) in lines.iter().zip(assemble(target.into(), &lines)) {
            // An alias of an instruction that the target does have is no omission.
            if outcome.is_ok_and(|words| wavesmith_runtime::isa::decode(target, &words).is_err()) {
                faults.push(format!("{target} | {line}"));
            }
        }
    }
    assert!(faults.is_empty(), "missing from the table:\n{}", faults.join("\n"));
}
