//! What GEMM's macro, with `targets(..)` listed, adds to `cargo check` of a downstream crate.
//!
//! There the macro runs unoptimised, since our profiles do not reach a user's build.

use crate::jobs::GEMM;
use crate::peer::clang_milliseconds;
use crate::report::{Bar, Figures, Report};
use crate::tools::{best_milliseconds, output, project, scratch};
use crate::{Choices, Outcome};
use std::process::Command;

const RUNS: usize = 7;

pub fn run(choices: &Choices, report: &mut Report) -> Outcome {
    let directory = scratch("downstream")?;
    std::fs::create_dir_all(directory.join("src"))?;
    let dependency = format!("wavesmith = {{ path = {:?}, default-features = false }}", project(""));
    let package = "[package]\nname = \"downstream\"\nedition = \"2024\"\n[workspace]";
    std::fs::write(directory.join("Cargo.toml"), format!("{package}\n[dependencies]\n{dependency}\n"))?;
    std::fs::copy(project("Cargo.lock"), directory.join("Cargo.lock"))?;
    let check = |source: &str| {
        best_milliseconds(RUNS, || {
            std::fs::write(directory.join("src/lib.rs"), source)?;
            let mut cargo = Command::new(env!("CARGO"));
            output(cargo.args(["check", "--offline", "--target-dir", "target"]).current_dir(&directory))
        })
    };

    let source = std::fs::read_to_string(project(&format!("examples/kernels/{}.rs", GEMM.name)))?;
    let (before, after) = source.split_once("#[kernel(").ok_or("the example has no kernel")?;
    let empty = check("pub use wavesmith::prelude::*;")?;
    let unlisted = check(&source)?;
    report
        .table("GEMM in a downstream `cargo check`, in milliseconds", &["listed", "adds", "clang", "ratio"]);
    report.row(&[&"no target, over an empty crate", &(unlisted - empty).round(), &"-", &"-"]);
    let mut ratios = Figures::default();
    for target in choices.targets() {
        let added = check(&format!("{before}#[kernel(targets({target}), {after}"))? - unlisted;
        let clang = clang_milliseconds(GEMM.name, target)?;
        report.row(&[&target, &added.round(), &clang.round(), &format!("{:.2}", added / clang)]);
        ratios.push(target, added / clang);
    }
    report.judge("GEMM's macro: time for a listed target over clang's", Bar::Under(0.25), &ratios);
    Ok(())
}
