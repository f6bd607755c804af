//! Random kernels as source text: rustc expands the real macro on them, and what comes out must mean what the
//! generator's graph meant, to the evaluator and on the emulator.

use crate::case::Case;
use crate::trial::{Tally, Trial, compare};
use crate::{print, setting};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use wavesmith_runtime::ir::Graph;

pub fn output_of(command: &mut Command) -> String {
    let output = command.output().expect("the command starts");
    assert!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).expect("it prints text")
}

/// The `wavesmith` library, as cargo builds it for the workspace's tests.
fn library() -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "test",
        "--workspace",
        "--test",
        "differential",
        "--no-run",
        "--offline",
        "--message-format=json",
    ]);
    cargo.args((!cfg!(debug_assertions)).then_some("--release")).current_dir(env!("CARGO_MANIFEST_DIR"));
    let messages = output_of(&mut cargo);
    let mut messages =
        messages.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).expect("JSON"));
    let is_ours =
        |it: &serde_json::Value| it["target"]["name"] == "wavesmith" && it["target"]["kind"][0] == "lib";
    messages
        .find(is_ours)
        .and_then(|it| it["filenames"][0].as_str().map(PathBuf::from))
        .expect("cargo names it")
}

/// The command that builds a program which may use the library, beside its source.
pub fn rustc(source: &Path) -> Command {
    static LIBRARY: LazyLock<PathBuf> = LazyLock::new(library);
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args(["--edition=2024", "--extern"]).arg(format!("wavesmith={}", LIBRARY.display()));
    rustc.arg("-L").arg(std::env::current_exe().unwrap().parent().unwrap());
    rustc.arg("--out-dir").arg(source.parent().unwrap()).arg(source);
    rustc
}

/// Builds and runs a program that writes each kernel's graph into the directory.
fn expand(trials: &[Trial], directory: &Path) {
    let (mut kernels, mut main) = (String::new(), String::new());
    for Trial { case, .. } in trials {
        kernels += &print::source(&case.graph);
        let name = &case.graph.declarations.name;
        writeln!(main, "    std::fs::write({name:?}, {name}::GRAPH).unwrap();").unwrap();
    }
    let program = format!(
        "#![deny(warnings)]\n#![allow(unused_variables)]\nuse wavesmith::prelude::*;\n{kernels}fn main() {{\n{main}}}\n"
    );
    std::fs::create_dir_all(directory).unwrap();
    std::fs::write(directory.join("kernels.rs"), program).unwrap();
    output_of(&mut rustc(&directory.join("kernels.rs")));
    output_of(Command::new(directory.join("kernels")).current_dir(directory));
}

#[test]
fn random_source_text_keeps_its_meaning() {
    // Apart from the seeds of any run of the other test.
    let first = setting("WAVESMITH_SEED", 1 << 32);
    let trials: Vec<_> = (first..first + setting("WAVESMITH_SOURCES", 30)).map(Trial::new).collect();
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("differential");
    expand(&trials, &directory);
    let mut tally = Tally::default();
    for trial in trials {
        let bytes = std::fs::read(directory.join(&trial.case.graph.declarations.name)).unwrap();
        let case = Case { graph: Graph::from_bytes(&bytes).unwrap(), ..trial.case.clone() };
        let expanded = trial.with(case);
        let difference = match (&trial.meaning, &expanded.meaning) {
            (Ok(expected), Ok(actual)) => {
                let actual: Vec<_> =
                    actual.values().map(|cells| cells.iter().map(|it| it.bits).collect()).collect();
                compare(&trial.case, expected, &actual).err().map(|failure| failure.detail)
            }
            (expected, actual) => (expected.as_ref().err() != actual.as_ref().err())
                .then(|| format!("{:?}", actual.as_ref().err())),
        };
        assert_eq!(
            difference,
            None,
            "the macro changes the meaning of\n{}",
            print::source(&trial.case.graph)
        );
        tally.add(expanded.run().unwrap_or_else(|failure| panic!("{}", expanded.report(&failure))));
    }
    tally.assert_thorough();
}
