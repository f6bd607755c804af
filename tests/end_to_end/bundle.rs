//! `Build::bundle`: one code object for several kernels, and launching them from C and Python.

use crate::hip::{LIBRARY_VARIABLE, as_in_a_wheel, emulated, succeed};
use crate::kernels::gemm_f16::gemm_f16;
use crate::kernels::saxpy::saxpy;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;
use wavesmith::__private::{from_graph, graph_of};
use wavesmith::prelude::*;
use wavesmith_runtime::ir::ArgumentData;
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

#[kernel(workgroup = 64)]
fn swap(q: &mut Matrix<f32>, k: &mut Matrix<f32>) {
    let (left, right) = (q.load::<4, 16>(0, 0), k.load::<4, 16>(0, 0));
    q.store(0, 0, right);
    k.store(0, 0, left);
}

pub fn support(file: &str) -> PathBuf {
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
        (build.clone().bundle("stdint"), "would hide C's own"),
        (
            empty.clone().variant(saxpy::kernel(), Options::new().symbol("x²")).bundle("ops"),
            "part of a name in C",
        ),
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
    assert_compiles(out.path(), "user.c");
}

const LANGUAGES: [[&str; 2]; 4] =
    [["-xc", "-std=c11"], ["-xc", "-std=gnu23"], ["-xc++", "-std=c++20"], ["-xc++", "-std=gnu++26"]];

pub fn assert_compiles(directory: &Path, file: &str) {
    for language in LANGUAGES {
        let strict = ["-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror", file];
        succeed(Command::new("clang-22").args(language).args(strict).current_dir(directory));
    }
}

#[kernel]
fn numbered(_byte: u8) {}

/// The names are every word that clang's preprocessor sees in a header and its includes, the macros among them.
#[test]
#[ignore = "needs LLVM 22"]
fn no_name_of_an_argument_breaks_the_header() {
    let (first, mut names) = (bundle(&[saxpy::kernel()]), BTreeSet::new());
    for language in LANGUAGES {
        let text = succeed(
            Command::new("clang-22").args(language).args(["-E", "-dD", "kernels.h"]).current_dir(&first),
        );
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        names.extend(words.filter(|word| word.starts_with(|c: char| !c.is_ascii_digit())).map(str::to_owned));
    }
    assert!(["INT8_MAX", "__clang__", "kernels_saxpy_args_size"].iter().all(|&name| names.contains(name)));
    names.extend(["__LINE__", "__LINE_", "_Pragma", "_Bool", "contract_assert"].map(str::to_owned));

    let mut graph = graph_of(&numbered::kernel()).clone();
    let arguments = &mut graph.declarations.arguments;
    for name in names {
        arguments.push(ArgumentData { name, ..arguments.values().next().unwrap().clone() });
    }
    let out = bundle(&[saxpy::kernel(), from_graph(graph)]);
    let user = "#include \"kernels.h\"\nint sum(struct kernels_numbered_args a) { return a.INT8_MAX_ + a.arg_Bool + a.x; }\n";
    fs::write(out.path().join("user.c"), user).unwrap();
    assert_compiles(out.path(), "user.c");
}

/// Runs a class of the tests in launcher.py.
fn python_tests(python: &mut Command, class: &str) {
    let out = bundle(&[saxpy::kernel(), awkward::kernel(), gemm_f16::kernel(), swap::kernel()]);
    succeed(python.arg("-B").arg(support("launcher.py")).arg(class).env("PYTHONPATH", out.path()));
}

#[test]
#[ignore = "needs Python 3 and NumPy"]
fn the_python_launcher_checks_its_tensors_and_uses_the_current_stream() {
    python_tests(&mut emulated("python3"), "Launcher");
}

#[test]
#[ignore = "needs Python 3 and NumPy"]
fn the_python_launcher_reports_a_fault() {
    python_tests(&mut emulated("python3"), "Faulting");
}

#[test]
#[ignore = "needs LLVM 22, Python 3 and NumPy"]
fn the_python_launcher_uses_the_runtime_that_pytorch_loaded() {
    let (wheel, mut python) = (tempfile::tempdir().unwrap(), emulated("python3"));
    python.env_remove(LIBRARY_VARIABLE).env("EMULATED_HIP_LIBRARY", as_in_a_wheel(wheel.path()));
    python_tests(&mut python, "Launcher.test_slices_on_each_device");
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

/// `y[35]` becomes 71. The C program leaves rubbish in the arguments for printing, and Python leaves zeros.
#[test]
#[ignore = "needs LLVM 22, HIP and Python 3"]
fn a_kernel_that_prints_runs_without_its_buffers() {
    let out = bundle(&[crate::debugging::printing::counts::kernel()]);
    let program = "#include <string.h>\n#include \"launch.h\"\n#include \"kernels.h\"\n\
        int main(void) {\n\
            static char zeros[144];\n\
            struct kernels_counts_args args;\n\
            memset(&args, 0x5a, sizeof args);\n\
            args.y = upload(zeros, 144), args.y_len = 36, args.steps = 2;\n\
            static_assert(sizeof args == kernels_counts_args_size, \"\");\n\
            launch(load(\"kernels.gfx942.hsaco\"), \"counts\", &args, sizeof args, kernels_counts_workgroup_gfx942, 0);\n\
            print(args.y, 144);\n\
        }\n";
    fs::write(out.path().join("main.c"), program).unwrap();
    let mut clang = Command::new("clang-22");
    clang
        .args(["-D__HIP_PLATFORM_AMD__", "main.c", "-o", "main", "-I"])
        .arg(support(""))
        .arg(&*crate::hip::LIBRARY);
    succeed(clang.current_dir(&out));
    let expected = format!("01000000{}47000000\n", "00".repeat(4 * 34));
    assert_eq!(succeed(emulated(out.path().join("main")).current_dir(&out)), expected);

    let y = json!({ "bytes": vec![0; 144], "shape": [36], "dtype": "int32" });
    let (file, cases) =
        (out.path().join("cases.json"), json!([{ "symbol": "counts", "arguments": [y, { "number": "2" }] }]));
    fs::write(&file, cases.to_string()).unwrap();
    let mut python = emulated("python3");
    assert_eq!(
        succeed(python.arg("-B").arg(support("cases.py")).arg(file).env("PYTHONPATH", out.path())),
        expected
    );
}
