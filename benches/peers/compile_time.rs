//! From the graph to assembly and code object, against the peers from source to code object.

use crate::peer::{Peer, clang_milliseconds, triton_milliseconds};
use crate::report::{Bar, Figures, Report, optional};
use crate::tools::{best_milliseconds, least_in_turns};
use crate::{Choices, Outcome};

/// For each of clang's.
const OUR_RUNS: usize = 5;

pub fn run(choices: &Choices, report: &mut Report) -> Outcome {
    let headings =
        ["kernel", "target", "Wavesmith", "clang", "clang less empty", "Triton warm", "times faster"];
    report.table("Compile time, in milliseconds", &headings);
    let (mut small, mut gemm) = (Figures::default(), Figures::default());
    for job in choices.jobs() {
        let kernel = job.kernel()?;
        for target in choices.targets().into_iter().filter(|&target| (job.clang)(target).is_some()) {
            let [ours, clang, empty] = least_in_turns(|| {
                Ok([
                    best_milliseconds(OUR_RUNS, || Ok(kernel.compile(target)?))?,
                    clang_milliseconds(job.name, target)?,
                    if job.is_gemm() { clang_milliseconds("empty", target)? } else { 0.0 },
                ])
            })?;
            let net = job.is_gemm().then_some(clang - empty);
            let ratio = net.unwrap_or(clang) / ours;
            let triton =
                Peer::Triton.variants(job, target).map(|_| triton_milliseconds(job.name, target, &[]));
            let [clang, net, triton, times] = [Some(clang), net, triton.transpose()?, Some(ratio)]
                .map(|figure| optional(figure.map(f64::round)));
            report.row(&[&job.name, &target, &format!("{ours:.2}"), &clang, &net, &triton, &times]);
            if job.is_gemm() { &mut gemm } else { &mut small }.push(format!("{}, {target}", job.name), ratio);
        }
    }
    report.judge("Small kernels: times faster to compile than clang", Bar::AtLeast(100.0), &small);
    report.judge("GEMM: times faster to compile than clang less its empty kernel", Bar::AtLeast(25.0), &gemm);
    Ok(())
}
