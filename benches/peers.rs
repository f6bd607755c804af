//! Our example kernels beside clang's builds of the same jobs: compile time and static code, in one run.
//!
//! Needs `clang-22`, `ld.lld-22` and `llvm-objdump-22`. Both sides' instructions are counted from `llvm-objdump`.

#[path = "../examples/kernels/mod.rs"]
mod kernels;

use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use wavesmith::prelude::*;
use wavesmith_runtime::object::CodeObject;

type Outcome<T> = Result<T, Box<dyn Error>>;

const CLANG_RUNS: usize = 5;
const OUR_RUNS: usize = 101;

struct Figures {
    time: Duration,
    instructions: usize,
    vgprs: u32,
    waits: usize,
    nops: usize,
}

fn output(command: &mut Command) -> Outcome<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.output().map_err(|error| format!("cannot run {program}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{program} failed: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

fn median_time(runs: usize, mut work: impl FnMut() -> Outcome<()>) -> Outcome<Duration> {
    let time = |_| {
        let start = Instant::now();
        work().map(|()| start.elapsed())
    };
    let mut times = (0..runs).map(time).collect::<Outcome<Vec<_>>>()?;
    times.sort();
    Ok(times[runs / 2])
}

/// Counts the kernel's own instructions, without the padding after it.
fn measure(file: &Path, time: Duration) -> Outcome<Figures> {
    let object = CodeObject::read(&std::fs::read(file)?)?;
    let kernel = object.kernels.first().ok_or("no kernel")?;
    let range = [
        format!("--start-address={}", kernel.entry),
        format!("--stop-address={}", kernel.entry + kernel.size),
    ];
    let listing = output(Command::new("llvm-objdump-22").args(["-d", "-z"]).args(range).arg(file))?;
    let mnemonics: Vec<&str> =
        listing.lines().filter_map(|line| line.strip_prefix('\t')?.split_whitespace().next()).collect();
    let is_nop = |mnemonic: &str| matches!(mnemonic, "s_nop" | "v_nop" | "s_wait_alu" | "s_waitcnt_depctr");
    Ok(Figures {
        time,
        instructions: mnemonics.len(),
        vgprs: kernel.metadata.vgprs,
        waits: mnemonics
            .iter()
            .filter(|mnemonic| mnemonic.starts_with("s_wait") && !is_nop(mnemonic))
            .count(),
        nops: mnemonics.iter().filter(|mnemonic| is_nop(mnemonic)).count(),
    })
}

fn clang(source: &Path, target: Target, file: &Path) -> Outcome<Figures> {
    let mut command = Command::new("clang-22");
    command.args(["-x", "cl", "-cl-std=CL2.0", "-target", "amdgcn-amd-amdhsa", "-nogpulib", "-O3"]);
    // Without this clang also compiles a callable copy of the kernel, which would count against it.
    command.args(["-mllvm", "-amdgpu-internalize-symbols"]);
    command.arg(format!("-mcpu={target}")).arg(source).arg("-o").arg(file);
    let time = median_time(CLANG_RUNS, || output(&mut command).map(drop))?;
    measure(file, time)
}

fn ours(kernel: &Kernel, target: Target, file: &Path) -> Outcome<Figures> {
    let time = median_time(OUR_RUNS, || {
        Ok(kernel.compile(target).map(|compiled| drop(std::hint::black_box(compiled)))?)
    })?;
    std::fs::write(file, kernel.compile(target)?.code_object())?;
    measure(file, time)
}

fn geometric_mean(ratios: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = ratios.fold((0.0, 0.0), |(sum, count), ratio| (sum + ratio.ln(), count + 1.0));
    f64::exp(sum / count)
}

fn main() -> Outcome<()> {
    let scratch = tempfile::tempdir()?;
    let file = scratch.path().join("kernel.hsaco");
    println!(
        "Each cell is Wavesmith / clang 22. Times are wall-clock medians: graph to code object, and source to code object.\n"
    );
    println!(
        "| kernel | target | compile ms | times faster | instructions | VGPRs | waits | nops |\n|---|---|---|---|---|---|---|---|"
    );
    let mut rows = Vec::new();
    for kernel in kernels::all() {
        let source =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("benches/peers/{}.cl", kernel.name()));
        for &target in Target::ALL.iter().filter(|_| source.exists()) {
            let (a, b) = (ours(&kernel, target, &file)?, clang(&source, target, &file)?);
            let [our_ms, their_ms] = [a.time, b.time].map(|time| time.as_secs_f64() * 1e3);
            print!(
                "| {} | {target} | {our_ms:.2} / {their_ms:.0} | {:.0} | ",
                kernel.name(),
                their_ms / our_ms
            );
            print!("{} / {} | {} / {} | ", a.instructions, b.instructions, a.vgprs, b.vgprs);
            println!("{} / {} | {} / {} |", a.waits, b.waits, a.nops, b.nops);
            rows.push((target, their_ms / our_ms, a.instructions as f64 / b.instructions as f64));
        }
    }
    let least = rows.iter().map(|row| row.1).fold(f64::INFINITY, f64::min);
    println!(
        "\nCompile time: {:.0} times faster in geometric mean, {least:.0} at the least.",
        geometric_mean(rows.iter().map(|row| row.1))
    );
    let on = |&target: &Target| {
        format!("{target} {:.2}", geometric_mean(rows.iter().filter(|row| row.0 == target).map(|row| row.2)))
    };
    let each = Target::ALL.iter().map(on).collect::<Vec<_>>().join(", ");
    println!(
        "Instructions: {:.2} times clang's in geometric mean ({each}).",
        geometric_mean(rows.iter().map(|row| row.2))
    );
    Ok(())
}
