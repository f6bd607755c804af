//! Whatever clang emits decodes, and encodes again to the same words.

use wavesmith_runtime::isa::{Unit, decode, encode};
use wavesmith_runtime::object::CodeObject;

use crate::llvm::builds;

#[test]
#[ignore = "needs LLVM 22"]
fn clangs_instructions_survive_a_round_trip() {
    let mut faults = Vec::new();
    for build in builds() {
        let object = CodeObject::read(&build.file).unwrap();
        for function in &object.functions {
            let bytes = object.bytes(function.address, function.size).unwrap();
            let words: Vec<_> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
            let mut rest = &words[..];
            while !rest.is_empty() {
                let (instruction, length) = decode(build.target, rest).unwrap();
                let (theirs, mut ours) = (rest.split_off(..length).unwrap(), Vec::new());
                let outcome = encode(build.target, &instruction, &mut ours);
                // The linker may fill in a literal that we would make inline, and gfx9 has two ways to
                // give a scalar load an offset of 0.
                let has_synonyms = ours.len() < length || instruction.opcode.info().unit == Unit::Smem;
                let synonym = has_synonyms && decode(build.target, &ours) == Ok((instruction, ours.len()));
                if ours != theirs && !synonym {
                    faults.push(format!("{build}: {}: {outcome:?}", instruction.display(build.target)));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
