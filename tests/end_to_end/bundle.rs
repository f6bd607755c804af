//! `Build::bundle`: one code object for several kernels, and launching them from C and Python.

use crate::hip::{emulated, succeed};
use crate::kernels::gemm_f16::gemm_f16;
use crate::kernels::saxpy::saxpy;
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;
use wavesmith::prelude::*;
use wavesmith_runtime::object::CodeObject;

/// Its names are reserved in C, or collide there.
#[kernel(workgroup = WAVE_SIZE)]
fn awkward(
    out: &mut [[f32; 4]],
    int: i8,
    class: f16,
    out_len: bf16,
    r#struct: bool,
    #[multiple_of(4)] größe: u64,
) {
    if r#struct && local_id().x == 0 {
        out[0] = [int as f32, class as f32, out_len as f32, größe as f32];
    }
}

#[kernel]
fn nothing() {}

fn support(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/hip").join(file)
}

fn bundle(kernels: &[Kernel]) -> TempDir {
    let out = tempfile::tempdir().unwrap();
    let build =
        Build::new().target(Target::Gfx942).target(Target::Gfx1201).out_dir(out.path()).bundle("kernels");
    kernels.iter().cloned().fold(build, Build::kernel).emit().unwrap();
    out
}

#[test]
fn the_manifest_describes_one_code_object_for_each_target() {
    let kernels = [saxpy::kernel(), awkward::kernel()];
    let out = bundle(&kernels);
    let manifest: Value =
        serde_json::from_slice(&fs::read(out.path().join("kernels.json")).unwrap()).unwrap();
    for target in [Target::Gfx942, Target::Gfx1201] {
        let entry = &manifest["targets"][target.name()];
        let object =
            CodeObject::read(&fs::read(out.path().join(entry["code_object"].as_str().unwrap())).unwrap())
                .unwrap();
        for (kernel, bundled) in kernels.iter().zip(&object.kernels) {
            let alone = CodeObject::read(kernel.compile(target).unwrap().code_object()).unwrap();
            assert_eq!(
                (object.code(bundled), &bundled.metadata),
                (alone.code(&alone.kernels[0]), &alone.kernels[0].metadata)
            );
        }
        assert_eq!(
            (object.kernels.len(), &entry["kernels"]["awkward"]["workgroup"]),
            (2, &json!([target.wave_size(), 1, 1]))
        );
        let expected = json!({
            "name": "out", "form": "slice", "type": "f32", "bits": 32, "count": 4, "mutable": true, "aligned": 1,
            "multiple_of": 1, "max_len": (1 << 28) - 1,
            "fields": [{ "name": "out", "offset": 0, "bytes": 8 }, { "name": "out.len", "offset": 8, "bytes": 4 }],
        });
        assert_eq!(entry["kernels"]["awkward"]["arguments"][0], expected);
    }
}

#[test]
fn a_bundle_that_cannot_be_written_leaves_nothing() {
    let out = tempfile::tempdir().unwrap();
    let empty = Build::new().target(Target::Gfx942).out_dir(out.path());
    let build = empty.clone().kernel(saxpy::kernel());
    fs::create_dir(out.path().join("taken.py")).unwrap();
    for (build, expected) in [
        (build.clone().bundle("../up"), "cannot name a bundle"),
        (build.clone().bundle("Saxpy"), "rename one"),
        (empty.bundle("none"), "has no kernels"),
        (build.bundle("taken"), "taken.py"),
    ] {
        let error = build.emit().unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
        assert_eq!(out.path().read_dir().unwrap().count(), 1, "after {error}");
    }
}

/// The header asserts each member's offset itself.
#[test]
#[ignore = "needs LLVM 22"]
fn the_header_is_c_and_cpp() {
    let out = bundle(&[saxpy::kernel(), awkward::kernel(), nothing::kernel(), gemm_f16::kernel()]);
    let user = "#include \"kernels.h\"\n#include \"kernels.h\"\n\
        struct kernels_saxpy_args arguments(const float *x, float *y) { struct kernels_saxpy_args a = {x, 1, y, 1, 2.0f}; return a; }\n\
        unsigned workgroup[3] = {kernels_awkward_workgroup_gfx1201};\n\
        static_assert(kernels_saxpy_args_size == 32 && kernels_nothing_args_size == 0, \"\");\n";
    fs::write(out.path().join("user.c"), user).unwrap();
    for language in [["-xc", "-std=c11"], ["-xc", "-std=gnu23"], ["-xc++", "-std=c++20"]] {
        let strict = ["-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror", "user.c"];
        succeed(Command::new("clang-22").args(language).args(strict).current_dir(&out));
    }
}

#[test]
#[ignore = "needs Python 3"]
fn the_python_launcher_checks_its_tensors_and_uses_the_current_stream() {
    let out = bundle(&[saxpy::kernel(), awkward::kernel(), gemm_f16::kernel()]);
    succeed(emulated("python3").arg("-B").arg(support("launcher.py")).env("PYTHONPATH", out.path()));
}

#[test]
#[ignore = "needs LLVM 22 and HIP"]
fn comgr_reads_the_metadata() {
    let out = bundle(&[saxpy::kernel(), crate::kernels::copy_nt::copy_nt::kernel()]);
    succeed(
        Command::new("clang-22")
            .arg(support("comgr.c"))
            .args(["-lamd_comgr", "-o", "read"])
            .current_dir(&out),
    );
    for target in ["gfx942", "gfx1201"] {
        let object = fs::File::open(out.path().join(format!("kernels.{target}.hsaco"))).unwrap();
        let slices = "256 global_buffer 0 by_value 8 global_buffer 16 by_value 24";
        let hidden = "hidden_block_count_x 32 hidden_block_count_y 36 hidden_block_count_z 40";
        let expected = format!(
            "amdgcn-amd-amdhsa--{target} \nsaxpy.kd {slices} by_value 28 \ncopy_nt.kd {slices} {hidden} "
        );
        assert_eq!(succeed(Command::new(out.path().join("read")).stdin(object)), expected);
    }
}
