//! Builds the peers' kernels, and times their compilers.
//!
//! Builds are kept between runs, under a hash of the compiler, its options and the sources. Times never are.

use crate::Outcome;
use crate::jobs::{Job, Variants};
use crate::tools::{best_milliseconds, output, project, scratch};
use serde_json::Value;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use wavesmith::Target;

const CLANG_RUNS: usize = 7;
const TRITON_RUNS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Peer {
    Clang,
    Triton,
}

/// A code object with one kernel.
pub struct Build {
    /// The compiler, and any options.
    pub label: String,
    pub code_object: Vec<u8>,
    pub dynamic_lds: u32,
}

pub fn triton_python() -> Option<OsString> {
    std::env::var_os("TRITON_PYTHON")
}

fn source(name: &str) -> PathBuf {
    project("benches/peers/sources").join(name)
}

fn combinations(variants: Variants) -> Vec<Vec<&'static str>> {
    variants.iter().fold(vec![Vec::new()], |lists, choices| {
        let extended = |list: &Vec<&'static str>| {
            Vec::from_iter(
                choices.iter().map(|choice| list.iter().copied().chain(choice.split_whitespace()).collect()),
            )
        };
        lists.iter().flat_map(extended).collect()
    })
}

impl Peer {
    pub const BOTH: [Peer; 2] = [Peer::Clang, Peer::Triton];

    pub fn name(self) -> &'static str {
        match self {
            Peer::Clang => "clang",
            Peer::Triton => "Triton",
        }
    }

    /// `None` if the peer has no such kernel, or is not installed.
    fn variants(self, job: &Job, target: Target) -> Option<Variants> {
        match self {
            Peer::Clang => (job.clang)(target),
            Peer::Triton => triton_python().and((job.triton)(target)),
        }
    }

    fn command(self, kernel: &str, target: Target, options: &[&str], file: &Path) -> Command {
        match self {
            Peer::Clang => {
                let mut command = Command::new("clang-22");
                command.args([
                    "-x",
                    "cl",
                    "-cl-std=CL2.0",
                    "-target",
                    "amdgcn-amd-amdhsa",
                    "-nogpulib",
                    "-O3",
                ]);
                // Without this clang also compiles a callable copy of the kernel, which would count against it.
                command.args(["-mllvm", "-amdgpu-internalize-symbols", &format!("-mcpu={target}")]);
                command.args(options).arg(source(&format!("{kernel}.cl"))).arg("-o").arg(file);
                command
            }
            Peer::Triton => {
                let mut command = Command::new(triton_python().unwrap_or_default());
                command
                    .arg(source("triton_kernels.py"))
                    .args([kernel, target.name()])
                    .arg(file)
                    .args(options);
                command
            }
        }
    }

    /// Of the compiler's version and every source.
    fn fingerprint(self) -> Outcome<u64> {
        static KNOWN: [OnceLock<u64>; 2] = [const { OnceLock::new() }; 2];
        if let Some(&known) = KNOWN[self as usize].get() {
            return Ok(known);
        }
        let mut hasher = DefaultHasher::new();
        let ask = "from importlib.metadata import version; print(version('triton'))";
        match self {
            Peer::Clang => output(Command::new("clang-22").arg("--version"))?,
            Peer::Triton => output(Command::new(triton_python().unwrap_or_default()).args(["-c", ask]))?,
        }
        .hash(&mut hasher);
        let sources = std::fs::read_dir(source(""))?.map(|entry| std::fs::read(entry?.path()));
        sources.collect::<Result<std::collections::BTreeSet<_>, _>>()?.hash(&mut hasher);
        Ok(*KNOWN[self as usize].get_or_init(|| hasher.finish()))
    }

    /// Every variant of the job that gives different code.
    pub fn builds(self, job: &Job, target: Target) -> Outcome<Vec<Build>> {
        let mut builds = Vec::<Build>::new();
        for options in self.variants(job, target).map_or(Vec::new(), combinations) {
            let mut hasher = DefaultHasher::new();
            (
                self.fingerprint()?,
                self.command(job.name, target, &options, Path::new("")).get_args().collect::<Vec<_>>(),
            )
                .hash(&mut hasher);
            let file = scratch(&format!("{}.{target}.{:016x}.hsaco", job.name, hasher.finish()))?;
            let printed = file.with_extension("out");
            if !printed.exists() {
                std::fs::write(&printed, output(&mut self.command(job.name, target, &options, &file))?)?;
            }
            let dynamic_lds = match self {
                Peer::Clang => 0,
                Peer::Triton => {
                    field(&std::fs::read_to_string(printed)?, "dynamic_lds").map(serde_json::from_value)??
                }
            };
            let shown = options.iter().copied().filter(|&option| option != "-mllvm");
            let label = shown.fold(self.name().to_owned(), |label, option| format!("{label} {option}"));
            let code_object = std::fs::read(file)?;
            if builds.iter().all(|build| build.code_object != code_object) {
                builds.push(Build { label, code_object, dynamic_lds });
            }
        }
        Ok(builds)
    }
}

fn field(json: &str, key: &str) -> Outcome<Value> {
    Ok(serde_json::from_str::<Value>(json)?[key].take())
}

/// From source to linked code object, in a new process.
pub fn clang_milliseconds(kernel: &str, target: Target) -> Outcome<f64> {
    let mut command = Peer::Clang.command(kernel, target, &[], &scratch("timed.hsaco")?);
    best_milliseconds(CLANG_RUNS, || output(&mut command))
}

/// Of a compilation in a process that has made one before.
pub fn triton_milliseconds(job: &Job, target: Target) -> Outcome<Option<f64>> {
    if Peer::Triton.variants(job, target).is_none() {
        return Ok(None);
    }
    let runs = format!("--runs={TRITON_RUNS}");
    let printed = output(&mut Peer::Triton.command(job.name, target, &[&runs], &scratch("timed.hsaco")?))?;
    let seconds: Vec<f64> = serde_json::from_value(field(&printed, "seconds")?)?;
    Ok(seconds.into_iter().reduce(f64::min).map(|seconds| 1e3 * seconds))
}
