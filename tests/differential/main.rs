//! Random kernels, compiled and run on the emulator, against a plain evaluator. See `docs/testing.md`.

#[path = "../support/assembler.rs"]
mod assembler;
mod case;
mod evaluate;
mod execute;
mod generate;
mod harness;
#[path = "../support/numbers.rs"]
mod numbers;
mod pressure;
mod print;
mod programs;
mod random;
mod regressions;
mod shrink;
mod source;
#[path = "../support/targets.rs"]
mod targets;
mod tiles;
mod together;
mod trial;

use execute::Configuration;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use trial::{Tally, Trial, USUAL_KERNELS};
use wavesmith_runtime::ir::Graph;

/// A number from the environment.
fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name)
        .map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}

/// Writes a graph's code object into the directory that `WAVESMITH_KEEP` names, if it names one.
fn keep(name: &str, graph: &Graph, Configuration { target, options }: &Configuration) {
    if let Some(directory) = std::env::var_os("WAVESMITH_KEEP")
        && let Ok(compiled) = wavesmith_runtime::compile(graph, *target, options)
    {
        std::fs::create_dir_all(&directory).unwrap();
        std::fs::write(Path::new(&directory).join(format!("{name}.hsaco")), compiled.code_object).unwrap();
    }
}

/// Shares the seeds out among the cores. Each goes on while `work` says so.
fn in_parallel(seeds: std::ops::Range<u64>, work: impl Fn(u64) -> bool + Sync) {
    let next = AtomicU64::new(seeds.start);
    let work = || {
        while let seed = next.fetch_add(1, Relaxed)
            && seed < seeds.end
            && work(seed)
        {}
    };
    std::thread::scope(|scope| {
        (0..std::thread::available_parallelism().map_or(1, usize::from)).for_each(|_| _ = scope.spawn(work));
    });
}

#[test]
fn random_kernels_keep_their_meaning() {
    /// A run stops early once it has this many failures to shrink.
    const ENOUGH: u64 = 1;
    let first = setting("WAVESMITH_SEED", 0);
    let (end, enough) =
        (first + setting("WAVESMITH_KERNELS", USUAL_KERNELS), setting("WAVESMITH_FAILURES", ENOUGH));
    let (tally, failures) = (Mutex::new(Tally::default()), Mutex::new(BTreeMap::new()));
    in_parallel(first..end, |seed| {
        let trial = Trial::new(seed);
        keep(&format!("kernel-{seed}"), &trial.case.graph, &trial.configuration);
        match trial.run() {
            Ok(one) => tally.lock().unwrap().add(one),
            Err(failure) => _ = failures.lock().unwrap().insert(seed, trial.report(&failure)),
        }
        (failures.lock().unwrap().len() as u64) < enough
    });
    let (tally, failures) = (tally.into_inner().unwrap(), failures.into_inner().unwrap());
    println!("{tally}");
    assert!(failures.is_empty(), "\n{}", failures.into_values().collect::<Vec<_>>().join("\n"));
    tally.assert_thorough();
}

#[test]
#[ignore = "needs LLVM 22"]
fn random_assembly_gives_our_code_object() {
    let (first, count) = (setting("WAVESMITH_SEED", 0), setting("WAVESMITH_ASSEMBLIES", 40));
    let mut assembled = 0;
    for Trial { case, configuration, .. } in (first..first + count).map(Trial::new) {
        let kernel = wavesmith::__private::from_graph(case.graph);
        match kernel.compile_with(configuration.target, &configuration.options) {
            Ok(compiled) => {
                assembler::assert_llvm_agrees(&compiled);
                assembled += 1;
            }
            Err(error) => assert!(error.to_string().contains("registers for"), "{error}"),
        }
    }
    assert!(10 * assembled > 9 * count, "only {assembled} of {count} kernels compiled");
}
