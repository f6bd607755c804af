//! Runs the LLVM 22 tools.

use std::fmt;
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use wavesmith_runtime::target::Target;

/// Runs a command line, whose words are separated by spaces, in the package's directory.
pub fn tool(line: &str, input: &str) -> Vec<u8> {
    let mut words = line.split_whitespace();
    let mut child = Command::new(words.next().unwrap())
        .args(words)
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap_or_else(|error| panic!("{line}: {error}"));
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{line}\n{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// Compiles the OpenCL source on standard input, or the files among `options`, to a code object.
pub fn clang(target: Target, options: &str, input: &str) -> Vec<u8> {
    let line = format!(
        "clang-22 -x cl -cl-std=CL2.0 -target amdgcn-amd-amdhsa -mcpu={target} -nogpulib -I ../benches/peers/sources \
         -cl-fp32-correctly-rounded-divide-sqrt -mllvm -amdgpu-internalize-symbols {options} -o -"
    );
    tool(&line, input)
}

/// The whole corpus, for one target at one level of optimisation.
pub struct Build {
    pub target: Target,
    pub level: u32,
    pub file: Vec<u8>,
}

impl fmt::Display for Build {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} -O{}", self.target, self.level)
    }
}

/// Targets that have the instructions and the rules of another, or nearly. Each is built at one level, and is not mutated.
pub const SIBLINGS: [Target; 5] =
    [Target::Gfx1101, Target::Gfx1102, Target::Gfx1150, Target::Gfx1151, Target::Gfx1200];

pub fn builds() -> &'static [Build] {
    static BUILDS: OnceLock<Vec<Build>> = OnceLock::new();
    let build = |target, level| {
        let file = clang(target, &format!("-O{level} tests/corpus/kernels/all.cl"), "");
        Build { target, level, file }
    };
    BUILDS.get_or_init(|| {
        let levels = |target| match SIBLINGS.iter().position(|&sibling| sibling == target) {
            Some(turn) => &[1, 3][turn % 2..][..1],
            None => &[1, 3],
        };
        Target::ALL
            .iter()
            .flat_map(|&target| levels(target).iter().map(move |&level| build(target, level)))
            .collect()
    })
}
