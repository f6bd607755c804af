//! Compiling kernels from a build script.

use crate::{Error, ErrorKind, Kernel, Options, Target};
use std::env;
use std::fs;
use std::path::{Path, PathBuf};

const TARGETS_VARIABLE: &str = "AMDGPU_TARGETS";

/// Writes `SYMBOL.TARGET.s` and `SYMBOL.TARGET.hsaco` for each kernel and target.
///
/// ```no_run
/// # use wavesmith::prelude::*;
/// # #[kernel]
/// # fn saxpy() {}
/// // In build.rs:
/// wavesmith::Build::new().kernel(saxpy::kernel()).target(Target::Gfx942).emit()?;
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "nothing is written until `emit`"]
pub struct Build {
    variants: Vec<(Kernel, Options)>,
    targets: Vec<Target>,
    out_dir: Option<PathBuf>,
}

impl Build {
    /// No kernels and no targets.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a kernel, with the default options.
    pub fn kernel(self, kernel: Kernel) -> Self {
        self.variant(kernel, Options::new())
    }

    /// Adds a kernel with options. A second variant of one kernel needs its own [`Options::symbol`].
    pub fn variant(mut self, kernel: Kernel, options: impl std::borrow::Borrow<Options>) -> Self {
        self.variants.push((kernel, options.borrow().clone()));
        self
    }

    /// Adds a target. If none is added, they come from the environment variable `AMDGPU_TARGETS`, separated by
    /// semicolons, commas or spaces.
    pub fn target(mut self, target: Target) -> Self {
        self.targets.push(target);
        self
    }

    /// Where to write, in place of cargo's `OUT_DIR`. It is created if need be, and cargo is told nothing.
    pub fn out_dir(self, directory: impl Into<PathBuf>) -> Self {
        Build { out_dir: Some(directory.into()), ..self }
    }

    /// Compiles everything, and only then writes. Remarks become cargo's warnings.
    pub fn emit(&self) -> Result<(), Error> {
        let directory = self.out_dir.clone().or_else(|| env::var_os("OUT_DIR").map(PathBuf::from));
        let directory = directory
            .ok_or_else(|| Error::usage("OUT_DIR is not set: outside a build script, call `out_dir`"))?;
        let mut files: Vec<(String, crate::Compiled)> = Vec::new();
        for target in self.resolve_targets()? {
            for (kernel, options) in &self.variants {
                let compiled = kernel.compile_with(target, options)?;
                let stem = format!("{}.{target}", compiled.symbol());
                // Some file systems ignore case.
                if files.iter().any(|(other, _)| other.eq_ignore_ascii_case(&stem)) {
                    let symbol = compiled.symbol();
                    return Err(Error::usage(format!(
                        "two kernels would be written as `{symbol}`; rename one with `Options::symbol`"
                    )));
                }
                files.push((stem, compiled));
            }
        }
        fs::create_dir_all(&directory).map_err(|error| cannot_write(&directory, error))?;
        for (stem, compiled) in &files {
            write(&directory.join(format!("{stem}.s")), compiled.assembly().as_bytes())?;
            write(&directory.join(format!("{stem}.hsaco")), compiled.code_object())?;
            for remark in compiled.remarks() {
                self.tell_cargo("warning", &remark.to_string());
            }
        }
        Ok(())
    }

    fn tell_cargo(&self, key: &str, value: &str) {
        if self.out_dir.is_none() {
            println!("cargo::{key}={}", value.replace(['\n', '\r'], " "));
        }
    }

    fn resolve_targets(&self) -> Result<Vec<Target>, Error> {
        let mut targets = self.targets.clone();
        if targets.is_empty() {
            self.tell_cargo("rerun-if-env-changed", TARGETS_VARIABLE);
            let list = env::var_os(TARGETS_VARIABLE).unwrap_or_default();
            let list = list.to_string_lossy();
            let names = list
                .split(|c: char| matches!(c, ';' | ',') || c.is_whitespace())
                .filter(|name| !name.is_empty());
            let parsed = names.map(str::parse).collect::<Result<_, _>>();
            targets = parsed.map_err(|error| Error::usage(format!("{TARGETS_VARIABLE}: {error}")))?;
        }
        if targets.is_empty() {
            return Err(Error::usage(format!(
                "no target: call `target`, or set {TARGETS_VARIABLE}, as in \"gfx942;gfx1201\""
            )));
        }
        targets.sort();
        targets.dedup();
        Ok(targets)
    }
}

fn cannot_write(path: &Path, error: std::io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write {}: {error}", path.display()))
}

/// By way of another name, so that the file is never seen half written.
fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let partial = path.with_added_extension("partial");
    fs::write(&partial, bytes).and_then(|()| fs::rename(&partial, path)).map_err(|error| {
        // The first error is the one worth reporting.
        let _ = fs::remove_file(&partial);
        cannot_write(path, error)
    })
}
