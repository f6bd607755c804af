//! Random Rust programs, with traits, enums, closures, iterators and references. rustc compiles each one as plain Rust and
//! also, the same text, in a `#[kernels]` module. The emulator must give the same bits as the host.

mod expressions;
mod forms;
mod items;
mod iterators;
mod patterns;
mod run;
mod statements;
mod types;
mod writer;

use crate::execute::Configuration;
use crate::{in_parallel, setting};
use run::Subject;
use std::path::Path;
use std::sync::Mutex;
use writer::Program;

/// How many programs share a run of rustc.
const BATCH: usize = 25;

/// Panics unless every program is accepted and agrees with the host, on `targets` targets each.
fn check(title: &str, subjects: &[Subject], targets: u64) {
    let batches: Vec<_> = subjects.chunks(BATCH).collect();
    let failures = Mutex::new(Vec::new());
    in_parallel(0..batches.len() as u64, |index| {
        let batch = batches[index as usize];
        let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join(title).join(&batch[0].name);
        let mut refusals = run::build(batch, &directory);
        for subject in batch {
            let on =
                |turn| subject.compare(&directory, &Configuration::choose(subject.seed + turn * 1_000_003));
            if let Err(failure) =
                refusals.remove(&subject.name).map_or_else(|| (0..targets).try_for_each(on), Err)
            {
                let file = directory.join(format!("kernel/{}.rs", subject.name));
                println!("{}: {}\n{}\n", file.display(), failure.kind, failure.detail);
                failures.lock().unwrap().push(format!("{}: {}", subject.name, failure.kind));
            }
        }
        true
    });
    let failures = failures.into_inner().unwrap();
    println!("{} of {} programs agree with the host", subjects.len() - failures.len(), subjects.len());
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn random_programs_agree_with_rustc() {
    let first = setting("WAVESMITH_SEED", 0);
    let seeds = first..first + setting("WAVESMITH_PROGRAMS", 12);
    let subjects: Vec<_> =
        seeds.map(|seed| Subject::new(format!("seed_{seed}"), seed, writer::program(seed))).collect();
    check("programs", &subjects, 1);
}

/// Each file of `reduced` is what is left of random programs that failed.
#[test]
fn reduced_programs_agree_with_rustc() {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/differential/programs/reduced");
    let mut files: Vec<_> = std::fs::read_dir(directory).unwrap().map(|it| it.unwrap().path()).collect();
    files.sort();
    let subjects = files.iter().map(|file| {
        let program = Program { text: std::fs::read_to_string(file).unwrap(), record: types::U32 };
        Subject::new(file.file_stem().unwrap().to_str().unwrap().into(), 0, program)
    });
    check("reduced", &subjects.collect::<Vec<_>>(), 2);
}
