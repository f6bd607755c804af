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
use wavesmith::{Compiled, Target};

const TRITON_RUNS: usize = 3;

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

impl Build {
    pub fn ours(compiled: &Compiled) -> Build {
        Build { label: "Wavesmith".into(), code_object: compiled.code_object().to_vec(), dynamic_lds: 0 }
    }
}

pub fn triton_python() -> Option<OsString> {
    std::env::var_os("TRITON_PYTHON")
}

fn source(name: &str) -> PathBuf {
    project("benches/peers/sources").join(name)
}

fn combinations(variants: Variants) -> Vec<Vec<String>> {
    let lines = variants.iter().fold(vec![String::new()], |lines, choices| {
        lines.iter().flat_map(|line| choices.iter().map(move |choice| format!("{line} {choice}"))).collect()
    });
    lines.iter().map(|line| line.split_whitespace().map(str::to_owned).collect()).collect()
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
    pub fn variants(self, job: &Job, target: Target) -> Option<Variants> {
        match self {
            Peer::Clang => (job.clang)(target),
            Peer::Triton => triton_python().and((job.triton)(target)),
        }
    }

    fn command(self, kernel: &str, target: Target, options: &[String], file: &Path) -> Command {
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
                command.env("TRITON_DEFAULT_FP_FUSION", "1");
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

    pub fn build(self, kernel: &str, target: Target, options: &[String]) -> Outcome<Build> {
        let mut hasher = DefaultHasher::new();
        let command = self.command(kernel, target, options, Path::new(""));
        (self.fingerprint()?, Vec::from_iter(command.get_args())).hash(&mut hasher);
        let file = scratch(&format!("{kernel}.{target}.{:016x}.hsaco", hasher.finish()))?;
        let printed = file.with_extension("out");
        if !printed.exists() {
            std::fs::write(&printed, output(&mut self.command(kernel, target, options, &file))?)?;
        }
        let dynamic_lds = match self {
            Peer::Clang => 0,
            Peer::Triton => {
                serde_json::from_value(field(&std::fs::read_to_string(printed)?, "dynamic_lds")?)?
            }
        };
        let shown = options.iter().filter(|&option| option != "-mllvm");
        let label = shown.fold(self.name().to_owned(), |label, option| format!("{label} {option}"));
        Ok(Build { label, code_object: std::fs::read(file)?, dynamic_lds })
    }

    /// Every variant of the job that gives different code.
    pub fn builds(self, job: &Job, target: Target) -> Outcome<Vec<Build>> {
        let mut builds = Vec::<Build>::new();
        for options in self.variants(job, target).map_or(Vec::new(), combinations) {
            let build = self.build(job.name, target, &options)?;
            if builds.iter().all(|other| other.code_object != build.code_object) {
                builds.push(build);
            }
        }
        Ok(builds)
    }
}

fn field(json: &str, key: &str) -> Outcome<Value> {
    Ok(serde_json::from_str::<Value>(json)?[key].take())
}

/// Of one run from source to linked code object, in a new process.
pub fn clang_milliseconds(kernel: &str, target: Target) -> Outcome<f64> {
    let mut command = Peer::Clang.command(kernel, target, &[], &scratch("timed.hsaco")?);
    best_milliseconds(1, || output(&mut command))
}

/// Of a compilation in a process that has made one before.
pub fn triton_milliseconds(kernel: &str, target: Target, options: &[String]) -> Outcome<f64> {
    let mut command = Peer::Triton.command(kernel, target, options, &scratch("timed.hsaco")?);
    let printed = output(command.arg(format!("--runs={TRITON_RUNS}")))?;
    let seconds: Vec<f64> = serde_json::from_value(field(&printed, "seconds")?)?;
    Ok(1e3 * seconds.into_iter().fold(f64::INFINITY, f64::min))
}
