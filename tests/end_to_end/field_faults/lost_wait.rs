//! Takes each wait, nop, barrier and fence out of the compiled examples, one at a time. Whatever the
//! checker does not miss is waste in our code, or a blind spot in the checker.

use std::collections::BTreeMap;

use wavesmith_runtime::isa::{Instruction, Opcode};
use wavesmith_runtime::object::{ArgumentKind, CodeObject};
use wavesmith_sim::check::{Checker, RunError};
use wavesmith_sim::emulate::{Config, Launch, Memory, Program};

use super::mutants::{Change, Listing, Mutant};
use crate::kernels;

/// Every integer argument, and the least element. Slices hold a square of that side, of up to 64 bytes each.
const SIDE: u32 = 27;

/// The rule that the object's kernel breaks on some path or in one workgroup's run.
fn broken_rule(object: &CodeObject) -> Option<&'static str> {
    let kernel = &object.kernels[0];
    let checker = Checker::new(object, kernel).unwrap();
    if let Some(finding) = checker.findings().next() {
        return Some(finding.rule);
    }
    let (mut memory, mut arguments) = (Memory::new(), vec![0; kernel.metadata.kernarg_bytes as usize]);
    for argument in &kernel.metadata.arguments {
        let value = match argument.kind {
            ArgumentKind::Buffer(_) => {
                let words: Vec<_> =
                    (0..16 * SIDE * SIDE).flat_map(|n| (SIDE + n % SIDE).to_le_bytes()).collect();
                let address = memory.allocate(words.len() as u64).unwrap();
                memory.write(address, &words).unwrap();
                address
            }
            _ if argument.name.as_ref().is_some_and(|name| name.ends_with(".len")) => (SIDE * SIDE).into(),
            _ => SIDE.into(),
        };
        let (offset, size) = (argument.offset as usize, argument.size as usize);
        arguments[offset..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
    }
    let workgroup = kernel.metadata.workgroup.unwrap();
    let launch = Launch { groups: [1; 3], workgroup, arguments: &arguments, dynamic_lds: 0 };
    match checker.launch(&memory, &Program::new(object, kernel), &launch, &Config::default()) {
        Ok(_) => None,
        Err(RunError::Finding(finding)) => Some(finding.rule),
        Err(error) => panic!("{error}"),
    }
}

/// Why the instruction was not needed. docs/testing.md explains each class.
fn excuse(kernel: &str, listing: &Listing<'_>, mutant: &Mutant) -> Option<&'static str> {
    let (before, after) = (&listing.instructions[..mutant.index], &listing.instructions[mutant.index + 1..]);
    let is =
        |instruction: Option<&Instruction>, opcode: Opcode| instruction.is_some_and(|it| it.opcode == opcode);
    // Its loop is one atomic load and a wait for that, and it shares nothing else through global memory.
    let is_scan = kernel == "scan";
    match mutant.change {
        Change::WaitRemoved("xcnt") | Change::WaitWeakened("xcnt") => {
            let mut neighbours = after.iter().take(3).chain(before.iter().rev().take(2));
            let is_beside_load = neighbours.any(|it| it.opcode == Opcode::BufferLoadB64);
            (listing.drains_xcnt_anyway(mutant.index) || is_scan && is_beside_load).then_some("xcnt implied")
        }
        Change::WaitRemoved("vscnt" | "storecnt") | Change::WaitWeakened("vscnt" | "storecnt") if is_scan => {
            let mut next = after.iter().take(2);
            next.any(|it| matches!(it.opcode, Opcode::SBarrier | Opcode::SBarrierSignal))
                .then_some("fence with nothing to order")
        }
        Change::AluWaitRemoved("va_sdst") if is_scan => {
            is(before.last(), Opcode::SBranch).then_some("scalar read between")
        }
        _ => None,
    }
}

/// HazyResearch/HipKittens 40. Delete any needed wait, and the checker reports it: it knows nothing of timing.
#[test]
fn a_wait_lost_and_seen_only_after_a_speed_up() {
    let (mut reported, mut survived) = (0, BTreeMap::<_, u32>::new());
    let mut unexplained = Vec::new();
    // `lost_tile_wait.rs` takes the kernels with tiles.
    for kernel in kernels::all().into_iter().filter(|kernel| !kernel.to_string().contains("Tile<")) {
        for target in crate::targets::kinds() {
            let compiled = kernel.compile(target).unwrap();
            let object = CodeObject::read(compiled.code_object()).unwrap();
            assert_eq!(broken_rule(&object), None);
            let listing = Listing::new(&object, &object.kernels[0]).unwrap();
            for mutant in listing.mutants() {
                if broken_rule(&listing.apply(&mutant)).is_some() {
                    reported += 1;
                } else if let Some(class) = excuse(kernel.name(), &listing, &mutant) {
                    *survived.entry(class).or_default() += 1;
                } else {
                    let around = listing.instructions.iter().skip(mutant.index.saturating_sub(2)).take(5);
                    let around: Vec<_> =
                        around.map(|instruction| instruction.display(target).to_string()).collect();
                    unexplained.push(format!(
                        "{target} {}: {:?} at {:#x}, in {around:?}",
                        compiled.symbol(),
                        mutant.change,
                        listing.address(mutant.index)
                    ));
                }
            }
        }
    }
    println!("{reported} reported; survived: {survived:#?}");
    assert!(unexplained.is_empty(), "{}", unexplained.join("\n"));
}
