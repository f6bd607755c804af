//! Every element type reaches a kernel alike through each launcher: `launch`, the manifest, the C header, Python and the
//! `wavesmith` command.

mod cases;

use crate::bundle::support;
use crate::hip::{LIBRARY, built, emulated, succeed};
use cases::{Array, Case, TARGET};
use serde_json::{Value, json};
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;
use tempfile::TempDir;
use wavesmith::graph::Scalar;
use wavesmith::prelude::*;

static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| cases::all().unwrap());

fn bundle(cases: &[Case]) -> TempDir {
    let out = tempfile::tempdir().unwrap();
    let build = Build::new().target(TARGET).out_dir(out.path()).bundle("kernels");
    let add =
        |build: Build, case: &Case| build.variant(case.kernel.clone(), Options::new().symbol(&case.symbol));
    cases.iter().fold(build, add).emit().unwrap();
    out
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A launcher must print each array of each case, as it is after the launch.
fn assert_results(cases: &[Case], printed: &str) {
    let mut lines = printed.lines();
    for case in cases {
        for array in &case.arrays {
            assert_eq!(lines.next(), Some(hex(&array.after).as_str()), "`{}` of {}", array.name, case.symbol);
        }
    }
}

#[test]
fn launch_passes_every_type() {
    let mut tried = Vec::from_iter(CASES.iter().map(|case| case.arrays[0].ty.rust));
    tried.dedup();
    assert!(Scalar::ALL.iter().all(|scalar| tried.contains(&scalar.name())), "{tried:?}");
}

#[test]
fn the_manifest_gives_every_type_its_size_in_memory() {
    let manifest: Value =
        serde_json::from_slice(&fs::read(bundle(&CASES).path().join("kernels.json")).unwrap()).unwrap();
    for case in CASES.iter() {
        let listed = &manifest["targets"][TARGET.name()]["kernels"][&case.symbol]["arguments"];
        for (index, array) in case.arrays.iter().enumerate() {
            let (entry, ty) = (&listed[index], array.ty);
            let found = [&entry["name"], &entry["type"], &entry["bits"], &entry["mutable"]];
            assert_eq!(json!(found), json!([array.name, ty.rust, ty.bits, array.before != array.after]));
            assert_eq!(entry["fields"].as_array().unwrap().len(), 1 + array.sizes.len(), "{entry}");
            if let [("len", len)] = array.sizes[..] {
                let bytes = array.before.len() / len;
                assert_eq!(entry["count"], 8 * bytes / ty.bits, "{entry}");
                assert_eq!(entry["max_len"], u32::MAX as usize / bytes, "{entry}");
            }
        }
        if case.number.is_some() {
            let (entry, bits) = (&listed[case.arrays.len()], case.arrays[0].ty.bits);
            assert_eq!(
                json!([entry["bits"], entry["fields"][0]["bytes"]]),
                json!([bits, bits / 8]),
                "{entry}"
            );
        }
    }
}

/// A block of C that launches the case through its struct, and prints the arrays.
fn in_c(case: &Case) -> String {
    let (symbol, prefix) = (&case.symbol, format!("kernels_{}", case.symbol));
    let mut code = format!("{{\nstruct {prefix}_args args;\n");
    for Array { name, ty, sizes, before, after, .. } in &case.arrays {
        let text: String = before.iter().map(|byte| format!("\\x{byte:02x}")).collect();
        let pointer = format!("{} {} *", if before == after { "const" } else { "" }, ty.c);
        code += &format!("static_assert(_Generic(args.{name}, {pointer}: 1), \"\");\n");
        code += &format!("args.{name} = upload(\"{text}\", {});\n", before.len());
        code.extend(sizes.iter().map(|(size, number)| format!("args.{name}_{size} = {number};\n")));
    }
    if let Some(number) = &case.number {
        let value = match case.arrays[0].ty.c {
            "bool" | "float" | "double" => number.text.clone(),
            _ => format!("{}u", number.bits),
        };
        code += &format!("args.value = {value};\n");
    }
    code += &format!(
        "launch(module, \"{symbol}\", &args, {prefix}_args_size, {prefix}_workgroup_{TARGET}, 0);\n"
    );
    code.extend(
        case.arrays.iter().map(|array| format!("print(args.{}, {});\n", array.name, array.after.len())),
    );
    code + "}\n"
}

#[test]
#[ignore = "needs LLVM 22 and HIP"]
fn the_c_header_passes_every_type() {
    let (out, blocks) = (bundle(&CASES), String::from_iter(CASES.iter().map(in_c)));
    let program = format!(
        "#include \"launch.h\"\n#include \"kernels.h\"\n\
         int main(void) {{\nhipModule_t module = load(\"kernels.{TARGET}.hsaco\");\n{blocks}}}\n"
    );
    fs::write(out.path().join("main.c"), program).unwrap();
    let mut clang = Command::new("clang-22");
    clang.args(["-D__HIP_PLATFORM_AMD__", "main.c", "-o", "main", "-I"]).arg(support("")).arg(&*LIBRARY);
    succeed(clang.current_dir(&out));
    assert_results(&CASES, &succeed(emulated(out.path().join("main")).current_dir(&out)));
}

fn assert_python_passes(cases: &[Case], bundle: &Path) {
    let describe = |case: &Case| {
        let tensor = |array: &Array| json!({ "bytes": array.before, "shape": array.stored_shape(), "dtype": array.ty.torch });
        // Python takes a small float by its code.
        let is_small = case.arrays[0].ty.torch.starts_with("float8");
        let number = case.number.iter().map(|number| json!({ "number": if is_small { number.bits.to_string() } else { number.text.clone() } }));
        json!({ "symbol": case.symbol, "arguments": Value::from_iter(case.arrays.iter().map(tensor).chain(number)) })
    };
    let file = bundle.join("cases.json");
    fs::write(&file, Value::from_iter(cases.iter().map(describe)).to_string()).unwrap();
    let mut python = emulated("python3");
    assert_results(
        cases,
        &succeed(python.arg("-B").arg(support("cases.py")).arg(file).env("PYTHONPATH", bundle)),
    );
}

#[test]
#[ignore = "needs Python 3"]
fn python_passes_every_type() {
    assert_python_passes(&CASES, bundle(&CASES).path());
}

/// That release gave a `bool` one bit. The file is its manifest of these cases, cut to the first.
#[test]
#[ignore = "needs Python 3"]
fn python_reads_a_manifest_of_the_first_release() {
    let out = bundle(&CASES[..1]);
    fs::write(out.path().join("kernels.json"), include_str!("first_release.json")).unwrap();
    assert_python_passes(&CASES[..1], out.path());
}

/// The header of a `.npy` file of version 1.
fn npy_header(array: &Array) -> Vec<u8> {
    let shape = String::from_iter(array.stored_shape().iter().map(|size| format!("{size}, ")));
    let fields = format!("{{'descr': '{}', 'fortran_order': False, 'shape': ({shape}), }}", array.ty.numpy);
    [b"\x93NUMPY\x01\x00", &118u16.to_le_bytes()[..], format!("{fields:117}\n").as_bytes()].concat()
}

#[test]
fn the_command_passes_every_type() {
    let (out, command, mut printed) = (bundle(&CASES), built("--bin", "wavesmith"), String::new());
    for case in CASES.iter() {
        let mut run = Command::new(&command);
        run.args(["run", &format!("kernels.{TARGET}.hsaco"), "--kernel", &case.symbol]);
        run.args(["--groups", "1", "--out", &case.symbol, "--"]).current_dir(&out);
        let file = |array: &Array| format!("{}.npy", array.name);
        for array in &case.arrays {
            fs::write(out.path().join(file(array)), [npy_header(array), array.before.clone()].concat())
                .unwrap();
            run.arg(file(array));
        }
        succeed(run.args(case.number.iter().map(|number| &number.text)));
        for array in &case.arrays {
            let saved = fs::read(out.path().join(&case.symbol).join(file(array))).unwrap();
            printed += &(hex(saved.strip_prefix(&npy_header(array)[..]).unwrap()) + "\n");
        }
    }
    assert_results(&CASES, &printed);
}
