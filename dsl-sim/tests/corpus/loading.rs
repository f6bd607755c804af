//! Objects that the corpus has none of: with relocations, linked from several, or for other machines.

use wavesmith_runtime::object::{CodeObject, ReadError};
use wavesmith_runtime::target::Target;

use crate::cases::{Argument, Case, Expected};
use crate::llvm::{clang, tool};
use crate::rules::run_checked;

const T: Target = Target::Gfx942;
const EMPTY: &str = "__kernel void empty(void) {}";

#[test]
#[ignore = "needs LLVM 22"]
fn pointers_in_data_are_relocated() {
    let source = "
        static __constant uint ODD[] = {1, 3}, EVEN[] = {2, 4};
        __constant uint *__constant TABLES[] = {ODD, EVEN};
        __kernel void look_up(__global uint *out) {
            uint t = __builtin_amdgcn_workitem_id_x();
            out[t] = TABLES[t % 2][t / 2];
        }";
    let object = CodeObject::read(&clang(T, "-O2 -", source)).unwrap();
    assert_eq!(object.relocations.len(), 2);
    let after = Expected::Bytes([1u32, 2, 3, 4].map(u32::to_le_bytes).concat());
    let arguments = vec![Argument::Buffer { before: vec![0; 16], after }];
    let case = Case { kernel: "look_up", groups: [1; 3], workgroup: [4, 1, 1], arguments };
    assert_eq!(run_checked(&object, &case, 1).unwrap(), None);
}

#[test]
#[ignore = "needs LLVM 22"]
fn each_linked_object_brings_its_own_note() {
    let object = CodeObject::read(&clang(T, "-O2 - ../benches/peers/sources/saxpy.cl", EMPTY)).unwrap();
    let names: Vec<_> = object.kernels.iter().map(|kernel| kernel.metadata.name.as_str()).collect();
    assert_eq!(names, ["empty", "saxpy"]);
}

#[test]
#[ignore = "needs LLVM 22"]
fn other_machines_are_named() {
    let error = |options: &str| {
        CodeObject::read(&tool(&format!("clang-22 -x cl {options} - -o -"), EMPTY)).unwrap_err()
    };
    let older = error("-target amdgcn-amd-amdhsa -mcpu=gfx906 -nogpulib").to_string();
    assert!(
        older.starts_with("this code object is for gfx906 (machine 0x2f); the supported targets are"),
        "{older}"
    );
    assert_eq!(error("-target x86_64-linux-gnu -c"), ReadError::Machine(62));
}
