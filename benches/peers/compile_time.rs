//! From the graph to a code object, against the peers from source to code object.

use crate::peer::{Peer, clang_milliseconds, triton_milliseconds};
use crate::report::{Report, optional};
use crate::tools::{best_milliseconds, least_in_turns};
use crate::{Choices, Outcome};

/// For each of clang's.
const OUR_RUNS: usize = 5;

pub fn run(choices: &Choices, report: &mut Report) -> Outcome {
    let headings = [
        "kernel",
        "target",
        "Wavesmith",
        "clang",
        "clang less empty",
        "Triton warm",
        "times faster",
        "less empty",
    ];
    report.table("Compile time, in milliseconds", &headings);
    for job in choices.jobs() {
        let kernel = job.kernel()?;
        for target in choices.targets().into_iter().filter(|&target| (job.clang)(target).is_some()) {
            let [ours, clang, empty] = least_in_turns(|| {
                Ok([
                    best_milliseconds(OUR_RUNS, || Ok(kernel.compile(target)?))?,
                    clang_milliseconds(job.name, target)?,
                    clang_milliseconds("empty", target)?,
                ])
            })?;
            let net = clang - empty;
            let triton =
                Peer::Triton.variants(job, target).map(|_| triton_milliseconds(job.name, target, &[]));
            let [clang, net, triton, times, net_times] =
                [Some(clang), Some(net), triton.transpose()?, Some(clang / ours), Some(net / ours)]
                    .map(|figure| optional(figure.map(f64::round)));
            report.row(&[
                &job.name,
                &target,
                &format!("{ours:.2}"),
                &clang,
                &net,
                &triton,
                &times,
                &net_times,
            ]);
        }
    }
    Ok(())
}
